//! Records that come from elsewhere, or go there.

pub mod backup;
pub mod import;
pub mod share;
