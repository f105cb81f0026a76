//! The messages in a row, which are the same whether the plugin or an import made it.

use std::path::PathBuf;

use serde_json::Value;

use super::tools;
use crate::agents::json::Count;
use crate::agents::{Body, CallInput, Message, Usage};
use crate::model::{Outcome, Time};

/// A shorter call id may be a counter that starts again with each reply.
const UNIQUE_ID: usize = 16;

pub fn messages(row: &Value) -> Option<Vec<Message>> {
    let (session, info) = (&row["session"], &row["info"]);
    let cwd = session["directory"].as_str().or(info["path"]["cwd"].as_str()).map(PathBuf::from);
    let model = info["modelID"].as_str().or(info["model"]["modelID"].as_str()).map(String::from);
    let message =
        |id: Option<String>, time, body| Message { row: id, time, cwd: cwd.clone(), model: model.clone(), body };
    let (id, mut messages) = (|of: &Value| of["id"].as_str().map(String::from), Vec::new());
    match (info["role"].as_str(), parts(row)) {
        _ if session.is_object() => messages.push(message(id(session), time(row), Body::Context)),
        (Some("user"), parts) => {
            let prompt = typed(row).map(|text| Body::Prompt { text, turn: id(info) });
            messages.extend(prompt.map(|prompt| message(id(info), time(row), prompt)));
            messages.extend(parts.iter().filter_map(|part| Some(message(id(part), time(row), untyped(part)?))));
        }
        (Some("assistant"), []) => {
            let error = info["error"]["data"]["message"].as_str().or(info["error"]["name"].as_str());
            let ended = milliseconds(&info["time"]["completed"]).or(time(row));
            messages.extend(error.map(|error| message(id(info), ended, Body::System(error.into()))));
        }
        (Some("assistant"), parts) => {
            for part in parts {
                let began = began(part).or(time(row));
                messages.extend(said(info, part).map(|body| message(id(part), began, body)));
                let ended = milliseconds(&part["state"]["time"]["end"]).or(began);
                let result_id = id(part).map(|id| format!("{id}/result"));
                messages.extend(result(part).map(|body| message(result_id, ended, body)));
            }
        }
        _ => return None,
    }
    Some(messages)
}

/// When its content began.
pub fn time(row: &Value) -> Option<Time> {
    let of_part = parts(row).first().filter(|_| row["info"]["role"] != "user").and_then(began);
    of_part.or_else(|| ["info", "session"].iter().find_map(|key| milliseconds(&row[key]["time"]["created"])))
}

fn began(part: &Value) -> Option<Time> {
    milliseconds(&part["time"]["start"]).or(milliseconds(&part["state"]["time"]["start"]))
}

fn milliseconds(value: &Value) -> Option<Time> {
    Some(Time::default().plus_ms(value.as_f64()? as i64))
}

fn parts(row: &Value) -> &[Value] {
    row["parts"].as_array().map_or(&[], Vec::as_slice)
}

fn text(part: &Value) -> Option<String> {
    part["text"].as_str().filter(|text| !text.trim().is_empty()).map(String::from)
}

/// Only its title says so.
pub fn is_fork(session: &Value) -> bool {
    session["title"].as_str().is_some_and(|title| title.ends_with(')') && title.contains(" (fork #"))
}

/// What the person put in a message. None if it is all OpenCode's.
pub fn typed(row: &Value) -> Option<String> {
    let own = || parts(row).iter().filter(|part| part["synthetic"] != true);
    let texts = own().filter_map(|part| match part["type"].as_str()? {
        "text" => text(part),
        "subtask" => part["prompt"].as_str().map(String::from),
        _ => None,
    });
    let texts = Vec::from_iter(texts);
    let attachment = || own().find(|part| part["type"] == "file")?["filename"].as_str().or(Some("file"));
    if texts.is_empty() { attachment().map(|name| format!("[{name}]")) } else { Some(texts.join("\n\n")) }
}

fn untyped(part: &Value) -> Option<Body> {
    match part["type"].as_str()? {
        "text" if part["synthetic"] == true => text(part).map(Body::System),
        "compaction" => Some(Body::System("The conversation was compacted.".into())),
        _ => None,
    }
}

fn said(info: &Value, part: &Value) -> Option<Body> {
    match part["type"].as_str()? {
        "text" if info["summary"] == true || part["synthetic"] == true => text(part).map(Body::System),
        "text" => text(part).map(Body::Reply),
        "reasoning" => text(part).map(Body::Thinking),
        "tool" if is_persons(part) => Some(Body::System(format!("!{}", part["state"]["input"]["command"].as_str()?))),
        "tool" => call(part).map(Body::Call),
        "step-finish" => Some(Body::Usage(usage(info, &part["tokens"]))),
        _ => None,
    }
}

/// OpenCode gives a ULID to a call that no model made.
fn is_made_up(part: &Value) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    part["callID"].as_str().is_some_and(|id| id.len() == 26 && id.starts_with('0') && id.bytes().all(is_digit))
}

/// A command that the person ran with `!` is stored as the model's call.
fn is_persons(part: &Value) -> bool {
    part["tool"] == "bash" && is_made_up(part)
}

pub fn call(part: &Value) -> Option<CallInput> {
    let id = match (part["callID"].as_str()?, part["id"].as_str()) {
        // The hooks of a command's subtask carry the part's id.
        (_, Some(own)) if is_made_up(part) => own.into(),
        (id, Some(own)) if id.len() < UNIQUE_ID || id.starts_with("functions.") => format!("{id}@{own}"),
        (id, _) => id.into(),
    };
    Some(CallInput { id, tool: part["tool"].as_str()?.into(), arguments: part["state"]["input"].clone() })
}

fn result(part: &Value) -> Option<Body> {
    let (state, CallInput { id, tool, .. }) = (&part["state"], call(part).filter(|_| !is_persons(part))?);
    let outcome = Some(tools::outcome(state)).filter(|outcome| *outcome != Outcome::Running)?;
    let changes = if outcome == Outcome::Succeeded { tools::changes(&tool, state) } else { Vec::new() };
    Some(Body::Result { call: id, text: tools::output(state), outcome, changes, subagent: tools::subagent(state) })
}

fn usage(info: &Value, tokens: &Value) -> Usage {
    let count = |pointer| tokens.pointer(pointer).map(Count::of).unwrap_or_default().or_zero();
    let [input, output, cache_read, cache_write] = ["/input", "/output", "/cache/read", "/cache/write"].map(count);
    // Versions differ in whether the output includes the thinking. The total tells.
    let counted = [input, output, cache_read, cache_write].into_iter().fold(0, u64::saturating_add);
    let output = output.saturating_add(count("/reasoning").min(count("/total").saturating_sub(counted)));
    // A fork's copy has new ids, and the same times.
    Usage {
        response: format!("{}/{counted}", info["time"]["created"]),
        input,
        output,
        cache_read,
        cache_write,
        is_partial: false,
    }
}
