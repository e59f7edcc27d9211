//! The discrepancy principle and the L-curve, against fits at the strengths around their choice.

use spectral_fit::{Concern, Mat, Rule, Search};

use super::*;
use crate::literal::{distance, settings};

/// A blurred signal with a step, under noise of 0.01 and of 0.03.
fn blurred() -> Problem {
    let at = |i: usize| i as f64 / 59.0;
    let x = Mat::from_fn(60, 60, |i, j| (-0.5 * ((at(i) - at(j)) / 0.05).powi(2)).exp() / 7.0);
    let signal: Vec<_> = (0..60).map(|j| (7.0 * at(j)).sin() + f64::from(j > 30)).collect();
    let e = noise(1, 60, 2);
    let y =
        Mat::from_fn(60, 2, |i, t| dot(x.col_as_slice(i), &signal) + [0.01, 0.03][t] * e[(i, t)]);
    Problem { x, y, weights: vec![1.0; 60] }
}

fn raw(spec: &str) -> Regression {
    settings(spec).scale(false).intercept(false)
}

/// ‖y − ŷ‖ and ‖β‖.
fn norms(problem: &Problem, target: usize, beta: &[f64]) -> (f64, f64) {
    let square = |i| (problem.y[(i, target)] - dot(&with_one(&problem.x, i)[1..], beta)).powi(2);
    ((0..60).map(square).sum::<f64>().sqrt(), dot(beta, beta).sqrt())
}

fn concerns(settings: Regression, problem: &Problem) -> Vec<Concern> {
    let fit = settings.fit_rows(&problem.data()).unwrap();
    fit.warnings().iter().filter_map(|warning| warning.concern.clone()).collect()
}

#[test]
fn discrepancy_takes_the_most_shrinkage_that_fits_within_the_noise() {
    let problem = blurred();
    for spec in ["ridge", "flow", "pcr", "pls", "gd"] {
        let got = problem.fit(raw(spec).select(Rule::Discrepancy).noise_sd(0.012));
        let strength = got.strength.unwrap();
        let more = match spec {
            "ridge" => strength * 1.001,
            "flow" => strength / 1.001,
            _ => strength - 1.0,
        };
        let rms = |fit: &TargetModel| norms(&problem, 0, &fit.coefficients).0 / 60_f64.sqrt();
        let shrunk = problem.fit(raw(spec).select(Rule::Gcv).strengths(vec![more]));
        assert!(rms(&got) <= 0.012 && rms(&shrunk) > 0.012, "{spec}");
        let by_gcv =
            problem.fit(raw(spec).select(Rule::Gcv).strengths(vec![strength])).score.unwrap();
        let score = got.score.unwrap();
        assert!(score.rule == Rule::Gcv && score.mse == by_gcv.mse && !score.used_for_tuning);
    }
    let shared = raw("ridge").select(Rule::Discrepancy).noise_sd(0.025).shared_strength(true);
    let both = shared.fit_rows(&problem.data()).unwrap().into_targets();
    let squares: f64 = (0..2).map(|t| norms(&problem, t, &both[t].coefficients).0.powi(2)).sum();
    assert_near(squares / 120.0, 0.025 * 0.025, 1e-3);
}

#[test]
fn the_l_curve_takes_the_point_of_greatest_curvature() {
    let problem = blurred();
    let point = |penalty: f64| {
        let x = |j| problem.x.col_as_slice(j);
        let inverse =
            invert(Mat::from_fn(60, 60, |i, j| dot(x(i), x(j)) + f64::from(i == j) * penalty)).0;
        let right: Vec<_> = (0..60).map(|j| dot(x(j), problem.y.col_as_slice(0))).collect();
        norms(
            &problem,
            0,
            &(0..60).map(|j| dot(inverse.col_as_slice(j), &right)).collect::<Vec<_>>(),
        )
    };
    let curvature = |penalty: f64| {
        let [a, b, c] =
            [0.95, 1.0, 1.0 / 0.95].map(|by| point(by * penalty)).map(|(r, b)| (r.ln(), b.ln()));
        let (first, second) = (
            ((c.0 - a.0) / 2.0, (c.1 - a.1) / 2.0),
            (a.0 - 2.0 * b.0 + c.0, a.1 - 2.0 * b.1 + c.1),
        );
        (first.0 * second.1 - first.1 * second.0) / first.0.hypot(first.1).powi(3)
    };
    let got = problem.fit(raw("ridge").select(Rule::LCurve));
    let (penalty, curve) = (got.strength.unwrap(), got.effects.l_curve.unwrap());
    let others =
        Search::log_spaced(1e-7, 1.0, 15).into_iter().chain([0.9 * penalty, 1.1 * penalty]);
    assert!(others.map(curvature).fold(0.0, f64::max) <= curvature(penalty));
    assert!(distance(&<[f64; 2]>::from(curve.corner), &<[f64; 2]>::from(point(penalty))) < 1e-8);
    assert!(curve.points.len() > 50 && curve.points.is_sorted_by(|a, b| a.1 <= b.1));

    // Whole numbers of components have their corner in the same place.
    for spec in ["pcr", "pls", "flow"] {
        let corner = problem.fit(raw(spec).select(Rule::LCurve)).effects.l_curve.unwrap().corner;
        assert_near(corner.0, curve.corner.0, 0.25);
        assert_near(corner.1, curve.corner.1, 0.1);
    }
}

#[test]
fn they_say_when_they_cannot_choose() {
    let (problem, discrepancy) = (herd(1, 48, 9), settings("ridge").select(Rule::Discrepancy));
    assert!(
        concerns(discrepancy.clone().noise_sd(1e-3), &problem).contains(&Concern::NoiseTooSmall)
    );
    assert!(
        concerns(discrepancy.clone().noise_sd(1e3), &problem).contains(&Concern::NoiseTooLarge)
    );
    assert!(concerns(settings("ridge").noise_sd(1.0), &problem).contains(&Concern::NoiseUnused));
    assert!(
        concerns(settings("ridge").select(Rule::LCurve), &herd(1, 12, 200))
            .contains(&Concern::NoCorner)
    );
    assert!(!concerns(raw("ridge").select(Rule::LCurve), &blurred()).contains(&Concern::NoCorner));

    let data = problem.data();
    assert_refused(discrepancy.fit_rows(&data), &["select(discrepancy)", "noise_sd"]);
    assert_refused(discrepancy.clone().noise_sd(-1.0).fit_rows(&data), &["positive"]);
    assert_refused(
        discrepancy.noise_sd(1.0).one_se(true).fit_rows(&data),
        &["discrepancy", "one-standard-error"],
    );
    assert_refused(
        settings("auto").select(Rule::LCurve).fit_rows(&data),
        &["select(lcurve)", "filter(auto)"],
    );
}
