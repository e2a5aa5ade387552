//! Finite differences on functions that the usual step cannot see.

use karush::unconstrained::minimize;
use karush::{Closures, Status};

use super::assert_close;

/// The statuses and points of a solve and of L-BFGS.
fn both(function: impl Fn(&[f64]) -> f64 + Copy, start: &[f64]) -> [(Status, Vec<f64>); 2] {
    let (solution, minimum) =
        (Closures::minimize(start, function).solve().unwrap(), minimize(function, start).unwrap());
    [(solution.status(), solution.x().to_vec()), (minimum.status, minimum.x)]
}

#[test]
fn a_variable_of_any_size_from_zero() {
    for unit in [1e12, 1e18, 1e-9] {
        let bowl = |x: &[f64]| (x[0] / unit - 3.0).powi(2) + (x[1] - 1.0).cosh();
        for (status, x) in both(bowl, &[0.0, 0.0]) {
            assert_eq!(status, Status::Optimal, "{unit}: {x:?}");
            assert_close(x[0], 3.0 * unit, 1e-5);
        }
    }
}

#[test]
fn a_constraint_that_is_seen_does_not_hide_an_objective_that_is_not() {
    let problem = Closures::minimize([0.0], |x| (x[0] / 1e12 - 3.0).powi(2));
    let solution = problem.constraint("floor", -1.0.., |x| x[0]).solve().unwrap();
    assert!(solution.is_optimal(), "{solution}");
    assert_close(solution.x()[0], 3e12, 1e-5);
}

#[test]
fn an_objective_in_single_precision() {
    for (floor, start) in [(0.0, 0.0), (0.0, 100.0), (5.0, 0.0), (1000.0, 1.0)] {
        let coarse = |x: &[f64]| {
            f64::from(floor + (x[0] as f32 - 3.0).powi(2) + (x[1] as f32 + 2.0).powi(2))
        };
        for (status, x) in both(coarse, &[start; 2]) {
            assert!(
                matches!(status, Status::Optimal | Status::ReducedAccuracy),
                "{floor}, {start}: {status} at {x:?}"
            );
            assert_close(x[0], 3.0, 1e-2);
            assert_close(x[1], -2.0, 1e-2);
        }
    }
}

#[test]
fn a_function_that_is_truly_flat_at_the_start_stays_there() {
    let hinge = |x: &[f64]| 5.0 + (x[0] - 10.0).max(0.0).powi(2);
    for (status, x) in both(hinge, &[0.0]) {
        assert_eq!((status, x), (Status::Optimal, vec![0.0]));
    }
}
