//! The tips of a repository's branches and stashes, and the files in them.

use std::path::Path;

use bstr::ByteSlice;

use super::{Reader, command, output};
use crate::model::RepoPath;

pub struct Tip {
    /// As a person calls it: `main`, `origin/main`, `stash@{0}`.
    pub name: String,
    pub commit: String,
}

/// None if git fails, since no list at all must not be taken for an empty one.
pub fn tips(root: &Path) -> Option<Vec<Tip>> {
    let lines = |arguments: &[&str]| Some(String::from_utf8_lossy(&output(command(root, arguments))?).into_owned());
    let refs =
        lines(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/stash"])?;
    let (mut tips, mut reader) = (Vec::new(), Reader::new(root));
    for (commit, name) in refs.lines().filter_map(|line| line.split_once(' ')) {
        if let Some(name) = name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")) {
            tips.push(Tip { name: name.into(), commit: commit.into() });
            continue;
        }
        for (n, stash) in lines(&["rev-list", "--walk-reflogs", "refs/stash"])?.lines().enumerate() {
            // Its second parent holds what was staged, and its third the untracked files.
            let parents = ["^2", "^3"].map(|parent| reader.resolve(&format!("{stash}{parent}")));
            let commits = parents.into_iter().flatten().chain([stash.to_owned()]);
            tips.extend(commits.map(|commit| Tip { name: format!("stash@{{{n}}}"), commit }));
        }
    }
    tips.extend(reader.resolve("HEAD").map(|commit| Tip { name: "HEAD".into(), commit }));
    Some(tips)
}

/// Each file of a commit, with git's id for its content.
pub fn files_in(root: &Path, commit: &str) -> Option<Vec<(RepoPath, String)>> {
    let listing = output(command(root, &["ls-tree", "-r", "-z", "--full-tree", commit]))?;
    let file = |entry: &[u8]| {
        let (facts, path) = entry.split_once_str("\t")?;
        Some((RepoPath::new(path), facts.to_str().ok()?.split_once(" blob ")?.1.to_owned()))
    };
    Some(listing.split(|byte| *byte == 0).filter_map(file).collect())
}

/// The folders in which the repository is checked out, or was until they were deleted.
pub fn worktrees(root: &Path) -> Vec<std::path::PathBuf> {
    let lines = super::output_lines(root, &["worktree", "list", "--porcelain"]);
    lines.iter().filter_map(|line| line.strip_prefix("worktree ")).map(Into::into).collect()
}
