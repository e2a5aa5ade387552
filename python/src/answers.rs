//! Solutions and their sensitivities.

use std::fmt::Display;
use std::sync::Mutex;

use karush::Entry;
use karush::duality::{self, Fit};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pythonize::pythonize;
use serde::Serialize;

use crate::errors::released;

/// Dictionaries, lists and numbers, laid out as in the command line's JSON.
pub type Data<'py> = Bound<'py, PyAny>;

/// A report's text, and its data.
pub fn described<'py>(
    py: Python<'py>,
    report: &(impl Display + Serialize),
) -> PyResult<(String, Data<'py>)> {
    Ok((report.to_string(), pythonize(py, report)?))
}

#[pyclass(frozen, module = "_karush.native")]
pub struct Solution(pub karush::Solution);

/// A row for each field of an entry, and a column for each entry.
type Table<'py> = Bound<'py, PyArray2<f64>>;

fn table<'py>(py: Python<'py>, entries: impl ExactSizeIterator<Item = Entry>) -> Table<'py> {
    let mut table = Array2::zeros((7, entries.len()));
    for (mut column, own) in table.columns_mut().into_iter().zip(entries) {
        let fields = [
            own.value,
            own.bounds.lower,
            own.bounds.upper,
            own.slack,
            own.multiplier,
            own.shadow_price,
            own.complementarity,
        ];
        column.iter_mut().zip(fields).for_each(|(out, field)| *out = field);
    }
    table.into_pyarray(py)
}

#[pymethods]
impl Solution {
    /// The status, the objective, the iterations, and the tables of the variables and of the constraints.
    fn essentials<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Data<'py>, f64, usize, [Table<'py>; 2])> {
        let own = &self.0;
        let tables = [table(py, own.variables()), table(py, own.constraints())];
        Ok((pythonize(py, &own.status())?, own.objective(), own.statistics().iterations, tables))
    }

    /// The summary; and the KKT error, stationarity, the violation and the local gap.
    fn brief(&self) -> (String, [f64; 4]) {
        let report = self.0.kkt();
        let gap = (report.objective - report.lagrangian).abs();
        (
            self.0.summary(),
            [report.error(), report.absolute.stationarity, report.absolute.feasibility, gap],
        )
    }

    fn text(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.to_string())
    }

    /// The variables' names, and the constraints'.
    fn names(&self) -> (Vec<String>, Vec<String>) {
        (self.0.variable_names().collect(), self.0.constraint_names().collect())
    }

    /// What every proof that applies has shown, with the residuals, the stages and any evidence.
    fn claims<'py>(&self, py: Python<'py>) -> PyResult<Data<'py>> {
        let own = &self.0;
        let (is_global, explanation) = (
            py.detach(|| own.is_global()),
            own.explanation().map(|found| (found.to_string(), found)),
        );
        let search = own.search().map(|found| (found.outcome.to_string(), found));
        Ok(pythonize(
            py,
            &(
                is_global,
                own.dual_objective(),
                own.duality_gap(),
                own.kkt(),
                own.stages(),
                explanation,
                search,
                own.lacks_multipliers(),
                own.is_unattained(),
            ),
        )?)
    }

    fn history<'py>(&self, py: Python<'py>) -> PyResult<Data<'py>> {
        Ok(pythonize(py, self.0.history())?)
    }
}

#[pyclass(frozen, module = "_karush.native")]
pub struct Sensitivity(Mutex<duality::Sensitivity>);

impl From<duality::Sensitivity> for Sensitivity {
    fn from(own: duality::Sensitivity) -> Self {
        Self(own.into())
    }
}

impl Sensitivity {
    fn run<'py, T: Serialize + Send>(
        &self,
        py: Python<'py>,
        job: impl FnOnce(&mut duality::Sensitivity) -> karush::Result<T> + Send,
    ) -> PyResult<Data<'py>> {
        let found = released(py, || {
            job(&mut self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner()))
        })?;
        Ok(pythonize(py, &found)?)
    }
}

#[pymethods]
impl Sensitivity {
    fn is_unique<'py>(&self, py: Python<'py>) -> PyResult<Data<'py>> {
        self.run(py, |own| Ok(own.is_unique()))
    }

    fn to_parameter<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Data<'py>> {
        self.run(py, |own| own.to_parameter(name))
    }

    fn to_right_hand_side<'py>(&self, py: Python<'py>, row: usize) -> PyResult<Data<'py>> {
        self.run(py, |own| own.to_right_hand_side(row))
    }

    fn to_bound<'py>(&self, py: Python<'py>, variable: usize) -> PyResult<Data<'py>> {
        self.run(py, |own| own.to_bound(variable))
    }

    /// With no count of observations, the objective is a log-likelihood.
    fn covariance<'py>(
        &self,
        py: Python<'py>,
        variables: Vec<usize>,
        observations: Option<usize>,
    ) -> PyResult<Data<'py>> {
        let fit = observations
            .map_or(Fit::LogLikelihood, |observations| Fit::SumOfSquares { observations });
        self.run(py, |own| own.covariance(variables, fit))
    }
}
