//! The watchdog (Wächter and Biegler 2006). In a curved valley every full step looks bad, though a few
//! in a row are good. So after a run of shortened steps some are taken on trust, and undone if they do
//! not pay.

use super::PrimalDual;
use super::filter::Score;
use super::iterate::Iterate;
use crate::Result;

/// The shortened steps in a row that wake it, and the full steps that it then allows.
const SHORTENED_STEPS: usize = 5;
const TRUSTED_STEPS: usize = 5;
/// Each watch that does not pay doubles the wait for the next, up to this many steps.
const LONGEST_WAIT: usize = 40;

pub(super) struct Watchdog {
    pub shortened_steps: usize,
    wait: usize,
    watch: Option<Watch>,
    /// The iterate to go back to, as one list of numbers.
    saved: Vec<f64>,
}

/// The step from the saved iterate, against which later points are judged.
#[derive(Clone, Copy)]
struct Watch {
    score: Score,
    slope: f64,
    length: f64,
    steps: usize,
}

impl Watchdog {
    pub fn new(iterate: &mut Iterate) -> Self {
        let saved = Vec::with_capacity(iterate.parts().iter().map(|part| part.len()).sum());
        Self { shortened_steps: 0, wait: SHORTENED_STEPS, watch: None, saved }
    }

    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    /// Keeps the present point, as it must when the subproblem changes.
    pub fn stand_down(&mut self) {
        (self.shortened_steps, self.watch) = (0, None);
    }
}

impl PrimalDual<'_, '_> {
    /// Takes the full step in `self.trial` on trust, or goes back to the saved iterate, and returns
    /// the length. Gives `None` when the ordinary search should decide.
    pub(super) fn watch(
        &mut self,
        current: Score,
        trial: Score,
        slope: f64,
        length: f64,
    ) -> Result<Option<f64>> {
        let watch = match self.watchdog.watch {
            Some(watch) => watch,
            None if self.watchdog.shortened_steps >= self.watchdog.wait
                && trial.merit.is_finite()
                && !self.schedule.is_adaptive =>
            {
                self.watchdog.saved.clear();
                self.iterate.parts().iter().for_each(|part| self.watchdog.saved.extend(&**part));
                Watch { score: current, slope, length, steps: 0 }
            }
            None => return Ok(None),
        };
        self.watchdog.stand_down();
        let has_paid = self.filter.accepts(watch.score, trial, watch.slope, watch.length);
        let may_go_on = watch.steps < TRUSTED_STEPS && (trial.merit + trial.violation).is_finite();
        if (has_paid || may_go_on) && self.accept(length)? {
            if has_paid {
                self.watchdog.wait = SHORTENED_STEPS;
                self.filter.record(watch.score, trial, watch.slope, watch.length);
            } else {
                self.watchdog.watch = Some(Watch { steps: watch.steps + 1, ..watch });
            }
        } else {
            self.watchdog.wait = LONGEST_WAIT.min(2 * self.watchdog.wait);
            let values = self.iterate.parts().into_iter().flatten();
            values.zip(&self.watchdog.saved).for_each(|(value, &saved)| *value = saved);
        }
        Ok(Some(length))
    }
}
