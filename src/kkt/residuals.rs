//! The first-order conditions, measured in the user's own units.

use serde::Serialize;

use crate::linalg::blank;
use crate::problem::expect_length;
use crate::{Bounds, Error, Problem, Result, Structure};

/// The largest relative residual, and relative gap, of a KKT point.
pub const TOLERANCE: f64 = 1e-6;

/// The largest relative gap that [`verify`](super::verify) accepts. The gap is a sum over all rows,
/// so at other solvers' usual tolerances it passes [`TOLERANCE`] on large problems.
pub const GAP_TOLERANCE: f64 = 1e-4;

/// A sum is allowed an error in proportion to this share of its largest term, for rounding.
const TERM_SHARE: f64 = 1e-4;
/// Large multipliers loosen the test by at most this factor, or cancelling ones could hide any error.
const MAX_MULTIPLIER_ALLOWANCE: f64 = 100.0;
/// A bound further away than this, relative to the variable's size, gets no multiplier.
pub(super) const NEAR_BOUND: f64 = 0.01;

/// The worst case of each KKT condition. A value that cannot be evaluated makes them infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Residuals {
    /// The Lagrangian's gradient.
    pub stationarity: f64,
    /// The violation of a constraint or a bound.
    pub feasibility: f64,
    /// A multiplier whose sign claims a bound that does not exist.
    pub dual_feasibility: f64,
    /// A multiplier times the slack of the bound that it claims.
    pub complementarity: f64,
}

impl Residuals {
    /// The largest of the four.
    pub fn max(&self) -> f64 {
        self.stationarity.max(self.feasibility).max(self.dual_feasibility).max(self.complementarity)
    }

    fn raise_to(&mut self, other: Self) {
        raise(&mut self.stationarity, other.stationarity);
        raise(&mut self.feasibility, other.feasibility);
        raise(&mut self.dual_feasibility, other.dual_feasibility);
        raise(&mut self.complementarity, other.complementarity);
    }
}

/// How far a point and its multipliers are from satisfying the KKT conditions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// `f(x)`.
    pub objective: f64,
    /// The residuals as they are.
    pub absolute: Residuals,
    /// Violations relative to their bounds, and the rest relative to the objective's gradient. Sizes
    /// below 1 count as 1.
    pub relative: Residuals,
    /// The Lagrangian, bounds included, in the objective's own sense.
    pub lagrangian: f64,
    /// The sum of every |multiplier × slack|, relative to the objective. It bounds the local gap
    /// `|f − L|`, and no cancellation can make it small.
    pub relative_gap: f64,
    /// The constraints' values, and their shadow prices as given.
    #[serde(skip)]
    pub(crate) constraints: Priced,
    /// The point, and the shadow prices that the bounds must have.
    #[serde(skip)]
    pub(crate) variables: Priced,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Priced {
    pub values: Vec<f64>,
    pub shadow_prices: Vec<f64>,
}

impl Report {
    /// The largest of the relative residuals and the relative gap.
    pub fn error(&self) -> f64 {
        self.relative.max().max(self.relative_gap)
    }

    /// Whether [`Self::error`] is within [`TOLERANCE`].
    pub fn is_kkt_point(&self) -> bool {
        self.error() <= TOLERANCE
    }

    /// The test for a point from any solver.
    pub(super) fn is_accepted(&self) -> bool {
        self.relative.max() <= TOLERANCE && self.relative_gap <= GAP_TOLERANCE
    }
}

/// What one constraint, or one variable with its bounds, adds to a [`Report`].
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub absolute: Residuals,
    pub relative: Residuals,
    /// Multiplier × slack.
    pub gap: f64,
}

impl Share {
    /// `price` is for minimising. `size` scales the value, and `scale` the Lagrangian's gradient.
    #[inline]
    fn new(bounds: Bounds, value: f64, price: f64, size: f64, scale: f64) -> Self {
        let mut share = Self::default();
        let nearest = value.clamp(bounds.lower, bounds.upper);
        if value - nearest != 0.0 {
            raise(&mut share.absolute.feasibility, (value - nearest).abs());
            raise(
                &mut share.relative.feasibility,
                share.absolute.feasibility / size.max(nearest.abs()),
            );
        }
        if price == 0.0 && value.is_finite() {
            return share;
        }

        let Some(bound) = claimed_bound(bounds, price) else {
            raise(&mut share.absolute.dual_feasibility, price.abs());
            raise(&mut share.relative.dual_feasibility, price.abs() / scale);
            return share;
        };
        let slack = value - bound;
        if slack != 0.0 {
            share.gap = price * slack;
        }
        if !bounds.is_equality() && share.gap > 0.0 {
            let weight = (slack.abs() / size.max(bound.abs())).min(1.0);
            share.absolute.complementarity = share.gap;
            share.relative.complementarity = price.abs() * weight / scale;
        }
        share
    }
}

/// The textbook multiplier that goes with a minimisation's shadow price.
pub(crate) fn multiplier(bounds: Bounds, price: f64) -> f64 {
    if bounds.is_equality() { 0.0 - price } else { price.abs() }
}

/// The bound that a minimisation's shadow price says is active: lower if positive, else upper.
pub(crate) fn claimed_bound(bounds: Bounds, price: f64) -> Option<f64> {
    Some(if price > 0.0 { bounds.lower } else { bounds.upper }).filter(|bound| bound.is_finite())
}

fn raise(worst: &mut f64, value: f64) {
    if !(value <= *worst) {
        *worst = if value.is_nan() { f64::INFINITY } else { value };
    }
}

/// Measures the KKT conditions at `x`, given each constraint's shadow price.
///
/// The bounds' multipliers are not needed: a variable at a bound takes whichever one of the right
/// sign makes it stationary.
pub fn check(problem: &mut dyn Problem, x: &[f64], shadow_prices: &[f64]) -> Result<Report> {
    let structure = problem.structure();
    structure.validate()?;
    expect_length("the point", x.len(), structure.variables.len())?;
    expect_length("the list of shadow prices", shadow_prices.len(), structure.constraints.len())?;
    measure(problem, &structure, x, shadow_prices)
}

/// [`check`] for a structure that is already validated.
pub(crate) fn measure(
    problem: &mut dyn Problem,
    structure: &Structure,
    x: &[f64],
    shadow_prices: &[f64],
) -> Result<Report> {
    let evaluation = Evaluation::new(problem, structure, x)?;
    Ok(evaluation.measure(structure, x, shadow_prices, |_| ()))
}

/// A problem's functions and first derivatives at one point.
pub(super) struct Evaluation {
    pub objective: f64,
    pub values: Vec<f64>,
    pub gradient: Vec<f64>,
    pub jacobian: Vec<f64>,
}

impl Evaluation {
    pub fn new(problem: &mut dyn Problem, structure: &Structure, x: &[f64]) -> Result<Self> {
        let mut values = blank(structure.constraints.len());
        let mut gradient = blank(x.len());
        let mut jacobian = blank(structure.jacobian.len());
        let objective = problem.values(x, &mut values).map_err(Error::Evaluation)?;
        problem.derivatives(x, &mut gradient, &mut jacobian).map_err(Error::Evaluation)?;
        Ok(Self { objective, values, gradient, jacobian })
    }

    /// The objective's steepest slope, or 1 if that is more. A fixed variable's derivatives only set
    /// its own multiplier, so they must not loosen any test.
    pub fn steepest(&self, structure: &Structure) -> f64 {
        let slopes = self.gradient.iter().zip(&structure.variables);
        let free = slopes.filter(|(_, bounds)| !bounds.is_equality());
        free.fold(1.0, |most: f64, (slope, _)| most.max(slope.abs()))
    }

    /// The Lagrangian's gradient, without the bounds' terms.
    pub fn lagrangian_gradient(&self, structure: &Structure, shadow_prices: &[f64]) -> Vec<f64> {
        let mut gradient = self.gradient.clone();
        for (&(i, j), &slope) in structure.jacobian.iter().zip(&self.jacobian) {
            if shadow_prices[i] != 0.0 {
                gradient[j] -= shadow_prices[i] * slope;
            }
        }
        gradient
    }

    /// What the Lagrangian's gradient, and each constraint's value, are measured against.
    fn scales(&self, structure: &Structure, x: &[f64], shadow_prices: &[f64]) -> (f64, Vec<f64>) {
        let mut largest_term: f64 = 0.0;
        let mut row_sizes = vec![1.0f64; self.values.len()];
        for (&(i, j), &slope) in structure.jacobian.iter().zip(&self.jacobian) {
            if !structure.variables[j].is_equality() {
                largest_term = largest_term.max((shadow_prices[i] * slope).abs());
                row_sizes[i] = row_sizes[i].max(TERM_SHARE * (x[j] * slope).abs().min(f64::MAX));
            }
        }
        let steepest = self.steepest(structure);
        let scale = (TERM_SHARE * largest_term).max(steepest);
        (scale.min(MAX_MULTIPLIER_ALLOWANCE * steepest), row_sizes)
    }

    /// Also shows `visit` the share of each constraint, and then of each variable.
    pub fn measure(
        &self,
        structure: &Structure,
        x: &[f64],
        shadow_prices: &[f64],
        mut visit: impl FnMut(Share),
    ) -> Report {
        let sign = structure.sense.sign();
        let (scale, row_sizes) = self.scales(structure, x, shadow_prices);
        let (mut absolute, mut relative) = (Residuals::default(), Residuals::default());
        let (mut gap, mut total_gap) = (0.0, 0.0);
        let mut record = |share: Share| {
            absolute.raise_to(share.absolute);
            relative.raise_to(share.relative);
            gap += share.gap;
            total_gap += share.gap.abs();
            visit(share);
        };

        for (i, &bounds) in structure.constraints.iter().enumerate() {
            record(Share::new(
                bounds,
                self.values[i],
                sign * shadow_prices[i],
                row_sizes[i],
                scale,
            ));
        }
        let mut bound_prices = self.lagrangian_gradient(structure, shadow_prices);
        for ((&bounds, &value), price) in structure.variables.iter().zip(x).zip(&mut bound_prices) {
            // Differences cannot reach a fixed variable's multiplier, and no condition needs it.
            if bounds.is_equality() && price.is_nan() {
                record(Share::new(bounds, value, 0.0, 1.0, scale));
                continue;
            }
            let is_near = |bound: f64| (value - bound).abs() <= NEAR_BOUND * value.abs().max(1.0);
            let is_held =
                !price.is_nan() && claimed_bound(bounds, sign * *price).is_some_and(is_near);
            let unexplained = if is_held { 0.0 } else { std::mem::take(price).abs() };
            let mut share = Share::new(bounds, value, sign * *price, 1.0, scale);
            raise(&mut share.absolute.stationarity, unexplained);
            raise(&mut share.relative.stationarity, unexplained / scale);
            record(share);
        }

        let objective = self.objective;
        let is_defined = objective.is_finite() && scale.is_finite() && !total_gap.is_nan();
        Report {
            objective,
            absolute,
            relative,
            lagrangian: objective - sign * gap,
            relative_gap: if is_defined {
                total_gap / objective.abs().max(1.0)
            } else {
                f64::INFINITY
            },
            constraints: Priced {
                values: self.values.clone(),
                shadow_prices: shadow_prices.to_vec(),
            },
            variables: Priced { values: x.to_vec(), shadow_prices: bound_prices },
        }
    }
}
