//! Records that come from elsewhere, or go there.

pub mod import;
pub mod share;
