//! A sparse matrix, checked once and stored for products from both sides.

use std::fmt::Display;

use rayon::prelude::*;

use super::compressed::{Compressed, Lists};
use super::moments::total_weight;
use super::{Moments, Operator, check_block, check_column};
use crate::{Error, Result};

/// A sparse matrix, kept both by rows and by columns so that both products are threaded. That
/// takes 24 bytes an entry.
///
/// Entries may come in any order, and duplicates are summed. The constructors refuse an index out
/// of range, a value that is not finite, and more than 2³² − 1 rows or columns.
#[derive(Clone, Debug)]
pub struct Sparse {
    rows: usize,
    columns: usize,
    entries: usize,
    by_row: Compressed,
    by_column: Compressed,
}

impl Sparse {
    /// From (row, column, value), counted from 0.
    pub fn from_triplets(
        rows: usize,
        columns: usize,
        triplets: &[(usize, usize, f64)],
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        for &(row, column, _) in triplets {
            index("a row index", row, rows)?;
            index("a column index", column, columns)?;
        }
        Self::from_lists(Lists::gather(rows, triplets.iter().copied()), columns, false)
    }

    /// From compressed rows, with indices of any integer type: SciPy's `indptr`, `indices` and
    /// `data`.
    pub fn from_csr<I: Copy + Display + TryInto<usize>>(
        rows: usize,
        columns: usize,
        starts: &[I],
        indices: &[I],
        values: &[f64],
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        let lists = lists((rows, columns), "a column index", starts, indices, values)?;
        Self::from_lists(lists, columns, false)
    }

    /// From compressed columns, in the same way.
    pub fn from_csc<I: Copy + Display + TryInto<usize>>(
        rows: usize,
        columns: usize,
        starts: &[I],
        indices: &[I],
        values: &[f64],
    ) -> Result<Self> {
        check_shape(rows, columns)?;
        let lists = lists((columns, rows), "a row index", starts, indices, values)?;
        Self::from_lists(lists, rows, true)
    }

    /// The number of entries stored.
    pub fn entries(&self) -> usize {
        self.entries
    }

    /// The (column, value) of each entry in a row. A row past the end has none.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        (row < self.rows).then(|| self.by_row.row(row)).into_iter().flatten()
    }

    /// From the rows of X, or of Xᵀ if `transposed`, each of the given `length`.
    fn from_lists(mut lists: Lists, length: usize, transposed: bool) -> Result<Self> {
        let count = lists.starts.len() - 1;
        let mut other = lists.transposed(length);
        other.merge_duplicates();
        if other.entries.len() < lists.entries.len() {
            lists = other.transposed(count);
        }
        let (by_row, by_column) = if transposed { (other, lists) } else { (lists, other) };
        if let Some(at) = by_row.entries.iter().position(|entry| !entry.1.is_finite()) {
            let row = by_row.starts.partition_point(|&start| start <= at) - 1;
            let (column, value) = by_row.entries[at];
            return Err(Error::NotFinite { what: "X", row, column: column as usize, value });
        }
        Ok(Self {
            rows: by_row.starts.len() - 1,
            columns: by_column.starts.len() - 1,
            entries: by_row.entries.len(),
            by_row: Compressed::new(&by_row),
            by_column: Compressed::new(&by_column),
        })
    }
}

fn check_shape(rows: usize, columns: usize) -> Result<()> {
    index("the number of rows", rows, u32::MAX as usize + 1)?;
    index("the number of columns", columns, u32::MAX as usize + 1).map(drop)
}

fn index<I: Copy + Display + TryInto<usize>>(
    name: &'static str,
    at: I,
    end: usize,
) -> Result<usize> {
    let valid = at.try_into().ok().filter(|&at| at < end);
    valid.ok_or_else(|| Error::setting(name, at, format!("at least 0 and below {end}")))
}

fn lists<I: Copy + Display + TryInto<usize>>(
    (count, length): (usize, usize),
    name: &'static str,
    starts: &[I],
    indices: &[I],
    values: &[f64],
) -> Result<Lists> {
    Error::check_length("index pointers", starts.len(), "for this shape", count + 1)?;
    Error::check_length("indices", indices.len(), "values", values.len())?;
    let start = |&start: &I| index("an index pointer", start, values.len() + 1);
    let starts = starts.iter().map(start).collect::<Result<Vec<_>>>()?;
    if starts[0] != 0 {
        return Err(Error::setting("the first index pointer", starts[0], 0));
    }
    if let Some(pair) = starts.windows(2).find(|pair| pair[1] < pair[0]) {
        let before = format!("at least the one before it, {}", pair[0]);
        return Err(Error::setting("an index pointer", pair[1], before));
    }
    Error::check_length("values", values.len(), "in the index pointers", starts[count])?;
    let mut entries = Vec::with_capacity(values.len());
    for (&at, &value) in indices.iter().zip(values) {
        entries.push((index(name, at, length)? as u32, value));
    }
    Ok(Lists { starts, entries })
}

impl Operator for Sparse {
    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.columns
    }

    fn apply(&self, v: &[f64], out: &mut [f64]) -> Result<()> {
        self.apply_block(1, v, out)
    }

    fn apply_transpose(&self, u: &[f64], out: &mut [f64]) -> Result<()> {
        self.apply_transpose_block(1, u, out)
    }

    fn apply_block(&self, width: usize, v: &[f64], out: &mut [f64]) -> Result<()> {
        check_block(self, width, v, out)?;
        self.by_row.multiply(width, v, out);
        Ok(())
    }

    fn apply_transpose_block(&self, width: usize, u: &[f64], out: &mut [f64]) -> Result<()> {
        check_block(self, width, out, u)?;
        self.by_column.multiply(width, u, out);
        Ok(())
    }

    fn column(&self, index: usize) -> Result<Vec<f64>> {
        check_column(self, index)?;
        let mut out = vec![0.0; self.rows];
        self.by_column.row(index).for_each(|(row, value)| out[row] = value);
        Ok(out)
    }

    fn moments(&self, weights: &[f64], centre: bool) -> Result<Vec<Moments>> {
        let total = total_weight(weights, self.rows)?;
        let measure = |column| {
            let stored = self.by_column.row(column).map(|(row, value)| (value, weights[row]));
            // The zeros count as one value. Their weight is a difference, which cancels if they
            // are few: a constant column would seem to vary.
            let zeros = total - stored.clone().map(|(_, weight)| weight).sum::<f64>();
            if zeros < total / 8.0 {
                return Moments::of_column("X", column, &self.column(column)?, weights, centre);
            }
            Moments::of_pairs(stored.chain([(0.0, zeros)]), centre)
                .ok_or(Error::Magnitude { what: "X", column })
        };
        let each: Vec<_> = (0..self.columns).into_par_iter().map(measure).collect();
        each.into_iter().collect()
    }
}
