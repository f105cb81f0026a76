//! `transcript` and `messages`: all that was said in a session, or a part of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use hashlink::LruCache;
use parking_lot::Mutex;
use regent_protocol::{self as wire, MessagesQuery, Role};

use super::{Answer, Query};
use crate::agents::{self, Agent, Body, Message};
use crate::model::{Response, SessionId, TranscriptId};
use crate::store::{Chunk, Result, Row};

/// How many conversations are kept in brief, for their next page.
const KEPT: usize = 4;

/// A conversation, as far as it has been read.
#[derive(Default)]
struct Reading {
    /// The texts of calls and results are left out. They are most of it.
    is_brief: bool,
    chunks: Vec<TranscriptId>,
    /// The subagents that have transcripts of their own.
    with_own_rows: HashSet<String>,
    threads: Vec<Thread>,
    rows: HashSet<String>,
    responses: HashMap<u64, Response>,
}

/// The messages of a session or of one subagent.
#[derive(Default)]
struct Thread {
    subagent: Option<String>,
    messages: Vec<(wire::Message, Row)>,
    /// Where each call and each result is, since a later row may repeat it more fully.
    places: HashMap<(bool, String), usize>,
}

/// One that is being answered from is taken out meanwhile.
pub struct Readings(Mutex<(LruCache<Key, Reading>, Clearings)>);

/// A worktree's root, and a session.
type Key = (PathBuf, SessionId);

/// How often they have been cleared. What was read before the last time may have been erased since.
type Clearings = u64;

impl Default for Readings {
    fn default() -> Self {
        Self(Mutex::new((LruCache::new(KEPT), 0)))
    }
}

impl Readings {
    pub fn clear(&self) {
        let (kept, clearings) = &mut *self.0.lock();
        kept.clear();
        *clearings += 1;
    }

    fn with<T>(&self, key: Key, work: impl FnOnce(&mut Reading) -> Result<T>) -> Result<T> {
        let (known, before) = {
            let (kept, clearings) = &mut *self.0.lock();
            (kept.remove(&key), *clearings)
        };
        let mut reading = known.unwrap_or(Reading { is_brief: true, ..Reading::default() });
        let result = work(&mut reading)?;
        let (kept, clearings) = &mut *self.0.lock();
        if *clearings == before {
            kept.insert(key, reading);
        }
        Ok(result)
    }
}

fn is_bulky(message: &wire::Message) -> bool {
    matches!(message.role, Role::Call | Role::Result)
}

impl Query<'_> {
    pub fn transcript(&self, id: &str) -> Answer<wire::Transcript> {
        self.transcript_of(self.session(id)?)
    }

    pub fn transcript_of(&self, session: SessionId) -> Answer<wire::Transcript> {
        let mut reading = Reading::default();
        self.read_on(&session, &mut reading)?;
        let all = reading.threads.into_iter().flat_map(|thread| thread.messages);
        let messages = self.with_steps(&session, all.map(|(message, _)| message).collect())?;
        Ok(wire::Transcript { agent: session.agent, session: session.id, messages, tokens: tokens(&reading.responses) })
    }

    pub fn part_of_transcript(&self, query: &MessagesQuery) -> Answer<wire::Messages> {
        let session = self.session(&query.id)?;
        let limit = if query.limit == 0 { usize::MAX } else { query.limit as usize };
        let (page, total, tokens) =
            self.caches.readings.with((self.checkout.root.clone(), session.clone()), |reading| {
                self.read_on(&session, reading)?;
                let all = reading.threads.iter().flat_map(|thread| &thread.messages);
                let page = Vec::from_iter(all.skip(query.from as usize).take(limit).cloned());
                let total = reading.threads.iter().map(|thread| thread.messages.len() as u64).sum();
                Ok((page, total, tokens(&reading.responses)))
            })?;
        let agent = agents::of_session(&session);
        let with_text = |(mut message, row): (wire::Message, Row)| {
            match (is_bulky(&message) && !query.brief).then(|| row.read(self.objects(), agent)).transpose()?.flatten() {
                Some(Body::Call(input)) => message.text = input.arguments.to_string(),
                Some(Body::Result { text, .. }) => message.text = text,
                _ => {}
            }
            Ok(message)
        };
        let messages = self.with_steps(&session, page.into_iter().map(with_text).collect::<Result<_>>()?)?;
        Ok(wire::Messages { agent: session.agent, session: session.id, messages, total, tokens })
    }

    /// Reads the chunks that have come since, or all again if they do not simply follow the others.
    fn read_on(&self, session: &SessionId, reading: &mut Reading) -> Result<()> {
        let chunks = self.index().chunks(session)?;
        let ids = Vec::from_iter(chunks.iter().map(|chunk| chunk.id));
        let with_own_rows = HashSet::from_iter(chunks.iter().filter_map(|chunk| chunk.subagent.clone()));
        if reading.chunks.is_empty() || !ids.starts_with(&reading.chunks) || with_own_rows != reading.with_own_rows {
            let (is_brief, threads) = (reading.is_brief, vec![Thread::default()]);
            *reading = Reading { is_brief, with_own_rows, threads, ..Reading::default() };
        }
        let done = std::mem::replace(&mut reading.chunks, ids).len();
        chunks[done..].iter().try_for_each(|chunk| self.read_chunk(agents::of_session(session), chunk, reading))
    }

    fn read_chunk(&self, agent: &dyn Agent, chunk: &Chunk, reading: &mut Reading) -> Result<()> {
        let Reading { is_brief, with_own_rows, threads, rows, responses, .. } = reading;
        let stored = self.objects().get(chunk.id)?;
        for response in stored.responses {
            responses.entry(response.key).and_modify(|known| known.absorb(&response)).or_insert(response);
        }
        let mut offset = 0;
        for line in self.objects().blob(stored.rows)?.lines_with_terminator() {
            let mut new = Vec::from_iter(agent.messages(line).into_iter().flatten().enumerate());
            // A rewritten transcript repeats rows. Calls and results are replaced instead.
            let is_replaced = |body: &Body| matches!(body, Body::Call(_) | Body::Result { .. });
            new.retain(|(_, it)| is_replaced(&it.body) || it.row.as_ref().is_none_or(|row| !rows.contains(row)));
            rows.extend(new.iter().filter_map(|(_, message)| message.row.clone()));
            for (nth, mut message) in new {
                let subagent;
                (subagent, message.body) = match message.body {
                    Body::Aside { subagent, .. } if with_own_rows.contains(&subagent) => continue,
                    Body::Aside { subagent, body, .. } => (Some(subagent), *body),
                    body => (chunk.subagent.clone(), body),
                };
                let at = threads.iter().rposition(|thread| thread.subagent == subagent).unwrap_or_else(|| {
                    threads.push(Thread { subagent, ..Thread::default() });
                    threads.len() - 1
                });
                let Some(mut message) = self.message(agent, message, &threads[at].subagent) else { continue };
                if *is_brief && is_bulky(&message) {
                    message.text = String::new();
                }
                threads[at].add(message, Row { rows: stored.rows, offset, nth });
            }
            offset += line.len();
        }
        Ok(())
    }

    fn with_steps(&self, session: &SessionId, mut messages: Vec<wire::Message>) -> Result<Vec<wire::Message>> {
        let mut calls = Vec::from_iter(messages.iter_mut().filter(|message| message.role == Role::Call));
        let ids: Vec<&str> = calls.iter().map(|call| call.tool_call_id.as_deref().unwrap_or_default()).collect();
        // A fork's copies have their steps in its source. Some agents' ids are unique only within a session.
        let mut records = self.index().steps_of_calls(&ids, Some(session))?;
        if records.len() < ids.len() {
            records = self.index().steps_of_calls(&ids, None)?.into_iter().chain(records).collect();
        }
        for (at, record) in records {
            calls[at].step = Some(self.objects().get(record)?.cause.to_string());
        }
        Ok(messages)
    }

    fn message(&self, agent: &dyn Agent, message: Message, subagent: &Option<String>) -> Option<wire::Message> {
        let (time, subagent) = (message.time.map(|time| time.timestamp()), subagent.clone());
        let is_typed = subagent.is_none();
        let plain = |role, text| wire::Message {
            role,
            text,
            time,
            subagent,
            tool: None,
            tool_call_id: None,
            summary: None,
            step: None,
            outcome: None,
        };
        Some(match message.body {
            Body::Usage(_) | Body::Context | Body::Continues(_) | Body::Aside { .. } => return None,
            Body::Allowed(_) | Body::Stopped => return None,
            Body::Prompt { text, .. } if is_typed => plain(Role::User, text),
            Body::Prompt { text, .. } | Body::System(text) | Body::ScriptEnd(text, _) => plain(Role::System, text),
            Body::Reply(text) => plain(Role::Assistant, text),
            Body::Thinking(text) => plain(Role::Thinking, text),
            Body::Call(input) => wire::Message {
                summary: self.call_summary(
                    agent,
                    &input.tool,
                    &input.arguments,
                    message.cwd.as_ref().and_then(|cwd| cwd.to_str()),
                ),
                tool: Some(input.tool),
                tool_call_id: Some(input.id),
                ..plain(Role::Call, input.arguments.to_string())
            },
            Body::Result { call, text, outcome, .. } => {
                wire::Message { tool_call_id: Some(call), outcome: Some(outcome), ..plain(Role::Result, text) }
            }
        })
    }
}

impl Thread {
    fn add(&mut self, message: wire::Message, row: Row) {
        let key = message.tool_call_id.clone().map(|id| (message.role == Role::Call, id));
        match key.map_or(self.messages.len(), |key| *self.places.entry(key).or_insert(self.messages.len())) {
            at if at < self.messages.len() => self.messages[at] = (message, row),
            _ => self.messages.push((message, row)),
        }
    }
}

fn tokens(responses: &HashMap<u64, Response>) -> Vec<wire::Tokens> {
    let mut models: BTreeMap<Option<String>, wire::Tokens> = BTreeMap::new();
    for Response { model, tokens: [input, output, cache_read, cache_write], is_partial, .. } in responses.values() {
        let sum = models
            .entry(model.clone())
            .or_insert_with_key(|model| wire::Tokens { model: model.clone(), ..Default::default() });
        sum.input += input;
        sum.output += output;
        sum.cache_read += cache_read;
        sum.cache_write += cache_write;
        sum.partial += u64::from(*is_partial);
    }
    models.into_values().collect()
}
