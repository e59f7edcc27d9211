//! The work that a decomposition leaves out or cheapens, against Householder QR.

use proptest::prelude::*;
use spectral_core::filter::Ridge;
use spectral_core::{Data, Decomposition, Mat, Method, Need, Route, Structure};
use spectral_linalg::multiply;

use crate::literal::{config, distance, random};
use crate::routes::{design, gap};

/// Ridge's predictions of some rows, from their scores. They don't depend on the signs of directions.
fn held_out(whole: &Decomposition<'_>, rows: &Data<'_>, penalty: f64) -> Mat<f64> {
    let (sigma, along) = (whole.spectrum().singular_values(), whole.responses().along());
    let coordinate = |k: usize, t| along[(k, t)] / (sigma[k] + penalty / sigma[k]);
    let coordinates = Mat::from_fn(sigma.len(), along.ncols(), coordinate);
    multiply(whole.hold_out(rows).unwrap().matrix(), coordinates.as_ref())
}

/// Sets of 24 indicators from the fifth column on, and a few dense columns between the sets.
fn indicators(seed: u64, rows: usize, sets: usize) -> Mat<f64> {
    let numbers = random(seed, rows, 4 + 26 * sets);
    Mat::from_fn(rows, numbers.ncols(), |i, j| match j.checked_sub(4).map(|j| (j / 26, j % 26)) {
        Some((set, level @ ..24)) => {
            f64::from((numbers[(i, 4 + 26 * set)].abs() * 1e6) as usize % 24 == level)
        }
        _ => numbers[(i, j)],
    })
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn unformed_vectors_give_what_qr_does(
        seed: u64, wide: bool, decades in 0.0..4.5, intercept: bool, fixed in 0..3_usize,
        targets in 1..4_usize,
    ) {
        let (rows, columns) = if wide { (70, 200) } else { (300, 70) };
        let (mut x, y) = (design(seed, (rows, columns), decades, 0, 1.0), random(seed ^ 1, rows, targets));
        x.get_mut(.., ..fixed).copy_from(random(seed ^ 2, rows, fixed));
        let weights: Vec<_> = (0..rows).map(|i| 0.5 + (i % 3) as f64).collect();
        let data = Data::new(x.as_ref(), y.as_ref())?.with_weights(&weights)?;
        let (method, structure) = (Method::new().intercept(intercept), Structure::new().fixed((0..fixed).collect()));
        let fast = method.need(Need::Rank).decompose_with(&data, &structure)?;
        let safe = method.route(Route::Qr).decompose_with(&data, &structure)?;
        let penalty = 1e-4 * safe.spectrum().range().1;
        prop_assert!(gap(&fast, &safe, penalty) < 1e-10);
        // Few rows are projected without the vectors, and many form them.
        for some in [data.filter(|row| row < 5), data.clone()] {
            let [got, want] = [&fast, &safe].map(|own| held_out(own, &some, penalty));
            prop_assert!(distance(got.as_ref(), want.as_ref()) < 1e-10);
        }
        prop_assert!(gap(&fast.clone().into_owned(), &safe, penalty) < 1e-10);

        let solved = fast.left_out(&[penalty])?;
        prop_assert_eq!(solved.is_some(), wide);
        for (residuals, row) in solved.iter().flatten().zip([seed as usize % rows]) {
            let refit = method.route(Route::Qr).decompose_with(&data.filter(|i| i != row), &structure)?;
            let own = data.filter(|i| i == row);
            let want = refit.hold_out(&own)?.responses() - held_out(&refit, &own, penalty);
            prop_assert!((residuals.subrows(row, 1) - want).norm_max() < 1e-9);
        }
    }

    #[test]
    fn columns_of_mostly_zeros_give_what_qr_does(
        seed: u64, intercept: bool, unevenness in 0.0..8.0, shift in prop_oneof![Just(0.0), Just(1e6)],
    ) {
        let (mut x, y) = (indicators(seed, 700, 4), random(seed ^ 1, 700, 2));
        // These only resemble indicators: one is mostly ones, one is zero in the first half of the rows,
        // and the rows that have the third can carry nearly all of the weight.
        for i in 0..700 {
            x[(i, 0)] = f64::from(i % 31 != 0) + if intercept { shift } else { 0.0 };
            x[(i, 1)] *= f64::from(i > 350);
            x[(i, 2)] = f64::from(i % 9 == 0) * (3.0 + 1e-2 * x[(i, 2)]);
        }
        let weight = |i: usize| (1.0 + (i % 4) as f64) * if i.is_multiple_of(9) { f64::exp(unevenness) } else { 1.0 };
        let weights: Vec<_> = (0..700).map(weight).collect();
        let data = Data::new(x.as_ref(), y.as_ref())?.with_weights(&weights)?;
        let [fast, safe] = [Route::Gram, Route::Qr].map(|route| Method::new().intercept(intercept).route(route).decompose(&data).unwrap());
        prop_assert_eq!(fast.spectrum().rank(), safe.spectrum().rank());
        prop_assert!(gap(&fast, &safe, 1.0) < 1e-10);
        let beta = safe.coefficients(&Ridge::new(1.0)?)?;
        let means = safe.feature_means();
        let centred = Mat::from_fn(700, x.ncols(), |i, j| (x[(i, j)] - means[j]) * weights[i].sqrt());
        let want = multiply(centred.as_ref(), beta.as_ref());
        prop_assert!(distance(held_out(&fast, &data, 1.0).as_ref(), want.as_ref()) < 1e-9);
    }

    #[test]
    fn emphasised_sets_of_indicators_keep_their_rank_without_qr(seed: u64) {
        let x = indicators(seed, 1500, 3);
        let y = x.subcols(0, 1) + 0.1 * random(seed ^ 1, 1500, 1);
        let (data, method) = (Data::new(x.as_ref(), y.as_ref())?, Method::new().intercept(true).scale(true).emphasise(0));
        let (fast, safe) = (method.need(Need::Rank).decompose(&data)?, method.route(Route::Qr).decompose(&data)?);
        prop_assert_eq!((fast.route(), fast.spectrum().rank()), (Route::Gram, x.ncols() - 3));
        for (a, b) in fast.spectrum().eigenvalues().zip(safe.spectrum().eigenvalues()) {
            prop_assert!((a / b - 1.0).abs() < 1e-6);
        }
        prop_assert!(gap(&fast, &safe, 1e-6 * safe.spectrum().range().1) < 2e-9);
    }
}

#[test]
fn rounded_rows_keep_the_digits_of_a_score_unless_they_are_dependent() {
    let (mut x, y) = (random(1, 720, 20_000), random(2, 720, 1));
    let method = Method::new().intercept(true).scale(true).need(Need::Rank);
    let both = |x: &Mat<f64>| {
        let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
        let [rough, exact] =
            [true, false].map(|own| method.for_score(own).decompose(&data).unwrap());
        (gap(&rough, &exact, 1.0), rough.responses().least_knee())
    };
    let (gap, knee) = both(&x);
    assert!(gap > 1e-7 && gap < 1e-4 && knee > 0.0);
    let mean = (x.row(1) + x.row(2)) / 2.0 + 1e-4 * x.row(0);
    x.row_mut(0).copy_from(mean);
    assert_eq!(both(&x).0, 0.0);
}

#[test]
fn ridge_on_single_precision_is_exact_to_its_rounding() {
    for shape in [(200, 50), (50, 200)] {
        let narrow = |m: Mat<f64>| Mat::from_fn(m.nrows(), m.ncols(), |i, j| m[(i, j)] as f32);
        let (x, y) = (narrow(design(5, shape, 6.0, 0, 1.0)), narrow(random(6, shape.0, 1)));
        let none = Mat::zeros(shape.0, 0);
        let data = Data::from_single(x.as_ref(), none.as_ref()).unwrap();
        let data = data.with_single_responses(y.as_ref()).unwrap();
        let safe = Method::new().route(Route::Qr).decompose(&data).unwrap();
        for penalty in [1e-6, 4e-8, 2e-8, 2e-9] {
            let method = Method::new().need(Need::Ridge { penalty, condition: 1e9 });
            let penalties = Mat::full(1, 1, penalty);
            let got = method.decompose(&data).unwrap().ridge(&data, penalties.as_ref()).unwrap().0;
            let want = safe.coefficients(&Ridge::new(penalty).unwrap()).unwrap();
            assert!(distance(got.as_ref(), want.as_ref()) < f64::from(f32::EPSILON) / 8.0);
        }
    }
}
