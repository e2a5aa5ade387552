//! The default inner minimiser: primal-dual Newton steps, with a barrier for the bounds
//! (Nocedal and Wright 2006, chapter 19).

mod active_set;
mod barrier;
mod filter;
mod inertia;
mod iterate;
mod line_search;
mod multipliers;
mod newton;
mod penalty;
mod secant;
mod start;
mod warm_start;
mod watchdog;

pub(crate) use active_set::ActiveSet;
use barrier::Schedule;
use filter::Filter;
use iterate::{Errors, Iterate, Point, Step, Subproblem};
use newton::{MAX_DRIFT, Newton};
use penalty::Restoration;
use secant::Secant;
use watchdog::Watchdog;

use super::minimizer::{Minimizer, Position, Progress};
use super::standard_form::StandardForm;
use super::standard_form::start::FirstPoint;
use crate::check::kkt::{Suggestion, TOLERANCE};
use crate::methods::monitor::DIVERGENCE;
use crate::numeric::linalg::{dot, max_norm};
use crate::problem::evaluation::Slopes;
use crate::problem::units::power_of_two;
use crate::{Result, Settings};

/// A subproblem is solved when its error is within this multiple of the barrier weight.
const SUBPROBLEM_ACCURACY: f64 = 10.0;
/// A scaled-down objective is scaled up again once its gradient and multipliers are below this.
const FLAT: f64 = 1e-2;
/// A step this many times the size of the point comes from a singular matrix, not from the problem.
const ABSURD_STEP: f64 = 1e12;
/// A point this many times the size of every bound has left them all behind.
const RAY_LENGTH: f64 = 1e10;

pub(crate) struct PrimalDual<'f, 'a> {
    form: &'f mut StandardForm<'a>,
    /// The objective's scale at the start, which `tol` refers to.
    first_scale: f64,
    iterate: Iterate,
    errors: Errors,
    subproblem: Subproblem,
    schedule: Schedule,
    restoration: Restoration,
    newton: Newton,
    filter: Filter,
    watchdog: Watchdog,
    step: Step,
    spare_step: Step,
    trial: Point,
    trial_derivatives: Slopes,
    /// What the step aims for: each bound's product of gap and multiplier, and to cancel these residuals.
    products: Vec<f64>,
    residuals: Vec<f64>,
    step_length: f64,
}

impl<'f, 'a> PrimalDual<'f, 'a> {
    pub fn new(
        form: &'f mut StandardForm<'a>,
        start: FirstPoint,
        settings: &Settings,
    ) -> Result<Self> {
        let mut iterate = start::first_iterate(form, start, form.is_warm());
        let secant = Secant::new(form, &iterate, settings.hessian)?;
        let mut newton = Newton::new(form, secant, settings.threads)?;
        start::improve(form, &mut newton, &mut iterate)?;
        let errors = iterate.measure(form);
        Ok(Self {
            first_scale: form.objective_scale,
            errors,
            subproblem: Subproblem {
                estimates: iterate.multipliers.clone(),
                inverse_penalty: penalty::USUAL_INVERSE_PENALTY,
                barrier: if form.is_warm() {
                    errors.mean_complementarity.max(settings.tol)
                } else {
                    barrier::FIRST_BARRIER
                },
            },
            schedule: Schedule::new(&errors, newton.is_convex),
            restoration: Restoration::new(),
            filter: Filter::new(
                iterate.point.violations().map(f64::abs).sum(),
                form.variable_count(),
            ),
            watchdog: Watchdog::new(&mut iterate),
            step: Step::zero(&iterate),
            spare_step: Step::zero(&iterate),
            trial: iterate.point.clone(),
            trial_derivatives: iterate.derivatives.clone(),
            products: vec![0.0; iterate.terms.len()],
            residuals: vec![0.0; form.row_count()],
            step_length: 0.0,
            form,
            iterate,
            newton,
        })
    }

    /// Undoes scaling that suited a steep start but would now hide the objective below the
    /// solver's small constants.
    fn rescale_flat_objective(&mut self) {
        let scale = self.form.objective_unit();
        let Iterate { point, derivatives, multipliers, bound_multipliers, .. } = &mut self.iterate;
        if scale >= 1.0 || self.watchdog.is_watching() {
            return;
        }
        let size =
            max_norm(derivatives.gradient.iter().chain(&*multipliers).chain(&*bound_multipliers));
        if size < FLAT {
            let factor = power_of_two(size.recip()).min(scale.recip());
            let estimates = &mut self.subproblem.estimates;
            let scalars = [
                &mut self.form.objective_scale,
                &mut point.objective,
                &mut self.subproblem.barrier,
                &mut self.restoration.trusted_multiplier,
            ];
            let vectors =
                derivatives.gradient.iter_mut().chain(multipliers).chain(bound_multipliers);
            vectors.chain(estimates).chain(scalars).for_each(|value| *value *= factor);
            self.newton.rescale(factor);
            self.schedule.forget();
            self.filter.clear();
        }
    }

    /// Whether the point is so far out that it is itself a direction which keeps linear constraints,
    /// and along which a quadratic objective falls with no curvature to stop it.
    fn is_on_ray(&self) -> bool {
        let Iterate { point, derivatives, terms, .. } = &self.iterate;
        let (x, fall) = (&point.primal[..derivatives.gradient.len()], -point.objective);
        if !(self.form.structure.is_quadratic_program && fall > RAY_LENGTH) {
            return false;
        }
        let data = terms.iter().map(|term| term.bound).chain([1.0]);
        let equalities = self.form.bounds.iter().filter(|b| b.is_equality()).map(|b| b.lower);
        max_norm(x) > RAY_LENGTH * max_norm(data.chain(equalities).chain(point.violations()))
            && dot(&derivatives.gradient, x) + fall < fall / RAY_LENGTH
    }

    fn assemble(&mut self) -> Result<()> {
        self.newton.update_hessian(self.form, &self.iterate)?;
        self.newton.assemble(&self.iterate, self.subproblem.inverse_penalty);
        Ok(())
    }

    /// Finds a descent direction in `self.step`. Returns whether there is one.
    fn find_direction(&mut self) -> Result<bool> {
        self.assemble()?;
        self.residuals
            .iter_mut()
            .zip(self.iterate.point.residuals())
            .for_each(|(out, value)| *out = value);
        let mut least_shift = 0.0;
        while self.newton.factorize(self.form, least_shift, self.step_length) {
            self.aim_step();
            self.newton.balance_regularization();
            if least_shift == 0.0 && !(self.relative_step() < ABSURD_STEP) {
                least_shift = (ABSURD_STEP
                    * max_norm(&self.iterate.point.primal).clamp(1.0, DIVERGENCE))
                .recip();
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The errors that a step may leave in the stationarity and the constraint equations.
    fn accuracy(&self) -> (f64, f64) {
        /// The share of the present errors. Smaller costs refinement; larger costs iterations.
        const FORCING: f64 = 1e-3;
        let level = self.errors.max().min(1.0);
        let barrier = if self.products.is_empty() { 0.0 } else { self.subproblem.barrier };
        let least = barrier.min(level).max(self.schedule.least);
        let stationarity = self.errors.stationarity.min(level * self.errors.dual_scale).max(least);
        // A violation costs its multiplier's worth of objective.
        let feasibility =
            self.errors.violation.min(1.0).max(least / self.errors.multiplier.max(1.0));
        (FORCING * stationarity, FORCING * feasibility)
    }
}

impl<'a> Minimizer<'a> for PrimalDual<'_, 'a> {
    fn position(&mut self) -> Position<'_, 'a> {
        self.newton.record_work(self.form);
        (self.form, &self.iterate.point.primal, &self.iterate.multipliers)
    }

    #[inline(always)]
    fn measure(&mut self) -> Progress {
        self.rescale_flat_objective();
        self.errors = self.iterate.measure(self.form);
        let (errors, point) = (&self.errors, &self.iterate.point);
        let scale = self.form.objective_unit();
        let gradient_norm = max_norm(&self.iterate.derivatives.gradient);
        let (gradient_size, objective_size) =
            (gradient_norm.max(scale), point.objective.abs().max(scale));
        let terms = self.iterate.terms.len().max(1) as f64;
        // The barrier must be able to fall far enough for every part of the final test.
        let damping = iterate::DAMPING * max_norm(&point.primal) * SUBPROBLEM_ACCURACY;
        self.schedule.least =
            self.form.tol.min(TOLERANCE * gradient_size.min(objective_size / terms.max(damping)))
                / SUBPROBLEM_ACCURACY;

        let row_sizes = point
            .slacks()
            .iter()
            .zip(&self.form.row_units)
            .map(|(slack, unit)| unit.max(slack.abs()));
        let user_violation =
            max_norm(point.violations().zip(row_sizes).map(|(violation, size)| violation / size));
        let row_gap: f64 =
            point.violations().zip(&self.iterate.multipliers).map(|(c, y)| (c * y).abs()).sum();
        let gap = (errors.mean_complementarity * terms + row_gap) / objective_size;
        let dual_scale = errors.dual_scale * self.form.objective_scale / self.first_scale;
        Progress {
            objective: point.objective / scale,
            violation: errors.violation,
            stationarity: errors.stationarity,
            complementarity: errors.complementarity,
            scaled_error: Errors { dual_scale, ..*errors }.max(),
            is_on_ray: self.is_on_ray(),
            user_violation,
            user_error: max_norm([errors.stationarity / gradient_size, gap, user_violation]),
            gradient_norm: gradient_norm / scale,
            barrier: self.subproblem.barrier,
            penalty: self.subproblem.inverse_penalty.recip(),
            step_length: self.step_length,
            ..Progress::default()
        }
    }

    fn subproblem_is_solved(&mut self, is_idle: bool) -> bool {
        if self.schedule.is_adaptive {
            return self.keep_adapting();
        }
        !self.watchdog.is_watching() && (is_idle || self.is_within_subproblem_accuracy())
    }

    fn ascend(&mut self) -> bool {
        self.subproblem.estimates.copy_from_slice(&self.iterate.multipliers);
        self.iterate.point.relaxations.fill(0.0);
        self.filter.clear();
        if !self.schedule.is_adaptive {
            if !(self.errors.violation <= SUBPROBLEM_ACCURACY * self.subproblem.barrier) {
                return false;
            }

            self.restoration.trusted_multiplier = self.errors.multiplier;
            self.lower_barrier();
        }
        self.update_penalty();

        true
    }

    fn raise_penalty(&mut self, factor: f64) {
        self.subproblem.inverse_penalty =
            (self.subproblem.inverse_penalty / factor).max(penalty::MIN_INVERSE_PENALTY);
    }

    fn step(&mut self) -> Result<bool> {
        let length = if self.find_direction()? { self.search()? } else { None };
        self.step_length = length.unwrap_or(0.0);
        if length.is_none() || !self.watchdog.is_watching() {
            self.raise_barrier_if_blocked();
            self.recover_if_stalled(length);
        }
        Ok(length.is_some())
    }

    fn infeasible_radius(&mut self) -> f64 {
        let Iterate { point, multipliers, dual_residuals, derivatives, .. } = &self.iterate;
        let excess =
            point.lagrangian(multipliers) - point.objective - self.iterate.products().sum::<f64>();
        // The gradient of yᵀ(c − slack) − zᵀgaps, which is at most zero wherever the problem is feasible.
        let gradient = derivatives.gradient.iter().chain(std::iter::repeat(&0.0));
        let slopes = dual_residuals.iter().zip(gradient).zip(&point.primal);
        excess
            / slopes
                .map(|((residual, slope), x)| (residual - slope).abs() * x.abs().max(1.0))
                .sum::<f64>()
    }

    fn suggestion(&mut self) -> Result<Suggestion> {
        let is_stale =
            self.step_length == 0.0 || self.step_length * self.relative_step() > MAX_DRIFT;
        if !self.newton.may_suggest(self.form) {
            return Ok(Suggestion::None);
        } else if self.newton.is_convex {
            return Ok(Suggestion::Convex);
        } else if is_stale || self.newton.shift > 0.0 {
            self.assemble()?;
            self.newton.show_convexity();
        }
        Ok(self.newton.suggestion(self.form))
    }
}
