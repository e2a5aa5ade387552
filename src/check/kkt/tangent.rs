//! The moves that keep some sides, to first order.

use super::linearization::{Linearization, Side};
use super::normals::{LeastSquares, Normals};
use crate::Result;

/// Corrections are repeated, so each may leave this share of its change undone.
const CORRECTION_ACCURACY: f64 = 1e-3;

pub(super) struct Tangent {
    /// What a unit move is in each variable. It is zero for one that is held.
    pub units: Vec<f64>,
    /// The constraints that are held.
    pub rows: Vec<Side>,
    system: Option<LeastSquares>,
}

impl Tangent {
    pub fn new(
        local: &Linearization,
        units: &[f64],
        held: impl Iterator<Item = Side>,
    ) -> Result<Self> {
        let (mut units, mut rows, mut system) = (units.to_vec(), Vec::new(), None);
        for side in held {
            match local.variable(side.row) {
                Some(j) => units[j] = 0.0,
                None => rows.push(side),
            }
        }
        if !rows.is_empty() && units.iter().any(|&unit| unit > 0.0) {
            let mut own =
                LeastSquares::new(Normals::new(local, rows.iter().copied(), &units, &[]))?;
            system = own.factorize(|_| 0.0).then_some(own);
        }
        Ok(Self { units, rows, system })
    }

    /// The orthogonal projection of a vector in these units.
    pub fn project(&mut self, mut vector: Vec<f64>) -> Vec<f64> {
        vector
            .iter_mut()
            .zip(&self.units)
            .filter(|(_, unit)| **unit == 0.0)
            .for_each(|(v, _)| *v = 0.0);
        if let Some(system) = &mut self.system { system.solve(&vector, &[]).0 } else { vector }
    }

    /// The nearest move to `step` that keeps the sides, both in the problem's own units.
    pub fn nearest(&mut self, step: &[f64]) -> Vec<f64> {
        let vector = self.project(step.iter().zip(&self.units).map(|(d, unit)| d / unit).collect());
        self.scaled(vector)
    }

    /// The shortest move that adds its `change` to each held constraint's slack.
    pub fn correction(&mut self, change: impl Fn(&Side) -> f64) -> Option<Vec<f64>> {
        let system = self.system.as_mut()?;
        let rows = self.rows.iter().zip(&system.normals.sizes);
        let changes: Vec<f64> = rows.map(|(side, size)| change(side) / size).collect();
        let vector = system.solve_within(&[], &changes, CORRECTION_ACCURACY).0;
        Some(self.scaled(vector))
    }

    /// Takes a move out of these units, or a gradient into them.
    pub fn scaled(&self, mut vector: Vec<f64>) -> Vec<f64> {
        vector.iter_mut().zip(&self.units).for_each(|(entry, unit)| *entry *= unit);
        vector
    }
}
