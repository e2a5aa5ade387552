//! Proofs that a weighted sum of a problem's functions is convex over a box.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::describe::describe;
use super::rules::Shape;
use super::{Convexity, Curvature, Definiteness, Detail, Interval, Obstacle, Reason, Tape, Term};
use crate::algebra::enclosure::operands;
use crate::algebra::enclosure::partials::{bends, is_unbroken};
use crate::algebra::expression::{CURVED, NodeId};
use crate::{Bounds, Names, Sense};

/// A Hessian that cannot be bounded over the whole box is tried piece by piece, if it has no more
/// than this many variables. The pieces are limited too.
const MAX_SPLIT_VARIABLES: usize = 2;
const MAX_PIECES: usize = 256;

/// A tape, and what is known of each node over its box.
pub(crate) struct Prover {
    pub tape: Tape,
    pub(super) shapes: Vec<Shape>,
    pub(super) origin: OnceCell<Vec<Interval>>,
    /// The quadratic operands that have been tried.
    pub(super) factorised: FxHashSet<NodeId>,
}

/// The term that a proof failed at, and why.
pub(super) type Defeat = (Term, Reason);

impl Prover {
    pub fn new(tape: Tape) -> Self {
        let mut prover = Self {
            shapes: Vec::with_capacity(tape.nodes.len()),
            origin: OnceCell::new(),
            factorised: FxHashSet::default(),
            tape,
        };
        for id in 0..prover.tape.nodes.len() {
            let shape = prover.derive_shape(id as NodeId);
            prover.shapes.push(shape);
        }
        prover.tape.renew_budget();
        prover
    }

    /// Proves a problem convex, or names the first term that defeats the proof.
    pub fn verdict(
        &mut self,
        sense: Sense,
        constraints: &[Bounds],
        [variable_names, constraint_names]: [&Names; 2],
    ) -> Convexity {
        let sides = sides(constraints).map(|(i, sign)| (Some(i), sign));
        for (row, sign) in std::iter::once((None, sense.sign())).chain(sides) {
            let root = self.tape.roots[row.map_or(0, |i| i + 1)];
            let Err(((id, coefficient), reason)) = self.prove_function(root, sign) else {
                continue;
            };
            let is_two_sided = row.is_some_and(|i| Interval::from(constraints[i]).is_finite());
            return Convexity::Unproved(Obstacle {
                constraint: row.map(|i| constraint_names.get(i)),
                needed: if is_two_sided { Curvature::Affine } else { Curvature::of_sign(sign) },
                term: Some(describe(&self.tape, variable_names, (id, coefficient * sign))),
                reason,
            });
        }
        Convexity::Proved
    }

    /// Whether the constraints alone are proved to leave a convex set.
    pub fn proves_region(&mut self, constraints: &[Bounds]) -> bool {
        sides(constraints)
            .all(|(i, sign)| self.prove_function(self.tape.roots[i + 1], sign).is_ok())
    }

    /// Proves a node convex, or concave if `sign` is negative, and remembers that.
    pub(super) fn prove_function(&mut self, id: NodeId, sign: f64) -> Result<(), Defeat> {
        self.prove_sum(&[(id, sign.into())])?;
        let shape = &mut self.shapes[id as usize];
        *(if sign > 0.0 { &mut shape.convex } else { &mut shape.concave }) = true;
        Ok(())
    }

    pub fn is_convex(&self, sum: &[Term]) -> bool {
        self.prove_sum(sum).is_ok()
    }

    fn prove_sum(&self, sum: &[Term]) -> Result<(), Defeat> {
        let fails = |&(id, coefficient): &Term| !self.shape(id).times(coefficient).convex;
        let Some(&first) = sum.iter().find(|term| fails(term)) else { return Ok(()) };
        let mut terms = self.tape.terms(sum).ok_or((first, Reason::TooLarge))?;
        terms.retain(|term| self.tape.degree(term.0) > 1);
        let is_quadratic = |term: &Term| self.tape.degree(term.0) < CURVED;

        for mut block in self.tape.blocks(&terms) {
            let failing = block.iter().copied().filter(fails);
            let Some(culprit) = failing.min_by_key(is_quadratic) else { continue };
            // Convex terms may make up for the others, or may only blur the Hessian.
            let count = block.len();
            let definiteness = |terms: &[Term]| self.tape.extract(terms).0.definiteness();
            let mut found = definiteness(&block);
            block.retain(|term| fails(term) || is_quadratic(term));
            if found != Some(Definiteness::Semidefinite) && block.len() < count {
                found = definiteness(&block);
            }
            let reason = match found {
                Some(Definiteness::Semidefinite) => continue,
                None => Reason::TooLarge,
                _ if self.tape.budget.is_short() => Reason::TooLarge,
                _ if !is_quadratic(&culprit) => Reason::Curvature,
                Some(Definiteness::Undecided) => Reason::NearlySingular,
                Some(Definiteness::Indefinite) => Reason::Quadratic,
            };
            return Err((culprit, reason));
        }
        Ok(())
    }
}

impl Tape {
    /// What the first root's Hessian is throughout the box, unless the budget runs out.
    fn definiteness(&self) -> Option<Definiteness> {
        let root = self.roots[0];
        let may_split = self.degree(root) == CURVED
            && self.domain.len() <= MAX_SPLIT_VARIABLES
            && self.domain.iter().all(|range| range.is_finite());
        let mut pieces = vec![self.domain.clone()];
        for _ in 0..MAX_PIECES {
            let Some(piece) = pieces.pop() else { return Some(Definiteness::Semidefinite) };
            let values = self.enclose(&piece);
            if !self.nodes.iter().all(|&node| is_unbroken(node, operands(node, &values))) {
                break;
            }
            let sum = [(root, Interval::ONE)];
            let hessian = self.hessian(&values, &sum, Some, Detail::LowerBound)?;
            match hessian.definiteness(&self.budget)? {
                Definiteness::Semidefinite => {}
                _ if hessian.is_partial => return None,
                Definiteness::Undecided if may_split && self.is_smooth(&values) => {
                    let share = |&j: &usize| piece[j].width() / self.domain[j].width();
                    let widest = (0..piece.len()).max_by(|a, b| share(a).total_cmp(&share(b)))?;
                    pieces.extend(halves(&piece, widest));
                }
                verdict => return Some(verdict),
            }
        }
        Some(Definiteness::Undecided)
    }

    /// Whether slopes are continuous, without which convex pieces need not make a convex whole.
    fn is_smooth(&self, values: &[Interval]) -> bool {
        self.nodes.iter().all(|&node| {
            let own_bends = bends(node, operands(node, values)).into_iter().step_by(2);
            node.operands()
                .zip(own_bends)
                .all(|(id, bend)| self.degree(id) == 0 || bend.is_finite())
        })
    }
}

/// A box cut in two across one variable.
fn halves(piece: &[Interval], across: usize) -> [Vec<Interval>; 2] {
    piece[across].halves().map(|half| {
        let mut piece = piece.to_vec();
        piece[across] = half;
        piece
    })
}

/// Each finite bound's row, and the sign under which that row must be convex.
fn sides(constraints: &[Bounds]) -> impl Iterator<Item = (usize, f64)> {
    constraints.iter().enumerate().flat_map(|(i, bounds)| {
        let sides = [(bounds.upper, 1.0), (bounds.lower, -1.0)].into_iter();
        sides.filter(|side| side.0.is_finite()).map(move |(_, sign)| (i, sign))
    })
}
