//! NumPy arrays as views, and results as NumPy arrays.
//!
//! The Python side converts what can't be read in place, so the errors here are a last guard.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use spectral_core::{Data, Mat, MatRef};
use spectral_iter::Sparse;

use crate::error::Result;
use crate::memory::ensure_room;
use crate::worker::Worker;

/// A view of an aligned array in C or Fortran order.
pub fn matrix<'a, T: Element>(array: &'a PyReadonlyArray2<'_, T>) -> Result<MatRef<'a, T>> {
    let (values, rows, columns) = (array.as_slice()?, array.shape()[0], array.shape()[1]);
    Ok(if array.is_fortran_contiguous() {
        MatRef::from_column_major_slice(values, rows, columns)
    } else {
        MatRef::from_row_major_slice(values, rows, columns)
    })
}

/// The transpose of a matrix, in C order: each of its columns becomes a row.
pub fn transposed<'py>(py: Python<'py>, matrix: &Mat<f64>) -> Result<Bound<'py, PyArray2<f64>>> {
    let columns = (0..matrix.ncols()).map(|column| matrix.col_as_slice(column));
    stacked(py, columns, matrix.nrows())
}

/// An array of these rows. NumPy allocates it, so it owns its data like any other array.
pub fn stacked<'a, 'py>(
    py: Python<'py>,
    rows: impl ExactSizeIterator<Item = &'a [f64]>,
    width: usize,
) -> Result<Bound<'py, PyArray2<f64>>> {
    // `PyArray2::zeros` would panic where this raises `MemoryError`.
    let array = py.import("numpy")?.call_method1("zeros", ((rows.len(), width),))?;
    let array = array.cast_into::<PyArray2<f64>>().map_err(PyErr::from)?;
    let mut writer = array.readwrite();
    let outs = writer.as_slice_mut()?.chunks_mut(width.max(1));
    outs.zip(rows).for_each(|(out, row)| out.copy_from_slice(row));
    drop(writer);
    Ok(array)
}

/// A vector of numbers for Python.
pub type Vector<'py> = Bound<'py, PyArray1<f64>>;

/// A SciPy matrix, checked and stored for products.
#[pyclass(frozen, name = "Sparse", module = "specreg._native")]
pub struct SparseDesign(pub Sparse);

#[derive(FromPyObject)]
enum Indices<'py> {
    Narrow(PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, i32>),
    Wide(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i64>),
}

#[pymethods]
impl SparseDesign {
    /// From the shape, `(indptr, indices)` and `data` of a matrix of compressed rows.
    #[new]
    fn new(
        py: Python<'_>,
        shape: (usize, usize),
        structure: Indices<'_>,
        values: PyReadonlyArray1<'_, f64>,
        threads: usize,
    ) -> Result<Self> {
        let ((rows, columns), values) = (shape, values.as_slice()?);
        // It is held by rows and by columns.
        ensure_room(3 * values.len() + rows + columns, "a copy of the sparse matrix")?;
        let worker = Worker::new(py, threads)?;
        Ok(Self(match &structure {
            Indices::Narrow(starts, indices) => {
                let (starts, indices) = (starts.as_slice()?, indices.as_slice()?);
                worker.run(|| Sparse::from_csr(rows, columns, starts, indices, values))?
            }
            Indices::Wide(starts, indices) => {
                let (starts, indices) = (starts.as_slice()?, indices.as_slice()?);
                worker.run(|| Sparse::from_csr(rows, columns, starts, indices, values))?
            }
        }))
    }
}

/// X in either form.
#[derive(FromPyObject)]
pub enum Design<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(Bound<'py, SparseDesign>),
}

impl Design<'_> {
    pub fn sparse(&self) -> Option<&Sparse> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(design) => Some(&design.get().0),
        }
    }
}

/// What a fit reads in place, in either precision.
#[derive(FromPyObject)]
pub enum Precision<'py, Double> {
    Double(Double),
    Single(PyReadonlyArray2<'py, f32>),
}

impl Precision<'_, Design<'_>> {
    pub fn sparse(&self) -> Option<&Sparse> {
        match self {
            Self::Double(design) => design.sparse(),
            Self::Single(_) => None,
        }
    }
}

/// The fields of `specreg._arrays.Rows`. Only ridge's path is given a y in single precision.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    pub x: Precision<'py, Design<'py>>,
    y: Precision<'py, PyReadonlyArray2<'py, f64>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    groups: Option<PyReadonlyArray1<'py, u64>>,
}

impl Rows<'_> {
    /// A view of the rows. With a sparse design, its X has no columns.
    pub fn data(&self) -> Result<Data<'_>> {
        let y = match &self.y {
            Precision::Double(y) => matrix(y)?,
            Precision::Single(y) => MatRef::from_column_major_slice(&[], y.shape()[0], 0),
        };
        let mut data = match &self.x {
            Precision::Single(x) => Data::from_single(matrix(x)?, y)?,
            Precision::Double(Design::Dense(x)) => Data::new(matrix(x)?, y)?,
            Precision::Double(Design::Sparse(_)) => Data::new(y.subcols(0, 0), y)?,
        };
        if let Precision::Single(y) = &self.y {
            data = data.with_single_responses(matrix(y)?)?;
        }
        if let Some(weights) = &self.weights {
            data = data.with_weights(weights.as_slice()?)?;
        }
        if let Some(groups) = &self.groups {
            data = data.with_groups(groups.as_slice()?)?;
        }
        Ok(data)
    }
}

/// The indices of the rows that one fit trains on, and of those that test it.
pub type Split<'py> = (PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, usize>);

pub fn splits(given: &[Split<'_>]) -> Result<Vec<spectral_fit::Split>> {
    let one = |(train, test): &Split<'_>| {
        Ok(spectral_fit::Split::new(train.as_slice()?.to_vec(), test.as_slice()?.to_vec()))
    };
    given.iter().map(one).collect()
}
