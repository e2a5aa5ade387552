//! Ordinary starts at which a function is undefined, flat to rounding, or huge.

use karush::gradient::{GradientDescent, Rule};
use karush::unconstrained::minimize;
use karush::{Closures, Model, Status, kkt};

use super::assert_close;
use crate::support::optimum;

#[test]
fn roots_logarithms_and_norms_from_zero() {
    for unit in [1.0, 1e-9, 1e9] {
        let model = Model::new();
        let (x, y) = (model.variable("x") / unit, model.variable("y") / unit);
        model.maximize(x.sqrt() - x + (-y).ln() + y);
        assert_close(optimum(&model).objective(), -0.75, 1e-8);

        let model = Model::new();
        let (x, y) = (model.variable("x") / unit, model.variable("y") / unit);
        model.minimize((x * x + y * y).sqrt());
        model.constraint("line", (3.0 * x + 4.0 * y).ge(10.0));
        assert_close(optimum(&model).objective(), 2.0, 1e-7);
    }
}

#[test]
fn a_logarithm_whose_domain_is_far_or_narrow() {
    let model = Model::new();
    let x = model.variable("x");
    model.minimize(x - (x - 500.0).ln());
    assert_close(optimum(&model).x()[0], 501.0, 1e-8);

    let model = Model::new();
    let p = model.variables("p", 30);
    model.maximize(karush::sum(p.iter().map(|p| p.ln())) + (1.0 - p.sum()).ln());
    assert_close(optimum(&model).x()[7], 1.0 / 31.0, 1e-7);
}

#[test]
fn the_margin_from_a_distant_bound_does_not_overflow() {
    for origin in [1e3, 1e5, 1e9] {
        let model = Model::new();
        let x = model.variable("x").bounds(origin..).start(origin + 1.0) - origin;
        model.minimize(x.exp() - 2.0 * x);
        assert_close(optimum(&model).x()[0] - origin, 2.0f64.ln(), 1e-5);
    }
}

#[test]
fn a_warm_start_that_a_new_bound_puts_outside_the_domain() {
    let model = Model::new();
    let (x, y) = (model.variable("x").bounds(0.0..), model.variable("y").bounds(0.0..));
    let shift = model.parameter("shift", 0.0);
    model.minimize(y + x - (x - shift).ln());
    model.start_from(&optimum(&model));
    assert_close(optimum(&model).x()[0], 1.0, 1e-7);
    model.set_parameter("shift", 1.5).unwrap();
    assert_close(optimum(&model).x()[0], 2.5, 1e-7);
}

#[test]
fn plain_functions_from_zero() {
    let function = |x: &[f64]| x[0] - x[0].ln();
    assert_close(Closures::minimize([0.0], function).solve().unwrap().x()[0], 1.0, 1e-6);
    assert_close(minimize(function, [0.0]).unwrap().x[0], 1.0, 1e-6);
    assert_close(
        GradientDescent::new(Rule::Descent.rate(0.1)).minimize(function, [0.0]).unwrap().x[0],
        1.0,
        1e-6,
    );
}

#[test]
fn a_plateau_is_no_optimum() {
    for (text, best) in [
        ("min -exp(-(x - 40)^2)", -1.0),
        ("min -exp(-(1e9 x - 40)^2)", -1.0),
        ("min -exp(-(1e-9 x - 40)^2)", -1.0),
        ("min -1e-9 exp(-(x - 400)^2 - (y + 7000)^2)", -1e-9),
        ("min (y - 1)^2 - exp(-(x - 20)^2)", -1.0),
        ("min -exp(-(x - 40)^2) - exp(-(x + 40)^2)", -1.0),
        ("min -exp(-(x - 40)^2) subject to x^2 <= 39^2", -(-1.0f64).exp()),
        ("min 1 + tanh(x - 40)^2", 1.0),
        ("max x exp(-x)\nstart x = 1000", (-1.0f64).exp()),
    ] {
        let found = optimum(&Model::parse(text).unwrap()).objective();
        assert!((found / best - 1.0).abs() < 1e-6, "{text} gives {found}");
    }
}

#[test]
fn verify_tells_a_plateau_from_a_flat_minimum() {
    let verdict = |text: &str| {
        let mut problem = Model::parse(text).unwrap().compile().unwrap();
        kkt::verify(&mut problem, &[0.5], None).unwrap().verdict
    };
    assert_eq!(verdict("min -exp(-(x - 40)^2)"), kkt::Verdict::Saddle);
    assert_eq!(verdict("min floor(x)"), kkt::Verdict::KktPoint);
    assert_eq!(verdict("min exp(-(x - 40)^2)"), kkt::Verdict::KktPoint);
}

#[test]
fn a_huge_exponential_at_the_start_hides_nothing_at_the_end() {
    for (text, best) in [
        ("min -10 sin(y); 0.001 y x + exp(x) - x^3 <= 1; x >= 0; start x = 100", -10.0),
        (
            "min 10 y + sin(x); z^2 + exp(x) = 1; x >= 0; -10 <= y <= 10; start x = 100, y = 1",
            -100.0,
        ),
        // The least is where 100 cos x = sinh x.
        (
            "min cosh(x) - 100 sin(x); 0.001 exp(z) + cosh(z) - 2 cosh(x) <= 1; 0 <= x; start x = 100, z = 100",
            -97.516659,
        ),
    ] {
        let solution = optimum(&Model::parse(text).unwrap());
        assert!(solution.kkt().absolute.feasibility < 1e-6, "{solution}");
        assert_close(solution.objective(), best, 1e-6);
    }
}

#[test]
fn a_huge_exponential_at_the_start_is_no_conflict() {
    let status = |text: &str| Model::parse(text).unwrap().solve().unwrap().status();
    assert_eq!(
        status("min -atan(y); y^4 + 0.001 cosh(x) <= 1; start x = 100, y = 1"),
        Status::Optimal
    );
    assert_eq!(status("min x - 10 y; cosh(y) <= 1e-6; start y = 100"), Status::Infeasible);
}

#[test]
fn a_huge_exponential_does_not_pass_for_a_tail() {
    let text = "min z^4 - 2 x^2 + 10 exp(x); x^2 + 100 (y - x^2)^2 >= 1e-6; start x = 100, y = -10, z = 10";
    assert_ne!(Model::parse(text).unwrap().solve().unwrap().status(), Status::Optimal);
}
