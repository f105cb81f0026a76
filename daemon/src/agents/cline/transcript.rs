//! Cline's `*.messages.json`: one document, whose `messages` are taken as rows.

use std::path::PathBuf;

use bstr::ByteSlice;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::tools;
use crate::agents::{Body, Message, Past, RECEIVED, Source, blocks, json};
use crate::model::{Actor, SessionId, Time};

const MESSAGES: &str = "\"messages\"";

pub fn rows(document: &[u8]) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Document {
        messages: Vec<Box<RawValue>>,
    }
    let messages = json::parse::<Document>(document).ok()?.messages;
    Some(Vec::from_iter(messages.iter().map(|message| row(message.get().as_bytes()))).concat())
}

/// No string spans a line, so this takes out only the layout.
fn row(message: &[u8]) -> Vec<u8> {
    Vec::from_iter(message.lines().map(<[u8]>::trim_ascii).chain([&b"\n"[..]])).concat()
}

/// Of a document that is cut or broken: the messages before the flaw, and the rest as one row that is no JSON.
pub fn salvage(document: &[u8]) -> Vec<u8> {
    let mut rest = document
        .split_once_str(MESSAGES)
        .and_then(|(_, rest)| rest.split_once_str("["))
        .map_or(document, |(_, rest)| rest);
    let mut rows = Vec::new();
    loop {
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { return [rows, row(rest)].concat() };
        let (message, after) = rest.split_at(values.byte_offset());
        rows.extend(row(message));
        rest = after.trim_ascii_start().strip_prefix(b",").unwrap_or(after);
    }
}

/// By the fields before `messages`, so that the rest need not be read. The folder is in the manifest beside it.
pub fn identify(source: Source) -> Option<Past> {
    let start = &source.head[..source.head.find(MESSAGES)?];
    let mut header: Value = json::parse(&[start, b"\"messages\":[]}"].concat()).ok()?;
    // A copy whose keys were sorted.
    if header["agent"].is_string() && header["sessionId"].is_null() {
        header = json::parse(&source.files.read(source.path)?).ok()?;
    }
    let id =
        header["sessionId"].as_str().filter(|_| header["agent"].is_string() && header["updated_at"].is_string())?;
    let (id, subagent) = id.split_once("__").map_or((id, None), |(id, subagent)| (id, Some(subagent)));
    let subagent = blocks::first(&header["origin"], &["subagent"]).or(subagent).map(String::from);
    let manifest = source.files.read(&source.path.with_file_name(format!("{id}.json"))).unwrap_or_default();
    let cwd = json::parse::<Value>(&manifest).ok().and_then(|manifest| manifest["cwd"].as_str().map(PathBuf::from));
    Some(Past { cwd, ..Past::of(Actor { session: SessionId::new(super::NAME, id), subagent }) })
}

pub fn time(row: &Value) -> Option<Time> {
    row["ts"].as_i64().map(|ms| Time::default().plus_ms(ms)).or_else(|| Time::deserialize(&row[RECEIVED]).ok())
}

pub fn messages(row: &Value) -> Option<Vec<Message>> {
    let id = blocks::filled(&row["id"]);
    let bodies = match row["role"].as_str()? {
        "user" => user(row),
        "assistant" => {
            let usage = blocks::gross_usage(id.as_deref().unwrap_or_default(), &row["metrics"], blocks::CAMEL_COUNTS);
            blocks::response(&row["content"]).into_iter().chain(usage).collect()
        }
        _ => return None,
    };
    let (time, model) = (time(row), blocks::filled(&row["modelInfo"]["id"]));
    Some(
        bodies
            .into_iter()
            .map(|body| Message { row: id.clone(), time, cwd: None, model: model.clone(), body })
            .collect(),
    )
}

fn user(row: &Value) -> Vec<Body> {
    let (results, rest): (Vec<&Value>, _) =
        blocks::items(&row["content"]).iter().partition(|block| block["type"] == "tool_result");
    let result = |block: &&Value| {
        let report = blocks::decoded(block["content"].clone());
        blocks::result(
            &block["tool_use_id"],
            tools::output(&report),
            tools::outcome(&report, block["is_error"] == true),
        )
    };
    let text = Vec::from_iter(rest.into_iter().map(blocks::text)).join("\n");
    let by_cline = !results.is_empty()
        || row["metadata"]["userRunSpan"] == 0
        || row["metadata"]["kind"].is_string()
        || ["[SYSTEM]", "<hook_context"].iter().any(|start| text.starts_with(start));
    let said = match () {
        () if text.is_empty() => None,
        () if by_cline => Some(Body::System(text)),
        () => Some(Body::Prompt { text: typed(&text), turn: blocks::filled(&row["id"]) }),
    };
    results.iter().filter_map(result).chain(said).collect()
}

/// What the person typed, without the tags that Cline puts around it.
pub fn typed(text: &str) -> String {
    let inside = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}"))?;
        Some(rest.split_once('>')?.1.rsplit_once(&format!("</{tag}>"))?.0)
    };
    let typed = inside("user_input").or_else(|| inside("user_command")).unwrap_or(text);
    typed.rsplit_once("</mode_notice>").map_or(typed, |(_, rest)| rest).trim().into()
}
