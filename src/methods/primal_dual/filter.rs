//! The filter (Fletcher and Leyffer 2002), and the rules for accepting a step (Wächter and Biegler 2006).

/// The share of the violation by which a trial must improve on one measure or the other.
const VIOLATION_MARGIN: f64 = 1e-5;
const MERIT_MARGIN: f64 = 1e-8;
/// The share of the predicted fall in merit that must be realised.
const ARMIJO: f64 = 1e-8;
/// The exponents in the test of whether a step is mainly about merit.
const SLOPE_EXPONENT: f64 = 2.3;
const VIOLATION_EXPONENT: f64 = 1.1;
/// Violations count as small below, and are forbidden above, these multiples of the first one.
const SMALL_VIOLATION: f64 = 1e-4;
const LARGE_VIOLATION: f64 = 1e2;
/// The merit may never rise by more than this multiple of its own size.
const MAX_MERIT_GROWTH: f64 = 1e5;
/// A merit's rounding error is an epsilon for each term, since like terms round alike, and at least this many.
const LEAST_ROUNDING: usize = 10;

/// The subproblem's constraint violation (1-norm) and objective at a point.
#[derive(Clone, Copy)]
pub(super) struct Score {
    pub violation: f64,
    pub merit: f64,
}

pub(super) struct Filter {
    /// No later point may be worse than one of these in both measures.
    corners: Vec<Score>,
    typical_violation: f64,
    rounding: f64,
}

impl Filter {
    pub fn new(first_violation: f64, terms: usize) -> Self {
        /// A filter rarely has more.
        const CORNERS: usize = 32;
        Self {
            corners: Vec::with_capacity(CORNERS),
            typical_violation: first_violation.max(1.0),
            rounding: f64::EPSILON * terms.max(LEAST_ROUNDING) as f64,
        }
    }

    /// Forgets all points, as it must when the subproblem changes.
    pub fn clear(&mut self) {
        self.corners.clear();
    }

    /// Whether to move from `current` to `trial`, a step of `length` along which the merit has `slope`.
    pub fn accepts(&self, current: Score, trial: Score, slope: f64, length: f64) -> bool {
        let rise = trial.merit - current.merit - self.rounding * current.merit.abs();
        let is_allowed = trial.merit.is_finite()
            && trial.violation <= LARGE_VIOLATION * self.typical_violation
            && rise <= MAX_MERIT_GROWTH * current.merit.abs().max(10.0)
            && self
                .corners
                .iter()
                .all(|corner| trial.violation <= corner.violation || trial.merit <= corner.merit);
        if !is_allowed {
            false
        } else if self.is_merit_step(current, slope, length) {
            rise <= ARMIJO * length * slope
        } else {
            trial.violation <= (1.0 - VIOLATION_MARGIN) * current.violation
                || rise <= -MERIT_MARGIN * current.violation
        }
    }

    /// Records an accepted step. One that lowered the merit as predicted leaves no trace.
    pub fn record(&mut self, current: Score, trial: Score, slope: f64, length: f64) {
        if promises_merit(current, slope, length)
            && trial.merit - current.merit <= ARMIJO * length * slope
        {
            return;
        }
        let corner = Score {
            violation: (1.0 - VIOLATION_MARGIN) * current.violation,
            merit: current.merit - MERIT_MARGIN * current.violation,
        };
        self.corners.retain(|old| old.violation < corner.violation || old.merit < corner.merit);
        self.corners.push(corner);
    }

    /// The length below which no step could make the progress that acceptance needs.
    pub fn shortest_length(&self, current: Score, slope: f64) -> f64 {
        const SAFETY: f64 = 0.05;
        let mut length = VIOLATION_MARGIN;
        if slope < 0.0 {
            length = length.min(MERIT_MARGIN * current.violation / -slope);
            if current.violation <= SMALL_VIOLATION * self.typical_violation {
                length = length.min(
                    current.violation.powf(VIOLATION_EXPONENT) / (-slope).powf(SLOPE_EXPONENT),
                );
            }
        }
        SAFETY * length
    }

    fn is_merit_step(&self, current: Score, slope: f64, length: f64) -> bool {
        current.violation <= SMALL_VIOLATION * self.typical_violation
            && promises_merit(current, slope, length)
    }
}

/// Whether the predicted fall in merit outweighs the violation.
fn promises_merit(current: Score, slope: f64, length: f64) -> bool {
    slope < 0.0
        && length * (-slope).powf(SLOPE_EXPONENT) > current.violation.powf(VIOLATION_EXPONENT)
}
