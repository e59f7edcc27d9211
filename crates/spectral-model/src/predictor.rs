//! Predictions from feature maps and coefficients.

use std::sync::Arc;

use spectral_core::{Decomposition, DualRows, Error, Mat, MatRef, Result};
use spectral_iter::Operator;
use spectral_linalg::add_product_threaded;

use crate::{Coefficients, FeatureMap, FeatureMaps, History, TargetModel};

/// Features are made about so many numbers at a time, since they can far outnumber the columns.
const BLOCK: usize = 1 << 20;

/// The feature maps, intercepts and coefficients of some targets, ready for new rows.
#[derive(Clone, Debug)]
pub struct Predictor {
    /// What turns the columns into features.
    pub maps: FeatureMaps,
    /// One for each target.
    pub intercepts: Vec<f64>,
    /// One row a feature, and one column a target.
    pub coefficients: Mat<f64>,
}

impl Predictor {
    /// From the intercept and the coefficients of each target.
    pub fn new<'a>(targets: impl IntoIterator<Item = (f64, &'a [f64])>) -> Result<Self> {
        let (intercepts, columns): (Vec<_>, Vec<_>) = targets.into_iter().unzip();
        let features = columns.first().ok_or(Error::Empty("targets"))?.len();
        for column in &columns {
            Error::check_length("coefficients", column.len(), "for the first target", features)?;
        }
        Ok(Self::linear(Mat::from_fn(features, columns.len(), |j, t| columns[t][j]), intercepts))
    }

    /// From the models of some targets, without any feature maps.
    pub fn of_targets(targets: &[TargetModel]) -> Result<Self> {
        Self::new(targets.iter().map(|target| (target.intercept, &target.coefficients[..])))
    }

    /// A predictor whose features are the columns themselves.
    pub fn linear(coefficients: Mat<f64>, intercepts: Vec<f64>) -> Self {
        Self { maps: FeatureMaps::default(), intercepts, coefficients }
    }

    /// From each target's coordinates along the directions of a decomposition.
    pub fn of(decomposition: &Decomposition<'_>, coordinates: &Mat<f64>) -> Result<Self> {
        let (coefficients, intercepts) = decomposition.solve(coordinates.as_ref())?;
        Ok(Self::linear(coefficients, intercepts))
    }

    /// As [`of`](Self::of), but in dual form if that is much smaller. Its features are then the
    /// products with the training rows.
    pub fn smallest_of(decomposition: &Decomposition<'_>, coordinates: &Mat<f64>) -> Result<Self> {
        Ok(match decomposition.solve_dual(coordinates.as_ref())? {
            Some((rows, weights, intercepts)) => Self::dual(rows.into(), weights, intercepts),
            None => Self::of(decomposition, coordinates)?,
        })
    }

    pub(crate) fn dual(basis: Arc<DualRows>, weights: Mat<f64>, intercepts: Vec<f64>) -> Self {
        let maps =
            FeatureMaps { columns: basis.shape().0, maps: vec![FeatureMap::Products(basis)] };
        Self { maps, intercepts, coefficients: weights }
    }

    /// Its maps, and a model for each target with nothing but an intercept and coefficients. `means`
    /// are those of the columns.
    pub fn into_targets(self, means: &[f64]) -> Result<(FeatureMaps, Vec<TargetModel>)> {
        let (maps, each) = match &self.maps.maps[..] {
            [FeatureMap::Products(basis)] => (
                FeatureMaps::default(),
                Coefficients::factored(Arc::clone(basis), self.coefficients, means)?,
            ),
            _ => {
                let one = |target| self.coefficients.col_as_slice(target).to_vec().into();
                (self.maps, (0..self.intercepts.len()).map(one).collect())
            }
        };
        let target = |(coefficients, intercept)| TargetModel {
            intercept,
            coefficients,
            ..TargetModel::default()
        };
        Ok((maps, each.into_iter().zip(self.intercepts).map(target).collect()))
    }

    /// The same model, on the features that `maps` make of new rows.
    pub fn after(mut self, mut maps: FeatureMaps) -> Result<Self> {
        if let Some(columns) = maps.columns() {
            let made = maps.features(columns).unwrap_or(0);
            Error::check_length("mapped features", made, "in the model", self.columns())?;
        }
        maps.extend(self.maps);
        self.maps = maps;
        Ok(self)
    }

    /// One predictor for the targets of several, each given with the places of its own among all.
    /// They must take the same columns, but may make different features of them.
    pub fn join(parts: Vec<(Self, &[usize])>) -> Result<Self> {
        let first = &parts.first().ok_or(Error::Empty("targets"))?.0;
        let (columns, alike) =
            (first.columns(), parts.iter().all(|part| part.0.maps == first.maps));
        let (mut maps, mut features) = (first.maps.clone(), first.coefficients.nrows());
        if !alike {
            let chains = parts.iter().map(|part| part.0.maps.clone()).collect();
            maps = FeatureMaps::default();
            maps.push(FeatureMap::SideBySide(chains), columns);
            features = parts.iter().map(|part| part.0.coefficients.nrows()).sum();
        }
        let targets = parts.iter().map(|part| part.1.len()).sum();
        let (mut intercepts, mut coefficients) =
            (vec![0.0; targets], Mat::zeros(features, targets));
        let mut start = 0;
        for (part, places) in &parts {
            Error::check_length("features", part.columns(), "in the first part", columns)?;
            Error::check_length("places", places.len(), "targets", part.intercepts.len())?;
            for (own, &place) in places.iter().enumerate() {
                let outside =
                    || Error::setting("a target's place", place, format!("below {targets}"));
                *intercepts.get_mut(place).ok_or_else(outside)? = part.intercepts[own];
                let values = part.coefficients.col_as_slice(own);
                coefficients.col_as_slice_mut(place)[start..][..values.len()]
                    .copy_from_slice(values);
            }
            start += if alike { 0 } else { part.coefficients.nrows() };
        }
        Ok(Self { maps, intercepts, coefficients })
    }

    /// Predictions for the rows of `x`, one column a target. With delays, the rows are one run.
    pub fn predict(&self, x: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.predict_runs(x, None, &mut History::default())
    }

    /// As [`predict`](Self::predict), for rows that are labelled with their `runs` or arrive in
    /// blocks. See [`FeatureMaps::apply`].
    pub fn predict_runs(
        &self,
        x: MatRef<'_, f64>,
        runs: Option<&[u64]>,
        history: &mut History,
    ) -> Result<Mat<f64>> {
        Error::check_length("features", x.ncols(), "in the model", self.columns())?;
        let labels = runs.map_or(x.nrows(), <[u64]>::len);
        Error::check_length("group labels", labels, "rows", x.nrows())?;
        let mut step = x.nrows().max(1);
        if !self.maps.is_empty() {
            Error::check_finite("X", x)?;
        }
        if !self.maps.is_empty() && !self.maps.looks_ahead() {
            step = (BLOCK / self.coefficients.nrows().max(1)).max(64);
        }
        let mut predictions =
            Mat::from_fn(x.nrows(), self.intercepts.len(), |_, t| self.intercepts[t]);
        for first in (0..x.nrows()).step_by(step) {
            let rows = first..x.nrows().min(first + step);
            let block = x.get(rows.clone(), ..);
            let mapped = self.maps.apply(block, runs.map(|runs| &runs[rows.clone()]), history)?;
            let features = mapped.as_ref().map_or(block, Mat::as_ref);
            let out = predictions.as_mut().get_mut(rows, ..);
            add_product_threaded(out, features, self.coefficients.as_ref(), 1.0);
        }
        if !predictions.is_all_finite() {
            Error::check_finite("X", x)?;
            Error::check_finite("the prediction", predictions.as_ref())?;
        }
        Ok(predictions)
    }

    /// Predictions for the rows of a sparse matrix or any other operator, one column a target.
    pub fn predict_operator(&self, x: &dyn Operator) -> Result<Mat<f64>> {
        Error::check_length("features", x.columns(), "in the model", self.columns())?;
        if !self.maps.is_empty() {
            let mut dense = Mat::zeros(x.rows(), x.columns());
            for column in 0..x.columns() {
                dense.col_as_slice_mut(column).copy_from_slice(&x.column(column)?);
            }
            return self.predict(dense.as_ref());
        }
        let mut predictions = Mat::zeros(x.rows(), self.intercepts.len());
        for (target, intercept) in self.intercepts.iter().enumerate() {
            let out = predictions.col_as_slice_mut(target);
            x.apply(self.coefficients.col_as_slice(target), out)?;
            out.iter_mut().for_each(|prediction| *prediction += intercept);
        }
        Error::check_finite("the prediction", predictions.as_ref())?;
        Ok(predictions)
    }

    fn columns(&self) -> usize {
        self.maps.columns().unwrap_or(self.coefficients.nrows())
    }
}
