//! The faster routes for ill-conditioned data, against Householder QR.

use proptest::prelude::*;
use spectral_core::filter::{Ols, Ridge};
use spectral_core::{Data, Decomposition, Error, Mat, Method, Need, Route, Structure};
use spectral_linalg::{multiply, svd};

use crate::literal::{config, distance, random};

/// A design whose singular values fall evenly over so many `decades`, with `null` fewer than it
/// could have, and with columns of sizes from 1 to `sizes`.
pub fn design(
    seed: u64,
    (rows, columns): (usize, usize),
    decades: f64,
    null: usize,
    sizes: f64,
) -> Mat<f64> {
    let rank = rows.min(columns) - null;
    let orthonormal = |seed, length| svd(random(seed, length, rank), false).unwrap().u;
    let (u, v) = (orthonormal(seed, rows), orthonormal(!seed, columns));
    let sigma = |k: usize| 10_f64.powf(-decades * k as f64 / rank as f64);
    let size = |j: usize| sizes.powf(j as f64 / columns as f64);
    let right = Mat::from_fn(rank, columns, |k, j| sigma(k) * v[(j, k)] * size(j));
    multiply(u.as_ref(), right.as_ref())
}

fn shapes() -> impl Strategy<Value = (usize, usize)> {
    prop_oneof![Just((200, 50)), Just((50, 200)), Just((81, 80)), Just((80, 80)), Just((1500, 20))]
}

pub fn gap(a: &Decomposition<'_>, b: &Decomposition<'_>, penalty: f64) -> f64 {
    let [a, b] = [a, b].map(|one| one.coefficients(&Ridge::new(penalty).unwrap()).unwrap());
    distance(a.as_ref(), b.as_ref())
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_second_gram_matrix_gives_what_qr_does(
        seed: u64, shape in shapes(), decades in 0.0..7.0, null in 0..6_usize,
        sizes in 1.0..30.0, intercept: bool, fixed in 0..3_usize,
    ) {
        let (mut x, y) = (design(seed, shape, decades, null, sizes), random(seed ^ 1, shape.0, 2));
        x.get_mut(.., ..fixed).copy_from(random(seed ^ 2, shape.0, fixed));
        let weights: Vec<_> = (0..shape.0).map(|i| 0.5 + (i % 3) as f64).collect();
        let data = Data::new(x.as_ref(), y.as_ref())?.with_weights(&weights)?;
        let (method, structure) = (Method::new().intercept(intercept), Structure::new().fixed((0..fixed).collect()));
        let fast = method.decompose_with(&data, &structure)?;
        let safe = method.route(Route::Qr).decompose_with(&data, &structure)?;
        // Dependent columns with only a row or two to spare are left to QR, for the sake of 1 − h.
        let (rank, dimensions) = (safe.spectrum().rank(), safe.responses().dimensions());
        let tight = (rank + 1..=dimensions).contains(&(shape.1 - fixed)) && dimensions <= rank + 2;
        prop_assert_eq!(fast.route(), if tight { Route::Qr } else { Route::Gram });
        prop_assert_eq!(fast.spectrum().rank(), rank);

        // Both routes have errors near εσ₁ in X, and a Gram matrix leaves ten digits.
        let (smallest, largest) = safe.spectrum().range();
        let bound = |penalty: f64| 2e-10 + 1e2 * f64::EPSILON * (largest / (smallest + penalty)).sqrt();
        for (a, b) in fast.spectrum().eigenvalues().zip(safe.spectrum().eigenvalues()) {
            prop_assert!((a / b - 1.0).abs() < bound(b));
        }
        for penalty in [0.0, 1e-12, 1e-8, 1e-4].map(|share| share * largest) {
            prop_assert!(gap(&fast, &safe, penalty) < bound(penalty));
        }
        let (a, b) = (fast.response(1)?.outside(), safe.response(1)?.outside());
        prop_assert!((a - b).abs() < bound(0.0) * y.squared_norm_l2());
    }

    #[test]
    fn one_gram_matrix_holds_above_its_least_knee(
        seed: u64, shape in shapes(), decades in 0.0..16.0, null in 0..6_usize,
        sizes in 1.0..30.0, intercept: bool, rank_too: bool,
    ) {
        let (x, y) = (design(seed, shape, decades, null, sizes), random(seed ^ 1, shape.0, 2));
        let (data, method) = (Data::new(x.as_ref(), y.as_ref())?, Method::new().intercept(intercept));
        let safe = method.route(Route::Qr).decompose(&data)?;
        let (smallest, largest) = safe.spectrum().range();
        let ridge = Need::Ridge { penalty: 1e-9 * largest, condition: 1e10 };
        let fast = method.need(if rank_too { Need::Rank } else { ridge }).decompose(&data)?;
        if !rank_too {
            prop_assert_eq!(fast.route(), Route::Gram);
        } else if decades < 9.0 {
            prop_assert_eq!(fast.spectrum().rank(), safe.spectrum().rank());
        }
        prop_assert!(fast.responses().least_knee() < 1.01e-6 * largest);
        for penalty in [1e-6, 1e-4, 1e-1].map(|share| share * largest) {
            prop_assert!(gap(&fast, &safe, penalty) < 1e-13 + 8.0 * f64::EPSILON * largest / penalty);
            let gains = fast.spectrum().gains(&Ridge::new(1.01 * penalty)?)?;
            prop_assert!(fast.responses().trusts(&gains, 10));
        }
        let whole = fast.spectrum().gains(&Ols)?;
        prop_assert_eq!(fast.responses().trusts(&whole, 10), fast.responses().least_knee() == 0.0);
        prop_assert!(fast.responses().least_knee() == 0.0 || !rank_too || smallest < 1.01e-6 * largest);
    }

    #[test]
    fn emphasised_columns_keep_six_digits_in_every_direction(
        seed: u64, decades in 3.0..4.4, wide: bool,
    ) {
        let shape = if wide { (70, 200) } else { (300, 60) };
        let (x, y) = (design(seed, shape, decades, 0, 1.0), random(seed ^ 1, shape.0, 1));
        let data = Data::new(x.as_ref(), y.as_ref())?;
        let method = Method::new().intercept(true).scale(true).emphasise(0);
        let (fast, safe) = (method.need(Need::Rank).decompose(&data)?, method.route(Route::Qr).decompose(&data)?);
        prop_assert_eq!((fast.route(), fast.spectrum().rank()), (Route::Gram, safe.spectrum().rank()));
        for (a, b) in fast.spectrum().eigenvalues().zip(safe.spectrum().eigenvalues()) {
            prop_assert!((a / b - 1.0).abs() < 5e-6);
        }
        prop_assert!(gap(&fast, &safe, 1e-6 * safe.spectrum().range().1) < 2e-9);
    }
}

#[test]
fn whole_numbers_give_what_qr_does() {
    // The last tile is not whole. Some entries are filled gaps, and some of the large counts are no bytes.
    for (most, columns, intercept) in [(3.0, 700, true), (3.0, 700, false), (33.0, 9000, true)] {
        let noise = random(8, 210, columns);
        let whole = |i, j| (most * noise[(i, j)]).round() + if intercept { 1e6 } else { 0.0 };
        let x = Mat::from_fn(210, columns, |i, j| match columns - j {
            1..20 => noise[(i, j)],
            400 => 7.3,
            401 => 1e-20 * noise[(i, j)],
            _ if (i * i + 7 * j) % 53 == 0 => whole(i, j) + 0.37,
            _ => whole(i, j),
        });
        let (y, weights) =
            (random(9, 210, 1), Vec::from_iter((0..210).map(|i| 0.3 + (i % 4) as f64)));
        let data = Data::new(x.as_ref(), y.as_ref()).unwrap().with_weights(&weights).unwrap();
        let [fast, safe] = [Route::Gram, Route::Qr]
            .map(|route| Method::new().intercept(intercept).route(route).decompose(&data).unwrap());
        assert_eq!(fast.route(), Route::Gram);
        assert!(gap(&fast, &safe, 1.0) < 1e-12);
        let fixed = spectral_core::Structure::new().fixed(vec![3, columns - 2]);
        let [fast, safe] = [Route::Gram, Route::Qr].map(|route| {
            Method::new().intercept(intercept).route(route).decompose_with(&data, &fixed).unwrap()
        });
        assert!(gap(&fast, &safe, 1.0) < 1e-12);
    }
}

#[test]
fn single_precision_gives_the_bits_of_its_copy() {
    for (rows, columns) in [(300, 40), (40, 300)] {
        let narrow = |m: Mat<f64>| Mat::from_fn(m.nrows(), m.ncols(), |i, j| m[(i, j)] as f32);
        let widen = |m: &Mat<f32>| Mat::from_fn(m.nrows(), m.ncols(), |i, j| f64::from(m[(i, j)]));
        let (x, mut y) = (narrow(random(1, rows, columns)), narrow(random(2, rows, 3)));
        let (wide_x, wide_y) = (widen(&x), widen(&y));
        let fit =
            |data: Data<'_>| Method::new().intercept(true).decompose(&data)?.coefficients(&Ols);
        let single = Data::from_single(x.as_ref(), wide_y.as_ref()).unwrap();
        let expected = fit(Data::new(wide_x.as_ref(), wide_y.as_ref()).unwrap()).unwrap();
        assert_eq!(fit(single.clone()).unwrap(), expected);
        assert_eq!(
            fit(single.clone().with_single_responses(y.as_ref()).unwrap()).unwrap(),
            expected
        );
        y[(5, 2)] = f32::NAN;
        let refusal = fit(single.with_single_responses(y.as_ref()).unwrap());
        assert!(matches!(refusal, Err(Error::NotFinite { what: "y", row: 5, column: 2, .. })));
    }
}

#[test]
fn no_jump_shows_where_the_route_changes() {
    for shape in [(200, 50), (50, 200)] {
        let y = random(3, shape.0, 1);
        for step in 0..44 {
            let decades = 2.0 + f64::from(step) / 5.0;
            let x = design(4, shape, decades, 0, 1.0);
            let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
            let [fast, safe] = [Route::Gram, Route::Qr].map(|route| {
                Method::new().route(route).decompose(&data).unwrap().coefficients(&Ols).unwrap()
            });
            let bound = 2e-10 + 1e2 * f64::EPSILON * 10_f64.powf(decades);
            assert!(distance(fast.as_ref(), safe.as_ref()) < bound, "{shape:?} {decades}");
        }
    }
}

#[test]
fn complete_sets_of_indicators_lose_one_direction_each_without_qr() {
    let numbers = random(5, 3000, 10);
    let x = Mat::from_fn(3000, 22, |i, j| match j {
        0..5 => f64::from(i % 5 == j),
        5..12 => f64::from(i % 7 == j - 5),
        _ => numbers[(i, j - 12)],
    });
    let y = Mat::from_fn(3000, 1, |i, _| x[(i, 0)] + (i as f64).sin());
    let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
    let whole = Method::new().intercept(true).decompose(&data).unwrap();
    assert_eq!((whole.route(), whole.spectrum().rank()), (Route::Gram, 20));
    // The shortest solution has no part along a set's sum.
    let beta = whole.coefficients(&Ols).unwrap();
    assert!(beta.get(..5, 0).sum().abs() < 1e-13 && beta.get(5..12, 0).sum().abs() < 1e-13);
}
