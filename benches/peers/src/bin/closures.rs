//! Small constrained problems through `Closures`, against the `slsqp` crate and basin's SLSQP.
//!
//! All get the same exact gradients, and each runs at its loosest tolerance that is accurate enough.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;

use basin::{BoxBounds, Constrained, ConstraintSet, ConstraintSolveError, DenseMatrix, State};
use karush::{Closures, Settings};
use karush_peers::hock_schittkowski::{Case, all};
use karush_peers::report::{Calls, Comparison, measure_at_loosest};

const MAX_ITERATIONS: usize = 1000;

type Accuracy = fn(&Case, &[f64]) -> bool;

fn main() {
    let accuracies: [(&str, Accuracy); 2] = [
        ("The objective and the constraints to 1e-6", Case::is_solved_by),
        ("The KKT conditions to 1e-6 as well", Case::is_solved_at_kkt_point),
    ];
    for (title, is_accurate) in accuracies {
        let mut comparison = Comparison::new(&["karush", "slsqp", "basin"]);
        for case in &all() {
            let costs = [karush, slsqp, basin].map(|solve| {
                let run = |tolerance| {
                    let problem =
                        Counted { case, calls: Cell::default(), rows: RefCell::default() };
                    Some((solve(&problem, tolerance)?, problem))
                };
                // `slsqp` returns its best point with no violation at all, which can be far from its last.
                let judge = |(x, problem): (Vec<f64>, Counted)| {
                    let mut points =
                        [x, problem.rows.take().x].into_iter().filter(|x| !x.is_empty());
                    points.any(|x| is_accurate(case, &x)).then(|| problem.calls.get())
                };
                measure_at_loosest(run, judge)
            });
            comparison.add(case.name, &costs);
        }
        println!("\n{title}\n");
        comparison.print();
    }
}

struct Counted<'a> {
    case: &'a Case,
    calls: Cell<Calls>,
    rows: RefCell<Rows>,
}

/// The peers ask for the rows in parts. Keeping the last ones spares them a second evaluation.
#[derive(Default)]
struct Rows {
    x: Vec<f64>,
    values: Vec<f64>,
    jacobian: Vec<f64>,
}

impl Counted<'_> {
    fn objective(&self, x: &[f64]) -> f64 {
        self.calls.update(|calls| Calls { values: calls.values + 1, ..calls });
        (self.case.objective)(x)
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) {
        self.calls.update(|calls| Calls { gradients: calls.gradients + 1, ..calls });
        (self.case.gradient)(x, gradient);
    }

    /// Reads the rows, negated: both peers want them at most zero.
    fn read<T>(&self, x: &[f64], needs_jacobian: bool, read: impl FnOnce(&Rows) -> T) -> T {
        let rows = &mut *self.rows.borrow_mut();
        if rows.x != x {
            x.clone_into(&mut rows.x);
            rows.values.resize(self.case.rows, 0.0);
            (self.case.constraints)(x, &mut rows.values);
            rows.values.iter_mut().for_each(|value| *value = -*value);
            rows.jacobian.clear();
        }
        if needs_jacobian && rows.jacobian.is_empty() {
            rows.jacobian.resize(self.case.rows * x.len(), 0.0);
            (self.case.jacobian)(x, &mut rows.jacobian);
            rows.jacobian.iter_mut().for_each(|slope| *slope = -*slope);
        }
        read(rows)
    }
}

fn karush(problem: &Counted, tol: f64) -> Option<Vec<f64>> {
    let case = problem.case;
    let solution = Closures::minimize(&case.start[..], |x| problem.objective(x))
        .gradient(|x, gradient| problem.gradient(x, gradient))
        .bounds(case.bounds.iter().copied())
        .constraints("rows", (0..case.rows).map(|row| case.row_bounds(row)), case.constraints)
        .jacobian(case.jacobian)
        .solve_with(&Settings { tol, max_iter: MAX_ITERATIONS, ..Settings::default() });
    Some(solution.ok()?.x().to_vec())
}

fn slsqp(problem: &Counted, tolerance: f64) -> Option<Vec<f64>> {
    let case = problem.case;
    let objective = |x: &[f64], gradient: Option<&mut [f64]>, _: &mut ()| {
        gradient.into_iter().for_each(|gradient| problem.gradient(x, gradient));
        problem.objective(x)
    };
    // The crate has no equalities, so each is two inequalities.
    let sides =
        (0..case.rows).map(|row| (row, 1.0)).chain((0..case.equalities).map(|row| (row, -1.0)));
    let constraints = sides.map(|(row, sign)| {
        move |x: &[f64], gradient: Option<&mut [f64]>, _: &mut ()| {
            problem.read(x, gradient.is_some(), |rows| {
                for (j, slope) in gradient.into_iter().flatten().enumerate() {
                    *slope = sign * rows.jacobian[row * x.len() + j];
                }
                sign * rows.values[row]
            })
        }
    });
    let bounds: Vec<_> = case.bounds.iter().map(|bounds| (bounds.lower, bounds.upper)).collect();
    let stop = slsqp::StopTols { ftol_rel: tolerance, ftol_abs: tolerance, ..Default::default() };
    let constraints: Vec<_> = constraints.collect();
    let (Ok((_, x, _)) | Err((_, x, _))) = slsqp::minimize(
        objective,
        &case.start,
        &bounds,
        &constraints,
        (),
        MAX_ITERATIONS,
        Some(stop),
    );
    Some(x)
}

fn basin(problem: &Counted, tolerance: f64) -> Option<Vec<f64>> {
    let case = problem.case;
    let (lower, upper): (Vec<f64>, Vec<f64>) =
        case.bounds.iter().map(|b| (b.lower, b.upper)).unzip();
    let constraints = ConstraintSet::new()
        .with_bounds(BoxBounds::new(Some(lower), Some(upper)))
        .with_nonlinear_equalities(case.equalities)
        .with_nonlinear_inequalities(case.rows - case.equalities);
    let solver = basin::Slsqp::new().with_absolute_accuracy_tolerance(tolerance);
    let run = basin::Executor::from_start(
        Constrained::new(problem, constraints),
        solver,
        case.start.clone(),
    );
    Some(run.max_iter(MAX_ITERATIONS as u64).run().ok()?.state.param().clone())
}

type Answer<T> = Result<T, ConstraintSolveError<Infallible>>;

impl basin::CostFunction for &Counted<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Infallible;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, Infallible> {
        Ok(self.objective(x))
    }
}

impl basin::Gradient for &Counted<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, x: &Vec<f64>) -> Result<Vec<f64>, Infallible> {
        let mut gradient = vec![0.0; x.len()];
        Counted::gradient(self, x, &mut gradient);
        Ok(gradient)
    }
}

impl basin::NonlinearEqualityValues for &Counted<'_> {
    type Param = Vec<f64>;
    type Values = Vec<f64>;
    type Error = Infallible;

    fn nonlinear_equalities(&self, x: &Vec<f64>) -> Answer<Vec<f64>> {
        Ok(self.read(x, false, |rows| rows.values[..self.case.equalities].to_vec()))
    }
}

impl basin::NonlinearInequalityValues for &Counted<'_> {
    type Param = Vec<f64>;
    type Values = Vec<f64>;
    type Error = Infallible;

    fn nonlinear_inequalities(&self, x: &Vec<f64>) -> Answer<Vec<f64>> {
        Ok(self.read(x, false, |rows| rows.values[self.case.equalities..].to_vec()))
    }
}

impl basin::ConstraintJacobian for &Counted<'_> {
    type Param = Vec<f64>;
    type Jacobian = DenseMatrix;
    type Error = Infallible;

    fn constraint_jacobian(&self, x: &Vec<f64>) -> Answer<DenseMatrix> {
        let matrix =
            |rows: &Rows| DenseMatrix::from_row_slice(self.case.rows, x.len(), &rows.jacobian);
        Ok(self.read(x, true, matrix))
    }
}
