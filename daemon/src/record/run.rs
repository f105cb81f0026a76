//! The journal, and the thread on which the recorder applies its entries.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::capture::Capture;
use super::entry::{Delivery, Entry, Task, Understood};
use super::project::Project;
use super::recorder::Recorder;
use crate::model::WorktreeId;
use crate::store::{At, Error, Journal, Result};
use crate::workspace::transaction::Transaction;

/// How many entries may wait for the recorder before hooks do. The queue takes room for them all at once, so it holds boxes.
const BACKLOG: usize = 4096;
/// Trees are read and written by recursion, and a path can hold 2,048 folders. Only what is used takes memory.
pub const STACK_BYTES: usize = 32 << 20;

/// One life of the recorder and of the captures that feed it. A failure ends it; the next use starts another.
pub struct Run {
    /// Numbering an entry and queueing it are one act, so the recorder sees entries in order.
    outlet: Mutex<Option<(Journal, SyncSender<Box<Delivery>>)>>,
    thread: Mutex<Option<JoinHandle<()>>>,
    pub captures: Mutex<HashMap<WorktreeId, Arc<Mutex<Option<Capture>>>>>,
}

pub fn stopped(path: &Path) -> Error {
    Error::Io { path: path.to_owned(), source: std::io::Error::other("its recorder has stopped") }
}

impl Run {
    /// Applies whatever the journal still holds, and starts the recorder's thread.
    pub(super) fn start(project: &Arc<Project>) -> Result<Arc<Self>> {
        let (mut journal, entries) = Journal::open::<Entry>(&project.folder, project.index.catch_up()?)?;
        let mut recorder = Recorder::load(project.clone())?;
        for (number, entry) in entries {
            let understood = entry.hook.as_deref().and_then(|hook| Understood::from(hook).ok()?);
            match catch_unwind(AssertUnwindSafe(|| recorder.apply(number, &entry, understood.as_ref()))) {
                Ok(Ok(())) => {}
                Ok(Err(error)) if error.is_transient() => return Err(error),
                // It would fail for ever, and hold up all that comes after. Its changes are found again by the sweep.
                failed => {
                    let cause =
                        failed.ok().and_then(Result::err).map_or("a bug in regent".into(), |error| error.to_string());
                    project.report(format!("an event could not be recorded: {cause}"));
                    recorder = Recorder::load(project.clone())?;
                }
            }
            journal.release(number)?;
        }
        // Before any barrier can take half an operation for somebody's work.
        if let Err(stop) = Transaction::recover(&project.folder, |step| Ok(project.index.step(step)?.is_some())) {
            project.report(format!("an interrupted rewind, revert or restore cannot be put right: {stop}"));
        }
        let (sender, deliveries) = sync_channel(BACKLOG);
        let run = Arc::new(Run {
            outlet: Mutex::new(Some((journal, sender))),
            thread: Mutex::default(),
            captures: Mutex::default(),
        });
        let (owner, served) = (project.clone(), run.clone());
        let thread = std::thread::Builder::new().name("recorder".into()).stack_size(STACK_BYTES).spawn(move || {
            if let Err(error) = served.serve(recorder, deliveries) {
                owner.report(format!("recording is held up: {error}"));
            }
        });
        *run.thread.lock() = Some(thread.at(&project.folder)?);
        Ok(run)
    }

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
        if sender.send(Box::new(Delivery { entry, event, done, task: None })).is_err() {
            *outlet = None;
        }
        Ok(())
    }

    pub(super) fn assign(&self, task: Task) -> Result<()> {
        let delivery = Box::new(Delivery { entry: None, event: None, done: None, task: Some(task) });
        let sent = self.outlet.lock().as_ref().and_then(|(_, sender)| sender.send(delivery).ok());
        sent.ok_or_else(|| stopped(Path::new("the project")))
    }

    /// Returns once all that was delivered has been attributed.
    pub(super) fn wait(&self) -> Result<()> {
        let (done, wait) = sync_channel(1);
        self.deliver(None, None, Some(done))?;
        wait.recv().map_err(|_| stopped(Path::new("the project")))
    }

    fn serve(&self, mut recorder: Recorder, deliveries: Receiver<Box<Delivery>>) -> Result<()> {
        let mut applied = None;
        for delivery in deliveries {
            let Delivery { entry, event, done, task } = *delivery;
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

    pub(super) fn is_alive(&self) -> bool {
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
