//! Regularised linear regression by spectral filtering.
