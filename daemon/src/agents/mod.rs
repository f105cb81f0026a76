//! Each agent's hooks and transcripts, in regent's terms. Nothing else in the daemon names an agent.

mod claude;
mod codex;
mod event;
mod gemini;
mod generic;
pub mod json;
mod opencode;
mod past;
#[cfg(test)]
mod sample;
mod unnamed;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use event::*;
pub use past::*;
pub use unnamed::*;

use crate::attribution::{Intent, patch};
use crate::model::Time;

pub trait Agent: Sync {
    /// Translates a hook's payload. `None` is an event that is understood and of no use.
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload>;

    /// What a call means to do. Its paths are absolute.
    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent;

    /// What a call is aimed at, for a person: its file, command or pattern.
    fn summary(&self, tool: &str, arguments: &Value) -> Option<String>;

    /// The plan that a call puts to the person, if it is such a call.
    fn plan(&self, tool: &str, arguments: &Value) -> Option<String>;

    /// A call's output, from the result in its hook.
    fn output(&self, result: &Value) -> String;

    /// JSON pointers to where a result may hold a copy of a whole file.
    fn file_copies(&self) -> &'static [&'static str];

    /// Whether only the transcript tells how a command ended. One that has had no post hook by the end of its turn
    /// is then still running, and was not refused.
    fn leaves_commands_running(&self) -> bool {
        false
    }

    /// For an agent whose hooks leave a call's id empty: what is equal in the call's two hooks and its transcript.
    fn likeness(&self, _: &CallInput) -> Option<u64> {
        None
    }

    /// The calls in the transcripts that such a hook, which started at `time`, may be of. The likeliest first.
    fn locate(&self, _: &Event, _time: Time, _: &dyn Tails) -> Vec<Located> {
        Vec::new()
    }

    /// The messages in one row of a transcript, whatever came before it. Many rows have none.
    /// None if the row is broken, or of a kind that is not known.
    fn messages(&self, row: &[u8]) -> Option<Vec<Message>>;

    /// When a row of a transcript was written, if it says.
    fn row_time(&self, row: &[u8]) -> Option<Time>;

    /// The conversations of this agent that a file holds, judged by its content.
    fn identify(&self, source: Source) -> Vec<Past>;

    /// A conversation as rows that `messages` reads, one a line. None if the source's own lines are those rows.
    fn convert(&self, _: Source, _: &Past) -> Option<Vec<u8>> {
        None
    }
}

/// Where a call runs.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub cwd: &'a Path,
    /// The user's home, for `~`.
    pub home: Option<&'a Path>,
}

impl Place<'_> {
    fn absolute(&self, path: &str) -> PathBuf {
        match (path.strip_prefix("~/"), self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => self.cwd.join(path),
        }
    }

    fn shell(&self, command: &str) -> Intent {
        Intent::shell(command, self.cwd, self.home)
    }

    /// The edits of a `*** Begin Patch` text.
    fn patch(&self, text: &str) -> Option<Intent> {
        patch::parse(text, |path| Some(self.absolute(path))).map(Intent::Files)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadPayload {
    #[error("{0}")]
    Broken(String),
    #[error("{0}")]
    Unknown(String),
    #[error("a payload of {0} bytes is over the limit of {limit}", limit = regent_protocol::MAX_PAYLOAD_BYTES)]
    Oversized(u64),
}

fn required<T>(value: Option<T>, field: &str) -> Result<T, BadPayload> {
    value.ok_or_else(|| BadPayload::Broken(format!("missing field `{field}`")))
}

pub const AGENTS: &[(&str, &dyn Agent)] = &[
    // One a line.
    (claude::NAME, &claude::Claude),
    (codex::NAME, &codex::Codex),
    (gemini::NAME, &gemini::Gemini),
    (opencode::NAME, &opencode::OpenCode),
    (generic::NAME, &generic::Generic),
];

/// The adapter for a session on record. An agent that has none sent the neutral format, under a name of its own.
pub fn of(name: &str) -> &'static dyn Agent {
    named(name).unwrap_or(&generic::Generic)
}

/// The adapter that a hook asks for.
pub fn named(name: &str) -> Result<&'static dyn Agent, BadPayload> {
    let agent = AGENTS.iter().find(|(known, _)| *known == name).map(|(_, agent)| *agent);
    agent.ok_or_else(|| BadPayload::Unknown(format!("no agent is called {name:.40}")))
}

/// The messages in some rows of a transcript.
pub fn messages(agent: &dyn Agent, rows: &[u8]) -> Vec<Message> {
    rows.split(|byte| *byte == b'\n').filter_map(|row| agent.messages(row)).flatten().collect()
}
