//! The study's tables and figure.

use spectral_plot::{Axis, Figure, Series, panels};

use super::measure::{Measurement, mean, rivals};
use crate::reproduce::fixed;

/// A ratio within this of 1 counts as a tie with ridge.
const TIE: f64 = 0.01;

/// One rival over all the sets.
struct Standing {
    name: &'static str,
    /// One for each set.
    ratios: Vec<f64>,
    /// Their geometric mean.
    ratio: f64,
    /// Its standard error for these sets, from the spread between splits.
    standard_error: f64,
}

/// From the lowest mean ratio to the highest, with ties in the order of the specs.
fn standings(sets: &[Measurement]) -> Vec<Standing> {
    let standing = |(at, name)| {
        let ratios: Vec<_> = sets.iter().map(|set| set.ratio(at)).collect();
        let ratio = mean(ratios.iter().map(|ratio| ratio.ln())).exp();
        let variance = mean(sets.iter().map(|set| variance_of_mean(&set.log_ratios[at])));
        Standing {
            name,
            ratios,
            ratio,
            standard_error: ratio * (variance / sets.len() as f64).sqrt(),
        }
    };
    let mut all: Vec<_> =
        rivals().iter().map(|spec| spec.name()).enumerate().map(standing).collect();
    all.sort_by_key(|one| (1e3 * one.ratio).round() as u64);
    all
}

fn variance_of_mean(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2))) / (values.len() - 1) as f64
}

/// Least squares can be off by many orders of magnitude, where digits say nothing.
fn ratio_cell(ratio: f64, places: usize) -> String {
    if ratio > 100.0 { "> 100".into() } else { fixed(ratio, places) }
}

pub fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    format!("| {} |\n| --- |{}\n{rows}", header.join(" | "), " --: |".repeat(header.len() - 1))
}

/// A row for each filter, and then a row for each set, in Markdown.
pub fn tables(sets: &[Measurement]) -> String {
    let standings = standings(sets);
    let of_filter = |one: &Standing| {
        let ratios = || one.ratios.iter().copied();
        vec![
            format!("`{}`", one.name),
            ratio_cell(one.ratio, 3),
            ratio_cell(one.standard_error, 3),
            ratio_cell(ratios().fold(f64::INFINITY, f64::min), 2),
            ratio_cell(ratios().fold(0.0, f64::max), 2),
            ratios().filter(|&ratio| ratio < 1.0 - TIE).count().to_string(),
            ratios().filter(|&ratio| ratio > 1.0 + TIE).count().to_string(),
        ]
    };
    let of_set = |(at, set): (usize, &Measurement)| {
        let mut cells = vec![
            set.name.replace('|', "\\|"),
            format!("{}×{}", set.training_rows, set.features),
            fixed(set.decay, 1),
            fixed(set.exponent, 2),
        ];
        cells.extend(standings.iter().map(|one| ratio_cell(one.ratios[at], 2)));
        cells
    };
    let by_filter = [
        "filter",
        "test error over ridge's",
        "standard error",
        "best set",
        "worst set",
        "wins",
        "losses",
    ];
    let mut by_set = vec!["set", "trained on", "b", "a"];
    by_set.extend(standings.iter().map(|one| one.name));
    [
        table(&by_filter, standings.iter().map(of_filter)),
        table(&by_set, sets.iter().enumerate().map(of_set)),
    ]
    .join("\n")
}

/// Each filter's mean, the sets by their two exponents, and the estimated filters set by set.
pub fn figure(sets: &[Measurement]) -> String {
    const RATIO: &str = "test error / tuned ridge's";
    let mut standings = standings(sets);
    standings.retain(|one| one.name != "ols");
    let means = Series::dots(standings.iter().map(|one| one.ratio));
    let means = Figure::new("Mean over the sets")
        .x(Axis::linear(RATIO))
        .y(Axis::rows(standings.iter().map(|one| one.name)))
        .with(Series::vertical(1.0))
        .with(means.x_errors(standings.iter().map(|one| one.standard_error)));
    let exponents = || sets.iter().map(|set| set.exponent);
    let shapes = Figure::new("Spectrum and signal of each set")
        .x(Axis::linear("decay of the spectrum, b"))
        .y(Axis::linear("exponent of the signal, a"))
        .with(Series::horizontal(1.0).label("ridge is the best filter"))
        .with(Series::points(sets.iter().map(|set| set.decay), exponents()).label("a data set"));
    let by_set = |title, names: [&str; 2]| {
        let points = |one: &Standing| Series::points(exponents(), &one.ratios).label(one.name);
        Figure::new(title)
            .x(Axis::linear("exponent of the signal, a"))
            .y(Axis::linear(RATIO))
            .with(Series::horizontal(1.0))
            .with_all(standings.iter().filter(|one| names.contains(&one.name)).map(points))
    };
    let all = [
        means,
        shapes,
        by_set("Estimated filters", ["auto", "wiener"]),
        by_set("Component counts", ["pcr", "pls"]),
    ];
    panels(&all.map(|figure| figure.size(460, 340)), 2)
}
