//! How much memory there is. Rust aborts where Python would raise `MemoryError`, so large work is
//! checked before it starts.

use pyo3::exceptions::PyMemoryError;
use sysinfo::{MemoryRefreshKind, System};

use crate::error::Result;

/// The bytes that are not in use, within the limit of the container if there is one.
#[pyo3::pyfunction(name = "available_memory")]
pub fn available() -> u64 {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let limit =
        system.cgroup_limits().map_or(u64::MAX, |own| own.total_memory.saturating_sub(own.rss));
    system.available_memory().min(limit)
}

/// Refuses a decomposition whose square matrices can't all be held.
pub fn check_decomposition(rows: usize, features: usize) -> Result<()> {
    let needed = 8.0 * 5.0 * (rows.min(features) as f64).powi(2);
    // Asking the system takes longer than a small fit.
    if needed < 1e8 || needed <= available() as f64 {
        return Ok(());
    }
    Err(PyMemoryError::new_err(format!(
        "decomposing {rows} rows of {features} features needs about {:.1} GB of memory, but {:.1} GB is available; sparse input with cv=5 needs no decomposition",
        needed / 1e9,
        available() as f64 / 1e9
    ))
    .into())
}
