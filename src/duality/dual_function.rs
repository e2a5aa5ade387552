//! The dual function: the infimum of the Lagrangian over the domain.

use super::dual_problem::is_within;
use super::lagrangian::{Sample, residual};
use super::relaxed::Relaxed;
use super::{Lagrangian, solve_plainly};
use crate::convexity::Weights;
use crate::kkt::{TOLERANCE, claimed_bound};
use crate::linalg::max_norm;
use crate::{Bounds, Error, GapBasis, Result, Status};

/// How many starts an estimate tries, the problem's own included.
const STARTS: usize = 6;
/// Starts lie within this multiple of the size of the problem's own.
const START_SPREAD: f64 = 4.0;
/// A descent that gives up this many times further out than it began is taken to have no end.
const FAR: f64 = 1e12;
/// A slope below this share of the largest multiplier is within the error of a solver's multipliers.
const FLAT: f64 = 1e-7;
/// A local minimisation ends just inside the bounds, which may cost this share of the value.
const POLISHING_SLACK: f64 = 1e-9;

/// The dual function at some multipliers. When the problem maximises, read "upper" for "lower" and
/// +∞ for −∞.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DualValue {
    /// The function's value, which may be −∞. If it is [certified](GapBasis::Certified), it is a true
    /// lower bound on the optimal value. Otherwise it is [`Self::estimate`].
    pub value: f64,
    /// What the value rests on.
    pub basis: GapBasis,
    /// The Lagrangian at the minimiser, which the dual function cannot exceed.
    pub estimate: f64,
    /// The best point found, unless the value is infinite.
    pub minimizer: Option<Vec<f64>>,
    /// The Lagrangian's gradient in the multipliers at that point: `(h, g)`, negated if the problem
    /// maximises.
    pub supergradient: Option<Vec<f64>>,
}

/// What is known of the infimum of the Lagrangian that is minimised.
#[derive(Clone, Debug)]
pub(super) struct Infimum {
    /// The best point, or one far along the way down.
    pub x: Vec<f64>,
    pub sample: Sample,
    pub estimate: f64,
    pub bound: Option<f64>,
}

impl Infimum {
    fn bottomless(self) -> Self {
        Self { estimate: f64::NEG_INFINITY, bound: Some(f64::NEG_INFINITY), ..self }
    }

    fn is_met_by(&self, bound: f64) -> bool {
        is_within(bound, self.estimate, TOLERANCE) && is_within(self.estimate, bound, TOLERANCE)
    }

    pub fn value(&self) -> f64 {
        self.bound.unwrap_or(self.estimate)
    }
}

impl Lagrangian<'_> {
    /// The dual function, with its minimiser and a supergradient.
    ///
    /// The value is certified where the Lagrangian is proved convex at these multipliers, is quadratic
    /// in free variables, or separates into groups of a few bounded variables. Otherwise it is the least
    /// of several local minima.
    ///
    /// Where the Lagrangian is flat, as a linear program's is, the dual function is finite only if some
    /// slopes cancel exactly, which no computed multipliers achieve. So slopes within a solver's
    /// tolerance are cancelled by a tiny correction to them, and the bound is for the corrected ones.
    pub fn dual_function(&mut self, multipliers: &[f64]) -> Result<DualValue> {
        let weights = self.weights(multipliers)?;
        let infimum = self.infimum(&weights, &self.structure.start.clone())?;
        Ok(self.present(infimum, &weights))
    }

    pub(super) fn present(&self, infimum: Infimum, weights: &[f64]) -> DualValue {
        let is_finite = infimum.estimate.is_finite();
        let rows = self.rows.iter().zip(&infimum.sample.rows).zip(weights);
        let slopes: Vec<f64> =
            rows.map(|((&row, &value), &y)| self.sign() * residual(row, value, y)).collect();
        DualValue {
            value: self.sign() * infimum.value() + 0.0,
            basis: infimum.bound.map_or(GapBasis::Estimated, |_| GapBasis::Certified),
            estimate: self.sign() * infimum.estimate + 0.0,
            supergradient: is_finite.then(|| self.flip(&slopes)),
            minimizer: is_finite.then_some(infimum.x),
        }
    }

    pub(super) fn infimum(&mut self, weights: &[f64], start: &[f64]) -> Result<Infimum> {
        let (domain, is_falling) = self.settle_linear_variables(weights, start);
        let mut found = self.descend(weights, &domain, start)?;
        let Some(relaxation) = self.relaxation() else {
            return self.search(found, weights, &domain);
        };
        let is_bottomless = found.estimate == f64::NEG_INFINITY;
        if is_falling || is_bottomless && relaxation.is_quadratic(weights) {
            return Ok(found.bottomless());
        }
        if is_bottomless {
            return Ok(found);
        }

        let floor = Some(relaxation.range_bound(weights)).filter(|&floor| found.is_met_by(floor));
        found.bound = self.tangent_bound(&found, weights).or(floor);
        if found.bound.is_some() || relaxation.is_convex(weights) {
            return Ok(found);
        }
        if relaxation.curves_down(weights) {
            return Ok(found.bottomless());
        }

        let mut x = found.x.clone();
        let Some(bound) = relaxation.branch_and_bound(&mut x, weights) else {
            return self.search(found, weights, &domain);
        };
        let best = self.visit(x, weights)?;
        if best.estimate < found.estimate {
            // The best box's centre has the value right, but only half the digits of the point.
            let polished = self.descend(weights, &domain, &best.x);
            found = polished
                .ok()
                .filter(|at| is_within(best.estimate, at.estimate, POLISHING_SLACK))
                .unwrap_or(best);
        }
        Ok(Infimum { bound: Some(bound), ..found })
    }

    /// The bound from the tangent at a point, if the Lagrangian is convex and least there.
    pub(super) fn tangent_bound(&self, at: &Infimum, weights: &[f64]) -> Option<f64> {
        let relaxation = self.relaxation().filter(|own| own.is_convex(weights))?;
        let bound = relaxation.tangent_bound(&at.x, weights, Weights::Adjustable, 1.0);
        at.is_met_by(bound).then_some(bound.min(at.estimate))
    }

    /// The domain, with each variable that the Lagrangian is linear in fixed at its best value. Also
    /// says whether one of them can fall without limit.
    fn settle_linear_variables(&self, weights: &[f64], start: &[f64]) -> (Vec<Bounds>, bool) {
        let (mut domain, mut is_falling) = (self.domain.clone(), false);
        let slopes =
            self.relaxation().and_then(|own| own.linear_slopes(weights)).unwrap_or_default();
        let largest = max_norm(weights);
        let flat = if largest > 0.0 { FLAT * largest.max(1.0) } else { 0.0 };
        for ((bounds, slope), start) in domain.iter_mut().zip(slopes).zip(start) {
            let Some(slope) = slope else { continue };
            let start = start.clamp(bounds.lower, bounds.upper);
            let end = claimed_bound(*bounds, slope.middle());
            let best = match end {
                Some(end) if !slope.has_zero() => end,
                None if slope.magnitude() > flat => {
                    is_falling = true;
                    start - slope.middle().signum() * FAR * start.abs().max(1.0)
                }
                _ => start,
            };
            *bounds = best.into();
        }
        (domain, is_falling)
    }

    /// Looks for a better local minimum than `best` from scattered starts.
    fn search(&mut self, mut best: Infimum, weights: &[f64], domain: &[Bounds]) -> Result<Infimum> {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 1..STARTS {
            if best.estimate == f64::NEG_INFINITY {
                break;
            }
            let scatter = |(bounds, own): (&Bounds, &f64)| {
                let centre = own.clamp(bounds.lower, bounds.upper);
                let reach = START_SPREAD * centre.abs().max(1.0);
                let (low, high) =
                    (bounds.lower.max(centre - reach), bounds.upper.min(centre + reach));
                low + (high - low) * random.f64()
            };
            let start: Vec<f64> = domain.iter().zip(&self.structure.start).map(scatter).collect();
            match self.descend(weights, domain, &start) {
                Ok(found) if found.estimate < best.estimate => best = found,
                Ok(_) | Err(Error::NotFiniteAtStart { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(best)
    }

    /// One local minimisation.
    fn descend(&mut self, weights: &[f64], domain: &[Bounds], start: &[f64]) -> Result<Infimum> {
        if domain.iter().all(|bounds| bounds.is_equality()) {
            return self.visit(domain.iter().map(|bounds| bounds.lower).collect(), weights);
        }
        let (problem, original, rows) = (&mut *self.problem, &self.structure, &self.rows);
        let mut relaxed = Relaxed { problem, original, rows, weights, domain, start };
        let solution = solve_plainly(&mut relaxed, &self.settings)?;
        let mut found = self.visit(solution.x().to_vec(), weights)?;
        let is_far = max_norm(&found.x) > FAR * max_norm(start).max(1.0);
        // Far enough out, rounding swallows a slope, and any point looks stationary.
        let is_settled = solution.is_optimal() && max_norm(&found.x) * f64::EPSILON < 0.01;
        if solution.status() == Status::Unbounded || is_far && !is_settled {
            found.estimate = f64::NEG_INFINITY;
        }
        Ok(found)
    }

    pub(super) fn visit(&mut self, x: Vec<f64>, weights: &[f64]) -> Result<Infimum> {
        let sample = self.sample(&x)?;
        Ok(Infimum { estimate: self.price(&sample, weights), x, sample, bound: None })
    }
}
