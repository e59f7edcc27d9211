//! Names beside points, placed so that they stay in the frame and clear of one another.

use crate::canvas::{Canvas, NAME_FONT, Point, TextStyle};
use crate::scale::Scale;
use crate::text;

/// From a point to the near end of its name.
const GAP: f64 = 6.0;
const LINE: f64 = NAME_FONT + 1.0;
const MOST_NAMES: usize = 50;

/// The stretch of one line that a name or a marker takes.
struct Extent {
    left: f64,
    right: f64,
    middle: f64,
}

impl Extent {
    fn overlaps(&self, other: &Self) -> bool {
        let level = (self.middle - other.middle).abs() < LINE - 1.0;
        level && self.left < other.right && other.left < self.right
    }
}

/// Writes each name in the first free place around its point, or not at all.
pub(crate) fn draw<'a>(
    canvas: &Canvas,
    x: &Scale,
    y: &Scale,
    named: impl Iterator<Item = (Point, &'a str)>,
) {
    let named: Vec<_> = named.take(MOST_NAMES).collect();
    let marker = |&((x, y), _): &(Point, _)| Extent { left: x - 3.0, right: x + 3.0, middle: y };
    let mut taken: Vec<_> = named.iter().map(marker).collect();
    let inside = |place: &Extent| {
        let across = place.left >= x.pixels.0 && place.right <= x.pixels.1 + GAP;
        across && (y.pixels.1 - GAP..=y.pixels.0 - GAP).contains(&place.middle)
    };
    for ((across, down), name) in named {
        let name = text::fit(name, NAME_FONT, 0.4 * x.length());
        let width = text::width(&name, NAME_FONT);
        let (after, before, over) = (GAP, -GAP - width, -width / 2.0);
        let places = [(after, 0.0), (before, 0.0), (over, -LINE), (over, LINE)].map(|(dx, dy)| {
            Extent { left: across + dx, right: across + dx + width, middle: down + dy }
        });
        let free = |place: &Extent| inside(place) && !taken.iter().any(|one| one.overlaps(place));
        if let Some(place) = places.into_iter().find(free) {
            canvas.text(&name, (place.left, place.middle), TextStyle::Name);
            taken.push(place);
        }
    }
}
