//! The loop of a descent method, and its verdict.

use super::{Descent, Direction, Minimizer, Minimum, Objective, Oracle, Smooth};
use crate::kkt::TOLERANCE;
use crate::linalg::is_finite;
use crate::monitor::{DIVERGENCE, ERROR_MARGIN, Monitor, REDUCED_TOLERANCE};
use crate::problem::{expect_finite, expect_length, validate_bounds};
use crate::{Error, Iteration, Names, Result, Statistics, Status};

/// The run ends after this many steps in a row that improve neither the value nor the gradient.
const MAX_IDLE: usize = 20;

impl Minimizer {
    pub(super) fn run(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut monitor: Monitor,
    ) -> Result<Minimum> {
        let bounds = self.bounds.as_deref().unwrap_or_default();
        let mut descent =
            Descent::new(self.first_point(start)?, bounds, self.direction, self.line_search)?;
        let mut oracle = Oracle::new(objective, start, bounds);
        descent.value = oracle.value_and_gradient(&descent.here.x, &mut descent.here.gradient)?;
        expect_defined(descent.value, &descent.here.gradient)?;

        let tol = self.settings.tol.min(TOLERANCE);
        // A gradient that is small from the start may only be in small units.
        let goal = tol * descent.stationarity().min(1.0);
        // Only pure Newton steps can go uphill, and leave the best point behind.
        let mut best = (self.direction == Direction::PureNewton).then(Vec::new);
        let (mut lowest, mut flattest, mut stationarity_at_lowest) = (f64::MAX, f64::MAX, 0.0);
        let (mut iterations, mut idle, mut step_length) = (0, 0, 0.0);
        let mut error = None;
        let status = loop {
            let (x, value, stationarity) = (&descent.here.x, descent.value, descent.stationarity());
            idle = if value < lowest || stationarity < flattest { 0 } else { idle + 1 };
            flattest = flattest.min(stationarity);
            if value < lowest {
                (lowest, stationarity_at_lowest) = (value, stationarity);
                best.iter_mut().for_each(|best| best.clone_from(x));
            }
            let now = Iteration {
                number: iterations,
                x,
                objective: value,
                stationarity,
                step_length,
                ..Iteration::default()
            };
            if monitor.observe(now) {
                break Status::Stopped;
            }
            if stationarity <= TOLERANCE && error.is_none() {
                error = Some(oracle.gradient_error(x, value, &descent.here.gradient)?);
            }
            let attainable = ERROR_MARGIN * error.unwrap_or(0.0);
            // A slope can be tiny and still lead a long way down, if the variable is huge.
            let is_flat =
                stationarity <= goal && descent.leverage() <= TOLERANCE * value.abs().max(1.0);
            if is_flat || stationarity <= attainable.min(TOLERANCE) {
                break Status::Optimal;
            } else if iterations > 0 && value < -DIVERGENCE {
                break Status::Unbounded;
            } else if let Some(limit) = monitor.limit(iterations) {
                break limit;
            }
            match if idle < MAX_IDLE { descent.step(&mut oracle)? } else { None } {
                Some(length) => (iterations, step_length) = (iterations + 1, length),
                None if stationarity <= tol => break Status::Optimal,
                None if best.is_some() && stationarity > REDUCED_TOLERANCE => {
                    break Status::Diverged;
                }
                None => break Status::Failed,
            }
        };

        let stationarity = descent.stationarity();
        let status = status.given_error(stationarity.max(error.unwrap_or(0.0)));
        let (x, objective, stationarity) = match best.filter(|_| status != Status::Optimal) {
            Some(best) => (best, lowest, stationarity_at_lowest),
            None => (descent.here.x, descent.value, stationarity),
        };
        let statistics = Statistics { iterations, time: monitor.elapsed(), ..oracle.statistics };
        Ok(Minimum { status, x, objective, stationarity, statistics, history: monitor.history })
    }

    /// The start, moved onto the bounds.
    fn first_point(&self, start: &[f64]) -> Result<Vec<f64>> {
        let names = || Names::vector("x", start.len());
        if !is_finite(start) {
            expect_finite("the start of variable", start, &names())?;
        }
        let Some(bounds) = &self.bounds else { return Ok(start.to_vec()) };
        expect_length("the list of bounds", bounds.len(), start.len())?;
        validate_bounds("variable", bounds, &names())?;
        Ok(start.iter().zip(bounds).map(|(x, b)| x.clamp(b.lower, b.upper)).collect())
    }
}

fn expect_defined(value: f64, gradient: &[f64]) -> Result<()> {
    let function = match gradient.iter().position(|slope| !slope.is_finite()) {
        _ if !value.is_finite() => "the objective".into(),
        Some(j) => format!("the derivative of the objective by `x[{j}]`"),
        None => return Ok(()),
    };
    Err(Error::NotFiniteAtStart { function })
}
