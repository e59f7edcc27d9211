//! Rows to a spectrum by the fastest safe route, and the filters that act on it.

mod error;
mod rows;

pub use error::{Error, Result};
pub use faer::{self, Mat, MatMut, MatRef};
pub use rows::{Data, Rows, Shape};
