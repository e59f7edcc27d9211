//! Cutting known null directions out of the space of rows.

use faer::{Mat, MatMut, MatRef};

use spectral_linalg::{add_product, column, dot, multiply, symmetric_times, vectorised};

/// Centring leaves X no component along √w, and projecting leaves it none along the fixed columns.
/// These reflections turn those directions into the first axes, where they can be cut off exactly
/// instead of being told from rounding by their size.
#[derive(Clone, Debug)]
pub(super) struct Deflation {
    /// Reflection k is I − vvᵀ on the rows from k on.
    normals: Vec<Vec<f64>>,
    /// The largest leverage of any row in those directions.
    pub most_leverage: f64,
}

impl Deflation {
    /// For rows with these `weights`, and the orthonormal `fixed` columns.
    pub fn new(weights: &[f64], centred: bool, fixed: MatRef<'_, f64>) -> Self {
        let (total, first) = (weights.iter().sum::<f64>(), usize::from(centred));
        let mut null = Mat::from_fn(weights.len(), first + fixed.ncols(), |i, j| {
            if j < first { (weights[i] / total).sqrt() } else { fixed[(i, j - first)] }
        });
        let most_leverage = null.row_iter().map(|row| row.squared_norm_l2()).fold(0.0, f64::max);
        let mut normals = Vec::new();
        for k in 0..null.ncols() {
            let mut normal = null.col_as_slice(k)[k..].to_vec();
            normal[0] += 1.0_f64.copysign(normal[0]);
            let length = normal[0].abs().sqrt();
            normal.iter_mut().for_each(|value| *value /= length);
            reflect(&normal, null.get_mut(k.., k + 1..));
            normals.push(normal);
        }
        Self { normals, most_leverage }
    }

    /// Reflects the rows of `matrix`, and returns those that are not cut off.
    pub fn shrink<'m>(&self, mut matrix: MatMut<'m, f64>) -> MatMut<'m, f64> {
        for normal in &self.normals {
            reflect(normal, matrix.as_mut());
            matrix = matrix.get_mut(1.., ..);
        }
        matrix
    }

    /// The lower triangle of a symmetric matrix, with its rows and its columns shrunk in place.
    pub fn shrink_symmetric(&self, mut lower: Mat<f64>) -> Mat<f64> {
        for v in &self.normals {
            // The two reflections subtract vwᵀ + wvᵀ.
            let mut w = symmetric_times(&lower, v);
            let half = dot(&w, v) / 2.0;
            w.iter_mut().zip(v).for_each(|(w, v)| *w -= half * v);
            let mut shrunk = vec![0.0; v.len()];
            for j in 1..v.len() {
                let entries = lower.col_as_slice(j)[j..].iter().zip(v[j..].iter().zip(&w[j..]));
                let (at_v, at_w) = (v[j], w[j]);
                vectorised(
                    #[inline(always)]
                    || {
                        let pairs = shrunk[j..].iter_mut().zip(entries);
                        pairs.for_each(|(out, (entry, (v, w)))| *out = entry - v * at_w - w * at_v);
                    },
                );
                lower.col_as_slice_mut(j - 1)[j - 1..v.len() - 1].copy_from_slice(&shrunk[j..]);
            }
            lower.truncate(v.len() - 1, v.len() - 1);
        }
        lower
    }

    /// The same `vectors`, with a value for every row again.
    pub fn restore(&self, mut vectors: Mat<f64>) -> Mat<f64> {
        let cut = self.normals.len();
        vectors.resize_with(vectors.nrows() + cut, vectors.ncols(), |_, _| 0.0);
        for at in 0..vectors.ncols() {
            let vector = vectors.col_as_slice_mut(at);
            vector.rotate_right(cut);
            for (k, v) in self.normals.iter().enumerate().rev() {
                let along = dot(v, &vector[k..]);
                vector[k..].iter_mut().zip(v).for_each(|(x, v)| *x -= along * v);
            }
        }
        vectors
    }
}

/// Multiplies `matrix` by I − vvᵀ.
pub(super) fn reflect(normal: &[f64], matrix: MatMut<'_, f64>) {
    let along = multiply(column(normal).transpose(), matrix.as_ref());
    add_product(matrix, column(normal), along.as_ref(), -1.0);
}
