//! Loops over slices that the compiler turns into vector instructions.

use faer::MatRef;

/// Adding this 1.5 × 2⁵² rounds to a whole number, and leaves that number in the last bits. It
/// vectorises where a cast doesn't.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Runs a loop with the widest vector instructions that the CPU has. Mark the closure
/// `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // pulp has this level only behind a feature that compiles all of faer once more.
    #[cfg(target_arch = "x86_64")]
    if has_avx512() {
        #[target_feature(enable = "avx512f")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[allow(unsafe_code)]
        // SAFETY: the CPU has the one feature that `wide` is compiled for.
        return unsafe { wide(work) };
    }
    pulp::Arch::new().dispatch(work)
}

/// Whether [`vectorised`] has 32 registers of eight numbers.
#[inline(always)]
pub(super) fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Whether AVX-512 can also multiply whole numbers and add them up in one instruction.
#[cfg(target_arch = "x86_64")]
pub(super) fn has_vnni() -> bool {
    has_avx512() && is_x86_feature_detected!("avx512vnni")
}

/// Whether [`vectorised`] has fused products, and at least 16 registers of four numbers.
pub(super) fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return pulp::x86::V3::is_available();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Asks for the cache line `ahead` numbers past the start of `values`, which may be past their end.
#[inline(always)]
pub fn prefetch<T>(values: &[T], ahead: usize) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults, whatever its address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(ahead).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, ahead);
}

/// Σ aᵢbᵢ, in sixteen running sums so that it vectorises.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// Σ term(aᵢ, bᵢ), in sixteen running sums so that it vectorises.
#[inline(always)]
pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<16>(), b[..length].as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    sums.iter().sum::<f64>() + rest
}

/// A slice as a matrix of one column.
pub fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

/// Column j as a slice.
///
/// # Panics
/// If the entries of a column are not contiguous.
#[inline(always)]
pub fn column_slice<T>(matrix: MatRef<'_, T>, j: usize) -> &[T] {
    matrix.col(j).try_as_col_major().expect("the column is contiguous").as_slice()
}
