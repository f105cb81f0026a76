//! The user's folder: which files count, what changed in them, and what git did. Nothing here writes to it,
//! except the marker that `rgt init` asks for.

mod budget;
mod disk;
mod env_files;
mod folders;
pub mod git;
pub mod marker;
mod rules;
mod scan;
mod watch;

pub use budget::Budget;
pub use disk::{Stamp, open_regular, read_small, resolve};
pub use env_files::EnvFiles;
pub use rules::is_env_file;
pub use scan::{Change, Findings, Reach, Scanner, Setup};
pub use watch::Watcher;
