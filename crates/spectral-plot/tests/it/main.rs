//! The figures and the report, read back with an independent XML parser.

mod figure;
mod report;

/// The text of every label in an SVG document, which must be well formed.
fn labels(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

/// Repeatable, irregular numbers between −1 and 1.
fn jitter(count: usize, seed: f64) -> Vec<f64> {
    (0..count).map(|i| ((i as f64 + seed).powi(2)).sin()).collect()
}
