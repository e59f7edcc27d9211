//! The products of all pairs of rows, for matrices of whole numbers that are stored in strips.

use faer::MatMut;
use rayon::prelude::*;

/// The rows that are multiplied at once, and whose entries are stored together.
pub(super) const STRIP: usize = 16;

/// The columns of the result that one task works out. Their rows stay in the second cache.
const BLOCK: usize = 64;

/// Entry `[j][i]` is the product of row i of one strip and row j of another.
pub(super) type Tile<T> = [[T; STRIP]; STRIP];

/// Adds to the lower triangle of `out`, on all threads. `tile` is given the first row of one strip,
/// and what `prepare` made of the first row of the other.
pub(super) fn add_tiles<T>(
    out: MatMut<'_, f64>,
    prepare: impl Fn(usize) -> T + Sync,
    tile: impl Fn(usize, &T) -> Tile<f64> + Sync,
) {
    let size = out.nrows();
    out.par_col_chunks_mut(BLOCK).enumerate().with_max_len(1).for_each(|(at, out)| {
        let lefts = (at * BLOCK..at * BLOCK + out.ncols()).step_by(STRIP);
        let lefts: Vec<_> = lefts.map(|left| (left, prepare(left))).collect();
        let columns = out.col_iter_mut().map(|own| own.try_as_col_major_mut().expect("it is so"));
        let mut columns: Vec<_> = columns.map(|own| own.as_slice_mut()).collect();
        for top in (at * BLOCK..size).step_by(STRIP) {
            for ((left, own), columns) in lefts.iter().zip(columns.chunks_mut(STRIP)) {
                if *left > top {
                    break;
                }
                for column in &*columns {
                    [0, 8, STRIP - 1].into_iter().for_each(|i| crate::prefetch(column, top + i));
                }
                for ((j, column), sums) in (*left..).zip(columns).zip(&tile(top, own)) {
                    match column[top..].first_chunk_mut::<STRIP>().filter(|_| j <= top) {
                        Some(out) => (0..STRIP).for_each(|i| out[i] += sums[i]),
                        None => (top.max(j)..size.min(top + STRIP))
                            .for_each(|i| column[i] += sums[i - top]),
                    }
                }
            }
        }
    });
}

/// The tile of two strips that have four bytes of each row in each step. Those are signed bytes in `a` and
/// unsigned ones in `b`, or without `BYTES` pairs of signed numbers in both.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
#[allow(unsafe_code)]
pub(super) fn tile_by_vnni<const BYTES: bool>(
    a: &[impl pulp::bytemuck::NoUninit],
    b: &[impl pulp::bytemuck::NoUninit],
) -> Tile<i32> {
    use std::arch::x86_64::*;
    let mut sums = [_mm512_setzero_si512(); STRIP];
    for (a, b) in a.iter().zip(b) {
        // SAFETY: a register is sixteen numbers of 32 bits.
        let a = unsafe { std::mem::transmute::<[i32; STRIP], __m512i>(pulp::cast(*a)) };
        for (sum, b) in sums.iter_mut().zip(pulp::bytemuck::bytes_of(b).as_chunks().0) {
            let b = _mm512_set1_epi32(i32::from_le_bytes(*b));
            *sum = if BYTES {
                _mm512_dpbusd_epi32(*sum, b, a)
            } else {
                _mm512_dpwssd_epi32(*sum, b, a)
            };
        }
    }
    // SAFETY: the same.
    unsafe { std::mem::transmute(sums) }
}
