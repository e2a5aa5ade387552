//! Which constraints hold the point in place.

use std::fmt;

use serde::Serialize;

use super::linearization::{Linearization, Side};
use super::{Report, TOLERANCE};
use crate::problem::evaluation::Slopes;
use crate::{Problem, Result};

/// An interior-point answer leaves a weakly active row's slack and multiplier both near the root of
/// their product. Up to this many times that root, either counts as zero.
const ROOT_ALLOWANCE: f64 = 10.0;
/// However inexact the point, a relative slack or multiplier above this is not zero.
const MAX_ZERO: f64 = 1e-3;

/// The part that a constraint, or a variable's bounds, plays at a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// It has room to spare.
    Inactive,
    /// It is at a bound, with a multiplier of zero.
    WeaklyActive,
    /// It is at a bound with a positive multiplier, or is an equality.
    StronglyActive,
    /// It is beyond a bound by more than the tolerance.
    Violated,
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Inactive => "inactive",
            Self::WeaklyActive => "weakly active",
            Self::StronglyActive => "strongly active",
            Self::Violated => "violated",
        })
    }
}

/// A side that the point lies on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Active {
    pub side: Side,
    pub multiplier: f64,
    pub is_strong: bool,
}

/// The sides that the point lies on, at most one for each row. `is_kkt_point` says whether the
/// report's multipliers are to be trusted.
pub(crate) fn active_sides(
    local: &Linearization,
    report: &Report,
    is_kkt_point: bool,
) -> Vec<Active> {
    let sign = local.structure.sense.sign();
    let prices = report.constraints.shadow_prices.iter().chain(&report.variables.shadow_prices);
    // The relative move that reaches the side, and its multiplier's share of the terms that it joins.
    let weigh = |side: Side, price: f64| {
        let size = || local.size(side.row).max(local.steepness(side.row));
        let distance = if side.slack > 0.0 { side.slack / size() } else { 0.0 };
        let multiplier = side.sign * sign * price;
        (side, multiplier, distance, if multiplier > 0.0 { report.forces[side.row] } else { 0.0 })
    };
    let sides: Vec<_> = (local.rows().zip(prices))
        .flat_map(|(row, &price)| local.sides(row).map(move |side| weigh(side, price)))
        .collect();

    let inequalities = sides.iter().filter(|(side, ..)| !side.is_equality);
    let products = inequalities.map(|&(_, _, distance, pull)| distance.min(1.0) * pull);
    let root = products.fold(0.0, f64::max).sqrt();
    let zero = if is_kkt_point { ROOT_ALLOWANCE * root } else { 0.0 };
    let zero = zero.clamp(TOLERANCE, MAX_ZERO);

    let mut active: Vec<Active> = Vec::new();
    for &(side, multiplier, distance, pull) in &sides {
        let is_held = is_kkt_point && pull > distance;
        if !(side.is_equality || distance <= zero || is_held) {
            continue;
        }
        let found = Active { side, multiplier, is_strong: side.is_equality || pull > zero };
        match active.last_mut().filter(|last| last.side.row == side.row) {
            None => active.push(found),
            // Of a narrow range's two sides, the one that carries the multiplier, or else the nearer.
            Some(other) if found.is_strong || !other.is_strong && side.slack < other.side.slack => {
                *other = found;
            }
            Some(_) => {}
        }
    }
    active
}

/// The active sides, and the Lagrangian that has only those.
#[derive(Clone)]
pub(super) struct ActiveSet<'a> {
    pub local: &'a Linearization<'a>,
    pub report: &'a Report,
    pub sides: Vec<Active>,
    /// The constraints' shadow prices, which are exactly zero for those that are inactive.
    pub prices: Vec<f64>,
    /// The minimised Lagrangian's.
    pub gradient: Vec<f64>,
    /// The move of each variable over which its own terms are 1. It is zero for one that is fixed, or
    /// at a strongly active bound.
    pub units: Vec<f64>,
}

impl<'a> ActiveSet<'a> {
    pub fn new(local: &'a Linearization<'a>, report: &'a Report, is_kkt_point: bool) -> Self {
        let (structure, sides) = (local.structure, active_sides(local, report, is_kkt_point));
        let unit = |j: usize| local.unit(j) / report.terms[j].scale.sqrt();
        let units = (0..local.x.len()).map(|j| if structure.is_free(j) { unit(j) } else { 0.0 });
        let (mut units, mut prices) =
            (Vec::from_iter(units), vec![0.0; structure.constraints.len()]);
        for &Active { side, multiplier, is_strong } in &sides {
            match local.variable(side.row) {
                Some(j) if is_strong => units[j] = 0.0,
                Some(_) => {}
                None => prices[side.row] = structure.sense.sign() * side.sign * multiplier,
            }
        }
        let gradient = minimised_gradient(local, &local.evaluation.slopes, &prices);
        Self { local, report, sides, prices, gradient, units }
    }

    pub fn gradient_at(&self, problem: &mut dyn Problem, x: &[f64]) -> Result<Vec<f64>> {
        let slopes = Slopes::new(problem, self.local.structure, x)?;
        Ok(minimised_gradient(self.local, &slopes, &self.prices))
    }
}

/// The minimised Lagrangian's gradient, with zero for what is fixed or undefined.
fn minimised_gradient(local: &Linearization, slopes: &Slopes, prices: &[f64]) -> Vec<f64> {
    let structure = local.structure;
    let (mut gradient, sign) = (slopes.of_lagrangian(structure, prices), structure.sense.sign());
    for (j, slope) in gradient.iter_mut().enumerate() {
        *slope = if structure.is_free(j) && slope.is_finite() { sign * *slope } else { 0.0 };
    }
    gradient
}
