//! Points, multipliers and steps, and the residuals that measure them.

use crate::Bounds;
use crate::methods::standard_form::StandardForm;
use crate::numeric::linalg::{dot, max_norm, sum_norm, sum_pairs, with_simd};
use crate::problem::evaluation::Slopes;

/// The weight of a linear term that leads towards a lone bound. Without it the barrier alone would push a
/// variable that nothing else involves to infinity.
pub(super) const DAMPING: f64 = 1e-5;
/// Residuals are relative to the multipliers' mean size once that exceeds this.
const ORDINARY_MULTIPLIER: f64 = 100.0;

/// One finite bound on the primal vector. Its gap, `sign · (value − bound)`, stays positive.
#[derive(Clone, Copy)]
pub(super) struct BarrierTerm {
    pub index: usize,
    pub sign: f64,
    pub bound: f64,
    pub damping: f64,
}

impl BarrierTerm {
    pub fn list(bounds: &[Bounds]) -> Vec<Self> {
        let mut terms = Vec::new();
        for (index, bounds) in bounds.iter().enumerate().filter(|(_, b)| !b.is_equality()) {
            let is_boxed = bounds.lower.is_finite() && bounds.upper.is_finite();
            let damping = if is_boxed { 0.0 } else { DAMPING };
            for (sign, bound) in [(1.0, bounds.lower), (-1.0, bounds.upper)] {
                if bound.is_finite() {
                    terms.push(Self { index, sign, bound, damping });
                }
            }
        }
        terms
    }

    #[inline]
    pub fn gap(&self, primal: &[f64]) -> f64 {
        self.sign * (primal[self.index] - self.bound)
    }
}

/// The subproblem: minimise `f + barrier·B + λᵀr + ‖r‖²/2σ` subject to `c(x) − slack = r`, where
/// `B` is the logarithmic barrier. Eliminating `r` gives the augmented Lagrangian.
pub(super) struct Subproblem {
    /// `λ`
    pub estimates: Vec<f64>,
    /// `σ`, the reciprocal of the penalty.
    pub inverse_penalty: f64,
    pub barrier: f64,
}

#[derive(Clone)]
pub(super) struct Point {
    /// The variables and then the slacks.
    pub primal: Vec<f64>,
    /// Each bound's gap. It is tracked apart from `primal`, whose rounding could swallow it.
    pub gaps: Vec<f64>,
    /// `r`
    pub relaxations: Vec<f64>,
    pub objective: f64,
    /// `c(x)`
    pub rows: Vec<f64>,
}

impl Point {
    pub fn slacks(&self) -> &[f64] {
        &self.primal[self.primal.len() - self.rows.len()..]
    }

    /// `c(x) − slack`
    #[inline(always)]
    pub fn violations(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().zip(self.slacks()).map(|(row, slack)| row - slack)
    }

    /// `c(x) − slack − r`
    pub fn residuals(&self) -> impl Iterator<Item = f64> {
        self.violations().zip(&self.relaxations).map(|(violation, r)| violation - r)
    }

    /// `f + yᵀ(c − slack)`
    pub fn lagrangian(&self, multipliers: &[f64]) -> f64 {
        self.objective + self.violations().zip(multipliers).map(|(c, y)| c * y).sum::<f64>()
    }

    /// The subproblem's objective.
    pub fn merit(&self, terms: &[BarrierTerm], subproblem: &Subproblem) -> f64 {
        // One logarithm serves several gaps, unless their product leaves the range of numbers.
        const GAPS_PER_LOGARITHM: usize = 8;
        let logarithm = |gaps: &[f64]| match gaps.iter().product::<f64>() {
            product if product.is_normal() => product.ln(),
            _ => gaps.iter().map(|gap| gap.ln()).sum(),
        };
        let logarithms: f64 = self.gaps.chunks(GAPS_PER_LOGARITHM).map(logarithm).sum();
        let damping: f64 = terms.iter().zip(&self.gaps).map(|(term, gap)| term.damping * gap).sum();
        let r = &self.relaxations;
        self.objective
            + subproblem.barrier * (damping - logarithms)
            + dot(&subproblem.estimates, r)
            + dot(r, r) / (2.0 * subproblem.inverse_penalty)
    }
}

/// A point with its derivatives and multipliers. The Lagrangian is `f + yᵀ(c − slack) − zᵀgaps`.
pub(super) struct Iterate {
    pub terms: Vec<BarrierTerm>,
    pub point: Point,
    pub derivatives: Slopes,
    /// `y`
    pub multipliers: Vec<f64>,
    /// `z`
    pub bound_multipliers: Vec<f64>,
    /// The Lagrangian's gradient in the primal vector, as of the last [`Self::measure`].
    pub dual_residuals: Vec<f64>,
}

/// How far an iterate is from a KKT point of the scaled problem.
#[derive(Clone, Copy, Default)]
pub(super) struct Errors {
    pub stationarity: f64,
    pub violation: f64,
    pub complementarity: f64,
    pub mean_complementarity: f64,
    /// The sum of the three residuals' means, which one bad entry cannot dominate.
    pub mean_residual: f64,
    /// The largest of the rows' multipliers.
    pub multiplier: f64,
    /// What the stationarity and complementarity are relative to.
    pub dual_scale: f64,
    /// The largest of the variables.
    pub size: f64,
}

impl Errors {
    pub fn max(&self) -> f64 {
        self.violation.max(self.stationarity.max(self.complementarity) / self.dual_scale)
    }
}

impl Iterate {
    /// Every number that a step changes.
    pub fn parts(&mut self) -> [&mut [f64]; 9] {
        let Point { primal, gaps, relaxations, objective, rows } = &mut self.point;
        let Slopes { gradient, jacobian } = &mut self.derivatives;
        let (objective, y, z) =
            (std::slice::from_mut(objective), &mut self.multipliers, &mut self.bound_multipliers);
        [primal, gaps, relaxations, objective, rows, gradient, jacobian, y, z]
    }

    #[inline(always)]
    pub fn products(&self) -> impl Iterator<Item = f64> {
        self.point.gaps.iter().zip(&self.bound_multipliers).map(|(gap, z)| gap * z)
    }

    pub fn measure(&mut self, form: &StandardForm) -> Errors {
        with_simd(
            #[inline(always)]
            || self.errors(form),
        )
    }

    #[inline(always)]
    pub fn update_residuals(&mut self, form: &StandardForm) {
        let mut residuals = std::mem::take(&mut self.dual_residuals);
        residuals.clear();
        residuals.extend(&self.derivatives.gradient);
        residuals.resize(self.point.primal.len(), 0.0);
        self.add_row_terms(form, &self.multipliers, &mut residuals);
        for (term, z) in self.terms.iter().zip(&self.bound_multipliers) {
            residuals[term.index] -= term.sign * z;
        }
        self.dual_residuals = residuals;
    }

    /// Adds the gradient of `weightsᵀ(c − slack)` in the primal vector.
    #[inline(always)]
    pub fn add_row_terms(&self, form: &StandardForm, weights: &[f64], out: &mut [f64]) {
        let (by_variable, by_slack) = out.split_at_mut(form.variable_count());
        let rows = weights.iter().zip(by_slack).zip(&form.bounds[by_variable.len()..]);
        for (i, ((&weight, slack), bounds)) in rows.enumerate() {
            form.jacobian.add_row(i, &self.derivatives.jacobian, weight, by_variable);
            *slack -= if bounds.is_equality() { 0.0 } else { weight };
        }
    }

    #[inline(always)]
    fn errors(&mut self, form: &StandardForm) -> Errors {
        self.update_residuals(form);
        let n = form.variable_count();
        let (rows, terms) = (self.multipliers.len(), self.terms.len());
        let mean = |total: f64, count: usize| total / count.max(1) as f64;
        let mean_multiplier =
            mean(sum_norm(&self.multipliers) + sum_norm(&self.bound_multipliers), rows + terms);
        let mean_complementarity = mean(dot(&self.point.gaps, &self.bound_multipliers), terms);
        let violation = |row: f64, slack: f64| (row - slack).abs();
        let mean_violation =
            mean(sum_pairs(&self.point.rows, self.point.slacks(), violation), rows);
        Errors {
            stationarity: max_norm(&self.dual_residuals),
            violation: max_norm(self.point.violations()),
            complementarity: max_norm(self.products()),
            mean_complementarity,
            mean_residual: mean(sum_norm(&self.dual_residuals), n + rows)
                + mean_violation
                + mean_complementarity,
            multiplier: max_norm(&self.multipliers),
            size: max_norm(&self.point.primal[..n]),
            dual_scale: (mean_multiplier / ORDINARY_MULTIPLIER).max(1.0),
        }
    }

    /// How far the iterate is from solving the subproblem.
    pub fn subproblem_error(&self, errors: &Errors, subproblem: &Subproblem) -> f64 {
        let changes =
            self.multipliers.iter().zip(&subproblem.estimates).map(|(y, estimate)| y - estimate);
        let rows = self
            .point
            .violations()
            .zip(changes)
            .map(|(c, change)| c - subproblem.inverse_penalty * change);
        let centrality = max_norm(self.products().map(|product| product - subproblem.barrier));
        max_norm(rows).max(errors.stationarity.max(centrality) / errors.dual_scale)
    }
}

/// A change in each part of an [`Iterate`].
#[derive(Clone)]
pub(super) struct Step {
    pub primal: Vec<f64>,
    pub gaps: Vec<f64>,
    pub relaxations: Vec<f64>,
    pub multipliers: Vec<f64>,
    pub bound_multipliers: Vec<f64>,
    /// The largest share of a gap, and of a bound's multiplier, that the whole step uses up.
    pub shares: (f64, f64),
    /// The largest change in a variable.
    pub size: f64,
}

impl Step {
    pub fn zero(iterate: &Iterate) -> Self {
        Self {
            primal: vec![0.0; iterate.point.primal.len()],
            gaps: vec![0.0; iterate.terms.len()],
            relaxations: vec![0.0; iterate.multipliers.len()],
            multipliers: vec![0.0; iterate.multipliers.len()],
            bound_multipliers: vec![0.0; iterate.terms.len()],
            shares: (0.0, 0.0),
            size: 0.0,
        }
    }

    /// Sets `shares` and `size`.
    #[inline(always)]
    pub fn measure(&mut self, iterate: &Iterate) {
        self.shares = (
            largest_share(&iterate.point.gaps, &self.gaps),
            largest_share(&iterate.bound_multipliers, &self.bound_multipliers),
        );
        self.size = max_norm(&self.primal[..iterate.derivatives.gradient.len()]);
    }

    /// The longest primal and dual lengths, up to 1, that use at most `fraction` of any gap or
    /// bound multiplier.
    pub fn lengths_to_boundary(&self, fraction: f64) -> (f64, f64) {
        ((fraction / self.shares.0).min(1.0), (fraction / self.shares.1).min(1.0))
    }
}

#[inline(always)]
fn largest_share(values: &[f64], changes: &[f64]) -> f64 {
    max_norm(values.iter().zip(changes).map(|(value, change)| change.min(0.0) / value))
}
