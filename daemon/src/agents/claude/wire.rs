//! Claude Code's payloads and transcript rows. Unknown fields are ignored, and few are required.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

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
    /// Cursor runs the hooks in Claude Code's settings too.
    pub cursor_version: Option<Value>,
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
}

/// What a row of the conversation says of whose it is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    pub session_id: String,
    #[serde(rename = "uuid")]
    _uuid: String,
    #[serde(rename = "message")]
    _message: serde::de::IgnoredAny,
    pub is_sidechain: Option<bool>,
    pub agent_id: Option<String>,
}

#[derive(Deserialize)]
pub struct RowMessage {
    pub model: Option<String>,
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
