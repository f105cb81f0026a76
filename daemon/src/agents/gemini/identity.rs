//! Whose conversation a chat file holds, and where it took place.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;

use super::wire::Header;
use crate::agents::{Past, Source, json};
use crate::model::{Actor, SessionId};

/// How many of the paths that a chat mentions are tried as clues to its folder.
const MAX_CLUES: usize = 256;

pub fn identify(source: Source) -> Option<Past> {
    let header = first_row(source.head).and_then(|row| serde_json::from_value(row).ok());
    let header: Header = header.or_else(|| json::parse(&whole_text(source)?).ok())?;
    let parent = (header.kind.as_deref() == Some("subagent")).then(|| parent(source, &header.session_id)).flatten();
    let cwd = root(source, &header.project_hash);
    let (id, subagent) = match parent {
        Some(parent) => (parent, Some(header.session_id)),
        None => (header.session_id, None),
    };
    Some(Past { cwd, ..Past::of(Actor { session: SessionId::new(super::NAME, id), subagent }) })
}

/// A subagent's log does not name its session. Its folder does or, once it has been moved, a log beside it.
fn parent(source: Source, subagent: &str) -> Option<String> {
    let folder = source.path.parent()?;
    let named = folder.file_name().and_then(|name| name.to_str()).filter(|name| name.parse::<uuid::Uuid>().is_ok());
    let launch = format!("\"agentId\":\"{subagent}\"");
    named.map(String::from).or_else(|| {
        let mut logs = source.files.list(folder).into_iter().filter_map(|path| source.files.read(&path));
        first_row(&logs.find(|log| log.contains_str(&launch))?)?["sessionId"].as_str().map(String::from)
    })
}

fn first_row(log: &[u8]) -> Option<Value> {
    json::parse(log.lines().find(|row| !row.trim_ascii().is_empty())?).ok()
}

/// The content of an older `session-*.json`, which is one JSON text and no log.
fn whole_text(source: Source) -> Option<Vec<u8>> {
    let is_log = first_row(source.head).is_some_and(|row| row.get("messages").is_none());
    let is_chat = source.head.trim_ascii_start().starts_with(b"{") && source.head.contains_str("\"projectHash\"");
    (is_chat && !is_log).then(|| source.files.read(source.path))?
}

/// Such a file as the rows of a log.
pub fn whole(source: Source) -> Option<Vec<Value>> {
    let mut header: Value = json::parse(&whole_text(source)?).ok()?;
    let Value::Array(messages) = header.as_object_mut()?.remove("messages")? else { return None };
    Some([header].into_iter().chain(messages).collect())
}

/// The header has only a hash of the folder. It is checked against those above each path that the chat mentions.
fn root(source: Source, hash: &str) -> Option<PathBuf> {
    let marked = source.path.ancestors().skip(2).take(2).find_map(|at| source.files.read(&at.join(".project_root")));
    let marked = marked.and_then(|root| Some(PathBuf::from(root.to_str().ok()?.trim())));
    let mentioned = source.head.split_str("\"").flat_map(|text| text.split_str("\\n"));
    let mentioned = mentioned.filter_map(|line| Some(line.to_str().ok()?.trim_start_matches([' ', '-'])));
    let clues = mentioned.filter(|line| line.starts_with('/') && line.len() < 4096).take(MAX_CLUES).map(Path::new);
    let is_root = |folder: &&Path| regent_protocol::sha256(folder.as_os_str().as_encoded_bytes()) == hash;
    let proven = marked.as_deref().into_iter().chain(clues).flat_map(Path::ancestors).find(is_root);
    proven.map(Path::to_owned).or(marked)
}
