//! `transcript`: all that was said in a session.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use regent_protocol::{self as wire, Role};

use super::{Answer, Query};
use crate::agents::{self, Agent, Body, Message};
use crate::model::Response;

/// The messages of a session or of one subagent.
#[derive(Default)]
struct Thread {
    subagent: Option<String>,
    messages: Vec<wire::Message>,
    /// Where each call and each result is, since a later row may repeat it more fully.
    places: HashMap<(bool, String), usize>,
}

impl Query<'_> {
    pub fn transcript(&self, id: &str) -> Answer<wire::Transcript> {
        self.catch_up()?;
        self.transcript_of(self.find_session(id)?)
    }

    pub fn transcript_of(&self, session: crate::model::SessionId) -> Answer<wire::Transcript> {
        let (mut threads, mut rows) = (vec![Thread::default()], HashSet::default());
        let mut responses: HashMap<u64, Response> = HashMap::default();
        let chunks = self.index().chunks(&session)?;
        let with_own_rows: HashSet<&String> = chunks.iter().filter_map(|chunk| chunk.subagent.as_ref()).collect();
        let agent = agents::of_session(&session);
        for chunk in &chunks {
            let stored = self.objects().get(chunk.id)?;
            for response in stored.responses {
                responses.entry(response.key).and_modify(|known| known.absorb(&response)).or_insert(response);
            }
            let text = self.objects().blob(stored.rows)?;
            let unseen = |mut new: Vec<Message>| {
                // A rewritten transcript repeats rows. Calls and results are replaced instead.
                let is_replaced = |body: &Body| matches!(body, Body::Call(_) | Body::Result { .. });
                new.retain(|message| {
                    is_replaced(&message.body) || message.row.as_ref().is_none_or(|row| !rows.contains(row))
                });
                rows.extend(new.iter().filter_map(|message| message.row.clone()));
                new
            };
            for mut message in text.lines().filter_map(|row| agent.messages(row)).flat_map(unseen) {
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
                let thread = &mut threads[at];
                thread.add(self.message(agent, message, &thread.subagent));
            }
        }
        let mut messages: Vec<wire::Message> = threads.into_iter().flat_map(|thread| thread.messages).collect();
        let mut calls: Vec<&mut wire::Message> =
            messages.iter_mut().filter(|message| message.role == Role::Call).collect();
        let ids: Vec<&str> = calls.iter().map(|call| call.tool_call_id.as_deref().unwrap_or_default()).collect();
        // A fork's copies have their steps in its source. Some agents' ids are unique only within a session.
        let mut records = self.index().steps_of_calls(&ids, None)?;
        records.extend(self.index().steps_of_calls(&ids, Some(&session))?);
        for (at, record) in records {
            calls[at].step = Some(self.objects().get(record)?.cause.to_string());
        }
        Ok(wire::Transcript {
            agent: session.agent,
            session: session.id,
            messages,
            tokens: tokens(responses.into_values()),
        })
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
    fn add(&mut self, message: Option<wire::Message>) {
        let Some(message) = message else { return };
        let key = message.tool_call_id.clone().map(|id| (message.role == Role::Call, id));
        match key.map_or(self.messages.len(), |key| *self.places.entry(key).or_insert(self.messages.len())) {
            at if at < self.messages.len() => self.messages[at] = message,
            _ => self.messages.push(message),
        }
    }
}

fn tokens(responses: impl Iterator<Item = Response>) -> Vec<wire::Tokens> {
    let mut models: BTreeMap<Option<String>, wire::Tokens> = BTreeMap::new();
    for Response { model, tokens: [input, output, cache_read, cache_write], is_partial, .. } in responses {
        let sum =
            models.entry(model).or_insert_with_key(|model| wire::Tokens { model: model.clone(), ..Default::default() });
        sum.input += input;
        sum.output += output;
        sum.cache_read += cache_read;
        sum.cache_write += cache_write;
        sum.partial += u64::from(is_partial);
    }
    models.into_values().collect()
}
