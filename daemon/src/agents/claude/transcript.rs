//! The messages in Claude Code's transcript rows.

use serde_json::Value;

use super::events::{is_notification, tagged};
use super::wire::{Owner, Row};
use crate::agents::{Body, CallInput, Message, Past, Source, json};
use crate::model::{Actor, Outcome, SessionId};

/// How rows start that have the user's role and are not prompts.
const NOT_TYPED: [&str; 5] =
    ["<local-command-", "<bash-", "<system-reminder>", "<ide_", "[Request interrupted by user"];

pub fn identify(source: Source) -> Option<Past> {
    let owner: Owner = source.head.split(|byte| *byte == b'\n').find_map(|row| json::parse(row).ok())?;
    let session = SessionId { agent: super::NAME.into(), id: owner.session_id };
    Some(Past::of(Actor { session, subagent: owner.agent_id.filter(|_| owner.is_sidechain == Some(true)) }))
}

pub fn messages(mut row: Row) -> Vec<Message> {
    let (content, model) = row.message.take().map(|message| (message.content, message.model)).unwrap_or_default();
    let bodies = match (row.kind.as_str(), row.attachment.take()) {
        ("user", _) => user(&row, content),
        ("assistant", _) => blocks(content).into_iter().filter_map(assistant).collect(),
        // A prompt typed during a turn.
        ("attachment", Some(attachment)) if attachment.kind == "queued_command" => user(&row, attachment.prompt),
        ("system", _) if row.subtype.as_deref() == Some("compact_boundary") => {
            vec![Body::System("The conversation was compacted.".into())]
        }
        _ => Vec::new(),
    };
    let time = row.timestamp.map(Into::into);
    bodies
        .into_iter()
        .map(|body| Message { row: row.uuid.clone(), time, cwd: row.cwd.clone(), model: model.clone(), body })
        .collect()
}

fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks.into_iter().filter(Value::is_object).collect(),
        Value::String(text) => vec![serde_json::json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

fn take_text(block: &mut Value, key: &str) -> Option<String> {
    match block[key].take() {
        Value::String(text) if !text.trim().is_empty() => Some(text),
        _ => None,
    }
}

fn assistant(mut block: Value) -> Option<Body> {
    match block["type"].as_str()? {
        "text" => take_text(&mut block, "text").map(Body::Reply),
        "thinking" => take_text(&mut block, "thinking").map(Body::Thinking),
        "tool_use" => {
            let (id, tool) = (take_text(&mut block, "id")?, take_text(&mut block, "name")?);
            Some(Body::Call(CallInput { id, tool, arguments: block["input"].take() }))
        }
        _ => None,
    }
}

fn user(row: &Row, content: Value) -> Vec<Body> {
    let by_harness = row.is_meta == Some(true)
        || row.is_compact_summary == Some(true)
        || row.prompt_source.as_deref() == Some("system")
        || row.row_source.as_deref() == Some("harness");
    let (mut bodies, mut typed) = (Vec::new(), Vec::new());
    for mut block in blocks(content) {
        if block["type"] == "tool_result" {
            bodies.extend(result(row, block));
        } else if let Some(text) = take_text(&mut block, "text") {
            match tagged(&text, "command-name") {
                _ if by_harness || is_notification(&text) || NOT_TYPED.iter().any(|start| text.starts_with(start)) => {
                    bodies.push(Body::System(text));
                }
                Some(name) if text.starts_with("<command-") => {
                    typed.push(format!("{name} {}", tagged(&text, "command-args").unwrap_or_default()).trim().into());
                }
                _ => typed.push(text),
            }
        }
    }
    if !typed.is_empty() {
        // A fork overwrites `promptId` in the rows that it copies.
        let turn = row.turn_prompt_id.clone().or_else(|| row.prompt_id.clone());
        bodies.push(Body::Prompt { text: typed.join("\n\n"), turn });
    }
    bodies
}

fn result(row: &Row, mut block: Value) -> Option<Body> {
    let outcome = match row.tool_denial_kind.as_deref() {
        // Esc gives this kind both at a permission prompt and during the command.
        Some("user-rejected") if row.tool_denial_before_run != Some(true) => Outcome::Interrupted,
        Some(_) => Outcome::Denied,
        _ if block["is_error"] == true => Outcome::Failed,
        _ => Outcome::Succeeded,
    };
    let text = |mut part: Value| match part["type"].as_str()? {
        "text" => take_text(&mut part, "text"),
        kind => Some(format!("[{kind}]")),
    };
    let parts: Vec<String> = blocks(block["content"].take()).into_iter().filter_map(text).collect();
    Some(Body::Result {
        call: take_text(&mut block, "tool_use_id")?,
        text: parts.join("\n"),
        outcome,
        changes: Vec::new(),
        subagent: None,
    })
}
