//! Proving that the record of one file is current without a barrier, and so without waiting for anybody.
//!
//! A file's blame changes when the file does, when git or the ignore rules do, when a late event tells of an edit, or
//! by an amendment. A glance rules out the first three, and the recorder lists the files that are open to the fourth.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use super::{Checkout, Look};
use crate::model::{Content, RepoPath, Time, Worktree, WorktreeId};
use crate::store::Result;
use crate::workspace::{self, Stamp};

const MOST_FILES: usize = 256;

pub type FileKey = (WorktreeId, RepoPath);

/// How things stood just before the last barrier that was run for a file.
struct Glance {
    epoch: u64,
    /// The file, and all that decides whether it is recorded and which commits it has.
    witnesses: Vec<PathBuf>,
    stamps: Vec<Stamp>,
}

pub struct Glances {
    files: Cache<FileKey, Arc<Glance>, quick_cache::UnitWeighter, foldhash::fast::RandomState>,
    epoch: AtomicU64,
    /// The files whose lines can get other origins while they stay as they are, and until when.
    amendable: Mutex<HashMap<FileKey, Time>>,
}

impl Default for Glances {
    fn default() -> Self {
        let files = Cache::with(16, MOST_FILES as u64, Default::default(), Default::default(), Default::default());
        Self { files, epoch: AtomicU64::default(), amendable: Mutex::default() }
    }
}

impl Glances {
    /// Has the next question about each file wait for what has been delivered to the recorder.
    pub(super) fn outdate(&self) {
        self.epoch.fetch_add(1, Ordering::SeqCst);
    }

    /// To be called after the heads have moved: a file that leaves the list must have its amendment by then.
    pub(super) fn set_amendable(&self, files: HashMap<FileKey, Time>) {
        *self.amendable.lock() = files;
    }
}

impl Checkout {
    /// The worktree's state, current as far as this file goes, and why the file is passed over, if it is.
    pub fn look_at(&self, path: &RepoPath) -> Result<(Worktree, Option<String>)> {
        let (glances, key) = (&self.project.glances, (self.id, path.clone()));
        let epoch = glances.epoch.load(Ordering::SeqCst);
        let last = glances.files.get(&key);
        let witnesses = match &last {
            Some(last) => &last.witnesses,
            None => &self.witnesses(path)?.0,
        };
        let stamps = Vec::from_iter(witnesses.iter().map(|path| Stamp::at(path)));
        if last.as_ref().is_some_and(|last| last.epoch == epoch && last.stamps == stamps)
            && let Some(worktree) = self.current_head(&key)
        {
            return Ok((worktree, None));
        }
        let worktree = self.look(&Look::File(path.clone()))?;
        let (now, passed_over) = self.witnesses(path)?;
        let stamps = if now == *witnesses && passed_over.is_none() { stamps } else { Vec::new() };
        glances.files.insert(key, Arc::new(Glance { epoch, witnesses: now, stamps }));
        Ok((worktree, passed_over))
    }

    fn witnesses(&self, path: &RepoPath) -> Result<(Vec<PathBuf>, Option<String>)> {
        let (mut files, passed_over) =
            self.with_scanner(|scanner| (scanner.bearing_on(path), scanner.passed_over(path)))?;
        files.extend([path.under(&self.root), self.project.services.home.config()]);
        Ok((files, passed_over))
    }

    /// The head, if it has the file's very bytes and nothing can amend them. Timestamps alone can miss a write.
    fn current_head(&self, key: &FileKey) -> Option<Worktree> {
        let (project, now) = (&self.project, Time::from(jiff::Timestamp::now()));
        let is_amendable = project.glances.amendable.lock().get(key).is_some_and(|until| *until > now);
        if is_amendable || project.fault.lock().is_some() {
            return None;
        }
        let head = project.heads.lock().get(&self.id).cloned()?;
        let (Content::Regular(blob) | Content::Executable(blob)) =
            project.objects.file(head.tree, &key.1).ok()??.content
        else {
            return None;
        };
        workspace::holds(&key.1.under(&self.root), &project.objects.blob(blob).ok()?).then_some(head)
    }
}
