//! Scoring each fold's model on its test rows.

use spectral_core::{Data, Error, Mat, Result};

use super::Sample;
use crate::Predictor;
use crate::assessment::{Assessment, Keep, Residuals};

/// Test rows copied and predicted at a time.
const BLOCK: usize = 1024;

/// Each target's Σ w e² over one fold's test rows, and their weight.
pub(crate) struct FoldScore {
    pub squares: Vec<f64>,
    pub weight: f64,
}

/// The mean squared error over all folds, and its standard error from their spread, given each
/// fold's Σ w e² and weight.
pub(crate) fn pool(folds: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let folds = folds.filter(|&(_, weight)| weight > 0.0);
    let (squares, weight) =
        folds.clone().fold((0.0, 0.0), |sum, fold| (sum.0 + fold.0, sum.1 + fold.1));
    let mean = squares / weight;
    let spread: f64 =
        folds.clone().map(|(own, w)| w / weight * (own / w / mean - 1.0).powi(2)).sum();
    let standard_error = mean * (spread / (folds.count() as f64 - 1.0)).sqrt();
    (mean, if standard_error.is_finite() { standard_error } else { 0.0 })
}

impl FoldScore {
    pub fn new(targets: usize) -> Self {
        Self { squares: vec![0.0; targets], weight: 0.0 }
    }

    /// Takes in the `errors` of some `rows` of a block that starts at row `start` of its source.
    pub fn add(
        &mut self,
        block: &Data<'_>,
        start: usize,
        rows: &[usize],
        errors: &Mat<f64>,
        kept: &mut Option<Residuals>,
    ) {
        let weights: Vec<_> = rows.iter().map(|&row| block.weight(row)).collect();
        self.weight += weights.iter().sum::<f64>();
        for (target, squares) in self.squares.iter_mut().enumerate() {
            *squares += errors
                .col_as_slice(target)
                .iter()
                .zip(&weights)
                .map(|(e, w)| w * e * e)
                .sum::<f64>();
        }
        if let Some(kept) = kept {
            let in_source: Vec<_> = rows.iter().map(|row| start + row).collect();
            kept.add(&in_source, errors.as_ref(), |i, target| block.y()[(rows[i], target)]);
        }
    }

    /// Predicts the rows in use of a block, and takes in their errors.
    pub fn add_rows(
        &mut self,
        block: &Data<'_>,
        start: usize,
        model: &Predictor,
        kept: &mut Option<Residuals>,
    ) {
        let (x, y) = (block.x(), block.y());
        let step = (BLOCK * BLOCK / 8 / x.ncols()).clamp(16, BLOCK);
        for rows in block.indices().collect::<Vec<_>>().chunks(step) {
            let mut errors = if x.col_stride() == 1 {
                let columns = Mat::from_fn(x.ncols(), rows.len(), |j, i| x[(rows[i], j)]);
                model.predict_unchecked(columns.transpose())
            } else {
                model.predict_unchecked(
                    Mat::from_fn(rows.len(), x.ncols(), |i, j| x[(rows[i], j)]).as_ref(),
                )
            };
            for target in 0..y.ncols() {
                let errors = errors.col_as_slice_mut(target).iter_mut();
                errors.zip(rows).for_each(|(error, &row)| *error = y[(row, target)] - *error);
            }
            self.add(block, start, rows, &errors, kept);
        }
    }
}

impl Assessment {
    pub fn pooled(scores: &[FoldScore], residuals: Option<Residuals>) -> Result<Self> {
        if scores.iter().all(|score| score.weight == 0.0) {
            return Err(Error::Empty("test rows of positive weight in any split"));
        }
        let error = |target: usize| {
            pool(scores.iter().map(|score| (score.squares[target], score.weight))).0
        };
        Ok(Self { errors: (0..scores[0].squares.len()).map(error).collect(), residuals })
    }
}

impl Sample<'_> {
    /// Scores the model of each tested fold. A stream is replayed only if residuals are wanted.
    pub fn score(
        &self,
        models: &[Predictor],
        keep: Option<Keep>,
    ) -> Result<(Vec<FoldScore>, Option<Residuals>)> {
        let targets = models.first().map_or(0, |model| model.intercepts.len());
        let mut kept =
            keep.filter(|_| self.rows().is_some()).map(|keep| Residuals::new(keep, targets));
        let mut scores: Vec<_> = models.iter().map(|_| FoldScore::new(targets)).collect();
        if let (Some((rows, Some(folds))), true) = (&self.stream, kept.is_some()) {
            let (mut first, mut start) = (0, 0);
            rows.scan(&mut |block| {
                let labels = folds.labels(block, first);
                for (fold, (score, model)) in scores.iter_mut().zip(models).enumerate() {
                    score.add_rows(
                        &block.filter(|row| labels[row] == fold as u32),
                        start,
                        model,
                        &mut kept,
                    );
                }
                (first, start) = (first + block.len(), start + block.x().nrows());
                Ok(())
            })?;
            return Ok((scores, kept));
        }
        for (fold, (score, model)) in scores.iter_mut().zip(models).enumerate() {
            if let Some(rows) = self.test_rows(fold)? {
                score.add_rows(&rows, 0, model, &mut kept);
            } else if let Some(part) = self.parts.get(fold) {
                let error = |t| {
                    part.squared_error(t, model.intercepts[t], model.coefficients.col_as_slice(t))
                };
                *score = FoldScore {
                    squares: (0..targets).map(error).collect::<Result<_>>()?,
                    weight: part.weight(),
                };
            }
        }
        Ok((scores, kept))
    }
}
