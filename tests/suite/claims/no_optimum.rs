//! The right reason for having no optimum, and proofs that are exact.

use std::assert_matches;

use karush::explanation::{Evidence, Explanation};
use karush::{Model, Solution, Status};

fn evidence(solution: &Solution) -> Option<Evidence> {
    match solution.explanation() {
        Some(Explanation::Conflict(conflict)) => Some(conflict.evidence),
        _ => None,
    }
}

fn is_proved_ray(solution: &Solution) -> bool {
    matches!(solution.explanation(), Some(Explanation::Ray(ray)) if ray.is_proved)
}

#[test]
fn totals_that_differ_by_one_conflict_however_large() {
    for (total, unit) in [(1e6, 1.0), (1e9, 1.0), (1e12, 1.0), (1e6, 1e-12)] {
        let model = Model::new();
        let (a, b) = (model.variable("a"), model.variable("b"));
        model.minimize((a - b).square());
        model.constraint("one", (a + b).eq(total * unit));
        model.constraint("other", (a + b).eq((total + 1.0) * unit));
        let solution = model.solve().unwrap();
        assert_matches!(evidence(&solution), Some(Evidence::Farkas { .. }), "{solution}");
    }
}

#[test]
fn rows_that_nearly_cancel_prove_nothing() {
    for power in [20, 30, 40] {
        let model = Model::new();
        let (x, y) = (model.variable("x"), model.variable("y"));
        model.minimize(y);
        model.constraint("apart", (x - y).ge(1.0));
        model.constraint("level", (x - (1.0 + 0.5f64.powi(power)) * y).le(0.0));
        let solution = model.solve().unwrap();
        assert_ne!(solution.status(), Status::Infeasible, "{solution}");
        if power == 20 || solution.is_optimal() {
            super::assert_close(solution.objective(), 2.0f64.powi(power), 1e-3);
        }

        let model = Model::new();
        let (x, y) = (model.variable("x").bounds(0.0..), model.variable("y"));
        model.maximize(x);
        model.constraint("below", (y - x).le(1.0));
        model.constraint("above", (y - (1.0 + 0.5f64.powi(power)) * x).ge(0.0));
        let solution = model.solve().unwrap();
        assert_ne!(solution.status(), Status::Unbounded, "{solution}");
    }
}

#[test]
fn weights_with_no_floating_point_form_are_still_exact() {
    let model = Model::new();
    let (x, y) = (model.variable("x"), model.variable("y"));
    model.constraint("first", (3.0 * x - 7.0 * y).ge(1.0));
    model.constraint("second", (11.0 * y).ge(1.0));
    model.constraint("third", (13.0 * x).le(1.0));
    assert_matches!(evidence(&model.solve().unwrap()), Some(Evidence::Farkas { .. }));
}

#[test]
fn rows_that_cancel_but_for_their_rounding_give_a_radius() {
    let model = Model::new();
    let (x, y) = (model.variable("x"), model.variable("y"));
    model.constraint("first", (0.1 * x + 0.7 * y).eq(1.0));
    model.constraint("thrice", (0.3 * x + 2.1 * y).eq(4.0));
    let solution = model.solve().unwrap();
    assert!(
        matches!(evidence(&solution), Some(Evidence::Within { radius }) if radius > 1e13),
        "{solution}"
    );
    assert!(!solution.to_string().contains("Proof"));
}

#[test]
fn a_tiny_product_out_of_reach_is_infeasible() {
    for size in [1e-5, 1e-8] {
        let model = Model::new();
        let x = model.variables("x", 2).bounds(0.0..).start_at(1.0);
        model.constraint("product", (x[0] * x[1]).eq(size * size));
        model.constraint("total", x.sum().le(size));
        assert_eq!(model.solve().unwrap().status(), Status::Infeasible, "{size}");
    }
}

#[test]
fn a_tiny_cost_with_no_bound_is_unbounded() {
    for cost in [1e-8, 1e-13] {
        let model = Model::new();
        let (x, y) = (model.variable("x").bounds(0.0..), model.variable("y").bounds(0.0..));
        model.minimize(x - cost * y);
        model.constraint("some", (x + y).ge(1.0));
        let solution = model.solve().unwrap();
        assert!(is_proved_ray(&solution) && !solution.is_global(), "{solution}");
    }
}

#[test]
fn a_slow_fall_beside_a_large_constant_is_no_optimum() {
    for constant in [0.0, 1e7, 1e12] {
        let model = Model::new();
        model.minimize(constant - model.variable("x").bounds(1.0..).start(1.0).ln());
        let solution = model.solve().unwrap();
        assert_eq!(solution.status(), Status::Unbounded, "{solution}");
    }
}

#[test]
fn a_convex_problem_that_falls_along_a_valley_is_unbounded() {
    let model = Model::new();
    let (x, y) = (model.variable("x"), model.variable("y").bounds(..=0.0));
    model.minimize((3.0 * x + y).square() + (y - x).exp() + 30.0 * x + 10.5 * y);
    let solution = model.solve().unwrap();
    let Some(Explanation::Ray(ray)) = solution.explanation() else { panic!("{solution}") };
    super::assert_close(ray.direction()[0] / ray.direction()[1], -1.0 / 3.0, 1e-9);
}

#[test]
fn an_objective_that_levels_off_is_not_unbounded() {
    for (text, status, is_unattained) in [
        ("min 1/x; x >= 1", Status::Optimal, true),
        ("min x^(-0.25); x >= 1", Status::Failed, true),
        ("max 5 - (1e9 x)^(-0.01); x >= 1e-9", Status::Failed, true),
        ("min 1/ln(x) + (y - 1)^2; x >= 2", Status::Failed, true),
        ("min -ln(ln(x)); x >= 2", Status::Unbounded, false),
        ("max x^3 + atan(y); x^2 <= y; start x = 1, y = 2", Status::Unbounded, false),
        ("min y + 0.001 sin(y)", Status::Unbounded, false),
        ("min 1/x; x >= 1; y >= 0; x + y <= 1e4", Status::Optimal, false),
    ] {
        let solution = Model::parse(text).unwrap().solve().unwrap();
        let found = (solution.status(), solution.is_unattained());
        assert_eq!(found, (status, is_unattained), "{text}\n{solution}");
    }
}

#[test]
fn a_row_that_lies_ahead_rules_out_divergence() {
    let text = "max x^3; x^2 <= y; y + sin(y) <= 1e16; start x = 1, y = 2";
    let solution = Model::parse(text).unwrap().solve().unwrap();
    assert_ne!(solution.status(), Status::Unbounded, "{solution}");
}

#[test]
fn a_convex_region_that_is_empty_is_not_searched_again() {
    let text = "min x y; x^2 + y^2 <= 1; x + y >= 2";
    let solution = Model::parse(text).unwrap().solve().unwrap();
    assert_eq!((solution.status(), solution.stages().len()), (Status::Infeasible, 2), "{solution}");
}
