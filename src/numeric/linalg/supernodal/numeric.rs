//! Factorising one panel: load its columns, subtract each earlier panel's update, and eliminate.

use std::sync::OnceLock;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, Par};

use super::panels::{Block, MAX_WIDTH, NARROW, Panel, Panels};
use super::product::{LANES, subtract_column, subtract_product};
use crate::numeric::linalg::with_simd;
use crate::numeric::sparse::Pattern;

/// Up to this many multiplications, plain loops eliminate a panel faster than matrix kernels do.
const SMALL_PANEL: usize = 4000;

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
        let block = |source: u32| Block {
            values: wait_for(&finished[source as usize]),
            height: panels.list[source as usize].rows.len(),
        };
        if let [source] = *sources
            && panels.list[source as usize].columns.len() <= NARROW
        {
            return self.subtract_narrow((rows, meeting), block(source), (own, height));
        }
        let is_in_place =
            self.places[rows[rows.len() - 1] as usize] as usize == first + rows.len() - 1;
        // The update's columns begin at its first row, this far apart.
        let (update, stride) = match is_in_place {
            true => (&mut own[first * height + first..], height),
            false => (&mut self.update[..], rows.len()),
        };
        for (k, &source) in sources.iter().enumerate() {
            let (shape, accumulates) = ((rows.len(), meeting), is_in_place || k > 0);
            subtract_product((update, stride), accumulates, shape, block(source), &mut self.scaled);
        }
        if !is_in_place {
            self.scatter((rows, meeting), (own, height));
        }
    }

    /// The update from a column or two goes straight to its places.
    #[inline(always)]
    fn subtract_narrow(
        &self,
        (rows, meeting): (&[u32], usize),
        source: Block,
        (own, height): (&mut [f64], usize),
    ) {
        for (k, column) in source.columns().enumerate() {
            let (pivot, entries) = (column[k], &column[source.height - rows.len()..]);
            for j in 0..meeting {
                let out = &mut own[self.places[rows[j] as usize] as usize * height..][..height];
                let factor = pivot * entries[j];
                for (&row, entry) in rows[j..].iter().zip(&entries[j..]) {
                    out[self.places[row as usize] as usize] -= factor * entry;
                }
            }
        }
    }

    /// Adds the update to the panel.
    #[inline(always)]
    fn scatter(&mut self, (rows, meeting): (&[u32], usize), (own, height): (&mut [f64], usize)) {
        self.targets.clear();
        self.targets.extend(rows.iter().map(|&row| self.places[row as usize]));
        for j in 0..meeting {
            let column = &mut own[self.targets[j] as usize * height..][..height];
            let changes = &self.update[j * rows.len()..][j..rows.len()];
            let ((places, last_places), (changes, last_changes)) =
                (self.targets[j..].as_chunks::<LANES>(), changes.as_chunks::<LANES>());
            for (places, changes) in places.iter().zip(changes) {
                // Most rows lie beside the one before.
                if places[LANES - 1] - places[0] == LANES as u32 - 1 {
                    let out = &mut column[places[0] as usize..][..LANES];
                    let sums: [f64; LANES] = std::array::from_fn(|k| out[k] + changes[k]);
                    out.copy_from_slice(&sums);
                } else {
                    (0..LANES).for_each(|k| column[places[k] as usize] += changes[k]);
                }
            }
            last_places.iter().zip(last_changes).for_each(|(&at, by)| column[at as usize] += by);
        }
    }

    #[inline(always)]
    fn eliminate(&mut self, panel: &Panel, own: &mut [f64]) -> Option<usize> {
        let (height, width) = (panel.rows.len(), panel.columns.len());
        if width <= NARROW || height * width * width <= SMALL_PANEL {
            for j in 0..width {
                let (done, rest) = own.split_at_mut(j * height);
                let column = &mut rest[j..height];
                subtract_column(column, true, Block { values: done, height }, j);
                divide(column, 1)?;
            }
        } else {
            let (mut top, below) =
                MatMut::from_column_major_slice_mut(own, height, width).split_at_row_mut(width);
            let (stack, plain) = (MemStack::new(&mut self.memory), Default::default());
            cholesky_in_place(top.rb_mut(), plain, Par::Seq, stack, Default::default()).ok()?;
            solve_unit_lower_triangular_in_place(top.rb(), below.transpose_mut(), Par::Seq);
            (0..width).try_for_each(|j| divide(&mut own[j * height..][j..height], width - j))?;
        }
        Some((0..width).filter(|j| own[j * height + j] < 0.0).count())
    }
}

/// Divides the entries from `first` on by the pivot that heads the column, unless that is zero.
#[inline(always)]
fn divide(column: &mut [f64], first: usize) -> Option<()> {
    let reciprocal = Some(column[0]).filter(|&pivot| pivot != 0.0 && pivot.is_finite())?.recip();
    column[first..].iter_mut().for_each(|value| *value *= reciprocal);
    Some(())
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
