//! Weighted rows of X and Y: in memory, or replayed in blocks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use faer::MatRef;

use crate::{Error, Result};

/// A replayable source of rows. [`Data`] in memory is one, and a file is another.
pub trait Rows: Sync {
    /// The size of the whole source.
    fn shape(&self) -> Shape;

    /// Gives every row to `visit`, in order, in blocks. Each call must give the same rows.
    ///
    /// Blocks of several megabytes keep all threads busy. A failure of the source's own is
    /// returned as [`Error::Source`].
    fn scan(&self, visit: &mut dyn FnMut(&Data<'_>) -> Result<()>) -> Result<()>;

    /// All the rows at once, if they are in memory. Wide data needs this.
    fn in_memory(&self) -> Option<Data<'_>> {
        None
    }
}

/// The size of a source of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// Rows, those of weight zero included.
    pub rows: usize,
    /// Columns of X.
    pub features: usize,
    /// Columns of Y.
    pub targets: usize,
    /// Whether blocks carry weights.
    pub weighted: bool,
    /// Whether blocks carry groups.
    pub grouped: bool,
}

impl Shape {
    /// A shape with no weights and no groups.
    pub fn new(rows: usize, features: usize, targets: usize) -> Self {
        Self { rows, features, targets, weighted: false, grouped: false }
    }

    /// Says whether blocks carry weights.
    pub fn with_weights(self, weighted: bool) -> Self {
        Self { weighted, ..self }
    }

    /// Says whether blocks carry groups.
    pub fn with_groups(self, grouped: bool) -> Self {
        Self { grouped, ..self }
    }
}

/// A view of rows in memory, in any layout: X, Y, and optionally weights and group labels.
///
/// Rows of weight zero are left out. Values are checked to be finite when they are first read.
#[derive(Clone, Debug)]
pub struct Data<'a> {
    x: MatRef<'a, f64>,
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
        Error::check_length("responses", y.nrows(), "rows", x.nrows())?;
        Ok(Self { x, y, weights: None, groups: None, kept: None, first_row: 0, stop: None })
    }

    /// Gives each row a weight, which must be finite and not negative.
    pub fn with_weights(self, weights: &'a [f64]) -> Result<Self> {
        Error::check_length("weights", weights.len(), "rows", self.x.nrows())?;
        if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
            return Err(Error::Weight { row: self.first_row + row, value: weights[row] });
        }
        let data = Self { weights: Some(weights), ..self };
        Ok(if weights.contains(&0.0) { data.filter(|row| weights[row] > 0.0) } else { data })
    }

    /// Labels each row with its group. Only equality of labels matters.
    pub fn with_groups(self, groups: &'a [u64]) -> Result<Self> {
        Error::check_length("group labels", groups.len(), "rows", self.x.nrows())?;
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

    pub(crate) fn check_stop(&self) -> Result<()> {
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
        if let Some(row) = rows.iter().find(|&&row| row >= self.x.nrows()) {
            return Err(Error::setting("a row index", row, format!("below {}", self.x.nrows())));
        }
        let kept = rows.iter().copied().filter(|&row| self.weight(row) > 0.0).collect();
        Ok(Self { kept: Some(kept), ..self.clone() })
    }

    /// The same rows with one target only. `None` if there is no such target.
    pub fn target(&self, target: usize) -> Option<Self> {
        (target < self.y.ncols()).then(|| Self { y: self.y.subcols(target, 1), ..self.clone() })
    }

    /// The same rows with no column of X, for a design that is held elsewhere.
    pub fn without_features(&self) -> Self {
        Self { x: self.x.subcols(0, 0), ..self.clone() }
    }

    /// The whole of X, rows that are left out included.
    pub fn x(&self) -> MatRef<'a, f64> {
        self.x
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
        self.kept.as_ref().map_or(self.x.nrows(), |kept| kept.len())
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
        if self.x.is_all_finite() && self.y.is_all_finite() {
            return Ok(());
        }
        self.indices().try_for_each(|row| {
            Error::check_row("X", self.x, row, self.first_row)?;
            Error::check_row("y", self.y, row, self.first_row)
        })
    }
}

impl Rows for Data<'_> {
    fn shape(&self) -> Shape {
        Shape::new(self.x.nrows(), self.x.ncols(), self.y.ncols())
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
