//! A view of weighted rows.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use faer::{Mat, MatRef};

use super::{Rows, Shape};
use crate::matrix::Values;
use crate::{Error, Matrix, Result};
use spectral_linalg::Stop;

/// The values of X that are copied at a time where any number would do.
const PIECE: usize = 1 << 18;

/// A view of rows in memory, in any layout: X, Y, and optionally weights and group labels.
///
/// Rows of weight zero are left out. Values are checked to be finite when they are first read.
#[derive(Clone, Debug)]
pub struct Data<'a> {
    x: Values<'a>,
    y: MatRef<'a, f64>,
    /// Stands in for `y`, which then has no columns.
    single_y: Option<MatRef<'a, f32>>,
    weights: Option<&'a [f64]>,
    groups: Option<&'a [u64]>,
    /// The rows in use; all of them if `None`.
    kept: Option<Arc<[usize]>>,
    pub(super) first_row: usize,
    stop: Option<&'a AtomicBool>,
}

impl<'a> Data<'a> {
    /// Rows of `x` with their responses `y`, one column a target.
    pub fn new(x: MatRef<'a, f64>, y: MatRef<'a, f64>) -> Result<Self> {
        Self::from_values(Values::Array(x), y)
    }

    /// The same for an X in single precision, which is widened a panel at a time.
    pub fn from_single(x: MatRef<'a, f32>, y: MatRef<'a, f64>) -> Result<Self> {
        Self::from_values(Values::Single(x), y)
    }

    /// The same for an X that is read a panel at a time.
    pub fn from_matrix(x: &'a dyn Matrix, y: MatRef<'a, f64>) -> Result<Self> {
        Self::from_values(Values::Matrix(x), y)
    }

    fn from_values(x: Values<'a>, y: MatRef<'a, f64>) -> Result<Self> {
        Error::check_length("responses", y.nrows(), "rows", x.shape().0)?;
        let (weights, groups) = (None, None);
        Ok(Self { x, y, single_y: None, weights, groups, kept: None, first_row: 0, stop: None })
    }

    /// The same rows with other responses.
    pub fn with_responses(self, y: MatRef<'a, f64>) -> Result<Self> {
        Error::check_length("responses", y.nrows(), "rows", self.total_rows())?;
        Ok(Self { y, single_y: None, ..self })
    }

    /// The same rows with responses in single precision. [`y`](Self::y) then has no columns, and
    /// [`response`](Self::response) reads them.
    pub fn with_single_responses(self, y: MatRef<'a, f32>) -> Result<Self> {
        Error::check_length("responses", y.nrows(), "rows", self.total_rows())?;
        Ok(Self { y: self.y.subcols(0, 0), single_y: Some(y), ..self })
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

    pub(crate) fn stop(&self) -> Stop<'a> {
        Stop(self.stop)
    }

    /// [`Error::Interrupted`] once the flag of [`with_stop`](Self::with_stop) is set.
    pub fn check_stop(&self) -> Result<()> {
        Ok(self.stop().check()?)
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
        (target < self.targets()).then(|| self.with_targets(target..target + 1))
    }

    pub(crate) fn with_targets(&self, targets: Range<usize>) -> Self {
        match self.single_y {
            Some(y) => Self { single_y: Some(y.get(.., targets)), ..self.clone() },
            None => Self { y: self.y.get(.., targets), ..self.clone() },
        }
    }

    /// The rows of weight zero, with no weights.
    pub fn weightless(&self) -> Self {
        let rows = (0..self.total_rows()).filter(|&row| self.weight(row) == 0.0);
        Self { kept: Some(rows.collect()), weights: None, ..self.clone() }
    }

    /// The same rows with other columns, such as features that were made of these.
    ///
    /// # Panics
    /// If `x` has another number of rows than the whole of X.
    pub fn with_x(&self, x: MatRef<'a, f64>) -> Self {
        assert_eq!(x.nrows(), self.total_rows());
        Self { x: Values::Array(x), ..self.clone() }
    }

    /// The same rows with no column of X, for a design that is held elsewhere.
    pub fn without_features(&self) -> Self {
        Self { x: Values::Array(self.y.subcols(0, 0)), ..self.clone() }
    }

    /// The whole of X, rows that are left out included. It has no columns unless X is an array of
    /// `f64`; [`features`](Self::features) and [`copy`](Self::copy) serve for any X.
    pub fn x(&self) -> MatRef<'a, f64> {
        self.array().unwrap_or_else(|| self.y.subcols(0, 0))
    }

    /// The whole of X, if it is an array of `f64`.
    pub fn array(&self) -> Option<MatRef<'a, f64>> {
        match self.x {
            Values::Array(array) => Some(array),
            Values::Single(_) | Values::Matrix(_) => None,
        }
    }

    /// Whether both X and Y came in single precision.
    pub fn is_single(&self) -> bool {
        self.has_single_x() && self.single_y.is_some()
    }

    /// Whether X came in single precision.
    pub fn has_single_x(&self) -> bool {
        matches!(self.x, Values::Single(_))
    }

    /// Some columns of Y.
    pub(crate) fn responses(&self, targets: Range<usize>) -> Values<'a> {
        match self.single_y {
            Some(y) => Values::Single(y.get(.., targets)),
            None => Values::Array(self.y.get(.., targets)),
        }
    }

    /// One value of Y, in whichever precision it is held.
    pub fn response(&self, row: usize, target: usize) -> f64 {
        self.single_y.map_or_else(|| self.y[(row, target)], |y| y[(row, target)].into())
    }

    /// The number of columns of Y.
    pub fn targets(&self) -> usize {
        self.single_y.map_or(self.y.ncols(), |y| y.ncols())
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

    /// All the columns of some `rows` of the whole of X, as a view of `buffer`. It is faster than a
    /// [`copy`](Self::copy), which lays them out by columns.
    pub fn view<'b>(&self, rows: &[usize], buffer: &'b mut Vec<f64>) -> Result<MatRef<'b, f64>> {
        buffer.resize(rows.len() * self.features(), 0.0);
        self.read(rows, 0..self.features(), buffer)?;
        Ok(MatRef::from_row_major_slice(buffer, rows.len(), self.features()))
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
}

impl Rows for Data<'_> {
    fn shape(&self) -> Shape {
        Shape::new(self.total_rows(), self.features(), self.targets())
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
