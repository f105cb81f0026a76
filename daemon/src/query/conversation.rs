//! What was said around one call.

use foldhash::HashSet;
use regent_protocol::Conversation;

use super::Query;
use crate::agents::{self, Agent, Body, Message};
use crate::model::{Actor, Call, StepId, TranscriptId};
use crate::store::Result;

/// How many Transcript objects are read on each side of a call.
const REACH: u32 = 256;

/// Words with which a prompt accepts or picks something that the agent put forward.
const ASSENT: &str = "yes yeah yep yup y ok okay k sure go do proceed continue lgtm sounds looks agreed approved correct \
    right great good perfect both all option that this it please implement apply no nope";

fn words(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether a prompt is short enough to need the message before it.
pub(super) fn may_lean(prompt: &str) -> bool {
    words(prompt).nth(16).is_none()
}

/// Whether a prompt means little without the message before it.
fn leans_on(prompt: &str, message: &str) -> bool {
    let words: Vec<String> = words(prompt).map(str::to_lowercase).collect();
    let assents =
        |word: &String| word.parse::<u8>().is_ok() || ASSENT.split_ascii_whitespace().any(|assent| assent == word);
    let is_bare = prompt.chars().count() <= 12 || words.len() <= 6 && words.last().is_some_and(assents);
    may_lean(prompt)
        && (is_bare
            || words.first().is_some_and(|word| word != "please" && assents(word))
            || message.trim_end().ends_with(['?', '？']))
}

impl Query<'_> {
    /// One chunk's messages. With `aside`, only those of that subagent in its parent's transcript.
    pub(super) fn messages(
        &self,
        agent: &dyn Agent,
        id: TranscriptId,
        aside: Option<&str>,
    ) -> Result<(Vec<Message>, Option<TranscriptId>)> {
        let transcript = self.objects().get(id)?;
        let own = |message: Message| match (message.body, aside) {
            (Body::Aside { subagent, body, .. }, Some(aside)) => {
                (subagent == aside).then_some(Message { body: *body, ..message })
            }
            (body, _) => aside.is_none().then_some(Message { body, ..message }),
        };
        let messages = agents::messages(agent, &self.objects().blob(transcript.rows)?);
        Ok((messages.into_iter().filter_map(own).collect(), transcript.prev))
    }

    /// The chunks from the one that makes the call on, and its subagent if they are that one's parent's.
    pub(super) fn chunks_from<'c>(&self, call: &'c Call, own_id: &str) -> Result<(Vec<TranscriptId>, Option<&'c str>)> {
        let subagent = call.subagent.as_ref().map(|subagent| subagent.id.as_str());
        let chunks = |subagent: Option<&str>| {
            let actor = Actor { session: call.session.clone(), subagent: subagent.map(String::from) };
            self.index().chunks_from_call(&actor, own_id, REACH)
        };
        match chunks(subagent)? {
            none if none.is_empty() && subagent.is_some() => Ok((chunks(None)?, subagent)),
            own => Ok((own, None)),
        }
    }

    /// Also the call's result, as the model read it.
    pub(super) fn conversation(&self, step: StepId, call: &Call) -> Result<(Conversation, Option<String>)> {
        let (mut found, mut result) = (Conversation::default(), None);
        let own_id = self.call_id(step, call)?;
        let (chunks, aside) = self.chunks_from(call, &own_id)?;
        let (agent, Some((first, later))) = (agents::of_session(&call.session), chunks.split_first()) else {
            return Ok((found, result));
        };
        let (mut before, mut prev) = self.messages(agent, *first, aside)?;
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
                    Some(id) => after = self.messages(agent, *id, aside)?.0.into_iter(),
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
                    Some(id) => ((before, prev), reach) = (self.messages(agent, id, aside)?, reach - 1),
                    None => break,
                },
            }
        }
        let replies: Vec<&str> =
            [&found.reply_before, &found.reply_after].into_iter().flatten().map(String::as_str).collect();
        found.reply = (!replies.is_empty()).then(|| replies.join("\n\n"));
        Ok((found, result))
    }
}
