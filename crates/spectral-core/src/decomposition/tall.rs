//! From a summary to a decomposition.

use faer::{Mat, MatRef};

use super::{Decomposition, Frame, GRAM_CONDITION, Right};
use crate::linalg::{self, multiply_threaded};
use crate::summary::Factor;
use crate::{Error, Method, Responses, Result, Route, Spectrum, Summary};

/// Every direction of the columns in use, before the rank is decided.
struct Directions {
    values: Vec<f64>,
    v: Mat<f64>,
    along: Mat<f64>,
}

pub(crate) fn decompose(summary: &Summary, method: &Method) -> Result<Decomposition<'static>> {
    if summary.rows == 0 {
        return Err(Error::Empty("rows of positive weight"));
    }
    if summary.features() == 0 {
        return Err(Error::Empty("features"));
    }
    summary.x.check_magnitude("X")?;
    summary.y.check_magnitude("y")?;
    let (factor, targets) = (&summary.factor, method.targets(summary.targets())?);
    let (x, y) = (summary.x.clone(), summary.y.columns(targets.clone()));
    let factors = method.factors(&x, &y, |j| factor.covariance(j, targets.start));
    let columns: Vec<_> = (0..x.len()).filter(|&j| factors[j] > 0.0).collect();
    let (rows, centred, first_target) = (summary.rows, summary.centred, targets.start);
    let frame = Frame { rows, centred, x, y, first_target, factors };

    let cross = factor.cross().get(.., targets.clone());
    let all = match factor.route {
        Route::Gram => from_gram(factor, cross, &frame, &columns, method.threaded)?,
        Route::Qr => {
            let entry =
                |i, at: usize| factor.square()[(i, columns[at])] * frame.factors[columns[at]];
            let triangle = Mat::from_fn(frame.x.len(), columns.len(), entry);
            from_triangle(triangle, cross, method.threaded)?
        }
    };
    let kept = frame.significant(&all.values, all.v.as_ref(), &columns);
    let spectrum = Spectrum::new(kept.iter().map(|&i| all.values[i]).collect())?;
    let mut along = all.along;
    let mut outside = Vec::with_capacity(targets.len());
    for (at, target) in targets.enumerate() {
        let components = along.col_as_slice_mut(at);
        if frame.y.is_constant(at) {
            components.fill(0.0);
            outside.push(0.0);
            continue;
        }
        let unexplained = match factor.route {
            _ if kept.len() == frame.dimensions() => 0.0,
            Route::Gram => gram_residual(frame.y.squares[at], components, &kept)?,
            Route::Qr => {
                let dropped = (0..components.len()).filter(|i| kept.binary_search(i).is_err());
                factor.rest[target] + dropped.map(|i| components[i].powi(2)).sum::<f64>()
            }
        };
        outside.push(unexplained);
    }
    if kept.len() < along.nrows() {
        along = Mat::from_fn(kept.len(), along.ncols(), |i, target| along[(kept[i], target)]);
    }
    let right = Right::Explicit(frame.basis(all.v.as_ref(), &columns, &kept));
    let responses = Responses { spectrum, along, outside, dimensions: frame.dimensions() };
    Ok(Decomposition { responses, frame, right, left: None, route: factor.route })
}

/// ‖y‖² − ‖c‖², which cancels when the fit is nearly exact. Noise estimates rest on it, so it
/// must keep eight digits.
fn gram_residual(total: f64, along: &[f64], kept: &[usize]) -> Result<f64> {
    let residual = total - kept.iter().map(|&i| along[i].powi(2)).sum::<f64>();
    if residual >= 1e8 * f64::EPSILON * total { Ok(residual) } else { Err(Error::IllConditioned) }
}

/// The SVD of a QR triangle. If columns were left out it is taller than wide, and `along` has
/// extra rows for the part of Y that no column reaches.
fn from_triangle(triangle: Mat<f64>, cross: MatRef<'_, f64>, threaded: bool) -> Result<Directions> {
    let spare = triangle.nrows() > triangle.ncols();
    let svd = linalg::svd(triangle, threaded)?;
    let mut along = multiply_threaded(svd.u.transpose(), cross);
    if spare {
        let mut left = cross.to_owned();
        linalg::add_product_threaded(left.as_mut(), svd.u.as_ref(), along.as_ref(), -1.0);
        along.resize_with(along.nrows() + 1, along.ncols(), |_, target| left.col(target).norm_l2());
    }
    Ok(Directions { values: svd.values, v: svd.v, along })
}

/// The eigenvectors of the prepared Gram matrix if it is well conditioned.
///
/// A Gram matrix has small errors relative to each column's own size. So if only the columns'
/// sizes make it ill-conditioned, its Cholesky factor is as good as a QR triangle, and the rows
/// need no replay.
fn from_gram(
    factor: &Factor,
    cross: MatRef<'_, f64>,
    frame: &Frame,
    columns: &[usize],
    threaded: bool,
) -> Result<Directions> {
    let size = columns.len();
    let scaled_gram = |by: &[f64]| {
        let gram = factor.square();
        let entry = |i: usize, j: usize| gram[(columns[i], columns[j])] * by[i] * by[j];
        Mat::from_fn(size, size, |i, j| if i >= j { entry(i, j) } else { 0.0 })
    };
    let scaled_cross =
        |by: &[f64]| Mat::from_fn(size, cross.ncols(), |i, t| cross[(columns[i], t)] * by[i]);
    let trusted = |values: &[f64]| {
        let largest = values.iter().copied().fold(0.0, f64::max);
        values.iter().all(|value| value * GRAM_CONDITION >= largest)
    };
    let factors: Vec<_> = columns.iter().map(|&j| frame.factors[j]).collect();
    let to_unit: Vec<_> = columns.iter().map(|&j| frame.x.norm(j).recip()).collect();
    let norms: Vec<_> = factors.iter().zip(&to_unit).map(|(factor, unit)| factor / unit).collect();

    // The pivots lie between the extreme eigenvalues, so they expose most trouble cheaply.
    // The factor itself is rarely needed, so it isn't held while the eigensolver takes its memory.
    let cholesky = || linalg::cholesky(scaled_gram(&to_unit)).ok_or(Error::IllConditioned);
    let diagonal: Vec<_> = cholesky()?.diagonal().column_vector().iter().copied().collect();
    let pivots = |by: &[f64]| (0..size).map(|i| (diagonal[i] * by[i]).powi(2)).collect::<Vec<_>>();
    if !trusted(&pivots(&vec![1.0; size])) {
        return Err(Error::IllConditioned);
    }
    if trusted(&pivots(&norms)) {
        let (eigenvalues, v) = linalg::eigen(scaled_gram(&factors), threaded)?;
        if trusted(&eigenvalues) {
            let values: Vec<_> = eigenvalues.iter().map(|d| d.sqrt()).collect();
            let mut along = multiply_threaded(v.transpose(), scaled_cross(&factors).as_ref());
            linalg::scale_rows(&mut along, &values.iter().map(|s| s.recip()).collect::<Vec<_>>());
            return Ok(Directions { values, v, along });
        }
    }
    let equal_sizes = norms.iter().all(|norm| (norm / norms[0] - 1.0).abs() < 1e-6);
    if equal_sizes || !trusted(&linalg::eigenvalues(scaled_gram(&to_unit), threaded)?) {
        return Err(Error::IllConditioned);
    }
    let (lower, mut projected) = (cholesky()?, scaled_cross(&to_unit));
    linalg::solve_lower(lower.as_ref(), projected.as_mut());
    let triangle = Mat::from_fn(size, size, |i, j| lower[(j, i)] * norms[j]);
    from_triangle(triangle, projected.as_ref(), threaded)
}
