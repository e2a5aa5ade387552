//! What every method does once per iteration: keep the history, call the observer, apply the limits.

use std::time::{Duration, Instant};

use crate::kkt::TOLERANCE;
use crate::{History, Iteration, Method, Observer, Result, Settings, Snapshot, Status};

/// The largest KKT error of a point of reduced accuracy.
pub(crate) const REDUCED_TOLERANCE: f64 = 1e-4;
/// A feasible point is diverging once its objective or a variable passes this.
pub(crate) const DIVERGENCE: f64 = 1e20;
/// Finite differences cannot be asked for a gradient below this multiple of their error.
pub(crate) const ERROR_MARGIN: f64 = 3.0;

pub(crate) struct Monitor<'a> {
    pub settings: &'a Settings,
    observer: &'a mut dyn Observer,
    began: Instant,
    /// The time of the last observation, if anything reads it.
    elapsed: Option<Duration>,
    kept: History,
    pub history: Vec<Snapshot>,
}

impl<'a> Monitor<'a> {
    /// Validates the settings and starts the clock.
    pub fn new(settings: &'a Settings, observer: &'a mut dyn Observer) -> Result<Self> {
        settings.validate()?;
        let kept = match (settings.history, settings.method) {
            (History::Off, Method::DualAscent) => History::Values,
            (asked, _) => asked,
        };
        let is_timed = observer.reads_time() || settings.max_time.is_some();
        let (began, elapsed) = (Instant::now(), is_timed.then_some(Duration::ZERO));
        Ok(Self { settings, observer, began, elapsed, kept, history: Vec::new() })
    }

    /// Shows an iteration, with its time filled in. Returns whether the observer asks to stop.
    #[inline(always)]
    pub fn observe(&mut self, mut now: Iteration) -> bool {
        if let Some(elapsed) = &mut self.elapsed {
            *elapsed = self.began.elapsed();
            now.elapsed = *elapsed;
        }
        self.kept.record(&now, &mut self.history);
        self.observer.observe(&now).is_break()
    }

    /// The limit that the run had reached when it was last observed, if any.
    pub fn limit(&self, iterations: usize) -> Option<Status> {
        if iterations >= self.settings.max_iter {
            return Some(Status::IterationLimit);
        }
        let is_late = self.settings.max_time.is_some_and(|limit| self.elapsed >= Some(limit));
        is_late.then_some(Status::TimeLimit)
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(self.settings.max_time?)
    }
}

impl Status {
    /// What a run that ended with this status may claim, given the KKT error of its point.
    pub(crate) fn given_error(self, error: f64) -> Self {
        match self {
            Self::Optimal if error <= TOLERANCE => self,
            Self::Optimal | Self::Failed if error <= REDUCED_TOLERANCE => Self::ReducedAccuracy,
            Self::Optimal => Self::Failed,
            _ => self,
        }
    }
}
