//! Operations on dense vectors.

use std::borrow::Borrow;

/// Runs `job` compiled for the widest SIMD that this processor has. All that it calls must be inlined.
/// Given a closure directly, pulp would call it through a shim that is not.
#[inline(always)]
pub(crate) fn with_simd<T>(job: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(job)
}

#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// A vector for something else to fill. Its zeros are negative, because the allocator's path for
/// zeroed memory is several times slower on short ones.
pub(crate) fn blank(length: usize) -> Vec<f64> {
    vec![-0.0; length]
}

/// The sum of the magnitudes.
#[inline(always)]
pub(crate) fn sum_norm(values: &[f64]) -> f64 {
    sum_pairs(values, values, |value, _| value.abs())
}

/// Whether every value is.
#[inline(always)]
pub(crate) fn is_finite(values: &[f64]) -> bool {
    values.iter().fold(true, |all, value| all & (value.abs() <= f64::MAX))
}

/// Separate partial sums let the compiler use SIMD, with the same rounding on every machine.
#[inline(always)]
pub(crate) fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    const WIDTH: usize = 8;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
    let mut sums = [0.0; WIDTH];
    for (a, b) in a.iter().zip(b) {
        (0..WIDTH).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
    }
    a_rest.iter().zip(b_rest).fold(sums.iter().sum(), |sum, (&a, &b)| sum + term(a, b))
}

/// `out += factor · x`
#[inline(always)]
pub(crate) fn add_scaled(out: &mut [f64], factor: f64, x: &[f64]) {
    out.iter_mut().zip(x).for_each(|(out, x)| *out += factor * x);
}

/// The largest magnitude, or NaN if there is one.
#[inline(always)]
pub(crate) fn max_norm(values: impl IntoIterator<Item: Borrow<f64>>) -> f64 {
    // Magnitudes are ordered like their bits, with NaN on top. SIMD compares signed numbers best.
    let bits = values.into_iter().map(|value| value.borrow().abs().to_bits().cast_signed());
    f64::from_bits(bits.fold(0, i64::max).cast_unsigned())
}
