//! Data with more features than rows, decomposed from the side of the rows.

use std::ops::Range;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::{Decomposition, Frame, GRAM_CONDITION, Right};
use crate::linalg::{self, add_product, column, multiply, multiply_threaded};
use crate::summary::{Chunk, Moments, Panel, householder};
use crate::{Data, Error, Method, Responses, Result, Route, Spectrum};

/// Columns prepared at a time.
const TILE: usize = 256;

/// The rows, with Y already centred and weighted.
struct Wide<'a> {
    data: Data<'a>,
    chunk: Chunk,
    y: Panel,
    y_moments: Moments,
    method: Method,
}

/// What a pass has learned of some columns.
#[derive(Default)]
struct Columns {
    moments: Moments,
    factors: Vec<f64>,
}

impl Columns {
    fn extend(&mut self, other: Self) {
        self.moments.extend(other.moments);
        self.factors.extend(other.factors);
    }
}

impl Wide<'_> {
    /// Leaves some columns in `panel`, prepared.
    fn prepare(&self, columns: Range<usize>, panel: &mut Panel) -> Columns {
        let source = self.data.x().get(.., columns);
        let moments = Moments::measure(source, &self.chunk, self.method.intercept, panel);
        let emphasised = usize::from(self.method.emphasis.is_some());
        let products = multiply(panel.view().transpose(), self.y.view().subcols(0, emphasised));
        let factors = self.method.factors(&moments, &self.y_moments, |j| products[(j, 0)]);
        if factors.iter().any(|&factor| factor != 1.0) {
            panel.scale(&factors);
        }
        Columns { moments, factors }
    }

    /// The lower triangle of XXᵀ over some columns, summed in a fixed number of lanes.
    fn kernel(&self, columns: Range<usize>, lanes: usize) -> (Mat<f64>, Columns) {
        if lanes >= 2 {
            let middle = columns.start.midpoint(columns.end);
            let ((mut kernel, mut seen), (other, more)) = rayon::join(
                || self.kernel(columns.start..middle, lanes / 2),
                || self.kernel(middle..columns.end, lanes / 2),
            );
            kernel += other;
            seen.extend(more);
            return (kernel, seen);
        }
        let rows = self.chunk.rows.len();
        let (mut kernel, mut seen) = (Mat::zeros(rows, rows), Columns::default());
        let mut panel = Panel::default();
        for start in columns.clone().step_by(TILE).take_while(|_| self.data.check_stop().is_ok()) {
            seen.extend(self.prepare(start..columns.end.min(start + TILE), &mut panel));
            linalg::add_gram(kernel.as_mut(), panel.view().transpose());
        }
        (kernel, seen)
    }
}

/// Centring leaves X no component along √w. This reflection turns that direction into the first
/// axis, where it can be cut off exactly instead of being told from rounding by its size.
struct Deflation(Option<Vec<f64>>);

impl Deflation {
    fn new(weights: &[f64], centred: bool) -> Self {
        Self(centred.then(|| {
            let total: f64 = weights.iter().sum();
            let mut normal: Vec<_> = weights.iter().map(|weight| (weight / total).sqrt()).collect();
            normal[0] += 1.0;
            let length = normal[0].sqrt();
            normal.iter().map(|value| value / length).collect()
        }))
    }

    fn reflect(normal: &[f64], matrix: &mut Mat<f64>) {
        let along = multiply(column(normal).transpose(), matrix.as_ref());
        add_product(matrix.as_mut(), column(normal), along.as_ref(), -1.0);
    }

    /// The transpose of `matrix` with one row fewer.
    fn shrink_and_transpose(&self, mut matrix: Mat<f64>) -> Mat<f64> {
        let Some(normal) = &self.0 else { return matrix.transpose().to_owned() };
        Self::reflect(normal, &mut matrix);
        matrix.get(1.., ..).transpose().to_owned()
    }

    /// Some columns of `vectors`, with a value for every row again.
    fn restore(&self, vectors: MatRef<'_, f64>, kept: &[usize]) -> Mat<f64> {
        let cut = usize::from(self.0.is_some());
        let entry = |i: usize, j: usize| if i < cut { 0.0 } else { vectors[(i - cut, kept[j])] };
        let mut whole = Mat::from_fn(vectors.nrows() + cut, kept.len(), entry);
        if let Some(normal) = &self.0 {
            Self::reflect(normal, &mut whole);
        }
        whole
    }
}

pub(crate) fn decompose<'a>(data: &Data<'a>, method: &Method) -> Result<Decomposition<'a>> {
    let (rows, features) = (data.len(), data.x().ncols());
    if rows == 0 {
        return Err(Error::Empty("rows of positive weight"));
    }
    let targets = method.targets(data.y().ncols())?;
    let (chunk, mut y) = (Chunk::new(data, 0..rows), Panel::default());
    let y_source = data.y().get(.., targets.clone());
    let y_moments = Moments::measure(y_source, &chunk, method.intercept, &mut y);
    let deflation = Deflation::new(&chunk.weights, method.intercept);
    let wide = Wide { data: data.clone(), chunk, y, y_moments, method: *method };
    let frame = |Columns { moments: x, factors }| {
        data.check_stop()?;
        if !(x.is_finite() && wide.y_moments.is_finite()) {
            data.check_finite()?;
        }
        x.check_magnitude("X")?;
        wide.y_moments.check_magnitude("y")?;
        let (centred, y, first_target) = (method.intercept, wide.y_moments.clone(), targets.start);
        Ok::<_, Error>(Frame { rows, centred, x, y, first_target, factors })
    };

    let (frame, values, u, right) = if method.route == Route::Gram {
        let lanes = (features / (8 * rows).max(2 * TILE)).min(64);
        let (kernel, seen) = wide.kernel(0..features, lanes);
        let frame = frame(seen)?;
        let kernel = deflation.shrink_and_transpose(linalg::symmetric(kernel.as_ref()));
        let (eigenvalues, u) =
            linalg::eigen(deflation.shrink_and_transpose(kernel), method.threaded)?;
        let inherited: f64 = (0..features).map(|j| frame.noise(j).powi(2)).sum();
        if eigenvalues.iter().any(|&d| d * GRAM_CONDITION < eigenvalues[0] || d <= inherited) {
            return Err(Error::IllConditioned);
        }
        let u = deflation.restore(u.as_ref(), &(0..eigenvalues.len()).collect::<Vec<_>>());
        (frame, eigenvalues.iter().map(|d| d.sqrt()).collect(), u, Right::Implicit(data.clone()))
    } else {
        // V = XᵀUΣ⁻¹ would square the condition number in predictions, so Q is kept to form V.
        let mut panel = Panel::default();
        let frame = frame(wide.prepare(0..features, &mut panel))?;
        let mut triangle = Mat::zeros(rows, rows);
        let taus = householder::absorb(triangle.as_mut(), panel.view_mut().transpose_mut());
        let reduced = deflation.shrink_and_transpose(triangle.transpose().to_owned());
        let mut svd = linalg::svd(reduced, method.threaded)?;
        let mut v = Mat::zeros(features, svd.values.len());
        householder::apply(panel.view().transpose(), &taus, svd.u.as_mut(), v.as_mut(), true);
        drop(panel);
        let columns: Vec<_> = (0..features).collect();
        let kept = frame.significant(&svd.values, v.as_ref(), &columns);
        let right = Right::Explicit(frame.basis(v.as_ref(), &columns, &kept));
        let values = kept.iter().map(|&i| svd.values[i]).collect();
        (frame, values, deflation.restore(svd.v.as_ref(), &kept), right)
    };

    let mut y = wide.y;
    y.scale(&frame.y.spreads().iter().map(|&spread| f64::from(spread > 0.0)).collect::<Vec<_>>());
    let along = multiply_threaded(u.transpose(), y.view());
    let mut outside = vec![0.0; targets.len()];
    if u.ncols() < frame.dimensions() {
        linalg::add_product_threaded(y.view_mut(), u.as_ref(), along.as_ref(), -1.0);
        outside = y.view().col_iter().map(|left| left.squared_norm_l2()).collect();
    }
    let (spectrum, left) = (Spectrum::new(values)?, Some(u));
    let responses = Responses { spectrum, along, outside, dimensions: frame.dimensions() };
    Ok(Decomposition { responses, frame, right, left, route: method.route })
}

/// UΣ⁻¹ times `coordinates`: the weights on the rows that make up the coefficients.
fn dual(decomposition: &Decomposition<'_>, coordinates: MatRef<'_, f64>) -> Mat<f64> {
    let inverse: Vec<_> =
        decomposition.spectrum().singular_values().iter().map(|s| s.recip()).collect();
    let mut scaled = coordinates.to_owned();
    linalg::scale_rows(&mut scaled, &inverse);
    decomposition
        .left
        .as_ref()
        .map_or_else(Mat::new, |u| multiply_threaded(u.as_ref(), scaled.as_ref()))
}

/// Leaves columns of the training rows in `panel`, multiplied by their factors twice: once to
/// prepare them, and once to return to the data's units.
fn load_tile(frame: &Frame, data: &Data<'_>, chunk: &Chunk, tile: Range<usize>, panel: &mut Panel) {
    frame.x.centre(data.x(), tile.clone(), chunk, panel);
    let factors = &frame.factors[tile];
    if factors.iter().any(|&factor| factor != 1.0) {
        panel.scale(&factors.iter().map(|factor| factor * factor).collect::<Vec<_>>());
    }
}

/// diag(factors) XᵀUΣ⁻¹ times `coordinates`.
pub(super) fn expand(
    decomposition: &Decomposition<'_>,
    data: &Data<'_>,
    coordinates: MatRef<'_, f64>,
) -> Mat<f64> {
    let (dual, chunk) = (dual(decomposition, coordinates), Chunk::new(data, 0..data.len()));
    let mut coefficients = Mat::zeros(decomposition.features(), coordinates.ncols());
    let tiles = coefficients.as_mut().par_row_chunks_mut(TILE).enumerate();
    tiles.for_each_init(Panel::default, |panel, (at, out)| {
        load_tile(&decomposition.frame, data, &chunk, at * TILE..at * TILE + out.nrows(), panel);
        linalg::multiply_into(out, panel.view().transpose(), dual.as_ref());
    });
    coefficients
}

/// The scores of `new` rows, through their products with the training rows in `data`.
pub(super) fn project(
    decomposition: &Decomposition<'_>,
    data: &Data<'_>,
    new: MatRef<'_, f64>,
    new_chunk: &Chunk,
) -> Mat<f64> {
    let (frame, features) = (&decomposition.frame, decomposition.features());
    let chunk = Chunk::new(data, 0..data.len());
    let mut products = Mat::zeros(new_chunk.rows.len(), data.len());
    let (mut training, mut panel) = (Panel::default(), Panel::default());
    for start in (0..features).step_by(TILE) {
        let tile = start..features.min(start + TILE);
        load_tile(frame, data, &chunk, tile.clone(), &mut training);
        frame.x.centre(new, tile, new_chunk, &mut panel);
        add_product(products.as_mut(), panel.view(), training.view().transpose(), 1.0);
    }
    let Some(u) = &decomposition.left else { return Mat::new() };
    let mut scores = multiply(products.as_ref(), u.as_ref());
    for (i, sigma) in decomposition.spectrum().singular_values().iter().enumerate() {
        scores.col_as_slice_mut(i).iter_mut().for_each(|score| *score /= sigma);
    }
    scores
}
