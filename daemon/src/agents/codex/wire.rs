//! Codex's payloads and rollout rows, of all versions. Unknown fields are ignored, and few are required.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::json::Count;

#[derive(Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    pub session_id: String,
    pub cwd: PathBuf,
    pub transcript_path: Option<PathBuf>,
    pub agent_transcript_path: Option<PathBuf>,
    pub turn_id: Option<String>,
    pub model: Option<String>,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub prompt: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    pub parent_tool_use_id: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
}

#[derive(Deserialize)]
pub struct Row<T> {
    #[serde(rename = "type", alias = "record_type", default)]
    pub kind: String,
    pub timestamp: Option<Timestamp>,
    /// Absent before `session_meta` was introduced, when a row was an item by itself.
    pub payload: Option<T>,
}

/// An item, an event or a turn's context. A field that has several shapes among them is a `Value`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Item {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "event_id")]
    pub id: Value,
    pub call_id: Option<String>,
    pub turn_id: Option<String>,
    pub cwd: Option<String>,
    pub model: Option<String>,
    pub started_at_ms: Option<i64>,
    pub item: Option<Box<Item>>,

    pub role: Option<String>,
    pub content: Value,
    pub summary: Value,
    pub message: Value,

    pub name: Option<String>,
    pub arguments: Value,
    pub input: Value,
    pub action: Value,
    pub output: Value,

    pub command: Value,
    pub source: Value,
    pub status: Value,
    pub success: Option<bool>,
    pub exit_code: Option<i64>,
    pub aggregated_output: Option<String>,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub changes: Option<BTreeMap<String, FileChange>>,

    pub invocation: Value,
    pub server: Option<String>,
    pub tool: Value,
    pub result: Value,

    #[serde(alias = "new_thread_id")]
    pub agent_thread_id: Option<String>,
    #[serde(rename = "kind")]
    pub activity: Value,
    pub history_base: Option<HistoryBase>,
    pub info: Option<TokenInfo>,
}

#[derive(Deserialize)]
pub struct FileChange {
    #[serde(rename = "type", default)]
    pub kind: String,
    pub content: Option<String>,
    pub unified_diff: Option<String>,
    pub move_path: Option<String>,
}

#[derive(Deserialize)]
pub struct HistoryBase {
    pub thread_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenInfo {
    pub total_token_usage: Tokens,
    pub last_token_usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// With the cached ones.
    pub input_tokens: Count,
    pub cached_input_tokens: Count,
    pub cache_write_input_tokens: Count,
    /// With the reasoning.
    pub output_tokens: Count,
}

/// What a rollout's first row says of it.
#[derive(Deserialize)]
pub struct Meta {
    pub id: String,
    /// The session at the top, for a subagent.
    pub session_id: Option<String>,
    pub parent_thread_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub history_base: Option<HistoryBase>,
    #[serde(default)]
    pub source: Value,
}

/// A whole session in one JSON text, as the first releases saved it.
#[derive(Deserialize)]
pub struct Whole {
    pub session: Value,
    pub items: Vec<Value>,
}
