//! Methods built on the Golub–Kahan recurrence
//!
//! ```text
//! β₁u₁ = y,    αₖvₖ = Xᵀuₖ − βₖvₖ₋₁,    βₖ₊₁uₖ₊₁ = Xvₖ − αₖuₖ
//! ```
//!
//! After k steps XV = UB, where B is (k + 1)×k with the α on its diagonal and the β below.

mod bidiagonal;
mod largest;
mod normal;
mod ridge;

pub use bidiagonal::{Bidiagonalisation, pls_path};
pub use largest::largest_eigenvalue;
pub use normal::NormalPath;
use rayon::prelude::*;
pub use ridge::{RidgePath, RidgeSolver, Solve};

use crate::vector::{add, check_response, dot, normalise};
use crate::{Operator, Result};

/// Least squares is solved once ‖Xᵀr‖ is this small beside ‖X‖‖r‖. What remains is rounding, and
/// further steps would follow it into the null space of X.
pub(crate) const NEGLIGIBLE: f64 = 64.0 * f64::EPSILON;

/// What a message calls a vector that came from the operator.
pub(crate) const PRODUCT: &str = "a product with X";

/// The newest vectors of the recurrence and their lengths before scaling.
struct Recurrence<'a> {
    x: &'a dyn Operator,
    u: Vec<f64>,
    v: Vec<f64>,
    spare: (Vec<f64>, Vec<f64>),
    alpha: f64,
    beta: f64,
    /// The largest entry of B, which soon comes within a factor of two of ‖X‖.
    size: f64,
}

impl<'a> Recurrence<'a> {
    /// Finds β₁, u₁, α₁ and v₁.
    fn new(x: &'a dyn Operator, y: &[f64]) -> Result<Self> {
        check_response(x, y)?;
        let (mut u, v) = (y.to_vec(), vec![0.0; x.columns()]);
        let beta = normalise("y", &mut u)?;
        let spare = (u.clone(), v.clone());
        let mut own = Self { x, u, v, spare, alpha: 0.0, beta, size: 0.0 };
        own.next_right(&[])?;
        Ok(own)
    }

    /// Finds the next β and u, and then α and v, orthogonal to the `left` and `right` vectors.
    fn step(&mut self, left: &[Vec<f64>], right: &[Vec<f64>]) -> Result<()> {
        self.x.apply(&self.v, &mut self.spare.0)?;
        add(&mut self.spare.0, -self.alpha, &self.u);
        std::mem::swap(&mut self.u, &mut self.spare.0);
        self.beta = orthonormalise(&mut self.u, left)?;
        self.size = self.size.max(self.beta);
        self.next_right(right)
    }

    fn next_right(&mut self, right: &[Vec<f64>]) -> Result<()> {
        self.x.apply_transpose(&self.u, &mut self.spare.1)?;
        add(&mut self.spare.1, -self.beta, &self.v);
        std::mem::swap(&mut self.v, &mut self.spare.1);
        self.alpha = orthonormalise(&mut self.v, right)?;
        self.size = self.size.max(self.alpha);
        Ok(())
    }
}

/// Makes `vector` a unit vector orthogonal to `basis`, and returns the length of that part of it.
fn orthonormalise(vector: &mut [f64], basis: &[Vec<f64>]) -> Result<f64> {
    let mut length = normalise(PRODUCT, vector)?;
    if basis.is_empty() {
        return Ok(length);
    }
    // A pass that cancels much of the vector leaves its own rounding behind, so it is repeated.
    for _ in 0..3 {
        remove(vector, basis);
        let kept = normalise(PRODUCT, vector)?;
        length *= kept;
        if kept > 0.7 {
            return Ok(length);
        }
    }
    vector.fill(0.0);
    Ok(0.0)
}

/// One pass of Gram–Schmidt, threaded for long vectors.
fn remove(vector: &mut [f64], basis: &[Vec<f64>]) {
    const PIECE: usize = 1 << 12;
    if vector.len() < 8 * PIECE {
        return basis.iter().for_each(|other| add(vector, -dot(vector, other), other));
    }
    let overlaps: Vec<_> = basis.par_iter().map(|other| dot(vector, other)).collect();
    vector.par_chunks_mut(PIECE).enumerate().for_each(|(index, piece)| {
        for (other, overlap) in basis.iter().zip(&overlaps) {
            add(piece, -overlap, &other[index * PIECE..]);
        }
    });
}

/// The QR factorisation of B by plane rotations, one column at a time (Paige and Saunders 1982).
#[derive(Clone, Copy)]
struct Rotations {
    /// The diagonal entry that is still to be rotated. Its size is ‖Xᵀr‖/‖r‖.
    pivot: f64,
    /// What is left of the right-hand side, for ‖y‖ = 1. Its size is ‖r‖.
    residual: f64,
}

/// One step of least squares: β += `advance` · w, and then w ← v − `carry` · w.
#[derive(Clone, Copy)]
struct Update {
    advance: f64,
    carry: f64,
}

impl Rotations {
    fn new(alpha: f64) -> Self {
        Self { pivot: alpha, residual: 1.0 }
    }

    /// Takes in the next β and α.
    fn step(&mut self, beta: f64, alpha: f64) -> Update {
        let diagonal = self.pivot.hypot(beta);
        let (cos, sin) = (self.pivot / diagonal, beta / diagonal);
        let update =
            Update { advance: cos * self.residual / diagonal, carry: sin * alpha / diagonal };
        *self = Self { pivot: -cos * alpha, residual: sin * self.residual };
        update
    }

    /// Whether only rounding is left to fit, where ‖X‖ is about `size`.
    fn is_solved(self, size: f64) -> bool {
        self.pivot.abs() <= NEGLIGIBLE * size || self.residual.abs() <= f64::EPSILON
    }
}
