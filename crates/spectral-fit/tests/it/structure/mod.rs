//! Fixed columns, bands, smoothness and delays against the normal equations, solved as they stand.

mod bands;
mod delays;
mod fixed;
mod inverse;
mod smooth;
mod variance;

use spectral_fit::{Data, FoldSummaries, Mat, Model, Regression, Sparse, TargetModel};

use crate::literal::{Problem, noise};

/// Tall and wide.
const SHAPES: [(usize, usize); 2] = [(48, 9), (24, 40)];

/// A column of 0 and 1, one of ages, and markers. The first two have large effects.
fn herd(seed: u64, rows: usize, features: usize) -> Problem {
    let (z, beta, e) =
        (noise(seed, rows, features), noise(seed + 1, features, 2), noise(seed + 2, rows, 2));
    let x = Mat::from_fn(rows, features, |i, j| match j {
        0 => (i % 2) as f64,
        1 => 50.0 + 9.0 * z[(i, 1)],
        _ => (1.0 + 0.8 * z[(i, j)]).round().max(0.0),
    });
    let effect =
        |j, t| [6.0, 0.2].get(j).copied().unwrap_or(1.5 * beta[(j, t)] / (features as f64).sqrt());
    let y = Mat::from_fn(rows, 2, |i, t| {
        e[(i, t)] + (0..features).map(|j| x[(i, j)] * effect(j, t)).sum::<f64>()
    });
    Problem { x, y, weights: (0..rows).map(|i| 0.4 + 0.3 * (i * 7 % 5) as f64).collect() }
}

/// The inverse of a positive definite matrix by Gauss–Jordan, and the log of its determinant.
fn invert(mut a: Mat<f64>) -> (Mat<f64>, f64) {
    let (size, mut log_determinant) = (a.nrows(), 0.0);
    for k in 0..size {
        let pivot = std::mem::replace(&mut a[(k, k)], 1.0);
        log_determinant += pivot.ln();
        a.col_as_slice_mut(k).iter_mut().for_each(|value| *value /= -pivot);
        a[(k, k)] = pivot.recip();
        let column = a.col_as_slice(k).to_vec();
        for j in (0..size).filter(|&j| j != k) {
            let factor = std::mem::take(&mut a[(k, j)]);
            a.col_as_slice_mut(j)
                .iter_mut()
                .zip(&column)
                .for_each(|(value, by)| *value += factor * by);
        }
    }
    (a, log_determinant)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn quadratic(matrix: &Mat<f64>, v: &[f64]) -> f64 {
    (0..v.len()).map(|j| v[j] * dot(matrix.col_as_slice(j), v)).sum()
}

/// A 1, and then a row of `x`.
fn with_one(x: &Mat<f64>, row: usize) -> Vec<f64> {
    [1.0].into_iter().chain(x.row(row).iter().copied()).collect()
}

/// The intercept and the coefficients that minimise Σ w e² + βᵀPβ, and the inverse normal matrix.
fn penalised(
    problem: &Problem,
    (rows, target): (&[usize], usize),
    penalty: impl Fn(usize, usize) -> f64,
) -> (Vec<f64>, Mat<f64>) {
    let size = problem.x.ncols() + 1;
    let mut normal =
        Mat::from_fn(size, size, |i, j| if i * j > 0 { penalty(i - 1, j - 1) } else { 0.0 });
    let mut right = vec![0.0; size];
    for &row in rows {
        let (a, weight) = (with_one(&problem.x, row), problem.weights[row]);
        for j in 0..size {
            right[j] += weight * a[j] * problem.y[(row, target)];
            normal
                .col_as_slice_mut(j)
                .iter_mut()
                .zip(&a)
                .for_each(|(sum, x)| *sum += weight * a[j] * x);
        }
    }
    let inverse = invert(normal).0;
    ((0..size).map(|j| dot(inverse.col_as_slice(j), &right)).collect(), inverse)
}

/// Ridge's penalty on all but the first two columns, which have these `spreads` if they are scaled.
fn two_free(penalty: f64, spreads: Option<&[f64]>) -> impl Fn(usize, usize) -> f64 {
    move |i, j| {
        if i == j && i >= 2 { penalty * spreads.map_or(1.0, |all| all[i].powi(2)) } else { 0.0 }
    }
}

fn all_rows(problem: &Problem) -> Vec<usize> {
    (0..problem.x.nrows()).collect()
}

/// Each column's weighted mean and standard deviation over some rows.
fn moments(problem: &Problem, rows: &[usize]) -> (Vec<f64>, Vec<f64>) {
    let total: f64 = rows.iter().map(|&i| problem.weights[i]).sum();
    let mean = |value: &dyn Fn(usize) -> f64| {
        rows.iter().map(|&i| problem.weights[i] * value(i)).sum::<f64>() / total
    };
    let one = |j: usize| {
        let centre = mean(&|i| problem.x[(i, j)]);
        (centre, mean(&|i| (problem.x[(i, j)] - centre).powi(2)).sqrt())
    };
    (0..problem.x.ncols()).map(one).unzip()
}

fn linear(target: &TargetModel) -> Vec<f64> {
    [&[target.intercept][..], &target.coefficients].concat()
}

fn sparse(x: &Mat<f64>) -> Sparse {
    let places = (0..x.nrows()).flat_map(|i| (0..x.ncols()).map(move |j| (i, j)));
    let triplets: Vec<_> =
        places.map(|(i, j)| (i, j, x[(i, j)])).filter(|one| one.2 != 0.0).collect();
    Sparse::from_triplets(x.nrows(), x.ncols(), &triplets).unwrap()
}

/// A fit from the merged summaries of three pieces.
fn in_pieces(settings: &Regression, data: &Data<'_>) -> spectral_fit::Result<Model> {
    let (step, mut merged) = (data.len().div_ceil(3), None::<FoldSummaries>);
    for first in (0..data.len()).step_by(step) {
        let piece =
            settings.summarise(&data.filter(|row| (first..first + step).contains(&row)), first)?;
        match &mut merged {
            Some(merged) => merged.merge(&piece)?,
            None => merged = Some(piece),
        }
    }
    settings.fit_summaries(&merged.unwrap())
}

#[track_caller]
fn assert_near(got: f64, want: f64, tolerance: f64) {
    assert!((got - want).abs() <= tolerance * want.abs(), "{got} is not {want}");
}

#[track_caller]
fn assert_refused(outcome: spectral_fit::Result<Model>, words: &[&str]) {
    let message = outcome.map(drop).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
