//! From a summary to a decomposition.

use std::sync::{Arc, OnceLock};

use faer::{Mat, MatRef};

use super::directions::{Vectors, from_triangle};
use super::fixed::{self, Fixed};
use super::frame::{Frame, Remainder, Scaling};
use super::tall_gram::Gram;
use super::{Decomposition, GRAM_CONDITION, Right, graded, keep_columns};
use crate::{Error, Method, Need, Responses, Result, Route, Rows, Spectrum, Structure, Summary};
use spectral_linalg::{self as linalg, Stop};

/// A summary's factor with the fixed columns projected out.
pub(super) struct Remaining {
    pub square: Mat<f64>,
    pub cross: Mat<f64>,
    /// What is left of each column's norm.
    norms: Vec<f64>,
}

pub(super) fn decompose(
    summary: &Summary,
    method: &Method,
    structure: &Structure,
    source: Option<(&dyn Rows, usize)>,
    stop: Stop<'_>,
) -> Result<Decomposition<'static>> {
    if structure.kernel {
        return Err(Error::Unsuitable("a kernel matrix can't be decomposed from a summary".into()));
    }
    if summary.features() == 0 {
        return Err(Error::Empty("features"));
    }
    let (factor, targets) = (&summary.factor, method.targets(summary.targets())?);
    let (x, y) = (summary.x.clone(), summary.y.columns(targets.clone()));
    let scaling = Scaling::new(method, structure, x.len())?;
    let (square, cross) = (factor.square(), factor.cross().get(.., targets.clone()));
    let (fixed, projected) = project(summary, cross, &structure.fixed)?;
    let (square, cross, norms) = match &projected {
        Some(left) => (left.square.as_ref(), left.cross.as_ref(), left.norms.clone()),
        None => (square, cross, (0..x.len()).map(|j| x.norm(j)).collect()),
    };
    let reach = fixed.reach(&x);
    let lost = |j: usize| norms[j].powi(2) * GRAM_CONDITION < reach[j].powi(2);
    if factor.route == Route::Gram && (0..x.len()).any(|j| scaling.uses(&x, j) && lost(j)) {
        return Err(Error::IllConditioned);
    }
    let covariance = |j: usize| match factor.route {
        Route::Gram => cross[(j, 0)],
        Route::Qr => square.col(j).iter().zip(cross.col(0).iter()).map(|(x, y)| x * y).sum(),
    };
    let rounding = fixed.rounding(&x, fixed.loadings.as_ref());
    let remainder = Remainder { norms, rounding, response: fixed.response_norm(&y) };
    let factors = scaling.factors(0, &x, &remainder, covariance);
    let columns: Vec<_> = (0..x.len()).filter(|&j| factors[j] > 0.0).collect();
    let (rows, centred, first_target) = (summary.rows, summary.centred, targets.start);
    let rounding = remainder.rounding;
    let frame =
        Frame { rows, centred, x, y, first_target, factors, rounding, fixed, kernel: false };
    frame.fixed.check_rows(rows, centred)?;

    let all = match factor.route {
        Route::Gram => {
            let (frame, columns, reach) = (&frame, &columns, &reach);
            Gram { square, cross, frame, columns, reach, method, rows: source, stop }
                .directions()?
        }
        Route::Qr => {
            let entry = |i, at: usize| square[(i, columns[at])] * frame.factors[columns[at]];
            let triangle = Mat::from_fn(frame.x.len(), columns.len(), entry);
            from_triangle(triangle, cross, &frame, &columns, method.threaded)?
        }
    };
    let least_knee = all.least_knee;
    let only_ridge = matches!(method.need, Need::Ridge { .. });
    let sizes: Vec<_> = columns.iter().map(|&j| reach[j] * frame.factors[j]).collect();
    let keeps_all =
        all.graded || least_knee > 0.0 && only_ridge || frame.are_significant(&all.values);
    let (mut kept, mut condition) = ((0..all.values.len()).collect::<Vec<_>>(), None);
    let right = match all.v {
        Vectors::Unformed(v) if keeps_all => {
            Right::Deferred(Arc::new((*v, columns, OnceLock::new())))
        }
        v => {
            let v = v.formed(stop)?;
            if !keeps_all {
                kept = frame.significant(&all.values, v.as_ref(), &columns);
            }
            condition =
                all.graded.then(|| graded::condition(v.as_ref(), &all.values, &sizes).powi(2));
            Right::Explicit(frame.basis(keep_columns(v, &kept).as_ref(), &columns))
        }
    };
    // With so few dimensions to spare, a row's 1 − h can be too small for a Gram matrix to show.
    let few_spare = (kept.len() + 1..=kept.len() + 2).contains(&frame.dimensions());
    if factor.route == Route::Gram && few_spare && kept.len() < all.values.len() {
        return Err(Error::IllConditioned);
    }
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
            Route::Gram => {
                let (total, by_fixed) = (frame.y.squares[at], frame.fixed.explained(at));
                match gram_residual(total, by_fixed, components, &kept) {
                    Err(_) if only_ridge => 0.0,
                    residual => residual?,
                }
            }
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
    let (smallest, largest) = spectrum.range();
    let condition = condition
        .unwrap_or(sizes.iter().map(|size| size * size).fold(largest, f64::max) / smallest);
    let growth = match factor.route {
        Route::Gram => condition.min(GRAM_CONDITION).max(condition.sqrt()),
        Route::Qr => condition.sqrt(),
    } + frame.fixed.growth;
    let responses =
        Responses { spectrum, along, outside, dimensions: frame.dimensions(), least_knee };
    Ok(Decomposition {
        responses,
        frame,
        right,
        left: None,
        factored: None,
        route: factor.route,
        growth,
    })
}

/// Takes the fixed `columns` out of a summary. There is nothing to copy if there are none.
pub(super) fn project(
    summary: &Summary,
    cross: MatRef<'_, f64>,
    columns: &[usize],
) -> Result<(Fixed, Option<Remaining>)> {
    if columns.is_empty() {
        return Ok((Fixed::none(), None));
    }
    let (mut square, mut cross) = (summary.factor.square().to_owned(), cross.to_owned());
    let (fixed, norms) = match summary.route() {
        Route::Gram => {
            let fixed = Fixed::from_gram(square.as_ref(), cross.as_ref(), columns, &summary.x)?;
            let across = fixed.loadings.transpose();
            linalg::add_product_threaded(square.as_mut(), across, fixed.loadings.as_ref(), -1.0);
            linalg::add_product_threaded(cross.as_mut(), across, fixed.responses.as_ref(), -1.0);
            (fixed, (0..square.ncols()).map(|j| square[(j, j)].max(0.0).sqrt()).collect())
        }
        Route::Qr => {
            let own = Mat::from_fn(square.nrows(), columns.len(), |i, at| square[(i, columns[at])]);
            let moments = summary.x.select(columns);
            let (mut fixed, q) = Fixed::orthonormalise(own, columns, &moments, summary.rows);
            fixed.loadings = fixed::remove(q.as_ref(), square.as_mut());
            fixed.responses = fixed::remove(q.as_ref(), cross.as_mut());
            (fixed, square.col_iter().map(|column| column.norm_l2()).collect())
        }
    };
    Ok((fixed, Some(Remaining { square, cross, norms })))
}

/// ‖y‖² − ‖c‖², which cancels when the fit is nearly exact. Noise estimates rest on it, so it
/// must keep eight digits.
fn gram_residual(total: f64, by_fixed: f64, along: &[f64], kept: &[usize]) -> Result<f64> {
    let residual = total - by_fixed - kept.iter().map(|&i| along[i].powi(2)).sum::<f64>();
    if residual >= 1e8 * f64::EPSILON * total { Ok(residual) } else { Err(Error::IllConditioned) }
}
