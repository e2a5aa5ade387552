//! No method calls a maximum, a saddle or an inflection optimal.

use karush::gradient::{GradientDescent, Rule};
use karush::proximal::{CoordinateDescent, OneNorm, ProximalGradient};
use karush::unconstrained::{Direction, Minimizer, Minimum};
use karush::{Bounds, Expr, Hessian, Method, Model, Settings, Status, sum};

use super::assert_close;
use crate::support::optimum;

fn assert_every_method_finds(expected: f64, state: impl for<'m> Fn(&'m Model, f64)) {
    let (exact, others) = (Method::PrimalDual, Method::Multipliers);
    let choices = [
        (exact, Hessian::Exact),
        (exact, Hessian::QuasiNewton),
        (exact, Hessian::Lbfgs),
        (others, Hessian::Auto),
    ];
    for (method, hessian) in choices {
        for unit in [1.0, 1e-9, 1e9] {
            let model = Model::new();
            state(&model, unit);
            let solution =
                model.solve_with(&Settings { method, hessian, ..Settings::default() }).unwrap();
            assert!(solution.is_optimal(), "{method:?}, {hessian:?}, {unit}: {solution}");
            assert_close(solution.objective(), expected, 1e-6);
        }
    }
}

fn boxed(model: &Model, count: usize, unit: f64) -> Vec<Expr<'_>> {
    model.variables("x", count).bounds(-unit..=unit).iter().map(|x| x / unit).collect()
}

#[test]
fn the_centre_of_a_box_is_no_maximum() {
    for count in [2, 150] {
        assert_every_method_finds(count as f64, |model, unit| {
            model.maximize(sum(boxed(model, count, unit).iter().map(|x| x.square())));
        });
    }
}

#[test]
fn the_centre_of_a_disc_is_no_minimum_of_a_product() {
    assert_every_method_finds(-0.5, |model, unit| {
        let (x, y) = (model.variable("x") / unit, model.variable("y") / unit);
        model.minimize(x * y);
        model.constraint("disc", (x * x + y * y).le(1.0));
    });
}

#[test]
fn one_faint_negative_curvature_among_hundreds_is_found() {
    // Only moving the whole chain together curves down, which a few steps of Lanczos's method miss.
    for method in [Method::PrimalDual, Method::Multipliers] {
        let model = Model::new();
        let x = model.variables("x", 300);
        let springs = sum((1..300).map(|i| (x[i] - x[i - 1]).square()));
        model.minimize(springs + sum(x.iter().map(|x| 1e-3 * (x * x - 1.0).square())));
        let solution = model.solve_with(&Settings { method, ..Settings::default() }).unwrap();
        assert!(solution.is_optimal() && solution.objective() < 0.29, "{method:?}: {solution}");
    }
}

#[test]
fn points_with_no_curvature_are_probed() {
    for (count, power) in [(1, 3), (1, 5), (3, 3), (150, 3)] {
        assert_every_method_finds(-(count as f64), |model, unit| {
            model.minimize(sum(boxed(model, count, unit).iter().map(|x| x.powi(power))));
        });
    }
    assert_every_method_finds(-1.0, |model, unit| {
        let x = boxed(model, 3, unit);
        model.minimize(x[0] * x[1] * x[2]);
    });
    assert_every_method_finds(-1.0, |model, unit| {
        model.minimize(-boxed(model, 1, unit)[0].powi(4))
    });
}

#[test]
fn an_inflection_that_is_approached_from_above_is_passed() {
    assert_every_method_finds(-8.0, |model, unit| {
        model.minimize(
            (model.variable("x").bounds(-2.0 * unit..=3.0 * unit).start(unit) / unit).powi(3),
        );
    });
}

#[test]
fn a_flat_minimum_is_still_one() {
    assert_every_method_finds(1.0, |model, unit| {
        let x = boxed(model, 2, unit);
        model.minimize(1.0 + x[0].powi(4) + (x[1] - 0.5).powi(6));
    });
}

#[test]
fn the_methods_for_plain_functions_leave_a_saddle() {
    // Every step from (0, 1) keeps x at 0, on the ridge between two wells.
    let wells = |x: &[f64]| (x[0] * x[0] - 1.0).powi(2) + x[1] * x[1];
    let start = [0.0, 1.0];
    let mut runs: Vec<Minimum> =
        [Direction::Steepest, Direction::Bfgs, Direction::LBFGS, Direction::Newton]
            .map(|direction| Minimizer::new(direction).minimize(wells, start).unwrap())
            .into();
    runs.push(GradientDescent::new(Rule::Descent.rate(0.05)).minimize(wells, start).unwrap());
    runs.push(GradientDescent::new(Rule::ADAM.rate(0.02)).minimize(wells, start).unwrap());
    runs.push(CoordinateDescent::default().minimize(wells, start).unwrap());
    runs.push(
        ProximalGradient::ista()
            .minimize(wells, [Bounds::new(-2.0, 2.0); 2].to_vec(), start)
            .unwrap(),
    );
    for run in runs {
        assert!(run.is_optimal() && run.objective < 1e-10, "{run}");
    }
}

#[test]
fn a_kink_that_holds_is_a_minimum_and_does_not_hide_a_saddle_beside_it() {
    let cap = |x: &[f64]| x[0].cos();
    let held = ProximalGradient::ista().minimize(cap, OneNorm(0.5), [0.0]).unwrap();
    assert!(held.is_optimal() && held.x == [0.0], "{held}");

    // The penalty is linear near y = 2, where the smooth part cancels its slope and curves down.
    let ridge = |x: &[f64]| x[0] * x[0] - 0.5 * x[1] + (x[1] - 2.0).powi(4) - (x[1] - 2.0).powi(2);
    let left = ProximalGradient::ista().minimize(ridge, OneNorm(0.5), [0.0, 2.0]).unwrap();
    assert!(left.is_optimal(), "{left}");
    assert_close(left.objective, -0.25, 1e-8);
}

#[test]
fn a_constraint_that_only_touches_blocks_nothing() {
    for text in [
        "min y^3 + sin(y); cosh(y) + 0.001 y^2 >= 1; start y = 10",
        "min -10 x; sin(x) + (y - y^2)^2 <= 1; -10 <= y <= 10",
        "min 10 exp(y) - y - x^2; y^2 - x^3 <= 0; -10 <= y <= 10; start y = 30",
    ] {
        let solution = Model::parse(text).unwrap().solve().unwrap();
        assert!(!matches!(solution.status(), Status::Optimal | Status::ReducedAccuracy), "{text}");
    }
}

#[test]
fn verify_looks_past_a_vanishing_gradient() {
    let mut problem = Model::parse("min x; x^2 >= 0").unwrap().compile().unwrap();
    let found = karush::kkt::verify(&mut problem, &[1e-9], Some(&[5e8])).unwrap();
    assert!(found.better.is_some_and(|better| better.objective < -1e-3));
}

#[test]
fn a_shallow_hump_beside_a_steep_variable() {
    let text = "min 10 z^4 + 0.001 x^4 - 0.001 x^2; -10 <= z <= 10; start z = -10";
    assert_close(1e3 * optimum(&Model::parse(text).unwrap()).objective(), -0.25, 1e-6);
}

#[test]
fn a_flat_hump_beside_an_idle_variable() {
    let text = "min 10 x^2 - 100 y^4; (x - y^2)^2 - x z <= 1; 0 <= z <= 30; -1 <= y <= 1; start x = 100, z = 1";
    assert_close(optimum(&Model::parse(text).unwrap()).objective(), -100.0, 1e-6);
}
