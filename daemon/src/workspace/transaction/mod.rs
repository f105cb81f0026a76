//! Changes several files, all or none: the only code that writes a user's files.
//!
//! A log of what is about to happen is written first. New content is staged beside its place and synced. Each old
//! file is then exchanged with its successor, or renamed aside if it has none, and checked. Until the commit every step
//! has an inverse that needs no room on the disk and can be repeated, so an error and a crash are put right by the same
//! code.

mod ending;
mod root;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
pub use root::{Root, permissions};
use root::{if_there, mode};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::is_folder;
use crate::model::{BlobId, Content, RepoPath, StepId};
use crate::store::{self, At};

/// Past this many files, one sync of the whole file system is quicker than one for each.
#[cfg(target_os = "linux")]
const MOST_SYNCED_SINGLY: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Swap {
    pub path: RepoPath,
    /// What must be there. With none, a folder that holds no file may be.
    pub before: Option<Content>,
    pub after: Option<Content>,
    /// The nearest folder above it that exists and stays. The old and the new file wait there.
    pub anchor: RepoPath,
    pub mode: u32,
    pub owner: Option<(u32, u32)>,
}

impl Swap {
    /// Whether the path holds a file both before and after.
    fn replaces(&self) -> bool {
        self.before.is_some() && self.after.is_some()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    pub swaps: Vec<Swap>,
    /// The folders to make, outermost first, with their permission bits.
    pub make: Vec<(RepoPath, u32)>,
    /// The folders to remove if they end up empty, innermost first.
    pub prune: Vec<RepoPath>,
}

#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("{0} was changed while regent was working")]
    Edited(RepoPath),
    #[error("cannot write {0}: {1}")]
    Io(RepoPath, io::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
}

/// The log's first byte. Overwriting it takes no room.
#[derive(Clone, Copy)]
enum Stage {
    Staging,
    Swapping,
    Committed,
}

/// One system call that changes what a path holds. The number is that of a swap, or of a folder to make.
#[derive(Clone, Copy)]
enum Act {
    SetAside(usize),
    Make(usize),
    Place(usize),
    /// Leaves the old file under the name of the staged one. Where that cannot be done, it is `SetAside` and `Place`.
    Exchange(usize),
}

#[derive(Serialize, Deserialize)]
struct Intent {
    root: OsString,
    /// Once this step is on record, the transaction counts as committed.
    step: Option<StepId>,
    token: u64,
    script: Script,
}

pub struct Transaction {
    intent: Intent,
    root: Root,
    /// Locked while the transaction lives, which keeps recovery away.
    log: File,
    log_path: PathBuf,
    has_swapped: bool,
}

fn naming<T>(path: &RepoPath, result: io::Result<T>) -> Result<T, Stop> {
    result.map_err(|error| Stop::Io(path.clone(), error))
}

/// For a rename. If a name has come or gone, somebody else is at work.
fn unless_edited<T>(path: &RepoPath, result: io::Result<T>) -> Result<T, Stop> {
    result.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::AlreadyExists => Stop::Edited(path.clone()),
        _ => Stop::Io(path.clone(), error),
    })
}

impl Transaction {
    /// The folder of the logs, in a project's own.
    pub fn logs(project: &Path) -> PathBuf {
        project.join("writing")
    }

    /// Touches nothing in `root` yet.
    pub fn begin(project: &Path, root: &Path, step: Option<StepId>, script: Script) -> store::Result<Self> {
        let (logs, token) = (Self::logs(project), uuid::Uuid::new_v4().as_u64_pair().1);
        let (intent, root) = (Intent { root: root.into(), step, token, script }, Root::open(root).at(root)?);
        let bytes = postcard::to_extend(&intent, vec![Stage::Staging as u8])?;
        std::fs::create_dir_all(&logs).at(&logs)?;
        let mut draft = tempfile::NamedTempFile::new_in(&logs).at(&logs)?;
        draft.as_file().lock().and_then(|()| draft.write_all(&bytes)).at(&logs)?;
        let (log, log_path) = draft.keep().map_err(|error| error.error).at(&logs)?;
        Ok(Self { intent, root, log, log_path, has_swapped: false })
    }

    /// Puts all files in place, durably. Whatever it returns, [`Self::commit`] or [`Self::roll_back`] must follow.
    ///
    /// `read` gives a version's bytes. `save` makes the record of the old versions durable.
    pub fn apply(
        &mut self,
        read: impl Fn(BlobId) -> store::Result<store::Bytes> + Sync,
        save: impl FnOnce() -> store::Result<()> + Send,
    ) -> Result<(), Stop> {
        self.prepare(read, save)?;
        self.acts().try_for_each(|act| self.perform(act))?;
        self.sync(self.folders())
    }

    fn prepare(
        &mut self,
        read: impl Fn(BlobId) -> store::Result<store::Bytes> + Sync,
        save: impl FnOnce() -> store::Result<()> + Send,
    ) -> Result<(), Stop> {
        let staged = self.swaps().filter(|(_, swap)| swap.after.is_some()).collect::<Vec<_>>();
        staged.par_iter().with_min_len(32).try_for_each(|(at, swap)| self.stage(*at, swap, &read))?;
        // An edit that can be seen already stops it before anything has moved.
        self.swaps()
            .filter(|(_, swap)| swap.before.is_some())
            .try_for_each(|(_, swap)| self.check(swap, &swap.path))?;
        let is_file = |swap: &Swap| !matches!(swap.after, Some(Content::Symlink(_)));
        let files = staged.iter().filter(|(_, swap)| is_file(swap)).map(|(at, _)| self.aside(*at, "new")).collect();
        let logs = self.log_path.parent().unwrap_or(&self.log_path);
        let log = || self.log.sync_data().and_then(|()| File::open(logs)?.sync_all()).at(logs);
        let (synced, (logged, saved)) = rayon::join(|| self.sync(files), || rayon::join(log, save));
        synced.and(logged.and(saved).map_err(Stop::from))?;
        // Not before: recovery would take a staged file that a power cut has torn for one that was exchanged.
        self.has_swapped = true;
        Ok(self.mark(Stage::Swapping).at(logs)?)
    }

    /// Removals come first: a file may have to make way for a folder, and the files in a folder for a file.
    fn acts(&self) -> impl Iterator<Item = Act> {
        let removed = self.swaps().filter(|(_, swap)| swap.after.is_none()).map(|(at, _)| Act::SetAside(at));
        let placed = self.swaps().filter(|(_, swap)| swap.after.is_some());
        let placed = placed.flat_map(|(at, swap)| match swap.replaces() {
            true => vec![Act::Exchange(at)],
            false => vec![Act::SetAside(at), Act::Place(at)],
        });
        removed.chain((0..self.intent.script.make.len()).map(Act::Make)).chain(placed)
    }

    fn perform(&self, act: Act) -> Result<(), Stop> {
        let Script { swaps, make, .. } = &self.intent.script;
        let rename = |swap: &Swap, from, to| unless_edited(&swap.path, self.root.rename(from, to));
        match act {
            Act::SetAside(at) => {
                let (swap, old) = (&swaps[at], self.aside(at, "old"));
                let has_folder =
                    || naming(&swap.path, self.root.stat(&swap.path)).map(|it| it.is_some_and(|it| is_folder(&it)));
                if swap.before.is_none() && !has_folder()? {
                    return Ok(());
                }
                // It is checked once it is aside, where no further edit by its name can reach it.
                rename(swap, &swap.path, &old).and_then(|()| self.check(swap, &old))
            }
            Act::Make(at) => naming(&make[at].0, self.root.make_folder(&make[at].0, make[at].1)),
            Act::Place(at) => rename(&swaps[at], &self.aside(at, "new"), &swaps[at].path),
            Act::Exchange(at) => {
                let (swap, new) = (&swaps[at], self.aside(at, "new"));
                match unless_edited(&swap.path, self.root.exchange(&new, &swap.path))? {
                    true => self.check(swap, &new),
                    // One rename over the old file would leave no gap either, but could bury an editor's save.
                    false => self.perform(Act::SetAside(at)).and_then(|()| self.perform(Act::Place(at))),
                }
            }
        }
    }

    fn swaps(&self) -> impl Iterator<Item = (usize, &Swap)> {
        self.intent.script.swaps.iter().enumerate()
    }

    fn aside(&self, at: usize, side: &str) -> RepoPath {
        self.intent.script.swaps[at].anchor.join(format!(".rgt-{:016x}-{at}.{side}", self.intent.token).as_bytes())
    }

    /// The folders whose entries change.
    fn folders(&self) -> BTreeSet<RepoPath> {
        let of_swaps = self.swaps().flat_map(|(_, swap)| [swap.anchor.clone(), swap.path.parent()]);
        of_swaps.chain(self.intent.script.make.iter().map(|(folder, _)| folder.parent())).collect()
    }

    fn mark(&self, stage: Stage) -> io::Result<()> {
        self.log.write_all_at(&[stage as u8], 0).and_then(|()| self.log.sync_data())
    }

    fn stage(&self, at: usize, swap: &Swap, read: impl Fn(BlobId) -> store::Result<store::Bytes>) -> Result<(), Stop> {
        let Some(blob) = swap.after.and_then(Content::blob) else {
            return naming(&swap.path, Err(io::Error::other("its content was never stored")));
        };
        let (bytes, new) = (read(blob)?, self.aside(at, "new"));
        let write = || {
            if let Some(Content::Symlink(_)) = swap.after {
                return self.root.at(&new, |folder, name| rustix::fs::symlinkat(&bytes[..], folder, name));
            }
            let mut file = self.root.open_file(&new, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
            file.write_all(&bytes)?;
            let owned =
                swap.owner.map_or(Ok(()), |(user, group)| std::os::unix::fs::fchown(&file, Some(user), Some(group)));
            if swap.before.is_some() {
                self.root.hand_down_attributes(&swap.path, &file);
            }
            // Only root can give a file away. One that stays ours must not run with our rights.
            Ok(rustix::fs::fchmod(&file, mode(if owned.is_ok() { swap.mode } else { swap.mode & 0o777 }))?)
        };
        naming(&swap.path, write())
    }

    /// Whether what is at `place` is what the swap expects to replace.
    fn is_expected(&self, swap: &Swap, place: &RepoPath) -> io::Result<bool> {
        match swap.before {
            Some(_) => Ok(Content::same(self.root.content(place)?, swap.before)),
            None => self.root.is_hollow(place, &|_| false),
        }
    }

    fn check(&self, swap: &Swap, place: &RepoPath) -> Result<(), Stop> {
        naming(&swap.path, self.is_expected(swap, place))?.then_some(()).ok_or_else(|| Stop::Edited(swap.path.clone()))
    }

    /// Files or folders. Syncs that wait at the same time share their trips to the disk.
    fn sync(&self, paths: BTreeSet<RepoPath>) -> Result<(), Stop> {
        #[cfg(target_os = "linux")]
        if paths.len() > MOST_SYNCED_SINGLY {
            let top = RepoPath::default();
            return naming(&top, self.root.folder(&top).and_then(|folder| Ok(rustix::fs::syncfs(folder)?)));
        }
        let sync = |path: &RepoPath| {
            let file = match path.is_root() {
                true => self.root.folder(path).map(File::from),
                false => self.root.open_file(path, OFlags::RDONLY | OFlags::NONBLOCK),
            };
            match if_there(file)?.map(rustix::fs::fsync) {
                // Some file systems cannot sync a folder.
                None | Some(Ok(()) | Err(rustix::io::Errno::INVAL)) => Ok(()),
                Some(Err(error)) => Err(error.into()),
            }
        };
        paths.par_iter().try_for_each(|path| naming(path, sync(path)))
    }
}
