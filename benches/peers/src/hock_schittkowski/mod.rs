//! Small constrained problems. Each is one formula, which becomes a `Model` or plain functions.

mod problems;

use karush::{Bounds, Expr, Model};
pub use problems::all;

/// The largest violation, and relative error in the objective, of an accurate answer.
const ACCURACY: f64 = 1e-6;

/// Minimise `f(x)` within bounds, with the first `equalities` rows zero and the rest nonnegative.
pub struct Case {
    pub name: &'static str,
    pub start: Vec<f64>,
    pub bounds: Vec<Bounds>,
    pub equalities: usize,
    pub rows: usize,
    pub optimum: f64,
    pub objective: fn(&[f64]) -> f64,
    pub gradient: fn(&[f64], &mut [f64]),
    pub constraints: fn(&[f64], &mut [f64]),
    /// Dense, row by row.
    pub jacobian: fn(&[f64], &mut [f64]),
    /// Of `weight · f + Σ multipliers[i] · row[i]`, dense, from `(x, weight, multipliers)`.
    pub hessian: fn(&[f64], f64, &[f64], &mut [f64]),
    algebra: for<'m> fn(&[Expr<'m>]) -> (Expr<'m>, Vec<Expr<'m>>),
}

impl Case {
    pub fn model(&self) -> Model {
        let model = Model::new();
        let variables = model.variables("x", self.start.len()).start(&self.start);
        let x: Vec<Expr> = variables
            .iter()
            .zip(&self.bounds)
            .map(|(x, &bounds)| x.bounds(bounds).into())
            .collect();
        let (objective, rows) = (self.algebra)(&x);
        let (equal, nonnegative) = rows.split_at(self.equalities);
        model.minimize(objective);
        model.constraints("equal", equal.iter().map(|&row| row.eq(0.0)));
        model.constraints("nonnegative", nonnegative.iter().map(|&row| row.ge(0.0)));
        model
    }

    pub fn row_bounds(&self, row: usize) -> Bounds {
        if row < self.equalities { 0.0.into() } else { (0.0..).into() }
    }

    pub fn is_solved_by(&self, x: &[f64]) -> bool {
        let mut rows = vec![0.0; self.rows];
        (self.constraints)(x, &mut rows);
        let row_slacks = rows.iter().enumerate().map(|(i, &row)| self.row_bounds(i).slack(row));
        let bound_slacks = self.bounds.iter().zip(x).map(|(bounds, &x)| bounds.slack(x));
        let error = ((self.objective)(x) - self.optimum) / self.optimum.abs().max(1.0);
        row_slacks.chain(bound_slacks).all(|slack| slack >= -ACCURACY) && error.abs() <= ACCURACY
    }

    /// Also asks that the multipliers which fit best leave no KKT residual above the accuracy.
    pub fn is_solved_at_kkt_point(&self, x: &[f64]) -> bool {
        let found = self.model().compile().and_then(|mut p| karush::kkt::verify(&mut p, x, None));
        self.is_solved_by(x) && found.is_ok_and(|found| found.kkt.error() <= ACCURACY)
    }
}

/// A [`Case`] from its formulas, which are compiled once for each kind of number.
macro_rules! case {
    (
        $name:literal: $optimum:expr, [$($x:ident = $start:expr),*] in $bounds:expr;
        minimize $objective:expr;
        $(zero $($zero:expr),+;)?
        $(nonnegative $($nonnegative:expr),+;)?
    ) => {{
        use $crate::dual::Dual;
        const EQUALITIES: usize = <[&str]>::len(&[$($(stringify!($zero)),+)?]);
        const M: usize = EQUALITIES + <[&str]>::len(&[$($(stringify!($nonnegative)),+)?]);
        const N: usize = [$(stringify!($x)),*].len();
        macro_rules! formulas {
            ($point:expr) => {{
                let [$($x),*] = $point;
                ($objective, [$($($zero,)+)? $($($nonnegative,)+)?])
            }};
        }
        fn array<T: Copy>(x: &[T]) -> [T; N] {
            std::array::from_fn(|i| x[i])
        }
        Case {
            name: $name,
            start: vec![$($start),*],
            bounds: $bounds.iter().cycle().take(N).cloned().map(Into::into).collect(),
            equalities: EQUALITIES,
            rows: M,
            optimum: $optimum,
            objective: |x| formulas!(array(x)).0,
            gradient: |x, out| out.copy_from_slice(&formulas!(Dual::variables(array(x))).0.slopes),
            constraints: |x, out| out.copy_from_slice(&formulas!(array(x)).1),
            jacobian: |x, out| {
                let rows = formulas!(Dual::variables(array(x))).1;
                out.copy_from_slice(rows.map(|row| row.slopes).as_flattened());
            },
            hessian: |x, weight, multipliers, out| {
                let (objective, rows) = formulas!(Dual::variables(Dual::variables(array(x))));
                let terms = rows.iter().zip(multipliers);
                let lagrangian = terms.fold(objective * weight, |sum, (&row, &y)| sum + row * y);
                out.copy_from_slice(lagrangian.slopes.map(|slope| slope.slopes).as_flattened());
            },
            algebra: |x| {
                let (objective, rows) = formulas!(array(x));
                (objective, rows.to_vec())
            },
        }
    }};
}
use case;
