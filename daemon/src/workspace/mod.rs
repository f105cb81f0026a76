//! The user's folder: which files count, what changed in them, and what git did. Only `transaction` writes to it,
//! apart from the marker that `rgt init` asks for.

mod budget;
mod disk;
mod env_files;
mod folders;
pub mod git;
pub mod marker;
pub mod roots;
mod rules;
mod scan;
pub mod transaction;
mod watch;

pub use budget::Budget;
pub use disk::{Stamp, holds, is_folder, is_too_wide, open_regular, read_end, read_small, resolve};
pub use env_files::EnvFiles;
pub use rules::{is_ignore_file, is_reserved};
pub use scan::{Change, Findings, Reach, Scanner, Setup};
pub use watch::Watcher;
