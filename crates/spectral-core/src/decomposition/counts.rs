//! XXᵀ for columns of small whole numbers, such as markers and counts.
//!
//! Bytes are multiplied exactly, at several times the speed of `f64`. So such columns are multiplied
//! as they are, and their sum is centred and weighted afterwards. Each first loses the whole number
//! nearest to its mean, which leaves the centring little to cancel.
//!
//! A few entries may be anything else, as gaps that were filled with the mean are. With the bytes in
//! Z and those others in a sparse R, XXᵀ = ZZᵀ + S + Sᵀ, where S = (Z + R/2)Rᵀ.

use faer::Mat;
use rayon::prelude::*;
use spectral_linalg::{ByteMatrix, ROUNDER, centre_products, vectorised};

use super::pass::{Columns, Pass, TILE};
use crate::summary::{Moments, Panel};

/// With fewer rows, the products cost less than turning a tile into bytes.
const FEWEST_ROWS: usize = 200;

/// The columns that are gathered before they are multiplied.
const GATHERED: usize = 16 * TILE;

/// One entry in so many may be no byte. With more, products of `f64` would be as fast.
const SPARSITY: usize = 10;

pub(super) struct Counts<'p, 'a> {
    pass: &'p Pass<'a>,
    /// S so far, plus the lower triangle of ZZᵀ.
    sums: Option<Mat<f64>>,
    /// The columns of Z and the entries of R that are not yet in the sums.
    bytes: Option<ByteMatrix>,
    others: Vec<Entry>,
    /// Whether S has any entries.
    has_others: bool,
    /// The bytes and the other entries of the last tile that was seen, if it suited.
    seen: Option<(Vec<i8>, Vec<Entry>)>,
}

struct Entry {
    row: usize,
    column: usize,
    value: f64,
}

impl<'p, 'a> Counts<'p, 'a> {
    pub fn new(pass: &'p Pass<'a>) -> Self {
        Self { pass, sums: None, bytes: None, others: Vec::new(), has_others: false, seen: None }
    }

    /// Turns a tile into bytes, if it can. Its `panel` is centred and weighted, and nothing more.
    pub fn see(&mut self, moments: &Moments, panel: &mut Panel) {
        let (method, weights, width) = (&self.pass.method, &self.pass.chunk.weights, moments.len());
        self.seen = None;
        if weights.len() < FEWEST_ROWS || method.scale || method.emphasis.is_some() {
            return;
        }
        // What takes a centred value to a whole number, and the rounding that it may be off by.
        let (lifts, slacks): (Vec<_>, Vec<_>) = (0..width)
            .map(|j| {
                let lift = (moments.origin[j] - moments.mean(j).round()) + moments.offset[j];
                let size = moments.spread(j) * (weights.len() as f64).sqrt();
                (if size > 0.0 { lift } else { 0.0 }, 256.0 * f64::EPSILON * size.min(1.0))
            })
            .unzip();
        let (mut bytes, mut others) = (Vec::with_capacity(weights.len() * width), Vec::new());
        let mut own = vec![0; width];
        for (row, (values, weight)) in panel.rows_mut().zip(weights).enumerate() {
            let unweigh = weight.sqrt().recip();
            if !to_bytes(values, unweigh, (&lifts, &slacks), &mut own) {
                for (column, byte) in own.iter_mut().enumerate().filter(|own| *own.1 == i8::MIN) {
                    others.push(Entry {
                        row,
                        column,
                        value: values[column] * unweigh + lifts[column],
                    });
                    *byte = 0;
                }
                if others.len() * SPARSITY > (row + 32) * width {
                    return;
                }
            }
            bytes.extend_from_slice(&own);
        }
        self.seen = Some((bytes, others));
    }

    /// Takes in the tile that it has just seen, if that is used as it is, and says whether it has.
    pub fn take(&mut self, prepared: &Columns) -> bool {
        let as_it_is = |j: usize| prepared.factors[j] == 1.0 || prepared.moments.squares[j] == 0.0;
        // Deflation takes the fixed columns out of the sum, which must leave little to cancel too.
        let suits = prepared.are_mostly_free() && (0..prepared.factors.len()).all(as_it_is);
        let Some((tile, others)) = self.seen.take().filter(|_| suits) else { return false };
        let rows = self.pass.data.len();
        let bytes = self.bytes.get_or_insert_with(|| ByteMatrix::new(rows, GATHERED));
        let placed = |entry: Entry| Entry { column: bytes.columns() + entry.column, ..entry };
        self.others.extend(others.into_iter().map(placed));
        bytes.extend(&tile);
        if bytes.columns() + TILE > GATHERED {
            self.multiply();
        }
        true
    }

    fn multiply(&mut self) {
        let Some(bytes) = self.bytes.as_mut().filter(|own| own.columns() > 0) else { return };
        let rows = self.pass.data.len();
        let sums = self.sums.get_or_insert_with(|| Mat::zeros(rows, rows));
        bytes.add_row_products(sums.as_mut());
        if !self.others.is_empty() {
            self.has_others = true;
            let (mut by_row, mut by_column) = (vec![Vec::new(); rows], vec![Vec::new(); GATHERED]);
            for Entry { row, column, value } in self.others.drain(..) {
                by_row[row].push((column, value));
                by_column[column].push((row, value));
            }
            bytes.add_combinations(sums.as_mut(), &by_row);
            sums.par_col_iter_mut().zip(&by_row).enumerate().for_each(|(i, (mut out, terms))| {
                // RRᵀ is symmetric, so its lower triangle stands for both of its halves.
                for &(column, value) in terms {
                    let later = by_column[column].iter().rev().take_while(|other| other.0 >= i);
                    later.for_each(|&(row, other)| out[row] += value * other);
                }
            });
        }
        bytes.clear();
    }

    /// The lower triangle of the products of what it has taken, centred and weighted.
    pub fn finish(mut self) -> Option<Mat<f64>> {
        self.multiply();
        let (mut sums, weights) = (self.sums?, &self.pass.chunk.weights);
        let rows = sums.nrows();
        // Z is zero wherever R is not, so S has nothing on its diagonal but the half of RRᵀ.
        for first in (0..rows).step_by(16).filter(|_| self.has_others) {
            for i in first + 1..rows {
                for j in first..i.min(first + 16) {
                    sums[(i, j)] += std::mem::take(&mut sums[(j, i)]);
                }
            }
        }
        let per_weight = f64::from(self.pass.method.intercept) / weights.iter().sum::<f64>();
        let shares: Vec<_> = weights.iter().map(|weight| weight * per_weight).collect();
        let roots: Vec<_> = weights.iter().map(|weight| weight.sqrt()).collect();
        centre_products(&mut sums, &shares, &roots);
        Some(sums)
    }
}

/// Writes the whole number of each value, or `i8::MIN` where it has none. Says whether all have one.
fn to_bytes(values: &[f64], by: f64, (lifts, slacks): (&[f64], &[f64]), out: &mut [i8]) -> bool {
    vectorised(
        #[inline(always)]
        || {
            for ((out, value), (lift, slack)) in
                out.iter_mut().zip(values).zip(lifts.iter().zip(slacks))
            {
                let value = value * by + lift;
                let is_whole = ((value + ROUNDER - ROUNDER) - value).abs() <= *slack;
                let fits = is_whole & (value.abs() <= f64::from(ByteMatrix::LARGEST));
                *out = (if fits { value } else { f64::from(i8::MIN) } + ROUNDER).to_bits() as i8;
            }
            out.iter().fold(true, |all, &byte| all & (byte != i8::MIN))
        },
    )
}
