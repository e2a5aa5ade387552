//! A solve from end to end: lift kinks and shared sums, find natural units, run the stages of the
//! [plan](super::plan), diagnose a problem that seems to have no optimum, and map the answer back.

use super::explain::{self, Finding};
use super::lifted_start::started;
use super::outer;
use super::plan::{Ending, Plan};
use super::refinement::Refinement;
use super::termination::Termination;
use crate::algebra::convexity::Prover;
use crate::algebra::enclosure::Tape;
use crate::algebra::expression::Algebra;
use crate::algebra::lifting::{Lifted, Purpose};
use crate::check::kkt::{self, Examination, REDUCED_TOLERANCE, Stop, Suggestion};
use crate::methods::monitor::Monitor;
use crate::methods::multipliers::Multipliers;
use crate::methods::presolve;
use crate::methods::primal_dual::{ActiveSet, PrimalDual};
use crate::methods::sqp::{self, Sqp};
use crate::methods::standard_form::StandardForm;
use crate::methods::standard_form::start::FirstPoint;
use crate::problem::observer::Restricted;
use crate::problem::units::{MAX_ORIGINS, Units};
use crate::problem::wrapper::counted;
use crate::{
    Algorithm, Error, Hessian, Observer, Problem, Result, Settings, Solution, Stage, Start,
    Statistics, Status, Structure,
};

/// The most times that a solve goes on from a point whose hidden variables were too loose.
const MAX_TIGHTENINGS: usize = 8;

/// Whether a run that suggests there is no optimum is looked into.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Diagnosis {
    Made,
    Skipped,
}

pub(crate) fn solve_locally(
    problem: &mut dyn Problem,
    settings: &Settings,
    observer: &mut dyn Observer,
    diagnosis: Diagnosis,
) -> Result<Solution> {
    let lifted = Lifted::with(problem, Purpose::Solving, |lifted| {
        solve_lifted(lifted, settings, observer, diagnosis)
    });
    let outcome = lifted.transpose().unwrap_or_else(|| {
        let mut driver = Driver::new(problem, settings, observer, diagnosis)?;
        let solution = driver.solve(driver.problem.structure(), Start::Given)?;
        Ok(driver.finish(solution))
    });
    outcome.map_err(|error| {
        let outline = problem.outline();
        match Algebra::of(problem, &outline) {
            Some(algebra) => algebra.blame(error, &outline),
            None => error,
        }
    })
}

/// Solves the lifted problem in place of the user's, and maps the answer back.
fn solve_lifted(
    mut lifted: Lifted,
    settings: &Settings,
    observer: &mut dyn Observer,
    diagnosis: Diagnosis,
) -> Result<Solution> {
    let (own, map, mut structure) = (lifted.own, lifted.map, started(&mut lifted)?);
    let mut observer =
        Restricted { observer, variables: own.variables.len(), constraints: own.constraints.len() };
    let mut driver = Driver::new(lifted.problem, settings, &mut observer, diagnosis)?;
    let mut tightenings = 0;
    let solution = loop {
        let start = if tightenings == 0 { Start::Given } else { Start::BetterPoint };
        let run = match map.pairs() {
            [] => driver.solve(structure, start)?,
            pairs => driver.solve_with_pairs(structure, pairs)?,
        };
        if !matches!(run.status(), Status::Optimal | Status::ReducedAccuracy) {
            break run;
        }
        match kkt::lifted::tightened(driver.problem, (map, own), run.kkt(), &run.units)? {
            None => break run,
            Some(_) if tightenings == MAX_TIGHTENINGS => break run.with_status(Status::Failed),
            Some(x) => {
                structure =
                    Structure { units: Some(run.units.clone()), ..driver.problem.structure() };
                structure.start_at(&x, run.kkt());
                tightenings += 1;
            }
        }
    };
    let solution = driver.finish(solution);
    Ok(solution.restricted(&lifted))
}

/// A solve with no diagnosis, for the problems that karush itself sets up.
pub(crate) fn run(
    problem: &mut dyn Problem,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Solution> {
    let mut driver = Driver::new(problem, settings, observer, Diagnosis::Skipped)?;
    let run = driver.solve(driver.problem.structure(), Start::Given)?;
    Ok(driver.finish(run))
}

/// What the stages share.
pub(super) struct Driver<'a> {
    pub problem: &'a mut dyn Problem,
    monitor: Monitor<'a>,
    diagnosis: Diagnosis,
    statistics: Statistics,
    stages: Vec<Stage>,
    origins: usize,
    /// See [`Termination::trail`].
    trail: Vec<Vec<f64>>,
}

impl<'a> Driver<'a> {
    fn new(
        problem: &'a mut dyn Problem,
        settings: &'a Settings,
        observer: &'a mut dyn Observer,
        diagnosis: Diagnosis,
    ) -> Result<Self> {
        let (monitor, statistics) = (Monitor::new(settings, observer)?, Statistics::default());
        let (stages, trail) = Default::default();
        Ok(Self { problem, monitor, diagnosis, statistics, stages, origins: 0, trail })
    }

    /// The plan, and then the diagnosis.
    pub fn solve(&mut self, structure: Structure, start: Start) -> Result<Solution> {
        let run = self.run_plan(structure, start)?;
        match self.diagnose(run)? {
            Finding::Settled(solution) => Ok(solution),
            Finding::Feasible(failed) => self.resume(failed),
        }
    }

    /// Runs stages until the plan has no more, and gives the best of their endings.
    pub fn run_plan(&mut self, mut structure: Structure, start: Start) -> Result<Solution> {
        let settings = self.monitor.settings;
        structure.spares_hessian = !matches!(settings.hessian, Hessian::Auto | Hessian::Exact);
        structure.validate()?;
        // The stages share one symbolic analysis.
        structure.analysis.get_or_insert_default();
        let units = Units::of(&mut counted(self.problem, &mut self.statistics), &structure)?;

        let (mut plan, mut earlier) = (Plan::new(&structure, &units, settings, start), None);
        let (best, stop) = loop {
            let mut end = self.run_stage(&plan)?;
            // Units that the stage has left behind can neither judge it nor help the next.
            if let Some(start) = end.new_origin.take() {
                let is_spent = self.monitor.limit(self.statistics.iterations).is_some();
                if self.origins < MAX_ORIGINS && !is_spent {
                    self.origins += 1;
                    (structure.start, structure.units) = (start, None);
                    (structure.start_shadow_prices, structure.start_bound_prices) = (None, None);
                    return self.run_plan(structure, Start::LastPoint);
                }
                end.status = end.stop.status();
            }
            let limit =
                plan.outcome(&end).and_then(|_| self.monitor.limit(self.statistics.iterations));
            let may_go_on = limit.is_none() && !self.awaits_diagnosis(&end, &structure);
            let problem = &mut counted(self.problem, &mut self.statistics);
            let (goes_on, stop) = (may_go_on && plan.advance(&end, problem)?, end.stop);
            let best = plan.better(earlier, end);
            if !goes_on {
                break (best, limit.unwrap_or(stop));
            }
            earlier = Some(best);
        };

        // An interruption outranks any finding, and a limit outranks a failure.
        let is_cut_short = stop == Stop::Asked
            || best.status == Status::Failed
                && matches!(stop, Stop::IterationLimit | Stop::TimeLimit);
        let status = if is_cut_short { stop.status() } else { best.status };
        let Examination { report, lacks_multipliers, is_unattained, .. } = best.found;
        let mut solution =
            Solution::new(self.problem, status, report, self.statistics, structure, units);
        solution.trail = std::mem::take(&mut self.trail);
        solution.lacks_multipliers = lacks_multipliers;
        solution.is_unattained = is_unattained && status == Status::Optimal;
        Ok(solution)
    }

    /// In a convex region no start is better than another for finding a feasible point, so a first stage that
    /// finds none is not begun again.
    fn awaits_diagnosis(&self, end: &Ending, structure: &Structure) -> bool {
        self.diagnosis == Diagnosis::Made
            && (end.stage.algorithm, end.stage.start) == (Algorithm::PrimalDual, Start::Given)
            && matches!(end.status, Status::Infeasible | Status::Failed)
            && !end.found.report.is_feasible()
            && !structure.is_quadratic_program
            && Tape::of(self.problem, structure, &structure.variables)
                .is_some_and(|tape| Prover::new(tape).proves_region(&structure.constraints))
    }

    /// The plan from where the last run ended, for at most this many more iterations.
    pub fn go_on(&mut self, structure: Structure, iterations: usize) -> Result<Solution> {
        let most = self.monitor.max_iter;
        self.monitor.max_iter = most.min(self.statistics.iterations + iterations);
        let run = self.run_plan(structure, Start::LastPoint);
        self.monitor.max_iter = most;
        run
    }

    /// Runs the stage that the plan has come to.
    fn run_stage(&mut self, plan: &Plan) -> Result<Ending> {
        let settings = self.monitor.settings;
        if !self.stages.is_empty() {
            // The move to another start counts as a step.
            self.statistics.iterations = settings.max_iter.min(self.statistics.iterations + 1);
        }
        let stage = plan.stage(self.statistics.iterations)?;
        self.stages.push(stage);
        if matches!(stage.start, Start::Given | Start::Perturbed) {
            self.trail.clear();
        }

        // Presolve, and reformulate: minimise, with a slack for each row, and with no fixed variables.
        let (structure, working) = (&*plan.structure, plan.working.as_deref());
        let reduction = match plan.presolves(stage)? {
            true => presolve::reduce(
                &mut counted(self.problem, &mut self.statistics),
                structure,
                plan.natural,
            )?,
            false => None,
        };
        let seed = (stage.start == Start::Perturbed).then_some(stage.first_iteration as u64);
        let mut reduction = reduction.as_ref();
        let (mut form, mut first) = loop {
            let mut form = StandardForm::new(
                self.problem,
                structure,
                plan.natural,
                working,
                reduction,
                settings.tol,
            );
            form.statistics = self.statistics;
            match form.first_point(seed) {
                // Ties and new bounds move the start, perhaps to where nothing is defined.
                Err(Error::NotFiniteAtStart { .. }) if reduction.take().is_some() => {}
                first => break (form, first?),
            }
        };

        // Scale. Dual ascent's steps are stated in the user's units.
        if stage.algorithm != Algorithm::DualAscent {
            form.scale(&mut first);
        }

        // Run the method.
        let refinement = Refinement::new(settings, &form, stage);
        let mut termination =
            Termination::new(&mut self.monitor, stage, plan.patience(stage), refinement);
        let (stop, suggestion) = minimize(stage.algorithm, &mut form, first, &mut termination)?;

        // Map back, and judge.
        let (local, report) = termination.report(&mut form, stop)?;
        let is_stuck = stop.is_at_rest() || stop == Stop::Blocked;
        let may_refit = is_stuck && stage.algorithm != Algorithm::DualAscent;
        let may_pass = report.error() <= REDUCED_TOLERANCE;
        let new_origin = local.new_origin(plan.natural, may_pass).filter(|_| may_refit);
        let found = Examination::new(&mut form.counted(), local, report, stop, suggestion)?;

        self.statistics = Statistics { iterations: termination.iterations, ..form.statistics };
        self.statistics.evaluation_time += form.clock.total;
        self.trail.append(&mut termination.trail);
        Ok(Ending { stage, stop, status: found.status(stop, settings.tol), found, new_origin })
    }

    /// Looks for evidence that the problem is infeasible or unbounded, if the run suggests that.
    fn diagnose(&mut self, run: Solution) -> Result<Finding> {
        if self.diagnosis == Diagnosis::Skipped || !explain::is_open(&run) {
            return Ok(Finding::Settled(run));
        }
        self.stages.push(Stage {
            algorithm: Algorithm::Diagnosis,
            start: Start::LastPoint,
            is_rescaled: false,
            first_iteration: self.statistics.iterations,
        });
        explain::examine(self.problem, &mut self.monitor, run, self::run)
    }

    /// Runs the plan again from the feasible point that the diagnosis of a failed run has found.
    fn resume(&mut self, failed: Solution) -> Result<Solution> {
        let structure = Structure {
            start: failed.x().to_vec(),
            start_shadow_prices: None,
            // Giving these keeps the method from moving the start, and losing feasibility.
            start_bound_prices: Some(vec![0.0; failed.x().len()]),
            units: Some(failed.units.clone()),
            ..self.problem.structure()
        };
        let is_gain = |run: &Solution| {
            run.kkt().is_feasible() || !matches!(run.status(), Status::Infeasible | Status::Failed)
        };
        match explain::usable(self.run_plan(structure, Start::FeasiblePoint))?.filter(is_gain) {
            Some(run) => {
                self.diagnose(run).map(|(Finding::Settled(end) | Finding::Feasible(end))| end)
            }
            None => Ok(failed),
        }
    }

    fn finish(self, mut solution: Solution) -> Solution {
        solution.statistics = Statistics { time: self.monitor.elapsed(), ..self.statistics };
        (solution.stages, solution.history) = (self.stages, self.monitor.history);
        solution
    }
}

/// Puts the outer loop over an algorithm's steps.
fn minimize<'a>(
    algorithm: Algorithm,
    form: &mut StandardForm<'a>,
    first: FirstPoint,
    end: &mut Termination<'_, '_, 'a>,
) -> Result<(Stop, Suggestion)> {
    let settings = end.monitor.settings;
    match (algorithm, form.variable_count()) {
        (Algorithm::PrimalDual, _) => outer::run(PrimalDual::new(form, first, settings)?, end),
        (Algorithm::ActiveSet, _) => outer::run(ActiveSet::new(form, first, settings)?, end),
        // With the shortest arrays that hold the variables.
        (Algorithm::Sqp, ..=2) => outer::run(Sqp::<2>::new(form, first), end),
        (Algorithm::Sqp, 3..=4) => outer::run(Sqp::<4>::new(form, first), end),
        (Algorithm::Sqp, 5..=8) => outer::run(Sqp::<8>::new(form, first), end),
        (Algorithm::Sqp, 9..=12) => outer::run(Sqp::<12>::new(form, first), end),
        (Algorithm::Sqp, 13..=20) => outer::run(Sqp::<20>::new(form, first), end),
        (Algorithm::Sqp, _) => outer::run(Sqp::<{ sqp::MAX_VARIABLES }>::new(form, first), end),
        _ => outer::run(Multipliers::new(form, first, end.monitor)?, end),
    }
}
