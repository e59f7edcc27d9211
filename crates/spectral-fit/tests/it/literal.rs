//! Seeded problems, and estimators that use no spectrum.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spectral_fit::{Data, Mat, Regression, TargetModel};

pub struct Problem {
    pub x: Mat<f64>,
    pub y: Mat<f64>,
    pub weights: Vec<f64>,
}

/// Uniform noise of variance 1.
pub fn noise(seed: u64, rows: usize, columns: usize) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| 3_f64.sqrt() * rng.random_range(-1.0..1.0))
}

pub fn settings(spec: &str) -> Regression {
    Regression::new(spec.parse().unwrap())
}

pub fn distance(got: &[f64], want: &[f64]) -> f64 {
    assert_eq!(got.len(), want.len());
    let gap: f64 = got.iter().zip(want).map(|(a, b)| (a - b).powi(2)).sum();
    (gap / want.iter().map(|b| b * b).sum::<f64>().max(f64::MIN_POSITIVE)).sqrt()
}

pub fn mse(target: &TargetModel) -> f64 {
    target.score.as_ref().unwrap_or_else(|| panic!("{} has no score", target.filter)).mse
}

impl Problem {
    /// Columns of falling size with a mean of 3, targets of rising noise, and uneven weights.
    pub fn new(seed: u64, rows: usize, features: usize, targets: usize) -> Self {
        let (z, beta, e) = (
            noise(seed, rows, features),
            noise(seed + 100, features, targets),
            noise(seed + 200, rows, targets),
        );
        let x = Mat::from_fn(rows, features, |i, j| 3.0 + z[(i, j)] / (j + 1) as f64);
        let signal = |i, t| (0..features).map(|j| x[(i, j)] * beta[(j, t)]).sum::<f64>();
        let y =
            Mat::from_fn(rows, targets, |i, t| signal(i, t) + 0.3 * (1 + t % 5) as f64 * e[(i, t)]);
        Self { x, y, weights: (0..rows).map(|i| 0.25 + (i * 7 % 5) as f64).collect() }
    }

    pub fn data(&self) -> Data<'_> {
        Data::new(self.x.as_ref(), self.y.as_ref()).unwrap().with_weights(&self.weights).unwrap()
    }

    pub fn fit(&self, settings: Regression) -> TargetModel {
        settings.fit_rows(&self.data()).unwrap().into_targets().swap_remove(0)
    }

    /// The prediction of `row` by weighted ridge on the `training` rows, by Givens rotations.
    pub fn ridge_prediction(
        &self,
        training: &[usize],
        row: usize,
        penalty: f64,
        scale: bool,
    ) -> f64 {
        let p = self.x.ncols();
        let total: f64 = training.iter().map(|&i| self.weights[i]).sum();
        let mean = |value: &dyn Fn(usize) -> f64| {
            training.iter().map(|&i| self.weights[i] * value(i)).sum::<f64>() / total
        };
        let value = |i, j| if j < p { self.x[(i, j)] } else { self.y[(i, 0)] };
        let means: Vec<_> = (0..=p).map(|j| mean(&|i| value(i, j))).collect();
        let unit =
            |j: usize| if scale { mean(&|i| (value(i, j) - means[j]).powi(2)).sqrt() } else { 1.0 };
        let mut r =
            Mat::from_fn(p, p + 1, |i, j| if i == j { penalty.sqrt() * unit(j) } else { 0.0 });
        for &i in training {
            let mut new: Vec<_> =
                (0..=p).map(|j| self.weights[i].sqrt() * (value(i, j) - means[j])).collect();
            for k in 0..p {
                let length = r[(k, k)].hypot(new[k]);
                let (cos, sin) = (r[(k, k)] / length, new[k] / length);
                for j in k..=p {
                    (r[(k, j)], new[j]) =
                        (cos * r[(k, j)] + sin * new[j], cos * new[j] - sin * r[(k, j)]);
                }
            }
        }
        let mut beta = vec![0.0; p];
        for k in (0..p).rev() {
            beta[k] =
                (r[(k, p)] - (k + 1..p).map(|j| r[(k, j)] * beta[j]).sum::<f64>()) / r[(k, k)];
        }
        means[p] + (0..p).map(|j| beta[j] * (self.x[(row, j)] - means[j])).sum::<f64>()
    }

    /// Each row's prediction without its group, and their weighted mean squared error.
    pub fn held_out(
        &self,
        groups: &[u64],
        predict: impl Fn(&[usize], usize) -> f64,
    ) -> (Vec<f64>, f64) {
        let rows = 0..groups.len();
        let others =
            |row: usize| rows.clone().filter(|&i| groups[i] != groups[row]).collect::<Vec<_>>();
        let predicted: Vec<_> = rows.clone().map(|row| predict(&others(row), row)).collect();
        let squares: f64 =
            rows.map(|i| self.weights[i] * (self.y[(i, 0)] - predicted[i]).powi(2)).sum();
        (predicted, squares / self.weights.iter().sum::<f64>())
    }

    /// The prediction of `row` by a whole new fit to the `training` rows.
    pub fn refit_prediction(&self, settings: &Regression, training: &[usize], row: usize) -> f64 {
        let model = settings.fit_rows(&self.data().select(training).unwrap()).unwrap();
        model.predict(self.x.subrows(row, 1)).unwrap()[(0, 0)]
    }
}
