//! Sessions, their prompts and their subagents.

use super::{Recorder, Round};
use crate::agents::{self, Event, EventKind};
use crate::attribution::Intent;
use crate::model::*;
use crate::record::TurnEnd;
use crate::record::entry::Understood;
use crate::store::Result;

/// A prompt typed during a turn leaves two ids in use.
const TURNS_KEPT: usize = 2;
/// A session's events arrive in order, so one that is older than the last by more than this shows a jump of the clock.
const CLOCK_JUMP_MS: i64 = 60_000;

impl Recorder {
    /// The session, to be written with this round's update.
    pub(super) fn session(&mut self, round: &mut Round, id: &SessionId) -> Result<&mut Session> {
        round.sessions.insert(id.clone());
        self.peek_session(round, id)
    }

    pub(super) fn peek_session(&mut self, round: &mut Round, id: &SessionId) -> Result<&mut Session> {
        if !self.sessions.contains_key(id) {
            let session = match self.project.index.get_ref(&Ref::session(id))? {
                Some(Ref::Session(session)) => session,
                _ => {
                    round.sessions.insert(id.clone());
                    new_session(id, round.now())
                }
            };
            self.sessions.insert(id.clone(), session);
        }
        Ok(self.sessions.get_mut(id).expect("it was just put there"))
    }

    /// Lets go of times that a clock set back has made wrong: a record's in the future, or an event's in the past.
    pub(super) fn heed_clock(&mut self, round: &mut Round, event: Option<&Event>) -> Result<()> {
        let now = round.entry.time;
        if round.worktree.seen > now.plus_ms(CLOCK_JUMP_MS) {
            round.worktree.seen = Time::default();
        }
        let Some(event) = event else { return Ok(()) };
        let time = round.now();
        let session = self.peek_session(round, &event.actor.session)?;
        if session.updated > now.plus_ms(CLOCK_JUMP_MS) {
            session.updated = time;
        } else if session.updated > time.plus_ms(CLOCK_JUMP_MS) {
            round.event_time = None;
        }
        Ok(())
    }

    /// What any event says of its session.
    pub(super) fn note_activity(&mut self, round: &mut Round, event: &Event) -> Result<()> {
        let now = round.now();
        self.folders.entry(event.actor.session.clone()).or_insert_with(|| event.cwd.clone());
        let session = self.peek_session(round, &event.actor.session)?;
        let revived = now >= session.updated && session.status != SessionStatus::Active;
        let revived = revived && !matches!(event.kind, EventKind::Rows);
        if revived && !matches!(event.kind, EventKind::SessionEnd) {
            (session.status, session.error) = (SessionStatus::Active, None);
        }
        session.updated = session.updated.max(now);
        if event.actor.subagent.is_none() && event.model.is_some() {
            session.model.clone_from(&event.model);
        }
        // A session that `rgt fork` made has its source already.
        let may_be_fork = session.head.is_none() && matches!(session.fork, Fork::None);
        if matches!(event.kind, EventKind::SessionStart { forked: true }) && may_be_fork {
            session.fork = Fork::Unresolved;
        }
        // The start of a call is soon followed by its end, which writes the session anyway.
        if revived || !matches!(event.kind, EventKind::CallStart(_) | EventKind::Permission { .. }) {
            round.sessions.insert(event.actor.session.clone());
        }
        Ok(())
    }

    /// Everything but the start of a call, which must wait for the barrier's changes.
    pub(super) fn handle(&mut self, round: &mut Round, understood: &Understood) -> Result<()> {
        let Understood { event, intent } = understood;
        let (actor, id) = (&event.actor, &event.actor.session);
        let is_between_calls = matches!(event.kind, EventKind::Prompt(_) | EventKind::TurnEnd { .. });
        if is_between_calls && agents::of(&id.agent).leaves_commands_running() {
            self.stop_awaiting(actor, round.now(), None);
        }
        match &event.kind {
            EventKind::CallStart(_) | EventKind::Compacting | EventKind::SessionStart { .. } | EventKind::Rows => {}
            EventKind::Permission { tool, arguments } => self.note_permission(actor, tool, arguments),
            EventKind::CallEnd(input, result) => self.end_call(round, event, input, intent, result)?,
            EventKind::Prompt(text) => {
                self.abandon_calls(round, |other| other == actor, None);
                let hook = round.entry.hook.as_ref().map(|hook| hook.id.to_string());
                let turn = Turn { id: event.turn.clone().or(hook).unwrap_or_default(), prompt: self.put_text(text)? };
                if actor.subagent.is_none() {
                    let session = self.session(round, id)?;
                    session.first_prompt.get_or_insert(turn.prompt);
                    begin_turn(session, turn.id.clone(), Some(turn));
                }
            }
            EventKind::Notification { call } => {
                // What follows is done for the prompt that started the background work.
                let turn = match call {
                    Some(call) => self.finish_background(round, id, call)?,
                    None => None,
                };
                let session = self.session(round, id)?;
                let turn = turn.or_else(|| session.turns.first().and_then(|(_, turn)| turn.clone()));
                begin_turn(session, event.turn.clone().unwrap_or_default(), turn);
            }
            EventKind::SubagentStart => drop(self.branch(round, event)?),
            EventKind::SubagentOf { call } => {
                if let Some((at, subagent)) = self.revive_call(id, call)?.zip(actor.subagent.as_ref()) {
                    self.launch(round, at, subagent)?;
                }
                self.branch(round, event)?;
            }
            EventKind::SubagentEnd if actor.subagent.is_some() => {
                self.abandon_calls(round, |other| other == actor, event.turn.as_deref());
                self.join(round, event)?;
            }
            EventKind::SubagentEnd => {}
            EventKind::Interrupted => self.abandon_calls(round, |other| other == actor, None),
            EventKind::TurnEnd { error } => {
                let completed = error.is_none().then(|| event.turn.as_deref().unwrap_or_default());
                self.abandon_calls(round, |other| other == actor, completed);
                if actor.subagent.is_none() && self.project.services.config.get().annotate {
                    let turn = self.turn(round, id, event.turn.as_deref())?;
                    let end = TurnEnd { root: round.root.to_owned(), session: id.clone(), turn, time: round.now() };
                    // Sending fails only when the daemon is stopping.
                    drop(self.project.services.turn_ends.send(end));
                }
                if let Some(error) = error.as_ref().filter(|_| actor.subagent.is_none()) {
                    let error = self.put_text(error)?;
                    let session = self.session(round, id)?;
                    (session.status, session.error) = (SessionStatus::Terminated, Some(error));
                }
            }
            EventKind::SessionEnd => {
                self.abandon_calls(round, |other| other.session == *id, None);
                self.end_background(round, id);
                let session = self.session(round, id)?;
                session.status =
                    if session.error.is_some() { SessionStatus::Terminated } else { SessionStatus::Completed };
            }
        }
        Ok(())
    }

    /// The typed prompt that the session works for, given the id that a hook carries. Never a guess.
    pub(super) fn turn(&mut self, round: &mut Round, id: &SessionId, carried: Option<&str>) -> Result<Option<Turn>> {
        let session = self.peek_session(round, id)?;
        if let Some((_, turn)) = session.turns.iter().find(|(known, _)| carried.is_none_or(|carried| carried == known))
        {
            return Ok(turn.clone());
        }
        // The prompt was typed before this folder was enrolled, or while the agent was in another.
        let head = self.transcript_head(&Actor { session: id.clone(), subagent: None })?;
        let turn = head.and_then(|head| head.prompt).filter(|turn| carried.is_none_or(|carried| carried == turn.id));
        if let Some(turn) = &turn {
            let session = self.session(round, id)?;
            session.first_prompt.get_or_insert(turn.prompt);
            begin_turn(session, turn.id.clone(), Some(turn.clone()));
        }
        Ok(turn)
    }

    /// The branch of the event's subagent, tied to the call that started it as soon as that is known.
    pub(super) fn branch(&mut self, round: &mut Round, event: &Event) -> Result<Option<Branch>> {
        let Some(subagent) = &event.actor.subagent else { return Ok(None) };
        let id = &event.actor.session;
        let turn = self.turn(round, id, event.turn.as_deref())?;
        let task = self.transcript_head(&event.actor)?.and_then(|head| head.prompt).map(|task| task.prompt);
        let session = self.session(round, id)?;
        let taken: Vec<StepId> = session.subagents.iter().filter_map(|branch| branch.launch).collect();
        let branch = branch_in(session, subagent, turn);
        branch.subagent.kind = branch.subagent.kind.take().or_else(|| event.subagent_kind.clone());
        branch.subagent.task = branch.subagent.task.or(task);
        if branch.launch.is_none() {
            let mut launches = Vec::new();
            for (at, call) in self.calls.iter().enumerate() {
                if let Intent::Delegate(text) = &call.intent
                    && call.call.session == *id
                    && !taken.contains(&call.open.step)
                {
                    launches.push((at, self.put_text(text)?));
                }
            }
            if launches.len() > 1 {
                launches.retain(|(_, text)| Some(*text) == task);
            }
            if let [(at, _)] = launches[..] {
                self.launch(round, at, subagent)?;
            }
        }
        Ok(Some(branch_in(self.session(round, id)?, subagent, None).clone()))
    }

    /// Notes that a live call started this subagent.
    pub(super) fn launch(&mut self, round: &mut Round, call: usize, subagent: &str) -> Result<()> {
        let live = &self.calls[call];
        let Intent::Delegate(task) = &live.intent else { return Ok(()) };
        let (task, step, Call { session, turn, .. }) = (self.put_text(task)?, live.open.step, live.call.clone());
        let branch = branch_in(self.session(round, &session)?, subagent, None);
        (branch.launch, branch.turn, branch.subagent.task) = (Some(step), turn, Some(task));
        Ok(())
    }

    /// A call that waited for its subagent has ended, so that has ended too, whether or not a hook said so.
    pub(super) fn join_launched(&mut self, round: &mut Round, call: usize) -> Result<()> {
        let (live, step) = (&self.calls[call], self.calls[call].open.step);
        let (Intent::Delegate(_), id) = (&live.intent, live.call.session.clone()) else { return Ok(()) };
        let subagents = &mut self.session(round, &id)?.subagents;
        for branch in Vec::from_iter(subagents.extract_if(.., |branch| branch.launch == Some(step))) {
            branch.head.into_iter().try_for_each(|head| self.set_secondary_parent(round, step, head))?;
        }
        Ok(())
    }

    /// The call that started a subagent gets its last step as a second parent.
    fn join(&mut self, round: &mut Round, event: &Event) -> Result<()> {
        let is_it = |branch: &Branch| Some(&branch.subagent.id) == event.actor.subagent.as_ref();
        // A compaction stops a subagent that never started.
        if !self.peek_session(round, &event.actor.session)?.subagents.iter().any(is_it) {
            return Ok(());
        }
        self.write_steps(round)?;
        let branch = self.branch(round, event)?;
        self.session(round, &event.actor.session)?.subagents.retain(|branch| !is_it(branch));
        match branch {
            Some(Branch { launch: Some(launch), head: Some(head), .. }) => {
                self.set_secondary_parent(round, launch, head)
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn new_session(id: &SessionId, now: Time) -> Session {
    Session {
        id: id.clone(),
        status: SessionStatus::Active,
        started: now,
        updated: now,
        model: None,
        first_prompt: None,
        turns: Vec::new(),
        head: None,
        fork: Fork::None,
        subagents: Vec::new(),
        error: None,
        process: None,
    }
}

pub fn begin_turn(session: &mut Session, id: String, turn: Option<Turn>) {
    session.turns.insert(0, (id, turn));
    session.turns.truncate(TURNS_KEPT);
}

/// A subagent's branch, begun for `turn` if it is new.
pub fn branch_in<'a>(session: &'a mut Session, id: &str, turn: Option<Turn>) -> &'a mut Branch {
    let at = session.subagents.iter().position(|branch| branch.subagent.id == id).unwrap_or_else(|| {
        let subagent = Subagent { id: id.to_owned(), kind: None, task: None };
        session.subagents.push(Branch { subagent, turn, launch: None, base: session.head, head: None });
        session.subagents.len() - 1
    });
    &mut session.subagents[at]
}
