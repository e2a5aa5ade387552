//! Backtracking along a Newton step, with second-order corrections for curved constraints
//! (Wächter and Biegler 2006).

use super::PrimalDual;
use super::filter::Score;
use super::iterate::Point;
use super::newton::Target;
use crate::Result;
use crate::numeric::linalg::{dot, is_finite};

const MAX_CORRECTIONS: usize = 3;
/// Each correction must cut the violation to this share, or no more are tried.
const CORRECTION_PROGRESS: f64 = 0.99;
const MAX_HALVINGS: usize = 60;
/// The share of a gap that a step may use up. It grows from the first to the second as the barrier falls.
const BOUNDARY_FRACTION: (f64, f64) = (0.95, 1.0 - 1e-8);
/// Unless the problem is convex, no step goes further than this multiple of the point's size.
const MAX_RELATIVE_STEP: f64 = 10.0;
/// A shifted step is too short by design, and may be stretched by up to this factor.
const MAX_STRETCH: f64 = 1e3;
/// Newton's step expects half its slope. One that gains this share is too short, as on a quartic or an
/// exponential, and may be stretched by up to this factor, unless the slope is near the merit's rounding.
const MODEL_BEATEN: f64 = 0.55;
const MAX_NEWTON_STRETCH: f64 = 4.0;
const RESOLVABLE_SLOPE: f64 = 1e-10;
/// A variable that a stretched step would carry past a bound keeps this share of its gap.
const CLIPPED_GAP_SHARE: f64 = 0.01;
/// A slack absorbs its row's curvature only if that leaves this share of its gaps.
const ABSORBED_GAP_SHARE: f64 = 0.5;
/// A gap is recomputed from the point while it is above this share of its bound.
const RESOLVABLE_GAP: f64 = 1e3 * f64::EPSILON;

impl PrimalDual<'_, '_> {
    /// Moves the iterate along `self.step`. Returns the length taken, or `None` if none is acceptable.
    pub(super) fn search(&mut self) -> Result<Option<f64>> {
        let mut length = self.longest_length();
        // On a convex quadratic program the step's model is exact.
        let is_exact = self.newton.is_convex && self.schedule.is_adaptive;
        let is_defined = self.place_trial(length, 0.0)?;
        if is_exact
            && is_defined
            && self.trial.gaps.iter().fold(true, |all, &gap| all & (gap > 0.0))
            && self.accept(length)?
        {
            return Ok(Some(length));
        }
        let mut trial = self.trial_score(is_defined);
        let (current, slope) = (self.score(&self.iterate.point), self.merit_slope());
        if let Some(length) = self.watch(current, trial, slope, length)? {
            return Ok(Some(length));
        }
        if self.form.row_count() == 0 && self.filter.accepts(current, trial, slope, length) {
            let beats_model = length == 1.0
                && trial.merit - current.merit < MODEL_BEATEN * slope
                && -slope > RESOLVABLE_SLOPE * current.merit.abs();
            let limit = match () {
                _ if self.newton.shift > 0.0 => MAX_STRETCH,
                _ if beats_model => MAX_NEWTON_STRETCH,
                _ => 1.0,
            };
            (length, trial) = self.stretch(length, trial, limit)?;
        }

        let shortest = self.filter.shortest_length(current, slope);
        let shortened_steps = std::mem::take(&mut self.watchdog.shortened_steps);
        for halvings in 0..MAX_HALVINGS {
            if self.filter.accepts(current, trial, slope, length) && self.accept(length)? {
                self.filter.record(current, trial, slope, length);
                return Ok(Some(length));
            }
            let is_curved = trial.violation >= current.violation
                && trial.violation > 0.0
                && !self.form.structure.is_quadratic_program;
            if halvings == 0
                && is_curved
                && trial.merit.is_finite()
                && let Some(corrected) = self.correct(current, trial, slope, length)?
            {
                return Ok(Some(corrected));
            }
            self.watchdog.shortened_steps = shortened_steps + 1;
            length /= 2.0;
            if length < shortest {
                break;
            }
            trial = self.try_step(length)?;
        }
        Ok(None)
    }

    /// Goes further while the merit falls, sliding along any bound that is met. Without rows, a step
    /// need not stop at the first bound, nor one that may be too short at length 1.
    fn stretch(&mut self, mut length: f64, mut best: Score, limit: f64) -> Result<(f64, Score)> {
        while 2.0 * length <= limit {
            // Very short steps grow faster than by doubling.
            let longer = (2.0 * length).max(0.5 * length.sqrt());
            let trial = self.try_clipped_step(longer, CLIPPED_GAP_SHARE)?;
            if !(trial.merit < best.merit) {
                let was_clipped = length > self.lengths_to_boundary().0;
                return Ok((
                    length,
                    self.try_clipped_step(
                        length,
                        if was_clipped { CLIPPED_GAP_SHARE } else { 0.0 },
                    )?,
                ));
            }
            (length, best) = (longer, trial);
        }
        Ok((length, best))
    }

    /// Bends the step back towards the constraints, reusing the factorisation.
    fn correct(
        &mut self,
        current: Score,
        mut trial: Score,
        slope: f64,
        first_length: f64,
    ) -> Result<Option<f64>> {
        std::mem::swap(&mut self.step, &mut self.spare_step);
        let mut length = first_length;
        for _ in 0..MAX_CORRECTIONS {
            for (sum, residual) in self.residuals.iter_mut().zip(self.trial.residuals()) {
                *sum = length * *sum + residual;
            }
            self.solve_for_step();
            length = self.longest_length();
            let previous = std::mem::replace(&mut trial, self.try_step(length)?);
            if self.filter.accepts(current, trial, slope, first_length) && self.accept(length)? {
                self.filter.record(current, trial, slope, first_length);
                return Ok(Some(length));
            }
            if !(trial.violation <= CORRECTION_PROGRESS * previous.violation) {
                break;
            }
        }
        std::mem::swap(&mut self.step, &mut self.spare_step);
        Ok(None)
    }

    fn longest_length(&self) -> f64 {
        let length = self.lengths_to_boundary().0;
        if self.newton.is_convex {
            length
        } else {
            length.min(MAX_RELATIVE_STEP / self.relative_step())
        }
    }

    pub(super) fn relative_step(&self) -> f64 {
        self.step.size / self.errors.size.max(1.0)
    }

    pub(super) fn solve_for_step(&mut self) {
        let target = Target {
            products: &self.products,
            barrier: self.subproblem.barrier,
            residuals: &self.residuals,
            accuracy: Some(self.accuracy()),
        };
        self.newton.step(&self.iterate, &self.subproblem, &target, &mut self.step);
    }

    pub(super) fn score(&self, point: &Point) -> Score {
        Score {
            violation: point.residuals().map(f64::abs).sum(),
            merit: point.merit(&self.iterate.terms, &self.subproblem),
        }
    }

    pub(super) fn merit_slope(&self) -> f64 {
        let (point, step, subproblem) = (&self.iterate.point, &self.step, &self.subproblem);
        let gradient = &self.iterate.derivatives.gradient;
        let terms = self.iterate.terms.iter().zip(&point.gaps).zip(&step.gaps);
        let barrier: f64 =
            terms.map(|((term, gap), change)| (term.damping - gap.recip()) * change).sum();
        dot(gradient, &step.primal[..gradient.len()])
            + subproblem.barrier * barrier
            + dot(&subproblem.estimates, &step.relaxations)
            + dot(&point.relaxations, &step.relaxations) / subproblem.inverse_penalty
    }

    pub(super) fn lengths_to_boundary(&self) -> (f64, f64) {
        let fraction =
            (1.0 - self.subproblem.barrier).clamp(BOUNDARY_FRACTION.0, BOUNDARY_FRACTION.1);
        self.step.lengths_to_boundary(fraction)
    }

    /// Evaluates the point at `length` along the step into `self.trial`.
    pub(super) fn try_step(&mut self, length: f64) -> Result<Score> {
        self.try_clipped_step(length, 0.0)
    }

    /// The same, with each gap kept to at least `share` of what it is now.
    fn try_clipped_step(&mut self, length: f64, share: f64) -> Result<Score> {
        let is_defined = self.place_trial(length, share)?;
        Ok(self.trial_score(is_defined))
    }

    fn trial_score(&self, is_defined: bool) -> Score {
        if is_defined {
            self.score(&self.trial)
        } else {
            Score { violation: f64::NAN, merit: f64::NAN }
        }
    }

    /// Does that without a score. Returns whether the point and its objective are finite.
    fn place_trial(&mut self, length: f64, share: f64) -> Result<bool> {
        let (point, step, trial) = (&self.iterate.point, &self.step, &mut self.trial);
        let advance = |out: &mut [f64], from: &[f64], by: &[f64]| {
            out.iter_mut()
                .zip(from)
                .zip(by)
                .for_each(|((out, from), by)| *out = from + length * by);
        };
        advance(&mut trial.primal, &point.primal, &step.primal);
        advance(&mut trial.relaxations, &point.relaxations, &step.relaxations);
        let (terms, mut is_clipped) = (&self.iterate.terms, false);
        let tracked = point.gaps.iter().zip(&step.gaps);
        for ((term, gap), (old, change)) in terms.iter().zip(&mut trial.gaps).zip(tracked) {
            let least = share * old;
            *gap = term.gap(&trial.primal);
            if *gap <= least.max(RESOLVABLE_GAP * term.bound.abs()) {
                (*gap, is_clipped) = ((old + length * change).max(least), true);
                let bounds = self.form.bounds[term.index];
                trial.primal[term.index] =
                    (term.bound + term.sign * *gap).clamp(bounds.lower, bounds.upper);
            }
        }
        for (term, gap) in terms.iter().zip(&mut trial.gaps).take_while(|_| is_clipped) {
            let actual = term.gap(&trial.primal);
            if actual > RESOLVABLE_GAP * term.bound.abs() {
                *gap = actual;
            }
        }
        if !is_finite(&trial.primal) {
            return Ok(false);
        }
        trial.objective = self.form.values(&trial.primal, &mut trial.rows)?;
        if !self.form.structure.is_quadratic_program {
            self.absorb_curvature(length);
        }
        Ok(self.trial.objective.is_finite())
    }

    /// Moves each slack by as much as its row departed from the linear model, where there is room.
    fn absorb_curvature(&mut self, length: f64) {
        let (n, point, trial) = (self.form.variable_count(), &self.iterate.point, &mut self.trial);
        let first = self.iterate.terms.partition_point(|term| term.index < n);
        let mut gaps = &mut trial.gaps[first..];
        for terms in self.iterate.terms[first..].chunk_by(|a, b| a.index == b.index) {
            let (own, rest) = gaps.split_at_mut(terms.len());
            gaps = rest;
            let (index, i) = (terms[0].index, terms[0].index - n);
            let expected =
                (1.0 - length) * (point.rows[i] - point.primal[index] - point.relaxations[i]);
            let departure = trial.rows[i] - trial.primal[index] - trial.relaxations[i] - expected;
            if terms
                .iter()
                .zip(&*own)
                .all(|(term, gap)| gap + term.sign * departure >= ABSORBED_GAP_SHARE * gap)
            {
                trial.primal[index] += departure;
                terms.iter().zip(own).for_each(|(term, gap)| *gap += term.sign * departure);
            }
        }
    }

    /// Makes the trial point the iterate, unless its derivatives are not finite.
    pub(super) fn accept(&mut self, length: f64) -> Result<bool> {
        let (found, kept) = (&mut self.trial_derivatives, &mut self.iterate.derivatives);
        if !self.form.update_derivatives(&self.trial.primal, found, kept)? {
            return Ok(false);
        }
        std::mem::swap(&mut self.iterate.point, &mut self.trial);
        self.move_multipliers(length);
        Ok(true)
    }
}
