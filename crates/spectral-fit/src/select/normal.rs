//! Folds that judge PLS by the normal equations, and by decompositions where those are too rough.

use std::sync::OnceLock;

use rayon::prelude::*;
use spectral_core::{Decomposition, GRAM_CONDITION, Mat, Result};

use super::{Criterion, Curves};
use crate::context::Context;
use crate::engines::{Assessment, NormalFold, Residuals, Retention, Sample};

/// Up to this condition number an error keeps six digits, which is enough to pass it over.
const RANKING_CONDITION: f64 = 1e10;

/// Test rows are predicted so many at a time.
const BLOCK: usize = 128;

pub(super) struct NormalFolds<'a> {
    pub sample: &'a Sample<'a>,
    pub whole: &'a Decomposition<'a>,
    /// The same folds, each with a decomposition.
    pub careful: Box<dyn Fn() -> Result<Box<dyn Criterion + 'a>> + 'a>,
    /// With the most components that they hold.
    pub folds: OnceLock<(usize, Option<Vec<NormalFold>>)>,
    pub context: &'a Context<'a>,
}

impl NormalFolds<'_> {
    /// The folds, if they hold each target's `components` within a `condition` number.
    fn within(&self, components: &[usize], condition: f64) -> Result<Option<&[NormalFold]>> {
        let most = components.iter().copied().max().unwrap_or(0);
        if self.folds.get().is_none() {
            let made = NormalFold::all(self.sample, self.whole, most, self.context)?;
            self.folds.get_or_init(|| (most, made));
        }
        let largest = self.whole.spectrum().range().1;
        let holds = |fold: &NormalFold| {
            components
                .iter()
                .enumerate()
                .all(|(t, &k)| largest * fold.sensitivity(t, k) <= condition)
        };
        let folds =
            self.folds.get().filter(|made| made.0 >= most).and_then(|made| made.1.as_deref());
        Ok(folds.filter(|folds| folds.iter().all(holds)))
    }
}

/// One fold's Σ w e², with one row a number of components and one column a target, and its weight.
fn errors(
    sample: &Sample<'_>,
    at: usize,
    fold: &NormalFold,
    grid: &[usize],
) -> Result<(Mat<f64>, f64)> {
    let test = sample.test_rows(at)?;
    let (test, targets) = (sample.features.of(&test), test.y().ncols());
    let models = fold.models(&(0..targets).map(|target| (target, grid)).collect::<Vec<_>>());
    let (mut squares, mut buffer) = (Mat::zeros(grid.len(), targets), Vec::new());
    for rows in test.indices().collect::<Vec<_>>().chunks(BLOCK) {
        let predicted = models.predict(test.view(rows, &mut buffer)?)?;
        for column in 0..predicted.ncols() {
            let (target, own) = (column / grid.len(), predicted.col_as_slice(column));
            let square =
                |(&row, value)| test.weight(row) * f64::powi(test.y()[(row, target)] - value, 2);
            squares[(column % grid.len(), target)] += rows.iter().zip(own).map(square).sum::<f64>();
        }
    }
    Ok((squares, test.indices().map(|row| test.weight(row)).sum()))
}

/// Whole numbers of components, or `None` if a strength is something else.
fn components(strengths: &[f64]) -> Option<Vec<usize>> {
    strengths
        .iter()
        .map(|&k| (k.fract() == 0.0 && (0.0..1e6).contains(&k)).then_some(k as usize))
        .collect()
}

impl Criterion for NormalFolds<'_> {
    fn curves(&self, grid: Vec<f64>) -> Result<Curves> {
        let Some(counts) = components(&grid) else { return (self.careful)()?.curves(grid) };
        let most = vec![counts.iter().copied().max().unwrap_or(0); self.whole.targets()];
        let Some(folds) = self.within(&most, RANKING_CONDITION)? else {
            return (self.careful)()?.curves(grid);
        };
        let sample = self.sample;
        let each = folds.par_iter().enumerate().map(|(at, fold)| errors(sample, at, fold, &counts));
        Ok(Curves::pooled(grid, &each.collect::<Result<Vec<_>>>()?))
    }

    fn assess(&self, strengths: &[f64], retention: Option<&Retention>) -> Result<Assessment> {
        let counts = components(strengths).unwrap_or_default();
        let folds = if counts.is_empty() { None } else { self.within(&counts, GRAM_CONDITION)? };
        let Some(folds) = folds else { return (self.careful)()?.assess(strengths, retention) };
        let wanted: Vec<_> = counts.chunks(1).enumerate().collect();
        let sample = self.sample;
        let score = |(at, fold): (usize, &NormalFold)| {
            let test = sample.test_rows(at)?;
            let mut kept = retention.map(|retention| Residuals::new(retention, counts.len()));
            Ok((sample.score(&test, &fold.models(&wanted), &mut kept)?, kept))
        };
        Assessment::of_folds(folds.par_iter().enumerate().map(score).collect::<Result<_>>()?)
    }
}
