//! The algorithms against literal solves and the closed forms.

mod iterations;
mod krylov;
mod literal;
mod operators;
mod ridge;
