//! Whose conversation a rollout holds.

use bstr::ByteSlice;
use serde_json::Value;

use super::wire::{Meta, Row, Whole};
use crate::agents::{Past, Source, json};
use crate::model::{Actor, SessionId};

pub fn identify(source: Source) -> Option<Past> {
    let first = source.head.lines().find(|row| !row.trim_ascii().is_empty())?;
    let meta = match json::parse::<Row<Meta>>(first) {
        Ok(Row { kind, payload: Some(meta), .. }) if kind == "session_meta" => meta,
        _ => json::parse(first).ok().and_then(bare).or_else(|| bare(whole(source)?.session))?,
    };
    Some(past(meta))
}

/// The first row of a rollout from before `session_meta`.
fn bare(row: Value) -> Option<Meta> {
    let fields = row.as_object()?;
    let is_known = |key: &String| ["id", "timestamp", "instructions", "git"].contains(&key.as_str());
    (fields.keys().all(is_known) && fields.contains_key("timestamp")).then(|| serde_json::from_value(row).ok())?
}

pub fn whole(source: Source) -> Option<Whole> {
    let start = source.head.trim_ascii_start().strip_prefix(b"{")?.trim_ascii_start();
    json::parse(&start.starts_with(b"\"session\"").then(|| source.files.read(source.path))??).ok()
}

fn past(meta: Meta) -> Past {
    let (kind, text) = (&meta.source["subagent"], |value: &Value| value.as_str().map(String::from));
    let parent = meta.parent_thread_id.or(text(&kind["thread_spawn"]["parent_thread_id"]));
    let top = meta.session_id.filter(|top| *top != meta.id).or(parent).filter(|_| !kind.is_null());
    let (id, subagent) = match top {
        Some(top) => (top, Some(meta.id)),
        None => (meta.id, None),
    };
    Past {
        cwd: meta.cwd,
        subagent_kind: text(&kind["thread_spawn"]["agent_role"]).or(text(&kind["other"])).or(text(kind)),
        forked_from: meta.history_base.map(|base| base.thread_id).filter(|_| subagent.is_none()),
        ..Past::of(Actor { session: SessionId::new(super::NAME, id), subagent })
    }
}
