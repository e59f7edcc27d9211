//! The faster routes that the penalty allows, against Householder QR.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spectral_core::filter::Ridge;
use spectral_core::{Data, Decomposition, Mat, Method, Route, Search, Spec};
use spectral_fit::Rule;
use spectral_fit::ridge_path::RidgePath;
use spectral_linalg::{Svd, column, multiply, svd};
use spectral_risk::estimate::{LeaveOneOut, LeftOut};

use crate::literal::{distance, mse, noise, settings};

/// Singular values that fall evenly from 1 over so many `decades`, with `null` fewer than there
/// could be, and with columns of sizes from 1 to `sizes`.
fn design(seed: u64, shape: (usize, usize), decades: f64, null: usize, sizes: f64) -> Mat<f64> {
    let rank = shape.0.min(shape.1) - null;
    let orthonormal = |seed, length| svd(noise(seed, length, rank), false).unwrap().u;
    let (u, v) = (orthonormal(seed, shape.0), orthonormal(!seed, shape.1));
    let sigma = |k: usize| 10_f64.powf(-decades * k as f64 / rank as f64);
    let size = |j: usize| sizes.powf(j as f64 / shape.1 as f64);
    multiply(
        u.as_ref(),
        Mat::from_fn(rank, shape.1, |k, j| sigma(k) * v[(j, k)] * size(j)).as_ref(),
    )
}

/// Responses that follow `x`, with noise of this size.
fn responses(seed: u64, x: &Mat<f64>, targets: usize, size: f64) -> Mat<f64> {
    let signal = multiply(x.as_ref(), noise(seed + 1, x.ncols(), targets).as_ref());
    let errors = noise(seed + 2, x.nrows(), targets);
    Mat::from_fn(x.nrows(), targets, |i, t| signal[(i, t)] + size * errors[(i, t)])
}

fn by_qr<'a>(data: &Data<'a>, intercept: bool) -> Decomposition<'a> {
    Method::new().intercept(intercept).route(Route::Qr).decompose(data).unwrap()
}

/// Every eigenvector of XXᵀ, from an SVD of X itself. With M = (XXᵀ + λI)⁻¹, row i has the residual
/// (My)ᵢ/Mᵢᵢ, in which nothing cancels.
struct RowSpace<'a> {
    data: &'a Data<'a>,
    svd: Svd,
    y: Vec<f64>,
    /// √(w/Σw), along which centring leaves nothing, and the eigenvalue that it is given.
    level: (Vec<f64>, f64),
}

impl<'a> RowSpace<'a> {
    fn new(data: &'a Data<'a>, intercept: bool, largest: f64) -> Self {
        let (rows, features): (Vec<_>, _) = (data.indices().collect(), data.features());
        let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
        let share = |row: usize| f64::from(intercept) * data.weight(row) / total;
        let centred = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let mean: f64 = rows.iter().map(|&row| share(row) * value(row)).sum();
            rows.iter().map(|&row| (value(row) - mean) * data.weight(row).sqrt()).collect()
        };
        let level: Vec<_> = rows.iter().map(|&row| share(row).sqrt()).collect();
        let mut x = Mat::zeros(rows.len(), rows.len().max(features + 1));
        for j in 0..features {
            x.col_as_slice_mut(j).copy_from_slice(&centred(&|row| data.x()[(row, j)]));
        }
        (0..rows.len()).for_each(|i| x[(i, features)] = level[i] * largest.sqrt());
        let y = centred(&|row| data.y()[(row, 0)]);
        Self { data, svd: svd(x, false).unwrap(), y, level: (level, largest) }
    }

    /// The first target's residual in each row, with zero for those of no weight.
    fn residuals(&self, penalty: f64) -> Vec<f64> {
        let (Svd { u, values, .. }, (level, largest)) = (&self.svd, &self.level);
        let shrunk =
            Mat::from_fn(u.nrows(), u.ncols(), |i, k| u[(i, k)] / (values[k].powi(2) + penalty));
        let dual = multiply(shrunk.as_ref(), multiply(u.transpose(), column(&self.y)).as_ref());
        let mut all = vec![0.0; self.data.total_rows()];
        for (i, row) in self.data.indices().enumerate() {
            let diagonal: f64 = u.row(i).iter().zip(shrunk.row(i).iter()).map(|(a, b)| a * b).sum();
            let diagonal = diagonal - level[i].powi(2) / (largest + penalty);
            all[row] = dual[(i, 0)] / diagonal / self.data.weight(row).sqrt();
        }
        all
    }
}

/// Holds the coefficients, the errors and the residuals at some penalties to their bounds.
fn check(data: &Data<'_>, intercept: bool, shares: &[f64], case: &str) {
    let safe = by_qr(data, intercept);
    let (smallest, largest) = safe.spectrum().range();
    let penalties: Vec<_> = shares.iter().map(|share| share * largest).collect();
    let (count, targets) = (penalties.len(), data.targets());
    let all = |path: &RidgePath<'_>| {
        let fits = path.solve(Mat::from_fn(count, targets, |at, _| penalties[at]).as_ref())?;
        Ok((fits, path.left_out_squares(&penalties)?, path.left_out_residuals(&penalties)?))
    };
    let ridge = settings("ridge").scale(false).intercept(intercept);
    let (fits, squares, residuals) = ridge.ridge_path(data, &penalties, true, all).unwrap();
    let rows = RowSpace::new(data, intercept, largest);
    for (at, &penalty) in penalties.iter().enumerate() {
        let (want, case) = (safe.coefficients(&Ridge::new(penalty).unwrap()).unwrap(), (case, at));
        let got = fits.coefficients.subcols(at * targets, targets);
        // QR itself is off by εσ₁ times the residual, over λ.
        let condition =
            largest / penalty.max(smallest * f64::from(safe.spectrum().rank() == data.features()));
        let gap = (got - &want).norm_l2() / want.norm_l2();
        assert!(gap < 1e-9 + 1e3 * f64::EPSILON * condition.sqrt(), "{case:?}: {gap:e}");

        let mut want = rows.residuals(penalty);
        for row in (0..want.len()).filter(|&row| data.weight(row) == 0.0) {
            let fitted = multiply(data.x().subrows(row, 1), got)[(0, 0)];
            want[row] = data.y()[(row, 0)] - fits.intercepts[at * targets] - fitted;
        }
        let bound = 1e-11 + 8.0 * f64::EPSILON * (largest / penalty).min(1e9);
        let gap = distance(residuals.col_as_slice(at), &want);
        assert!(gap < bound, "{case:?}: {gap:e}");
        let total: f64 = want.iter().enumerate().map(|(row, e)| data.weight(row) * e * e).sum();
        assert!((squares[(at, 0)] / total - 1.0).abs() < bound + 1e-8 * f64::from(targets >= 16));
    }
}

#[test]
fn listed_penalties_give_what_qr_does() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for seed in 0..60 {
        let shape = [(200, 50), (50, 200), (81, 80), (80, 80), (90, 75)][seed as usize % 5];
        let (decades, null) = (rng.random_range(0.0..12.0), 2 * rng.random_range(0..3));
        let x = design(seed, shape, decades, null, rng.random_range(1.0..30.0));
        // Many targets at many penalties are the case for the eigenvectors of wide data.
        let y = responses(seed, &x, if seed % 3 == 0 { 20 } else { 1 }, 1e-3);
        let weights: Vec<_> =
            (0..shape.0).map(|i| (1 + i % 3) as f64 * f64::from(i != 7)).collect();
        let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
        let data = if rng.random() { data.with_weights(&weights).unwrap() } else { data };
        let least = 10_f64.powf(rng.random_range(-10.0..-4.0));
        let shares = Search::log_spaced(least, 0.1, if rng.random() { 3 } else { 9 });
        check(&data, rng.random(), &shares, &format!("seed {seed}"));
    }
}

#[test]
fn no_jump_shows_where_a_smaller_penalty_changes_the_route() {
    for shape in [(200, 50), (50, 200)] {
        let x = design(1, shape, 7.0, 0, 1.0);
        let y = responses(1, &x, 1, 1e-5);
        for share in Search::log_spaced(1e-11, 1e-5, 25) {
            let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
            check(&data, true, &[share], &format!("{shape:?} at {share:e}"));
        }
    }
}

#[test]
fn a_penalty_that_can_only_be_compared_is_fitted_again_if_it_is_chosen() {
    for shape in [(200, 50), (50, 200)] {
        let x = design(2, shape, 8.0, 0, 1.0);
        let y = responses(2, &x, 1, 1e-3);
        let (data, penalties) = (Data::new(x.as_ref(), y.as_ref()).unwrap(), [1e-11, 1e-3]);
        let seen = |chosen: f64| {
            let runs = std::cell::RefCell::new(Vec::new());
            let work = |path: &RidgePath<'_>| {
                runs.borrow_mut().push(path.left_out_squares(&penalties)?[(0, 0)]);
                path.solve(column(&[chosen]))
            };
            settings("ridge").scale(false).ridge_path(&data, &penalties, false, work).unwrap();
            runs.into_inner()
        };
        let (once, twice) = (seen(penalties[1]), seen(penalties[0]));
        assert_eq!((once.len(), twice.len()), (1, 2));
        assert!((twice[0] / twice[1] - 1.0).abs() < 1e-4);
    }
}

#[test]
fn ridge_reports_its_spectrum_without_singular_vectors() {
    for (seed, decades, intercept) in [(0, 1.0, true), (1, 5.0, true), (2, 2.0, false)] {
        let z = noise(seed, 700, 720);
        let x = Mat::from_fn(700, 720, |i, j| z[(i, j)] * 10_f64.powf(-decades * i as f64 / 700.0));
        let (y, weights) = (
            responses(seed, &x, 2, 3.0),
            (0..700).map(|i| 1.0 + (i % 3) as f64).collect::<Vec<_>>(),
        );
        let data = Data::new(x.as_ref(), y.as_ref()).unwrap().with_weights(&weights).unwrap();
        let ridge = settings("ridge").scale(false).intercept(intercept).grid(1.0, 1e4, 5);
        let (model, safe) = (ridge.fit_rows(&data).unwrap(), by_qr(&data, intercept));
        let sigma = safe.spectrum().singular_values();
        assert!(distance(model.singular_values().unwrap(), sigma) < 1e-12);
        for (at, target) in model.targets().iter().enumerate() {
            let penalty = target.strength.unwrap();
            let want = safe.coefficients(&Ridge::new(penalty).unwrap()).unwrap();
            assert!(distance(&target.coefficients, want.col_as_slice(at)) < 1e-10);
            let (rows, mut want) = (LeaveOneOut::new(&safe, &data).unwrap(), Vec::new());
            let keep =
                |block: LeftOut| want.extend((block.observed - block.residuals).col(at).iter());
            rows.residuals(&[penalty; 2], keep).unwrap();
            assert!(distance(&target.held_out.as_ref().unwrap().predicted, &want) < 1e-9);
            let error = rows.errors(&[penalty]).unwrap().mean[(0, at)];
            assert!((mse(target) / error - 1.0).abs() < 1e-10);
        }
    }
}

/// Large enough for one Gram matrix to be tolerated.
const LARGE: [(usize, usize); 2] = [(2100, 100), (200, 520)];

#[test]
fn a_fit_keeps_its_digits_wherever_the_strength_lands() {
    for (seed, shape) in (0..).zip(LARGE) {
        let x = design(seed, shape, 4.7, 0, 1.0);
        let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
        for size in Search::log_spaced(1e-6, 1e-1, 6) {
            let y = responses(seed, &x, 1, size);
            let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
            let safe = by_qr(&data, true);
            for (name, rule) in [("ridge", Rule::Loo), ("ridge", Rule::Gcv), ("flow", Rule::Gcv)] {
                let model = settings(name).scale(false).select(rule).fit_rows(&data).unwrap();
                let target = &model.targets()[0];
                let filter = target.filter.parse::<Spec>().unwrap().filter().unwrap();
                let gap = distance(
                    &target.coefficients,
                    safe.coefficients(&*filter).unwrap().col_as_slice(0),
                );
                assert!(gap < 1e-9, "{shape:?} {size:e} {}: {gap:e}", target.filter);
                if rule == Rule::Loo {
                    let penalty = target.strength.unwrap();
                    let want = LeaveOneOut::new(&safe, &data).unwrap().errors(&[penalty]).unwrap();
                    assert!((mse(target) / want.mean[(0, 0)] - 1.0).abs() < 1e-9);
                    (least, most) = (least.min(penalty), most.max(penalty));
                }
            }
        }
        // Both sides of the point where the route changes were reached.
        assert!(least < 1e-7 && most > 1e-5, "{least:e} {most:e}");
    }
}

#[test]
fn auto_gives_what_it_does_from_summaries_by_qr() {
    let x = design(5, LARGE[0], 4.3, 0, 1.0);
    for size in [1e-6, 1e-2] {
        let y = responses(5, &x, 1, size);
        let (data, auto) = (Data::new(x.as_ref(), y.as_ref()).unwrap(), settings("auto"));
        let fast = auto.fit_rows(&data).unwrap();
        let safe = auto.fit_summaries(&auto.summarise(&data, 0).unwrap()).unwrap();
        let gap = distance(&fast.targets()[0].coefficients, &safe.targets()[0].coefficients);
        assert!(gap < 1e-7, "{size:e}: {gap:e}");
    }
}
