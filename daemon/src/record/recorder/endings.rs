//! Sessions and calls that end with no hook to say so: their agent died, the recording was paused, or the
//! store was restored elsewhere.

use std::path::Path;

use super::{Recorder, Round};
use crate::agents::{self, Event, EventKind};
use crate::attribution::Intent;
use crate::model::*;
use crate::record::living::Life;
use crate::store::Result;
use crate::workspace::git::Repository;

const DIED: &str = "the agent's process is gone";
const FELL_SILENT: &str = "no sign of life for 12 hours";

/// Whether an error is regent's conclusion, and not the agent's word.
fn is_presumed(error: BlobId) -> bool {
    [DIED, FELL_SILENT].iter().any(|text| Kind::Blob.names(error.hash, text.as_bytes()))
}

impl Recorder {
    /// Terminates the sessions that the barrier found dead. An event of their own revives them right after.
    /// A job in the background can outlive an agent that was killed, so it is left to run out its time.
    pub(super) fn bury(&mut self, round: &mut Round) -> Result<()> {
        for (id, life) in &round.entry.ended {
            // The barrier looked before the entries ahead of this one were applied.
            if Life::of(self.session(round, id)?) != Some(*life) {
                continue;
            }
            let error =
                self.objects.put_blob(if matches!(life, Life::Process(_)) { DIED } else { FELL_SILENT }, None)?;
            let was_busy = self.calls.iter().any(|live| live.is_open() && live.call.session == *id);
            let has_died = was_busy || agents::of(&id.agent).announces_its_end();
            if !has_died {
                self.end_background(round, id);
            }
            let session = self.session(round, id)?;
            (session.status, session.error) = match has_died {
                true => (SessionStatus::Terminated, Some(error)),
                false => (SessionStatus::Completed, None),
            };
            let heard = session.updated;
            for live in self.calls.iter_mut().filter(|live| live.is_open() && live.call.session == *id) {
                // Nobody knows when it died, so it owns only what was found while it was known to live.
                let seen = self.worktrees.get(&live.worktree).map_or(heard, |worktree| worktree.seen);
                let alive = heard.max(seen).max(live.open.progress.started);
                match live.intent {
                    // Its declared text is proof enough.
                    Intent::Files(_) if !live.open.progress.asked => {
                        live.close(Outcome::Unknown, round.now(), round.entry.findings.complete);
                    }
                    _ => live.close(Outcome::Unknown, alive, true),
                }
            }
        }
        Ok(())
    }

    /// Learns the agent's process: the nearest that two of its hooks have in common. A shell between the agent and
    /// its hook is a new one each time.
    pub(super) fn note_process(&mut self, round: &mut Round, event: &Event) -> Result<()> {
        let id = &event.actor.session;
        let lineage = round.entry.hook.as_ref().map_or(&[][..], |hook| &hook.lineage);
        // A late event may be the dead process's last. Any other comes from a new one.
        let (is_late, session) = (round.is_late(), self.peek_session(round, id)?);
        if !is_late && session.status != SessionStatus::Active && session.error.is_some_and(is_presumed) {
            session.process = None;
        }
        match event.kind {
            // A resumed session has a new process, and the same terminal's shell above it.
            EventKind::SessionStart { .. } => {
                self.lineages.remove(id);
                self.session(round, id)?.process = None;
            }
            EventKind::SessionEnd => {
                self.lineages.remove(id);
                let session = self.session(round, id)?;
                session.error = session.error.filter(|error| !is_presumed(*error));
                session.process = None;
                return Ok(());
            }
            _ => {}
        }
        if lineage.is_empty() || self.peek_session(round, id)?.process.is_some_and(|known| lineage.contains(&known)) {
            return Ok(());
        }
        if self.lineages.len() > 512 {
            self.lineages.clear();
        }
        let earlier = self.lineages.insert(id.clone(), lineage.to_vec()).unwrap_or_default();
        self.session(round, id)?.process = lineage.iter().find(|process| earlier.contains(process)).copied();
        Ok(())
    }

    /// For a store that was copied at `made`, and has this worktree in a new folder. What was running then does not
    /// run here, and how the folder differs is judged as in a new worktree: by what git holds, and not by its reflog.
    pub fn move_house(&mut self, worktree: WorktreeId, root: &Path, made: Time) -> Result<()> {
        for live in &mut self.calls {
            if live.is_open() {
                live.close(Outcome::Unknown, made, true);
            }
            live.open.progress.finished.get_or_insert(made);
        }
        let mut update = Update { entry: self.last_entry, ..Update::default() };
        for (session, _) in self.project.index.sessions(true)? {
            let session = Session { status: SessionStatus::Completed, process: None, ..session };
            self.project.living.note(&session);
            update.refs.push(Ref::Session(session));
        }
        if let Some(worktree) = self.worktrees.get_mut(&worktree) {
            // An index that seems to have changed has git asked.
            worktree.git =
                Repository::open(root).map(|mut git| GitState { index: 0, ..git.state() }).unwrap_or_default();
            self.project.heads.lock().insert(worktree.id, worktree.clone());
            update.refs.push(Ref::Worktree(worktree.clone()));
        }
        self.sessions.clear();
        self.objects.commit(&update)
    }

    /// Ends each call where a pause began: its post hook may never be recorded.
    pub(super) fn heed_pauses(&mut self, round: &mut Round) -> Result<()> {
        let Some(pause) = self.project.pauses.latest_begun(round.now()) else { return Ok(()) };
        for live in self.calls.iter_mut().filter(|live| live.open.progress.started < pause.from) {
            if live.is_open() {
                live.close(Outcome::Unknown, pause.from, true);
            }
            live.open.progress.finished.get_or_insert(pause.from);
        }
        // The prompt that a session works for afterwards may be one that was never seen.
        for id in self.project.living.ids() {
            let session = self.peek_session(round, &id)?;
            if session.updated < pause.from && !session.turns.is_empty() {
                self.session(round, &id)?.turns.clear();
            }
        }
        Ok(())
    }
}
