//! faer's kernels behind functions that aren't generic, so that they are compiled once.
//!
//! This module serves the workspace's other crates and is not part of the stable interface.
//! Sizes that disagree panic. Unless a function says otherwise, its result has the same bits on
//! any number of threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{evd, matmul, svd as singular, triangular_solve};
use faer::reborrow::ReborrowMut;
use faer::{Accum, Col, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::{Error, Result};

/// Runs a loop with the widest vector instructions that the CPU has. Mark the closure
/// `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Σ aᵢbᵢ, in sixteen running sums so that it vectorises.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// Σ term(aᵢ, bᵢ), in sixteen running sums so that it vectorises.
#[inline(always)]
pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<16>(), b[..length].as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    sums.iter().sum::<f64>() + rest
}

/// A slice as a matrix of one column.
pub fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

/// `out = a b`, on this thread.
pub fn multiply_into(out: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul::matmul(out, Accum::Replace, a, b, 1.0, Par::Seq);
}

/// `out += factor · a b`, on this thread.
pub fn add_product(out: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>, factor: f64) {
    matmul::matmul(out, Accum::Add, a, b, factor, Par::Seq);
}

/// `a b`, on this thread.
pub fn multiply(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    multiply_into(out.as_mut(), a, b);
    out
}

/// `a b`, on all threads if it is large.
pub fn multiply_threaded(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(a.nrows(), b.ncols());
    add_product_threaded(out.as_mut(), a, b, 1.0);
    out
}

/// `out += factor · a b`, halving `out` between threads while the pieces stay large.
pub fn add_product_threaded(
    out: MatMut<'_, f64>,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    factor: f64,
) {
    let (rows, columns) = out.shape();
    let work = rows * columns.max(8) * a.ncols();
    if rows.max(columns) < 512 || work < 1 << 23 {
        add_product(out, a, b, factor);
    } else if rows >= columns {
        let half = (rows / 2).next_multiple_of(32);
        let ((top, bottom), (a_top, a_bottom)) = (out.split_at_row_mut(half), a.split_at_row(half));
        rayon::join(
            || add_product_threaded(top, a_top, b, factor),
            || add_product_threaded(bottom, a_bottom, b, factor),
        );
    } else {
        let half = (columns / 2).next_multiple_of(6);
        let ((left, right), (b_left, b_right)) = (out.split_at_col_mut(half), b.split_at_col(half));
        rayon::join(
            || add_product_threaded(left, a, b_left, factor),
            || add_product_threaded(right, a, b_right, factor),
        );
    }
}

/// Adds aᵀa to the lower triangle of `gram`.
pub(crate) fn add_gram(gram: MatMut<'_, f64>, a: MatRef<'_, f64>) {
    if a.ncols() <= 640 {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        return triangular::matmul(
            gram,
            lower,
            Accum::Add,
            a.transpose(),
            full,
            a,
            full,
            1.0,
            Par::Seq,
        );
    }
    let half = (a.ncols() / 2).next_multiple_of(32);
    let (left, right) = a.split_at_col(half);
    let (first, _, corner, second) = gram.split_at_mut(half, half);
    rayon::join(
        || rayon::join(|| add_gram(first, left), || add_gram(second, right)),
        || add_product_threaded(corner, right.transpose(), left, 1.0),
    );
}

/// A symmetric matrix from its lower triangle.
pub fn symmetric(lower: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(lower.nrows(), lower.nrows(), |i, j| lower[(i.max(j), i.min(j))])
}

/// Multiplies row i of `matrix` by `factors[i]`.
pub fn scale_rows(matrix: &mut Mat<f64>, factors: &[f64]) {
    for j in 0..matrix.ncols() {
        matrix.col_as_slice_mut(j).iter_mut().zip(factors).for_each(|(value, by)| *value *= by);
    }
}

/// Divides `matrix` by a power of two near its largest entry, and returns that power. faer's
/// solvers have absolute thresholds, and lose most of their digits on a norm far from 1.
fn normalise(matrix: &mut Mat<f64>) -> Result<f64> {
    if !matrix.is_all_finite() {
        return Err(Error::NoConvergence);
    }
    let largest = matrix.norm_max();
    let unit = if largest > 0.0 { largest.log2().round().clamp(-1e3, 1e3).exp2() } else { 1.0 };
    scale_rows(matrix, &vec![unit.recip(); matrix.nrows()]);
    Ok(unit)
}

/// The solvers' own threads only pay on large matrices, and change the last bits.
fn solver_threads(threaded: bool, size: usize) -> Par {
    if threaded && size >= 512 && rayon::current_num_threads() > 1 {
        Par::rayon(0)
    } else {
        Par::Seq
    }
}

fn solve_eigen(
    mut lower: Mat<f64>,
    vectors: Option<MatMut<'_, f64>>,
    threaded: bool,
) -> Result<Vec<f64>> {
    let size = lower.nrows();
    if size == 0 {
        return Ok(Vec::new());
    }
    let unit = normalise(&mut lower)?;
    let par = solver_threads(threaded, size);
    let wanted = match vectors {
        Some(_) => evd::ComputeEigenvectors::Yes,
        None => evd::ComputeEigenvectors::No,
    };
    let scratch = evd::self_adjoint_evd_scratch::<f64>(size, wanted, par, Default::default());
    let mut values = Col::<f64>::zeros(size);
    evd::self_adjoint_evd(
        lower.as_ref(),
        values.as_diagonal_mut(),
        vectors,
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NoConvergence)?;
    Ok(values.iter().rev().map(|value| value * unit).collect())
}

/// Eigenvalues, largest first, and eigenvectors of a symmetric matrix given by its lower
/// triangle. With `threaded`, the last bits depend on the number of threads.
pub fn eigen(lower: Mat<f64>, threaded: bool) -> Result<(Vec<f64>, Mat<f64>)> {
    let mut vectors = Mat::zeros(lower.nrows(), lower.nrows());
    let values = solve_eigen(lower, Some(vectors.as_mut()), threaded)?;
    (0..values.len() / 2)
        .for_each(|j| faer::perm::swap_cols_idx(vectors.as_mut(), j, values.len() - 1 - j));
    Ok((values, vectors))
}

/// The eigenvalues alone, largest first.
pub fn eigenvalues(lower: Mat<f64>, threaded: bool) -> Result<Vec<f64>> {
    solve_eigen(lower, None, threaded)
}

/// A thin singular value decomposition.
pub struct Svd {
    /// The left singular vectors.
    pub u: Mat<f64>,
    /// The singular values, largest first.
    pub values: Vec<f64>,
    /// The right singular vectors.
    pub v: Mat<f64>,
}

/// The thin SVD of a matrix that is not very tall. With `threaded`, the last bits depend on the
/// number of threads.
pub fn svd(mut matrix: Mat<f64>, threaded: bool) -> Result<Svd> {
    let (rows, columns) = matrix.shape();
    let size = rows.min(columns);
    let (mut u, mut v) = (Mat::zeros(rows, size), Mat::zeros(columns, size));
    if size == 0 {
        return Ok(Svd { u, values: Vec::new(), v });
    }
    let unit = normalise(&mut matrix)?;
    let (par, thin) = (solver_threads(threaded, size), singular::ComputeSvdVectors::Thin);
    let scratch = singular::svd_scratch::<f64>(rows, columns, thin, thin, par, Default::default());
    let mut values = Col::<f64>::zeros(size);
    singular::svd(
        matrix.as_ref(),
        values.as_diagonal_mut(),
        Some(u.as_mut()),
        Some(v.as_mut()),
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NoConvergence)?;
    if !(u.is_all_finite() && v.is_all_finite() && values.is_all_finite()) {
        return Err(Error::NoConvergence);
    }
    Ok(Svd { u, values: values.iter().map(|value| value * unit).collect(), v })
}

/// L with L Lᵀ equal to the symmetric matrix of this lower triangle, if it is positive definite.
pub fn cholesky(mut lower: Mat<f64>) -> Option<Mat<f64>> {
    let scratch =
        llt::cholesky_in_place_scratch::<f64>(lower.nrows(), Par::Seq, Default::default());
    let mut buffer = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut buffer);
    llt::cholesky_in_place(lower.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        .ok()?;
    (0..lower.ncols()).for_each(|j| lower.col_as_slice_mut(j)[..j].fill(0.0));
    Some(lower)
}

/// Replaces `right` by `lower⁻¹ right`.
pub fn solve_lower(lower: MatRef<'_, f64>, mut right: MatMut<'_, f64>) {
    if right.ncols() > 0 {
        right.rb_mut().par_col_chunks_mut(256).for_each(|piece| {
            triangular_solve::solve_lower_triangular_in_place(lower, piece, Par::Seq);
        });
    }
}
