//! Figures as SVG documents, alone or in a grid.

use crate::canvas;
use crate::figure::Figure;
use crate::layout::Layout;

impl Figure {
    /// The figure as an SVG document, which can also be placed in HTML as it is.
    pub fn to_svg(&self) -> String {
        panels(std::slice::from_ref(self), 1)
    }
}

/// One SVG document with `figures` in a grid, filled row by row.
pub fn panels(figures: &[Figure], columns: usize) -> String {
    let mut placed = Vec::new();
    let (mut width, mut top) = (1.0_f64, 0.0_f64);
    for row in figures.chunks(columns.max(1)) {
        // The tallest title sets where the whole row's axes begin.
        let header = row.iter().map(Layout::header).fold(0.0, f64::max);
        let (mut left, mut bottom) = (0.0, top);
        for figure in row {
            let layout = Layout::new(figure, (left, top), header);
            left += figure.size.0;
            bottom = bottom.max(layout.bottom());
            placed.push(layout);
        }
        (width, top) = (width.max(left), bottom);
    }
    canvas::svg(width, top.max(1.0), |canvas| placed.iter().for_each(|layout| layout.draw(canvas)))
}
