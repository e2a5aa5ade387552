//! The factor's shape: supernodes cut into panels, and which panels update which.

use std::ops::Range;

use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;

use crate::numeric::sparse::Pattern;

/// Wide enough for matrix products to run at full speed, and narrow enough to share out a dense block.
pub(super) const MAX_WIDTH: usize = 96;
/// Most panels are no wider than this, and their columns are best used one at a time.
pub(super) const NARROW: usize = 2;

pub(in crate::numeric) struct Panels {
    pub(super) list: Vec<Panel>,
    /// Each supernode's own columns and then the rows below them. Its panels use the tails of that.
    indices: Vec<u32>,
    /// For each panel, the earlier ones that have a row among its columns.
    pub(super) sources: Pattern,
    pub(super) order: usize,
}

/// Adjacent columns of the factor that have the same rows below them.
pub(super) struct Panel {
    pub columns: Range<usize>,
    /// Its rows in [`Panels::indices`], which begin with its own columns.
    pub rows: Range<usize>,
    /// Where its values begin.
    pub offset: usize,
    /// The first panel that it updates.
    pub parent: Option<u32>,
}

/// A panel's values, column by column.
#[derive(Clone, Copy)]
pub(super) struct Block<'v> {
    pub values: &'v [f64],
    pub height: usize,
}

impl<'v> Block<'v> {
    /// `chunks` would divide to count them, which costs as much as a short column.
    #[inline(always)]
    pub fn columns(mut self) -> impl Iterator<Item = &'v [f64]> {
        std::iter::from_fn(move || self.values.split_off(..self.height))
    }
}

impl Panel {
    pub fn len(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    pub fn values(&self) -> Range<usize> {
        self.offset..self.offset + self.len()
    }
}

impl Panels {
    pub fn new(symbolic: &SymbolicSupernodalCholesky<u32>) -> Self {
        let (order, starts) = (symbolic.nrows(), symbolic.col_ptr_for_row_idx());
        let mut indices = Vec::with_capacity(order + symbolic.row_idx().len());
        let (mut list, mut owners, mut offset) = (Vec::new(), Vec::with_capacity(order), 0);
        for (node, (&begin, &end)) in
            symbolic.supernode_begin().iter().zip(symbolic.supernode_end()).enumerate()
        {
            let (first, own) = (indices.len(), begin as usize..end as usize);
            indices.extend(begin..end);
            indices.extend(&symbolic.row_idx()[starts[node] as usize..starts[node + 1] as usize]);
            let width = own.len().div_ceil(own.len().div_ceil(MAX_WIDTH)).next_multiple_of(8);
            for column in own.clone().step_by(width) {
                let columns = column..own.end.min(column + width);
                owners.resize(columns.end, list.len() as u32);
                let rows = first + column - own.start..indices.len();
                let panel = Panel { columns, rows, offset, parent: None };
                offset += panel.len();
                list.push(panel);
            }
        }

        let mut updates = Vec::new();
        for (source, panel) in list.iter_mut().enumerate() {
            let mut below = &indices[panel.rows.start + panel.columns.len()..panel.rows.end];
            panel.parent = below.first().map(|&row| owners[row as usize]);
            while let Some(target) = below.first().map(|&row| owners[row as usize]) {
                updates.push((target, source as u32));
                below = &below[below.partition_point(|&row| owners[row as usize] == target)..];
            }
        }
        let sources = Pattern::from_entries(list.len(), updates.iter().copied()).0;
        Self { list, indices, sources, order }
    }

    pub(super) fn rows(&self, panel: &Panel) -> &[u32] {
        &self.indices[panel.rows.clone()]
    }

    pub(super) fn value_count(&self) -> usize {
        self.list.last().map_or(0, |last| last.values().end)
    }

    pub(super) fn greatest_height(&self) -> usize {
        self.list.iter().map(|panel| panel.rows.len()).max().unwrap_or(0)
    }
}
