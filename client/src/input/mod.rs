//! Reading what people type on the command line: places in files, dates and filters.

mod date;
pub mod filter;
pub mod target;
pub mod text;
