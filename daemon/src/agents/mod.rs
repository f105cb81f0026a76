//! Each agent's hooks and transcripts, in regent's terms. Nothing else in the daemon names an agent.

mod blocks;
mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod event;
mod forking;
mod gemini;
mod generic;
pub mod git_ai;
pub mod json;
mod opencode;
mod past;
mod pi;
mod reach;
#[cfg(test)]
mod sample;
mod unnamed;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use event::*;
pub use forking::{Copied, Cut, Forking, Unresumable};
pub use past::*;
pub use reach::{named_files, uses_network};
pub use unnamed::*;

use crate::attribution::{Intent, patch};
use crate::model::{SessionId, Time};

pub trait Agent: Sync {
    /// Translates a hook's payload. `None` is an event that is understood and of no use.
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload>;

    /// For an agent that runs the hooks in Claude Code's settings as well as its own: how its payloads are known.
    fn signature(&self) -> Option<fn(payload: &str) -> bool> {
        None
    }

    /// Whether a hook always says that the agent quits. If not, an idle process that is gone has not died.
    fn announces_its_end(&self) -> bool {
        true
    }

    /// What a call means to do. Its paths are absolute.
    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent;

    /// What a call is aimed at, for a person: its file, command or pattern.
    fn summary(&self, tool: &str, arguments: &Value) -> Option<String>;

    /// The plan that a call puts to the person, if it is such a call. Some agents give plans as replies or files.
    fn plan(&self, _tool: &str, _arguments: &Value) -> Option<String> {
        None
    }

    /// A call's output, from the result in its hook.
    fn output(&self, result: &Value) -> String;

    /// JSON pointers to where a result may hold a copy of a whole file.
    fn file_copies(&self) -> &'static [&'static str] {
        &[]
    }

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
    fn row_time(&self, row: &[u8]) -> Option<Time> {
        json::timestamp(row)
    }

    /// For a transcript that is one document, written anew as it grows: how it is made into rows.
    fn document(&self) -> Option<ToRows> {
        None
    }

    /// Whether its subagents write to their session's transcript, having none of their own.
    fn shares_transcript(&self) -> bool {
        false
    }

    /// Whether its transcripts lack the ids that its hooks give, so that an import cannot tell which calls are new.
    fn hides_call_ids(&self) -> bool {
        false
    }

    /// Whether a [`Usage`] is told from others only within one conversation and its copies.
    fn hides_response_ids(&self) -> bool {
        false
    }

    /// The conversations of this agent that a file holds, judged by its content.
    fn identify(&self, source: Source) -> Vec<Past>;

    /// A new session that holds the conversation so far, in the form that the agent resumes from.
    fn fork(&self, _: &Forking) -> Result<Copied, Unresumable> {
        Err(Unresumable::Never)
    }

    /// A conversation as rows that `messages` reads, one a line. None if the source's own lines are those rows.
    fn convert(&self, _: Source, _: &Past) -> Option<Vec<u8>> {
        None
    }
}

/// Gives a document's rows, one a line. None if it is not whole.
pub type ToRows = fn(document: &[u8]) -> Option<Vec<u8>>;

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
    (cursor::NAME, &cursor::Cursor),
    (cline::NAME, &cline::Cline),
    (copilot::NAME, &copilot::Copilot),
    (pi::NAME, &pi::Pi),
    (generic::NAME, &generic::Generic),
];

/// The adapter for a session on record. An agent that has none sent the neutral format, under a name of its own.
pub fn of(name: &str) -> &'static dyn Agent {
    named(name).unwrap_or(&generic::Generic)
}

/// The adapter that reads a session's rows and arguments. Those of a pulled one are neutral, whatever its agent.
pub fn of_session(session: &SessionId) -> &'static dyn Agent {
    if session.shared.is_some() { &generic::Generic } else { of(&session.agent) }
}

/// The agent that ran a hook of the `named` one, if it was another.
pub fn borrower(named: &str, payload: &str) -> Option<&'static str> {
    let mut candidates = AGENTS.iter().filter(|_| named == claude::NAME);
    candidates.find(|(_, agent)| agent.signature().is_some_and(|is_its| is_its(payload))).map(|(name, _)| *name)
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
