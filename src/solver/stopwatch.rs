//! The time spent in a part of the solver that runs many times.

use std::time::{Duration, Instant};

/// Reading the clock costs as much as a small problem's functions do. So after a run shorter than
/// this, the next ones are counted at its length instead of being timed.
const SHORT: Duration = Duration::from_micros(2);
const UNTIMED_RUNS: u32 = 31;

#[derive(Default)]
pub(super) struct Stopwatch {
    pub total: Duration,
    last: Duration,
    untimed: u32,
}

impl Stopwatch {
    pub fn start(&self) -> Option<Instant> {
        (self.untimed == 0).then(Instant::now)
    }

    pub fn stop(&mut self, began: Option<Instant>) {
        if let Some(began) = began {
            self.last = began.elapsed();
            self.untimed = if self.last < SHORT { UNTIMED_RUNS } else { 0 };
        } else {
            self.untimed -= 1;
        }
        self.total += self.last;
    }
}
