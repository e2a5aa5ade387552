//! A problem whose evaluations are counted.

use crate::{Problem, Statistics, Structure, UserError};

pub(crate) struct Counted<'a> {
    pub problem: &'a mut dyn Problem,
    pub statistics: &'a mut Statistics,
}

impl Problem for Counted<'_> {
    fn structure(&self) -> Structure {
        self.problem.structure()
    }

    fn values(&mut self, x: &[f64], rows: &mut [f64]) -> Result<f64, UserError> {
        self.statistics.value_evaluations += 1;
        self.problem.values(x, rows)
    }

    fn derivatives(
        &mut self,
        x: &[f64],
        of: &mut [f64],
        rows: &mut [f64],
    ) -> Result<(), UserError> {
        self.statistics.derivative_evaluations += 1;
        self.problem.derivatives(x, of, rows)
    }

    fn hessian(&mut self, x: &[f64], of: f64, y: &[f64], out: &mut [f64]) -> Result<(), UserError> {
        self.statistics.hessian_evaluations += 1;
        self.problem.hessian(x, of, y, out)
    }

    fn derivative_errors(
        &mut self,
        x: &[f64],
        y: &[f64],
        out: &mut [f64],
    ) -> Result<(), UserError> {
        self.problem.derivative_errors(x, y, out)
    }
}
