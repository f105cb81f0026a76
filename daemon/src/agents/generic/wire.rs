//! The neutral format's fields, and what is wrong with an event that cannot be recorded. Unknown fields are ignored.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::agents::{AGENTS, MAX_ID, RECEIVED};
use crate::model::{Actor, Outcome, SessionId, Time};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    SessionStart,
    Prompt,
    Thinking,
    Reply,
    System,
    Usage,
    Call,
    Result,
    SubagentStart,
    SubagentEnd,
    TurnEnd,
    SessionEnd,
}

/// What every event has.
pub struct Row {
    pub kind: Type,
    pub actor: Actor,
    pub cwd: PathBuf,
    pub id: Option<String>,
    pub parent: Option<String>,
    pub model: Option<String>,
    time: Option<Timestamp>,
}

/// What a call says that it does. At most one is given.
pub struct Arguments {
    pub writes: Option<Vec<Write>>,
    pub command: Option<String>,
    pub reads: Option<String>,
    pub task: Option<String>,
}

/// A misspelt field here would silently change who owns a line, so it is refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Write {
    pub path: String,
    pub content: Option<String>,
    pub old: Option<String>,
    pub new: Option<String>,
    pub all: Option<bool>,
    pub delete: Option<bool>,
}

pub fn optional<T: DeserializeOwned>(event: &Value, name: &str) -> Result<Option<T>, String> {
    Option::deserialize(&event[name]).map_err(|error| format!("`{name}`: {error}"))
}

pub fn required<T>(value: Option<T>, name: &str) -> Result<T, String> {
    value.ok_or_else(|| format!("`{name}` is missing"))
}

pub fn name(event: &Value, field: &str) -> Result<Option<String>, String> {
    match optional::<String>(event, field)? {
        Some(name) if name.is_empty() || name.len() > MAX_ID || name.contains(char::is_control) => {
            Err(format!("`{field}` must have 1 to {MAX_ID} bytes and no control character"))
        }
        name => Ok(name),
    }
}

pub fn outcome(event: &Value) -> Result<Outcome, String> {
    match optional(event, "outcome")? {
        Some(Outcome::Running) => Err("`outcome` cannot be `running`: a result ends its call".into()),
        outcome => Ok(outcome.unwrap_or(Outcome::Succeeded)),
    }
}

impl Row {
    pub fn read(event: &Value) -> Result<Self, String> {
        if !event.is_object() {
            return Err("an event must be one JSON object".into());
        }
        let kind = required(optional(event, "type")?, "type")?;
        let session = SessionId::new(agent(event)?, required(name(event, "session")?, "session")?);
        let cwd: PathBuf = required(optional(event, "cwd")?, "cwd")?;
        if !cwd.is_absolute() {
            return Err("`cwd` must be an absolute path".into());
        }
        Ok(Self {
            kind,
            actor: Actor { session, subagent: name(event, "subagent")? },
            cwd,
            id: name(event, "id")?,
            parent: name(event, "parent")?,
            model: name(event, "model")?,
            time: optional(event, "time")?.or(optional(event, RECEIVED)?),
        })
    }

    pub fn time(&self) -> Option<Time> {
        self.time.map(Into::into)
    }
}

/// A session's rows are read by the adapter that has its agent's name, so these names are not free.
fn agent(event: &Value) -> Result<String, String> {
    match required(name(event, "agent")?, "agent")? {
        agent if agent.contains('/') => Err("`agent` cannot hold a `/`".into()),
        agent if agent != super::NAME && AGENTS.iter().any(|(known, _)| *known == agent) => {
            Ok(format!("{agent}-{}", super::NAME))
        }
        agent => Ok(agent),
    }
}

impl Arguments {
    /// The fields of a call that are kept as its arguments.
    pub const FIELDS: [&str; 5] = ["input", "writes", "command", "reads", "task"];

    pub fn read(call: &Value) -> Result<Self, String> {
        if Self::FIELDS[1..].iter().filter(|field| !call[**field].is_null()).count() > 1 {
            return Err("a call gives at most one of `writes`, `command`, `reads` and `task`".into());
        }
        let writes: Option<Vec<Write>> = optional(call, "writes")?;
        for Write { path, content, old, new, delete, .. } in writes.iter().flatten() {
            let ways = [content.is_some(), old.is_some(), *delete == Some(true)];
            if path.is_empty() || old.is_some() != new.is_some() || ways.into_iter().filter(|way| *way).count() > 1 {
                return Err("each of `writes` has a `path`, with `content`, or `old` and `new`, or `delete`".into());
            }
        }
        let text = |field| optional(call, field);
        Ok(Self { writes, command: text("command")?, reads: text("reads")?, task: text("task")? })
    }
}
