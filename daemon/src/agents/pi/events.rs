//! The events of Pi's extensions, in regent's terms.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::tools;
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, blocks, required};
use crate::model::{Actor, SessionId};

#[derive(Deserialize)]
pub struct Payload {
    event: Value,
    session_id: String,
    transcript_path: Option<PathBuf>,
    cwd: PathBuf,
    model: Option<String>,
    forked: Option<bool>,
}

pub fn translate(payload: Payload) -> Result<Option<Event>, BadPayload> {
    let event = &payload.event;
    let kind = match required(event["type"].as_str(), "type")? {
        "session_start" => EventKind::SessionStart { forked: payload.forked == Some(true) },
        // Unlike `input`, this comes when a queued prompt is put to the model.
        "message_end" if event["message"]["role"] == "user" => {
            EventKind::Prompt(blocks::text(&event["message"]["content"]))
        }
        "tool_call" => EventKind::CallStart(call(event)?),
        "tool_result" => {
            let outcome = tools::outcome(&blocks::text(&event["content"]), event["isError"] == true);
            EventKind::CallEnd(call(event)?, CallResult::new(outcome, event["content"].clone()))
        }
        "agent_end" => {
            let last = blocks::items(&event["messages"]).last().unwrap_or(&Value::Null);
            match last["stopReason"].as_str() {
                Some("aborted") => EventKind::Interrupted,
                Some("error") => EventKind::TurnEnd { error: Some(blocks::text(&last["errorMessage"])) },
                _ => EventKind::TurnEnd { error: None },
            }
        }
        "session_shutdown" => EventKind::SessionEnd,
        "message_end" | "probe" => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    let event = Event {
        actor: Actor { session: SessionId::new(super::NAME, payload.session_id), subagent: None },
        subagent_kind: None,
        transcript: payload.transcript_path.map(|path| payload.cwd.join(path)),
        cwd: payload.cwd,
        turn: None,
        model: payload.model,
        rows: Vec::new(),
        kind,
    };
    event.checked().map(Some)
}

fn call(event: &Value) -> Result<CallInput, BadPayload> {
    let field = |name| required(blocks::filled(&event[name]), name);
    Ok(CallInput {
        id: tools::call_id(&field("toolCallId")?),
        tool: field("toolName")?,
        arguments: event["input"].clone(),
    })
}
