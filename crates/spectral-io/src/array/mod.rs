//! Dense arrays from .npy files, whole or in blocks of rows.

mod header;

use std::fmt;
use std::ops::Range;

use memmap2::{Mmap, MmapOptions};
use spectral_core::MatRef;

use self::header::Header;
use crate::error::{size, zeros};
use crate::{Input, ReadOptions, Result};

/// A matrix of numbers in memory. A one-dimensional array is one column.
pub struct Array {
    values: Values,
    rows: usize,
    columns: usize,
    column_major: bool,
}

enum Values {
    Owned(Vec<f64>),
    Mapped(Mmap, Range<usize>),
}

impl Array {
    /// Reads a whole .npy file, if it fits in the memory allowed. Values may be NaN or infinite.
    pub fn read(input: &Input, options: &ReadOptions) -> Result<Self> {
        let file = NpyFile::open(input)?;
        let (rows, columns) = (file.rows(), file.columns());
        if !options.fits(rows, columns) {
            let needed = size(rows as u64 * columns as u64 * 8 / 3 * 4);
            return Err(input.error(format!(
                "needs {needed} of memory, and can't be streamed here; raise --max-memory"
            )));
        }
        file.whole()
    }

    pub(crate) fn from_rows(values: Vec<f64>, rows: usize, columns: usize) -> Self {
        Self { values: Values::Owned(values), rows, columns, column_major: false }
    }

    /// The matrix.
    pub fn view(&self) -> MatRef<'_, f64> {
        match self.column_major {
            true => MatRef::from_column_major_slice(self.values(), self.rows, self.columns),
            false => MatRef::from_row_major_slice(self.values(), self.rows, self.columns),
        }
    }

    /// The values of a single row or column. `None` for any other shape.
    pub fn as_vector(&self) -> Option<&[f64]> {
        (self.rows == 1 || self.columns == 1).then(|| self.values())
    }

    pub(crate) fn values(&self) -> &[f64] {
        match &self.values {
            Values::Owned(values) => &values[..self.rows * self.columns],
            Values::Mapped(map, bytes) => bytemuck::cast_slice(&map[bytes.clone()]),
        }
    }

    /// Gives up the buffer, so that the next block needs no fresh pages.
    pub(crate) fn into_buffer(self) -> Vec<f64> {
        match self.values {
            Values::Owned(values) => values,
            Values::Mapped(..) => Vec::new(),
        }
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({} × {})", self.rows, self.columns)
    }
}

/// An open .npy file.
pub(crate) struct NpyFile {
    pub input: Input,
    header: Header,
    /// The columns to read, if not all.
    chosen: Option<Vec<usize>>,
}

impl NpyFile {
    pub fn open(input: &Input) -> Result<Self> {
        Ok(Self { header: Header::read(input)?, input: input.clone(), chosen: None })
    }

    pub fn choose(self, columns: Vec<usize>) -> Self {
        let all = columns.iter().copied().eq(0..self.header.columns);
        Self { chosen: (!all).then_some(columns), ..self }
    }

    /// Reads a one-dimensional array of this length as one row.
    pub fn or_one_row_of(mut self, columns: usize) -> Self {
        if self.header.one_dimensional && self.header.rows == columns {
            (self.header.rows, self.header.columns) = (1, columns);
        }
        self
    }

    pub fn rows(&self) -> usize {
        self.header.rows
    }

    pub fn columns(&self) -> usize {
        self.chosen.as_ref().map_or(self.header.columns, Vec::len)
    }

    pub fn whole(&self) -> Result<Array> {
        self.map().map_or_else(|| self.block(0..self.rows(), Vec::new()), Ok)
    }

    /// Borrows the system's cached pages, which saves copying them and faulting in new ones.
    fn map(&self) -> Option<Array> {
        let Header { element, rows, columns, column_major, offset, .. } = self.header;
        let bytes = offset as usize..offset as usize + rows * columns * 8;
        if !element.is_native_f64()
            || self.chosen.is_some()
            || offset % 8 != 0
            || bytes.len() < 1 << 20
        {
            return None;
        }
        // SAFETY: the map is read-only and every bit pattern is an f64. It is unsound only if
        // another program rewrites the file in place meanwhile; `Output` replaces by renaming.
        #[allow(unsafe_code)]
        let map = unsafe { MmapOptions::new().populate().map(self.input.file()?) }.ok()?;
        (map.len() >= bytes.end).then(|| Array {
            values: Values::Mapped(map, bytes),
            rows,
            columns,
            column_major,
        })
    }

    /// Reads some rows, into `values` if that is large enough.
    pub fn block(&self, range: Range<usize>, mut values: Vec<f64>) -> Result<Array> {
        let Header { rows: all_rows, columns: width, column_major, .. } = self.header;
        let (rows, columns) = (range.len(), self.columns());
        if values.len() < rows * columns {
            values = zeros(self.input.name(), rows * columns)?;
        }
        let block = &mut values[..rows * columns];
        match &self.chosen {
            chosen if column_major => {
                for (at, column) in block.chunks_mut(rows).enumerate() {
                    let source = chosen.as_ref().map_or(at, |chosen| chosen[at]);
                    self.read(source * all_rows + range.start, column)?;
                }
            }
            None => self.read(range.start * width, block)?,
            Some(chosen) => {
                let step = ((1 << 16) / width).clamp(1, rows);
                let mut full = vec![0.0; step * width];
                for (part, first) in block.chunks_mut(step * columns).zip(range.step_by(step)) {
                    self.read(first * width, &mut full[..part.len() / columns * width])?;
                    for (row, full) in part.chunks_mut(columns).zip(full.chunks(width)) {
                        row.iter_mut()
                            .zip(chosen)
                            .for_each(|(value, &column)| *value = full[column]);
                    }
                }
            }
        }
        Ok(Array { values: Values::Owned(values), rows, columns, column_major })
    }

    /// Reads one column as group labels. Large integers are not rounded, as `f64` would.
    pub fn labels(&self, range: Range<usize>) -> Result<Vec<u64>> {
        let element = self.header.element;
        if element.kind != b'f' && element.size == 8 {
            let mut labels = zeros::<u64>(self.input.name(), range.len())?;
            self.input.read_at(
                self.header.offset + 8 * range.start as u64,
                bytemuck::cast_slice_mut(&mut labels),
            )?;
            let native = if element.big_endian { u64::from_be } else { u64::from_le };
            return Ok(labels.into_iter().map(native).collect());
        }
        let block = self.block(range.clone(), Vec::new())?;
        let label = |(&value, row): (&f64, usize)| match value {
            _ if !value.is_finite() => Err(self
                .input
                .error(format!("row {} is {value}, which can't label a group", row + 1))),
            0.0..9e15 if value.fract() == 0.0 => Ok(value as u64),
            _ => Ok(value.to_bits()),
        };
        block.values().iter().zip(range).map(label).collect()
    }

    fn read(&self, first: usize, values: &mut [f64]) -> Result<()> {
        let element = self.header.element;
        let offset = |index: usize| self.header.offset + index as u64 * element.size as u64;
        if element.is_native_f64() {
            return self.input.read_at(offset(first), bytemuck::cast_slice_mut(values));
        }
        const STEP: usize = 1 << 15;
        let mut bytes = vec![0; values.len().min(STEP) * element.size];
        for (part, index) in values.chunks_mut(STEP).zip((first..).step_by(STEP)) {
            let bytes = &mut bytes[..part.len() * element.size];
            self.input.read_at(offset(index), bytes)?;
            element.convert(bytes, part);
        }
        Ok(())
    }
}
