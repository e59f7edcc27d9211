//! Writing .npy files.

use spectral_core::MatRef;

use crate::{Output, Result};

/// Writes a matrix as a two-dimensional float64 array in C order.
pub fn write_npy(output: &mut Output, matrix: MatRef<'_, f64>) -> Result<()> {
    let (rows, columns) = matrix.shape();
    let dictionary =
        format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    // Padded so that the values start at byte 128, whatever the shape.
    output.put(b"\x93NUMPY\x01\x00\x76\x00")?;
    output.put(format!("{dictionary:<117}\n").as_bytes())?;
    matrix
        .row_iter()
        .flat_map(|row| row.iter())
        .try_for_each(|value| output.put(&value.to_le_bytes()))
}
