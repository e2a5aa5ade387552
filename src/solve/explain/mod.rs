//! The search for evidence that a problem is infeasible or unbounded.

mod budget;
mod conflict;
mod elastic;
mod unbounded;

use web_time::Instant;

pub(crate) use budget::usable;
use budget::{Budget, MAX_SIDE_ITERATIONS, Solver};
pub(crate) use elastic::BEYOND_ROUNDING;
use elastic::{excess, is_suspect};

use crate::check::evidence::Subject;
use crate::check::explanation::{Evidence, Explanation};
use crate::check::kkt::TOLERANCE;
use crate::methods::monitor::Monitor;
use crate::problem::units::{FAR, MAX_ORIGINS};
use crate::solve::solution::Solution;
use crate::{Problem, Result, Status, Structure};

pub(crate) enum Finding {
    /// The solution, with whatever evidence and change of verdict the search came to.
    Settled(Solution),
    /// The solver found no feasible point, but this failed solution's point is feasible.
    Feasible(Solution),
}

/// A point that is [`FAR`] may be on its way to infinity, even if it passes for an optimum. The search costs a
/// large problem another solve, so there it waits for this many natural sizes.
const TOO_FAR: f64 = 1e10;

/// Whether a run's outcome calls for a search.
pub(crate) fn is_open(run: &Solution) -> bool {
    let (absolute, relative) = (run.kkt().absolute.feasibility, run.kkt().relative.feasibility);
    let too_far = if run.units.are_few() { FAR } else { TOO_FAR };
    match run.status() {
        Status::Infeasible | Status::Unbounded | Status::Failed => true,
        // A low limit asks for a quick answer. Reaching a high one suggests there is no optimum.
        Status::IterationLimit => run.statistics().iterations >= MAX_SIDE_ITERATIONS,
        Status::Optimal | Status::ReducedAccuracy if run.units.distance(run.x()) > too_far => true,
        Status::Optimal => {
            is_suspect(absolute, relative) && (absolute > TOLERANCE || !run.units.are_ordinary())
        }
        Status::ReducedAccuracy => is_suspect(absolute, relative),
        _ => false,
    }
}

/// Looks into a run that [is open](is_open).
pub(crate) fn examine(
    problem: &mut dyn Problem,
    monitor: &mut Monitor,
    run: Solution,
    solver: Solver,
) -> Result<Finding> {
    let structure = Structure::trusted(problem);
    let subject = &mut Subject::new(problem, &structure, &run.units);
    let entries = structure.start.len() + structure.constraints.len() + structure.jacobian.len();
    let (asked, iterations, is_stopped) = (Instant::now(), 0, false);
    let budget = &mut Budget { solver, monitor, run: &run, entries, iterations, asked, is_stopped };
    let finding = investigate(subject, budget)?;
    Ok(match finding {
        _ if budget.is_stopped => Finding::Settled(run.with_status(Status::Stopped)),
        _ => finding.unwrap_or(Finding::Settled(run)),
    })
}

/// Gives `None` if the run's outcome stands.
fn investigate(subject: &mut Subject, budget: &mut Budget) -> Result<Option<Finding>> {
    let (run, start) = (budget.run, &subject.units.origin[..]);
    let (status, is_far) = (run.status(), run.units.distance(run.x()) > FAR);
    let is_blocked =
        status == Status::Infeasible || status == Status::Failed && !run.kkt().is_feasible();
    let has_answer = matches!(status, Status::Optimal | Status::ReducedAccuracy);
    let was_never_feasible = is_blocked || !has_answer && !run.kkt().is_feasible();
    let fall = subject.structure.sense.sign() * (run.units.first_value - run.objective());
    let has_fallen = !has_answer && is_far && fall > TOO_FAR * run.units.objective;
    let may_diverge = status == Status::Unbounded
        || is_far
        || !has_answer && subject.structure.is_quadratic_program;
    let (x, is_feasible, conflict) = if was_never_feasible || may_diverge {
        // Far out, rounding hides violations, so there the start is tried first.
        let starts = if is_far || !is_blocked { [start, run.x()] } else { [run.x(), start] };
        let (least, conflict) = conflict::search(subject, budget, &starts, MAX_ORIGINS)?;
        (least.x, least.is_feasible, conflict)
    } else {
        let (x, conflict) = conflict::among_linear_rows(subject, budget, run.x())?;
        (x, false, conflict)
    };

    // Only a proof can overrule a run that may have met a feasible point.
    let conflict = conflict.filter(|own| was_never_feasible || own.evidence != Evidence::Local);
    let has_run_off = status == Status::Unbounded || has_fallen && is_feasible;
    let is_level = has_run_off && subject.levels_off(&x, run.x())?;
    let (x, evidence) = if let Some(conflict) = conflict {
        (x, Some(Explanation::Conflict(conflict)))
    } else if is_feasible
        && may_diverge
        && let Some(ray) = unbounded::receding_ray(subject, budget, &x)?
    {
        (ray.origin.clone(), Some(Explanation::Ray(ray)))
    } else if status == Status::Unbounded && is_level {
        let mut solution = revised(subject, budget, run.x(), None)?;
        solution.is_unattained = true;
        return Ok(Some(Finding::Settled(solution)));
    } else if has_run_off
        && !is_level
        && let evidence = unbounded::follow(subject, budget, &x)?
        && (evidence.is_some() || status == Status::Unbounded)
    {
        (run.x().to_vec(), evidence)
    } else if is_blocked && is_feasible {
        return Ok(Some(Finding::Feasible(revised(subject, budget, &x, None)?)));
    } else if is_blocked {
        (x, None)
    } else {
        return Ok(None);
    };
    Ok(Some(Finding::Settled(revised(subject, budget, &x, evidence)?)))
}

/// The same run with this evidence and point. The solver's prices would mean nothing there.
fn revised(
    subject: &mut Subject,
    budget: &mut Budget,
    x: &[f64],
    mut evidence: Option<Explanation>,
) -> Result<Solution> {
    let (run, local, m) = (budget.run, subject.linearize(x)?, subject.is_linear.len());
    if let Some(Explanation::Conflict(conflict)) = &mut evidence {
        conflict.total_violation = (0..m).map(|i| excess(&local, i)).sum();
    }
    let status = run.status().given(evidence.as_ref(), budget.is_late());
    let (report, structure) = (local.report(&vec![0.0; m]), subject.structure.clone());
    let (statistics, units) = (*run.statistics(), run.units.clone());
    let mut solution = Solution::new(subject.problem, status, report, statistics, structure, units);
    solution.explanation = evidence;
    Ok(solution)
}
