//! Natural units: a size for each variable, each row and the objective, which moves with any change
//! of the user's units.

use std::sync::Arc;

use crate::numeric::linalg::max_norm;

/// The user's units are ordinary if the variables' sizes are within this factor of 1, and the functions'
/// within the second. A large problem's range is wider by these factors, and this share may be outside.
const ORDINARY: (f64, f64) = (1024.0, 16384.0);
const LARGE_LEEWAY: (f64, f64) = (1e-7, 64.0);
pub(super) const OUTLIERS: f64 = 0.05;
/// A problem is small up to this many variables and rows.
pub(super) const SMALL: usize = 300;
/// A variable that has moved this many natural sizes may be running away.
pub(crate) const FAR: f64 = 1e3;
/// The most times that a search begins anew, in units that are fitted to where it has come.
pub(crate) const MAX_ORIGINS: usize = 8;

/// All sizes are powers of two, which multiply exactly.
#[derive(Clone, Debug)]
pub(crate) struct Units {
    pub variables: Vec<f64>,
    pub rows: Vec<f64>,
    /// Each row's own distance from its bound at the start, or infinity if that says nothing.
    pub row_data: Vec<f64>,
    pub objective: f64,
    /// The start, or the nearest point found at which the problem is defined.
    pub origin: Vec<f64>,
    /// The objective there.
    pub first_value: f64,
    /// Those of the problem with hidden variables that was solved in this one's place.
    pub lifted: Option<Arc<Self>>,
}

/// Numbers that the user multiplies some variables, rows and the objective by, to bring them near 1.
#[derive(Clone, Debug, Default)]
pub(crate) struct Factors {
    pub variables: Vec<(usize, f64)>,
    pub rows: Vec<(usize, f64)>,
    pub objective: Option<f64>,
}

impl Units {
    /// These, except where the user has given a factor.
    pub fn overridden(&self, factors: &Factors) -> Self {
        let mut units = self.clone();
        let set = |size: &mut f64, factor: f64| {
            if factor.is_normal() {
                *size = power_of_two(factor.abs().recip());
            }
        };
        for (sizes, given) in
            [(&mut units.variables, &factors.variables), (&mut units.rows, &factors.rows)]
        {
            for &(k, factor) in given {
                sizes.get_mut(k).into_iter().for_each(|size| set(size, factor));
            }
        }
        factors.objective.into_iter().for_each(|factor| set(&mut units.objective, factor));
        units
    }

    /// Whether the user's units are near enough to these to be worked in. Whoever chose them knew more
    /// than the start can show.
    pub fn are_ordinary(&self) -> bool {
        // A fine grid's step alone sets sizes apart, and the fit then errs low.
        let (leeway, outliers) =
            if self.are_few() { ((1.0, 1.0), 0.0) } else { (LARGE_LEEWAY, OUTLIERS) };
        let are_within = |sizes: &[f64], factor: f64| {
            let (least, most) = (leeway.0 / factor, leeway.1 * factor);
            let outside = sizes.iter().filter(|&size| !(least..=most).contains(size)).count();
            outside as f64 <= outliers * sizes.len() as f64
        };
        are_within(&self.variables, ORDINARY.0)
            && are_within(&self.rows, ORDINARY.1)
            && are_within(&[self.objective.min(1.0)], ORDINARY.1)
    }

    /// Whether the problem is small.
    pub fn are_few(&self) -> bool {
        self.variables.len() + self.rows.len() <= SMALL
    }

    /// The length of a move, in the size of the variable that moves most.
    pub fn length(&self, step: &[f64]) -> f64 {
        max_norm(step.iter().zip(&self.variables).map(|(change, size)| change / size))
    }

    /// How far `x` is from the origin, likewise.
    pub fn distance(&self, x: &[f64]) -> f64 {
        max_norm((0..x.len()).map(|j| (x[j] - self.origin[j]) / self.variables[j]))
    }

    /// Those of the user's own variables and rows, which come first.
    pub fn restricted(self: &Arc<Self>, variables: usize, rows: usize) -> Self {
        Self {
            variables: self.variables[..variables].into(),
            rows: self.rows[..rows].into(),
            row_data: self.row_data[..rows].into(),
            origin: self.origin[..variables].into(),
            lifted: Some(self.clone()),
            ..**self
        }
    }

    /// The same, for the problem with more fixed variables, whose values `x` has, and more free rows.
    pub fn extended(&self, x: &[f64], rows: usize) -> Self {
        let mut wider = self.clone();
        wider.origin.extend(&x[self.origin.len()..]);
        wider.variables.resize(x.len(), 1.0);
        wider.rows.resize(rows, 1.0);
        wider.row_data.resize(rows, f64::INFINITY);
        wider
    }
}

/// The largest power of two that is at most `value`.
pub(crate) fn power_of_two(value: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    f64::from_bits(value.clamp(1e-100, 1e100).to_bits() & EXPONENT_BITS)
}
