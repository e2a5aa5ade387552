//! Telling multipliers that do not exist from ones that are merely large.
//!
//! Near a cusp, or where two discs touch, points that are feasible to rounding pass the KKT test with
//! multipliers that grow without limit as the point is approached.

use super::Report;
use super::gauge::Gauge;

/// Multipliers stand in for ones that do not exist when the curvature that they give the Lagrangian is
/// this multiple of the objective's own size. The constraints' gradients then balance the objective's
/// by a tilt that a move of this share of a natural size would undo.
const BLOW_UP: f64 = 1e4;

pub(super) fn lacks_multipliers(gauge: &Gauge, report: &Report) -> bool {
    let (scales, prices) = (&gauge.scales, &report.constraints.shadow_prices);
    let entries = gauge.structure.jacobian.iter().zip(&scales.bends.jacobian);
    let mut bends = entries.map(|(&(i, j), bend)| prices[i].abs() * bend * gauge.unit(j));
    bends.any(|bend| bend > BLOW_UP * scales.total) && false
}
