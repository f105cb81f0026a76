//! What is concluded of calls where an agent's hooks leave something out.

use serde_json::Value;

use super::live_call::LiveCall;
use super::{Recorder, Round};
use crate::agents::{self, Agent, CallInput, Located};
use crate::attribution::Intent;
use crate::model::*;
use crate::store::Result;

/// A call with a made-up id, until its transcript lists it.
pub struct Unnamed {
    session: SessionId,
    likeness: u64,
    step: StepId,
}

/// More than one response and its subagents make.
const MAX_UNNAMED: usize = 256;

impl Recorder {
    /// The request has no call id, and can arrive after its call has ended. `tool` is empty if it names none.
    pub(super) fn note_permission(&mut self, actor: &Actor, tool: &str, arguments: &Value) {
        let agent = agents::of(&actor.session.agent);
        let aim = agent.summary(tool, arguments);
        // A path may be absolute in one and relative in the other.
        let same_aim = |live: &LiveCall| {
            let own = agent.summary(&live.call.tool, &live.arguments);
            aim.as_ref().zip(own).is_some_and(|(aim, own)| std::path::Path::new(aim).ends_with(own))
        };
        let may_be_meant = |live: &LiveCall| {
            // Hooks that name no call name no subagent either.
            let is_actors = live.actor() == *actor || live.call.session == actor.session && live.likeness().is_some();
            let is_tool = live.call.tool == tool || tool.is_empty() && live.intent.can_write() && same_aim(live);
            live.is_open() && is_actors && is_tool
        };
        let mut open: Vec<_> = self.calls.iter_mut().filter(|live| may_be_meant(live)).collect();
        for is_closer in [&same_aim as &dyn Fn(&LiveCall) -> bool, &|live| live.arguments == *arguments] {
            if open.iter().any(|live| is_closer(live)) {
                open.retain(|live| is_closer(live));
            }
        }
        open.into_iter().for_each(|live| live.open.progress.asked = true);
    }

    /// The person has stopped the turn. Of a call that was asking, only its being allowed shows that it ran.
    pub(super) fn interrupt(&mut self, actor: &Actor, time: Time) {
        let is_stopped =
            |live: &LiveCall| live.is_open() && live.open.progress.started <= time && live.actor() == *actor;
        for live in self.calls.iter_mut().filter(|live| is_stopped(live)) {
            let has_run = !live.open.progress.asked || live.allowed.is_some();
            live.close(if has_run { Outcome::Interrupted } else { Outcome::Unknown }, time, false);
            live.open.progress.duration_ms = live.ran_until(time);
        }
    }

    /// The latest job in the background whose output has these whole words.
    pub(super) fn job_that_said(&self, session: &SessionId, words: &str) -> Option<usize> {
        self.calls.iter().rposition(|live| {
            let says = live.output.rsplit_once(words).is_some_and(|(_, rest)| !rest.starts_with(char::is_alphanumeric));
            says && live.call.session == *session && live.open.progress.outcome == Outcome::Background
        })
    }

    /// The agent has stopped waiting for the actor's open calls: a command runs on, and an edit has failed.
    /// `script` is how the script that made them ended. Without one, nothing shows that a permission was given.
    pub(super) fn stop_awaiting(&mut self, actor: &Actor, time: Time, script: Option<Outcome>) {
        let is_awaited =
            |live: &LiveCall| live.is_open() && live.open.progress.started <= time && live.actor() == *actor;
        for live in self.calls.iter_mut().filter(|live| is_awaited(live)) {
            match live.intent {
                _ if script.is_none() && live.open.progress.asked => {}
                Intent::Shell { .. } if script != Some(Outcome::Failed) => live.close(Outcome::Background, time, false),
                Intent::Shell { .. } | Intent::Files(_) => live.close(Outcome::Failed, time, false),
                _ => {}
            }
        }
    }

    /// Where only the transcript tells how a command ended, takes its word on one that is closed or closing.
    pub(super) fn correct_call(&mut self, session: &SessionId, id: &str, outcome: Outcome, ended: Time) -> Result<()> {
        let at = match outcome {
            _ if !agents::of(&session.agent).leaves_commands_running() => None,
            Outcome::Failed if self.recent_calls.contains(id) => self.revive_call(session, id)?,
            Outcome::Succeeded => self.find_call(session, id),
            _ => None,
        };
        let is_command = |live: &&mut LiveCall| live.intent.script().is_some();
        let Some(live) = at.map(|at| &mut self.calls[at]).filter(is_command) else { return Ok(()) };
        let progress = &mut live.open.progress;
        match progress.outcome {
            Outcome::Background => progress.finished = progress.finished.or(Some(ended)),
            Outcome::Running | Outcome::Succeeded if outcome == Outcome::Failed => {
                (progress.outcome, live.step_changed) = (outcome, progress.ended.is_some());
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn note_unnamed(&mut self, at: usize) {
        let live = &self.calls[at];
        if let Some(likeness) = live.likeness().filter(|_| Located::is_made_up(&live.call.id)) {
            self.unnamed.push(Unnamed { session: live.call.session.clone(), likeness, step: live.open.step });
            self.unnamed.drain(..self.unnamed.len().saturating_sub(MAX_UNNAMED));
        }
    }

    /// Gives a call with a made-up id the one that its transcript has for it. Returns whether there was such a call.
    pub(super) fn name_call(
        &mut self,
        round: &mut Round,
        agent: &dyn Agent,
        session: &SessionId,
        input: &CallInput,
    ) -> Result<bool> {
        let likeness = (!self.unnamed.is_empty()).then(|| agent.likeness(input)).flatten();
        let is_it = |unnamed: &Unnamed| unnamed.session == *session && Some(unnamed.likeness) == likeness;
        let Some(at) = self.unnamed.iter().position(is_it) else { return Ok(false) };
        let step = self.unnamed.remove(at).step;
        self.recent_calls.insert(input.id.clone());
        self.amend_step(round, step, |step| step.call_id = Some(input.id.clone())).map(|()| true)
    }

    /// A fork that copies no rows branches off where its source stands.
    pub(super) fn note_source(&mut self, round: &mut Round, id: &SessionId, source: String) -> Result<()> {
        let source = SessionId::new(id.agent.clone(), source);
        if let Some(Ref::Session(Session { head: Some(step), .. })) =
            self.project.index.get_ref(&Ref::session(&source))?
            && self.peek_session(round, id)?.head.is_none()
        {
            self.session(round, id)?.fork = Fork::Of(source, step);
        }
        Ok(())
    }
}

impl LiveCall {
    /// In milliseconds, if it is known when the call was allowed.
    pub fn ran_until(&self, end: Time) -> Option<u32> {
        self.allowed.map(|allowed| ((end.0 - allowed.0).max(0) / 1000) as u32)
    }

    fn likeness(&self) -> Option<u64> {
        let input = CallInput { id: String::new(), tool: self.call.tool.clone(), arguments: self.arguments.clone() };
        agents::of(&self.call.session.agent).likeness(&input)
    }
}
