//! The two ends of a transaction, and the recovery that takes an interrupted one to either.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::root::if_there;
use super::{Intent, Root, Stage, Stop, Swap, Transaction, naming};
use crate::model::{Content, RepoPath, StepId};
use crate::store::{self, At};

impl Transaction {
    /// Lets go of the old files.
    pub fn commit(self) -> Result<(), Stop> {
        let marked = self.mark(Stage::Committed).at(&self.log_path);
        // With no log left, there is no going back either.
        marked.or_else(|_| std::fs::remove_file(&self.log_path).at(&self.log_path))?;
        let remove = |at, side| self.root.remove(&self.aside(at, side));
        let clear = |(at, swap): (usize, &Swap)| naming(&swap.path, remove(at, "old").and(remove(at, "new")));
        self.swaps().try_for_each(clear)?;
        self.finish(&self.intent.script.prune)
    }

    /// Puts the old files back. A file that somebody has changed meanwhile stays as they left it.
    pub fn roll_back(self) -> Result<(), Stop> {
        let made = Vec::from_iter(self.intent.script.make.iter().rev().map(|(folder, _)| folder.clone()));
        if self.has_swapped {
            let (removed, placed): (Vec<_>, Vec<_>) = self.swaps().partition(|(_, swap)| swap.after.is_none());
            let unswap = |(at, swap): &(usize, &Swap)| naming(&swap.path, self.unswap(*at, swap));
            // One file that cannot go back holds up no other.
            let first = placed.iter().map(unswap).fold(Ok(()), Result::and);
            self.prune(&made);
            removed.iter().map(unswap).fold(first, Result::and)?;
            self.sync(self.folders())?;
            self.mark(Stage::Staging).at(&self.log_path)?;
        }
        self.swaps().try_for_each(|(at, swap)| naming(&swap.path, self.root.remove(&self.aside(at, "new"))))?;
        self.finish(&[])
    }

    /// Finishes or rolls back what a crash interrupted. `is_recorded` says whether a step is on record.
    pub fn recover(project: &Path, is_recorded: impl Fn(StepId) -> store::Result<bool>) -> Result<(), Stop> {
        let recover = |log_path: PathBuf| -> Result<(), Stop> {
            let opened = if_there(File::options().read(true).write(true).open(&log_path)).at(&log_path)?;
            let Some(mut log) = opened.filter(|log| log.try_lock().is_ok()) else { return Ok(()) };
            let mut bytes = Vec::new();
            log.read_to_end(&mut bytes).at(&log_path)?;
            // A log that is cut short was never acted on.
            let Some(intent) = bytes.get(1..).and_then(|bytes| postcard::from_bytes::<Intent>(bytes).ok()) else {
                return Ok(std::fs::remove_file(&log_path).at(&log_path)?);
            };
            let path = PathBuf::from(&intent.root);
            // It may only be unmounted.
            let Some(root) = if_there(Root::open(&path)).at(&path)? else { return Ok(()) };
            let is_done = bytes[0] == Stage::Committed as u8 || intent.step.map_or(Ok(false), &is_recorded)?;
            tracing::warn!(root = %path.display(), is_done, "putting right a write that was interrupted");
            let transaction = Self { intent, root, log, log_path, has_swapped: bytes[0] == Stage::Swapping as u8 };
            if is_done { transaction.commit() } else { transaction.roll_back() }
        };
        let logs = std::fs::read_dir(Self::logs(project)).into_iter().flatten().flatten();
        logs.map(|log| recover(log.path())).fold(Ok(()), Result::and)
    }

    fn unswap(&self, at: usize, swap: &Swap) -> io::Result<()> {
        let (mut old, new) = (self.aside(at, "old"), self.aside(at, "new"));
        let is_ours =
            |place| io::Result::Ok(swap.after.is_some() && Content::same(self.root.content(place)?, swap.after));
        let has_new = self.root.stat(&new)?.is_some();
        if swap.replaces() && has_new && !is_ours(&new)? {
            // They were exchanged. Ours never has the old one's content, so this cannot happen twice.
            if is_ours(&swap.path)? {
                let is_back = self.root.exchange(&new, &swap.path)?;
                return is_back.then_some(()).ok_or(io::ErrorKind::Unsupported.into());
            }
            old = new.clone();
        }
        let has_old = self.root.stat(&old)?.is_some();
        // If `git clean` has taken the old file since a crash, ours is better than none.
        if !has_new && (has_old || !swap.replaces()) && is_ours(&swap.path)? {
            self.root.rename(&swap.path, &new)?;
        }
        if !has_old {
            return Ok(());
        }
        match self.root.rename(&old, &swap.path) {
            // Somebody's newer file has its place, and the record has the old one.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && self.is_expected(swap, &old)? => {
                self.root.remove(&old)
            }
            result => result,
        }
    }

    /// A folder that holds anything stays, and that is no error.
    fn prune(&self, folders: &[RepoPath]) {
        folders.iter().for_each(|folder| drop(self.root.remove_empty(folder)));
    }

    fn finish(&self, prune: &[RepoPath]) -> Result<(), Stop> {
        self.prune(prune);
        Ok(if_there(std::fs::remove_file(&self.log_path)).map(drop).at(&self.log_path)?)
    }
}
