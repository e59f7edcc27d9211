//! A table of smooth filters as a few products of low rank.
//!
//! The rank that a path of filters needs grows with the range of σ². Most directions of a spectrum
//! lie in a narrow range, so bands of directions with a basis each cost about half as much as one
//! basis for all.

use std::ops::Range;

use spectral_core::{Mat, MatRef};
use spectral_linalg::{self as linalg, multiply};

/// Storing a number and reading it back takes as long as so many multiplications.
const STORING: usize = 16;

/// The rows of a table from `first` on, as `basis · mix`.
pub(super) struct Band {
    pub first: usize,
    pub basis: Mat<f64>,
    pub mix: Mat<f64>,
    /// The relative error that any entry may have.
    tolerance: f64,
}

impl Band {
    /// The multiplications for one row of data and one target. Each column of the basis also gives a
    /// product that is stored and then mixed, which runs at half the speed.
    pub fn cost(&self) -> usize {
        self.basis.ncols() * (self.basis.nrows() + STORING + 2 * self.mix.ncols())
    }

    /// The truncated SVD of lowest rank that reproduces every entry. Rows and columns are first
    /// brought to one size, or small entries would get no digits.
    pub fn new(table: MatRef<'_, f64>, rows: Range<usize>, tolerance: f64) -> Option<Self> {
        let (first, directions) = (rows.start, rows.len());
        let (values, filters) = (table.get(rows, ..), table.ncols());
        let size = |largest: f64| if largest > 0.0 { largest } else { 1.0 };
        let columns: Vec<_> = values.col_iter().map(|column| size(column.norm_max())).collect();
        let mut even = Mat::from_fn(directions, filters, |i, l| values[(i, l)] / columns[l]);
        let rows: Vec<_> = even.row_iter().map(|row| size(row.norm_max())).collect();
        linalg::scale_rows(&mut even, &rows.iter().map(|size| size.recip()).collect::<Vec<_>>());

        let v = linalg::svd(even.clone(), false).ok()?.v;
        let mut basis = multiply(even.as_ref(), v.as_ref());
        let mut left = even.clone();
        let rank = (1..=v.ncols()).find(|&rank| {
            let term = (basis.subcols(rank - 1, 1), v.subcols(rank - 1, 1).transpose());
            linalg::add_product(left.as_mut(), term.0, term.1, -1.0);
            // A zero entry is held to the error of an entry of size 1e-4.
            let fits = |(left, value): (&f64, &f64)| {
                left.abs() <= tolerance * if *value == 0.0 { 1e-4 } else { value.abs() }
            };
            (0..filters).all(|l| left.col_as_slice(l).iter().zip(even.col_as_slice(l)).all(fits))
        })?;
        basis.truncate(directions, rank);
        linalg::scale_rows(&mut basis, &rows);
        let mix = Mat::from_fn(rank, filters, |k, l| v[(l, k)] * columns[l]);
        Some(Self { first, basis, mix, tolerance })
    }

    /// Halves the band of `table` again and again, for as long as that lowers the cost.
    pub fn divide(self, table: MatRef<'_, f64>) -> Vec<Self> {
        let (size, half) = (self.basis.nrows(), self.basis.nrows() / 2);
        let halves = || {
            let strong = Self::new(table, self.first..self.first + half, self.tolerance)?;
            let weak = Self::new(table, self.first + half..self.first + size, self.tolerance)?;
            (strong.cost() + weak.cost() < self.cost()).then_some([strong, weak])
        };
        match (half >= table.ncols()).then(halves).flatten() {
            Some(halves) => halves.into_iter().flat_map(|band| band.divide(table)).collect(),
            None => vec![self],
        }
    }
}
