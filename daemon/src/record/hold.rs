//! Holding a project's recorder between two entries, so that its refs stand still.
//!
//! Hooks go on meanwhile: their entries wait in the journal, and are applied when the hold ends. Queries wait.

use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use super::project::Project;
use super::run::stopped;
use crate::model::{BlobId, WorktreeId};
use crate::store::{At, Result};

/// The recorder goes on when this is dropped.
pub struct Hold {
    /// Snapshots that have been taken and not yet recorded.
    pub unrecorded: Vec<BlobId>,
    outdated: SyncSender<()>,
}

impl Hold {
    /// Has the recorder forget what it remembers of objects and refs that may be about to go.
    pub fn outdate(&self) {
        // A recorder that is gone remembers nothing.
        self.outdated.send(()).unwrap_or_default();
    }
}

impl Project {
    /// Returns once every snapshot that was taken before this call has reached the recorder.
    pub fn hold(self: &Arc<Self>) -> Result<Hold> {
        let run = self.run()?;
        let captures: Vec<_> = run.captures.lock().values().cloned().collect();
        let mut unrecorded = Vec::new();
        for capture in captures {
            let capture = capture.lock();
            let withheld = capture.iter().flat_map(|capture| &capture.withheld).flat_map(|found| &found.changes);
            unrecorded.extend(withheld.filter_map(|change| change.content?.blob()));
        }
        let ((halted, is_halted), (outdate, outdated)) = (sync_channel(1), sync_channel(1));
        run.assign(Box::new(move |recorder| {
            if halted.send(recorder.unrecorded()).is_ok() {
                outdated.iter().for_each(|()| recorder.forget());
            }
            Ok(())
        }))?;
        unrecorded.extend(is_halted.recv().map_err(|_| stopped(&self.folder))?);
        Ok(Hold { unrecorded, outdated: outdate })
    }

    /// Has the worktree's next barrier read every file again, whatever its timestamps say.
    pub fn distrust_timestamps(self: &Arc<Self>, worktree: WorktreeId) -> Result<()> {
        self.run()?.captures.lock().remove(&worktree);
        let vouchers = self.folder.join(format!("worktrees/{}/vouchers", worktree.0));
        if vouchers.exists() { std::fs::remove_file(&vouchers).at(&vouchers) } else { Ok(()) }
    }
}
