//! One worktree of an open project, as hooks and queries reach it.

use std::path::PathBuf;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use regent_protocol::{HOOK_DEADLINE, Notice};
use tokio::sync::Notify;

use super::capture::{Capture, Look};
use super::deferral;
use super::entry::{RawHook, Understood, is_overdue};
use super::project::Project;
use super::run::{Run, stopped};
use super::spool::Lookout;
use super::tails::{MAX_TAILS, Tails};
use crate::agents::EventKind;
use crate::model::{Actor, Evidence, Origin, Ref, RepoPath, SessionId, TreeId, Worktree, WorktreeId};
use crate::store::Result;
use crate::workspace::{Budget, Scanner, Setup, Watcher, git};

/// How long after a file event a barrier runs by itself, and how much of that time must be quiet.
const DELAY: Duration = Duration::from_millis(300);
const QUIET: Duration = Duration::from_millis(100);
const POSTPONEMENTS: u32 = 10;
/// A file that never rests is recorded at ever longer intervals, up to this.
const LONGEST_DELAY: Duration = Duration::from_secs(300);
const REST: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Checkout {
    pub project: Arc<Project>,
    pub id: WorktreeId,
    pub root: PathBuf,
}

impl Checkout {
    /// Returns once the event is on disk.
    pub(super) fn hook(&self, hook: &Arc<RawHook>, understood: &Arc<Understood>) -> Result<()> {
        if self.project.pauses.hide(hook.time, &understood.event.kind) {
            // The end of a session on record says nothing private, and without it the session would seem to have died.
            let event = &understood.event;
            if !matches!(event.kind, EventKind::SessionEnd) || !self.knows(&event.actor.session)? {
                return Ok(());
            }
        }
        if !hook.late {
            // Opening a worktree takes long enough for another agent to spool a call.
            let sweep = self.with_scanner(|scanner| scanner.last_sweep)?;
            self.drain();
            if deferral::is_worthwhile(hook, understood, sweep) {
                match self.defer(hook, understood) {
                    Ok(()) => return Ok(()),
                    Err(error) => tracing::warn!(%error, "a hook has to wait for its sweep"),
                }
            }
        }
        // These rows may be gone a moment after the answer.
        let (done, wait) = matches!(understood.event.kind, EventKind::Compacting).then(|| sync_channel(1)).unzip();
        self.after_spool(hook.late, |run, capture, spool| {
            let entry = capture.hook(hook.clone(), understood, spool)?;
            entry.map(|entry| run.deliver(Some(entry), Some(understood.clone()), done.clone())).transpose()
        })?;
        drop(done);
        // A late event can tell of an edit to any file, and a subagent can take up a turn that seemed over.
        let resumes = understood.event.actor.subagent.is_some() && understood.intent.can_write();
        if resumes || hook.late || is_overdue(hook.time, jiff::Timestamp::now().into()) {
            self.project.glances.outdate();
        }
        if wait.is_some_and(|wait| wait.recv_timeout(HOOK_DEADLINE / 2).is_err()) {
            tracing::warn!("a transcript is being compacted before it was read to its end");
        }
        Ok(())
    }

    /// The worktree's state, with everything that happened before this call attributed.
    pub fn look(&self, look: &Look) -> Result<Worktree> {
        let attempt = || {
            let (done, wait) = sync_channel(1);
            self.find(look, Some(done))?;
            wait.recv().map_err(|_| stopped(&self.root))
        };
        // If the recorder has just failed, a new one either gets past the entry or says why not.
        attempt().or_else(|_| self.project.run().map(|run| run.stop()).and_then(|()| attempt()))?;
        self.project.heads.lock().get(&self.id).cloned().ok_or_else(|| stopped(&self.root))
    }

    /// Runs a barrier, and returns some of the files that it found changed.
    fn find(&self, look: &Look, done: Option<SyncSender<()>>) -> Result<Vec<RepoPath>> {
        self.after_spool(false, |run, capture, spool| {
            let entry = capture.look(look, spool)?;
            if capture.withheld.is_some() {
                return Ok(None);
            }
            let changes = entry.iter().flat_map(|entry| &entry.findings.changes);
            let paths = changes.take(64).map(|change| change.path.clone()).collect();
            run.deliver(entry, None, done.clone())?;
            Ok(Some(paths))
        })
    }

    /// Runs `act` after the hooks that have been answered, and after the spool. A late event is the spool's own.
    pub(super) fn after_spool<T>(
        &self,
        is_late: bool,
        act: impl Fn(&Run, &mut Capture, &mut Lookout) -> Result<Option<T>>,
    ) -> Result<T> {
        if !is_late {
            drop(self.gate().lock());
        }
        self.making_way(is_late, act)
    }

    /// Repeats `act` for as long as its barrier makes way for the spool.
    pub(super) fn making_way<T>(
        &self,
        is_late: bool,
        act: impl Fn(&Run, &mut Capture, &mut Lookout) -> Result<Option<T>>,
    ) -> Result<T> {
        let home = &self.project.services.home;
        let mut spool = if is_late { Lookout::blind(home) } else { Lookout::new(home) };
        loop {
            match self.with_capture(|run, capture| act(run, capture, &mut spool))? {
                Some(result) => return Ok(result),
                None => self.drain(),
            }
        }
    }

    /// Late events need the capture, so it must not be held.
    fn drain(&self) {
        self.project.services.drain.get().into_iter().for_each(|drain| drain());
    }

    /// Has the recorder look at its calls and sessions, though nothing was found.
    pub fn tick(&self) -> Result<()> {
        self.with_capture(|run, capture| run.deliver(Some(capture.entry(Default::default())), None, None))
    }

    fn knows(&self, session: &SessionId) -> Result<bool> {
        Ok(self.project.index.get_ref(&Ref::session(session))?.is_some())
    }

    pub fn with_scanner<T>(&self, ask: impl FnOnce(&mut Scanner) -> T) -> Result<T> {
        self.with_capture(|_, capture| Ok(ask(&mut capture.scanner)))
    }

    pub(super) fn with_capture<T>(&self, act: impl FnOnce(&Run, &mut Capture) -> Result<T>) -> Result<T> {
        let run = self.project.run()?;
        let slot = run.captures.lock().entry(self.id).or_default().clone();
        let mut slot = slot.lock();
        let config = self.project.services.config.get();
        // After an error or a panic it stays out of its slot: its picture of the tree may be ahead of the journal.
        let mut capture = match slot.take().filter(|capture| capture.suits(&self.root, &config)) {
            Some(capture) => capture,
            None => self.start(&run, None)?,
        };
        let result = act(&run, &mut capture)?;
        *slot = Some(capture);
        Ok(result)
    }

    /// Has a new worktree's first barrier measured against this state, and not against another worktree's.
    pub(super) fn start_from(&self, tree: TreeId) -> Result<()> {
        let run = self.project.run()?;
        let slot = run.captures.lock().entry(self.id).or_default().clone();
        let mut slot = slot.lock();
        *slot = Some(self.start(&run, Some(tree))?);
        Ok(())
    }

    fn start(&self, run: &Arc<Run>, from: Option<TreeId>) -> Result<Capture> {
        run.wait()?;
        let project = &self.project;
        let (own, donor) = {
            let heads = project.heads.lock();
            (heads.get(&self.id).cloned(), heads.values().min_by_key(|head| head.id.0).cloned())
        };
        let heard = Wake(Arc::new(Notify::new()));
        project.services.runtime.spawn(look_when_heard(
            Arc::downgrade(project),
            self.id,
            self.root.clone(),
            Arc::downgrade(&heard.0),
        ));
        let state = project.folder.join(format!("worktrees/{}", self.id.0));
        let watcher = Watcher::new(&state.join("cookies"), move || heard.notify());
        let (notices, root) = (project.services.notices.clone(), self.root.to_string_lossy().into_owned());
        let config = project.services.config.get();
        let (weak, id) = (Arc::downgrade(project), self.id);
        let has_declared_lines =
            move |path: &RepoPath| weak.upgrade().is_some_and(|project| has_declared_lines(&project, id, path));
        let setup = Setup {
            root: &self.root,
            home: project.services.home.path(),
            state: &state,
            config: &config,
            budget: Budget::load(state.join("budget"), config.file_budget_mb, Box::new(has_declared_lines)),
            objects: project.objects.clone(),
            watcher: watcher.inspect_err(|error| tracing::warn!(%error, "no watcher could start")).ok(),
            // Sending fails only when nobody is listening.
            progress: Box::new(move |done, total| {
                drop(notices.send(Notice::Progress { root: root.clone(), done, total }))
            }),
        };
        let seed = donor.filter(|_| own.is_none()).map(|donor| Worktree {
            git: Default::default(),
            tree: from.unwrap_or(donor.tree),
            ..donor
        });
        let mut scanner = Scanner::new(setup, own.as_ref().or(seed.as_ref()))?;
        let mut tails = Tails::default();
        for (session, _) in project.index.sessions(true)?.into_iter().take(MAX_TAILS).rev() {
            if let Some(Ref::Transcript(head)) =
                project.index.get_ref(&Ref::transcript(&Actor { session: session.id, subagent: None }))?
                && !head.path.is_empty()
            {
                tails.follow(&head.actor, head.path.as_ref(), scanner.watcher());
            }
        }
        Ok(Capture {
            project: project.id,
            id: self.id,
            root: self.root.clone(),
            config,
            scanner,
            tails,
            targets: Vec::new(),
            living: project.living.clone(),
            seed: seed.map(|seed| seed.tree),
            is_new: own.is_none(),
            withheld: None,
            repository: git::settings_stamp(&self.root),
        })
    }

    /// The files that the barrier found changed, or none if it is better to wait.
    fn look_unasked(&self, may_wait: bool) -> Result<Option<Vec<RepoPath>>> {
        if self.project.pauses.current().is_some() {
            return Ok(Some(Vec::new()));
        }
        self.drain();
        let latest = self.with_scanner(|scanner| scanner.watcher().and_then(|watcher| watcher.latest()))?;
        if may_wait && latest.is_some_and(|latest| latest.elapsed() < QUIET) {
            return Ok(None);
        }
        self.find(&Look::Heard, None).map(Some)
    }
}

fn has_declared_lines(project: &Project, worktree: WorktreeId, path: &RepoPath) -> bool {
    let tree = project.heads.lock().get(&worktree).map(|head| head.tree);
    let blame = tree.and_then(|tree| project.objects.blame(project.objects.file(tree, path).ok()??).ok());
    blame.is_some_and(|blame| {
        blame.run_labels().any(|label| matches!(label.origin, Origin::Agent(_, Evidence::Declared)))
    })
}

/// Wakes a worktree's task, and ends it when the watcher is dropped.
struct Wake(Arc<Notify>);

impl Wake {
    fn notify(&self) {
        self.0.notify_one();
    }
}

impl Drop for Wake {
    fn drop(&mut self) {
        self.notify();
    }
}

/// Runs barriers between hooks, so that an outside change has its own time and is not merged with a later call's.
async fn look_when_heard(project: Weak<Project>, id: WorktreeId, root: PathBuf, heard: Weak<Notify>) {
    let (mut delay, mut last_found) = (DELAY, Vec::new());
    while let Some(notify) = heard.upgrade() {
        let idle_since = Instant::now();
        notify.notified().await;
        drop(notify);
        if idle_since.elapsed() > REST {
            delay = DELAY;
        }
        for attempt in 0..=POSTPONEMENTS {
            tokio::time::sleep(if attempt == 0 { delay } else { DELAY }).await;
            let Some(project) = project.upgrade().filter(|_| heard.strong_count() > 0) else { return };
            let checkout = Checkout { project, id, root: root.clone() };
            match tokio::task::spawn_blocking(move || checkout.look_unasked(attempt < POSTPONEMENTS)).await {
                Ok(Ok(None)) => continue,
                Ok(Ok(Some(found))) => {
                    let is_restless = !found.is_empty() && found.iter().all(|path| last_found.contains(path));
                    delay = if is_restless { (delay * 2).min(LONGEST_DELAY) } else { DELAY };
                    last_found = found;
                }
                Ok(Err(error)) => tracing::warn!(%error, "a change could not be recorded yet"),
                Err(_) => return,
            }
            break;
        }
    }
}
