//! The dense kernels, against sums written out and against matrices made from known eigenvalues.

use std::sync::atomic::AtomicBool;

use faer::{Mat, MatRef};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spectral_linalg::{self as linalg, Eigen, Error, Shifted, Stop};

fn random(rows: usize, columns: usize) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64((1000 * rows + columns) as u64);
    Mat::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
}

fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| {
        a.row(i).iter().zip(b.col(j).iter()).map(|(a, b)| a * b).sum()
    })
}

#[test]
fn products_are_right_in_every_layout() {
    for (rows, columns, depth) in
        [(1, 1, 1), (49, 53, 9), (790, 50, 330), (50, 2100, 90), (97, 530, 67)]
    {
        let (a, b) = (random(rows, depth), random(depth, columns));
        let start = random(rows, columns);
        let expected = &start - product(a.as_ref(), b.as_ref());
        let (a_rows, b_rows) = (a.transpose().to_owned(), b.transpose().to_owned());
        for a in [a.as_ref(), a_rows.transpose()] {
            for b in [b.as_ref(), b_rows.transpose()] {
                let (mut out, mut out_rows) = (start.clone(), start.transpose().to_owned());
                linalg::add_product_threaded(out.as_mut(), a, b, -1.0);
                linalg::add_product(out_rows.as_mut().transpose_mut(), a, b, -1.0);
                assert!((out - &expected).norm_max() < 1e-12);
                assert!((out_rows.transpose() - &expected).norm_max() < 1e-12);
            }
        }
    }
}

#[test]
fn a_gram_matrix_touches_only_its_lower_triangle() {
    for (rows, size) in [(0, 20), (5, 3), (330, 37), (21, 701), (531, 323)] {
        let a = random(rows, size);
        let (whole, by_rows) = (product(a.transpose(), a.as_ref()), a.transpose().to_owned());
        let expected =
            Mat::from_fn(size, size, |i, j| if i < j { 7.0 } else { 7.0 + whole[(i, j)] });
        for a in [a.as_ref(), by_rows.transpose(), a.as_ref().reverse_rows()] {
            let mut gram = Mat::full(size, size, 7.0);
            linalg::add_gram(gram.as_mut(), a);
            assert!((gram - &expected).norm_max() < 1e-12);
        }
    }
}

/// Checks that the answer is an orthogonal decomposition of `matrix`, and returns the eigenvalues.
fn checked_eigenvalues(matrix: &Mat<f64>) -> Vec<f64> {
    let size = matrix.nrows();
    let (values, vectors) = linalg::eigen(matrix.clone(), true).unwrap();
    let norm = values[0].abs().max(values[size - 1].abs());
    let stretched = Mat::from_fn(size, size, |i, j| vectors[(i, j)] * values[j]);
    let image = linalg::multiply(matrix.as_ref(), vectors.as_ref());
    let overlaps = linalg::multiply(vectors.transpose(), vectors.as_ref());
    assert!((image - stretched).norm_max() <= 1e-14 * norm);
    assert!((overlaps - Mat::<f64>::identity(size, size)).norm_max() < 2e-14);
    assert!(values.is_sorted_by(|a, b| a >= b));
    let (unformed, stop) =
        (Eigen::new(matrix.clone(), false, Stop::default()).unwrap(), Stop::default());
    assert!(values.iter().zip(unformed.values()).all(|(a, b)| (a - b).abs() <= 1e-13 * norm));
    let formed = unformed.vectors(size, stop).unwrap();
    let some = unformed.vectors(size / 3, stop).unwrap();
    assert!((some - formed.subcols(0, size / 3)).norm_max() < 1e-14);
    // A few columns and many take different ways through the reflections.
    for right in [random(size, 2), random(size, 40)] {
        let along = product(formed.transpose(), right.as_ref());
        assert!((unformed.along(right.as_ref(), stop).unwrap() - along).norm_max() < 1e-13);
        let first = right.subrows(0, size - 1);
        let image = product(formed.subcols(0, size - 1), first);
        assert!((unformed.times(first, stop).unwrap() - image).norm_max() < 1e-13);
    }
    values
}

#[test]
fn eigenvalues_are_found_however_they_cluster() {
    let spectra: [fn(f64) -> f64; 7] = [
        |at| 1.0 - 2.0 * at,
        |at| 1e-20_f64.powf(at),
        |at| 1e150 * (5.0 * (1.0 - at)).floor(),
        |at| 1e-150 * (1.0 - 1e-13 * at),
        |at| f64::from(at < 0.1),
        |at| (3.0 * (1.0 - at)).floor() - 1e-8 * at,
        |_| 0.0,
    ];
    for size in [1, 2, 3, 8, 25, 97, 530] {
        let q = linalg::svd(random(size, size), false).unwrap().u;
        for spectrum in spectra {
            let known: Vec<_> = (0..size).map(|i| spectrum(i as f64 / size as f64)).collect();
            let stretched = Mat::from_fn(size, size, |i, j| q[(i, j)] * known[j]);
            let matrix = linalg::multiply(stretched.as_ref(), q.transpose());
            let found = checked_eigenvalues(&linalg::symmetric(matrix.as_ref()));
            assert!(found.iter().zip(&known).all(|(a, b)| (a - b).abs() <= 1e-13 * known[0]));
        }
    }
}

#[test]
fn hard_tridiagonal_matrices_keep_orthogonal_vectors() {
    let tridiagonal = |diagonal: &dyn Fn(usize) -> f64, beside: &dyn Fn(usize) -> f64| {
        Mat::from_fn(210, 210, |i, j| match i.abs_diff(j) {
            0 => diagonal(i),
            1 => beside(i.min(j)),
            _ => 0.0,
        })
    };
    // Wilkinson's matrices have pairs of eigenvalues that agree to fourteen digits. These are glued.
    let wilkinson = |i: usize| (i % 21).abs_diff(10) as f64;
    for glue in [0.0, 1e-14, 1e-8, -1.0] {
        checked_eigenvalues(&tridiagonal(&wilkinson, &|i| if i % 21 == 20 { glue } else { 1.0 }));
    }
    checked_eigenvalues(&tridiagonal(&|i| 0.1_f64.powi(i as i32), &|i| 0.1_f64.powi(i as i32 + 1)));
    let second_differences = checked_eigenvalues(&tridiagonal(&|_| 2.0, &|_| -1.0));
    for (at, value) in second_differences.iter().enumerate() {
        let known = 2.0 + 2.0 * (std::f64::consts::PI * (at + 1) as f64 / 211.0).cos();
        assert!((value - known).abs() < 1e-14);
    }
}

#[test]
fn the_cholesky_factor_gives_the_matrix_back_and_inverts_it() {
    for size in [1, 30, 410] {
        let a = random(2 * size, size);
        let matrix = linalg::multiply(a.transpose(), a.as_ref());
        let lower = linalg::cholesky(matrix.clone()).unwrap();
        assert!((linalg::multiply(lower.as_ref(), lower.transpose()) - &matrix).norm_max() < 1e-11);
        let mut inverse = Mat::identity(size, size);
        linalg::solve_lower(lower.as_ref(), inverse.as_mut());
        linalg::solve_upper(lower.transpose(), inverse.as_mut());
        let identity = linalg::multiply(matrix.as_ref(), inverse.as_ref());
        assert!((identity - Mat::<f64>::identity(size, size)).norm_max() < 1e-12);
        let diagonal = linalg::inverse_diagonal(lower.as_ref(), Stop::default()).unwrap();
        assert!((0..size).all(|i| (diagonal[i] / inverse[(i, i)] - 1.0).abs() < 1e-12));
        let whole = linalg::lower_gram(linalg::invert_lower(lower.as_ref()).as_ref());
        assert!((&whole - &inverse).norm_l2() / inverse.norm_l2() < 1e-13);
        assert!(linalg::cholesky(-matrix).is_none());
    }
}

#[test]
fn sweeps_and_factors_give_the_same_inverses() {
    let (a, right, stop) = (random(90, 130), random(130, 3), Stop::default());
    let matrix = product(a.transpose(), a.as_ref());
    let reduced = Eigen::new(matrix.clone(), true, stop).unwrap().tridiagonal(stop).unwrap();
    let shifts = [0.1, 30.0];
    for (swept, shift) in
        reduced.solve_each(&shifts, right.as_ref(), stop).unwrap().iter().zip(shifts)
    {
        let back = product(matrix.as_ref(), swept.product.as_ref()) + shift * &swept.product;
        assert!((back - &right).norm_max() < 1e-11);
        let factored =
            Shifted::new(&matrix, shift, stop).unwrap().solved(right.clone(), stop).unwrap();
        assert!((&swept.product - factored.product).norm_max() < 1e-10);
        assert!(
            swept.diagonal.iter().zip(factored.diagonal).all(|(a, b)| (a / b - 1.0).abs() < 1e-11)
        );
    }
    assert!(matches!(
        reduced.solve_each(&[-1.0], right.as_ref(), stop),
        Err(Error::IllConditioned)
    ));
}

#[test]
fn solvers_stop_when_told() {
    let flag = AtomicBool::new(true);
    let (stop, mut matrix) = (Stop(Some(&flag)), Mat::identity(4, 4));
    assert!(matches!(linalg::eigen_until(matrix.clone(), true, stop), Err(Error::Interrupted)));
    assert!(matches!(linalg::cholesky_until(matrix.as_mut(), stop), Err(Error::Interrupted)));
}
