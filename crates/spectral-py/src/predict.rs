//! What a model says of new rows. Each table has one row a target and one column a row of X.

use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use spectral_core::{Error, Mat, MatRef};
use spectral_fit::{Diagnosis, Domain, History, Predictor};
use spectral_iter::{Operator, Sparse};

use crate::arrays::{Design, Precision, matrix, transposed};
use crate::error::{Exception, Result, moved};
use crate::memory::ensure_room;
use crate::model::Model;
use crate::worker::Worker;

/// Single precision is widened so many numbers at a time.
const BLOCK: usize = 1 << 20;

type Table<'py> = Bound<'py, PyArray2<f64>>;

/// The fields of `specreg._arrays.NewRows`.
#[derive(FromPyObject)]
pub struct NewRows<'py> {
    x: Precision<'py, Design<'py>>,
    runs: Option<PyReadonlyArray1<'py, u64>>,
    threads: usize,
}

/// The same, for threads that don't hold the GIL.
#[derive(Clone, Copy)]
enum View<'a> {
    Dense(MatRef<'a, f64>, Option<&'a [u64]>),
    Single(MatRef<'a, f32>, Option<&'a [u64]>),
    Sparse(&'a Sparse),
}

/// Gives `visit` each block of rows in double precision, with the place of its first.
fn widened(
    x: MatRef<'_, f32>,
    mut visit: impl FnMut(usize, MatRef<'_, f64>) -> spectral_core::Result<()>,
) -> spectral_core::Result<()> {
    let step = (BLOCK / x.ncols().max(1)).max(64);
    for first in (0..x.nrows()).step_by(step) {
        let own = x.subrows(first, step.min(x.nrows() - first));
        // It is copied in the order in which it lies.
        let by_rows = own.col_stride() == 1;
        let source = if by_rows { own.transpose() } else { own };
        let copy = Mat::from_fn(source.nrows(), source.ncols(), |i, j| f64::from(source[(i, j)]));
        visit(first, if by_rows { copy.transpose() } else { copy.as_ref() })
            .map_err(|error| moved(error, |row| row + first))?;
    }
    Ok(())
}

impl View<'_> {
    fn predict(self, predictor: &Predictor) -> spectral_core::Result<Mat<f64>> {
        match self {
            Self::Dense(x, runs) => predictor.predict_runs(x, runs, &mut History::default()),
            Self::Single(x, runs) => {
                let (mut all, mut history) = (Mat::zeros(x.nrows(), 0), History::default());
                widened(x, |first, block| {
                    let runs = runs.map(|runs| &runs[first..][..block.nrows()]);
                    let own = predictor.predict_runs(block, runs, &mut history)?;
                    all.resize_with(x.nrows(), own.ncols(), |_, _| 0.0);
                    all.as_mut().subrows_mut(first, own.nrows()).copy_from(&own);
                    Ok(())
                })?;
                Ok(all)
            }
            Self::Sparse(x) => predictor.predict_operator(x),
        }
    }

    fn diagnose(self, domain: &Domain) -> spectral_core::Result<Vec<Diagnosis>> {
        match self {
            Self::Dense(x, _) => domain.diagnose(x),
            Self::Single(x, _) => {
                let mut all = Vec::new();
                widened(x, |_, block| domain.diagnose(block).map(|own| all.extend(own)))?;
                Ok(all)
            }
            Self::Sparse(x) => domain.diagnose_sparse(x),
        }
    }
}

impl<'py> NewRows<'py> {
    /// Runs `work`, whose results have so many numbers for each row.
    fn run<T: Send>(
        &self,
        py: Python<'py>,
        numbers: usize,
        work: impl FnOnce(View<'_>) -> specreg::Result<T> + Send,
    ) -> Result<T> {
        let runs = self.runs.as_ref().map(|runs| runs.as_slice()).transpose()?;
        let (view, rows) = match &self.x {
            Precision::Single(x) => matrix(x).map(|x| (View::Single(x, runs), x.nrows()))?,
            Precision::Double(Design::Dense(x)) => {
                matrix(x).map(|x| (View::Dense(x, runs), x.nrows()))?
            }
            Precision::Double(Design::Sparse(x)) => (View::Sparse(&x.get().0), x.get().0.rows()),
        };
        ensure_room(2 * rows * numbers, "the predictions")?;
        Worker::new(py, self.threads)?.run(|| work(view))
    }

    fn tables(
        &self,
        py: Python<'py>,
        numbers: usize,
        work: impl FnOnce(View<'_>) -> specreg::Result<Vec<Mat<f64>>> + Send,
    ) -> Result<Vec<Table<'py>>> {
        self.run(py, numbers, work)?.into_iter().map(|table| transposed(py, &table)).collect()
    }
}

#[pyfunction]
pub fn predict<'py>(py: Python<'py>, model: &Model, rows: NewRows<'py>) -> Result<Table<'py>> {
    let model = &model.model;
    let predictions =
        rows.run(py, model.targets().len(), |x| Ok(x.predict(&model.predictor()?)?))?;
    transposed(py, &predictions)
}

/// One table, with a row for each class.
#[pyfunction]
pub fn probabilities<'py>(
    py: Python<'py>,
    model: &Model,
    rows: NewRows<'py>,
) -> Result<Vec<Table<'py>>> {
    let model = &model.model;
    let classes = model.classes().ok_or_else(|| Exception::value("the model has no classes"))?;
    rows.tables(py, 2 * classes.levels().len(), |x| {
        Ok(vec![classes.probabilities(x.predict(&model.predictor()?)?.as_ref())?])
    })
}

/// A table for each of the model's `part_names`.
#[pyfunction]
pub fn parts<'py>(py: Python<'py>, model: &Model, rows: NewRows<'py>) -> Result<Vec<Table<'py>>> {
    let predictors = model.model.part_predictors()?;
    rows.tables(py, predictors.len() * model.model.targets().len(), |x| {
        predictors.iter().map(|(_, predictor)| Ok(x.predict(predictor)?)).collect()
    })
}

/// The standard errors and the reliabilities of dense rows.
#[pyfunction]
pub fn standard_errors<'py>(
    py: Python<'py>,
    model: &Model,
    rows: NewRows<'py>,
) -> Result<Vec<Table<'py>>> {
    let model = &model.model;
    rows.tables(py, 2 * model.targets().len(), |x| match x {
        View::Dense(x, runs) => {
            let both = model.standard_errors(x, runs, &mut History::default())?;
            Ok(vec![both.errors, both.reliability])
        }
        _ => Err(Error::Empty("dense rows").into()),
    })
}

/// T², Q, and 1 for the rows that are outside the model, each as a table of one row.
#[pyfunction]
pub fn diagnose<'py>(
    py: Python<'py>,
    model: &Model,
    rows: NewRows<'py>,
) -> Result<Vec<Table<'py>>> {
    let fields: [fn(&Diagnosis) -> f64; 3] = [|row| row.t2, |row| row.q, |row| row.outside.into()];
    rows.tables(py, 6, |x| {
        let all = x.diagnose(model.model.require_domain()?)?;
        Ok(fields.map(|field| Mat::from_fn(all.len(), 1, |row, _| field(&all[row]))).into())
    })
}

/// The warning about rows that are outside the model, if it knows its limits and any are.
#[pyfunction]
pub fn outsiders<'py>(
    py: Python<'py>,
    model: &Model,
    rows: NewRows<'py>,
) -> Result<Option<String>> {
    rows.run(py, 3, |x| {
        let Some(domain) = model.model.domain() else { return Ok(None) };
        let all = x.diagnose(domain)?;
        let outside = all.iter().filter(|row| row.outside).count();
        Ok((outside > 0).then(|| Domain::warning(outside, all.len())))
    })
}

/// Half the width of the interval about each of some predictions. One column serves them all
/// unless the intervals are `local`.
#[pyfunction]
pub fn half_widths<'py>(
    py: Python<'py>,
    model: &Model,
    predictions: PyReadonlyArray2<'py, f64>,
    level: f64,
    local: bool,
) -> Result<Table<'py>> {
    let (model, predictions) = (&model.model, matrix(&predictions)?);
    let widths = if local {
        let (widths, (targets, rows)) = (model.local_widths(level)?, predictions.shape());
        Mat::from_fn(rows, targets, |row, target| widths.at(target, predictions[(target, row)]))
    } else {
        let widths = model.half_widths(level)?;
        Mat::from_fn(1, widths.len(), |_, target| widths[target])
    };
    transposed(py, &widths)
}
