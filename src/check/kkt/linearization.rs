//! The problem to first order at a point, with constraints and bounds as one list of rows.

use std::cell::OnceCell;
use std::fmt;

use serde::Serialize;

use super::scales::Scales;
use crate::numeric::linalg::max_norm;
use crate::numeric::sparse::Pattern;
use crate::problem::evaluation::{self, Evaluation};
use crate::problem::units::Units;
use crate::{Bounds, Problem, Result, Structure};

/// A constraint, or the bounds of a variable, by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Member {
    /// The constraint of this name.
    Constraint(String),
    /// The bounds of the variable of this name.
    Bound(String),
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constraint(name) => write!(f, "`{name}`"),
            Self::Bound(name) => write!(f, "the bound on `{name}`"),
        }
    }
}

/// One bound of a row. An equality has only its upper side, which gives the textbook sign.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    pub row: usize,
    /// 1 for a lower bound and −1 for an upper: the gradient times this points inwards.
    pub sign: f64,
    /// Negative where the bound is violated.
    pub slack: f64,
    pub is_equality: bool,
}

/// A point, ready to be measured with any multipliers. The rows are the constraints and then the
/// variables. Fixed variables count as constants, so no row's gradient has an entry for one.
pub(crate) struct Linearization<'a> {
    pub structure: &'a Structure,
    pub x: Vec<f64>,
    pub evaluation: Evaluation,
    pub(super) scales: Scales,
    /// The constraints' gradients row by row, which the first-order test does without.
    gradients: OnceCell<(Pattern, Vec<f64>)>,
}

impl<'a> Linearization<'a> {
    pub fn new(
        problem: &mut dyn Problem,
        structure: &'a Structure,
        units: &Units,
        x: &[f64],
    ) -> Result<Self> {
        let (evaluation, scales) = (Evaluation::new(problem, structure, x)?, Scales::default());
        let mut this =
            Self { structure, x: x.to_vec(), evaluation, scales, gradients: OnceCell::new() };
        this.measure_scales(problem, units).map(|()| this)
    }

    /// The size that a move of one variable is measured against.
    #[inline]
    pub fn unit(&self, variable: usize) -> f64 {
        self.scales.sizes[variable]
    }

    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.structure.constraints.len() + self.x.len()
    }

    /// The variable whose bounds `row` is, if it is no constraint.
    pub fn variable(&self, row: usize) -> Option<usize> {
        row.checked_sub(self.structure.constraints.len())
    }

    pub fn member(&self, row: usize) -> Member {
        match self.variable(row) {
            Some(j) => Member::Bound(self.structure.variable_names.get(j)),
            None => Member::Constraint(self.structure.constraint_names.get(row)),
        }
    }

    pub fn bounds_and_value(&self, row: usize) -> (Bounds, f64) {
        match self.variable(row) {
            Some(j) => (self.structure.variables[j], self.x[j]),
            None => (self.structure.constraints[row], self.evaluation.values[row]),
        }
    }

    pub fn gradient(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let of_constraint = self.variable(row).is_none().then(|| {
            let (pattern, slopes) = self.gradients.get_or_init(|| self.sort_gradients());
            pattern.row_values(row, slopes)
        });
        let of_bound = self.variable(row).map(|j| (j, 1.0));
        of_constraint.into_iter().flatten().chain(of_bound).filter(|e| self.structure.is_free(e.0))
    }

    fn sort_gradients(&self) -> (Pattern, Vec<f64>) {
        let entries = self.structure.jacobian.iter().map(|&(i, j)| (i as u32, j as u32));
        let (pattern, positions) = Pattern::from_entries(self.structure.constraints.len(), entries);
        let mut slopes = vec![0.0; pattern.len()];
        for (position, slope) in positions.into_iter().zip(&self.evaluation.slopes.jacobian) {
            slopes[position as usize] += slope;
        }
        (pattern, slopes)
    }

    /// The most that a row changes, to first order, when one variable moves by its unit.
    pub fn steepness(&self, row: usize) -> f64 {
        max_norm(self.gradient(row).map(|(j, slope)| slope * self.unit(j)))
    }

    /// For each row, the most that one variable's share of its steepness changes over a unit.
    pub(super) fn slope_changes(&self) -> Vec<f64> {
        let mut changes = vec![0.0f64; self.rows().len()];
        let entries = self.structure.jacobian.iter().zip(&self.scales.changes.jacobian);
        for (&(i, j), change) in entries.filter(|(entry, _)| self.structure.is_free(entry.1)) {
            changes[i] = changes[i].max(change * self.unit(j));
        }
        changes
    }

    /// What a row's slack is measured against.
    pub fn size(&self, row: usize) -> f64 {
        self.variable(row).map_or_else(|| self.scales.rows[row], |j| self.unit(j))
    }

    /// The length of a move, in the units of the variable that moves most.
    pub fn length(&self, step: &[f64]) -> f64 {
        max_norm(step.iter().zip(&self.scales.sizes).map(|(change, size)| change / size))
    }

    /// The finite bounds of a row. A fixed variable has none that matter.
    pub fn sides(&self, row: usize) -> impl Iterator<Item = Side> + use<> {
        let (bounds, value) = self.bounds_and_value(row);
        let is_equality = bounds.is_equality();
        let is_constant = is_equality && self.variable(row).is_some();
        let side = |sign, slack| Side { row, sign, slack, is_equality };
        let sides = [side(-1.0, bounds.upper - value), side(1.0, value - bounds.lower)];
        let count = 2 - usize::from(is_equality) - usize::from(is_constant);
        sides.into_iter().take(count).filter(|side| side.slack.is_finite())
    }

    /// `x + length · direction`, kept inside the bounds. Variables that do not move stay as they are.
    pub fn moved(&self, direction: &[f64], length: f64) -> Vec<f64> {
        let moves = self.x.iter().zip(direction).zip(&self.structure.variables);
        let land = |((&x, &change), bounds): ((&f64, &f64), &Bounds)| {
            (x + length * change).max(bounds.lower.min(x)).min(bounds.upper.max(x))
        };
        moves.map(land).collect()
    }

    /// What the constraints' move to these `values` is worth to the minimised objective.
    pub fn priced_change(&self, prices: &[f64], values: &[f64]) -> f64 {
        let rows = prices.iter().zip(values).zip(&self.evaluation.values);
        let changes = rows.filter(|((y, _), _)| **y != 0.0).map(|((y, to), from)| y * (to - from));
        self.structure.sense.sign() * changes.sum::<f64>()
    }

    /// How much higher the minimised Lagrangian is at `x`.
    pub fn rise(&self, problem: &mut dyn Problem, prices: &[f64], x: &[f64]) -> Result<f64> {
        let (objective, values) = evaluation::values(problem, self.structure, x)?;
        let change = self.structure.sense.sign() * (objective - self.evaluation.objective);
        Ok(change - self.priced_change(prices, &values))
    }
}
