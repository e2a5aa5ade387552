//! Inertia correction: the shift `δ` that makes the Newton step a descent direction (Wächter and Biegler
//! 2006), and the regularisation that lets a factorisation in fixed order exist (Vanderbei 1995).

use std::cmp::Ordering;

use super::newton::Newton;
use crate::methods::standard_form::StandardForm;
use crate::numeric::linalg::{Blame, max_norm};

/// The first shift tried, and the range of all later ones.
const FIRST_SHIFT: f64 = 1e-4;
const MIN_SHIFT: f64 = 1e-20;
const MAX_SHIFT: f64 = 1e40;
/// A search starts this far below the last shift, and climbs by the first factor; by the second
/// when there is no last shift, or after this many tries.
const SHIFT_FALL: f64 = 2.5;
const SHIFT_RISE: (f64, f64) = (5.0, 100.0);
const GENTLE_TRIES: usize = 3;
/// In a run of shifted steps, only one in this many first tries no shift at all.
const UNSHIFTED_PERIOD: usize = 3;
/// A shifted step that is cut to less than this was too long already, so the shift does not fall.
const SHORT_STEP: f64 = 0.2;
/// No variable gets less than this share of the shift.
const LEAST_SHARE: f64 = 1e-2;
/// Rows with this inverse penalty are weak enough that rounding cannot spoil the inertia.
const WEAK_PENALTY: f64 = 1e-4;
/// A Hessian counts as convex if adding this share of its largest entry makes it definite.
const CONVEXITY_MARGIN: f64 = 1e-10;
/// In the normal equations, a variable with any curvature needs only this share of the regularisation.
const LEADING_SHARE: f64 = 1e-4;

/// The least magnitudes on the diagonal of the factorised copy. The solve refines against the true
/// matrix, so large ones cost refinement steps and small ones cost stability.
#[derive(Clone, Copy)]
pub(super) struct Regularization {
    pub primal: f64,
    pub dual: f64,
}

impl Regularization {
    pub const UNPIVOTED: Self = Self { primal: 1e-10, dual: 1e-9 };
    /// For a factorisation that is stable anyway: pivoted, or definite.
    pub const STABLE: Self = Self { primal: 1e-30, dual: 1e-16 };
    /// The highest that rounding error, and a wrong inertia, may push either.
    const MOST_FOR_ROUNDING: f64 = 1e-8;
    const MOST_FOR_INERTIA: f64 = 1e-7;
    /// Each moves when its share of the error and rounding's differ by this factor.
    const IMBALANCE: f64 = 30.0;

    fn raise(&mut self) -> bool {
        let has_room = self.primal.min(self.dual) < Self::MOST_FOR_INERTIA;
        for least in [&mut self.primal, &mut self.dual] {
            *least = (100.0 * *least).min(Self::MOST_FOR_INERTIA);
        }
        has_room
    }

    /// Moves each towards the size at which it causes as much error as rounding does.
    pub fn balance(&mut self, blame: Blame) {
        for (least, error) in [(&mut self.primal, blame.raised), (&mut self.dual, blame.lowered)] {
            if error > (Self::IMBALANCE * blame.rounding).max(1.0) {
                *least *= (Self::IMBALANCE * blame.rounding / error).sqrt().clamp(0.01, 0.3);
            } else if blame.rounding > (Self::IMBALANCE * error).max(1.0)
                && 10.0 * *least < Self::MOST_FOR_ROUNDING
            {
                *least *= 10.0;
            }
        }
    }
}

/// What earlier steps have shown about the shift.
#[derive(Default)]
pub(super) struct History {
    pub last_shift: f64,
    shifted_steps: usize,
}

impl Newton {
    /// Factorises with roughly the least shift, from `least` up, that makes the subproblem convex.
    pub fn factorize(&mut self, form: &StandardForm, least: f64, last_length: f64) -> bool {
        let History { last_shift, shifted_steps } = self.history;
        let was_cut = shifted_steps > 0 && last_length < SHORT_STEP;
        let tries_unshifted = least == 0.0
            && !was_cut
            && (shifted_steps <= 1 || shifted_steps.is_multiple_of(UNSHIFTED_PERIOD));
        if tries_unshifted && self.factorize_with(0.0) {
            self.history.shifted_steps = 0;
            return true;
        }
        self.share_shift(form);
        let fall = if was_cut { 1.0 } else { SHIFT_FALL };
        let first = if last_shift == 0.0 && least == 0.0 { FIRST_SHIFT } else { last_shift / fall };
        let mut shift = first.max(least).max(MIN_SHIFT);
        for tries in 0.. {
            if shift > MAX_SHIFT {
                return false;
            } else if self.factorize_with(shift) {
                break;
            }
            shift *= if last_shift == 0.0 || tries >= GENTLE_TRIES {
                SHIFT_RISE.1
            } else {
                SHIFT_RISE.0
            };
        }
        self.history = History { last_shift: shift, shifted_steps: shifted_steps + 1 };
        true
    }

    /// Gives each variable a share of the shift by the root of its curvature, so that one steep variable does
    /// not freeze the rest. That is halfway to Marquardt's scaling (Marquardt 1963).
    fn share_shift(&mut self, form: &StandardForm) {
        let exact = form.structure.hessian.as_ref().filter(|_| self.secant.is_none());
        let Some(pattern) = exact.filter(|own| own.directions.is_empty()) else { return };
        let shares = &mut self.shift_shares;
        shares.clear();
        shares.resize(self.variables, 0.0);
        for (&(i, j), value) in pattern.entries.iter().zip(&self.hessian) {
            let [i, j] = [i, j].map(|k| form.variable_indices[k] as usize);
            if i.max(j) < shares.len() {
                shares[i] += value.abs();
                shares[j] += if i == j { 0.0 } else { value.abs() };
            }
        }
        match max_norm(&*shares) {
            0.0 => shares.clear(),
            most => shares.iter_mut().for_each(|own| *own = (*own / most).sqrt().max(LEAST_SHARE)),
        }
    }

    /// Whether the inertia is right with this shift: one negative eigenvalue per row.
    pub fn factorize_with(&mut self, shift: f64) -> bool {
        self.shift = shift;
        loop {
            // In exact arithmetic there are never too few, nor too many on a convex problem.
            match self.count_negatives(shift).map(|count| count.cmp(&self.dual_count())) {
                Some(Ordering::Equal) => return true,
                _ if self.is_convex && self.system.widen_margin() => {}
                order
                    if (order == Some(Ordering::Less) || self.is_convex)
                        && self.regularization.raise() => {}
                _ => return false,
            }
        }
    }

    /// Factorises with no shift but a negligible one. Returns whether the inertia is right.
    pub fn factorize_if_convex(&mut self) -> bool {
        self.factorize_with(0.0) || self.factorize_with(self.convexity_margin())
    }

    /// The same, for a last factorisation. Curvature that is positive under a weak penalty is so under any.
    pub fn show_convexity(&mut self) {
        if !self.factorize_if_convex() && self.rows > 0 {
            self.regularization.dual = WEAK_PENALTY;
            self.factorize_if_convex();
        }
    }

    /// Whether the assembled Hessian is positive semidefinite. The penalty must be next to zero.
    pub fn hessian_is_convex(&mut self) -> bool {
        self.count_negatives(self.convexity_margin()) == Some(self.dual_count())
    }

    fn convexity_margin(&self) -> f64 {
        CONVEXITY_MARGIN * max_norm(&self.hessian).max(CONVEXITY_MARGIN)
    }

    fn count_negatives(&mut self, shift: f64) -> Option<usize> {
        let began = self.clock.start();
        let (n, Regularization { primal, dual }) = (self.variables, self.regularization);
        let directions = n + self.rows..n + self.rows + self.directions;
        let negatives = self.system.factorize(|index| match self.diagonal[index] {
            value if index < n => {
                let share = if value > 0.0 && self.is_leading[index] { LEADING_SHARE } else { 1.0 };
                let shifted = value + shift * self.shift_shares.get(index).unwrap_or(&1.0);
                (shifted, shifted + share * primal)
            }
            value if directions.contains(&index) => (value, value + primal),
            value => (value, value.min(-dual)),
        });
        self.factorizations += 1;
        self.is_factorized = negatives == Some(self.dual_count());
        self.clock.stop(began);
        negatives
    }
}
