//! Risk and filters estimated from the data alone.

pub(crate) mod wiener;

pub use wiener::{Wiener, wiener};
