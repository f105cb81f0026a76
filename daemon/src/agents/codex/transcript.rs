//! The messages in a rollout's rows.
//!
//! Much is written twice: as an item for the model, and as an event for the screen. Replies and thinking are taken
//! from items, which every version has. Prompts are taken from events, since only those are sure to be typed.

use std::path::PathBuf;

use bstr::ByteSlice;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::wire::{Item, Row, TokenInfo, Tokens};
use super::{items, tools};
use crate::agents::{Body, Message, Source, Usage, json};
use crate::attribution::listed;

/// Kinds of rows that say nothing of the conversation. `token_count` events repeat the usage records.
const UNUSED: &str =
    "world_state token_usage_record inter_agent_communication inter_agent_communication_metadata state";

/// How messages start that have the user's role and are Codex's own.
const INSTRUCTIONS: [&str; 3] = ["<environment_context>", "<user_instructions>", "# AGENTS.md instructions"];

pub fn messages(bytes: &[u8]) -> Option<Vec<Message>> {
    let Row { kind, timestamp, payload } = json::parse::<Row<Item>>(bytes).ok()?;
    let (mut cwd, mut model, mut started) = (None, None, None);
    let bodies = match (kind.as_str(), payload) {
        ("session_meta" | "turn_context", Some(item)) => {
            (cwd, model) = (item.cwd.map(PathBuf::from), item.model);
            vec![item.history_base.map_or(Body::Context, |base| Body::Continues(base.thread_id))]
        }
        ("response_item", Some(item)) => Vec::from_iter(said(item)),
        ("event_msg", Some(item)) => {
            started = item.started_at_ms.and_then(|start| Timestamp::from_millisecond(start).ok());
            event(item)
        }
        ("compacted", _) => vec![Body::System("The conversation was compacted.".into())],
        (kind, _) if listed(UNUSED, kind) => Vec::new(),
        // Before `session_meta` there were no events, and only the first row had a time.
        ("", None) => timestamp.map(|_| vec![Body::Context])?,
        (_, None) => {
            let item: Item = json::parse(bytes).ok()?;
            match item.role.as_deref() {
                Some("user") => {
                    let text = text(item.content);
                    cwd = items::tagged_cwd(&text);
                    vec![prompt(text, None).unwrap_or(Body::Context)]
                }
                _ => Vec::from_iter(said(item)),
            }
        }
        _ => return None,
    };
    let message = |body| {
        let time = if matches!(body, Body::Call(_)) { started.or(timestamp) } else { timestamp };
        Message { row: None, time: time.map(Into::into), cwd: cwd.clone(), model: model.clone(), body }
    };
    Some(bodies.into_iter().map(message).collect())
}

/// A rollout that another program wrote may have items only. This gives it an event for each prompt.
pub fn with_prompts(source: Source) -> Option<Vec<u8>> {
    let lacks_events = |rows: &[u8]| !rows.contains_str("\"user_message\"") && !rows.contains_str("\"UserMessage\"");
    let rows = (source.head.contains_str("\"response_item\"") && lacks_events(source.head))
        .then(|| source.files.read(source.path))?
        .filter(|rows| lacks_events(rows))?;
    let event = |row: &[u8]| {
        let Row { timestamp, payload, .. } = json::parse::<Row<Item>>(row).ok()?;
        let message = text(payload.filter(|item| item.role.as_deref() == Some("user"))?.content);
        // Whatever Codex says in the user's name is in tags.
        let is_tagged = message.starts_with('<') && message.trim_end().ends_with('>');
        let payload = json!({"type": "user_message", "message": message});
        (!is_tagged).then(|| json!({"timestamp": timestamp, "type": "event_msg", "payload": payload}))
    };
    let mended: Vec<u8> = rows.lines().flat_map(|row| [row, b"\n", &json::lines(event(row))].concat()).collect();
    (!lacks_events(&mended)).then_some(mended)
}

/// What the person typed, without the open files and the selection that an editor puts before it.
pub fn request(prompt: String) -> String {
    match prompt.split_once("\n## My request for Codex:\n") {
        Some((_, request)) if prompt.trim_start().starts_with("# ") && !request.trim().is_empty() => {
            request.trim().into()
        }
        _ => prompt,
    }
}

fn prompt(text: String, turn: Option<String>) -> Option<Body> {
    let is_typed = !text.is_empty() && !INSTRUCTIONS.iter().any(|start| text.starts_with(start));
    is_typed.then(|| Body::Prompt { text: request(text), turn })
}

/// A string, or the text of a list of parts.
pub fn text(content: Value) -> String {
    match content {
        Value::String(text) => text,
        Value::Array(parts) => Vec::from_iter(parts.into_iter().map(text).filter(|part| !part.is_empty())).join("\n"),
        Value::Object(mut part) => part.remove("text").or_else(|| part.remove("content")).map(text).unwrap_or_default(),
        _ => String::new(),
    }
}

fn filled(content: Value) -> Option<String> {
    Some(text(content)).filter(|text| !text.trim().is_empty())
}

/// An item of the model's own history.
fn said(item: Item) -> Option<Body> {
    match item.kind.as_str() {
        "message" if item.role.as_deref() == Some("assistant") => filled(item.content).map(Body::Reply),
        "reasoning" => filled(item.content).or_else(|| filled(item.summary)).map(Body::Thinking),
        "agent_message" => between_agents(item.content),
        "function_call" | "custom_tool_call" | "local_shell_call" => items::call(item),
        "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" => items::output(item),
        _ => None,
    }
}

fn between_agents(content: Value) -> Option<Body> {
    let sealed = content.as_array()?.iter().find_map(|part| part["encrypted_content"].as_str());
    let readable = sealed.filter(|sealed| !tools::is_encrypted(sealed)).unwrap_or_default().to_owned();
    let whole = text(content) + &readable;
    match whole.strip_prefix("Message Type: NEW_TASK\n").and_then(|task| task.split_once("Payload:\n")) {
        Some((header, "")) => prompt(header.lines().next()?.into(), None),
        Some((_, task)) => prompt(task.into(), None),
        None => Some(Body::System(whole)),
    }
}

/// Newer versions wrap an item in `item_completed`, where older ones have an event for each kind.
fn event(mut event: Item) -> Vec<Body> {
    let turn = event.turn_id.take();
    let item = match event.item.take() {
        Some(item) if event.kind == "item_completed" => *item,
        _ => event,
    };
    match item.kind.as_str() {
        "user_message" => Vec::from_iter(prompt(text(item.message), turn)),
        "UserMessage" => Vec::from_iter(prompt(text(item.content), turn)),
        "token_count" => Vec::from_iter(item.info.and_then(usage)),
        "turn_aborted" => vec![Body::System("The turn was interrupted.".into())],
        "error" => Vec::from_iter(filled(item.message).map(Body::System)),
        _ => items::finished(item).unwrap_or_default(),
    }
}

/// The event has no id and is often repeated, so the running totals stand for one.
fn usage(TokenInfo { total_token_usage: total, last_token_usage: last }: TokenInfo) -> Option<Body> {
    let counts = |tokens: Tokens| {
        [tokens.input_tokens, tokens.cached_input_tokens, tokens.output_tokens, tokens.cache_write_input_tokens]
            .map(json::Count::or_zero)
    };
    let ([all_input, all_cached, all_output, _], [gross, cache_read, output, cache_write]) =
        (counts(total), counts(last));
    let response = format!("{all_input}-{all_cached}-{all_output}");
    let input = gross.saturating_sub(cache_read.saturating_add(cache_write));
    (gross > 0 || output > 0).then_some(Body::Usage(Usage {
        response,
        input,
        output,
        cache_read,
        cache_write,
        is_partial: false,
    }))
}
