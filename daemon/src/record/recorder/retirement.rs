//! Ends the calls and jobs that no post hook ends, and lets go of those that can own no more changes.

use super::{Recorder, Round};
use crate::model::*;
use crate::store::Result;

/// A writer with no sign of life for this long is taken to have died with its agent. Its post hook revives it.
const SILENT_WRITER_MS: i64 = 15 * 60_000;
/// The same for a call that waits for a person or a subagent.
const SILENT_WAITER_MS: i64 = 12 * 3_600_000;

impl Recorder {
    /// Closes calls that will get no post hook. `completed` is a turn that has ended in the ordinary way: a call
    /// of that turn which is still open was refused, since an interruption ends no turn.
    pub(super) fn abandon_calls(&mut self, round: &Round, whose: impl Fn(&Actor) -> bool, completed: Option<&str>) {
        let proven = round.entry.findings.complete && !round.is_late();
        for live in self.calls.iter_mut().filter(|live| live.is_open() && live.open.progress.started <= round.now()) {
            let its_turn = |id: &str| id.is_empty() || live.call.turn.as_ref().is_none_or(|turn| turn.id == id);
            let outcome = match (completed.is_some_and(its_turn), live.open.progress.asked) {
                (true, _) if live.written.is_empty() => Outcome::Denied,
                (false, false) => Outcome::Interrupted,
                _ => Outcome::Unknown,
            };
            if whose(&live.actor()) {
                live.close(outcome, round.now(), proven && live.worktree == round.worktree.id);
            }
        }
    }

    /// Returns the turn that the call belongs to.
    pub(super) fn finish_background(&mut self, round: &Round, session: &SessionId, call: &str) -> Result<Option<Turn>> {
        let Some(at) = self.revive_call(session, call)?.or_else(|| self.job_that_said(session, call)) else {
            return Ok(None);
        };
        self.calls[at].open.progress.finished.get_or_insert(round.now());
        Ok(self.calls[at].call.turn.clone())
    }

    /// An agent stops its background jobs as it quits.
    pub(super) fn end_background(&mut self, round: &Round, session: &SessionId) {
        let jobs = self.calls.iter_mut().filter(|live| live.open.progress.outcome == Outcome::Background);
        for live in jobs.filter(|live| live.call.session == *session) {
            live.open.progress.finished.get_or_insert(round.now());
        }
    }

    pub(super) fn expire_calls(&mut self, round: &Round) {
        for live in self.calls.iter_mut().filter(|live| live.is_open()) {
            let Progress { started, asked, .. } = live.open.progress;
            let end =
                started.plus_ms(if asked || !live.intent.can_write() { SILENT_WAITER_MS } else { SILENT_WRITER_MS });
            if end < round.now() {
                live.close(Outcome::Unknown, end, false);
            }
        }
    }

    /// Saves the calls that changed, and lets go of those that can own nothing more.
    pub(super) fn retire_calls(&mut self, round: &mut Round) {
        let seen_until = round.entry.findings.complete.then_some(round.entry.time);
        self.calls.retain_mut(|live| {
            let horizon = live.open.progress.horizon(&live.intent, live.unwritten(round.root).next().is_none());
            let here = seen_until.filter(|_| live.worktree == round.worktree.id);
            // A worktree that is gone has no more barriers.
            let seen = here.unwrap_or(round.entry.time.plus_ms(-7 * 24 * 3_600_000));
            let needed =
                !live.torn.is_empty() || self.doubts.iter().any(|doubt| doubt.suspects.contains(&live.open.step));
            let keep = needed || horizon.is_none_or(|horizon| horizon > seen);
            let state = Some((live.open.progress, live.open.record));
            match keep {
                true if live.saved != state => round.update.refs.push(Ref::Call(live.open.clone())),
                false if live.saved.is_some() => round.update.dropped.push(Ref::call(live.open.step)),
                _ => {}
            }
            live.saved = state;
            keep
        });
    }
}
