//! The messages in Pi's session files, of versions 1 to 3.

use std::path::PathBuf;

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;

use super::tools;
use crate::agents::{Body, CallInput, Message, Past, Source, Usage, blocks, json};
use crate::attribution::listed;
use crate::model::{Actor, SessionId, Time};

/// Rows that say nothing of the conversation.
const SILENT: &str = "thinking_level_change model_change custom label session_info context_edit";

#[derive(Deserialize)]
pub struct Row {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    timestamp: Time,
    cwd: Option<PathBuf>,
    #[serde(default)]
    message: Value,
    #[serde(default)]
    usage: Value,
    #[serde(default)]
    content: Value,
    model: Option<String>,
    summary: Option<String>,
}

pub fn identify(source: Source) -> Option<Past> {
    let header: Row = source.head.lines().find_map(|row| json::parse(row).ok())?;
    let (id, cwd) = header.id.zip(header.cwd).filter(|_| header.kind == "session")?;
    let actor = Actor { session: SessionId::new(super::NAME, id), subagent: None };
    Some(Past { cwd: Some(cwd), ..Past::of(actor) })
}

pub fn messages(row: Row) -> Option<Vec<Message>> {
    let (message, content) = (&row.message, &row.message["content"]);
    let mut bodies = match (row.kind.as_str(), message["role"].as_str()) {
        ("session", _) => vec![Body::Context],
        ("message", Some("user")) => vec![Body::Prompt { text: blocks::text(content), turn: row.id.clone() }],
        ("message", Some("assistant")) => blocks::response(content),
        ("message", Some("toolResult")) => {
            let text = blocks::text(content);
            let outcome = tools::outcome(&text, message["isError"] == true);
            Vec::from_iter(blocks::result(&message["toolCallId"], text, outcome))
        }
        ("message", Some("bashExecution")) => {
            vec![Body::System(format!("! {}\n{}", blocks::text(&message["command"]), blocks::text(&message["output"])))]
        }
        ("custom_message", _) => vec![Body::System(blocks::text(&row.content))],
        ("compaction" | "branch_summary", _) => Vec::from_iter(row.summary.clone().map(Body::System)),
        ("message" | "usage", _) => Vec::new(),
        (kind, _) if listed(SILENT, kind) => Vec::new(),
        _ => return None,
    };
    for body in &mut bodies {
        if let Body::Call(CallInput { id, .. }) | Body::Result { call: id, .. } = body {
            *id = tools::call_id(id);
        }
    }
    bodies.extend(usage(&row));
    let model = blocks::filled(&message["model"]).or(row.model);
    let dated = |body| Message {
        row: row.id.clone(),
        time: Some(row.timestamp),
        cwd: row.cwd.clone(),
        model: model.clone(),
        body,
    };
    Some(bodies.into_iter().map(dated).collect())
}

/// A fork's copy of a row has the same id and time. Version 1 has only the time.
fn usage(row: &Row) -> Option<Body> {
    let counts = [&row.message["usage"], &row.usage].into_iter().find(|counts| counts.is_object())?;
    let [input, output, cache_read, cache_write] =
        ["input", "output", "cacheRead", "cacheWrite"].map(|key| json::Count::of(&counts[key]).or_zero());
    let response = format!("{}@{}", row.id.as_deref().unwrap_or_default(), row.timestamp.0);
    Some(Body::Usage(Usage { response, input, output, cache_read, cache_write, is_partial: false }))
}
