//! One project's recorder. It owns the refs and the open calls, and applies journal entries in order.
//!
//! Each entry ends in one [`Update`]. After any error the recorder is thrown away and made again from the last
//! update, exactly as after a crash, so nothing here needs to undo.

mod amend;
mod backups;
mod calls;
mod chain;
mod changes;
mod digest;
mod documents;
mod edits;
mod endings;
mod hearsay;
mod live_call;
mod matching;
mod noted;
mod operations;
mod past;
mod pulled;
mod recall;
mod retirement;
mod revise;
pub mod rows;
mod saves;
mod secrets;
mod sessions;
mod shorten;
mod steps;
mod transcripts;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
pub use past::PastSession;
pub use pulled::PulledSession;
use uuid::Uuid;

pub use self::secrets::Secrets;
use super::entry::{Entry, Understood, is_overdue};
use super::lineage::Process;
use super::project::Project;
use crate::agents::EventKind;
use crate::model::*;
use crate::store::{Objects, Result};
use crate::workspace::git;

pub struct Recorder {
    project: Arc<Project>,
    objects: Arc<Objects>,
    secrets: Secrets,
    worktrees: HashMap<WorktreeId, Worktree>,
    calls: Vec<live_call::LiveCall>,
    doubts: Vec<Doubt>,
    /// These two are caches of the index.
    sessions: HashMap<SessionId, Session>,
    transcripts: HashMap<Actor, TranscriptHead>,
    /// Calls known to have a step, and calls that a transcript has begun and no hook has.
    recent_calls: HashSet<String>,
    unhooked: HashMap<String, transcripts::Unhooked>,
    announced: HashMap<String, documents::Announced>,
    unnamed: Vec<hearsay::Unnamed>,
    /// Where each session works, for transcript rows that do not say.
    folders: HashMap<SessionId, PathBuf>,
    /// Events that came through the spool. Their first copy may still be on its way through the socket.
    late_events: HashSet<Uuid>,
    memory: HashMap<WorktreeId, changes::Memory>,
    /// The processes behind each session's last hook, until the agent's is known.
    lineages: HashMap<SessionId, Vec<Process>>,
    last_place: Time,
    /// The journal's number for the last update.
    last_entry: u64,
}

/// The work on one entry.
struct Round<'a> {
    entry: &'a Entry,
    root: &'a Path,
    /// When a late event happened, unless the clock has jumped since.
    event_time: Option<Time>,
    worktree: Worktree,
    /// Files changed since `worktree.tree`.
    files: BTreeMap<RepoPath, Option<File>>,
    /// The changes of each step, in order of the first.
    changes: Vec<(StepId, Vec<FileChange>)>,
    /// The causes made for changes that are no call's.
    causes: Vec<(revise::Author, StepId)>,
    sessions: HashSet<SessionId>,
    /// The files that came through git.
    arrived: HashSet<RepoPath>,
    update: Update,
}

impl Round<'_> {
    /// When the event happened: for one that was waited for, at its barrier.
    fn now(&self) -> Time {
        self.event_time.filter(|_| self.is_late()).unwrap_or(self.entry.time)
    }

    /// Whether the agent went on before the barrier had run, or with none at all.
    fn is_late(&self) -> bool {
        let Entry { hook, outrun, time, .. } = self.entry;
        *outrun || hook.as_ref().is_some_and(|hook| hook.late || is_overdue(hook.time, *time))
    }

    /// When the changes were found. With no barrier, they are rebuilt from the event.
    fn found(&self) -> Time {
        if self.entry.findings.changes.is_empty() { self.now() } else { self.entry.time }
    }

    fn add_change(&mut self, step: StepId, change: FileChange) {
        match self.changes.iter_mut().find(|(known, _)| *known == step) {
            Some((_, changes)) => changes.push(change),
            None => self.changes.push((step, vec![change])),
        }
    }
}

impl Recorder {
    pub fn load(project: Arc<Project>) -> Result<Self> {
        let mut recorder = Self {
            objects: project.objects.clone(),
            secrets: project.secrets.clone(),
            worktrees: HashMap::default(),
            calls: Vec::new(),
            doubts: Vec::new(),
            sessions: HashMap::default(),
            transcripts: HashMap::default(),
            recent_calls: HashSet::default(),
            unhooked: HashMap::default(),
            announced: HashMap::default(),
            unnamed: Vec::new(),
            folders: HashMap::default(),
            late_events: HashSet::default(),
            memory: HashMap::default(),
            lineages: HashMap::default(),
            last_place: project.index.last_place()?,
            last_entry: project.index.catch_up()?,
            project,
        };
        recorder.secrets.adopt(&recorder.project.services.config.get().mask);
        for prefix in [Ref::WORKTREES, Ref::CALLS, Ref::DOUBTS] {
            for value in recorder.project.index.refs_under(prefix)? {
                match value {
                    Ref::Worktree(worktree) => drop(recorder.worktrees.insert(worktree.id, worktree)),
                    Ref::Call(open) => recorder.calls.push(recorder.restore_call(open)?),
                    Ref::Doubt(doubt) => recorder.doubts.push(doubt),
                    Ref::Session(_) | Ref::Transcript(_) | Ref::Pin(_) | Ref::Receipt(_) => {}
                }
            }
        }
        recorder.calls.sort_by_key(|call| call.open.progress.started);
        recorder.doubts.sort_by_key(|doubt| doubt.found);
        recorder.project.heads.lock().clone_from(&recorder.worktrees);
        recorder.project.glances.set_amendable(recorder.amendable());
        recorder.project.glances.outdate();
        recorder.project.index.sessions(true)?.iter().for_each(|(session, _)| recorder.project.living.note(session));
        Ok(recorder)
    }

    pub fn apply(&mut self, number: u64, entry: &Entry, understood: Option<&Understood>) -> Result<()> {
        let hook = entry.hook.as_deref();
        let is_repeat = match hook {
            Some(hook) if hook.late => !self.late_events.insert(hook.id) || self.project.index.has_event(hook.id)?,
            Some(hook) => self.late_events.contains(&hook.id),
            None => false,
        };
        let understood = understood.filter(|_| !is_repeat);
        let known = self.worktrees.get(&entry.worktree).cloned();
        let tree = match known.as_ref().map(|known| known.tree).or(entry.seed) {
            Some(tree) => tree,
            None => self.objects.put(&Tree::default(), None)?,
        };
        let blank = Worktree { id: entry.worktree, tree, git: GitState::default(), seen: entry.time };
        let mut round = Round {
            entry,
            root: Path::new(&entry.root),
            event_time: hook.map(|hook| hook.time).filter(|time| *time <= entry.time),
            worktree: known.clone().unwrap_or(blank),
            files: BTreeMap::new(),
            changes: Vec::new(),
            causes: Vec::new(),
            sessions: HashSet::default(),
            arrived: HashSet::default(),
            update: Update { entry: number, event: hook.map(|hook| hook.id), ..Update::default() },
        };
        self.heed_clock(&mut round, understood.map(|understood| &understood.event))?;
        let git_before = round.worktree.git.clone();
        round.worktree.git = entry.findings.git.clone().unwrap_or_else(|| git_before.clone());
        self.secrets.adopt(&self.project.services.config.get().mask);
        let call = understood.map(|understood| (&understood.intent, understood.event.cwd.as_path()));
        self.secrets.follow(round.root, &entry.env_files, call);

        // First all that is learned of the calls that were running, then the changes, and only then a new call,
        // unless that one is running already.
        self.heed_pauses(&mut round)?;
        self.bury(&mut round)?;
        if let Some(understood) = understood {
            self.note_process(&mut round, &understood.event)?;
            self.note_activity(&mut round, &understood.event)?;
        }
        self.read_transcripts(&mut round, understood.map(|understood| &understood.event))?;
        if let Some(understood) = understood {
            self.handle(&mut round, understood)?;
        }
        if round.is_late() {
            self.start_call(&mut round, understood)?;
        }
        self.expire_calls(&round);
        self.note_save(&mut round)?;
        self.settle_doubts(&mut round)?;
        match (&known, entry.seed) {
            (None, None) => self.take_baseline(&mut round),
            _ => self.attribute(&mut round, &git_before, known.is_none())?,
        }
        self.discharge_edits(&round)?;
        self.take_operation(&mut round)?;
        self.match_arrivals(&mut round)?;
        self.match_notes(&mut round)?;
        self.match_passages(&mut round)?;
        if !round.files.is_empty() {
            round.worktree.tree = self.objects.edit_tree(Some(round.worktree.tree), &round.files)?;
        }
        if !round.is_late() {
            self.start_call(&mut round, understood)?;
        }
        self.write_steps(&mut round)?;
        let is_known = known.is_some() || entry.findings.complete;
        let moved = known.is_none_or(|known| known.tree != round.worktree.tree || known.git != round.worktree.git);
        self.commit(round, is_known && moved)?;
        if let Some(hook) = hook.filter(|hook| !hook.late) {
            self.project.hook_latencies.add(hook.time, entry.time);
            if understood.is_some_and(|understood| matches!(understood.event.kind, EventKind::CallEnd(..))) {
                self.project.step_latencies.add(hook.time, jiff::Timestamp::now().into());
            }
        }
        Ok(())
    }

    fn commit(&mut self, mut round: Round, worktree_moved: bool) -> Result<()> {
        self.retire_calls(&mut round);
        let Round { mut update, sessions, worktree, root, files, .. } = round;
        update.refs.extend(sessions.iter().filter_map(|id| self.sessions.get(id)).cloned().map(Ref::Session));
        update.refs.extend(worktree_moved.then(|| Ref::Worktree(worktree.clone())));
        self.objects.commit(&update)?;
        self.last_entry = update.entry;
        sessions.iter().filter_map(|id| self.sessions.get(id)).for_each(|session| self.project.living.note(session));
        // Baseline lines are shown with their commits, which an amendment or a rebase replaces.
        let earlier = self.worktrees.get(&worktree.id).and_then(|known| known.git.head.as_ref());
        let heads = earlier.zip(worktree.git.head.as_ref()).filter(|(earlier, now)| earlier != now);
        let heads = heads.filter(|_| self.project.services.notices.receiver_count() > 0);
        let recommitted = heads.map(|(earlier, now)| git::files_between(root, earlier, now)).unwrap_or_default();
        let changed = BTreeSet::from_iter(files.keys().chain(&recommitted).filter(|_| worktree_moved));
        if worktree_moved {
            self.project.heads.lock().insert(worktree.id, worktree.clone());
            self.worktrees.insert(worktree.id, worktree);
        }
        self.project.glances.set_amendable(self.amendable());
        self.project.announce(root, &update.steps, &Vec::from_iter(changed))?;
        // Each of these can be looked up again, or matters for moments only.
        if self.sessions.len() + self.transcripts.len() > 512 {
            self.sessions.clear();
            self.transcripts.clear();
            self.folders.clear();
        }
        if self.recent_calls.len() + self.unhooked.len() + self.announced.len() > 4096 {
            self.recent_calls.clear();
            self.unhooked.clear();
            self.announced.clear();
        }
        if self.late_events.len() > 100_000 {
            self.late_events.clear();
        }
        Ok(())
    }

    /// The snapshots that it has been given and that no update names yet.
    pub fn unrecorded(&self) -> Vec<BlobId> {
        self.calls.iter().flat_map(|live| &live.torn).filter_map(|(_, torn)| torn.content?.blob()).collect()
    }

    /// Lets go of all that may name what a rewrite of the store removes.
    pub fn forget(&mut self) {
        self.sessions.clear();
        self.transcripts.clear();
        self.memory.clear();
        self.announced.clear();
    }

    /// The worktree's file as it stands in this round.
    fn file(&self, round: &Round, path: &RepoPath) -> Result<Option<File>> {
        round.files.get(path).map_or_else(|| self.objects.file(round.worktree.tree, path), |file| Ok(*file))
    }
}
