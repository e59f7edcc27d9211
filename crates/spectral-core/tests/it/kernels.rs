use spectral_core::Mat;
use spectral_core::kernel::{Kernel, KernelSpec, Metric, check_precomputed};

use crate::literal::random;

fn kernel(spec: &str) -> Box<dyn Kernel> {
    spec.parse::<KernelSpec>().unwrap().kernel().unwrap()
}

fn euclidean(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

type Formula = fn(&[f64], &[f64]) -> f64;

const FORMULAS: [(&str, Formula); 8] = [
    ("linear", inner),
    ("poly:degree=4,gamma=0.3,coef0=2", |a, b| (0.3 * inner(a, b) + 2.0).powi(4)),
    ("rbf:gamma=0.7", |a, b| (-0.7 * euclidean(a, b).powi(2)).exp()),
    ("laplacian:gamma=0.7", |a, b| {
        a.iter().zip(b).map(|(a, b)| (-0.7 * (a - b).abs()).exp()).product()
    }),
    ("matern:nu=0.5,length=2", |a, b| (-euclidean(a, b) / 2.0).exp()),
    ("matern:length=2", |a, b| {
        let r = 3f64.sqrt() * euclidean(a, b) / 2.0;
        (1.0 + r) * (-r).exp()
    }),
    ("matern:nu=2.5,length=2", |a, b| {
        let r = 5f64.sqrt() * euclidean(a, b) / 2.0;
        (1.0 + r + r * r / 3.0) * (-r).exp()
    }),
    ("matern:nu=inf,length=2", |a, b| (-euclidean(a, b).powi(2) / 8.0).exp()),
];

#[test]
fn matrices_follow_their_formulas_far_from_the_origin_and_on_close_pairs() {
    let mut x = random(1, 530, 3);
    for j in 0..3 {
        (x[(1, j)], x[(529, j)]) = (x[(0, j)], x[(0, j)] + 1e-7);
    }
    for offset in [0.0, 1e7] {
        let x = Mat::from_fn(530, 3, |i, j| x[(i, j)] + offset);
        let rows = x.transpose().to_owned();
        for (spec, formula) in FORMULAS {
            let want =
                Mat::from_fn(530, 530, |i, j| formula(rows.col_as_slice(i), rows.col_as_slice(j)));
            let (kernel, tolerance) = (kernel(spec), 1e-12 * want.norm_max());
            let within = kernel.within(x.as_ref());
            assert!(within == within.transpose(), "{spec}");
            assert!((&within - &want).norm_max() < tolerance, "{spec}");
            let between = kernel.between(x.as_ref(), x.subrows(0, 50));
            assert!((between - want.subcols(0, 50)).norm_max() < tolerance, "{spec}");
            let value = kernel.value(rows.col_as_slice(7), rows.col_as_slice(2));
            assert!((value - want[(7, 2)]).abs() < tolerance, "{spec}");
            assert!(formula.between(x.as_ref(), x.subrows(0, 50)) == want.subcols(0, 50));
        }
    }
    let distances = Metric::Euclidean.within(x.as_ref());
    assert!(distances[(1, 0)] == 0.0 && (0..530).all(|i| distances[(i, i)] == 0.0));
}

#[test]
fn matern_of_any_smoothness_matches_the_bessel_formula() {
    // From scipy.special.kv, at distances of 0.01, 1 and 4.
    let certified = [
        (0.1, [0.6855213843789393, 0.22179269345262287, 0.05107186371999922]),
        (0.8, [0.999136351837379, 0.5345948058896883, 0.039669821058471805]),
        (2.0, [0.999940846050318, 0.6446362113172632, 0.026943372905258344]),
        (3.5, [0.9999585813112473, 0.6864604957739239, 0.0208699709114629]),
        (40.0, [0.9999696560634463, 0.7391565223571225, 0.010166217906410849]),
    ];
    for (nu, values) in certified {
        let kernel = kernel(&format!("matern:nu={nu},length=1.3"));
        for (distance, want) in [0.01, 1.0, 4.0].into_iter().zip(values) {
            assert!((kernel.value(&[0.0], &[distance]) - want).abs() < 1e-13, "{nu}, {distance}");
        }
    }
}

#[test]
fn a_row_too_far_to_square_has_no_likeness() {
    let far = Mat::full(1, 3, 1e300);
    for (spec, _) in &FORMULAS[2..] {
        assert_eq!(kernel(spec).between(far.as_ref(), random(1, 9, 3).as_ref()).norm_max(), 0.0);
    }
}

#[test]
fn widths_that_are_left_out_come_from_the_median_distance() {
    let x = Mat::from_fn(3, 1, |i, _| [0.0, 2.0, 6.0][i]);
    let completed =
        |spec: &str| spec.parse::<KernelSpec>().unwrap().completed(x.as_ref(), 0.5).unwrap();
    assert_eq!(completed(" RBF ").to_string(), "rbf:gamma=0.25");
    assert_eq!(completed("laplacian").to_string(), "laplacian:gamma=0.5");
    assert_eq!(completed("poly:coef0=0,gamma=2").to_string(), "poly:degree=3,gamma=2,coef0=0");
    let text = serde_json::to_string(&completed("matern")).unwrap();
    assert_eq!(text, "\"matern:nu=1.5,length=2\"");
    assert_eq!(serde_json::from_str::<KernelSpec>(&text).unwrap(), completed("matern"));
}

#[test]
fn bad_specs_and_matrices_are_refused_by_name() {
    for (spec, words) in [
        ("rfb", "Did you mean rbf?"),
        ("rbf:gama=1", "Did you mean gamma?"),
        ("rbf:gamma=0", "gamma is 0, but must be positive"),
        ("rbf:gamma=1,gamma=1", "twice"),
        ("rbf:1", "name=value"),
        ("matern:nu=nan", "nu is NaN"),
        ("poly:degree=2.5", "whole number"),
        ("poly:coef0=-1", "not negative"),
        ("auto:gamma=1", "takes no settings"),
    ] {
        let error = spec.parse::<KernelSpec>().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let mut matrix = kernel("rbf:gamma=1").within(random(1, 5, 2).as_ref());
    matrix[(3, 1)] += 1e-7;
    check_precomputed(matrix.as_ref()).unwrap();
    assert!(check_precomputed(matrix.subrows(0, 4)).unwrap_err().to_string().contains("square"));
    matrix[(3, 1)] += 0.01;
    assert!(
        check_precomputed(matrix.as_ref()).unwrap_err().to_string().contains("row 4, column 2")
    );
}
