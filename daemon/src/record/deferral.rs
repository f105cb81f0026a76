//! Answering a post hook ahead of a slow sweep. The agent has no use for the wait: whatever it does next starts with a
//! hook, and that waits for the sweep.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

use parking_lot::Mutex;
use regent_protocol::NEUTRAL;

use super::checkout::Checkout;
use super::entry::{RawHook, Understood};
use super::spool::Pledge;
use crate::agents::EventKind;
use crate::store::Result;

/// A quicker sweep is simply waited for.
const SLOW: Duration = Duration::from_millis(10);

/// `sweep` is how long the worktree's last one took.
pub fn is_worthwhile(hook: &RawHook, understood: &Understood, sweep: Duration) -> bool {
    let is_sweep = matches!(understood.event.kind, EventKind::CallEnd(..)) && understood.intent.writes_anywhere();
    // A script that sends neutral events may go on to write files with no event at all.
    is_sweep && sweep > SLOW && hook.agent != NEUTRAL
}

impl Checkout {
    /// Shut until an answered hook is in the journal. Its barrier lets go of the capture to make way for the spool, and
    /// neither the agent's next call nor a query may get in then.
    pub(super) fn gate(&self) -> Arc<Mutex<()>> {
        self.project.gates.lock().entry(self.id).or_default().clone()
    }

    /// Returns once the event is on disk and its barrier is first in line. After an error nothing has been done.
    pub(super) fn defer(&self, hook: &Arc<RawHook>, understood: &Arc<Understood>) -> Result<()> {
        let pledge = Pledge::make(&self.project.services.home, self.project.id, hook)?;
        self.project.glances.outdate();
        let ((begin, begun), checkout, hook, understood) =
            (sync_channel(1), self.clone(), hook.clone(), understood.clone());
        self.project.services.runtime.spawn_blocking(move || {
            let (gate, first_attempt) = (checkout.gate(), OnceCell::new());
            let _shut = gate.lock();
            let recorded = checkout.making_way(false, |run, capture, spool| {
                // After the spool has had its turn, this runs again.
                let answered = *first_attempt.get_or_init(|| {
                    let now = jiff::Timestamp::now().into();
                    begin.send(()).unwrap_or_default();
                    now
                });
                let Some(mut entry) = capture.hook(hook.clone(), &understood, spool)? else { return Ok(None) };
                entry.outrun = entry.findings.changes.iter().any(|change| change.time > Some(answered));
                run.deliver(Some(entry), Some(understood.clone()), None).map(Some)
            });
            if let Err(error) = recorded.and_then(|()| pledge.redeem()) {
                tracing::warn!(%error, "an event that was answered has gone to the spool");
            }
        });
        // If it never began, the spool has the event.
        begun.recv().unwrap_or_default();
        Ok(())
    }
}
