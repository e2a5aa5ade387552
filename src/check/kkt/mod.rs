//! The Karush–Kuhn–Tucker conditions, for a point from any solver.
//!
//! [`check`] measures the first-order conditions, and decides the solver's
//! [`Status::Optimal`](crate::Status::Optimal). [`verify`] goes on to multipliers, active
//! constraints, constraint qualifications and second order. [`prove`] encloses the exact KKT point
//! nearby. All need only a [`Problem`](crate::Problem) and a point: they evaluate everything afresh
//! and share no state with the solver.
//!
//! ```
//! use karush::{Model, kkt};
//!
//! let model = Model::new();
//! let x = model.variable("x");
//! model.minimize(x * x);
//! model.constraint("floor", x.ge(1.0));
//! let mut problem = model.compile()?;
//!
//! assert!(kkt::check(&mut problem, &[1.0], &[2.0])?.is_kkt_point());
//! assert!(!kkt::check(&mut problem, &[1.5], &[3.0])?.is_kkt_point());
//! assert_eq!(kkt::verify(&mut problem, &[1.0], None)?.verdict, kkt::Verdict::StrictLocalMinimum);
//! # Ok::<(), karush::Error>(())
//! ```

mod activity;
mod better;
mod cone;
mod convex;
mod display;
mod distance;
mod examination;
mod first_order;
mod hessian;
mod lanczos;
pub(crate) mod lifted;
mod linearization;
mod multipliers;
mod normals;
pub(crate) mod pairs;
mod path;
mod plateau;
mod proof;
mod qualifications;
mod ranges;
mod residuals;
mod restoration;
mod scales;
mod second_order;
mod singular;
mod system;
mod tangent;
mod verdict;
mod verification;

pub use activity::Activity;
pub(crate) use activity::{Active, active_sides};
pub use better::Better;
pub(crate) use examination::{Examination, MAX_ESCAPES, REDUCED_TOLERANCE, Stop, Suggestion};
pub(crate) use hessian::lagrangian_hessian;
pub(crate) use linearization::Linearization;
pub use linearization::Member;
pub(crate) use multipliers::{NO_MULTIPLIERS, estimate as with_best_multipliers};
pub use proof::{Doubt, Enclosed, Enclosure, Proof, prove};
pub use qualifications::{Check, Qualifications};
pub use ranges::MultiplierRange;
pub use residuals::{GAP_TOLERANCE, Report, Residuals, TOLERANCE, check};
pub(crate) use residuals::{Priced, multiplier};
pub(crate) use scales::ROUNDING;
pub use second_order::{Descent, SecondOrder};
pub(crate) use system::KktSystem;
pub use verdict::Verdict;
pub use verification::{Finding, MultiplierSource, Verification, verify, verify_within};
