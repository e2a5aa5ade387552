//! Finding a ray, or else feasible points, along which the objective improves without limit.

use super::budget::Budget;
use super::elastic::least_violation;
use crate::algebra::expression::{Formulas, Function, Graph, Node};
use crate::check::evidence::Subject;
use crate::check::explanation::{Explanation, Ray};
use crate::methods::monitor::DIVERGENCE;
use crate::{Bounds, CompiledProblem, Result, Structure};

/// A variable that moves less than this share of the fastest one is taken to stand still.
const STILL_SHARE: f64 = 1e-6;
/// The solver's direction is tried to this multiple of the distance that it went.
const REACH: f64 = 1e6;

/// A ray from a feasible point, by the linear program for the cheapest direction of recession with no
/// entry above 1 in size.
pub(super) fn receding_ray(
    subject: &mut Subject,
    budget: &mut Budget,
    origin: &[f64],
) -> Result<Option<Ray>> {
    let Some(program) = subject.recession()? else { return Ok(None) };
    let mut linear = Vec::new();
    let mut function = |entries: &[(usize, f64)]| {
        let first = linear.len() as u32;
        linear.extend(entries.iter().map(|&(j, coefficient)| (j as u32, coefficient)));
        Function { root: 0, linear: first..linear.len() as u32 }
    };
    let formulas = Formulas {
        graph: Graph { nodes: vec![Node::constant(0.0)], ..Graph::default() },
        variables: program.costs.len(),
        parameters: 0,
        objective: function(&program.costs.iter().copied().enumerate().collect::<Vec<_>>()),
        constraints: program.rows.iter().map(|row| function(row)).collect(),
        linear,
    };
    let boxed =
        program.signs.iter().map(|own| Bounds::new(own.lower.max(-1.0), own.upper.min(1.0)));
    let structure = Structure::new(boxed.collect(), program.limits.clone());
    let Some(rough) = budget.solve(&mut CompiledProblem::new(formulas, structure)?, true)? else {
        return Ok(None);
    };
    let (mut origin, mut size) = (origin.to_vec(), f64::INFINITY);
    // A direction that is only tried shows its gains best where the objective is small.
    if !subject.structure.is_quadratic_program {
        for x in [origin.clone()].into_iter().chain(budget.run.trail.iter().cloned()) {
            if let Some(point) = subject.waypoint(x)?.filter(|own| own.objective.abs() < size) {
                (size, origin) = (point.objective.abs(), point.x);
            }
        }
    }
    let (rough, max_work) = ((program, rough.x().to_vec()), budget.max_work());
    subject.receding_ray(&origin, rough, max_work, || budget.is_late())
}

/// The ray from the feasible `origin` through the run's last point if that holds up, and otherwise the
/// feasible points along the run's trail.
pub(super) fn follow(
    subject: &mut Subject,
    budget: &mut Budget,
    origin: &[f64],
) -> Result<Option<Explanation>> {
    let (structure, units, run) = (subject.structure, subject.units, budget.run);
    // A linear program that is unbounded has a ray that can be proved.
    if structure.is_linear_program() {
        return Ok(None);
    }
    let mut shift: Vec<_> = run.x().iter().zip(origin).map(|(to, from)| to - from).collect();
    let distance = units.length(&shift);
    for (change, size) in shift.iter_mut().zip(&units.variables) {
        *change = if change.abs() > STILL_SHARE * distance * size { *change } else { 0.0 };
    }
    let reach = (REACH * distance).max(DIVERGENCE);
    if let Some(ray) = subject.tried_ray(origin, &shift, reach, || budget.is_late())? {
        return Ok(Some(Explanation::Ray(ray)));
    }

    let (rows, mut points) = (Vec::from_iter(0..structure.constraints.len()), Vec::new());
    for x in [origin].into_iter().chain(run.trail.iter().map(Vec::as_slice)).chain([run.x()]) {
        let mut point = subject.waypoint(x.to_vec())?;
        if point.is_none() {
            let repaired = least_violation(subject, budget, &rows, x)?.x;
            point = subject.waypoint(repaired)?;
        }
        points.extend(point);
    }
    Ok(subject.divergence(points)?.map(Explanation::Divergence))
}
