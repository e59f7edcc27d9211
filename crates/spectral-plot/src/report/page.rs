//! The report as the text and figures that its template lays out.

use askama::Template;

use super::charts::{self, Chart};
use super::coefficients::{Coefficients, Row};
use super::{Report, Target};
use crate::text::{self, ABSENT};

const LISTED_TARGETS: usize = 100;
const LISTED_MESSAGES: usize = 20;

/// The template escapes everything but the SVG of a [`Chart`], whose text is already escaped.
#[derive(Template)]
#[template(path = "report.html")]
pub(super) struct Page {
    title: String,
    facts: Vec<(&'static str, String)>,
    warnings: Vec<String>,
    notes: Vec<String>,
    spectrum: Option<Chart>,
    overview: Option<Chart>,
    summaries: Vec<Summary>,
    /// Says which targets are left out of the table or have no figures.
    omitted: Option<String>,
    sections: Vec<Section>,
}

/// A target's row in the table.
struct Summary {
    name: String,
    filter: String,
    degrees_of_freedom: String,
    rmse: String,
    r2: String,
    rule: Option<String>,
    used_for_tuning: bool,
}

struct Section {
    summary: Summary,
    members: Vec<String>,
    charts: Vec<Chart>,
    coefficients: Vec<Row>,
    features: usize,
}

pub(super) fn name(name: &str) -> String {
    text::shorten(name, 200)
}

fn messages(all: &[String]) -> Vec<String> {
    let listed = all.iter().take(LISTED_MESSAGES).map(|message| text::shorten(message, 1000));
    let rest = all.len().saturating_sub(LISTED_MESSAGES);
    listed.chain((rest > 0).then(|| format!("… and {} more.", text::count(rest)))).collect()
}

impl Summary {
    fn new(target: &Target) -> Self {
        let number = |value: Option<f64>| value.map_or_else(|| ABSENT.into(), text::number);
        let score = target.score.as_ref();
        Self {
            name: name(&target.name),
            filter: name(&target.filter),
            degrees_of_freedom: number(target.degrees_of_freedom),
            rmse: number(score.map(|score| score.rmse)),
            r2: number(score.and_then(|score| score.r2)),
            rule: score.map(|score| name(&score.rule)),
            used_for_tuning: score.is_some_and(|score| score.used_for_tuning),
        }
    }
}

impl Section {
    fn new(report: &Report, target: &Target) -> Self {
        let coefficients = Coefficients::new(report, &target.coefficients);
        let spectrum = target.spectrum.as_ref().unwrap_or(&report.spectrum);
        let charts = [
            charts::response(spectrum, target),
            charts::filter(spectrum, target),
            target.selection.as_ref().and_then(charts::selection),
            charts::held_out(target),
            charts::residuals(target),
            coefficients.chart(),
        ];
        Self {
            summary: Summary::new(target),
            members: messages(&target.members),
            charts: charts.into_iter().flatten().collect(),
            coefficients: coefficients.table(),
            features: target.coefficients.len(),
        }
    }
}

impl Page {
    pub fn new(report: &Report) -> Self {
        let targets = &report.targets;
        let counts = [
            ("Rows", report.rows),
            ("Rows dropped", Some(report.dropped_rows).filter(|&dropped| dropped > 0)),
            ("Features", report.features),
            ("Rank", report.rank),
            ("Targets", Some(targets.len()).filter(|&count| count > 1)),
        ];
        let counts =
            counts.into_iter().filter_map(|(label, count)| Some((label, text::count(count?))));
        let scaled =
            report.scaled.map(|scaled| ("Standardised", if scaled { "Yes" } else { "No" }.into()));

        let many = targets.len() > Report::DETAILED_TARGETS;
        let omitted = many.then(|| {
            let (all, detailed) = (text::count(targets.len()), Report::DETAILED_TARGETS);
            let mut words = format!("The first {detailed} of {all} targets have figures");
            if targets.len() > LISTED_TARGETS {
                words += &format!(", and the first {LISTED_TARGETS} are listed here");
            }
            words + "."
        });
        let detailed = targets.iter().take(Report::DETAILED_TARGETS);
        Self {
            title: name(&report.title),
            facts: counts.chain(scaled).collect(),
            warnings: messages(&report.warnings),
            notes: messages(&report.notes),
            spectrum: charts::spectrum(&report.spectrum),
            overview: many.then(|| charts::overview(targets)).flatten(),
            summaries: targets.iter().take(LISTED_TARGETS).map(Summary::new).collect(),
            omitted,
            sections: detailed.map(|target| Section::new(report, target)).collect(),
        }
    }
}
