//! Sparse LDLᵀ in a fixed order. One symbolic analysis serves every factorisation.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{simplicial, supernodal};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par};

use super::ordering::{Ordering, eliminate, too_large, view};
use super::supernodal::{Panels, SupernodalFactor};
use crate::Result;
use crate::numeric::sparse::Pattern;

/// Dense blocks pay for their bookkeeping above this many operations per entry of the factor.
const SUPERNODAL_WORK_PER_ENTRY: f64 = 10.0;
/// The most entries in a factor (8 GiB of them).
const MAX_FILL: f64 = (1u32 << 30) as f64;
/// Below this many operations, threads cost more than they save.
const MIN_PARALLEL_WORK: f64 = 1e7;

pub(super) struct Columns {
    factor: simplicial::SymbolicSimplicialCholesky<u32>,
    /// The matrix's pattern in a form that faer need not check at each factorisation.
    upper: SymbolicSparseColMat<u32>,
}

pub(super) enum Symbolic {
    Simplicial(Arc<Columns>),
    /// With the multiplications in one factorisation.
    Supernodal(Arc<Panels>, f64),
}

impl Symbolic {
    pub fn new(ordering: &Ordering) -> Result<Self> {
        if ordering.fill > MAX_FILL {
            return Err(too_large(format!("the factor would have {} entries", ordering.fill)));
        }
        let upper = &ordering.upper.0;
        let is_supernodal =
            ordering.is_grouped || ordering.work > SUPERNODAL_WORK_PER_ENTRY * ordering.fill;
        eliminate(upper, |tree, counts, stack| {
            if is_supernodal {
                supernodal::factorize_supernodal_symbolic_cholesky(
                    view(upper),
                    tree,
                    counts,
                    stack,
                    Default::default(),
                )
                .map(|supernodes| Self::Supernodal(Panels::new(&supernodes).into(), ordering.work))
            } else {
                let factor = simplicial::factorize_simplicial_symbolic_cholesky(
                    view(upper),
                    tree,
                    counts,
                    stack,
                )?;
                Ok(Self::Simplicial(Columns { factor, upper: view(upper).to_owned()? }.into()))
            }
        })
        .map_err(too_large)
    }

    pub fn reads_upper_triangle(&self) -> bool {
        matches!(self, Self::Simplicial(_))
    }
}

pub(super) enum SparseFactor {
    Simplicial { symbolic: Arc<Columns>, values: Vec<f64>, memory: MemBuffer },
    Supernodal(Arc<Panels>, SupernodalFactor),
}

impl SparseFactor {
    pub fn new(symbolic: &Symbolic, threads: usize) -> Self {
        match symbolic {
            Symbolic::Simplicial(own) => {
                let memory = simplicial::factorize_simplicial_numeric_ldlt_scratch::<u32, f64>(
                    own.factor.nrows(),
                );
                let (values, memory) = (vec![0.0; own.factor.len_val()], MemBuffer::new(memory));
                Self::Simplicial { symbolic: own.clone(), values, memory }
            }
            Symbolic::Supernodal(panels, work) => {
                let is_parallel = threads > 1 && *work >= MIN_PARALLEL_WORK;
                let threads = if is_parallel { threads.min(available_threads()) } else { 1 };
                Self::Supernodal(panels.clone(), SupernodalFactor::new(panels, threads))
            }
        }
    }

    /// The number of negative eigenvalues, or `None` at a zero pivot.
    pub fn factorize(&mut self, pattern: &Pattern, entries: &[f64]) -> Option<usize> {
        match self {
            Self::Simplicial { symbolic, values, memory } => {
                simplicial::factorize_simplicial_numeric_ldlt(
                    values,
                    SparseColMatRef::new(symbolic.upper.as_ref(), entries),
                    Default::default(),
                    &symbolic.factor,
                    MemStack::new(memory),
                )
                .ok()?;
                let starts = &symbolic.factor.col_ptr()[..pattern.rows()];
                Some(starts.iter().filter(|&&start| values[start as usize] < 0.0).count())
            }
            Self::Supernodal(panels, factor) => factor.factorize(panels, (pattern, entries)),
        }
    }

    /// Shows each pivot, its column's rows from the diagonal down, and that column's values below the diagonal.
    pub fn visit_columns(&self, mut visit: impl FnMut(f64, &[u32], &[f64])) {
        let mut column = |rows: &[u32], values: &[f64]| visit(values[0], rows, &values[1..]);
        match self {
            Self::Simplicial { symbolic, values, .. } => {
                for &[start, end] in symbolic.factor.col_ptr().array_windows() {
                    let own = start as usize..end as usize;
                    column(&symbolic.factor.row_idx()[own.clone()], &values[own]);
                }
            }
            Self::Supernodal(panels, factor) => factor.visit_columns(panels, column),
        }
    }

    pub fn solve(&mut self, rhs: MatMut<f64>) {
        match self {
            Self::Simplicial { symbolic, values, memory } => {
                let factor = simplicial::SimplicialLdltRef::new(&symbolic.factor, values);
                factor.solve_in_place_with_conj(Conj::No, rhs, Par::Seq, MemStack::new(memory));
            }
            Self::Supernodal(panels, factor) => {
                for column in rhs.col_iter_mut() {
                    let column = column.try_as_col_major_mut().expect("columns are contiguous");
                    factor.solve(panels, column.as_slice_mut());
                }
            }
        }
    }
}

fn available_threads() -> usize {
    cfg_select! {
        feature = "threads" => rayon::current_num_threads(),
        _ => 1,
    }
}
