//! A matrix of numbers in a file, read by panels of columns or by blocks of rows.

use std::ops::Range;

use crate::array::NpyFile;
use crate::error::zeros;
use crate::plink::Calls;
use crate::{Error, Input, ReadOptions, Result};

pub(crate) enum MatrixFile {
    Npy(NpyFile),
    Bed(Calls),
}

impl MatrixFile {
    pub fn input(&self) -> &Input {
        match self {
            Self::Npy(file) => &file.input,
            Self::Bed(calls) => &calls.input,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Npy(file) => file.rows(),
            Self::Bed(calls) => calls.individuals,
        }
    }

    pub fn columns(&self) -> usize {
        match self {
            Self::Npy(file) => file.columns(),
            Self::Bed(calls) => calls.markers.len(),
        }
    }

    /// Writes some columns of some rows to the start of each `stride` values of `out`.
    pub fn read(
        &self,
        rows: &[usize],
        columns: Range<usize>,
        out: &mut [f64],
        stride: usize,
    ) -> Result<()> {
        match self {
            Self::Npy(file) => file.panel(rows, columns, out, stride)?,
            Self::Bed(calls) => calls.packed(rows, columns)?.unpack(rows, out, stride),
        }
        self.input().check_unchanged()
    }

    /// Lends `visit` the `rows`, which rise, in blocks of `stride` values a row. It is told which
    /// of the rows each block has, and gives the buffer back.
    pub fn row_blocks<E: From<Error>>(
        &self,
        rows: &[usize],
        stride: usize,
        options: &ReadOptions,
        mut visit: impl FnMut(Range<usize>, Vec<f64>) -> Result<Vec<f64>, E>,
    ) -> Result<(), E> {
        let (step, bytes, columns) =
            (options.block_rows(stride), self.input().len(), 0..self.columns());
        // A .bed file needs a read for each marker however few the rows, so the calls of many
        // blocks are fetched at once. Packed, 32 blocks take the room of one.
        let batch = 64 * step;
        let mut values = Vec::new();
        for start in (0..rows.len()).step_by(batch) {
            let end = rows.len().min(start + batch);
            let packed = match self {
                Self::Bed(calls) => Some(calls.packed(&rows[start..end], columns.clone())?),
                Self::Npy(_) => None,
            };
            for first in (start..end).step_by(step) {
                options.report(bytes / rows.len() as u64 * first as u64, bytes);
                let block = first..end.min(first + step);
                if values.len() < block.len() * stride {
                    values = zeros(self.input().name(), block.len() * stride)?;
                }
                match &packed {
                    Some(packed) => packed.unpack(&rows[block.clone()], &mut values, stride),
                    None => {
                        self.read(&rows[block.clone()], columns.clone(), &mut values, stride)?
                    }
                }
                values = visit(block, values)?;
            }
        }
        options.report(bytes, bytes);
        Ok(self.input().check_unchanged()?)
    }
}
