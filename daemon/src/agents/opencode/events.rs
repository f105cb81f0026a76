//! What the plugin sends, as events.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{rows, tools};
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind};
use crate::model::{Actor, SessionId};

#[derive(Deserialize)]
pub struct Payload {
    event: String,
    /// The root session, also for a child's events.
    session: String,
    child: Option<String>,
    /// Which of OpenCode's agents is at work.
    agent: Option<String>,
    cwd: PathBuf,
    /// The id of the typed message that is being answered.
    turn: Option<String>,
    model: Option<String>,
    #[serde(default)]
    rows: Vec<Value>,
    /// For a tool's event, the call as a part would hold it at that moment. For a notice, the call that it is about.
    #[serde(default)]
    part: Value,
    duration_ms: Option<u32>,
    error: Option<String>,
}

pub fn translate(payload: Payload) -> Result<Option<Event>, BadPayload> {
    let Payload { event, session, child, agent, cwd, turn, model, rows, part, duration_ms, error } = payload;
    let call = || rows::call(&part).ok_or_else(|| BadPayload::Broken("`part` is no tool call".into()));
    let kind = match event.as_str() {
        "probe" => return Ok(None),
        "rows" => EventKind::Rows,
        "start" | "end" if child.is_some() => EventKind::Rows,
        "prompt" | "notice" if child.is_some() => EventKind::SubagentStart,
        "idle" if child.is_some() => EventKind::SubagentEnd,
        "start" => EventKind::SessionStart { forked: rows.iter().any(|row| rows::is_fork(&row["session"])) },
        "prompt" => {
            let text = rows.last().and_then(rows::typed);
            EventKind::Prompt(text.ok_or_else(|| BadPayload::Broken("the last row is no prompt".into()))?)
        }
        "notice" => EventKind::Notification { call: rows::call(&part).map(|call| call.id) },
        "before" => EventKind::CallStart(call()?),
        "permission" => call().map(|CallInput { tool, arguments, .. }| EventKind::Permission { tool, arguments })?,
        "after" => EventKind::CallEnd(call()?, result(&part["state"], duration_ms)),
        "idle" => EventKind::TurnEnd { error },
        "end" => EventKind::SessionEnd,
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    let event = Event {
        // A child's prompts are its tasks. It works for the turn that started it.
        turn: turn.filter(|_| child.is_none()),
        subagent_kind: agent.filter(|_| child.is_some()),
        actor: Actor { session: SessionId::new(super::NAME, session), subagent: child },
        cwd,
        model,
        transcript: None,
        rows,
        kind,
    };
    event.checked().map(Some)
}

fn result(state: &Value, duration_ms: Option<u32>) -> CallResult {
    let kept = ["output", "error", "metadata"].into_iter().filter(|key| !state[key].is_null());
    CallResult {
        duration_ms,
        original: state["metadata"]["filediff"]["before"].as_str().map(String::from),
        subagent: tools::subagent(state),
        ..CallResult::new(tools::outcome(state), kept.map(|key| (key, state[key].clone())).collect())
    }
}
