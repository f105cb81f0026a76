//! Reads the files that a barrier suspects, and says which of them changed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Change, Scanner};
use crate::model::{Content, RepoPath};
use crate::store::Result;
use crate::workspace::disk::{self, Reading};
use crate::workspace::folders::{Reason, Seen, Work};

/// How many files a thread takes at a time. Fewer than this are read without waking another.
const BATCH: usize = 16;

impl Scanner {
    pub(super) fn read(&mut self, work: Work) -> Result<Vec<Change>> {
        let Work { read, mut dropped, ruled, .. } = work;
        let read = Vec::from_iter(read);
        let readings = self.snapshots(&read)?;
        let moved: HashSet<Content> = dropped.values().copied().collect();
        let (forgotten, ruled) = (std::mem::take(&mut self.forgotten), HashSet::from_iter(ruled));
        let mut changes = Vec::with_capacity(read.len());
        for (path, reading) in read.into_iter().zip(readings.into_iter().flatten()) {
            let Some(folder) = self.folders.known.get_mut(&path.parent()) else { continue };
            let Seen { content: before, mode: old_mode, .. } =
                folder.files.get(path.name()).copied().unwrap_or_default();
            let passed =
                |stamp, reason, content| Some(Seen { stamp, content, mode: old_mode, passed_over: Some(reason) });
            let (seen, time) = match reading {
                Reading::Read { content, mode, stamp, time, stored } => {
                    // A first snapshot of the whole tree opens no accounts.
                    if before != Some(content) && content != Content::TooLarge && (before.is_some() || !self.blind) {
                        self.budget.charge(&path, stored)?;
                    }
                    (Some(Seen { stamp, content: Some(content), mode, passed_over: None }), Some(time))
                }
                Reading::Gone => (None, None),
                Reading::Special(stamp) => (passed(stamp, Reason::Special, None), None),
                Reading::Unreadable(stamp) => (passed(stamp, Reason::Unreadable, before), None),
            };
            match seen {
                Some(seen) => folder.files.insert(RepoPath::new(path.name()), seen),
                None => folder.files.remove(path.name()),
            };
            let Seen { content, mode, .. } = seen.unwrap_or_default();
            if dropped.remove(&path).is_some() || (content, mode) != (before, old_mode) || forgotten.contains(&path) {
                let time = time.filter(|time| before.is_some() || time.plus_ms(20) >= self.last_complete);
                let appeared = before.is_none() && content.is_some_and(|content| !moved.contains(&content));
                let rescoped = appeared
                    && (ruled.contains(&path) || time.is_none() && path.ancestors().any(|p| ruled.contains(&p)));
                changes.push(Change { path, content, mode, time, rescoped });
            }
        }
        let unseen = forgotten.into_iter().filter(|path| self.folders.seen(path).is_none());
        let gone: BTreeSet<RepoPath> = dropped.into_keys().chain(unseen).collect();
        changes.retain(|change| !gone.contains(&change.path));
        changes.extend(gone.into_iter().map(|path| {
            // A file that is now reached through a link has moved, with its folder.
            let is_link = |folder: RepoPath| !folder.is_root() && folder.under(&self.folders.root).is_symlink();
            let rescoped = path.under(&self.folders.root).symlink_metadata().is_ok_and(|found| found.is_file())
                && !path.ancestors().any(is_link);
            Change { path, content: None, mode: None, time: None, rescoped }
        }));
        Ok(changes)
    }

    /// In batches, in the order of `paths`.
    fn snapshots(&self, paths: &[RepoPath]) -> Result<Vec<Vec<Reading>>> {
        let Self { folders, objects, limit, progress, budget, .. } = self;
        let done = AtomicU64::new(0);
        let snapshot = |path: &RepoPath| {
            let base = folders.seen(path).and_then(|seen| seen.content?.blob());
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            if done.is_multiple_of(256) {
                progress(done, paths.len() as u64);
            }
            disk::snapshot(objects, &path.under(&folders.root), base, if budget.is_held(path) { 0 } else { *limit })
        };
        // Sizes are uneven, so that halves of the list would leave one thread with most of the work.
        paths.par_chunks(BATCH).with_max_len(1).map(|batch| batch.iter().map(snapshot).collect()).collect()
    }
}
