//! The answer to a solve.

mod certificate;
mod display;
mod search;
mod serialize;
mod warm_start;

use std::sync::Arc;

use certificate::Evidence;
pub use certificate::{DualityGap, GapBasis};
pub use search::{Search, SearchOutcome};

use crate::algebra::expression::Algebra;
use crate::algebra::lifting::Lifted;
use crate::check::explanation::Explanation;
use crate::check::kkt::{self, Priced, Report};
use crate::problem::units::Units;
use crate::{Bounds, Error, Names, Result, Sense, Snapshot, Stage, Statistics, Status, Structure};

/// How a solve ended, the best point that it found, and the evidence for that point.
///
/// `Display` prints a report, which shows the first rows of long tables; `{:#}` shows them all.
/// `Serialize` gives the command line's JSON form.
#[derive(Clone, Debug)]
#[must_use]
pub struct Solution {
    status: Status,
    report: Report,
    pub(super) statistics: Statistics,
    pub(super) stages: Vec<Stage>,
    sense: Sense,
    variables: Listing,
    constraints: Listing,
    model: Option<u64>,
    evidence: Evidence,
    search: Option<Search>,
    pub(crate) units: Arc<Units>,
    pub(crate) lacks_multipliers: bool,
    pub(crate) is_unattained: bool,
    pub(crate) explanation: Option<Explanation>,
    pub(crate) history: Vec<Snapshot>,
    /// The iterates at which the run had grown much larger.
    pub(crate) trail: Vec<Vec<f64>>,
}

#[derive(Clone, Debug)]
struct Listing {
    names: Names,
    bounds: Vec<Bounds>,
}

/// A constraint, or a variable with its bounds, at the solution.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The constraint's or the variable's value.
    pub value: f64,
    /// Its bounds.
    pub bounds: Bounds,
    /// The distance to the nearer bound: negative if that is violated, infinite if there is none.
    pub slack: f64,
    /// The textbook multiplier in `f + Σ λ·h + Σ μ·g`, where `f` is minimised (so negated if the
    /// problem maximises), `h = value − bound` and `g <= 0`. It is never negative on an inequality.
    pub multiplier: f64,
    /// The rate at which the optimal objective changes as the active bound is raised.
    pub shadow_price: f64,
    /// The complementary-slackness residual, `|multiplier × slack|`. It is zero on an equality.
    pub complementarity: f64,
}

/// Something to look up in a [`Solution`]: a [`Variable`](crate::Variable), a
/// [`Constraint`](crate::Constraint), or the name of either.
pub trait Key {
    /// Its entry, or an error if it is not part of the solved problem.
    fn entry_in(&self, solution: &Solution) -> Result<Entry>;
}

impl Key for str {
    fn entry_in(&self, solution: &Solution) -> Result<Entry> {
        let variable = solution.variables.names.find(self).and_then(|j| solution.variable(j));
        let entry =
            variable.or_else(|| solution.constraint(solution.constraints.names.find(self)?));
        entry.ok_or_else(|| Error::Unknown(format!("the name `{self}`")))
    }
}

impl Key for String {
    fn entry_in(&self, solution: &Solution) -> Result<Entry> {
        self.as_str().entry_in(solution)
    }
}

impl<K: Key + ?Sized> Key for &K {
    fn entry_in(&self, solution: &Solution) -> Result<Entry> {
        (**self).entry_in(solution)
    }
}

impl Solution {
    pub(crate) fn new(
        problem: &dyn crate::Problem,
        status: Status,
        report: Report,
        statistics: Statistics,
        structure: Structure,
        units: Arc<Units>,
    ) -> Self {
        Self::of(Algebra::of(problem, &structure), status, report, statistics, structure, units)
    }

    pub(super) fn of(
        algebra: Option<&Algebra>,
        status: Status,
        report: Report,
        statistics: Statistics,
        structure: Structure,
        units: Arc<Units>,
    ) -> Self {
        Self {
            evidence: Evidence::new(algebra),
            search: None,
            units,
            lacks_multipliers: false,
            is_unattained: false,
            status,
            report,
            statistics,
            sense: structure.sense,
            variables: Listing { names: structure.variable_names, bounds: structure.variables },
            constraints: Listing {
                names: structure.constraint_names,
                bounds: structure.constraints,
            },
            model: structure.model,
            explanation: None,
            stages: Vec::new(),
            history: Vec::new(),
            trail: Vec::new(),
        }
    }

    /// Why the solve ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether the status is [`Status::Optimal`].
    pub fn is_optimal(&self) -> bool {
        self.status == Status::Optimal
    }

    /// The objective's value.
    pub fn objective(&self) -> f64 {
        self.report.objective
    }

    /// The KKT residuals at the point.
    pub fn kkt(&self) -> &Report {
        &self.report
    }

    /// Whether the optimum seems to have no multipliers, because its constraints are degenerate: at a
    /// cusp, say, or where two discs touch. Those reported are then only large stand-ins, which grow
    /// without limit as the point is refined, and are no shadow prices.
    pub fn lacks_multipliers(&self) -> bool {
        self.lacks_multipliers
    }

    /// Whether the objective was seen to level off as the point ran away, as `1/x` does, so that no point
    /// attains its best value. The status is optimal if what is left to gain is negligible.
    pub fn is_unattained(&self) -> bool {
        self.is_unattained
    }

    /// The evidence for an infeasible or unbounded verdict.
    pub fn explanation(&self) -> Option<&Explanation> {
        self.explanation.as_ref()
    }

    /// What the search for the [global optimum](crate::solve_global) proved, if one was asked for.
    pub fn search(&self) -> Option<&Search> {
        self.search.as_ref()
    }

    /// The iterations, if [`Settings::history`](crate::Settings::history) asked for them.
    pub fn history(&self) -> &[Snapshot] {
        &self.history
    }

    /// The stages that ran, in order, restarts included.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// Counts and times.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// The point, in the order that the variables were added.
    pub fn x(&self) -> &[f64] {
        &self.report.variables.values
    }

    /// Everything about one variable or constraint.
    pub fn entry(&self, key: impl Key) -> Result<Entry> {
        key.entry_in(self)
    }

    /// A variable's or a constraint's [value](Entry::value).
    pub fn value(&self, key: impl Key) -> Result<f64> {
        Ok(self.entry(key)?.value)
    }

    /// The values of several variables or constraints.
    pub fn values(&self, keys: impl IntoIterator<Item: Key>) -> Result<Vec<f64>> {
        keys.into_iter().map(|key| self.value(key)).collect()
    }

    /// The [multipliers](Entry::multiplier) of several constraints, such as a block of them.
    pub fn multipliers(&self, keys: impl IntoIterator<Item: Key>) -> Result<Vec<f64>> {
        keys.into_iter().map(|key| self.multiplier(key)).collect()
    }

    /// The [shadow prices](Entry::shadow_price) of several constraints.
    pub fn shadow_prices(&self, keys: impl IntoIterator<Item: Key>) -> Result<Vec<f64>> {
        keys.into_iter().map(|key| self.shadow_price(key)).collect()
    }

    /// The [slack](Entry::slack) of a constraint or of a variable's bounds.
    pub fn slack(&self, key: impl Key) -> Result<f64> {
        Ok(self.entry(key)?.slack)
    }

    /// The [multiplier](Entry::multiplier) of a constraint or of a variable's active bound.
    pub fn multiplier(&self, key: impl Key) -> Result<f64> {
        Ok(self.entry(key)?.multiplier)
    }

    /// The [shadow price](Entry::shadow_price) of a constraint or of a variable's active bound.
    pub fn shadow_price(&self, key: impl Key) -> Result<f64> {
        Ok(self.entry(key)?.shadow_price)
    }

    /// The [complementary-slackness residual](Entry::complementarity) of a constraint or a bound.
    pub fn complementarity(&self, key: impl Key) -> Result<f64> {
        Ok(self.entry(key)?.complementarity)
    }

    /// Every variable, in order.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = Entry> {
        self.entries(&self.variables, &self.report.variables)
    }

    /// Every constraint, in order.
    pub fn constraints(&self) -> impl ExactSizeIterator<Item = Entry> {
        self.entries(&self.constraints, &self.report.constraints)
    }

    /// The names that go with [`Self::variables`].
    pub fn variable_names(&self) -> impl ExactSizeIterator<Item = String> {
        self.variables.names()
    }

    /// The names that go with [`Self::constraints`].
    pub fn constraint_names(&self) -> impl ExactSizeIterator<Item = String> {
        self.constraints.names()
    }

    /// The same point, from a run whose verdict was not confirmed.
    pub(crate) fn with_status(self, status: Status) -> Self {
        Self { status, explanation: None, ..self }
    }

    /// The same point with other multipliers.
    pub(crate) fn with_report(self, report: Report) -> Self {
        Self { report, ..self }
    }

    /// The answer to the user's problem, from that to its lifted form.
    pub(crate) fn restricted(mut self, lifted: &Lifted) -> Self {
        let (n, m) = (lifted.own.variables.len(), lifted.own.constraints.len());
        let (report, units) = (
            self.report.clone().restricted(lifted, &self.units),
            self.units.restricted(n, m).into(),
        );
        let mut own = Self::of(
            Some(lifted.algebra),
            self.status.restricted(&report),
            report,
            self.statistics,
            lifted.own.clone(),
            units,
        );
        (own.stages, own.history) =
            (std::mem::take(&mut self.stages), std::mem::take(&mut self.history));
        for snapshot in &mut own.history {
            snapshot.x.truncate(n);
            snapshot.shadow_prices.truncate(m);
        }
        own.explanation = self.explanation.take();
        (own.lacks_multipliers, own.is_unattained) = (self.lacks_multipliers, self.is_unattained);
        own.explanation.iter_mut().for_each(|explanation| explanation.restrict(n, m));
        // One branch of a pair proves nothing about the others.
        own.evidence.lifted = lifted.map.pairs().is_empty().then(|| self.into());
        own
    }

    pub(crate) fn model(&self) -> Option<u64> {
        self.model
    }

    pub(crate) fn variable(&self, index: usize) -> Option<Entry> {
        let bounds = *self.variables.bounds.get(index)?;
        Some(Entry::new(self.sense, bounds, &self.report.variables, index))
    }

    pub(crate) fn constraint(&self, index: usize) -> Option<Entry> {
        let bounds = *self.constraints.bounds.get(index)?;
        Some(Entry::new(self.sense, bounds, &self.report.constraints, index))
    }

    fn entries(&self, listing: &Listing, priced: &Priced) -> impl ExactSizeIterator<Item = Entry> {
        listing
            .bounds
            .iter()
            .enumerate()
            .map(|(k, &bounds)| Entry::new(self.sense, bounds, priced, k))
    }
}

impl Listing {
    fn names(&self) -> impl ExactSizeIterator<Item = String> {
        (0..self.bounds.len()).map(|k| self.names.get(k))
    }
}

impl Entry {
    fn new(sense: Sense, bounds: Bounds, priced: &Priced, index: usize) -> Self {
        // Adding zero turns −0 into 0.
        let (value, shadow_price) = (priced.values[index], priced.shadow_prices[index] + 0.0);
        let price = sense.sign() * shadow_price;
        let active = bounds.claimed_by(price).filter(|_| !bounds.is_equality());
        Self {
            value,
            bounds,
            slack: bounds.slack(value),
            multiplier: kkt::multiplier(bounds, price),
            shadow_price,
            complementarity: active.map_or(0.0, |bound| (price * (value - bound)).abs()),
        }
    }
}
