//! The messages in Cursor's own rows, and in those that are made from its hooks.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::{Body, Files, Message, Past, RECEIVED, Source, blocks, json};
use crate::model::{Actor, Outcome, SessionId, Time, short_hash};

pub const COUNTS: [&str; 4] = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];

/// Stands for the thinking that Cursor leaves out of its files.
const REDACTED: &str = "[REDACTED]";

/// No row names its conversation, so the file's name has to.
pub fn identify(source: Source) -> Option<Past> {
    let first: Value = source.head.lines().find_map(|row| json::parse(row).ok())?;
    let is_cursors = first["role"] == "user" && first["message"]["content"].is_array() && first.get("type").is_none();
    let id = source.path.file_stem().filter(|_| is_cursors)?.to_string_lossy().into_owned();
    let project = source.path.ancestors().find(|folder| folder.ends_with("agent-transcripts")).and_then(Path::parent);
    let mut folders = project.map(|project| named(source.files, Path::new("/"), &words(project))).unwrap_or_default();
    let cwd = folders.pop().filter(|_| folders.is_empty());
    Some(Past { cwd, ..Past::of(Actor { session: SessionId::new(super::NAME, id), subagent: None }) })
}

fn words(path: &Path) -> Vec<&[u8]> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The paths below `folder` that have these runs of letters and digits, which are all that a project's name keeps.
fn named(files: &dyn Files, folder: &Path, rest: &[&[u8]]) -> Vec<PathBuf> {
    let below = |entry: PathBuf| {
        let own = words(&entry);
        let left = Some(own.len())
            .filter(|count| *count > 0 && rest.iter().take(*count).eq(&own))
            .map(|count| &rest[count..])?;
        Some(if left.is_empty() { vec![entry] } else { named(files, &entry, left) })
    };
    files.list(folder).into_iter().filter_map(below).flatten().collect()
}

/// Names each call after all the rows up to it: a longer copy gives the same ids, and a repeated command new ones.
pub fn with_ids(file: &[u8]) -> Vec<u8> {
    let (mut rows, mut so_far) = (Vec::new(), 0_u64);
    for line in file.lines() {
        let Ok(mut row) = json::parse::<Value>(line) else {
            rows.extend([line, b"\n"].concat());
            continue;
        };
        so_far = short_hash(&[&so_far.to_le_bytes(), row.to_string().as_bytes()]);
        let blocks = row.pointer_mut("/message/content").and_then(Value::as_array_mut).into_iter().flatten();
        for (at, call) in blocks.filter(|block| block["type"] == "tool_use").enumerate() {
            call["id"] = format!("{so_far:016x}-{at}").into();
        }
        rows.extend(json::lines([row]));
    }
    rows
}

pub fn time(row: &Value) -> Option<Time> {
    Time::deserialize(&row[RECEIVED]).ok()
}

pub fn messages(row: &Value) -> Option<Vec<Message>> {
    let (content, turn) = (&row["message"]["content"], blocks::filled(&row["turn"]));
    let bodies = match blocks::first(row, &["role", "type"])? {
        "user" => vec![Body::Prompt { text: blocks::filled(&row["prompt"]).unwrap_or_else(|| typed(content)), turn }],
        "assistant" => blocks::response(content).into_iter().filter_map(without_redaction).collect(),
        "tool" => {
            let outcome = Outcome::deserialize(&row["outcome"]).ok()?;
            Vec::from_iter(blocks::result(&row["call"], blocks::text(&row["text"]), outcome))
        }
        "usage" => {
            let response = blocks::first(row, &["turn", RECEIVED]).unwrap_or_default();
            Vec::from_iter(blocks::gross_usage(response, row, COUNTS))
        }
        "turn_ended" => Vec::new(),
        _ => return None,
    };
    let (time, model) = (time(row), blocks::filled(&row["model"]));
    Some(bodies.into_iter().map(|body| Message { row: None, time, cwd: None, model: model.clone(), body }).collect())
}

fn typed(content: &Value) -> String {
    let text = blocks::text(content);
    let query = text.split_once("<user_query>").and_then(|(_, rest)| rest.rsplit_once("</user_query>"));
    query.map_or(text.as_str(), |(query, _)| query).trim().into()
}

fn without_redaction(body: Body) -> Option<Body> {
    let Body::Reply(text) = body else { return Some(body) };
    Some(text.trim_end_matches(REDACTED).trim_end())
        .filter(|text| !text.is_empty())
        .map(|text| Body::Reply(text.into()))
}
