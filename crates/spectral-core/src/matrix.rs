//! An X that is read a panel at a time.

use std::fmt;
use std::ops::Range;

use faer::MatRef;

use crate::Result;
use spectral_linalg::{prefetch, vectorised};

/// An X that is not an array of `f64` in memory: a narrower type, a packed format, or a file.
///
/// Tall data is read some hundreds of whole rows at a time, and wide data some hundreds of whole
/// columns at a time, from several threads at once.
pub trait Matrix: Sync {
    /// The number of rows.
    fn nrows(&self) -> usize;

    /// The number of columns.
    fn ncols(&self) -> usize;

    /// Writes some `columns` of some `rows` to `out`, one row after another.
    ///
    /// Neither is empty, both are in range, and `out` has room for exactly that. Rows may come in
    /// any order, and may repeat. A failure is returned as [`Error::Source`](crate::Error::Source).
    fn read(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()>;

    /// Whether memory could hold the whole matrix as `f64`. Only ill-conditioned wide data is
    /// ever copied whole, and only if this allows it.
    fn fits_in_memory(&self) -> bool {
        self.nrows().saturating_mul(self.ncols()) <= 1 << 20
    }
}

impl Matrix for MatRef<'_, f32> {
    fn nrows(&self) -> usize {
        MatRef::nrows(self)
    }

    fn ncols(&self) -> usize {
        MatRef::ncols(self)
    }

    fn read(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        let origin = vec![0.0; columns.len()];
        gather(self.get(.., columns), rows, &origin, out);
        Ok(())
    }

    fn fits_in_memory(&self) -> bool {
        true
    }
}

/// Where values come from. Every read of X goes through [`read`](Self::read).
#[derive(Clone)]
pub(crate) enum Values<'a> {
    Array(MatRef<'a, f64>),
    Single(MatRef<'a, f32>),
    Matrix(&'a dyn Matrix),
}

impl Values<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Array(array) => array.shape(),
            Self::Single(array) => array.shape(),
            Self::Matrix(matrix) => (matrix.nrows(), matrix.ncols()),
        }
    }

    /// Whether memory could hold a copy.
    pub fn fits_in_memory(&self) -> bool {
        match self {
            Self::Array(_) | Self::Single(_) => true,
            Self::Matrix(matrix) => matrix.fits_in_memory(),
        }
    }

    /// Writes some rows, less `origin`, to `out`. The columns start at `first`, and there is one
    /// for each value of the origin.
    pub fn read(
        &self,
        rows: &[usize],
        first: usize,
        origin: &[f64],
        out: &mut [f64],
    ) -> Result<()> {
        match self {
            _ if out.is_empty() => {}
            Self::Array(array) => gather(array.subcols(first, origin.len()), rows, origin, out),
            Self::Single(array) => gather(array.subcols(first, origin.len()), rows, origin, out),
            Self::Matrix(matrix) => {
                matrix.read(rows, first..first + origin.len(), out)?;
                subtract(origin, out);
            }
        }
        Ok(())
    }

    /// Writes some `columns` of some rows to `out`, less the row at `position` among them, which
    /// is returned.
    pub fn read_about(
        &self,
        rows: &[usize],
        columns: Range<usize>,
        position: usize,
        out: &mut [f64],
    ) -> Result<Vec<f64>> {
        let mut origin = vec![0.0; columns.len()];
        if let Self::Matrix(_) = self {
            // One row of a file that is stored by columns costs as much to read as all of them.
            self.read(rows, columns.start, &origin, out)?;
            origin.copy_from_slice(&out[position * columns.len()..][..columns.len()]);
            subtract(&origin, out);
        } else {
            self.read(
                &rows[position..=position],
                columns.start,
                &origin,
                &mut out[..columns.len()],
            )?;
            origin.copy_from_slice(&out[..columns.len()]);
            self.read(rows, columns.start, &origin, out)?;
        }
        Ok(origin)
    }
}

impl fmt::Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(array) => array.fmt(f),
            Self::Single(array) => array.fmt(f),
            Self::Matrix(_) => f.debug_tuple("Matrix").field(&self.shape()).finish(),
        }
    }
}

fn subtract(origin: &[f64], rows: &mut [f64]) {
    if origin.iter().any(|&value| value != 0.0) {
        for row in rows.chunks_exact_mut(origin.len()) {
            row.iter_mut().zip(origin).for_each(|(x, origin)| *x -= origin);
        }
    }
}

/// Writes some rows of an array of any layout, less `origin`, one after another.
fn gather<T: Copy + Into<f64>>(
    source: MatRef<'_, T>,
    rows: &[usize],
    origin: &[f64],
    out: &mut [f64],
) {
    let width = origin.len().max(1);
    if let Some(source) = source.try_as_row_major() {
        return vectorised(
            #[inline(always)]
            || {
                for (at, (out, &row)) in out.chunks_exact_mut(width).zip(rows).enumerate() {
                    // Part of a row is too short a run for the CPU to fetch it ahead by itself.
                    if let Some(&later) = rows.get(at + 2).filter(|_| width <= 512) {
                        let later = source.row(later).as_slice();
                        (0..width).step_by(64 / size_of::<T>()).for_each(|j| prefetch(later, j));
                    }
                    let values = source.row(row).as_slice().iter().zip(origin);
                    out.iter_mut().zip(values).for_each(|(out, (&x, at))| *out = x.into() - at);
                }
            },
        );
    }
    // Eight columns at a time: reads run down the columns, and each write fills a cache line.
    for (strip, origin) in origin.chunks(8).enumerate() {
        let source = source.subcols(8 * strip, origin.len());
        for (out, &row) in out.chunks_exact_mut(width).zip(rows) {
            let values = source.row(row).iter().zip(origin);
            out[8 * strip..]
                .iter_mut()
                .zip(values)
                .for_each(|(out, (&x, at))| *out = x.into() - at);
        }
    }
}
