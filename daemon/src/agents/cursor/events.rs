//! Cursor's hooks as events, each with the row that it adds to the conversation.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use uuid::fmt::Hyphenated;

use super::{tools, transcript};
use crate::agents::json::Count;
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, blocks, ended, required};
use crate::attribution::listed;
use crate::model::{Actor, Outcome, SessionId};

/// Events that regent does not register for. A subagent's calls come under a conversation id of their own.
const UNUSED: &str = "beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile \
    afterFileEdit beforeTabFileRead afterTabFileEdit subagentStart subagentStop preCompact workspaceOpen";

#[derive(Deserialize)]
pub struct Payload {
    hook_event_name: String,
    conversation_id: Option<String>,
    generation_id: Option<String>,
    model: Option<String>,
    model_id: Option<String>,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    cwd: Option<PathBuf>,
    prompt: Option<String>,
    text: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_output: Value,
    duration: Option<f64>,
    error_message: Option<String>,
    failure_type: Option<String>,
    is_interrupt: Option<bool>,
    status: Option<String>,
    #[serde(default)]
    input_tokens: Count,
    #[serde(default)]
    output_tokens: Count,
    #[serde(default)]
    cache_read_tokens: Count,
    #[serde(default)]
    cache_write_tokens: Count,
}

pub fn translate(mut payload: Payload) -> Result<Option<Event>, BadPayload> {
    let id = payload.conversation_id.take().unwrap_or_default();
    // Some hooks add a suffix to the prompt's id, and some have only the conversation's to give.
    let turn = payload.generation_id.as_deref().map(|turn| turn.get(..Hyphenated::LENGTH).unwrap_or(turn));
    let turn = turn.filter(|turn| !turn.is_empty() && *turn != id).map(String::from);
    let is_named = |model: &String| !matches!(model.as_str(), "" | "unknown" | "default");
    let model = [payload.model_id.take(), payload.model.take()].into_iter().flatten().find(is_named);
    let said = |role: &str, block: Value| json!({"role": role, "model": model, "message": {"content": [block]}});

    let (kind, row) = match payload.hook_event_name.as_str() {
        "sessionStart" => (EventKind::SessionStart { forked: false }, None),
        "beforeSubmitPrompt" => {
            let prompt = required(payload.prompt.take(), "prompt")?;
            let row = json!({"role": "user", "turn": turn, "prompt": prompt});
            (EventKind::Prompt(prompt), Some(row))
        }
        "afterAgentThought" => {
            (EventKind::Rows, Some(said("assistant", json!({"type": "thinking", "thinking": payload.text}))))
        }
        "afterAgentResponse" => {
            (EventKind::Rows, Some(said("assistant", json!({"type": "text", "text": payload.text}))))
        }
        "preToolUse" => {
            let call = call(&mut payload)?;
            let block = json!({"type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments});
            (EventKind::CallStart(call), Some(said("assistant", block)))
        }
        "postToolUse" | "postToolUseFailure" => {
            let (call, result) = (call(&mut payload)?, result(&mut payload));
            let row = json!({"role": "tool", "call": call.id, "outcome": result.outcome, "text": tools::output(&result.value)});
            (EventKind::CallEnd(call, result), Some(row))
        }
        "stop" => {
            let counts =
                [payload.input_tokens, payload.output_tokens, payload.cache_read_tokens, payload.cache_write_tokens];
            let mut row = Value::from_iter(transcript::COUNTS.into_iter().zip(counts.map(|count| count.0)));
            (row["role"], row["model"], row["turn"]) = ("usage".into(), json!(model), json!(turn));
            let kind = match payload.status.as_deref() {
                Some("aborted") => EventKind::Interrupted,
                status => EventKind::TurnEnd { error: (status == Some("error")).then(|| "the turn failed".into()) },
            };
            (kind, payload.output_tokens.0.map(|_| row))
        }
        "sessionEnd" => (EventKind::SessionEnd, None),
        name if listed(UNUSED, name) => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    // A window with no folder open, or a chat that has not begun.
    let cwd = payload.workspace_roots.into_iter().chain(payload.cwd).find(|folder| folder.is_absolute());
    let Some(cwd) = cwd.filter(|_| !id.is_empty() || kind.call().is_some()) else { return Ok(None) };
    let actor = Actor { session: SessionId::new(super::NAME, id), subagent: None };
    let rows = Vec::from_iter(row);
    Event { actor, subagent_kind: None, cwd, turn, model, transcript: None, rows, kind }.checked().map(Some)
}

fn call(payload: &mut Payload) -> Result<CallInput, BadPayload> {
    let tool = required(payload.tool_name.take(), "tool_name")?;
    let mut id = required(payload.tool_use_id.take(), "tool_use_id")?;
    // An edit is carried out as a read and then a write, which can have the same id.
    if tool == "Read" {
        id += ":read";
    }
    let mut arguments = blocks::decoded(payload.tool_input.take());
    if let (Some(fields), Some(cwd), "Shell") = (arguments.as_object_mut(), &payload.cwd, tool.as_str()) {
        fields.entry("cwd").or_insert_with(|| cwd.to_string_lossy().into());
    }
    Ok(CallInput { id, tool, arguments })
}

fn result(payload: &mut Payload) -> CallResult {
    let value = payload.error_message.take().map_or_else(|| blocks::decoded(payload.tool_output.take()), Value::from);
    let outcome = match () {
        () if payload.is_interrupt == Some(true) => Outcome::Interrupted,
        () if payload.failure_type.as_deref() == Some("permission_denied") => Outcome::Denied,
        () if payload.hook_event_name == "postToolUseFailure" => Outcome::Failed,
        () if value.get("pid").is_some() && value.get("exitCode").is_none() => Outcome::Background,
        () => ended(value["exitCode"].as_i64().is_none_or(|code| code == 0)),
    };
    CallResult { duration_ms: payload.duration.map(|duration| duration as u32), ..CallResult::new(outcome, value) }
}
