//! Risk for a known signal.
