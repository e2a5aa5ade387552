//! What each residual at a point is measured against. All of it moves with the user's units, and
//! none with the origin or with a constant in the objective.

use super::{Linearization, REDUCED_TOLERANCE};
use crate::numeric::linalg::max_norm;
use crate::problem::evaluation::{self, Slopes};
use crate::problem::start::scatter;
use crate::problem::units::Units;
use crate::{Problem, Result};

/// Slopes are evaluated again this share of each size away. Unlike a second derivative, their change
/// does not vanish at the minimum of `x⁴`.
const PROBE_DISTANCE: f64 = 0.1;
/// Where that leaves a function's domain, the probes come this much closer, at most this often.
const PROBE_RETREAT: f64 = 0.01;
const MAX_RETREATS: usize = 3;
/// Of two probes the larger change counts, since terms can cancel in one. But it counts for at most
/// this multiple of the smaller, since one may have met a steep exponential.
const MAX_IMBALANCE: f64 = 30.0;
/// A sum is uncertain by this share of its terms.
pub(crate) const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// A row's terms are tiny below this share of its natural size.
const TINY: f64 = 1e-3;
/// A linear row's constant below this share of its slopes is noise in the data.
const DATA_NOISE: f64 = 1e-10;
/// A variable's own terms count as at least this share of the objective's bulk, and
/// the second of the objective's size at the start, since it may be flat at the end.
const LEAST_SHARES: (f64, f64) = (1e-6, 1e-5);
/// A row that no variable changes has no unit but the user's. Its size is at least this, so that a
/// rounded zero in its data is no violation.
const CONSTANT_ROW: f64 = 1e-8;
/// Travel may raise a variable's effect by this factor, or to this multiple of the objective's change.
const TRAVEL_ALLOWANCE: f64 = 16.0;
/// A variable has run off once it is this many natural sizes from the start.
const RUN_OFF: f64 = 4.0;
/// Its tail is sampled at these multiples of that distance, and must fall by less each time.
const TAIL: [f64; 2] = [30.0, 900.0];
/// By this multiple, where a term that never levels off would show, it may have fallen this many times as far.
const HORIZON: f64 = 1e30;
const MAX_REMAINDER: f64 = 4.0;
/// A row has left its natural size behind when its terms are below this share of it.
const SHRUNK: f64 = 1e-7;
/// A value below this share of its variable's natural size stands for zero.
const NOISE: f64 = 1e-9;

#[derive(Default)]
pub(super) struct Scales {
    /// Each variable's natural size, or how far it has come from the start if that is more.
    pub sizes: Vec<f64>,
    /// How much each slope changes over those sizes. A linear row's are left out.
    pub changes: Slopes,
    /// What a move of natural size does to each row, and the row's rounding error.
    pub rows: Vec<f64>,
    pub row_noise: Vec<f64>,
    /// What a move of its size does to the objective, for each variable.
    pub effects: Vec<f64>,
    /// The largest of those, the median of those that are not zero, and their sum.
    pub largest: f64,
    pub typical: f64,
    pub total: f64,
    /// What every variable's terms count as at least. With the tolerance, it is near the objective's rounding.
    pub least: f64,
    /// The objective's natural size at the start.
    pub first: f64,
    /// How far the objective has fallen along a tail that levels off, as that of `exp(−x)` does.
    pub tail: f64,
    /// Whether the tail goes on falling through feasible points.
    pub is_unattained: bool,
    /// Whether some row is so much smaller than at the start, as `eˣ` is on the way down from 100, that the
    /// start says nothing of sizes here.
    has_shrunk: bool,
    /// Whether a curved row's violation passes, though it is plain beside the row's terms and in the user's own
    /// numbers. A variable's size may then be only what it took to make up the row's value at the start.
    hides_violation: bool,
}

impl Linearization<'_> {
    /// A start to fit natural units to afresh, if this point of a small problem has left them behind. It has zeros
    /// for what is noise, which would look like a tiny size. `may_pass` if the point could be called a solution.
    pub fn new_origin(&self, units: &Units, may_pass: bool) -> Option<Vec<f64>> {
        let is_due = self.scales.has_shrunk || may_pass && self.scales.hides_violation;
        let cleaned = |(&x, size): (&f64, &f64)| if x.abs() < NOISE * size { 0.0 } else { x };
        (is_due && units.are_few())
            .then(|| self.x.iter().zip(&units.variables).map(cleaned).collect())
    }

    pub(super) fn measure_scales(
        &mut self,
        problem: &mut dyn Problem,
        units: &Units,
    ) -> Result<()> {
        let travels =
            self.x.iter().zip(&units.origin).map(|(x, from)| x.abs().min((x - from).abs()));
        self.scales.sizes =
            travels.zip(&units.variables).map(|(far, size)| size.max(far)).collect();
        self.scales.changes = self.probe_slopes(problem)?;
        // Far along a flat direction, the steep ones beside it grow with the distance. So a variable's
        // travel counts only as far as the objective's own change bears it out.
        let (here, Scales { sizes, changes, .. }) = (&self.evaluation, &self.scales);
        let borne_out = TRAVEL_ALLOWANCE * (here.objective - units.first_value).abs();
        let effect = |j: usize| {
            let effect = (here.slopes.gradient[j].abs() + changes.gradient[j]) * sizes[j];
            let most = borne_out.max(TRAVEL_ALLOWANCE * effect * units.variables[j] / sizes[j]);
            if self.structure.is_free(j) && effect.is_finite() { effect.min(most) } else { 0.0 }
        };
        self.scales.effects = (0..sizes.len()).map(effect).collect();
        self.measure_rows(problem, units)?;
        self.measure_tail(problem, units)?;

        let (scales, value) = (&mut self.scales, self.evaluation.objective.abs());
        let mut effects = scales.effects.clone();
        effects.retain(|&effect| effect > 0.0);
        effects.extend(effects.is_empty().then_some(units.objective));
        (scales.total, scales.largest) = (effects.iter().sum(), max_norm(&effects));
        let middle = (effects.len() - 1) / 2;
        scales.typical = *effects.select_nth_unstable_by(middle, f64::total_cmp).1;
        let bulk = scales.largest.min(value.max(scales.typical / TINY));
        scales.least = (LEAST_SHARES.0 * bulk).max(LEAST_SHARES.1 * value.min(units.objective));
        scales.first = units.objective;
        Ok(())
    }

    fn measure_rows(&mut self, problem: &mut dyn Problem, units: &Units) -> Result<()> {
        let Self { structure, x, evaluation: here, scales, .. } = self;
        #[derive(Clone, Copy, Default)]
        struct Sums {
            terms: f64,
            straight: f64,
            curved: f64,
            travelled: f64,
        }
        let mut rows = vec![Sums::default(); here.values.len()];
        for (k, &(i, j)) in structure.jacobian.iter().enumerate() {
            let (row, slope, unit) =
                (&mut rows[i], here.slopes.jacobian[k].abs(), units.variables[j]);
            if slope.is_finite() {
                row.terms += slope * x[j].abs();
            }
            if slope.is_finite() && structure.is_free(j) {
                row.straight += slope * unit;
                row.curved += scales.changes.jacobian.get(k).unwrap_or(&0.0)
                    * unit
                    * (unit / scales.sizes[j]);
                row.travelled += slope * scales.sizes[j];
            }
        }
        let size = |(i, row): (usize, &Sums)| {
            // A point's own magnitude buys only its rounding error, beyond a few times the row's own data.
            let size = match row.straight + row.curved {
                0.0 => row.terms.max(CONSTANT_ROW),
                own => own.max((TRAVEL_ALLOWANCE * units.rows[i]).min(row.travelled)),
            };
            // `b − a >= 60` means its 60, however large other rows make `a`. Whether 1e-8 in its place is
            // meant too is open, so the user's own unit decides.
            let size = size.min((units.row_data[i] / TINY).max(1.0));
            // Curvature a long way off does not mend a violation here. So one counts as at least the square of
            // the move that Newton's method would make for it.
            let violation = -structure.constraints[i].slack(here.values[i]);
            match violation > 0.0 && row.curved > 0.0 {
                true => (row.travelled.powi(2) / violation).min(size).max(super::TOLERANCE * size),
                false => size,
            }
        };
        scales.rows = rows.iter().enumerate().map(size).collect();
        let slack = |i: usize| structure.constraints[i].slack(here.values[i]);
        scales.has_shrunk = rows.iter().enumerate().any(|(i, row)| {
            let own = row.straight + row.curved;
            own > 0.0 && own.max(slack(i).abs()) < SHRUNK * units.rows[i]
        });
        let noise =
            |(row, value): (&Sums, &f64)| (ROUNDING * (row.terms + value.abs())).min(f64::MAX);
        scales.row_noise = rows.iter().zip(&here.values).map(noise).collect();

        // Tiny terms are noise in `x·y = 0`, and are the answer in `x·y = 1e-14`. Zero tells which.
        let is_in_doubt = |i: usize| {
            rows[i].straight + rows[i].curved > 0.0
                && rows[i].terms < TINY * scales.rows[i]
                && -slack(i) > super::TOLERANCE * rows[i].terms
        };
        let doubtful: Vec<usize> = (0..rows.len()).filter(|&i| is_in_doubt(i)).collect();
        if !doubtful.is_empty() {
            let zero = structure.within_bounds(&vec![0.0; x.len()]);
            let (_, values) = evaluation::values(problem, structure, &zero)?;
            for i in doubtful {
                let constant = -structure.constraints[i].slack(values[i]);
                if constant > DATA_NOISE * rows[i].straight
                    || constant > 0.0 && rows[i].curved > 0.0
                {
                    scales.rows[i] = scales.rows[i].min(rows[i].terms + constant);
                }
                let hidden = super::TOLERANCE..REDUCED_TOLERANCE * scales.rows[i];
                scales.hides_violation |= rows[i].curved > 0.0 && hidden.contains(&-slack(i));
            }
        }
        Ok(())
    }

    /// On a tail, a slope is never small beside its own terms, which vanish with it.
    fn measure_tail(&mut self, problem: &mut dyn Problem, units: &Units) -> Result<()> {
        let Self { structure, x, evaluation: here, scales, .. } = self;
        let sign = structure.sense.sign();
        let travel = |j: usize| x[j] - units.origin[j];
        let is_running = |&j: &usize| {
            scales.sizes[j] > RUN_OFF * units.variables[j]
                && structure.variables[j].is_open_towards(travel(j))
        };
        let running: Vec<usize> = (0..x.len()).filter(is_running).collect();
        if running.is_empty() {
            return Ok(());
        }
        let mut fall_at = |multiple: f64| -> Result<(f64, Vec<f64>)> {
            let mut far = x.to_vec();
            running.iter().for_each(|&j| far[j] = units.origin[j] + multiple * travel(j));
            let (objective, rows) = evaluation::values(problem, structure, &far)?;
            Ok((sign * (here.objective - objective), rows))
        };
        let noise = ROUNDING * here.objective.abs();
        let (near, rows) = fall_at(TAIL[0])?;
        if near >= -noise
            && (-noise..=0.5 * near + noise).contains(&(fall_at(TAIL[1])?.0 - near))
            && !(fall_at(HORIZON)?.0 > MAX_REMAINDER * (near + noise))
        {
            let slacks = structure.constraints.iter().zip(rows).map(|(own, row)| own.slack(row));
            scales.is_unattained = near > noise
                && slacks.zip(&scales.rows).all(|(slack, size)| slack >= -super::TOLERANCE * size);
            let fall = -fall_at(0.0)?.0;
            scales.tail = if fall.is_normal() { fall.max(0.0) } else { 0.0 };
            running.iter().for_each(|&j| scales.effects[j] = scales.effects[j].max(scales.tail));
        }
        Ok(())
    }

    /// How much each slope changes over the variables' sizes, from two probes.
    fn probe_slopes(&self, problem: &mut dyn Problem) -> Result<Slopes> {
        let (structure, here) = (self.structure, &self.evaluation.slopes);
        let (is_program, is_linear) =
            (structure.is_quadratic_program, structure.is_linear_program());
        let mut gradient = vec![f64::NAN; self.x.len()];
        let mut jacobian = vec![f64::NAN; if is_program { 0 } else { here.jacobian.len() }];
        let mut distance = PROBE_DISTANCE;
        for _ in 0..if is_linear { 0 } else { MAX_RETREATS } {
            let distances = self.scales.sizes.iter().map(|size| distance * size);
            let [a, b] = scatter(&structure.variables, &self.x, distances);
            let (a, b) =
                (Slopes::new(problem, structure, &a)?, Slopes::new(problem, structure, &b)?);
            let mut is_complete = true;
            let mut fill = |changes: &mut [f64], here: &[f64], a: &[f64], b: &[f64]| {
                for (k, change) in changes.iter_mut().enumerate().filter(|(_, c)| c.is_nan()) {
                    // `max` and `min` pass over a probe that is undefined.
                    let (a, b) = ((a[k] - here[k]).abs(), (b[k] - here[k]).abs());
                    let found = a.max(b).min(MAX_IMBALANCE * a.min(b));
                    *change = if found.is_finite() { found / distance } else { f64::NAN };
                    is_complete &= found.is_finite() || !here[k].is_finite();
                }
            };
            fill(&mut gradient, &here.gradient, &a.gradient, &b.gradient);
            fill(&mut jacobian, &here.jacobian, &a.jacobian, &b.jacobian);
            if is_complete {
                break;
            }
            distance *= PROBE_RETREAT;
        }
        gradient.iter_mut().chain(&mut jacobian).for_each(|change| *change = change.max(0.0));
        Ok(Slopes { gradient, jacobian })
    }
}
