//! What recent commits did: which files they made or renamed, and which of them changed a file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{command, max_age, output};
use crate::model::{RepoPath, Time};

/// Where a shallow clone's history ends, every file is new.
pub fn added_since(root: &Path, revision: &str, since: Time, only: Option<&RepoPath>) -> Vec<RepoPath> {
    let since = max_age(since);
    let settings = ["-c", "log.showSignature=false", "-c", "log.follow=false", "--literal-pathspecs"];
    let log = ["log", "--format=", "--name-only", "-z", "--root", "--no-renames", "--diff-filter=A", &since];
    let mut git = command(root, &[&settings[..], &log, &[revision, "--"]].concat());
    git.args(only.map(|path| OsStr::from_bytes(path.bytes())));
    let names = output(git).unwrap_or_default();
    names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(RepoPath::new).collect()
}

/// The latest commits behind `tips` that changed a file since then, merges aside.
pub fn changing(root: &Path, tips: &[&str], since: Time, path: &RepoPath) -> Vec<String> {
    let list = ["--literal-pathspecs", "rev-list", "--no-merges", "--max-count=32", &max_age(since)];
    let mut git = command(root, &[&list[..], tips, &["--"]].concat());
    git.arg(OsStr::from_bytes(path.bytes()));
    String::from_utf8_lossy(&output(git).unwrap_or_default()).lines().map(String::from).collect()
}
