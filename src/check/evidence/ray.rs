//! Rays and diverging points, which are checked by trial.

use std::iter::{once, successors};

use super::Subject;
use crate::Result;
use crate::check::explanation::{Divergence, Movement, Ray, Waypoint};
use crate::check::kkt::ROUNDING;
use crate::numeric::linalg::{add_scaled, is_finite, max_norm};
use crate::problem::evaluation::values;
use crate::problem::units::FAR;

/// A ray is tried at distances that grow by this factor. Less would miss less, and cost more.
const STRIDE: f64 = 10.0;
/// Natural sizes at which a fall that never ends is told from one that levels off. Each is the square of the
/// last, so that even `ln ln x` gains as much in each stretch. A level one gains at most this share.
const HORIZON: [f64; 3] = [1e37, 1e74, 1e148];
const LEVEL_SHARE: f64 = 0.75;

impl Subject<'_> {
    /// The ray, if it is feasible at each distance tried, up to `reach` natural sizes, and the objective
    /// never worsens and is still improving at the end.
    pub fn tried_ray(
        &mut self,
        origin: &[f64],
        direction: &[f64],
        reach: f64,
        mut is_late: impl FnMut() -> bool,
    ) -> Result<Option<Ray>> {
        let movements = self.movements(direction);
        if movements
            .iter()
            .any(|own| !self.structure.variables[own.index].is_open_towards(own.rate))
        {
            return Ok(None);
        }
        let ray = Ray { origin: origin.to_vec(), movements, is_proved: false };
        let direction = ray.direction();
        let unit = self.units.length(&direction).recip();
        let (mut previous, mut is_improving) = (None, false);
        let distances = once(0.0).chain(successors(Some(1.0), |last| Some(STRIDE * last)));
        for distance in distances.take_while(|&distance| distance < reach) {
            let mut x = origin.to_vec();
            add_scaled(&mut x, distance * unit, &direction);
            let point = self.waypoint(x)?.filter(|_| !is_late());
            let point = point.filter(|new| !previous.iter().any(|old| self.is_better(old, new)));
            let Some(point) = point else { return Ok(None) };
            is_improving = previous.iter().any(|old| self.is_better(&point, old));
            // Beyond an overflow there is nothing more to see.
            if previous.insert(point).objective.is_infinite() {
                break;
            }
        }
        Ok(is_improving.then_some(ray))
    }

    /// Whether the objective only nears a limit, as the variables that have run from `origin` to `end` go on.
    pub fn levels_off(&mut self, origin: &[f64], end: &[f64]) -> Result<bool> {
        let moves = end.iter().zip(origin).zip(&self.units.variables);
        let running = |((to, from), size): ((&f64, &f64), &f64)| {
            if (to - from).abs() > FAR * size { to - from } else { 0.0 }
        };
        let shift = Vec::from_iter(moves.map(running));
        let ([near, middle, far], unit) = (HORIZON, self.units.length(&shift).recip());
        let mut costs = [-1.0, 0.0, near * unit, middle * unit, far * unit];
        for cost in &mut costs {
            *cost = self.structure.sense.sign() * self.values_at(end, *cost, &shift)?.0;
        }
        let [before, reached, near, middle, far] = costs;
        let noise = ROUNDING * reached.abs();
        let last_gains = -noise..=LEVEL_SHARE * (near - middle) + noise;
        Ok(is_finite(&costs[1..])
            && !(before <= reached)
            && far <= reached + noise
            && last_gains.contains(&(middle - far)))
    }

    /// Those of the points that improve on all before them, if they end where no limit could stop them.
    pub fn divergence(&mut self, mut points: Vec<Waypoint>) -> Result<Option<Divergence>> {
        points.dedup_by(|new, old| !self.is_better(new, old));
        let [first, .., last] = &points[..] else { return Ok(None) };
        let mut shift = last.x.clone();
        add_scaled(&mut shift, -1.0, &first.x);
        let is_free = self.units.has_diverged(self.structure, &last.x, last.objective)
            && !self.has_row_ahead(&first.x, &shift)?;
        Ok(is_free.then(|| Divergence { points, movements: self.movements(&shift) }))
    }

    /// Whether a row that has used only a part of its slack over `shift` is violated far beyond.
    fn has_row_ahead(&mut self, origin: &[f64], shift: &[f64]) -> Result<bool> {
        let far = HORIZON[0] / self.units.length(shift);
        let [first, last, beyond] =
            [0.0, 1.0, far].map(|length| self.values_at(origin, length, shift));
        let (first, last, beyond) = (first?.1, last?.1, beyond?.1);
        Ok(self.structure.constraints.iter().enumerate().any(|(i, bounds)| {
            let room = bounds.slack(first[i]);
            (0.5 * room..=room).contains(&bounds.slack(last[i]))
                && room > 0.0
                && bounds.slack(beyond[i]) < 0.0
        }))
    }

    /// The objective and the rows at `from + length · shift`, within the bounds.
    fn values_at(&mut self, from: &[f64], length: f64, shift: &[f64]) -> Result<(f64, Vec<f64>)> {
        let mut x = from.to_vec();
        add_scaled(&mut x, length, shift);
        values(self.problem, self.structure, &self.structure.within_bounds(&x))
    }

    /// The point, if it is feasible and has an objective.
    pub fn waypoint(&mut self, x: Vec<f64>) -> Result<Option<Waypoint>> {
        let local = self.linearize(&x)?;
        let objective = local.evaluation.objective;
        Ok((local.may_be_feasible() && !objective.is_nan()).then_some(Waypoint { x, objective }))
    }

    /// Whether the first point is better by more than rounding.
    fn is_better(&self, first: &Waypoint, second: &Waypoint) -> bool {
        let rounding = ROUNDING * first.objective.abs().min(second.objective.abs());
        self.structure.sense.sign() * (second.objective - first.objective) > rounding
    }

    /// The nonzeros of a direction, fastest first and scaled by the fastest.
    pub(super) fn movements(&self, direction: &[f64]) -> Vec<Movement> {
        let (fastest, names) = (max_norm(direction), &self.structure.variable_names);
        let named =
            |j: usize| Movement { index: j, name: names.get(j), rate: direction[j] / fastest };
        let moving = (0..direction.len()).filter(|&j| direction[j].abs() > 0.0);
        let mut movements: Vec<_> = moving.map(named).collect();
        movements.sort_by(|a, b| b.rate.abs().total_cmp(&a.rate.abs()));
        movements
    }
}
