//! The interface between a problem's statement and everything that works on it.

use std::any::Any;
use std::sync::Arc;

use crate::numeric::linalg::AnalysisCache;
use crate::numeric::sparse::MAX_ENTRIES;
use crate::problem::units::{Factors, Units};
use crate::{Bounds, Error, Names, Result, UserError};

/// A smooth problem with its own derivatives: optimise `f(x)` subject to bounds on `c(x)` and `x`.
///
/// The solver evaluates it only inside the variables' bounds. Give NaN or infinity where a function
/// is undefined, and the solver shortens its step; an `Err` abandons the solve.
///
/// ```
/// use karush::{Bounds, HessianPattern, Problem, Settings, Structure, UserError};
///
/// /// Minimise x² + y² subject to x + y >= 2.
/// struct Nearest;
///
/// impl Problem for Nearest {
///     fn structure(&self) -> Structure {
///         let mut structure = Structure::new(vec![Bounds::FREE; 2], vec![(2.0..).into()]);
///         structure.jacobian = vec![(0, 0), (0, 1)];
///         structure.hessian = Some(HessianPattern::new(vec![(0, 0), (1, 1)]));
///         structure
///     }
///
///     fn values(&mut self, x: &[f64], constraints: &mut [f64]) -> Result<f64, UserError> {
///         constraints[0] = x[0] + x[1];
///         Ok(x[0] * x[0] + x[1] * x[1])
///     }
///
///     fn derivatives(&mut self, x: &[f64], gradient: &mut [f64], jacobian: &mut [f64])
///         -> Result<(), UserError>
///     {
///         gradient.copy_from_slice(&[2.0 * x[0], 2.0 * x[1]]);
///         jacobian.fill(1.0);
///         Ok(())
///     }
///
///     fn hessian(&mut self, _x: &[f64], objective: f64, _constraints: &[f64], values: &mut [f64])
///         -> Result<(), UserError>
///     {
///         values.fill(2.0 * objective);
///         Ok(())
///     }
/// }
///
/// let solution = karush::solve(&mut Nearest, &Settings::default())?;
/// assert!((solution.multiplier("c[0]")? - 2.0).abs() < 1e-6);
/// # Ok::<(), karush::Error>(())
/// ```
pub trait Problem {
    /// Bounds, start, sparsity and names. Called once per solve.
    fn structure(&self) -> Structure;

    /// Writes `c(x)` and returns `f(x)`.
    fn values(&mut self, x: &[f64], constraints: &mut [f64]) -> Result<f64, UserError>;

    /// Writes all of `∇f(x)`, and the Jacobian's entries in the order of [`Structure::jacobian`].
    fn derivatives(
        &mut self,
        x: &[f64],
        gradient: &mut [f64],
        jacobian: &mut [f64],
    ) -> Result<(), UserError>;

    /// Writes `objective · ∇²f(x) + Σ constraints[i] · ∇²cᵢ(x)` in the order of
    /// [`Structure::hessian`]. It is needed only if that is given.
    fn hessian(
        &mut self,
        _x: &[f64],
        _objective: f64,
        _constraints: &[f64],
        _values: &mut [f64],
    ) -> Result<(), UserError> {
        Err("`Structure::hessian` is given, but `Problem::hessian` is not implemented".into())
    }

    /// For approximate derivatives: how far any component of the Lagrangian's gradient may be from
    /// the truth at this point. The solver asks no more accuracy than that, and claims no more.
    fn derivative_error(&mut self, _x: &[f64], _shadow_prices: &[f64]) -> Result<f64, UserError> {
        Ok(0.0)
    }

    /// The same for each variable, which matters where their units differ. Unless it is implemented,
    /// every one is [`Self::derivative_error`].
    fn derivative_errors(
        &mut self,
        x: &[f64],
        shadow_prices: &[f64],
        errors: &mut [f64],
    ) -> Result<(), UserError> {
        errors.fill(self.derivative_error(x, shadow_prices)?);
        Ok(())
    }

    /// The structure, perhaps without its derivative patterns, which can be dear to make.
    #[doc(hidden)]
    fn outline(&self) -> Structure {
        self.structure()
    }

    /// The formulas that proofs rest on. A [`CompiledProblem`](crate::CompiledProblem) has them. A
    /// wrapper may pass them on only if it changes neither the objective nor any constraint's function.
    fn formulas(&self) -> Option<FormulaHandle<'_>> {
        None
    }
}

/// A problem's [formulas](Problem::formulas), which can only be passed on.
#[derive(Clone, Copy, Debug)]
pub struct FormulaHandle<'a>(pub(crate) &'a dyn Any);

/// Whether the objective is to be made small or large.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sense {
    /// Make it small.
    #[default]
    Minimize,
    /// Make it large.
    Maximize,
}

impl Sense {
    /// The factor that turns the objective into one to minimise.
    pub(crate) fn sign(self) -> f64 {
        match self {
            Self::Minimize => 1.0,
            Self::Maximize => -1.0,
        }
    }
}

/// Everything about a [`Problem`] that does not depend on the point.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Structure {
    /// Minimise or maximise.
    pub sense: Sense,
    /// Each variable's bounds.
    pub variables: Vec<Bounds>,
    /// Each constraint's bounds.
    pub constraints: Vec<Bounds>,
    /// Where to begin. It may lie outside the bounds.
    pub start: Vec<f64>,
    /// A guess at each constraint's shadow price.
    pub start_shadow_prices: Option<Vec<f64>>,
    /// A guess at the shadow price of each variable's bounds. Giving it says that the start is
    /// close to the answer, so the solver keeps to it instead of moving away from the bounds.
    pub start_bound_prices: Option<Vec<f64>>,
    /// The `(constraint, variable)` of each Jacobian entry, in any order. Repeats are summed.
    pub jacobian: Vec<(usize, usize)>,
    /// The entries of the Lagrangian's Hessian. Without them, the solver approximates it.
    pub hessian: Option<HessianPattern>,
    /// A promise that the objective is at most quadratic and every constraint linear.
    pub is_quadratic_program: bool,
    /// The variables' names; `x[0]`, `x[1]`… unless set.
    pub variable_names: Names,
    /// The constraints' names; `c[0]`, `c[1]`… unless set.
    pub constraint_names: Names,
    /// The identity of the [`Model`](crate::Model) whose handles index this problem.
    pub(crate) model: Option<u64>,
    /// Whether `is_quadratic_program` was read off formulas, and not promised by the user.
    pub(crate) is_compiled: bool,
    /// Where solves of one compiled problem share their symbolic analysis.
    pub(crate) analysis: Option<AnalysisCache>,
    /// Whether the user asked that the Hessian's values not be used.
    pub(crate) spares_hessian: bool,
    /// The natural units of the solve that gave a warm start.
    pub(crate) units: Option<Arc<Units>>,
    /// The user's own scaling, which the first stage works in.
    pub(crate) factors: Option<Arc<Factors>>,
}

/// Where the Lagrangian's Hessian is nonzero.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HessianPattern {
    /// The `(row, column)` of each entry in one triangle, in any order. Repeats are summed, and
    /// `(i, j)` repeats `(j, i)`.
    pub entries: Vec<(usize, usize)>,
    /// Sparse vectors that state a dense part of low rank, each as the variables it involves.
    ///
    /// With `n` variables, index `n + k` in `entries` stands for direction `k`: the Hessian is
    /// `PᵀEP`, where `E` holds the entries and `P` is the identity stacked on the directions. So
    /// `h·aaᵀ` is the direction `a` and the entry `(n, n)`. The directions' coefficients follow the
    /// entries' values, in order.
    pub directions: Vec<Vec<usize>>,
}

impl HessianPattern {
    /// A plain sparse triangle.
    pub fn new(entries: Vec<(usize, usize)>) -> Self {
        Self { entries, directions: Vec::new() }
    }

    /// The Hessian with these values, times a vector.
    pub fn times(&self, values: &[f64], vector: &[f64]) -> Vec<f64> {
        let (entries, coefficients) = values.split_at(self.entries.len());
        let owners = self.directions.iter().zip(vector.len()..);
        let factor =
            owners.flat_map(|(list, k)| list.iter().map(move |&j| (k, j))).zip(coefficients);
        let mut extended = vector.to_vec();
        extended.resize(vector.len() + self.directions.len(), 0.0);
        factor.clone().for_each(|((k, j), a)| extended[k] += a * vector[j]);
        let mut product = vec![0.0; extended.len()];
        for (&(i, j), value) in self.entries.iter().zip(entries) {
            product[i] += value * extended[j];
            if i != j {
                product[j] += value * extended[i];
            }
        }
        factor.for_each(|((k, j), a)| product[j] += a * product[k]);
        product.truncate(vector.len());
        product
    }

    /// The diagonal of the Hessian with these values, leaving out the products of two different
    /// directions, or of a direction and a variable.
    pub(crate) fn diagonal(&self, values: &[f64], variables: usize) -> Vec<f64> {
        let mut diagonal = vec![0.0; variables + self.directions.len()];
        for (&(i, _), value) in self.entries.iter().zip(values).filter(|((i, j), _)| i == j) {
            diagonal[i] += value;
        }
        let mut coefficients = values[self.entries.len()..].iter();
        for (list, k) in self.directions.iter().zip(variables..) {
            list.iter()
                .zip(&mut coefficients)
                .for_each(|(&j, a)| diagonal[j] += a * a * diagonal[k]);
        }
        diagonal.truncate(variables);
        diagonal
    }

    /// How many numbers [`Problem::hessian`] writes.
    pub fn value_count(&self) -> usize {
        self.entries.len() + self.directions.iter().map(Vec::len).sum::<usize>()
    }
}

impl Structure {
    /// A minimisation from zero, with an empty Jacobian and no Hessian.
    pub fn new(variables: Vec<Bounds>, constraints: Vec<Bounds>) -> Self {
        let start = vec![0.0; variables.len()];
        Self::starting_at(variables, constraints, start)
    }

    pub(crate) fn starting_at(
        variables: Vec<Bounds>,
        constraints: Vec<Bounds>,
        start: Vec<f64>,
    ) -> Self {
        Self {
            sense: Sense::Minimize,
            start,
            start_shadow_prices: None,
            start_bound_prices: None,
            jacobian: Vec::new(),
            hessian: None,
            is_quadratic_program: false,
            variable_names: Names::numbered("x", variables.len()),
            constraint_names: Names::numbered("c", constraints.len()),
            model: None,
            is_compiled: false,
            analysis: None,
            spares_hessian: false,
            units: None,
            factors: None,
            variables,
            constraints,
        }
    }

    /// A problem's structure, fit for proofs. A wrapper that passes on a compiled problem's structure
    /// without its formulas may have bent the functions, so it is not taken for a quadratic program.
    pub(crate) fn trusted(problem: &dyn Problem) -> Self {
        let mut structure = problem.structure();
        structure.is_quadratic_program &= !structure.is_compiled || problem.formulas().is_some();
        structure
    }

    /// The Hessian's pattern, if its values may be asked for.
    pub(crate) fn exact_hessian(&self) -> Option<&HessianPattern> {
        self.hessian.as_ref().filter(|_| !self.spares_hessian)
    }

    pub(crate) fn is_linear_program(&self) -> bool {
        self.is_quadratic_program && self.hessian.as_ref().is_some_and(|own| own.entries.is_empty())
    }

    /// Which variables the Hessian's pattern involves, or all of them if there is none.
    pub(crate) fn curved_variables(&self) -> Vec<bool> {
        let mut is_curved = vec![self.hessian.is_none(); self.variables.len()];
        if let Some(pattern) = &self.hessian {
            let entries = pattern.entries.iter().flat_map(|&(i, j)| [i, j]);
            for j in entries.chain(pattern.directions.iter().flatten().copied()) {
                is_curved.get_mut(j).into_iter().for_each(|flag| *flag = true);
            }
        }
        is_curved
    }

    /// Whether a variable can move.
    #[inline]
    pub(crate) fn is_free(&self, variable: usize) -> bool {
        !self.variables[variable].is_equality()
    }

    /// Whether a constraint has a bound.
    #[inline]
    pub(crate) fn is_limited(&self, constraint: usize) -> bool {
        self.constraints[constraint] != Bounds::FREE
    }

    /// The nearest point that the variables' bounds allow.
    pub(crate) fn within_bounds(&self, x: &[f64]) -> Vec<f64> {
        x.iter().zip(&self.variables).map(|(x, b)| x.clamp(b.lower, b.upper)).collect()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let (n, m) = (self.variables.len(), self.constraints.len());
        expect_length("the start", self.start.len(), n)?;
        expect_length("the list of variable names", self.variable_names.count(), n)?;
        expect_length("the list of constraint names", self.constraint_names.count(), m)?;
        validate_bounds("variable", &self.variables, &self.variable_names)?;
        validate_bounds("constraint", &self.constraints, &self.constraint_names)?;
        expect_finite("the start of variable", &self.start, &self.variable_names)?;
        if let Some(prices) = &self.start_shadow_prices {
            expect_length("the list of starting shadow prices", prices.len(), m)?;
            expect_finite("the starting shadow price of", prices, &self.constraint_names)?;
        }
        if let Some(prices) = &self.start_bound_prices {
            expect_length("the list of starting bound prices", prices.len(), n)?;
            expect_finite("the starting bound price of", prices, &self.variable_names)?;
        }
        let absent = HessianPattern::default();
        let hessian = self.hessian.as_ref().unwrap_or(&absent);
        let order = n + hessian.directions.len();
        validate_entries("Jacobian", &self.jacobian, m, n)?;
        validate_entries("Hessian", &hessian.entries, order, order)?;
        if let Some(j) = hessian.directions.iter().flatten().find(|&&j| j >= n) {
            return Err(invalid(format!("a Hessian direction uses variable {j} of only {n}")));
        }
        if n + m + self.jacobian.len() + hessian.value_count() > MAX_ENTRIES {
            return Err(Error::TooLarge(format!("its derivatives exceed {MAX_ENTRIES} entries")));
        }
        Ok(())
    }
}

fn invalid(reason: String) -> Error {
    Error::InvalidProblem(reason)
}

#[inline]
pub(crate) fn expect_length(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(invalid(format!("{what} has length {found}, but {expected} is needed")))
}

pub(crate) fn expect_finite(what: &str, values: &[f64], names: &Names) -> Result<()> {
    match values.iter().position(|value| !value.is_finite()) {
        Some(k) => Err(invalid(format!("{what} `{}` is {}", names.get(k), values[k]))),
        None => Ok(()),
    }
}

pub(crate) fn validate_bounds(kind: &str, bounds: &[Bounds], names: &Names) -> Result<()> {
    match bounds.iter().enumerate().find_map(|(k, b)| Some((k, b, b.fault()?))) {
        Some((k, Bounds { lower, upper }, fault)) => Err(invalid(format!(
            "{kind} `{}` has bounds [{lower}, {upper}]: {fault}",
            names.get(k)
        ))),
        None => Ok(()),
    }
}

fn validate_entries(
    what: &str,
    entries: &[(usize, usize)],
    rows: usize,
    cols: usize,
) -> Result<()> {
    match entries.iter().find(|&&(i, j)| i >= rows || j >= cols) {
        Some(entry) => Err(invalid(format!("entry {entry:?} is outside the {rows}×{cols} {what}"))),
        None => Ok(()),
    }
}
