//! A kernel matrix in the place of XXᵀ.
//!
//! With S = diag(√w), and P the projection that removes the intercept and the fixed columns,
//! PSKSP = UΣ²Uᵀ. The dual coefficients of coordinates a are SUΣ⁻¹a.

use faer::{Mat, MatRef};

use super::pass::{Columns, Pass, tiles};
use super::{Decomposition, Left, Right};
use crate::kernel::centres::{SLACK, rank};
use crate::summary::Panel;
use crate::{Data, Error, Method, Result, Structure};
use spectral_linalg::Eigen;

pub(super) fn decompose<'a>(
    data: &Data<'a>,
    method: &Method,
    structure: &Structure,
) -> Result<Decomposition<'a>> {
    let pass = Pass::new(data, method, structure)?;
    let (rows, features) = (data.len(), data.features());
    let columns: Vec<_> = (0..features).filter(|&j| pass.scaling.multipliers[j] > 0.0).collect();
    Error::check_length("columns of the kernel matrix", columns.len(), "rows in use", rows)?;

    let roots: Vec<_> = pass.chunk.weights.iter().map(|weight| weight.sqrt()).collect();
    let (mut kernel, mut seen) = (Mat::zeros(rows, rows), Columns::default());
    let mut panel = Panel::default();
    for tile in tiles(0..features) {
        seen.extend(pass.prepare(tile.clone(), &mut panel)?);
        let place = |column| columns.partition_point(|&j| j < column);
        let places = place(tile.start)..place(tile.end);
        // K is symmetric, so a row of the panel can fill part of a column.
        for (i, row) in panel.rows_mut().enumerate() {
            let out = kernel.col_as_slice_mut(i);
            places.clone().for_each(|at| out[at] = row[columns[at] - tile.start] * roots[at]);
        }
    }
    let frame = pass.frame(seen)?;
    // The rounding of K's entries is relative to their size before centring.
    let sizes = columns.iter().zip(&roots).map(|(&j, root)| frame.x.size(j) * root);
    let size = sizes.fold(0.0, f64::max);
    let deflation = &pass.deflation;
    let lower = symmetrised(
        deflation.shrink(deflation.shrink(kernel.as_mut()).transpose_mut()).as_ref(),
        size,
    )?;
    drop(kernel);
    let eigen = Eigen::new(lower, method.threaded, data.stop())?;
    let rank = rank(eigen.values(), size)?;
    let values = eigen.values()[..rank].iter().map(|d| d.sqrt()).collect();
    let u = Left::new(&pass, eigen, rank)?;
    pass.finish(frame, values, u, Right::Implicit(data.clone()))
}

/// The mean of the two triangles as a lower one, unless they disagree.
fn symmetrised(kernel: MatRef<'_, f64>, size: f64) -> Result<Mat<f64>> {
    let allowed = SLACK * kernel.norm_max() + 64.0 * f64::EPSILON * size;
    let (mut lower, mut most) = (Mat::zeros(kernel.nrows(), kernel.ncols()), 0.0_f64);
    // Eight columns at a time, so that both triangles are read in runs.
    for first in (0..kernel.ncols()).step_by(8) {
        for i in first..kernel.nrows() {
            for j in first..(first + 8).min(i + 1) {
                most = most.max((kernel[(i, j)] - kernel[(j, i)]).abs());
                lower[(i, j)] = 0.5 * (kernel[(i, j)] + kernel[(j, i)]);
            }
        }
    }
    let message =
        "the kernel matrix is not symmetric; its columns must be in the order of its rows";
    if most > allowed { Err(Error::NotAKernel(message.into())) } else { Ok(lower) }
}
