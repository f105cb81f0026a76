//! Where a worktree's ignored `.env` files are. The list is saved, since the first events after a start are masked
//! before any barrier has walked the tree.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::model::RepoPath;
use crate::store::{Result, write_atomically};

/// The list's name in a worktree's own folder in regent's home. It holds the root and then each path, NUL between.
const LIST: &str = "env-files";
const MOST: usize = 64;

#[derive(Default)]
pub struct EnvFiles {
    list: PathBuf,
    paths: BTreeSet<RepoPath>,
    is_saved: bool,
}

fn read(state: &Path) -> (PathBuf, Vec<RepoPath>) {
    let bytes = std::fs::read(state.join(LIST)).unwrap_or_default();
    let mut fields = bytes.split(|byte| *byte == 0);
    let root = PathBuf::from(std::ffi::OsStr::from_bytes(fields.next().unwrap_or_default()));
    (root, fields.map(RepoPath::new).collect())
}

impl EnvFiles {
    /// The files last seen by the worktree that keeps its state in this folder.
    pub fn saved_in(state: &Path) -> Vec<PathBuf> {
        let (root, paths) = read(state);
        paths.iter().map(|path| path.under(&root)).collect()
    }

    /// Those last seen, and those now in the root that `is_recorded` denies. The root's `.env` always counts.
    pub fn load(state: &Path, root: &Path, is_recorded: impl Fn(&RepoPath) -> bool) -> Self {
        let names = std::fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let in_root =
            names.map(|name| RepoPath::new(name.as_bytes())).filter(|path| path.is_env_file() && !is_recorded(path));
        let saved = read(state).1.into_iter().filter(|path| path.under(root).exists());
        let mut files = Self { list: state.join(LIST), ..Self::default() };
        files.extend([RepoPath::new(b".env")].into_iter().chain(in_root).chain(saved));
        files
    }

    pub fn extend(&mut self, paths: impl IntoIterator<Item = RepoPath>) {
        for path in paths {
            self.is_saved &= !(self.paths.len() < MOST && self.paths.insert(path));
        }
    }

    pub fn paths(&self) -> Vec<RepoPath> {
        self.paths.iter().cloned().collect()
    }

    pub fn save(&mut self, root: &Path) -> Result<()> {
        if !self.is_saved {
            let fields = [root.as_os_str().as_bytes()].into_iter().chain(self.paths.iter().map(RepoPath::bytes));
            let bytes = Vec::from_iter(fields).join(&0);
            if std::fs::read(&self.list).ok().as_ref() != Some(&bytes) {
                write_atomically(&self.list, &bytes)?;
            }
            self.is_saved = true;
        }
        Ok(())
    }
}
