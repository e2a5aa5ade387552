//! The elastic problem: to violate some constraints as little as possible (Chinneck and Dravnieks 1991).

use std::sync::Arc;

use super::budget::Budget;
use crate::check::evidence::Subject;
use crate::check::kkt::{Linearization, TOLERANCE};
use crate::numeric::linalg::max_norm;
use crate::problem::auxiliary::{Added, Auxiliary};
use crate::problem::units::Units;
use crate::{Bounds, Result, Status};

/// The violation is flat in most directions, where a Newton step has no length. This curvature gives
/// it one. It is added to the Hessian alone, so it shortens steps and moves no minimum.
const DAMPING: f64 = 1e-8;
/// A relative violation above this may hide a conflict, even though it is within the tolerance.
const SUSPECT: f64 = 1e-9;
/// Solves leave violations of up to this, beyond the rounding of the rows themselves.
pub(crate) const BEYOND_ROUNDING: f64 = 1e-13;

/// A point, and how it violates some chosen rows.
#[derive(Clone)]
pub(super) struct Attempt {
    pub x: Vec<f64>,
    /// The weighted sum of their violations.
    pub violation: f64,
    /// Whether they all hold, within the tolerance.
    pub is_feasible: bool,
    /// Those whose violation [is suspect](is_suspect).
    pub suspects: Vec<usize>,
    /// Whether no small move reduces the violation.
    pub is_stationary: bool,
    /// The violation's shadow prices: for every constraint, and then for every variable.
    pub prices: Vec<f64>,
}

impl Attempt {
    pub fn new(units: &Units, rows: &[usize], local: &Linearization) -> Self {
        let (weight, rows) = (weights(units), rows.iter().copied());
        Self {
            x: local.x.clone(),
            violation: rows.clone().map(|i| weight(i) * excess(local, i)).sum(),
            is_feasible: rows.clone().all(|i| local.violation(i) <= TOLERANCE),
            suspects: rows.filter(|&i| is_suspect(excess(local, i), local.violation(i))).collect(),
            is_stationary: false,
            prices: vec![0.0; local.rows().len()],
        }
    }
}

/// Minimises the sum of the violations of `rows`, as well as a side solve can.
pub(super) fn least_violation(
    subject: &mut Subject,
    budget: &mut Budget,
    rows: &[usize],
    from: &[f64],
) -> Result<Attempt> {
    let start = subject.linearize(&subject.structure.within_bounds(from))?;
    let mut attempt = Attempt::new(subject.units, rows, &start);
    let is_linear = rows.iter().all(|&i| subject.is_linear[i]);
    if !attempt.suspects.is_empty()
        && let Some(found) =
            budget.solve(&mut elastic(subject, rows, is_linear, start), is_linear)?
    {
        attempt = Attempt::new(subject.units, rows, &subject.linearize(&found.x()[..from.len()])?);
        attempt.is_stationary = matches!(found.status(), Status::Optimal | Status::ReducedAccuracy);
        let (of_rows, of_bounds) = attempt.prices.split_at_mut(subject.is_linear.len());
        rows.iter().zip(found.constraint_prices()).for_each(|(&i, price)| of_rows[i] = price);
        of_bounds.copy_from_slice(&found.bound_prices()[..from.len()]);
    }
    Ok(attempt)
}

/// Minimise `Σ weight·e` subject to `lower <= c(x) ± e <= upper` and `e >= 0`, with an elastic variable `e`
/// for each finite side of the chosen rows. The variables' bounds stay hard.
fn elastic<'a>(
    Subject { problem, structure, units, .. }: &'a mut Subject,
    rows: &[usize],
    is_linear: bool,
    Linearization { x, evaluation, .. }: Linearization,
) -> Auxiliary<'a> {
    let (weight, mut added, mut sizes) = (weights(units), Vec::new(), units.variables.clone());
    for (place, &i) in rows.iter().enumerate() {
        for sign in [1.0, -1.0] {
            let Some(bound) = structure.constraints[i].claimed_by(sign) else { continue };
            let start = (sign * (bound - evaluation.values[i])).clamp(0.0, f64::MAX);
            let column = vec![(place, sign)];
            added.push(Added { bounds: (0.0..).into(), start, cost: weight(i), column });
            sizes.push(units.rows[i]);
        }
    }
    let copies = rows.iter().map(|&i| (i, structure.constraints[i]));
    let mut elastic = Auxiliary::new(*problem, structure, copies, &added);
    let objective = max_norm(rows.iter().map(|&i| weight(i) * units.rows[i]));
    // A linear program's steps leave the start behind, which in a small nonlinear problem is worth keeping.
    let is_program = is_linear && (structure.is_quadratic_program || !units.are_few());
    // There, a bound's barrier is damping enough.
    let damping = units.variables.iter().zip(&structure.variables).map(|(size, &bounds)| {
        if is_program && bounds != Bounds::FREE { 0.0 } else { DAMPING * objective / (size * size) }
    });
    elastic.damp(damping.collect(), is_linear);
    elastic.structure.is_quadratic_program = is_program;

    let own = &mut elastic.structure;
    own.start[..x.len()].copy_from_slice(&x);
    // A variable that none of the rows holds stays where it is.
    own.variables.splice(..x.len(), x.iter().map(|&x| Bounds::from(x)));
    let held = own.jacobian.iter().filter(|entry| entry.1 < x.len());
    held.for_each(|&(_, j)| own.variables[j] = structure.variables[j]);
    own.units = Some(Arc::new(Units {
        variables: sizes,
        rows: rows.iter().map(|&i| units.rows[i]).collect(),
        row_data: rows.iter().map(|&i| units.row_data[i]).collect(),
        objective,
        origin: own.start.clone(),
        first_value: f64::INFINITY,
        lifted: None,
    }));
    elastic
}

/// What each row's violation counts for: 1, or its share of a natural size where those are far from 1.
fn weights(units: &Units) -> impl Fn(usize) -> f64 {
    let are_ordinary = units.are_ordinary();
    move |row| if are_ordinary { 1.0 } else { units.rows[row].recip() }
}

/// How far a constraint lies outside its bounds.
pub(super) fn excess(local: &Linearization, row: usize) -> f64 {
    let (bounds, value) = local.bounds_and_value(row);
    if value.is_nan() { f64::INFINITY } else { (-bounds.slack(value)).max(0.0) }
}

/// Whether a violation is worth a search for a conflict. One that shows in the user's own numbers is,
/// as long as it is more than rounding: `a + b` cannot be both 1e12 and 1e12 + 1.
pub(super) fn is_suspect(absolute: f64, relative: f64) -> bool {
    relative > SUSPECT || relative > BEYOND_ROUNDING && absolute > TOLERANCE
}
