//! Turns second derivatives by variables and intermediates into the Hessian in the variables.
//!
//! With `E` the former and `P` the identity stacked on the intermediates' gradients, that is `PᵀEP`.
//! Short gradients are multiplied out. Long ones would make it dense, so they are handed on as
//! [`HessianPattern::directions`].

use crate::numeric::linalg::with_simd;
use crate::numeric::sparse::{MAX_ENTRIES, Marker, Pattern};
use crate::{Error, HessianPattern, Result};

/// The shortest gradient kept as a direction. Each one adds two rows to the Newton system.
const MIN_DIRECTION_LENGTH: usize = 100;
/// The same from this many variables up, where many dense blocks cost more than those rows.
const FOR_MANY_VARIABLES: (usize, usize) = (24, 1000);
/// Directions pay only when they are this many times fewer than the variables that they involve.
const VARIABLES_PER_DIRECTION: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct HessianAssembly {
    variables: usize,
    /// The lower triangle of `E`.
    extended: Pattern,
    pub extended_values: Vec<f64>,
    /// The intermediates that are kept as directions.
    directions: Vec<usize>,
    /// For the rows of `E` that involve intermediates.
    product: Option<Product>,
}

impl HessianAssembly {
    /// Row `k` of `support` is the pattern of intermediate `k`'s gradient.
    pub fn new(variables: usize, extended: Pattern, support: &Pattern) -> Result<Self> {
        let mut curved = vec![false; extended.rows()];
        for (a, b) in linked_entries(&extended, variables) {
            (curved[a as usize], curved[b as usize]) = (true, true);
        }
        let candidates = (variables..curved.len()).filter(|&a| curved[a]).map(|a| a - variables);
        let directions = choose_directions(variables, candidates.collect(), support);
        let product = curved
            .contains(&true)
            .then(|| Product::new(variables, &extended, &curved, &directions, support));
        Ok(Self {
            variables,
            extended_values: vec![0.0; extended.len()],
            extended,
            directions,
            product: product.transpose()?,
        })
    }

    pub fn pattern(&self, support: &Pattern) -> HessianPattern {
        let mut entries = Vec::with_capacity(self.value_count(support));
        self.extended.append_entries(0..self.variables, &mut entries);
        if let Some(Product { result, .. }) = &self.product {
            result.append_entries(0..result.rows(), &mut entries);
        }
        let indices = |&k: &usize| support.row(k).iter().map(|&j| j as usize).collect();
        HessianPattern { entries, directions: self.directions.iter().map(indices).collect() }
    }

    pub fn value_count(&self, support: &Pattern) -> usize {
        let coefficients: usize = self.directions.iter().map(|&k| support.row(k).len()).sum();
        let product = self.product.as_ref().map_or(0, |product| product.result.len());
        self.direct_count() + product + coefficients
    }

    /// Writes the values of [`Self::pattern`]. `gradients` holds the values of `support`.
    pub fn write(&mut self, support: &Pattern, gradients: &[f64], out: &mut [f64]) {
        let (direct, linked) = self.extended_values.split_at(self.direct_count());
        let (direct_out, out) = out.split_at_mut(direct.len());
        direct_out.copy_from_slice(direct);
        let Some(product) = &mut self.product else { return };
        let (product_out, out) = out.split_at_mut(product.result.len());
        product.write(linked, gradients, product_out);
        let coefficients = self.directions.iter().flat_map(|&k| &gradients[support.range(k)]);
        out.iter_mut().zip(coefficients).for_each(|(out, &value)| *out = defined(value));
    }

    /// How many entries of `E` are between two variables. They come first.
    fn direct_count(&self) -> usize {
        self.extended.starts[self.variables] as usize
    }
}

/// An undefined gradient that matters already shows in the Jacobian. One under a branch that is not
/// taken must not spread.
fn defined(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

fn linked_entries(
    extended: &Pattern,
    variables: usize,
) -> impl Iterator<Item = (u32, u32)> + Clone {
    (variables..extended.rows()).flat_map(|a| extended.row(a).iter().map(move |&b| (a as u32, b)))
}

fn choose_directions(
    variables: usize,
    mut candidates: Vec<usize>,
    support: &Pattern,
) -> Vec<usize> {
    let mut seen = Marker::new(variables);
    let (shorter, many) = FOR_MANY_VARIABLES;
    let mut shortest = if variables >= many { shorter } else { MIN_DIRECTION_LENGTH };
    loop {
        candidates.retain(|&k| support.row(k).len() >= shortest);
        seen.clear();
        let involved = candidates.iter().flat_map(|&k| support.row(k)).filter(|&&j| seen.insert(j));
        if involved.count() >= VARIABLES_PER_DIRECTION * candidates.len() {
            return candidates;
        }
        shortest *= 2;
    }
}

/// The lower triangle of `PᵀEP`, a row at a time, which needs no index per multiplication.
#[derive(Clone, Debug)]
struct Product {
    /// Both triangles of `E`, and each entry's place in the lower one.
    middle: Pattern,
    middle_sources: Vec<u32>,
    /// `P`, with sorted rows, and each entry's place among the gradients: `None` for a 1.
    factor: Pattern,
    factor_sources: Vec<Option<u32>>,
    factor_values: Vec<f64>,
    /// `Pᵀ`, and each entry's place in `P`.
    transpose: Pattern,
    transpose_sources: Vec<u32>,
    result: Pattern,
    work: Vec<f64>,
}

impl Product {
    fn new(
        variables: usize,
        extended: &Pattern,
        curved: &[bool],
        directions: &[usize],
        support: &Pattern,
    ) -> Result<Self> {
        let lower = linked_entries(extended, variables);
        let mirrored = lower.flat_map(|(a, b)| [(a, b), (b, a)]);
        let (middle, positions) = Pattern::from_entries(curved.len(), mirrored);
        let middle_sources = invert(&positions, middle.len(), |source| source as u32 / 2);

        let mut entries = Vec::new();
        for a in (0..curved.len()).filter(|&a| curved[a]) {
            match a.checked_sub(variables).map(|k| (k, directions.binary_search(&k))) {
                None => entries.push((a as u32, a as u32, None)),
                Some((_, Ok(place))) => entries.push((a as u32, (variables + place) as u32, None)),
                Some((k, Err(_))) => entries.extend(
                    support.range(k).map(|at| (a as u32, support.columns[at], Some(at as u32))),
                ),
            }
        }
        let (factor, positions) =
            Pattern::from_entries(curved.len(), entries.iter().map(|&(a, j, _)| (a, j)));
        let factor_sources = invert(&positions, factor.len(), |source| entries[source].2);

        let order = variables + directions.len();
        let (transpose, positions) =
            Pattern::from_entries(order, factor.entries().map(|(a, j)| (j, a)));
        let transpose_sources = invert(&positions, transpose.len(), |source| source as u32);

        let mut result = Pattern::default();
        let (mut seen, mut rows_seen) = (Marker::new(order), Marker::new(curved.len()));
        for i in 0..order {
            seen.clear();
            rows_seen.clear();
            let rows = transpose.row(i).iter().flat_map(|&a| middle.row(a as usize));
            for &b in rows.filter(|&&b| rows_seen.insert(b)) {
                let columns = factor.row(b as usize).iter().take_while(|&&j| j as usize <= i);
                result.columns.extend(columns.filter(|&&j| seen.insert(j)));
                let row_is_full = result.len() - result.starts[i] as usize > i;
                if row_is_full {
                    break;
                }
            }
            result.end_row();
            if result.len() > MAX_ENTRIES {
                return Err(Error::TooLarge(format!("its Hessian exceeds {MAX_ENTRIES} entries")));
            }
        }
        Ok(Self {
            factor_values: vec![0.0; factor.len()],
            work: vec![0.0; order],
            middle,
            middle_sources,
            factor,
            factor_sources,
            transpose,
            transpose_sources,
            result,
        })
    }

    fn write(&mut self, linked: &[f64], gradients: &[f64], out: &mut [f64]) {
        for (value, source) in self.factor_values.iter_mut().zip(&self.factor_sources) {
            *value = source.map_or(1.0, |at| defined(gradients[at as usize]));
        }
        with_simd(
            #[inline(always)]
            || {
                for i in 0..self.result.rows() {
                    for (a, at) in self.transpose.row_values(i, &self.transpose_sources) {
                        let left = self.factor_values[at as usize];
                        for (b, at) in self.middle.row_values(a, &self.middle_sources) {
                            let (columns, range) = (self.factor.row(b), self.factor.range(b));
                            let weight = left * linked[at as usize];
                            let work = &mut self.work[..=i];
                            add_leading_part(columns, &self.factor_values[range], weight, work);
                        }
                    }
                    for at in self.result.range(i) {
                        out[at] = std::mem::take(&mut self.work[self.result.columns[at] as usize]);
                    }
                }
            },
        );
    }
}

/// Adds `weight` times as much of a sorted sparse row as fits in `out`.
#[inline(always)]
fn add_leading_part(columns: &[u32], values: &[f64], weight: f64, out: &mut [f64]) {
    let (Some(&first), Some(&last)) = (columns.first(), columns.last()) else { return };
    let is_contiguous = (last - first) as usize + 1 == columns.len();
    if is_contiguous {
        let out = out.get_mut(first as usize..).unwrap_or_default();
        out.iter_mut().zip(values).for_each(|(out, value)| *out += weight * value);
        return;
    }
    for (&j, value) in columns.iter().zip(values) {
        let Some(out) = out.get_mut(j as usize) else { break };
        *out += weight * value;
    }
}

/// From where each source went, a list that describes each position's source.
fn invert<T: Copy + Default>(
    positions: &[u32],
    len: usize,
    describe: impl Fn(usize) -> T,
) -> Vec<T> {
    let mut sources = vec![T::default(); len];
    for (source, &position) in positions.iter().enumerate() {
        sources[position as usize] = describe(source);
    }
    sources
}
