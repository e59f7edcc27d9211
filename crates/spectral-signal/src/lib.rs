#![doc = include_str!("../README.md")]

mod preprocessor;
mod savgol;
mod scatter;
mod spec;

pub use preprocessor::Preprocessor;
pub use spec::Preprocessing;
pub use spectral_core::{self, Error, Mat, MatRef, Result, faer};
