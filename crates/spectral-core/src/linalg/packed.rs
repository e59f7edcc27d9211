//! Products a bᵀ from packed copies of a and b, for CPUs with AVX2 or AVX-512.
//!
//! faer reads the right factor where it lies, which halves its speed when that is a transpose, as
//! in every Gram matrix. A Gram matrix also needs only one copy for both of its factors.
//!
//! `L` is the numbers in a register. Three strips of a and one of b, of `L` rows each, make a tile
//! of the product, which fills three quarters of the registers.

use std::cell::RefCell;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};

use super::join;
use super::vector::{has_avx512, prefetch, vectorised};

/// The most terms of each sum that are packed at a time.
const DEPTH: usize = 320;

/// The rows of a that stay in the second cache while all of b passes, for each of `L`.
const BLOCK_ROWS: usize = 24;

thread_local! {
    /// Buffers that are not in use. A fresh one costs more in page faults than it does to fill.
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// A matrix as strips of `L` rows, each stored column after column, and padded with zeros.
struct Packed<const L: usize> {
    values: Vec<f64>,
    /// The first of the values to begin a cache line.
    start: usize,
    depth: usize,
}

impl<const L: usize> Packed<L> {
    fn new(matrix: MatRef<'_, f64>, threaded: bool) -> Self {
        let (rows, depth) = matrix.shape();
        let mut values = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let length = rows.next_multiple_of(3 * L) * depth;
        values.resize(values.len().max(length + 8), 0.0);
        let start = values.as_ptr().align_offset(64).min(8);
        let strips = values[start..start + length].as_chunks_mut::<L>().0;
        let (whole, rest) = strips.split_at_mut(rows / L * depth);
        let (top, bottom) = matrix.split_at_row(rows / L * L);
        pack(whole, top, threaded);
        rest.fill([0.0; L]);
        for (lane, row) in bottom.row_iter().enumerate() {
            rest.iter_mut().zip(row.iter()).for_each(|(out, &value)| out[lane] = value);
        }
        Self { values, start, depth }
    }

    #[inline(always)]
    fn strip(&self, first_row: usize) -> &[[f64; L]] {
        self.values[self.start + first_row * self.depth..][..L * self.depth].as_chunks().0
    }
}

impl<const L: usize> Drop for Packed<L> {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.values)));
    }
}

fn pack<const L: usize>(out: &mut [[f64; L]], matrix: MatRef<'_, f64>, threaded: bool) {
    if matrix.nrows() <= 384 {
        return vectorised(
            #[inline(always)]
            || copy_strips(out, matrix),
        );
    }
    let strips = matrix.nrows() / (2 * L);
    let (out, matrix) =
        (out.split_at_mut(strips * matrix.ncols()), matrix.split_at_row(L * strips));
    join(threaded, || pack(out.0, matrix.0, threaded), || pack(out.1, matrix.1, threaded));
}

#[inline(always)]
fn copy_strips<const L: usize>(out: &mut [[f64; L]], matrix: MatRef<'_, f64>) {
    let depth = matrix.ncols();
    if let Some(matrix) = matrix.try_as_col_major() {
        // Eight columns at a time, so that both the reads and the writes are in runs.
        for first in (0..depth).step_by(8) {
            for (strip, out) in out.chunks_exact_mut(depth).enumerate() {
                for (k, out) in (first..depth.min(first + 8)).zip(&mut out[first..]) {
                    *out = matrix.col(k).as_slice().as_chunks().0[strip];
                }
            }
        }
    } else if let Some(matrix) = matrix.try_as_row_major() {
        for (strip, out) in out.chunks_exact_mut(depth).enumerate() {
            let rows: [_; L] =
                std::array::from_fn(|lane| &matrix.row(L * strip + lane).as_slice()[..depth]);
            for (k, out) in out.iter_mut().enumerate() {
                for (out, row) in out.iter_mut().zip(rows) {
                    *out = row[k];
                }
            }
        }
    } else {
        for (at, out) in out.iter_mut().enumerate() {
            *out = std::array::from_fn(|lane| matrix[(at / depth * L + lane, at % depth)]);
        }
    }
}

/// `factor · a bᵀ`, or its lower triangle.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    /// `None` if it is b.
    pub a: Option<MatRef<'a, f64>>,
    pub b: MatRef<'a, f64>,
    pub factor: f64,
    pub lower: bool,
    pub threaded: bool,
}

impl Product<'_> {
    /// Adds the product to `out`, whose columns must be contiguous.
    pub fn add_to(self, mut out: MatMut<'_, f64>) {
        let (a, (columns, depth)) = (self.a.unwrap_or(self.b), self.b.shape());
        assert_eq!((out.nrows(), out.ncols(), depth), (a.nrows(), columns, a.ncols()));
        if !self.lower && columns > 2048 {
            let (out, b) = (out.split_at_col_mut(columns / 2), self.b.split_at_row(columns / 2));
            let part = |out, b| Self { a: Some(a), b, ..self }.add_to(out);
            join(self.threaded, || part(out.0, b.0), || part(out.1, b.1));
            return;
        }
        let step = depth.div_ceil(depth.div_ceil(DEPTH).max(1)).max(1);
        for first in (0..depth).step_by(step) {
            let terms = first..depth.min(first + step);
            let b = self.b.get(.., terms.clone());
            let some = Self { a: self.a.map(|a| a.get(.., terms)), ..self };
            if has_avx512() {
                some.add_part(out.rb_mut(), &Packed::<8>::new(b, self.threaded), (0, 0));
            } else {
                some.add_part(out.rb_mut(), &Packed::<4>::new(b, self.threaded), (0, 0));
            }
        }
    }

    /// Adds the part of the product that starts at `(top, left)`.
    fn add_part<const L: usize>(self, out: MatMut<'_, f64>, b: &Packed<L>, (top, left): (usize, usize)) {
        let (rows, columns) = out.shape();
        let columns =
            if self.lower { columns.min((top + rows).saturating_sub(left)) } else { columns };
        let out = out.subcols_mut(0, columns);
        let ((first, second), start) = if rows > BLOCK_ROWS * L {
            let half = (rows / 2).next_multiple_of(3 * L);
            (out.split_at_row_mut(half), (top + half, left))
        } else if self.threaded && self.a.is_none() && columns > 384 {
            let half = (columns / 2).next_multiple_of(8);
            (out.split_at_col_mut(half), (top, left + half))
        } else {
            let own = self.a.map(|a| Packed::new(a.subrows(top, rows), false));
            let a = own.as_ref().map_or((b, top), |own| (own, 0));
            return vectorised(
                #[inline(always)]
                || self.add_block(out, a, b, (top, left)),
            );
        };
        // The second part of a triangle is the larger, and this thread begins at once.
        join(
            self.threaded,
            || self.add_part(second, b, start),
            || self.add_part(first, b, (top, left)),
        );
    }

    #[inline(always)]
    fn add_block<const L: usize>(
        self,
        out: MatMut<'_, f64>,
        (a, first): (&Packed<L>, usize),
        b: &Packed<L>,
        (top, left): (usize, usize),
    ) {
        let (rows, columns) = out.shape();
        let mut out = out.try_as_col_major_mut().expect("the columns are contiguous");
        for j in (0..columns).step_by(L) {
            for i in (0..rows).step_by(3 * L) {
                // The rows of the tile that are above the diagonal in one of its columns.
                let above =
                    |j: usize| if self.lower { (left + j).saturating_sub(top + i) } else { 0 };
                if above(j) >= 3 * L {
                    continue;
                }
                for column in j..columns.min(j + L) {
                    let out = out.rb().col(column).as_slice();
                    [0, L, 2 * L, 3 * L - 1].into_iter().for_each(|ahead| prefetch(out, i + ahead));
                }
                let row = first + i;
                let sums =
                    tile([a.strip(row), a.strip(row + L), a.strip(row + 2 * L)], b.strip(left + j));
                for (column, sums) in (j..columns).zip(&sums) {
                    let out = &mut out.rb_mut().col_mut(column).as_slice_mut()[i..];
                    match out.as_chunks_mut().0.first_chunk_mut::<3>() {
                        Some(out) if above(column) == 0 => {
                            for (out, &sums) in out.iter_mut().zip(sums) {
                                *out = add_multiple(*out, sums, self.factor);
                            }
                        }
                        _ => {
                            for (out, sum) in
                                out.iter_mut().zip(sums.as_flattened()).skip(above(column))
                            {
                                *out = sum.mul_add(self.factor, *out);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The columns of a tile of the product.
#[inline(always)]
fn tile<const L: usize>(
    [top, middle, bottom]: [&[[f64; L]]; 3],
    b: &[[f64; L]],
) -> [[[f64; L]; 3]; L] {
    let mut sums = [[[0.0; L]; 3]; L];
    for ((top, middle), (bottom, b)) in top.iter().zip(middle).zip(bottom.iter().zip(b)) {
        // With half as many sums for each load, AVX2 has no time to spare for these.
        if L == 8 {
            [top, middle, bottom, b].into_iter().for_each(|strip| prefetch(strip, 64));
        }
        let a = [*top, *middle, *bottom];
        // Written out, because the sums stay in registers only if every index is a constant.
        macro_rules! columns {
            ($($j:literal)*) => {$(
                if let Some((sums, &by)) = sums.get_mut($j).zip(b.get($j)) {
                    *sums = [
                        add_multiple(sums[0], a[0], by),
                        add_multiple(sums[1], a[1], by),
                        add_multiple(sums[2], a[2], by),
                    ];
                }
            )*};
        }
        columns!(0 1 2 3 4 5 6 7);
    }
    // The caller indexes this copy, so the sums themselves need no place in memory.
    std::hint::black_box(sums)
}

#[inline(always)]
fn add_multiple<const L: usize>(mut sum: [f64; L], a: [f64; L], factor: f64) -> [f64; L] {
    for lane in 0..L {
        sum[lane] = a[lane].mul_add(factor, sum[lane]);
    }
    sum
}
