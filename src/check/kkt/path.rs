//! Feasible points along a direction, bent back to the constraints by second-order corrections
//! (Nocedal and Wright 2006).

use super::activity::{Active, ActiveSet};
use super::linearization::Side;
use super::scales::ROUNDING;
use super::tangent::Tangent;
use super::{Better, TOLERANCE};
use crate::numeric::linalg::max_norm;
use crate::problem::evaluation;
use crate::{Problem, Result};

/// Corrections that bring a step back to the curved constraints, or to the bottom of a valley.
pub(super) const CORRECTIONS: usize = 8;
/// Where they are dear, each must cut the drift to this share. One that bounds cut short never gets there.
const DEAR_PROGRESS: f64 = 0.25;
/// A gain must be this multiple of what the slope, the constraints' drift and rounding explain.
pub(super) const CLEAR: f64 = 4.0;
/// Terms can cancel inside a function, which leaves this share of them as rounding.
pub(super) const CANCELLATION: f64 = 1e-13;
/// A direction that enters a side more slowly than this runs along it.
const LEAST_RATE: f64 = 1e-4;
/// A way down is followed for at most this many sizes.
const MAX_LENGTH: f64 = 4.0;

/// What every path from one point shares.
pub(super) struct Search<'a> {
    pub problem: &'a mut dyn Problem,
    pub set: &'a ActiveSet<'a>,
    /// The moves that keep the strongly active sides.
    pub tangent: Tangent,
    /// The relative error of the derivatives.
    pub noise: f64,
}

pub(super) struct Path {
    /// Of length 1.
    pub direction: Vec<f64>,
    /// The moves that also keep the weakly active sides which it would cross, if there are any.
    tangent: Option<Tangent>,
    /// Whether a point that is clearly worse is of any use.
    pub may_climb: bool,
}

/// A feasible point on a path.
pub(super) struct Trial {
    pub x: Vec<f64>,
    pub objective: f64,
    /// How many sizes away it is.
    pub length: f64,
    /// How much better it is, less what rounding and the constraints' drift could explain.
    pub gain: f64,
    /// The same, if terms cancel inside the objective.
    pub sure_gain: f64,
    /// The gain that the slope predicts.
    pub predicted: f64,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a mut dyn Problem, set: &'a ActiveSet<'a>, noise: f64) -> Result<Self> {
        let held = set.sides.iter().filter(|active| active.is_strong).map(|active| active.side);
        Ok(Self { problem, set, tangent: Tangent::new(set.local, &set.units, held)?, noise })
    }

    /// `None` if nothing is left of the direction once it keeps the constraints.
    pub fn path(&self, mut direction: Vec<f64>) -> Result<Option<Path>> {
        let (ActiveSet { local, sides, units, .. }, mut tangent) = (self.set, None);
        let rescale = |direction: &mut [f64]| {
            let length = local.length(direction);
            direction.iter_mut().for_each(|change| *change /= length);
            length
        };
        let mut is_left = rescale(&mut direction).is_normal();
        let is_held = |&&Active { side, is_strong, .. }: &&Active| {
            let rate =
                || local.gradient(side.row).map(|(j, slope)| slope * direction[j]).sum::<f64>();
            is_strong || side.sign * rate() <= LEAST_RATE * local.steepness(side.row)
        };
        if is_left && sides.iter().filter(is_held).any(|active| !active.is_strong) {
            let held = sides.iter().filter(is_held).map(|active| active.side);
            direction = tangent.insert(Tangent::new(local, units, held)?).nearest(&direction);
            is_left = rescale(&mut direction) > LEAST_RATE;
        }
        Ok(is_left.then_some(Path { direction, tangent, may_climb: true }))
    }

    /// The point this many sizes along, if it is no less feasible than the origin.
    pub fn step(&mut self, path: &mut Path, length: f64) -> Result<Option<Trial>> {
        self.correct(path, self.set.local.moved(&path.direction, length), length)
    }

    /// Bends `x`, which is `length` away, back to the constraints and measures it.
    pub fn correct(
        &mut self,
        path: &mut Path,
        mut x: Vec<f64>,
        length: f64,
    ) -> Result<Option<Trial>> {
        let ActiveSet { local, report, prices, gradient, .. } = self.set;
        let progress = if self.spans_all() { 1.0 } else { DEAR_PROGRESS };
        let tangent = path.tangent.as_mut().unwrap_or(&mut self.tangent);
        let (structure, here, sign) =
            (local.structure, &local.evaluation, local.structure.sense.sign());
        let (mut objective, mut values) = evaluation::values(self.problem, structure, &x)?;
        let (mut last_drift, mut last_rise) = (f64::INFINITY, f64::NAN);
        for _ in 0..CORRECTIONS {
            // The Lagrangian settles long before the constraints do, and ends as the objective.
            let rise = sign * (objective - here.objective) - local.priced_change(prices, &values);
            let change = rise - std::mem::replace(&mut last_rise, rise);
            if !path.may_climb && rise > CLEAR * (change.abs() + ROUNDING * here.objective.abs()) {
                return Ok(None);
            }
            let drift = |side: &Side| side.sign * (here.values[side.row] - values[side.row]);
            let worst =
                max_norm(tangent.rows.iter().map(|side| drift(side) / local.size(side.row)));
            if !(worst > f64::EPSILON
                && worst < progress * std::mem::replace(&mut last_drift, worst))
            {
                break;
            }
            let Some(mut step) = tangent.correction(drift) else { break };
            step.iter_mut().zip(x.iter().zip(&local.x)).for_each(|(d, (to, from))| *d += to - from);
            x = local.moved(&step, 1.0);
            (objective, values) = evaluation::values(self.problem, structure, &x)?;
        }
        let is_as_feasible = |(row, &value): (usize, &f64)| {
            let (bounds, before) = local.bounds_and_value(row);
            let allowance = (TOLERANCE * length * length + ROUNDING) * local.size(row)
                + local.scales.row_noise[row];
            !structure.is_limited(row)
                || value.is_finite()
                    && bounds.slack(value) >= bounds.slack(before).min(0.0) - allowance
        };
        if objective.is_nan() || !values.iter().enumerate().all(is_as_feasible) {
            return Ok(None);
        }

        let (mut predicted, mut doubt) = (0.0, 0.0);
        for j in (0..x.len()).filter(|&j| x[j] != local.x[j]) {
            let change = x[j] - local.x[j];
            predicted -= gradient[j] * change;
            let share = (change / local.unit(j)).abs();
            doubt += report.terms[j].scale * share * (CANCELLATION + self.noise * share)
                + ROUNDING * (here.slopes.gradient[j] * x[j]).abs();
        }
        let bought = (-local.priced_change(prices, &values)).max(0.0);
        let gain = sign * (here.objective - objective)
            - CLEAR * (ROUNDING * here.objective.abs() + bought);
        Ok(Some(Trial { x, objective, length, gain, sure_gain: gain - CLEAR * doubt, predicted }))
    }

    /// Goes on from `best` while that gains, so that a solve from there does not fall back.
    pub fn extend(&mut self, mut path: Path, mut best: Trial) -> Result<Option<Better>> {
        while 2.0 * best.length <= MAX_LENGTH
            && let Some(further) = self.step(&mut path, 2.0 * best.length)?
            && further.gain > best.gain
            && further.objective.is_finite()
        {
            best = further;
        }
        Ok(Some(Better { x: best.x, objective: best.objective, direction: path.direction }))
    }
}
