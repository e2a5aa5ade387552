//! Convexity proofs, certified bounds, the dual problem and sensitivities.

mod certificates;
mod convexity;
mod existence;
mod properties;
mod random;
mod sensitivity;
mod slater;
mod textbook;

use karush::duality::{DualSolution, Lagrangian, VariableBounds};
use karush::{CompiledProblem, Model, Problem, Structure, UserError};

fn dual_of(model: &Model, bounds: VariableBounds) -> DualSolution {
    Lagrangian::new(&mut model.compile().unwrap(), bounds).unwrap().solve_dual().unwrap()
}

/// A model as a user's own code would give it: with no formulas and no Hessian.
struct Opaque(CompiledProblem);

impl Problem for Opaque {
    fn structure(&self) -> Structure {
        let own = self.0.structure();
        let mut structure = Structure::new(own.variables, own.constraints);
        (structure.sense, structure.start, structure.jacobian) =
            (own.sense, own.start, own.jacobian);
        structure
    }

    fn values(&mut self, x: &[f64], constraints: &mut [f64]) -> Result<f64, UserError> {
        self.0.values(x, constraints)
    }

    fn derivatives(
        &mut self,
        x: &[f64],
        slopes: &mut [f64],
        rows: &mut [f64],
    ) -> Result<(), UserError> {
        self.0.derivatives(x, slopes, rows)
    }
}
