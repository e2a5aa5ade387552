//! The plan of a solve: which algorithm begins, and which stage follows on each outcome.

use std::borrow::Cow;
use std::sync::Arc;

use Outcome::{Beaten, Blocked, GaveWay, Lost, Outgrown};
use Rescaling::{Keep, Refit, Swap};

use super::explain::BEYOND_ROUNDING;
use super::termination::Patience;
use crate::check::kkt::{Examination, MAX_ESCAPES, Report, Stop, TOLERANCE};
use crate::methods::sqp;
use crate::problem::units::Units;
use crate::{
    Algorithm, Bounds, Hessian, Method, Problem, Result, Settings, Stage, Start, Status, Structure,
};

/// The first rule for an outcome that has not been used up gives the next stage. With none, the best
/// ending so far is the answer. `notes/architecture.md` has what each rule gains.
const RULES: [Rule; 5] = [
    Rule { after: GaveWay, start: None, units: Keep, most: usize::MAX },
    Rule { after: Beaten, start: Some(Start::BetterPoint), units: Keep, most: MAX_ESCAPES },
    Rule { after: Outgrown, start: Some(Start::LastPoint), units: Refit, most: 4 },
    Rule { after: Lost, start: Some(Start::Perturbed), units: Swap, most: 6 },
    Rule { after: Blocked, start: Some(Start::Perturbed), units: Swap, most: 1 },
];

/// Active-set steps are quick where they work, and have no answer to trouble. Newton's must gain at once,
/// and can cycle.
const FOR_SQP: Patience = Patience { failures: 1, slow_steps: 30, steps: 300 };
const FOR_ACTIVE_SET: Patience = Patience { slow_steps: 4, steps: 30, ..FOR_SQP };
/// Other methods recover from a failed step. On a nonconvex problem the first steps decide where a run
/// ends up, so one that crawls does better to begin again, while the plan allows that.
const ORDINARY: Patience = Patience { failures: 8, slow_steps: 400, steps: usize::MAX };

/// An objective this far below its size at the start has left its unit behind.
const SHRUNK: f64 = 1e-9;

struct Rule {
    after: Outcome,
    /// `None` is where the last stage began.
    start: Option<Start>,
    units: Rescaling,
    most: usize,
}

/// How a stage can end without settling the solve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    /// The check found a better point, as beside a saddle.
    Beaten,
    /// Active-set steps stalled or diverged.
    GaveWay,
    /// The units no longer suit the point: it is huge but a bound may yet stop it, its objective has all
    /// but vanished, they hide a gap or a violation, or a large problem has stalled just short.
    Outgrown,
    /// There is no answer, or only one that curved constraints may have trapped.
    Lost,
    /// A large problem is locally infeasible. Each new start costs a whole solve, and few end elsewhere.
    Blocked,
}

/// What becomes of the working units.
enum Rescaling {
    Keep,
    /// From the user's to the natural ones, or back.
    Swap,
    /// To those that the last point suggests.
    Refit,
}

/// How a stage ended.
pub(super) struct Ending {
    pub stage: Stage,
    pub stop: Stop,
    pub found: Examination,
    pub status: Status,
    /// Where to begin as if the user had started there, if the natural units no longer fit.
    pub new_origin: Option<Vec<f64>>,
}

/// How far a solve has come through the [`RULES`], and what its next stage is given.
pub(super) struct Plan<'a> {
    settings: &'a Settings,
    given: &'a Structure,
    pub natural: &'a Arc<Units>,
    /// The problem, with the next stage's start.
    pub structure: Cow<'a, Structure>,
    /// The units to work in, unless they are the user's.
    pub working: Option<Arc<Units>>,
    start: Start,
    last: Option<Outcome>,
    uses: [usize; RULES.len()],
}

impl<'a> Plan<'a> {
    /// It begins in the user's units if they are ordinary.
    pub fn new(
        given: &'a Structure,
        natural: &'a Arc<Units>,
        settings: &'a Settings,
        start: Start,
    ) -> Self {
        let working = match &given.factors {
            _ if settings.method == Method::DualAscent => None,
            Some(factors) => Some(natural.overridden(factors).into()),
            None => (!natural.are_ordinary()).then(|| natural.clone()),
        };
        let structure = Cow::Borrowed(given);
        Self { settings, given, natural, structure, working, start, last: None, uses: [0; _] }
    }

    /// The next stage.
    pub fn stage(&self, first_iteration: usize) -> Result<Stage> {
        let (given, hessian) = (self.given, self.settings.hessian);
        let n = (0..given.variables.len()).filter(|&j| given.is_free(j)).count();
        let m = (0..given.constraints.len()).filter(|&i| given.is_limited(i)).count();
        let (is_exact, is_warm) = (hessian.is_exact(given)?, given.start_bound_prices.is_some());
        let suits_sqp = matches!(hessian, Hessian::Auto | Hessian::QuasiNewton)
            && n <= sqp::MAX_VARIABLES
            && m <= sqp::MAX_ROWS;
        let algorithm = match (self.settings.method, self.last) {
            (Method::DualAscent, _) => Algorithm::DualAscent,
            (Method::Multipliers, _) => Algorithm::Multipliers,
            // With only bounds, L-BFGS needs no barrier and nothing to factor.
            _ if !is_exact && m == 0 && hessian.is_limited(n) => Algorithm::Multipliers,
            (_, None) if is_exact && is_warm => Algorithm::ActiveSet,
            (_, last) if !is_exact && suits_sqp && last != Some(GaveWay) => Algorithm::Sqp,
            _ => Algorithm::PrimalDual,
        };
        let is_rescaled = self.working.is_some();
        Ok(Stage { algorithm, start: self.start, is_rescaled, first_iteration })
    }

    /// Only a first, cold stage is presolved, so any that follows sees the whole problem. A small problem
    /// would gain no time, and keeps the iterates and the even multipliers of the problem as written.
    pub fn presolves(&self, stage: Stage) -> Result<bool> {
        let is_cold =
            self.given.start_shadow_prices.is_none() && self.given.start_bound_prices.is_none();
        Ok((stage.algorithm, stage.start) == (Algorithm::PrimalDual, Start::Given)
            && is_cold
            && !self.natural.are_few()
            && self.settings.hessian.is_exact(self.given)?)
    }

    pub fn patience(&self, stage: Stage) -> Patience {
        // Where there are no bounds at all, every step descends.
        let mut bounds = self.given.variables.iter().chain(&self.given.constraints);
        let may_restart = !self.given.is_quadratic_program
            && self.rule(Lost).is_some()
            && bounds.any(|&bounds| bounds != Bounds::FREE);
        match stage.algorithm {
            Algorithm::Sqp => FOR_SQP,
            Algorithm::ActiveSet => FOR_ACTIVE_SET,
            Algorithm::PrimalDual if may_restart => ORDINARY,
            _ => Patience { slow_steps: usize::MAX, ..ORDINARY },
        }
    }

    /// `None` if the ending settles the solve.
    pub fn outcome(&self, end: &Ending) -> Option<Outcome> {
        let Report { variables, objective, absolute, relative, .. } = &end.found.report;
        let is_stalled = end.stop == Stop::Stalled && end.status != Status::Optimal;
        let size = end.found.report.objective_size.min(objective.abs());
        let may_refit = end.found.report.is_feasible() && end.stage.start != Start::LastPoint;
        let has_shrunk = may_refit && size < SHRUNK * self.natural.objective;
        // Units fitted to a huge start can hide a gap, or a violation, that shows in the user's own numbers.
        let is_coarse = absolute.complementarity > TOLERANCE * objective.abs().max(1.0)
            || absolute.feasibility > TOLERANCE && relative.feasibility > BEYOND_ROUNDING;

        // A start that had to be moved, for the problem to be defined, says nothing of sizes.
        let is_guessed = || {
            self.given.units.is_none()
                && self.natural.origin != self.given.within_bounds(&self.given.start)
        };

        match end.status {
            _ if is_stalled && end.stage.algorithm.is_active_set() => Some(GaveWay),
            _ if end.found.better.is_some() => Some(Beaten),
            // Its steps are stated in the user's units, so it has no others to try.
            _ if end.stage.algorithm == Algorithm::DualAscent => None,
            Status::Unbounded => {
                (!self.natural.has_diverged(self.given, &variables.values, *objective))
                    .then_some(Outgrown)
            }
            Status::Failed | Status::ReducedAccuracy if has_shrunk => Some(Outgrown),
            Status::Optimal if may_refit && end.stage.is_rescaled && is_coarse => Some(Outgrown),
            Status::Optimal if has_shrunk && is_guessed() => Some(Outgrown),
            Status::ReducedAccuracy if self.natural.are_few() => Some(Lost),
            Status::ReducedAccuracy if may_refit && !self.given.is_quadratic_program => {
                Some(Outgrown)
            }
            Status::Infeasible if self.given.is_quadratic_program => None,
            Status::Infeasible => Some(if self.natural.are_few() { Lost } else { Blocked }),
            Status::Failed => Some(Lost),
            _ => None,
        }
    }

    /// Moves on to the stage that follows an ending. Returns whether there is one.
    pub fn advance(&mut self, end: &Ending, problem: &mut dyn Problem) -> Result<bool> {
        self.last = self.outcome(end);
        let Some(place) = self.last.and_then(|outcome| self.rule(outcome)) else {
            return Ok(false);
        };
        let (rule, report) = (&RULES[place], &end.found.report);
        self.uses[place] += 1;
        self.start = rule.start.unwrap_or(self.start);
        match rule.start {
            None => {}
            Some(Start::Perturbed) => {
                self.structure = Cow::Borrowed(self.given);
                // A warm start's multipliers may be what trapped the last stage.
                if self.given.start_shadow_prices.is_some() {
                    let cold = self.structure.to_mut();
                    (cold.start_shadow_prices, cold.start_bound_prices) = (None, None);
                }
            }
            Some(_) => {
                let x =
                    end.found.better.as_ref().map_or(&report.variables.values, |better| &better.x);
                self.structure.to_mut().start_at(x, report);
            }
        }
        self.working = match rule.units {
            Keep => self.working.take(),
            Swap => self.working.take().xor(Some(self.natural.clone())),
            Refit => Some(Units::fit(problem, self.given, &self.structure.start)?.into()),
        };
        Ok(true)
    }

    /// The more useful of two endings, and the earlier if they tie.
    pub fn better(&self, earlier: Option<Ending>, later: Ending) -> Ending {
        let rank = |Ending { found, status, .. }: &Ending| match status {
            Status::Optimal => (0, found.error),
            Status::ReducedAccuracy => (1, found.error),
            Status::Unbounded => (2, -found.report.objective.abs()),
            _ if found.report.is_feasible() => {
                (3, self.given.sense.sign() * found.report.objective)
            }
            Status::Infeasible => (4, found.report.relative.feasibility),
            _ => (5, found.report.relative.feasibility),
        };
        earlier.filter(|earlier| !(rank(&later) < rank(earlier))).unwrap_or(later)
    }

    fn rule(&self, outcome: Outcome) -> Option<usize> {
        RULES
            .iter()
            .zip(self.uses)
            .position(|(rule, uses)| rule.after == outcome && uses < rule.most)
    }
}
