//! Makes the folder for a fork: a git worktree if there is a repository, which changes no HEAD, index or ref of it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regent_protocol::Forked;

use crate::error::{Error, Result};
use crate::machine::leave_repository;

/// Removed again when it is dropped, unless it is kept.
pub struct Worktree {
    pub path: PathBuf,
    repository: Option<PathBuf>,
    /// Why it is a plain folder although there is a repository.
    pub plain_because: Option<String>,
    existed: bool,
    pub is_kept: bool,
}

fn git(folder: &Path, words: &[&str], more: &[&OsStr]) -> std::result::Result<(), String> {
    let mut command = Command::new("git");
    leave_repository(command.arg("-C").arg(folder).args(["-c", "core.hooksPath=/dev/null"]).args(words).args(more));
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run git: {error}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| said.lines().find(|line| line.contains(": ")).unwrap_or("git failed").into())
}

impl Worktree {
    /// `path` is new or empty. It gets no files yet.
    pub fn add(path: PathBuf, plan: &Forked) -> Result<Self> {
        let (root, existed) = (&plan.root.0, path.exists());
        let path = fs::create_dir_all(&path).and_then(|()| path.canonicalize()).map_err(|error| {
            Error::new(format!("cannot make {}: {error}", path.display()), "name another folder with --into")
        })?;
        let mut worktree = Self { path, repository: None, plain_because: None, existed, is_kept: false };
        if root.join(".git").exists() {
            worktree.plain_because = worktree.link(plan).err();
        }
        Ok(worktree)
    }

    fn link(&mut self, plan: &Forked) -> std::result::Result<(), String> {
        let (root, path) = (&plan.root.0, self.path.as_os_str());
        let exists = |commit: &&str| git(root, &["cat-file", "-e", &format!("{commit}^{{commit}}")], &[]).is_ok();
        let commit = plan.head.as_deref().into_iter().chain((!plan.is_unborn).then_some("HEAD")).find(exists);
        // The force is for a worktree that was at this path, and was deleted without telling git.
        let add = ["worktree", "add", "--quiet", "--force"];
        match commit {
            Some(commit) => git(root, &[&add[..], &["--detach", "--no-checkout"]].concat(), &[path, commit.as_ref()])?,
            None => {
                let branch = format!("fork-{:.8}", uuid::Uuid::new_v4().to_string());
                git(root, &[&add[..], &["--orphan", "-b", &branch]].concat(), &[path])?;
            }
        }
        self.repository = Some(root.clone());
        commit.map_or(Ok(()), |_| git(&self.path, &["read-tree", "HEAD"], &[]))
    }

    pub fn is_linked(&self) -> bool {
        self.repository.is_some()
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        if self.is_kept {
            return;
        }
        // The error that led here is the one to report.
        if let Some(root) = &self.repository {
            drop(git(root, &["worktree", "remove", "--force"], &[self.path.as_os_str()]));
        }
        drop(fs::remove_dir_all(&self.path));
        if self.existed {
            drop(fs::create_dir(&self.path));
        }
    }
}
