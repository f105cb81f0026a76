//! Reading what people type on the command line: places in files, and dates.

pub mod date;
pub mod target;
pub mod text;
