//! Exact products of the rows of a matrix of small whole numbers, such as counts of alleles.
//!
//! AVX2 multiplies 32 pairs of bytes in one instruction, where it multiplies four pairs of `f64`.
//! AVX-512 with VNNI multiplies 64, and adds them up in the same instruction.

use faer::MatMut;
use rayon::prelude::*;

use crate::strips::{STRIP, Tile, add_tiles};
#[cfg(target_arch = "x86_64")]
use crate::vector::{has_avx2, has_vnni};
use crate::{prefetch, vectorised};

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
    /// The largest size of an entry. As an `f64` it then has only zeros past its first 16 bits.
    pub const LARGEST: i8 = 32;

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
        self.add_by(out, Tiler::available(self.largest).last().unwrap_or(Tiler::Plain));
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
            let mut out = [[0.0; STRIP]; STRIP];
            for (out, sums) in out.iter_mut().zip(&sums) {
                (0..STRIP).for_each(|i| out[i] = f64::from(sums[i] - excess[i]));
            }
            out
        });
    }

    /// Adds to column i of `out` some multiples of this matrix's columns, on all threads. `terms[i]`
    /// lists each one's place and factor.
    pub fn add_combinations(&self, out: MatMut<'_, f64>, terms: &[Vec<(usize, f64)>]) {
        const ROWS: usize = 2 * STRIP;
        // Widening a byte takes longer than the product does. So each entry is held as the first 16
        // bits of its `f64`, four to a word, and a shift and a mask restore it.
        let bits: [u64; 256] = std::array::from_fn(|byte| f64::from(byte as i8).to_bits() >> 48);
        out.par_row_chunks_mut(ROWS).enumerate().for_each(|(at, out)| {
            let mut columns = vec![Line::default(); self.columns()];
            for first in (0..out.nrows()).step_by(STRIP) {
                for (four, quads) in columns.chunks_exact_mut(4).zip(self.strip(at * ROWS + first))
                {
                    for (k, column) in four.iter_mut().enumerate() {
                        for (lane, word) in column.0[first / 4..][..4].iter_mut().enumerate() {
                            let entry =
                                |part: usize| bits[usize::from(quads[4 * part + lane][k] as u8)];
                            *word = entry(0) << 48 | entry(1) << 32 | entry(2) << 16 | entry(3);
                        }
                    }
                }
            }
            let outs = out.col_iter_mut().map(|own| own.try_as_col_major_mut().expect("it is so"));
            vectorised(
                #[inline(always)]
                || {
                    for (i, out) in outs.map(|own| own.as_slice_mut()).enumerate() {
                        // Each list is too short for the CPU to fetch it ahead by itself.
                        if let Some(next) = terms.get(i + 1) {
                            (0..next.len()).step_by(4).for_each(|ahead| prefetch(next, ahead));
                        }
                        (0..=ROWS).step_by(8).for_each(|ahead| prefetch(out, ahead));
                        let sums = combine(&columns, &terms[i]);
                        out.iter_mut().zip(sums.as_flattened()).for_each(|(out, x)| *out += x);
                    }
                },
            );
        });
    }
}

/// The entries of a column in two strips, four to a word. They fill one line of the cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line([u64; 8]);

/// The sum of some multiples of `columns`.
#[inline(always)]
fn combine(columns: &[Line], terms: &[(usize, f64)]) -> [[f64; 4]; 8] {
    // A mask that the compiler can see becomes a blend, which is slower.
    let (mut sums, mask) = ([[0.0; 4]; 8], std::hint::black_box(0xffff << 48));
    for &(place, factor) in terms {
        for (at, sums) in sums.iter_mut().enumerate() {
            for (sum, word) in sums.iter_mut().zip(&columns[place].0[at / 4 * 4..]) {
                *sum = f64::from_bits(word << (16 * (at % 4)) & mask).mul_add(factor, *sum);
            }
        }
    }
    std::hint::black_box(sums)
}

/// A way to multiply two strips.
#[derive(Clone, Copy)]
enum Tiler {
    Plain,
    /// With the steps that sums of 16 bits can take.
    #[cfg(target_arch = "x86_64")]
    Avx2(usize),
    #[cfg(target_arch = "x86_64")]
    Vnni,
}

impl Tiler {
    /// Those that this CPU has, from the slowest.
    fn available(_largest: i8) -> impl Iterator<Item = Self> {
        // A step adds two products, each of a raised entry and a plain one. At most 128 steps keep both
        // strips in the first cache.
        #[cfg(target_arch = "x86_64")]
        let faster = [
            has_avx2()
                .then(|| Self::Avx2(i16::MAX as usize / (4 * (_largest as usize).pow(2)).max(255))),
            has_vnni().then_some(Self::Vnni),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let faster = [None];
        std::iter::once(Self::Plain).chain(faster.into_iter().flatten())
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
            // SAFETY: `available` has made this variant, on a CPU with AVX2.
            Self::Avx2(steps) => unsafe { add_by_avx2(&mut sums, a, b, steps) },
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `available` has made this variant, on a CPU with AVX-512 and VNNI.
            Self::Vnni => sums = unsafe { crate::strips::tile_by_vnni::<true>(a, b) },
        }
        sums
    }
}

/// Sums of 16 bits stay in registers for so many `steps`, and are then added to those of 32.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn add_by_avx2(sums: &mut Tile<i32>, a: &[Quads], b: &[[[u8; 4]; STRIP]], steps: usize) {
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
    for (rows, widths, largest) in [(1, [1, 2], 1), (83, [701, 6], 2), (70, [40, 531], 32)] {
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
        for tiler in Tiler::available(largest) {
            let mut got = faer::Mat::zeros(rows, rows);
            matrix.add_by(got.as_mut(), tiler);
            assert!(got == want);
        }
        let terms: Vec<_> = (0..rows).map(|i| vec![(0, 0.3), (i % widths[0], -1.7)]).collect();
        let mut got = faer::Mat::zeros(rows, rows);
        matrix.add_combinations(got.as_mut(), &terms);
        let sum = |i, j: usize| terms[j].iter().map(|&(k, by)| by * f64::from(entry(i, k))).sum();
        assert!((got - faer::Mat::<f64>::from_fn(rows, rows, sum)).norm_max() < 1e-13);
    }
}
