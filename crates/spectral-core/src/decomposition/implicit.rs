//! Products with V = XᵀUΣ⁻¹ that go through the training rows, a tile of columns at a time.
//!
//! The coefficients of a kernel are dual, so there each row stands for its own column, times √w.

use std::ops::Range;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::pass::{TILE, tiles};
use super::{Decomposition, Frame, Left};
use crate::summary::{Chunk, Panel};
use crate::{Data, Error, Result};
use spectral_linalg::{self as linalg, Stop, add_product};

/// Some rows, with their scores on the fixed columns.
struct Block<'b> {
    frame: &'b Frame,
    data: &'b Data<'b>,
    chunk: &'b Chunk,
    fixed: MatRef<'b, f64>,
}

impl Block<'_> {
    /// Leaves a tile in `panel`, centred and freed of the fixed columns.
    fn load(&self, tile: Range<usize>, panel: &mut Panel) -> Result<()> {
        self.data.check_stop()?;
        self.frame.x.centre(self.data.values(), tile.clone(), self.chunk, panel)?;
        if self.fixed.ncols() > 0 {
            add_product(
                panel.view_mut(),
                self.fixed,
                self.frame.fixed.loadings.get(.., tile),
                -1.0,
            );
        }
        Ok(())
    }

    /// The same, multiplied by the factors twice: once to prepare the columns, and once to return
    /// to the data's units.
    fn load_scaled(&self, tile: Range<usize>, panel: &mut Panel) -> Result<()> {
        self.load(tile.clone(), panel)?;
        let factors = &self.frame.factors[tile];
        if factors.iter().any(|&factor| factor != 1.0) {
            panel.scale(&factors.iter().map(|factor| factor * factor).collect::<Vec<_>>());
        }
        Ok(())
    }
}

/// The column of each row of a kernel, and that row's √w.
fn kernel_columns<'b>(
    frame: &'b Frame,
    chunk: &'b Chunk,
) -> impl Iterator<Item = (usize, f64)> + 'b {
    let columns = (0..frame.factors.len()).filter(|&j| frame.factors[j] > 0.0);
    columns.zip(chunk.weights.iter().map(|weight| weight.sqrt()))
}

impl Decomposition<'_> {
    pub(super) fn left(&self) -> Result<&Left> {
        self.left.as_ref().ok_or(Error::IllConditioned)
    }

    fn inverse_sigma(&self) -> Vec<f64> {
        self.spectrum().singular_values().iter().map(|sigma| sigma.recip()).collect()
    }
}

/// UΣ⁻¹ times `coordinates`.
pub(super) fn dual(
    decomposition: &Decomposition<'_>,
    coordinates: MatRef<'_, f64>,
    stop: Stop<'_>,
) -> Result<Mat<f64>> {
    let mut scaled = coordinates.to_owned();
    linalg::scale_rows(&mut scaled, &decomposition.inverse_sigma());
    decomposition.left()?.times(scaled.as_ref(), stop)
}

/// diag(factors) XᵀUΣ⁻¹.
pub(super) fn basis(decomposition: &Decomposition<'_>, data: &Data<'_>) -> Result<Mat<f64>> {
    let u = decomposition.left()?.matrix(data.stop())?;
    let mut basis = from_dual(&decomposition.frame, data, u.as_ref())?;
    for (k, inverse) in decomposition.inverse_sigma().iter().enumerate() {
        basis.col_as_slice_mut(k).iter_mut().for_each(|value| *value *= inverse);
    }
    Ok(basis)
}

/// `x` times diag(factors) Xᵀ, where no column is fixed.
pub(super) fn products_with_rows(
    frame: &Frame,
    data: &Data<'_>,
    x: MatRef<'_, f64>,
) -> Result<Mat<f64>> {
    let mut products = Mat::zeros(x.nrows(), data.len());
    products.par_col_chunks_mut(TILE).enumerate().try_for_each(|(at, mut out)| {
        let (chunk, fixed) = (&Chunk::new(data, at * TILE..at * TILE + out.ncols()), Mat::new());
        let (some, mut panel) =
            (Block { frame, data, chunk, fixed: fixed.as_ref() }, Panel::default());
        for tile in tiles(0..x.ncols()) {
            some.load_scaled(tile.clone(), &mut panel)?;
            add_product(out.as_mut(), x.get(.., tile), panel.view().transpose(), 1.0);
        }
        Ok::<_, Error>(())
    })?;
    Ok(products)
}

/// diag(factors) Xᵀ times `dual`.
pub(super) fn from_dual(frame: &Frame, data: &Data<'_>, dual: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let chunk = &Chunk::new(data, 0..data.len());
    let mut coefficients = Mat::zeros(frame.factors.len(), dual.ncols());
    if frame.kernel {
        for (at, dual) in dual.col_iter().enumerate() {
            let (out, columns) = (coefficients.col_as_slice_mut(at), kernel_columns(frame, chunk));
            columns.zip(dual.iter()).for_each(|((j, root), value)| out[j] = value * root);
        }
    } else {
        let fixed = frame.fixed_scores(data, chunk)?;
        let training = Block { frame, data, chunk, fixed: fixed.as_ref() };
        let tiles = coefficients.as_mut().par_row_chunks_mut(TILE).enumerate();
        tiles.try_for_each_init(Panel::default, |panel, (at, out)| {
            training.load_scaled(at * TILE..at * TILE + out.nrows(), panel).map(|()| {
                linalg::multiply_into(out, panel.view().transpose(), dual);
            })
        })?;
    }
    frame.fixed.complete(&mut coefficients);
    Ok(coefficients)
}

/// The scores of `new` rows, through their products with the training rows in `data`.
pub(super) fn project(
    decomposition: &Decomposition<'_>,
    data: &Data<'_>,
    new: &Data<'_>,
    new_chunk: &Chunk,
    new_fixed: MatRef<'_, f64>,
) -> Result<Mat<f64>> {
    let new = Block { frame: &decomposition.frame, data: new, chunk: new_chunk, fixed: new_fixed };
    times_basis(decomposition, data, new_chunk.rows.len(), |tile, panel| new.load(tile, panel))
}

/// A matrix of so many `rows` times diag(factors) V. `load` leaves a tile of it in a panel.
pub(super) fn times_basis(
    decomposition: &Decomposition<'_>,
    data: &Data<'_>,
    rows: usize,
    load: impl Fn(Range<usize>, &mut Panel) -> Result<()>,
) -> Result<Mat<f64>> {
    let (frame, chunk) = (&decomposition.frame, &Chunk::new(data, 0..data.len()));
    let fixed = frame.fixed_scores(data, chunk)?;
    let training = Block { frame, data, chunk, fixed: fixed.as_ref() };
    let mut products = Mat::zeros(data.len(), rows);
    let (mut old_tile, mut new_tile) = (Panel::default(), Panel::default());
    let mut columns = kernel_columns(frame, chunk).enumerate().peekable();
    for tile in tiles(0..decomposition.features()) {
        load(tile.clone(), &mut new_tile)?;
        if frame.kernel {
            while let Some((i, (j, root))) = columns.next_if(|own| own.1.0 < tile.end) {
                let pairs =
                    products.row_mut(i).iter_mut().zip(new_tile.view().col(j - tile.start).iter());
                pairs.for_each(|(out, value)| *out = value * root);
            }
        } else {
            training.load_scaled(tile, &mut old_tile)?;
            add_product(products.as_mut(), old_tile.view(), new_tile.view().transpose(), 1.0);
        }
    }
    let mut scores = decomposition.left()?.along(products.as_ref(), data.stop())?;
    linalg::scale_rows(&mut scores, &decomposition.inverse_sigma());
    Ok(scores.transpose().to_owned())
}
