//! A file of neutral events, one a line. It may hold several sessions, in any order.

use bstr::{ByteSlice, Finder};
use foldhash::HashMap;
use serde_json::Value;

use super::wire::{Row, Type};
use crate::agents::{Past, Source, json};

fn read(line: &[u8]) -> Option<(Row, Value)> {
    let event = json::parse(line).ok()?;
    Some((Row::read(&event).ok()?, event))
}

pub fn identify(source: Source) -> Vec<Past> {
    if !source.head.lines().any(|line| line.contains_str("\"session\"") && read(line).is_some()) {
        return Vec::new();
    }
    let (mut pasts, mut places) = (Vec::new(), HashMap::default());
    for (row, event) in source.files.read(source.path).unwrap_or_default().lines().filter_map(read) {
        let at = *places.entry(row.actor.clone()).or_insert_with(|| {
            pasts.push(Past { cwd: Some(row.cwd.clone()), ..Past::of(row.actor.clone()) });
            pasts.len() - 1
        });
        if row.kind == Type::SubagentStart {
            (pasts[at].launch, pasts[at].subagent_kind) = (row.parent, event["kind"].as_str().map(String::from));
        }
    }
    pasts
}

/// A line that is no event goes with the one before it, so that it is counted as skipped, and only once.
/// None if all lines are this actor's. The file can then be continued where it was left, with no need of times.
pub fn convert(source: Source, past: &Past) -> Option<Vec<u8>> {
    let mut has_others = false;
    let (file, mut rows) = (source.files.read(source.path).unwrap_or_default(), Vec::new());
    let is_its = |line: &[u8]| read(line).map(|(row, _)| row.actor == past.actor);
    let mut keeping = file.lines().find_map(is_its).unwrap_or_default();
    // A file of many sessions is read once for each, so the lines of the others are not parsed. Any writer spells
    // the id's letters and digits as they are.
    let id = past.actor.session.id.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|word| word.len());
    let id = Finder::new(id.unwrap_or_default());
    for line in file.lines() {
        if keeping || id.find(line).is_some() {
            keeping = is_its(line).unwrap_or(keeping);
        }
        has_others |= !keeping;
        if keeping {
            rows.extend(line.iter().chain(b"\n"));
        }
    }
    has_others.then_some(rows)
}
