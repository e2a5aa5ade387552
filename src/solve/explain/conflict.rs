//! Finding a feasible point, or else a few constraints that rule one out.

use super::budget::Budget;
use super::elastic::{Attempt, least_violation};
use crate::Result;
use crate::check::evidence::Subject;
use crate::check::explanation::{Conflict, Evidence};
use crate::methods::presolve;
use crate::numeric::linalg::max_norm;
use crate::problem::units::Units;

/// A price below this share of the largest is the barrier's noise.
const NOISE_SHARE: f64 = 1e-6;

/// Minimises the violation from each start in turn, until one leads to a feasible point or a proof. Gives
/// the point of least violation, with any evidence that less is impossible. It refits the units at most `origins` times.
pub(super) fn search(
    subject: &mut Subject,
    budget: &mut Budget,
    starts: &[&[f64]],
    origins: usize,
) -> Result<(Attempt, Option<Conflict>)> {
    let rows: Vec<_> = (0..subject.is_linear.len()).collect();
    let unmoved = Attempt::new(subject.units, &rows, &subject.linearize(starts[0])?);
    // Far out, a point that no solve has been through may pass only by its rounding.
    let (mut attempts, mut conflict) = (vec![Attempt { is_feasible: false, ..unmoved }], None);
    for start in starts {
        let attempt = least_violation(subject, budget, &rows, start)?;
        let Attempt { prices, suspects, .. } = &attempt;
        conflict = subject.farkas_certificate(prices, suspects, budget.max_work())?;
        // Where the solve's prices are too rough, presolve's may be exact.
        if conflict.is_none()
            && !attempt.is_feasible
            && !budget.is_late()
            && let Some(prices) =
                presolve::conflict(subject.problem, subject.structure, subject.units)?
        {
            conflict = subject.farkas_certificate(&prices, suspects, budget.max_work())?;
        }
        if attempt.is_feasible && conflict.is_none() {
            return Ok((attempt, None));
        }
        attempts.insert(0, attempt);
        if conflict.is_some() {
            break;
        }
    }
    attempts.sort_by(|a, b| a.violation.total_cmp(&b.violation));
    if conflict.is_none() && subject.is_linear.contains(&false) {
        // In units that it has left behind, any violation passes for the least.
        if origins > 0
            && let Some(origin) =
                subject.linearize(&attempts[0].x)?.new_origin(subject.units, false)
        {
            let units = Units::fit(subject.problem, subject.structure, &origin)?;
            let anew = &mut Subject::new(subject.problem, subject.structure, &units);
            return search(anew, budget, &[&origin], origins - 1);
        }
        // Nonlinear rows can draw the prices away from a conflict among the linear ones.
        conflict = among_linear_rows(subject, budget, &attempts[0].x)?.1;
        if let (None, Some(least)) = (&conflict, attempts.iter().find(|own| own.is_stationary)) {
            conflict = deletion_filter(subject, budget, least.clone())?;
        }
    }
    Ok((attempts.swap_remove(0), conflict))
}

/// The point that violates the linear constraints least, with any proof that they conflict.
pub(super) fn among_linear_rows(
    subject: &mut Subject,
    budget: &mut Budget,
    from: &[f64],
) -> Result<(Vec<f64>, Option<Conflict>)> {
    let rows: Vec<_> = (0..subject.is_linear.len()).filter(|&i| subject.is_linear[i]).collect();
    let Attempt { x, prices, suspects, .. } = least_violation(subject, budget, &rows, from)?;
    Ok((x, subject.farkas_certificate(&prices, &suspects, budget.max_work())?))
}

/// Drops each constraint without which the rest still cannot be met (Chinneck and Dravnieks 1991).
fn deletion_filter(
    subject: &mut Subject,
    budget: &mut Budget,
    mut attempt: Attempt,
) -> Result<Option<Conflict>> {
    let (mut is_tried, mut is_irreducible) = (vec![false; subject.is_linear.len()], true);
    let mut rows = drop_noise(subject, &mut attempt.prices);
    while let Some(&trial) = rows.iter().find(|&&i| !is_tried[i]) {
        if budget.is_spent() {
            is_irreducible = false;
            break;
        }
        let others: Vec<_> = rows.iter().copied().filter(|&i| i != trial).collect();
        let without = least_violation(subject, budget, &others, &attempt.x)?;
        is_tried[trial] = true;
        if !without.is_feasible && without.is_stationary {
            attempt = without;
            rows = drop_noise(subject, &mut attempt.prices);
        } else {
            is_irreducible &= without.is_feasible;
        }
    }
    // Linear constraints that conflict have a certificate, so local evidence needs a curved one.
    let is_curved = rows.iter().any(|&i| !subject.is_linear[i]);
    Ok(is_curved.then(|| subject.conflict(&attempt.prices, Evidence::Local, is_irreducible)))
}

/// Clears the prices that are noise in natural units. Gives the rows that keep one, the least first, since
/// those are likeliest to be spare.
fn drop_noise(subject: &Subject, prices: &mut [f64]) -> Vec<usize> {
    let (m, sizes) = (subject.is_linear.len(), subject.units.rows.iter());
    let sizes = sizes.chain(&subject.units.variables);
    let forces: Vec<_> =
        prices.iter().zip(sizes).map(|(price, size)| (price * size).abs()).collect();
    let (of_rows, of_all) = (max_norm(&forces[..m]), max_norm(&forces));
    let is_noise = |&k: &usize| !(forces[k] > NOISE_SHARE * if k < m { of_rows } else { of_all });
    (0..prices.len()).filter(is_noise).for_each(|k| prices[k] = 0.0);
    let mut rows: Vec<_> = (0..m).filter(|&i| prices[i] != 0.0).collect();
    rows.sort_by(|&a, &b| forces[a].total_cmp(&forces[b]));
    rows
}
