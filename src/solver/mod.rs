//! The augmented-Lagrangian solver.

mod active_set;
mod first_order;
mod outer;
mod primal_dual;
mod referee;
mod scaling;
mod shortcut;
mod standard_form;
mod start;
mod stopwatch;
mod symmetry;
mod trail;

use first_order::FirstOrder;
use primal_dual::{PrimalDual, Tracking};
use referee::{Ending, Referee};
use standard_form::StandardForm;
use trail::Trail;

use crate::counted::Counted;
use crate::kkt::{Stop, TOLERANCE};
use crate::monitor::Monitor;
use crate::units::{SMALL, Units, power_of_two};
use crate::{Hessian, Method, Observer, Problem, Result, Settings, Solution, Statistics, Status, Structure};

/// A run is followed up at most this often.
const MAX_FOLLOW_UPS: usize = 16;
/// A start was too steep to set the objective's unit if the end's is smaller by this factor.
const STEEP_START: f64 = 1e3;

/// Runs the chosen method, and goes on for as long as the check finds a better point.
pub(crate) fn run(
    problem: &mut dyn Problem,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Solution> {
    let monitor = Monitor::new(settings, observer)?;
    let spares_hessian = !matches!(settings.hessian, Hessian::Auto | Hessian::Exact);
    let structure = Structure { spares_hessian, ..problem.structure() };
    structure.validate()?;
    let mut statistics = Statistics::default();
    let units = Units::of(&mut Counted { problem, statistics: &mut statistics }, &structure)?;
    let mut runs = Runs { problem, units: &units, monitor, statistics };

    // Dual ascent's steps are stated in the user's units.
    let may_rescale = settings.method != Method::DualAscent;
    let first = (may_rescale && !units.are_ordinary()).then(|| (*units).clone());
    let mut end = runs.next(&structure, first.as_ref(), true)?;
    end = runs.follow_up(&structure, first.clone(), end)?;
    let is_lost = match end.status(settings) {
        Status::Infeasible => !structure.is_quadratic_program,
        Status::ReducedAccuracy => units.variables.len() + units.rows.len() <= SMALL,
        status => status == Status::Failed,
    };
    if may_rescale && is_lost && runs.may_go_on() && scaling::knob("OTHER", 1.0) > 0.0 {
        let working = first.is_none().then(|| (*units).clone());
        let other = runs.next(&structure, working.as_ref(), false)?;
        let other = runs.follow_up(&structure, working, other)?;
        if other.rank(settings) < end.rank(settings) {
            end = other;
        }
    }

    let Runs { monitor, statistics, .. } = runs;
    let statistics = Statistics { time: monitor.elapsed(), ..statistics };
    let status = end.status(settings);
    let mut solution = Solution::new(status, end.found.report, statistics, structure, units.clone());
    (solution.history, solution.trail) = (monitor.history, end.trail);
    solution.lacks_multipliers = end.found.lacks_multipliers;
    Ok(solution)
}

/// The runs of one solve, which share its limits and its counts.
struct Runs<'a> {
    problem: &'a mut dyn Problem,
    units: &'a Units,
    monitor: Monitor<'a>,
    statistics: Statistics,
}

impl Runs<'_> {
    fn may_go_on(&self) -> bool {
        self.monitor.limit(self.statistics.iterations).is_none()
    }

    /// Goes on from a better point that the check found, or in units that suit the point reached.
    fn follow_up(&mut self, structure: &Structure, mut working: Option<Units>, mut end: Ending) -> Result<Ending> {
        let settings = self.monitor.settings;
        let mut kept: Option<Ending> = None;
        for _ in 0..MAX_FOLLOW_UPS {
            let (report, mut is_doubtful) = (&end.found.report, true);
            let mut start = report.variables.values.clone();
            if let Some(better) = &end.found.better {
                (start, is_doubtful) = (better.x.clone(), false);
            } else if end.stop == Stop::RanOff && !self.units.has_diverged(structure, &start, report.objective) {
                // It has outgrown its units, and a limit may yet stop it.
                let problem = &mut Counted { problem: self.problem, statistics: &mut self.statistics };
                working = Some(Units::fit(problem, structure, &start)?);
            } else if let Some(units) = working.as_mut().filter(|units| {
                end.stop.is_at_rest() && report.objective_size * STEEP_START < units.objective && end.found.error > settings.tol * referee::REFINEMENT
            }) {
                units.objective = power_of_two(report.objective_size);
            } else if working.is_some() && end.stop.is_at_rest() && report.relative.complementarity > 0.0 && report.absolute.complementarity > TOLERANCE * report.objective.abs().max(1.0) {
                // The start was far from an answer whose details are finer than the fitted units resolve.
                working = None;
            } else {
                break;
            }
            if let Some(limit) = self.monitor.limit(self.statistics.iterations) {
                end.stop = if is_doubtful { end.stop } else { limit };
                break;
            }
            if scaling::knob("SHOW", 0.0) > 0.0 {
                eprintln!("follow up {:?} {:e} {is_doubtful}", end.stop, report.objective);
            }
            let onward = Structure {
                start_shadow_prices: Some(report.constraints.shadow_prices.clone()),
                start_bound_prices: Some(report.variables.shadow_prices.iter().map(|z| if z.is_finite() { *z } else { 0.0 }).collect()),
                start,
                ..structure.clone()
            };
            let before = std::mem::replace(&mut end, self.next(&onward, working.as_ref(), false)?);
            end.trail.splice(0..0, before.trail.iter().cloned());
            if is_doubtful && kept.as_ref().is_none_or(|kept| before.rank(settings) < kept.rank(settings)) {
                kept = Some(before);
            }
        }
        Ok(kept.filter(|kept| kept.rank(settings) <= end.rank(settings)).unwrap_or(end))
    }

    /// One run, in the `working` units or else the user's.
    fn next(&mut self, structure: &Structure, working: Option<&Units>, is_first: bool) -> Result<Ending> {
        // The move to another start counts as a step.
        self.statistics.iterations += usize::from(!is_first);
        let tol = self.monitor.settings.tol;
        let mut form = StandardForm::new(self.problem, structure, self.units, working, tol);
        form.statistics = self.statistics;
        let is_cheap = structure.exact_hessian().is_some() && !form.is_warm() && form.bounds.len() <= SMALL && self.monitor.settings.method == Method::PrimalDual;
        form.refines = working.is_some() || is_cheap;
        let mut referee = Referee::new(&mut self.monitor, self.statistics.iterations);
        let end = run_method(&mut form, &mut referee, is_first)?;
        self.statistics = form.statistics;
        self.statistics.evaluation_time += form.clock.total;
        Ok(end)
    }
}

fn run_method<'a>(form: &mut StandardForm<'a>, referee: &mut Referee<'_, '_, 'a>, is_first: bool) -> Result<Ending> {
    let (settings, n, m) = (referee.monitor.settings, form.variable_count(), form.row_count());
    let is_exact = settings.hessian.is_exact(form.structure)?;
    // With only bounds, L-BFGS needs no barrier and nothing to factor.
    let is_projected = m == 0 && settings.hessian.is_limited(n) && !is_exact;
    if settings.method != Method::PrimalDual || is_projected {
        return outer::run(&mut FirstOrder::new(form, referee.monitor)?, referee);
    }

    let mut start = form.scale()?;
    let is_small = n <= active_set::MAX_VARIABLES && m <= active_set::MAX_ROWS;
    let may_choose = matches!(settings.hessian, Hessian::Auto | Hessian::QuasiNewton);
    let has_shortcut = if is_exact { form.is_warm() && is_first } else { is_small && may_choose };
    if has_shortcut {
        let end = match is_exact {
            true => shortcut::attempt(&mut Tracking::new(form, start, settings)?, referee)?,
            false => active_set::attempt(form, start, referee)?,
        };
        if let Some(end) = end {
            return Ok(end);
        }
        referee.begin_again();
        referee.trail = Trail::default();
        start = form.first_point()?;
    }
    outer::run(&mut PrimalDual::new(form, start, settings)?, referee)
}
