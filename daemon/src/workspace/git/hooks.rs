//! Whether a commit runs programs of the user's.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::output_lines;

const OF_A_COMMIT: [&str; 8] = [
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-rewrite",
    "post-index-change",
    "reference-transaction",
    "pre-auto-gc",
];

/// Whether `git commit` in this folder is known to run no hook. Git is asked, since any of its settings files can
/// move the hooks or declare some.
pub fn commits_without_hooks(folder: &Path) -> bool {
    if !folder.is_dir() {
        return false;
    }
    let Some(hooks) = output_lines(folder, &["rev-parse", "--git-path", "hooks"]).pop() else { return false };
    let runs = |name: &&str| {
        folder.join(&hooks).join(name).metadata().is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
    };
    !OF_A_COMMIT.iter().any(runs) && output_lines(folder, &["config", "--get-regexp", r"^hook\..*\.event$"]).is_empty()
}
