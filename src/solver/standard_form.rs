//! The problem as the solver sees it: scaled, minimised, and without fixed variables or free rows.
//!
//! Its primal vector is the variables followed by one slack per row, and each row reads
//! `c(x) − slack = 0`. An equality's slack is fixed.

use super::stopwatch::Stopwatch;
use crate::kkt::{self, Report};
use crate::linalg::{AnalysisCache, blank, is_finite, max_norm};
use crate::sparse::Pattern;
use crate::{Bounds, Error, Problem, Result, Statistics, Structure};

/// The start is moved this far inside its bounds, relative to their size and to their distance apart.
const MARGIN: f64 = 0.01;
/// No margin is more than this share of the way across a box.
pub(super) const MAX_BOX_SHARE: f64 = 0.25;
/// Marks a variable or an entry that is left out.
pub(super) const ABSENT: u32 = u32::MAX;

pub(super) struct StandardForm<'a> {
    problem: &'a mut dyn Problem,
    pub structure: &'a Structure,
    pub statistics: Statistics,
    pub clock: Stopwatch,
    pub analysis: AnalysisCache,
    /// The user's index of each variable and row.
    variables: Vec<u32>,
    rows: Vec<u32>,
    /// For each of the user's variables, its index here or `ABSENT`.
    pub variable_indices: Vec<u32>,
    /// The bounds on the primal vector.
    pub bounds: Vec<Bounds>,
    pub jacobian: Pattern,
    /// Absent if the user's derivatives are already in order, and all kept.
    reordering: Option<Reordering>,
    /// Negative when the user maximises.
    pub objective_scale: f64,
    pub row_scales: Vec<f64>,
    /// The unit of each of the user's variables; empty when they are all 1.
    units: Vec<f64>,
    user: UserValues,
}

/// Buffers in the user's own order and units.
struct UserValues {
    x: Vec<f64>,
    constraints: Vec<f64>,
    prices: Vec<f64>,
}

struct Reordering {
    /// In the user's own order.
    derivatives: Derivatives,
    /// For each of the user's Jacobian entries, its position in the solver's or `ABSENT`.
    positions: Vec<u32>,
}

impl Reordering {
    /// Also gives the solver's pattern, from the place of each row and variable in it.
    fn new(
        structure: &Structure,
        row_count: usize,
        rows: &[u32],
        variables: &[u32],
    ) -> (Pattern, Self) {
        let entries = structure.jacobian.iter().map(|&(i, j)| (rows[i], variables[j]));
        let is_kept = |&(i, j): &(u32, u32)| i != ABSENT && j != ABSENT;
        let (pattern, kept) = Pattern::from_entries(row_count, entries.clone().filter(is_kept));
        let mut kept = kept.into_iter();
        let position = |entry| if is_kept(&entry) { kept.next() } else { None }.unwrap_or(ABSENT);
        let derivatives = Derivatives::blank(variables.len(), structure.jacobian.len());
        (pattern, Self { derivatives, positions: entries.map(position).collect() })
    }
}

/// The functions at the first point.
pub(super) struct Start {
    pub x: Vec<f64>,
    pub objective: f64,
    pub rows: Vec<f64>,
    pub slopes: Derivatives,
}

/// First derivatives at a point.
#[derive(Clone)]
pub(super) struct Derivatives {
    pub gradient: Vec<f64>,
    pub jacobian: Vec<f64>,
}

impl Derivatives {
    fn blank(variables: usize, entries: usize) -> Self {
        Self { gradient: blank(variables), jacobian: blank(entries) }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.gradient.copy_from_slice(&other.gradient);
        self.jacobian.copy_from_slice(&other.jacobian);
    }
}

impl<'a> StandardForm<'a> {
    pub fn new(problem: &'a mut dyn Problem, structure: &'a Structure) -> Self {
        let (variables, variable_indices) = select(&structure.variables, |b| !b.is_equality());
        let (rows, row_indices) = select(&structure.constraints, |b| b != Bounds::FREE);
        let is_whole = variables.len() == variable_indices.len() && rows.len() == row_indices.len();
        let own = is_whole.then(|| Pattern::from_sorted(rows.len(), &structure.jacobian)).flatten();
        let (jacobian, reordering) = match own {
            Some(jacobian) => (jacobian, None),
            None => {
                let (jacobian, reordering) =
                    Reordering::new(structure, rows.len(), &row_indices, &variable_indices);
                (jacobian, Some(reordering))
            }
        };
        let variable_bounds = variables.iter().map(|&j| structure.variables[j as usize]);
        let row_bounds = rows.iter().map(|&i| structure.constraints[i as usize]);
        Self {
            problem,
            structure,
            statistics: Statistics::default(),
            clock: Stopwatch::default(),
            analysis: structure.analysis.clone().unwrap_or_default(),
            bounds: variable_bounds.chain(row_bounds).collect(),
            reordering,
            objective_scale: structure.sense.sign(),
            row_scales: vec![1.0; rows.len()],
            units: Vec::new(),
            user: UserValues {
                // Fixed variables keep these values; the others are overwritten.
                x: structure.variables.iter().map(|bounds| bounds.lower).collect(),
                constraints: blank(structure.constraints.len()),
                prices: vec![0.0; structure.constraints.len()],
            },
            jacobian,
            variables,
            rows,
            variable_indices,
        }
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn given_start(&self) -> impl Iterator<Item = f64> {
        self.variables.iter().map(|&j| self.structure.start[j as usize] / self.unit(j as usize))
    }

    pub fn is_warm(&self) -> bool {
        self.structure.start_bound_prices.is_some()
    }

    pub fn start(&self) -> Vec<f64> {
        self.usual_start().collect()
    }

    pub fn usual_start(&self) -> impl Iterator<Item = f64> {
        self.given_start().zip(&self.bounds).map(|(x, &bounds)| place(x, bounds, self.is_warm()))
    }

    /// What the user's starting bound prices stand for: positive at a lower bound.
    pub fn start_bound_multipliers(&self) -> Option<Vec<f64>> {
        let prices = self.structure.start_bound_prices.as_ref()?;
        let convert = |&j: &u32| prices[j as usize] * self.objective_scale * self.unit(j as usize);
        Some(self.variables.iter().map(convert).collect())
    }

    /// Measures each variable in a unit of its own from now on.
    pub fn scale_variables(&mut self, units: Vec<f64>) {
        self.units = vec![1.0; self.user.x.len()];
        for ((&j, bounds), unit) in self.variables.iter().zip(&mut self.bounds).zip(units) {
            *bounds = Bounds::new(bounds.lower / unit, bounds.upper / unit);
            self.units[j as usize] = unit;
        }
    }

    fn unit(&self, user_index: usize) -> f64 {
        self.units.get(user_index).copied().unwrap_or(1.0)
    }

    /// The scaled objective's size at which tolerances turn from relative to absolute. It is the
    /// user's 1, unless that is far above the whole objective.
    pub fn objective_unit(&self) -> f64 {
        self.objective_scale.abs().min(1.0)
    }

    /// A limit that pushes with less than this, against such a gradient, may as well not be there.
    pub fn least_force(&self, gradient: &[f64]) -> f64 {
        kkt::TOLERANCE * max_norm(gradient).max(self.objective_unit())
    }

    /// The multipliers that the user's starting shadow prices stand for.
    pub fn start_multipliers(&self) -> Option<Vec<f64>> {
        let prices = self.structure.start_shadow_prices.as_ref()?;
        let convert =
            |(&i, scale): (&u32, &f64)| -prices[i as usize] * self.objective_scale / scale;
        Some(self.rows.iter().zip(&self.row_scales).map(convert).collect())
    }

    /// The objective, rows and derivatives at the first point, where they must be finite.
    pub fn evaluate_start(&mut self, x: Vec<f64>) -> Result<Start> {
        let mut rows = blank(self.row_count());
        let mut slopes = Derivatives::blank(x.len(), self.jacobian.len());
        let objective = self.values(&x, &mut rows)?;
        self.derivatives(&x, &mut slopes)?;
        match self.undefined_function(objective, &rows, &slopes) {
            Some(function) => Err(Error::NotFiniteAtStart { function }),
            None => Ok(Start { x, objective, rows, slopes }),
        }
    }

    /// Writes the rows' values and returns the objective's.
    pub fn values(&mut self, primal: &[f64], rows: &mut [f64]) -> Result<f64> {
        self.load(primal);
        self.statistics.value_evaluations += 1;
        let objective =
            self.timed(|problem, user| problem.values(&user.x, &mut user.constraints))?;
        for ((value, &i), scale) in rows.iter_mut().zip(&self.rows).zip(&self.row_scales) {
            *value = scale * self.user.constraints[i as usize];
        }
        Ok(self.objective_scale * objective)
    }

    /// Returns whether they are all finite.
    pub fn derivatives(&mut self, primal: &[f64], out: &mut Derivatives) -> Result<bool> {
        self.load(primal);
        self.statistics.derivative_evaluations += 1;
        let began = self.clock.start();
        let Derivatives { gradient, jacobian } =
            self.reordering.as_mut().map_or(&mut *out, |own| &mut own.derivatives);
        self.problem.derivatives(&self.user.x, gradient, jacobian).map_err(Error::Evaluation)?;
        self.clock.stop(began);
        if !self.units.is_empty() {
            let columns =
                (0..gradient.len()).chain(self.structure.jacobian.iter().map(|entry| entry.1));
            gradient.iter_mut().chain(jacobian).zip(columns).for_each(|(v, j)| *v *= self.units[j]);
        }
        if let Some(Reordering { derivatives, positions }) = &self.reordering {
            for (slope, &j) in out.gradient.iter_mut().zip(&self.variables) {
                *slope = derivatives.gradient[j as usize];
            }
            out.jacobian.fill(0.0);
            scatter_add(&derivatives.jacobian, positions, &mut out.jacobian);
        }
        if self.objective_scale != 1.0 {
            out.gradient.iter_mut().for_each(|slope| *slope *= self.objective_scale);
        }
        for (i, &scale) in self.row_scales.iter().enumerate().filter(|&(_, &scale)| scale != 1.0) {
            out.jacobian[self.jacobian.range(i)].iter_mut().for_each(|slope| *slope *= scale);
        }
        Ok(is_finite(&out.gradient) && is_finite(&out.jacobian))
    }

    /// Writes the gradient of `f + yᵀc`.
    pub fn lagrangian_gradient(
        &self,
        at: &Derivatives,
        multipliers: impl Iterator<Item = f64>,
        out: &mut [f64],
    ) {
        out.copy_from_slice(&at.gradient);
        for (i, multiplier) in multipliers.enumerate().filter(|&(_, y)| y != 0.0) {
            self.jacobian.add_row(i, &at.jacobian, multiplier, out);
        }
    }

    /// The Hessian of `f + yᵀc`, in the order of the user's pattern.
    pub fn hessian(&mut self, primal: &[f64], multipliers: &[f64], out: &mut [f64]) -> Result<()> {
        self.load(primal);
        self.statistics.hessian_evaluations += 1;
        self.user.constraints.fill(0.0);
        for ((&i, scale), multiplier) in self.rows.iter().zip(&self.row_scales).zip(multipliers) {
            self.user.constraints[i as usize] = scale * multiplier;
        }
        let weight = self.objective_scale;
        self.timed(|problem, user| problem.hessian(&user.x, weight, &user.constraints, out))?;
        if let Some(pattern) = self.structure.hessian.as_ref().filter(|_| !self.units.is_empty()) {
            let of_entries = pattern.entries.iter().map(|&(i, j)| self.unit(i) * self.unit(j));
            let factors =
                of_entries.chain(pattern.directions.iter().flatten().map(|&j| self.unit(j)));
            out.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
        }
        Ok(())
    }

    /// The independent KKT check of a point, in the user's units.
    pub fn check(&mut self, primal: &[f64], multipliers: &[f64]) -> Result<Report> {
        self.load_with_prices(primal, multipliers);
        self.statistics.value_evaluations += 1;
        self.statistics.derivative_evaluations += 1;
        kkt::measure(self.problem, self.structure, &self.user.x, &self.user.prices)
    }

    /// The report, or one on the same point with refitted multipliers if that is better.
    pub fn refit(&mut self, report: Report) -> Result<Report> {
        let other = kkt::measure_with_best(self.problem, self.structure, &report.variables.values)?;
        Ok(if other.error() < report.error() { other } else { report })
    }

    /// See [`Problem::derivative_error`].
    pub fn derivative_error(&mut self, primal: &[f64], multipliers: &[f64]) -> Result<f64> {
        self.load_with_prices(primal, multipliers);
        self.timed(|problem, user| problem.derivative_error(&user.x, &user.prices))
    }

    /// The point and the shadow prices, in the user's own order and units.
    pub fn load_with_prices(&mut self, primal: &[f64], multipliers: &[f64]) -> (&[f64], &[f64]) {
        self.load(primal);
        for ((&i, &multiplier), scale) in self.rows.iter().zip(multipliers).zip(&self.row_scales) {
            // Rounding can leave an inactive row's multiplier with the wrong sign.
            let bound = kkt::claimed_bound(self.structure.constraints[i as usize], -multiplier);
            self.user.prices[i as usize] =
                bound.map_or(0.0, |_| -multiplier * scale * self.objective_scale.recip());
        }
        (&self.user.x, &self.user.prices)
    }

    fn load(&mut self, primal: &[f64]) {
        for (&j, &value) in self.variables.iter().zip(primal) {
            self.user.x[j as usize] = value;
        }
        self.user.x.iter_mut().zip(&self.units).for_each(|(x, unit)| *x *= unit);
    }

    /// The first function whose value, or else whose derivative, is not finite.
    fn undefined_function(
        &self,
        objective: f64,
        rows: &[f64],
        slopes: &Derivatives,
    ) -> Option<String> {
        let undefined = |values: &[f64]| values.iter().position(|value| !value.is_finite());
        let row = |i: usize| {
            format!("constraint `{}`", self.structure.constraint_names.get(self.rows[i] as usize))
        };
        let slope = |function: String, j: usize| {
            let variable = self.structure.variable_names.get(self.variables[j] as usize);
            format!("the derivative of {function} by `{variable}`")
        };
        let in_jacobian = || {
            let (i, j) = self.jacobian.entries().nth(undefined(&slopes.jacobian)?)?;
            Some(slope(row(i as usize), j as usize))
        };
        (!objective.is_finite())
            .then(|| "the objective".into())
            .or_else(|| undefined(rows).map(row))
            .or_else(|| undefined(&slopes.gradient).map(|j| slope("the objective".into(), j)))
            .or_else(in_jacobian)
    }

    fn timed<T>(
        &mut self,
        call: impl FnOnce(&mut dyn Problem, &mut UserValues) -> Result<T, crate::UserError>,
    ) -> Result<T> {
        let began = self.clock.start();
        let result = call(self.problem, &mut self.user);
        self.clock.stop(began);
        result.map_err(Error::Evaluation)
    }
}

/// Moves a starting value inside its bounds. A warm one moves no further than onto them.
pub(super) fn place(value: f64, bounds: Bounds, is_warm: bool) -> f64 {
    if is_warm { value.clamp(bounds.lower, bounds.upper) } else { inside(value, bounds, 0.0) }
}

/// Moves `value` inside `bounds` by the usual margin, or by `wanted` if that is more.
pub(super) fn inside(value: f64, bounds: Bounds, wanted: f64) -> f64 {
    let width = bounds.upper - bounds.lower;
    let margin = |bound: f64| match bound.is_finite() {
        true => (MARGIN * bound.abs().max(1.0).min(width)).max(wanted.min(MAX_BOX_SHARE * width)),
        false => 0.0,
    };
    value.max(bounds.lower + margin(bounds.lower)).min(bounds.upper - margin(bounds.upper))
}

/// Adds each value at its position, unless that is `ABSENT`.
pub(super) fn scatter_add(values: &[f64], positions: &[u32], out: &mut [f64]) {
    for (value, &position) in values.iter().zip(positions) {
        if let Some(sum) = out.get_mut(position as usize) {
            *sum += value;
        }
    }
}

/// The indices that are kept, and for each index its place among them or `ABSENT`.
fn select(bounds: &[Bounds], keep: impl Fn(Bounds) -> bool) -> (Vec<u32>, Vec<u32>) {
    let mut kept = Vec::with_capacity(bounds.len());
    let place = |(index, &bounds): (usize, &Bounds)| match keep(bounds) {
        true => {
            kept.push(index as u32);
            kept.len() as u32 - 1
        }
        false => ABSENT,
    };
    let places = bounds.iter().enumerate().map(place).collect();
    (kept, places)
}
