//! Git, read from its files and through plumbing commands. Nothing here changes the user's repository or uses the network.

mod additions;
mod ages;
mod annotated;
mod blame;
mod descent;
mod diffs;
mod hooks;
mod log;
mod sources;
mod state;
mod stored;
mod tips;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use additions::{added_since, changing};
pub use ages::{Age, Ages, commit_before};
pub use annotated::{Renaming, arrivals, authored_by, files_between, headings, renamings};
pub use blame::{CommittedFile, blame, blame_lines};
pub use descent::settings_stamp;
pub use diffs::{FileDiff, diffs};
pub use hooks::commits_without_hooks;
pub use log::{Commit, commit, commits, cuts, default_branch, descendants, merge_base};
pub use sources::{Reader, Sources};
pub use state::Repository;
pub use stored::{StoredFile, Stream, files_under, sizes};
pub use tips::{files_in, tips, worktrees};

use crate::model::Time;

/// The daemon may have been started by a git hook or alias, whose variables would name another repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

pub fn command(root: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(root).args(["-c", "core.fsmonitor=false"]).args(arguments);
    command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
    command.stdin(Stdio::null()).stderr(Stdio::null());
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    command
}

/// The option that ends a walk of the history at this time.
pub fn max_age(since: Time) -> String {
    format!("--max-age={}", since.timestamp().as_second().max(0))
}

/// None if git fails, which is also how it says that there is no such thing.
fn output(mut command: Command) -> Option<Vec<u8>> {
    let output = command.output().inspect_err(|error| tracing::warn!(%error, "git cannot be run")).ok()?;
    output.status.success().then_some(output.stdout)
}

fn output_lines(root: &Path, arguments: &[&str]) -> Vec<String> {
    String::from_utf8_lossy(&output(command(root, arguments)).unwrap_or_default()).lines().map(String::from).collect()
}

/// The ignore files outside the tree, weakest first.
#[derive(Default)]
pub struct Excludes {
    pub files: Vec<PathBuf>,
    pub ignore_case: bool,
}

impl Excludes {
    pub fn of(root: &Path, repository: Option<&Repository>) -> Self {
        let setting = |kind, key| output_lines(root, &["config", kind, "--get", key]).pop();
        let default = || {
            let config = std::env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
            Some(config.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
        };
        let global = setting("--path", "core.excludesFile").map(|path| root.join(path)).or_else(default);
        Self {
            files: global
                .into_iter()
                .chain(repository.map(|repository| repository.common.join("info/exclude")))
                .collect(),
            ignore_case: setting("--bool", "core.ignoreCase").is_some_and(|value| value == "true"),
        }
    }
}
