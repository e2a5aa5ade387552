//! The primal-dual Newton system, and the shift that makes its step a descent direction. The `−σI` block
//! is the augmented Lagrangian's (Forsgren and Gill 1998).
//!
//! ```text
//! [ W + Σ + δI        Jᵀ       ] [dx]
//! [ J           −σI − Σ_slack⁻¹ ] [dy]
//! ```
//!
//! `W` is the Lagrangian's Hessian and `Σ` the barrier's. Each of the Hessian's directions `a` adds
//! an unknown `t` and a row `aᵀdx − t = 0`, which keeps the matrix sparse.

use super::inertia::{History, Regularization};
use super::iterate::{Iterate, Step, Subproblem};
use super::secant::Secant;
use crate::check::kkt::Suggestion;
use crate::methods::standard_form::stopwatch::Stopwatch;
use crate::methods::standard_form::{ABSENT, StandardForm, scatter_add};
use crate::numeric::linalg::eigen::inverse_iteration;
use crate::numeric::linalg::{SymmetricSystem, add_scaled, is_finite, with_simd};
use crate::problem::evaluation::Slopes;
use crate::{Bounds, Result};

/// A factorisation vouches for the curvature within this share of the point's size.
pub(super) const MAX_DRIFT: f64 = 1e-2;
/// Up to this many variables and rows, the check's own factorisation costs next to nothing.
const SMALL: usize = 100;
/// The same beside the few steps from a warm start.
const SMALL_IF_WARM: usize = 40;
/// Inverse iterations towards a direction with next to no curvature, if there is one.
const FLAT_ITERATIONS: usize = 2;

pub(super) struct Newton {
    pub system: SymmetricSystem,
    pub variables: usize,
    pub rows: usize,
    pub directions: usize,
    pub hessian: Vec<f64>,
    /// What gives `hessian`, unless the problem does.
    pub secant: Option<Secant>,
    hessian_positions: Vec<u32>,
    jacobian_positions: Vec<u32>,
    /// The positions of each direction's −1.
    link_positions: Vec<u32>,
    /// The Hessian's diagonal entries, as a place in `hessian` and an unknown.
    diagonal_entries: Vec<(u32, u32)>,
    /// The objective's scale in `hessian`, if that holds at every point.
    constant_hessian_scale: Option<f64>,
    /// Whether the problem is known to be a convex quadratic program.
    pub is_convex: bool,
    /// Whether the entries off the diagonal are the same at every point, and whether they are in place.
    is_constant: bool,
    is_assembled: bool,
    /// Each bound's multiplier over its gap.
    ratios: Vec<f64>,
    /// `Σ`, over the primal vector.
    barrier_curvature: Vec<f64>,
    /// `1/Σ` for an inequality's slack, and zero for an equality's.
    inverse_slack_curvature: Vec<f64>,
    /// The diagonal before `δ` and the regularisation.
    pub diagonal: Vec<f64>,
    /// `δ` in the present factorisation.
    pub shift: f64,
    /// Each variable's share of it, or none if they are equal.
    pub shift_shares: Vec<f64>,
    /// Whether the last factorisation succeeded.
    pub is_factorized: bool,
    pub history: History,
    pub regularization: Regularization,
    /// Which variables go into the normal equations.
    pub is_leading: Vec<bool>,
    vector: Vec<f64>,
    tolerances: Vec<f64>,
    pub factorizations: usize,
    pub clock: Stopwatch,
}

/// What a Newton step aims for.
pub(super) struct Target<'a> {
    /// The product of each bound's gap and multiplier.
    pub products: &'a [f64],
    /// The barrier weight, for the damping term.
    pub barrier: f64,
    /// The subproblem's constraint residuals, which the step cancels.
    pub residuals: &'a [f64],
    /// The errors allowed in the stationarity and constraint equations, or `None` for a rough solve.
    pub accuracy: Option<(f64, f64)>,
}

impl Target<'_> {
    /// Writes the system's right-hand side, and the part of each other change that needs no solve.
    #[inline(always)]
    fn write_right_side(&self, iterate: &Iterate, subproblem: &Subproblem, step: &mut Step) {
        let Iterate { terms, point, multipliers, bound_multipliers, dual_residuals, .. } = iterate;
        step.primal.iter_mut().zip(dual_residuals).for_each(|(out, residual)| *out = -residual);
        let pairs = self.products.iter().zip(point.gaps.iter().zip(bound_multipliers));
        for (change, (product, (gap, z))) in step.bound_multipliers.iter_mut().zip(pairs) {
            *change = product / gap - z;
        }
        for (term, change) in terms.iter().zip(&step.bound_multipliers) {
            step.primal[term.index] += term.sign * (change - term.damping * self.barrier);
        }
        let rows = multipliers.iter().zip(&subproblem.estimates).zip(&point.relaxations);
        for (out, ((y, estimate), r)) in step.relaxations.iter_mut().zip(rows) {
            *out = subproblem.inverse_penalty * (y - estimate) - r;
        }
        let rows = step.relaxations.iter().zip(self.residuals);
        step.multipliers.iter_mut().zip(rows).for_each(|(out, (r, residual))| *out = r - residual);
    }
}

impl Newton {
    /// Unknowns are in the order: variables, rows, the directions' `t`, the directions' rows.
    pub fn new(form: &StandardForm, secant: Option<Secant>, threads: usize) -> Result<Self> {
        let mut clock = Stopwatch::default();
        let began = clock.start();
        let (n, m) = (form.variable_count(), form.row_count());
        let own = secant.as_ref().map(|secant| secant.pattern()).unwrap_or_default();
        let pattern = form.structure.hessian.as_ref().filter(|_| secant.is_none()).unwrap_or(&own);
        let directions = pattern.directions.len();
        let (first_link, order) = ((n + m + directions) as u32, n + m + 2 * directions);
        let unknown = |index: usize| match index.checked_sub(form.variable_indices.len()) {
            None => form.variable_indices[index],
            Some(direction) => (n + m + direction) as u32,
        };
        let coefficients = pattern.directions.iter().zip(first_link..);
        let hessian = (pattern.entries.iter().map(|&(i, j)| (unknown(i), unknown(j)))).chain(
            coefficients.flat_map(|(list, link)| list.iter().map(move |&j| (link, unknown(j)))),
        );
        let is_off_diagonal = |&(i, j): &(u32, u32)| i != j && i != ABSENT && j != ABSENT;

        let mut entries =
            Vec::with_capacity(form.jacobian.len() + directions + pattern.value_count());
        form.jacobian.entries().for_each(|(i, j)| entries.push((n as u32 + i, j)));
        entries.extend((first_link..order as u32).map(|link| (link, link - directions as u32)));
        entries.extend(hessian.clone().filter(is_off_diagonal));
        // Variables had better go first, but not on a pivot that may be zero. A bound rules that out, and a
        // curvature that involves no other variable nearly does.
        let mut leading = vec![false; order];
        if m > 0 && secant.is_none() {
            let own = hessian.clone().filter(|&(i, j)| i == j && (i as usize) < n);
            own.for_each(|(i, _)| leading[i as usize] = true);
            for (i, j) in hessian.clone().filter(is_off_diagonal) {
                (leading[i as usize], leading[j as usize]) = (false, false);
            }
            (0..n).for_each(|j| leading[j] |= form.bounds[j] != Bounds::FREE);
        }
        let (system, mut jacobian_positions) =
            SymmetricSystem::with_cache(order, &entries, threads, &leading, &form.analysis)?;
        let mut link_positions = jacobian_positions.split_off(form.jacobian.len());
        let mut kept = link_positions.split_off(directions).into_iter();
        let position =
            |entry| if is_off_diagonal(&entry) { kept.next() } else { None }.unwrap_or(ABSENT);
        let on_diagonal = hessian.clone().zip(0..).filter(|&((i, j), _)| i == j && i != ABSENT);

        let is_leading = (0..n).map(|j| system.is_leading(j)).collect();

        clock.stop(began);
        Ok(Self {
            regularization: if system.is_pivoted() || order == n {
                Regularization::STABLE
            } else {
                Regularization::UNPIVOTED
            },
            system,
            variables: n,
            rows: m,
            directions,
            hessian: vec![0.0; pattern.value_count()],
            diagonal_entries: on_diagonal.map(|((i, _), place)| (place, i)).collect(),
            hessian_positions: hessian.map(position).collect(),
            is_constant: form.structure.is_quadratic_program && secant.is_none(),
            is_assembled: false,
            ratios: Vec::new(),
            secant,
            jacobian_positions,
            link_positions,
            barrier_curvature: vec![0.0; n + m],
            inverse_slack_curvature: vec![0.0; m],
            diagonal: vec![0.0; order],
            shift: 0.0,
            shift_shares: Vec::new(),
            is_leading,
            is_factorized: false,
            history: History::default(),
            constant_hessian_scale: None,
            is_convex: false,
            vector: vec![0.0; order],
            tolerances: vec![0.0; order],
            factorizations: 0,
            clock,
        })
    }

    /// Fills in the matrix from `self.hessian` and the iterate.
    pub fn assemble(&mut self, iterate: &Iterate, inverse_penalty: f64) {
        self.barrier_curvature.fill(0.0);
        self.ratios.clear();
        let pairs = iterate.bound_multipliers.iter().zip(&iterate.point.gaps);
        self.ratios.extend(pairs.map(|(z, gap)| z / gap));
        for (term, ratio) in iterate.terms.iter().zip(&self.ratios) {
            self.barrier_curvature[term.index] += ratio;
        }
        self.assemble_with_curvature(&iterate.derivatives, inverse_penalty);
    }

    /// Fills in the matrix with `weight` times the identity in the barrier's place.
    pub fn assemble_proximal(
        &mut self,
        form: &StandardForm,
        iterate: &Iterate,
        weight: f64,
        inverse_penalty: f64,
    ) {
        let curvature = |index: usize| if form.bounds[index].is_equality() { 0.0 } else { weight };
        self.assemble_with(&iterate.derivatives, curvature, inverse_penalty);
    }

    /// Fills in the matrix with any `Σ`. A slack that has none is fixed.
    pub fn assemble_with(
        &mut self,
        at: &Slopes,
        curvature: impl Fn(usize) -> f64,
        inverse_penalty: f64,
    ) {
        self.barrier_curvature.iter_mut().enumerate().for_each(|(k, out)| *out = curvature(k));
        self.assemble_with_curvature(at, inverse_penalty);
    }

    fn assemble_with_curvature(&mut self, at: &Slopes, inverse_penalty: f64) {
        let n = self.variables;
        self.shift_shares.clear();
        if !std::mem::replace(&mut self.is_assembled, self.is_constant) {
            let values = self.system.values_mut();
            values.fill(0.0);
            scatter_add(&at.jacobian, &self.jacobian_positions, values);
            scatter_add(&self.hessian, &self.hessian_positions, values);
            self.link_positions.iter().for_each(|&position| values[position as usize] = -1.0);
        }

        self.diagonal[..n].copy_from_slice(&self.barrier_curvature[..n]);
        let rows = self.diagonal[n..].iter_mut().zip(&mut self.inverse_slack_curvature);
        for ((diagonal, inverse), &curvature) in rows.zip(&self.barrier_curvature[n..]) {
            *inverse = if curvature > 0.0 { curvature.recip() } else { 0.0 };
            *diagonal = -inverse_penalty - *inverse;
        }
        self.diagonal[n + self.rows..].fill(0.0);
        for &(place, unknown) in &self.diagonal_entries {
            self.diagonal[unknown as usize] += self.hessian[place as usize];
        }
    }

    pub fn update_hessian(&mut self, form: &mut StandardForm, iterate: &Iterate) -> Result<()> {
        if let Some(secant) = &mut self.secant {
            secant.update(form, iterate, &mut self.hessian, &mut self.system);
            return Ok(());
        }
        self.evaluate_hessian(form, &iterate.point.primal, &iterate.multipliers)
    }

    pub fn evaluate_hessian(
        &mut self,
        form: &mut StandardForm,
        x: &[f64],
        multipliers: &[f64],
    ) -> Result<()> {
        if self.hessian.is_empty() || self.constant_hessian_scale == Some(form.objective_scale) {
            return Ok(());
        }
        form.hessian(x, multipliers, &mut self.hessian)?;
        self.is_assembled = false;
        self.constant_hessian_scale =
            form.structure.is_quadratic_program.then_some(form.objective_scale);
        if !is_finite(&self.hessian) {
            // The shift supplies curvature where the problem has none to give.
            self.hessian
                .iter_mut()
                .filter(|value| !value.is_finite())
                .for_each(|value| *value = 0.0);
        }
        Ok(())
    }

    /// Sets `is_convex` for a quadratic program.
    pub fn test_convexity(&mut self, form: &StandardForm, iterate: &Iterate) {
        /// Rows with this inverse penalty add no curvature.
        const NO_PENALTY: f64 = 1e60;
        self.assemble_proximal(form, iterate, 0.0, NO_PENALTY);
        let is_diagonal = self.diagonal_entries.len() == self.hessian.len();
        self.is_convex = match is_diagonal {
            true => self.diagonal[..self.variables].iter().all(|&value| value >= 0.0),
            false => self.hessian_is_convex(),
        };
    }

    /// Whether [`Self::suggestion`] could spare the check any work.
    pub fn may_suggest(&self, form: &StandardForm) -> bool {
        let small = if form.is_warm() { SMALL_IF_WARM } else { SMALL };
        self.variables + self.rows > small && self.secant.is_none()
    }

    /// What the present factorisation, which must be unshifted, shows of the curvature.
    pub fn suggestion(&mut self, form: &StandardForm) -> Suggestion {
        if !(self.may_suggest(form) && self.is_factorized) {
            return Suggestion::None;
        }
        let (n, mut primal) = (self.variables, vec![0.0; self.variables + self.rows]);
        let flattest = inverse_iteration(n, FLAT_ITERATIONS, |direction| {
            primal.fill(0.0);
            primal[..n].copy_from_slice(direction);
            self.solve_roughly(&mut primal, &mut vec![0.0; self.rows]);
            direction.copy_from_slice(&primal[..n]);
        });
        flattest
            .map_or(Suggestion::None, |(step, _)| Suggestion::Flattest(form.user_direction(&step)))
    }

    /// Adds the work since the last call to the solve's statistics.
    pub fn record_work(&mut self, form: &mut StandardForm) {
        form.statistics.factorizations += std::mem::take(&mut self.factorizations);
        form.statistics.linear_algebra_time += std::mem::take(&mut self.clock.total);
    }

    /// The number of rows in the lower block.
    pub fn dual_count(&self) -> usize {
        self.rows + self.directions
    }

    /// Follows a change in the objective's scale.
    pub fn rescale(&mut self, factor: f64) {
        self.history.last_shift *= factor;
    }

    /// Adjusts the regularisation of later factorisations by what the last solve showed.
    pub fn balance_regularization(&mut self) {
        self.regularization.balance(self.system.blame());
    }

    /// Solves in place for a right-hand side over the primal vector and the rows, without refining.
    pub fn solve_roughly(&mut self, primal: &mut [f64], rows: &mut [f64]) {
        self.solve_folded(primal, rows, None);
    }

    /// Writes the step towards `target`.
    pub fn step(
        &mut self,
        iterate: &Iterate,
        subproblem: &Subproblem,
        target: &Target,
        step: &mut Step,
    ) {
        with_simd(
            #[inline(always)]
            || {
                target.write_right_side(iterate, subproblem, step);
                self.solve_folded(&mut step.primal, &mut step.multipliers, target.accuracy);
                add_scaled(&mut step.relaxations, subproblem.inverse_penalty, &step.multipliers);
                let changes = step.gaps.iter_mut().zip(&mut step.bound_multipliers);
                for ((gap, z), (term, ratio)) in changes.zip(iterate.terms.iter().zip(&self.ratios))
                {
                    *gap = term.sign * step.primal[term.index];
                    *z -= ratio * *gap;
                }
                step.measure(iterate);
            },
        );
    }

    /// Eliminates the slacks, solves, and recovers them.
    #[inline(always)]
    fn solve_folded(&mut self, primal: &mut [f64], rows: &mut [f64], accuracy: Option<(f64, f64)>) {
        let began = self.clock.start();
        let (n, m) = (self.variables, self.rows);
        let (variables, slacks) = primal.split_at_mut(n);
        self.vector[..n].copy_from_slice(variables);
        let folded = rows.iter().zip(self.inverse_slack_curvature.iter().zip(&*slacks));
        for (out, (row, (inverse, slack))) in self.vector[n..].iter_mut().zip(folded) {
            *out = row + inverse * slack;
        }
        self.vector[n + m..].fill(0.0);

        if let Some((stationarity, feasibility)) = accuracy {
            self.tolerances.fill(stationarity);
            self.tolerances[n..n + m].fill(feasibility);
            self.system.solve(&mut self.vector, &self.tolerances);
        } else {
            self.system.solve_roughly(&mut self.vector);
        }
        variables.copy_from_slice(&self.vector[..n]);
        rows.copy_from_slice(&self.vector[n..n + m]);
        for ((slack, inverse), dy) in
            slacks.iter_mut().zip(&self.inverse_slack_curvature).zip(&*rows)
        {
            *slack = inverse * (*slack + dy);
        }
        self.clock.stop(began);
    }
}
