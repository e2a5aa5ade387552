//! The inward normals of some sides as a sparse matrix `B`, and least squares with it.

use super::linearization::{Linearization, Side};
use super::system::KktSystem;
use crate::numeric::linalg::{add_scaled, dot, max_norm};
use crate::numeric::sparse::Pattern;
use crate::{HessianPattern, Result};

/// The least dampings to factorise with. Lower resolves closer dependence, until rounding spoils it.
const LEAST_DAMPINGS: [f64; 4] = [1e-15, 1e-14, 1e-13, 1e-11];
/// The relative residual that refined solves aim for.
const ACCURACY: f64 = 1e-11;
/// With at least this damping, dependent rows have one answer.
pub(super) const MIN_DAMPING: f64 = 1e-24;
/// The interior-point method's limit, and the share of the way to the boundary that a step may go.
const MAX_ITERATIONS: usize = 60;
const BOUNDARY_SHARE: f64 = 0.999;
/// It ends when the squared error can fall by no more than this share of itself…
const RELATIVE_PROGRESS: f64 = 1e-2;
/// …kept between these, so that a poor fit is still the best one and an exact one ends.
const PROGRESS_LIMITS: (f64, f64) = (1e-22, 1e-12);

#[derive(Clone, Default)]
pub(super) struct Normals {
    pub pattern: Pattern,
    pub values: Vec<f64>,
    /// What each gradient was divided by.
    pub sizes: Vec<f64>,
    pub columns: usize,
}

impl Normals {
    /// In these `units` of the variables, each row has largest entry 1, unless its gradient is below its
    /// entry in `least_sizes`, which may be empty.
    pub fn new(
        local: &Linearization,
        sides: impl Iterator<Item = Side>,
        units: &[f64],
        least_sizes: &[f64],
    ) -> Self {
        let mut this = Self { columns: units.len(), ..Self::default() };
        for side in sides {
            let slopes = || local.gradient(side.row).map(|(j, slope)| (j, slope * units[j]));
            let size = max_norm(slopes().map(|e| e.1).chain(least_sizes.get(side.row).copied()));
            let size = if size > 0.0 { size } else { 1.0 };
            this.push(slopes().map(|(j, slope)| (j, side.sign * slope / size)), size);
        }
        this
    }

    pub fn push(&mut self, row: impl Iterator<Item = (usize, f64)>, size: f64) {
        for (j, slope) in row.filter(|&(_, slope)| slope != 0.0) {
            self.pattern.columns.push(j as u32);
            self.values.push(slope);
        }
        self.pattern.end_row();
        self.sizes.push(size);
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.pattern.row_values(row, &self.values)
    }

    /// `Bᵀ · weights`
    pub fn combine(&self, weights: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.columns];
        for (row, &weight) in weights.iter().enumerate() {
            self.pattern.add_row(row, &self.values, weight, &mut sum);
        }
        sum
    }
}

/// The system `[I Bᵀ; B −D]`, for a diagonal damping `D`.
pub(super) struct LeastSquares {
    pub system: KktSystem,
    pub normals: Normals,
    /// Those that rounding has not yet spoilt.
    least_dampings: &'static [f64],
}

impl LeastSquares {
    pub fn new(normals: Normals) -> Result<Self> {
        let entries = normals.pattern.entries().zip(&normals.values);
        let slopes = entries.map(|((row, j), &slope)| (row as usize, j as usize, slope));
        let (units, flat) = (vec![1.0; normals.columns], HessianPattern::default());
        let system = KktSystem::new(&units, (&flat, &[]), normals.count(), slopes)?;
        Ok(Self { system, normals, least_dampings: &LEAST_DAMPINGS })
    }

    /// Whether the factorisation succeeded.
    pub fn factorize(&mut self, damping: impl Fn(usize) -> f64) -> bool {
        while let [least, higher @ ..] = self.least_dampings {
            let damping = |row: usize| (damping(row), damping(row).max(*least));
            if self.system.factorize((1.0, 1.0), damping) == Some(true) {
                return true;
            }
            self.least_dampings = higher;
        }
        false
    }

    /// The two parts of the solution, for the right-hand side with these two. An empty one is zero.
    pub fn solve(&mut self, top: &[f64], bottom: &[f64]) -> (Vec<f64>, Vec<f64>) {
        self.solve_within(top, bottom, ACCURACY)
    }

    /// The same, to another relative residual.
    pub fn solve_within(
        &mut self,
        top: &[f64],
        bottom: &[f64],
        accuracy: f64,
    ) -> (Vec<f64>, Vec<f64>) {
        let (top, bottom, _) = self.system.solve(top, bottom, accuracy);
        (top, bottom)
    }

    /// Minimises `‖target − Bᵀy‖² + Σ dampingᵢ·yᵢ²` with `yᵢ >= 0` where it `is_signed`, by a
    /// predictor–corrector method (Mehrotra 1992), which no degeneracy troubles. Returns `y`, and the
    /// root of the minimum if that was reached.
    pub fn nonnegative(
        &mut self,
        target: &[f64],
        damping: &[f64],
        is_signed: impl Fn(usize) -> bool,
    ) -> (Vec<f64>, Option<f64>) {
        let rows = 0..damping.len();
        let signed: Vec<usize> = rows.clone().filter(|&k| is_signed(k)).collect();
        // `z` holds the multipliers of the signs.
        let mut y: Vec<f64> = rows.clone().map(|k| f64::from(is_signed(k))).collect();
        let mut z = y.clone();
        // The share of the starting point's error in the optimality conditions that remains.
        let mut unresolved = 1.0f64;
        for _ in 0..MAX_ITERATIONS {
            let mut residual = target.to_vec();
            add_scaled(&mut residual, -1.0, &self.normals.combine(&y));
            let damped: Vec<f64> = rows.clone().map(|k| damping[k] * y[k]).collect();
            let (gap, error) = (dot(&y, &z), dot(&residual, &residual) + dot(&damped, &y));
            let enough = (RELATIVE_PROGRESS * error).clamp(PROGRESS_LIMITS.0, PROGRESS_LIMITS.1);
            if gap.max(unresolved * unresolved) <= enough {
                return (y, Some(error.sqrt()));
            } else if !self.factorize(|k| damping[k] + if is_signed(k) { z[k] / y[k] } else { 0.0 })
            {
                break;
            }
            // Newton's step towards the given product of each weight and its multiplier, and its length.
            let mut newton = |product: &dyn Fn(usize) -> f64| {
                let (mut bottom, mut dz) = (damped.clone(), vec![0.0; y.len()]);
                signed.iter().for_each(|&k| bottom[k] -= product(k) / y[k]);
                let dy = self.solve(&residual, &bottom).1;
                signed.iter().for_each(|&k| dz[k] = (product(k) - z[k] * dy[k]) / y[k] - z[k]);
                let falls = signed.iter().map(|&k| -(dy[k] / y[k]).min(dz[k] / z[k]));
                (BOUNDARY_SHARE / falls.fold(BOUNDARY_SHARE, f64::max), dy, dz)
            };
            let (length, dy, dz) = newton(&|_| 0.0);
            let left = signed.iter().map(|&k| (y[k] + length * dy[k]) * (z[k] + length * dz[k]));
            let centre = (left.sum::<f64>() / gap).powi(3).min(1.0) * gap / signed.len() as f64;
            let (length, dy, dz) = newton(&|k| centre - dy[k] * dz[k]);
            if !dot(&dy, &dz).is_finite() {
                break;
            }
            add_scaled(&mut y, length, &dy);
            add_scaled(&mut z, length, &dz);
            unresolved *= 1.0 - length;
        }
        (y, None)
    }
}
