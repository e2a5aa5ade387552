//! Constraint qualifications: what the gradients of the active constraints allow.

use std::fmt;

use serde::Serialize;

use super::activity::{Active, ActiveSet};
use super::linearization::Member;
use super::normals::{LeastSquares, MIN_DAMPING, Normals};
use super::ranges::{self, MultiplierRange};
use super::system::REMOVED;
use crate::Result;
use crate::numeric::linalg::eigen::{inverse_iteration, normalize};
use crate::numeric::linalg::max_norm;
use crate::numeric::sparse::Marker;

/// Normals are dependent if a combination with weights of length 1 is shorter than this…
pub(super) const DEPENDENT: f64 = 1e-7;
/// …and independent if none is shorter than this.
const INDEPENDENT: f64 = 1e-6;
const INVERSE_ITERATIONS: usize = 8;
/// A row takes part in a dependency if it has this share of the largest weight.
const LEAST_WEIGHT: f64 = 1e-7;

pub(super) const TOO_CLOSE: &str = "the active gradients are too nearly dependent to tell";
pub(super) const NO_KKT_POINT: &str = "the first-order conditions fail";

/// The outcome of one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "outcome", content = "reason")]
pub enum Check {
    /// It holds.
    Holds,
    /// It does not.
    Fails,
    /// It was not settled, for this reason.
    Unchecked(&'static str),
}

impl Check {
    /// Whether both hold.
    pub(super) fn and(self, other: Self) -> Self {
        if self == Self::Holds || other == Self::Fails { other } else { self }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Holds => f.write_str("holds"),
            Self::Fails => f.write_str("fails"),
            Self::Unchecked(reason) => write!(f, "unchecked: {reason}"),
        }
    }
}

/// How regular the active constraints are. Fixed variables count as constants.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Qualifications {
    /// Whether the active gradients are linearly independent.
    pub licq: Check,
    /// The constraints whose gradients are dependent, in groups that share no variable.
    pub dependent: Vec<Vec<Member>>,
    /// Mangasarian–Fromovitz: whether the equalities' gradients are independent, and some direction
    /// along them enters every active inequality strictly.
    pub mfcq: Check,
    /// Whether only one choice of multipliers satisfies the KKT conditions.
    pub unique_multipliers: Check,
    /// The range of the multiplier of each member of [`Self::dependent`]. Groups too large for the
    /// linear programs are left out, unchecked.
    pub ranges: Vec<MultiplierRange>,
    /// Whether any dependent constraint is nonlinear, so that an optimum may have no multipliers.
    #[serde(skip)]
    pub(super) is_singular: bool,
}

impl Qualifications {
    /// The same outcome for every test.
    pub(super) fn all(outcome: Check) -> Self {
        Self {
            licq: outcome,
            dependent: Vec::new(),
            mfcq: outcome,
            unique_multipliers: outcome,
            ranges: Vec::new(),
            is_singular: false,
        }
    }

    pub(super) fn new(set: &ActiveSet, is_kkt_point: bool) -> Result<Self> {
        let (local, active) = (set.local, &set.sides);
        // Against its own rate of change, a gradient that is about to vanish looks as small as it is.
        let changes = local.slope_changes();
        let sides = active.iter().map(|active| active.side);
        let system =
            &mut LeastSquares::new(Normals::new(local, sides, &local.scales.sizes, &changes))?;

        let (licq, dependent) = independence(system, |_| true);
        let mut found = Self::all(licq);
        if licq == Check::Fails {
            found.is_singular = dependent.iter().any(|&k| changes[active[k].side.row] != 0.0);
            let groups = split_by_shared_variables(&system.normals, &dependent);
            let name = |&k: &usize| local.member(active[k].side.row);
            found.dependent = groups.iter().map(|group| group.iter().map(name).collect()).collect();

            found.mfcq = independence(system, |k| active[k].side.is_equality).0;
            if found.mfcq != Check::Fails {
                found.mfcq = found.mfcq.and(can_enter(&system.normals, active, &dependent)?);
            }
            if is_kkt_point {
                let unique;
                (unique, found.ranges) = ranges::find(set, &system.normals, &groups);
                // Multipliers that are free to move both ways differ along any dependency among them.
                let is_loose = matches!(unique, Check::Unchecked(_))
                    && independence(system, |k| active[k].is_strong).0 == Check::Fails;
                found.unique_multipliers = if is_loose { Check::Fails } else { unique };
            }
        }
        if !is_kkt_point {
            found.unique_multipliers = Check::Unchecked(NO_KKT_POINT);
        }
        Ok(found)
    }
}

/// Whether the shortest combination of some normals, of this `length`, is clear of zero.
fn is_clear(length: Option<f64>) -> Check {
    match length {
        Some(..DEPENDENT) => Check::Fails,
        Some(INDEPENDENT..) => Check::Holds,
        _ => Check::Unchecked(TOO_CLOSE),
    }
}

/// Whether the kept rows are independent, and if not, which are dependent. Inverse iteration takes an
/// arbitrary combination to one that involves every dependency at once.
fn independence(system: &mut LeastSquares, is_kept: impl Fn(usize) -> bool) -> (Check, Vec<usize>) {
    let (rows, first) = (0..system.normals.count(), system.normals.columns);
    if !rows.clone().any(&is_kept) {
        return (Check::Holds, Vec::new());
    }
    let is_factorized = system.factorize(|k| if is_kept(k) { 0.0 } else { REMOVED });
    let solve = |part: &mut [f64]| system.system.invert_block(first, part);
    let found = is_factorized.then(|| inverse_iteration(rows.len(), INVERSE_ITERATIONS, solve));
    let Some((weights, _)) = found.flatten() else { return (is_clear(None), Vec::new()) };
    let length = normalize(&mut system.normals.combine(&weights));
    let least = LEAST_WEIGHT * max_norm(&weights);
    (is_clear(Some(length)), rows.filter(|&k| weights[k].abs() > least).collect())
}

/// The connected groups of `rows`, smallest first so that a limit on work leaves out the fewest.
fn split_by_shared_variables(normals: &Normals, rows: &[usize]) -> Vec<Vec<usize>> {
    let mut users = vec![Vec::new(); normals.columns];
    rows.iter().for_each(|&k| normals.row(k).for_each(|(j, _)| users[j].push(k)));
    let mut seen = Marker::new(normals.count());
    let mut groups = Vec::new();
    for &first in rows {
        let mut group = Vec::new();
        let mut pending = vec![first];
        while let Some(k) = pending.pop() {
            if seen.insert(k as u32) {
                group.push(k);
                normals.row(k).for_each(|(j, _)| pending.append(&mut users[j]));
            }
        }
        group.sort_unstable();
        groups.extend(Some(group).filter(|group| !group.is_empty()));
    }
    groups.sort_by_key(Vec::len);
    groups
}

/// Whether a direction along the equalities enters every inequality. By Motzkin's theorem it does
/// unless the `dependent` normals cancel, with weights on the inequalities that are not negative and sum
/// to 1. One more column states that sum.
fn can_enter(normals: &Normals, active: &[Active], dependent: &[usize]) -> Result<Check> {
    let is_signed = |place: usize| !active[dependent[place]].side.is_equality;
    let (sum, mut rows) = (normals.columns, Normals::default());
    for (place, &k) in dependent.iter().enumerate() {
        rows.push(normals.row(k).chain([(sum, f64::from(is_signed(place)))]), 1.0);
    }
    rows.columns = sum + 1;
    let target: Vec<f64> = (0..=sum).map(|j| f64::from(j == sum)).collect();
    let damping = vec![MIN_DAMPING; dependent.len()];
    Ok(is_clear(LeastSquares::new(rows)?.nonnegative(&target, &damping, is_signed).1))
}
