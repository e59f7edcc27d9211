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
