//! Sparse matrices as `scipy.sparse.save_npz` writes them.

use super::{SparseMatrix, check_size};
use crate::array::{NpyFile, short_text};
use crate::error::quote;
use crate::{Array, Input, ReadOptions, Result};

pub(super) fn read(input: &Input, options: &ReadOptions) -> Result<SparseMatrix> {
    let damaged = |fault: &str| input.error(format!("is a damaged sparse matrix: {fault}"));
    let open = |name: &str| NpyFile::open(&input.array(name)?);
    let shape = open("shape")?;
    if shape.rows() * shape.columns() != 2 {
        return Err(input.error("is a sparse array that does not have two dimensions"));
    }
    let shape = shape.whole()?;
    let [rows, columns] = [0, 1].map(|side| shape.values()[side] as usize);
    let format = short_text(&input.array("format")?)?;
    let (first, second) = match format.as_str() {
        "csr" | "csc" => ("indptr", "indices"),
        "coo" => ("row", "col"),
        _ => {
            let format = quote(&format);
            return Err(input.error(format!(
                "is a sparse matrix in the format {format}; save it after .tocsr()"
            )));
        }
    };
    let values = open("data")?;
    let count = values.rows() * values.columns();
    check_size(input, options, [rows, columns, count], false)?;
    let indices = |name: &str, len: usize| -> Result<Array> {
        let file = open(name)?;
        if (file.rows(), file.columns()) == (len, 1) {
            file.whole()
        } else {
            Err(damaged("its arrays differ in length"))
        }
    };
    let minor = indices(second, count)?;
    let major: Vec<f64> = if format == "coo" {
        indices(first, count)?.values().to_vec()
    } else {
        let starts = indices(first, 1 + if format == "csr" { rows } else { columns })?;
        let starts = starts.values();
        if !starts.is_sorted() || starts[0] != 0.0 || starts[starts.len() - 1] != count as f64 {
            return Err(damaged("its offsets don't rise from 0 to the number of entries"));
        }
        let runs = starts.windows(2).map(|pair| pair[1] as usize - pair[0] as usize).enumerate();
        runs.flat_map(|(at, len)| std::iter::repeat_n(at as f64, len)).collect()
    };
    let values = values.whole()?;
    let entry = |((&major, &minor), &value): ((&f64, &f64), &f64)| {
        let (row, column) = if format == "csc" { (minor, major) } else { (major, minor) };
        if !(0.0..rows as f64).contains(&row) || !(0.0..columns as f64).contains(&column) {
            return Err(damaged("an entry lies outside its shape"));
        }
        if !value.is_finite() {
            let place = format!("row {}, column {}", row + 1.0, column + 1.0);
            return Err(
                input.error(format!("holds {value} in {place}; every value must be finite"))
            );
        }
        Ok((row as u32, column as u32, value))
    };
    let entries =
        major.iter().zip(minor.values()).zip(values.values()).map(entry).collect::<Result<_>>()?;
    SparseMatrix::compress(input, (rows, columns), entries, options.transpose)
}
