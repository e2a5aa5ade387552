//! Active-set steps, tried before the barrier. They are quick where they work and have no answer to
//! trouble: at the first sign of it, the barrier method takes the problem from its start.

use super::outer::{Position, Progress};
use super::referee::Referee;
use crate::kkt::Report;
use crate::linalg::with_simd;
use crate::{Result, Status};

/// A shortcut that makes no clear progress in this many steps is given up, as is one that takes the
/// second many in all.
const PATIENCE: usize = 30;
const MAX_STEPS: usize = 300;

/// Moves the point and the multipliers together.
pub(super) trait Shortcut<'a> {
    fn position(&mut self) -> Position<'_, 'a>;

    fn measure(&mut self) -> Progress;

    /// Returns false to give up.
    fn step(&mut self) -> Result<bool>;

    /// Whether the present KKT point may be no minimum.
    fn may_be_saddle(&mut self) -> Result<bool>;
}

/// Gives the end of the solve, or `None` if the shortcut led nowhere.
pub(super) fn attempt<'a>(
    inner: &mut impl Shortcut<'a>,
    referee: &mut Referee,
) -> Result<Option<(Status, Report)>> {
    with_simd(
        #[inline(always)]
        || iterate(inner, referee),
    )
}

#[inline(always)]
fn iterate<'a>(
    inner: &mut impl Shortcut<'a>,
    referee: &mut Referee,
) -> Result<Option<(Status, Report)>> {
    for steps in 0.. {
        let progress = inner.measure();
        match referee.judge(inner.position(), &progress)? {
            None if referee.steps_without_headway() < PATIENCE && steps < MAX_STEPS && inner.step()? => {
                referee.count_step(true);
            }
            None | Some(Status::Failed | Status::Unbounded) if referee.has_time() => break,
            Some(Status::Optimal) if referee.has_time() && inner.may_be_saddle()? => {
                referee.forget_best();
                break;
            }
            verdict => {
                let status = verdict.unwrap_or(Status::Failed);
                return referee.conclude(inner.position(), status).map(Some);
            }
        }
    }
    referee.begin_again();
    Ok(None)
}
