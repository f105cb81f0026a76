//! Gemini CLI's hooks as events. They have no id for a call, a prompt or a subagent.

use serde_json::{Value, json};

use super::wire::Payload;
use super::{tools, transcript};
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, required};
use crate::attribution::Declaration;
use crate::model::{Actor, Outcome, SessionId};

pub fn translate(mut payload: Payload) -> Result<Option<Event>, BadPayload> {
    let kind = match payload.hook_event_name.as_str() {
        "SessionStart" => {
            // On a resume it names a file that is about to be deleted.
            payload.transcript_path = None;
            // A fork is a resume of a copy, under a new id.
            EventKind::SessionStart { forked: payload.source.as_deref() == Some("resume") }
        }
        "BeforeAgent" => EventKind::Prompt(transcript::typed(&required(payload.prompt.take(), "prompt")?).into()),
        "BeforeTool" => EventKind::CallStart(call(&mut payload)?),
        "Notification" => match permission(&payload) {
            Some(kind) => kind,
            None => return Ok(None),
        },
        "AfterTool" => {
            let call = call(&mut payload)?;
            let result = result(&call, payload.tool_response.take());
            EventKind::CallEnd(call, result)
        }
        "AfterAgent" => EventKind::TurnEnd { error: None },
        "SessionEnd" => EventKind::SessionEnd,
        "BeforeModel" | "AfterModel" | "BeforeToolSelection" | "PreCompress" => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    // Older versions rewrite one JSON text, which cannot be followed.
    let is_log = |path: &std::path::PathBuf| path.is_absolute() && path.extension().is_none_or(|end| end != "json");
    let event = Event {
        actor: Actor { session: SessionId::new(super::NAME, payload.session_id), subagent: None },
        subagent_kind: None,
        cwd: payload.cwd,
        turn: None,
        model: None,
        transcript: payload.transcript_path.filter(is_log),
        rows: Vec::new(),
        kind,
    };
    event.checked().map(Some)
}

fn call(payload: &mut Payload) -> Result<CallInput, BadPayload> {
    let tool = required(payload.tool_name.take(), "tool_name")?;
    Ok(CallInput { id: String::new(), tool, arguments: payload.tool_input.take() })
}

fn permission(payload: &Payload) -> Option<EventKind> {
    let details = Some(&payload.details).filter(|_| payload.notification_type.as_deref() == Some("ToolPermission"))?;
    let (tool, arguments) = match details["type"].as_str()? {
        "exec" => (tools::SHELL.into(), json!({ "command": details["command"] })),
        "edit" => (String::new(), json!({ "file_path": details["filePath"] })),
        "mcp" => (format!("mcp_{}_{}", details["serverName"].as_str()?, details["toolName"].as_str()?), Value::Null),
        _ => return None,
    };
    Some(EventKind::Permission { tool, arguments })
}

fn result(call: &CallInput, mut value: Value) -> CallResult {
    let outcome = match () {
        () if !value["error"].is_null() => Outcome::Failed,
        () => tools::outcome(&call.tool, &transcript::text(&value["llmContent"])),
    };
    // A terminal's screen, cell by cell. The output is in `llmContent` too.
    if let Some(screen) = value.get_mut("returnDisplay").filter(|display| display.is_array()) {
        screen.take();
    }
    let display = &value["returnDisplay"];
    let (before, after) = (display["originalContent"].as_str(), display["newContent"].as_str());
    // The file tools match loosely, and mend escapes and indentation.
    let applied = after.zip(tools::declaration(&call.tool, &call.arguments)).and_then(|(after, declaration)| {
        let expected = declaration.apply(before.unwrap_or_default().as_bytes());
        let path = &call.arguments["file_path"];
        expected.is_none_or(|expected| expected.content != after.as_bytes()).then(|| match declaration {
            Declaration::Content(_) => json!({ "file_path": path, "content": after }),
            _ => json!({ "file_path": path, "old_string": before.unwrap_or_default(), "new_string": after }),
        })
    });
    CallResult {
        original: before.filter(|_| display["isNewFile"] != true).map(String::from),
        applied,
        edited_by_person: tools::is_edited_by_person(&call.arguments),
        ..CallResult::new(outcome, value)
    }
}
