//! Refusing work that won't fit in the memory allowed, before it starts.

use spectral_core::{Error, Result, Shape};

use crate::Regression;

/// Square matrices that an eigensolver or an SVD holds at once, the result included.
const SOLVER_SQUARES: f64 = 6.0;

fn size(bytes: f64) -> String {
    match bytes {
        ..1e6 => format!("{:.1} kB", bytes / 1e3),
        ..1e9 => format!("{:.1} MB", bytes / 1e6),
        _ => format!("{:.1} GB", bytes / 1e9),
    }
}

/// Refuses work that holds so many `numbers` at once.
pub(crate) fn check(settings: &Regression, numbers: f64, what: &str, instead: &str) -> Result<()> {
    match settings.max_memory {
        Some(allowed) if 8.0 * numbers > allowed as f64 => Err(Error::Unsuitable(format!(
            "{what} needs about {} of memory beside the data, but only {} is allowed; allow more, or {instead}",
            size(8.0 * numbers),
            size(allowed as f64)
        ))),
        _ => Ok(()),
    }
}

/// The numbers that decompositions of this size hold, when some `folds` run side by side.
fn solver(size: usize, targets: usize, folds: usize) -> f64 {
    let side_by_side = folds.clamp(1, rayon::current_num_threads()) as f64;
    side_by_side * size as f64 * (SOLVER_SQUARES * size as f64 + 3.0 * targets as f64)
}

/// The numbers in a summary of each fold, with its decomposition and its held-out form.
fn summaries(features: usize, targets: usize, folds: usize) -> f64 {
    3.0 * folds as f64 * features as f64 * (features + targets) as f64
        + solver(features, targets, folds)
}

pub(crate) fn check_summaries(
    settings: &Regression,
    features: usize,
    targets: usize,
    folds: usize,
) -> Result<()> {
    let (what, instead) = match folds {
        1 => (format!("summarising {features} features"), "use fewer features"),
        _ => (
            format!("summarising {features} features in {folds} folds"),
            "use fewer features, fewer folds or the rule gcv",
        ),
    };
    let instead = format!("{instead}, or sparse input with lanczos-wiener");
    check(settings, summaries(features, targets, folds), &what, &instead)
}

/// For rows that are streamed. Wide data takes less to hold than to summarise, so the refusal
/// gives that size.
pub(crate) fn check_stream(settings: &Regression, shape: Shape, folds: usize) -> Result<()> {
    let Shape { rows, features, targets, .. } = shape;
    let held = rows as f64 * (features + targets) as f64 * 4.0 / 3.0
        + solver(rows.min(features), targets, 10);
    check_summaries(settings, features, targets, folds).map_err(|refusal| {
        match held < summaries(features, targets, folds) {
            true => Error::Unsuitable(format!(
                "{rows} rows of {features} features are too wide to stream; allow about {} of memory to hold and fit them, or use fewer features",
                size(8.0 * held)
            )),
            false => refusal,
        }
    })
}

/// For decomposing rows that are in memory.
pub(crate) fn check_dense(settings: &Regression, shape: Shape, folds: usize) -> Result<()> {
    let numbers = solver(shape.rows.min(shape.features), shape.targets, folds);
    let what = format!("decomposing {} rows of {} features", shape.rows, shape.features);
    check(settings, numbers, &what, "use the filter lanczos-wiener")
}
