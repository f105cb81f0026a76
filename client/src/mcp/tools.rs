//! What each tool takes, asks of the daemon, and answers. The doc comments on fields are what a model reads.

use std::collections::HashSet;

use regent_protocol::{self as wire, BlameQuery, Hits, LineRange, Lookup, Role, SearchQuery, TextRole, WhyQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::reply::{Reply, who};
use crate::error::{Error, Result};
use crate::view::short;

const HITS: u32 = 8;
const MESSAGES: usize = 30;
/// How many messages before a step its page starts.
const LEAD_IN: usize = 3;

/// Some models give null for an argument that they leave out.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> std::result::Result<T, D::Error> {
    Option::<T>::deserialize(from).map(Option::unwrap_or_default)
}

#[derive(Deserialize, JsonSchema)]
pub struct Why {
    /// The file, absolute or from the project's root.
    path: String,
    /// The line's number in the file as it is now, from 1.
    line: u32,
}

pub fn why(reply: &mut Reply, Why { path, line }: Why) -> Result<()> {
    let path = reply.project.path(&path)?;
    let why: wire::Why = reply.project.ask("why", &WhyQuery { path, line, ..WhyQuery::default() })?;
    reply.say(&format!("{}:{}", why.path, why.line));
    reply.quote(&why.text, 300)?;
    reply.say(&format!("Origin: {}", who(&why.cause, why.commit.as_ref())));
    reply.candidates(&why.cause, 500)?;
    let commit = why.commit.as_ref().map(|commit| format!("{}: {}", commit.author, commit.summary));
    let task = why.cause.subagent.as_ref().and_then(|subagent| subagent.task.clone());
    let wire::Conversation { answers, thinking, reply: said, .. } = why.conversation;
    let sections = [
        ("Commit", commit, 300),
        ("The message that the prompt answers", answers, 800),
        ("Prompt", why.cause.prompt, 1500),
        ("The subagent's task", task, 500),
        ("Thinking", thinking, 800),
        ("Reply", said, 800),
    ];
    sections.iter().try_for_each(|(label, text, most)| reply.section(label, text.as_deref(), *most))?;
    let earlier = why.history.iter().skip_while(|version| version.cause.step != why.cause.step).skip(1);
    for version in earlier.take(3) {
        reply.say(&format!("Earlier, by {}:", who(&version.cause, None)));
        reply.quote(&version.text, 200)?;
        reply.section("For the prompt", version.cause.prompt.as_deref(), 200)?;
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
pub struct Blame {
    /// The file, absolute or from the project's root.
    path: String,
    /// The first line, from 1. By default the file's start.
    #[serde(default, deserialize_with = "or_default")]
    first: u32,
    /// The last line. By default the file's end.
    #[serde(default, deserialize_with = "or_default")]
    last: u32,
}

pub fn blame(reply: &mut Reply, Blame { path, first, last }: Blame) -> Result<()> {
    if last != 0 && last < first {
        return Err(Error::usage("`last` is before `first`", "swap them"));
    }
    let range = LineRange { first: first.max(1), last: Some(last).filter(|last| *last > 0) };
    let ranges = Vec::from_iter((first > 1 || last > 0).then_some(range));
    let query = BlameQuery { path: reply.project.path(&path)?, ranges, exact: Some(false), ..BlameQuery::default() };
    let blame: wire::Blame = reply.project.ask("blame", &query)?;
    reply.say(&format!(
        "{}: {}",
        blame.path,
        if blame.runs.is_empty() { "no lines" } else { "each range, with its first line" }
    ));
    let mut told = HashSet::new();
    for run in &blame.runs {
        reply.gap();
        if reply.is_full() {
            reply.say(&format!("There is more: call again with first={}.", run.line));
            break;
        }
        let (cause, commit) = (&blame.causes[run.cause], run.commit.map(|at| &blame.commits[at]));
        reply.say(&format!("Lines {}-{}: {}", run.line, run.line + run.lines - 1, who(cause, commit)));
        reply.quote(run.text.iter().map(|line| line.trim()).find(|line| !line.is_empty()).unwrap_or_default(), 100)?;
        reply.candidates(cause, 200)?;
        match &cause.prompt {
            Some(prompt) if !told.insert((&cause.session, prompt)) => {
                // Half a secret would not be known for one.
                let words = Vec::from_iter(reply.project.mask(prompt)?.split_whitespace().take(6)).join(" ");
                reply.section("Prompt, as above", Some(&words), 200)?
            }
            prompt => reply.section("Prompt", prompt.as_deref(), 200)?,
        }
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Words, identifiers or an error message. Nothing in it is syntax.
    text: String,
    /// Only one kind of text: prompt, task, reply, thinking, command, code or error.
    #[serde(default, deserialize_with = "or_default")]
    role: String,
    /// Only what concerns this file or folder.
    #[serde(default, deserialize_with = "or_default")]
    path: String,
    /// Only this session.
    #[serde(default, deserialize_with = "or_default")]
    session: String,
    /// How many hits to pass over.
    #[serde(default, deserialize_with = "or_default")]
    offset: u32,
}

pub fn search(reply: &mut Reply, Search { text, role, path, session, offset }: Search) -> Result<()> {
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let role = given(role).map(|role| serde_json::from_value::<TextRole>(role.into())).transpose();
    let roles =
        Vec::from_iter(role.map_err(|error| Error::usage(error.to_string(), "correct `role`, or leave it out"))?);
    let path = given(path).map(|path| reply.project.path(&path)).transpose()?;
    let only = wire::Filter { session: given(session), ..wire::Filter::default() };
    hits(reply, "search", SearchQuery { text, roles, path, only, offset, ..SearchQuery::default() })
}

#[derive(Deserialize, JsonSchema)]
pub struct Find {
    /// A line or a few lines of code. White space does not matter.
    code: String,
    /// How many hits to pass over.
    #[serde(default, deserialize_with = "or_default")]
    offset: u32,
}

pub fn find(reply: &mut Reply, Find { code, offset }: Find) -> Result<()> {
    hits(reply, "find", SearchQuery { text: code, offset, ..SearchQuery::default() })
}

fn hits(reply: &mut Reply, method: &'static str, query: SearchQuery) -> Result<()> {
    let query = SearchQuery { cwd: reply.project.cwd(), limit: HITS, ..query };
    let Hits { hits, more, .. } = reply.project.ask(method, &query)?;
    if hits.is_empty() {
        reply.say("Nothing was found.");
    }
    for (number, hit) in (u64::from(query.offset) + 1..).zip(&hits) {
        let role = serde_json::to_value(hit.role).unwrap_or_default();
        let line = hit.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = hit.path.as_ref().map(|path| format!(" in {path}{line}")).unwrap_or_default();
        reply.say(&format!("{number}. {}{place}: {}", role.as_str().unwrap_or_default(), who(&hit.cause, None)));
        reply.quote(&hit.text, 400)?;
        reply.section("For the prompt", hit.cause.prompt.as_deref().filter(|_| hit.role != TextRole::Prompt), 200)?;
        reply.candidates(&hit.cause, 200)?;
        reply.gap();
    }
    if more {
        reply.say(&format!("There is more: call again with offset={}.", query.offset.saturating_add(HITS)));
    }
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
pub struct Transcript {
    /// A session or a step, as the other tools name them.
    id: String,
    /// The number of the first message, from 1.
    #[serde(default, deserialize_with = "or_default")]
    from: usize,
    /// Give only the message `from`, at length, starting at this character, from 1.
    #[serde(default, deserialize_with = "or_default")]
    character: usize,
}

pub fn transcript(reply: &mut Reply, Transcript { id, from, character }: Transcript) -> Result<()> {
    const AT_LENGTH: usize = 6000;
    let query = Lookup { cwd: reply.project.cwd(), id: id.clone() };
    let wire::Transcript { agent, session, messages, .. } = reply.project.ask("transcript", &query)?;
    let is_it = |message: &wire::Message| {
        !session.starts_with(&id) && message.step.as_ref().is_some_and(|step| step.starts_with(&id))
    };
    let start =
        from.checked_sub(1).or_else(|| Some(messages.iter().position(is_it)?.saturating_sub(LEAD_IN))).unwrap_or(0);
    reply.say(&format!("Session {} of {agent} has {} messages.", short(&session), messages.len()));
    for (at, message) in messages.iter().enumerate().skip(start) {
        reply.gap();
        if reply.is_full() || at == start + MESSAGES {
            reply.say(&format!("There is more: call again with from={}.", at + 1));
            break;
        }
        let (name, most) = match message.role {
            Role::User => ("person", 1500),
            Role::Assistant => ("agent", 1000),
            Role::Thinking => ("thinking", 500),
            Role::Call => ("call", 300),
            Role::Result => ("result", 300),
            Role::System => ("notice", 300),
        };
        let failed = message
            .outcome
            .filter(|outcome| *outcome != wire::Outcome::Succeeded)
            .map(|it| format!("{it:?}").to_lowercase());
        let step = message.step.as_deref().map(|step| format!("step {}", short(step)));
        let subagent = message.subagent.as_deref().map(|id| format!("in subagent {}", short(id)));
        let facts = [Some(name.into()), message.tool.clone(), failed, step, subagent];
        reply.say(&format!("{}. {}", at + 1, Vec::from_iter(facts.into_iter().flatten()).join(", ")));
        if let Some(skipped) = character.checked_sub(1) {
            if reply.quote_from(&message.text, skipped, AT_LENGTH)? > 0 {
                reply.say(&format!(
                    "There is more: call again with from={} and character={}.",
                    at + 1,
                    character + AT_LENGTH
                ));
            }
            break;
        }
        reply.quote(&message.text, most)?;
    }
    Ok(())
}
