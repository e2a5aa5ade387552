//! A solution as a report for people.

use std::fmt;

use super::{Entry, GapBasis, Listing, Search, SearchOutcome, Solution};
use crate::algebra::convexity::Convexity;
use crate::check::explanation::{Evidence, Explanation};
use crate::check::kkt::{NO_MULTIPLIERS, TOLERANCE};
use crate::numeric::number::number;
use crate::numeric::report::{printable, write_table};
use crate::{Algorithm, Stage, Status};

/// Longer tables are cut to this many rows, unless the alternate form is asked for.
const MAX_ROWS: usize = 20;

impl Solution {
    /// One line: the status, the objective and the iteration count.
    pub fn summary(&self) -> String {
        let (objective, iterations) = (number(self.objective(), 10), self.statistics.iterations);
        let plural = if iterations == 1 { "" } else { "s" };
        let caveat = if self.lacks_multipliers { ", with no finite multipliers" } else { "" };
        let claim = match self.search() {
            Some(_) if self.is_global() => ", proved global",
            Some(search) if search.outcome == SearchOutcome::Infeasible => ", proved",
            Some(_) => ", not proved global",
            None => "",
        };
        format!(
            "{}{claim}, objective {objective} after {iterations} iteration{plural}{caveat}",
            self.status
        )
    }
}

impl Solution {
    fn write_claims(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let claims = self.brief_claims();
        let gap = claims.duality_gap;
        let basis = gap.basis;
        let (dual, gap) = (number(claims.dual_objective, 10), number(gap.value, 2));
        writeln!(f, "\ndual objective {dual}, duality gap {gap} ({basis})")?;
        match (claims.is_global, &claims.convexity) {
            (true, Convexity::Proved) => {
                writeln!(f, "global optimum: the problem is proved convex")
            }
            (true, _) => writeln!(f, "global optimum: the dual objective bounds every other point"),
            (false, verdict) if self.is_optimal() => {
                writeln!(f, "local optimum, {}", printable(&verdict.to_string()))
            }
            (false, _) => Ok(()),
        }
    }

    fn write_search(&self, f: &mut fmt::Formatter<'_>, search: &Search) -> fmt::Result {
        let Search { outcome, bound, boxes, local_solves } = search;
        write!(f, "\nbound {}", number(*bound, 10))?;
        if bound.is_finite() && self.report.is_feasible() {
            write!(f, ", gap {}", number(self.duality_gap().value, 2))?;
        }
        writeln!(f, " (boxes: {boxes}, local solves: {local_solves})\n{outcome}")
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ({:.1?})", self.summary(), self.statistics.time)?;
        let advice = match (self.search(), self.status) {
            (Some(search), _) if search.outcome == SearchOutcome::Infeasible => None,
            (Some(_), Status::IterationLimit) => {
                Some("This is the best point so far. Raise max_boxes to go on.")
            }
            _ if self.is_unattained => Some(
                "The objective levels off as the point runs away, so no point attains its best value.",
            ),
            _ if matches!(&self.explanation, Some(Explanation::Conflict(own)) if own.evidence != Evidence::Local) => {
                None
            }
            _ => self.status.advice(),
        };
        if let Some(advice) = advice {
            writeln!(f, "{advice}")?;
        }
        if self.stages.iter().filter(|stage| stage.algorithm != Algorithm::Diagnosis).count() > 1 {
            let written: Vec<String> = self.stages.iter().map(Stage::to_string).collect();
            let counted = |same: &[String]| match same.len() {
                1 => same[0].clone(),
                count => format!("{} ({count} times)", same[0]),
            };
            let stages: Vec<String> = written.chunk_by(PartialEq::eq).map(counted).collect();
            writeln!(f, "stages: {}", stages.join("; "))?;
        }
        if self.lacks_multipliers {
            writeln!(f, "{NO_MULTIPLIERS}")?;
        }
        if let Some(explanation) = &self.explanation {
            fmt::Display::fmt(explanation, f)?;
            writeln!(f)?;
        }
        write_entries(f, "variable", &self.variables, self.variables().collect())?;
        write_entries(f, "constraint", &self.constraints, self.constraints().collect())?;

        match self.search() {
            Some(search) => self.write_search(f, search)?,
            None => self.write_claims(f)?,
        }
        let residuals = &self.report.absolute;
        write!(
            f,
            "stationarity {}, feasibility {}, dual feasibility {}, complementarity {}",
            number(residuals.stationarity, 2),
            number(residuals.feasibility, 2),
            number(residuals.dual_feasibility, 2),
            number(residuals.complementarity, 2),
        )
    }
}

impl fmt::Display for GapBasis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Certified => "certified",
            Self::Local => "local",
            Self::Estimated => "estimated",
        })
    }
}

fn write_entries(
    f: &mut fmt::Formatter<'_>,
    kind: &str,
    listing: &Listing,
    entries: Vec<Entry>,
) -> fmt::Result {
    if entries.is_empty() {
        return Ok(());
    }
    let mut shown: Vec<usize> = (0..entries.len()).collect();
    if !f.alternate() && shown.len() > MAX_ROWS {
        // Violated rows are the ones to see, so they are never cut in favour of others.
        shown.sort_by_key(|&k| entries[k].slack >= -TOLERANCE);
        shown.truncate(MAX_ROWS);
    }

    let header = [kind, "value", "bounds", "slack", "multiplier", "shadow price", "compl."];
    let rows = shown.iter().map(|&k| {
        let entry = &entries[k];
        vec![
            printable(&listing.names.get(k)),
            number(entry.value, 7),
            describe_bounds(entry),
            number(entry.slack, 3),
            price(entry.multiplier, 6),
            price(entry.shadow_price, 6),
            price(entry.complementarity, 2),
        ]
    });
    write_table(f, &header, rows)?;
    match entries.len() - shown.len() {
        0 => Ok(()),
        hidden => writeln!(f, "... and {hidden} more"),
    }
}

fn describe_bounds(entry: &Entry) -> String {
    let (lower, upper) = (number(entry.bounds.lower, 6), number(entry.bounds.upper, 6));
    match (entry.bounds.lower.is_finite(), entry.bounds.upper.is_finite()) {
        _ if entry.bounds.is_equality() => format!("= {lower}"),
        (true, true) => format!("[{lower}, {upper}]"),
        (true, false) => format!(">= {lower}"),
        (false, true) => format!("<= {upper}"),
        (false, false) => "free".into(),
    }
}

/// A multiplier is NaN where finite differences cannot reach it, as on a fixed variable.
fn price(value: f64, digits: usize) -> String {
    if value.is_nan() { "unknown".into() } else { number(value, digits) }
}
