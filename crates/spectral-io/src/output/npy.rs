//! Writing .npy files.

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use spectral_core::MatRef;

use crate::{Error, Output, Result};

/// Writes a two-dimensional float64 array in C order, a block of rows at a time.
#[derive(Debug)]
pub struct NpyWriter<'a> {
    output: &'a mut Output,
    columns: usize,
    rows_left: usize,
}

impl<'a> NpyWriter<'a> {
    /// Writes the header to `output`, which the caller commits after [`finish`](Self::finish).
    pub fn new(output: &'a mut Output, rows: usize, columns: usize) -> Result<Self> {
        WriteOptions::new_header_only()
            .dtype(f64::default_dtype())
            .shape(&[rows as u64, columns as u64])
            .writer(&mut output.writer)
            .write_header_only()
            .map(drop)
            .map_err(|cause| output.error(&cause))?;
        Ok(Self { output, columns, rows_left: rows })
    }

    /// Writes the next rows.
    pub fn rows(&mut self, block: MatRef<'_, f64>) -> Result<()> {
        if block.ncols() != self.columns || block.nrows() > self.rows_left {
            return Err(self.wrong_shape());
        }
        self.rows_left -= block.nrows();
        let mut values = block.row_iter().flat_map(|row| row.iter());
        values.try_for_each(|value| self.output.put(&value.to_ne_bytes()))
    }

    /// Checks that every row was written.
    pub fn finish(self) -> Result<()> {
        if self.rows_left == 0 { Ok(()) } else { Err(self.wrong_shape()) }
    }

    fn wrong_shape(&self) -> Error {
        Error::new(&self.output.name, "was given rows that don't make up the shape in its header")
    }
}

/// Writes a matrix as a two-dimensional float64 array in C order.
pub fn write_npy(output: &mut Output, matrix: MatRef<'_, f64>) -> Result<()> {
    NpyWriter::new(output, matrix.nrows(), matrix.ncols())?.rows(matrix)
}
