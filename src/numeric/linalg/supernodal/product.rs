//! The dense products that one panel subtracts from another.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};

use super::panels::{Block, NARROW};

/// Up to this many multiplications, plain loops beat a call of a matrix kernel.
const SMALL_PRODUCT: usize = 600;
/// From this order up, leaving out a block's upper triangle saves more than a second call costs.
const LARGE_TRIANGLE: usize = 40;
/// Numbers that the processor works on at once.
pub(super) const LANES: usize = 4;

/// Subtracts `L·D·Mᵀ` on and below the diagonal, from zero unless it `accumulates`. `L` is the last
/// `rows` rows of a finished panel, and `M` the first `columns` of those.
#[inline(always)]
pub(super) fn subtract_product(
    (out, stride): (&mut [f64], usize),
    accumulates: bool,
    (rows, columns): (usize, usize),
    source: Block,
    scaled: &mut [f64],
) {
    let Block { values, height } = source;
    let (width, first) = (values.len() / height, height - rows);
    if width <= NARROW || rows * columns * width <= SMALL_PRODUCT {
        for j in 0..columns {
            subtract_column(&mut out[j * stride..][j..rows], accumulates, source, first + j);
        }
        return;
    }
    for (k, column) in source.columns().enumerate() {
        let scaled = &mut scaled[k * columns..][..columns];
        scaled.iter_mut().zip(&column[first..]).for_each(|(out, entry)| *out = column[k] * entry);
    }
    let right =
        MatRef::from_column_major_slice(&scaled[..columns * width], columns, width).transpose();
    let left = MatRef::from_column_major_slice(values, height, width).subrows(first, rows);
    let out = MatMut::from_column_major_slice_with_stride_mut(out, rows, columns, stride);
    let accum = if accumulates { Accum::Add } else { Accum::Replace };
    let apart = if columns >= LARGE_TRIANGLE { columns } else { 0 };
    let ((top, rest), (left_top, left_rest)) =
        (out.split_at_row_mut(apart), left.split_at_row(apart));
    if apart > 0 {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        triangular::matmul(top, lower, accum, left_top, full, right, full, -1.0, Par::Seq);
    }
    matmul(rest, accum, left_rest, right, -1.0, Par::Seq);
}

/// One column of that product, where `L` begins at `row` and `M` is that row alone.
#[inline(always)]
pub(super) fn subtract_column(out: &mut [f64], accumulates: bool, source: Block, row: usize) {
    let rest = subtract_bands::<{ 3 * LANES }>(out, accumulates, source, row);
    let rest = subtract_bands::<LANES>(rest, accumulates, source, row);
    subtract_bands::<1>(rest, accumulates, source, row);
}

/// Sums `N` rows at a time in registers, and returns the rows that are left. `out` ends where the source does.
#[inline(always)]
fn subtract_bands<'o, const N: usize>(
    out: &'o mut [f64],
    accumulates: bool,
    source: Block,
    row: usize,
) -> &'o mut [f64] {
    let first = source.height - out.len();
    let (bands, rest) = out.as_chunks_mut::<N>();
    for (band, out) in bands.iter_mut().enumerate() {
        let mut sums = if accumulates { *out } else { [0.0; N] };
        for (k, column) in source.columns().enumerate() {
            let (factor, entries) = (column[k] * column[row], &column[first + band * N..][..N]);
            (0..N).for_each(|i| sums[i] -= factor * entries[i]);
        }
        *out = sums;
    }
    rest
}
