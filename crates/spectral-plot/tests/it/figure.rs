use spectral_plot::{Axis, Figure, Series, panels};

use crate::{jitter, labels};

const BLUE: &str = "#0072B2";

/// The points of each line of one colour.
fn lines(svg: &str, color: &str) -> Vec<Vec<(f64, f64)>> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let nodes = document.descendants().filter(|node| node.attribute("stroke") == Some(color));
    let point =
        |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()));
    nodes
        .map(|node| node.attribute("points").unwrap().split(' ').filter_map(point).collect())
        .collect()
}

fn position(svg: &str, label: &str) -> (f64, f64) {
    let document = roxmltree::Document::parse(svg).unwrap();
    let found =
        |node: &roxmltree::Node| node.has_tag_name("text") && node.text().unwrap().trim() == label;
    let node = document.descendants().find(found).unwrap();
    let number = |name| node.attribute(name).unwrap().parse().unwrap();
    (number("x"), number("y"))
}

fn ticks(axis: Axis, low: f64, high: f64) -> String {
    let figure = Figure::new("")
        .x(axis)
        .y(Axis::rows([""]))
        .with(Series::dots([low]))
        .with(Series::dots([high]));
    labels(&figure.size(480, 300).to_svg()).join(" ")
}

#[test]
fn ticks_are_round_at_any_size() {
    assert_eq!(ticks(Axis::linear(""), 0.0, 1.0), "0 0.2 0.4 0.6 0.8 1.0");
    assert_eq!(ticks(Axis::linear(""), -3e-9, 3e-9), "−3×10⁻⁹ −2×10⁻⁹ −10⁻⁹ 0 10⁻⁹ 2×10⁻⁹ 3×10⁻⁹");
    assert_eq!(ticks(Axis::count(""), 1.0, 3.0), "1 2 3");
    assert_eq!(ticks(Axis::log(""), 1e-3, 1e2), "0.001 0.01 0.1 1 10 100");
    assert_eq!(ticks(Axis::log(""), 1.0, 50.0), "1 2 5 10 20 50");
    assert_eq!(ticks(Axis::log(""), 1e-30, 1e30), "10⁻³⁰ 10⁻²⁰ 10⁻¹⁰ 10⁰ 10¹⁰ 10²⁰ 10³⁰");
}

#[test]
fn points_fall_at_their_ticks_and_the_legend_is_clear_of_them() {
    let x = [1e-30, 0.0, -1.0, 1e10, f64::NAN, 1e30];
    let y = [0.0, 9.0, 9.0, 0.4, 9.0, 1.0];
    let svg = Figure::new("").x(Axis::log("")).with(Series::line(x, y).label("key")).to_svg();
    let at = |x, y| (position(&svg, x).0, position(&svg, y).1);
    assert_eq!(lines(&svg, BLUE)[0], [at("10⁻³⁰", "0"), at("10¹⁰", "0.4"), at("10³⁰", "1.0")]);
    assert!(position(&svg, "key").1 > position(&svg, "10¹⁰").1);
}

#[test]
fn a_circle_is_round_and_closed_with_an_equal_aspect() {
    let circle = Series::closed([1.0, 0.0, -1.0, 0.0], [0.0, 1.0, 0.0, -1.0]);
    let path = lines(&Figure::new("").equal_aspect().with(circle).to_svg(), BLUE).remove(0);
    assert_eq!(path[0], path[4]);
    assert!(((path[0].0 - path[2].0) - (path[3].1 - path[1].1)).abs() <= 2.0);
}

#[test]
fn a_line_that_leaves_the_range_is_cut_at_the_frame() {
    let peak = Series::line([0.0, 1.0, 2.0], [0.0, 10.0, 0.0]);
    let svg = Figure::new("").y(Axis::linear("").range(0.0, 1.0)).with(peak).to_svg();
    let [up, down] = &lines(&svg, BLUE)[..] else { panic!("the line should be in two parts") };
    // The frame is at 1.04, which the line reaches at x = 0.104 of 2.
    assert!(((up[1].0 - up[0].0) / (down[1].0 - up[0].0) - 0.052).abs() < 1e-3);
    assert_eq!(up[1].1, down[0].1);
}

#[test]
fn noise_in_the_last_bits_changes_no_byte() {
    let draw = |noise: f64, count: usize, top: f64| {
        let exact = (0..=count).map(|i| top * i as f64 / count as f64);
        let noisy: Vec<f64> =
            exact.zip(jitter(count + 1, 1.0)).map(|(v, e)| v + noise * top * e).collect();
        let powers: Vec<f64> = noisy.iter().map(|v| 10f64.powf(-6.0 * v / top)).collect();
        let flat = jitter(count + 1, 2.0).into_iter().map(|e| top + noise * top * e);
        let figures = [
            Figure::new("").with(Series::line(&noisy, &noisy).dashed().markers()),
            Figure::new("").x(Axis::log("")).with(Series::line(&powers, &noisy)),
            Figure::new("").with(Series::line(&noisy, flat)),
        ];
        panels(&figures, 2)
    };
    for count in [1, 8, 100, 2000] {
        for top in [1.0, 2.5, 26.0, 1e-20] {
            for noise in [1e-15, -1e-15] {
                assert!(draw(noise, count, top) == draw(0.0, count, top), "{count} up to {top}");
            }
        }
    }
}

#[test]
fn any_numbers_give_a_drawing_inside_the_image() {
    let values = [
        0.0,
        1.0,
        1.0 + 1e-8,
        -1.0,
        5e-324,
        1e-300,
        1e18,
        f64::MAX,
        f64::MIN,
        f64::INFINITY,
        f64::NAN,
    ];
    let mut cases = vec![vec![], vec![3.0]];
    cases.extend(values.iter().flat_map(|&a| values.map(|b| vec![a, b])));
    for data in &cases {
        for axis in [Axis::linear("a"), Axis::count("a"), Axis::log("a"), Axis::rows(["r"])] {
            let ranged =
                data.last().map_or(axis.clone(), |&high| axis.clone().range(data[0], high));
            let figure = Figure::new("t").x(axis).y(ranged).size(300, 200).with_all([
                Series::line(data, data).dashed().markers().x_errors(data).y_errors(data),
                Series::closed(data, data),
                Series::bars(data),
            ]);
            for figure in [figure.clone(), figure.equal_aspect()] {
                let svg = figure.to_svg();
                assert!(
                    svg.len() < 60_000 && !svg.contains("NaN") && !svg.contains("inf"),
                    "{data:?}"
                );
                let inside = |&(x, y): &(f64, f64)| {
                    (300.0..3000.0).contains(&x) && (300.0..2000.0).contains(&y)
                };
                assert!(lines(&svg, BLUE).iter().flatten().all(inside), "{data:?}");
            }
        }
    }
    assert!(labels(&panels(&[], 0)).is_empty());
}

#[test]
fn labels_stay_text() {
    let (name, shown) = ("</text><b>&amp;\"\0\u{1b}\u{FFFF}\nz", "</text><b>&amp;\"��� z");
    let figure = Figure::new(name).x(Axis::linear(name)).y(Axis::rows([name]));
    let svg = figure.with(Series::bars([1.0]).label(name)).to_svg();
    assert_eq!(labels(&svg).iter().filter(|label| *label == shown).count(), 4);
}

#[test]
fn a_tangled_line_stays_small_even_when_dashed() {
    let line = Series::line(jitter(100_000, 1.0), jitter(100_000, 7.0));
    for (series, dashed) in [(line.clone(), false), (line.dashed(), true)] {
        let svg = Figure::new("").with(series).to_svg();
        assert!(svg.len() < 100_000);
        assert_eq!(svg.contains("stroke-dasharray"), dashed);
    }
}
