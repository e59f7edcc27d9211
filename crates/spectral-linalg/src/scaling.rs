//! Scaling and centring of a matrix in place.

use faer::Mat;

use crate::{Error, Result, dot, symmetric_times, vectorised};

/// Multiplies row i of `matrix` by `factors[i]`.
pub fn scale_rows(matrix: &mut Mat<f64>, factors: &[f64]) {
    for j in 0..matrix.ncols() {
        matrix.col_as_slice_mut(j).iter_mut().zip(factors).for_each(|(value, by)| *value *= by);
    }
}

/// Turns the lower triangle of XXᵀ into that of other rows: each less the mean row, which takes these
/// `shares` of them, and then times its factor.
pub fn centre_products(lower: &mut Mat<f64>, shares: &[f64], factors: &[f64]) {
    let mut with_mean = symmetric_times(lower, shares);
    let half = dot(&with_mean, shares) / 2.0;
    with_mean.iter_mut().for_each(|value| *value -= half);
    for j in 0..lower.ncols() {
        let others = with_mean[j..].iter().zip(&factors[j..]);
        for (sum, (mean, factor)) in lower.col_as_slice_mut(j)[j..].iter_mut().zip(others) {
            *sum = (*sum - mean - with_mean[j]) * factor * factors[j];
        }
    }
}

/// Divides `matrix`, or only its `lower` triangle, by a power of two near its largest entry, and returns
/// that power. Solvers have absolute thresholds, and lose most of their digits on a norm far from 1.
pub(super) fn normalise(matrix: &mut Mat<f64>, lower: bool) -> Result<f64> {
    let first = |j: usize| if lower { j } else { 0 };
    // The high bits of sizes have their order, with NaN on top, and they vectorise where `max` doesn't.
    let high = |value: &f64| (value.abs().to_bits() >> 32) as u32;
    let of_column = |j| matrix.col_as_slice(j)[first(j)..].iter().map(high).max();
    let largest = vectorised(
        #[inline(always)]
        || (0..matrix.ncols()).filter_map(of_column).max(),
    );
    let largest = f64::from_bits(u64::from(largest.unwrap_or(0)) << 32);
    if !largest.is_finite() {
        return Err(Error::NoConvergence);
    }
    let unit = if largest > 0.0 { largest.log2().round().clamp(-1e3, 1e3).exp2() } else { 1.0 };
    for j in 0..matrix.ncols() {
        matrix.col_as_slice_mut(j)[first(j)..].iter_mut().for_each(|value| *value *= unit.recip());
    }
    Ok(unit)
}
