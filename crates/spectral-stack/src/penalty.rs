//! The penalty of least held-out error, from as few factorisations of all the rows as can be.

use spectral_core::{Mat, Search};

use crate::ridge::Ridge;
use crate::training::{Training, spaced};

/// The whole range is scanned on at most this many rows.
const SCANNED_ROWS: usize = 130;
/// The factor between neighbouring penalties of a descent.
const STEP: f64 = 3.0;
/// A descent stops when a step gains less than this share of the error.
const FLAT: f64 = 1e-3;

/// The least penalty that stands clear of the rounding in a kernel matrix of entries near 1.
pub(crate) fn least(rows: usize) -> f64 {
    2e-13 * rows as f64
}

/// Scans all penalties on a few rows, and follows the best as the rows are multiplied.
pub(crate) fn tune(kernel: &Mat<f64>, training: &Training) -> Option<Ridge> {
    let size = training.len();
    // What an intercept leaves of the kernel's diagonal, which is the scale of useful penalties.
    let signal =
        (kernel.diagonal().column_vector().sum() - kernel.sum() / size as f64) / size as f64;
    let signal = signal.max(1e-8);
    if size <= SCANNED_ROWS {
        let (most, least) = (1e2 * signal * size as f64, least(size));
        let penalties = Search::log_spaced(most, least, (most / least).log10().ceil() as usize + 1);
        let fits: Vec<_> =
            penalties.iter().map_while(|&at| Ridge::new(kernel, training, at)).collect();
        // The error is flat where the fit interpolates, and a descent that began there would stay.
        let lowest = fits.iter().map(|fit| fit.error).fold(f64::INFINITY, f64::min);
        let start = fits.into_iter().find(|fit| fit.error <= 1.01 * lowest)?;
        return Some(descend(kernel, training, start));
    }
    let rows = spaced(size, SCANNED_ROWS.max(size / 4));
    let part = Mat::from_fn(rows.len(), rows.len(), |i, j| kernel[(rows[i], rows[j])]);
    // The error is flat at large penalties too, where few rows may have shown no signal.
    let start =
        tune(&part, &training.select(&rows)).map_or(signal, |fit| fit.penalty.min(10.0 * signal));
    Some(descend(kernel, training, at_least(kernel, training, start)?))
}

/// The fit at this penalty, or at a larger one if rounding defeats it.
pub(crate) fn at_least(kernel: &Mat<f64>, training: &Training, penalty: f64) -> Option<Ridge> {
    let first = penalty.max(least(training.len()));
    (0..8).find_map(|power| Ridge::new(kernel, training, first * 100f64.powi(power)))
}

/// Steps down, or else up, while the held-out error falls.
pub(crate) fn descend(kernel: &Mat<f64>, training: &Training, mut best: Ridge) -> Ridge {
    let start = best.penalty;
    for step in [STEP.recip(), STEP] {
        while best.penalty * step >= least(training.len())
            && let Some(next) = Ridge::new(kernel, training, best.penalty * step)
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
