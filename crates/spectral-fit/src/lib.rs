//! Spectral regression with the filter chosen from the data.
//!
//! ```
//! use spectral_fit::{Mat, Regression};
//!
//! let x = Mat::from_fn(60, 4, |i, j| ((i * (j + 3)) % 11) as f64);
//! let y = Mat::from_fn(60, 1, |i, _| x[(i, 0)] - 2.0 * x[(i, 1)] + (i % 2) as f64);
//! let model = Regression::new("pcr".parse()?).fit(x.as_ref(), y.as_ref())?;
//! let target = &model.targets()[0];
//! assert_eq!(target.filter, "pcr:k=4");
//! assert!(target.score.as_ref().is_some_and(|score| score.mse < 0.5));
//! # Ok::<(), spectral_fit::Error>(())
//! ```

mod assessment;
mod auto;
mod caveats;
mod compare;
mod dense;
mod explicit;
mod job;
mod matrix_free;
mod memory;
mod model;
mod regression;
#[doc(hidden)]
pub mod reusable;
#[doc(hidden)]
pub mod ridge_path;
mod rule;
mod sample;
mod tuning;

pub use compare::Comparison;
pub use model::{
    Curve, Diagnostics, HeldOutRows, Intervals, Model, Predictor, Score, TargetModel, Warning,
};
pub use regression::{Progress, Regression};
pub use rule::Rule;
pub use sample::{FoldSummaries, Split};
pub use spectral_core::{
    self, Data, Error, Family, Filter, Mat, MatRef, Result, Rows, Search, Spec, faer,
};
pub use spectral_iter::{Operator, Sparse};
pub use tuning::FoldErrors;

/// Runs the examples of the manual's page on filters.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/filters.md")]
struct FiltersPage;
