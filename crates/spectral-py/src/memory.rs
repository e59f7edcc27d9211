//! Rust aborts where Python would raise `MemoryError`, so large work is checked before it starts.
//! A fit's own plan does that. This is for what lies around it.

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::error::Result;

/// The bytes that this process can still take.
#[pyfunction]
pub fn available_memory() -> u64 {
    spectral_fit::available_memory()
}

/// Asks the allocator for so many numbers of eight bytes, and gives them back untouched.
pub fn ensure_room(numbers: usize, what: &str) -> Result<()> {
    let mut room = Vec::<f64>::new();
    let outcome = room.try_reserve_exact(numbers);
    // An allocation that is never used would be optimised away.
    std::hint::black_box(room);
    outcome.map_err(|_| {
        let gigabytes = 8e-9 * numbers as f64;
        PyMemoryError::new_err(format!("there is no memory for {what}, {gigabytes:.2} GB")).into()
    })
}
