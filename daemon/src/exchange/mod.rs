//! Records that come from elsewhere.

pub mod import;
