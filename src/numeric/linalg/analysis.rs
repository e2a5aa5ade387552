//! All that follows from a matrix's pattern alone, kept so that later solves can share it.

use std::sync::{Arc, Mutex, PoisonError};

use super::normal::{Condensation, Split};
use super::ordering::{self, Ordering};
use super::permuted_triangle;
use super::sparse::Symbolic;
use crate::Result;
use crate::numeric::sparse::Pattern;

/// Up to this order, a pivoted dense factorisation costs about as little as a sparse one.
const ALWAYS_DENSE_ORDER: usize = 40;
/// Normal equations are used if they take this many multiplications for each entry, or else if they take
/// no more than this multiple of those of the best order.
const CHEAP_WORK_PER_ENTRY: f64 = 80.0;
const MAX_EXTRA_WORK: f64 = 2.0;

pub(super) struct Analysis {
    /// Each index's place in the elimination order.
    pub places: Vec<u32>,
    /// One triangle in that order, with every diagonal entry present.
    pub pattern: Pattern,
    /// Where the given entries, and the diagonal ones, are in the pattern.
    pub positions: Vec<u32>,
    pub diagonal_positions: Vec<u32>,
    /// Absent for a dense factorisation.
    pub symbolic: Option<Symbolic>,
    /// If present, `symbolic` is that of the Schur complement.
    pub condensation: Option<Arc<Condensation>>,
}

/// Holds the last analysis made through it or through any of its clones.
#[derive(Clone, Default)]
pub(crate) struct AnalysisCache(Arc<Mutex<Option<Arc<Analysis>>>>);

impl Analysis {
    /// `leading` says which unknowns had better go first. It may be empty.
    pub fn new(order: usize, entries: &[(u32, u32)], leading: &[bool]) -> Result<Self> {
        if order <= ALWAYS_DENSE_ORDER {
            return Ok(Self::in_order((0..order as u32).collect(), None, entries));
        }
        let split = if leading.contains(&true) { Split::new(leading, entries)? } else { None };
        let Some(split) = split else {
            return Self::mixed(ordering::choose(order, entries)?, entries);
        };
        let work = split.work + split.ordering.work;
        if work > CHEAP_WORK_PER_ENTRY * entries.len() as f64 {
            let best = ordering::choose(order, entries)?;
            if work > MAX_EXTRA_WORK * best.work {
                return Self::mixed(best, entries);
            }
        }
        let plain = Self::in_order(split.places(), None, entries);
        let (symbolic, condensation) = split.finish(&plain.pattern)?;
        Ok(Self { symbolic: Some(symbolic), condensation: Some(condensation.into()), ..plain })
    }

    /// With no unknowns put first.
    fn mixed(ordering: Ordering, entries: &[(u32, u32)]) -> Result<Self> {
        let symbolic = Symbolic::new(&ordering)?;
        let upper = symbolic.reads_upper_triangle().then_some(ordering.upper);
        Ok(Self { symbolic: Some(symbolic), ..Self::in_order(ordering.places, upper, entries) })
    }

    /// With the lower triangle, unless the upper is given.
    fn in_order(
        places: Vec<u32>,
        upper: Option<(Pattern, Vec<u32>)>,
        entries: &[(u32, u32)],
    ) -> Self {
        let (pattern, mut positions) =
            upper.unwrap_or_else(|| permuted_triangle(entries, &places, false));
        let diagonal_positions = positions.split_off(entries.len());
        Self { places, pattern, positions, diagonal_positions, symbolic: None, condensation: None }
    }

    /// Whether each entry lands at the position recorded for it.
    fn fits(&self, order: usize, entries: &[(u32, u32)]) -> bool {
        let lands = |(&(i, j), &position): (&(u32, u32), &u32)| {
            let (a, b) = (self.places[i as usize], self.places[j as usize]);
            let is_at = |row: u32, column: u32| {
                self.pattern.columns[position as usize] == column
                    && self.pattern.range(row as usize).contains(&(position as usize))
            };
            is_at(a, b) || is_at(b, a)
        };
        (order, entries.len()) == (self.places.len(), self.positions.len())
            && entries.iter().zip(&self.positions).all(lands)
    }
}

impl AnalysisCache {
    pub(super) fn analyse(
        &self,
        order: usize,
        entries: &[(u32, u32)],
        leading: &[bool],
    ) -> Result<Arc<Analysis>> {
        let slot = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = slot().clone();
        match known.filter(|known| known.fits(order, entries)) {
            Some(known) => Ok(known),
            None => {
                let new = Arc::new(Analysis::new(order, entries, leading)?);
                *slot() = Some(new.clone());
                Ok(new)
            }
        }
    }
}

impl std::fmt::Debug for AnalysisCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("AnalysisCache")
    }
}
