//! Scale factors that make a solve indifferent to the user's units. All are powers of two, which
//! multiply exactly.
//!
//! Functions are scaled down whenever they are steep. Otherwise a factor is used only where every
//! sign agrees that the units are extreme, since one small number can be an accident of the start.

use super::standard_form::{ABSENT, Derivatives, StandardForm, Start};
use crate::linalg::max_norm;
use crate::{Bounds, Error, Result};

/// Functions are scaled down until no gradient entry exceeds this.
const MAX_GRADIENT: f64 = 100.0;
/// A variable's size is extreme beyond this factor from 1, and a function's slope below the second.
const EXTREME_SIZE: f64 = 1e3;
const EXTREME_SLOPE: f64 = 1e-3;
/// A size below this is more likely rounding error in the data than a choice of units.
const NOISE: f64 = 1e-12;
/// A flat function is also probed up to this share of each variable's size away from the start.
const PROBE_DISTANCE: f64 = 0.1;
/// Bounds further away than this stand for infinity, and say nothing about the problem's scale.
pub(super) const FAR_AWAY: f64 = 1e9;

/// The least and the greatest of the sizes that a variable's evidence suggests.
#[derive(Clone, Copy)]
struct Hints(f64, f64);

impl Hints {
    const NONE: Self = Self(f64::INFINITY, 0.0);

    fn add(&mut self, size: f64) {
        if size.is_finite() && size.abs() > NOISE {
            *self = Self(self.0.min(size.abs()), self.1.max(size.abs()));
        }
    }

    /// The size nearest to 1, if they are all extreme the same way.
    fn scale(self) -> Option<f64> {
        match self {
            Self(_, 0.0) => None,
            Self(least, _) if least > EXTREME_SIZE => Some(power_of_two(least)),
            Self(_, most) if most * EXTREME_SIZE < 1.0 => Some(power_of_two(most)),
            _ => None,
        }
    }

    fn is_open(self) -> bool {
        self.1 == 0.0 || self.scale().is_some()
    }
}

impl StandardForm<'_> {
    /// Scales the problem, and gives its scaled functions at the start.
    pub fn scale(&mut self, has_hessian: bool) -> Result<Start> {
        let mut start = self.evaluate_near_given_start()?;
        if let Some(scales) = self.choose_variable_scales(&start, has_hessian)? {
            self.scale_variables(scales);
            start = self.evaluate_start(self.start())?;
        } else if self.usual_start().ne(start.x.iter().copied()) {
            start = self.evaluate_start(self.start())?;
        }

        let mut sizes = self.steepness(&start.slopes);
        let is_flat = |&size: &f64| size < EXTREME_SLOPE;
        if sizes.iter().any(is_flat)
            && let Some(elsewhere) = self.probe(&start)?
        {
            for (size, other) in sizes.iter_mut().zip(elsewhere).filter(|(size, _)| is_flat(size)) {
                *size = size.max(other.min(1.0));
            }
        }
        let factor = |size: f64, is_linear: bool| match size {
            _ if size > MAX_GRADIENT => power_of_two(MAX_GRADIENT / size),
            _ if size > 0.0 && (is_flat(&size) || is_linear && size < 1.0) => {
                power_of_two(size.recip())
            }
            _ => 1.0,
        };

        let scale = factor(sizes[0], false);
        let values = [&mut self.objective_scale, &mut start.objective];
        start.slopes.gradient.iter_mut().chain(values).for_each(|value| *value *= scale);
        for (i, row) in start.rows.iter_mut().enumerate() {
            let scale = factor(sizes[i + 1], self.structure.is_quadratic_program);
            if scale == 1.0 {
                continue;
            }
            let Bounds { lower, upper } = &mut self.bounds[start.x.len() + i];
            let slopes = start.slopes.jacobian[self.jacobian.range(i)].iter_mut();
            slopes.chain([lower, upper, row, &mut self.row_scales[i]]).for_each(|v| *v *= scale);
        }
        Ok(start)
    }

    /// The size of a problem whose point and data are all tiny, and otherwise 1. No one variable's
    /// unit can show this, and a point may be tiny only because the answer is zero.
    pub fn extent(&self, primal: &[f64]) -> f64 {
        let size = max_norm(primal);
        if size * EXTREME_SIZE >= 1.0 {
            return 1.0;
        }
        let data = self.bounds.iter().flat_map(|bounds| [bounds.lower.abs(), bounds.upper.abs()]);
        data.filter(|&bound| bound > NOISE).fold(1.0, f64::min).max(size)
    }

    /// The usual margin from a bound could carry a tiny variable far from its natural size.
    fn evaluate_near_given_start(&mut self) -> Result<Start> {
        let mut x = self.start();
        for ((x, given), bounds) in x.iter_mut().zip(self.given_start()).zip(&self.bounds) {
            if given != 0.0 && given.abs() * EXTREME_SIZE < 1.0 && bounds.slack(given) > 0.0 {
                *x = given;
            }
        }
        match self.evaluate_start(x) {
            Err(Error::NotFiniteAtStart { .. }) => self.evaluate_start(self.start()),
            outcome => outcome,
        }
    }

    /// The largest slope of the objective, and then of each row.
    fn steepness(&self, slopes: &Derivatives) -> Vec<f64> {
        let rows = (0..self.row_count()).map(|i| &slopes.jacobian[self.jacobian.range(i)]);
        [&slopes.gradient[..]].into_iter().chain(rows).map(max_norm).collect()
    }

    /// The steepness at a second point, if the derivatives are defined there.
    fn probe(&mut self, start: &Start) -> Result<Option<Vec<f64>>> {
        let mut random = fastrand::Rng::with_seed(0);
        let displaced = |(&x, bounds): (&f64, &Bounds)| {
            let (below, above) = (x - bounds.lower, bounds.upper - x);
            let distance = (PROBE_DISTANCE * x.abs().max(1.0)).min(0.5 * below.max(above));
            x + (0.5 + 0.5 * random.f64()) * if above >= below { distance } else { -distance }
        };
        let point: Vec<f64> = start.x.iter().zip(&self.bounds).map(displaced).collect();
        let mut slopes = start.slopes.clone();
        Ok(self.derivatives(&point, &mut slopes)?.then(|| self.steepness(&slopes)))
    }

    /// Each variable's size is suggested by its start, by its bounds, and by how far it must move to
    /// change each function as much as that function's other terms, or its other variables, do.
    fn choose_variable_scales(
        &mut self,
        start: &Start,
        has_hessian: bool,
    ) -> Result<Option<Vec<f64>>> {
        let own_hints = |(x, bounds): (f64, &Bounds)| {
            let mut hints = Hints::NONE;
            hints.add(x);
            // A wide box says little, but a narrow one or a distant one is certain.
            hints.add(0.0f64.clamp(bounds.lower, bounds.upper));
            if bounds.upper - bounds.lower < 1.0 {
                hints.add(bounds.upper - bounds.lower);
            }
            hints
        };
        if !self.given_start().zip(&self.bounds).map(own_hints).any(Hints::is_open) {
            return Ok(None);
        }

        let given: Vec<f64> = self.given_start().collect();
        let mut hints: Vec<Hints> = self.given_start().zip(&self.bounds).map(own_hints).collect();
        for (i, bounds) in self.bounds[given.len()..].iter().enumerate() {
            // More hints cannot make a variable's size extreme once they disagree.
            if !self.jacobian.row(i).iter().any(|&j| hints[j as usize].is_open()) {
                continue;
            }
            let slopes = || self.jacobian.row_values(i, &start.slopes.jacobian);
            let limits = [bounds.lower, bounds.upper]
                .into_iter()
                .filter(|b| b.abs() < FAR_AWAY || bounds.is_equality());
            let size = max_norm(slopes().map(|(j, slope)| slope * given[j]).chain(limits));
            slopes().for_each(|(j, slope)| hints[j].add(size / slope));
            compare_slopes(slopes, &mut hints);
        }
        if !hints.iter().any(|hints| hints.is_open()) {
            return Ok(None);
        }
        compare_slopes(|| start.slopes.gradient.iter().copied().enumerate(), &mut hints);
        let curvatures =
            if has_hessian { self.objective_curvatures(&start.x)? } else { Vec::new() };
        let gradient = &start.slopes.gradient;
        let falls = gradient
            .iter()
            .zip(&curvatures)
            .map(|(g, h)| g * g / h)
            .filter(|fall| fall.is_finite());
        let terms = gradient.iter().zip(&given).map(|(slope, x)| slope * x);
        let size = max_norm(terms.chain(falls).chain([start.objective]));
        for (j, slope) in gradient.iter().enumerate() {
            let curvature = curvatures.get(j).map_or(0.0, |h| h.abs());
            hints[j].add((size / slope.abs()).min((size / curvature).sqrt()));
        }
        let scale = |(hints, bounds): (&Hints, &Bounds)| {
            hints.scale().filter(|&scale| scale <= bounds.upper - bounds.lower).unwrap_or(1.0)
        };
        let scales = hints.iter().zip(&self.bounds).map(scale);
        Ok(scales.clone().any(|scale| scale != 1.0).then(|| scales.collect()))
    }

    /// The diagonal of the objective's Hessian, where its entries state that.
    fn objective_curvatures(&mut self, x: &[f64]) -> Result<Vec<f64>> {
        let Some(pattern) = self
            .structure
            .hessian
            .as_ref()
            .filter(|p| !p.entries.is_empty() && p.directions.is_empty())
        else {
            return Ok(Vec::new());
        };
        let (mut values, mut diagonal) = (vec![0.0; pattern.value_count()], vec![0.0; x.len()]);
        self.hessian(x, &[], &mut values)?;
        for (&(i, _), value) in pattern.entries.iter().zip(values).filter(|((i, j), _)| i == j) {
            if let Some(&own) = self.variable_indices.get(i).filter(|&&own| own != ABSENT) {
                diagonal[own as usize] += value;
            }
        }
        Ok(diagonal)
    }
}

/// Hints at the move of each variable that changes a function as much as a unit move of any other.
fn compare_slopes<I: Iterator<Item = (usize, f64)>>(slopes: impl Fn() -> I, hints: &mut [Hints]) {
    let largest_two =
        |(a, b): (f64, f64), (_, v): (_, f64)| (a.max(v.abs()), b.max(a.min(v.abs())));
    let (largest, second) = slopes().fold((0.0, 0.0), largest_two);
    for (j, slope) in slopes() {
        hints[j].add(if slope.abs() == largest { second } else { largest } / slope);
    }
}

/// The largest power of two that is at most `value`.
pub(super) fn power_of_two(value: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    f64::from_bits(value.clamp(1e-100, 1e100).to_bits() & EXPONENT_BITS)
}
