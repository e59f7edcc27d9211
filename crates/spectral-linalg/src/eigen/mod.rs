//! The symmetric eigenproblem: reflections make the matrix tridiagonal, and divide and conquer solves
//! that.
//!
//! Most of the remaining work is in forming the eigenvectors. So [`Eigen`] keeps them as the steps
//! that would form them, and applies those steps to the few vectors that a caller has.

mod divide;
mod merge;
mod reduce;
mod secular;
mod symmetric_product;

use divide::Tree;
use faer::{Mat, MatRef};
use reduce::Reduction;
pub use secular::secular_roots;

use super::scaling::normalise;
use crate::{Error, Result, Stop, Tridiagonal};

/// Eigenvalues, largest first, and eigenvectors of a symmetric matrix given by its lower
/// triangle. With `threaded`, the last bits depend on the number of threads.
pub fn eigen(lower: Mat<f64>, threaded: bool) -> Result<(Vec<f64>, Mat<f64>)> {
    eigen_until(lower, threaded, Stop::default())
}

/// [`eigen`], which ends early when it is told to `stop`.
pub fn eigen_until(
    lower: Mat<f64>,
    threaded: bool,
    stop: Stop<'_>,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let own = Eigen::new(lower, threaded, stop)?;
    let vectors = own.vectors(own.values.len(), stop)?;
    Ok((own.values, vectors))
}

/// The eigenvalues alone, largest first.
pub fn eigenvalues(lower: Mat<f64>, threaded: bool) -> Result<Vec<f64>> {
    Ok(Eigen::new(lower, threaded, Stop::default())?.values)
}

/// A symmetric matrix as V D Vᵀ, where V is not formed. That takes under half the time of [`eigen`],
/// and a product with V is as accurate as if it were formed.
#[derive(Debug)]
pub struct Eigen {
    values: Vec<f64>,
    /// The place of each value among those of the tree.
    places: Vec<usize>,
    /// The matrix is `unit` times Q T Qᵀ, and the tree has T's eigenvectors.
    unit: f64,
    reduction: Reduction,
    tree: Tree,
    threaded: bool,
}

impl Eigen {
    /// From the lower triangle. With `threaded`, the last bits depend on the number of threads.
    pub fn new(mut lower: Mat<f64>, threaded: bool, stop: Stop<'_>) -> Result<Self> {
        let (unit, threaded) =
            (normalise(&mut lower, true)?, threaded && rayon::current_num_threads() > 1);
        let reduction = Reduction::new(lower, threaded, stop)?;
        let mut found = reduction.diagonal.clone();
        let tree = Tree::solve(&mut found, &reduction.beside, threaded, stop)?.0;
        let mut places: Vec<_> = (0..found.len()).collect();
        places.sort_by(|&i, &j| found[j].total_cmp(&found[i]));
        let values: Vec<_> = places.iter().map(|&at| found[at] * unit).collect();
        if !found.iter().all(|value| value.is_finite()) {
            return Err(Error::NoConvergence);
        }
        Ok(Self { values, places, unit, reduction, tree, threaded })
    }

    /// The eigenvalues, largest first.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The first `count` columns of V.
    pub fn vectors(&self, count: usize, stop: Stop<'_>) -> Result<Mat<f64>> {
        let size = self.values.len();
        let mut vectors = Mat::identity(size, size);
        self.tree.form(vectors.as_mut(), self.threaded, stop)?;
        for to in 0..count {
            // A column that was in an earlier place has been swapped away from there.
            let mut from = self.places[to];
            while from < to {
                from = self.places[from];
            }
            faer::perm::swap_cols_idx(vectors.as_mut(), to, from);
        }
        vectors.truncate(size, count);
        self.reduction.multiply(vectors.as_mut(), false, self.threaded, stop)?;
        if vectors.is_all_finite() { Ok(vectors) } else { Err(Error::NoConvergence) }
    }

    /// The first columns of V, one for each row of `coordinates`, times those.
    pub fn times(&self, coordinates: MatRef<'_, f64>, stop: Stop<'_>) -> Result<Mat<f64>> {
        let mut rows = Mat::zeros(coordinates.ncols(), self.values.len());
        for (row, &place) in coordinates.row_iter().zip(&self.places) {
            rows.col_mut(place).copy_from(row.transpose());
        }
        self.tree.turn_back(rows.as_mut(), self.threaded, stop)?;
        let mut product = rows.transpose().to_owned();
        self.reduction.multiply(product.as_mut(), false, self.threaded, stop)?;
        Ok(product)
    }

    /// Vᵀ times `right`.
    pub fn along(&self, right: MatRef<'_, f64>, stop: Stop<'_>) -> Result<Mat<f64>> {
        let mut reduced = right.to_owned();
        self.reduction.multiply(reduced.as_mut(), true, self.threaded, stop)?;
        let mut rows = reduced.transpose().to_owned();
        self.tree.turn(rows.as_mut(), self.threaded, stop)?;
        Ok(Mat::from_fn(right.nrows(), right.ncols(), |k, at| rows[(at, self.places[k])]))
    }

    /// The same matrix as Q T Qᵀ, with Q formed. That takes under half the time of forming V.
    pub fn tridiagonal(&self, stop: Stop<'_>) -> Result<Tridiagonal> {
        let [diagonal, beside] = [&self.reduction.diagonal, &self.reduction.beside]
            .map(|values| values.iter().map(|value| value * self.unit).collect());
        Ok(Tridiagonal { diagonal, beside, q: self.reduction.orthogonal(self.threaded, stop)? })
    }
}
