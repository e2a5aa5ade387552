//! The signs of multipliers and shadow prices, and what a solution shows.

use karush::{Model, kkt};

use crate::support::{assert_near, optimum};

#[test]
fn a_shadow_price_is_the_slope_of_the_optimum_in_every_form() {
    // The unconstrained optimum is at 3, so each of these holds x at `limit`.
    for maximizes in [false, true] {
        for (form, limit) in [("le", 1.0), ("ge", 5.0), ("eq", 1.0), ("eq", 5.0), ("range", 5.0)] {
            let model = Model::new();
            let (x, bound) = (model.variable("x"), model.parameter("bound", limit));
            let distance = (x - 3.0).square();
            if maximizes {
                model.maximize(-distance)
            } else {
                model.minimize(distance)
            }
            let relation = match form {
                "le" => x.le(bound),
                "ge" => x.ge(bound),
                "eq" => x.eq(bound),
                _ => x.between(bound, 9.0),
            };
            let row = model.constraint("row", relation);

            let solution = optimum(&model);
            bound.set(limit + 1e-3);
            let slope = (optimum(&model).objective() - solution.objective()) / 1e-3;
            assert_near(solution.shadow_price(row).unwrap(), slope, 1e-3);
            let multiplier = if form == "eq" { 2.0 * (3.0 - limit) } else { 4.0 };
            assert_near(solution.multiplier(row).unwrap(), multiplier, 1e-6);
        }
    }
}

#[test]
fn bounds_and_fixed_variables_are_priced() {
    let model = Model::new();
    let low = model.variable("low").bounds(1.0..);
    let high = model.variable("high").bounds(..=-2.0);
    let fixed = model.variable("fixed").bounds(3.0);
    let free = model.variable("free").bounds(-1.0..=1.0).start(0.5);
    model.minimize(low * low + high * high + fixed * fixed + free * free);
    let solution = optimum(&model);
    let expected = [(2.0, 2.0), (-4.0, 4.0), (6.0, -6.0), (0.0, 0.0)];
    for (entry, (price, multiplier)) in solution.variables().zip(expected) {
        assert_near(entry.shadow_price, price, 1e-6);
        assert_near(entry.multiplier, multiplier, 1e-6);
        assert!(entry.complementarity < 1e-7);
    }
    assert_near(solution.slack(free).unwrap(), 1.0, 1e-6);
}

#[test]
fn names_and_handles_find_the_same_entries() {
    let model = Model::new();
    let x = model.variables("x", 2);
    model.minimize(x.dot(&x));
    let floors = model.constraints("floor", [x[0].ge(1.0), x[1].ge(-1.0)]);
    let solution = optimum(&model);
    assert_eq!(solution.entry("x[1]").unwrap(), solution.entry(x[1]).unwrap());
    assert_eq!(solution.entry("floor[1]").unwrap(), solution.entry(floors[1]).unwrap());
    assert_near(solution.slack("floor[1]").unwrap(), 1.0, 1e-6);
    assert_near(model.evaluate(3.0 * x[0] + 1.0, &solution).unwrap(), 4.0, 1e-6);
    let table = solution.to_string();
    assert!(table.starts_with("optimal") && table.contains("floor[0]"), "{table}");
}

#[test]
fn the_check_measures_each_condition_apart() {
    let model = Model::new();
    let x = model.variable("x");
    model.minimize(x * x);
    model.constraint("floor", x.ge(1.0));
    let mut problem = model.compile().unwrap();
    let mut residuals = |x: f64, price: f64| {
        let found = kkt::check(&mut problem, &[x], &[price]).unwrap().absolute;
        [found.stationarity, found.feasibility, found.dual_feasibility, found.complementarity]
    };
    assert_eq!(residuals(1.0, 2.0), [0.0; 4]);
    assert_eq!(residuals(1.0, 1.5), [0.5, 0.0, 0.0, 0.0]);
    assert_eq!(residuals(0.0, 0.0), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(residuals(1.0, -1.0), [3.0, 0.0, 1.0, 0.0]);
    assert_eq!(residuals(2.0, 4.0), [0.0, 0.0, 0.0, 4.0]);
}

#[test]
fn a_tiny_violation_with_a_huge_multiplier_is_no_kkt_point() {
    let model = Model::new();
    let x = model.variable("x");
    model.minimize(x);
    model.constraint("floor", (1e-9 * x).ge(0.0));
    let report = kkt::check(&mut model.compile().unwrap(), &[-10.0], &[1e9]).unwrap();
    assert!(report.absolute.max() < 1e-6 && !report.is_kkt_point());
}
