//! Smooth constrained optimisation, with multipliers, complementary slackness and the duality gap.
//!
//! State a problem as algebra with a [`Model`], as [`Closures`], in an [`nl`] or [`mps`] file, through
//! good_lp ([`lp`]), or by implementing [`Problem`]. Solving gives a [`Solution`], which is called
//! optimal only after the independent [`kkt`] check. That module also verifies any solver's answer.
//!
//! [`duality`] and [`convexity`] compute and certify the dual, and [`teach`] derives and draws it.
//! [`unconstrained`], [`gradient`] and [`proximal`] have the methods for plain functions.
//!
//! ```
//! use karush::Model;
//!
//! let model = Model::new();
//! let x = model.variables("x", 4).bounds(1.0..=5.0).start([1.0, 5.0, 5.0, 1.0]);
//! model.minimize(x[0] * x[3] * (x[0] + x[1] + x[2]) + x[2]);
//! let product = model.constraint("product", (x[0] * x[1] * x[2] * x[3]).ge(25.0));
//! model.constraint("sphere", x.dot(&x).eq(40.0));
//!
//! let solution = model.solve()?;
//! assert!(solution.is_optimal());
//! assert!((solution.objective() - 17.014017).abs() < 1e-6);
//! assert!((solution.multiplier(product)? - 0.552294).abs() < 1e-6);
//! # Ok::<(), karush::Error>(())
//! ```

mod bounds;
mod checks;
mod closures;
pub mod convexity;
mod counted;
pub mod curvature;
mod derivative_check;
mod differences;
mod disk;
pub mod duality;
mod equilibration;
mod error;
mod evaluation;
mod evaluator;
mod explain;
mod expression;
pub mod gradient;
mod history;
pub mod kkt;
mod linalg;
mod line_search;
pub mod lp;
mod model;
mod monitor;
pub mod mps;
mod multistart;
mod names;
pub mod nl;
mod observer;
mod outcome;
pub mod point;
mod problem;
pub mod proximal;
mod report;
mod restated;
mod settings;
mod solution;
mod solve;
mod solver;
mod sparse;
pub mod teach;
pub mod unconstrained;
mod units;

pub use bounds::Bounds;
pub use closures::Closures;
pub use derivative_check::{WrongDerivative, check_derivatives};
pub use error::{Error, Result, UserError};
pub use evaluator::CompiledProblem;
pub use history::{History, Snapshot};
pub use line_search::LineSearch;
pub use model::{
    Constraint, Expr, Model, Parameter, Parameters, Relation, Variable, Variables, dot, sum,
};
pub use multistart::Multistart;
pub use names::Names;
pub use observer::{Iteration, Observer};
pub use outcome::Outcome;
pub use problem::{HessianPattern, Problem, Sense, Structure};
pub use settings::{Ascent, Hessian, Method, Settings};
pub use solution::{DualityGap, Entry, GapBasis, Key, Solution, Statistics, Status, explanation};
pub use solve::{solve, solve_observed};

/// The version of this crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
