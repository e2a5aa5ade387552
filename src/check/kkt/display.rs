//! A verification as a report for people.

use std::fmt;

use super::residuals::limits;
use super::{
    Activity, Check, Finding, MultiplierSource, SecondOrder, TOLERANCE, Verdict, Verification,
};
use crate::Sense;
use crate::numeric::report::{printable, write_table};

/// Longer tables and lists are cut to this many entries, unless the alternate form is asked for.
const MAX_ROWS: usize = 10;

const CONDITIONS: [&str; 5] =
    ["stationarity", "feasibility", "multiplier signs", "complementarity", "local gap"];

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        match (self.verdict, self.sense) {
            (Verdict::StrictLocalMaximum, Sense::Minimize) => write!(f, " The problem minimises.")?,
            (Verdict::StrictLocalMinimum, Sense::Maximize) => write!(f, " The problem maximises.")?,
            _ => {}
        }
        let source = match self.multipliers {
            MultiplierSource::Supplied => "the supplied multipliers",
            MultiplierSource::Negated => "the supplied multipliers negated",
            MultiplierSource::Estimated => "the multipliers that fit best",
        };
        writeln!(f, "\nobjective {:.9e}, with {source}", self.kkt.objective)?;
        if let Some(supplied) = &self.supplied {
            writeln!(f, "As supplied, their largest scaled residual is {:.1e}.", supplied.error())?;
        }
        if let Some(distance) = self.distance {
            writeln!(
                f,
                "The exact KKT point is about {} away, in the variable that is out most.",
                residual(distance)
            )?;
        }
        if self.lacks_multipliers {
            writeln!(f, "{}", super::NO_MULTIPLIERS)?;
        }
        self.write_better(f)?;
        self.write_conditions(f)?;
        write_findings(f, "variable", &self.variables)?;
        write_findings(f, "constraint", &self.constraints)?;
        self.write_qualifications(f)?;
        self.write_second_order(f)
    }
}

impl Verification {
    fn write_better(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(better) = &self.better else { return Ok(()) };
        let kind =
            if self.verdict == Verdict::Infeasible { "is nearer to feasible" } else { "is better" };
        let moved = self.variables.iter().filter(|row| better.x[row.index] != row.value);
        let entry =
            |row: &Finding| format!("`{}` = {:.9e}", printable(&row.name), better.x[row.index]);
        let values = listed(f, moved.map(entry), ", ");
        writeln!(f, "This point {kind}, with objective {:.9e}: {values}", better.objective)
    }

    fn write_conditions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (report, limits) = (&self.kkt, limits(self.tolerance));
        let absolute = report.absolute.with_gap(report.gap());
        let scaled = report.relative.with_gap(report.relative_gap);
        let rows = CONDITIONS.into_iter().enumerate().map(|(k, name)| {
            let outcome = if scaled[k] <= limits[k] { Check::Holds } else { Check::Fails };
            let sizes = [absolute[k], scaled[k], limits[k]].map(residual);
            [name.into()].into_iter().chain(sizes).chain([outcome.to_string()]).collect()
        });
        write_table(f, &["condition", "absolute", "scaled", "limit", ""], rows)
    }

    fn write_qualifications(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |activity| {
            let all = self.variables.iter().chain(&self.constraints);
            format!("{} {activity}", all.filter(|row| row.activity == activity).count())
        };
        let counts = [Activity::StronglyActive, Activity::WeaklyActive, Activity::Violated];
        writeln!(f, "\nconstraints and bounds: {}", counts.map(count).join(", "))?;

        let found = &self.qualifications;
        writeln!(f, "LICQ {}", found.licq)?;
        let groups = found.dependent.iter().map(|group| listed(f, group.iter(), ", "));
        if !found.dependent.is_empty() {
            let groups = listed(f, groups, "\n  dependent: ");
            writeln!(f, "  dependent: {groups}")?;
        }
        writeln!(f, "MFCQ {}", found.mfcq)?;
        match found.unique_multipliers {
            Check::Holds => return writeln!(f, "multipliers: unique"),
            Check::Fails => writeln!(f, "multipliers: not unique")?,
            unchecked => writeln!(f, "multipliers: uniqueness {unchecked}")?,
        }
        let ranges = found.ranges.iter().map(|range| {
            format!("{} from {} to {}", range.member, value(range.lower), value(range.upper))
        });
        if !found.ranges.is_empty() {
            let ranges = listed(f, ranges, "\n  ");
            writeln!(f, "  {ranges}")?;
        }
        match found.dependent.iter().map(Vec::len).sum::<usize>() - found.ranges.len() {
            0 => Ok(()),
            missing => writeln!(f, "  the ranges of {missing} multipliers are unchecked"),
        }
    }

    fn write_second_order(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("second order: ")?;
        let descent = match &self.second_order {
            SecondOrder::StrictMinimum => return f.write_str("strict local minimum"),
            SecondOrder::StrictMaximum => return f.write_str("strict local maximum"),
            SecondOrder::Convex => {
                return f.write_str(
                    "an optimum, perhaps not the only one: the Lagrangian is proved convex",
                );
            }
            SecondOrder::Undecided(reason) => return write!(f, "undecided: {reason}"),
            SecondOrder::Unchecked(reason) => return write!(f, "unchecked: {reason}"),
            SecondOrder::Saddle(descent) => descent,
        };
        let rate = |row: &Finding| descent.direction[row.index];
        let mut moving: Vec<_> =
            self.variables.iter().filter(|row| rate(row).abs() > TOLERANCE).collect();
        moving.sort_by(|a, b| rate(b).abs().total_cmp(&rate(a).abs()));
        let moves = moving.iter().map(|row| format!("`{}` {:+.3}", row.name, rate(row)));
        let (gain, moves) =
            ((descent.objective - self.kkt.objective).abs(), listed(f, moves, ", "));
        write!(
            f,
            "saddle\n  the objective improves by {gain:.1e} on a path that sets out along: {moves}"
        )
    }
}

fn write_findings(f: &mut fmt::Formatter<'_>, kind: &str, findings: &[Finding]) -> fmt::Result {
    if findings.is_empty() {
        return Ok(());
    }
    let shown = findings.len().min(limit(f));
    let rows = findings[..shown].iter().map(|row| {
        let absolute = row.absolute.with_gap((row.multiplier * row.slack).abs());
        let scaled = row.relative.with_gap(row.relative_gap);
        let worst = scaled.iter().position(|&size| size > 0.0 && size == row.error());
        vec![
            printable(&row.name),
            value(row.value),
            residual(row.slack),
            if row.multiplier.is_nan() { "unknown".into() } else { value(row.multiplier) },
            row.activity.to_string(),
            worst.map_or("", |k| CONDITIONS[k].trim_start_matches("local ")).into(),
            residual(worst.map_or(0.0, |k| absolute[k])),
            residual(row.error()),
        ]
    });
    let header = [kind, "value", "slack", "multiplier", "activity", "worst", "absolute", "scaled"];
    write_table(f, &header, rows)?;
    match findings.len() - shown {
        0 => Ok(()),
        hidden => writeln!(f, "... and {hidden} more, none worse"),
    }
}

pub(super) fn limit(f: &fmt::Formatter<'_>) -> usize {
    if f.alternate() { usize::MAX } else { MAX_ROWS }
}

pub(super) fn listed(
    f: &fmt::Formatter<'_>,
    mut items: impl Iterator<Item: ToString>,
    comma: &str,
) -> String {
    let shown: Vec<String> = items.by_ref().take(limit(f)).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(comma),
        hidden => format!("{} ... and {hidden} more", shown.join(comma)),
    }
}

fn value(number: f64) -> String {
    if number == 0.0 { "0".into() } else { format!("{number:.6e}") }
}

fn residual(number: f64) -> String {
    if number == 0.0 { "0".into() } else { format!("{number:.1e}") }
}
