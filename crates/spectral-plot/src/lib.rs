#![doc = include_str!("../README.md")]

mod axis;
mod canvas;
mod figure;
mod layout;
mod legend;
mod marks;
mod report;
mod scale;
mod series;
mod text;
mod thin;

pub use axis::Axis;
pub use figure::{Figure, panels};
pub use report::{Report, Score, Selection, Target};
pub use series::{Color, Series};
