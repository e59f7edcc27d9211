//! A comparison as JSON, text, CSV and a page.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use specreg::Result;
use specreg::spectral_fit::Comparison;
use specreg::spectral_io::{CsvWriter, Training, printable};
use specreg::spectral_plot::{Ranking, Report};

use crate::exports::Exports;
use crate::text::{cells, count, median, number, optional, table};

/// With more targets than this, one table sums them up.
const DETAILED_TARGETS: usize = 5;

/// What `--json` prints.
#[derive(Serialize)]
pub struct Results<'a> {
    schema: u32,
    rows: usize,
    dropped_rows: usize,
    features: usize,
    warnings: &'a [String],
    targets: Vec<TargetResults>,
}

#[derive(Serialize)]
pub struct TargetResults {
    name: String,
    /// The best first.
    filters: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    filter: String,
    mse: f64,
    se: f64,
    rmse: f64,
    r2: Option<f64>,
    gap: f64,
    gap_se: f64,
}

impl TargetResults {
    pub fn new(name: String) -> Self {
        Self { name, filters: Vec::new() }
    }

    pub fn rank(&mut self, mut all: Vec<Comparison>) {
        all.sort_by(|a, b| a.mse.total_cmp(&b.mse));
        let best = all.first().map_or(0.0, |best| best.mse);
        let candidate = |one: Comparison| Candidate {
            filter: one.filter,
            mse: one.mse,
            se: one.standard_error,
            rmse: one.mse.sqrt(),
            r2: one.r2,
            gap: one.mse - best,
            gap_se: one.gap_standard_error,
        };
        self.filters = all.into_iter().map(candidate).collect();
    }

    fn section(&self) -> String {
        let row = |one: &Candidate| {
            let errors = [one.mse, one.se, one.rmse].map(number);
            let rest = [optional(one.r2), number(one.gap), number(one.gap_se)];
            [one.filter.clone()].into_iter().chain(errors).chain(rest).collect()
        };
        let header = cells(["filter", "MSE", "se", "RMSE", "R²", "gap to best", "se"]);
        let rows = [header].into_iter().chain(self.filters.iter().map(row));
        format!("Target {}\n{}", printable(&self.name), table(1, rows))
    }

    fn ranking(&self) -> Ranking {
        let add = |all: Ranking, one: &Candidate| all.candidate(&one.filter, one.mse, one.gap_se);
        let candidates = || self.filters.iter();
        candidates()
            .fold(Ranking::new(&self.name, "MSE"), add)
            .column("RMSE", candidates().map(|one| one.rmse))
            .column("R²", candidates().map(|one| one.r2.unwrap_or(f64::NAN)))
    }
}

impl<'a> Results<'a> {
    pub fn new(training: &'a Training, targets: Vec<TargetResults>) -> Self {
        Self {
            schema: 1,
            rows: training.rows(),
            dropped_rows: training.dropped_rows(),
            features: training.recipe().features(),
            warnings: training.warnings(),
            targets,
        }
    }

    pub fn summary(&self) -> String {
        let body = if self.targets.len() <= DETAILED_TARGETS {
            let sections: Vec<_> = self.targets.iter().map(TargetResults::section).collect();
            let caveat = "A gap of less than about twice its standard error (se) may be chance.";
            format!("{}\n{caveat}", sections.join("\n"))
        } else {
            let all = self.targets.len();
            format!("{}\n--scores FILE writes each of the {all} targets.", self.overview())
        };
        let (rows, features) = (count(self.rows, "row"), count(self.features, "feature"));
        format!(
            "{rows}, {features}. Each filter is tuned afresh inside each of the same outer folds.\n\n{body}"
        )
    }

    /// For each candidate, its median R² and the number of targets on which it is the best.
    fn overview(&self) -> String {
        let mut by_name: BTreeMap<&str, (Vec<f64>, usize)> = BTreeMap::new();
        for (rank, one) in self.targets.iter().flat_map(|target| target.filters.iter().enumerate())
        {
            let (r2, wins) = by_name.entry(&one.filter).or_default();
            r2.extend(one.r2);
            *wins += usize::from(rank == 0);
        }
        let mut all: Vec<_> = by_name
            .into_iter()
            .map(|(name, (mut r2, wins))| (name, median(&mut r2), wins))
            .collect();
        all.sort_by(|a, b| b.1.unwrap_or(f64::MIN).total_cmp(&a.1.unwrap_or(f64::MIN)));
        let rows =
            all.iter().map(|(name, r2, wins)| cells([name, &optional(*r2), &wins.to_string()]));
        table(1, [cells(["filter", "median R²", "targets where best"])].into_iter().chain(rows))
    }

    pub fn report(&self, title: &str) -> String {
        let report = Report::new(title).rows(self.rows).dropped_rows(self.dropped_rows);
        let report = report.features(self.features).warnings(self.warnings);
        self.targets.iter().map(TargetResults::ranking).fold(report, Report::ranking).to_html()
    }

    pub fn export(&self, files: &mut Exports, path: Option<&Path>) -> Result<()> {
        files.csv(path, ["target", "filter", "mse", "se", "rmse", "r2", "gap", "gap_se"], |csv| {
            for target in &self.targets {
                for one in &target.filters {
                    let r2 = one.r2.unwrap_or(f64::NAN);
                    let figures = [one.mse, one.se, one.rmse, r2, one.gap, one.gap_se].into_iter();
                    figures
                        .fold(csv.text(&target.name).text(&one.filter), CsvWriter::number)
                        .end_row()?;
                }
            }
            Ok(())
        })
    }
}
