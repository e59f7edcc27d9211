//! The largest inputs that are accepted. Past one of these, a file is refused at once.

/// Columns of a table, features after categories are expanded, and columns of a dense array.
pub const COLUMNS: usize = 1_000_000;
/// Levels of one category column.
pub const LEVELS: usize = spectral_model::Column::MOST_LEVELS;
/// Bytes in one row of a text table.
pub const ROW_BYTES: usize = 64 << 20;
/// Bytes in the header of a .npy file.
pub const NPY_HEADER_BYTES: usize = 64 << 10;
/// Bytes that a workbook unpacks to.
#[cfg(feature = "xlsx")]
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// Bytes that the shared text, or any other part of a workbook but a sheet, unpacks to.
#[cfg(feature = "xlsx")]
pub const WORKBOOK_TEXT_BYTES: u64 = 128 << 20;
/// How many times its own size a workbook may unpack to, once that is over 16 MB.
#[cfg(feature = "xlsx")]
pub const WORKBOOK_RATIO: u64 = 200;
/// Cells of a sheet: the rows that hold a value, times the columns that do.
#[cfg(feature = "xlsx")]
pub const SHEET_CELLS: u64 = 100_000_000;
/// Cells of a Parquet file for each of its bytes, once there are over ten million.
#[cfg(feature = "parquet")]
pub const PARQUET_CELLS_PER_BYTE: u64 = 1000;
/// Bytes that one page of a Parquet file unpacks to.
#[cfg(feature = "parquet")]
pub const PARQUET_PAGE_BYTES: usize = 256 << 20;
/// Rows, and columns, of a Matrix Market file.
pub const SPARSE_SIDE: usize = 50_000_000;
/// How many times its own size a gzip file, or an array of an .npz file, may unpack to.
pub const UNPACKED_RATIO: u64 = 300;
/// Bytes that such a file may unpack to however small it is.
pub const UNPACKED_BYTES: u64 = 256 << 20;
