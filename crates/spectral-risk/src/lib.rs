//! Exact and estimated risk of spectral filters.
