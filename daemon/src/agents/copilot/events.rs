//! Copilot's hooks as events. A hook that is registered under Claude Code's name for the event gets fields in snake
//! case and Claude Code's names for tools. Under Copilot's own it gets camel case, and is not told the event.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::tools;
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, blocks, required};
use crate::model::{Actor, Outcome, SessionId};

#[derive(Deserialize)]
pub struct Payload {
    #[serde(alias = "hookName", alias = "hookEventName")]
    hook_event_name: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: String,
    cwd: PathBuf,
    timestamp: Option<Value>,
    #[serde(alias = "transcriptPath")]
    transcript_path: Option<PathBuf>,
    #[serde(alias = "agentId")]
    agent_id: Option<String>,
    #[serde(alias = "agentType")]
    agent_type: Option<String>,
    #[serde(alias = "agentName")]
    agent_name: Option<String>,
    #[serde(alias = "parentAgentId")]
    parent_agent_id: Option<String>,
    #[serde(alias = "toolName")]
    tool_name: Option<String>,
    #[serde(default, alias = "toolArgs")]
    tool_input: Value,
    #[serde(alias = "toolResult", alias = "tool_response")]
    tool_result: Option<Value>,
    error: Option<Value>,
    prompt: Option<String>,
    message: Option<String>,
    source: Option<String>,
    reason: Option<String>,
    #[serde(alias = "stopReason")]
    stop_reason: Option<String>,
}

/// Claude Code's own payloads have no time, and always name a transcript.
pub fn is_copilots(payload: &Payload) -> bool {
    let is_its =
        |path: &PathBuf| path.ends_with("events.jsonl") || path.iter().any(|part| part == "GitHub.copilot-chat");
    payload.timestamp.is_some() && payload.transcript_path.as_ref().is_none_or(is_its)
}

fn implied_name(payload: &Payload) -> &'static str {
    let signs = [
        (payload.tool_result.is_some() || payload.tool_name.is_some() && payload.error.is_some(), "PostToolUse"),
        (payload.tool_name.is_some(), "PreToolUse"),
        (payload.prompt.is_some(), "UserPromptSubmit"),
        (payload.agent_name.is_some() && payload.stop_reason.is_some(), "SubagentStop"),
        (payload.agent_name.is_some(), "SubagentStart"),
        (payload.stop_reason.is_some(), "Stop"),
        (payload.source.is_some(), "SessionStart"),
        (payload.reason.is_some(), "SessionEnd"),
    ];
    signs.into_iter().find(|(holds, _)| *holds).map_or("Notification", |(_, name)| name)
}

pub fn translate(mut payload: Payload) -> Result<Option<Event>, BadPayload> {
    let name = payload.hook_event_name.take().unwrap_or_else(|| implied_name(&payload).into());
    let kind = match name.as_str() {
        "SessionStart" => EventKind::SessionStart { forked: false },
        "UserPromptSubmit" => match required(payload.prompt.take(), "prompt")? {
            prompt if prompt.starts_with("<system_notification>") => {
                let shell = prompt.split_once("(shellId: ").and_then(|(_, rest)| rest.split_once(')'));
                EventKind::Notification { call: shell.map(|(id, _)| format!("shellId: {id}")) }
            }
            prompt => EventKind::Prompt(prompt),
        },
        "PreToolUse" => EventKind::CallStart(call(&mut payload)?),
        // `permissionRequest` also comes for calls that need nobody's answer.
        "Notification" => match payload.message.as_deref().and_then(|message| message.split_once(": ")) {
            Some(("Run command", command)) => {
                EventKind::Permission { tool: "bash".into(), arguments: json!({ "command": command }) }
            }
            Some(("Edit file", path)) => {
                EventKind::Permission { tool: String::new(), arguments: json!({ "path": path }) }
            }
            _ => return Ok(None),
        },
        "PostToolUse" | "PostToolUseFailure" => EventKind::CallEnd(call(&mut payload)?, result(&payload)),
        "SubagentStart" => EventKind::SubagentStart,
        "SubagentStop" => EventKind::SubagentEnd,
        "Stop" if payload.agent_id.is_some() => return Ok(None),
        "Stop" => EventKind::TurnEnd { error: None },
        // Under an editor it comes after every turn, an interrupted one too, and jobs run on.
        "SessionEnd" if payload.reason.as_deref() == Some("complete") => return Ok(None),
        "SessionEnd" => EventKind::SessionEnd,
        "permissionRequest" | "PermissionRequest" | "PreCompact" | "ErrorOccurred" => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    // Most of a subagent's hooks give its own id as the session's.
    let is_subagents = payload.agent_id.as_ref() == Some(&payload.session_id);
    let id = payload.parent_agent_id.filter(|_| is_subagents).unwrap_or(payload.session_id);
    let transcript =
        payload.transcript_path.unwrap_or_else(|| format!("~/.copilot/session-state/{id}/events.jsonl").into());
    let event = Event {
        actor: Actor { session: SessionId::new(super::NAME, id), subagent: payload.agent_id },
        subagent_kind: payload.agent_type,
        cwd: payload.cwd,
        turn: None,
        model: None,
        transcript: Some(transcript),
        rows: Vec::new(),
        kind,
    };
    event.checked().map(Some)
}

fn call(payload: &mut Payload) -> Result<CallInput, BadPayload> {
    let (tool, arguments) =
        (required(payload.tool_name.take(), "tool_name")?, blocks::decoded(payload.tool_input.take()));
    Ok(CallInput { id: String::new(), tool: tools::own_name(&tool, &arguments).into(), arguments })
}

fn result(payload: &Payload) -> CallResult {
    let result = payload.tool_result.as_ref().or(payload.error.as_ref()).unwrap_or(&Value::Null);
    let text =
        result.as_str().or(blocks::first(result, &["text_result_for_llm", "textResultForLlm"])).unwrap_or_default();
    let outcome = match blocks::first(result, &["result_type", "resultType"]) {
        Some("denied" | "rejected") => Outcome::Denied,
        Some("failure" | "timeout") => Outcome::Failed,
        _ if payload.tool_result.is_none() => Outcome::Failed,
        _ => tools::outcome(text),
    };
    CallResult { subagent: tools::started_agent(text), ..CallResult::new(outcome, text.into()) }
}
