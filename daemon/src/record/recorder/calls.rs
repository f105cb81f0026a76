//! The life of a call: from its pre hook until it can own no more changes.

use std::path::Path;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::shorten::RESULT_KEPT;
use super::{Recorder, Round};
use crate::agents::{self, CallInput, CallResult, Event, EventKind};
use crate::attribution::{Edit, Intent, Suspect};
use crate::model::*;
use crate::record::entry::{self, Understood};
use crate::store::Result;
use crate::workspace::Change;

/// A writer with no sign of life for this long is taken to have died with its agent. Its post hook revives it.
const SILENT_WRITER_MS: i64 = 15 * 60_000;
/// The same for a call that waits for a person or a subagent.
const SILENT_WAITER_MS: i64 = 12 * 3_600_000;
/// How much of each end of a call's output is searched for file names.
const OUTPUT_SEARCHED: usize = 32 << 10;

pub struct LiveCall {
    pub open: OpenCall,
    pub worktree: WorktreeId,
    pub call: Call,
    pub intent: Intent,
    pub step: Step,
    /// The paths in `step.changes`.
    pub written: HashSet<RepoPath>,
    /// Unmasked, so these stay in memory only.
    pub arguments: Value,
    pub output: String,
    pub original: Option<String>,
    pub pinned: Vec<String>,
    scripts: String,
    /// Its files as a barrier caught them half written. Each is recorded only if nothing replaces it.
    pub torn: Vec<(Time, Change)>,
    /// When the person allowed it, if a transcript says.
    pub allowed: Option<Time>,
    pub step_changed: bool,
    /// As its ref has it.
    saved: Option<(Progress, Option<StepRecordId>)>,
}

impl LiveCall {
    pub fn actor(&self) -> Actor {
        Actor { session: self.call.session.clone(), subagent: self.call.subagent.as_ref().map(|sub| sub.id.clone()) }
    }

    pub fn is_open(&self) -> bool {
        self.open.progress.ended.is_none()
    }

    pub fn suspect(&self, path: &RepoPath) -> Suspect<'_> {
        let (intent, progress, has_written) = (&self.intent, &self.open.progress, self.written.contains(path));
        Suspect { intent, progress, output: &self.output, scripts: &self.scripts, has_written }
    }

    /// The edits that it declares and has not been seen to make.
    pub fn unwritten(&self, root: &Path) -> impl Iterator<Item = &Edit> {
        let is_written =
            move |path: &Path| RepoPath::within(root, path).is_some_and(|path| self.written.contains(&path));
        self.intent.declared().iter().filter(move |edit| !is_written(&edit.path))
    }

    pub fn close(&mut self, outcome: Outcome, ended: Time, end_proven: bool) {
        self.open.progress = Progress { outcome, ended: Some(ended), end_proven, ..self.open.progress };
        self.step_changed = true;
    }

    pub fn set_output(&mut self, output: &str) {
        self.output = ends_of(output, OUTPUT_SEARCHED);
    }
}

fn ends_of(text: &str, each: usize) -> String {
    if text.len() <= 2 * each {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(each), text.ceil_char_boundary(text.len() - each));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}

fn unknown_progress(started: Time) -> Progress {
    let (duration_ms, ended, finished, outcome) = (None, None, None, Outcome::Running);
    Progress { started, start_proven: false, asked: false, duration_ms, ended, end_proven: false, outcome, finished }
}

impl Recorder {
    /// A call as its ref and objects describe it. Its arguments are the masked ones until a hook brings them again.
    pub(super) fn restore_call(&self, open: OpenCall) -> Result<LiveCall> {
        let Cause { worktree, writer: Writer::Call(call), .. } = self.objects.get(open.step)? else {
            return Err(crate::store::Error::Corrupt(open.step.hash));
        };
        let arguments = serde_json::from_slice(&self.objects.blob(call.arguments)?).unwrap_or_default();
        let intent = entry::intent(agents::of(&call.session.agent), &call.tool, &arguments, Path::new(&call.cwd));
        let mut live = live_call(open, worktree, *call, intent, arguments);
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
        let mut live = live_call(open, worktree, call, intent, input.arguments.clone());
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

fn live_call(open: OpenCall, worktree: WorktreeId, call: Call, intent: Intent, arguments: Value) -> LiveCall {
    LiveCall {
        step: Step::blank(open.step),
        open,
        worktree,
        call,
        intent,
        written: HashSet::default(),
        arguments,
        output: String::new(),
        original: None,
        pinned: Vec::new(),
        scripts: String::new(),
        torn: Vec::new(),
        allowed: None,
        step_changed: false,
        saved: None,
    }
}
