//! A text's tokens as statements, which may share a line or run over several.

use super::tokens::{Kind, Token};
use super::vocabulary::{CONSTRAINTS, DEFINITIONS, MAXIMISE, MINIMISE, START, VARIABLES, WHERE};
use crate::Sense;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Objective(Sense),
    Constraints,
    Variables,
    Definitions,
    /// Definitions where they have that form, and otherwise constraints.
    Either,
    Start,
}

pub(super) struct Statement {
    pub role: Role,
    /// Where it begins, keyword included.
    pub start: usize,
    pub tokens: Vec<Token>,
}

fn has_relation(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| token.is_any("≤≥=") || token.is_word(&["in", "free"]))
}

/// The role that a line's first words give it, and how many those are.
fn heading(line: &[Token]) -> Option<(Role, usize)> {
    let first = line.first()?;
    let next_is = |symbol| line.get(1).is_some_and(|next| next.is(symbol));
    // `min(a, b) ≥ 0` and `max: x ≤ 1` are constraints.
    let is_goal =
        !((next_is('(') || next_is(':')) && first.end - first.start == 3 && has_relation(line));
    let role = match () {
        _ if first.kind == Kind::SubjectTo => Role::Constraints,
        _ if first.is_word(CONSTRAINTS) && line.len() == 1 + usize::from(next_is(':')) => {
            Role::Constraints
        }
        _ if first.is_word(MINIMISE) && is_goal => Role::Objective(Sense::Minimize),
        _ if first.is_word(MAXIMISE) && is_goal => Role::Objective(Sense::Maximize),
        _ if first.is_word(VARIABLES) => Role::Variables,
        _ if first.is_word(DEFINITIONS) => Role::Definitions,
        _ if first.is_word(WHERE) => Role::Either,
        _ if first.is_word(START) => Role::Start,
        _ => return None,
    };
    let is_filler =
        role == Role::Start && line.len() > 1 && line[1].is_word(&["at", "from", "point"]);
    let length = 1 + usize::from(is_filler);
    Some((role, length + usize::from(line.get(length).is_some_and(|next| next.is(':')))))
}

impl Statement {
    /// Whether a line with no keyword carries on this statement, which has a relation if `is_related`.
    fn goes_on_in(&self, is_related: bool, line: &[Token]) -> bool {
        let is_whole = is_related || matches!(self.role, Role::Objective(_));
        self.tokens.last().is_none_or(|last| last.is_any("+-*/^≤≥=:") || last.is(',') && !is_whole)
            || line[0].is_any("*/^≤≥=")
            || line[0].is_any("+-") && !(is_whole && has_relation(line))
    }
}

pub(super) fn statements(tokens: &[Token]) -> Vec<Statement> {
    let begins_line = |before: &Token, token: &Token| {
        // Where a formula is due, the word was meant as a name, and the error is to say so.
        let is_due =
            || before.is_any("+-*/^([{≤≥=") || before.is_word(MINIMISE) || before.is_word(MAXIMISE);
        before.kind == Kind::LineEnd
            || matches!(token.kind, Kind::LineEnd | Kind::SubjectTo)
            || (token.is_word(WHERE) || token.is_word(&["over"])) && !is_due()
    };
    let lines = tokens.chunk_by(|before, token| !begins_line(before, token));
    let lines = Vec::from_iter(lines.filter(|line| line[0].kind != Kind::LineEnd));
    // Equations above an objective define its parameters.
    let has_goal = lines.iter().any(|line| matches!(heading(line), Some((Role::Objective(_), _))));
    let mut section = if has_goal { Role::Either } else { Role::Constraints };
    let (mut found, mut is_related) = (Vec::<Statement>::new(), false);
    for line in lines {
        let heading = heading(line);
        if let Some(last) =
            found.last_mut().filter(|last| heading.is_none() && last.goes_on_in(is_related, line))
        {
            last.tokens.extend_from_slice(line);
            is_related |= has_relation(line);
            continue;
        }
        let (role, length) = heading.unwrap_or((section, 0));
        // A keyword with a line to itself heads the lines below.
        section = match role {
            Role::Objective(_) => Role::Constraints,
            _ if length == line.len() || matches!(role, Role::Constraints | Role::Either) => role,
            _ if matches!(section, Role::Either) => section,
            _ if length > 0 => Role::Constraints,
            _ => section,
        };
        is_related = has_relation(line);
        found.push(Statement { role, start: line[0].start, tokens: line[length..].into() });
    }
    found
}
