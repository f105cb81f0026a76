//! Takes in the rows of transcripts, from files and from events, and learns from them what the hooks did not say.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::digest::MAX_MODEL_BYTES;
use super::documents::Announced;
use super::rows::{self, Rows, tail_hash};
use super::{Recorder, Round};
use crate::agents::{self, Agent, Body, CallInput, Event, EventKind, Message};
use crate::model::*;
use crate::record::entry::{self, Growth};
use crate::store::Result;
use crate::workspace::{self, open_regular};

/// A call that a transcript makes, and that no hook has reported.
pub struct Unhooked {
    input: CallInput,
    message: (Time, std::path::PathBuf),
    turn: Option<Turn>,
}

/// How far a file has been read.
pub struct Position<'a> {
    pub path: &'a str,
    pub offset: u64,
    pub tail: u64,
}

/// An event's rows as a file would hold them.
fn lines(rows: &[Value], received: Time) -> Vec<u8> {
    let line = |row: &Value| {
        let mut row = row.clone();
        if let Some(fields) = row.as_object_mut() {
            fields.insert(agents::RECEIVED.into(), received.timestamp().to_string().into());
        }
        format!("{row}\n")
    };
    rows.iter().map(line).collect::<String>().into_bytes()
}

impl Recorder {
    pub(super) fn transcript_head(&mut self, actor: &Actor) -> Result<Option<TranscriptHead>> {
        if !self.transcripts.contains_key(actor)
            && let Some(Ref::Transcript(head)) = self.project.index.get_ref(&Ref::transcript(actor))?
        {
            self.transcripts.insert(actor.clone(), head);
        }
        Ok(self.transcripts.get(actor).cloned())
    }

    pub(super) fn read_transcripts(&mut self, round: &mut Round, event: Option<&Event>) -> Result<()> {
        let ending = event.and_then(|event| match &event.kind {
            EventKind::CallEnd(input, _) => Some(input.id.as_str()),
            _ => None,
        });
        if let Some(event) = event.filter(|event| !event.rows.is_empty()) {
            let rows = lines(&event.rows, round.event_time.unwrap_or(round.entry.time));
            self.append_rows(round, &event.actor, rows, None, ending)?;
        }
        // Between calls the watcher has it read, in fewer and larger pieces, unless this call depends on it.
        if let Some(event) = event
            && let Some(input) = event.kind.call()
            && (matches!(event.kind, EventKind::CallEnd(..)) || round.entry.findings.changes.is_empty())
        {
            let session = self.peek_session(round, &event.actor.session)?;
            let knows_turn = session.turns.iter().any(|(id, _)| event.turn.as_ref().is_none_or(|turn| turn == id));
            let is_unclosed = |live: &super::live_call::LiveCall| live.is_open() && live.call.id != input.id;
            let others = self.calls.iter().any(|live| is_unclosed(live) && live.actor() == event.actor);
            // The transcript may be all that names the subagent.
            let launches =
                matches!(&event.kind, EventKind::CallEnd(_, result) if result.outcome == Outcome::Background);
            if knows_turn && !others && !launches && self.transcript_head(&event.actor)?.is_some() {
                return Ok(());
            }
        }
        round.entry.transcripts.iter().try_for_each(|growth| self.read_transcript(round, growth, ending))
    }

    fn read_transcript(&mut self, round: &mut Round, growth: &Growth, ending: Option<&str>) -> Result<()> {
        let file = growth.file.clone().or_else(|| open_regular(Path::new(&growth.path)).map(Arc::new));
        let Some(file) = file else { return Ok(()) };
        if let Some(to_rows) = agents::of(&growth.actor.session.agent).document() {
            return self.read_document(round, growth, &file, to_rows, ending);
        }
        let head = self.transcript_head(&growth.actor)?;
        // A file that was rewritten is read from its start. What it held before stays in the chain.
        let continued = head.as_ref().filter(|head| tail_hash(&file, head.offset) == Some(head.tail));
        let mut offset = continued.map_or(0, |head| head.offset);
        let mut reader = BufReader::with_capacity(64 << 10, (&*file).take(growth.length.saturating_sub(offset)));
        let mut sought = (&*file).seek(SeekFrom::Start(offset));
        loop {
            let Rows { bytes: rows, length, ends_too_long, .. } = match sought.and_then(|_| rows::next(&mut reader)) {
                Ok(Rows { length: 0, .. }) => return Ok(()),
                Ok(read) => read,
                Err(error) => {
                    tracing::warn!(%error, path = growth.path, "a transcript cannot be read");
                    return Ok(());
                }
            };
            if ends_too_long {
                tracing::warn!("passed over a transcript row of more than {} bytes", rows::MAX_ROW_BYTES);
            }
            (offset, sought) = (offset + length, Ok(0));
            let position = Position { path: &growth.path, offset, tail: tail_hash(&file, offset).unwrap_or_default() };
            self.append_rows(round, &growth.actor, rows, Some(position), ending)?;
        }
    }

    /// The one way into a Transcript chain. `ending` is the call that this round's event closes.
    pub(super) fn append_rows(
        &mut self,
        round: &mut Round,
        actor: &Actor,
        rows: Vec<u8>,
        position: Option<Position>,
        ending: Option<&str>,
    ) -> Result<()> {
        let agent = agents::of(&actor.session.agent);
        let rows = self.project.pauses.censor(agent, rows);
        let messages = agents::messages(agent, &rows);
        let digest = rows::Digest::of(&messages);
        let last = self.transcript_head(actor)?;
        let prev = last.as_ref().map(|last| last.head);
        let transcript = rows::transcript(&self.objects, agent, self.secrets.masker.json(&rows), digest, prev)?;
        self.resolve_fork(round, &actor.session, &transcript.calls)?;

        let head = self.objects.put(&transcript, None)?;
        let first =
            || TranscriptHead { actor: actor.clone(), path: String::new(), head, offset: 0, tail: 0, prompt: None };
        let mut next = TranscriptHead { head, ..last.unwrap_or_else(first) };
        if let Some(Position { path, offset, tail }) = position {
            (next.path, next.offset, next.tail) = (path.to_owned(), offset, tail);
        }
        self.learn(round, agent, &mut next, messages, ending)?;
        self.transcripts.insert(actor.clone(), next.clone());
        round.update.refs.push(Ref::Transcript(next));
        Ok(())
    }

    /// A fork copies its source's rows, call ids and all. The last of them that has a step is where it branches off.
    fn resolve_fork(&mut self, round: &mut Round, id: &SessionId, calls: &[String]) -> Result<()> {
        let session = self.peek_session(round, id)?;
        if matches!(session.fork, Fork::None) || session.head.is_some() {
            return Ok(());
        }
        let steps = self.project.index.steps_of_calls(&Vec::from_iter(calls.iter().map(String::as_str)), None)?;
        if let Some((_, record)) = steps.into_iter().max_by_key(|(at, _)| *at) {
            let step = self.objects.get(record)?.cause;
            if let Some(source) = self.objects.get(step)?.call().filter(|call| call.session != *id) {
                self.session(round, id)?.fork = Fork::Of(source.session.clone(), step);
            }
        }
        Ok(())
    }

    fn learn(
        &mut self,
        round: &mut Round,
        agent: &dyn Agent,
        head: &mut TranscriptHead,
        messages: Vec<Message>,
        ending: Option<&str>,
    ) -> Result<()> {
        let actor = head.actor.clone();
        let started = self.peek_session(round, &actor.session)?.started;
        let mut finished = Vec::new();
        for Message { time, cwd, model, body, .. } in messages {
            // Claude Code's hooks seldom name the model, and do not say when it is changed.
            let is_own = actor.subagent.is_none() && !matches!(body, Body::Aside { .. }) && time > Some(started);
            if is_own && model.as_ref().is_some_and(|model| model.len() <= MAX_MODEL_BYTES) {
                self.session(round, &actor.session)?.model.clone_from(&model);
            }
            if let (Body::Call(input), Some(_), None) = (&body, agent.document(), &actor.subagent) {
                self.announced.insert(input.id.clone(), Announced { turn: head.prompt.clone(), model });
            }
            self.folders.extend(cwd.map(|cwd| (actor.session.clone(), cwd)));
            let ended = time.unwrap_or(round.now()).min(round.now());
            // A subagent's own hooks bring its calls. Its rows add only their ids and results.
            let body = match body {
                Body::Aside { body, .. } if matches!(*body, Body::Result { .. } | Body::Allowed(_)) => *body,
                body => body,
            };
            match body {
                Body::Aside { body, .. } => {
                    if let Some(input) =
                        body.call().filter(|input| time > Some(started) && !self.recent_calls.contains(&input.id))
                    {
                        self.name_call(round, agent, &actor.session, input)?;
                    }
                }
                Body::Prompt { text, turn } if actor.subagent.is_none() || head.prompt.is_none() => {
                    head.prompt = Some(Turn { id: turn.unwrap_or_default(), prompt: self.put_text(&text)? });
                }
                // Rows from before the session's first hook are a fork's copies, or older than the enrolment.
                Body::Call(input) if time > Some(started) && !self.recent_calls.contains(&input.id) => {
                    if self.name_call(round, agent, &actor.session, &input)? {
                        continue;
                    }
                    let cwd = self.folders.get(&actor.session).map(|cwd| workspace::resolve(cwd));
                    let cwd = cwd.filter(|cwd| cwd.starts_with(round.root));
                    if let Some(message) = time.zip(cwd) {
                        self.unhooked.insert(input.id.clone(), Unhooked { input, message, turn: head.prompt.clone() });
                    }
                }
                Body::Allowed(call) => {
                    if let Some(at) = self.find_call(&actor.session, &call) {
                        self.calls[at].allowed = Some(ended);
                    }
                }
                Body::Stopped => self.interrupt(&actor, ended.plus_ms(1)),
                Body::ScriptEnd(_, outcome) => self.stop_awaiting(&actor, ended.plus_ms(1), Some(outcome)),
                Body::Continues(source) if actor.subagent.is_none() => {
                    self.note_source(round, &actor.session, source)?
                }
                Body::Result { call, text, outcome, subagent, .. } => {
                    let (unhooked, at) = (self.unhooked.remove(&call), self.find_call(&actor.session, &call));
                    if let Some((at, subagent)) = at.zip(subagent).filter(|_| outcome == Outcome::Background) {
                        self.launch(round, at, &subagent)?;
                    }
                    match at.map(|at| &mut self.calls[at]) {
                        Some(live) if live.is_open() && Some(call.as_str()) != ending => {
                            // A row's time is cut to the millisecond.
                            live.close(outcome, ended.plus_ms(1), false);
                            live.set_output(&text);
                        }
                        None if !self.recent_calls.contains(&call) && Some(call.as_str()) != ending => {
                            finished.extend(unhooked.map(|unhooked| (unhooked, outcome, ended, text)));
                        }
                        _ => self.correct_call(&actor.session, &call, outcome, ended.plus_ms(1))?,
                    }
                }
                _ => {}
            }
        }
        self.fill_in(round, agent, &actor, finished)
    }

    /// Gives a step to each call that only the transcript knows: an edit that matched nothing, or one whose hooks
    /// were lost.
    fn fill_in(
        &mut self,
        round: &mut Round,
        agent: &dyn Agent,
        actor: &Actor,
        calls: Vec<(Unhooked, Outcome, Time, String)>,
    ) -> Result<()> {
        if calls.is_empty() {
            return Ok(());
        }
        let ids: Vec<&str> = calls.iter().map(|(unhooked, ..)| unhooked.input.id.as_str()).collect();
        let known = self.project.index.steps_of_calls(&ids, None)?;
        let unknown = calls.into_iter().enumerate().filter(|(at, _)| !known.contains_key(at));
        for (_, (Unhooked { input, message: (started, cwd), turn }, outcome, ended, output)) in unknown {
            let intent = entry::intent(agent, &input.tool, &input.arguments, &cwd);
            let (actor, kind) = (actor.clone(), EventKind::CallStart(input.clone()));
            let event = Event {
                actor,
                subagent_kind: None,
                cwd,
                turn: None,
                model: None,
                transcript: None,
                rows: Vec::new(),
                kind,
            };
            let at = self.open_call(round, &event, &input, intent, started, turn)?;
            self.calls[at].close(outcome, ended.plus_ms(1), false);
            if self.calls[at].intent.writes_anywhere() {
                self.calls[at].set_output(&output);
            }
        }
        Ok(())
    }
}
