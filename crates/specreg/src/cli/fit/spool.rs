//! The held-out prediction of every row and target, kept on disk once there are many.
//!
//! A fit gives them in any order, and the exports need them in the order of the input.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::iter;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use specreg::spectral_core::Rows;
use specreg::spectral_io::Training;
use specreg::{Regression, Result, spectral_core};
use tempfile::SpooledTempFile;

/// The bytes that stay in memory, for all the batches together.
const IN_MEMORY: usize = 2 << 20;

/// One target at one row. What is not known is NaN.
#[derive(Clone, Copy)]
pub struct Cell {
    pub observed: f64,
    pub predicted: f64,
}

impl Cell {
    const EMPTY: Self = Self { observed: f64::NAN, predicted: f64::NAN };
}

/// The records of one batch of targets, at places fixed by the row. A record is a 1, then each
/// target's response and prediction. One that was never written reads as zeros.
struct Records {
    /// The place of each of its targets among all.
    targets: Vec<usize>,
    file: Mutex<SpooledTempFile>,
}

pub struct Spool(Arc<[Records]>);

fn failure(cause: io::Error) -> spectral_core::Error {
    spectral_core::Error::Unsuitable(format!(
        "the held-out predictions can't be kept in {}: {cause}; TMPDIR names another folder",
        std::env::temp_dir().display()
    ))
}

impl Records {
    fn bytes(&self) -> usize {
        8 * (1 + 2 * self.targets.len())
    }

    /// `record(i)` gives the numbers of the record of `rows[i]`.
    fn put<I: Iterator<Item = f64>>(
        &self,
        rows: &[usize],
        record: impl Fn(usize) -> I,
    ) -> spectral_core::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut first, mut buffer) = (0, Vec::new());
        let neighbours = rows.chunk_by(|a, b| a + 1 == *b);
        for rows in neighbours.flat_map(|rows| rows.chunks((1 << 16) / self.bytes() + 1)) {
            buffer.clear();
            for value in (first..first + rows.len()).flat_map(&record) {
                buffer.extend_from_slice(&value.to_ne_bytes());
            }
            file.seek(SeekFrom::Start(rows[0] as u64 * self.bytes() as u64)).map_err(failure)?;
            file.write_all(&buffer).map_err(failure)?;
            first += rows.len();
        }
        Ok(())
    }
}

impl Spool {
    pub fn new(training: &Training) -> Self {
        let batches = training.batches();
        let file = || Mutex::new(SpooledTempFile::new(IN_MEMORY / batches.len()));
        let records = |targets: &[usize]| Records { targets: targets.to_vec(), file: file() };
        Self(batches.iter().map(|batch| records(batch.targets())).collect())
    }

    /// Takes in every response before the fit, since some rows may never be held out.
    pub fn observe(&self, training: &Training) -> Result<()> {
        for (records, batch) in self.0.iter().zip(training.batches()) {
            let mut before = 0;
            batch.scan(&mut |data| {
                let places: Vec<_> = data.indices().collect();
                let rows: Vec<_> = places.iter().map(|place| before + place).collect();
                before += data.total_rows();
                records.put(&rows, |i| {
                    let responses = data.y().row(places[i]).iter();
                    iter::once(1.0).chain(responses.flat_map(|&observed| [observed, f64::NAN]))
                })
            })?;
        }
        Ok(())
    }

    /// The settings, made to send their held-out predictions here.
    pub fn follow(&self, regression: Regression) -> Regression {
        let batches = Arc::clone(&self.0);
        regression.on_held_out(move |block| {
            batches[block.batch].put(block.rows, |i| {
                let pairs = block.observed.row(i).iter().zip(block.predicted.row(i).iter());
                iter::once(1.0).chain(pairs.flat_map(|(&observed, &own)| [observed, own]))
            })
        })
    }

    /// Reads from the first of the input's rows.
    pub fn reader<'a>(&'a self, training: &'a Training) -> Result<Reader<'a>> {
        let open = |records: &'a Records| {
            let mut file = records.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.rewind().map_err(failure)?;
            Ok((records, BufReader::new(Locked(file))))
        };
        Ok(Reader {
            training,
            batches: self.0.iter().map(open).collect::<Result<_>>()?,
            cells: vec![Cell::EMPTY; self.0.iter().map(|records| records.targets.len()).sum()],
            record: Vec::new(),
            row: 0,
            kept: 0,
        })
    }
}

struct Locked<'a>(MutexGuard<'a, SpooledTempFile>);

impl Read for Locked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

pub struct Reader<'a> {
    training: &'a Training,
    batches: Vec<(&'a Records, BufReader<Locked<'a>>)>,
    cells: Vec<Cell>,
    record: Vec<u8>,
    /// How many of the input's rows have been read, and how many of those were fitted.
    row: usize,
    kept: usize,
}

impl Reader<'_> {
    /// The next of the input's rows, with a cell for each target.
    pub fn next(&mut self) -> Result<&[Cell]> {
        self.cells.fill(Cell::EMPTY);
        self.row += 1;
        if self.kept == self.training.rows() || self.training.original_row(self.kept) >= self.row {
            return Ok(&self.cells);
        }
        self.kept += 1;
        for (records, file) in &mut self.batches {
            self.record.resize(records.bytes(), 0);
            // The last records may never have been written.
            file.chain(io::repeat(0)).read_exact(&mut self.record).map_err(failure)?;
            let value = |at: usize| f64::from_ne_bytes(self.record.as_chunks().0[at]);
            for (at, &target) in records.targets.iter().enumerate().filter(|_| value(0) != 0.0) {
                self.cells[target] =
                    Cell { observed: value(2 * at + 1), predicted: value(2 * at + 2) };
            }
        }
        Ok(&self.cells)
    }
}
