//! The files that have been imported as they are now, so that importing again costs only what has changed.
//! Losing this list costs time and nothing else.

use std::path::PathBuf;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::sources::Found;
use crate::model::{Ref, short_hash};
use crate::record::Project;
use crate::store::{Result, write_atomically};

pub struct Ledger {
    path: PathBuf,
    known: Mutex<HashSet<u64>>,
}

/// None for what is read through other files too, as a database is through its log.
fn key(session: &[Found]) -> Option<u64> {
    let stamps: Option<Vec<[u8; 8]>> = session.iter().map(|found| Some(found.stamp?.0.to_le_bytes())).collect();
    Some(short_hash(&[regent_protocol::VERSION.as_bytes(), stamps?.as_flattened()]))
}

impl Ledger {
    pub fn load(project: &Project) -> Self {
        let path = project.folder.join("imports");
        let bytes = std::fs::read(&path).unwrap_or_default();
        Self { path, known: Mutex::new(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()) }
    }

    /// A session that `gc` has removed since is not held.
    pub fn holds(&self, project: &Project, session: &[Found]) -> Result<bool> {
        let is_listed = key(session).is_some_and(|key| self.known.lock().contains(&key));
        Ok(is_listed && project.index.get_ref(&Ref::transcript(&session[0].past.actor))?.is_some())
    }

    pub fn note(&self, session: &[Found]) {
        self.known.lock().extend(key(session));
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        project.objects.sync()?;
        write_atomically(&self.path, &Vec::from_iter(self.known.lock().iter().flat_map(|key| key.to_le_bytes())))
    }
}
