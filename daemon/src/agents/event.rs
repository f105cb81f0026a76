//! What every agent's hooks and transcripts are translated to.

use std::path::PathBuf;

use serde_json::Value;

use crate::model::{Actor, Outcome, Time};

#[derive(Debug)]
pub struct Event {
    pub actor: Actor,
    pub subagent_kind: Option<String>,
    pub cwd: PathBuf,
    /// The agent's id for the latest prompt.
    pub turn: Option<String>,
    pub model: Option<String>,
    /// The actor's own transcript.
    pub transcript: Option<PathBuf>,
    pub kind: EventKind,
}

#[derive(Debug)]
pub enum EventKind {
    SessionStart {
        forked: bool,
    },
    Prompt(String),
    /// Nobody typed it: the background work of this call has ended.
    Notification {
        call: Option<String>,
    },
    CallStart(CallInput),
    /// The person is being asked to allow an open call.
    Permission {
        tool: String,
        arguments: Value,
    },
    CallEnd(CallInput, CallResult),
    SubagentStart,
    SubagentEnd,
    TurnEnd {
        error: Option<String>,
    },
    /// The transcript is about to be compacted, and might be rewritten.
    Compacting,
    SessionEnd,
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

#[derive(Clone, Debug)]
pub struct Message {
    /// The row's own id. A rewritten transcript repeats rows.
    pub row: Option<String>,
    pub time: Option<Time>,
    pub cwd: Option<PathBuf>,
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
    Call(CallInput),
    Result {
        call: String,
        text: String,
        outcome: Outcome,
    },
    System(String),
}
