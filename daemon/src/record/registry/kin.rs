//! Tells a project's own repository from another at the same path, for when the marker is gone.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::model::short_hash;
use crate::workspace::git::{self, Reader, Repository};

/// A repository that is replaced again and again leaves no more than this many commits, and as many remotes.
const MOST_KEPT: usize = 32;

/// What is remembered of the repositories that a folder has held while it was the project's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Kin {
    /// The [`git::settings_stamp`] of the last of them.
    stamp: u64,
    folder: u64,
    commits: Vec<String>,
    /// Hashed, since a URL can hold a password.
    remotes: Vec<u64>,
    #[serde(skip)]
    stranger: Stranger,
}

/// The last repository that git found unrelated, so that its every hook does not ask again. Clones share it.
#[derive(Clone, Default)]
struct Stranger(Arc<AtomicU64>);

impl PartialEq for Stranger {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Inode numbers are used again at once, so the time of birth counts too, where the file system keeps it.
fn identity(folder: &Path) -> u64 {
    let Ok(found) = folder.metadata() else { return 0 };
    let born = found.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    short_hash(&[&found.ino().to_le_bytes(), &born.as_nanos().to_le_bytes()])
}

fn remotes(repository: &Repository) -> impl Iterator<Item = u64> + use<> {
    repository.remotes().into_iter().map(|remote| short_hash(&[remote.as_bytes()]))
}

fn extend<T: PartialEq>(known: &mut Vec<T>, new: impl IntoIterator<Item = T>) {
    for item in new {
        known.retain(|other| *other != item);
        known.push(item);
    }
    known.drain(..known.len().saturating_sub(MOST_KEPT));
}

impl Kin {
    /// This, and what the folder shows now. It costs one `stat` until git's settings change.
    pub fn updated(&self, folder: &Path) -> Self {
        let (mut kin, stamp) = (self.clone(), git::settings_stamp(folder).0);
        if stamp == self.stamp && !self.commits.is_empty() {
            return kin;
        }
        kin.folder = identity(folder);
        let Some(mut repository) = Repository::open(folder) else { return kin };
        extend(&mut kin.remotes, remotes(&repository));
        // Until it has a commit, it is looked at again each time.
        if let Some(head) = repository.state().head {
            extend(&mut kin.commits, repository.ancestors().into_iter().chain([head]));
            kin.stamp = stamp;
        }
        kin
    }

    /// Whether the folder may be the project's. One without a repository shows nothing to the contrary.
    pub fn admits(&self, folder: &Path) -> bool {
        let stamp = git::settings_stamp(folder).0;
        if !self.commits.is_empty() && stamp == self.stamp {
            return true;
        }
        let Some(mut repository) = Repository::open(folder) else { return true };
        if remotes(&repository).any(|remote| self.remotes.contains(&remote)) {
            return true;
        }
        if self.commits.is_empty() {
            // The project's first repository, begun since regent last looked.
            return self.folder == identity(folder) && !repository.is_clone();
        }
        let Some(head) = repository.state().head else { return false };
        let (state, mut reader) = (short_hash(&[&stamp.to_le_bytes(), head.as_bytes()]), Reader::new(folder));
        let is_kin = self.stranger.0.load(Ordering::Relaxed) != state
            && self.commits.iter().any(|commit| reader.resolve(commit).is_some());
        self.stranger.0.store(if is_kin { 0 } else { state }, Ordering::Relaxed);
        is_kin
    }
}
