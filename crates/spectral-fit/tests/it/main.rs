//! The estimator against literal refits.

mod auto;
mod classes;
mod honesty;
mod literal;
mod matrix_free;
mod refusals;
mod scores;
mod selection;
mod sources;
mod stream;
