//! Where the parts of one figure go, and the frame around its data.

use crate::axis::AxisKind;
use crate::canvas::{Canvas, FONT, Point, TITLE_FONT, TextStyle};
use crate::figure::Figure;
use crate::legend::Legend;
use crate::marks::PlotArea;
use crate::scale::{Scale, Tick};
use crate::series::Shape;
use crate::text;

const EDGE: f64 = 10.0;
const LINE: f64 = 18.0;
const GRID: u32 = 0xE8EAED;
const FRAME: u32 = 0xA9AFB7;

pub(crate) struct Layout<'a> {
    plot: PlotArea<'a>,
    origin: Point,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    legend: Legend<'a>,
    legend_top: f64,
}

fn title_lines(figure: &Figure) -> Vec<String> {
    // Bold type is wider.
    text::wrap(&figure.title, TITLE_FONT * 1.05, figure.size.0 - 2.0 * EDGE)
}

/// The ends of both axes, in their coordinates.
fn ends(figure: &Figure) -> [(f64, f64); 2] {
    let (mut xs, mut ys) = (Vec::new(), Vec::new());
    for series in &figure.series {
        for (x, y) in series.points.iter().copied().chain(series.error_bars().flatten()) {
            if let (Some(x), Some(y)) = (figure.x.coordinate(x), figure.y.coordinate(y)) {
                xs.push(x);
                ys.push(y);
            }
        }
        match series.shape {
            Shape::Horizontal(y) => ys.extend(figure.y.coordinate(y)),
            Shape::Vertical(x) => xs.extend(figure.x.coordinate(x)),
            Shape::Bars => xs.extend(figure.x.coordinate(0.0)),
            _ => {}
        }
    }
    [figure.x.ends(xs.into_iter()), figure.y.ends(ys.into_iter())]
}

impl<'a> Layout<'a> {
    /// The height that the title needs.
    pub fn header(figure: &Figure) -> f64 {
        match title_lines(figure).len() {
            0 => 0.0,
            lines => lines as f64 * LINE + 8.0,
        }
    }

    pub fn new(figure: &'a Figure, origin: Point, header: f64) -> Self {
        let (width, height) = figure.size;
        let footer = if figure.x.label.is_empty() { 26.0 } else { 46.0 };
        let top = origin.1 + header + EDGE;
        let bottom = top
            + match &figure.y.kind {
                AxisKind::Rows(names) => {
                    let bars = figure.series.iter().filter(|s| s.shape == Shape::Bars).count();
                    let (rows, least) = (names.len() as f64, (12.0 * bars as f64).max(LINE));
                    // Rows spread out to fill the height, but only to twice what they need.
                    (height - EDGE - footer).clamp(rows * least, 2.0 * rows * least).max(60.0)
                }
                _ => height - EDGE - footer,
            };
        let right = origin.0 + width - 1.6 * EDGE;
        let [x_ends, y_ends] = ends(figure);

        let place = |left: f64| {
            let mut x = Scale { ends: x_ends, pixels: (left, right) };
            let mut y = Scale { ends: y_ends, pixels: (bottom, top) };
            if figure.equal_aspect
                && (figure.x.kind == AxisKind::Log) == (figure.y.kind == AxisKind::Log)
            {
                let units = x.units_per_pixel().max(y.units_per_pixel());
                x.widen(units);
                y.widen(units);
            }
            let mut ticks = y.ticks(&figure.y, 50.0, |_| FONT + 2.0);
            ticks.iter_mut().for_each(|(_, label)| *label = text::fit(label, FONT, 0.42 * width));
            (x, y, ticks)
        };
        // The margin depends on the ticks, and with an equal aspect they depend on the margin.
        let (.., trial) = place(origin.0 + 60.0);
        let widest = trial.iter().map(|(_, label)| text::width(label, FONT)).fold(22.0, f64::max);
        let label = if figure.y.label.is_empty() { 0.0 } else { LINE };
        let (x, y, y_ticks) = place(origin.0 + EDGE + label + widest.round() + 6.0);

        Self {
            x_ticks: x.ticks(&figure.x, 62.0, |label| text::width(label, FONT) + 10.0),
            y_ticks,
            legend: Legend::new(&figure.series, width - 2.0 * EDGE, x.pixels.0 - origin.0 - EDGE),
            legend_top: bottom + footer,
            plot: PlotArea { figure, x, y },
            origin,
        }
    }

    pub fn bottom(&self) -> f64 {
        self.legend_top + self.legend.height()
    }

    pub fn draw(&self, canvas: &Canvas) {
        let PlotArea { figure, x, y } = &self.plot;
        let ((left, right), (bottom, top)) = (x.pixels, y.pixels);
        let (start, end) = (self.origin.0, self.origin.0 + figure.size.0);

        for (row, line) in title_lines(figure).iter().enumerate() {
            canvas.text(
                line,
                (start + EDGE, self.origin.1 + (row + 1) as f64 * LINE),
                TextStyle::Title,
            );
        }
        for (coordinate, label) in &self.x_ticks {
            let at = x.pixel(*coordinate);
            canvas.line(&[(at, top), (at, bottom + 3.0)], GRID, 1.0, false);
            let inside = at.min(end - text::width(label, FONT) / 2.0);
            canvas.text(label, (inside, bottom + 13.0), TextStyle::Center);
        }
        for (coordinate, label) in &self.y_ticks {
            let at = y.pixel(*coordinate);
            canvas.line(&[(left - 3.0, at), (right, at)], GRID, 1.0, false);
            canvas.text(label, (left - 6.0, at), TextStyle::Right);
        }
        canvas.line(&[(left, top), (left, bottom), (right, bottom)], FRAME, 1.0, false);

        let middle = (left + right) / 2.0;
        let x_label = text::fit(&figure.x.label, FONT, 2.0 * (end - middle));
        canvas.text(&x_label, (middle, bottom + 33.0), TextStyle::Center);
        let y_label = text::fit(&figure.y.label, FONT, y.length() + 2.0 * EDGE);
        canvas.text(&y_label, (start + EDGE + 3.0, (top + bottom) / 2.0), TextStyle::Upright);

        self.plot.draw(canvas);
        self.legend.draw(canvas, (start + EDGE, self.legend_top));
    }
}
