//! Solves with a triangular matrix on the right, which the Cholesky factor and its inverse share.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};

use super::{add_product, vectorised};

/// Up to so many columns are solved by substitution, and more by halves and a product.
const WIDEST: usize = 48;

/// The rows that are solved side by side, in registers.
const ROWS: usize = 32;

/// Replaces `x`, whose columns are contiguous, by `x lower⁻ᵀ`.
pub(super) fn solve_right(lower: MatRef<'_, f64>, mut x: MatMut<'_, f64>) {
    let width = x.ncols();
    if width > WIDEST {
        let half = (width / 2).next_multiple_of(8);
        let ((first, _, corner, second), (mut left, mut right)) =
            (lower.split_at(half, half), x.split_at_col_mut(half));
        solve_right(first, left.rb_mut());
        add_product(right.rb_mut(), left.rb(), corner.transpose(), -1.0);
        return solve_right(second, right);
    }
    let mut factors = vec![0.0; width * (width + 1) / 2];
    for k in 0..width {
        for (j, &entry) in (k..).zip(lower.get(k.., k).iter()) {
            factors[j * (j + 1) / 2 + k] = if j == k { entry.recip() } else { -entry };
        }
    }
    let mut solved = [[0.0; ROWS]; WIDEST];
    for first in (0..x.nrows()).step_by(ROWS) {
        let count = ROWS.min(x.nrows() - first);
        let mut x = x.rb_mut().subrows_mut(first, count).try_as_col_major_mut().expect("it is so");
        vectorised(
            #[inline(always)]
            || {
                for j in 0..width {
                    let (own, factors) =
                        (x.rb_mut().col_mut(j).as_slice_mut(), &factors[j * (j + 1) / 2..][..=j]);
                    solved[j][..count].copy_from_slice(own);
                    let mut sums = solved[j];
                    for (earlier, factor) in solved[..j].iter().zip(factors) {
                        for lane in 0..ROWS {
                            sums[lane] = earlier[lane].mul_add(*factor, sums[lane]);
                        }
                    }
                    let inverse = factors[j];
                    for lane in 0..ROWS {
                        solved[j][lane] = sums[lane] * inverse;
                    }
                    own.copy_from_slice(&solved[j][..count]);
                }
            },
        );
    }
}
