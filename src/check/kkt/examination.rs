//! The status of a run. A method says only why it stopped, and what it found is examined here.

use super::activity::ActiveSet;
use super::path::{CANCELLATION, Search};
use super::{Better, Linearization, Report, TOLERANCE, multipliers, second_order};
use crate::check::explanation::Explanation;
use crate::{Problem, Result, Status};

/// The largest KKT error of a point of reduced accuracy.
pub(crate) const REDUCED_TOLERANCE: f64 = 1e-4;
/// A method goes on from a point that the check would not pass at most this often.
pub(crate) const MAX_ESCAPES: usize = 16;
/// A suggested direction is screened this many sizes away, both ways.
const SCREENING: f64 = 3e-2;

/// Why a method stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// By its own measure, it met the tolerance.
    Converged,
    /// No step makes progress.
    Stalled,
    /// No step reduces the violation.
    Blocked,
    /// The iterates or the objective grow without limit.
    RanOff,
    /// Steps of fixed length lead uphill.
    Overshot,
    /// The Lagrangian has no minimum at dual ascent's multipliers.
    NoMinimizer,
    IterationLimit,
    TimeLimit,
    Asked,
}

impl Stop {
    /// Whether the method has nothing more to try, and its point may be the answer.
    pub fn is_at_rest(self) -> bool {
        matches!(self, Self::Converged | Self::Stalled)
    }

    /// The status of a run whose point is not shown to be an optimum.
    pub fn status(self) -> Status {
        match self {
            Self::Converged | Self::Stalled => Status::Failed,
            Self::Blocked => Status::Infeasible,
            Self::RanOff => Status::Unbounded,
            Self::Overshot => Status::Diverged,
            Self::NoMinimizer => Status::LagrangianUnbounded,
            Self::IterationLimit => Status::IterationLimit,
            Self::TimeLimit => Status::TimeLimit,
            Self::Asked => Status::Stopped,
        }
    }
}

/// What a method's own factorisation of a large problem shows, which spares the check another.
pub(crate) enum Suggestion {
    None,
    /// The problem is a convex quadratic program, solved by exact Newton steps.
    Convex,
    /// No direction curves down, and this one curves least.
    Flattest(Vec<f64>),
}

/// Whether the Lagrangian falls along a direction, either way, by more than its slope explains.
fn falls_along(
    problem: &mut dyn Problem,
    local: &Linearization,
    report: &Report,
    direction: &[f64],
) -> Result<bool> {
    let length = SCREENING / local.length(direction);
    for length in [length, -length].into_iter().filter(|length| length.is_finite()) {
        let x = local.moved(direction, length);
        let moves = x.iter().zip(&local.x).zip(&report.terms).filter(|((to, from), _)| to != from);
        let explained: f64 = moves.map(|((to, from), own)| (own.slope * (to - from)).abs()).sum();
        let noise = explained + CANCELLATION * (report.objective.abs() + report.objective_size);
        if local.rise(problem, &report.constraints.shadow_prices, &x)? < -noise {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What is known of the point at which a method stopped.
pub(crate) struct Examination {
    pub report: Report,
    /// The KKT error, or that of the derivatives if it is more.
    pub error: f64,
    /// A feasible point that shows this one to be no optimum.
    pub better: Option<Better>,
    /// Whether the multipliers are so large that they stand in for ones that do not exist.
    pub lacks_multipliers: bool,
    /// Whether the objective only nears its best value as the point runs off.
    pub is_unattained: bool,
}

impl Examination {
    /// Only a point that could be called optimal is examined beyond first order.
    pub fn new(
        problem: &mut dyn Problem,
        local: Linearization,
        report: Report,
        stop: Stop,
        suggestion: Suggestion,
    ) -> Result<Self> {
        let (error, is_unattained) = (report.error(), local.scales.is_unattained);
        let mut this =
            Self { error, report, better: None, lacks_multipliers: false, is_unattained };
        if !stop.is_at_rest() || this.error > REDUCED_TOLERANCE {
            return Ok(this);
        }
        let noise = local.derivative_error(problem, &this.report)?;
        this.error = this.error.max(noise);
        if multipliers::diverge(&local, &this.report) {
            match multipliers::moderate(&local)? {
                Some(report) if report.error() <= this.error => this.report = report,
                other => this.lacks_multipliers = other.is_none(),
            }
        }
        let mut hint = match suggestion {
            Suggestion::None => None,
            Suggestion::Flattest(way) if falls_along(problem, &local, &this.report, &way)? => {
                Some(way)
            }
            _ => return Ok(this),
        };
        let set = ActiveSet::new(&local, &this.report, true);
        let mut search = Search::new(problem, &set, noise)?;
        if hint.is_none() && !search.spans_all() && local.structure.exact_hessian().is_some() {
            hint = second_order::negative_curvature(search.problem, &set)?;
        }
        this.better = search.better_point(hint)?.0;
        Ok(this)
    }

    /// Whether the point passes every test of first order.
    pub fn is_stationary(&self) -> bool {
        self.report.is_stationary()
    }

    /// `tol` is the user's setting.
    pub fn status(&self, stop: Stop, tol: f64) -> Status {
        // A run that stalled has only the check's word for it, so that must meet `tol` itself.
        let is_met =
            self.report.has_negligible_slope && (stop == Stop::Converged || self.error <= tol);
        match self.error {
            _ if !stop.is_at_rest() || self.better.is_some() => stop.status(),
            error if error <= TOLERANCE && is_met => Status::Optimal,
            error if error <= REDUCED_TOLERANCE => Status::ReducedAccuracy,
            _ => stop.status(),
        }
    }
}

impl Status {
    /// What remains of a run's status after a search for evidence that there is no optimum.
    pub(crate) fn given(self, evidence: Option<&Explanation>, is_late: bool) -> Self {
        match (evidence, self) {
            (Some(Explanation::Conflict(_)), _) => Self::Infeasible,
            (Some(Explanation::Ray(_) | Explanation::Divergence(_)), _) => Self::Unbounded,
            (None, Self::Infeasible | Self::Unbounded) if is_late => Self::TimeLimit,
            (None, Self::Infeasible | Self::Unbounded) => Self::Failed,
            (None, _) => self,
        }
    }
}
