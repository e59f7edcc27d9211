//! What a figure holds.

use crate::axis::Axis;
use crate::series::{Color, Series};

/// A pair of axes with series on them, a title above and a legend below.
///
/// Drawing never fails. Large series are thinned, with their extremes kept. Positions are rounded
/// to a tenth of a pixel, so differences in the data's last bits leave the SVG unchanged.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
    pub(crate) size: (f64, f64),
    pub(crate) equal_aspect: bool,
    colors_used: usize,
}

impl Figure {
    /// An empty figure with linear axes. An empty title takes no room.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            x: Axis::default(),
            y: Axis::default(),
            series: Vec::new(),
            size: (640.0, 380.0),
            equal_aspect: false,
            colors_used: 0,
        }
    }

    /// Sets the horizontal axis.
    #[must_use]
    pub fn x(self, x: Axis) -> Self {
        Self { x, ..self }
    }

    /// Sets the vertical axis.
    #[must_use]
    pub fn y(self, y: Axis) -> Self {
        Self { y, ..self }
    }

    /// Adds a series on top of the others. When the colours run out, they return with dashes.
    #[must_use]
    pub fn with(mut self, mut series: Series) -> Self {
        if series.color.is_none() {
            series.color = Some(Color::CYCLE[self.colors_used % Color::CYCLE.len()]);
            series.dashed |= self.colors_used >= Color::CYCLE.len();
            self.colors_used += 1;
        }
        self.series.push(series);
        self
    }

    /// Adds each of several series.
    #[must_use]
    pub fn with_all(self, series: impl IntoIterator<Item = Series>) -> Self {
        series.into_iter().fold(self, Self::with)
    }

    /// Sets the size in pixels, each side within 200 to 4,000. The default is 640 by 380. The
    /// title and the legend add to the height.
    #[must_use]
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: (width.clamp(200, 4000).into(), height.clamp(200, 4000).into()), ..self }
    }

    /// Widens one axis until a unit is as long on both, so that circles are round.
    #[must_use]
    pub fn equal_aspect(self) -> Self {
        Self { equal_aspect: true, ..self }
    }
}
