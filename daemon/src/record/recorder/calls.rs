//! Opens a call at its pre hook, and ends it at its post hook.

use std::path::Path;

use serde_json::{Value, json};

use super::live_call::{LiveCall, OUTPUT_SEARCHED, ends_of, unknown_progress};
use super::shorten::RESULT_KEPT;
use super::{Recorder, Round};
use crate::agents::{self, CallInput, CallResult, Event, EventKind};
use crate::attribution::Intent;
use crate::model::*;
use crate::record::entry::{self, Understood};
use crate::store::Result;

impl Recorder {
    /// A call as its ref and objects describe it. Its arguments are the masked ones until a hook brings them again.
    pub(super) fn restore_call(&self, open: OpenCall) -> Result<LiveCall> {
        let Cause { worktree, writer: Writer::Call(call), .. } = self.objects.get(open.step)? else {
            return Err(crate::store::Error::Corrupt(open.step.hash));
        };
        let arguments = serde_json::from_slice(&self.objects.blob(call.arguments)?).unwrap_or_default();
        let intent = entry::intent(agents::of(&call.session.agent), &call.tool, &arguments, Path::new(&call.cwd));
        let mut live = LiveCall::new(open, worktree, *call, intent, arguments);
        if let Some(record) = live.open.record {
            live.step = self.objects.get(record)?;
            live.written = live.step.changes.iter().map(|change| change.path.clone()).collect();
        }
        live.saved = Some((live.open.progress, live.open.record));
        Ok(live)
    }

    pub(super) fn find_call(&self, session: &SessionId, id: &str) -> Option<usize> {
        let is_named = |live: &LiveCall| live.call.id == id || live.step.call_id.as_deref() == Some(id);
        self.calls.iter().position(|live| is_named(live) && live.call.session == *session)
    }

    /// The same, also for a call that was closed and let go.
    pub(super) fn revive_call(&mut self, session: &SessionId, id: &str) -> Result<Option<usize>> {
        if let Some(at) = self.find_call(session, id) {
            return Ok(Some(at));
        }
        let Some(record) = self.project.index.steps_of_calls(&[id], Some(session))?.remove(&0) else { return Ok(None) };
        let step = self.objects.get(record)?;
        let started = self.objects.get(step.cause)?.time;
        let outcome = step.outcome.unwrap_or(Outcome::Unknown);
        let progress = Progress {
            ended: Some(started),
            end_proven: true,
            outcome,
            finished: Some(started),
            ..unknown_progress(started)
        };
        self.calls.push(self.restore_call(OpenCall { step: step.cause, record: Some(record), progress })?);
        Ok(Some(self.calls.len() - 1))
    }

    pub(super) fn start_call(&mut self, round: &mut Round, understood: Option<&Understood>) -> Result<()> {
        let Some(Understood { event: event @ Event { kind: EventKind::CallStart(input), .. }, intent }) = understood
        else {
            return Ok(());
        };
        let session = &event.actor.session;
        // The same hook can be installed twice, and a transcript can get ahead of a spooled event.
        let may_be_known = round.is_late() || self.recent_calls.contains(&input.id);
        let known =
            if may_be_known { self.revive_call(session, &input.id)? } else { self.find_call(session, &input.id) };
        if known.is_none() {
            let at = self.open_hooked_call(round, event, input, intent.clone(), round.now())?;
            self.calls[at].open.progress.start_proven = !round.is_late();
            self.calls[at].pinned.clone_from(&round.entry.pinned);
            self.calls[at].stashes = (!round.is_late()).then(|| round.worktree.git.stashes.clone());
        }
        Ok(())
    }

    fn open_hooked_call(
        &mut self,
        round: &mut Round,
        event: &Event,
        input: &CallInput,
        intent: Intent,
        started: Time,
    ) -> Result<usize> {
        let turn = match event.turn.as_deref() {
            Some(call) if call == input.id => self.announced_turn(round, event, call)?,
            carried => self.turn(round, &event.actor.session, carried)?,
        };
        self.open_call(round, event, input, intent, started, turn)
    }

    /// A subagent works for the turn that started it, whatever `turn` is.
    pub(super) fn open_call(
        &mut self,
        round: &mut Round,
        event: &Event,
        input: &CallInput,
        intent: Intent,
        started: Time,
        turn: Option<Turn>,
    ) -> Result<usize> {
        let session = &event.actor.session;
        let (subagent, turn) =
            self.branch(round, event)?.map_or((None, turn), |branch| (Some(branch.subagent), branch.turn));
        let call = Call {
            session: session.clone(),
            model: event.model.clone().or(self
                .peek_session(round, session)?
                .model
                .clone()
                .filter(|_| subagent.is_none())),
            subagent,
            turn,
            tool: input.tool.clone(),
            id: input.id.clone(),
            arguments: self.put_json(&input.arguments)?,
            cwd: event.cwd.to_string_lossy().into_owned(),
            head: round.worktree.git.head.clone(),
        };
        let worktree = round.worktree.id;
        let step =
            self.objects.put(&Cause { time: started, worktree, writer: Writer::Call(Box::new(call.clone())) }, None)?;
        let open = OpenCall { step, record: None, progress: unknown_progress(started) };
        let mut live = LiveCall::new(open, worktree, call, intent, input.arguments.clone());
        live.scripts = self.own_scripts(round, &live)?;
        if let Intent::Read(path) = &live.intent {
            live.step.reads.extend(RepoPath::within(round.root, path));
        }
        self.recent_calls.insert(input.id.clone());
        self.calls.push(live);
        self.note_unnamed(self.calls.len() - 1);
        Ok(self.calls.len() - 1)
    }

    /// The text of the files that a command runs, where its own session wrote them.
    fn own_scripts(&self, round: &Round, live: &LiveCall) -> Result<String> {
        let programs = live.intent.script().into_iter().flat_map(|script| &script.opaque);
        let paths = programs.filter(|program| !program.reports_only).flat_map(|program| &program.paths);
        let mut scripts = String::new();
        for path in paths.filter_map(|path| RepoPath::within(round.root, path)).take(8) {
            let Some(file) = self.file(round, &path)? else { continue };
            for step in self.objects.blame(file)?.steps().take(8) {
                if self.objects.get(step)?.call().is_some_and(|call| call.session == live.call.session) {
                    scripts +=
                        &file.content.blob().map(|blob| self.objects.text(blob)).transpose()?.unwrap_or_default();
                    break;
                }
            }
        }
        Ok(ends_of(&scripts, OUTPUT_SEARCHED))
    }

    pub(super) fn end_call(
        &mut self,
        round: &mut Round,
        event: &Event,
        input: &CallInput,
        intent: &Intent,
        result: &CallResult,
    ) -> Result<()> {
        let (now, agent) = (round.now(), agents::of(&event.actor.session.agent));
        let at = match self.revive_call(&event.actor.session, &input.id)? {
            Some(at) => at,
            None => {
                let intent = if result.edited_by_person { Intent::Inert } else { intent.clone() };
                // The hook started a moment after the tool had finished.
                let started = now.plus_ms(-i64::from(result.duration_ms.unwrap_or(0)) - 100);
                self.open_hooked_call(round, event, input, intent, started)?
            }
        };
        let stored = self.put_result(&result.value, agent.file_copies())?;
        let live = &mut self.calls[at];
        // A command is read in the folder where it started. By now the agent may be in another.
        let arguments = result.applied.as_ref().unwrap_or(&input.arguments);
        let is_restated = input.tool == live.call.tool && !arguments.is_null();
        if is_restated && *arguments != live.arguments && !result.edited_by_person {
            live.intent = entry::intent(agent, &input.tool, arguments, Path::new(&live.call.cwd));
        }
        // Not every hook has the exit code that the transcript has.
        let has_failed = live.open.progress.outcome == Outcome::Failed && live.intent.script().is_some();
        let outcome = if has_failed && result.outcome == Outcome::Succeeded { Outcome::Failed } else { result.outcome };
        live.close(outcome, now, !round.is_late());
        (live.open.progress.duration_ms, live.open.progress.finished) =
            (result.duration_ms.or(live.ran_until(now)), None);
        live.step.result = Some(stored);
        live.original = result.original.clone().filter(|_| live.intent.declared().len() == 1);
        if live.intent.writes_anywhere() {
            live.set_output(&agent.output(&result.value));
        }
        match &result.subagent {
            Some(subagent) if result.outcome == Outcome::Background => self.launch(round, at, subagent),
            _ if result.outcome == Outcome::Background => Ok(()),
            _ => self.join_launched(round, at),
        }
    }

    /// Stores a result. A copy of a file that is on record becomes a reference to its Blob.
    fn put_result(&self, result: &Value, file_copies: &[&str]) -> Result<BlobId> {
        let mut result = result.clone();
        for pointer in file_copies {
            let Some(copy) = result.pointer_mut(pointer) else { continue };
            let hash = copy.as_str().filter(|text| text.len() > 64).map(|text| Kind::Blob.hash(text.as_bytes()));
            match hash {
                Some(hash) if self.objects.contains(hash)? => *copy = json!({ "blob": hash }),
                _ => {}
            }
        }
        let json = result.to_string();
        if json.len() <= 2 * RESULT_KEPT {
            return self.put_json(&result);
        }
        // Masked whole, since a cut through a secret would hide it from the masker.
        let masked = self.secrets.masker.json(json.as_bytes());
        self.put_json(&ends_of(&String::from_utf8_lossy(&masked), RESULT_KEPT).into())
    }
}
