//! Which files are new in recent commits, whether they were made or renamed.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{command, output};
use crate::model::{RepoPath, Time};

/// Where a shallow clone's history ends, every file is new.
pub fn added_since(root: &Path, revision: &str, since: Time, only: Option<&RepoPath>) -> Vec<RepoPath> {
    let since = format!("--max-age={}", since.timestamp().as_second().max(0));
    let settings = ["-c", "log.showSignature=false", "-c", "log.follow=false", "--literal-pathspecs"];
    let log = ["log", "--format=", "--name-only", "-z", "--root", "--no-renames", "--diff-filter=A", &since];
    let mut git = command(root, &[&settings[..], &log, &[revision, "--"]].concat());
    git.args(only.map(|path| OsStr::from_bytes(path.bytes())));
    let names = output(git).unwrap_or_default();
    names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(RepoPath::new).collect()
}
