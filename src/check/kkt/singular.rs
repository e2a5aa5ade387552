//! The way past an inequality whose gradient vanishes, as that of `sin x ≤ 1` does where it touches. A huge
//! multiplier then balances any slope, though the constraint may block nothing.

use super::Better;
use super::activity::{Active, ActiveSet};
use super::better::FLAT;
use super::path::Search;
use crate::Result;
use crate::numeric::linalg::add_scaled;

/// A gradient vanishes below this share of its change over the variables' sizes.
const VANISHING: f64 = 1e-3;
/// A direction that leads into the region is also tried with this much of the way downhill.
const TILT: f64 = 0.25;

impl Search<'_> {
    /// A better point that lets go of such constraints. Their multipliers stay, so the Lagrangian curves down
    /// wherever they leave room.
    pub fn pass_singular_rows(&mut self) -> Result<Option<Better>> {
        let (set, local) = (self.set, self.set.local);
        let changes = local.slope_changes();
        let is_singular = |&Active { side, is_strong, .. }: &Active| {
            is_strong
                && !side.is_equality
                && local.steepness(side.row) < VANISHING * changes[side.row]
        };
        if !set.sides.iter().any(is_singular) {
            return Ok(None);
        }
        let sides = set.sides.iter().copied().filter(|active| !is_singular(active)).collect();
        let freed = ActiveSet { sides, ..set.clone() };
        let mut search = Search::new(self.problem, &freed, self.noise)?;

        let slopes = local.evaluation.slopes.gradient.iter().zip(&local.scales.sizes);
        let sign = local.structure.sense.sign();
        let downhill = Vec::from_iter(slopes.map(|(slope, size)| -sign * slope * size * size));
        let downhill = search.tangent.nearest(&downhill);
        for mode in search.modes(FLAT)?.iter().take_while(|mode| mode.curvature < FLAT) {
            for (way, tilt) in [(1.0, 0.0), (-1.0, 0.0), (1.0, TILT), (-1.0, TILT)] {
                let mut direction = vec![0.0; downhill.len()];
                add_scaled(&mut direction, way / local.length(&mode.direction), &mode.direction);
                let share = tilt / local.length(&downhill).max(f64::MIN_POSITIVE);
                add_scaled(&mut direction, share, &downhill);
                if let Some(better) = search.leave_saddle(direction)? {
                    return Ok(Some(better));
                }
            }
        }
        Ok(None)
    }
}
