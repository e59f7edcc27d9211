//! The directions of wide data, from XXᵀ.

use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

use super::counts::Counts;
use super::factored::{Factored, has_few_penalties};
use super::frame::Frame;
use super::pass::{Columns, Pass, TILE, tiles};
use super::second_gram::{self, Rotation};
use super::trust::Shortcuts;
use super::{Decomposition, Left, Right, keep_columns, left};
use crate::summary::Panel;
use crate::{Error, GRAM_CONDITION, Need, Result};
use spectral_linalg::{
    self as linalg, Eigen, ShortMatrix, add_product_threaded, multiply_threaded,
};

/// Products of so many operations take long enough to be worth rounding, if they only give a score.
const WORTH_ROUNDING: f64 = 1e10;

/// Rounded rows move a fit by about 10⁻⁴ √(d̄/(d + λ)), for the mean eigenvalue d̄. This is the
/// largest d̄/(d + λ) that a fit may have, and then the largest d̄/d at which the rank is sure.
const ROUNDED_CONDITION: f64 = 1e2;
const ROUNDED_RANK: f64 = 1e5;

/// Whether the rows are rounded to 16 bits before they are multiplied.
fn rounds(pass: &Pass<'_>) -> bool {
    let [rows, features] = [pass.data.len(), pass.data.features()].map(|size| size as f64);
    let only_scores = pass.method.for_score && pass.method.need == Need::Rank;
    only_scores && features >= 2.0 * rows && rows * rows * features >= WORTH_ROUNDING
}

/// The lower triangle of XXᵀ, with the frame that the same pass measures.
pub(super) fn row_products(pass: &Pass<'_>) -> Result<(Mat<f64>, Frame)> {
    let (rows, features) = (pass.data.len(), pass.data.features());
    let lanes = (features / (4 * rows).max(2 * TILE)).min(if rows > 1024 { 2 } else { 64 });
    // A second lane also shares out the preparing of tiles.
    let lanes = if features >= 2 * TILE && rows <= 1024 { lanes.max(2) } else { lanes };
    let (lower, seen) = sum_in_lanes(pass, 0..features, lanes)?;
    Ok((lower, pass.frame(seen)?))
}

/// The number of lanes doesn't depend on the threads, and so neither does the sum.
fn sum_in_lanes(
    pass: &Pass<'_>,
    columns: Range<usize>,
    lanes: usize,
) -> Result<(Mat<f64>, Columns)> {
    if lanes >= 2 {
        let middle = columns.start.midpoint(columns.end);
        let (first, second) = rayon::join(
            || sum_in_lanes(pass, columns.start..middle, lanes / 2),
            || sum_in_lanes(pass, middle..columns.end, lanes / 2),
        );
        let ((mut products, mut seen), (other, more)) = (first?, second?);
        products += other;
        seen.extend(more);
        return Ok((products, seen));
    }
    let rows = pass.data.len();
    let (mut products, mut seen) = (None, Columns::default());
    let (mut panel, mut counts) = (Panel::default(), Counts::new(pass));
    let (mut rounded, zeros) = (ShortMatrix::new(rows), || Mat::zeros(rows, rows));
    for tile in tiles(columns.clone()) {
        let show = &mut |moments: &_, own: &mut _| counts.see(moments, own);
        let prepared = pass.prepare_showing(tile.clone(), &mut panel, show)?;
        match counts.take(&prepared) {
            true => {}
            false if rounds(pass) => rounded.extend(panel.values_mut()),
            false => linalg::add_gram(
                products.get_or_insert_with(zeros).as_mut(),
                panel.view().transpose(),
            ),
        }
        if rounded.pieces() >= if tile.end == columns.end { 1 } else { 6 } {
            rounded.drain_row_products(products.get_or_insert_with(zeros).as_mut());
        }
        seen.extend(prepared);
    }
    let products = products.into_iter().chain(counts.finish()).reduce(|one, other| one + other);
    Ok((products.unwrap_or_else(zeros), seen))
}

/// With `for_ridge`, the data may have more rows than features, and a few penalties need no eigenproblem.
pub(super) fn decompose(mut pass: Pass<'_>, for_ridge: bool) -> Result<Decomposition<'_>> {
    let (mut products, frame) = row_products(&pass)?;
    let is_tall = frame.dimensions() > frame.factors.len();
    if for_ridge && has_few_penalties(&pass.method) {
        match Factored::new(&pass, &frame, products)? {
            Ok(factored) => return Ok(factored.finish(pass, frame)),
            Err(_) if is_tall => return Err(Error::IllConditioned),
            Err(back) => products = back,
        }
    }
    let lower = pass.deflation.shrink_symmetric(products);
    let eigen = Eigen::new(lower, pass.method.threaded, pass.data.stop())?;
    let mut eigenvalues = eigen.values().to_vec();

    let norms = (0..frame.factors.len()).map(|j| frame.prepared_norm(j));
    let norms = norms.filter(|&norm| norm > 0.0).collect();
    let mut shortcuts = Shortcuts::new(&pass.method, frame.rows, norms);
    if for_ridge {
        shortcuts.need = pass.method.need;
    }
    let (inherited, right) = (frame.inherited(), Right::Implicit(pass.data.clone()));
    let strong =
        eigenvalues.partition_point(|&d| d * GRAM_CONDITION >= eigenvalues[0] && d > inherited);
    let mut least_knee = 0.0;
    if rounds(&pass) {
        let mean = eigenvalues.iter().sum::<f64>() / eigenvalues.len() as f64;
        if strong < eigenvalues.len() || eigenvalues.iter().any(|d| d * ROUNDED_RANK <= mean) {
            drop(eigen);
            pass.method.for_score = false;
            return decompose(pass, for_ridge);
        }
        least_knee = mean / ROUNDED_CONDITION;
    } else if strong < eigenvalues.len() {
        if let Some(knee) = shortcuts.least_knee(&mut eigenvalues, inherited) {
            least_knee = knee;
        } else if !shortcuts.second_gram || strong == 0 || is_tall {
            return Err(Error::IllConditioned);
        } else {
            let mut u = left::form(&pass, eigen, eigenvalues.len())?;
            if !are_null(&pass, &frame, &eigenvalues, &mut u, strong)? {
                return with_right_vectors(pass, frame, eigenvalues, u);
            }
            u.truncate(frame.rows, strong);
            return pass.finish(frame, roots(&eigenvalues[..strong]), Left::Formed(u), right);
        }
    }
    let u = Left::new(&pass, eigen, eigenvalues.len())?;
    let mut whole = pass.finish(frame, roots(&eigenvalues), u, right)?;
    whole.responses.least_knee = least_knee;
    Ok(whole)
}

fn roots(eigenvalues: &[f64]) -> Vec<f64> {
    eigenvalues.iter().map(|d| d.sqrt()).collect()
}

/// Whether the columns confirm that the directions from `first` on are null, as repeated rows make
/// them. The rows can then still stand in for V.
fn are_null(
    pass: &Pass<'_>,
    frame: &Frame,
    eigenvalues: &[f64],
    u: &mut Mat<f64>,
    first: usize,
) -> Result<bool> {
    if eigenvalues[first] > frame.tolerance() * eigenvalues[0] {
        return Ok(false);
    }
    let (strong, weak) = u.split_at_col(first);
    let (mut image, mut gram) =
        (Mat::zeros(frame.rows, weak.ncols()), Mat::zeros(weak.ncols(), weak.ncols()));
    let mut panel = Panel::default();
    for tile in tiles(0..frame.factors.len()) {
        pass.prepare(tile, &mut panel)?;
        let scores = multiply_threaded(panel.view().transpose(), weak);
        add_product_threaded(image.as_mut(), panel.view(), scores.as_ref(), 1.0);
        linalg::add_gram(gram.as_mut(), scores.as_ref());
    }
    let (overlaps, mut found) =
        (multiply_threaded(strong.transpose(), image.as_ref()), eigenvalues.to_vec());
    let rotation =
        Rotation::new(&mut found, overlaps, gram, pass.method.threaded, pass.data.stop())?;
    let null = found[first] <= (frame.tolerance().powi(2) * found[0]).max(frame.inherited());
    if null {
        rotation.apply(u.as_mut(), pass.data.stop())?;
    }
    Ok(null)
}

/// Settles the weak directions on XᵀU = VΣ itself. Left implicit, V would square the condition
/// number in predictions.
fn with_right_vectors(
    pass: Pass<'_>,
    frame: Frame,
    mut eigenvalues: Vec<f64>,
    mut u: Mat<f64>,
) -> Result<Decomposition<'_>> {
    if !pass.data.values().fits_in_memory() {
        return Err(Error::IllConditioned);
    }
    let (features, stop) = (frame.factors.len(), pass.data.stop());
    let mut v = Mat::zeros(features, u.ncols());
    let pieces = v.as_mut().par_row_chunks_mut(TILE).enumerate();
    pieces.try_for_each_init(Panel::default, |panel, (at, out)| {
        pass.prepare(at * TILE..at * TILE + out.nrows(), panel)?;
        linalg::multiply_into(out, panel.view().transpose(), u.as_ref());
        Ok::<_, Error>(())
    })?;
    let null = frame.tolerance().powi(2) * eigenvalues[0];
    second_gram::settle(&mut eigenvalues, (null, second_gram::STRONG), |first, eigenvalues| {
        let (strong, weak) = v.split_at_col(first);
        let (mut overlaps, mut gram) =
            (Mat::zeros(first, weak.ncols()), Mat::zeros(weak.ncols(), weak.ncols()));
        for rows in tiles(0..features) {
            stop.check()?;
            let (strong, weak) = (strong.get(rows.clone(), ..), weak.get(rows, ..));
            add_product_threaded(overlaps.as_mut(), strong.transpose(), weak, 1.0);
            linalg::add_gram(gram.as_mut(), weak);
        }
        let rotation = Rotation::new(eigenvalues, overlaps, gram, pass.method.threaded, stop)?;
        rotation.apply(u.as_mut(), stop)?;
        rotation.apply(v.as_mut(), stop)
    })?;
    let values = roots(&eigenvalues);
    for (j, &sigma) in values.iter().enumerate().filter(|(_, sigma)| **sigma > 0.0) {
        v.col_as_slice_mut(j).iter_mut().for_each(|value| *value /= sigma);
    }
    let kept = frame.significant(&values, v.as_ref(), &(0..features).collect::<Vec<_>>());
    let (u, mut v) = (Left::Formed(keep_columns(u, &kept)), keep_columns(v, &kept));
    linalg::scale_rows(&mut v, &frame.factors);
    frame.fixed.complete(&mut v);
    let values = kept.iter().map(|&i| values[i]).collect();
    pass.finish(frame, values, u, Right::Explicit(v))
}
