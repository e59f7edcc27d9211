//! The legend, which goes under the axes, where it can cover nothing.

use crate::canvas::{Canvas, FONT, Point, TextStyle};
use crate::series::{Series, Shape};
use crate::{marks, text};

const ROW: f64 = 18.0;
const SAMPLE: f64 = 26.0;
/// From the start of an entry to its label.
const LEAD: f64 = SAMPLE + 6.0;
const GAP: f64 = 14.0;

pub(crate) struct Legend<'a> {
    entries: Vec<(&'a Series, String, Point)>,
}

impl<'a> Legend<'a> {
    /// Sets the labelled series in one row if they fit in `width`, and otherwise in columns.
    /// They start at `indent`, under the axes' corner, if there is room to spare.
    pub fn new(series: &'a [Series], width: f64, indent: f64) -> Self {
        let labelled = series.iter().filter(|series| !series.label.is_empty());
        let labels: Vec<_> =
            labelled.clone().map(|series| text::fit(&series.label, FONT, width - LEAD)).collect();
        let needs: Vec<f64> =
            labels.iter().map(|label| LEAD + text::width(label, FONT) + GAP).collect();

        let column_widths = |columns: usize| -> Vec<f64> {
            let widest =
                |first| needs.iter().skip(first).step_by(columns).copied().fold(0.0, f64::max);
            (0..columns).map(widest).collect()
        };
        let spare = |widths: &[f64]| width + GAP - widths.iter().sum::<f64>();
        let widths =
            (2..=needs.len().min(8)).rev().map(column_widths).find(|widths| spare(widths) >= 0.0);
        let widths = widths.unwrap_or_else(|| column_widths(1));
        let indent = indent.min(spare(&widths));

        let entries = labelled.zip(labels).enumerate().map(|(index, (series, label))| {
            let (row, column) = (index / widths.len(), index % widths.len());
            let left = indent + widths[..column].iter().sum::<f64>();
            (series, label, (left, (row as f64 + 0.5) * ROW))
        });
        Self { entries: entries.collect() }
    }

    pub fn height(&self) -> f64 {
        self.entries.last().map_or(0.0, |(.., (_, middle))| middle + ROW / 2.0 + 6.0)
    }

    pub fn draw(&self, canvas: &Canvas, origin: Point) {
        for (series, label, offset) in &self.entries {
            let (x, y) = (origin.0 + offset.0, origin.1 + offset.1);
            match series.shape {
                Shape::Points => {}
                Shape::Bars => {
                    canvas.rectangle((x + 8.0, y - 5.0), (x + SAMPLE, y + 5.0), marks::rgb(series))
                }
                _ => marks::stroke(canvas, series, &[(x, y), (x + SAMPLE, y)]),
            }
            if series.markers {
                marks::markers(canvas, series, &[(x + SAMPLE / 2.0, y)]);
            }
            canvas.text(label, (x + LEAD, y), TextStyle::Left);
        }
    }
}
