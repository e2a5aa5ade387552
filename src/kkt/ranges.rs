//! How far each multiplier can move when the active gradients are dependent.

use faer::Mat;
use good_lp::{
    Expression, ProblemVariables, ResolutionError, Solution, SolverModel, microlp, variable,
};
use serde::Serialize;

use super::TOLERANCE;
use super::activity::Active;
use super::linearization::{Linearization, Member};
use super::normals::Normals;
use super::qualifications::{Check, DEPENDENT, TOO_CLOSE, TOO_MANY, UNSOLVED};
use crate::linalg::max_norm;

/// Each member costs two linear programs, of as many rows as its group has members.
const MAX_GROUP: usize = 60;
const MAX_MEMBERS: usize = 1000;
/// The most entries in a group's gradients as a dense matrix.
const MAX_DENSE_ENTRIES: usize = 1_000_000;

/// The values that one textbook multiplier takes over all choices that satisfy the KKT conditions.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MultiplierRange {
    /// Whose multiplier it is.
    pub member: Member,
    /// The least value, which may be −∞ on an equality.
    pub lower: f64,
    /// The greatest value, which may be ∞.
    pub upper: f64,
}

/// Whether the multipliers are unique, and the ranges in those groups that are small enough.
pub(super) fn find(
    local: &Linearization,
    normals: &Normals,
    active: &[Active],
    groups: &[Vec<usize>],
) -> (Check, Vec<MultiplierRange>) {
    let (mut unique, mut ranges, mut members) = (Check::Holds, Vec::new(), 0);
    let steepest = local.steepest();
    for group in groups {
        members += group.len();
        if group.len() > MAX_GROUP || members > MAX_MEMBERS {
            return (unique.and(Check::Unchecked(TOO_MANY)), ranges);
        }
        // In these units the weights of the normals sum to a gradient of size at most 1.
        let unit = |k: usize| steepest / normals.sizes[k];
        let floor = |&k: &usize| {
            (!active[k].side.is_equality).then(|| -active[k].multiplier.max(0.0) / unit(k))
        };
        let floors: Vec<_> = group.iter().map(floor).collect();
        match null_space(normals, group).and_then(|basis| extreme_moves(&basis, &floors)) {
            Err(reason) => unique = unique.and(Check::Unchecked(reason)),
            Ok(moves) => {
                for (&k, (down, up)) in group.iter().zip(moves) {
                    if up - down > TOLERANCE {
                        unique = Check::Fails;
                    }
                    let Active { side, multiplier, .. } = active[k];
                    let least = if side.is_equality { f64::NEG_INFINITY } else { 0.0 };
                    let [lower, upper] = [down, up]
                        .map(|change| (multiplier.max(least) + change * unit(k)).max(least));
                    ranges.push(MultiplierRange { member: local.member(side.row), lower, upper });
                }
            }
        }
    }
    (unique, ranges)
}

/// A basis of the combinations of the group's normals that vanish, as one row for each member.
fn null_space(normals: &Normals, group: &[usize]) -> Result<Vec<Vec<f64>>, &'static str> {
    let mut columns: Vec<usize> = group.iter().flat_map(|&k| normals.row(k)).map(|e| e.0).collect();
    columns.sort_unstable();
    columns.dedup();
    if columns.len() * group.len() > MAX_DENSE_ENTRIES {
        return Err(TOO_MANY);
    }
    // Rows of zeros make the thin decomposition give every right singular vector.
    let mut matrix = Mat::<f64>::zeros(columns.len().max(group.len()), group.len());
    for (place, &k) in group.iter().enumerate() {
        for (j, slope) in normals.row(k) {
            matrix[(columns.partition_point(|&column| column < j), place)] = slope;
        }
    }
    let svd = matrix.thin_svd().map_err(|_| TOO_CLOSE)?;
    let null: Vec<usize> = (0..group.len()).filter(|&k| svd.S()[k] < DEPENDENT).collect();
    if null.is_empty() {
        return Err(TOO_CLOSE);
    }
    Ok((0..group.len()).map(|place| null.iter().map(|&k| svd.V()[(place, k)]).collect()).collect())
}

/// The least and greatest of each entry of `basis · t`, over the `t` that keep all above their floors.
fn extreme_moves(
    basis: &[Vec<f64>],
    floors: &[Option<f64>],
) -> Result<Vec<(f64, f64)>, &'static str> {
    // Rows are scaled to size 1, since the simplex method's tolerances are absolute. What is left of
    // a member that takes no part in any dependency is rounding.
    let size = |row: &[f64]| Some(max_norm(row)).filter(|&size| size > DEPENDENT);
    let greatest = |row: &[f64], sign: f64| {
        let Some(own_size) = size(row) else { return Ok(0.0) };
        let mut unknowns = ProblemVariables::new();
        let t = unknowns.add_vector(variable(), row.len());
        let entry = |row: &[f64], size: f64| -> Expression {
            let terms = row.iter().zip(&t).filter(|(value, _)| value.abs() > DEPENDENT * size);
            terms.map(|(value, &t)| value / size * t).sum()
        };
        let limits = basis.iter().zip(floors).filter_map(|(row, floor)| {
            let size = size(row)?;
            Some(entry(row, size).geq((*floor)? / size))
        });
        let goal = sign * entry(row, own_size);
        match unknowns.maximise(&goal).using(microlp).with_all(limits).solve() {
            Ok(best) => Ok(own_size * best.eval(&goal).max(0.0)),
            Err(ResolutionError::Unbounded) => Ok(f64::INFINITY),
            Err(_) => Err(UNSOLVED),
        }
    };
    basis.iter().map(|row| Ok((-greatest(row, -1.0)?, greatest(row, 1.0)?))).collect()
}
