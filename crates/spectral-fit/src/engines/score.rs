//! Scoring each fold's model on its test rows.

use std::sync::Arc;

use spectral_core::{Data, Error, Mat, Result, Rows, Summary};
use spectral_model::Predictor;

use super::{Residuals, Retention, Sample};

/// Test rows are copied and predicted about so many numbers at a time.
const BLOCK: usize = 1 << 17;

/// Each target's Σ w e² over one fold's test rows, and their weight.
pub(crate) struct FoldScore {
    pub squares: Vec<f64>,
    pub weight: f64,
}

/// Each target's mean squared error, with the folds and the residuals behind it if there are any.
pub(crate) struct Assessment {
    pub errors: Vec<f64>,
    pub folds: Vec<FoldScore>,
    pub residuals: Option<Residuals>,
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
    ) -> Result<()> {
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
        let Some(kept) = kept else { return Ok(()) };
        let in_source: Vec<_> = rows.iter().map(|row| start + row).collect();
        kept.add(&in_source, &weights, errors.as_ref(), |i, target| block.y()[(rows[i], target)])
    }

    /// Predicts the rows in use of a block, and takes in their errors.
    pub fn add_rows(
        &mut self,
        block: &Data<'_>,
        start: usize,
        model: &Predictor,
        kept: &mut Option<Residuals>,
    ) -> Result<()> {
        let (features, y, mut buffer) = (block.features(), block.y(), Vec::new());
        let step = (BLOCK / features.max(y.ncols())).clamp(16, 1024);
        for rows in block.indices().collect::<Vec<_>>().chunks(step) {
            let predicted = model.predict(block.view(rows, &mut buffer)?)?;
            let errors =
                Mat::from_fn(rows.len(), y.ncols(), |i, t| y[(rows[i], t)] - predicted[(i, t)]);
            self.add(block, start, rows, &errors, kept)?;
        }
        Ok(())
    }
}

impl Assessment {
    /// Errors that no fold stands behind.
    pub fn of_errors(errors: Vec<f64>, residuals: Option<Residuals>) -> Self {
        Self { errors, folds: Vec::new(), residuals }
    }

    /// From folds that were scored apart, each with any residuals of its own.
    pub fn of_folds(folds: Vec<(FoldScore, Option<Residuals>)>) -> Result<Self> {
        let (scores, kept): (Vec<_>, Vec<_>) = folds.into_iter().unzip();
        let merge = |mut all: Residuals, more| {
            all.merge(more);
            all
        };
        Self::pooled(scores, kept.into_iter().flatten().reduce(merge))
    }

    pub fn pooled(folds: Vec<FoldScore>, residuals: Option<Residuals>) -> Result<Self> {
        if folds.iter().all(|score| score.weight == 0.0) {
            return Err(Error::Empty("test rows of positive weight in any split"));
        }
        let error =
            |target: usize| pool(folds.iter().map(|score| (score.squares[target], score.weight))).0;
        Ok(Self { errors: (0..folds[0].squares.len()).map(error).collect(), folds, residuals })
    }
}

impl Sample<'_> {
    /// Scores a model of these training rows on `test`, which are other rows of the same X.
    pub fn score(
        &self,
        test: &Data<'_>,
        model: &Predictor,
        kept: &mut Option<Residuals>,
    ) -> Result<FoldScore> {
        let mut score = FoldScore::new(model.intercepts.len());
        let Some(x) = self.operator else {
            return score.add_rows(&self.features.of(test), 0, model, kept).map(|()| score);
        };
        let (rows, predicted) = (test.indices().collect::<Vec<_>>(), model.predict_operator(x)?);
        let error = |i: usize, t| test.y()[(rows[i], t)] - predicted[(rows[i], t)];
        score.add(test, 0, &rows, &Mat::from_fn(rows.len(), predicted.ncols(), error), kept)?;
        Ok(score)
    }

    /// Scores the model of each tested fold, where the rows are not in memory. The folds' summaries
    /// give the errors, and a stream is replayed only if residuals are wanted.
    pub fn score_without_rows(
        &self,
        models: &[Predictor],
        retention: Option<&Retention>,
    ) -> Result<Assessment> {
        let targets = models.first().map_or(0, |model| model.intercepts.len());
        let Some((folds, retention)) = self.streamed_folds().zip(retention) else {
            let score = |(part, model): (&Arc<Summary>, &Predictor)| {
                let error = |t| {
                    part.squared_error(t, model.intercepts[t], model.coefficients.col_as_slice(t))
                };
                Ok(FoldScore {
                    squares: (0..targets).map(error).collect::<Result<_>>()?,
                    weight: part.weight(),
                })
            };
            return Assessment::pooled(
                self.parts().iter().zip(models).map(score).collect::<Result<_>>()?,
                None,
            );
        };
        let mut kept = Some(Residuals::new(retention, targets));
        let mut scores: Vec<_> = models.iter().map(|_| FoldScore::new(targets)).collect();
        let (mut first, mut start) = (0, 0);
        self.features.scan(&mut |block| {
            let labels = folds.labels(block, first);
            for (fold, (score, model)) in scores.iter_mut().zip(models).enumerate() {
                score.add_rows(
                    &block.filter(|row| labels[row] == fold as u32),
                    start,
                    model,
                    &mut kept,
                )?;
            }
            (first, start) = (first + block.len(), start + block.y().nrows());
            Ok(())
        })?;
        Assessment::pooled(scores, kept)
    }
}
