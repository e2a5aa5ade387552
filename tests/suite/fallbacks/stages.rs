//! The stages of the plan, and the tests that end one.

use karush::{Algorithm, Hessian, Method, Model, Settings, Solution, Start, Status};

use super::{BOX, FREE, POSITIVE, assert_reaches, unknowns};

fn starts(solution: &Solution) -> Vec<Start> {
    solution.stages().iter().map(|stage| stage.start).collect()
}

#[test]
fn the_result_its_json_and_the_observer_agree_on_the_stages() {
    // The start is a saddle, and no gradient leads away from it.
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 1.0), (FREE, 0.0)]);
    model.minimize(x * x + (y * y - 1.0).square());
    let mut seen = Vec::new();
    let solution = model.solve_observed(&Settings::default(), |now: &karush::Iteration| {
        seen.extend(now.stage.filter(|stage| stage.first_iteration == now.number));
        std::ops::ControlFlow::Continue(())
    });
    let solution = solution.unwrap();
    assert!(solution.is_optimal() && solution.objective() < 1e-12);
    assert_eq!(starts(&solution), [Start::Given, Start::BetterPoint]);
    assert_eq!(seen, solution.stages());
    assert!(solution.to_string().contains("from the start; primal-dual steps from a better point"));
    let stages = &serde_json::to_value(&solution).unwrap()["stages"];
    assert_eq!(stages[0]["algorithm"], "primal_dual");
    assert_eq!(stages[1]["start"], "better_point");
}

#[test]
fn sqp_steps_give_way_to_the_barrier() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 0.0), (FREE, 0.0)]);
    model.minimize((x - 2.0).square() + y * y);
    model.constraint("inside", (x * x + y * y).le(1.0));
    model.constraint("beyond", (x + y).ge(3.0));
    let settings = Settings { hessian: Hessian::QuasiNewton, ..Settings::default() };
    let solution = model.solve_with(&settings).unwrap();
    assert_eq!(solution.status(), Status::Infeasible);
    let algorithms: Vec<_> = solution.stages().iter().map(|stage| stage.algorithm).collect();
    assert_eq!(algorithms[..2], [Algorithm::Sqp, Algorithm::PrimalDual]);
    assert_eq!(algorithms.last(), Some(&Algorithm::Diagnosis));
}

#[test]
fn a_lost_run_begins_again_nearby_in_the_other_units() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(FREE, 0.0), (BOX, 2.0), (POSITIVE, 2.0)]);
    model.minimize(0.0);
    model.constraint("a", (-x.cosh() + x.powi(4)).ge(10.0));
    model.constraint("b", (0.001 * z - 100.0 * x.atan() + 1000.0 * (y - 2.0).square()).ge(0.0));
    let solution = assert_reaches(&model, 0.0, 100);
    assert_eq!(starts(&solution)[1], Start::Perturbed);
    assert_ne!(solution.stages()[0].is_rescaled, solution.stages()[1].is_rescaled);
}

#[test]
fn a_run_that_crawls_begins_again() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 30.0), (POSITIVE, -3.0)]);
    model.minimize(x + y * y);
    model.constraint("a", (-x + x.powi(4) - y.sin()).le(10.0));
    _ = assert_reaches(&model, -1.698061755, 2500);
}

#[test]
fn a_failed_run_resumes_from_a_feasible_point() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, -10.0), (POSITIVE, 0.0)]);
    model.minimize(10.0 * x.sin());
    model.constraint("a", (-x * y + 100.0 * y.cosh() - 0.001 * x.sin()).eq(0.0));
    let settings = Settings { method: Method::Multipliers, ..Settings::default() };
    let solution = model.solve_with(&settings).unwrap();
    assert!(solution.is_optimal() && solution.objective() < -9.999_999, "{solution}");
    assert!(starts(&solution).contains(&Start::FeasiblePoint));
}

#[test]
fn a_huge_optimum_gets_units_of_its_own() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(BOX, 100.0), (FREE, 30.0)]);
    model.minimize(-0.001 * y.powi(3) + 2.0 * x.sin());
    model.constraint("a", (1e6 * x.powi(3) + x - y).ge(1.0));
    let solution = assert_reaches(&model, -1.000000027e24, 200);
    assert!(starts(&solution).contains(&Start::LastPoint));
}

#[test]
fn a_vanishing_objective_gets_units_of_its_own() {
    let model = Model::new();
    let [x] = unknowns(&model, [(FREE, 30.0)]);
    model.minimize(2.0 * x.exp());
    let solution = assert_reaches(&model, 0.0, 400);
    assert!(starts(&solution).contains(&Start::LastPoint));
}

#[test]
fn an_answer_is_polished_only_for_a_while() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 2.0), (POSITIVE, 0.0)]);
    model.minimize(100.0 * (x - y * y).square());
    model.constraint("a", (10.0 * y).ge(2.0));
    _ = assert_reaches(&model, 0.0, 120);
}

#[test]
fn with_a_flat_objective_a_feasible_point_is_optimal() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, -10.0), (POSITIVE, 0.0)]);
    model.minimize(0.0);
    model.constraint("a", (100.0 * y + (y - x).square()).eq(1.0));
    _ = assert_reaches(&model, 0.0, 3);
}

#[test]
fn a_linear_ray_ends_the_run_at_once() {
    let model = Model::new();
    let [x, _] = unknowns(&model, [(FREE, 1.0), (POSITIVE, 0.0)]);
    model.minimize(-x);
    let solution = model.solve().unwrap();
    assert_eq!(solution.status(), Status::Unbounded);
    assert!(solution.statistics().iterations <= 4);
}

#[test]
fn multipliers_that_prove_a_conflict_end_the_run() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 1.0), (POSITIVE, 1.0)]);
    model.minimize(x + 2.0 * y);
    model.constraint("demand", (x + y).ge(3.0));
    model.constraint("supply", (2.0 * x + y).le(2.0));
    let solution = model.solve().unwrap();
    assert_eq!(solution.status(), Status::Infeasible);
    assert!(solution.statistics().iterations <= 15, "{solution}");
}

#[test]
fn a_stalled_point_gets_the_multipliers_that_fit_best() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(POSITIVE, 0.0), (FREE, 1.0), (POSITIVE, 100.0)]);
    model.minimize(-1e6 * y.atan() + 100.0 * z);
    model.constraint("a", (-x * y + y * z).ge(2.0));
    _ = assert_reaches(&model, -1e6 * std::f64::consts::FRAC_PI_2, 300);
}
