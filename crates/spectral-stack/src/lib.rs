//! A mix of kernel ridge regressions, with nothing to tune.
//!
//! Members differ in how they see the columns, in their kernel, and in whether they learn a scale
//! for each column. Each has a residual for every row from a fit that did not see it, and the mix
//! is the weighted mean of members that makes those residuals least.
//!
//! ```
//! use spectral_core::{Data, Mat};
//! use spectral_stack::Stacking;
//!
//! let x = Mat::from_fn(90, 2, |i, j| ((i * (7 + 4 * j)) % 31) as f64 / 5.0);
//! let y = Mat::from_fn(90, 1, |i, _| x[(i, 0)].sin());
//! let (stack, _held_out) = Stacking::new().fit(&Data::new(x.as_ref(), y.as_ref())?, &|_, _| Ok(()))?;
//! assert!((stack.predict(Mat::full(1, 2, 2.1).as_ref())?[(0, 0)] - 2.1_f64.sin()).abs() < 0.05);
//! # Ok::<(), spectral_core::Error>(())
//! ```

mod curvature;
mod derivatives;
mod learnt;
mod linear;
mod member;
mod mix;
mod penalty;
mod recipe;
mod relevance;
mod ridge;
mod shape;
mod stack;
mod stacking;
mod training;
mod view;
mod warp;

pub use learnt::LearntKernel;
pub use stack::Stack;
pub use stacking::{HeldOut, Stacking};
