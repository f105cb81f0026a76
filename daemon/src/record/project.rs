//! One open project: its store, and the run of its recorder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use regent_protocol::Notice;
use tokio::sync::Notify;
use uuid::Uuid;

use super::glance::Glances;
use super::living::Living;
use super::meters::{Latencies, Sizes};
use super::pauses::Pauses;
use super::recorder::{Recorder, Secrets};
use super::run::{Run, stopped};
use super::services::Services;
use crate::model::{RepoPath, StepRecordId, Time, Worktree, WorktreeId};
use crate::store::{At, Index, Objects, Result, Scratch, TextIndex};

/// How long written data may wait for the disk and the index.
const SYNC_DELAY: Duration = Duration::from_millis(500);
const PATHS_IN_A_NOTICE: usize = 1000;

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
    /// See [`super::Checkout::gate`].
    pub(super) gates: Mutex<HashMap<WorktreeId, Arc<Mutex<()>>>>,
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
            gates: Mutex::default(),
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
        let run = Run::start(self)?;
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
