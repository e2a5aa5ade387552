//! The search for a better point, which is the only proof that a point with small residuals is no
//! optimum. It sees what residuals cannot: a long flat valley, a saddle, an inflection.

use serde::Serialize;

use super::TOLERANCE;
use super::activity::Active;
use super::lanczos::Mode;
use super::path::{CLEAR, CORRECTIONS, Path, Search, Trial};
use crate::Result;
use crate::numeric::linalg::eigen::seeded;
use crate::numeric::linalg::{add_scaled, dot};

/// A mode is flat below this curvature, in units in which each variable's terms are 1. Near an
/// inflection, a method stops where the curvature is about the root of the tolerance.
pub(super) const FLAT: f64 = 1e-2;
/// Seeded blends of the flat modes that are probed, each both ways.
const FLAT_PROBES: usize = 2;
/// The modes of negative curvature that are followed.
const NEGATIVE_PROBES: usize = 3;
/// The lengths to try beyond a saddle, in sizes. Two in a row must gain, since one long step could be
/// better for other reasons than the point's own. A size can be far too large, so a search that spans every
/// direction goes on past the long ones.
const LENGTHS: [f64; 12] = [1e-1, 3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 3e-7];
const LONG_LENGTHS: usize = 7;
/// Newton's step is shortened by this factor, at most this often, until it gains.
const BACKTRACK: f64 = 0.25;
const MAX_BACKTRACKS: usize = 12;
/// The least curvatures that Newton's step assumes, in turn.
const DAMPINGS: [f64; 5] = [0.0, 1e-12, 1e-8, 1e-4, 1.0];
/// A direction's own terms count as at least this share of the objective.
const LEAST_SHARE: f64 = 1e-2;
/// A gain counts whatever the terms are if it is the tolerance's share of the objective's value; unless
/// Newton's step predicts this share of that, within this many sizes.
const VANISHING: f64 = 0.2;
const NEARBY: f64 = 0.05;

/// A point that is better than the one examined.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Better {
    /// The point.
    pub x: Vec<f64>,
    /// The objective there.
    pub objective: f64,
    /// The direction in which it was found.
    #[serde(skip)]
    pub(super) direction: Vec<f64>,
}

/// How much Newton's step must gain, to show that the point in hand is not as good as stationary.
#[derive(Clone, Copy)]
struct Threshold {
    /// This share of the rise over one size the other way, or of `size` if that is more. Each direction
    /// is so measured against its own terms.
    share: f64,
    size: f64,
    /// Or this much, if the objective's value itself is at stake.
    of_value: f64,
}

impl Search<'_> {
    /// Looks around a point that passes the first-order test, along a `hint` too. Also says whether the
    /// better point gains more than the slope explains, so that the other is a saddle.
    pub fn better_point(&mut self, hint: Option<Vec<f64>>) -> Result<(Option<Better>, bool)> {
        let (local, report, margin) = (self.set.local, self.set.report, self.margin());
        let is_quadratic = local.structure.is_quadratic_program;
        let flat = if is_quadratic { margin } else { margin.max(FLAT) };
        let modes = self.modes(flat)?;
        let negative = modes.iter().filter(|mode| mode.curvature < -margin).take(NEGATIVE_PROBES);
        let mut directions: Vec<Vec<f64>> = negative.map(|mode| mode.direction.clone()).collect();
        // A quadratic has nothing beyond its curvature, unless a corner of the cone hides that.
        let is_plain = is_quadratic && directions.is_empty();
        directions.extend(hint.map(|hint| self.tangent.nearest(&hint)));
        if !is_plain {
            directions
                .extend(self.blends(&modes[..modes.partition_point(|mode| mode.curvature < flat)]));
        }
        for (direction, sign) in directions.iter().flat_map(|d| [(d, 1.0), (d, -1.0)]) {
            if let Some(better) = self.leave_saddle(direction.iter().map(|d| sign * d).collect())? {
                return Ok((Some(better), true));
            }
        }

        let (share, value, scales) =
            (TOLERANCE + self.noise, report.objective.abs(), &local.scales);
        let size = (LEAST_SHARE * value.min(report.objective_size)).max(scales.least.min(value));
        let is_zero = value < share * share * scales.first;
        let of_value = (share * value.max(scales.tail)).max(report.gap());
        let of_value = if is_zero { f64::INFINITY } else { of_value };
        let needed = Threshold { share, size: size.max(scales.tail), of_value };
        let mut better = self.newton(&modes, needed)?;
        if better.is_some() || is_quadratic || !self.spans_all() {
            return Ok((better, false));
        }
        better = self.pass_singular_rows()?;
        Ok(if better.is_some() { (better, false) } else { (self.leave_plateau()?, true) })
    }

    /// Any better point than a feasible one that fails the first-order test.
    pub fn descend(&mut self) -> Result<Option<Better>> {
        let modes = self.modes(FLAT)?;
        self.newton(&modes, Threshold { share: 0.0, size: 0.0, of_value: f64::INFINITY })
    }

    /// Blends of some modes. Each also comes turned inwards at every bound that the point touches, since
    /// few random directions lie in a corner.
    fn blends(&self, modes: &[Mode]) -> Vec<Vec<f64>> {
        let (local, mut random, mut blends) = (self.set.local, seeded(), Vec::new());
        for _ in 0..modes.len().min(FLAT_PROBES) {
            // A move of about one size in each variable, projected on the modes. They are orthonormal in
            // units that differ widely, where a plain sum would move only the lightest variables.
            let sizes = local.scales.sizes.iter().zip(&self.tangent.units).zip(&mut random);
            let pull = |((size, &unit), share): ((&f64, &f64), f64)| {
                if unit > 0.0 { share * size / (unit * unit) } else { 0.0 }
            };
            let (pulls, mut blend) = (Vec::from_iter(sizes.map(pull)), vec![0.0; local.x.len()]);
            for Mode { direction, .. } in modes {
                add_scaled(&mut blend, dot(direction, &pulls), direction);
            }
            let mut inwards = blend.clone();
            for Active { side, .. } in self.set.sides.iter().filter(|active| !active.is_strong) {
                local.variable(side.row).inspect(|&j| inwards[j] = inwards[j].copysign(side.sign));
            }
            blends.extend((inwards != blend).then_some(inwards).into_iter().chain([blend]));
        }
        blends
    }

    /// A point that is better by more than the slope explains.
    pub fn leave_saddle(&mut self, direction: Vec<f64>) -> Result<Option<Better>> {
        let Some(mut path) = self.path(direction)? else { return Ok(None) };
        path.may_climb = false;
        let (sign, here) = (self.set.local.structure.sense.sign(), self.set.report.objective);
        let mut longer = None;
        // A short step along a curved valley gains what the point lacks of being on its floor.
        let slopes = self.tangent.scaled(self.set.gradient.clone());
        let own_error = CLEAR * dot(&slopes, &slopes);
        let count = if self.spans_all() { LENGTHS.len() } else { LONG_LENGTHS };
        for (k, &length) in LENGTHS[..count].iter().enumerate() {
            let least = if k + 1 < LONG_LENGTHS { 0.0 } else { own_error };
            let trial = self.step(&mut path, length)?;
            let is_lower =
                trial.as_ref().is_some_and(|trial| sign * (trial.objective - here) <= 0.0);
            if is_lower && let Some(found) = longer {
                return self.extend(path, found);
            }
            longer =
                trial.filter(|trial| trial.sure_gain > CLEAR * (trial.predicted.abs() + least));
        }
        Ok(None)
    }

    /// Newton's step, which moves at most one size along each mode. It is damped more each time that it
    /// fails.
    fn newton(&mut self, modes: &[Mode], mut needed: Threshold) -> Result<Option<Better>> {
        let (local, Some(least)) = (self.set.local, modes.first()) else { return Ok(None) };
        for damping in DAMPINGS.into_iter().filter(|&d| d == 0.0 || d > least.curvature) {
            let (mut step, mut predicted) = (vec![0.0; local.x.len()], 0.0);
            for Mode { direction, slope, curvature } in
                modes.iter().filter(|mode| mode.slope != 0.0)
            {
                let amount =
                    -slope / curvature.max(damping).max(slope.abs() * local.length(direction));
                add_scaled(&mut step, amount, direction);
                predicted -= amount * slope;
            }
            let length = local.length(&step);
            // Beside a minimum of zero, every gain is a large share of the value.
            if damping == 0.0
                && length < NEARBY
                && predicted > VANISHING * local.evaluation.objective.abs()
            {
                needed.of_value = f64::INFINITY;
            }
            let is_long =
                length * length > needed.share / 4.0 && predicted > needed.share * needed.size;
            if !(is_long || predicted > needed.of_value) {
                break;
            } else if let Some(better) = self.backtrack(modes, step, length, needed)? {
                return Ok(Some(better));
            }
        }
        Ok(None)
    }

    /// A point along `direction`, at `length` or less, whose gain is enough.
    fn backtrack(
        &mut self,
        modes: &[Mode],
        direction: Vec<f64>,
        mut length: f64,
        Threshold { share, size, of_value }: Threshold,
    ) -> Result<Option<Better>> {
        let Some(mut path) = self.path(direction)? else { return Ok(None) };
        let (local, mut rise, mut back) = (self.set.local, f64::NAN, -1.0);
        while share > 0.0 && !rise.is_finite() && back < -TOLERANCE {
            rise =
                local.rise(self.problem, &self.set.prices, &local.moved(&path.direction, back))?;
            back *= BACKTRACK;
        }
        let needed = share * size.max(rise.min(local.scales.total));
        for _ in 0..MAX_BACKTRACKS {
            if let Some(trial) = self.step_in_valley(&mut path, length, modes)? {
                let Trial { gain, sure_gain, predicted, .. } = trial;
                // Rounding inside the objective would not match the slope's prediction.
                let is_as_predicted =
                    (BACKTRACK * predicted..=predicted / BACKTRACK).contains(&gain);
                if sure_gain > needed || is_as_predicted && gain > of_value {
                    return self.extend(path, trial);
                } else if predicted <= needed.min(of_value) || gain > predicted * BACKTRACK {
                    break;
                }
            }
            length *= BACKTRACK;
        }
        Ok(None)
    }

    /// A step that, if it climbs the side of a curved valley, is moved back down along the steep `modes`.
    fn step_in_valley(
        &mut self,
        path: &mut Path,
        length: f64,
        modes: &[Mode],
    ) -> Result<Option<Trial>> {
        let (local, Some(mut best)) = (self.set.local, self.step(path, length)?) else {
            return Ok(None);
        };
        for _ in 0..CORRECTIONS {
            if !(modes.len() > 1 && best.gain < best.predicted / CLEAR) {
                break;
            }
            let (gradient, mut x) = (self.set.gradient_at(self.problem, &best.x)?, best.x.clone());
            for Mode { direction, curvature, .. } in modes {
                let amount = -dot(direction, &gradient) / curvature;
                if *curvature > 0.0 && amount.abs() * local.length(direction) < length / CLEAR {
                    add_scaled(&mut x, amount, direction);
                }
            }
            match self.correct(path, local.structure.within_bounds(&x), length)? {
                Some(lower) if lower.gain > best.gain => {
                    best = Trial { predicted: best.predicted, ..lower }
                }
                _ => break,
            }
        }
        Ok(Some(best))
    }
}
