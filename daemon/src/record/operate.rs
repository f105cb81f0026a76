//! Carries out an operation of regent's own between two barriers, and journals it as its own step.
//!
//! No other barrier runs in the worktree meanwhile, so no call can be credited with what the operation writes.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::capture::{Capture, Look};
use super::checkout::Checkout;
use super::entry::Entry;
use super::project::Project;
use super::run::{Run, stopped};
use crate::model::{FileChange, Ref, SessionId, StepId};
use crate::store::Result;
use crate::workspace::transaction::{Stop, Transaction};

/// An operation whose files are in place.
#[derive(Serialize, Deserialize)]
pub struct Operated {
    pub step: StepId,
    pub changes: Vec<FileChange>,
}

impl Operated {
    fn journal(self, run: &Run, capture: &Capture) -> Result<()> {
        run.deliver(Some(Entry { operated: Some(self), ..capture.entry(Default::default()) }), None, None)
    }
}

pub enum Ending {
    /// With what went wrong once there was no going back.
    Done(Option<String>),
    Running(Vec<StepId>),
    /// The files are as they were.
    RolledBack(Stop),
    /// They are not, for the second reason.
    Stuck(Stop, Stop),
}

impl Ending {
    /// Commits the transaction or rolls it back.
    fn of(transaction: Transaction, applied: Result<(), Stop>) -> Self {
        match applied {
            Ok(()) => Self::Done(transaction.commit().err().map(|stop| format!("old files are left over: {stop}"))),
            Err(stop) => match transaction.roll_back() {
                Ok(()) => Self::RolledBack(stop),
                Err(second) => Self::Stuck(stop, second),
            },
        }
    }
}

impl Project {
    /// Nothing is written that is not the very content named, and not before the record of the old one is safe.
    fn write_files(&self, transaction: &mut Transaction) -> Result<(), Stop> {
        let read = |blob| self.objects.original(blob)?.ok_or(crate::store::Error::Missing(blob.hash));
        transaction.apply(read, || self.objects.sync())
    }

    fn open_calls(&self, sessions: &[SessionId]) -> Result<Vec<StepId>> {
        let mut open = Vec::new();
        for value in self.index.refs_under(Ref::CALLS)? {
            if let Ref::Call(call) = value
                && call.progress.ended.is_none()
                && self.objects.get(call.step)?.call().is_some_and(|call| sessions.contains(&call.session))
            {
                open.push(call.step);
            }
        }
        Ok(open)
    }
}

impl Checkout {
    /// The calls of these sessions that have not ended.
    pub fn running(&self, sessions: &[SessionId]) -> Result<Vec<StepId>> {
        if self.project.open_calls(sessions)?.is_empty() {
            return Ok(Vec::new());
        }
        // A call that has long been silent is closed by the next entry.
        self.tick()?;
        self.project.run()?.wait()?;
        self.project.open_calls(sessions)
    }

    /// Runs a transaction outside the worktree, so nobody waits for it, and records its step if it has one.
    pub fn operate_elsewhere(&self, step: Option<StepId>, mut transaction: Transaction) -> Ending {
        let journal =
            |step| self.with_capture(|run, capture| Operated { step, changes: Vec::new() }.journal(run, capture));
        let applied = self.project.write_files(&mut transaction).and_then(|()| Ok(step.map_or(Ok(()), journal)?));
        Ending::of(transaction, applied)
    }

    /// Records the present state, runs the transaction that `begin` makes, and records `operated`. An error means that
    /// no file has changed.
    pub fn operate(
        &self,
        operated: Operated,
        sessions: &[SessionId],
        begin: impl FnOnce() -> Result<Transaction>,
    ) -> Result<Ending> {
        let (project, ending, work) = (&self.project, Cell::new(None), Cell::new(Some((operated, begin))));
        let recorded = self.after_spool(false, |run, capture, spool| {
            let entry = capture.look(&Look::Heard, spool)?;
            if capture.withheld.is_some() {
                return Ok(None);
            }
            run.deliver(entry, None, None)?;
            run.wait()?;
            let running = project.open_calls(sessions)?;
            let Some((operated, begin)) = work.take().filter(|_| running.is_empty()) else {
                ending.set(Some(Ending::Running(running)));
                return Ok(Some(()));
            };
            let sides = operated.changes.iter().flat_map(|change| change.from.iter().chain([&change.path]));
            let (paths, mut transaction) = (Vec::from_iter(sides.cloned()), begin()?);
            let applied = project.write_files(&mut transaction).and_then(|()| Ok(operated.journal(run, capture)?));
            let is_applied = applied.is_ok();
            ending.set(Some(Ending::of(transaction, applied)));
            if is_applied {
                // The scanner's picture must be the record's again before anybody else's barrier.
                paths.into_iter().for_each(|path| capture.scanner.forget(path));
                run.deliver(capture.look(&Look::Everything, spool)?, None, None)?;
                run.wait()?;
            }
            Ok(Some(()))
        });
        match (ending.into_inner(), recorded) {
            (Some(Ending::Done(None)), Err(error)) => {
                Ok(Ending::Done(Some(format!("its step is waiting in the journal: {error}"))))
            }
            (Some(ending), _) => Ok(ending),
            (None, recorded) => Err(recorded.err().unwrap_or_else(|| stopped(&self.root))),
        }
    }
}
