//! The barrier weight: chosen at each step by Mehrotra's predictor-corrector while that makes
//! progress, and from then on held until each subproblem is solved (Mehrotra 1992; Nocedal, Wächter and
//! Waltz 2009).

use std::collections::VecDeque;

use super::iterate::Errors;
use super::newton::Target;
use super::{PrimalDual, SUBPROBLEM_ACCURACY};
use crate::check::kkt::TOLERANCE;
use crate::numeric::linalg::sum_norm;

pub(super) const FIRST_BARRIER: f64 = 0.1;
/// Adaptive steps go on while each beats one of this many recent iterates by this share. A convex
/// problem has no better plan to fall back on, so it gets more room.
const MEMORY: usize = 4;
const CONVEX_MEMORY: usize = 30;
const REQUIRED_PROGRESS: f64 = 0.99;
/// While the Hessian needs a shift the predictor means little, and the weight keeps this share.
const NONCONVEX_SHARE: f64 = 0.1;
/// A held weight starts at this share of the complementarity, and then falls by this factor or,
/// once that is faster, to this power.
const HELD_SHARE: f64 = 0.8;
const LINEAR_FALL: f64 = 0.2;
const SUPERLINEAR_FALL: f64 = 1.5;
/// The corrector assumes a full predictor step; below this length it is scaled down.
const TRUSTED_REACH: f64 = 0.1;
/// The corrector is dropped if it shortens the predictor's step to this share.
const CORRECTOR_LOSS: f64 = 0.5;
/// It is dropped too if it makes the step this many times both the predictor and the point.
const MAX_CORRECTION: f64 = 1e3;
/// From a feasible point, it may lead uphill by a step of at most this multiple of the point's size.
const MAX_CLIMB: f64 = 100.0;
/// After this many steps in a row that bounds cut to this length, a held weight rises by this factor, up to
/// this share of the stationarity error. A convex quadratic program has no need of that.
const BLOCKED_STEPS: usize = 5;
const BLOCKED_LENGTH: f64 = 0.3;
const RISE: f64 = 10.0;
const STATIONARITY_SHARE: f64 = 1e-2;

pub(super) struct Schedule {
    pub is_adaptive: bool,
    pub least: f64,
    /// The mean residuals of recent adaptive iterates.
    recent: VecDeque<f64>,
    memory: usize,
    blocked_steps: usize,
}

impl Schedule {
    pub fn new(first: &Errors, is_convex: bool) -> Self {
        Self {
            is_adaptive: first.mean_complementarity > 0.0,
            least: 0.0,
            blocked_steps: 0,
            recent: VecDeque::with_capacity(CONVEX_MEMORY),
            memory: if is_convex { CONVEX_MEMORY } else { MEMORY },
        }
    }

    pub fn forget(&mut self) {
        self.recent.clear();
    }
}

impl PrimalDual<'_, '_> {
    /// Records an adaptive iterate, or holds the weight if it made too little progress.
    pub(super) fn keep_adapting(&mut self) -> bool {
        let (quality, schedule) = (self.errors.mean_residual, &mut self.schedule);
        if schedule.recent.len() == schedule.memory {
            if !schedule.recent.iter().any(|&old| quality <= REQUIRED_PROGRESS * old) {
                self.hold_barrier();
                return false;
            }
            schedule.recent.pop_front();
        }
        schedule.recent.push_back(quality);
        true
    }

    pub(super) fn hold_barrier(&mut self) {
        self.schedule.is_adaptive = false;
        self.set_barrier(HELD_SHARE * self.errors.mean_complementarity);
    }

    pub(super) fn is_within_subproblem_accuracy(&self) -> bool {
        self.iterate.subproblem_error(&self.errors, &self.subproblem)
            <= SUBPROBLEM_ACCURACY * self.subproblem.barrier
    }

    pub(super) fn lower_barrier(&mut self) {
        loop {
            let barrier = self.subproblem.barrier;
            self.subproblem.barrier = (LINEAR_FALL * barrier)
                .min(barrier.powf(SUPERLINEAR_FALL))
                .max(self.schedule.least);
            if self.subproblem.barrier >= barrier || !self.is_within_subproblem_accuracy() {
                break;
            }
        }
    }

    /// A weight that fell too soon leaves the iterate to slide along its bounds, meeting one at each step.
    pub(super) fn raise_barrier_if_blocked(&mut self) {
        let is_blocked = !self.schedule.is_adaptive
            && !self.is_restoring()
            && !self.newton.is_convex
            && self.lengths_to_boundary().0 < BLOCKED_LENGTH;
        let count = &mut self.schedule.blocked_steps;
        *count = if is_blocked { *count % BLOCKED_STEPS + 1 } else { 0 };
        let most = STATIONARITY_SHARE * self.errors.stationarity / self.errors.dual_scale;
        if *count == BLOCKED_STEPS && most > self.subproblem.barrier {
            self.set_barrier(most.min(RISE * self.subproblem.barrier));
        }
    }

    fn set_barrier(&mut self, barrier: f64) {
        self.subproblem.barrier = barrier.max(self.schedule.least);
        self.filter.clear();
    }

    /// Solves for the step.
    pub(super) fn aim_step(&mut self) {
        if self.schedule.is_adaptive {
            let reach = self.predict();
            let longest = MAX_CORRECTION * self.relative_step().max(1.0);
            self.solve_for_step();
            let (primal, dual) = self.lengths_to_boundary();
            let may_climb = self.errors.violation > TOLERANCE
                || self.newton.is_convex && self.relative_step() < MAX_CLIMB;
            if primal.min(dual) >= CORRECTOR_LOSS * reach
                && self.relative_step() <= longest
                && (may_climb || self.merit_slope() <= 0.0)
            {
                return;
            }
        }
        self.products.fill(self.subproblem.barrier);
        self.solve_for_step();
    }

    /// Sets the weight and the corrector's targets from a step with no barrier, and returns how far
    /// that step can go.
    fn predict(&mut self) -> f64 {
        self.products.fill(0.0);
        let target = Target {
            products: &self.products,
            barrier: 0.0,
            residuals: &self.residuals,
            accuracy: None,
        };
        let (iterate, step) = (&self.iterate, &mut self.step);
        self.newton.step(iterate, &self.subproblem, &target, step);
        let (primal, dual) = step.lengths_to_boundary(1.0);
        let (gaps, multipliers) = (&iterate.point.gaps, &iterate.bound_multipliers);
        for ((out, z), change) in
            self.products.iter_mut().zip(multipliers).zip(&step.bound_multipliers)
        {
            *out = z + dual * change;
        }
        for ((out, gap), change) in self.products.iter_mut().zip(gaps).zip(&step.gaps) {
            *out *= gap + primal * change;
        }
        let predicted = sum_norm(&self.products) / self.products.len() as f64;

        let mean = self.errors.mean_complementarity;
        let least_share = if self.newton.shift > 0.0 { NONCONVEX_SHARE } else { 0.0 };
        self.set_barrier(mean * (predicted / mean).powi(3).min(1.0).max(least_share));

        let reach = primal.min(dual);
        let weight = if reach > TRUSTED_REACH { 1.0 } else { (primal * dual).sqrt() };
        for ((product, gap), z) in
            self.products.iter_mut().zip(&self.step.gaps).zip(&self.step.bound_multipliers)
        {
            *product = self.subproblem.barrier - weight * gap * z;
        }
        reach
    }
}
