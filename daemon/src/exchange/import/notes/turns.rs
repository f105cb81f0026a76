//! Which prompt a line was written for, from the messages that older notes embed.

use std::borrow::Cow;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agents::git_ai;
use crate::attribution::lines;
use crate::attribution::passages::mark;
use crate::model::{Mark, RepoPath, Time};

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow, default, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    timestamp: Option<&'a RawValue>,
}

pub struct Prompt {
    pub text: String,
    pub time: Option<Time>,
}

struct Call<'a> {
    /// The position of its prompt. None if that is not in the note.
    turn: Option<usize>,
    writes: bool,
    input: &'a str,
}

#[derive(Default)]
pub struct Turns<'a> {
    pub prompts: Vec<Prompt>,
    calls: Vec<Call<'a>>,
}

/// The prompts that one file's lines may be for.
pub struct Choice<'a> {
    calls: Vec<&'a Call<'a>>,
    /// For a line whose text no call states.
    pub likeliest: Option<usize>,
}

impl<'a> Turns<'a> {
    pub fn read(agent: &str, messages: &'a RawValue) -> Self {
        let messages: Vec<Message> = serde_json::from_str(messages.get()).unwrap_or_default();
        let (mut waiting, mut answers) = (0, HashSet::default());
        for (at, message) in messages.iter().enumerate() {
            waiting = match &*message.kind {
                "tool_use" => waiting + 1,
                "user" if waiting > 0 && answers.insert(at) => waiting - 1,
                _ => 0,
            };
        }
        // A person speaks right after a few calls. What follows nearly all of them is their results.
        let calls = messages.iter().filter(|message| message.kind == "tool_use").count();
        let has_results = git_ai::may_list_results(agent) && answers.len() * 5 > calls * 4;

        let (mut turns, mut follows_command) = (Self::default(), false);
        for (at, Message { kind, text, name, input, timestamp }) in messages.into_iter().enumerate() {
            let is_expansion = std::mem::take(&mut follows_command);
            if kind == "tool_use" {
                let (turn, input) = (turns.prompts.len().checked_sub(1), input.map_or("", RawValue::get));
                turns.calls.push(Call { turn, writes: git_ai::writes(&name), input });
            } else if kind == "user" && !(has_results && answers.contains(&at)) {
                let said: String = text.and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_default();
                let Some(text) = git_ai::typed(&said).filter(|_| !is_expansion) else { continue };
                // The message after a slash command is what that stands for.
                follows_command = text != said;
                let time = timestamp.and_then(|time| serde_json::from_str(time.get()).ok());
                turns.prompts.push(Prompt { text, time });
            }
        }
        turns
    }

    pub fn of_file(&self, path: &RepoPath) -> Choice<'_> {
        let endings = [path.to_string(), path.to_string().replace('/', "\\\\")];
        let names_it = |call: &&Call| endings.iter().any(|ending| names(call.input, ending));
        let mut calls = Vec::from_iter(self.calls.iter().filter(|call| call.writes).filter(names_it));
        if calls.is_empty() {
            // A command may have written it. Where several prompts led to such, or none did, nothing tells.
            let mut turns = self.calls.iter().filter(names_it).map(|call| call.turn);
            let only = turns.next().filter(|first| turns.all(|turn| turn == *first)).flatten();
            let opening = (self.prompts.len() == 1 || self.calls.is_empty() && !self.prompts.is_empty()).then_some(0);
            return Choice { calls, likeliest: only.or(opening) };
        }
        let likeliest = calls.last().and_then(|call| call.turn);
        if calls.iter().all(|call| call.turn == likeliest) {
            calls.clear();
        }
        Choice { calls, likeliest }
    }
}

/// Whether a call's JSON has a path that ends so.
fn names(input: &str, ending: &str) -> bool {
    let is_name = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte));
    let input = input.as_bytes();
    input.find_iter(ending).any(|at| !is_name(input[..at].last()) && !is_name(input.get(at + ending.len())))
}

impl Choice<'_> {
    /// For each line that a call states as new, the last prompt for which one did.
    pub fn stated(&self) -> HashMap<Mark, Option<usize>> {
        let mut turns = HashMap::default();
        for call in &self.calls {
            let (mut new, mut old) = Default::default();
            collect(&serde_json::from_str(call.input).unwrap_or_default(), &mut new, &mut old);
            turns.extend(new.difference(&old).map(|line| (*line, call.turn)));
        }
        turns
    }
}

fn collect(input: &Value, new: &mut HashSet<Mark>, old: &mut HashSet<Mark>) {
    match input {
        Value::Object(fields) => {
            for (name, value) in fields {
                if name.starts_with("old") { collect(value, old, new) } else { collect(value, new, old) }
            }
        }
        Value::Array(values) => values.iter().for_each(|value| collect(value, new, old)),
        Value::String(text) => {
            let is_patch = text.starts_with("*** Begin Patch");
            let added = text.lines().filter_map(|line| if is_patch { line.strip_prefix('+') } else { Some(line) });
            new.extend(added.map(str::as_bytes).filter(|line| !lines::is_trivial(line)).map(mark));
        }
        _ => {}
    }
}
