//! Columns of numbers that are probably not measurements: codes for a missing value, and counters.

use crate::ReadOptions;
use crate::error::{Remarks, list, quote};
use crate::setting::advice;

/// Numbers that often stand for a missing value.
const CODES: [f64; 9] = [-99.0, -99.9, -99.99, -200.0, -999.0, -999.9, -999.99, -9999.0, -99999.0];
/// Fewer rows than this can rise one by one by chance.
const COUNTER_ROWS: usize = 10;

/// Whether a number is of the kind that people and instruments choose for a code: below zero, one
/// digit repeated, the largest of a type, or huge. A dose of 1000 beside 1, 10 and 100 is none.
fn could_be_code(value: f64) -> bool {
    let digits = (value as f32).to_string().replace('.', "").into_bytes();
    let repeats = digits.len() > 1 && digits.iter().all(|&digit| digit == digits[0]);
    let is_largest = [8, 15, 16, 31, 32].iter().any(|&bits| value + 1.0 == 2_f64.powi(bits));
    value < 0.0 || repeats || is_largest || value >= 1e20
}

/// The lowest value of each column, how often it appears, and the next lowest.
struct Lowest {
    value: Vec<f64>,
    times: Vec<usize>,
    next: Vec<f64>,
}

impl Lowest {
    fn new(width: usize) -> Self {
        let none = vec![f64::INFINITY; width];
        Self { value: none.clone(), times: vec![0; width], next: none }
    }

    /// Written without branches, so that it runs on vectors. NaN fails every comparison.
    fn add(&mut self, row: &[f64], sign: f64) {
        let columns = self.value.iter_mut().zip(&mut self.times).zip(&mut self.next);
        for (((lowest, times), next), value) in columns.zip(row) {
            let value = sign * value;
            let above = if value > *lowest && value < *next { value } else { *next };
            *next = if value < *lowest { *lowest } else { above };
            *times = if value < *lowest { 1 } else { *times + usize::from(value == *lowest) };
            *lowest = if value < *lowest { value } else { *lowest };
        }
    }
}

/// The two ends of each column. The high end is the low end of the negated values.
pub(super) struct Extremes([Lowest; 2]);

impl Extremes {
    pub fn new(width: usize) -> Self {
        Self([Lowest::new(width), Lowest::new(width)])
    }

    pub fn add(&mut self, row: &[f64]) {
        let [low, high] = &mut self.0;
        let bounds = low.next.iter().zip(&high.next);
        let outside =
            |any, (&value, (&low, &high)): (&f64, _)| any | (value < low) | (-value < high);
        if row.iter().zip(bounds).fold(false, outside) {
            low.add(row, 1.0);
            high.add(row, -1.0);
        }
    }

    /// A value that repeats far from all the others of its column, and how often.
    fn code(&self, slot: usize) -> Option<(f64, usize)> {
        let [low, high] = &self.0;
        let (lowest, times) = (low.value[slot], low.times[slot]);
        // Compared in single precision, since the file may have held the code so.
        let known = CODES.iter().find(|&&code| code as f32 == lowest as f32);
        if let Some(&code) = known.filter(|_| times > 1 && low.next[slot] > lowest / 4.0) {
            return Some((code, times));
        }
        [(low, high, 1.0), (high, low, -1.0)].into_iter().find_map(|(end, other, sign)| {
            let (value, next, times) = (end.value[slot], end.next[slot], end.times[slot]);
            // Three distinct values may be a design.
            let varied = next < -other.next[slot];
            let far = next - value > 4.0 * (-other.value[slot] - next);
            (times > 2 && varied && far && could_be_code(sign * value))
                .then_some((sign * value, times))
        })
    }

    /// Whether a column holds 0, 1 and 2, and nothing else.
    pub fn is_zero_one_two(&self, slot: usize) -> bool {
        let [low, high] = &self.0;
        [low.value[slot], low.next[slot], -high.next[slot], -high.value[slot]]
            == [0.0, 1.0, 1.0, 2.0]
    }

    /// Warns once for each code, among these slots and names.
    pub fn warn<'a>(
        &self,
        columns: impl Iterator<Item = (usize, &'a str)>,
        options: &ReadOptions,
        remarks: &mut Remarks,
    ) {
        let mut found: Vec<_> =
            columns.filter_map(|(slot, name)| Some((self.code(slot)?, slot, name))).collect();
        found.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        for same in found.chunk_by(|a, b| a.0.0 == b.0.0).take(3) {
            let ((code, times), slot, name) = same[0];
            let side = if -code == self.0[1].value[slot] { "above" } else { "below" };
            let fact = if same.len() == 1 {
                format!(
                    "column {} holds {code} in {times} rows, far {side} its other values",
                    quote(name)
                )
            } else {
                let cells: usize = same.iter().map(|column| column.0.1).sum();
                let names = list(same.iter().map(|column| column.2));
                format!(
                    "columns {names} hold {code} in {cells} cells, far {side} their other values"
                )
            };
            remarks.warn(fact + &advice!(options, "; if that means missing, give {}={code}", Na));
        }
    }
}

/// The columns that have so far held whole numbers that only rise, or only fall.
pub(super) struct Counters {
    /// Each one's slot, its first value and its last.
    columns: Vec<(usize, f64, f64)>,
    /// The numbers of the first row and the last, and how many there were.
    first_row: usize,
    last_row: usize,
    rows: usize,
}

impl Counters {
    pub fn new(slots: impl Iterator<Item = usize>) -> Self {
        let columns = slots.map(|slot| (slot, 0.0, 0.0)).collect();
        Self { columns, first_row: 0, last_row: 0, rows: 0 }
    }

    pub fn add(&mut self, row: &[f64], number: usize) {
        let starts = self.rows == 0;
        self.columns.retain_mut(|(slot, first, last)| {
            let value = row[*slot];
            let onward = starts || (value != *last && (value - *last) * (*last - *first) >= 0.0);
            (*first, *last) = (if starts { value } else { *first }, value);
            onward && value.fract() == 0.0
        });
        self.first_row = if starts { number } else { self.first_row };
        (self.last_row, self.rows) = (number, self.rows + 1);
    }

    /// The slots that step by one, with at most the gaps that deleting a few rows would leave.
    pub fn found(&self) -> impl Iterator<Item = usize> + '_ {
        let steps = (self.last_row - self.first_row) as f64;
        let counts = move |(_, first, last): &&(usize, f64, f64)| {
            self.rows >= COUNTER_ROWS && (last - first).abs() <= 1.5 * steps
        };
        self.columns.iter().filter(counts).map(|column| column.0)
    }
}
