//! Products of the rows of any matrix to four digits, at over three times the speed of `f64`.
//!
//! The columns come in pieces. In each, every row is scaled to one length and rounded to 16 bits, and
//! those whole numbers are multiplied exactly. So the result is the exact product of a nearby matrix.

use faer::MatMut;

use crate::strips::{STRIP, Tile, add_tiles};
use crate::{ROUNDER, dot, vectorised};

/// The length of a scaled row. Its entries fit in 16 bits, and so their products add up within 32.
const LENGTH: f64 = 32_767.0;

/// Two consecutive entries of each row of a strip.
type Pairs = [[i16; 2]; STRIP];

/// Some columns of a strip, and what one unit stands for in each of its rows.
#[derive(Debug)]
struct Piece {
    pairs: Vec<Pairs>,
    units: [f64; STRIP],
}

/// A matrix that is rounded to 16 bits, and grows by columns. In a piece of k columns, the error of
/// a row is about √k × 10⁻⁵ of its length.
#[derive(Debug)]
pub struct ShortMatrix {
    rows: usize,
    strips: Vec<Vec<Piece>>,
}

impl ShortMatrix {
    /// So many rows, with no columns.
    pub fn new(rows: usize) -> Self {
        Self { rows, strips: (0..rows).step_by(STRIP).map(|_| Vec::new()).collect() }
    }

    /// How many pieces it holds.
    pub fn pieces(&self) -> usize {
        self.strips.first().map_or(0, Vec::len)
    }

    /// Appends a piece of some columns, given row after row. The sum of a row's squares must be finite.
    pub fn extend(&mut self, values: &[f64]) {
        let width = values.len() / self.rows;
        let mut rounded = vec![0; width.next_multiple_of(2)];
        for (strip, values) in self.strips.iter_mut().zip(values.chunks(STRIP * width)) {
            let mut own =
                Piece { pairs: vec![[[0; 2]; STRIP]; width.div_ceil(2)], units: [0.0; STRIP] };
            for (i, row) in values.chunks(width).enumerate() {
                own.units[i] = round(row, &mut rounded);
                let pairs = own.pairs.iter_mut().zip(rounded.as_chunks().0);
                pairs.for_each(|(out, pair)| out[i] = *pair);
            }
            strip.push(own);
        }
    }

    /// Adds the products of all pairs of rows to the lower triangle of `out`, on all threads, and
    /// removes the columns.
    pub fn drain_row_products(&mut self, out: MatMut<'_, f64>) {
        assert_eq!(out.shape(), (self.rows, self.rows));
        let strip = |first: usize| &self.strips[first / STRIP];
        add_tiles(out, strip, |top, own| {
            let mut sums = [[0.0; STRIP]; STRIP];
            for (a, b) in strip(top).iter().zip(*own) {
                let (products, units) = (tile(&a.pairs, &b.pairs), a.units);
                vectorised(
                    #[inline(always)]
                    || {
                        for ((sums, products), unit) in sums.iter_mut().zip(&products).zip(b.units)
                        {
                            // Without this the compiler vectorises across the columns.
                            let sums = std::hint::black_box(sums);
                            *sums = std::array::from_fn(|i| {
                                sums[i] + f64::from(products[i]) * units[i] * unit
                            });
                        }
                    },
                );
            }
            sums
        });
        self.strips.iter_mut().for_each(Vec::clear);
    }
}

/// Writes `row` as multiples of the unit that is returned.
fn round(row: &[f64], out: &mut [i16]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            // The floor keeps a row whose squares underflow within the length too.
            let unit = dot(row, row).sqrt().max(1e-150) / LENGTH;
            let inverse = unit.recip();
            out.iter_mut()
                .zip(row)
                .for_each(|(out, x)| *out = (x * inverse + ROUNDER).to_bits() as i16);
            unit
        },
    )
}

fn tile(a: &[Pairs], b: &[Pairs]) -> Tile<i32> {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    if crate::vector::has_vnni() {
        // SAFETY: the CPU has the features that the function is compiled for.
        return unsafe { crate::strips::tile_by_vnni::<false>(a, b) };
    } else if crate::vector::has_avx2() {
        // SAFETY: the same.
        return unsafe { tile_by_avx2(a, b) };
    }
    plain_tile(a, b)
}

fn plain_tile(a: &[Pairs], b: &[Pairs]) -> Tile<i32> {
    let mut sums = [[0_i32; STRIP]; STRIP];
    for (a, b) in a.iter().zip(b) {
        for (sums, b) in sums.iter_mut().zip(b) {
            for (sum, a) in sums.iter_mut().zip(a) {
                *sum =
                    (0..2).fold(*sum, |sum, k| sum.wrapping_add(i32::from(a[k]) * i32::from(b[k])));
            }
        }
    }
    sums
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn tile_by_avx2(a: &[Pairs], b: &[Pairs]) -> Tile<i32> {
    use std::arch::x86_64::*;
    let mut all = [[0; STRIP]; STRIP];
    for (four, out) in all.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let mut sums = [[_mm256_setzero_si256(); 2]; 4];
        for (a, b) in a.iter().zip(b) {
            let a: [__m256i; 2] = pulp::cast(*a);
            for (sums, b) in sums.iter_mut().zip(&b.as_chunks::<4>().0[four]) {
                let b = _mm256_set1_epi32(pulp::cast(*b));
                sums[0] = _mm256_add_epi32(sums[0], _mm256_madd_epi16(b, a[0]));
                sums[1] = _mm256_add_epi32(sums[1], _mm256_madd_epi16(b, a[1]));
            }
        }
        *out = pulp::cast(sums);
    }
    all
}

#[test]
fn products_keep_four_digits_in_rows_of_any_size() {
    // One row is zero, and one has all of its length in a single entry.
    let entry = |i: usize, k: usize| match i {
        3 => 0.0,
        4 => -f64::from(k == 7),
        _ => ((i * i + 31 * k * k) as f64).sin() * 1e20_f64.powi(i as i32 % 9 - 4),
    };
    let (mut matrix, mut got) = (ShortMatrix::new(83), faer::Mat::zeros(83, 83));
    for columns in [0..256, 256..301] {
        let row = |i| columns.clone().map(move |k| entry(i, k));
        matrix.extend(&(0..83).flat_map(row).collect::<Vec<_>>());
    }
    let [a, b] = [0, 5].map(|strip| &matrix.strips[strip][0].pairs);
    assert!(tile(a, b) == plain_tile(a, b) && tile(a, a) == plain_tile(a, a));
    matrix.drain_row_products(got.as_mut());
    let sum = |i, j| (0..301).map(|k| entry(i, k) * entry(j, k)).sum::<f64>();
    for (i, j) in (0..83).flat_map(|i| (0..83).map(move |j| (i, j))) {
        let want = if i < j { 0.0 } else { sum(i, j) };
        assert!((got[(i, j)] - want).abs() <= 1e-4 * sum(i, i).sqrt() * sum(j, j).sqrt());
    }
}
