//! The sizes that the tolerances of this module are shares of. Each has the units of what it measures.

use crate::kkt::TOLERANCE;
use crate::{Error, Problem, Result, Structure};

/// The share of a function's value that rounding may come to.
pub(super) const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// A row's terms give its size only if they are this many times its distance from its bound. Otherwise
/// they may all be vanishing, as at the origin.
const CANCELLATION: f64 = 1e3;

/// Whether `value` falls short of `target` by no more than `allowance` and rounding.
pub(super) fn is_within(value: f64, target: f64, allowance: f64) -> bool {
    target - value <= allowance + ROUNDING * target.abs().min(f64::MAX)
}

/// The same, for the usual share of a `size`.
pub(super) fn reaches(value: f64, target: f64, size: f64) -> bool {
    is_within(value, target, TOLERANCE * size)
}

/// `size`, unless that is zero or undefined, and so says nothing.
pub(super) fn or_one(size: f64) -> f64 {
    if size.is_normal() { size } else { 1.0 }
}

/// `Σ |slope · x|` for each constraint.
pub(super) fn terms(
    problem: &mut dyn Problem,
    structure: &Structure,
    x: &[f64],
) -> Result<Vec<f64>> {
    let (mut gradient, mut jacobian) = (vec![0.0; x.len()], vec![0.0; structure.jacobian.len()]);
    constraint_values(problem, structure, x)?;
    problem.derivatives(x, &mut gradient, &mut jacobian).map_err(Error::Evaluation)?;
    let term = |slope: f64, x: f64| Some((slope * x).abs()).filter(|term| term.is_finite());
    let mut rows = vec![0.0; structure.constraints.len()];
    for (&(i, j), slope) in structure.jacobian.iter().zip(jacobian) {
        rows[i] += term(slope, x[j]).unwrap_or(0.0);
    }
    Ok(rows)
}

pub(super) fn constraint_values(
    problem: &mut dyn Problem,
    structure: &Structure,
    x: &[f64],
) -> Result<Vec<f64>> {
    let mut values = vec![0.0; structure.constraints.len()];
    problem.values(x, &mut values).map_err(Error::Evaluation)?;
    Ok(values)
}

/// The size of each constraint at `x`: that of its terms and its changes nearby, or else of its change
/// since `start`.
pub(super) fn row_sizes(
    problem: &mut dyn Problem,
    structure: &Structure,
    start: &[f64],
    x: &[f64],
) -> Result<Vec<f64>> {
    let before = constraint_values(problem, structure, start)?;
    let part_way =
        |(x, start): (&f64, &f64)| x + (start - x).min(0.5 * x.abs()).max(-0.5 * x.abs());
    let nearby: Vec<f64> = x.iter().zip(start).map(part_way).collect();
    let nearby = constraint_values(problem, structure, &nearby)?;
    let values = constraint_values(problem, structure, x)?;
    let terms = terms(problem, structure, x)?;
    let size = |(i, bounds): (usize, &crate::Bounds)| {
        let own = terms[i].max(values[i].abs()).max((nearby[i] - values[i]).abs());
        let distance = bounds.slack(values[i]).abs();
        let is_telling = own > CANCELLATION * distance;
        or_one(if is_telling { own } else { own.max(distance).max((before[i] - values[i]).abs()) })
    };
    Ok(structure.constraints.iter().enumerate().map(size).collect())
}
