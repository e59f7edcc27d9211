//! Writes `gallery.svg` and `gallery.html` to the folder given, or to the temporary folder.

use std::f64::consts::TAU;
use std::path::PathBuf;

use spectral_plot::{Axis, Color, Figure, Report, Score, Selection, Series, Target, panels};

fn grid(from: f64, to: f64, count: u32) -> Vec<f64> {
    (0..count).map(|i| from + (to - from) * f64::from(i) / f64::from(count - 1)).collect()
}

fn decades(from: f64, to: f64, count: u32) -> Vec<f64> {
    grid(from, to, count).into_iter().map(|power| 10f64.powf(power)).collect()
}

/// A repeatable stand-in for noise, between −1 and 1.
fn jitter(index: usize) -> f64 {
    ((index * index) as f64).sin() * (index as f64 * 1.7).cos()
}

fn figures() -> String {
    let sigma2 = decades(-3.0, 0.0, 300);
    let curve = |g: fn(f64) -> f64| Series::line(&sigma2, sigma2.iter().map(|&s| g(s)));
    let filters = Figure::new("Three filters")
        .x(Axis::log("σ²"))
        .y(Axis::linear("share kept, g"))
        .with(Series::vertical(0.1).label("crossover"))
        .with(curve(|s| s / (s + 0.1)).label("ridge:lambda=0.1"))
        .with(curve(|s| 1.0 - (-7.0 * s).exp()).label("flow:time=7").dashed())
        .with(curve(|s| f64::from(s > 0.1)).label("pcr:cutoff=0.1"));

    let angles = grid(0.0, TAU, 120);
    let contour = |r: f64| {
        let x = angles.iter().map(|a| 2.0 + 1.6 * r * a.cos());
        Series::closed(x, angles.iter().map(|a| 1.0 + 0.6 * r * a.sin())).color(Color::Grey).thin()
    };
    let penalties = decades(-2.0, 2.0, 15);
    let shrunk = |optimum: f64, curvature: f64| {
        penalties.iter().map(move |penalty| optimum * curvature / (curvature + penalty))
    };
    let path = Figure::new("The ridge path")
        .x(Axis::linear("β₁").range(-0.5, 3.0))
        .y(Axis::linear("β₂").range(-0.2, 1.8))
        .equal_aspect()
        .with_all([0.4, 0.8, 1.2, 1.6, 2.0].map(contour))
        .with(Series::line(shrunk(2.0, 0.39), shrunk(1.0, 2.78)).markers().label("path"));

    let names = ["ridge", "gradient descent", "principal components", "partial least squares"];
    let rows = Figure::new("Named rows")
        .x(Axis::linear("value"))
        .y(Axis::rows(names))
        .with(Series::bars([1.0, 0.8, 0.4, -0.2]).x_errors([0.1; 4]).label("first"))
        .with(Series::bars([0.9, 0.5, 0.6, 0.1]).label("second"));

    let steps = grid(1.0, 12.0, 12);
    let decay = |rate: f64| {
        Series::points(&steps, steps.iter().map(|k| 1e30 * 10f64.powf(-rate * k)))
            .label(format!("rate {rate}"))
    };
    let wide = Figure::new("Sixty decades")
        .x(Axis::count("step"))
        .y(Axis::log("error"))
        .with_all([1.0, 2.0, 3.0, 4.0, 5.0].map(decay));

    panels(&[filters, path, rows, wide].map(|figure| figure.size(480, 300)), 2)
}

fn report() -> String {
    let spectrum = decades(4.0, -7.0, 100);
    let response =
        spectrum.iter().enumerate().map(|(i, s)| (2.0 * s.powf(0.4) + 3.0) * jitter(i + 1));
    let gains: Vec<f64> = spectrum.iter().map(|s| s / (s + 0.5)).collect();
    let penalties = decades(-6.0, 4.0, 40);
    let errors: Vec<f64> =
        penalties.iter().map(|p| 2.0 + (p / 0.5).log10().powi(2) / 4.0).collect();
    let selection = Selection::new("lambda", &penalties, &errors)
        .standard_errors(errors.iter().map(|error| error / 10.0))
        .chosen(0.5);
    let predicted = grid(2.0, 48.0, 215);
    let observed = predicted.iter().enumerate().map(|(i, p)| p + 3.0 * jitter(i));
    let wavelengths = grid(850.0, 1048.0, 100);

    let target = Target::new("response", "ridge:lambda=0.5")
        .degrees_of_freedom(gains.iter().sum::<f64>())
        .score(Score::new("ten-fold cross-validation", 1.5, 0.987).used_for_tuning(true))
        .response(response)
        .noise_sd(1.5)
        .gains(&gains)
        .selection(selection)
        .held_out(&predicted, observed)
        .coefficients(wavelengths.iter().map(|w| (w / 7.0).sin() * (w / 31.0).cos() * 40.0));
    Report::new("Made-up spectra")
        .rows(215)
        .features(100)
        .rank(100)
        .scaled(true)
        .warnings(["These numbers only illustrate the page; no model was fitted."])
        .spectrum(&spectrum)
        .feature_names(wavelengths.iter().map(f64::to_string))
        .target(target)
        .to_html()
}

fn main() -> std::io::Result<()> {
    let folder = std::env::args_os().nth(1).map_or_else(std::env::temp_dir, PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    for (name, contents) in [("gallery.svg", figures()), ("gallery.html", report())] {
        let path = folder.join(name);
        std::fs::write(&path, contents)?;
        println!("{}", path.display());
    }
    Ok(())
}
