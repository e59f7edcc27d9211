//! The penalty of least held-out error, from as few factorisations of all the rows as can be.

use spectral_core::{Mat, Search};
use spectral_risk::mixed::{KernelRidge, Observations};

use super::spaced;

/// The whole range is scanned on at most this many rows.
const SCANNED_ROWS: usize = 130;
/// Of more rows, half choose the penalty. The best one hardly moves with their number, and each
/// factorisation of the half takes an eighth of the time.
const DESCENDED_ROWS: usize = 1500;
/// The factor between neighbouring penalties of a descent.
const STEP: f64 = 3.0;
/// A descent stops when a step gains less than this share of the error.
const FLAT: f64 = 1e-3;

/// The least penalty that stands clear of the rounding in a kernel matrix of entries near 1.
fn least(rows: usize) -> f64 {
    2e-13 * rows as f64
}

/// Tries every power of ten that can matter to a kernel matrix of this `trace`,
/// and steps on from the best.
fn scan(kernel: &Mat<f64>, training: &Observations, trace: f64) -> Option<KernelRidge> {
    let fit = |penalty| KernelRidge::new(kernel, training, penalty);
    let (most, least) = (1e2 * trace.max(1e-8), least(training.rows()));
    let penalties = Search::log_spaced(most, least, (most / least).log10().ceil() as usize + 1);
    let fits: Vec<_> = penalties.into_iter().map_while(fit).collect();
    // The error is flat where the fit interpolates, and a descent that began there would stay.
    let lowest = fits.iter().map(|fit| fit.error).fold(f64::INFINITY, f64::min);
    Some(descend(kernel, training, fits.into_iter().find(|fit| fit.error <= 1.01 * lowest)?))
}

/// Scans all penalties on a few rows, and follows the best as the rows are multiplied.
pub(crate) fn tune(kernel: &Mat<f64>, training: &Observations) -> Option<KernelRidge> {
    let first = guess(kernel, training)?;
    // Half of the rows of a group would leave it smaller than it is.
    let (size, has_groups) = (training.rows(), training.group_count() < training.rows());
    let descends = size > SCANNED_ROWS && (size <= DESCENDED_ROWS || has_groups);
    Some(if descends { descend(kernel, training, first) } else { first })
}

/// The fit at the penalty that is best for some of the rows. It factors all the rows only once.
pub(crate) fn guess(kernel: &Mat<f64>, training: &Observations) -> Option<KernelRidge> {
    let size = training.rows();
    // What an intercept leaves of the kernel's diagonal, which is the scale of useful penalties.
    let signal =
        (kernel.diagonal().column_vector().sum() - kernel.sum() / size as f64) / size as f64;
    let signal = signal.max(1e-8);
    if size <= SCANNED_ROWS {
        return scan(kernel, training, signal * size as f64);
    }
    let rows = spaced(size, SCANNED_ROWS.max(size / if size > DESCENDED_ROWS { 2 } else { 4 }));
    let part = Mat::from_fn(rows.len(), rows.len(), |i, j| kernel[(rows[i], rows[j])]);
    // The error is flat at large penalties too, where few rows may have shown no signal.
    let start =
        tune(&part, &training.select(&rows)).map_or(signal, |fit| fit.penalty.min(10.0 * signal));
    at_least(kernel, training, start, 0)
}

/// The fit at this penalty, or at a larger one if rounding defeats it, with the residuals from row `first`.
pub(crate) fn at_least(
    kernel: &Mat<f64>,
    training: &Observations,
    penalty: f64,
    first: usize,
) -> Option<KernelRidge> {
    let start = penalty.max(least(training.rows()));
    (0..8).find_map(|power| {
        KernelRidge::tested_from(kernel, training, start * 100f64.powi(power), first)
    })
}

/// Steps down, or else up, while the held-out error falls.
pub(crate) fn descend(
    kernel: &Mat<f64>,
    training: &Observations,
    mut best: KernelRidge,
) -> KernelRidge {
    let start = best.penalty;
    for step in [STEP.recip(), STEP] {
        while best.penalty * step >= least(training.rows())
            && let Some(next) = KernelRidge::new(kernel, training, best.penalty * step)
            && next.error < best.error
        {
            let is_flat = next.error > (1.0 - FLAT) * best.error;
            best = next;
            if is_flat {
                break;
            }
        }
        if best.penalty != start {
            break;
        }
    }
    best
}
