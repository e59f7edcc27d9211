//! Tables and arrays in as row blocks; model files and predictions out.
