//! What was said: around one call, or in a whole session.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use regent_protocol::{self as wire, Conversation, Role};

use super::{Answer, Query};
use crate::agents::{self, Agent, Body, Message};
use crate::model::{Actor, Call, StepId, TranscriptId};
use crate::store::Result;

/// How many Transcript objects are read on each side of a call.
const REACH: u32 = 256;

/// Words with which a prompt accepts or picks something that the agent put forward.
const ASSENT: &str = "yes yeah yep yup y ok okay k sure go do proceed continue lgtm sounds looks agreed approved correct \
    right great good perfect both all option that this it please implement apply no nope";

/// Whether a prompt means little without the message before it.
fn leans_on(prompt: &str, message: &str) -> bool {
    let words: Vec<String> =
        prompt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect();
    let assents =
        |word: &String| word.parse::<u8>().is_ok() || ASSENT.split_ascii_whitespace().any(|assent| assent == word);
    let is_bare = prompt.chars().count() <= 12 || words.len() <= 6 && words.last().is_some_and(assents);
    words.len() <= 16
        && (is_bare
            || words.first().is_some_and(|word| word != "please" && assents(word))
            || message.trim_end().ends_with(['?', '？']))
}

/// Of a call or a result that is given several times, keeps the last in the place of the first.
fn drop_repeats(messages: &mut Vec<wire::Message>) {
    let mut places = HashMap::default();
    for message in std::mem::take(messages) {
        let key = message.tool_call_id.clone().map(|id| (id, message.role == Role::Call));
        match key.map(|key| *places.entry(key).or_insert(messages.len())).and_then(|at| messages.get_mut(at)) {
            Some(first) => *first = message,
            None => messages.push(message),
        }
    }
}

impl Query<'_> {
    fn messages(&self, agent: &dyn Agent, id: TranscriptId) -> Result<(Vec<Message>, Option<TranscriptId>)> {
        let transcript = self.objects().get(id)?;
        Ok((agents::messages(agent, &self.objects().blob(transcript.rows)?), transcript.prev))
    }

    /// Also the call's result, as the model read it.
    pub(super) fn conversation(&self, step: StepId, call: &Call) -> Result<(Conversation, Option<String>)> {
        let (mut found, mut result) = (Conversation::default(), None);
        let actor = Actor {
            session: call.session.clone(),
            subagent: call.subagent.as_ref().map(|subagent| subagent.id.clone()),
        };
        let own_id = self.call_id(step, call)?;
        let chunks = self.index().chunks_from_call(&actor, &own_id, REACH)?;
        let (agent, Some((first, later))) = (agents::of(&call.session.agent), chunks.split_first()) else {
            return Ok((found, result));
        };
        let (mut before, mut prev) = self.messages(agent, *first)?;
        let at = before.iter().position(|message| matches!(&message.body, Body::Call(input) if input.id == own_id));
        let mut after = before.split_off(at.unwrap_or(0)).into_iter();

        // A row that is written again repeats what was said before the call.
        let said: HashSet<String> = before.iter().filter_map(|message| message.row.clone()).collect();
        let is_repeat = |message: &Message| message.row.as_ref().is_some_and(|row| said.contains(row));
        let mut later = later.iter();
        while found.reply_after.is_none() || result.is_none() {
            match after.find(|message| !is_repeat(message)).map(|message| message.body) {
                Some(Body::Prompt { .. }) => break,
                Some(Body::Reply(text)) => drop(found.reply_after.get_or_insert(text)),
                Some(Body::Result { call: id, text, .. }) if id == own_id => result = Some(text),
                Some(_) => {}
                None => match later.next() {
                    Some(id) => after = self.messages(agent, *id)?.0.into_iter(),
                    None => break,
                },
            }
        }

        // Back to the prompt, and then to the last thing that the agent said before it.
        let (mut prompt, mut reach) = (None::<String>, REACH);
        loop {
            match (before.pop().map(|message| message.body), &prompt) {
                (Some(Body::Thinking(text)), None) => drop(found.thinking.get_or_insert(text)),
                (Some(Body::Reply(text)), None) => drop(found.reply_before.get_or_insert(text)),
                (Some(Body::Call(input)), None) => {
                    found.answers = found.answers.or_else(|| agent.plan(&input.tool, &input.arguments))
                }
                (Some(Body::Prompt { text, .. }), None) if found.answers.is_none() => prompt = Some(text),
                (Some(Body::Prompt { .. }), _) => break,
                (Some(Body::Reply(text)), Some(prompt)) => {
                    found.answers = leans_on(prompt, &text).then_some(text);
                    break;
                }
                (Some(Body::Call(input)), Some(_)) => {
                    found.answers = agent.plan(&input.tool, &input.arguments);
                    break;
                }
                (Some(_), _) => {}
                (None, _) => match prev.filter(|_| reach > 0) {
                    Some(id) => ((before, prev), reach) = (self.messages(agent, id)?, reach - 1),
                    None => break,
                },
            }
        }
        let replies: Vec<&str> =
            [&found.reply_before, &found.reply_after].into_iter().flatten().map(String::as_str).collect();
        found.reply = (!replies.is_empty()).then(|| replies.join("\n\n"));
        Ok((found, result))
    }

    pub fn transcript(&self, id: &str) -> Answer<wire::Transcript> {
        self.catch_up()?;
        let session = self.find_session(id)?;
        let (mut messages, mut rows) = (Vec::new(), HashSet::default());
        let agent = agents::of(&session.agent);
        for chunk in self.index().chunks(&session)? {
            let text = self.objects().blob(self.objects().get(chunk.id)?.rows)?;
            for mut new in text.lines().filter_map(|row| agent.messages(row)) {
                new.retain(|message| message.row.as_ref().is_none_or(|row| !rows.contains(row)));
                rows.extend(new.iter().filter_map(|message| message.row.clone()));
                messages.extend(
                    new.into_iter().filter_map(|message| self.message(&session.agent, message, &chunk.subagent)),
                );
            }
        }
        drop_repeats(&mut messages);
        let mut calls: Vec<&mut wire::Message> =
            messages.iter_mut().filter(|message| message.role == Role::Call).collect();
        let ids: Vec<&str> = calls.iter().map(|call| call.tool_call_id.as_deref().unwrap_or_default()).collect();
        // A fork's copies have their steps in its source. Some agents' ids are unique only within a session.
        let mut steps = self.index().steps_of_calls(&ids, None)?;
        steps.extend(self.index().steps_of_calls(&ids, Some(&session))?);
        for (at, record) in steps {
            calls[at].step = Some(self.objects().get(record)?.cause.to_string());
        }
        Ok(wire::Transcript { agent: session.agent, session: session.id, messages })
    }

    fn message(&self, agent: &str, message: Message, subagent: &Option<String>) -> Option<wire::Message> {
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
            Body::Usage(_) | Body::Context | Body::Continues(_) => return None,
            Body::Prompt { text, .. } if is_typed => plain(Role::User, text),
            Body::Prompt { text, .. } | Body::System(text) | Body::ScriptEnd(text) => plain(Role::System, text),
            Body::Reply(text) => plain(Role::Assistant, text),
            Body::Thinking(text) => plain(Role::Thinking, text),
            Body::Call(input) => wire::Message {
                summary: self.call_summary(agent, &input.tool, &input.arguments),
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
