//! A neutral event as what the recorder acts on, and as what a transcript shows.

use serde::Deserialize;
use serde_json::Value;

use super::wire::{Arguments, Row, Type, name, optional, outcome, required};
use crate::agents::json::Count;
use crate::agents::{Body, CallInput, CallResult, Event, EventKind, Message, RECEIVED, Usage};
use crate::model::short_hash;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tokens {
    input: Count,
    output: Count,
    cache_read: Count,
    cache_write: Count,
}

pub fn translate(event: Value) -> Result<Event, String> {
    let row = Row::read(&event)?;
    let is_subagent = row.actor.subagent.is_some();
    let kind = match (row.kind, body(&row, &event)?) {
        (Type::SubagentStart | Type::SubagentEnd, _) if !is_subagent => return Err("`subagent` is missing".into()),
        (Type::SessionStart, _) => EventKind::SessionStart { forked: false },
        (Type::SubagentStart, _) => row.parent.map_or(EventKind::SubagentStart, |call| EventKind::SubagentOf { call }),
        (Type::SubagentEnd, _) => EventKind::SubagentEnd,
        (Type::SessionEnd, _) if is_subagent => EventKind::SubagentEnd,
        (Type::SessionEnd, _) => EventKind::SessionEnd,
        (Type::TurnEnd, _) => EventKind::TurnEnd { error: optional(&event, "error")? },
        (_, Body::Prompt { text, .. }) => EventKind::Prompt(text),
        (_, Body::Call(input)) => EventKind::CallStart(input),
        (_, Body::Result { call: id, outcome, .. }) => {
            let duration_ms = optional::<f64>(&event, "duration_ms")?.map(|milliseconds| milliseconds as u32);
            let result = CallResult { duration_ms, ..CallResult::new(outcome, event["output"].clone()) };
            let unstated = || CallInput { id: id.clone(), tool: "unknown".into(), arguments: Value::Null };
            EventKind::CallEnd(call(&id, &event)?.unwrap_or_else(unstated), result)
        }
        _ => EventKind::Rows,
    };
    Ok(Event {
        turn: if row.kind == Type::Prompt { row.id } else { name(&event, "turn")? },
        subagent_kind: name(&event, "kind")?.filter(|_| is_subagent),
        actor: row.actor,
        cwd: row.cwd,
        model: row.model,
        transcript: None,
        rows: vec![event],
        kind,
    })
}

pub fn messages(mut event: Value) -> Option<Vec<Message>> {
    let row = Row::read(&event).ok()?;
    let body = body(&row, &event).ok()?;
    // A result may bring its call along.
    let call = match &body {
        Body::Result { call: id, .. } => call(id, &event).ok()?.map(Body::Call),
        _ => None,
    };
    event.as_object_mut()?.retain(|field, _| field != RECEIVED && field != "delivery");
    let message = |body: Body| {
        let id = match (&body, &row.id) {
            (Body::Call(input), _) => Some(format!("call {}", input.id)),
            (Body::Result { call, .. }, _) => Some(format!("result {call}")),
            (_, Some(id)) => Some(format!("{:?} {id}", row.kind)),
            // Without a time, the same words may have been said twice.
            _ => event["time"].is_string().then(|| format!("{:x}", short_hash(&[event.to_string().as_bytes()]))),
        };
        // Ids need only be unique within one actor's events.
        let (session, subagent) = (&row.actor.session.id, row.actor.subagent.as_deref().unwrap_or_default());
        let id = id.map(|id| format!("{session}/{subagent}/{id}"));
        Message { row: id, time: row.time(), cwd: Some(row.cwd.clone()), model: row.model.clone(), body }
    };
    Some(call.into_iter().chain([body]).map(message).collect())
}

fn body(row: &Row, event: &Value) -> Result<Body, String> {
    let text = || required(optional(event, "text")?, "text");
    Ok(match row.kind {
        Type::Prompt => Body::Prompt { text: text()?, turn: row.id.clone() },
        Type::Thinking => Body::Thinking(text()?),
        Type::Reply => Body::Reply(text()?),
        Type::System => Body::System(text()?),
        Type::SubagentStart => optional(event, "text")?.map_or(Body::Context, |text| Body::Prompt { text, turn: None }),
        Type::TurnEnd => optional(event, "error")?.map_or(Body::Context, Body::System),
        Type::Call => Body::Call(required(call(required(row.id.as_ref(), "id")?, event)?, "tool")?),
        Type::Result => Body::Result {
            call: required(row.parent.clone(), "parent")?,
            text: text_of(&event["output"]),
            outcome: outcome(event)?,
            changes: Vec::new(),
            subagent: None,
        },
        Type::Usage => {
            let Tokens { input, output, cache_read, cache_write } = required(optional(event, "tokens")?, "tokens")?;
            let [input, output, cache_read, cache_write] = [input, output, cache_read, cache_write].map(Count::or_zero);
            let response = format!("{}/{}", row.actor.session.id, required(row.id.as_ref(), "id")?);
            Body::Usage(Usage { response, input, output, cache_read, cache_write, is_partial: false })
        }
        Type::SessionStart | Type::SubagentEnd | Type::SessionEnd => Body::Context,
    })
}

/// None if the event names no tool.
fn call(id: &str, event: &Value) -> Result<Option<CallInput>, String> {
    let Some(tool) = name(event, "tool")? else { return Ok(None) };
    Arguments::read(event)?;
    let given = Arguments::FIELDS.into_iter().filter(|field| !event[field].is_null());
    Ok(Some(CallInput { id: id.into(), tool, arguments: given.map(|field| (field, event[field].clone())).collect() }))
}

pub fn text_of(output: &Value) -> String {
    match output {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
