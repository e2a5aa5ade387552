//! The way off a plateau. Far from the action of `exp` or `tanh`, slopes underflow or are lost in rounding, and a
//! point passes for an optimum. Enclosures of the formulas over a box still show where the objective falls.

use super::path::{CLEAR, Search, Trial};
use super::{Better, ROUNDING, TOLERANCE};
use crate::Result;
use crate::algebra::enclosure::Tape;
use crate::numeric::interval::{Interval, points};
use crate::numeric::linalg::max_norm;

/// The box about the point grows by this factor while the most that it could gain does.
const GROWTH: f64 = 16.0;
/// It is then halved at most this often.
const MAX_HALVINGS: usize = 500;
/// A smaller gain may be the allowance that an enclosure makes for underflow.
const UNDERFLOW: f64 = 1e-150;

impl Search<'_> {
    /// A better point that is reached by the variables which have a slope, but too small a one to see.
    pub fn leave_plateau(&mut self) -> Result<Option<Better>> {
        let (local, effects) = (self.set.local, &self.set.local.scales.effects);
        let (structure, largest) = (local.structure, max_norm(effects));
        let (sign, value) = (structure.sense.sign(), local.evaluation.objective);
        let noise = ROUNDING * largest.max(value.abs());
        let is_idle = |j: usize| structure.is_free(j) && effects[j] <= noise;
        if !(0..effects.len()).any(is_idle) {
            return Ok(None);
        }
        let Some(tape) = Tape::of(self.problem, structure, &structure.variables) else {
            return Ok(None);
        };
        let slopes = tape.gradient(&tape.enclose_at(&local.x), &[(tape.roots[0], Interval::ONE)]);
        let sloping = slopes.into_iter().flatten().filter(|term| term.1 != Interval::ZERO);
        let moving = Vec::from_iter(sloping.map(|term| term.0 as usize).filter(|&j| is_idle(j)));

        let cost_at = |x: &[f64]| tape.enclose_at(x)[tape.roots[0] as usize] * sign;
        // The most that a feasible point of a box could gain.
        let promise = |region: &[Interval]| {
            let values = tape.enclose(region);
            let mut rows = tape.roots[1..].iter().zip(&structure.constraints);
            let is_out =
                rows.any(|(&root, &bounds)| values[root as usize].meet(bounds.into()).is_none());
            if is_out { 0.0 } else { sign * value - (values[tape.roots[0] as usize] * sign).lower }
        };
        let around = |sizes: f64| {
            let mut region = points(&local.x);
            for &j in &moving {
                let (bounds, reach) = (structure.variables[j], sizes * local.unit(j));
                let [lower, upper] = [-reach, reach].map(|by| bounds.nearest(local.x[j] + by));
                region[j] = Interval::new(lower, upper);
            }
            region
        };
        let needed = TOLERANCE * largest + CLEAR * noise + UNDERFLOW;
        if moving.is_empty() || promise(&around(f64::INFINITY)) <= needed {
            return Ok(None);
        }
        let (mut reach, mut most) = (1.0, promise(&around(1.0)));
        while let wider = promise(&around(GROWTH * reach))
            && (most <= needed || wider > GROWTH * most)
        {
            (reach, most) = (GROWTH * reach, wider);
        }

        let (mut region, mut best) = (around(reach), None::<(Trial, Vec<f64>)>);
        for _ in 0..MAX_HALVINGS {
            let width = |j: usize| (region[j].upper - region[j].lower) / local.unit(j);
            let Some(&j) = moving.iter().max_by(|&&a, &&b| width(a).total_cmp(&width(b))) else {
                break;
            };
            let (Interval { lower, upper }, middle) = (region[j], region[j].middle());
            let [below, above] = [(lower, middle), (middle, upper)].map(|(lower, upper)| {
                region[j] = Interval::new(lower, upper);
                (promise(&region), region[j])
            });
            let is_below = below.0 > above.0 || below.0 == above.0 && local.x[j] < middle;
            (most, region[j]) = if is_below { below } else { above };
            let least = best.as_ref().map_or(needed, |best| best.0.gain);
            if !(most > 2.0 * least && lower < middle && middle < upper) {
                break;
            }
            let shift = Vec::from_iter(region.iter().zip(&local.x).map(|(to, x)| to.middle() - x));
            let length = local.length(&shift);
            if let Some(mut path) = self.path(shift)?
                && let Some(trial) = self.step(&mut path, length)?
                && trial.objective.is_finite()
                && trial.gain > least
                && (cost_at(&local.x) - cost_at(&trial.x)).lower > needed
            {
                best = Some((trial, path.direction));
            }
        }
        Ok(best.map(|(Trial { x, objective, .. }, direction)| Better { x, objective, direction }))
    }
}
