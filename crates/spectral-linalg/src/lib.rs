#![doc = include_str!("../README.md")]

mod bytes;
mod cholesky;
mod eigen;
mod error;
mod inverse;
mod packed;
mod product;
mod scaling;
mod shifted;
mod shorts;
mod solve;
mod stop;
mod strips;
mod svd;
mod triangular;
mod tridiagonal;
mod vector;

pub use bytes::ByteMatrix;
pub use cholesky::{cholesky, cholesky_until, solve_lower, solve_upper};
pub use eigen::{Eigen, eigen, eigen_until, eigenvalues, secular_roots};
pub use error::{Error, Result};
pub use faer::{self, Mat, MatMut, MatRef};
pub use inverse::{inverse_diagonal, invert_lower, lower_gram};
pub use product::{
    add_gram, add_product, add_product_threaded, mirror, multiply, multiply_into, multiply_single,
    multiply_threaded, symmetric,
};
pub use scaling::{centre_products, scale_rows};
pub use shifted::{Shifted, Solved, largest_eigenvalue};
pub use shorts::ShortMatrix;
pub use solve::{inverse_factor, solve, symmetric_times, times};
pub use stop::Stop;
pub use svd::{Svd, svd};
pub use tridiagonal::Tridiagonal;
pub use vector::{ROUNDER, column, column_slice, dot, prefetch, sum_pairs, vectorised};

/// The cell's value, made first if it has none. `OnceLock::get_or_init` would deadlock if a thread
/// that waits inside `make`, as in a threaded product, took up another task that wants the same cell.
pub fn cached<T, E>(
    cell: &std::sync::OnceLock<T>,
    make: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// Runs both pieces of work, at once if `threaded`.
fn join<A: Send, B: Send>(
    threaded: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if threaded { rayon::join(first, second) } else { (first(), second()) }
}
