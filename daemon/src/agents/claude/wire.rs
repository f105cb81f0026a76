//! Claude Code's payloads and transcript rows. Unknown fields are ignored, and few are required.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agents::json::Count;

#[derive(Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    pub session_id: String,
    pub cwd: PathBuf,
    pub transcript_path: Option<PathBuf>,
    pub prompt_id: Option<String>,
    #[serde(default)]
    pub model: Value,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub source: Option<String>,
    pub prompt: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
    #[serde(default)]
    pub error: Value,
    pub error_details: Option<String>,
    pub is_interrupt: Option<bool>,
    pub duration_ms: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub uuid: Option<String>,
    pub timestamp: Option<Timestamp>,
    pub cwd: Option<PathBuf>,
    pub message: Option<RowMessage>,
    pub attachment: Option<Attachment>,
    pub prompt_id: Option<String>,
    pub turn_prompt_id: Option<String>,
    pub prompt_source: Option<String>,
    pub row_source: Option<String>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub tool_denial_kind: Option<String>,
    pub tool_denial_before_run: Option<bool>,
    /// Any JSON. Only a few tools' is worth reading, as a [`ToolResult`].
    pub tool_use_result: Option<Box<RawValue>>,
    pub is_sidechain: Option<bool>,
    pub agent_id: Option<String>,
    pub data: Option<Progress>,
    #[serde(rename = "parentToolUseID")]
    pub parent_tool_use_id: Option<String>,
}

/// Some versions repeat each of a subagent's rows in its parent's transcript.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub agent_id: Option<String>,
    pub message: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ToolResult {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub file_path: Option<PathBuf>,
    pub content: Option<Box<RawValue>>,
    pub structured_patch: Vec<Hunk>,
    pub user_modified: bool,
    pub agent_id: Option<String>,
    pub background_task_id: Option<String>,
    pub is_async: bool,
    pub interrupted: bool,
}

#[derive(Deserialize)]
pub struct Hunk {
    /// Each starts with a space, `+` or `-`.
    pub lines: Vec<String>,
}

/// The file beside a subagent's transcript.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SubagentFacts {
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub input_tokens: Count,
    pub output_tokens: Count,
    pub cache_read_input_tokens: Count,
    pub cache_creation_input_tokens: Count,
}

/// What a row of the conversation says of whose it is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    pub session_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(rename = "message")]
    _message: Said,
    pub is_sidechain: Option<bool>,
    pub agent_id: Option<String>,
}

#[derive(Deserialize)]
struct Said {
    #[serde(rename = "content")]
    _content: serde::de::IgnoredAny,
}

#[derive(Default, Deserialize)]
pub struct RowMessage {
    pub id: Option<String>,
    pub model: Option<String>,
    pub usage: Option<Tokens>,
    /// Null in a row that was written while the response was still streaming.
    pub stop_reason: Option<serde::de::IgnoredAny>,
    /// A string, or a list of blocks.
    #[serde(default)]
    pub content: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub prompt: Value,
}
