//! Cline's hooks as events. The CLI's have ids and lead to a transcript, but tell of no typed prompt. The extension's
//! have the prompt, and neither of the others.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{tools, transcript};
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, blocks, required};
use crate::model::{Actor, SessionId};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Payload {
    hook_name: Option<String>,
    task_id: String,
    workspace_roots: Vec<PathBuf>,
    /// These two are added by regent's hook script.
    cwd: Option<PathBuf>,
    sessions: Option<PathBuf>,

    session_context: Value,
    #[serde(rename = "agent_id")]
    agent_id: Option<String>,
    #[serde(rename = "parent_agent_id")]
    parent_agent_id: Option<String>,
    #[serde(rename = "tool_call", alias = "tool_result")]
    call: Value,
    error: Value,

    model: Value,
    user_prompt_submit: Value,
    #[serde(rename = "preToolUse", alias = "postToolUse")]
    tool_use: Value,
    task_complete: Value,
}

pub fn translate(mut payload: Payload) -> Result<Option<Event>, BadPayload> {
    let name = required(payload.hook_name.take(), "hookName")?;
    let is_cli = name.starts_with(char::is_lowercase);
    let subagent = payload.agent_id.take().filter(|_| payload.parent_agent_id.is_some());
    let mut rows = Vec::new();
    let kind = match name.as_str() {
        "agent_start" | "agent_resume" if subagent.is_some() => EventKind::SubagentStart,
        "agent_end" | "agent_error" | "agent_abort" | "session_shutdown" if subagent.is_some() => {
            EventKind::SubagentEnd
        }
        "agent_start" | "agent_resume" | "TaskStart" | "TaskResume" => EventKind::SessionStart { forked: false },
        "UserPromptSubmit" => {
            let prompt = required(payload.user_prompt_submit["prompt"].as_str(), "prompt")?;
            rows.push(json!({"role": "user", "content": prompt}));
            EventKind::Prompt(transcript::typed(prompt))
        }
        "tool_call" => EventKind::CallStart(cli_call(&payload.call)?),
        "tool_result" => {
            let ended = &payload.call;
            EventKind::CallEnd(
                cli_call(ended)?,
                result(&ended["output"], ended["error"].is_string(), &ended["durationMs"]),
            )
        }
        "PreToolUse" => EventKind::CallStart(editor_call(&payload.tool_use)?),
        "PostToolUse" => {
            // A protocol buffer leaves out a field that is false.
            let ended = &payload.tool_use;
            let result = result(&ended["result"], ended["success"] != true, &ended["executionTimeMs"]);
            EventKind::CallEnd(editor_call(ended)?, result)
        }
        "agent_end" | "TaskComplete" => {
            let reply = blocks::filled(&payload.task_complete["taskMetadata"]["result"]).filter(|_| !is_cli);
            rows.extend(reply.map(|reply| json!({"role": "assistant", "content": reply})));
            EventKind::TurnEnd { error: None }
        }
        "agent_error" => {
            let error = blocks::filled(&payload.error["message"]).unwrap_or_else(|| "the turn failed".into());
            EventKind::TurnEnd { error: Some(error) }
        }
        // `session_shutdown` comes with every interruption, and not when the program quits.
        "agent_abort" | "session_shutdown" | "TaskCancel" => EventKind::Interrupted,
        // `prompt_submit` comes only for the reminders that Cline writes itself.
        "prompt_submit" | "pre_compact" | "PreCompact" | "Notification" => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    // The CLI's `taskId` is new after each resume.
    let id = blocks::filled(&payload.session_context["rootSessionId"]).unwrap_or(payload.task_id);
    let sessions = payload.sessions.unwrap_or_else(|| "~/.cline/data/sessions".into());
    let file = format!("{id}/{}.messages.json", subagent.as_ref().unwrap_or(&id));
    // The extension runs a hook in no particular folder.
    let mut folders = payload.cwd.filter(|_| is_cli).into_iter().chain(payload.workspace_roots);
    let Some(cwd) = folders.next() else { return Ok(None) };
    let event = Event {
        turn: kind.call().filter(|_| is_cli && subagent.is_none() && name == "tool_call").map(|call| call.id.clone()),
        actor: Actor { session: SessionId::new(super::NAME, id), subagent },
        subagent_kind: None,
        cwd,
        model: blocks::filled(&payload.model["slug"]).filter(|model| model != "unknown"),
        transcript: is_cli.then(|| sessions.join(file)),
        rows,
        kind,
    };
    event.checked().map(Some)
}

fn cli_call(call: &Value) -> Result<CallInput, BadPayload> {
    let field = |name| required(blocks::filled(&call[name]), name);
    Ok(CallInput { id: field("id")?, tool: field("name")?, arguments: call["input"].clone() })
}

/// Every parameter has been made a string.
fn editor_call(call: &Value) -> Result<CallInput, BadPayload> {
    let mut arguments = call["parameters"].clone();
    for key in ["commands", "files", "queries"] {
        arguments.get_mut(key).into_iter().for_each(|list| *list = blocks::decoded(list.take()));
    }
    Ok(CallInput { id: String::new(), tool: required(blocks::filled(&call["toolName"]), "toolName")?, arguments })
}

fn result(output: &Value, is_error: bool, duration: &Value) -> CallResult {
    let outcome = tools::outcome(output, is_error);
    let duration_ms = duration.as_f64().map(|duration| duration as u32);
    CallResult { duration_ms, ..CallResult::new(outcome, output.clone()) }
}
