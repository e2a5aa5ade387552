//! The segments that follow an `.nl` file's header, in any order.

use super::expression::ExpressionReader;
use super::header::Header;
use super::suffixes;
use crate::algebra::expression::{Binary, Formulas, Function, Node, NodeId};
use crate::input::files::source::{Parsed, quoted};
use crate::input::files::tokens::Tokens;
use crate::problem::units::Factors;
use crate::{Bounds, CompiledProblem, ReadOptions, Result, Sense, Structure};

/// Stands for an expression whose segment has not been read.
const MISSING: NodeId = NodeId::MAX;

pub(super) struct Contents {
    pub header: Header,
    pub factors: Factors,
    expressions: ExpressionReader,
    constraints: Vec<Function>,
    objectives: Vec<Function>,
    linear: Vec<(u32, f64)>,
    /// How many entries the `J` and `G` segments have had, zeros included.
    listed: usize,
    /// Whether each constraint, and then each objective, has had such a segment.
    has_linear: Vec<bool>,
    outline: Structure,
    /// Each complementarity constraint, and the variable that it complements.
    complements: Vec<(usize, usize)>,
    /// The letters of the segments read so far.
    seen: [bool; 256],
}

impl Contents {
    pub fn read(tokens: &mut Tokens, options: &ReadOptions) -> Parsed<Self> {
        let header = Header::read(tokens, options.relax_integers)?;
        let (n, m) = (header.variables, header.constraints);
        let mut contents = Self {
            expressions: ExpressionReader::new(n, header.defined_variables),
            constraints: vec![MISSING.into(); m],
            objectives: vec![MISSING.into(); header.objectives],
            linear: Vec::with_capacity(header.entries),
            listed: 0,
            has_linear: vec![false; m + header.objectives],
            outline: Structure::new(vec![Bounds::FREE; n], vec![Bounds::FREE; m]),
            complements: Vec::new(),
            seen: [false; 256],
            factors: Factors::default(),
            header,
        };
        while let Some(key) = tokens.key() {
            contents.read_segment(key, tokens)?;
            contents.seen[usize::from(key)] = true;
        }
        match contents.missing_part() {
            Some(part) => Err(format!("the file ends without {part}; is it cut short?")),
            None => Ok(contents),
        }
    }

    pub fn compile(mut self) -> Result<CompiledProblem> {
        for (row, variable) in std::mem::take(&mut self.complements) {
            self.complement(row, variable);
        }
        let Self { constraints, linear, .. } = self;
        let (mut graph, variables) = (self.expressions.graph, self.header.variables);
        let zero = graph.push(Node::constant(0.0));
        let objective = self.objectives.first().cloned().unwrap_or(zero.into());
        let formulas = Formulas { graph, variables, parameters: 0, objective, constraints, linear };
        CompiledProblem::new(formulas, self.outline)
    }

    /// The row `c` must be positive only where `x` is at its lower bound, and negative only at its upper. That
    /// is the equation `min(x − lower, max(x − upper, c)) = 0`.
    fn complement(&mut self, row: usize, variable: usize) {
        let (graph, Function { root, linear }) =
            (&mut self.expressions.graph, self.constraints[row].clone());
        let mut residual = graph
            .sum(root, self.linear[linear.start as usize..linear.end as usize].iter().copied());
        let Bounds { lower, upper } = self.outline.variables[variable];
        for (op, bound) in [(Binary::Max, upper), (Binary::Min, lower)]
            .into_iter()
            .filter(|side| side.1.is_finite())
        {
            let bound = graph.number(bound);
            let gap = graph.binary(Binary::Subtract, variable as NodeId, bound);
            residual = graph.binary(op, residual, gap);
        }
        (self.constraints[row], self.outline.constraints[row]) = (residual.into(), 0.0.into());
    }

    fn read_segment(&mut self, key: u8, tokens: &mut Tokens) -> Parsed {
        let (n, m) = (self.header.variables, self.header.constraints);
        let (functions, kind) = match key {
            b'C' | b'J' => (&mut self.constraints, "constraint"),
            _ => (&mut self.objectives, "objective"),
        };
        match key {
            b'C' | b'O' => {
                let row = tokens.index(functions.len(), kind)?;
                if functions[row].root != MISSING {
                    return Err(format!("this segment repeats one for {kind} {row}"));
                }
                if key == b'O' && tokens.integer()? != 0 && row == 0 {
                    self.outline.sense = Sense::Maximize;
                }
                tokens.end_record()?;
                functions[row].root = self.expressions.read(tokens)?;
            }
            b'J' | b'G' => {
                let (row, first) = (tokens.index(functions.len(), kind)?, self.linear.len());
                let place = if key == b'J' { row } else { m + row };
                if std::mem::replace(&mut self.has_linear[place], true) {
                    return Err(format!("this segment repeats one for {kind} {row}"));
                }
                // The format lists a zero for each nonlinear variable. Kept, those would hide that a sum is shared.
                read_pairs(tokens, n, "variable", |j, a| {
                    self.listed += 1;
                    self.linear.extend((a != 0.0).then_some((j as u32, a)));
                })?;
                functions[row].linear = first as u32..self.linear.len() as u32;
            }
            b'V' => self.expressions.define_variable(tokens)?,
            b'b' => read_bounds(tokens, &mut self.outline.variables, None)?,
            b'r' => read_bounds(
                tokens,
                &mut self.outline.constraints,
                Some((n, &mut self.complements)),
            )?,
            b'x' => read_pairs(tokens, n, "variable", |j, x| self.outline.start[j] = x)?,
            b'd' => {
                let prices = self.outline.start_shadow_prices.get_or_insert_with(|| vec![0.0; m]);
                read_pairs(tokens, m, "constraint", |i, y| prices[i] = y)?;
            }
            b'k' | b'K' => skip_column_counts(tokens)?,
            b'S' => suffixes::read(tokens, &self.header, &mut self.outline, &mut self.factors)?,
            b'F' => {
                let (_index, _kind, _arity) = (tokens.count()?, tokens.count()?, tokens.integer()?);
                return Err(format!(
                    "the imported function {} is not supported",
                    quoted(tokens.name()?)
                ));
            }
            _ => return Err(format!("`{}` does not begin a segment", key.escape_ascii())),
        }
        Ok(())
    }

    fn missing_part(&self) -> Option<String> {
        let missing = |functions: &[Function]| functions.iter().position(|f| f.root == MISSING);
        let promised = self.header.entries;
        if let Some(row) = missing(&self.constraints) {
            Some(format!("segment C{row}"))
        } else if let Some(row) = missing(&self.objectives) {
            Some(format!("segment O{row}"))
        } else if self.header.variables > 0 && !self.seen[usize::from(b'b')] {
            Some("the variables' bounds (segment b)".into())
        } else if self.header.constraints > 0 && !self.seen[usize::from(b'r')] {
            Some("the constraints' bounds (segment r)".into())
        } else if self.listed < promised {
            Some(format!("{} of its {promised} J and G entries", promised - self.listed))
        } else {
            None
        }
    }
}

/// A count, and then that many indices with a number each.
fn read_pairs(
    tokens: &mut Tokens,
    limit: usize,
    thing: &str,
    mut take: impl FnMut(usize, f64),
) -> Parsed {
    for _ in 0..tokens.count()? {
        tokens.end_record()?;
        take(tokens.index(limit, thing)?, tokens.real()?);
    }
    tokens.end_record()
}

/// Constraints may be complements, of this many variables.
fn read_bounds(
    tokens: &mut Tokens,
    all: &mut [Bounds],
    mut complements: Option<(usize, &mut Vec<(usize, usize)>)>,
) -> Parsed {
    let count = all.len();
    for (found, bounds) in all.iter_mut().enumerate() {
        tokens.end_record()?;
        *bounds = match tokens.key() {
            Some(b'0') => Bounds::new(tokens.real()?, tokens.real()?),
            Some(b'1') => (..=tokens.real()?).into(),
            Some(b'2') => (tokens.real()?..).into(),
            Some(b'3') => Bounds::FREE,
            Some(b'4') => tokens.real()?.into(),
            Some(b'5') if let Some((variables, pairs)) = &mut complements => {
                // Which bounds are finite is stated again here, and the variable counts from 1.
                let (_sides, variable) = (tokens.count()?, tokens.count()?);
                if !(1..=*variables).contains(&variable) {
                    return Err(format!(
                        "constraint {found} complements variable {variable} of {variables}"
                    ));
                }
                pairs.push((found, variable - 1));
                Bounds::FREE
            }
            _ => return Err(format!("expected {count} bounds, found {found}")),
        };
    }
    tokens.end_record()
}

fn skip_column_counts(tokens: &mut Tokens) -> Parsed {
    for _ in 0..tokens.count()? {
        tokens.end_record()?;
        tokens.count()?;
    }
    tokens.end_record()
}
