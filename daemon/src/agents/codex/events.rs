//! Codex's hooks as events.

use super::wire::Payload;
use super::{outcome, tools, transcript};
use crate::agents::{BadPayload, CallInput, CallResult, Event, EventKind, required};
use crate::model::{Actor, Outcome, SessionId};

pub fn translate(mut payload: Payload) -> Result<Option<Event>, BadPayload> {
    let kind = match payload.hook_event_name.as_str() {
        // A fork copies no rows. Its first names its source.
        "SessionStart" => EventKind::SessionStart { forked: false },
        "UserPromptSubmit" => EventKind::Prompt(transcript::request(required(payload.prompt.take(), "prompt")?)),
        "PreToolUse" => EventKind::CallStart(call(&mut payload)?),
        "PermissionRequest" => {
            let tool = tools::name(&required(payload.tool_name.take(), "tool_name")?);
            // The reason for asking is not among the call's own arguments.
            payload.tool_input.as_object_mut().map(|arguments| arguments.remove("description"));
            EventKind::Permission { tool, arguments: payload.tool_input.take() }
        }
        "PostToolUse" => {
            let (call, value) = (call(&mut payload)?, payload.tool_response.take());
            let text = value.as_str().unwrap_or_default();
            let outcome = match call.tool.as_str() {
                tools::PATCH => outcome::of(text).unwrap_or(Outcome::Succeeded),
                tool if tools::delegates(tool) => Outcome::Background,
                // A command's hook has only its output. The transcript tells if it failed.
                _ => Outcome::Succeeded,
            };
            let subagent = outcome::subagent(text).filter(|_| outcome == Outcome::Background);
            EventKind::CallEnd(call, CallResult { subagent, ..CallResult::new(outcome, value) })
        }
        "SubagentStart" => EventKind::SubagentStart,
        "SubagentStop" => {
            payload.transcript_path = payload.agent_transcript_path.take();
            EventKind::SubagentEnd
        }
        "Stop" => EventKind::TurnEnd { error: None },
        "Interrupt" => EventKind::Interrupted,
        "SessionEnd" => EventKind::SessionEnd,
        "PreModelRequest" | "PostModelRequest" | "PreCompact" | "PostCompact" => return Ok(None),
        name => return Err(BadPayload::Unknown(format!("no event is called {name:.40}"))),
    };
    let event = Event {
        // A subagent has turns of its own, for which nobody typed a prompt.
        turn: payload.turn_id.filter(|_| payload.agent_id.is_none()),
        actor: Actor { session: SessionId::new(super::NAME, payload.session_id), subagent: payload.agent_id },
        subagent_kind: payload.agent_type.filter(|kind| !kind.is_empty()),
        cwd: payload.cwd,
        model: payload.model,
        transcript: payload.transcript_path.filter(|path| path.is_absolute()),
        rows: Vec::new(),
        kind,
    };
    event.checked().map(Some)
}

fn call(payload: &mut Payload) -> Result<CallInput, BadPayload> {
    let tool = tools::name(&required(payload.tool_name.take(), "tool_name")?);
    // A patch typed into the shell has hooks as a command and then as a patch. The transcript has one call.
    let outer = payload.parent_tool_use_id.take().filter(|_| tool == tools::PATCH);
    let id = required(outer.or(payload.tool_use_id.take()), "tool_use_id")?;
    Ok(CallInput { id, tool, arguments: payload.tool_input.take() })
}
