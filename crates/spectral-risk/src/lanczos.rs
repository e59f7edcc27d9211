//! The Wiener filter from products with X and Xᵀ alone.
