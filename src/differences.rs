//! Finite differences of second order that never leave the bounds.

use crate::{Bounds, Result};

/// The relative step that balances truncation against rounding: the cube root of the precision.
const RELATIVE_STEP: f64 = 6e-6;
/// A start smaller than this is taken for a stand-in for zero, not for a hint of the variable's scale.
const MIN_TYPICAL_SIZE: f64 = 1e-12;
/// The multiple of the step that gives a second opinion. No two stencils then share a point.
pub(crate) const SECOND_OPINION: f64 = 0.3;
/// Differences of differences need this multiple of the step, to rise above the first ones' error.
pub(crate) const NESTED_STRETCH: f64 = 50.0;

pub(crate) struct Differences {
    bounds: Vec<Bounds>,
    typical_sizes: Vec<f64>,
    point: Vec<f64>,
    samples: [Vec<f64>; 2],
}

impl Differences {
    /// `bounds` may be empty, for none. The start and the bounds hint at each variable's scale.
    pub fn new(start: &[f64], bounds: &[Bounds]) -> Self {
        let mut bounds = bounds.to_vec();
        bounds.resize(start.len(), Bounds::FREE);
        let typical = |(start, bounds): (&f64, &Bounds)| {
            let size = if start.abs() < MIN_TYPICAL_SIZE { 1.0 } else { start.abs().min(1.0) };
            size.min(bounds.upper - bounds.lower)
        };
        let typical_sizes = start.iter().zip(&bounds).map(typical).collect();
        Self { bounds, typical_sizes, point: start.to_vec(), samples: Default::default() }
    }

    /// With each variable's natural size.
    pub fn with_sizes(sizes: Vec<f64>, bounds: &[Bounds]) -> Self {
        Self { point: sizes.clone(), typical_sizes: sizes, ..Self::new(&vec![0.0; bounds.len()], bounds) }
    }

    /// Sets the point for [`Self::column`].
    pub fn move_to(&mut self, x: &[f64]) {
        self.point.copy_from_slice(x);
    }

    /// Writes the derivatives by variable `j` of a function whose values at the point are `here`,
    /// using `stretch` times the usual step. They are NaN where the bounds leave no room.
    pub fn column(
        &mut self,
        j: usize,
        stretch: f64,
        here: &[f64],
        out: &mut [f64],
        mut function: impl FnMut(&[f64], &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let (x, bounds) = (self.point[j], self.bounds[j]);
        let (below, above) = (x - bounds.lower, bounds.upper - x);
        let step = stretch * self.usual_step(j).min(below.max(above) / 2.0);
        if !(x.abs() + step > x.abs()) {
            out.fill(f64::NAN);
            return Ok(());
        }
        let mut sample = |offset: f64, values: &mut Vec<f64>| {
            values.resize(here.len(), 0.0);
            self.point[j] = (x + offset).clamp(bounds.lower, bounds.upper);
            let result = function(&self.point, values);
            let reached = std::mem::replace(&mut self.point[j], x) - x;
            result.map(|()| (reached, values.iter().all(|value| value.is_finite())))
        };

        let [first, second] = &mut self.samples;
        let towards_room = if above >= below { step } else { -step };
        let is_central = below.min(above) >= step;
        let (mut a, a_is_defined) = sample(towards_room, first)?;
        let (mut b, b_is_defined) =
            sample(if is_central { -towards_room } else { 2.0 * towards_room }, second)?;
        // The function's domain can end where no bound says so.
        if is_central && a_is_defined && !b_is_defined {
            b = sample(a / 2.0, second)?.0;
        } else if is_central && b_is_defined && !a_is_defined {
            a = sample(b / 2.0, first)?.0;
        }
        for (k, out) in out.iter_mut().enumerate() {
            // The slope at zero of the parabola through the three points.
            *out = (b * (first[k] - here[k]) / a - a * (second[k] - here[k]) / b) / (b - a);
        }
        Ok(())
    }

    /// The error of a Lagrangian's slope, from a second estimate and the size of the values that were
    /// differenced. Beside a bound, a slope of certain sign is that bound's multiplier, whatever its size.
    pub fn doubt(&self, j: usize, size: f64, slope: f64, other: f64) -> f64 {
        if self.bounds[j].is_equality() {
            return 0.0;
        }
        let is_beside_bound = self.bounds[j].slack(self.point[j]) < self.usual_step(j);
        let excused = if is_beside_bound { slope.abs() } else { 0.0 };
        // Both estimates are zero where rounding swallows the change.
        let rounding = 0.25 * f64::EPSILON * size.abs() / self.usual_step(j);
        ((slope - other).abs().max(rounding) - excused).max(0.0)
    }

    pub fn usual_step(&self, j: usize) -> f64 {
        RELATIVE_STEP * self.point[j].abs().max(self.typical_sizes[j])
    }
}
