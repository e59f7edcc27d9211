//! The calls of a .bed file: for each marker in turn, two bits for each individual, low bits first.
//!
//! | bits | copies of the first allele |
//! |---|---|
//! | `00` | 2 |
//! | `01` | missing |
//! | `10` | 1 |
//! | `11` | 0 |

use std::ops::Range;

use rayon::prelude::*;

use crate::error::zeros;
use crate::{Input, Result};

/// The bytes before the first marker.
const MAGIC_BYTES: u64 = 3;

/// A marker that is read as a column.
#[derive(Clone, Copy)]
pub(crate) struct Marker {
    /// Its place in the file.
    pub place: usize,
    /// What each of the four pairs of bits is read as.
    values: [f64; 4],
}

impl Marker {
    /// With `flipped`, the second allele is counted. A missing call is read as `fill`.
    pub fn new(place: usize, flipped: bool, fill: f64) -> Self {
        Self { place, values: if flipped { [0.0, fill, 1.0, 2.0] } else { [2.0, fill, 1.0, 0.0] } }
    }

    /// One that the file lacks, which is read as `mean` for everyone.
    pub fn absent(mean: f64) -> Self {
        Self { place: 0, values: [mean; 4] }
    }
}

pub(crate) struct Calls {
    pub input: Input,
    pub individuals: usize,
    /// The columns. At first they are all the markers, with NaN for a missing call.
    pub markers: Vec<Marker>,
}

/// The packed calls of some markers for a run of individuals.
pub(crate) struct Packed<'a> {
    markers: &'a [Marker],
    /// Which bytes of each marker are held.
    span: Range<usize>,
    bytes: Vec<u8>,
}

impl Calls {
    pub(super) fn new(input: Input, individuals: usize, markers: usize) -> Self {
        let markers = (0..markers).map(|place| Marker::new(place, false, f64::NAN)).collect();
        Self { input, individuals, markers }
    }

    /// Reads what some columns hold for the individuals from the least of `rows` to the greatest.
    pub fn packed(&self, rows: &[usize], columns: Range<usize>) -> Result<Packed<'_>> {
        let (markers, stride) = (&self.markers[columns], self.individuals.div_ceil(4));
        let mut span = rows.iter().min().map_or(0, |row| row / 4)
            ..rows.iter().max().map_or(0, |row| row / 4) + 1;
        // Whole markers can be read many at a time.
        if 2 * span.len() > stride {
            span = 0..stride;
        }
        let mut bytes = zeros(self.input.name(), markers.len() * span.len())?;
        let mut free = bytes.as_mut_slice();
        for run in markers.chunk_by(|a, b| span.len() == stride && a.place + 1 == b.place) {
            let part;
            (part, free) = free.split_at_mut(run.len() * span.len());
            self.input.read_at(
                MAGIC_BYTES + run[0].place as u64 * stride as u64 + span.start as u64,
                part,
            )?;
        }
        Ok(Packed { markers, span, bytes })
    }

    /// For each column, the mean count of the first allele over the calls of these individuals,
    /// which is 0 if there are none, and how many calls are missing.
    pub fn means(&self, rows: &[usize]) -> Result<Vec<(f64, usize)>> {
        // The low bit of each wanted individual's pair.
        let mut wanted = vec![0u8; self.individuals.div_ceil(4)];
        rows.iter().for_each(|row| wanted[row / 4] |= 1 << (2 * (row % 4)));
        let step = ((1 << 18) / wanted.len()).max(1);
        let panel = |first: usize| {
            let packed = self.packed(rows, first..self.markers.len().min(first + step))?;
            let mean = |bytes: &[u8]| {
                let (mut copies, mut missing) = (0, 0);
                for (calls, wanted) in words(bytes).zip(words(&wanted[packed.span.clone()])) {
                    let (low, high) = (calls & wanted, (calls >> 1) & wanted);
                    let carries = wanted & !low;
                    copies += (carries | (carries & !high) << 1).count_ones();
                    missing += (low & !high).count_ones();
                }
                let called = rows.len() - missing as usize;
                (f64::from(copies) / called.max(1) as f64, missing as usize)
            };
            Ok(packed.bytes.chunks(packed.span.len()).map(mean).collect::<Vec<_>>())
        };
        let panels = (0..self.markers.len()).into_par_iter().step_by(step).map(panel);
        Ok(panels.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Some bytes of calls as words of 32 calls. The last is padded with zeros.
pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, rest) = bytes.as_chunks();
    let last = rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    whole.iter().map(|word| u64::from_le_bytes(*word)).chain([last])
}

impl Packed<'_> {
    /// The bytes of each marker.
    pub fn columns(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks(self.span.len())
    }

    /// Writes the rows to the start of each `stride` values of `out`.
    pub fn unpack(&self, rows: &[usize], out: &mut [f64], stride: usize) {
        // Few enough markers that their bytes stay in the cache from one row to the next.
        const STRIP: usize = 128;
        let len = self.span.len();
        for (strip, (markers, bytes)) in
            self.markers.chunks(STRIP).zip(self.bytes.chunks(STRIP * len)).enumerate()
        {
            for (&row, out) in rows.iter().zip(out.chunks_mut(stride)) {
                let (byte, shift) = (row / 4 - self.span.start, 2 * (row % 4));
                for ((value, marker), calls) in
                    out[STRIP * strip..].iter_mut().zip(markers).zip(bytes.chunks_exact(len))
                {
                    *value = marker.values[usize::from(calls[byte] >> shift & 3)];
                }
            }
        }
    }
}
