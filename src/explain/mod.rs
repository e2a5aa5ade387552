//! The search for evidence that a problem is infeasible or unbounded.

mod cone;
mod conflict;
mod divergence;
mod echelon;
mod elastic;
mod interrupt;
mod linear;
mod recession;
mod search;

use std::ops::ControlFlow;
use std::time::Instant;

use conflict::Feasibility;
use interrupt::Interrupt;
pub(crate) use search::usable;
use search::{MAX_SIDE_ITERATIONS, Search};

use crate::convexity::Tape;
use crate::explanation::{Conflict, Evidence, Explanation, Ray};
use crate::{Observer, Problem, Result, Settings, Solution, Status, Structure};

pub(crate) enum Finding {
    /// The solution, with whatever evidence and change of verdict the search came to.
    Settled(Solution),
    /// The solver called the problem infeasible, but this failed solution's point is feasible.
    Feasible(Solution),
}

/// A verdict, its point and what proves it.
type Proof = (Status, Vec<f64>, Explanation);

/// Looks into a run that found no optimum. `began` is when the time limit started.
pub(crate) fn examine(
    problem: &mut dyn Problem,
    settings: &Settings,
    began: Instant,
    observer: &mut dyn Observer,
    solution: Solution,
) -> Result<Finding> {
    let iterations = solution.statistics().iterations;
    let is_open = match solution.status() {
        Status::Infeasible | Status::Unbounded | Status::Failed => true,
        // A low limit asks for a quick answer. Reaching a high one suggests there is no optimum.
        Status::IterationLimit => iterations >= MAX_SIDE_ITERATIONS,
        _ => false,
    };
    if !is_open {
        return Ok(Finding::Settled(solution));
    }
    let structure = trusted_structure(problem);
    let interrupt = Interrupt::new(observer, &solution, began);
    let search = &mut Search::new(problem, &structure, settings, interrupt, iterations);
    let finding = match solution.status() {
        Status::Infeasible => examine_infeasible(search, solution.clone())?,
        Status::Unbounded => Finding::Settled(examine_unbounded(search, solution.clone())?),
        _ => Finding::Settled(examine_undecided(search, solution.clone())?),
    };
    Ok(if search.is_stopped() { Finding::Settled(solution.stopped()) } else { finding })
}

/// The structure, less what it says of formulas that are not the problem's functions.
fn trusted_structure(problem: &mut dyn Problem) -> Structure {
    let mut structure = problem.structure();
    if structure.algebra.is_some() && Tape::of(problem, &structure, &structure.variables).is_none()
    {
        (structure.algebra, structure.is_quadratic_program) = (None, false);
    }
    structure
}

fn examine_infeasible(search: &mut Search, run: Solution) -> Result<Finding> {
    Ok(match conflict::investigate(search, &[run.x(), &start(search.structure)])? {
        Feasibility::Feasible(x) => {
            Finding::Feasible(revised(search, run, Status::Failed, &x, None)?)
        }
        Feasibility::Infeasible(x, conflict) => {
            let explanation = Some(Explanation::Conflict(conflict));
            Finding::Settled(revised(search, run, Status::Infeasible, &x, explanation)?)
        }
    })
}

fn examine_unbounded(search: &mut Search, run: Solution) -> Result<Solution> {
    let origin = match seek_proof(search, &run)? {
        ControlFlow::Break((status, x, proof)) => {
            return revised(search, run, status, &x, Some(proof));
        }
        ControlFlow::Continue(origin) => origin,
    };
    let (last, explanation) =
        (run.x().to_vec(), divergence::follow(search, origin, &run.trail, run.x())?);
    // Iterates that diverge with no better feasible points to show for it are the solver's failure.
    let status = if explanation.is_some() { Status::Unbounded } else { Status::Failed };
    revised(search, run, status, &last, explanation)
}

/// Only a proof can give a verdict to a run that reached none.
fn examine_undecided(search: &mut Search, run: Solution) -> Result<Solution> {
    if search.has_only_linear_rows()
        && let ControlFlow::Break((status, x, proof)) = seek_proof(search, &run)?
    {
        return revised(search, run, status, &x, Some(proof));
    }
    Ok(run)
}

/// A proof, or else the most nearly feasible point.
fn seek_proof(search: &mut Search, run: &Solution) -> Result<ControlFlow<Proof, Vec<f64>>> {
    // Far out, rounding hides violations, so the user's start is tried first.
    Ok(match conflict::investigate(search, &[&start(search.structure), run.x()])? {
        Feasibility::Infeasible(x, Conflict { evidence: Evidence::Local, .. }) => {
            ControlFlow::Continue(x)
        }
        Feasibility::Infeasible(x, proof) => {
            ControlFlow::Break((Status::Infeasible, x, Explanation::Conflict(proof)))
        }
        Feasibility::Feasible(x) => match recession::improving_direction(search)? {
            None => ControlFlow::Continue(x),
            Some(direction) => {
                let movements = divergence::movements(search.structure, &direction);
                let ray = Ray { origin: x.clone(), movements, is_proved: true };
                ControlFlow::Break((Status::Unbounded, x, Explanation::Ray(ray)))
            }
        },
    })
}

fn start(structure: &Structure) -> Vec<f64> {
    linear::within_bounds(structure, &structure.start)
}

/// The same run with another verdict and point. The solver's prices would mean nothing there.
fn revised(
    search: &mut Search,
    run: Solution,
    status: Status,
    x: &[f64],
    explanation: Option<Explanation>,
) -> Result<Solution> {
    let mut solution =
        Solution::new(status, search.report(x)?, *run.statistics(), search.structure.clone());
    (solution.history, solution.explanation) = (run.history, explanation);
    Ok(solution)
}
