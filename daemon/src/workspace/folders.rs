//! The daemon's picture of a worktree, and the comparisons with the disk that find files worth reading.

mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::disk::{Stamp, is_folder};
use super::rules::{Admission, DEPENDENCY_MARKS, IGNORE_FILES, Rules, Tracked};
use super::{EnvFiles, Watcher};
use crate::model::{self, Content, Name, RepoPath, short_hash};

#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub stamp: Stamp,
    /// The content last read. An unreadable file keeps it.
    pub content: Option<Content>,
    pub mode: model::Mode,
    pub passed_over: Option<Reason>,
}

impl Seen {
    /// Vouches that the file with this stamp has this content. A set of these spares a restart from reading.
    pub fn voucher(&self, stamp: Stamp) -> u64 {
        let blob = self.content.and_then(Content::blob).map(|blob| blob.hash.0).unwrap_or_default();
        short_hash(&[&stamp.0.to_le_bytes(), &blob])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Special,
    Unreadable,
    Repository,
    /// Marked as a cache or virtual environment. It is looked at only to see the mark go.
    Dependencies,
}

pub struct Folder {
    rules: Arc<Rules>,
    only_tracked: bool,
    stamp: Stamp,
    pub passed_over: Option<Reason>,
    pub files: BTreeMap<Name, Seen>,
    /// The files and folders in it that the rules shut out.
    ignored: BTreeSet<Name>,
}

impl Folder {
    fn new(rules: Arc<Rules>, only_tracked: bool, stamp: Stamp, passed_over: Option<Reason>) -> Self {
        Self { rules, only_tracked, stamp, passed_over, files: BTreeMap::new(), ignored: BTreeSet::new() }
    }
}

/// What a round of comparing found.
#[derive(Default)]
pub struct Work {
    pub read: BTreeSet<RepoPath>,
    /// Recorded files that are gone, or no longer count.
    pub dropped: BTreeMap<RepoPath, Content>,
    /// Folders whose rules changed.
    pub ruled: Vec<RepoPath>,
    /// What was there unrecorded, and may be gone.
    pub lost: BTreeSet<RepoPath>,
}

pub struct Folders {
    pub root: PathBuf,
    pub known: BTreeMap<RepoPath, Folder>,
    pub outermost: Arc<Rules>,
    pub tracked: Tracked,
    pub vouchers: HashSet<u64>,
    /// regent's own home, if it lies inside the worktree.
    pub own_home: Option<RepoPath>,
    pub env_files: EnvFiles,
    pub watcher: Option<Watcher>,
    /// Why the watcher is not used for the worktree's folders.
    pub sweep: Option<&'static str>,
}

struct Listing {
    folder: Folder,
    files: Vec<(Name, Stamp)>,
    folders: Vec<(RepoPath, bool)>,
    env_files: Vec<RepoPath>,
}

impl Folders {
    pub fn folder_mut(&mut self, path: &RepoPath) -> &mut Folder {
        self.known.entry(path.clone()).or_insert(Folder::new(self.outermost.clone(), false, Stamp::UNKNOWN, None))
    }

    pub fn seen(&self, path: &RepoPath) -> Option<&Seen> {
        self.known.get(&path.parent())?.files.get(path.name())
    }

    pub fn files(&self) -> impl Iterator<Item = RepoPath> {
        self.known.iter().flat_map(|(path, folder)| folder.files.keys().map(|name| path.join(name.bytes())))
    }

    pub fn has_stale_rules(&self, path: &RepoPath) -> bool {
        self.known.get(path).is_some_and(|folder| folder.rules.are_stale(&self.root, path))
    }

    /// Looks at paths that may have changed. Rules come first, so that nothing is read that they now exclude.
    pub fn visit(&mut self, paths: BTreeSet<RepoPath>, work: &mut Work) {
        let mut walked: BTreeSet<RepoPath> = BTreeSet::new();
        let named = |path: &RepoPath, names: &[&str]| names.iter().any(|name| name.as_bytes() == path.name());
        let is_mark = |path: &RepoPath| path.name() == b".git" || named(path, &DEPENDENCY_MARKS);
        let ruled = paths.iter().filter(|path| match self.known.get(&path.parent()) {
            Some(_) if named(path, &IGNORE_FILES) => self.has_stale_rules(&path.parent()),
            Some(_) => is_mark(path) && !path.parent().is_root(),
            None => false,
        });
        let ruled: BTreeSet<RepoPath> = ruled.map(RepoPath::parent).collect();
        for path in ruled.iter().chain(&paths) {
            // A path in a folder that is not known yet is reached from the outermost such folder.
            let mut path = path.clone();
            while !path.is_root() && !self.known.contains_key(&path.parent()) {
                path = path.parent();
            }
            if !path.ancestors().any(|folder| walked.contains(&folder)) && self.visit_one(&path, work) {
                walked.insert(path);
            }
        }
        work.ruled.extend(ruled);
    }

    /// Returns whether it was a folder.
    fn visit_one(&mut self, path: &RepoPath, work: &mut Work) -> bool {
        if path.is_root() {
            self.walk(path.clone(), false, work);
            return true;
        }
        let Some(parent) = self.known.get(&path.parent()).filter(|parent| parent.passed_over.is_none()) else {
            return false;
        };
        let folder = match rustix::fs::lstat(path.under(&self.root)) {
            Ok(stat) => Some(is_folder(&stat)),
            Err(Errno::NOENT | Errno::NOTDIR) => None,
            Err(_) => Some(self.known.contains_key(path)),
        };
        let admission = folder.map_or(Admission::Out, |is_folder| self.admit(parent, path, is_folder));
        if admission == Admission::Out && folder == Some(false) && path.is_env_file() {
            self.env_files.extend([path.clone()]);
        }
        if let Some(parent) = self.known.get_mut(&path.parent()) {
            if admission == Admission::Out && folder.is_some() {
                parent.ignored.insert(Name::new(path.name()));
            } else if parent.ignored.remove(path.name()) {
                work.lost.insert(path.clone());
            }
        }
        if admission != Admission::Out && folder == Some(false) {
            work.read.insert(path.clone());
        } else if let Some(parent) = self.known.get_mut(&path.parent()) {
            let content = parent.files.remove(path.name()).and_then(|seen| seen.content);
            work.dropped.extend(content.map(|content| (path.clone(), content)));
        }
        if admission != Admission::Out && folder == Some(true) {
            self.walk(path.clone(), admission == Admission::OnlyTracked, work);
            return true;
        }
        self.drop_below(path, &HashSet::default(), work);
        false
    }

    fn admit(&self, parent: &Folder, path: &RepoPath, is_folder: bool) -> Admission {
        if self.own_home.as_ref() == Some(path) {
            return Admission::Out;
        }
        parent.rules.admit(path, is_folder, parent.only_tracked, &self.tracked)
    }

    /// Whether the ignore files on disk admit this file. It needs no picture of the tree.
    pub fn would_admit(&self, file: &RepoPath) -> bool {
        let (mut rules, mut path) = (self.outermost.clone(), RepoPath::default());
        file.components().all(|name| {
            let nested = !path.is_root() && path.under(&self.root).join(".git").exists();
            rules = rules.enter(&self.root, &path);
            path = path.join(name);
            !nested && rules.admit(&path, path != *file, false, &self.tracked) == Admission::In
        })
    }

    /// Lists a whole subtree. Each level is watched before it is listed, so nothing falls between the two.
    fn walk(&mut self, top: RepoPath, only_tracked: bool, work: &mut Work) {
        let (mut level, mut alive) = (vec![(top.clone(), only_tracked)], HashSet::default());
        while !level.is_empty() {
            if let (None, Some(watcher)) = (self.sweep, &mut self.watcher)
                && !watcher.watch(level.iter().map(|(path, _)| path.under(&self.root)))
            {
                // Other programs need watches too.
                watcher
                    .unwatch(self.known.keys().chain(level.iter().map(|(path, _)| path)).map(|p| p.under(&self.root)));
                self.sweep = Some("the system has no file watches left; raise fs.inotify.max_user_watches");
            }
            let listings: Vec<_> =
                level.par_iter().with_min_len(4).map(|(path, only)| self.list(path, *only)).collect();
            let mut next = Vec::new();
            for ((path, _), listing) in level.into_iter().zip(listings) {
                match listing {
                    Ok(listing) => next.extend(self.reconcile(&path, listing, work)),
                    Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => continue,
                    // What cannot be listed has not been deleted.
                    Err(_) => {
                        let folder = self.folder_mut(&path);
                        (folder.passed_over, folder.stamp) = (Some(Reason::Unreadable), Stamp::UNKNOWN);
                        alive.extend(self.below(&path).cloned());
                    }
                }
                alive.insert(path);
            }
            level = next;
        }
        self.drop_below(&top, &alive, work);
    }

    fn open(&self, path: &RepoPath) -> rustix::io::Result<OwnedFd> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        rustix::fs::open(path.under(&self.root), flags, Mode::empty())
    }

    fn list(&self, path: &RepoPath, only_tracked: bool) -> rustix::io::Result<Listing> {
        let handle = self.open(path)?;
        let stamp = Stamp::settled(&rustix::fs::fstat(&handle)?);
        let mut entries = entries(&handle)?;
        let holds = |names: &[&str]| entries.iter().any(|entry| names.iter().any(|n| n.as_bytes() == entry.0.bytes()));
        let outer = self.known.get(&path.parent()).filter(|_| !path.is_root()).map_or(&self.outermost, |f| &f.rules);
        let rules = if holds(&IGNORE_FILES) { outer.enter(&self.root, path) } else { outer.clone() };
        let dependencies = !path.is_root() && holds(&DEPENDENCY_MARKS);
        let passed_over = match path.is_root() || self.tracked.has(path, true) {
            false if holds(&[".git"]) => Some(Reason::Repository),
            false if dependencies => Some(Reason::Dependencies),
            _ => None,
        };
        if passed_over.is_some() {
            entries.clear();
        }
        let mut folder = Folder::new(rules, only_tracked || dependencies, stamp, passed_over);
        let (mut files, mut folders, mut env_files) = (Vec::new(), Vec::new(), Vec::new());
        for (name, is_folder) in entries {
            let child = path.join(name.bytes());
            match self.admit(&folder, &child, is_folder) {
                Admission::Out => {
                    folder.ignored.insert(name);
                    env_files.extend((!is_folder && child.is_env_file()).then_some(child));
                }
                admission if is_folder => folders.push((child, admission == Admission::OnlyTracked)),
                _ => {
                    let was_seen = self.seen(&child).is_some();
                    let stamp = if was_seen { stamp_in(&handle, &name) } else { Stamp::UNKNOWN };
                    files.push((name, stamp));
                }
            }
        }
        Ok(Listing { folder, files, folders, env_files })
    }

    fn reconcile(&mut self, path: &RepoPath, listing: Listing, work: &mut Work) -> Vec<(RepoPath, bool)> {
        let Listing { mut folder, files, folders, env_files } = listing;
        self.env_files.extend(env_files);
        let (mut before, ignored) = self.known.remove(path).map(|old| (old.files, old.ignored)).unwrap_or_default();
        work.lost.extend(ignored.difference(&folder.ignored).map(|name| path.join(name.bytes())));
        let files = files.into_iter().map(|(name, stamp)| {
            let mut seen = before.remove(&name).unwrap_or_default();
            if !self.vouchers.is_empty() && self.vouchers.contains(&seen.voucher(stamp)) {
                seen.stamp = stamp;
            }
            if stamp == Stamp::UNKNOWN || stamp != seen.stamp {
                work.read.insert(path.join(name.bytes()));
            }
            (name, seen)
        });
        folder.files = files.collect();
        work.dropped.extend(contents(path, before));
        self.known.insert(path.clone(), folder);
        folders
    }

    fn below<'a>(&'a self, top: &'a RepoPath) -> impl Iterator<Item = &'a RepoPath> {
        let candidates = self.known.range::<RepoPath, _>(top..).map(|(path, _)| path);
        candidates.take_while(|path| path.bytes().starts_with(top.bytes())).filter(|path| top.contains(path))
    }

    fn drop_below(&mut self, top: &RepoPath, alive: &HashSet<RepoPath>, work: &mut Work) {
        let gone: Vec<RepoPath> = self.below(top).filter(|path| !alive.contains(*path)).cloned().collect();
        for path in &gone {
            let Some(folder) = self.known.remove(path) else { continue };
            work.lost.extend(folder.ignored.iter().map(|name| path.join(name.bytes())));
            work.lost.extend(folder.passed_over.map(|_| path.clone()));
            work.dropped.extend(contents(path, folder.files));
        }
        if let (None, Some(watcher)) = (self.sweep, &mut self.watcher) {
            // A folder that was renamed away has lost its watch already.
            watcher.unwatch(gone.iter().map(|path| path.under(&self.root)).filter(|path| path.exists()));
        }
    }
}

fn contents(folder: &RepoPath, files: BTreeMap<Name, Seen>) -> impl Iterator<Item = (RepoPath, Content)> {
    files.into_iter().filter_map(|(name, seen)| Some((folder.join(name.bytes()), seen.content?)))
}

fn stamp_in(folder: &OwnedFd, name: &Name) -> Stamp {
    rustix::fs::statat(folder, name.bytes(), AtFlags::SYMLINK_NOFOLLOW).map_or(Stamp::UNKNOWN, |stat| Stamp::of(&stat))
}

/// Each name, and whether it is a folder.
pub fn entries(folder: &OwnedFd) -> rustix::io::Result<Vec<(Name, bool)>> {
    let mut entries = Vec::new();
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_bytes();
        let is_folder = match entry.file_type() {
            FileType::Unknown => {
                rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).is_ok_and(|s| is_folder(&s))
            }
            kind => kind == FileType::Directory,
        };
        entries.extend((name != b"." && name != b"..").then(|| (Name::new(name), is_folder)));
    }
    Ok(entries)
}
