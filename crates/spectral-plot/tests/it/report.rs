use spectral_plot::{Report, Score, Selection, Target};

use crate::{jitter, labels};

/// The labels of each figure on a page.
fn figures(page: &str) -> Vec<Vec<String>> {
    let svg = |(start, _)| &page[start..start + page[start..].find("</svg>").unwrap() + 6];
    page.match_indices("<svg").map(svg).map(labels).collect()
}

fn complete(name: &str, rows: usize, features: usize) -> Target {
    let selection = Selection::new("lambda", [100.0, 0.01, 1.0], [3.0, 2.0, 1.0]);
    Target::new(name, name)
        .members([name])
        .degrees_of_freedom(2.5)
        .score(Score::new(name, 1.25, 0.5).used_for_tuning(true))
        .response(jitter(features, 1.0))
        .noise_sd(0.1)
        .gains(jitter(features, 2.0))
        .selection(selection.standard_errors([0.1; 3]).chosen(1.0))
        .held_out(jitter(rows, 3.0), jitter(rows, 4.0))
        .coefficients(jitter(features, 5.0))
}

#[test]
fn names_are_escaped_once_and_nothing_is_loaded() {
    let name = "<b>dose & time</b>";
    let report = Report::new(name).warnings([name]).notes([name]).feature_names([name, "x\0"]);
    let page = report.spectrum([2.0, 1.0]).target(complete(name, 10, 2)).to_html();
    for absent in ["<b>", "&amp;lt;", "&#38;lt;", "&#38;#", "\0", "<script", "src=", "url("] {
        assert!(!page.contains(absent), "{absent}");
    }
    let figures = figures(&page);
    assert_eq!(figures.len(), 7);
    assert_eq!(page.matches("<figcaption>").count(), 7);
    assert!(figures[6].iter().any(|label| label == name));
    assert!(page.contains("a little optimistic"));
}

#[test]
fn absent_parts_are_left_out_or_named() {
    let target = Target::new("y", "ols").gains([f64::NAN]).held_out([f64::NAN], [1.0]);
    let page = Report::new("model").target(target.degrees_of_freedom(f64::NAN)).to_html();
    assert!(figures(&page).is_empty() && !page.contains("NaN"));
    assert!(page.contains("No spectrum") && page.contains("no estimate of its error"));
    assert!(!Report::new("").to_html().contains("<table"));
}

#[test]
fn few_coefficients_are_ranked_by_their_effect() {
    let report = Report::new("").feature_names(["a", "b", "c"]).feature_spreads([0.01, 100.0, 1.0]);
    let page = report.target(Target::new("y", "ols").coefficients([9.0, -1.0, 2.0])).to_html();
    assert!(figures(&page)[0].windows(3).any(|rows| rows == ["b", "c", "a"]));
}

#[test]
fn many_coefficients_are_drawn_against_names_that_are_numbers() {
    let has = |prefix: &str, label: &str| {
        let report = Report::new("").feature_names((850..=1050).map(|nm| format!("{prefix}{nm}")));
        let page = report.target(Target::new("y", "ols").coefficients(jitter(201, 1.0))).to_html();
        figures(&page)[0].iter().any(|found| found == label)
    };
    assert!(has("", "900") && !has("", "column"));
    assert!(has("x", "column") && !has("x", "900"));
}

#[test]
fn a_huge_fit_gives_a_small_page() {
    let report = Report::new("large").spectrum((1..=100_000).map(|i| 1.0 / f64::from(i)));
    let report = (0..5000).fold(report, |report, index| {
        report.target(match index {
            0 => complete("first", 1_000_000, 100_000),
            _ if index < Report::DETAILED_TARGETS => complete("next", 5000, 5000),
            _ => Target::new(format!("y{index}"), "ols").score(Score::new("cv", 1.0, 0.25)),
        })
    });
    let page = report.warnings(vec!["constant"; 5000]).to_html();
    assert!(page.len() < 1_200_000, "{} bytes", page.len());
    assert_eq!(figures(&page).len(), 2 + 6 * Report::DETAILED_TARGETS);
    for words in ["1,000,000 rows", "first 4 of 5,000 targets", "median is 0.25", "4,980 more"] {
        assert!(page.contains(words), "{words}");
    }
}

#[test]
fn an_exploding_error_does_not_flatten_the_selection_curve() {
    let selection = Selection::new("k", [1.0, 2.0, 3.0], [4.0, 2.0, 1e40]);
    let page = Report::new("").target(Target::new("y", "pcr").selection(selection)).to_html();
    assert!(figures(&page)[0].windows(3).any(|ticks| ticks == ["10", "100", "1000"]));
}
