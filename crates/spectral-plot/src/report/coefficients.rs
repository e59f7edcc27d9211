//! A target's coefficients: a curve for spectra, named bars for a table, and a list of the largest.

use super::Report;
use super::card::{Card, MOST_BARS, axes, bars, largest, largest_of, list, ordinals};
use super::table::{Cell, Table};
use crate::{Axis, Series, numerals};

/// So many features or fewer are never taken for a spectrum, and are all listed.
const FEW: usize = 24;
/// With more features than this, the largest say too little, and all are also drawn in order.
const MANY: usize = 200;
/// Whole numbers that start below this count columns, and are no wavelengths.
const SHORTEST_WAVELENGTH: f64 = 50.0;
const SHARED: &str = "Correlated features share their effect, so read them together.";

pub(super) struct Coefficients<'a> {
    values: &'a [f64],
    names: &'a [String],
    spreads: &'a [f64],
    baselines: &'a [(String, String)],
    /// Coefficient × spread, or the coefficient if the spreads are not known.
    effects: Vec<f64>,
}

/// A name as the text before its number, the number, and the text after it.
fn split_number(name: &str) -> Option<(&str, f64, &str)> {
    let start = name.find(|c: char| c.is_ascii_digit())?;
    let length = name[start..].find(|c: char| !c.is_ascii_digit() && !".,".contains(c));
    let (number, suffix) = name[start..].split_at(length.unwrap_or(name.len() - start));
    Some((&name[..start], number.replace(',', ".").parse().ok()?, suffix))
}

impl<'a> Coefficients<'a> {
    /// Names or spreads of another length belong to other columns, and are not used.
    pub fn new(report: &'a Report, values: &'a [f64]) -> Self {
        let Report { feature_names: names, feature_spreads: spreads, baselines, .. } = report;
        let names = if names.len() == values.len() { &names[..] } else { &[] };
        let spreads = if spreads.len() == values.len() { &spreads[..] } else { &[] };
        let effect = |at: usize| values[at] * spreads.get(at).unwrap_or(&1.0);
        Self { values, names, spreads, baselines, effects: (0..values.len()).map(effect).collect() }
    }

    fn name(&self, index: usize) -> String {
        match self.names.get(index) {
            // A table with no header has numbers for names.
            Some(name) if name.parse::<u8>().is_err() => name.clone(),
            Some(number) => format!("column {number}"),
            None => format!("column {}", index + 1),
        }
    }

    /// The summary of a folded table of the largest coefficients, and the table.
    pub fn table(&self) -> Option<(String, Table)> {
        let order = largest(&self.effects, FEW);
        let columns = if self.spreads.is_empty() { 2 } else { 3 };
        let row = |&at: &usize| {
            let numbers =
                [self.values[at], self.effects[at]].map(numerals::number).map(Cell::number);
            [Cell::words(&self.name(at))].into_iter().chain(numbers).take(columns).collect()
        };
        let summary = if order.len() < self.values.len() {
            format!("The {} largest coefficients, as a table", order.len())
        } else {
            "The coefficients, as a table".into()
        };
        let header = &["Feature", "Coefficient", "Coefficient × SD"][..columns];
        (!order.is_empty()).then(|| (summary, Table::new(header, order.iter().map(row))))
    }

    /// The numbers in names such as `900`, `nm900` or `900 nm`, if they run one way.
    fn wavelengths(&self) -> Option<Vec<f64>> {
        let (prefix, _, suffix) = split_number(self.names.first()?)?;
        let number = |name: &String| {
            split_number(name).filter(|own| (own.0, own.2) == (prefix, suffix)).map(|own| own.1)
        };
        let all = self.names.iter().map(number).collect::<Option<Vec<_>>>()?;
        let ordered = all.is_sorted() || all.iter().rev().is_sorted();
        let counts = all.iter().all(|at| at.fract() == 0.0)
            && all.iter().any(|&at| at < SHORTEST_WAVELENGTH);
        (ordered && !counts).then_some(all)
    }

    /// Whether each column's spread is close to its neighbour's, as along a spectrum. For columns
    /// in no order, the squared steps sum to twice the squared deviations.
    fn has_smooth_spreads(&self) -> bool {
        let mean = self.spreads.iter().sum::<f64>() / self.spreads.len() as f64;
        let deviations: f64 = self.spreads.iter().map(|spread| (spread - mean).powi(2)).sum();
        let steps: f64 = self.spreads.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
        steps < 0.25 * deviations
    }

    pub fn cards(&self) -> Vec<Card> {
        let count = self.values.len();
        if !self.effects.iter().any(|effect| effect.is_finite()) {
            return Vec::new();
        }
        if let Some(wavelengths) = self.wavelengths().filter(|_| count > FEW) {
            let label = if self.names[0].contains("cm") { "wavenumber" } else { "wavelength" };
            let place = format!("at each {label}, as the columns are named");
            return vec![self.curve("Coefficients", Axis::linear(label), &wavelengths, &place)];
        }
        let in_order = |title| {
            self.curve(title, Axis::count("column"), &ordinals(count), "of each column, in order")
        };
        if count > FEW && self.baselines.is_empty() && self.has_smooth_spreads() {
            return vec![in_order("Coefficients")];
        }
        [self.bars()]
            .into_iter()
            .chain((count > MANY).then(|| in_order("All coefficients")))
            .collect()
    }

    fn curve(&self, title: &str, axis: Axis, positions: &[f64], place: &str) -> Card {
        let figure = axes(axis, Axis::linear("coefficient"))
            .with(Series::horizontal(0.0))
            .with(Series::line(positions, self.values).thin());
        let caption = format!("The change in the prediction for one unit more {place}. {SHARED}");
        Card::figure(title, figure, caption)
    }

    fn bars(&self) -> Card {
        let (label, step) = if self.spreads.is_empty() {
            ("coefficient", "one unit")
        } else {
            ("coefficient × SD", "one standard deviation (SD)")
        };
        let mut caption = format!(
            "The change in the prediction for {step} more of each feature.{} {SHARED}",
            largest_of(self.values.len())
        );
        if !self.baselines.is_empty() {
            // If there are too many to list, those of the bars must still be among them.
            let drawn = largest(&self.effects, MOST_BARS);
            let mut baselines: Vec<_> = self.baselines.iter().collect();
            baselines.sort_by_cached_key(|(column, _)| {
                !drawn.iter().any(|&at| self.name(at).starts_with(&format!("{column}=")))
            });
            let levels = baselines.iter().map(|(column, level)| format!("{column}={level}"));
            caption += &format!(" A level is measured from its baseline: {}.", list(levels));
        }
        Card::figure("Largest effects", bars(label, &self.effects, |at| self.name(at)), caption)
    }
}
