//! What `SpectralRegressor` needs: fits of rows, and of their summaries.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use spectral_core::Error;
use spectral_fit::{FoldSummaries, Regression, Setting};

use crate::arrays::{Rows, Split, splits};
use crate::error::{Exception, Result};
use crate::model::Model;
use crate::worker::Worker;

/// The fields of `specreg._settings.Settings`.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    filter: String,
    select: Option<String>,
    folds: Option<usize>,
    splits: Option<Vec<Split<'py>>>,
    scale: bool,
    intercept: bool,
    grid: Option<Vec<f64>>,
    one_se: bool,
    shared_strength: bool,
    seed: u64,
    max_memory: Option<u64>,
    threads: usize,
    feature_names: Option<Vec<String>>,
    target_names: Option<Vec<String>>,
}

/// A setting as Python writes it: `kernel`, `select="cv"` or `smooth=2`.
fn as_parameter(setting: Setting, value: Option<&str>) -> String {
    match value {
        None => setting.name().into(),
        Some(number) if number.parse::<f64>().is_ok() => format!("{}={number}", setting.name()),
        Some(text) => format!("{}={text:?}", setting.name()),
    }
}

impl Settings<'_> {
    fn regression(&self, worker: &Worker<'_>) -> Result<Regression> {
        let mut regression = Regression::new(self.filter.parse()?)
            .scale(self.scale)
            .intercept(self.intercept)
            .one_se(self.one_se)
            .shared_strength(self.shared_strength)
            .seed(self.seed)
            .vocabulary(as_parameter)
            .stop_when(worker.stop.clone());
        if let Some(bytes) = self.max_memory {
            regression = regression.max_memory(bytes);
        }
        if let Some(rule) = &self.select {
            regression = regression.select(rule.parse()?);
        }
        if let Some(folds) = self.folds {
            regression = regression.folds(folds);
        }
        if let Some(given) = &self.splits {
            regression = regression.splits(splits(given)?);
        }
        if let Some(grid) = &self.grid {
            regression = regression.strengths(grid.clone());
        }
        Ok(regression)
    }

    fn fit(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Regression) -> spectral_core::Result<spectral_fit::Model> + Send,
    ) -> Result<Model> {
        let worker = Worker::new(py, self.threads)?;
        let regression = self.regression(&worker)?;
        let (features, targets) = (self.feature_names, self.target_names);
        worker.run(|| specreg::Model::from_fit(work(&regression)?, features, targets)).map(Model)
    }
}

/// Fits rows in memory.
#[pyfunction]
pub fn fit(py: Python<'_>, settings: Settings<'_>, rows: Rows<'_>) -> Result<Model> {
    let (sparse, data) = (rows.x.sparse(), rows.data()?);
    settings.fit(py, |regression| match sparse {
        Some(x) => regression.fit_sparse(x, &data),
        None => regression.fit_rows(&data),
    })
}

/// Summarises dense rows that start at `first_row` of the whole. Messages count from `shown_row`.
#[pyfunction]
pub fn summarise(
    py: Python<'_>,
    settings: Settings<'_>,
    rows: Rows<'_>,
    first_row: usize,
    shown_row: usize,
) -> Result<Summaries> {
    let worker = Worker::new(py, settings.threads)?;
    let (regression, data) = (settings.regression(&worker)?, rows.data()?);
    let place = |error| match error {
        Error::NotFinite { what, row, column, value } => {
            Error::NotFinite { what, row: row - first_row + shown_row, column, value }
        }
        other => other,
    };
    worker.run(|| regression.summarise(&data, first_row).map_err(place)).map(Summaries)
}

/// One summary for each fold.
#[pyclass(frozen, module = "specreg._native")]
pub struct Summaries(FoldSummaries);

#[pymethods]
impl Summaries {
    /// From the bytes of a pickle.
    #[new]
    fn new(bytes: &[u8]) -> Result<Self> {
        match bincode::serde::decode_from_slice(bytes, bincode::config::standard()) {
            Ok((summaries, _)) => Ok(Self(summaries)),
            Err(cause) => Err(Exception::value(format!("the summaries are damaged: {cause}"))),
        }
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let bytes =
            py.detach(|| bincode::serde::encode_to_vec(&self.0, bincode::config::standard()));
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &bytes.map_err(Exception::value)?),)))
    }

    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn merged(&self, py: Python<'_>, other: &Self, threads: usize) -> Result<Self> {
        Worker::new(py, threads)?.run(|| {
            let mut all = self.0.clone();
            all.merge(&other.0).map(|()| Self(all))
        })
    }

    fn fit(&self, py: Python<'_>, settings: Settings<'_>) -> Result<Model> {
        settings.fit(py, |regression| regression.fit_summaries(&self.0))
    }
}
