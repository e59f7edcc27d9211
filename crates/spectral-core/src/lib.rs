//! Decomposes a design matrix once, and solves any regularised least-squares problem from that.
//!
//! With X = UΣVᵀ and c = Uᵀy, a filter g gives the coefficients Σ g(σᵢ²) (cᵢ/σᵢ) vᵢ. Least
//! squares, ridge, principal-component regression and early-stopped gradient descent differ only
//! in g, so one [`Decomposition`] serves them all.
//!
//! ```
//! use spectral_core::filter::{GradientFlow, Ridge};
//! use spectral_core::{Decomposition, Mat};
//!
//! let x = Mat::from_fn(50, 3, |i, j| ((i * (j + 2)) % 7) as f64);
//! let y = Mat::from_fn(50, 1, |i, _| 2.0 * x[(i, 0)] - x[(i, 2)]);
//! let problem = Decomposition::new(x.as_ref(), y.as_ref())?;
//! let ridge = problem.coefficients(&Ridge::new(1e-9)?)?;
//! let stopped = problem.coefficients(&GradientFlow::new(1e-4)?)?;
//! assert!((ridge[(0, 0)] - 2.0).abs() < 1e-9 && stopped[(0, 0)] < 1.0);
//! # Ok::<(), spectral_core::Error>(())
//! ```

mod decomposition;
mod error;
mod family;
pub mod filter;
mod hessian;
mod input;
pub mod kernel;
mod matrix;
mod method;
pub mod moments;
mod ridge_mix;
mod route;
mod rows;
mod spec;
mod spectrum;
mod structure;
mod summary;

pub use decomposition::{Decomposition, DualRows, HeldOut, Projection, UnseenRow};
pub use error::{Error, Result};
pub use faer::{self, Mat, MatMut, MatRef};
pub use family::{Family, Search};
pub use filter::{Direction, Filter, Gain};
pub use hessian::Hessian;
pub use input::{AsMatrix, Numbers, Real};
pub use matrix::Matrix;
pub use method::Method;
pub use ridge_mix::RidgeMix;
pub use route::{GRAM_CONDITION, Need, Route};
pub use rows::{Data, Rows, Shape};
pub use spec::{Estimator, Properties, Spec};
pub use spectrum::{Response, Responses, Spectrum};
pub use structure::Structure;
pub use summary::{Summary, SummaryParts};
