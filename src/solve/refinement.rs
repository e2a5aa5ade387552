//! When to ask the check about an iterate, and how long to go on refining one that it has passed.

use crate::check::kkt::{Linearization, REDUCED_TOLERANCE, Report, TOLERANCE};
use crate::methods::minimizer::{Position, Progress};
use crate::methods::monitor::ERROR_MARGIN;
use crate::methods::standard_form::StandardForm;
use crate::{Algorithm, Result, Settings, Stage};

/// The solve that gave a warm start had other scale factors, so its answer may miss `tol` by this.
const WARM_ALLOWANCE: f64 = 10.0;
/// Each time that the check fails a point, the methods aim this much lower, down to the limit.
const TIGHTENING: f64 = 0.01;
const LEAST_AIM: f64 = 1e-25;
/// Natural sizes may be far too large, so an answer is refined towards this share of `tol`.
const REFINEMENT: f64 = 1e-6;
/// An error below this share of `tol` may be all rounding.
const ROUNDING: f64 = 1e-3;
/// Refining goes on while its error halves within this many iterations, or the second many if it still
/// misses the tolerance in the working units.
const PATIENCE: (usize, usize) = (8, 30);
/// The first of those for a large problem, whose steps are dear.
const LARGE_PATIENCE: usize = 2;

pub(super) struct Refinement<'p> {
    /// The best point that has passed the first-order check.
    pub found: Option<(Linearization<'p>, Report)>,
    tol: f64,
    /// Whether an answer is refined beyond `tol`.
    refines: bool,
    /// The scaled error below which the check is next asked.
    threshold: f64,
    /// The iterations left in which to improve on `found`.
    patience: usize,

    /// The error of approximate derivatives for each unit of the objective's scale, once the end is near.
    derivative_error: Option<f64>,
}

impl<'p> Refinement<'p> {
    pub fn new(settings: &Settings, form: &StandardForm, stage: Stage) -> Self {
        // Newton's last steps on a small problem cost next to nothing.
        let is_newton =
            stage.algorithm == Algorithm::PrimalDual && form.structure.exact_hessian().is_some();
        let tol = settings.tol;
        Self {
            refines: stage.is_rescaled || is_newton && form.natural.are_few() && !form.is_warm(),
            found: None,
            tol,
            threshold: tol,
            patience: 0,
            derivative_error: None,
        }
    }

    /// Looks at an iterate. Returns whether there is an answer that needs no more work.
    #[inline(always)]
    pub fn seek(
        &mut self,
        (form, primal, multipliers): Position<'_, 'p>,
        now: &Progress,
        iteration: usize,
    ) -> Result<bool> {
        let noise = self.noise(form, (primal, multipliers), now)?;
        let is_resumed = iteration == 0 && form.is_warm();
        // With a flat objective any feasible point is optimal, whatever the multipliers are doing.
        let level = now.gradient_norm.max(now.violation);
        let is_flat =
            level <= now.scaled_error.min(self.threshold) && now.user_violation <= TOLERANCE;
        let (error, user_error) = match (is_flat, is_resumed) {
            (true, _) => (level, now.user_violation),
            (_, true) => (now.scaled_error.min(now.user_error) / WARM_ALLOWANCE, now.user_error),
            _ => (now.scaled_error, now.user_error),
        };
        let user_noise = noise / form.objective_unit();
        self.patience = self.patience.saturating_sub(1);
        if !(error <= self.threshold.max(noise) && user_error <= REDUCED_TOLERANCE.max(user_noise))
        {
            return Ok(self.is_final());
        }

        let zeros = vec![0.0; if is_flat { multipliers.len() } else { 0 }];
        let (local, report) = form.check(primal, if is_flat { &zeros } else { multipliers })?;
        if !report.is_stationary() {
            if !is_resumed && self.found.is_none() {
                self.threshold = self.threshold.min(0.5 * error);
                form.tol = (TIGHTENING * form.tol).max(LEAST_AIM);
            }
            return Ok(self.is_final());
        }

        let is_met = user_error <= TOLERANCE.max(user_noise);
        let is_large = !form.natural.are_few();
        // A quadratic program's other residuals are linear, so Newton's steps leave only their rounding.
        let is_at_rounding = form.structure.is_quadratic_program && error <= ROUNDING * self.tol;
        let is_enough = !self.refines
            || self.is_refined(if is_at_rounding { now.complementarity } else { error }, &report)
            || is_large && report.error() <= self.tol && report.absolute.max() <= TOLERANCE;
        if is_met && (is_enough || is_resumed || error <= noise) {
            self.found = Some((local, report));
            return Ok(true);
        }
        let patience = if is_large { LARGE_PATIENCE } else { PATIENCE.0 };
        self.keep_if_better(local, report, if is_met { patience } else { PATIENCE.1 });
        self.threshold = self.tol;
        if self.refines {
            form.tol = (TIGHTENING * form.tol).max(LEAST_AIM).min(REFINEMENT * self.tol);
        }
        Ok(self.is_final())
    }

    fn is_final(&self) -> bool {
        self.found.is_some() && self.patience == 0
    }

    /// What still shows in the user's own numbers is refined all the way to rounding.
    fn is_refined(&self, scaled_error: f64, report: &Report) -> bool {
        let is_visible =
            report.absolute.complementarity.max(report.absolute.feasibility) > self.tol;
        let aim = REFINEMENT * self.tol;
        scaled_error <= aim && report.error() <= if is_visible { 0.0 } else { aim }
    }

    fn keep_if_better(&mut self, local: Linearization<'p>, report: Report, patience: usize) {
        let errors = |report: &Report| [report.error(), report.absolute.max()];
        let old_report = self.found.as_ref().map(|(_, old)| old);
        let (new, old) = (errors(&report), old_report.map_or([f64::INFINITY; 2], errors));
        let is_lower = old_report.is_some_and(|old| {
            let fall = local.structure.sense.sign() * (old.objective - report.objective);
            fall > REDUCED_TOLERANCE * old.objective.abs()
                && report.relative.feasibility <= old.relative.feasibility
        });
        if is_lower || new[0] < 0.5 * old[0] || new[0] <= old[0] && new[1] < 0.5 * old[1] {
            self.patience = patience;
        }
        if is_lower || new < old {
            self.found = Some((local, report));
        }
    }

    /// The least scaled error that approximate derivatives allow.
    #[inline(always)]
    fn noise(
        &mut self,
        form: &mut StandardForm,
        (primal, multipliers): (&[f64], &[f64]),
        now: &Progress,
    ) -> Result<f64> {
        if now.user_error > REDUCED_TOLERANCE {
            self.derivative_error = None;
        } else if self.derivative_error.is_none() {
            self.derivative_error =
                Some(form.derivative_error(primal, multipliers)? / form.objective_scale);
        }
        Ok(ERROR_MARGIN * self.derivative_error.unwrap_or(0.0) * form.objective_scale)
    }
}
