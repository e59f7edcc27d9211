//! Data with more features than rows, decomposed from the side of the rows.

use faer::Mat;

use super::frame::Frame;
use super::pass::{Columns, Pass, tiles};
use super::{Decomposition, Left, Right, factored, graded, keep_columns, wide_gram};
use crate::summary::{Panel, householder};
use crate::{Data, Error, Method, Result, Route, Structure};
use spectral_linalg::{self as linalg, Svd};

/// The largest ratio of singular values at which the rows can stand in for V. Predictions lose
/// its square, so least squares keeps six digits, and a fit that shrinks keeps more.
const IMPLICIT_CONDITION: f64 = 1e5;

pub(super) fn decompose<'a>(
    data: &Data<'a>,
    method: &Method,
    structure: &Structure,
) -> Result<Decomposition<'a>> {
    let pass = Pass::new(data, method, structure)?;
    if method.route == Route::Gram {
        wide_gram::decompose(pass, factored::pays(data, method, structure))
    } else if data.values().fits_in_memory() {
        by_qr(pass)
    } else {
        by_qr_of_tiles(pass)
    }
}

/// The SVD of the triangle of Xᵀ, without the directions that are known to be null.
fn svd_of_triangle(pass: &Pass<'_>, mut triangle: Mat<f64>) -> Result<Svd> {
    let reduced =
        pass.deflation.shrink(triangle.as_mut().transpose_mut()).transpose_mut().to_owned();
    drop(triangle);
    Ok(linalg::svd(reduced, pass.method.threaded)?)
}

/// V = XᵀUΣ⁻¹ would square the condition number in predictions, so Q is kept to form V.
fn by_qr(pass: Pass<'_>) -> Result<Decomposition<'_>> {
    let (rows, features) = (pass.data.len(), pass.data.features());
    let mut panel = Panel::default();
    let frame = pass.frame(pass.prepare(0..features, &mut panel)?)?;
    let mut triangle = Mat::zeros(rows, rows);
    let taus = householder::absorb(triangle.as_mut(), panel.view_mut().transpose_mut());
    let mut svd = svd_of_triangle(&pass, triangle)?;
    let columns: Vec<_> = (0..features).collect();
    if graded::is_spread(&svd.values) && graded::has_unlike_columns(&frame, &columns) {
        drop((panel, svd));
        return by_pivoted_qr(pass, frame, &columns);
    }
    let mut v = Mat::zeros(features, svd.values.len());
    householder::apply(panel.view().transpose(), &taus, svd.u.as_mut(), v.as_mut(), true);
    drop(panel);
    let kept = frame.significant(&svd.values, v.as_ref(), &columns);
    let right = Right::Explicit(frame.basis(keep_columns(v, &kept).as_ref(), &columns));
    let u = Left::Formed(pass.deflation.restore(keep_columns(svd.v, &kept)));
    pass.finish(frame, kept.iter().map(|&i| svd.values[i]).collect(), u, right)
}

/// QR of Xᵀ has errors relative to each row, so columns of very different sizes need QR of X.
fn by_pivoted_qr<'a>(pass: Pass<'a>, frame: Frame, columns: &[usize]) -> Result<Decomposition<'a>> {
    let mut panel = Panel::default();
    pass.prepare(0..columns.len(), &mut panel)?;
    let reduced = pass.deflation.shrink(panel.view_mut()).to_owned();
    drop(panel);
    let Svd { u, values, v } = graded::svd(reduced, &frame, columns, pass.method.threaded)?;
    let right = Right::Explicit(frame.basis(v.as_ref(), columns));
    let u = Left::Formed(pass.deflation.restore(u));
    pass.finish(frame, values, u, right)
}

/// QR that keeps the triangle alone, for an X that memory can't hold. It tells a null direction,
/// as repeated rows make, from a weak one, which a Gram matrix can't.
fn by_qr_of_tiles(pass: Pass<'_>) -> Result<Decomposition<'_>> {
    let (rows, features) = (pass.data.len(), pass.data.features());
    let (mut triangle, mut seen) = (Mat::zeros(rows, rows), Columns::default());
    let mut panel = Panel::default();
    for tile in tiles(0..features) {
        seen.extend(pass.prepare(tile, &mut panel)?);
        householder::absorb(triangle.as_mut(), panel.view_mut().transpose_mut());
    }
    let frame = pass.frame(seen)?;
    let Svd { mut values, v: u, .. } = svd_of_triangle(&pass, triangle)?;
    let largest = values.first().copied().unwrap_or_default();
    let floor = (frame.tolerance() * largest).max(frame.inherited().sqrt());
    let columns: Vec<_> = (0..features).collect();
    let graded = graded::is_spread(&values) && graded::has_unlike_columns(&frame, &columns);
    values.retain(|&value| value > floor);
    if graded || values.iter().any(|value| value * IMPLICIT_CONDITION < largest) {
        return Err(Error::Unsuitable(
            "the rows are too nearly dependent, or the columns too different in size, to be fitted \
             without holding X in memory; scale the columns, or allow more memory"
                .into(),
        ));
    }
    let u = Left::Formed(pass.deflation.restore(u.subcols(0, values.len()).to_owned()));
    let right = Right::Implicit(pass.data.clone());
    pass.finish(frame, values, u, right)
}
