//! Tests of the public interface.

mod monte_carlo;
mod problems;
