//! Whole runs on exact gradients, and the ways that they end.

use std::ops::ControlFlow;
use std::time::Duration;

use approx::assert_relative_eq;
use karush::gradient::{GradientDescent, Rule, Schedule, minimize};
use karush::unconstrained::{Direction, Minimizer, with_gradient};
use karush::{Iteration, LineSearch, Settings, Status};

use super::steps::{FIFTH_POINTS, START, quartic};
use super::{Regression, bowl, recorded};
use crate::support::{assert_all_near, assert_refused};

#[test]
fn a_run_takes_the_worked_steps() {
    for (rule, expected) in FIFTH_POINTS {
        let method = GradientDescent::new(rule).settings(recorded(5));
        let minimum = method.minimize(with_gradient(quartic), START).unwrap();
        assert_eq!(minimum.status, Status::IterationLimit);
        assert_relative_eq!(minimum.x[..], expected[..], max_relative = 1e-12, epsilon = 0.0);
        assert_eq!(minimum.history.len(), 6);
    }
}

#[test]
fn every_rule_solves_least_squares() {
    let data = Regression::random(30, 4, 1);
    let fading = Schedule::Exponential { factor: 0.99 };
    for (rule, _) in FIFTH_POINTS {
        let update = match rule {
            Rule::AdaGrad { .. } => rule.rate(0.5),
            Rule::AdaDelta { .. } => rule.schedule(Schedule::Exponential { factor: 0.999 }),
            Rule::RmsProp { .. } => rule.rate(0.05).schedule(fading),
            _ => rule.rate(0.02),
        };
        let minimum = minimize(data.objective(), [0.0; 4], update).unwrap();
        assert!(minimum.is_optimal(), "{rule:?}: {minimum}");
        assert_all_near(&minimum.x, &data.solution(), 1e-8);
    }
}

#[test]
fn searched_steps_need_no_rate() {
    let data = Regression::random(30, 4, 1);
    for search in [LineSearch::Exact, LineSearch::Armijo, LineSearch::StrongWolfe] {
        let method = Minimizer::new(Direction::Steepest).line_search(search);
        assert_all_near(
            &method.minimize(data.objective(), [0.0; 4]).unwrap().x,
            &data.solution(),
            1e-8,
        );
    }
}

#[test]
fn a_long_step_diverges_and_keeps_the_best_point() {
    // Just past 2/L the growth is too slow to overflow; far past it, one step overflows.
    for rate in [0.20001, 0.3, 1e308] {
        for rule in [Rule::DESCENT, Rule::NESTEROV, Rule::CONVEX_NESTEROV] {
            let minimum = minimize(bowl(&[10.0]), [1.0], rule.rate(rate)).unwrap();
            assert_eq!((minimum.status, &minimum.x[..]), (Status::Diverged, &[1.0][..]));
            assert_eq!(minimum.objective, 5.0);
            assert!(minimum.to_string().contains("smaller step"));
        }
    }
    let undefined = minimize(|x: &[f64]| x[0] - x[0].ln(), [3.0], Rule::DESCENT.rate(9.0));
    assert_eq!(undefined.unwrap().status, Status::Diverged);
}

#[test]
fn a_plateau_above_the_start_is_not_optimal() {
    let well = |x: &[f64]| -(-x[0] * x[0]).exp();
    let minimum = minimize(well, [0.5], Rule::DESCENT.rate(100.0)).unwrap();
    assert_eq!((minimum.status, minimum.x[0]), (Status::Diverged, 0.5));
}

#[test]
fn a_fall_without_end_is_unbounded() {
    let minimum = minimize(bowl(&[-1.0]), [1.0], Rule::DESCENT.rate(0.5)).unwrap();
    assert_eq!(minimum.status, Status::Unbounded);
    assert!(minimum.objective.is_finite());
}

#[test]
fn small_units_do_not_pass_for_an_optimum_but_an_optimal_start_does() {
    let slow = minimize(bowl(&[1e-9]), [1.0], Rule::DESCENT).unwrap();
    assert_eq!(slow.status, Status::IterationLimit);
    let data = Regression::random(30, 4, 1);
    for rule in [Rule::DESCENT, Rule::ADAM] {
        let minimum = minimize(data.objective(), data.solution(), rule).unwrap();
        assert!(minimum.is_optimal() && minimum.statistics.iterations < 100, "{minimum}");
    }
}

#[test]
fn a_start_near_the_optimum_converges_though_its_values_are_noise() {
    // Expanded, (x − 30.1)² loses its last 13 digits to cancellation.
    let expanded = || {
        with_gradient(|x, gradient| {
            gradient[0] = 2.0 * x[0] - 60.2;
            x[0] * x[0] - 60.2 * x[0] + 906.01
        })
    };
    for k in 1..20 {
        let start = [30.1 + 2e-8 * f64::from(k)];
        let plain = minimize(expanded(), start, Rule::DESCENT.rate(0.1)).unwrap();
        let proximal =
            karush::proximal::minimize(expanded(), karush::proximal::Zero, start).unwrap();
        assert!(plain.is_optimal() && proximal.is_optimal(), "{plain}\n{proximal}");
    }
}

#[test]
fn limits_observers_and_a_small_decrease_end_a_run() {
    let method = GradientDescent::new(Rule::DESCENT.rate(0.5));
    let at_three = |now: &Iteration| match now.number {
        3 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let stopped = method.minimize_observed(bowl(&[1.0]), [8.0], at_three).unwrap();
    assert_eq!((stopped.status, stopped.x[0]), (Status::Stopped, 1.0));

    let hurried =
        method.clone().settings(Settings { max_time: Some(Duration::ZERO), ..recorded(9) });
    assert_eq!(hurried.minimize(bowl(&[1.0]), [8.0]).unwrap().status, Status::TimeLimit);

    // The values are 32, 8, 2, 0.5, 0.125 and 0.03125.
    let slow = method.stop_on_small_decrease(1.0, 2).minimize(bowl(&[1.0]), [8.0]).unwrap();
    assert_eq!((slow.status, slow.objective), (Status::Stopped, 0.03125));
}

#[test]
fn a_sweep_ranks_the_rates() {
    let method = GradientDescent::new(Rule::DESCENT);
    let sweep = method.sweep([1e-4, 0.05, 0.18, 0.25], bowl(&[1.0, 10.0]), [1.0, 1.0]).unwrap();
    let statuses: Vec<_> = sweep.runs.iter().map(|(_, run)| run.status).collect();
    assert_eq!(
        statuses,
        [Status::IterationLimit, Status::Optimal, Status::Optimal, Status::Diverged]
    );
    assert_eq!(sweep.best().unwrap().0, 0.18);
    assert_eq!(sweep.runs[0].1.history.len(), 3001);
    let table = sweep.to_string();
    assert!(table.lines().any(|line| line.contains("1.80e-1") && line.contains("best")), "{table}");
    assert!(method.sweep([1.0], bowl(&[10.0]), [1.0]).unwrap().best().is_none());
}

#[test]
fn bad_input_is_refused() {
    let method = GradientDescent::new(Rule::ADAM);
    assert_refused(method.minimize(bowl(&[1.0]), [f64::NAN]), &["x[0]", "NaN"]);
    assert_refused(
        method.minimize(|x: &[f64]| (-x[0] * x[0]).ln(), [-1.0]),
        &["objective is not finite"],
    );
    assert_refused(method.minimize(|_: &[f64]| Err::<f64, _>("no data"), [0.0]), &["no data"]);
    assert_refused(method.sweep([0.1, -1.0], bowl(&[1.0]), [1.0]), &["rate", "-1"]);
    let impatient = method.stop_on_small_decrease(1.0, 0);
    assert_refused(impatient.minimize(bowl(&[1.0]), [1.0]), &["patience"]);
}
