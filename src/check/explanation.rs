//! The evidence that comes with an infeasible or unbounded verdict.
//!
//! ```
//! use karush::Model;
//! use karush::explanation::Explanation;
//!
//! let model = Model::new();
//! let x = model.variable("x").bounds(0.0..=3.0);
//! let y = model.variable("y").bounds(0.0..);
//! model.constraint("demand", (x + y).ge(10.0));
//! model.constraint("labour", (2.0 * y).le(8.0));
//! model.constraint("mix", (x - y).le(50.0));
//!
//! let solution = model.solve()?;
//! let Some(Explanation::Conflict(conflict)) = solution.explanation() else { panic!() };
//! let names: Vec<_> = conflict.members.iter().map(|member| member.name.as_str()).collect();
//! assert_eq!(names, ["demand", "labour", "x"]);
//! assert!(conflict.is_irreducible);
//! # Ok::<(), karush::Error>(())
//! ```

use std::fmt;

use serde::Serialize;

use crate::numeric::linalg::max_norm;
use crate::numeric::number::number;
use crate::numeric::report::printable;

/// Longer lists are cut to this many lines, unless the alternate form is asked for.
const MAX_LINES: usize = 12;

/// Why a problem has no optimum.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Explanation {
    /// Some constraints and bounds cannot hold together.
    Conflict(Conflict),
    /// The objective keeps improving along a feasible half-line.
    Ray(Ray),
    /// The objective keeps improving over feasible points, and no half-line was found.
    Divergence(Divergence),
}

/// Constraints and bounds that cannot hold together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The constraints, in order, and then the variables' bounds.
    pub members: Vec<Member>,
    /// What the claim rests on.
    pub evidence: Evidence,
    /// Whether it was shown that the rest can hold once any one member is dropped. With local
    /// evidence, only constraints are dropped. It is false if the search ran out of time or work.
    pub is_irreducible: bool,
    /// The sum of all the constraints' violations at the solution's point, the least that was found.
    pub total_violation: f64,
}

/// One side of a constraint, or one bound of a variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// A constraint, or a variable's bound.
    pub kind: MemberKind,
    /// Its place among the constraints or the variables.
    pub index: usize,
    /// The constraint's or the variable's name.
    pub name: String,
    /// Which of its two limits takes part.
    pub side: Side,
    /// That limit.
    pub bound: f64,
    /// Its positive multiplier in the evidence. The largest is 1.
    pub weight: f64,
}

/// What a [`Member`] limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    /// A constraint's value.
    Constraint,
    /// A variable.
    Variable,
}

/// One of two limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// `value >= bound`, whose slack is `value − bound`.
    Lower,
    /// `value <= bound`, whose slack is `bound − value`.
    Upper,
}

/// What a [`Conflict`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// A proof. The members are linear, and their weights are a Farkas certificate: the sum of
    /// weight × slack is `−margin` at every point, so some slack is always negative. That is checked in
    /// exact arithmetic, and these weights are the exact ones rounded. With `abs`, `max` or `min` of linear terms,
    /// the sum is at most `−margin`.
    Farkas {
        /// A positive number.
        margin: f64,
    },
    /// The members are linear, and their weighted terms cancel to rounding but are not proved to cancel
    /// exactly. So any point that meets them all has a variable larger than `radius` in size.
    Within {
        /// A positive number, usually huge.
        radius: f64,
    },
    /// The search found no move that reduces the violation. A feasible point may exist elsewhere.
    Local,
}

/// The points `origin + t · direction` for `t >= 0`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ray {
    /// A feasible point.
    pub origin: Vec<f64>,
    /// The variables that move, fastest first. The largest rate is ±1.
    pub movements: Vec<Movement>,
    /// Whether the whole ray is proved feasible, with the objective improving at a constant rate.
    /// Otherwise it was tried at distances that grow tenfold, well past where the solver stopped.
    pub is_proved: bool,
}

/// How much a variable changes, next to the one that changes most.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Movement {
    /// The variable's place.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// From −1 to 1.
    pub rate: f64,
}

/// Feasible points, each better than the last.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The points, at least two.
    pub points: Vec<Waypoint>,
    /// The variables that differ between the first point and the last, fastest first.
    pub movements: Vec<Movement>,
}

/// A point that passes the [`kkt`](crate::kkt) check's test of feasibility.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Waypoint {
    /// The point.
    pub x: Vec<f64>,
    /// The objective there.
    pub objective: f64,
}

impl Explanation {
    /// Leaves out all but the first `n` variables and `m` constraints. The rest are hidden ones, which hold
    /// by definition.
    pub(crate) fn restrict(&mut self, n: usize, m: usize) {
        let movements = match self {
            Self::Conflict(Conflict { members, evidence, .. }) => {
                members
                    .retain(|own| own.index < if own.kind == MemberKind::Variable { n } else { m });
                let largest = max_norm(members.iter().map(|member| member.weight));
                members.iter_mut().for_each(|member| member.weight /= largest);
                if let Evidence::Farkas { margin } = evidence {
                    *margin /= largest;
                }
                return;
            }
            Self::Ray(Ray { origin, movements, .. }) => {
                origin.truncate(n);
                movements
            }
            Self::Divergence(Divergence { points, movements }) => {
                points.iter_mut().for_each(|point| point.x.truncate(n));
                movements
            }
        };
        movements.retain(|movement| movement.index < n);
        let fastest = max_norm(movements.iter().map(|movement| movement.rate));
        movements.iter_mut().for_each(|movement| movement.rate /= fastest);
    }
}

impl Ray {
    /// Every variable's rate, in order.
    pub fn direction(&self) -> Vec<f64> {
        let mut direction = vec![0.0; self.origin.len()];
        self.movements.iter().for_each(|movement| direction[movement.index] = movement.rate);
        direction
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conflict(conflict) => conflict.fmt(f),
            Self::Ray(ray) => ray.fmt(f),
            Self::Divergence(divergence) => divergence.fmt(f),
        }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The least total violation found is {}. ", number(self.total_violation, 6))?;
        f.write_str(match self.evidence {
            Evidence::Farkas { .. } => "These cannot hold together:",
            Evidence::Within { .. } => "These cannot hold together at any ordinary point:",
            Evidence::Local => "These conflict near that point:",
        })?;
        write_list(f, &self.members)?;
        match self.evidence {
            Evidence::Farkas { margin } => write!(
                f,
                "\nProof: with these weights, their slacks add up to at most {} at every point.",
                number(-margin, 6)
            )?,
            Evidence::Within { radius } => write!(
                f,
                "\nWith these weights their terms cancel to rounding, which rules out every point whose \
                 variables are all within {} of zero.",
                number(radius, 2)
            )?,
            Evidence::Local => {
                write!(f, "\nThe evidence is local: a feasible point may exist elsewhere.")?;
            }
        }
        f.write_str(match (self.is_irreducible, self.evidence) {
            (false, _) => " The list is not proved irreducible: a part of it may conflict too.",
            (true, Evidence::Local) => " Without any one of the constraints, the rest can hold.",
            (true, _) => " Without any one of them, the rest can hold.",
        })
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.kind == MemberKind::Constraint { "constraint" } else { "variable" };
        let relation = if self.side == Side::Lower { ">=" } else { "<=" };
        let (bound, weight) = (number(self.bound, 15), number(self.weight, 6));
        write!(f, "{kind} {} {relation} {bound} (weight {weight})", self.name)
    }
}

impl fmt::Display for Ray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_proved {
            "The objective improves without limit, and the constraints hold, along this direction:"
        } else {
            "The objective improves, and the constraints hold, at every distance tried along this \
             direction:"
        })?;
        write_list(f, &self.movements)
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<_> = self.points.iter().map(|point| number(point.objective, 3)).collect();
        let values = values.join(", ");
        write!(f, "Over feasible points the objective goes {values}, as these variables move:")?;
        write_list(f, &self.movements)
    }
}

impl fmt::Display for Movement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.rate > 0.0 { "rises" } else { "falls" };
        write!(f, "{} {verb} at rate {}", self.name, number(self.rate.abs(), 6))
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, items: &[impl fmt::Display]) -> fmt::Result {
    let shown = if f.alternate() { items.len() } else { items.len().min(MAX_LINES) };
    for item in &items[..shown] {
        write!(f, "\n  {}", printable(&item.to_string()))?;
    }
    match items.len() - shown {
        0 => Ok(()),
        hidden => write!(f, "\n  ... and {hidden} more"),
    }
}
