//! Folds that are decomposed once, and then score any path of filters.

use rayon::prelude::*;
use serde::Serialize;
use spectral_core::linalg::{multiply, multiply_threaded};
use spectral_core::{Decomposition, Error, HeldOut, Mat, Responses, Result, Rows};
use spectral_risk::estimate::held_out_errors;

use super::{Curves, Shrinker};
use crate::assessment::{Assessment, Keep, Residuals};
use crate::job::Job;
use crate::sample::{FoldScore, Sample, Source, pool};
use crate::{Predictor, Regression};

pub(crate) struct Fold<'a> {
    basis: Basis<'a>,
    held_out: HeldOut,
}

enum Basis<'a> {
    /// The test rows are held in the fold's directions, so V is no longer needed.
    Dropped(Responses),
    Kept(Box<Decomposition<'a>>),
}

impl<'a> Fold<'a> {
    pub fn new(sample: &Sample<'a>, fold: usize, emphasised: Option<usize>) -> Result<Self> {
        let decomposition = sample.training(fold)?.decompose(emphasised, false)?;
        let (held_out, as_rows) = sample.hold_out(fold, &decomposition)?;
        let basis = match as_rows {
            true => Basis::Dropped(decomposition.into_responses()),
            false => Basis::Kept(Box::new(decomposition)),
        };
        Ok(Self { basis, held_out })
    }

    pub fn all(sample: &Sample<'a>, emphasised: Option<usize>) -> Result<Vec<Self>> {
        (0..sample.folds())
            .into_par_iter()
            .map(|fold| Self::new(sample, fold, emphasised))
            .collect()
    }

    fn responses(&self) -> &Responses {
        match &self.basis {
            Basis::Dropped(responses) => responses,
            Basis::Kept(decomposition) => decomposition.responses(),
        }
    }

    /// Σ w e² over the test rows, with one row a strength and one column a target.
    fn errors(&self, shrinker: &Shrinker, grid: &[f64]) -> Result<Mat<f64>> {
        let responses = self.responses();
        if let Some(filters) = shrinker.filters(grid)? {
            return held_out_errors(responses, &self.held_out, &filters);
        }
        let one = |target| -> Result<Vec<f64>> {
            let response = responses.target(target)?;
            let path: Vec<_> = shrinker
                .path(&response, grid)?
                .iter()
                .map(|gains| response.coordinates(gains))
                .collect();
            let coordinates = Mat::from_fn(response.along().len(), grid.len(), |i, at| path[at][i]);
            let products = multiply(self.held_out.matrix(), coordinates.as_ref());
            Ok((0..grid.len())
                .map(|at| self.error(target, &path[at], products.col_as_slice(at)))
                .collect())
        };
        let errors =
            (0..responses.targets()).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
        Ok(Mat::from_fn(grid.len(), errors.len(), |at, target| errors[target][at]))
    }

    fn error(&self, target: usize, coordinates: &[f64], product: &[f64]) -> f64 {
        self.held_out.squared_error(target, coordinates, product).unwrap_or(f64::INFINITY)
    }
}

pub(super) fn curves(folds: &[Fold<'_>], shrinker: &Shrinker, grid: Vec<f64>) -> Result<Curves> {
    let each = in_order(folds.par_iter().map(|fold| fold.errors(shrinker, &grid)).collect())?;
    let targets = each.first().map_or(0, Mat::ncols);
    let (mut errors, mut standard_errors) =
        (Mat::zeros(grid.len(), targets), Mat::zeros(grid.len(), targets));
    for (at, target) in (0..targets).flat_map(|target| (0..grid.len()).map(move |at| (at, target)))
    {
        let scores = each
            .iter()
            .zip(folds)
            .map(|(errors, fold)| (errors[(at, target)], fold.held_out.weight()));
        (errors[(at, target)], standard_errors[(at, target)]) = pool(scores);
    }
    Ok(Curves { grid, errors, standard_errors })
}

/// The first error by fold, and not by time.
fn in_order<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    results.into_iter().collect()
}

/// The error of each target at its own strength.
pub(super) fn assess(
    sample: &Sample<'_>,
    folds: &[Fold<'_>],
    shrinker: &Shrinker,
    strengths: &[f64],
    keep: Option<Keep>,
) -> Result<Assessment> {
    let coordinates =
        |fold: &Fold<'_>| Ok::<_, Error>(shrinker.coordinates(fold.responses(), strengths)?.0);
    let targets = strengths.len();
    let mut kept =
        keep.filter(|_| sample.rows().is_some()).map(|keep| Residuals::new(keep, targets));
    let (mut scores, mut models) = (Vec::new(), Vec::new());
    let all = in_order(folds.par_iter().map(coordinates).collect())?;
    for (at, (fold, coordinates)) in folds.iter().zip(all).enumerate() {
        let mut score = FoldScore::new(targets);
        let mut products = multiply_threaded(fold.held_out.matrix(), coordinates.as_ref());
        match (&fold.basis, kept.is_some().then(|| sample.test_rows(at)).transpose()?) {
            (_, None) => {
                let error =
                    |t| fold.error(t, coordinates.col_as_slice(t), products.col_as_slice(t));
                score = FoldScore {
                    squares: (0..targets).map(error).collect(),
                    weight: fold.held_out.weight(),
                };
            }
            (Basis::Kept(decomposition), Some(rows)) => {
                let model = Predictor::of(decomposition, &coordinates)?;
                match rows {
                    Some(rows) => score.add_rows(&rows, 0, &model, &mut kept),
                    None => models.push(model),
                }
            }
            (Basis::Dropped(_), Some(rows)) => {
                let rows = rows.ok_or(Error::Empty("test rows"))?;
                let indices: Vec<_> = rows.indices().collect();
                let weighted = fold.held_out.responses();
                for (i, target) in
                    (0..targets).flat_map(|t| (0..indices.len()).map(move |i| (i, t)))
                {
                    products[(i, target)] = (weighted[(i, target)] - products[(i, target)])
                        / rows.weight(indices[i]).sqrt();
                }
                score.add(&rows, 0, &indices, &products, &mut kept);
            }
        }
        scores.push(score);
    }
    // A stream's folds are scored together, in one replay.
    if !models.is_empty() {
        (scores, kept) = sample.score(&models, keep)?;
    }
    Assessment::pooled(&scores, kept)
}

/// The errors of a path of filters on one fold's test rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FoldErrors {
    /// Σ w e² for each target, and within it for each strength.
    pub squares: Vec<Vec<f64>>,
    /// The total weight of the test rows.
    pub weight: f64,
}

impl Regression {
    /// Cross-validates a family at each of `strengths` and chooses nothing, for callers with a
    /// criterion of their own. Each fold is dropped as soon as it is scored.
    pub fn fold_errors(&self, rows: &dyn Rows, strengths: &[f64]) -> Result<Vec<FoldErrors>> {
        let (settings, source) =
            (self.clone().select(crate::Rule::Cv), Source::of(rows, &self.stop));
        let job = Job::new(&settings, &source)?;
        let Some(shrinker) = job.shrinker.as_ref().filter(|shrinker| shrinker.is_tuned()) else {
            return Err(Error::Unsuitable(format!("{} has no strength to vary", job.name())));
        };
        let on_route = |route| {
            let sample = Sample::divided(&job, &source, self.method(), route)?;
            job.each("cross-validating", sample.folds(), |at| {
                let fold = Fold::new(&sample, at, None)?;
                let errors = fold.errors(shrinker, strengths)?;
                let squares = (0..errors.ncols())
                    .map(|target| errors.col_as_slice(target).to_vec())
                    .collect();
                Ok(FoldErrors { squares, weight: fold.held_out.weight() })
            })
        };
        crate::dense::on_safe_route(on_route)
    }
}
