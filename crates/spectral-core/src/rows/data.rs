//! A view of weighted rows.

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use faer::{Mat, MatRef};

use super::{Rows, Shape};
use crate::matrix::Values;
use crate::{Error, Matrix, Result};

/// The values of X that are copied at a time where any number would do.
const PIECE: usize = 1 << 18;

/// A view of rows in memory, in any layout: X, Y, and optionally weights and group labels.
///
/// Rows of weight zero are left out. Values are checked to be finite when they are first read.
#[derive(Clone, Debug)]
pub struct Data<'a> {
    x: Values<'a>,
    y: MatRef<'a, f64>,
    weights: Option<&'a [f64]>,
    groups: Option<&'a [u64]>,
    /// The rows in use; all of them if `None`.
    kept: Option<Arc<[usize]>>,
    first_row: usize,
    stop: Option<&'a AtomicBool>,
}

impl<'a> Data<'a> {
    /// Rows of `x` with their responses `y`, one column a target.
    pub fn new(x: MatRef<'a, f64>, y: MatRef<'a, f64>) -> Result<Self> {
        Self::from_values(Values::Array(x), y)
    }

    /// The same for an X that is read a panel at a time.
    pub fn from_matrix(x: &'a dyn Matrix, y: MatRef<'a, f64>) -> Result<Self> {
        Self::from_values(Values::Matrix(AssertUnwindSafe(x)), y)
    }

    fn from_values(x: Values<'a>, y: MatRef<'a, f64>) -> Result<Self> {
        Error::check_length("responses", y.nrows(), "rows", x.shape().0)?;
        Ok(Self { x, y, weights: None, groups: None, kept: None, first_row: 0, stop: None })
    }

    /// The same rows with other responses.
    pub fn with_responses(self, y: MatRef<'a, f64>) -> Result<Self> {
        Error::check_length("responses", y.nrows(), "rows", self.total_rows())?;
        Ok(Self { y, ..self })
    }

    /// Gives each row a weight, which must be finite and not negative.
    pub fn with_weights(self, weights: &'a [f64]) -> Result<Self> {
        Error::check_length("weights", weights.len(), "rows", self.total_rows())?;
        if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            return Err(Error::Weight { row: self.first_row + row, value: weights[row] });
        }
        let data = Self { weights: Some(weights), ..self };
        Ok(if weights.contains(&0.0) { data.filter(|row| weights[row] > 0.0) } else { data })
    }

    /// Labels each row with its group. Only equality of labels matters.
    pub fn with_groups(self, groups: &'a [u64]) -> Result<Self> {
        Error::check_length("group labels", groups.len(), "rows", self.total_rows())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Says where this block starts in its source, so that messages give the right row.
    pub fn starting_at(self, first_row: usize) -> Self {
        Self { first_row, ..self }
    }

    /// Makes long work on these rows end with [`Error::Interrupted`] once `stop` is set.
    pub fn with_stop(self, stop: &'a AtomicBool) -> Self {
        Self { stop: Some(stop), ..self }
    }

    #[doc(hidden)]
    pub fn check_stop(&self) -> Result<()> {
        match self.stop {
            Some(stop) if stop.load(Ordering::Relaxed) => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// Keeps the rows in use whose index in [`x`](Self::x) passes `keep`, without copying them.
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        Self { kept: Some(self.indices().filter(|&row| keep(row)).collect()), ..self.clone() }
    }

    /// Uses the given rows of [`x`](Self::x), in that order and with any repeats, but for those
    /// of weight zero.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        self.check_indices(rows)?;
        let kept = rows.iter().copied().filter(|&row| self.weight(row) > 0.0).collect();
        Ok(Self { kept: Some(kept), ..self.clone() })
    }

    /// The same rows with one target only. `None` if there is no such target.
    pub fn target(&self, target: usize) -> Option<Self> {
        (target < self.y.ncols()).then(|| Self { y: self.y.subcols(target, 1), ..self.clone() })
    }

    /// The same rows with other columns, such as features that were made of these.
    ///
    /// # Panics
    /// If `x` has another number of rows than the whole of X.
    #[doc(hidden)]
    pub fn with_x(&self, x: MatRef<'a, f64>) -> Self {
        assert_eq!(x.nrows(), self.total_rows());
        Self { x: Values::Array(x), ..self.clone() }
    }

    /// The same rows with no column of X, for a design that is held elsewhere.
    pub fn without_features(&self) -> Self {
        Self { x: Values::Array(self.y.subcols(0, 0)), ..self.clone() }
    }

    /// The whole of X, rows that are left out included. It has no columns if X is a [`Matrix`];
    /// [`features`](Self::features) and [`copy`](Self::copy) serve for any X.
    pub fn x(&self) -> MatRef<'a, f64> {
        self.array().unwrap_or_else(|| self.y.subcols(0, 0))
    }

    /// The whole of X, unless it is a [`Matrix`].
    pub fn array(&self) -> Option<MatRef<'a, f64>> {
        match self.x {
            Values::Array(array) => Some(array),
            Values::Matrix(_) => None,
        }
    }

    pub(crate) fn values(&self) -> &Values<'a> {
        &self.x
    }

    /// The number of columns of X.
    pub fn features(&self) -> usize {
        self.x.shape().1
    }

    /// The number of rows of X, those that are left out included.
    pub fn total_rows(&self) -> usize {
        self.y.nrows()
    }

    /// Writes some `columns` of some `rows` of the whole of X to `out`, one row after another.
    pub fn read(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.check_indices(rows)?;
        if columns.end > self.features() {
            let expected = format!("below {}", self.features());
            return Err(Error::setting("a column index", columns.end - 1, expected));
        }
        Error::check_length("places", out.len(), "values", rows.len() * columns.len())?;
        self.x.read(rows, columns.start, &vec![0.0; columns.len()], out)
    }

    /// A copy of some `columns` of some `rows` of the whole of X.
    pub fn copy(&self, rows: &[usize], columns: Range<usize>) -> Result<Mat<f64>> {
        let (mut copy, mut piece) = (Mat::zeros(rows.len(), columns.len()), Vec::new());
        let step = (PIECE / rows.len().max(1)).max(8);
        for start in columns.clone().step_by(step) {
            let width = step.min(columns.end - start);
            piece.resize(rows.len() * width, 0.0);
            self.read(rows, start..start + width, &mut piece)?;
            let piece = MatRef::from_row_major_slice(&piece, rows.len(), width);
            copy.as_mut().subcols_mut(start - columns.start, width).copy_from(piece);
        }
        Ok(copy)
    }

    fn check_indices(&self, rows: &[usize]) -> Result<()> {
        let count = self.total_rows();
        match rows.iter().find(|&&row| row >= count) {
            Some(row) => Err(Error::setting("a row index", row, format!("below {count}"))),
            None => Ok(()),
        }
    }

    /// The whole of Y, rows that are left out included.
    pub fn y(&self) -> MatRef<'a, f64> {
        self.y
    }

    /// The weight of each row of [`x`](Self::x), if any were given.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// The group of each row of [`x`](Self::x), if any were given.
    pub fn groups(&self) -> Option<&'a [u64]> {
        self.groups
    }

    /// The weight of a row of [`x`](Self::x): 1 if none were given, and 0 past the end.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights.get(row).copied().unwrap_or(0.0))
    }

    /// How many rows are in use.
    pub fn len(&self) -> usize {
        self.kept.as_ref().map_or(self.total_rows(), |kept| kept.len())
    }

    /// Whether no row is in use.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The index in [`x`](Self::x) of each row in use.
    pub fn indices(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        (0..self.len()).map(|position| self.index(position))
    }

    pub(crate) fn index(&self, position: usize) -> usize {
        self.kept.as_ref().map_or(position, |kept| kept[position])
    }

    /// Checks that the rows in use are finite, and names the first value that is not.
    pub fn check_finite(&self) -> Result<()> {
        if self.array().is_none() {
            self.check_matrix()?;
        }
        if self.x().is_all_finite() && self.y.is_all_finite() {
            return Ok(());
        }
        self.indices().try_for_each(|row| {
            Error::check_row("X", self.x(), row, self.first_row)?;
            Error::check_row("y", self.y, row, self.first_row)
        })
    }

    fn check_matrix(&self) -> Result<()> {
        let (rows, mut piece) = (self.indices().collect::<Vec<_>>(), Vec::new());
        for rows in rows.chunks(PIECE / 256) {
            for start in (0..self.features()).step_by(256) {
                let width = (self.features() - start).min(256);
                piece.resize(rows.len() * width, 0.0);
                self.read(rows, start..start + width, &mut piece)?;
                if let Some(at) = piece.iter().position(|value| !value.is_finite()) {
                    let (row, column) = (self.first_row + rows[at / width], start + at % width);
                    return Err(Error::NotFinite { what: "X", row, column, value: piece[at] });
                }
            }
        }
        Ok(())
    }
}

impl Rows for Data<'_> {
    fn shape(&self) -> Shape {
        Shape::new(self.total_rows(), self.features(), self.y.ncols())
            .with_weights(self.weights.is_some())
            .with_groups(self.groups.is_some())
    }

    fn scan(&self, visit: &mut dyn FnMut(&Data<'_>) -> Result<()>) -> Result<()> {
        visit(self)
    }

    fn in_memory(&self) -> Option<Data<'_>> {
        Some(self.clone())
    }
}
