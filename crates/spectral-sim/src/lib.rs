//! Synthetic regression problems and parallel Monte Carlo.
