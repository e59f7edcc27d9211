//! Whether repeating ridge leads to PCR.

use std::f64::consts::LN_2;

use anyhow::Result;
use spectral_plot::{Axis, Color, Figure, Series};

use crate::reproduce::lab::{Lab, curve, filter, gain_figure, gains, gap, reaches};
use crate::reproduce::outcome::{Outcome, below, digits};

const KNEE: f64 = 0.1;
const ORDERS: [f64; 6] = [1.0, 2.0, 4.0, 16.0, 64.0, 1024.0];

/// A family, with the name and the formula of its limit.
type Limit = (&'static str, &'static str, fn(f64) -> f64);

const FAMILIES: [Limit; 3] = [
    ("iterated-ridge", "gradient flow", |d| 1.0 - (-LN_2 * d / KNEE).exp()),
    ("ridge-power", "exp(−c/σ²)", |d| (-LN_2 * KNEE / d).exp()),
    ("soft-cutoff", "PCR", |d| if d > KNEE { 1.0 } else { 0.0 }),
];

pub fn run(lab: &Lab) -> Result<Outcome> {
    let mut outcome = Outcome::new(
        "Repeating ridge",
        "Every filter has g = ½ at σ² = 0.1. Its width is the factor in σ² over which g rises from 0.1 to 0.9, \
         which is 1 for PCR. Gaps are taken over σ² from 0.001 to 10, apart from the 5% on each side of the knee.",
    );
    let drawn = lab.grid(1e-3, 10.0, 400);
    let apart: Vec<_> = drawn.iter().copied().filter(|d| (d / KNEE - 1.0).abs() > 0.05).collect();
    let mut sharpness = Figure::new("How much each sharpens")
        .x(Axis::log("order, m"))
        .y(Axis::log("width"))
        .with(Series::horizontal(1.0).color(Color::Black).label("PCR"));
    for (name, limit_name, limit) in FAMILIES {
        let member = |order: f64| filter(&format!("{name}:knee={KNEE},order={order}"));
        let limits: Vec<_> = apart.iter().map(|&d| limit(d)).collect();
        outcome.table(&format!("`{name}`"), &["order", "width", &format!("gap to {limit_name}")]);
        let (mut widths, mut distance) = (Vec::new(), f64::NAN);
        for order in ORDERS {
            let member = member(order)?;
            let at = |level| reaches(&member, level, 1e-4, 1e2);
            outcome.claim("The knee stays at 0.1.", (at(0.5)? / KNEE - 1.0).abs() < 1e-10);
            let width = at(0.9)? / at(0.1)?;
            distance = gap(&gains(&member, &apart)?, &limits);
            outcome.row(order, [digits(width), below(distance, 1e-6)]);
            widths.push(width);
        }
        let last = widths[ORDERS.len() - 1];
        outcome.claim("All three start as ridge, of width 81.", (widths[0] - 81.0).abs() < 1e-8);
        outcome.claim("All three sharpen as the order grows.", widths.is_sorted_by(|a, b| a > b));
        if limit_name == "PCR" {
            outcome.claim("The soft cutoff tends to PCR.", last < 1.005 && distance < 1e-6);
        } else {
            outcome.claim(
                "Iterated ridge tends to gradient flow, and ridge power to exp(−c/σ²).",
                distance < 1e-3,
            );
            let floor = 0.1_f64.ln() / 0.9_f64.ln();
            outcome.claim(
                "Both stop at a width of ln 0.1/ln 0.9 = 21.9.",
                (floor..1.002 * floor).contains(&last),
            );
        }

        let mut figure = gain_figure(name);
        for order in [1.0, 2.0, 16.0] {
            figure = figure.with(curve(&member(order)?, &drawn)?.label(format!("m = {order}")));
        }
        let limit = Series::line(&drawn, drawn.iter().map(|&d| limit(d)));
        outcome.figure(figure.with(limit.color(Color::Black).dashed().thin().label(limit_name)));
        // The two kinds of repeated ridge are mirror images, so their widths coincide.
        let line = Series::line(ORDERS, widths).label(name);
        sharpness =
            sharpness.with(if name == "ridge-power" { line.dashed() } else { line.markers() });
    }
    outcome.figure(sharpness);
    Ok(outcome)
}
