//! Works out which folder was the workspace's root where a session was recorded.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

use super::resolve;
use crate::model::RepoPath;

/// More than are needed to tell.
const MAX_SAMPLES: usize = 256;
const MAX_FOLDERS: usize = 32;

/// The folders that stood for the workspace in one session, the longest path first.
pub struct Roots(Vec<PathBuf>);

/// A recorded path as this machine has it. One from Windows gets `/` before its drive.
pub fn plain(path: &Path) -> PathBuf {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_drive = |at: &usize| *at > 0 && bytes[at - 1].is_ascii_alphabetic() && (*at == 1 || bytes[at - 2] == b'/');
    match bytes.rfind_iter(":\\").find(is_drive) {
        Some(at) => resolve(format!("/{}", bytes[at - 1..].to_str_lossy().replace('\\', "/")).as_ref()),
        None => resolve(path),
    }
}

impl Roots {
    /// `own` are the project's folders, and `workspace` the one to compare with. `folders` are where the session
    /// worked, starting with the first, and `paths` the files that it read or wrote.
    pub fn infer(own: &[PathBuf], workspace: &Path, folders: &[PathBuf], paths: &BTreeSet<PathBuf>) -> Self {
        let samples = Vec::from_iter(paths.iter().step_by(paths.len() / MAX_SAMPLES + 1));
        // How many of the path's first parts are in the workspace too. A whole file counts for one more.
        let agreement = |root: &Path, path: &Path| {
            let Ok(inner) = path.strip_prefix(root) else { return 0 };
            let mut here = workspace.to_owned();
            let is_there = |part: &Component| {
                here.push(part);
                here.symlink_metadata().is_ok()
            };
            let shared = inner.components().take_while(is_there).count();
            shared + usize::from(shared > 0 && workspace.join(inner).is_file())
        };
        let own_root = |path: &Path| own.iter().find(|root| path.starts_with(root));
        let mut roots = own.to_vec();
        // A folder that is gone may have been a worktree inside the project.
        for (at, folder) in folders
            .iter()
            .enumerate()
            .take(MAX_FOLDERS)
            .filter(|(_, folder)| own_root(folder).is_none() || !folder.is_dir())
        {
            let top = own_root(folder);
            let is_candidate = |root: &&Path| match top {
                Some(top) => root.starts_with(top),
                None => root == folder || agreement(root, folder) > 0,
            };
            let score = |root: &Path| {
                let counted = samples.iter().filter(|path| top.is_none() || path.starts_with(folder));
                let files: usize = counted.map(|path| agreement(root, path)).sum();
                // Between equals: the project's own root, and else the folder itself.
                (files + agreement(root, folder), top.is_some_and(|top| top == root), root.as_os_str().len())
            };
            let best = folder.ancestors().filter(is_candidate).map(|root| (score(root), root)).max();
            let is_local = own_root(&folders[0]).is_some();
            match best {
                Some(((score, ..), root)) if top.is_some() || !is_local && (at == 0 || score > 2) => {
                    roots.push(root.into())
                }
                _ => {}
            }
        }
        // The session may have started above the project, or in another of its worktrees.
        if folders.first().is_none_or(|first| own_root(first).is_none()) {
            for path in samples {
                let known = roots.iter().map(|root| agreement(root, path)).max().unwrap_or(0);
                let is_file = |root: &&Path| path.strip_prefix(root).is_ok_and(|inner| workspace.join(inner).is_file());
                let least = if folders.is_empty() { 2 } else { 3 };
                let best = path
                    .ancestors()
                    .filter(is_file)
                    .last()
                    .filter(|root| agreement(root, path) >= least.max(known + 1));
                roots.extend(best.map(PathBuf::from));
            }
        }
        roots.sort_by_key(|root| std::cmp::Reverse(root.as_os_str().len()));
        Self(roots)
    }

    pub fn path(&self, recorded: &Path) -> Option<RepoPath> {
        self.within(recorded).filter(|path| !path.is_root())
    }

    /// The same for a path that may be the root itself.
    pub fn within(&self, recorded: &Path) -> Option<RepoPath> {
        self.0.iter().find_map(|root| RepoPath::within(root, recorded))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where each path goes, for a workspace of three files. `$` stands for the workspace.
    fn mapped(folders: &[&str], paths: &[&str]) -> Vec<String> {
        let scratch = tempfile::tempdir().unwrap();
        let workspace = resolve(scratch.path());
        for file in
            ["README.md", "pkg/README.md", "pkg/main.py", ".claude/settings.json"].map(|file| workspace.join(file))
        {
            std::fs::create_dir_all(file.parent().unwrap()).and_then(|()| std::fs::write(file, "")).unwrap();
        }
        let real = |paths: &[&str]| {
            Vec::from_iter(paths.iter().map(|path| plain(path.replace('$', workspace.to_str().unwrap()).as_ref())))
        };
        let roots = Roots::infer(
            std::slice::from_ref(&workspace),
            &workspace,
            &real(folders),
            &real(paths).into_iter().collect(),
        );
        real(paths).iter().map(|path| roots.path(path).map_or("-".into(), |path| path.to_string())).collect()
    }

    #[test]
    fn a_session_that_started_in_a_subfolder_has_the_root_above() {
        assert_eq!(mapped(&["/far/app/pkg"], &["/far/app/pkg/README.md"]), ["pkg/README.md"]);
        assert_eq!(mapped(&["/far/app"], &["/far/app/README.md", "/far/app/gone.py"]), ["README.md", "gone.py"]);
    }

    #[test]
    fn files_beside_the_project_are_not_its_own() {
        assert_eq!(mapped(&["/far/app"], &["/far/.claude/plans/a.md", "/far/other/README.md"]), ["-", "-"]);
        assert_eq!(mapped(&["$"], &["$/pkg/main.py", "/far/pkg/main.py"]), ["pkg/main.py", "-"]);
    }

    #[test]
    fn a_session_may_start_above_the_project_or_in_a_worktree_that_is_gone() {
        assert_eq!(mapped(&["/far"], &["/far/app/pkg/main.py", "/far/app/README.md"]), ["pkg/main.py", "README.md"]);
        assert_eq!(mapped(&["$/.claude/worktrees/x"], &["$/.claude/worktrees/x/pkg/main.py"]), ["pkg/main.py"]);
        assert_eq!(mapped(&["$/gone"], &["$/gone/old.py"]), ["gone/old.py"]);
    }

    #[test]
    fn paths_from_windows_are_read() {
        assert_eq!(mapped(&[r"C:\far\app"], &[r"C:\far\app/C:\far\app\pkg\main.py"]), ["pkg/main.py"]);
    }
}
