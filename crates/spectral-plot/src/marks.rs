//! The data of a figure, drawn inside its frame.

use crate::canvas::{self, Canvas, Point};
use crate::figure::Figure;
use crate::scale::Scale;
use crate::series::{Color, Series, Shape};
use crate::{names, thin};

const MOST_ERROR_BARS: usize = 100;

/// A figure with its axes placed on the page.
pub(crate) struct PlotArea<'a> {
    pub figure: &'a Figure,
    pub x: Scale,
    pub y: Scale,
}

pub(crate) fn rgb(series: &Series) -> u32 {
    series.color.unwrap_or(Color::Blue).rgb()
}

pub(crate) fn stroke(canvas: &Canvas, series: &Series, path: &[Point]) {
    canvas.line(path, rgb(series), if series.thin { 1.2 } else { 2.0 }, series.dashed);
}

/// The more markers there are, the smaller and fainter they get, so that density shows.
pub(crate) fn markers(canvas: &Canvas, series: &Series, points: &[Point]) {
    let (radius, opacity) = match points.len() {
        ..=30 => (3.4, 1.0),
        31..=250 => (2.5, 0.75),
        _ => (2.0, 0.5),
    };
    let outline: &[Point] = match series.color {
        Some(Color::Vermilion) => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
        Some(Color::Green) => &[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
        Some(Color::Orange | Color::Black) => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
        Some(Color::Purple) => &[(0.0, 1.3), (1.2, -0.9), (-1.2, -0.9)],
        _ => &[],
    };
    for &(x, y) in points {
        if outline.is_empty() {
            canvas.circle((x, y), radius, rgb(series), opacity);
        } else {
            let corners = outline.iter().map(|(dx, dy)| (x + radius * dx, y + radius * dy));
            canvas.polygon(corners, rgb(series), opacity);
        }
    }
}

impl PlotArea<'_> {
    pub fn draw(&self, canvas: &Canvas) {
        let sets = self.figure.series.iter().filter(|series| series.shape == Shape::Bars).count();
        let thickness = (0.72 / self.y.units_per_pixel() / sets.max(1) as f64).min(24.0);
        let mut offsets = (0..sets).map(|set| (set as f64 - (sets - 1) as f64 / 2.0) * thickness);

        for series in &self.figure.series {
            let mut points: Vec<Point> =
                series.points.iter().filter_map(|&p| self.place(p)).collect();
            let mut offset = 0.0;
            match series.shape {
                Shape::Points => {}
                Shape::Line | Shape::Closed => {
                    if series.shape == Shape::Closed {
                        points.extend(points.first().copied());
                    }
                    self.path(canvas, series, &thin::line(&points));
                }
                Shape::Horizontal(y) => {
                    let y = self.figure.y.coordinate(y).map(|y| self.y.pixel(y));
                    let ends = y.map(|y| [(self.x.pixels.0, y), (self.x.pixels.1, y)]);
                    self.path(canvas, series, ends.as_slice().as_flattened());
                }
                Shape::Vertical(x) => {
                    let x = self.figure.x.coordinate(x).map(|x| self.x.pixel(x));
                    let ends = x.map(|x| [(x, self.y.pixels.0), (x, self.y.pixels.1)]);
                    self.path(canvas, series, ends.as_slice().as_flattened());
                }
                Shape::Bars => {
                    offset = offsets.next().unwrap_or(0.0);
                    self.bars(canvas, series, &points, offset, thickness);
                }
            }
            self.error_bars(canvas, series, offset);
            // A line of one point would otherwise be invisible.
            if series.markers || (series.shape == Shape::Line && points.len() == 1) {
                points.retain(|&point| self.clamp(point) == point);
                markers(canvas, series, &thin::cloud(&points));
            }
        }
        let named = self.figure.series.iter().flat_map(|one| one.points.iter().zip(&one.names));
        let placed = named.filter_map(|(&point, name)| Some((self.place(point)?, name.as_str())));
        names::draw(canvas, &self.x, &self.y, placed.filter(|&(at, _)| self.clamp(at) == at));
    }

    fn place(&self, (x, y): (f64, f64)) -> Option<Point> {
        let (x, y) = (self.figure.x.coordinate(x)?, self.figure.y.coordinate(y)?);
        Some(canvas::snap((self.x.pixel(x), self.y.pixel(y))))
    }

    fn clamp(&self, (x, y): Point) -> Point {
        (x.clamp(self.x.pixels.0, self.x.pixels.1), y.clamp(self.y.pixels.1, self.y.pixels.0))
    }

    /// The part of a segment that is inside the frame (Liang and Barsky).
    fn clip(&self, from: Point, to: Point) -> Option<[Point; 2]> {
        let (dx, dy) = (to.0 - from.0, to.1 - from.1);
        let ((left, right), (bottom, top)) = (self.x.pixels, self.y.pixels);
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for (outward, room) in
            [(-dx, from.0 - left), (dx, right - from.0), (-dy, from.1 - top), (dy, bottom - from.1)]
        {
            if outward < 0.0 {
                enter = enter.max(room / outward);
            } else if outward > 0.0 {
                leave = leave.min(room / outward);
            } else if room < 0.0 {
                return None;
            }
        }
        let at = |t: f64| canvas::snap((from.0 + t * dx, from.1 + t * dy));
        (enter <= leave).then(|| [at(enter), at(leave)])
    }

    fn path(&self, canvas: &Canvas, series: &Series, points: &[Point]) {
        let mut runs: Vec<Vec<Point>> = Vec::new();
        for [from, to] in points.windows(2).filter_map(|pair| self.clip(pair[0], pair[1])) {
            match runs.last_mut() {
                Some(run) if run.last() == Some(&from) => run.push(to),
                _ => runs.push(vec![from, to]),
            }
        }
        runs.iter().for_each(|run| stroke(canvas, series, run));
    }

    fn bars(&self, canvas: &Canvas, series: &Series, ends: &[Point], offset: f64, thickness: f64) {
        // A log axis has no zero, so its bars start at the frame.
        let base = self.figure.x.coordinate(0.0).map_or(self.x.pixels.0, |zero| self.x.pixel(zero));
        for &(x, y) in ends.iter().filter(|&&end| self.clamp(end).1 == end.1) {
            let corner = self.clamp((base, y + offset - thickness / 2.0));
            canvas.rectangle(corner, self.clamp((x, y + offset + thickness / 2.0)), rgb(series));
        }
    }

    fn error_bars(&self, canvas: &Canvas, series: &Series, offset: f64) {
        let rgb = if series.shape == Shape::Bars { Color::Black.rgb() } else { rgb(series) };
        let stride = series.error_bars().count().div_ceil(MOST_ERROR_BARS).max(1);
        for [low, high] in series.error_bars().step_by(stride) {
            // A bar that passes zero on a log axis runs off the frame.
            let positive = |v: f64| if v <= 0.0 { f64::MIN_POSITIVE } else { v };
            let floor =
                |axis: &crate::Axis, v| if axis.coordinate(v).is_some() { v } else { positive(v) };
            let low = (floor(&self.figure.x, low.0), floor(&self.figure.y, low.1));
            let (Some(low), Some(high)) = (self.place(low), self.place(high)) else { continue };
            if let Some(bar) = self.clip((low.0, low.1 + offset), (high.0, high.1 + offset)) {
                canvas.line(&bar, rgb, 1.0, false);
            }
        }
    }
}
