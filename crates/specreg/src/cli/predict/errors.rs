//! The error of predictions against the observed responses that came with the data.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use specreg::Result;
use specreg::spectral_io::{CsvWriter, printable};
use specreg::spectral_risk::validation::AgreementSums;

use crate::exports::Exports;
use crate::text::{LISTED_TARGETS, count, number, optional, range};

/// Running sums for one target.
#[derive(Clone, Default)]
pub struct Errors {
    sums: AgreementSums,
    /// How many responses were inside their intervals, if there are intervals.
    covered: Option<usize>,
}

#[derive(Serialize)]
pub struct TargetError {
    name: String,
    rows: usize,
    mse: f64,
    rmse: f64,
    r2: Option<f64>,
    bias: f64,
    r: Option<f64>,
    rpd: Option<f64>,
    /// The share of responses inside their intervals.
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<f64>,
}

impl Errors {
    pub fn add(&mut self, predicted: f64, observed: f64, half_width: Option<f64>) {
        self.sums.add(observed, predicted, 1.0);
        if let Some(width) = half_width {
            *self.covered.get_or_insert(0) += usize::from((observed - predicted).abs() <= width);
        }
    }

    /// `None` if no response was observed.
    pub fn result(&self, name: &str) -> Option<TargetError> {
        let Self { sums, covered } = self;
        let (agreement, rows) = (sums.agreement().filter(|one| one.rmse.is_finite())?, sums.rows());
        Some(TargetError {
            name: name.into(),
            rows,
            mse: sums.mse(),
            rmse: agreement.rmse,
            r2: agreement.r2,
            bias: agreement.bias,
            r: agreement.r,
            rpd: agreement.rpd,
            coverage: covered.map(|covered| covered as f64 / rows as f64),
        })
    }
}

/// Nothing tells whether the model was fitted to these rows, so this is not called a test error.
impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, rows) = (printable(&self.name), count(self.rows, "row"));
        let (rmse, r2) = (number(self.rmse), optional(self.r2));
        write!(f, "Error of {name} on the {rows} given: RMSE {rmse}, R² {r2}")?;
        self.coverage
            .map_or(Ok(()), |share| write!(f, "; the intervals cover {:.0}%", 100.0 * share))
    }
}

/// A line for each target, or one for them all if they are many.
pub fn lines(targets: &[TargetError]) -> Vec<String> {
    if targets.len() <= LISTED_TARGETS {
        return targets.iter().map(ToString::to_string).collect();
    }
    let ranges = [
        ("RMSE", range(targets.iter().map(|target| target.rmse))),
        ("R²", range(targets.iter().filter_map(|target| target.r2))),
        ("coverage", range(targets.iter().filter_map(|target| target.coverage))),
    ];
    let ranges =
        ranges.into_iter().filter_map(|(label, range)| Some(format!("{label} {}", range?)));
    let ranges = ranges.collect::<Vec<_>>().join("; ");
    let all = targets.len();
    vec![format!(
        "Error of {all} targets on the rows given: {ranges}. --scores FILE writes them all"
    )]
}

pub fn export(files: &mut Exports, path: Option<&Path>, targets: &[TargetError]) -> Result<()> {
    files.csv(path, ["target", "rows", "rmse", "r2", "bias", "r", "rpd", "coverage"], |csv| {
        for one in targets {
            let figures = [Some(one.rmse), one.r2, Some(one.bias), one.r, one.rpd, one.coverage];
            let figures = figures.into_iter().map(|figure| figure.unwrap_or(f64::NAN));
            figures
                .fold(csv.text(&one.name).text(&one.rows.to_string()), CsvWriter::number)
                .end_row()?;
        }
        Ok(())
    })
}
