//! Products with Vⱼ, the derivative of the kernel matrix in the logarithm of column j's scale.
//!
//! Its entries are −Sᵢₖ|xᵢⱼ − xₖⱼ|^q, with q = 1 on the city-block distance and otherwise 2.
//! It is never formed.

use super::Derivatives;
use rayon::prelude::*;
use spectral_core::Mat;
use spectral_linalg::vectorised;

/// The sums of so many columns of two rows stay in registers while the other rows go by.
const COLUMNS: usize = 8;

type Lanes = [f64; COLUMNS];

/// The derivatives of a kernel of the rows of `x`, in the logarithms of its columns' scales. `slopes` is
/// S before rows are multiplied by the `roots` of their weights.
pub fn scale_derivatives(
    is_city_block: bool,
    x: &Mat<f64>,
    slopes: &Mat<f64>,
    precision: &Mat<f64>,
    alpha: &[f64],
    roots: &[f64],
) -> Derivatives {
    let (size, count) = x.shape();
    let pack = |first| -> Vec<Lanes> {
        (0..size).map(|i| std::array::from_fn(|j| x[(i, (count - 1).min(first + j))])).collect()
    };
    let packs: Vec<_> = (0..count).step_by(COLUMNS).map(pack).collect();
    let of_pair = |factors: &mut Vec<[[f64; 2]; 2]>, first: usize| {
        let rows = [first, (first + 1).min(size - 1)];
        for (at, i) in rows.into_iter().enumerate() {
            // Both matrices are symmetric, so a column stands for the row.
            let own = slopes.col_as_slice(i).iter().zip(precision.col_as_slice(i));
            for ((out, (slope, p)), (root, alpha)) in
                factors.iter_mut().zip(own).zip(roots.iter().zip(alpha))
            {
                let slope = -slope * root * roots[i];
                out[at] = [slope * alpha, slope * p];
            }
        }
        let of_pack = |pack: &Vec<Lanes>| match is_city_block {
            true => sums(rows.map(|i| pack[i]), pack, factors, f64::abs),
            false => sums(rows.map(|i| pack[i]), pack, factors, |gap| gap * gap),
        };
        packs.iter().map(of_pack).collect::<Vec<_>>()
    };
    let firsts = (0..size).into_par_iter().step_by(2).with_min_len(16);
    let pairs: Vec<_> = firsts.map_init(|| vec![[[0.0; 2]; 2]; size], of_pair).collect();
    let sum = |i: usize, j: usize, kind: usize| pairs[i / 2][j / COLUMNS][i % 2][kind][j % COLUMNS];
    Derivatives {
        pushed: Mat::from_fn(size, count, |i, j| sum(i, j, 0)),
        traces: (0..count).map(|j| (0..size).map(|i| sum(i, j, 1)).sum()).collect(),
    }
}

/// For each row and column of `own`, two sums over `all` rows of a factor times `size(difference)`.
#[inline(always)]
fn sums(
    own: [Lanes; 2],
    all: &[Lanes],
    factors: &[[[f64; 2]; 2]],
    size: impl Fn(f64) -> f64,
) -> [[Lanes; 2]; 2] {
    vectorised(
        #[inline(always)]
        || {
            let ([upper, lower], mut sums) = (own, [[[0.0; COLUMNS]; 2]; 2]);
            for (other, &[[a, b], [c, d]]) in all.iter().zip(factors) {
                for j in 0..COLUMNS {
                    let (first, second) = (size(upper[j] - other[j]), size(lower[j] - other[j]));
                    sums[0][0][j] = first.mul_add(a, sums[0][0][j]);
                    sums[0][1][j] = first.mul_add(b, sums[0][1][j]);
                    sums[1][0][j] = second.mul_add(c, sums[1][0][j]);
                    sums[1][1][j] = second.mul_add(d, sums[1][1][j]);
                }
            }
            // The caller gets a copy, so the sums themselves need no place in memory.
            std::hint::black_box(sums)
        },
    )
}
