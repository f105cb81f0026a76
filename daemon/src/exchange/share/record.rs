//! The record of one session, as it is pushed or bundled: see `docs/teams.md`. One that is read has been checked.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use regent_protocol::{ShareLevel, SharedSession, SharedText};
use serde::{Deserialize, Serialize};

use crate::agents::MAX_ID;
use crate::attribution::lines;
use crate::model::{Mark, Passage, Published, RepoPath, StepId, Time, Writing};

pub const MAGIC: &str = "regent-record ";
const FORMAT: u32 = 1;
pub const MAX_BYTES: u64 = 16 << 20;
const MAX_PATH: usize = 4096;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub by: String,
    pub agent: String,
    pub session: String,
    pub level: ShareLevel,
    /// Both are in order of time.
    pub turns: Vec<Turn>,
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub key: String,
    pub time: Time,
    pub prompt: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    #[serde(flatten)]
    pub said: Said,
    pub time: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Said {
    Thinking { text: String },
    Reply { text: String },
    Call { id: String, tool: String },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The start of its id where it was recorded.
    pub key: String,
    pub time: Time,
    /// The key of its turn.
    pub turn: Option<String>,
    pub tool: String,
    pub call: String,
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Subagent>,
    pub head: Option<String>,
    #[serde(serialize_with = "write_passages", deserialize_with = "read_passages")]
    pub passages: Vec<Passage>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    pub kind: Option<String>,
    pub task: Option<String>,
}

/// A passage as it is written.
#[derive(Serialize, Deserialize)]
struct Cutting {
    path: String,
    version: String,
    lines: u32,
    start: u32,
    marks: String,
    added: Vec<(u32, u32)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    again: bool,
}

fn write_passages<S: serde::Serializer>(passages: &[Passage], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(passages.iter().filter_map(|passage| {
        let Published { version, lines, start } = passage.published?;
        Some(Cutting {
            path: percent_encode(passage.path.bytes(), ESCAPED).to_string(),
            version: BASE64_STANDARD.encode(version.0),
            lines,
            start,
            marks: BASE64_STANDARD.encode(Vec::from_iter(passage.marks.iter().flat_map(|mark| mark.0))),
            added: passage.added.iter().map(|range| (range.start, range.end)).collect(),
            again: passage.writing == Writing::Retelling,
        })
    }))
}

fn read_passages<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Passage>, D::Error> {
    let marks = |text: &str| match BASE64_STANDARD.decode(text).ok()?.as_chunks() {
        (marks, []) => Some(Vec::from_iter(marks.iter().copied().map(Mark))),
        _ => None,
    };
    let passage = |Cutting { path, version, lines, start, marks: text, added, again }| {
        let (path, version, marks) =
            (Vec::from_iter(percent_decode_str(&path)), *marks(&version)?.first()?, marks(&text)?);
        let is_inside = path.len() <= MAX_PATH
            && path.split_str("/").all(|name| !matches!(name, b"" | b"." | b"..") && !name.contains(&0));
        let fits =
            added.iter().flat_map(|(start, end)| [*start as usize, *end as usize]).chain([marks.len()]).is_sorted()
                && u64::from(start) + marks.len() as u64 <= u64::from(lines);
        (is_inside && fits).then(|| Passage {
            path: RepoPath::new(path),
            writing: if again { Writing::Retelling } else { Writing::Edit },
            marks,
            added: added.into_iter().map(|(start, end)| start..end).collect(),
            removed: 0,
            published: Some(Published { version, lines, start }),
        })
    };
    let passages = Vec::<Cutting>::deserialize(deserializer)?.into_iter().map(passage).collect::<Option<_>>();
    passages.ok_or_else(|| serde::de::Error::custom("a passage has an impossible path or lines"))
}

/// What a session's record is called. It tells nothing to somebody who does not know the session.
pub fn name(agent: &str, session: &str) -> String {
    blake3::hash(format!("{agent}/{session}").as_bytes()).to_hex()[..24].to_owned()
}

/// Whether it can be an id, or the name of a person, a tool or a model.
pub fn is_name(text: &str) -> bool {
    (1..=MAX_ID).contains(&text.len()) && !text.contains(char::is_control)
}

pub fn too_large() -> String {
    format!("it is larger than {} MB", MAX_BYTES >> 20)
}

impl Record {
    pub fn name(&self) -> String {
        name(&self.agent, &self.session)
    }

    pub fn step(&mut self, id: StepId) -> Option<&mut Step> {
        let key = super::texts::key(id);
        self.steps.iter_mut().find(|step| step.key == key)
    }

    /// The error is a reason to leave it out.
    pub fn encode(&self) -> Result<String, String> {
        let body = serde_json::to_string(self).expect("a record is numbers and strings");
        let text = format!("{MAGIC}{FORMAT} {}\n{body}\n", blake3::hash(body.as_bytes()));
        self.check()?;
        if text.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(text) }
    }

    /// The error is a reason to skip it.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let (header, body) = bytes.split_once_str("\n").map_or((bytes, &[][..]), |(a, b)| (a, b.trim_ascii()));
        let header = lines::key(header).strip_prefix(MAGIC.as_bytes()).ok_or("it is not a record")?.to_str_lossy();
        let (format, checksum) = header.split_once(' ').unwrap_or((&header, ""));
        match format.parse::<u32>() {
            Ok(FORMAT) if checksum == blake3::hash(body).to_hex().as_str() => {}
            Ok(newer) if newer > FORMAT => return Err(format!("it is in format {newer}, which needs a newer regent")),
            _ => return Err("it is damaged: its checksum does not fit".into()),
        }
        let record: Self =
            serde_json::from_slice(body).map_err(|error| format!("it is damaged: {:.200}", error.to_string()))?;
        record.check().map(|()| record)
    }

    fn check(&self) -> Result<(), String> {
        let mut names = vec![&self.by, &self.agent, &self.session];
        for Step { key, tool, call, model, subagent, .. } in &self.steps {
            names.extend([key, tool, call].into_iter().chain(model));
            names.extend(subagent.iter().flat_map(|subagent| subagent.kind.iter().chain([&subagent.id])));
        }
        for Turn { key, messages, .. } in &self.turns {
            names.extend(messages.iter().filter_map(|message| message.subagent.as_ref()).chain([key]));
        }
        // A head is given to git, to which any other text could be an option or an expression.
        let is_commit =
            |head: &String| matches!(head.len(), 40 | 64) && head.bytes().all(|byte| byte.is_ascii_hexdigit());
        let keys = BTreeSet::from_iter(self.steps.iter().map(|step| &step.key));
        let is_sound = names.into_iter().all(|name| is_name(name))
            && !self.agent.contains('/')
            && self.steps.iter().filter_map(|step| step.head.as_ref()).all(is_commit)
            && keys.len() == self.steps.len();
        if is_sound { Ok(()) } else { Err("it has an impossible id or name".into()) }
    }

    /// Every text, with its kind.
    pub fn texts(&mut self) -> Vec<(&'static str, &mut String)> {
        let mut texts = Vec::new();
        for Turn { prompt, messages, .. } in &mut self.turns {
            texts.extend(prompt.iter_mut().map(|prompt| ("prompt", prompt)));
            texts.extend(messages.iter_mut().filter_map(|message| message.said.text()));
        }
        let subagents = self.steps.iter_mut().filter_map(|step| step.subagent.as_mut());
        texts.extend(subagents.filter_map(|subagent| Some(("task", subagent.task.as_mut()?))));
        texts
    }

    /// With `is_whole`, all that it holds.
    pub fn describe(mut self, is_whole: bool) -> SharedSession {
        let record = is_whole.then(|| serde_json::to_value(&self).unwrap_or_default());
        let text = |(kind, text): (&str, &mut String)| SharedText { kind: kind.into(), text: std::mem::take(text) };
        let mut texts = if is_whole { Vec::from_iter(self.texts().into_iter().map(text)) } else { Vec::new() };
        texts.dedup_by(|a, b| a.kind == "task" && a.text == b.text);
        let passages = || self.steps.iter().flat_map(|step| &step.passages);
        SharedSession {
            steps: self.steps.len() as u64,
            lines: passages()
                .filter(|passage| passage.writing != Writing::Retelling)
                .map(|passage| passage.added_lines().count() as u64)
                .sum(),
            files: BTreeSet::from_iter(passages().map(|passage| passage.path.to_string())).into_iter().collect(),
            session: self.session,
            agent: self.agent,
            texts,
            record,
        }
    }
}

impl Said {
    pub fn text(&mut self) -> Option<(&'static str, &mut String)> {
        match self {
            Self::Thinking { text } => Some(("thinking", text)),
            Self::Reply { text } => Some(("reply", text)),
            Self::Call { .. } => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn sealed(pointer: &str, value: Value) -> Vec<u8> {
        let passage = json!({
            "path": "src/caf%C3%A9.rs", "version": "AAAAAAAAAAA=", "lines": 9, "start": 8, "marks": "AAAAAAAAAAA=",
            "added": [[0, 1]],
        });
        let step = json!({"key": "1", "time": "2026-01-01T00:00:00Z", "tool": "Edit", "call": "c", "head": null, "passages": [passage]});
        let mut record =
            json!({"by": "Ann", "agent": "claude", "session": "s", "level": "lines", "turns": [], "steps": [step]});
        *record.pointer_mut(pointer).unwrap() = value;
        format!("{MAGIC}1 {}\n{record}\n", blake3::hash(record.to_string().as_bytes())).into()
    }

    #[test]
    fn a_record_comes_back_as_it_was_written() {
        let record = Record::decode(&sealed("/by", json!("Bo"))).unwrap();
        assert_eq!(record.steps[0].passages[0].path.to_string(), "src/café.rs");
        let saved = format!("\u{feff}{}", record.encode().unwrap().replace('\n', "\r\n"));
        assert!(Record::decode(saved.trim_end().as_bytes()).unwrap() == record);
    }

    #[test]
    fn impossible_paths_lines_and_ids_are_refused_under_a_good_checksum() {
        let cases = [
            ("/steps/0/passages/0/path", json!("../outside")),
            ("/steps/0/passages/0/path", json!("/etc/passwd")),
            ("/steps/0/passages/0/added", json!([[0, 4_000_000_000u32]])),
            ("/steps/0/passages/0/start", json!(9)),
            ("/steps/0/passages/0/marks", json!("AAAA")),
            ("/steps/0/head", json!("--output=file")),
            ("/agent", json!("claude/other")),
            ("/by", json!("\u{1b}[2J")),
            ("/session", json!("s".repeat(1000))),
        ];
        for (pointer, value) in cases {
            assert!(Record::decode(&sealed(pointer, value.clone())).is_err(), "{pointer}: {value}");
        }
    }
}
