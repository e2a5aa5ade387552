//! Every claim is true, in any units.

mod differences;
mod generated;
mod no_optimum;
mod optima;
mod points;
mod saddles;
mod starts;

/// Within `tolerance` of the expected value's own size.
#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    approx::assert_relative_eq!(found, expected, epsilon = 0.0, max_relative = tolerance);
}
