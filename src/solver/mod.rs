//! The augmented-Lagrangian solver.

mod active_set;
mod first_order;
mod outer;
mod primal_dual;
mod referee;
mod scaling;
mod shortcut;
mod standard_form;
mod stopwatch;
mod symmetry;
mod trail;

use first_order::FirstOrder;
use primal_dual::{PrimalDual, Tracking};
use referee::Referee;
use standard_form::StandardForm;
use trail::Trail;

use crate::kkt::Report;
use crate::monitor::Monitor;
use crate::{Hessian, Method, Observer, Problem, Result, Settings, Solution, Status};

/// Runs the chosen method, and nothing else.
pub(crate) fn run(
    problem: &mut dyn Problem,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Solution> {
    let mut monitor = Monitor::new(settings, observer)?;
    let structure = problem.structure();
    structure.validate()?;
    let mut form = StandardForm::new(problem, &structure);
    let mut referee = Referee::new(&mut monitor);
    let (status, report) = run_method(&mut form, &mut referee)?;
    let trail = referee.trail.points;
    let statistics = crate::Statistics {
        time: monitor.elapsed(),
        evaluation_time: form.clock.total,
        ..form.statistics
    };
    let mut solution = Solution::new(status, report, statistics, structure);
    (solution.history, solution.trail) = (monitor.history, trail);
    Ok(solution)
}

fn run_method(form: &mut StandardForm, referee: &mut Referee) -> Result<(Status, Report)> {
    let (settings, n, m) = (referee.monitor.settings, form.variable_count(), form.row_count());
    let is_exact = settings.hessian.is_exact(form.structure)?;
    // With only bounds, L-BFGS needs no barrier and nothing to factor.
    let is_projected = m == 0 && settings.hessian.is_limited(n) && !is_exact;
    if settings.method != Method::PrimalDual || is_projected {
        return outer::run(&mut FirstOrder::new(form, referee.monitor)?, referee);
    }

    let mut start = form.scale(is_exact)?;
    let is_small = n <= active_set::MAX_VARIABLES && m <= active_set::MAX_ROWS;
    let may_choose = matches!(settings.hessian, Hessian::Auto | Hessian::QuasiNewton);
    let has_shortcut = if is_exact { form.is_warm() } else { is_small && may_choose };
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
        start = form.evaluate_start(form.start())?;
    }
    outer::run(&mut PrimalDual::new(form, start, settings)?, referee)
}
