//! The active-set steps that small problems with no Hessian, and warm starts, try before the barrier.

use std::ops::ControlFlow;

use karush::{Closures, Hessian, Iteration, Model, Settings, Solution, Status, sum};
use proptest::prelude::*;

use crate::support::{assert_all_near, assert_near, optimum, seeded, uniform, uniform_vector};

fn without_hessian() -> Settings {
    Settings { hessian: Hessian::QuasiNewton, ..Settings::default() }
}

/// Only the barrier method factorises when there is no Hessian.
#[track_caller]
fn by_active_set(solution: Solution) -> Solution {
    assert!(solution.is_optimal(), "{solution}");
    assert_eq!(solution.statistics().factorizations, 0, "the barrier took over");
    solution
}

/// Strictly convex, with every kind of limit, and feasible at zero.
fn convex(seed: u64, n: usize) -> Model {
    let (model, random) = (Model::new(), &mut fastrand::Rng::with_seed(seed));
    let x = model.variables("x", n).bounds(-0.5..=1.0).start(uniform_vector(random, n, -1.0, 1.0));
    let pull = model.parameter("pull", 1.0);
    model.minimize(sum(x.iter().map(|x| (x - pull * uniform(random, -2.0, 2.0)).cosh())));
    let mut plane = || sum(x.iter().map(|x| uniform(random, -1.0, 1.0) * x));
    model.constraints("equal", (0..n / 4).map(|_| plane().eq(0.0)));
    model.constraints("above", (0..n / 2).map(|_| plane().ge(-0.3)));
    model.constraints("slab", (0..n / 4).map(|_| plane().between(-0.2, 0.4)));
    model.constraint("ball", x.dot(&x).le(0.3 * n as f64));
    model
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn they_agree_with_the_barrier_at_every_size(seed: u64, n in 1..=32usize) {
        let model = convex(seed, n);
        let found = by_active_set(model.solve_with(&without_hessian()).unwrap());
        let expected = optimum(&model);
        assert_near(found.objective(), expected.objective(), 1e-7);
        assert_all_near(found.x(), expected.x(), 1e-4);
    }

    #[test]
    fn a_warm_start_reaches_the_cold_answer_after_any_change(seed: u64, n in 1..60usize, pull in -2.0..3.0) {
        let model = convex(seed, n);
        let before = optimum(&model);
        model.set_parameter("pull", pull).unwrap();
        let cold = optimum(&model);
        model.start_from(&before);
        let warm = optimum(&model);
        assert_near(warm.objective(), cold.objective(), 1e-7);
        assert_all_near(warm.x(), cold.x(), 1e-4);
    }
}

#[test]
fn repeated_and_surplus_equalities_need_no_barrier() {
    let mut problem = Closures::minimize([3.0, -1.0], |x| x[0].exp() + x[1])
        .constraint("sum", 2.0, |x| x[0] + x[1])
        .constraint("again", 4.0, |x| 2.0 * (x[0] + x[1]))
        .constraint("level", 0.0, |x| x[0] - x[1])
        .constraint("implied", 1.0, |x| x[0]);
    assert_all_near(by_active_set(problem.solve().unwrap()).x(), &[1.0, 1.0], 1e-8);
}

#[test]
fn a_linearisation_with_no_solution_is_relaxed() {
    // At the start, the tangent of x² reaches 4 only beyond the upper bound.
    let mut problem =
        Closures::minimize([0.3], |x| x[0])
            .bounds([0.0..=3.0])
            .constraint("square", 4.0.., |x| x[0] * x[0]);
    let solution = by_active_set(problem.solve().unwrap());
    assert_near(solution.x()[0], 2.0, 1e-8);
    assert_near(solution.multiplier("square").unwrap(), 0.25, 1e-6);
}

#[test]
fn a_saddle_on_a_bound_that_does_not_press_is_left() {
    // The first step lands on x = 0, where the slope in x vanishes and the curvature is negative.
    let valley = |x: &[f64]| x[0] * x[1] * x[1] + (x[0] * x[0] - 1.0).powi(2) + x[1] * x[1];
    let solution = Closures::minimize([0.02, 1.0], valley).bounds([0.0..=5.0, -5.0..=5.0]).solve();
    assert_all_near(solution.unwrap().x(), &[1.0, 0.0], 1e-6);
}

#[test]
fn a_saddle_is_seen_after_a_steep_start_beside_a_stiff_variable_and_at_zero() {
    type Case = (fn(&[f64]) -> f64, &'static [f64], f64);
    let cases: [Case; 3] = [
        (|x| x[0].powi(4) + x[0] * x[0] + (x[1] * x[1] - 1.0).powi(2), &[300.0, 0.0], 0.0),
        (|x| 1e6 * x[0] * x[0] + (x[1] * x[1] - 1.0).powi(2), &[1.0, 0.0], 0.0),
        (
            |x| (x[0] - 1.0).powi(2) + x[1] * x[2] + x[1].powi(4) + x[2].powi(4),
            &[0.0, 1.0, 1.0],
            -0.125,
        ),
    ];
    for (function, start, least) in cases {
        assert_near(Closures::minimize(start, function).solve().unwrap().objective(), least, 1e-8);
    }
}

#[test]
fn a_step_from_one_bound_to_the_other_can_be_shortened() {
    let bowl = |aim: f64| {
        Closures::minimize([0.5], move |x| 50.0 * (x[0] - aim).powi(2)).bounds([0.0..=1.0])
    };
    let mut problem = bowl(0.3);
    problem.start_from(&bowl(-1.0).solve().unwrap());
    assert_near(by_active_set(problem.solve().unwrap()).x()[0], 0.3, 1e-8);
}

#[test]
fn iterations_and_limits_run_on_past_a_saddle() {
    let saddle = || Closures::minimize([0.0, 1.0], |x| (x[0] * x[0] - 1.0).powi(2) + x[1].cosh());
    let mut numbers = Vec::new();
    let whole = saddle().solve_observed(&Settings::default(), |now: &Iteration| {
        numbers.push(now.number);
        ControlFlow::Continue(())
    });
    let whole = whole.unwrap();
    assert_near(whole.objective(), 1.0, 1e-9);
    assert_eq!(numbers, Vec::from_iter(0..=whole.statistics().iterations));
    let mut best = f64::INFINITY;
    for max_iter in 0..whole.statistics().iterations {
        let cut = saddle().solve_with(&Settings { max_iter, ..Settings::default() }).unwrap();
        assert_eq!(cut.statistics().iterations, max_iter);
        assert!(!cut.is_optimal() && cut.objective() <= best + 1e-9, "{cut}");
        best = cut.objective();
    }
}

#[test]
fn the_barrier_gives_the_other_verdicts() {
    let apart = Closures::minimize([0.5, 0.2], |x| x[0])
        .constraint("disc", ..=1.0, |x| x[0] * x[0] + x[1] * x[1])
        .constraint("far", 3.0.., |x| x[0] + x[1])
        .solve();
    assert_eq!(apart.unwrap().status(), Status::Infeasible);
    let open = Closures::minimize([1.0, 0.0], |x| -x[0])
        .constraint("side", 0.0.., |x| x[0] - x[1])
        .solve();
    assert_eq!(open.unwrap().status(), Status::Unbounded);
}

#[test]
fn a_warm_start_enters_and_leaves_limits_exactly() {
    let model = Model::new();
    let (x, aim) = (model.variables("x", 2).bounds(..=1.0), model.parameter("aim", 0.0));
    model.minimize((x[0] - aim).square() + (x[1] + aim).square());
    let floor = model.constraint("floor", (2.0 * x[1]).ge(-3.0));
    let mut solution = optimum(&model);
    for (aim, expected, price) in [(2.0, [1.0, -1.5], 0.5), (0.5, [0.5, -0.5], 0.0)] {
        model.set_parameter("aim", aim).unwrap();
        model.start_from(&solution);
        solution = optimum(&model);
        assert_all_near(solution.x(), &expected, 1e-12);
        assert_near(solution.multiplier(floor).unwrap(), price, 1e-12);
        assert!(solution.statistics().iterations <= 2, "{solution}");
    }
}

#[test]
fn a_warm_start_that_has_become_a_saddle_is_left() {
    let model = Model::new();
    let (x, bend) = (model.variable("x").start(1.0), model.parameter("bend", 1.0));
    model.minimize(x.powi(4) + bend * x.square());
    model.start_from(&optimum(&model));
    model.set_parameter("bend", -2.0).unwrap();
    assert_near(optimum(&model).objective(), -1.0, 1e-9);
}

#[test]
fn a_warm_step_does_not_end_at_a_saddle_that_its_start_could_not_see() {
    let model = Model::new();
    let (x, y, aim) = (model.variable("x"), model.variable("y"), model.parameter("aim", 0.0));
    model.minimize((x - aim).square() + (0.5 - x) * y.square() + y.powi(4));
    model.start_from(&optimum(&model));
    model.set_parameter("aim", 1.0).unwrap();
    assert_near(optimum(&model).objective(), -1.0 / 12.0, 1e-8);
}

#[test]
fn a_bound_that_has_lost_its_force_does_not_hide_a_maximum() {
    let model = Model::new();
    let (x, tilt) = (model.variable("x").bounds(-1.0..=0.0), model.parameter("tilt", -3.0));
    model.minimize(tilt * x - x.square());
    model.start_from(&optimum(&model));
    model.set_parameter("tilt", 0.0).unwrap();
    assert_near(optimum(&model).objective(), -1.0, 1e-7);
}
