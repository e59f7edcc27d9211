//! Designs that are known by their products.

mod compressed;
mod dense;
mod moments;
mod prepared;
mod sparse;

pub use dense::Diagonal;
pub use moments::Moments;
pub use prepared::{Preparation, Prepared, Target};
use rayon::prelude::*;
pub use sparse::Sparse;

use crate::{Error, Result};

/// A design X, known by its products. Only the first four methods need writing.
///
/// It is implemented for [`Mat`](crate::Mat), [`MatRef`](crate::MatRef), [`Sparse`], [`Diagonal`]
/// and [`Prepared`]. Their products refuse slices of the wrong length, and have the same bits on
/// any number of threads.
pub trait Operator: Sync {
    /// The number of rows.
    fn rows(&self) -> usize;

    /// The number of columns.
    fn columns(&self) -> usize;

    /// Overwrites `out` with Xv.
    fn apply(&self, v: &[f64], out: &mut [f64]) -> Result<()>;

    /// Overwrites `out` with Xᵀu.
    fn apply_transpose(&self, u: &[f64], out: &mut [f64]) -> Result<()>;

    /// Overwrites `out` with XV, where V has `width` columns. Both are stored row by row.
    fn apply_block(&self, width: usize, v: &[f64], out: &mut [f64]) -> Result<()> {
        check_block(self, width, v, out)?;
        one_by_one(width, v, out, &|v, out| self.apply(v, out))
    }

    /// Overwrites `out` with XᵀU, where U has `width` columns. Both are stored row by row.
    fn apply_transpose_block(&self, width: usize, u: &[f64], out: &mut [f64]) -> Result<()> {
        check_block(self, width, out, u)?;
        one_by_one(width, u, out, &|u, out| self.apply_transpose(u, out))
    }

    /// One column of X. By default it costs a product.
    fn column(&self, index: usize) -> Result<Vec<f64>> {
        check_column(self, index)?;
        let (mut unit, mut out) = (vec![0.0; self.columns()], vec![0.0; self.rows()]);
        unit[index] = 1.0;
        self.apply(&unit, &mut out)?;
        Ok(out)
    }

    /// Each column's mean and spread under these row weights; without `centre`, 0 and its root
    /// mean square. By default it reads every [`column`](Self::column).
    fn moments(&self, weights: &[f64], centre: bool) -> Result<Vec<Moments>> {
        moments::total_weight(weights, self.rows())?;
        let measure = |index| Moments::of_column("X", index, &self.column(index)?, weights, centre);
        let each: Vec<_> = (0..self.columns()).into_par_iter().map(measure).collect();
        each.into_iter().collect()
    }
}

/// Checks a block with a row for each column of X, and one with a row for each row.
pub(crate) fn check_block<X: Operator + ?Sized>(
    x: &X,
    width: usize,
    v: &[f64],
    u: &[f64],
) -> Result<()> {
    if width == 0 {
        return Err(Error::setting("the width of a block", width, "at least 1"));
    }
    Error::check_length("values", v.len(), "for the columns", x.columns().saturating_mul(width))?;
    Error::check_length("values", u.len(), "for the rows", x.rows().saturating_mul(width))
}

fn check_column<X: Operator + ?Sized>(x: &X, index: usize) -> Result<()> {
    if index < x.columns() {
        return Ok(());
    }
    Err(Error::setting("a column index", index, format!("below {}", x.columns())))
}

type Product<'a> = &'a dyn Fn(&[f64], &mut [f64]) -> Result<()>;

fn one_by_one(width: usize, block: &[f64], out: &mut [f64], product: Product<'_>) -> Result<()> {
    let mut result = vec![0.0; out.len() / width];
    for lane in 0..width {
        let vector: Vec<_> = block.chunks_exact(width).map(|row| row[lane]).collect();
        product(&vector, &mut result)?;
        out.chunks_exact_mut(width).zip(&result).for_each(|(row, value)| row[lane] = *value);
    }
    Ok(())
}
