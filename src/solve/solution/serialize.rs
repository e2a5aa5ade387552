//! The serialised form of a solution, which `notes/command-line.md` specifies.

use serde::{Serialize, Serializer};

use super::{DualityGap, Entry, Explanation, Search, Solution, Status};
use crate::algebra::convexity::Convexity;
use crate::check::kkt::Report;
use crate::{Sense, Stage};

/// Raised when a field changes its meaning or goes away.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    status: Status,
    sense: Sense,
    objective: f64,
    dual_objective: f64,
    duality_gap: DualityGap,
    is_global: bool,
    convexity: &'a Convexity,
    kkt: &'a Report,
    lacks_multipliers: bool,
    is_unattained: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<&'a Explanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<&'a Search>,
    stages: &'a [Stage],
    statistics: Work,
    variables: Vec<Row>,
    constraints: Vec<Row>,
}

#[derive(Serialize)]
struct Work {
    iterations: usize,
    outer_iterations: usize,
    value_evaluations: usize,
    derivative_evaluations: usize,
    hessian_evaluations: usize,
    factorizations: usize,
    seconds: f64,
    evaluation_seconds: f64,
    linear_algebra_seconds: f64,
}

#[derive(Serialize)]
struct Row {
    name: String,
    value: f64,
    lower: f64,
    upper: f64,
    slack: f64,
    multiplier: f64,
    shadow_price: f64,
    complementarity: f64,
}

fn rows(names: impl Iterator<Item = String>, entries: impl Iterator<Item = Entry>) -> Vec<Row> {
    let row = |(name, entry): (String, Entry)| Row {
        name,
        value: entry.value,
        lower: entry.bounds.lower,
        upper: entry.bounds.upper,
        slack: entry.slack,
        multiplier: entry.multiplier,
        shadow_price: entry.shadow_price,
        complementarity: entry.complementarity,
    };
    names.zip(entries).map(row).collect()
}

impl Serialize for Solution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (work, claims) = (&self.statistics, self.brief_claims());
        Document {
            version: FORMAT_VERSION,
            status: self.status,
            sense: self.sense,
            objective: self.objective(),
            dual_objective: claims.dual_objective,
            duality_gap: claims.duality_gap,
            is_global: claims.is_global,
            convexity: &claims.convexity,
            kkt: &self.report,
            lacks_multipliers: self.lacks_multipliers,
            is_unattained: self.is_unattained,
            explanation: self.explanation(),
            search: self.search(),
            stages: &self.stages,
            statistics: Work {
                iterations: work.iterations,
                outer_iterations: work.outer_iterations,
                value_evaluations: work.value_evaluations,
                derivative_evaluations: work.derivative_evaluations,
                hessian_evaluations: work.hessian_evaluations,
                factorizations: work.factorizations,
                seconds: work.time.as_secs_f64(),
                evaluation_seconds: work.evaluation_time.as_secs_f64(),
                linear_algebra_seconds: work.linear_algebra_time.as_secs_f64(),
            },
            variables: rows(self.variable_names(), self.variables()),
            constraints: rows(self.constraint_names(), self.constraints()),
        }
        .serialize(serializer)
    }
}
