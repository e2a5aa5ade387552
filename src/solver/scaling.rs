//! The solver's own scale factors. All are powers of two, which multiply exactly.
//!
//! It works in the natural units, unless the user's are near them. On top of either, functions are
//! scaled by their slopes at the start.

use super::standard_form::{StandardForm};
use super::start::{Start};
use crate::linalg::max_norm;
use crate::units::power_of_two;
pub(super) use crate::units::knob;
use crate::{Bounds, Result};

/// Functions are scaled down until no gradient entry exceeds this.
const MAX_GRADIENT: f64 = 100.0;
/// A function is scaled up if its slopes, and its natural size, are below this.
const FLAT: f64 = 1e-3;
/// Bounds further away than this stand for infinity, and say nothing about the problem's scale.
pub(super) const FAR_AWAY: f64 = 1e9;

impl StandardForm<'_> {
    /// Scales the functions, and gives them at the start.
    pub fn scale(&mut self) -> Result<Start> {
        let mut start = self.first_point()?;
        let factor = |slopes: &[f64], natural: f64, is_linear: bool| match max_norm(slopes) {
            size if size > MAX_GRADIENT => power_of_two(MAX_GRADIENT / size),
            size if size > 0.0 && size < 1.0 && is_linear => power_of_two(size.recip()),
            // One small slope can be an accident of the start.
            size if size.max(natural) < FLAT => power_of_two(size.max(natural).recip()),
            _ => 1.0,
        };

        let scale = factor(&start.slopes.gradient, self.natural_objective_size(), false);
        let values = [&mut self.objective_scale, &mut start.objective];
        start.slopes.gradient.iter_mut().chain(values).for_each(|value| *value *= scale);
        for (i, row) in start.rows.iter_mut().enumerate() {
            let slopes = &mut start.slopes.jacobian[self.jacobian.range(i)];
            let scale = factor(slopes, self.natural_row_size(i), self.structure.is_quadratic_program);
            if scale == 1.0 {
                continue;
            }
            let Bounds { lower, upper } = &mut self.bounds[start.x.len() + i];
            let own = [lower, upper, row, &mut self.row_scales[i]];
            slopes.iter_mut().chain(own).for_each(|value| *value *= scale);
            self.row_units[i] = scale.min(1.0);
        }
        Ok(start)
    }
}
