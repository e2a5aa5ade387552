//! The full examination of a point.

use serde::{Serialize, Serializer};

use super::activity::{ActiveSet, Activity};
use super::convex::is_convex;
use super::linearization::{Linearization, Member};
use super::path::Search;
use super::qualifications::{Check, NO_KKT_POINT, Qualifications};
use super::residuals::{multiplier, validated};
use super::restoration::restore;
use super::second_order::{self, SecondOrder};
use super::{Better, Report, Residuals, TOLERANCE, Verdict, distance, lifted, multipliers};
use crate::algebra::lifting::{Lifted, Purpose};
use crate::numeric::linalg::max_norm;
use crate::problem::checks::require;
use crate::problem::units::Units;
use crate::{Error, Problem, Result, Sense, Structure};

/// Raised when a field of the serialised form changes its meaning or goes away.
const FORMAT_VERSION: u32 = 1;

/// Everything that [`verify`] found.
///
/// `Display` prints a report, which shows the worst rows of long tables; `{:#}` shows them all.
/// `Serialize` gives the command line's JSON form.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct Verification {
    version: u32,
    /// What the point is.
    #[serde(flatten, serialize_with = "with_sentence")]
    pub verdict: Verdict,
    /// Whether the problem minimises or maximises.
    pub sense: Sense,
    /// The largest relative residual that was allowed.
    pub tolerance: f64,
    /// A point that shows this one to be no optimum, if one was found: feasible with a better objective
    /// or, if this one is infeasible, nearer to feasible. A saddle's is in [`Self::second_order`].
    pub better: Option<Better>,
    /// An estimate of the distance to the exact KKT point, in the variable that is out most: one Newton step on the
    /// active set. It is absent if the point is near none. [`prove`](super::prove) gives a true bound.
    pub distance: Option<f64>,
    /// Which multipliers everything below is for.
    pub multipliers: MultiplierSource,
    /// Whether they are [stand-ins for ones that do not exist](crate::Solution::lacks_multipliers).
    pub lacks_multipliers: bool,
    /// The worst residuals.
    pub kkt: Report,
    /// The worst residuals with the supplied multipliers, if others took their place.
    pub supplied: Option<Report>,
    /// LICQ, MFCQ, and whether the multipliers are unique.
    pub qualifications: Qualifications,
    /// What kind of KKT point it is.
    pub second_order: SecondOrder,
    /// Every variable with its bounds, worst first.
    pub variables: Vec<Finding>,
    /// Every constraint, worst first.
    pub constraints: Vec<Finding>,
}

/// Where the multipliers of a [`Verification`] came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MultiplierSource {
    /// They came with the point.
    Supplied,
    /// They are the supplied ones with the opposite sign.
    Negated,
    /// They are the sign-correct ones that fit best, in the least-squares sense.
    Estimated,
}

/// One constraint, or one variable with its bounds, at the point.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its name.
    pub name: String,
    /// Its place among the problem's constraints or variables.
    pub index: usize,
    /// Its value.
    pub value: f64,
    /// The distance to the nearer bound: negative if that is violated.
    pub slack: f64,
    /// The [textbook multiplier](crate::Entry::multiplier); NaN if it is unknown.
    pub multiplier: f64,
    /// The [shadow price](crate::Entry::shadow_price); NaN if it is unknown.
    pub shadow_price: f64,
    /// The part that it plays.
    pub activity: Activity,
    /// Its own residuals. Only a variable has one of stationarity.
    pub absolute: Residuals,
    /// The same, scaled as in [`Report::relative`].
    pub relative: Residuals,
    /// Its term of [`Report::relative_gap`].
    pub relative_gap: f64,
}

impl Finding {
    /// The largest of the relative residuals and the relative gap.
    pub fn error(&self) -> f64 {
        self.relative.max().max(self.relative_gap)
    }
}

impl Verification {
    /// Whether the point passes the first-order conditions, with its own multipliers if it has any.
    /// The gap may be up to [`GAP_TOLERANCE`](super::GAP_TOLERANCE), which [`Report::is_kkt_point`]
    /// does not allow.
    pub fn is_kkt_point(&self) -> bool {
        self.verdict.is_kkt_point()
    }

    /// The variable or constraint of this name.
    pub fn finding(&self, name: &str) -> Result<&Finding> {
        let found = self.variables.iter().chain(&self.constraints).find(|row| row.name == name);
        found.ok_or_else(|| Error::Unknown(format!("the name `{name}`")))
    }
}

fn with_sentence<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Fields {
        verdict: Verdict,
        is_kkt_point: bool,
        sentence: String,
    }
    let (is_kkt_point, sentence) = (verdict.is_kkt_point(), verdict.to_string());
    Fields { verdict: *verdict, is_kkt_point, sentence }.serialize(serializer)
}

/// Examines `x`, with each constraint's shadow price if those are known.
///
/// ```
/// use karush::Model;
/// use karush::kkt::{self, Activity, SecondOrder, Verdict};
///
/// let model = Model::new();
/// let (x, y) = (model.variable("x"), model.variable("y").bounds(-1.0..=1.0));
/// model.minimize(x - y * y);
/// model.constraint("floor", x.ge(2.0));
/// let mut problem = model.compile()?;
///
/// let found = kkt::verify(&mut problem, &[2.0, 1.0], None)?;
/// assert_eq!(found.verdict, Verdict::StrictLocalMinimum);
/// assert_eq!(found.finding("floor")?.activity, Activity::StronglyActive);
/// assert!((found.finding("floor")?.multiplier - 1.0).abs() < 1e-9);
///
/// let found = kkt::verify(&mut problem, &[2.0, 0.0], Some(&[1.0]))?;
/// assert!(matches!(found.second_order, SecondOrder::Saddle(better) if better.objective < 2.0));
/// # Ok::<(), karush::Error>(())
/// ```
pub fn verify(
    problem: &mut dyn Problem,
    x: &[f64],
    shadow_prices: Option<&[f64]>,
) -> Result<Verification> {
    verify_within(problem, x, shadow_prices, TOLERANCE)
}

/// [`verify`] with another limit than [`TOLERANCE`] on the relative residuals. Complementarity
/// may be 10 times that, and the gap 100 times.
pub fn verify_within(
    problem: &mut dyn Problem,
    x: &[f64],
    shadow_prices: Option<&[f64]>,
    tolerance: f64,
) -> Result<Verification> {
    require("tol", tolerance, tolerance > 0.0 && tolerance < 1.0, "above 0 and below 1")?;
    if let Some(found) = Lifted::with(problem, Purpose::Checking, |lifted| {
        lifted::verify(lifted, x, shadow_prices, tolerance)
    })? {
        return Ok(found);
    }
    let (structure, units) = validated(problem, x, shadow_prices)?;
    examine(problem, (&structure, &units), (x, x.len()), shadow_prices, tolerance)
}

/// The first `own` variables are the user's, and `shadow_prices` may be those of the first constraints alone.
pub(super) fn examine(
    problem: &mut dyn Problem,
    (structure, units): (&Structure, &Units),
    (x, own): (&[f64], usize),
    shadow_prices: Option<&[f64]>,
    tolerance: f64,
) -> Result<Verification> {
    let mut local = Linearization::new(problem, structure, units, x)?;
    if let Some(origin) = local.new_origin(units, true) {
        let units = Units::fit(problem, structure, &origin)?;
        local = Linearization::new(problem, structure, &units, x)?;
    }
    let local = &local;
    let (source, report, supplied) = choose_multipliers(local, shadow_prices, tolerance)?;
    let mut is_stationary = report.passes(tolerance);
    let set = &ActiveSet::new(local, &report, is_stationary);

    let is_feasible = report.relative.feasibility <= tolerance;
    let has_values = max_norm(x.iter().chain(&local.evaluation.values)).is_finite();
    let has_gradients = set.sides.iter().all(|active| local.steepness(active.side.row).is_finite());
    let has_slope =
        |j: usize| !structure.is_free(j) || local.evaluation.slopes.gradient[j].is_finite();
    let is_defined =
        has_values && has_gradients && report.objective.is_finite() && (0..x.len()).all(has_slope);
    let (mut better, mut second_order) = (None, SecondOrder::Unchecked(NO_KKT_POINT));
    if is_stationary {
        let noise = local.derivative_error(problem, &report)?.max(tolerance - TOLERANCE);
        let (kind, hint) = second_order::classify(problem, set)?;
        let is_strict = matches!(kind, SecondOrder::StrictMinimum | SecondOrder::StrictMaximum);
        match Search::new(problem, set, noise)?.better_point(hint)? {
            (Some(found), false) => (better, is_stationary) = (Some(found), false),
            (Some(found), true) if !is_strict => second_order = SecondOrder::saddle(found),
            (None, _) if !is_strict && is_convex(problem, set) => {
                second_order = SecondOrder::Convex
            }
            _ => second_order = kind,
        }
    } else if is_defined && is_feasible {
        let fitted = multipliers::estimate(local, tolerance)?;
        better = Search::new(problem, &ActiveSet::new(local, &fitted, false), 0.0)?.descend()?;
    } else if is_defined {
        better = restore(problem, (structure, units), &report, tolerance)?;
    }

    let qualifications = match (is_feasible, has_gradients) {
        (false, _) => Qualifications::all(Check::Unchecked("the point is not feasible")),
        (_, false) => Qualifications::all(Check::Unchecked("an active gradient is not finite")),
        _ => Qualifications::new(set, is_stationary)?,
    };
    let verdict = match (is_stationary, &second_order) {
        (true, _) if source == MultiplierSource::Negated => Verdict::OppositeSigns,
        (true, _) if supplied.is_some() => Verdict::WrongMultipliers,
        (true, SecondOrder::StrictMinimum) => Verdict::StrictLocalMinimum,
        (true, SecondOrder::StrictMaximum) => Verdict::StrictLocalMaximum,
        (true, SecondOrder::Convex) if structure.sense == Sense::Minimize => Verdict::Minimum,
        (true, SecondOrder::Convex) => Verdict::Maximum,
        (true, SecondOrder::Saddle(_)) => Verdict::Saddle,
        (true, _) => Verdict::KktPoint,
        _ if has_values && !is_feasible => Verdict::Infeasible,
        _ if !is_defined => Verdict::Undefined,
        _ if qualifications.mfcq == Check::Fails && qualifications.is_singular => {
            Verdict::FritzJohnPoint
        }
        _ => Verdict::NotStationary,
    };
    // A point that passes only because its slopes have faded is near nothing.
    let is_near = is_defined
        && report.error() <= distance::NEAR
        && (is_stationary || !report.passes(tolerance));
    let distance = is_near
        .then(|| distance::estimate(problem, &ActiveSet::new(local, &report, true), own))
        .transpose()?
        .flatten();
    let [constraints, variables] = findings(set, tolerance);
    Ok(Verification {
        version: FORMAT_VERSION,
        verdict,
        sense: structure.sense,
        tolerance,
        better,
        distance,
        multipliers: source,
        lacks_multipliers: is_stationary
            && multipliers::diverge(local, &report)
            && multipliers::moderate(local)?.is_none(),
        constraints,
        variables,
        kkt: report,
        supplied,
        qualifications,
        second_order,
    })
}

/// The supplied multipliers, unless they fail and others pass. Returns the report on those chosen,
/// and on the supplied ones if they were not.
fn choose_multipliers(
    local: &Linearization,
    supplied: Option<&[f64]>,
    tolerance: f64,
) -> Result<(MultiplierSource, Report, Option<Report>)> {
    let Some(prices) = supplied else {
        return Ok((MultiplierSource::Estimated, multipliers::estimate(local, tolerance)?, None));
    };
    let given = multipliers::complete(local, prices, tolerance)?;
    if !given.passes(tolerance) && given.relative.feasibility <= tolerance {
        let negated = multipliers::complete(
            local,
            &Vec::from_iter(prices.iter().map(|price| -price)),
            tolerance,
        )?;
        if negated.passes(tolerance) {
            return Ok((MultiplierSource::Negated, negated, Some(given)));
        }
        let estimated = multipliers::estimate(local, tolerance)?;
        if estimated.passes(tolerance) {
            return Ok((MultiplierSource::Estimated, estimated, Some(given)));
        }
    }
    Ok((MultiplierSource::Supplied, given, None))
}

/// Those of the constraints and those of the variables, worst first.
fn findings(
    ActiveSet { local, report, sides, .. }: &ActiveSet,
    tolerance: f64,
) -> [Vec<Finding>; 2] {
    let (mut findings, mut sides, mut row) = ([Vec::new(), Vec::new()], sides.iter().peekable(), 0);
    local.measure(&report.constraints.shadow_prices, |share| {
        let (list, priced) = match local.variable(row) {
            None => (&mut findings[0], &report.constraints),
            Some(_) => (&mut findings[1], &report.variables),
        };
        let (Member::Constraint(name) | Member::Bound(name)) = local.member(row);
        let (bounds, value) = local.bounds_and_value(row);
        // Adding zero turns −0 into 0.
        let shadow_price = priced.shadow_prices[list.len()] + 0.0;
        list.push(Finding {
            name,
            index: list.len(),
            value,
            slack: bounds.slack(value),
            multiplier: multiplier(bounds, local.structure.sense.sign() * shadow_price),
            shadow_price,
            activity: match sides.next_if(|active| active.side.row == row) {
                _ if share.relative.feasibility > tolerance => Activity::Violated,
                Some(active) if !active.is_strong => Activity::WeaklyActive,
                None if !bounds.is_equality() => Activity::Inactive,
                _ => Activity::StronglyActive,
            },
            absolute: share.absolute,
            relative: share.relative,
            relative_gap: share.clear_gap / report.objective_size,
        });
        row += 1;
    });
    findings.iter_mut().for_each(|list| list.sort_by(|a, b| b.error().total_cmp(&a.error())));
    findings
}
