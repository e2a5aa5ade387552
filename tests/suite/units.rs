//! The answer does not depend on the units of the objective, a row or a variable.

use karush::{Expr, Hessian, Model, Settings, Status, sum};
use proptest::prelude::*;

use crate::support::{assert_all_near, assert_near, optimum, seeded};

/// A problem over three values: its bounds, start, objective, and rows with their bounds.
struct Shape {
    bounds: (f64, f64),
    start: [f64; 3],
    objective: for<'m> fn(&[Expr<'m>]) -> Expr<'m>,
    rows: for<'m> fn(&[Expr<'m>]) -> Vec<Row<'m>>,
}

type Row<'m> = (Expr<'m>, f64, f64);

const FAR: f64 = f64::INFINITY;
const SHAPES: [Shape; 7] = [
    Shape {
        bounds: (-FAR, FAR),
        start: [0.0; 3],
        objective: |x| (x[0] - 1.0).square() + (x[1] - 2.0).square() + (x[2] + x[0]).square(),
        rows: |x| vec![(x[0] + x[1] + x[2], 3.0, 3.0), (x[0] - x[1], 0.5, FAR)],
    },
    Shape {
        bounds: (0.0, FAR),
        start: [0.0; 3],
        objective: |x| -3.0 * x[0] - 2.0 * x[1] + x[2],
        rows: |x| vec![(x[0] + x[1] + x[2], -FAR, 4.0), (2.0 * x[0] + x[1], -FAR, 6.0)],
    },
    Shape {
        bounds: (0.0, FAR),
        start: [1.0, 2.0, 0.5],
        objective: |x| -x[0].ln() - 2.0 * x[1].ln() - x[2].sqrt(),
        rows: |x| vec![(x[0] + 2.0 * x[1] + x[2], -FAR, 6.0)],
    },
    Shape {
        bounds: (0.5, 5.0),
        start: [1.0, 4.0, 2.0],
        objective: |x| x[0] * x[1] + 2.0 * x[1] * x[2] + 3.0 * x[0] * x[2],
        rows: |x| vec![(x[0] * x[1] * x[2], 6.0, FAR), (x[0] + x[1], -FAR, 3.5)],
    },
    Shape {
        bounds: (-FAR, FAR),
        start: [0.5, -0.5, 0.2],
        objective: |x| x[0] + 2.0 * x[1] + x[2].exp(),
        rows: |x| vec![(sum(x.iter().map(|x| x * x)), 4.0, 4.0)],
    },
    Shape {
        bounds: (-FAR, FAR),
        start: [-1.2, 1.0, 2.0],
        objective: |x| {
            100.0 * (x[1] - x[0] * x[0]).square() + (1.0 - x[0]).square() + (x[2] - x[1]).cosh()
        },
        rows: |_| vec![],
    },
    Shape {
        bounds: (-FAR, FAR),
        start: [0.0; 3],
        objective: |x| {
            (x[0] - 2.0).square() + (x[1] - 1.0).powi(4) + x[1].square() + (x[2] - 1.0).square()
        },
        rows: |x| vec![(sum(x.iter().map(|x| x * x)), -FAR, 1.0)],
    },
];

/// The status and the point, with `factor` on one part: 0 the objective, 1 to 3 a variable, 4 up a row.
fn solve(shape: &Shape, part: usize, factor: f64, hessian: Hessian) -> (Status, Vec<f64>) {
    let unit = |own: usize| if own == part { factor } else { 1.0 };
    let model = Model::new();
    let variable = |j: usize| {
        let (unit, (lower, upper)) = (unit(j + 1), shape.bounds);
        model
            .variable(format!("x{j}"))
            .bounds(unit * lower..=unit * upper)
            .start(unit * shape.start[j])
            / unit
    };
    let x: Vec<Expr> = (0..3).map(variable).collect();
    model.minimize(unit(0) * (shape.objective)(&x));
    for (i, (row, lower, upper)) in (shape.rows)(&x).into_iter().enumerate() {
        let unit = unit(i + 4);
        model.constraint(format!("c{i}"), (unit * row).between(unit * lower, unit * upper));
    }
    let solution = model.solve_with(&Settings { hessian, ..Settings::default() }).unwrap();
    (solution.status(), x.iter().map(|x| model.evaluate(x, &solution).unwrap()).collect())
}

fn assert_same_answer(shape: usize, part: usize, exponent: f64) {
    let expected = solve(&SHAPES[shape], part, 1.0, Hessian::Exact).1;
    for hessian in [Hessian::Exact, Hessian::QuasiNewton] {
        println!("checking shape {shape}, part {part}, 1e{exponent}, {hessian:?}");
        let (status, x) = solve(&SHAPES[shape], part, 10f64.powf(exponent), hessian);
        assert_all_near(&x, &expected, 1e-5);
        assert_eq!(status, Status::Optimal);
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_one_part_may_be_rescaled(
        shape in 0..SHAPES.len(),
        part in 0..6usize,
        exponent in prop_oneof![Just(-8.0), Just(8.0), -8.0..8.0],
    ) {
        assert_same_answer(shape, part, exponent);
    }
}

#[test]
fn a_fit_to_tiny_data_is_not_optimal_at_its_start() {
    let model = Model::new();
    let (height, rate) = (model.variable("height").start(5e-9), model.variable("rate").start(1.0));
    let times = (0..20).map(|k| 0.1 * f64::from(k));
    model.minimize(sum(
        times.map(|t| (height * (-rate * t).exp() - 3e-9 * (-2.0 * t).exp()).square())
    ));
    let solution = optimum(&model);
    assert_all_near(&[1e9 * solution.x()[0], solution.x()[1]], &[3.0, 2.0], 1e-6);
}

#[test]
fn a_flat_objective_over_a_large_budget_is_followed_to_its_optimum() {
    let model = Model::new();
    let x = model.variables("x", 2).bounds(0.0..).start_at(1e5);
    model.maximize(1e-4 * x[0].ln() + 3e-4 * x[1].ln());
    model.constraint("budget", x.sum().le(4e6));
    assert_all_near(optimum(&model).x(), &[1e6, 3e6], 1e-6);
}

#[test]
fn an_optimum_very_far_from_the_start_is_reached() {
    let model = Model::new();
    let x = model.variable("x").bounds(1e-3..).start(1.0);
    model.minimize(x / 1e9 - x.ln());
    assert_near(optimum(&model).x()[0], 1e9, 1e-4);
}

#[test]
fn every_variable_may_be_tiny_at_once() {
    let shares = |amount: f64| {
        let model = Model::new();
        let x = model.variables("x", 3).bounds(0.0..);
        let mixing = sum(x.iter().map(|own| own * (own / x.sum()).ln()));
        model
            .minimize(mixing + sum(x.iter().zip([0.0, 0.0, 10.0]).map(|(own, level)| level * own)));
        model.constraint("first", (2.0 * x[0] + x[2]).eq(2.0 * amount));
        model.constraint("second", (2.0 * x[1] + 3.0 * x[2]).eq(6.0 * amount));
        optimum(&model).x().iter().map(|x| x / amount).collect::<Vec<f64>>()
    };
    assert_all_near(&shares(1e-6), &shares(1.0), 1e-7);
}

#[test]
fn a_steep_start_does_not_loosen_the_end() {
    let model = Model::new();
    let x = model.variable("x").bounds(1e-9..=20.0).start(1e-8);
    model.minimize(x.powi(-2));
    assert_near(optimum(&model).x()[0], 20.0, 1e-5);
}
