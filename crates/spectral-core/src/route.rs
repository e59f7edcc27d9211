//! The two ways of reducing rows.

use serde::{Deserialize, Serialize};

/// How rows are reduced to a small square factor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Route {
    /// XᵀX, or XXᵀ for wide data. It is the fastest, but squares the condition number, so it is
    /// refused when that would cost more than six of the sixteen digits.
    #[default]
    Gram,
    /// Householder QR, which is backward stable.
    Qr,
}
