//! Spectral regression with the filter chosen from the data.
