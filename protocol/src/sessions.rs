//! Sessions and their conversations.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Outcome;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SessionsQuery {
    pub cwd: crate::OsPath,
    /// The most sessions to return; 0 for all.
    #[serde(default)]
    pub limit: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sessions {
    /// The most recently active first.
    pub sessions: Vec<Session>,
    /// How many there are, whatever the limit.
    pub total: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    pub session: String,
    pub agent: String,
    /// For a pulled session: the name that its record gives for who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_by: Option<String>,
    pub status: SessionStatus,
    pub steps: u64,
    pub model: Option<String>,
    /// The start of its first prompt.
    pub prompt: Option<String>,
    pub started: Timestamp,
    pub updated: Timestamp,
    pub forked_from: Option<String>,
    /// The step that its next one will follow: its last, unless it was rewound.
    #[serde(default)]
    pub head: Option<String>,
    /// Why it was terminated.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SessionStatus {
    Active,
    Completed,
    Terminated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Transcript {
    pub agent: String,
    pub session: String,
    /// The session's messages, then each subagent's.
    pub messages: Vec<Message>,
    /// For each model, with each response counted once. Empty if the agent does not say.
    #[serde(default)]
    pub tokens: Vec<Tokens>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tokens {
    pub model: Option<String>,
    /// Less what was read from a cache or written to one.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The responses that the agent logged only before they had ended. With any, `output` is a lower bound.
    #[serde(default)]
    pub partial: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Message {
    pub role: Role,
    /// For a call, its input as JSON.
    pub text: String,
    pub time: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// For a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For a call that was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// For a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What a person typed.
    User,
    Assistant,
    Thinking,
    Call,
    Result,
    /// What nobody typed: a compaction, a notification, a subagent's task.
    System,
}
