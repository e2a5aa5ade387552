//! The gap and the claim of a global optimum that every solution carries.

use fastrand::Rng;
use karush::duality::{Lagrangian, VariableBounds};
use karush::{GapBasis, Model, Problem, Settings, sum};

use super::Opaque;
use super::random::formula;
use crate::problems;
use crate::support::{optimum, uniform, uniform_vector};

#[test]
fn convex_optima_are_global_and_their_bounds_are_true() {
    let nonconvex = ["circle", "box", "valley", "walled valley", "hyperbola"];
    for known in problems::all().iter().filter(|known| !nonconvex.contains(&known.name)) {
        let solution = optimum(&known.model);
        assert!(solution.convexity().is_proved() && solution.is_global(), "{}", known.name);
        let gap = solution.duality_gap();
        assert!(gap.basis == GapBasis::Certified && gap.value < 1e-6, "{}: {gap:?}", known.name);
        let is_lower = known.model.compile().unwrap().structure().sense == karush::Sense::Minimize;
        let excess =
            (solution.dual_objective() - known.objective) * if is_lower { 1.0 } else { -1.0 };
        assert!(excess <= 0.0, "{}: {excess}", known.name);
    }
}

/// The multipliers must sum to exactly 1, or the Lagrangian is unbounded in `t`.
#[test]
fn a_free_epigraph_variable_is_certified() {
    let model = Model::new();
    let (x, t) = (model.variable("x").start(2.0), model.variable("t"));
    model.minimize(t);
    model.constraint("right", (3.0 * x).exp().le(t));
    model.constraint("left", (-x).exp().le(t));
    let solution = optimum(&model);
    assert_eq!(solution.duality_gap().basis, GapBasis::Certified);
    assert!((1.0 - 1e-7..=1.0).contains(&solution.dual_objective()));
    let text = solution.to_string();
    assert!(text.contains("(certified)") && text.contains("global optimum"), "{text}");
    let json = serde_json::to_value(&solution).unwrap();
    assert_eq!(
        (&json["is_global"], &json["convexity"]["verdict"]),
        (&true.into(), &"proved".into())
    );
}

#[test]
fn an_unfinished_solve_still_has_a_true_bound() {
    let model = Model::new();
    let x = model.variables("x", 3).bounds(-5.0..=5.0).start([4.0, -3.0, 1.0]);
    model.minimize(sum(x.iter().map(|x| x.exp() - x)));
    model.constraint("total", x.sum().ge(0.0));
    for max_iter in 0..4 {
        let solution = model.solve_with(&Settings { max_iter, ..Settings::default() }).unwrap();
        assert!(!solution.is_global() && solution.duality_gap().basis == GapBasis::Certified);
        assert!(solution.dual_objective() <= 3.0);
    }
}

/// The residual is far below the tolerance at 0, and yet the optimum is a whole unit lower.
#[test]
fn a_nearly_flat_objective_gets_no_false_bound() {
    let model = Model::new();
    let x = model.variable("x").bounds(..=1e12);
    model.minimize(-1e-12 * x);
    let solution = model.solve().unwrap();
    assert!(solution.duality_gap().basis == GapBasis::Local || solution.dual_objective() <= -1.0);
    assert_eq!(solution.is_global(), solution.objective() < -0.999, "{solution}");
}

#[test]
fn a_local_optimum_says_what_stands_in_the_way() {
    let model = Model::new();
    let x = model.variable("x").start(1.0);
    model.minimize(x.powi(4) - 2.0 * x.square() + 0.5 * x);
    let solution = optimum(&model);
    assert!(!solution.is_global() && solution.duality_gap().basis == GapBasis::Local);
    assert!(solution.to_string().contains("local optimum, not proved convex: the objective"));

    model.minimize(x.square());
    let opaque =
        karush::solve(&mut Opaque(model.compile().unwrap()), &Settings::default()).unwrap();
    assert!(opaque.is_optimal() && !opaque.is_global());
}

/// Kinks, poles and the edges of domains are all among these.
#[test]
fn no_point_is_below_a_certified_bound_on_a_random_formula() {
    let random = &mut Rng::with_seed(3);
    let settings = Settings { max_iter: 30, ..Settings::default() };
    let mut certified = 0;
    for case in 0..400 {
        let model = Model::new();
        let lower = [-1.0, 0.0, 0.5][random.usize(..3)];
        let x =
            model.variables("x", 2).bounds(lower..=[2.0, f64::INFINITY][case % 2]).start_at(0.7);
        model.minimize(formula(random, &x, 2) + formula(random, &x, 2));
        let mut problem = model.compile().unwrap();
        let lagrangian = Lagrangian::new(&mut problem, VariableBounds::Kept).unwrap();
        let dual = lagrangian.with_settings(settings.clone()).dual_function(&[]);
        let (Ok(dual), Ok(solution)) = (dual, model.solve_with(&settings)) else { continue };
        let bounds =
            [(dual.basis, dual.value), (solution.duality_gap().basis, solution.dual_objective())];
        for (_, bound) in bounds.into_iter().filter(|bound| bound.0 == GapBasis::Certified) {
            certified += usize::from(bound.is_finite());
            for _ in 0..300 {
                let point = [(); 2].map(|()| uniform(random, lower - 0.3, 2.3).clamp(lower, 2.0));
                let value = problem.values(&point, &mut []).unwrap();
                // Floating point gives `ln(0)^-0.5` a value, though it has none there or nearby.
                let beside = problem.values(&point.map(|x| x + 1e-9), &mut []).unwrap();
                let is_defined = value.is_finite() && !beside.is_nan();
                let is_below = is_defined && value + 1e-12 * value.abs().max(1.0) < bound;
                assert!(!is_below, "case {case}: {value} at {point:?} is below {bound}");
            }
        }
    }
    assert!(certified > 150, "only {certified} bounds were certified");
}

/// The wells are at 1, where the objective is least, and near −1.
#[test]
fn the_higher_of_two_wells_is_not_global_in_any_units() {
    for (unit, offset) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (1.0, 1e12), (1e-3, -1e15)] {
        for start in [-1.0, 1.0] {
            let model = Model::new();
            let x = model.variable("x").start(start);
            let wells = (x * x - 1.0).square() + 0.01 * (x - 1.0).square();
            model.minimize(offset + unit * wells);
            let solution = model.solve().unwrap();
            assert_eq!(solution.is_global(), start > 0.0, "{unit}, {offset}: {solution}");
            if solution.duality_gap().basis == GapBasis::Certified {
                assert!(solution.dual_objective() <= offset);
            }
        }
    }
}

#[test]
fn a_convex_objective_that_falls_for_ever_has_no_global_optimum() {
    for is_linear in [true, false] {
        let model = Model::new();
        let (x, y) = (model.variable("x").bounds(0.0..), model.variable("y").bounds(1.0..));
        model.minimize(if is_linear { x - 1e-8 * y } else { 1e7 - y.ln() });
        model.constraint("order", y.ge(x));
        let solution = model.solve().unwrap();
        assert!(solution.convexity().is_proved() && !solution.is_global(), "{solution}");
    }
}

/// The Hessian is a diagonal less a dense matrix of rank one. Equal variables are best, by symmetry.
#[test]
fn a_long_log_sum_exp_is_certified_without_its_dense_hessian() {
    let (model, n) = (Model::new(), 20_000);
    let x = model.variables("x", n);
    model.minimize(sum(x.iter().map(|x| x.exp())).ln() + 0.5 * x.dot(&x));
    let solution = optimum(&model);
    assert!(solution.is_global() && solution.duality_gap().basis == GapBasis::Certified);
    let least = (n as f64).ln() - 0.5 / n as f64;
    assert!((least - 1e-7..=least).contains(&solution.dual_objective()));
}

/// Every square has every variable, so the Hessian that a bound needs takes far longer than the solve.
#[test]
fn a_report_leaves_a_costly_proof_to_whoever_asks_for_it() {
    let (model, random) = (Model::new(), &mut Rng::with_seed(1));
    let x = model.variables("x", 100);
    let mut residual = |_| x.dot(uniform_vector(random, x.len(), -1.0, 1.0)) - 1.0;
    model.minimize(sum((0..300).map(|k| residual(k).square())));
    let solution = optimum(&model);
    let basis = || serde_json::to_value(&solution).unwrap()["duality_gap"]["basis"].clone();
    assert_eq!(basis(), "local");
    assert_eq!(solution.duality_gap().basis, GapBasis::Certified);
    assert_eq!(basis(), "certified");
}
