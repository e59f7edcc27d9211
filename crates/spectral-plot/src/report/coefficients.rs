//! A target's coefficients, as a figure and as a table of the largest.

use super::Report;
use super::charts::{Chart, axes, ordinals};
use crate::{Axis, Series, text};

/// With more features than this, the figure is a curve and the table lists only the largest.
const FEW: usize = 24;

pub(super) struct Coefficients<'a> {
    values: &'a [f64],
    names: &'a [String],
    /// Coefficient × spread, if the spreads are known.
    effects: Option<Vec<f64>>,
}

pub(super) struct Row {
    pub name: String,
    pub coefficient: String,
    pub effect: Option<String>,
}

impl<'a> Coefficients<'a> {
    /// Names or spreads of another length belong to other columns, and are not used.
    pub fn new(report: &'a Report, values: &'a [f64]) -> Self {
        let Report { feature_names: names, feature_spreads: spreads, .. } = report;
        let effects = || values.iter().zip(spreads).map(|(value, spread)| value * spread).collect();
        Self {
            values,
            names: if names.len() == values.len() { names } else { &[] },
            effects: (spreads.len() == values.len()).then(effects),
        }
    }

    fn name(&self, index: usize) -> String {
        self.names.get(index).cloned().unwrap_or_else(|| format!("column {}", index + 1))
    }

    fn sizes(&self) -> &[f64] {
        self.effects.as_deref().unwrap_or(self.values)
    }

    fn largest(&self) -> Vec<usize> {
        let sizes = self.sizes();
        let mut order: Vec<usize> = (0..sizes.len()).filter(|&i| sizes[i].is_finite()).collect();
        order.sort_by(|&a, &b| sizes[b].abs().total_cmp(&sizes[a].abs()));
        order.truncate(FEW);
        order
    }

    pub fn table(&self) -> Vec<Row> {
        let row = |index: usize| Row {
            name: super::page::name(&self.name(index)),
            coefficient: text::number(self.values[index]),
            effect: self.effects.as_ref().map(|effects| text::number(effects[index])),
        };
        self.largest().into_iter().map(row).collect()
    }

    /// The names as numbers, if they all are, as wavelengths are.
    fn positions(&self) -> Option<Vec<f64>> {
        let parse = |name: &String| name.trim().parse().ok().filter(|at: &f64| at.is_finite());
        self.names.iter().map(parse).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    pub fn chart(&self) -> Option<Chart> {
        const RAW: (&str, &str) = ("coefficient", "one unit");
        const SCALED: (&str, &str) = ("coefficient × SD", "one standard deviation (SD)");
        let (label, step) = if self.effects.is_some() { SCALED } else { RAW };
        let sizes = self.sizes();
        if !sizes.iter().any(|size| size.is_finite()) {
            return None;
        }

        let (figure, step, reading) = if self.values.len() <= FEW {
            let order = self.largest();
            let figure = axes(Axis::linear(label), Axis::rows(order.iter().map(|&i| self.name(i))))
                .with(Series::bars(order.iter().map(|&i| sizes[i])))
                .with(Series::vertical(0.0));
            (figure, step, "largest first")
        } else if let Some(positions) = self.positions() {
            let mut points: Vec<_> = positions.into_iter().zip(self.values).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let figure = axes(Axis::linear("feature"), Axis::linear(RAW.0))
                .with(Series::horizontal(0.0))
                .with(Series::line(points.iter().map(|p| p.0), points.iter().map(|p| p.1)).thin());
            (figure, RAW.1, "against the number that names it")
        } else {
            let figure = axes(Axis::count("column"), Axis::linear(label))
                .with(Series::horizontal(0.0))
                .with(Series::line(ordinals(sizes.len()), sizes).thin());
            (figure, step, "in column order")
        };
        let caption = format!(
            "The change in the prediction for {step} more of each feature, {reading}. Correlated \
            features share their effect, so read them together."
        );
        Some(Chart::new("Coefficients", figure, caption))
    }
}
