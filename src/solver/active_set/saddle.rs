//! Telling a minimum from a saddle, which a positive definite model cannot do by itself.

use super::program::{Matrix, Vector, dot};
use super::{ActiveSet, padded};
use crate::Result;
use crate::curvature::formulas::times;
use crate::kkt::TOLERANCE;
use crate::linalg::{add_scaled, max_norm};
use crate::solver::symmetry;

/// Measured curvature below this share of a variable's own, or of 1, is taken for noise.
const NOISE: f64 = 1e-5;

impl<const N: usize> ActiveSet<'_, '_, N> {
    /// Where the steps may have missed a direction, measures the Lagrangian's Hessian and tests it
    /// on the moves that keep every limit which presses.
    pub(super) fn finds_negative_curvature(&mut self) -> Result<bool> {
        let (n, unit) = (self.form.variable_count(), self.form.objective_unit());
        let least_force = self.form.least_force(&self.program.gradient);
        let is_pressing = |limit: &super::Limit<N>| {
            limit.room.is_equality()
                || limit.multiplier.abs() * max_norm(limit.normal) > least_force
        };
        let limits = &self.program.limits;
        let is_loose = |j: usize| !is_pressing(&limits[j]);
        // A step can land exactly on a bound that is itself a line of symmetry, such as zero.
        let is_touching = limits.iter().any(|limit| {
            !is_pressing(limit) && limit.room.slack(0.0) <= TOLERANCE * max_norm(limit.normal)
        });
        if !is_touching && !symmetry::is_kept(&self.anchor, &self.x, 0..n, is_loose) {
            return Ok(false);
        }

        // An orthonormal basis of the pressing normals, and then of the moves that keep them.
        let (mut basis, mut count) = ([[0.0; N]; N], 0);
        let mut extend = |vector: Vector<N>| {
            let mut rest = vector;
            for known in &basis[..count] {
                let overlap = dot(known, &rest);
                add_scaled(&mut rest, -overlap, known);
            }
            if dot(&rest, &rest) > 1e-12 * dot(&vector, &vector) && count < n {
                let length = dot(&rest, &rest).sqrt();
                basis[count] = rest.map(|value| value / length);
                count += 1;
            }
            count
        };
        let held = limits
            .iter()
            .filter(|limit| is_pressing(limit))
            .fold(0, |_, limit| extend(limit.normal));
        limits[..n].iter().for_each(|limit| _ = extend(limit.normal));
        if held == n {
            return Ok(false);
        }

        let mut hessian: Matrix<N> = [[0.0; N]; N];
        let (x, y) = (&self.x[..n], &self.multipliers);
        symmetry::measure_hessian(self.form, (x, y), &self.derivatives, 0..n, |j, column| {
            hessian[j] = padded(column);
            hessian[j][j] += NOISE * column[j].abs().max(unit);
        })?;
        // Each move is made conjugate to the earlier ones, so its curvature is a pivot.
        for k in held..count {
            let (own, mut image) = (basis[k], [0.0; N]);
            times(hessian.as_flattened(), &own, &mut image);
            let pivot = dot(&own, &image);
            if !(pivot > 0.0) {
                return Ok(true);
            }
            for later in &mut basis[k + 1..count] {
                let overlap = dot(later, &image) / pivot;
                add_scaled(later, -overlap, &own);
            }
        }
        Ok(false)
    }
}
