//! LDLᵀ by dense panels, on faer's supernodes and dense kernels.
//!
//! faer's own driver shares out only the work inside one block, which leaves a second thread idle
//! on most problems. Here threads take whole panels, and wait only for those that they depend on.

mod numeric;
mod panels;
mod product;
mod schedule;
mod substitution;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use numeric::Worker;
pub(super) use panels::Panels;
use schedule::Schedule;
use substitution::Share;

use crate::numeric::sparse::Pattern;

pub(super) struct SupernodalFactor {
    /// Each panel column by column, with `D` on its diagonal.
    values: Vec<f64>,
    schedule: Schedule,
    workers: Vec<Worker>,
    shares: Vec<Share>,
}

impl SupernodalFactor {
    pub fn new(panels: &Panels, threads: usize) -> Self {
        let schedule = Schedule::new(panels, threads);
        Self {
            values: vec![0.0; panels.value_count()],
            workers: (0..threads).map(|_| Worker::new(panels)).collect(),
            shares: Share::deal(panels, &schedule, threads),
            schedule,
        }
    }

    /// The number of negative eigenvalues, or `None` at a zero pivot. The matrix is a lower triangle.
    pub fn factorize(&mut self, panels: &Panels, matrix: (&Pattern, &[f64])) -> Option<usize> {
        let queue = Mutex::new(self.schedule.queue(panels, &mut self.values));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let finished: Vec<_> = panels.list.iter().map(|_| OnceLock::new()).collect();
        let negatives = AtomicUsize::new(0);
        let failure = OnceLock::new();
        on_threads(&mut self.workers, |worker| {
            while let Some((run, mut values)) = next() {
                let mut count = 0;
                for index in run {
                    let own = values.split_off_mut(..panels.list[index].len()).unwrap_or_default();
                    match worker.factorize(panels, index, matrix, &finished, own) {
                        Some(found) => count += found,
                        None => _ = failure.set(()),
                    }
                    // Even a failed panel is handed on, since another thread may be waiting for it.
                    _ = finished[index].set(&*own);
                }
                negatives.fetch_add(count, Ordering::Relaxed);
            }
        });
        failure.get().is_none().then(|| negatives.into_inner())
    }

    /// Shows each column's rows and values, from the diagonal down.
    pub fn visit_columns(&self, panels: &Panels, mut visit: impl FnMut(&[u32], &[f64])) {
        for panel in &panels.list {
            let rows = panels.rows(panel);
            for (k, column) in self.values[panel.values()].chunks_exact(rows.len()).enumerate() {
                visit(&rows[k..], &column[k..]);
            }
        }
    }

    pub fn solve(&mut self, panels: &Panels, x: &mut [f64]) {
        substitution::solve(panels, &self.values, &mut self.shares, x);
    }
}

/// Runs `job` on every item at once: the first on this thread, and the rest on rayon's.
fn on_threads<T: Send>(items: &mut [T], job: impl Fn(&mut T) + Sync) {
    #[cfg(feature = "threads")]
    if let [first, rest @ ..] = items
        && !rest.is_empty()
    {
        return rayon::in_place_scope(|scope| {
            rest.iter_mut().for_each(|item| scope.spawn(|_| job(item)));
            job(first);
        });
    }
    items.iter_mut().for_each(job);
}
