//! The safeguards within a method's steps.

use karush::{Method, Model, Settings, Status};

use super::{BOX, FREE, POSITIVE, assert_reaches, unknowns};

#[test]
fn a_slack_absorbs_its_rows_curvature() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 30.0), (BOX, 100.0)]);
    model.minimize(y.cosh());
    model.constraint("a", (-y - 2.0 * x.cosh()).le(0.0));
    _ = assert_reaches(&model, 1.0, 25);
}

#[test]
fn an_absurd_step_is_shifted() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 0.0), (BOX, -3.0)]);
    model.minimize(x.atan() + y.sin());
    _ = assert_reaches(&model, -1.0 - std::f64::consts::FRAC_PI_2, 30);
}

#[test]
fn a_newton_step_that_beats_its_model_is_stretched() {
    let model = Model::new();
    let [x] = unknowns(&model, [(FREE, 100.0)]);
    model.minimize(0.001 * x.cosh());
    _ = assert_reaches(&model, 0.001, 50);
}

#[test]
fn a_steep_variable_takes_most_of_the_shift() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(FREE, 1.0), (FREE, -3.0), (POSITIVE, 10.0)]);
    model.minimize(-z - y * z - 10.0 * x);
    model.constraint("a", (10.0 * x.powi(3) - 2.0 * x.square() + z).eq(1.0));
    _ = assert_reaches(&model, -5.412957101, 100);
}

#[test]
fn the_rows_multipliers_go_as_far_as_suits_stationarity() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 30.0), (POSITIVE, 10.0)]);
    model.minimize(2.0 * y - 10.0 * y.powi(3));
    model.constraint("a", (y.exp() - (x - y.square()).square() + 0.001 * y.sin()).le(1.0));
    _ = assert_reaches(&model, 0.0, 50);
}

#[test]
fn the_shift_does_not_fall_after_a_short_step() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 30.0), (POSITIVE, -10.0)]);
    model.minimize(-10.0 * y.powi(4) + x.exp());
    model.constraint("a", (0.001 * y.sin()).le(1.0));
    model.constraint("b", (x.exp() + 10.0 * y * x + 100.0 * y.square()).le(1.0));
    _ = assert_reaches(&model, 1.0, 150);
}

#[test]
fn the_regularisation_follows_the_error_of_solves() {
    let model = Model::new();
    let [x, y, _] = unknowns(&model, [(POSITIVE, 100.0), (POSITIVE, 30.0), (POSITIVE, 2.0)]);
    model.minimize(x.sin());
    model.constraint("a", (y.cosh() - y).le(1.0));
    model.constraint("b", (x - y + 1e-6 * y * x).eq(1.0));
    _ = assert_reaches(&model, 0.5016104538, 200);
}

#[test]
fn the_barrier_falls_slowly_while_the_hessian_is_shifted() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(POSITIVE, 0.0), (FREE, 30.0), (FREE, -10.0)]);
    model.minimize(10.0 * y + x.cosh() + (y - x * x).square());
    model.constraint("a", (10.0 * z * x - 2.0 * x.sin()).eq(1e-6));
    _ = assert_reaches(&model, -24.0, 40);
}

#[test]
fn a_corrector_that_shortens_the_step_is_dropped() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(FREE, 0.0), (POSITIVE, -3.0), (FREE, -10.0)]);
    model.minimize(10.0 * y.atan());
    model.constraint("a", (-2.0 * z + y).le(1.0));
    model.constraint("b", (100.0 * z + 0.001 * x + 100.0 * y).ge(1e-6));
    _ = assert_reaches(&model, 0.0, 10);
}

#[test]
fn a_corrector_that_dwarfs_the_step_is_dropped() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 100.0), (FREE, -3.0)]);
    model.minimize(100.0 * y);
    model.constraint("a", (-0.001 * y + 2.0 * x).eq(0.0));
    _ = assert_reaches(&model, 0.0, 30);
}

#[test]
fn a_corrector_that_leads_uphill_is_dropped() {
    let model = Model::new();
    let [_, _, z] = unknowns(&model, [(POSITIVE, 0.0), (POSITIVE, -10.0), (FREE, -3.0)]);
    model.minimize(-2.0 * z);
    model.constraint("a", (2.0 * z).le(-1.0));
    _ = assert_reaches(&model, 1.0, 15);
}

#[test]
fn the_corrector_of_a_short_predictor_is_scaled_down() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(BOX, 30.0), (FREE, 0.0)]);
    model.minimize(10.0 * (x - 1.0).square() + 2.0 * y.atan());
    model.constraint("a", (-(y - x).square() + 1000.0 * y.sin()).le(10.0));
    _ = assert_reaches(&model, -2.530253592, 30);
}

#[test]
fn multipliers_are_estimated_at_the_start() {
    let model = Model::new();
    let [x, y, _] = unknowns(&model, [(FREE, 2.0), (FREE, 2.0), (FREE, 1.0)]);
    model.minimize(y * y);
    model.constraint("a", (-10.0 * x.cosh() + 10.0 * y.powi(4)).ge(1e-6));
    _ = assert_reaches(&model, 1.0, 30);
}

#[test]
fn a_linear_program_starts_from_mehrotras_point() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, -3.0), (BOX, 10.0)]);
    model.minimize(-1e6 * y);
    model.constraint("a", (x).ge(0.0));
    _ = assert_reaches(&model, -1e7, 12);
}

#[test]
fn a_steep_objective_is_scaled_back_as_it_flattens() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(FREE, 10.0), (BOX, -3.0), (FREE, 2.0)]);
    model.minimize(y + 1000.0 * y.powi(4) + 10.0 * (x - z * z).square());
    model.constraint("a", (y * z - 10.0 * x + 10.0 * z.atan()).ge(0.0));
    _ = assert_reaches(&model, -0.75 / 4000f64.cbrt(), 60);
}

#[test]
fn restoration_leads_on_from_stalled_steps() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 0.0), (BOX, -3.0)]);
    model.minimize(y + 0.001 * y.exp() + y.atan());
    model.constraint("a", x.le(1.0));
    model.constraint("b", (0.001 * y.atan()).eq(1e-6));
    _ = assert_reaches(&model, 0.003001000834, 40);
}

#[test]
fn exploding_multipliers_call_for_restoration() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 0.0), (POSITIVE, -10.0)]);
    model.minimize(-y * x - y.sin());
    model.constraint("a", (y * y + 100.0 * (x - y * y).square() - 2.0 * x.sin()).ge(2.0));
    model.constraint("b", (-y.cosh() + 2.0 * x).eq(1e-6));
    _ = assert_reaches(&model, -1.039248087, 100);
}

#[test]
fn a_violation_that_runs_away_raises_the_penalty() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 1.0), (FREE, -10.0)]);
    model.minimize(-x.powi(3) + 1e-6 * x);
    model.constraint("a", (10.0 * y.powi(3) + y.atan()).ge(1e6));
    model.constraint("b", (y * y + y * x + y.sin()).ge(1.0));
    model.constraint("c", (1e-6 * y * y + 100.0 * x * x).eq(1e6));
    _ = assert_reaches(&model, -999999.9967, 200);
}

#[test]
fn the_penalty_rises_for_huge_multipliers() {
    let model = Model::new();
    let [_, y] = unknowns(&model, [(FREE, 10.0), (POSITIVE, 10.0)]);
    model.minimize((y - 1.0).square());
    model.constraint("a", (1e6 * y.powi(3) + y * y).le(2.0));
    _ = assert_reaches(&model, 0.9749609774, 100);
}

#[test]
fn second_order_corrections_follow_a_curved_constraint() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 0.0), (FREE, 1.0)]);
    model.minimize(10.0 * x.powi(3));
    model.constraint("a", ((x - y * y).square() - (x - 2.0).square()).eq(1.0));
    model.constraint("b", (-2.0 * y.powi(3) + (y - x * x).square() + x.atan()).eq(1.0));
    _ = assert_reaches(&model, -90.32545835, 60);
}

#[test]
fn a_nonconvex_step_is_capped() {
    let model = Model::new();
    let [_, y] = unknowns(&model, [(POSITIVE, 10.0), (FREE, 0.0)]);
    model.minimize(-10.0 * y.sin());
    _ = assert_reaches(&model, -10.0, 18);
}

#[test]
fn a_shifted_step_is_stretched() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(POSITIVE, 10.0), (FREE, 0.0)]);
    model.minimize(y.powi(4) - (x - 2.0).square() + 2.0 * (x - y * y).square());
    _ = assert_reaches(&model, -4.0, 30);
}

#[test]
fn the_watchdog_trusts_full_steps() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 0.0), (FREE, 30.0)]);
    model.minimize(-2.0 * y.powi(3));
    model.constraint("a", ((x - 1.0).square() + y * y + x).eq(1e6));
    _ = assert_reaches(&model, -2.0 * (1e6f64 - 0.75).powf(1.5), 120);
}

#[test]
fn the_method_of_multipliers_retreats_from_too_weak_a_penalty() {
    let model = Model::new();
    let [x, y, z] = unknowns(&model, [(FREE, 1.0), (BOX, -10.0), (FREE, 0.0)]);
    model.minimize(x.atan() + 100.0 * x * z + y * z);
    model.constraint("a", (y + x + 2.0 * z).eq(2.0));
    model.constraint("b", (-10.0 * z - y - 2.0 * x).le(2.0));
    model.constraint("c", (-0.001 * y).le(0.0));
    let settings = Settings { method: Method::Multipliers, ..Settings::default() };
    assert_eq!(model.solve_with(&settings).unwrap().status(), Status::Optimal);
}

#[test]
fn restoration_keeps_the_size_of_trusted_multipliers() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(BOX, 100.0), (POSITIVE, 2.0)]);
    model.minimize(2.0 * (y - x).square() - (x - y).square());
    model.constraint("a", (10.0 * y * x + 2.0 * x.exp()).eq(-1.0));
    model.constraint("b", (-x + x * x).eq(2.0));
    _ = assert_reaches(&model, 1.377280365, 60);
}

#[test]
fn the_barrier_rises_when_bounds_keep_cutting_steps() {
    let model = Model::new();
    let [x, y] = unknowns(&model, [(FREE, 100.0), (POSITIVE, 30.0)]);
    model.minimize(0.001 * y.sin() + x.atan() - 2.0 * y);
    model.constraint("a", (-y.atan() - 0.001 * x + 10.0 * (y - y * y).square()).le(1.0));
    model.constraint("b", (y.exp() + 100.0 * y.sin() + 10.0 * y.sin()).le(1.0));
    _ = assert_reaches(&model, -1.569796327, 95);
}
