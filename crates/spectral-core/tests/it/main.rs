//! The crate against literal solves and loops.

mod decomposition;
mod filters;
mod kernels;
mod literal;
mod matrices;
mod routes;
mod shortcuts;
mod specs;
mod structure;
mod summaries;
mod units;
