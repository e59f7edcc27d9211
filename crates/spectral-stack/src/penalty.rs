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

/// The fit at a penalty, unless rounding defeats it.
type Fitter<'a> = &'a dyn Fn(f64) -> Option<Ridge>;

/// Tries every power of ten that can matter to a kernel matrix of this `trace` and so many `rows`,
/// and steps on from the best.
pub(crate) fn scan(fit: Fitter<'_>, trace: f64, rows: usize) -> Option<Ridge> {
    let (most, least) = (1e2 * trace.max(1e-8), least(rows));
    let penalties = Search::log_spaced(most, least, (most / least).log10().ceil() as usize + 1);
    let fits: Vec<_> = penalties.into_iter().map_while(fit).collect();
    // The error is flat where the fit interpolates, and a descent that began there would stay.
    let lowest = fits.iter().map(|fit| fit.error).fold(f64::INFINITY, f64::min);
    Some(walk(fit, least, fits.into_iter().find(|fit| fit.error <= 1.01 * lowest)?))
}

/// Scans all penalties on a few rows, and follows the best as the rows are multiplied.
pub(crate) fn tune(kernel: &Mat<f64>, training: &Training) -> Option<Ridge> {
    let first = guess(kernel, training)?;
    Some(if training.len() <= SCANNED_ROWS { first } else { descend(kernel, training, first) })
}

/// The fit at the penalty that is best for some of the rows. It factors all the rows only once.
pub(crate) fn guess(kernel: &Mat<f64>, training: &Training) -> Option<Ridge> {
    let size = training.len();
    // What an intercept leaves of the kernel's diagonal, which is the scale of useful penalties.
    let signal =
        (kernel.diagonal().column_vector().sum() - kernel.sum() / size as f64) / size as f64;
    let signal = signal.max(1e-8);
    if size <= SCANNED_ROWS {
        return scan(&|penalty| Ridge::new(kernel, training, penalty), signal * size as f64, size);
    }
    let rows = spaced(size, SCANNED_ROWS.max(size / 4));
    let part = Mat::from_fn(rows.len(), rows.len(), |i, j| kernel[(rows[i], rows[j])]);
    // The error is flat at large penalties too, where few rows may have shown no signal.
    let start =
        tune(&part, &training.select(&rows)).map_or(signal, |fit| fit.penalty.min(10.0 * signal));
    at_least(kernel, training, start)
}

/// The fit at this penalty, or at a larger one if rounding defeats it.
pub(crate) fn at_least(kernel: &Mat<f64>, training: &Training, penalty: f64) -> Option<Ridge> {
    let first = penalty.max(least(training.len()));
    (0..8).find_map(|power| Ridge::new(kernel, training, first * 100f64.powi(power)))
}

/// Steps down, or else up, while the held-out error falls.
pub(crate) fn descend(kernel: &Mat<f64>, training: &Training, start: Ridge) -> Ridge {
    walk(&|penalty| Ridge::new(kernel, training, penalty), least(training.len()), start)
}

fn walk(fit: Fitter<'_>, least: f64, mut best: Ridge) -> Ridge {
    let start = best.penalty;
    for step in [STEP.recip(), STEP] {
        while best.penalty * step >= least
            && let Some(next) = fit(best.penalty * step)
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
