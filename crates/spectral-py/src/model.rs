//! A fitted model: its fields, its predictions and its files.

use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use specreg::Target;
use specreg::spectral_io::{Input, Output, Predictors, ReadOptions};

use crate::arrays::{Design, matrix, stacked, transposed};
use crate::error::{Exception, Result};
use crate::worker::Worker;

/// A model of the `specreg` library.
#[pyclass(frozen, module = "specreg._native")]
pub struct Model(pub specreg::Model);

/// The keys of `Fields` in `_native.pyi`.
#[derive(IntoPyObject)]
struct Fields<'a, 'py> {
    targets: Vec<&'a str>,
    coefficients: Bound<'py, PyArray2<f64>>,
    intercepts: Vec<f64>,
    filters: Vec<&'a str>,
    strengths: Vec<Option<f64>>,
    dofs: Vec<Option<f64>>,
    errors: Vec<Option<f64>>,
    members: Vec<Vec<String>>,
    singular_values: Option<Vec<f64>>,
    scaled: bool,
    has_intercept: bool,
    warnings: Vec<String>,
}

impl Model {
    fn each<'a, T>(&'a self, field: impl Fn(&'a Target) -> T) -> Vec<T> {
        self.0.targets().iter().map(field).collect()
    }
}

#[pymethods]
impl Model {
    /// From the bytes of a pickle.
    #[new]
    fn new(snapshot: &[u8]) -> Result<Self> {
        Ok(Self(specreg::Model::from_snapshot(snapshot)?))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let snapshot = py.detach(|| self.0.to_snapshot())?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &snapshot),)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Worker::new(py, 1)?.run(|| specreg::Model::load(path)).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Worker::new(py, 1)?.run(|| self.0.save(path))
    }

    fn fields<'py>(&self, py: Python<'py>) -> Result<Fields<'_, 'py>> {
        let coefficients = self.0.targets().iter().map(|target| &target.coefficients[..]);
        Ok(Fields {
            targets: self.each(|target| &target.name[..]),
            coefficients: stacked(py, coefficients, self.0.features())?,
            intercepts: self.each(|target| target.intercept),
            filters: self.each(|target| &target.filter[..]),
            strengths: self.each(|target| target.strength),
            dofs: self.each(|target| target.dof),
            errors: self.each(|target| target.score.as_ref().map(|score| score.mse)),
            members: self.each(|target| target.members.clone()),
            singular_values: self.0.singular_values().map(<[f64]>::to_vec),
            scaled: self.0.is_scaled(),
            has_intercept: self.0.has_intercept(),
            warnings: self.0.warnings().to_vec(),
        })
    }

    fn has_names(&self) -> bool {
        self.0.recipe().has_names()
    }

    /// The names of the features, and of the columns that they come from.
    fn names(&self) -> (Vec<String>, Vec<String>) {
        (self.0.feature_names(), self.0.recipe().column_names())
    }

    fn missing_numbers(&self) -> Vec<f64> {
        self.0.recipe().missing_numbers()
    }

    /// Predictions, with one row a target.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Design<'py>,
        threads: usize,
    ) -> Result<Bound<'py, PyArray2<f64>>> {
        let worker = Worker::new(py, threads)?;
        let predictions = match &x {
            Design::Dense(x) => {
                let x = matrix(x)?;
                worker.run(|| self.0.predict(x))
            }
            Design::Sparse(x) => {
                let x = &x.get().0;
                worker.run(|| Ok::<_, Exception>(self.0.predictor()?.predict_operator(x)?))
            }
        };
        transposed(py, &predictions?)
    }

    /// The features of a CSV table, made as the command line makes them, with the reader's
    /// warnings. A row that can't be predicted is an error.
    fn features_of<'py>(
        &self,
        py: Python<'py>,
        csv: String,
    ) -> Result<(Bound<'py, PyArray2<f64>>, Vec<String>)> {
        let mut values = Vec::new();
        let tally = Worker::new(py, 1)?.run(|| {
            let mut options = ReadOptions::default();
            (options.separator, options.decimal) = (Some(','), Some('.'));
            (options.header, options.skip_rows) = (Some(true), Some(0));
            options.encoding = Some("utf-8".into());
            // The model's own spelling of a code may have a decimal comma.
            options.na = self.missing_numbers().iter().map(f64::to_string).collect();
            let input = Input::from_bytes("the data frame", csv);
            Predictors::open(&input, &options, self.0.recipe(), &[])?.scan(|block| {
                block.x().row_iter().for_each(|row| values.extend(row.iter().copied()));
                Ok::<_, Exception>(())
            })
        })?;
        if tally.unusable > 0 {
            let (unusable, why) = (tally.unusable, tally.warnings.join("; "));
            return Err(Exception::value(format!(
                "X has rows that can't be predicted, {unusable} of {}: {why}",
                tally.rows
            )));
        }
        let width = self.0.features();
        Ok((stacked(py, values.chunks(width.max(1)), width)?, tally.warnings))
    }

    fn half_widths(&self, level: f64) -> Result<Vec<f64>> {
        Ok(self.0.half_widths(level)?)
    }

    fn report(&self, py: Python<'_>, title: &str) -> Result<String> {
        Worker::new(py, 1)?.run(|| Ok::<_, Exception>(self.0.report(title)))
    }
}

/// Writes a file whole or not at all.
#[pyfunction]
pub fn write_text(py: Python<'_>, path: PathBuf, text: &str) -> Result<()> {
    Worker::new(py, 1)?.run(|| {
        let mut output = Output::create(path)?;
        output.put(text.as_bytes())?;
        output.commit()
    })
}
