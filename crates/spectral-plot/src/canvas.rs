//! Drawing in pixels, on plotters' SVG back end.

use plotters::coord::Shift;
use plotters::element::{Drawable, PointCollection};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Pixels from the left and from the top.
pub(crate) type Point = (f64, f64);

/// plotters draws at whole coordinates, which makes curves jagged. So the picture is drawn this
/// many times too large, and the `viewBox` shrinks it.
const ZOOM: f64 = 10.0;

/// plotters writes an element for each dash, which makes a long line huge. So dashed lines are
/// tagged with this opacity, which is then exchanged for SVG's own dashes. No label can imitate
/// the tag, because its quotes would be escaped.
const DASHED: f64 = 0.999;

/// The size of all text but titles and the names of points.
pub(crate) const FONT: f64 = 12.0;
pub(crate) const TITLE_FONT: f64 = 14.0;
pub(crate) const NAME_FONT: f64 = 11.0;
const INK: u32 = 0x2B3138;

/// Round data often falls exactly half way between two positions, where its last bit would decide
/// the rounding. The offset moves that boundary to where no round number is.
fn units(pixels: f64) -> f64 {
    (pixels * ZOOM + 0.003_183).round()
}

/// The nearest position that can be drawn.
pub(crate) fn snap((x, y): Point) -> Point {
    (units(x) / ZOOM, units(y) / ZOOM)
}

fn position((x, y): Point) -> (i32, i32) {
    (units(x) as i32, units(y) as i32)
}

fn color(rgb: u32) -> RGBColor {
    let [_, red, green, blue] = rgb.to_be_bytes();
    RGBColor(red, green, blue)
}

/// The font of a piece of text, and how it is aligned with its position.
#[derive(Clone, Copy)]
pub(crate) enum TextStyle {
    Title,
    Left,
    Center,
    Right,
    Upright,
    /// The name of a point, in smaller type.
    Name,
}

pub(crate) struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// The SVG document that `draw` paints on a white background.
pub(crate) fn svg(width: f64, height: f64, draw: impl FnOnce(&Canvas)) -> String {
    let (wide, high) = (units(width) as u32, units(height) as u32);
    let mut document = String::new();
    {
        let canvas =
            Canvas(SVGBackend::with_string(&mut document, (wide, high)).into_drawing_area());
        canvas.rectangle((0.0, 0.0), (width, height), 0xFFFFFF);
        draw(&canvas);
    }
    let zoomed = format!(r#"width="{wide}" height="{high}""#);
    let shown = format!(r#"width="{width}" height="{height}" stroke-linejoin="round""#);
    let dashes = format!(r#"stroke-dasharray="{} {}""#, units(6.0), units(4.0));
    document.replacen(&zoomed, &shown, 1).replace(&format!(r#"opacity="{DASHED}""#), &dashes)
}

impl<'a> Canvas<'a> {
    fn draw<E: Drawable<SVGBackend<'a>>>(&self, element: E)
    where
        for<'e> &'e E: PointCollection<'e, (i32, i32)>,
    {
        self.0.draw(&element).expect("writing to a string cannot fail");
    }

    pub fn line(&self, points: &[Point], rgb: u32, width: f64, dashed: bool) {
        let mut path: Vec<_> = points.iter().copied().map(position).collect();
        path.dedup();
        let color = color(rgb).mix(if dashed { DASHED } else { 1.0 });
        self.draw(PathElement::new(path, color.stroke_width(units(width) as u32)));
    }

    pub fn rectangle(&self, corner: Point, opposite: Point, rgb: u32) {
        self.draw(Rectangle::new([position(corner), position(opposite)], color(rgb).filled()));
    }

    pub fn circle(&self, center: Point, radius: f64, rgb: u32, opacity: f64) {
        self.draw(Circle::new(
            position(center),
            units(radius) as u32,
            color(rgb).mix(opacity).filled(),
        ));
    }

    pub fn polygon(&self, corners: impl Iterator<Item = Point>, rgb: u32, opacity: f64) {
        let corners: Vec<_> = corners.map(position).collect();
        self.draw(Polygon::new(corners, color(rgb).mix(opacity).filled()));
    }

    /// Writes printable `text`, which the back end escapes, centred on the height of `at`.
    pub fn text(&self, text: &str, at: Point, kind: TextStyle) {
        if text.is_empty() {
            return;
        }
        // The back end divides a font's size by 1.24.
        let font = |size| ("Helvetica, Arial, sans-serif", units(size) * 1.24).into_font();
        let (font, side) = match kind {
            TextStyle::Title => (font(TITLE_FONT).style(FontStyle::Bold), HPos::Left),
            TextStyle::Left => (font(FONT), HPos::Left),
            TextStyle::Name => (font(NAME_FONT), HPos::Left),
            TextStyle::Center => (font(FONT), HPos::Center),
            TextStyle::Right => (font(FONT), HPos::Right),
            TextStyle::Upright => (font(FONT).transform(FontTransform::Rotate270), HPos::Center),
        };
        let style = font.color(&color(INK)).pos(Pos::new(side, VPos::Center));
        self.draw(plotters::element::Text::new(text.to_owned(), position(at), style));
    }
}
