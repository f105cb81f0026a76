//! `git rgt …`: becomes the `rgt` beside it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let error = match std::env::current_exe().and_then(std::fs::canonicalize) {
        Ok(own) => Command::new(own.with_file_name("rgt")).args(std::env::args_os().skip(1)).exec(),
        Err(error) => error,
    };
    eprintln!("error: git-rgt cannot run the rgt in its folder: {error}\nhint: install regent's programs together");
    ExitCode::FAILURE
}
