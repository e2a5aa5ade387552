//! Factorising one panel: load its columns, subtract each earlier panel's update, and eliminate.

use std::sync::OnceLock;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

use super::panels::{MAX_WIDTH, Panel, Panels};
use crate::numeric::linalg::{add_scaled, with_simd};
use crate::numeric::sparse::Pattern;

/// Up to this many columns, or multiplications, plain loops beat a call of a matrix kernel.
const NARROW: usize = 2;
const SMALL_PRODUCT: usize = 600;
const SMALL_PANEL: usize = 4000;
/// From this order up, leaving out a block's upper triangle saves more than a second call costs.
const LARGE_TRIANGLE: usize = 40;

/// One thread's work space.
pub(super) struct Worker {
    /// Each row's place in the panel in hand, and that of each row of one update.
    places: Vec<u32>,
    targets: Vec<u32>,
    /// An update that is yet to be scattered, and the rows of its source that meet the panel, times `D`.
    update: Vec<f64>,
    scaled: Vec<f64>,
    memory: MemBuffer,
}

impl Worker {
    pub fn new(panels: &Panels) -> Self {
        let height = panels.greatest_height();
        let width = height.min(MAX_WIDTH);
        Self {
            places: vec![0; panels.order],
            targets: Vec::with_capacity(height),
            update: vec![0.0; height * width],
            scaled: vec![0.0; width * width],
            memory: MemBuffer::new(cholesky_in_place_scratch::<f64>(
                width,
                Par::Seq,
                Default::default(),
            )),
        }
    }

    /// Returns the number of negative pivots, or `None` at a zero one.
    pub fn factorize(
        &mut self,
        panels: &Panels,
        index: usize,
        (pattern, entries): (&Pattern, &[f64]),
        finished: &[OnceLock<&[f64]>],
        own: &mut [f64],
    ) -> Option<usize> {
        let panel = &panels.list[index];
        panels
            .rows(panel)
            .iter()
            .zip(0..)
            .for_each(|(&row, place)| self.places[row as usize] = place);
        for (j, column) in panel.columns.clone().zip(own.chunks_exact_mut(panel.rows.len())) {
            column.fill(0.0);
            pattern.row_values(j, entries).for_each(|(i, v)| column[self.places[i] as usize] = v);
        }
        // Panels of one supernode share their rows, so one scatter serves them all.
        let supernode = |source: &u32| panels.list[*source as usize].rows.end;
        with_simd(
            #[inline(always)]
            || {
                for sources in
                    panels.sources.row(index).chunk_by(|a, b| supernode(a) == supernode(b))
                {
                    self.subtract(panels, panel, sources, finished, own);
                }
                self.eliminate(panel, own)
            },
        )
    }

    #[inline(always)]
    fn subtract(
        &mut self,
        panels: &Panels,
        panel: &Panel,
        sources: &[u32],
        finished: &[OnceLock<&[f64]>],
        own: &mut [f64],
    ) {
        let rows = panels.rows(&panels.list[sources[0] as usize]);
        let rows = &rows[rows.partition_point(|&row| (row as usize) < panel.columns.start)..];
        let meeting = rows.iter().take_while(|&&row| (row as usize) < panel.columns.end).count();
        let (height, first) = (panel.rows.len(), self.places[rows[0] as usize] as usize);
        let is_in_place =
            self.places[rows[rows.len() - 1] as usize] as usize == first + rows.len() - 1;
        // The update's columns begin at its first row, this far apart.
        let (update, stride) = match is_in_place {
            true => (&mut own[first * height + first..], height),
            false => (&mut self.update[..], rows.len()),
        };
        for (k, &source) in sources.iter().enumerate() {
            let block =
                (wait_for(&finished[source as usize]), panels.list[source as usize].rows.len());
            let accumulates = is_in_place || k > 0;
            subtract_product(
                (update, stride),
                accumulates,
                (rows.len(), meeting),
                block,
                &mut self.scaled,
            );
        }
        if !is_in_place {
            self.targets.clear();
            self.targets.extend(rows.iter().map(|&row| self.places[row as usize]));
            for (j, changes) in self.update.chunks_exact(rows.len()).take(meeting).enumerate() {
                let column = &mut own[self.targets[j] as usize * height..][..height];
                for (&place, change) in self.targets[j..].iter().zip(&changes[j..]) {
                    column[place as usize] += change;
                }
            }
        }
    }

    #[inline(always)]
    fn eliminate(&mut self, panel: &Panel, own: &mut [f64]) -> Option<usize> {
        let (height, width) = (panel.rows.len(), panel.columns.len());
        let is_small = width <= NARROW || height * width * width <= SMALL_PANEL;
        if !is_small {
            let (mut top, below) =
                MatMut::from_column_major_slice_mut(own, height, width).split_at_row_mut(width);
            let stack = MemStack::new(&mut self.memory);
            cholesky_in_place(
                top.rb_mut(),
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .ok()?;
            solve_unit_lower_triangular_in_place(top.rb(), below.transpose_mut(), Par::Seq);
        }
        let mut negatives = 0;
        for j in 0..width {
            let (done, rest) = own.split_at_mut(j * height);
            let column = &mut rest[..height];
            for (k, earlier) in done.chunks_exact(height).enumerate().take_while(|_| is_small) {
                add_scaled(&mut column[j..], -earlier[k] * earlier[j], &earlier[j..]);
            }
            let pivot = Some(column[j]).filter(|&pivot| pivot != 0.0 && pivot.is_finite())?;
            let (reciprocal, first) = (pivot.recip(), if is_small { j + 1 } else { width });
            column[first..].iter_mut().for_each(|value| *value *= reciprocal);
            negatives += usize::from(pivot < 0.0);
        }
        Some(negatives)
    }
}

/// Subtracts `L·D·Mᵀ` on and below the diagonal, from zero unless it `accumulates`. `L` is the last
/// `rows` rows of a finished panel of this height, and `M` the first `columns` of those.
#[inline(always)]
fn subtract_product(
    (out, stride): (&mut [f64], usize),
    accumulates: bool,
    (rows, columns): (usize, usize),
    (source, height): (&[f64], usize),
    scaled: &mut [f64],
) {
    let (width, first) = (source.len() / height, height - rows);
    if width <= NARROW || rows * columns * width <= SMALL_PRODUCT {
        for j in 0..columns {
            let out = &mut out[j * stride..][j..rows];
            if !accumulates {
                out.fill(0.0);
            }
            for k in 0..width {
                let column = &source[k * height..][..height];
                add_scaled(out, -column[k] * column[first + j], &column[first + j..]);
            }
        }
        return;
    }
    for k in 0..width {
        let (column, scaled) =
            (&source[k * height..][..height], &mut scaled[k * columns..][..columns]);
        scaled.iter_mut().zip(&column[first..]).for_each(|(out, entry)| *out = column[k] * entry);
    }
    let right =
        MatRef::from_column_major_slice(&scaled[..columns * width], columns, width).transpose();
    let left = MatRef::from_column_major_slice(source, height, width).subrows(first, rows);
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

/// Waits are short, and a thread that slept would be slow to wake.
#[inline(always)]
fn wait_for<'v>(panel: &OnceLock<&'v [f64]>) -> &'v [f64] {
    loop {
        match panel.get() {
            Some(values) => return values,
            None => std::thread::yield_now(),
        }
    }
}
