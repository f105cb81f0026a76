//! The barrier: finds what changed in a worktree since the last one, and stores the new content.

mod read;
mod survey;

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use regent_protocol::config::{Barrier, Config};
use serde::{Deserialize, Serialize};

use super::disk::{self, Stamp};
use super::folders::{Folders, Seen, Work};
use super::git::{Excludes, Repository};
use super::rules::{IGNORE_FILES, Rules, Tracked, git_settings};
use super::{Budget, EnvFiles, Watcher, watch};
use crate::model::{Content, GitState, Mode, RepoPath, Time, Worktree};
use crate::store::{Objects, Result, write_atomically};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub path: RepoPath,
    /// None if it is gone.
    pub content: Option<Content>,
    pub mode: Mode,
    /// When it last changed. Unknown for a deletion, and for a file that came along with its folder.
    pub time: Option<Time>,
    /// The file did not change, the rules did: it began or ceased to be recorded.
    pub rescoped: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    pub changes: Vec<Change>,
    /// The ignored files and folders that are gone.
    pub lost: Vec<RepoPath>,
    /// Git's state, if it changed.
    pub git: Option<GitState>,
    /// Whether every file was accounted for, and not only those named.
    pub complete: bool,
    /// When the last complete barrier before this one ran.
    pub since: Time,
}

impl Findings {
    /// What this barrier and a later one found together.
    pub fn then(mut self, mut later: Self) -> Self {
        let again: HashSet<&RepoPath> = later.changes.iter().map(|change| &change.path).collect();
        self.changes.retain(|change| !again.contains(&change.path));
        later.changes.extend(self.changes);
        later.lost.extend(self.lost);
        Self { git: later.git.or(self.git), since: self.since, ..later }
    }
}

/// How much a barrier must find. With a trusted watcher it always finds everything.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Named,
    /// The named files, even if git has only just begun to track them.
    Asked,
    Everything,
    /// Also files that git began to track, which takes a process.
    Thorough,
}

pub struct Setup<'a> {
    pub root: &'a Path,
    pub home: &'a Path,
    /// The worktree's own folder in regent's home.
    pub state: &'a Path,
    pub config: &'a Config,
    pub budget: Budget,
    pub objects: Arc<Objects>,
    pub watcher: Option<Watcher>,
    /// Told how many files of how many have been read, when there are many.
    pub progress: Box<dyn Fn(u64, u64) + Send + Sync>,
}

pub struct Scanner {
    folders: Folders,
    objects: Arc<Objects>,
    limit: u64,
    pub budget: Budget,
    /// Where to keep the vouchers that spare a restart from reading every file.
    vouchers: PathBuf,
    progress: Box<dyn Fn(u64, u64) + Send + Sync>,
    repository: Option<Repository>,
    excludes: Excludes,
    exclude_stamps: Vec<Stamp>,
    settings_stamps: Vec<Stamp>,
    git: GitState,
    /// The state of git's index when its files were listed.
    listed_index: Option<u64>,
    /// Whether the picture of the tree must be made anew, as at the start.
    blind: bool,
    /// The root's device and inode. Another folder in its place has no watches.
    identity: (u64, u64),
    /// Paths whose recorded content may not be the one in the picture.
    forgotten: BTreeSet<RepoPath>,
    last_complete: Time,
    /// How long it took. Zero while the watcher is trusted.
    pub last_sweep: Duration,
}

impl Scanner {
    /// Starts from the worktree's recorded state, if it has one. The first barrier compares it with the disk.
    pub fn new(setup: Setup, recorded: Option<&Worktree>) -> Result<Self> {
        let Setup { root, home, state, config, budget, objects, watcher, progress } = setup;
        let sweep = match config.barrier {
            Barrier::Sweep => Some("config.toml asks for it"),
            Barrier::Auto if watcher.is_none() => Some("no watcher could start; raise fs.inotify.max_user_instances"),
            Barrier::Auto => watch::distrust(root),
        };
        let vouchers = state.join("vouchers");
        let saved = std::fs::read(&vouchers).unwrap_or_default();
        let mut folders = Folders {
            root: root.to_owned(),
            known: Default::default(),
            outermost: Rules::outermost(&[], false),
            tracked: Tracked::default(),
            vouchers: saved.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes)).collect(),
            own_home: RepoPath::within(root, &disk::resolve(home)),
            env_files: EnvFiles::default(),
            watcher,
            sweep,
        };
        if let Some(recorded) = recorded {
            objects.walk(recorded.tree, &RepoPath::default(), &mut |folder, name, file| {
                let seen = Seen { content: Some(file.content), mode: file.mode, ..Seen::default() };
                folders.folder_mut(folder).files.insert(name, seen);
            })?;
        }
        folders.env_files = EnvFiles::load(state, root, |path| folders.seen(path).is_some());
        Ok(Self {
            folders,
            objects,
            limit: u64::from(config.max_file_mb) << 20,
            budget,
            vouchers,
            progress,
            repository: None,
            excludes: Excludes::default(),
            exclude_stamps: Vec::new(),
            settings_stamps: Vec::new(),
            git: recorded.map(|recorded| recorded.git.clone()).unwrap_or_default(),
            listed_index: None,
            blind: true,
            identity: (0, 0),
            forgotten: BTreeSet::new(),
            last_sweep: Duration::ZERO,
            // The end of that barrier is on record, and it proves only what came before its start.
            last_complete: recorded.map(|recorded| recorded.seen.plus_ms(-1000)).unwrap_or_default(),
        })
    }

    /// `named` files are read whatever the watcher or their timestamps say.
    pub fn barrier(&mut self, reach: Reach, named: &[RepoPath]) -> Result<Findings> {
        let started = jiff::Timestamp::now().into();
        let early = self.repository.as_mut().map(Repository::state);
        let heard = match (self.folders.sweep, &mut self.folders.watcher) {
            (None, Some(watcher)) => watcher.barrier(),
            (_, watcher) => {
                watcher.iter_mut().for_each(Watcher::reset);
                None
            }
        };
        let root = self.folders.root.clone();
        let Some(identity) = root.metadata().ok().filter(Metadata::is_dir).map(|found| (found.dev(), found.ino()))
        else {
            // It may have been moved or unmounted. That deletes nothing.
            self.blind = true;
            return Ok(Findings::default());
        };
        self.blind |= std::mem::replace(&mut self.identity, identity) != identity;
        let (mut work, was_blind) = (Work::default(), self.blind);
        self.follow_outer_rules(reach, &mut work);
        let state =
            |repository: &mut Option<Repository>| repository.as_mut().map(Repository::state).unwrap_or_default();
        let mut git = early.unwrap_or_else(|| state(&mut self.repository));
        let mut suspects: BTreeSet<RepoPath> = named.iter().chain(&self.forgotten).cloned().collect();
        suspects.retain(|path| !self.folders.known.contains_key(path));
        let mut retracked = BTreeSet::new();
        let asked_for_unknown = reach == Reach::Asked && suspects.iter().any(|path| self.folders.seen(path).is_none());
        if self.listed_index != Some(git.index) && (self.blind || reach == Reach::Thorough || asked_for_unknown) {
            retracked = self.list_tracked(git.index);
        }
        let mut complete = true;
        match heard {
            _ if self.blind => suspects.extend([RepoPath::default()]),
            Some(paths) => suspects.extend(paths.iter().filter_map(|path| RepoPath::within(&root, path))),
            // Lost events may include a renamed folder, which needs its watches back.
            None if self.folders.sweep.is_none() => suspects.extend([RepoPath::default()]),
            None if reach >= Reach::Everything || git != self.git => {
                let began = Instant::now();
                suspects.extend(self.folders.sweep());
                self.last_sweep = began.elapsed();
            }
            None => {
                // Whether a file counts that is not known yet, or is asked about, depends on the rules as they are now.
                let in_question =
                    named.iter().filter(|path| reach == Reach::Asked || self.folders.seen(path).is_none());
                let above = in_question.flat_map(RepoPath::ancestors);
                let stale = above.filter(|folder| self.folders.has_stale_rules(folder));
                suspects.extend(stale.map(|folder| folder.join(IGNORE_FILES[0].as_bytes())));
                complete = false;
            }
        }
        self.folders.visit(suspects, &mut work);
        // For a file that was found without this, its time tells whether it is new.
        let found: Vec<RepoPath> = retracked.extract_if(.., |path| work.read.contains(path)).collect();
        work.ruled.extend(found.iter().map(RepoPath::parent).filter(|_| self.folders.sweep.is_some()));
        self.folders.visit(retracked.clone(), &mut work);
        work.ruled.extend(retracked);
        // What a held file gained is nobody's work, so it comes back at a barrier that is no call's.
        let is_idle = matches!(reach, Reach::Asked | Reach::Thorough);
        let rested = if is_idle { self.budget.release_rested(&root, started) } else { Vec::new() };
        work.read.extend(named.iter().chain(&rested).filter(|path| self.folders.seen(path).is_some()).cloned());
        let many = work.read.len() > 1000;
        let is_lost = |path: &RepoPath| path.name() != b".regent" && disk::last_change(&path.under(&root)).is_none();
        let lost = work.lost.iter().filter(|path| is_lost(path)).cloned().collect();
        let changes = self.read(work)?;
        (self.blind, self.folders.vouchers) = (false, HashSet::default());
        if was_blind && many {
            self.save_vouchers()?;
        }
        self.folders.env_files.save(&root)?;
        let since = self.last_complete;
        if complete {
            self.last_complete = started;
        }
        // If git ran during this barrier, only some of its files were seen. The next barrier must hear of it too.
        git.busy |= complete && state(&mut self.repository) != git;
        let moved = std::mem::replace(&mut self.git, git.clone()) != git;
        // A commit or an amendment touches no file, and can change what blame says. Git may have made these only now.
        if let (None, Some(watcher), true) = (self.folders.sweep, &mut self.folders.watcher, moved || was_blind) {
            watcher.watch(self.repository.iter().flat_map(Repository::head_logs));
        }
        Ok(Findings { changes, lost, git: moved.then_some(git), complete, since })
    }

    /// Notices a repository that came or went, and a change to the ignore files outside the tree.
    fn follow_outer_rules(&mut self, reach: Reach, work: &mut Work) {
        let root = &self.folders.root;
        let settings_stamps = |repository: &Option<Repository>| {
            let files = git_settings(repository.as_ref().map(|repository| repository.common.as_path()));
            Vec::from_iter(files.iter().map(|file| Stamp::at(file)))
        };
        if self.blind || self.repository.is_some() != root.join(".git").exists() {
            let repository = Repository::open(root);
            if self.blind || repository.is_some() != self.repository.is_some() {
                self.settings_stamps = settings_stamps(&repository);
                (self.excludes, self.repository) = (Excludes::of(root, repository.as_ref()), repository);
                (self.exclude_stamps, self.listed_index) = (Vec::new(), None);
            }
        } else if reach == Reach::Thorough {
            let stamps = settings_stamps(&self.repository);
            if stamps != self.settings_stamps {
                (self.settings_stamps, self.excludes) = (stamps, Excludes::of(root, self.repository.as_ref()));
            }
        }
        let stamps: Vec<Stamp> = self.excludes.files.iter().map(|file| Stamp::at(file)).collect();
        if stamps != self.exclude_stamps {
            self.folders.outermost = Rules::outermost(&self.excludes.files, self.excludes.ignore_case);
            work.ruled.extend((!self.blind).then(RepoPath::default));
            (self.exclude_stamps, self.blind) = (stamps, true);
        }
    }

    /// Returns the files that are newly tracked and were not recorded, and those recorded and no longer tracked.
    fn list_tracked(&mut self, index: u64) -> BTreeSet<RepoPath> {
        self.listed_index = Some(index);
        let list = match &self.repository {
            Some(repository) => repository.tracked_files(),
            None => Some(Vec::new()),
        };
        let Some(list) = list else { return BTreeSet::new() };
        let paths = || list.split(|byte| *byte == 0).filter(|path| !path.is_empty());
        let before = std::mem::replace(&mut self.folders.tracked, Tracked::new(paths()));
        let is_new = |path: &RepoPath| !before.has(path, false) && self.folders.seen(path).is_none();
        let is_let_go = |path: &RepoPath| before.has(path, false) && !self.folders.tracked.has(path, false);
        match self.blind {
            true => BTreeSet::new(),
            false => paths().map(RepoPath::new).filter(is_new).chain(self.folders.files().filter(is_let_go)).collect(),
        }
    }

    /// Has the next barrier report this file, changed or not.
    pub fn forget(&mut self, path: RepoPath) {
        self.forgotten.insert(path);
    }

    /// Whether the rules let this path be recorded, whether or not it exists.
    pub fn admits(&mut self, path: &RepoPath) -> bool {
        if self.blind {
            self.follow_outer_rules(Reach::Named, &mut Work::default());
        }
        self.folders.seen(path).is_some() || self.folders.would_admit(path)
    }

    /// The other files that decide whether a file is recorded, and which commits its lines have.
    pub fn bearing_on(&self, path: &RepoPath) -> Vec<PathBuf> {
        let names = || IGNORE_FILES.into_iter().chain([".git"]);
        let rules = path.ancestors().flat_map(|folder| names().map(move |name| folder.join(name.as_bytes())));
        let git = self.repository.iter().flat_map(Repository::state_files);
        rules.map(|file| file.under(&self.folders.root)).chain(git).chain(self.excludes.files.iter().cloned()).collect()
    }

    /// The ignored `.env` files, whose values are secrets.
    pub fn env_files(&self) -> Vec<RepoPath> {
        self.folders.env_files.paths()
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    pub fn watcher(&mut self) -> Option<&mut Watcher> {
        self.folders.watcher.as_mut()
    }

    /// Why barriers sweep the tree, if they do.
    pub fn sweep_reason(&self) -> Option<&'static str> {
        self.folders.sweep
    }

    pub fn save_vouchers(&self) -> Result<()> {
        let files = self.folders.known.values().flat_map(|folder| folder.files.values());
        let vouched = files.filter(|seen| seen.stamp != Stamp::UNKNOWN && seen.passed_over.is_none());
        let stored = vouched.filter(|seen| seen.content != Some(Content::TooLarge));
        let bytes: Vec<u8> = stored.flat_map(|seen| seen.voucher(seen.stamp).to_le_bytes()).collect();
        if self.blind { Ok(()) } else { write_atomically(&self.vouchers, &bytes).and_then(|()| self.budget.save()) }
    }
}
