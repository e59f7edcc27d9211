//! Products of a panel that has many columns of mostly zeros, as the indicators of categories are.
//!
//! Centring and weighting turn the zeros of column j into cⱼ√w. So the panel is its other columns,
//! plus √w cᵀ, plus a sparse S. Only the other columns and √w need a matrix product.

use faer::{Mat, MatMut};

use super::{Moments, Panel, runs};
use spectral_linalg::{add_gram, add_product, mirror, vectorised};

/// Splitting costs as much as the products of so many columns.
const COST: usize = 56;

/// So does each entry in a row of S.
const ENTRY_COST: usize = 4;

/// A column is sparse if at most one entry in so many is not zero.
const SPARSITY: usize = 8;

/// So many rows show whether zeros are common.
const PROBED: usize = 4;

pub(crate) struct Split {
    /// The columns that are not sparse, and then √w. Each row of the panel is a column here.
    dense: Mat<f64>,
    /// The place of each column among those, unless it is sparse.
    places: Vec<Option<usize>>,
    /// c, which is zero for the columns that are not sparse.
    zeros: Vec<f64>,
    /// For each row of S, the column and the value of each entry.
    entries: Vec<Vec<(usize, f64)>>,
}

impl Split {
    /// For a `panel` that these `moments` have centred, unless too few of its columns are sparse.
    /// Any rows past the `weights` may hold anything.
    pub fn new(panel: &Panel, moments: &Moments, weights: &[f64]) -> Option<Self> {
        let (width, rows) = (moments.len(), panel.view().nrows());
        if width < COST || rows < 8 * PROBED {
            return None;
        }
        let mut zeros: Vec<_> =
            (0..width).map(|j| -moments.origin[j] - moments.offset[j]).collect();
        let roots = || weights.iter().map(|weight| weight.sqrt()).chain(std::iter::repeat(0.0));
        let sparse_among = |seen: usize, most: usize| {
            let others = others(panel.rows().zip(roots()).take(seen), &zeros);
            let count = |j: usize| {
                others[j..]
                    .iter()
                    .step_by(width)
                    .map(|own| own.count_ones() as usize)
                    .sum::<usize>()
            };
            // A mean beyond the spread, as uneven weights can leave it, would cancel.
            let is_sparse = |&j: &usize| count(j) <= most && zeros[j].abs() <= moments.spread(j);
            let sparse: Vec<_> = (0..width).filter(is_sparse).collect();
            let entries = sparse.iter().map(|&j| count(j)).sum::<usize>() / rows;
            (sparse.len() >= COST.max(width / 8) + ENTRY_COST * entries).then_some((sparse, others))
        };
        sparse_among(PROBED, 1)?;
        let (sparse, others) = sparse_among(rows, rows / SPARSITY)?;
        let kept: Vec<_> = (0..width).filter(|j| sparse.binary_search(j).is_err()).collect();
        let (mut dense, runs) = (Mat::zeros(kept.len() + 1, rows), runs(&kept).collect::<Vec<_>>());
        for (i, (row, root)) in panel.rows().zip(roots()).enumerate() {
            let mut out = dense.col_as_slice_mut(i);
            for run in &runs {
                out.split_off_mut(..run.len())?.copy_from_slice(&row[run.clone()]);
            }
            out[0] = root;
        }
        let mut entries: Vec<_> = (0..rows).map(|_| Vec::with_capacity(8)).collect();
        for &j in &sparse {
            for (first, mut bits) in
                (0..).step_by(64).zip(others[j..].iter().copied().step_by(width))
            {
                while bits != 0 {
                    let i = first + bits.trailing_zeros() as usize;
                    entries[i].push((j, panel.view()[(i, j)] - zeros[j] * dense[(kept.len(), i)]));
                    bits &= bits - 1;
                }
            }
        }
        let mut places = vec![None; width];
        kept.iter().enumerate().for_each(|(place, &j)| (places[j], zeros[j]) = (Some(place), 0.0));
        Some(Self { dense, places, zeros, entries })
    }

    /// Adds XᵀX to the lower triangle of `gram`.
    pub fn add_gram(&self, mut gram: MatMut<'_, f64>) {
        let (width, last) = (self.places.len(), self.dense.nrows() - 1);
        let mut own = Mat::zeros(last + 1, last + 1);
        add_gram(own.as_mut(), self.dense.transpose());
        mirror(own.as_mut());
        // The products of the dense columns with S, and then with all of X.
        let mut cross = Mat::zeros(last + 1, width);
        for (i, row) in self.entries.iter().enumerate() {
            for (at, &(j, by)) in row.iter().enumerate() {
                add(cross.col_as_slice_mut(j), self.dense.col_as_slice(i), by);
                row[at..].iter().for_each(|&(other, value)| gram[(other, j)] += value * by);
            }
        }
        let with_roots: Vec<_> = cross.row(last).iter().copied().collect();
        for j in 0..width {
            let (from, by) = self.source(j);
            add(cross.col_as_slice_mut(j), own.col_as_slice(from), by);
        }
        for run in (0..width)
            .collect::<Vec<_>>()
            .chunk_by(|&i, &j| self.places[i].is_some() == self.places[j].is_some())
        {
            let end = run[0] + run.len();
            for j in 0..end {
                let (first, own) = (j.max(run[0]), cross.col_as_slice(j));
                let out = gram
                    .as_mut()
                    .get_mut(first..end, j)
                    .try_as_col_major_mut()
                    .expect("it is so")
                    .as_slice_mut();
                match (self.places[first], self.places[j]) {
                    (Some(place), _) => add(out, &own[place..], 1.0),
                    (None, Some(place)) => {
                        (first..).zip(out).for_each(|(i, out)| *out += cross[(place, i)])
                    }
                    (None, None) => {
                        add(out, &self.zeros[first..], own[last]);
                        add(out, &with_roots[first..], self.zeros[j]);
                    }
                }
            }
        }
    }

    /// The dense column that column j has a multiple of, and that multiple.
    fn source(&self, j: usize) -> (usize, f64) {
        self.places[j].map_or((self.dense.nrows() - 1, self.zeros[j]), |place| (place, 1.0))
    }

    /// Writes X times a matrix to `out`, given that matrix's `transposed` copy.
    pub fn multiply_into(&self, mut out: MatMut<'_, f64>, transposed: &Mat<f64>) {
        let mut right = Mat::zeros(transposed.nrows(), self.dense.nrows());
        for j in 0..self.places.len() {
            let (to, by) = self.source(j);
            add(right.col_as_slice_mut(to), transposed.col_as_slice(j), by);
        }
        // A few rows at a time are summed where they lie side by side, and stay in the cache.
        let mut sums = Mat::zeros(transposed.nrows(), 8);
        for (first, rows) in (0..).step_by(8).zip(self.entries.chunks(8)) {
            sums.as_mut().fill(0.0);
            for (i, row) in rows.iter().enumerate() {
                row.iter().for_each(|&(j, by)| {
                    add(sums.col_as_slice_mut(i), transposed.col_as_slice(j), by)
                });
            }
            out.as_mut()
                .subrows_mut(first, rows.len())
                .copy_from(sums.subcols(0, rows.len()).transpose());
        }
        add_product(out, self.dense.transpose(), right.as_ref().transpose(), 1.0);
    }
}

/// For each 64 `rows` and then each column, a bit for each row whose entry is not c√w.
fn others<'p>(rows: impl Iterator<Item = (&'p [f64], f64)>, zeros: &[f64]) -> Vec<u64> {
    let mut all = Vec::new();
    vectorised(
        #[inline(always)]
        || {
            for (i, (row, root)) in rows.enumerate() {
                all.resize((i / 64 + 1) * zeros.len(), 0);
                let pairs = all[i / 64 * zeros.len()..].iter_mut().zip(row.iter().zip(zeros));
                pairs.for_each(|(bits, (x, c))| *bits |= u64::from(*x != c * root) << (i % 64));
            }
        },
    );
    all
}

/// `out += factor · values`.
fn add(out: &mut [f64], values: &[f64], factor: f64) {
    vectorised(
        #[inline(always)]
        || out.iter_mut().zip(values).for_each(|(out, value)| *out += value * factor),
    );
}
