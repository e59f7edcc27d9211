//! The things that a figure draws.

use std::borrow::Borrow;

/// Colours that readers with the common kinds of colour blindness can tell apart, most of them
/// from the palette of Okabe and Ito.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Color {
    /// `#0072B2`
    Blue,
    /// `#D55E00`
    Vermilion,
    /// `#009E73`
    Green,
    /// `#E69F00`
    Orange,
    /// `#CC79A7`
    Purple,
    /// `#56B4E9`
    Sky,
    /// `#222222`
    Black,
    /// `#8A9099`, for what is only a guide.
    Grey,
}

impl Color {
    /// The order in which series get their colours.
    pub const CYCLE: [Self; 7] = [
        Self::Blue,
        Self::Vermilion,
        Self::Green,
        Self::Orange,
        Self::Purple,
        Self::Sky,
        Self::Black,
    ];

    pub(crate) fn rgb(self) -> u32 {
        match self {
            Self::Blue => 0x0072B2,
            Self::Vermilion => 0xD55E00,
            Self::Green => 0x009E73,
            Self::Orange => 0xE69F00,
            Self::Purple => 0xCC79A7,
            Self::Sky => 0x56B4E9,
            Self::Black => 0x222222,
            Self::Grey => 0x8A9099,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Line,
    Closed,
    Points,
    Bars,
    Horizontal(f64),
    Vertical(f64),
}

/// A curve, a set of points or bars, or a reference line.
///
/// Coordinates are any iterators of `f64` or `&f64`, and are paired as by [`Iterator::zip`].
/// Points that the axes cannot show are left out, and a line joins those that remain.
#[derive(Clone, Debug)]
pub struct Series {
    pub(crate) shape: Shape,
    pub(crate) points: Vec<(f64, f64)>,
    pub(crate) x_errors: Vec<f64>,
    pub(crate) y_errors: Vec<f64>,
    pub(crate) names: Vec<String>,
    pub(crate) label: String,
    pub(crate) color: Option<Color>,
    pub(crate) dashed: bool,
    pub(crate) thin: bool,
    pub(crate) markers: bool,
}

pub(crate) fn numbers(values: impl IntoIterator<Item: Borrow<f64>>) -> impl Iterator<Item = f64> {
    values.into_iter().map(|value| *value.borrow())
}

impl Series {
    fn new(shape: Shape, points: Vec<(f64, f64)>) -> Self {
        Self {
            shape,
            points,
            x_errors: Vec::new(),
            y_errors: Vec::new(),
            names: Vec::new(),
            label: String::new(),
            color: None,
            dashed: false,
            thin: false,
            markers: shape == Shape::Points,
        }
    }

    /// A line through the points, in the order given.
    pub fn line(
        x: impl IntoIterator<Item: Borrow<f64>>,
        y: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self::new(Shape::Line, numbers(x).zip(numbers(y)).collect())
    }

    /// A line that returns to its first point, such as a contour.
    pub fn closed(
        x: impl IntoIterator<Item: Borrow<f64>>,
        y: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self::new(Shape::Closed, numbers(x).zip(numbers(y)).collect())
    }

    /// A marker at each point. Its shape goes with its colour.
    pub fn points(
        x: impl IntoIterator<Item: Borrow<f64>>,
        y: impl IntoIterator<Item: Borrow<f64>>,
    ) -> Self {
        Self::new(Shape::Points, numbers(x).zip(numbers(y)).collect())
    }

    /// A marker in each row of [`Axis::rows`](crate::Axis::rows).
    pub fn dots(values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self::points(values, (0..).map(f64::from))
    }

    /// A bar from zero in each row of [`Axis::rows`](crate::Axis::rows). Several sets of bars
    /// share each row's height.
    pub fn bars(values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self::new(Shape::Bars, Self::dots(values).points)
    }

    /// A thin, dashed, grey line across the figure at height `y`.
    pub fn horizontal(y: f64) -> Self {
        Self::new(Shape::Horizontal(y), Vec::new()).guide()
    }

    /// A thin, dashed, grey line up the figure at `x`.
    pub fn vertical(x: f64) -> Self {
        Self::new(Shape::Vertical(x), Vec::new()).guide()
    }

    pub(crate) fn guide(self) -> Self {
        self.thin().dashed().color(Color::Grey)
    }

    /// Names the series in the legend.
    #[must_use]
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Writes a name beside each of the first points. A name that would cover an earlier one is
    /// left out.
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { names: names.into_iter().take(self.points.len()).map(Into::into).collect(), ..self }
    }

    /// Sets the colour, which is otherwise the next in [`Color::CYCLE`].
    #[must_use]
    pub fn color(self, color: Color) -> Self {
        Self { color: Some(color), ..self }
    }

    /// Draws the line dashed.
    #[must_use]
    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// Draws the line thin.
    #[must_use]
    pub fn thin(self) -> Self {
        Self { thin: true, ..self }
    }

    /// Marks the points of a line.
    #[must_use]
    pub fn markers(self) -> Self {
        Self { markers: true, ..self }
    }

    /// Adds error bars that reach this far to the left and right of each point.
    #[must_use]
    pub fn x_errors(self, errors: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { x_errors: numbers(errors).take(self.points.len()).collect(), ..self }
    }

    /// Adds error bars that reach this far above and below each point.
    #[must_use]
    pub fn y_errors(self, errors: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { y_errors: numbers(errors).take(self.points.len()).collect(), ..self }
    }

    /// The two ends of each error bar.
    pub(crate) fn error_bars(&self) -> impl Iterator<Item = [(f64, f64); 2]> {
        let across = self
            .points
            .iter()
            .zip(&self.x_errors)
            .map(|(&(x, y), e)| [(x - e.abs(), y), (x + e.abs(), y)]);
        let up = self
            .points
            .iter()
            .zip(&self.y_errors)
            .map(|(&(x, y), e)| [(x, y - e.abs()), (x, y + e.abs())]);
        across.chain(up)
    }
}
