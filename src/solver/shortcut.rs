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

/// Gives the end of the solve, or `None` if the shortcut led nowhere or to a saddle.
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
    let mut steps = 0;
    let end = loop {
        let progress = inner.measure();
        let is_hopeful = referee.steps_without_headway() < PATIENCE && steps < MAX_STEPS;
        match referee.judge(inner.position(), &progress)? {
            None if is_hopeful && inner.step()? => referee.count_step(true),
            None | Some(Status::Failed | Status::Unbounded) => break referee.limit(),
            Some(Status::Optimal) if inner.may_be_saddle()? => {
                referee.doubt_best();
                break referee.limit();
            }
            verdict => break verdict,
        }
        // Each step moves the multipliers too.
        inner.position().0.statistics.outer_iterations += 1;
        steps += 1;
    };
    if end.is_none() && steps > 0 {
        // The move back to the start.
        referee.count_step(true);
    }
    let position = inner.position();
    end.map(|status| referee.conclude(position, status)).transpose()
}
