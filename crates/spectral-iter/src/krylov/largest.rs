//! The largest σ² of an operator, by Lanczos.

use super::Recurrence;
use crate::{Error, Operator, Result};

/// The residual of the top Ritz pair at which to stop. The value's error is at most this, and is
/// its square over the gap to the next value when that is less.
const TOLERANCE: f64 = 1e-12;
const STEP_LIMIT: usize = 2000;

/// The largest σ² of X, to rounding. It is 0 for a matrix of zeros.
///
/// If very many values crowd the top of the spectrum, it stops after 2,000 steps and is too small
/// by up to about a part in 10⁵.
pub fn largest_eigenvalue(x: &dyn Operator) -> Result<f64> {
    let start: Vec<_> = (1..=x.rows() as u64).map(scatter).collect();
    let mut recurrence = Recurrence::new(x, &start)?;
    let unit = recurrence.alpha;
    if unit == 0.0 {
        return Ok(0.0);
    }
    // BᵀB, which is tridiagonal: each row's diagonal entry, and the entry that links it to the next.
    let (mut rows, mut top) = (Vec::new(), 0.0);
    for step in 1..=STEP_LIMIT {
        let alpha = recurrence.alpha / unit;
        recurrence.step(&[], &[])?;
        let beta = recurrence.beta / unit;
        let link = beta * recurrence.alpha / unit;
        rows.push((alpha * alpha + beta * beta, link));
        if step % (1 + step / 64) == 0 || step == STEP_LIMIT || link <= TOLERANCE * top {
            top = top_eigenvalue(&rows);
            if link * last_component(&rows, top) <= TOLERANCE * top {
                break;
            }
        }
    }
    match top * unit * unit {
        largest if largest.is_normal() => Ok(largest),
        _ => {
            let sigma = format!("{:e}", top.sqrt() * unit);
            Err(Error::setting("the largest singular value", sigma, "between 1e-153 and 1e153"))
        }
    }
}

/// A fixed value in (−½, ½) with no pattern that a design would share: SplitMix64's mixing.
fn scatter(index: u64) -> f64 {
    let mix = |z: u64, shift: u32, factor: u64| (z ^ (z >> shift)).wrapping_mul(factor);
    let z = mix(index.wrapping_mul(0x9e37_79b9_7f4a_7c15), 30, 0xbf58_476d_1ce4_e5b9);
    mix(z, 27, 0x94d0_49bb_1331_11eb) as f64 / u64::MAX as f64 - 0.5
}

/// By bisection: θ is above every eigenvalue of T when θI − T has only positive pivots.
fn top_eigenvalue(rows: &[(f64, f64)]) -> f64 {
    let is_above = |theta: f64| {
        let eliminate = |carried: f64, &(diagonal, link): &(f64, f64)| {
            let pivot = theta - diagonal - carried;
            (pivot > 0.0).then(|| link * link / pivot)
        };
        rows.iter().try_fold(0.0, eliminate).is_some()
    };
    let low = rows.iter().fold(0.0, |largest, row| row.0.max(largest));
    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
        middle if is_above(middle) => (low, middle),
        middle => (middle, high),
    };
    (0..56).fold((low, 3.0 * low), halve).0
}

/// The last entry of the unit eigenvector. Going up from the last row the entries grow, which
/// keeps the recurrence stable.
fn last_component(rows: &[(f64, f64)], theta: f64) -> f64 {
    let (mut entry, mut from_below, mut squares) = (1.0, 0.0, 1.0_f64);
    for pair in rows.windows(2).rev() {
        let (link, diagonal) = (pair[0].1, pair[1].0);
        (entry, from_below) = (((theta - diagonal) * entry - from_below) / link, link * entry);
        squares += entry * entry;
        if squares > 1e100 {
            break;
        }
    }
    squares.sqrt().recip()
}
