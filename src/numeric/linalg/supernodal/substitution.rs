//! Solving with the factor. Most panels are a column or two wide, and for one right-hand side plain
//! loops beat calls of matrix kernels severalfold.

use std::cmp::Reverse;

use super::on_threads;
use super::panels::{Block, NARROW, Panels};
use super::schedule::Schedule;
use crate::numeric::linalg::{add_scaled, dot, with_simd};

/// Panels that one thread substitutes through, on a vector of its own.
pub(super) struct Share {
    panels: Vec<u32>,
    x: Vec<f64>,
    work: Vec<f64>,
}

impl Share {
    /// With several threads, one share of the independent subtrees for each. Then the share of the rest.
    pub fn deal(panels: &Panels, schedule: &Schedule, threads: usize) -> Vec<Self> {
        let (mut subtrees, mut rest): (Vec<_>, Vec<_>) =
            schedule.0.iter().partition(|run| threads > 1 && run.level == 0);
        subtrees.sort_by_key(|run| Reverse(run.len(panels)));
        let mut hands = vec![(0, Vec::new()); threads.min(subtrees.len())];
        for run in subtrees {
            if let Some((size, hand)) = hands.iter_mut().min_by_key(|(size, _)| *size) {
                *size += run.len(panels);
                hand.push(run);
            }
        }
        let hands = hands.iter_mut().map(|(_, hand)| (hand, panels.order)).chain([(&mut rest, 0)]);
        hands
            .map(|(hand, length)| Self {
                panels: hand.iter().flat_map(|run| run.panels.clone()).map(|k| k as u32).collect(),
                x: vec![0.0; length],
                work: vec![0.0; panels.greatest_height()],
            })
            .collect()
    }
}

/// Solves `LDLᵀx = b` in place.
pub(super) fn solve(panels: &Panels, values: &[f64], shares: &mut [Share], x: &mut [f64]) {
    let Some((top, subtrees)) = shares.split_last_mut() else { return };
    let columns = |&index: &u32| panels.list[index as usize].columns.clone();
    on_threads(subtrees, |share| {
        share.x.fill(0.0);
        share.panels.iter().flat_map(columns).for_each(|j| share.x[j] = x[j]);
        forward(panels, values, &share.panels, &mut share.x, &mut share.work);
    });
    for share in &*subtrees {
        top.panels.iter().flat_map(columns).for_each(|j| x[j] += share.x[j]);
    }
    forward(panels, values, &top.panels, x, &mut top.work);
    backward(panels, values, &top.panels, x, &mut top.work);
    on_threads(subtrees, |share| {
        top.panels.iter().flat_map(columns).for_each(|j| share.x[j] = x[j]);
        backward(panels, values, &share.panels, &mut share.x, &mut share.work);
    });
    for share in &*subtrees {
        share.panels.iter().flat_map(columns).for_each(|j| x[j] = share.x[j]);
    }
}

/// Solves with `LD` over the chosen panels.
fn forward(panels: &Panels, values: &[f64], chosen: &[u32], x: &mut [f64], work: &mut [f64]) {
    with_simd(
        #[inline(always)]
        || {
            for panel in chosen.iter().map(|&index| &panels.list[index as usize]) {
                let (own, rows) = (panel.columns.clone(), panels.rows(panel));
                let block = Block { values: &values[panel.values()], height: rows.len() };
                if own.len() <= NARROW {
                    for (k, column) in block.columns().enumerate() {
                        let value = x[own.start + k];
                        let below = rows[k + 1..].iter().zip(&column[k + 1..]);
                        below.for_each(|(&i, entry)| x[i as usize] -= value * entry);
                        x[own.start + k] = value / column[k];
                    }
                    continue;
                }
                let work = &mut work[..rows.len()];
                work[..own.len()].copy_from_slice(&x[own.clone()]);
                work[own.len()..].fill(0.0);
                for (k, column) in block.columns().enumerate() {
                    let value = work[k];
                    add_scaled(&mut work[k + 1..], -value, &column[k + 1..]);
                    x[own.start + k] = value / column[k];
                }
                let below = rows.iter().zip(&*work).skip(own.len());
                below.for_each(|(&i, part)| x[i as usize] += part);
            }
        },
    );
}

/// Solves with `Lᵀ` over the chosen panels.
fn backward(panels: &Panels, values: &[f64], chosen: &[u32], x: &mut [f64], work: &mut [f64]) {
    with_simd(
        #[inline(always)]
        || {
            for panel in chosen.iter().rev().map(|&index| &panels.list[index as usize]) {
                let (own, rows) = (panel.columns.clone(), panels.rows(panel));
                let column = |k: usize| &values[panel.offset + k * rows.len()..][k + 1..rows.len()];
                if own.len() <= NARROW {
                    for k in (0..own.len()).rev() {
                        let below = rows[k + 1..].iter().zip(column(k));
                        x[own.start + k] -=
                            below.map(|(&i, entry)| entry * x[i as usize]).sum::<f64>();
                    }
                    continue;
                }
                let work = &mut work[..rows.len()];
                rows.iter().zip(&mut *work).for_each(|(&i, out)| *out = x[i as usize]);
                for k in (0..own.len()).rev() {
                    work[k] -= dot(&work[k + 1..], column(k));
                    x[own.start + k] = work[k];
                }
            }
        },
    );
}
