//! What every agent's hooks and transcripts are translated to.

use std::path::PathBuf;

use serde_json::Value;

use super::BadPayload;
use crate::attribution::Declaration;
use crate::model::{Actor, Outcome, Time};

/// Its value is an RFC 3339 time.
pub const RECEIVED: &str = "received";

/// Ids end up in names and keys, not in Blobs.
pub const MAX_ID: usize = 256;

#[derive(Debug)]
pub struct Event {
    pub actor: Actor,
    pub subagent_kind: Option<String>,
    pub cwd: PathBuf,
    /// The agent's id for the latest prompt. Where only the transcript tells of prompts, the id of the event's call.
    pub turn: Option<String>,
    pub model: Option<String>,
    /// The actor's own transcript. It may start with `~/`.
    pub transcript: Option<PathBuf>,
    /// New rows of the actor's transcript, from an agent that keeps no file to follow. They are recorded before the
    /// event is acted on. Each object gets the time of its hook under [`RECEIVED`], for a row with none of its own.
    pub rows: Vec<Value>,
    pub kind: EventKind,
}

impl Event {
    /// Refuses ids and folders that no agent sends.
    pub fn checked(mut self) -> Result<Self, BadPayload> {
        let call = self.kind.call().into_iter().flat_map(|call| [&call.id, &call.tool]);
        let names = [&self.turn, &self.actor.subagent, &self.subagent_kind].into_iter().flatten();
        if names.chain(call).chain([&self.actor.session.id]).any(|id| id.len() > MAX_ID) {
            return Err(BadPayload::Broken(format!("an id is longer than {MAX_ID} bytes")));
        }
        if self.actor.session.id.is_empty() || !self.cwd.is_absolute() {
            return Err(BadPayload::Broken("`session_id` is empty or `cwd` is not absolute".into()));
        }
        self.model.take_if(|model| model.len() > MAX_ID);
        Ok(self)
    }
}

#[derive(Debug)]
pub enum EventKind {
    SessionStart {
        forked: bool,
    },
    Prompt(String),
    /// Nobody typed it: the background work of a call has ended. It is named by its id, or by words of its output.
    Notification {
        call: Option<String>,
    },
    CallStart(CallInput),
    /// The person is being asked to allow an open call.
    Permission {
        /// Empty if only the arguments tell which call is meant.
        tool: String,
        arguments: Value,
    },
    CallEnd(CallInput, CallResult),
    SubagentStart,
    /// The same, from an agent that says which call started it.
    SubagentOf {
        call: String,
    },
    SubagentEnd,
    TurnEnd {
        error: Option<String>,
    },
    /// The person has stopped the turn.
    Interrupted,
    /// The transcript is about to be compacted, and might be rewritten.
    Compacting,
    SessionEnd,
    /// Nothing but the event's rows. It runs no barrier, and revives no session that has ended.
    Rows,
}

impl EventKind {
    pub fn call(&self) -> Option<&CallInput> {
        match self {
            Self::CallStart(call) | Self::CallEnd(call, _) => Some(call),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct CallInput {
    pub id: String,
    pub tool: String,
    pub arguments: Value,
}

#[derive(Debug)]
pub struct CallResult {
    pub outcome: Outcome,
    pub value: Value,
    pub duration_ms: Option<u32>,
    /// The file as the call found it.
    pub original: Option<String>,
    /// The arguments as the tool really applied them, where it adjusts them.
    pub applied: Option<Value>,
    /// The person changed the call's text before allowing it, so only the text first proposed is the agent's.
    pub edited_by_person: bool,
    /// The subagent that the call started.
    pub subagent: Option<String>,
}

impl CallResult {
    /// A result that tells nothing more.
    pub fn new(outcome: Outcome, value: Value) -> Self {
        Self {
            outcome,
            value,
            duration_ms: None,
            original: None,
            applied: None,
            edited_by_person: false,
            subagent: None,
        }
    }
}

/// The outcome of a call that ran to its end.
pub fn ended(well: bool) -> Outcome {
    if well { Outcome::Succeeded } else { Outcome::Failed }
}

#[derive(Clone, Debug)]
pub struct Message {
    /// The row's own id. A rewritten transcript repeats rows.
    pub row: Option<String>,
    pub time: Option<Time>,
    /// These two hold for the messages after it too, until one says otherwise.
    pub cwd: Option<PathBuf>,
    pub model: Option<String>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// What a person typed or, first in a subagent's transcript, its task.
    Prompt {
        text: String,
        turn: Option<String>,
    },
    Reply(String),
    Thinking(String),
    /// A call, or its result, may be repeated under the same id. The last is the fullest.
    Call(CallInput),
    Result {
        call: String,
        text: String,
        outcome: Outcome,
        /// What the agent says was changed in each file, where that tells more than the call's input does.
        /// A file's whole text before and after is one replacement, and a new file replaces the empty text.
        changes: Vec<(PathBuf, Declaration)>,
        /// The subagent that the call started.
        subagent: Option<String>,
    },
    System(String),
    /// The output of a script through which the model made calls. Nothing waits for those any longer, and if
    /// the script failed they may never have started.
    ScriptEnd(String, Outcome),
    /// The session is a fork of this one, and has no copy of its rows.
    Continues(String),
    /// The person has allowed this call.
    Allowed(String),
    /// The person has stopped the turn, and no hook or result will say so.
    Stopped,
    Usage(Usage),
    /// The row only gives the folder or the model.
    Context,
    /// A subagent's message, in its parent's transcript. `launch` is the id of the call that started it.
    Aside {
        subagent: String,
        launch: Option<String>,
        body: Box<Body>,
    },
}

impl Body {
    /// The call that it makes, a subagent's included.
    pub fn call(&self) -> Option<&CallInput> {
        match self {
            Self::Call(input) => Some(input),
            Self::Aside { body, .. } => body.call(),
            _ => None,
        }
    }
}

/// The tokens of one response of the model.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The same in each row that repeats or copies it. Of those, the one with the most output counts.
    pub response: String,
    /// Less what was read from a cache or written to one.
    pub input: u64,
    /// Thinking included.
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The row was written before the response had ended, so `output` may be far too low.
    pub is_partial: bool,
}
