//! Claude Code's hooks as events.

use serde_json::Value;

use super::wire::Payload;
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, required};
use crate::attribution::listed;
use crate::model::{Actor, Outcome, SessionId};

/// Events that regent does not register for, and has no use for if somebody else does.
const UNUSED: &str = "Setup InstructionsLoaded UserPromptExpansion MessageDisplay PermissionDenied PostToolBatch \
    TaskCreated TaskCompleted TeammateIdle Notification PostCompact ConfigChange CwdChanged FileChanged \
    Elicitation ElicitationResult";

pub fn translate(mut payload: Payload) -> Result<Option<Event>, BadPayload> {
    let kind = match payload.hook_event_name.as_str() {
        "SessionStart" => EventKind::SessionStart { forked: payload.source.as_deref() == Some("fork") },
        "UserPromptSubmit" => prompt(required(payload.prompt.take(), "prompt")?),
        "PreToolUse" => EventKind::CallStart(call(&mut payload)?),
        "PermissionRequest" => {
            let tool = required(payload.tool_name.take(), "tool_name")?;
            EventKind::Permission { tool, arguments: payload.tool_input.take() }
        }
        "PostToolUse" | "PostToolUseFailure" => {
            let result = result(&mut payload);
            EventKind::CallEnd(call(&mut payload)?, result)
        }
        "SubagentStart" => EventKind::SubagentStart,
        "SubagentStop" => EventKind::SubagentEnd,
        "Stop" => EventKind::TurnEnd { error: None },
        "StopFailure" => {
            let error = payload.error_details.take().or_else(|| payload.error.as_str().map(String::from));
            EventKind::TurnEnd { error: Some(error.unwrap_or_else(|| "the turn failed".into())) }
        }
        "PreCompact" => EventKind::Compacting,
        "SessionEnd" => EventKind::SessionEnd,
        name if listed(UNUSED, name) => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    // A subagent's hooks name its parent's transcript. Its own is in a folder beside that.
    let transcript = payload.transcript_path.filter(|path| path.is_absolute()).map(|path| match &payload.agent_id {
        Some(id) => path.with_extension("").join(format!("subagents/agent-{id}.jsonl")),
        None => path,
    });
    let session = SessionId::new(super::NAME, payload.session_id);
    let event = Event {
        actor: Actor { session, subagent: payload.agent_id },
        subagent_kind: payload.agent_type.filter(|kind| !kind.is_empty()),
        cwd: payload.cwd,
        turn: payload.prompt_id,
        model: payload.model.as_str().map(String::from),
        transcript,
        rows: Vec::new(),
        kind,
    };
    event.checked().map(Some)
}

pub fn is_notification(text: &str) -> bool {
    text.starts_with("<task-notification>")
}

fn prompt(text: String) -> EventKind {
    if !is_notification(&text) {
        return EventKind::Prompt(text);
    }
    EventKind::Notification { call: tagged(&text, "tool-use-id").map(String::from) }
}

pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

fn call(payload: &mut Payload) -> Result<CallInput, BadPayload> {
    Ok(CallInput {
        id: required(payload.tool_use_id.take(), "tool_use_id")?,
        tool: required(payload.tool_name.take(), "tool_name")?,
        arguments: payload.tool_input.take(),
    })
}

fn result(payload: &mut Payload) -> CallResult {
    let failed = payload.hook_event_name == "PostToolUseFailure";
    let value = if failed { payload.error.take() } else { payload.tool_response.take() };
    let outcome = match () {
        () if payload.is_interrupt == Some(true) || value["interrupted"] == true => Outcome::Interrupted,
        () if failed => Outcome::Failed,
        () if value["backgroundTaskId"].is_string() || payload.tool_input["run_in_background"] == true => {
            Outcome::Background
        }
        () if value["isAsync"] == true => Outcome::Background,
        () => Outcome::Succeeded,
    };
    // Edit matches and writes typographic quotes where the file has them.
    let applied = (value["oldString"].is_string() && value["newString"].is_string() && payload.tool_input.is_object())
        .then(|| {
            let mut applied = payload.tool_input.clone();
            (applied["old_string"], applied["new_string"]) = (value["oldString"].clone(), value["newString"].clone());
            applied
        });
    let text = |value: &Value| value.as_str().map(String::from);
    CallResult {
        outcome,
        duration_ms: payload.duration_ms.map(|milliseconds| milliseconds as u32),
        original: text(&value["originalFile"]),
        applied,
        edited_by_person: value["userModified"] == true,
        subagent: text(&value["agentId"]),
        value,
    }
}
