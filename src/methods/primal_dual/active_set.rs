//! Newton steps from a warm start, with no barrier and no line search.
//!
//! Each holds the active bounds as equalities and ignores the rest. Then a bound that the step passed
//! becomes active, and one whose multiplier has the wrong sign is dropped. This is the primal-dual
//! active-set method (Hintermüller, Ito and Kunisch 2002).

use super::newton::{MAX_DRIFT, Newton};
use crate::check::kkt::Suggestion;
use crate::methods::minimizer::{Minimizer, Position, Progress};
use crate::methods::standard_form::StandardForm;
use crate::methods::standard_form::start::FirstPoint;
use crate::numeric::linalg::{add_scaled, blank, is_finite, max_norm};
use crate::problem::evaluation::Slopes;
use crate::{Bounds, Result, Settings};

/// A curvature that holds a variable still. Its reciprocal leaves a row's slack free.
const FIXING: f64 = 1e30;

pub(crate) struct ActiveSet<'f, 'a> {
    form: &'f mut StandardForm<'a>,
    newton: Newton,
    x: Vec<f64>,
    objective: f64,
    rows: Vec<f64>,
    derivatives: Slopes,
    multipliers: Vec<f64>,
    /// For each variable and then each row, the bound at which it is held.
    held: Vec<Option<f64>>,
    /// Whether the factorisation is for the bounds that are held now.
    is_factorized: bool,
    /// How far the point has moved since.
    drift: f64,
    /// The Lagrangian's gradient in the primal vector, and then the step in it.
    primal_step: Vec<f64>,
    multiplier_step: Vec<f64>,
    /// The scaled error at the last iterate and at this one.
    errors: (f64, f64),
    has_moved: bool,
}

impl<'f, 'a> ActiveSet<'f, 'a> {
    pub fn new(
        form: &'f mut StandardForm<'a>,
        start: FirstPoint,
        settings: &Settings,
    ) -> Result<Self> {
        let (n, m) = (form.variable_count(), form.row_count());
        let FirstPoint { x, objective, rows, slopes: derivatives } = start;
        let multipliers = form.start_multipliers().unwrap_or_else(|| vec![0.0; m]);
        let bound_multipliers = form.start_bound_multipliers().unwrap_or_else(|| vec![0.0; n]);
        let signed_multipliers =
            bound_multipliers.into_iter().chain(multipliers.iter().map(|y| -y));
        let held = signed_multipliers.zip(x.iter().chain(&rows)).zip(&form.bounds).map(
            |((multiplier, value), bounds)| {
                // The barrier leaves both a multiplier and a gap, one of them tiny. An overshot bound is held too.
                let is_binding = |bound: &f64| {
                    multiplier.abs()
                        > if multiplier > 0.0 { value - bound } else { bound - value }.max(0.0)
                };
                let binding = bounds.claimed_by(multiplier).filter(is_binding);
                binding.or(bounds.is_equality().then_some(bounds.lower))
            },
        );
        Ok(Self {
            held: held.collect(),
            newton: Newton::new(form, None, settings.threads)?,
            is_factorized: false,
            drift: 0.0,
            primal_step: blank(n + m),
            multiplier_step: blank(m),
            errors: (0.0, 0.0),
            has_moved: false,
            form,
            x,
            objective,
            rows,
            derivatives,
            multipliers,
        })
    }

    /// Holds each row that is violated, and lets go of each that is not binding.
    fn review_rows(&mut self, least_multiplier: f64) {
        let n = self.x.len();
        let limits = self.held[n..].iter_mut().zip(&self.form.bounds[n..]);
        for (((held, &bounds), &row), y) in limits.zip(&self.rows).zip(&mut self.multipliers) {
            if !is_binding(bounds, *held, -*y, least_multiplier) {
                let violated =
                    Some(bounds.nearest(row)).filter(|&bound| held.is_none() && bound != row);
                self.is_factorized &= *held == violated;
                (*held, *y) = (violated, 0.0);
            }
        }
    }

    fn find_slopes(&mut self) {
        let slopes = &mut self.primal_step[..self.x.len()];
        self.form.lagrangian_gradient(&self.derivatives, self.multipliers.iter().copied(), slopes);
    }

    /// Lets go of each variable whose bound is not binding.
    fn review_variables(&mut self, least_multiplier: f64) {
        let limits = self.held[..self.x.len()].iter_mut().zip(&self.form.bounds);
        for ((held, &bounds), &slope) in limits.zip(&self.primal_step) {
            if held.is_some() && !is_binding(bounds, *held, slope, least_multiplier) {
                (*held, self.is_factorized) = (None, false);
            }
        }
    }

    /// Returns whether the Hessian is positive definite on the moves that keep the held bounds.
    fn factorize(&mut self) -> Result<bool> {
        let n = self.x.len();
        self.newton.evaluate_hessian(self.form, &self.x, &self.multipliers)?;
        let curvature = |index: usize| match (index < n, self.held[index].is_some()) {
            (true, true) => FIXING,
            (false, false) => FIXING.recip(),
            _ => 0.0,
        };
        self.newton.assemble_with(&self.derivatives, curvature, 0.0);
        (self.is_factorized, self.drift) = (self.newton.factorize_if_convex(), 0.0);
        Ok(self.is_factorized)
    }
}

impl<'a> Minimizer<'a> for ActiveSet<'_, 'a> {
    fn position(&mut self) -> Position<'_, 'a> {
        self.newton.record_work(self.form);
        (self.form, &self.x, &self.multipliers)
    }

    #[inline(always)]
    fn measure(&mut self) -> Progress {
        // A start that is optimal as it stands needs even its smallest multipliers.
        if self.has_moved {
            self.review_rows(0.0);
        }
        self.find_slopes();
        let mut stationarity = 0.0;
        for ((&slope, x), &bounds) in self.primal_step.iter().zip(&self.x).zip(&self.form.bounds) {
            // Near a bound, a slope is its multiplier, and what is left is their product with the gap.
            let gap = bounds.claimed_by(slope).map_or(1.0, |bound| (x - bound).abs().min(1.0));
            stationarity = max_norm([stationarity, slope * gap]);
        }
        let functions = (self.objective, &self.rows[..], &self.derivatives.gradient[..]);
        let progress = Progress::on_bounds(self.form, functions, &self.multipliers, stationarity);
        self.errors = (self.errors.1, progress.scaled_error);
        Progress { step_length: f64::from(self.has_moved), ..progress }
    }

    #[inline(always)]
    fn step(&mut self) -> Result<bool> {
        if !self.has_moved {
            self.review_rows(0.0);
            self.find_slopes();
        }
        self.review_variables(0.0);
        let (previous, present) = self.errors;
        // The last factorisation would cut the error about as much again.
        let is_nearly_there = self.is_factorized && present * present < self.form.tol * previous;
        if !(is_nearly_there || self.factorize()?) {
            return Ok(false);
        }

        let n = self.x.len();
        for ((change, x), held) in self.primal_step.iter_mut().zip(&self.x).zip(&self.held) {
            *change = held.map_or(-*change, |bound| FIXING * (bound - x));
        }
        self.primal_step[n..].fill(0.0);
        for ((change, row), held) in
            self.multiplier_step.iter_mut().zip(&self.rows).zip(&self.held[n..])
        {
            *change = held.map_or(0.0, |bound| bound - row);
        }
        self.newton.solve_roughly(&mut self.primal_step, &mut self.multiplier_step);
        if !(is_finite(&self.primal_step[..n]) && is_finite(&self.multiplier_step)) {
            return Ok(false);
        }

        self.drift += max_norm(&self.primal_step[..n]);
        add_scaled(&mut self.multipliers, 1.0, &self.multiplier_step);
        let limits = self.held.iter_mut().zip(&self.form.bounds);
        for ((x, change), (held, bounds)) in self.x.iter_mut().zip(&self.primal_step).zip(limits) {
            let wanted = held.unwrap_or(*x + change);
            *x = bounds.nearest(wanted);
            if *x != wanted {
                (*held, self.is_factorized) = (Some(*x), false);
            }
        }
        self.has_moved = true;
        self.objective = self.form.values(&self.x, &mut self.rows)?;
        Ok(self.objective.is_finite()
            && is_finite(&self.rows)
            && self.form.derivatives(&self.x, &mut self.derivatives)?)
    }

    fn suggestion(&mut self) -> Result<Suggestion> {
        if !self.newton.may_suggest(self.form) {
            return Ok(Suggestion::None);
        }
        // A bound with no multiplier does not stop a move away from it.
        let least_multiplier = self.form.least_multiplier(&self.derivatives.gradient);
        self.review_rows(least_multiplier);
        self.review_variables(least_multiplier);
        let is_current = self.form.structure.is_quadratic_program
            || self.drift <= MAX_DRIFT * max_norm(&self.x).max(1.0);
        if !(self.is_factorized && is_current) {
            self.factorize()?;
        }
        Ok(self.newton.suggestion(self.form))
    }
}

/// Whether a bound has reason to be held. `multiplier` is positive on a lower bound.
fn is_binding(bounds: Bounds, held: Option<f64>, multiplier: f64, least_multiplier: f64) -> bool {
    bounds.is_equality()
        || held.is_some()
            && bounds.claimed_by(multiplier) == held
            && multiplier.abs() >= least_multiplier
}
