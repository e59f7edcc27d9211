//! Folds that are decomposed once, and then score any path of filters.

use rayon::prelude::*;
use spectral_core::{Decomposition, HeldOut, Mat, MatRef, Responses, Result};
use spectral_linalg::{multiply, multiply_threaded};
use spectral_model::Predictor;
use spectral_risk::estimate::held_out_errors;

use super::{Assessment, FoldScore, Residuals, Retention, Sample, Shrinkage};

pub(crate) struct Fold {
    directions: Directions,
    held_out: HeldOut,
}

enum Directions {
    /// The test rows are held in the fold's directions, so V is no longer needed.
    Dropped(Responses),
    Kept(Box<Decomposition<'static>>),
}

impl Fold {
    /// From the `training` rows of one of a sample's folds, and their decomposition.
    pub(super) fn new(
        sample: &Sample<'_>,
        fold: usize,
        training: &Sample<'_>,
        decomposition: Decomposition<'_>,
    ) -> Result<Self> {
        let (held_out, as_rows) = sample.hold_out(fold, training, &decomposition)?;
        let directions = if as_rows {
            Directions::Dropped(decomposition.into_responses())
        } else {
            Directions::Kept(Box::new(decomposition.into_owned()))
        };
        Ok(Self { directions, held_out })
    }

    /// One of a sample's folds, with the columns of `x` for its features.
    pub(super) fn on_columns(sample: &Sample<'_>, fold: usize, x: MatRef<'_, f64>) -> Result<Self> {
        let training = sample.training(fold)?;
        let decomposition = sample.method().decompose(&training.in_memory()?.with_x(x))?;
        let test = sample.test_rows(fold)?;
        let held_out = decomposition.hold_out(&test.with_x(x))?.in_single(test.has_single_x());
        Ok(Self { directions: Directions::Dropped(decomposition.into_responses()), held_out })
    }

    /// The total weight of the test rows.
    pub fn weight(&self) -> f64 {
        self.held_out.weight()
    }

    fn responses(&self) -> &Responses {
        match &self.directions {
            Directions::Dropped(responses) => responses,
            Directions::Kept(decomposition) => decomposition.responses(),
        }
    }

    /// Σ w e² over the test rows, with one row a strength and one column a target.
    pub fn errors(&self, shrinkage: &Shrinkage, grid: &[f64]) -> Result<Mat<f64>> {
        let responses = self.responses();
        if let Some(filters) = shrinkage.filters(grid)? {
            return held_out_errors(responses, &self.held_out, &filters);
        }
        let one = |target| -> Result<Vec<f64>> {
            let response = responses.target(target)?;
            let path: Vec<_> = shrinkage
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

    /// The error of each target at its own strength, over all the `folds` of a sample.
    pub fn assess(
        folds: &[Self],
        sample: &Sample<'_>,
        shrinkage: &Shrinkage,
        strengths: &[f64],
        retention: Option<&Retention>,
    ) -> Result<Assessment> {
        let (targets, retention) = (strengths.len(), retention.filter(|_| sample.rows().is_some()));
        let mut kept = retention.map(|retention| Residuals::new(retention, targets));
        let coordinates = |fold: &Self| shrinkage.coordinates(fold.responses(), strengths);
        // Many targets keep every thread busy in one fold, and take much memory in each.
        let at_once = folds.chunks(if targets >= 64 { 1 } else { folds.len().max(1) });
        let all = at_once.flat_map(|some| some.par_iter().map(coordinates).collect::<Vec<_>>());
        let (mut scores, mut models) = (Vec::new(), Vec::new());
        for (at, (fold, coordinates)) in folds.iter().zip(all).enumerate() {
            let (coordinates, mut score) = (coordinates?.0, FoldScore::new(targets));
            let products = || multiply_threaded(fold.held_out.matrix(), coordinates.as_ref());
            match &fold.directions {
                _ if kept.is_none() => {
                    let products = products();
                    let error =
                        |t| fold.error(t, coordinates.col_as_slice(t), products.col_as_slice(t));
                    score = FoldScore {
                        squares: (0..targets).map(error).collect(),
                        weight: fold.weight(),
                    };
                }
                Directions::Kept(decomposition) if sample.data().is_none() => {
                    models.push(Predictor::of(decomposition, &coordinates)?)
                }
                Directions::Kept(decomposition) => {
                    let (model, rows) =
                        (Predictor::of(decomposition, &coordinates)?, sample.test_rows(at)?);
                    score.add_rows(&sample.features.of(&rows), 0, &model, &mut kept)?;
                }
                Directions::Dropped(_) => {
                    let rows = sample.test_rows(at)?;
                    let indices: Vec<_> = rows.indices().collect();
                    let (weighted, fitted) = (fold.held_out.responses(), products());
                    let error = |i: usize, t| {
                        (weighted[(i, t)] - fitted[(i, t)]) / rows.weight(indices[i]).sqrt()
                    };
                    score.add(
                        &rows,
                        0,
                        &indices,
                        &Mat::from_fn(indices.len(), targets, error),
                        &mut kept,
                    )?;
                }
            }
            scores.push(score);
        }
        // A stream's folds are scored together, in one replay.
        if !models.is_empty() {
            return sample.score_without_rows(&models, retention);
        }
        Assessment::pooled(scores, kept)
    }
}
