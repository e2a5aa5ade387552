//! The problem as the solver sees it: scaled, minimised, and without fixed variables, free rows or
//! whatever [presolve](super::presolve) has removed.
//!
//! Its primal vector is the variables followed by one slack per row, and each row reads
//! `c(x) − slack = 0`. An equality's slack is fixed.

pub(crate) mod scaling;
pub(crate) mod start;
pub(crate) mod stopwatch;

use stopwatch::Stopwatch;

use super::presolve::Reduction;
use crate::check::kkt::{self, Linearization, Report};
use crate::numeric::linalg::{AnalysisCache, add_scaled, blank, is_finite, max_norm};
use crate::numeric::sparse::Pattern;
use crate::problem::evaluation::Slopes;
use crate::problem::units::Units;
use crate::problem::wrapper::{Wrapper, counted};
use crate::{Bounds, Error, Problem, Result, Statistics, Structure};

/// In fitted units the objective spans this much, so that its slopes stay well above the solver's small
/// constants. Scaling by slopes brings it down again where that is too steep.
const OBJECTIVE_SPAN: f64 = 1024.0;
/// Marks a variable or an entry that is left out.
pub(crate) const ABSENT: u32 = u32::MAX;

pub(crate) struct StandardForm<'a> {
    problem: &'a mut dyn Problem,
    pub structure: &'a Structure,
    /// The units that the check measures in.
    pub natural: &'a Units,
    /// The scaled error that the methods aim for.
    pub tol: f64,
    pub statistics: Statistics,
    pub clock: Stopwatch,
    pub analysis: AnalysisCache,
    /// The user's index of each variable and row.
    pub variables: Vec<u32>,
    rows: Vec<u32>,
    /// For each of the user's variables, its index here, that of the one it is tied to, or `ABSENT`.
    pub variable_indices: Vec<u32>,
    /// The bounds on the primal vector.
    pub bounds: Vec<Bounds>,
    pub jacobian: Pattern,
    /// Absent if the user's derivatives are already in order, and all kept.
    reordering: Option<Reordering>,
    /// Negative when the user maximises.
    pub objective_scale: f64,
    pub row_scales: Vec<f64>,
    /// The objective's working unit, in the user's.
    objective_base: f64,
    /// Each scaled row's size at which tolerances turn from relative to absolute.
    pub row_units: Vec<f64>,
    /// How far each of the user's variables moves with the solver's; empty when that is 1 for all.
    units: Vec<f64>,
    reduction: Option<&'a Reduction>,
    user: UserValues,
}

/// Buffers in the user's own order and units.
struct UserValues {
    x: Vec<f64>,
    constraints: Vec<f64>,
    prices: Vec<f64>,
    /// `x` with what presolve held in place set right.
    restored: Vec<f64>,
}

struct Reordering {
    /// In the user's own order.
    derivatives: Slopes,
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
        let derivatives =
            Slopes { gradient: blank(variables.len()), jacobian: blank(structure.jacobian.len()) };
        (pattern, Self { derivatives, positions: entries.map(position).collect() })
    }
}

impl<'a> StandardForm<'a> {
    /// Without `working` units, the user's are kept.
    pub fn new(
        problem: &'a mut dyn Problem,
        structure: &'a Structure,
        natural: &'a Units,
        working: Option<&Units>,
        reduction: Option<&'a Reduction>,
        tol: f64,
    ) -> Self {
        let (of_variables, of_rows, ties) = match reduction {
            Some(own) => (&own.variables, &own.constraints, &own.ties[..]),
            None => (&structure.variables, &structure.constraints, &[][..]),
        };
        let (variables, mut variable_indices) = select(of_variables, |b| !b.is_equality());
        let (rows, row_indices) = select(of_rows, |b| b != Bounds::FREE);
        for tie in ties.iter().rev() {
            variable_indices[tie.variable] = variable_indices[tie.leader];
        }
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
        let variable_bounds = variables.iter().map(|&j| of_variables[j as usize]);
        let row_bounds = rows.iter().map(|&i| of_rows[i as usize]);
        let mut this = Self {
            problem,
            structure,
            natural,
            tol,
            objective_base: 1.0,
            row_units: vec![1.0; rows.len()],
            statistics: Statistics::default(),
            clock: Stopwatch::default(),
            analysis: structure.analysis.clone().unwrap_or_default(),
            bounds: variable_bounds.chain(row_bounds).collect(),
            reordering,
            objective_scale: structure.sense.sign(),
            row_scales: vec![1.0; rows.len()],
            units: Vec::new(),
            reduction,
            user: UserValues {
                // Fixed variables keep these values; the others are overwritten.
                x: of_variables.iter().map(|bounds| bounds.lower).collect(),
                constraints: blank(structure.constraints.len()),
                prices: vec![0.0; structure.constraints.len()],
                restored: Vec::new(),
            },
            jacobian,
            variables,
            rows,
            variable_indices,
        };
        working.into_iter().for_each(|units| this.adopt(units));
        for tie in ties.iter().rev() {
            this.units.resize(of_variables.len(), 1.0);
            this.units[tie.variable] = tie.factor * this.units[tie.leader];
        }
        this
    }

    fn adopt(&mut self, units: &Units) {
        self.units.clone_from(&units.variables);
        self.variable_indices
            .iter()
            .zip(&mut self.units)
            .filter(|(own, _)| **own == ABSENT)
            .for_each(|(_, unit)| *unit = 1.0);
        self.objective_base = units.objective / OBJECTIVE_SPAN;
        self.objective_scale /= self.objective_base;
        self.row_scales = self.rows.iter().map(|&i| units.rows[i as usize].recip()).collect();
        let of_variables = self.variables.iter().map(|&j| units.variables[j as usize].recip());
        for (bounds, scale) in
            self.bounds.iter_mut().zip(of_variables.chain(self.row_scales.iter().copied()))
        {
            *bounds = Bounds::new(scale * bounds.lower, scale * bounds.upper);
        }
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// What the user's starting bound prices stand for: positive at a lower bound.
    pub fn start_bound_multipliers(&self) -> Option<Vec<f64>> {
        let prices = self.structure.start_bound_prices.as_ref()?;
        let convert = |&j: &u32| prices[j as usize] * self.objective_scale * self.unit(j as usize);
        Some(self.variables.iter().map(convert).collect())
    }

    pub fn unit(&self, user_index: usize) -> f64 {
        self.units.get(user_index).copied().unwrap_or(1.0)
    }

    /// The scaled objective's size at which tolerances turn from relative to absolute. It is the
    /// working unit, unless that is far above the whole objective.
    pub fn objective_unit(&self) -> f64 {
        (self.objective_scale * self.objective_base).abs().min(1.0)
    }

    /// A bound that pushes with less than this, against such a gradient, may as well not be there.
    pub fn least_multiplier(&self, gradient: &[f64]) -> f64 {
        kkt::TOLERANCE * max_norm(gradient).max(self.objective_unit())
    }

    /// The multipliers that the user's starting shadow prices stand for.
    pub fn start_multipliers(&self) -> Option<Vec<f64>> {
        let prices = self.structure.start_shadow_prices.as_ref()?;
        let convert =
            |(&i, scale): (&u32, &f64)| -prices[i as usize] * self.objective_scale / scale;
        Some(self.rows.iter().zip(&self.row_scales).map(convert).collect())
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
        let tilt = self.reduction.map_or(0.0, |own| own.tilt(&self.user.constraints));
        Ok(self.objective_scale * (objective + self.structure.sense.sign() * tilt))
    }

    /// Returns whether they are all finite.
    pub fn derivatives(&mut self, primal: &[f64], out: &mut Slopes) -> Result<bool> {
        let is_defined = self.gradient(primal, out)?;
        let jacobian =
            self.reordering.as_mut().map_or(&mut out.jacobian, |own| &mut own.derivatives.jacobian);
        if !self.units.is_empty() {
            let entries = jacobian.iter_mut().zip(&self.structure.jacobian);
            entries.for_each(|(slope, &(_, j))| *slope *= self.units[j]);
        }
        if let Some(Reordering { derivatives, positions }) = &self.reordering {
            out.jacobian.fill(0.0);
            scatter_add(&derivatives.jacobian, positions, &mut out.jacobian);
        }
        for (i, &scale) in self.row_scales.iter().enumerate().filter(|&(_, &scale)| scale != 1.0) {
            out.jacobian[self.jacobian.range(i)].iter_mut().for_each(|slope| *slope *= scale);
        }
        Ok(is_defined && is_finite(&out.jacobian))
    }

    /// Brings `kept` up to date by way of `spare`, unless a derivative is not finite. What cannot change is
    /// left alone.
    pub fn update_derivatives(
        &mut self,
        primal: &[f64],
        spare: &mut Slopes,
        kept: &mut Slopes,
    ) -> Result<bool> {
        if self.structure.is_linear_program() {
            return Ok(true);
        }
        let is_program = self.structure.is_quadratic_program;
        let is_defined = if is_program {
            self.gradient(primal, spare)?
        } else {
            self.derivatives(primal, spare)?
        };
        match (is_defined, is_program) {
            (true, true) => std::mem::swap(&mut spare.gradient, &mut kept.gradient),
            (true, false) => std::mem::swap(spare, kept),
            (false, _) => {}
        }
        Ok(is_defined)
    }

    /// Returns whether it is finite. The Jacobian is left in the user's order and units.
    fn gradient(&mut self, primal: &[f64], out: &mut Slopes) -> Result<bool> {
        self.load(primal);
        self.statistics.derivative_evaluations += 1;
        let began = self.clock.start();
        let Slopes { gradient, jacobian } =
            self.reordering.as_mut().map_or(&mut *out, |own| &mut own.derivatives);
        self.problem.derivatives(&self.user.x, gradient, jacobian).map_err(Error::Evaluation)?;
        self.clock.stop(began);
        if let Some(own) = self.reduction.filter(|own| !own.tilts.is_empty()) {
            add_scaled(gradient, self.structure.sense.sign(), &own.tilt_slopes);
        }
        gradient.iter_mut().zip(&self.units).for_each(|(slope, unit)| *slope *= unit);
        if let Some(Reordering { derivatives, .. }) = &self.reordering {
            out.gradient.fill(0.0);
            scatter_add(&derivatives.gradient, &self.variable_indices, &mut out.gradient);
        }
        if self.objective_scale != 1.0 {
            out.gradient.iter_mut().for_each(|slope| *slope *= self.objective_scale);
        }
        Ok(is_finite(&out.gradient))
    }

    /// Writes the gradient of `f + yᵀc`.
    pub fn lagrangian_gradient(
        &self,
        at: &Slopes,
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
            // An entry between two variables that are tied lands on the diagonal, with its mirror image.
            let index = |j: usize| self.variable_indices.get(j).ok_or(j);
            let count = |i, j| if i != j && index(i) == index(j) { 2.0 } else { 1.0 };
            let of_entries =
                pattern.entries.iter().map(|&(i, j)| count(i, j) * self.unit(i) * self.unit(j));
            let factors =
                of_entries.chain(pattern.directions.iter().flatten().map(|&j| self.unit(j)));
            out.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
        }
        Ok(())
    }

    /// The user's problem, for the check's own evaluations.
    pub fn counted(&mut self) -> Wrapper<'_> {
        counted(self.problem, &mut self.statistics)
    }

    /// The independent first-order check of a point.
    pub fn check(
        &mut self,
        primal: &[f64],
        multipliers: &[f64],
    ) -> Result<(Linearization<'a>, Report)> {
        self.load_with_prices(primal, multipliers);
        let problem = &mut counted(self.problem, &mut self.statistics);
        let x = self.reduction.map_or(&self.user.x, |_| &self.user.restored);
        let local = Linearization::new(problem, self.structure, self.natural, x)?;
        if let Some(reduction) = self.reduction {
            let at = (&x[..], &local.evaluation.slopes, &self.natural.variables[..]);
            reduction.restore_prices(self.structure, at, &mut self.user.prices);
        }
        let report = local.report(&self.user.prices);
        Ok((local, report))
    }

    /// The largest error of approximate derivatives in a slope of the scaled Lagrangian.
    pub fn derivative_error(&mut self, primal: &[f64], multipliers: &[f64]) -> Result<f64> {
        self.load_with_prices(primal, multipliers);
        let mut errors = blank(self.user.x.len());
        self.timed(|problem, user| problem.derivative_errors(&user.x, &user.prices, &mut errors))?;
        let errors = errors.iter().enumerate().map(|(j, error)| error * self.unit(j));
        Ok(max_norm(errors) * self.objective_scale.abs())
    }

    /// A move of the solver's variables as one of the user's.
    pub fn user_direction(&self, step: &[f64]) -> Vec<f64> {
        let change =
            |(j, &own): (usize, &u32)| step.get(own as usize).unwrap_or(&0.0) * self.unit(j);
        self.variable_indices.iter().enumerate().map(change).collect()
    }

    /// The point and the shadow prices, in the user's own order and units. Only the check restores the prices
    /// of rows that presolve has changed.
    pub fn load_with_prices(&mut self, primal: &[f64], multipliers: &[f64]) -> (&[f64], &[f64]) {
        self.load(primal);
        self.user.prices.fill(0.0);
        let bounds = self.reduction.map_or(&self.structure.constraints, |own| &own.constraints);
        for ((&i, &multiplier), scale) in self.rows.iter().zip(multipliers).zip(&self.row_scales) {
            // Rounding can leave an inactive row's multiplier with the wrong sign.
            let bound = bounds[i as usize].claimed_by(-multiplier);
            self.user.prices[i as usize] =
                bound.map_or(0.0, |_| -multiplier * scale * self.objective_scale.recip());
        }
        let Some(reduction) = self.reduction else { return (&self.user.x, &self.user.prices) };
        self.user.restored.clone_from(&self.user.x);
        reduction.restore_point(&mut self.user.restored);
        (&self.user.restored, &self.user.prices)
    }

    fn load(&mut self, primal: &[f64]) {
        for (&j, &value) in self.variables.iter().zip(primal) {
            self.user.x[j as usize] = value;
        }
        self.user.x.iter_mut().zip(&self.units).for_each(|(x, unit)| *x *= unit);
        self.reduction.inspect(|own| own.follow(&mut self.user.x));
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

/// Adds each value at its position, unless that is `ABSENT`.
pub(crate) fn scatter_add(values: &[f64], positions: &[u32], out: &mut [f64]) {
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
