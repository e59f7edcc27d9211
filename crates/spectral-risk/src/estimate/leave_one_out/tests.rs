use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spectral_core::filter::Ridge;
use spectral_core::{Data, Mat, Method, Structure};
use spectral_linalg::{self as linalg, multiply};

use super::LeaveOneOut;

fn random(seed: u64, rows: usize, columns: usize) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

/// Checks all three kinds of result against a fit without each row in turn.
fn assert_equals_refitting(x: &Mat<f64>, structure: &Structure, penalties: [f64; 2]) {
    let (rows, method) = (x.nrows(), Method::new().intercept(true));
    let y = random(9, rows, 2);
    let weights: Vec<_> = (0..rows).map(|i| 0.5 + (i % 3) as f64).collect();
    let data = Data::new(x.as_ref(), y.as_ref()).unwrap().with_weights(&weights).unwrap();
    let mut want = Mat::zeros(rows, 4);
    for row in 0..rows {
        let refit = method.decompose_with(&data.filter(|other| other != row), structure).unwrap();
        for (at, &penalty) in penalties.iter().enumerate() {
            let beta = refit.coefficients(&Ridge::new(penalty).unwrap()).unwrap();
            let fitted = multiply(x.subrows(row, 1), beta.as_ref());
            for (t, intercept) in refit.intercepts(beta.as_ref()).unwrap().iter().enumerate() {
                want[(row, 2 * t + at)] = y[(row, t)] - intercept - fitted[(0, t)];
            }
        }
    }
    let close = |got: f64, want: f64| {
        assert!((got - want).abs() < 1e-6 * (want.abs() + 0.1), "{got} is not {want}");
    };
    let decomposition = method.decompose_with(&data, structure).unwrap();
    let left_out = LeaveOneOut::new(&decomposition, &data).unwrap();
    let mut path = Mat::new();
    left_out.residual_path(&penalties, |block| path = block.residuals).unwrap();
    (0..rows).for_each(|i| (0..4).for_each(|j| close(path[(i, j)], want[(i, j)])));
    let mut last = None;
    left_out.residuals(&penalties, |block| last = Some(block)).unwrap();
    let block = last.unwrap();
    for i in 0..rows {
        close(block.residuals[(i, 1)], want[(i, 3)]);
        close(block.observed[(i, 1)], y[(i, 1)]);
    }
    let squares: f64 = (0..rows).map(|i| weights[i] * want[(i, 2)].powi(2)).sum();
    close(left_out.errors(&penalties).unwrap().mean[(0, 1)], squares / weights.iter().sum::<f64>());
}

#[test]
fn fixed_columns_are_refitted_even_if_a_level_has_one_row() {
    for features in [9, 50] {
        let noise = random(1, 24, features);
        // Levels 1 and 3 have one row each, and the last indicator depends on the others.
        let level = |i: usize| if i < 2 { 2 * i + 1 } else { 2 * (i % 2) };
        let entry = |i, j| if j < 4 { f64::from(level(i) == j) } else { noise[(i, j)] };
        let structure = Structure::new().fixed(vec![0, 1, 2, 3, 4]);
        assert_equals_refitting(&Mat::from_fn(24, features, entry), &structure, [0.0, 2.0]);
    }
}

#[test]
fn a_wild_cell_of_any_size_is_left_out_exactly() {
    for features in [3, 40] {
        for wild in [1e3, 1e5, 1e7, 3e8, 1e12, 1e20, 1e37] {
            let mut x = random(2, 20, features);
            x[(7, 1)] = wild;
            assert_equals_refitting(&x, &Structure::new(), [0.0, 1.0]);
            if wild <= 1e12 {
                assert_equals_refitting(&x, &Structure::new().fixed(vec![1]), [0.0, 1.0]);
            }
        }
    }
}

#[test]
fn columns_in_very_different_units_are_left_out_exactly() {
    for features in [5, 40] {
        let x = random(3, 20, features);
        let x = Mat::from_fn(20, features, |i, j| x[(i, j)] * if j == 2 { 1e17 } else { 1.0 });
        assert_equals_refitting(&x, &Structure::new(), [1e-3, 1.0]);
    }
}

#[test]
fn a_smooth_kernel_is_left_out_exactly_at_a_tiny_penalty() {
    let (rows, points, y) = (60, random(4, 60, 1), random(5, 60, 1));
    let y = Mat::from_fn(rows, 1, |i, _| (3.0 * points[(i, 0)]).sin() + 0.1 * y[(i, 0)]);
    let k = Mat::from_fn(rows, rows, |i, j| (-(points[(i, 0)] - points[(j, 0)]).powi(2)).exp());
    let data = Data::new(k.as_ref(), y.as_ref()).unwrap();
    let decomposition =
        Method::new().decompose_with(&data, &Structure::new().kernel(true)).unwrap();
    assert!(decomposition.spectrum().rank() < 20);
    let penalty = 1e-10 * decomposition.spectrum().range().1;
    let mut got = Mat::new();
    let left_out = LeaveOneOut::new(&decomposition, &data).unwrap();
    left_out.residuals(&[penalty], |block| got = block.residuals).unwrap();
    for row in 0..rows {
        // With the row last, its residual is the last step of a Cholesky solve.
        let index = |i: usize| (row + 1 + i) % rows;
        let entry = |i, j| k[(index(i), index(j))] + penalty * f64::from(i == j);
        let lower = linalg::cholesky(Mat::from_fn(rows, rows, entry)).unwrap();
        let mut solved = Mat::from_fn(rows, 1, |i, _| y[(index(i), 0)]);
        linalg::solve_lower(lower.as_ref(), solved.as_mut());
        let want = solved[(rows - 1, 0)] * lower[(rows - 1, rows - 1)];
        assert!((got[(row, 0)] - want).abs() < 2e-5, "{} is not {want}", got[(row, 0)]);
    }
}

#[test]
fn rough_errors_of_many_targets_keep_five_digits() {
    let penalties: Vec<_> = (0..30).map(|at| 1e-6 * 2.5_f64.powi(at)).collect();
    for (rows, features, fall) in [(200, 70, 0.8), (200, 70, 0.9), (80, 150, 0.8)] {
        let noise = random(3, rows, features);
        let x = Mat::from_fn(rows, features, |i, j| noise[(i, j)] / (1 + j) as f64);
        // The targets run from pure noise to a good fit, or to an almost exact one.
        let (signal, noise) =
            (multiply(x.as_ref(), random(4, features, 64).as_ref()), random(5, rows, 64));
        let entry = |i, t: usize| signal[(i, t)] + 1e2 * f64::powi(fall, t as i32) * noise[(i, t)];
        let y = Mat::from_fn(rows, 64, entry);
        let data = Data::new(x.as_ref(), y.as_ref()).unwrap();
        let decomposition = Method::new().decompose(&data).unwrap();
        let left_out = LeaveOneOut::new(&decomposition, &data).unwrap();
        let rough = left_out.rough_errors(&penalties).unwrap().mean;
        let mut exact = Mat::<f64>::zeros(30, 64);
        let add = |block: super::LeftOut| {
            for (at, own) in block.residuals.col_iter().enumerate() {
                exact[(at % 30, at / 30)] += own.squared_norm_l2() / rows as f64;
            }
        };
        left_out.residual_path(&penalties, add).unwrap();
        let gap = Mat::from_fn(30, 64, |at, t| rough[(at, t)] / exact[(at, t)] - 1.0).norm_max();
        assert!(gap > 0.0 && gap < 1e-5, "{gap}");
    }
}
