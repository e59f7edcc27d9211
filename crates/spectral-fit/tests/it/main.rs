//! The estimator against literal refits.

mod auto;
mod literal;
mod refusals;
mod scores;
mod selection;
mod sources;
