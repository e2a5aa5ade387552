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
use crate::kkt::TOLERANCE;
use crate::monitor::Monitor;
use crate::units::Units;
use crate::{Hessian, Method, Observer, Problem, Result, Settings, Solution, Statistics, Status, Structure};

/// A solve goes on from a better point at most this often.
const MAX_ESCAPES: usize = 12;

/// Runs the chosen method, and goes on for as long as the check finds a better point.
pub(crate) fn run(
    problem: &mut dyn Problem,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Solution> {
    let monitor = Monitor::new(settings, observer)?;
    let structure = problem.structure();
    structure.validate()?;
    let mut statistics = Statistics::default();
    let units = Units::of(&mut Counted { problem, statistics: &mut statistics }, &structure)?;
    let mut runs = Runs { problem, units: &units, monitor, statistics };

    // Dual ascent's steps are stated in the user's units.
    let may_rescale = settings.method != Method::DualAscent;
    let mut is_rescaled = may_rescale && !units.are_ordinary();
    let mut end = runs.next(&structure, is_rescaled.then_some(&*units), true)?;
    let is_lost = |end: &Ending| {
        end.found.better.is_none() && matches!(end.status(settings), Status::Failed | Status::Infeasible | Status::ReducedAccuracy)
    };
    if may_rescale && is_lost(&end) && runs.may_go_on() && scaling::knob("OTHER", 0.0) > 0.0 {
        let other = runs.next(&structure, (!is_rescaled).then_some(&*units), false)?;
        let (new, old) = (&other.found.report, &end.found.report);
        if other.found.error < end.found.error && (other.found.error <= 1e-4 || new.relative.feasibility <= TOLERANCE && old.relative.feasibility > TOLERANCE) {
            (end, is_rescaled) = (other, !is_rescaled);
        }
    }
    for _ in 0..MAX_ESCAPES {
        let Some(better) = &end.found.better else { break };
        if scaling::knob("SHOW", 0.0) > 0.0 {
            eprintln!("better {:e} -> {:e}", end.found.report.objective, better.objective);
        }
        if let Some(limit) = runs.monitor.limit(runs.statistics.iterations) {
            end.stop = limit;
            break;
        }
        let onward = Structure {
            start: better.x.clone(),
            start_shadow_prices: Some(end.found.report.constraints.shadow_prices.clone()),
            start_bound_prices: Some(vec![0.0; better.x.len()]),
            ..structure.clone()
        };
        end = runs.next(&onward, is_rescaled.then_some(&*units), false)?;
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

    /// One run, in the `working` units or else the user's.
    fn next(&mut self, structure: &Structure, working: Option<&Units>, is_first: bool) -> Result<Ending> {
        // The move to another start counts as a step.
        self.statistics.iterations += usize::from(!is_first);
        let tol = self.monitor.settings.tol;
        let mut form = StandardForm::new(self.problem, structure, self.units, working, tol);
        form.statistics = self.statistics;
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
