//! Optima of problems whose numbers are far from 1.

use karush::{Hessian, Model, Settings, sum};

use super::assert_close;
use crate::support::optimum;

#[test]
fn a_short_wait_after_a_late_time() {
    for late in [1e7, 1.7e9, 1.7e12] {
        let model = Model::new();
        let (a, b) = (model.variable("a"), model.variable("b"));
        model.minimize(b);
        model.constraint("late", a.ge(late));
        model.constraint("wait", (b - a).ge(60.0));
        assert_close(optimum(&model).objective() - late, 60.0, 1e-4);
    }
}

#[test]
fn a_big_coefficient_still_bounds() {
    for big in [1e11, 1e18, 1e25, 1e-15] {
        let model = Model::new();
        let (x, y) = (model.variable("x").bounds(0.0..), model.variable("y").bounds(0.0..));
        model.maximize(x);
        model.constraint("link", (x - big * y).le(0.0));
        model.constraint("switch", y.le(1.0));
        assert_close(optimum(&model).objective(), big, 1e-8);
    }
}

#[test]
fn a_huge_objective_that_a_constraint_stops_is_bounded() {
    let model = Model::new();
    let x = model.variable("x");
    model.maximize(x.exp());
    model.constraint("reach", x.square().le(6400.0));
    assert_close(optimum(&model).x()[0], 80.0, 1e-8);
}

#[test]
fn a_weak_base_has_its_true_acidity_from_any_start() {
    // Ammonia at 0.05 M, with Kb = 1.8e-5: [OH] solves t² + Kb·t − 0.05·Kb = 0.
    let hydroxide = (-1.8e-5 + (1.8e-5f64.powi(2) + 4.0 * 0.05 * 1.8e-5).sqrt()) / 2.0;
    for start in [1e-7, 1e-3, 1.0] {
        let model = Model::new();
        let x = model.variables("x", 4).bounds(0.0..).start_at(start);
        let (base, ion, oh, h) = (x[0], x[1], x[2], x[3]);
        model.constraint("water", (h * oh).eq(1e-14));
        model.constraint("equilibrium", (ion * oh - 1.8e-5 * base).eq(0.0));
        model.constraint("mass", (base + ion).eq(0.05));
        model.constraint("charge", (ion + h - oh).eq(0.0));
        assert_close(optimum(&model).x()[3], 1e-14 / hydroxide, 1e-5);
    }
}

#[test]
fn a_tiny_cost_over_a_wide_box_counts() {
    for width in [1e10, 1e14] {
        let model = Model::new();
        let (x, y) = (model.variable("x").bounds(0.0..), model.variable("y").bounds(0.0..=width));
        model.minimize(x - y / width);
        model.constraint("some", (x + y).ge(1.0));
        assert_close(optimum(&model).objective(), -1.0, 1e-7);
    }
}

#[test]
fn balls_of_any_size_from_their_centre() {
    for (radius, power) in [(1e-9, 2), (1e9, 2), (1e-9, 4), (1e12, 4)] {
        for hessian in [Hessian::Exact, Hessian::QuasiNewton] {
            let model = Model::new();
            let x = model.variables("x", 2);
            model.minimize(x.sum());
            model.constraint(
                "ball",
                sum(x.iter().map(|x| x.powi(power))).le(2.0 * f64::powi(radius, power)),
            );
            let solution = model.solve_with(&Settings { hessian, ..Settings::default() }).unwrap();
            assert!(solution.is_optimal(), "{solution}");
            assert_close(solution.objective(), -2.0 * radius, 1e-6);
        }
    }
}

#[test]
fn an_answer_is_a_good_start_and_a_tail_is_an_optimum() {
    let build = |start: [f64; 3]| {
        let model = Model::new();
        let x = model.variables("x", 3).bounds(0.0..).start(start);
        model.minimize((x[0] - 2.0).square() + x[1] + (-x[2]).exp() + 1.0);
        model.constraint("cap", (x[0] + x[1]).le(1.5));
        optimum(&model)
    };
    let first = build([0.0; 3]);
    assert_close(first.objective(), 1.25, 1e-7);
    assert_close(build([first.x()[0], first.x()[1], first.x()[2]]).objective(), 1.25, 1e-7);
}

#[test]
fn multipliers_that_do_not_exist_are_said_not_to() {
    for unit in [1.0, 1e-9, 1e9] {
        let model = Model::new();
        let (x, y) = (model.variable("x") / unit, model.variable("y").bounds(0.0..) / unit);
        model.maximize(x);
        model.constraint("cusp", (y - (1.0 - x).powi(3)).le(0.0));
        let solution = model.solve().unwrap();
        assert_close(solution.objective(), 1.0, 1e-3);
        assert!(
            solution.lacks_multipliers() && solution.to_string().contains("not shadow prices"),
            "{solution}"
        );

        let discs = |distance: f64| {
            let model = Model::new();
            let (x, y) = (model.variable("x") / unit, model.variable("y") / unit);
            model.minimize(y);
            model.constraint("left", ((x + distance).square() + y.square()).le(1.0));
            model.constraint("right", ((x - distance).square() + y.square()).le(1.0));
            model.solve().unwrap()
        };
        assert!(discs(1.0).lacks_multipliers(), "{}", discs(1.0));
        let lens = discs(1.0 - 1e-6);
        assert!(lens.is_optimal() && !lens.lacks_multipliers(), "{lens}");
    }
}
