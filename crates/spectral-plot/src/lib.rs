//! SVG figures and the HTML report, from plain results.
