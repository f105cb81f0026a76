//! One open project: its store, and the journal and thread of its recorder.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use regent_protocol::{Home, Notice};
use tokio::runtime::Handle;
use tokio::sync::{Notify, broadcast};
use uuid::Uuid;

use super::capture::Capture;
use super::entry::{Delivery, Entry, Task, Understood};
use super::glance::Glances;
use super::living::Living;
use super::meters::{Latencies, Sizes};
use super::pauses::Pauses;
use super::recorder::{Recorder, Secrets};
use crate::model::{RepoPath, SessionId, StepRecordId, Time, Turn, Worktree, WorktreeId};
use crate::settings::Settings;
use crate::store::{At, Error, Index, Journal, Objects, Result, Scratch, TextIndex};
use crate::workspace::transaction::Transaction;

/// How long written data may wait for the disk and the index.
const SYNC_DELAY: Duration = Duration::from_millis(500);
/// How many entries may wait for the recorder before hooks do.
const BACKLOG: usize = 4096;
const PATHS_IN_A_NOTICE: usize = 1000;
/// Trees are read and written by recursion, and a path can hold 2,048 folders. Only what is used takes memory.
pub const STACK_BYTES: usize = 32 << 20;

/// What all projects share.
pub struct Services {
    pub home: Home,
    pub config: Settings,
    pub runtime: Handle,
    pub notices: broadcast::Sender<Notice>,
    /// Applies the spool. The intake sets it, which is made later.
    pub drain: OnceLock<Box<dyn Fn() + Send + Sync>>,
    /// The roots that subscribers have named.
    pub followed: Mutex<Vec<Weak<PathBuf>>>,
    /// Told of each turn's end while the setting `annotate` is on.
    pub turn_ends: tokio::sync::mpsc::UnboundedSender<TurnEnd>,
}

pub struct TurnEnd {
    pub root: PathBuf,
    pub session: SessionId,
    pub turn: Option<Turn>,
    pub time: Time,
}

impl Services {
    /// Keeps a worktree's project from being released, for as long as the result is held.
    pub fn follow(&self, root: &Path) -> Arc<PathBuf> {
        let (root, mut followed) = (Arc::new(root.to_owned()), self.followed.lock());
        followed.retain(|root| root.strong_count() > 0);
        followed.push(Arc::downgrade(&root));
        root
    }

    pub(super) fn is_followed(&self, root: &Path) -> bool {
        self.followed.lock().iter().filter_map(Weak::upgrade).any(|followed| *followed == root)
    }
}

pub struct Project {
    pub id: Uuid,
    pub folder: PathBuf,
    pub services: Arc<Services>,
    pub objects: Arc<Objects>,
    pub index: Index,
    pub texts: TextIndex,
    /// Each worktree's state, as of the recorder's last update.
    pub heads: Mutex<HashMap<WorktreeId, Worktree>>,
    /// The latest failure of work that nobody was waiting for.
    pub fault: Mutex<Option<String>>,
    /// Held while the store is checked or rewritten.
    pub upkeep: Mutex<()>,
    pub pauses: Pauses,
    pub(super) secrets: Secrets,
    pub living: Arc<Living>,
    pub(super) glances: Glances,
    pub sizes: Sizes,
    pub hook_latencies: Latencies,
    pub step_latencies: Latencies,
    /// When a hook or a query last asked for it.
    pub(super) used: Mutex<Instant>,
    run: Mutex<Stage>,
    written: Arc<Notify>,
    /// Told when `texts` has fallen behind.
    pub unindexed: Arc<Notify>,
}

enum Stage {
    Idle,
    Running(Arc<Run>),
    Closed,
}

/// One life of the recorder and of the captures that feed it. A failure ends it; the next use starts another.
pub struct Run {
    /// Numbering an entry and queueing it are one act, so the recorder sees entries in order.
    outlet: Mutex<Option<(Journal, SyncSender<Delivery>)>>,
    thread: Mutex<Option<JoinHandle<()>>>,
    pub captures: Mutex<HashMap<WorktreeId, Arc<Mutex<Option<Capture>>>>>,
}

pub fn stopped(path: &Path) -> Error {
    Error::Io { path: path.to_owned(), source: std::io::Error::other("its recorder has stopped") }
}

impl Project {
    pub fn open(id: Uuid, folder: PathBuf, services: Arc<Services>) -> Result<Arc<Self>> {
        let objects = Arc::new(Objects::open(&folder.join("objects"))?);
        Scratch::clear(&folder)?;
        let index = Index::open(&folder.join("index.db"), objects.clone(), services.runtime.clone())?;
        let (heads, fault, written) = Default::default();
        let project = Arc::new(Self {
            id,
            pauses: Pauses::load(&folder)?,
            secrets: Secrets::default(),
            living: Arc::default(),
            glances: Glances::default(),
            sizes: Sizes::load(&folder),
            hook_latencies: Latencies::default(),
            step_latencies: Latencies::default(),
            used: Mutex::new(Instant::now()),
            texts: TextIndex::new(&folder, objects.clone(), services.runtime.clone()),
            unindexed: Arc::default(),
            folder,
            services,
            objects,
            index,
            heads,
            fault,
            upkeep: Mutex::default(),
            run: Mutex::new(Stage::Idle),
            written,
        });
        let (weak, written) = (Arc::downgrade(&project), project.written.clone());
        project.services.runtime.spawn(async move {
            loop {
                written.notified().await;
                tokio::time::sleep(SYNC_DELAY).await;
                let Some(project) = weak.upgrade() else { return };
                if tokio::task::spawn_blocking(move || project.sync()).await.is_err() {
                    return;
                }
            }
        });
        super::indexer::follow(&project);
        Ok(project)
    }

    pub fn sync(&self) {
        const UNSAVED: &str = "the store cannot be saved";
        if !self.heads.lock().is_empty() {
            self.sizes.sample(jiff::Timestamp::now().into(), self.objects.size());
        }
        match self.objects.sync().and_then(|()| self.index.catch_up()) {
            Ok(_) => drop(self.fault.lock().take_if(|fault| fault.starts_with(UNSAVED))),
            Err(error) => {
                if self.fault.lock().is_none() {
                    self.report(format!("{UNSAVED}: {error}"));
                }
                self.written.notify_one();
            }
        }
    }

    pub fn report(&self, fault: String) {
        tracing::error!(project = %self.id, "{fault}");
        *self.fault.lock() = Some(fault);
    }

    /// The current run. Starting one applies whatever the journal still holds.
    pub(super) fn run(self: &Arc<Self>) -> Result<Arc<Run>> {
        let mut stage = self.run.lock();
        match &*stage {
            Stage::Running(run) if run.is_alive() => return Ok(run.clone()),
            Stage::Running(run) => run.stop(),
            Stage::Idle => {}
            Stage::Closed => return Err(stopped(&self.folder)),
        }
        *self.fault.lock() = None;
        let (mut journal, entries) = Journal::open::<Entry>(&self.folder.join("journal"), self.index.catch_up()?)?;
        let mut recorder = Recorder::load(self.clone())?;
        for (number, entry) in entries {
            let understood = entry.hook.as_deref().and_then(|hook| Understood::from(hook).ok()?);
            match catch_unwind(AssertUnwindSafe(|| recorder.apply(number, &entry, understood.as_ref()))) {
                Ok(Ok(())) => {}
                Ok(Err(error)) if error.is_transient() => return Err(error),
                // It would fail for ever, and hold up all that comes after. Its changes are found again by the sweep.
                failed => {
                    let cause =
                        failed.ok().and_then(Result::err).map_or("a bug in regent".into(), |error| error.to_string());
                    self.report(format!("an event could not be recorded: {cause}"));
                    recorder = Recorder::load(self.clone())?;
                }
            }
            journal.release(number)?;
        }
        // Before any barrier can take half an operation for somebody's work.
        if let Err(stop) = Transaction::recover(&self.folder, |step| Ok(self.index.step(step)?.is_some())) {
            self.report(format!("an interrupted rewind, revert or restore cannot be put right: {stop}"));
        }
        let (sender, deliveries) = sync_channel(BACKLOG);
        let run = Arc::new(Run {
            outlet: Mutex::new(Some((journal, sender))),
            thread: Mutex::default(),
            captures: Mutex::default(),
        });
        let (project, served) = (self.clone(), run.clone());
        let thread = std::thread::Builder::new().name("recorder".into()).stack_size(STACK_BYTES).spawn(move || {
            if let Err(error) = served.serve(recorder, deliveries) {
                project.report(format!("recording is held up: {error}"));
            }
        });
        *run.thread.lock() = Some(thread.at(&self.folder)?);
        *stage = Stage::Running(run.clone());
        Ok(run)
    }

    /// Has the recorder do something once it has applied all that was delivered before.
    pub fn with_recorder<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Recorder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ((tell, told), folder) = (sync_channel(1), self.folder.clone());
        self.run()?.assign(Box::new(move |recorder| {
            let result = work(recorder);
            let fate = if result.is_ok() { Ok(()) } else { Err(stopped(&folder)) };
            // The asker may have hung up.
            tell.send(result).unwrap_or_default();
            fate
        }))?;
        told.recv().map_err(|_| stopped(&self.folder))?
    }

    /// When recording began.
    pub fn enrolled(&self) -> Time {
        let made = self.folder.metadata().and_then(|folder| folder.created());
        let made = made.or_else(|_| self.folder.join("roots.json").metadata()?.modified());
        made.ok().and_then(|time| jiff::Timestamp::try_from(time).ok()).unwrap_or_default().into()
    }

    /// The git repository that records are pushed from and fetched into. All that it holds can be had again.
    pub fn exchange(&self) -> PathBuf {
        self.folder.join("exchange")
    }

    /// For when texts have left the store. The next push then looks at every record again.
    pub fn forget_exchange(&self) -> Result<()> {
        let folder = self.exchange();
        if folder.exists() { std::fs::remove_dir_all(&folder).at(&folder) } else { Ok(()) }
    }

    pub(super) fn note_written(&self) {
        self.written.notify_one();
        self.unindexed.notify_one();
    }

    pub(super) fn announce(&self, root: &Path, steps: &[StepRecordId], files: &[&RepoPath]) -> Result<()> {
        self.note_written();
        let notices = &self.services.notices;
        for record in steps.iter().filter(|_| notices.receiver_count() > 0) {
            let step = self.objects.get(*record)?.cause.to_string();
            if notices.send(Notice::Step { root: root.to_string_lossy().into_owned(), step }).is_err() {
                break;
            }
        }
        for paths in files.chunks(PATHS_IN_A_NOTICE).filter(|_| notices.receiver_count() > 0) {
            let paths = paths.iter().map(|path| path.to_string()).collect();
            // Sending fails only when nobody is listening.
            drop(notices.send(Notice::Blame { root: root.to_string_lossy().into_owned(), paths }));
        }
        Ok(())
    }

    /// The worktrees that have a capture.
    pub(super) fn watched(&self) -> Vec<(WorktreeId, PathBuf)> {
        let slots: Vec<_> = match &*self.run.lock() {
            Stage::Running(run) => run.captures.lock().values().cloned().collect(),
            Stage::Idle | Stage::Closed => Vec::new(),
        };
        slots.iter().filter_map(|slot| slot.lock().as_ref().map(|capture| (capture.id, capture.root.clone()))).collect()
    }

    /// Whether anybody has it but the caller, its recorder and the recorder's thread.
    pub(super) fn is_held(self: &Arc<Self>) -> bool {
        let is_running = matches!(&*self.run.lock(), Stage::Running(run) if run.is_alive());
        Arc::strong_count(self) > if is_running { 3 } else { 1 }
    }

    /// Finishes what was acknowledged and saves everything. The project takes nothing more.
    pub fn close(&self) {
        if let Stage::Running(run) = std::mem::replace(&mut *self.run.lock(), Stage::Closed) {
            let captures: Vec<_> = run.captures.lock().values().cloned().collect();
            for capture in captures.iter().filter_map(|capture| capture.lock().take()) {
                if let Err(error) = capture.finish(&run, &self.services.home) {
                    tracing::warn!(%error, "a worktree was not closed cleanly");
                }
            }
            if let Err(error) = run.wait() {
                tracing::warn!(%error, "events are left in the journal");
            }
            run.stop();
        }
        self.sync();
        self.index.close();
        self.texts.close();
        self.note_written();
    }
}

impl Run {
    /// Journals the entry, if there is one, and queues it. `done` is told when the recorder has got that far.
    pub(super) fn deliver(
        &self,
        entry: Option<Entry>,
        event: Option<Arc<Understood>>,
        done: Option<SyncSender<()>>,
    ) -> Result<()> {
        let mut outlet = self.outlet.lock();
        let (journal, sender) = outlet.as_mut().ok_or_else(|| stopped(Path::new("the project")))?;
        let entry = entry.map(|entry| Ok::<_, Error>((journal.append(&entry)?, entry))).transpose()?;
        // If the recorder has just failed, the entry is safe in the journal, and `done` is dropped.
        if sender.send(Delivery { entry, event, done, task: None }).is_err() {
            *outlet = None;
        }
        Ok(())
    }

    pub(super) fn assign(&self, task: Task) -> Result<()> {
        let delivery = Delivery { entry: None, event: None, done: None, task: Some(task) };
        let sent = self.outlet.lock().as_ref().and_then(|(_, sender)| sender.send(delivery).ok());
        sent.ok_or_else(|| stopped(Path::new("the project")))
    }

    /// Returns once all that was delivered has been attributed.
    pub(super) fn wait(&self) -> Result<()> {
        let (done, wait) = sync_channel(1);
        self.deliver(None, None, Some(done))?;
        wait.recv().map_err(|_| stopped(Path::new("the project")))
    }

    fn serve(&self, mut recorder: Recorder, deliveries: Receiver<Delivery>) -> Result<()> {
        let mut applied = None;
        for Delivery { entry, event, done, task } in deliveries {
            if let Some((number, entry)) = entry {
                recorder.apply(number, &entry, event.as_deref())?;
                applied = Some(number);
            }
            // Whoever holds the lock is about to bring another delivery, and may be waiting for room.
            if let Some((journal, _)) =
                self.outlet.try_lock_for(Duration::from_millis(1)).as_deref_mut().and_then(Option::as_mut)
                && let Some(number) = applied.take()
            {
                journal.release(number)?;
            }
            // The asker may have hung up.
            done.into_iter().for_each(|done| done.send(()).unwrap_or_default());
            task.into_iter().try_for_each(|task| task(&mut recorder))?;
        }
        Ok(())
    }

    fn is_alive(&self) -> bool {
        self.thread.lock().as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Lets the recorder finish its queue, and waits for it.
    pub(super) fn stop(&self) {
        *self.outlet.lock() = None;
        // Held throughout, so that no second run starts while this one still writes.
        let mut thread = self.thread.lock();
        if thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the recorder panicked");
        }
    }
}
