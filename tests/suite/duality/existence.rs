//! Dual optima that no multipliers attain, and dual functions that are infinite.

use karush::duality::{DualStatus, Lagrangian, VariableBounds};
use karush::{Expr, GapBasis, Model, teach};

use super::{Opaque, dual_of};
use crate::support::{assert_near, assert_refused};

/// Two discs of this radius that overlap by this share of it, and an objective with a tilt across them.
fn discs(radius: f64, overlap: f64, tilt: f64, units: [f64; 2]) -> Model {
    let model = Model::new();
    let (x, y) = (model.variable("x"), model.variable("y").start(0.5 * radius));
    model.minimize(units[0] * (y + tilt * x) / radius);
    for (name, side, unit) in [("left", -1.0, 1.0), ("right", 1.0, units[1])] {
        let distance = (x - side * radius * (1.0 - overlap)).square() + y * y;
        model.constraint(name, (unit * distance).le(unit * radius * radius));
    }
    model
}

#[test]
fn touching_discs_have_no_best_multipliers_in_any_units() {
    for (radius, tilt) in [(1.0, 0.0), (1.0, 2.0), (30.0, -1.0)] {
        for units in [[1.0, 1.0], [1e4, 1.0], [1.0, 1e3]] {
            let dual = dual_of(&discs(radius, 0.0, tilt, units), VariableBounds::Kept);
            assert_eq!(dual.status, DualStatus::NotAttained, "{radius} {tilt} {units:?}");
            assert!((-1e-2..=0.0).contains(&(dual.dual.value / units[0])), "{:?}", dual.dual);
        }
    }
    let figure = teach::dual_function(&discs(1.0, 0.0, 0.0, [1.0; 2]), "left").unwrap();
    assert!(figure.to_svg().unwrap().contains("attained"));
}

/// The lens reaches down to `−√(2δ − δ²)`, and each multiplier is a quarter of the reciprocal.
#[test]
fn discs_that_barely_overlap_have_large_ones() {
    for overlap in [1e-1, 1e-4, 1e-7] {
        let dual = dual_of(&discs(1.0, overlap, 0.0, [1.0; 2]), VariableBounds::Kept);
        assert_eq!(dual.status, DualStatus::Optimal, "{overlap}");
        assert_near(dual.multipliers[0], 0.25 / (overlap * (2.0 - overlap)).sqrt(), 0.05);
    }
}

#[test]
fn a_pinch_leaves_the_dual_unattained_only_if_the_objective_pulls_along_it() {
    for (pull, status) in [(1.0, DualStatus::NotAttained), (0.0, DualStatus::Optimal)] {
        let model = Model::new();
        let (x, y) = (model.variable("x").start(2.0), model.variable("y").start(1.0));
        model.minimize(x + pull * y);
        model.constraint("bowl", y.square().le(x - 1.0));
        model.constraint("wall", x.le(1.0));
        assert_eq!(dual_of(&model, VariableBounds::Kept).status, status, "{pull}");
    }
}

type Utility = for<'m> fn(Expr<'m>, Expr<'m>, Expr<'m>) -> Expr<'m>;

fn consumer(utility: Utility, unit: f64) -> Model {
    let model = Model::new();
    let [x, y, z] = [("x", unit), ("y", 1.0), ("z", 1.0)]
        .map(|(name, unit)| model.variable(name).bounds(0.0..).start(unit) / unit);
    model.maximize(utility(x, y, z));
    model.constraint("budget", (2.0 * x + 3.0 * y + z).le(12.0));
    model
}

/// The origin is a local maximum of each Lagrangian, which far from it grows faster than any price.
#[test]
fn increasing_returns_make_the_dual_function_infinite() {
    let cases: [(Utility, GapBasis); 6] = [
        (|x, y, _| x * y, GapBasis::Certified),
        (|x, y, _| 2.1 * x * y - x * x - y * y, GapBasis::Certified),
        (|x, y, z| 1.2 * (x * y + y * z + z * x) - x * x - y * y - z * z, GapBasis::Certified),
        (|x, y, z| x * y * z, GapBasis::Estimated),
        (|x, y, _| (x + 1.0).powf(0.5) * (y + 1.0).powf(0.51), GapBasis::Estimated),
        (|x, y, _| (x + 1.0).powf(0.6) * (y + 1.0).powf(0.7), GapBasis::Estimated),
    ];
    for (k, (utility, basis)) in cases.into_iter().enumerate() {
        for unit in [1.0, 1e4] {
            let model = consumer(utility, unit);
            let mut problem = model.compile().unwrap();
            let mut lagrangian = Lagrangian::new(&mut problem, VariableBounds::Kept).unwrap();
            for multiplier in [1.0, 100.0] {
                let found = lagrangian.dual_function(&[multiplier]).unwrap();
                assert_eq!((found.value, found.basis), (f64::INFINITY, basis), "case {k}, {unit}");
            }
            let dual = lagrangian.solve_dual().unwrap();
            assert_eq!((dual.status, dual.dual.value), (DualStatus::Infeasible, f64::INFINITY));
        }
    }

    let model = consumer(cases[0].0, 1.0);
    assert_refused(teach::dual_function(&model, "budget"), &["infinite everywhere"]);
    let mut opaque = Opaque(model.compile().unwrap());
    let dual = Lagrangian::new(&mut opaque, VariableBounds::Kept).unwrap().solve_dual().unwrap();
    assert_eq!((dual.status, dual.dual.value), (DualStatus::Infeasible, f64::INFINITY));
}

/// `−xy` curves up only along directions that leave the domain.
#[test]
fn curvature_that_the_bounds_shut_out_leaves_it_finite() {
    let mut problem = consumer(|x, y, _| -x * y, 1.0).compile().unwrap();
    let found = Lagrangian::new(&mut problem, VariableBounds::Kept).unwrap().dual_function(&[1.0]);
    assert_near(found.unwrap().value, 12.0, 1e-6);
}

/// `q(μ)` is finite only where `μ` cancels the cost exactly, however small both are.
#[test]
fn a_slope_is_flat_only_beside_its_own_terms() {
    for cost in [1e-12, 1.0, 1e12] {
        let model = Model::new();
        let x = model.variable("x");
        model.minimize(cost * x);
        model.constraint("floor", x.ge(1.0));
        let mut problem = model.compile().unwrap();
        let mut lagrangian = Lagrangian::new(&mut problem, VariableBounds::Kept).unwrap();
        assert_eq!(lagrangian.dual_function(&[0.5 * cost]).unwrap().value, f64::NEG_INFINITY);
        assert_near(lagrangian.dual_function(&[cost]).unwrap().value / cost, 1.0, 1e-9);
    }
}

/// The dual optimum is `−1/2` at 1 and the gap `1/4`, before the changes of units and origin.
#[test]
fn a_gap_survives_a_change_of_units() {
    for (unit, offset, row) in [(1.0, 1e9, 1.0), (1e9, 0.0, 1.0), (1.0, 0.0, 1e6), (1e4, 0.0, 1e-4)]
    {
        let model = Model::new();
        let x = model.variable("x").bounds(0.0..=1.0).start(0.3);
        model.minimize(offset - unit * x * x);
        model.constraint("half", (row * x).eq(0.5 * row));
        let dual = dual_of(&model, VariableBounds::Kept);
        assert_eq!(dual.status, DualStatus::Optimal, "{unit} {offset} {row}");
        assert_near(dual.multipliers[0] * row / unit, 1.0, 1e-4);
        assert_near(dual.gap().unwrap() / unit, 0.25, 1e-4);
    }
}

/// The cusp has no multiplier, but the dual does: `q(μ) = min(−μ, −1 − 2/(3√(3μ)))` peaks at 4/3.
#[test]
fn a_cusp_has_a_gap_and_a_modest_best_multiplier() {
    let model = Model::new();
    let [x, y] = ["x", "y"].map(|name| *model.variable(name).bounds(0.0..));
    model.minimize(-x);
    model.constraint("cusp", (1.0 - x).powi(3).ge(y));
    let dual = dual_of(&model, VariableBounds::Kept);
    assert_eq!(dual.status, DualStatus::Optimal);
    assert_near(dual.multipliers[0], 4.0 / 3.0, 1e-4);
    assert_near(dual.dual.value, -4.0 / 3.0, 1e-5);
}
