//! Gemini CLI's payloads and chat rows. Unknown fields are ignored, and few are required.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::agents::json::Count;

#[derive(Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    pub session_id: String,
    pub cwd: PathBuf,
    pub transcript_path: Option<PathBuf>,
    pub source: Option<String>,
    pub prompt: Option<String>,
    pub tool_name: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
    pub notification_type: Option<String>,
    #[serde(default)]
    pub details: Value,
}

/// A message, the header, or an instruction to whoever replays the log.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Row {
    pub id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub timestamp: Option<Timestamp>,
    /// A string, or a list of parts.
    pub content: Value,
    /// What was typed, where `content` is what that expanded to.
    pub display_content: Value,
    pub thoughts: Option<Vec<Thought>>,
    pub tokens: Option<Tokens>,
    pub model: Option<String>,
    pub tool_calls: Option<Vec<ToolCall>>,
    pub session_id: Option<IgnoredAny>,
    #[serde(rename = "$set")]
    pub set: Option<Set>,
    #[serde(rename = "$patch")]
    pub patch: Option<IgnoredAny>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Set {
    /// Some versions write the whole history again, at the start and after a compaction.
    pub messages: Option<Vec<Row>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Thought {
    pub subject: String,
    pub description: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// With the cached ones.
    pub input: Count,
    pub cached: Count,
    pub tool: Count,
    /// Without the thoughts.
    pub output: Count,
    pub thoughts: Count,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub args: Value,
    pub status: String,
    /// When it was scheduled, and later when it ended.
    pub timestamp: Option<Timestamp>,
    pub result: Value,
    pub result_display: Value,
    pub agent_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub session_id: String,
    /// SHA-256 of the project's folder.
    pub project_hash: String,
    pub kind: Option<String>,
}
