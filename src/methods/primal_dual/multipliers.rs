//! How far the multipliers move with a step (Wächter and Biegler 2006).

use super::PrimalDual;
use super::iterate::Iterate;
use crate::numeric::linalg::{add_scaled, dot, with_simd};

/// A bound's multiplier stays within this factor of `barrier / gap`.
const DRIFT: f64 = 1e10;

impl PrimalDual<'_, '_> {
    /// The point has just moved by `length`. The bounds' multipliers go as far as they can.
    pub(super) fn move_multipliers(&mut self, length: f64) {
        let dual_length = self.lengths_to_boundary().1;
        let Iterate { point, multipliers, bound_multipliers, .. } = &mut self.iterate;
        // With linear rows, the two kinds of multiplier must move together to cancel the gradient.
        let (least, most) = match self.newton.is_convex {
            true => (dual_length, dual_length),
            false => (length.min(dual_length), length.max(dual_length)),
        };
        with_simd(
            #[inline(always)]
            || {
                add_scaled(multipliers, least, &self.step.multipliers);
                let changes = self.step.bound_multipliers.iter().zip(&point.gaps);
                for (z, (change, gap)) in bound_multipliers.iter_mut().zip(changes) {
                    let central = self.subproblem.barrier / gap;
                    *z = (*z + dual_length * change)
                        .max(central * DRIFT.recip())
                        .min(central * DRIFT);
                }
            },
        );
        if most > least && !multipliers.is_empty() {
            let further = self.best_further_length().max(0.0).min(most - least);
            add_scaled(&mut self.iterate.multipliers, further, &self.step.multipliers);
        }
    }

    /// How much further along the step the rows' multipliers leave the least error in stationarity.
    fn best_further_length(&mut self) -> f64 {
        self.iterate.update_residuals(self.form);
        let change = &mut self.spare_step.primal;
        change.fill(0.0);
        self.iterate.add_row_terms(self.form, &self.step.multipliers, change);
        -dot(&self.iterate.dual_residuals, change) / dot(change, change)
    }
}
