//! What the caller says about a file and its columns.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// Called with the bytes done and the bytes in all. Each pass over a file starts again from 0.
pub type Progress = Arc<dyn Fn(u64, u64) + Send + Sync>;

/// How to read a file. What is left as `None` is guessed.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The ASCII character between cells. A space means any run of spaces and tabs.
    pub separator: Option<char>,
    /// The decimal mark: `.` or `,`.
    pub decimal: Option<char>,
    /// The thousands mark: `,`, `.`, `'` or a space.
    pub thousands: Option<char>,
    /// An encoding's label, such as `windows-1252` or `utf-16le`.
    pub encoding: Option<String>,
    /// Lines above the header, or above the data if there is no header.
    pub skip_rows: Option<usize>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// A workbook's sheet, by name or by number from 1.
    pub sheet: Option<String>,
    /// More codes for a missing value. Those that are numbers are compared as numbers too.
    pub na: Vec<String>,
    /// Bytes of memory for the data, past which it is streamed. `None` sets no limit.
    pub max_memory: Option<u64>,
    /// Told how far each pass has come.
    pub progress: Option<Progress>,
}

impl ReadOptions {
    /// Whether a matrix of this many values fits, with room beside it for blocks and buffers.
    pub(crate) fn fits(&self, rows: usize, columns: usize) -> bool {
        let bytes = (rows as u64).saturating_mul(columns as u64).saturating_mul(8);
        self.max_memory.is_none_or(|budget| bytes <= budget / 4 * 3)
    }

    pub(crate) fn block_bytes(&self) -> usize {
        self.max_memory.map_or(u64::MAX, |budget| budget / 8).clamp(4 << 10, 8 << 20) as usize
    }

    pub(crate) fn block_rows(&self, columns: usize) -> usize {
        (self.block_bytes() / (8 * (columns + 4))).max(1)
    }

    pub(crate) fn report(&self, done: u64, total: u64) {
        if let Some(progress) = &self.progress {
            progress(done, total);
        }
    }
}

impl fmt::Debug for ReadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOptions").field("max_memory", &self.max_memory).finish_non_exhaustive()
    }
}

/// What each column is for.
///
/// An entry of a list is a name, a range `B..C`, or several of those between commas. Pass what
/// the user typed without splitting it, since a name may hold a comma.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Roles {
    /// The responses.
    pub targets: Vec<String>,
    /// The features. If empty, every column that has no other role.
    pub features: Vec<String>,
    /// Columns that are not features.
    pub drop: Vec<String>,
    /// Features whose values are labels, even if they look like numbers.
    pub categorical: Vec<String>,
    /// The column of row weights.
    pub weights: Option<String>,
    /// The column of group labels.
    pub groups: Option<String>,
    /// What a missing feature does. `None` drops its row, but refuses to lose over half of them.
    pub missing: Option<Missing>,
}

impl Roles {
    /// These targets, with every other column a feature.
    pub fn new<S: Into<String>>(targets: impl IntoIterator<Item = S>) -> Self {
        Self { targets: targets.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// What to do about a missing feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Missing {
    /// Drop its row.
    Drop,
    /// Fill in the column's mean.
    Mean,
    /// Refuse the file.
    Error,
}

impl FromStr for Missing {
    type Err = crate::Error;

    fn from_str(text: &str) -> crate::Result<Self> {
        match text {
            "drop" => Ok(Self::Drop),
            "mean" => Ok(Self::Mean),
            "error" => Ok(Self::Error),
            _ => Err(crate::Error::new(text, "--missing must be drop, mean or error")),
        }
    }
}
