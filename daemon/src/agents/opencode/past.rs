//! Where OpenCode has kept its sessions over time, and each one as the rows that the plugin would have sent.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashMap;
use serde_json::{Value, json};

use crate::agents::{Past, Source, json};
use crate::model::{Actor, SessionId, short_hash};

/// Deeper than this, parents form a circle.
const MAX_DEPTH: usize = 32;

const SESSIONS: &str = "SELECT json_patch('{}', json_object('id', id, 'slug', slug, 'projectID', project_id,
    'directory', directory, 'parentID', parent_id, 'title', title, 'version', version,
    'time', json_object('created', time_created, 'updated', time_updated)))
    FROM session WHERE ?1 IN ('', id) ORDER BY time_created, id";
const MESSAGES: &str = "SELECT CASE WHEN json_valid(data) THEN json_set(data, '$.id', id, '$.sessionID', session_id)
    ELSE '?' END FROM message WHERE session_id = ?1 ORDER BY time_created, id";
const PARTS: &str = "SELECT CASE WHEN json_valid(data)
    THEN json_set(data, '$.id', id, '$.sessionID', session_id, '$.messageID', message_id)
    ELSE '?' END FROM part WHERE session_id = ?1 ORDER BY message_id, id";

enum Format {
    Database,
    /// What `opencode export` prints, or a session's own file under `storage/`.
    Document,
    /// The parts of one session, one a line, each with its message's role, folder and time in fields of its own.
    Parts(Value),
}

fn format(head: &[u8]) -> Option<Format> {
    if head.starts_with(b"SQLite format 3\0") {
        return Some(Format::Database);
    }
    let is_part = |part: &Value| part["_role"].is_string() && part["_cwd"].is_string() && part["type"].is_string();
    let lines = head.lines().filter(|line| line.contains_str("\"_role\""));
    if let Some(part) = lines.filter_map(|line| json::parse(line).ok()).find(is_part) {
        let id = format!("ses_{:016x}", short_hash(&[part.to_string().as_bytes()]));
        return Some(Format::Parts(json!({"id": id, "directory": part["_cwd"], "time": {"created": part["_ts"]}})));
    }
    head[..head.len().min(256)].contains_str("\"ses_").then_some(Format::Document)
}

fn read(source: Source, path: &Path) -> Option<Value> {
    let bytes = source.files.read(path)?;
    // A line that says what is being exported may come first.
    json::parse(&bytes[bytes.find_byte(b'{')?..]).ok()
}

/// A row that cannot be read is null.
fn query(source: Source, sql: &'static str, session: &str) -> Vec<Value> {
    let rows = source.files.query(source.path, sql, &[session]).unwrap_or_default();
    rows.iter().map(|row| json::parse(row.as_bytes()).unwrap_or_default()).collect()
}

fn id(of: &Value) -> &str {
    of["id"].as_str().unwrap_or_default()
}

fn session_in(document: &Value) -> Option<Value> {
    let session = if document["messages"].is_array() { &document["info"] } else { document };
    (id(session).starts_with("ses_") && session["time"].is_object()).then(|| session.clone())
}

pub fn identify(source: Source) -> Vec<Past> {
    let sessions = match format(source.head) {
        Some(Format::Database) => query(source, SESSIONS, ""),
        Some(Format::Document) => Vec::from_iter(read(source, source.path).as_ref().and_then(session_in)),
        Some(Format::Parts(session)) => vec![session],
        None => Vec::new(),
    };
    let parent_in = |session: &Value| session["parentID"].as_str().map(String::from);
    let parents: HashMap<&str, _> = sessions.iter().map(|session| (id(session), parent_in(session))).collect();
    let parent = |child: &String| match parents.get(child.as_str()) {
        Some(parent) => parent.clone(),
        None => parent_in(&read(source, &source.path.with_file_name(format!("{}.json", plain(child)?)))?),
    };
    let past = |session: &Value| {
        let own = id(session).to_owned();
        let root = std::iter::successors(Some(own.clone()), parent).take(MAX_DEPTH).last()?;
        let subagent = (root != own).then_some(own);
        // A child's title ends with `(@general subagent)`.
        let title = session["title"].as_str().filter(|_| subagent.is_some());
        let kind = title.and_then(|title| title.strip_suffix(" subagent)")?.rsplit_once("(@")).map(|(_, kind)| kind);
        let actor = Actor { session: SessionId::new(super::NAME, root), subagent };
        let cwd = session["directory"].as_str().map(PathBuf::from);
        Some(Past { cwd, subagent_kind: kind.map(String::from), ..Past::of(actor) })
    };
    sessions.iter().filter(|session| !id(session).is_empty()).filter_map(past).collect()
}

/// An id that is safe as a file's name.
fn plain(id: &str) -> Option<&str> {
    Some(id).filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)))
}

/// What cannot be read becomes a row that is skipped and counted.
pub fn convert(source: Source, past: &Past) -> Vec<u8> {
    let own = past.actor.subagent.as_ref().unwrap_or(&past.actor.session.id);
    let (session, messages) = match format(source.head) {
        Some(Format::Database) => (query(source, SESSIONS, own).pop(), in_database(source, own)),
        Some(Format::Parts(session)) => (Some(session), among_parts(source, own)),
        Some(Format::Document) => {
            let mut document = read(source, source.path).unwrap_or_default();
            let session = session_in(&document);
            match document.get_mut("messages").map(Value::take) {
                Some(Value::Array(messages)) => (session, messages),
                _ => (session, in_storage(source, own).unwrap_or_default()),
            }
        }
        None => (None, Vec::new()),
    };
    let rows = session.map(|session| json!({ "session": session })).into_iter();
    json::lines(rows.chain(messages.into_iter().flat_map(rows_of)))
}

pub fn rows_of(mut message: Value) -> Vec<Value> {
    if message["info"]["role"] != "assistant" {
        // The diffs of all that changed during a turn, which the steps have.
        message.get_mut("info").and_then(Value::as_object_mut).and_then(|info| info.remove("summary"));
        return vec![message];
    }
    let parts = match message["parts"].take() {
        Value::Array(parts) => parts,
        _ => Vec::new(),
    };
    let row = |parts: &[Value]| json!({"info": message["info"], "parts": parts});
    parts.into_iter().map(|part| if part.is_object() { row(&[part]) } else { part }).chain([row(&[])]).collect()
}

fn in_database(source: Source, session: &str) -> Vec<Value> {
    let mut parts: HashMap<String, Vec<Value>> = HashMap::default();
    for part in query(source, PARTS, session) {
        parts.entry(part["messageID"].as_str().unwrap_or_default().into()).or_default().push(part);
    }
    let unread = parts.remove("").unwrap_or_default();
    let message = |info: Value| json!({"parts": parts.remove(id(&info)).unwrap_or_default(), "info": info});
    query(source, MESSAGES, session).into_iter().map(message).chain(unread).collect()
}

/// `session/PROJECT/ID.json` has `message/ID/` and `part/MESSAGE/` beside `session/`. Before that layout,
/// `session/info/ID.json` had `message/ID/` and `part/ID/MESSAGE/` beside `info/`.
fn in_storage(source: Source, session: &str) -> Option<Vec<Value>> {
    let folder = source.path.parent()?;
    let (top, within) = match folder.ends_with("info") {
        true => (folder.parent()?, session),
        false => (folder.parent()?.parent()?, ""),
    };
    let all = |folder: PathBuf| {
        let paths =
            source.files.list(&folder).into_iter().filter(|path| path.extension().is_some_and(|of| of == "json"));
        Vec::from_iter(paths.map(|path| read(source, &path).unwrap_or_default()))
    };
    let joined = |info: Value| {
        let parts = plain(id(&info)).map(|id| all(top.join("part").join(within).join(id)));
        json!({"parts": parts.unwrap_or_default(), "info": info})
    };
    let infos = all(top.join("message").join(plain(session)?)).into_iter();
    let mut messages = Vec::from_iter(infos.map(|info| super::inline::split(&info).unwrap_or_else(|| joined(info))));
    messages.sort_by_key(|message| message["info"]["time"]["created"].as_i64());
    Some(messages)
}

/// Such a dump has no ids, so each part is named by its place, and is a message of its own.
fn among_parts(source: Source, session: &str) -> Vec<Value> {
    let message = |(at, line): (usize, &[u8])| {
        let mut part: serde_json::Map<String, Value> = json::parse(line).ok()?;
        let [role, cwd, time, model, error] = ["_role", "_cwd", "_ts", "_model", "_error"].map(|key| part.remove(key));
        let id = format!("{}_{at}", session.trim_start_matches("ses_"));
        part.insert("id".into(), format!("prt_{id}").into());
        let info = json!({
            "id": format!("msg_{id}"), "role": role, "path": {"cwd": cwd}, "time": {"created": time}, "modelID": model,
            "error": error.filter(|_| part.get("type").is_some_and(|kind| kind == "step-start")),
        });
        Some(json!({"info": info, "parts": [part]}))
    };
    let file = source.files.read(source.path).unwrap_or_default();
    let lines = file.lines().filter(|line| !line.trim_ascii().is_empty());
    lines.enumerate().map(|line| message(line).unwrap_or_default()).collect()
}
