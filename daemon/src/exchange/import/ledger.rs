//! The files and notes that have been imported as they are now, and the states in which worktrees were searched for
//! their lines, so that importing again costs only what has changed. Losing this list costs time and nothing else.

use std::path::PathBuf;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::sources::Found;
use crate::model::{Ref, short_hash};
use crate::record::Project;
use crate::store::{Result, write_atomically};
use crate::workspace::Stamp;

pub struct Ledger {
    path: PathBuf,
    known: Mutex<HashSet<u64>>,
}

/// Another version may read more from the same file.
fn key(stamp: Stamp) -> u64 {
    short_hash(&[regent_protocol::VERSION.as_bytes(), &stamp.0.to_le_bytes()])
}

impl Ledger {
    pub fn load(project: &Project) -> Self {
        let path = project.folder.join("imports");
        let bytes = std::fs::read(&path).unwrap_or_default();
        Self { path, known: Mutex::new(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()) }
    }

    pub fn lists(&self, stamp: Stamp) -> bool {
        self.known.lock().contains(&key(stamp))
    }

    /// A session that `gc` has removed since is not held.
    pub fn holds(&self, project: &Project, session: &[Found]) -> Result<bool> {
        let is_listed = session.iter().all(|found| found.stamp.is_some_and(|stamp| self.lists(stamp)));
        Ok(is_listed && project.index.get_ref(&Ref::transcript(&session[0].past.actor))?.is_some())
    }

    pub fn note(&self, stamps: impl IntoIterator<Item = Stamp>) {
        self.known.lock().extend(stamps.into_iter().map(key));
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        project.objects.sync()?;
        write_atomically(&self.path, &Vec::from_iter(self.known.lock().iter().flat_map(|key| key.to_le_bytes())))
    }
}
