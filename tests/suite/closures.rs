//! Problems stated as closures, finite differences, and the derivative checker.

use std::collections::HashSet;

use karush::{
    Bounds, Closures, Error, Hessian, Method, Problem, Settings, Status, check_derivatives,
};

use crate::problems;
use crate::support::{assert_all_near, assert_near, assert_refused};

#[test]
fn known_optima_by_differences_inside_the_bounds_and_at_no_point_twice() {
    for method in [Method::PrimalDual, Method::Multipliers] {
        for known in problems::all() {
            let (mut first, mut second) =
                (known.model.compile().unwrap(), known.model.compile().unwrap());
            let structure = first.structure();
            let sign = if structure.sense == karush::Sense::Maximize { -1.0 } else { 1.0 };
            let (mut seen, mut rows) = (HashSet::new(), vec![0.0; structure.constraints.len()]);
            let objective = |x: &[f64]| {
                assert!(x.iter().zip(&structure.variables).all(|(&x, b)| b.slack(x) >= 0.0));
                let bits: Vec<u64> = x.iter().map(|x| x.to_bits()).collect();
                assert!(seen.insert(bits), "{} by {method:?} repeats {x:?}", known.name);
                first.values(x, &mut rows)
            };
            let start = structure.start.clone();
            let problem = if sign > 0.0 {
                Closures::minimize(start, objective)
            } else {
                Closures::maximize(start, objective)
            };
            let solution = problem
                .bounds(structure.variables.clone())
                .constraints("c", structure.constraints.clone(), |x, out| {
                    second.values(x, out).map(drop)
                })
                .solve_with(&Settings { method, ..Settings::default() });
            known.assert_solved_by(&solution.unwrap(), 1e-5);
        }
    }
}

/// The nearest point to `(3, 4)` with `x + y = 1` and `x·y >= −2`, and `y − x <= 0.5`.
fn mixed<'a>(slip: f64) -> Closures<'a> {
    Closures::minimize([0.0, 0.0], |x| (x[0] - 3.0).powi(2) + (x[1] - 4.0).powi(2))
        .names(["east", "north"])
        .constraint("line", 1.0, |x| x[0] + x[1])
        .gradient(|_, slope| slope.fill(1.0))
        .constraints("pair", [Bounds::from(-2.0..), (..=0.5).into()], |x, out| {
            out.copy_from_slice(&[x[0] * x[1], x[1] - x[0]]);
        })
        .sparse_jacobian([(1, 1), (0, 0), (0, 1), (1, 0)], move |x, out| {
            out.copy_from_slice(&[1.0, x[1], x[0] + slip, -1.0]);
        })
}

#[test]
fn given_and_estimated_derivatives_mix() {
    let solution = mixed(0.0).solve().unwrap();
    assert_all_near(solution.x(), &[0.25, 0.75], 1e-7);
    assert_near(solution.multiplier("pair[1]").unwrap(), 0.5, 1e-6);
}

#[test]
fn the_checker_names_the_wrong_entry() {
    assert_eq!(check_derivatives(&mut mixed(0.0), &[2.0, 3.0]).unwrap(), []);
    let wrong = check_derivatives(&mut mixed(0.01), &[2.0, 3.0]).unwrap();
    assert!(wrong.len() == 1 && wrong[0].to_string().contains("`pair[0]` by `north`"), "{wrong:?}");
    for known in problems::all() {
        assert_eq!(check_derivatives(&mut known.model.compile().unwrap(), &known.x).unwrap(), []);
    }
}

#[test]
fn the_checker_finds_a_wrong_hessian() {
    struct Cubic;
    impl Problem for Cubic {
        fn structure(&self) -> karush::Structure {
            let mut structure = karush::Structure::new(vec![Bounds::FREE], Vec::new());
            structure.hessian = Some(karush::HessianPattern::new(vec![(0, 0)]));
            structure
        }
        fn values(&mut self, x: &[f64], _: &mut [f64]) -> Result<f64, karush::UserError> {
            Ok(x[0].powi(3))
        }
        fn derivatives(
            &mut self,
            x: &[f64],
            out: &mut [f64],
            _: &mut [f64],
        ) -> Result<(), karush::UserError> {
            out[0] = 3.0 * x[0] * x[0];
            Ok(())
        }
        fn hessian(
            &mut self,
            x: &[f64],
            weight: f64,
            _: &[f64],
            out: &mut [f64],
        ) -> Result<(), karush::UserError> {
            out[0] = weight * 3.0 * x[0];
            Ok(())
        }
    }
    let wrong = check_derivatives(&mut Cubic, &[2.0]).unwrap();
    assert_eq!((wrong[0].second_variable.as_deref(), wrong[0].given), (Some("x[0]"), 6.0));
    assert_near(wrong[0].estimated, 12.0, 1e-6);
}

#[test]
fn a_fixed_variables_multiplier_is_unknown_without_a_gradient() {
    let bounds = [Bounds::FREE, 2.0.into()];
    let solution =
        Closures::minimize([0.0, 0.0], |x| (x[0] - x[1]).powi(2)).bounds(bounds).solve().unwrap();
    assert!(solution.is_optimal() && solution.multiplier("x[1]").unwrap().is_nan(), "{solution}");
    assert_near(solution.x()[0], 2.0, 1e-7);
}

#[test]
fn differences_rise_above_the_rounding_or_claim_nothing() {
    let solve = |offset: f64, shape: fn(f64) -> f64| {
        Closures::minimize([0.0], |x| offset + shape(x[0] - 1.0)).solve().unwrap()
    };
    for offset in [1e3, 1e13] {
        let solution = solve(offset, |t| t * t);
        assert!(solution.is_optimal(), "{solution}");
        assert_near(solution.x()[0], 1.0, 1e-5);
    }
    assert_ne!(solve(1e15, |t| (t * t).ln_1p()).status(), Status::Optimal);
}

#[test]
fn a_symmetric_start_does_not_end_at_a_saddle() {
    let solution = Closures::maximize([1.0, 1.0], |x| x[0] * x[0] + x[1] * x[1])
        .bounds([0.0.., 0.0..])
        .constraint("budget", 4.0, |x| x[0] + x[1])
        .solve();
    assert_near(solution.unwrap().objective(), 16.0, 1e-6);
}

#[test]
fn the_users_own_error_comes_back() {
    let failing = |x: &[f64]| if x[0] < 0.5 { Ok(-x[0]) } else { Err(std::fmt::Error) };
    let Err(Error::Evaluation(own)) = Closures::minimize([0.0], failing).solve() else { panic!() };
    assert!(own.is::<std::fmt::Error>());
}

#[test]
fn a_second_solve_sees_changed_surroundings() {
    let target = std::cell::Cell::new(1.0);
    let mut problem = Closures::minimize([0.0], |x| (x[0] - target.get()).powi(2));
    assert_near(problem.solve().unwrap().x()[0], 1.0, 1e-7);
    target.set(-3.0);
    assert_near(problem.solve().unwrap().x()[0], -3.0, 1e-7);
}

#[test]
fn mistakes() {
    let square = || Closures::minimize([1.0, 1.0], |x| x[0] * x[0]);
    assert_refused(square().bounds([0.0..; 1]).solve(), &["1 bounds", "2 variables"]);
    assert_refused(square().constraint("x[0]", 0.0, |x| x[0]).solve(), &["`x[0]`", "twice"]);
    let row = || square().constraint("row", 0.0, |x| x[0]);
    assert_refused(row().sparse_jacobian([(1, 0)], |_, _| ()).solve(), &["(1, 0)"]);
    assert_refused(row().sparse_jacobian([(0, 2)], |_, _| ()).solve(), &["(0, 2)"]);
    let exact = Settings { hessian: Hessian::Exact, ..Settings::default() };
    assert_refused(square().solve_with(&exact), &["no exact Hessian"]);
}
