//! Exact products of the rows of a matrix of small whole numbers, such as counts of alleles.
//!
//! AVX2 multiplies 32 pairs of bytes in one instruction, where it multiplies four pairs of `f64`.

use faer::MatMut;
use rayon::prelude::*;

use crate::strips::{STRIP, Tile, add_tiles};

/// Four consecutive entries of each row of a strip.
type Quads = [[i8; 4]; STRIP];

/// A matrix with entries up to [`LARGEST`](Self::LARGEST) in size, which grows by columns.
#[derive(Debug)]
pub struct ByteMatrix {
    rows: usize,
    /// The most groups of four columns, and those that are filled.
    capacity: usize,
    filled: usize,
    /// One strip after another.
    quads: Vec<Quads>,
    /// No entry is larger in size.
    largest: i8,
}

impl ByteMatrix {
    /// The largest size of an entry. Two products then add up within 16 bits.
    pub const LARGEST: i8 = 63;

    /// So many rows, with room for so many columns.
    pub fn new(rows: usize, columns: usize) -> Self {
        let capacity = columns.div_ceil(4);
        let quads = vec![[[0; 4]; STRIP]; rows.div_ceil(STRIP) * capacity];
        Self { rows, capacity, filled: 0, quads, largest: 0 }
    }

    /// The columns that it has, with those that pad each piece to a multiple of four.
    pub fn columns(&self) -> usize {
        4 * self.filled
    }

    /// Removes the columns.
    pub fn clear(&mut self) {
        (self.filled, self.largest) = (0, 0);
    }

    /// Appends columns, given row after row.
    ///
    /// # Panics
    /// If there is no room for them, or an entry is too large.
    pub fn extend(&mut self, piece: &[i8]) {
        let width = piece.len() / self.rows;
        let largest = piece.iter().map(|entry| entry.saturating_abs()).max().unwrap_or(0);
        assert!(largest <= Self::LARGEST && self.filled + width.div_ceil(4) <= self.capacity);
        for (i, row) in piece.chunks_exact(width).enumerate() {
            let outs = &mut self.quads[i / STRIP * self.capacity + self.filled..];
            let (whole, rest) = row.as_chunks();
            outs.iter_mut().zip(whole).for_each(|(out, quad)| out[i % STRIP] = *quad);
            if !rest.is_empty() {
                outs[whole.len()][i % STRIP] = std::array::from_fn(|k| *rest.get(k).unwrap_or(&0));
            }
        }
        (self.filled, self.largest) = (self.filled + width.div_ceil(4), self.largest.max(largest));
    }

    fn strip(&self, first_row: usize) -> &[Quads] {
        &self.quads[first_row / STRIP * self.capacity..][..self.filled]
    }

    /// Adds the products of all pairs of rows to the lower triangle of `out`, on all threads.
    pub fn add_row_products(&self, out: MatMut<'_, f64>) {
        self.add_by(out, Tiler::best(self.largest));
    }

    fn add_by(&self, out: MatMut<'_, f64>, tiler: Tiler) {
        assert_eq!(out.shape(), (self.rows, self.rows));
        // One factor must have no sign. Its entries are raised, and that is taken off again.
        let largest = self.largest;
        let raised = |first: usize| {
            let mut own = vec![[[0; 4]; STRIP]; self.filled];
            let pairs = own.as_flattened_mut().as_flattened_mut().iter_mut();
            pairs
                .zip(self.strip(first).as_flattened().as_flattened())
                .for_each(|(out, x)| *out = x.wrapping_add(largest) as u8);
            own
        };
        let (ones, tiler) = (vec![[[largest as u8; 4]; STRIP]; self.filled], &tiler);
        let excess = |first: usize| tiler.tile(self.strip(first), &ones)[0];
        let excess: Vec<_> = (0..self.rows).into_par_iter().step_by(STRIP).map(excess).collect();
        add_tiles(out, raised, |top, own| {
            let (sums, excess) = (tiler.tile(self.strip(top), own), &excess[top / STRIP]);
            sums.map(|sums| std::array::from_fn(|i| f64::from(sums[i] - excess[i])))
        });
    }

    /// Adds to column i of `out` some multiples of this matrix's columns, on all threads. `terms[i]`
    /// lists each one's place and factor.
    pub fn add_combinations(&self, out: MatMut<'_, f64>, terms: &[Vec<(usize, f64)>]) {
        const ROWS: usize = 2 * STRIP;
        out.par_row_chunks_mut(ROWS).enumerate().for_each(|(at, mut out)| {
            let mut columns = vec![[0; ROWS]; self.columns()];
            for first in (0..out.nrows()).step_by(STRIP) {
                for (four, quads) in columns.chunks_exact_mut(4).zip(self.strip(at * ROWS + first))
                {
                    for (k, column) in four.iter_mut().enumerate() {
                        column[first..first + STRIP].copy_from_slice(&quads.map(|quad| quad[k]));
                    }
                }
            }
            crate::vectorised(
                #[inline(always)]
                || {
                    for (i, terms) in terms.iter().enumerate().filter(|own| !own.1.is_empty()) {
                        let mut sums = [0.0; ROWS];
                        for &(place, factor) in terms {
                            let column: &[i8; ROWS] = &columns[place];
                            for lane in 0..ROWS {
                                sums[lane] += f64::from(column[lane]) * factor;
                            }
                        }
                        let sums = std::hint::black_box(sums);
                        out.as_mut().col_mut(i).iter_mut().zip(sums).for_each(|(out, x)| *out += x);
                    }
                },
            );
        });
    }
}

/// A way to multiply two strips.
#[derive(Clone, Copy)]
enum Tiler {
    Plain,
    /// With the steps that sums of 16 bits can take.
    #[cfg(target_arch = "x86_64")]
    Avx2(usize),
}

impl Tiler {
    fn best(_largest: i8) -> Self {
        #[cfg(target_arch = "x86_64")]
        if crate::vector::has_avx2() {
            // A step adds two products, each of a raised entry and a plain one. At most 128 steps keep
            // both strips in the first cache.
            return Self::Avx2(i16::MAX as usize / (4 * (_largest as usize).pow(2)).max(255));
        }
        Self::Plain
    }

    
    fn tile(self, a: &[Quads], b: &[[[u8; 4]; STRIP]]) -> Tile<i32> {
        let mut sums = [[0; STRIP]; STRIP];
        match self {
            Self::Plain => {
                for (a, b) in a.iter().zip(b) {
                    for (sums, b) in sums.iter_mut().zip(b) {
                        for (sum, a) in sums.iter_mut().zip(a) {
                            *sum += (0..4).map(|k| i32::from(a[k]) * i32::from(b[k])).sum::<i32>();
                        }
                    }
                }
            }
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `best` has made this variant, on a CPU with AVX2.
            Self::Avx2(steps) => unsafe { add_by_avx2(&mut sums, a, b, steps) },
        }
        sums
    }
}

/// Sums of 16 bits stay in registers for so many `steps`, and are then added to those of 32.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn add_by_avx2(
    sums: &mut Tile<i32>,
    a: &[Quads],
    b: &[[[u8; 4]; STRIP]],
    steps: usize,
) {
    use std::arch::x86_64::*;
    for (a, b) in a.chunks(steps).zip(b.chunks(steps)) {
        for (four, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut short = [[_mm256_setzero_si256(); 2]; 4];
            for (a, b) in a.iter().zip(b) {
                let a: [__m256i; 2] = pulp::cast(*a);
                for (short, b) in short.iter_mut().zip(&b.as_chunks::<4>().0[four]) {
                    let b = _mm256_set1_epi32(i32::from_le_bytes(*b));
                    short[0] = _mm256_add_epi16(short[0], _mm256_maddubs_epi16(b, a[0]));
                    short[1] = _mm256_add_epi16(short[1], _mm256_maddubs_epi16(b, a[1]));
                }
            }
            for (sums, short) in sums.iter_mut().zip(short) {
                let mut long: [__m256i; 2] = pulp::cast(*sums);
                for (long, short) in long.iter_mut().zip(short) {
                    *long = _mm256_add_epi32(*long, _mm256_madd_epi16(short, _mm256_set1_epi16(1)));
                }
                *sums = pulp::cast(long);
            }
        }
    }
}

#[test]
fn every_kernel_gives_the_exact_products() {
    for (rows, widths, largest) in [(1, [1, 2], 1), (83, [701, 6], 2), (70, [40, 531], 63)] {
        // Most entries are at the ends of the range, where sums would overflow first.
        let entry = |i: usize, k: usize| match (i * i + k * (i % 5)) % 7 {
            0 => (k % 2) as i8,
            1 => -largest,
            _ => largest,
        };
        let (mut matrix, mut first) = (ByteMatrix::new(rows, 720), 0);
        for width in widths {
            let row = |i| (first..first + width).map(move |k| entry(i, k));
            matrix.extend(&(0..rows).flat_map(row).collect::<Vec<_>>());
            first += width;
        }
        let sum = |i, j| (0..first).map(|k| f64::from(entry(i, k)) * f64::from(entry(j, k))).sum();
        let want = faer::Mat::from_fn(rows, rows, |i, j| if i < j { 0.0 } else { sum(i, j) });
        for tiler in [Tiler::Plain, Tiler::best(largest)] {
            let mut got = faer::Mat::zeros(rows, rows);
            matrix.add_by(got.as_mut(), tiler);
            assert!(got == want);
        }
    }
}
