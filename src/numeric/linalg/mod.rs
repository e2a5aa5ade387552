//! Symmetric indefinite linear systems with a fixed pattern, on faer's factorisations.

mod analysis;
mod dense;
pub(crate) mod eigen;
mod krylov;
mod low_rank;
mod normal;
mod ordering;
mod sparse;
mod supernodal;
mod vector;
mod verified;

use std::sync::Arc;

use analysis::Analysis;
pub(crate) use analysis::AnalysisCache;
use dense::DenseFactor;
use faer::MatMut;
pub(crate) use krylov::Blame;
use krylov::Gmres;
use low_rank::LowRank;
use normal::NormalFactor;
use sparse::SparseFactor;
pub(crate) use vector::{
    add_scaled, blank, dot, is_finite, max_norm, sum_norm, sum_pairs, with_simd,
};
pub(crate) use verified::{Entry, Regularity, VerifiedSystem};

use crate::Result;
use crate::numeric::sparse::Pattern;

/// Up to this order, a dense factorisation is affordable where accuracy matters most.
const MAX_DENSE_ORDER: usize = 150;

enum Factor {
    Dense(DenseFactor),
    Sparse(Box<SparseFactor>),
    Normal(Box<NormalFactor>),
}

/// A matrix, the factorisation of a slightly shifted copy, and the means to solve with the former
/// through the latter. The matrix is permuted once, and stored in elimination order.
pub(crate) struct SymmetricSystem {
    matrix: Matrix,
    factor: Factor,
    gmres: Gmres,
    rhs: Vec<f64>,
    tolerances: Vec<f64>,
    solution: Vec<f64>,
}

struct Matrix {
    analysis: Arc<Analysis>,
    /// The diagonal entries here are the shifted ones.
    values: Vec<f64>,
    diagonal: Vec<f64>,
    low_rank: LowRank,
}

impl SymmetricSystem {
    /// Analyses the pattern of off-diagonal and diagonal `entries`, from either triangle. Also
    /// returns each entry's position in [`Self::values_mut`].
    pub fn new(order: usize, entries: &[(u32, u32)], threads: usize) -> Result<(Self, Vec<u32>)> {
        Self::with_cache(order, entries, threads, &[], &AnalysisCache::default())
    }

    /// The same, with no analysis if the cache has one of this pattern. If it costs little, the `leading`
    /// unknowns go first, which gives the [normal equations](normal).
    pub fn with_cache(
        order: usize,
        entries: &[(u32, u32)],
        threads: usize,
        leading: &[bool],
        cache: &AnalysisCache,
    ) -> Result<(Self, Vec<u32>)> {
        let analysis = cache.analyse(order, entries, leading)?;
        let sparse =
            analysis.symbolic.as_ref().map(|symbolic| SparseFactor::new(symbolic, threads));
        let factor = match (sparse, &analysis.condensation) {
            (Some(inner), Some(plan)) => {
                Factor::Normal(NormalFactor::new(inner, order, plan).into())
            }
            (Some(sparse), None) => Factor::Sparse(sparse.into()),
            (None, _) => Factor::Dense(DenseFactor::new(order)),
        };
        let positions = analysis.positions.clone();
        let matrix = Matrix {
            values: vec![0.0; analysis.pattern.len()],
            diagonal: vec![0.0; order],
            low_rank: LowRank::new(),
            analysis,
        };
        let system = Self {
            matrix,
            factor,
            gmres: Gmres::new(order),
            rhs: vec![0.0; order],
            tolerances: vec![0.0; order],
            solution: vec![0.0; order],
        };
        Ok((system, positions))
    }

    /// Adds `Σ (bbᵀ − aaᵀ)` to the matrix, from the next factorisation on. `vectors` holds `a`, `b`,
    /// `a`, `b`… at `indices`, which must not change. The count of negative eigenvalues ignores it.
    pub fn set_low_rank(
        &mut self,
        indices: impl ExactSizeIterator<Item = usize> + Clone,
        vectors: &[f64],
    ) {
        let Matrix { analysis, low_rank, .. } = &mut self.matrix;
        low_rank.set(self.rhs.len(), indices.map(|index| analysis.places[index]), vectors);
    }

    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.matrix.values
    }

    /// Each index's place in the order of elimination.
    pub fn elimination_places(&self) -> &[u32] {
        &self.matrix.analysis.places
    }

    /// Whether an unknown is eliminated in forming the normal equations.
    pub fn is_leading(&self, index: usize) -> bool {
        let place = self.matrix.analysis.places[index] as usize;
        matches!(&self.factor, Factor::Normal(own) if place < own.leading())
    }

    /// Makes the normal equations safer from rounding, if there are any and there is room for that.
    pub fn widen_margin(&mut self) -> bool {
        match &mut self.factor {
            Factor::Normal(own) => own.widen_margin(),
            _ => false,
        }
    }

    pub fn is_pivoted(&self) -> bool {
        matches!(self.factor, Factor::Dense(_))
    }

    /// Changes to the pivoted factorisation, if that is new and affordable.
    pub fn try_pivoting(&mut self) {
        if !self.is_pivoted() && self.rhs.len() <= MAX_DENSE_ORDER {
            self.factor = Factor::Dense(DenseFactor::new(self.rhs.len()));
        }
    }

    /// Sets each diagonal entry to a `(true, shifted)` pair and factorises the shifted matrix.
    /// Returns how many negative eigenvalues that has, or `None` if it is singular.
    pub fn factorize(&mut self, diagonal: impl Fn(usize) -> (f64, f64)) -> Option<usize> {
        let matrix = &mut self.matrix;
        let Analysis { places, pattern, diagonal_positions, .. } = &*matrix.analysis;
        for (index, &place) in places.iter().enumerate() {
            let (exact, shifted) = diagonal(index);
            matrix.diagonal[place as usize] = exact;
            matrix.values[diagonal_positions[place as usize] as usize] = shifted;
        }
        let negatives = match &mut self.factor {
            Factor::Dense(factor) => factor.factorize(pattern, &matrix.values),
            Factor::Sparse(factor) => factor.factorize(pattern, &matrix.values),
            Factor::Normal(factor) => factor.factorize(pattern, &matrix.values),
        };
        negatives.inspect(|_| matrix.low_rank.prepare(&mut self.factor))
    }

    /// Solves with the shifted matrix.
    pub fn solve_roughly(&mut self, vector: &mut [f64]) {
        permute(&self.matrix.analysis.places, vector, &mut self.solution);
        self.factor.solve(&self.matrix, &mut self.solution);
        self.read_solution(vector);
    }

    /// Solves with the true matrix, until each equation holds within its tolerance or progress
    /// stops. Returns the worst ratio of residual to tolerance.
    pub fn solve(&mut self, vector: &mut [f64], tolerances: &[f64]) -> f64 {
        permute(&self.matrix.analysis.places, vector, &mut self.rhs);
        permute(&self.matrix.analysis.places, tolerances, &mut self.tolerances);
        let Self { matrix, factor, rhs, tolerances, solution, .. } = self;
        let error = self.gmres.solve(matrix, factor, rhs, tolerances, solution);
        self.read_solution(vector);
        error
    }

    pub fn blame(&self) -> Blame {
        self.gmres.blame
    }

    fn read_solution(&self, vector: &mut [f64]) {
        for (value, &place) in vector.iter_mut().zip(&self.matrix.analysis.places) {
            *value = self.solution[place as usize];
        }
    }
}

impl Factor {
    /// Solves with the shifted matrix, its low-rank part included.
    fn solve(&mut self, matrix: &Matrix, vector: &mut [f64]) {
        self.solve_columns(MatMut::from_column_major_slice_mut(vector, matrix.diagonal.len(), 1));
        matrix.low_rank.correct(vector);
    }

    fn solve_columns(&mut self, columns: MatMut<f64>) {
        match self {
            Self::Dense(factor) => factor.solve(columns),
            Self::Sparse(factor) => factor.solve(columns),
            Self::Normal(factor) => columns.col_iter_mut().for_each(|column| {
                factor.solve(
                    column.try_as_col_major_mut().expect("columns are contiguous").as_slice_mut(),
                );
            }),
        }
    }
}

impl Matrix {
    /// `out[i] = Σ term(Aᵢⱼ · x[j])`, with the true diagonal.
    #[inline]
    fn accumulate(&self, x: &[f64], out: &mut [f64], term: impl Fn(f64) -> f64) {
        for ((out, diagonal), x) in out.iter_mut().zip(&self.diagonal).zip(x) {
            *out = term(diagonal * x);
        }
        for (i, &own) in x.iter().enumerate() {
            // The diagonal entry is at one end of its sorted row.
            let mut range = self.analysis.pattern.range(i);
            if self.analysis.diagonal_positions[i] as usize == range.start {
                range.start += 1;
            } else {
                range.end -= 1;
            }
            let mut sum = 0.0;
            for (&j, &value) in
                self.analysis.pattern.columns[range.clone()].iter().zip(&self.values[range])
            {
                sum += term(value * x[j as usize]);
                out[j as usize] += term(value * own);
            }
            out[i] += sum;
        }
        self.low_rank.accumulate(x, out, term);
    }
}

fn permute(places: &[u32], from: &[f64], to: &mut [f64]) {
    places.iter().zip(from).for_each(|(&place, &value)| to[place as usize] = value);
}

/// The upper or lower triangle in faer's column form, after permuting. The positions are those of
/// `entries`, followed by those of the diagonal in elimination order.
fn permuted_triangle(entries: &[(u32, u32)], places: &[u32], upper: bool) -> (Pattern, Vec<u32>) {
    let permuted = entries.iter().map(|&(i, j)| {
        let (a, b) = (places[i as usize], places[j as usize]);
        if upper { (a.max(b), a.min(b)) } else { (a.min(b), a.max(b)) }
    });
    Pattern::from_entries(places.len(), permuted.chain((0..places.len() as u32).map(|k| (k, k))))
}
