//! The neutral format, for any agent that has no adapter. An event is also its own transcript row.

mod events;
mod past;
mod wire;

use serde_json::Value;

use super::{Agent, BadPayload, Event, Message, Past, Place, Source, json};
use crate::attribution::{Declaration, Edit, Intent, Replacement};
use crate::model::Time;
use wire::{Arguments, Row, Write};

pub const NAME: &str = regent_protocol::NEUTRAL;

pub struct Generic;

impl Agent for Generic {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        let row = json::payload(payload)?;
        events::translate(row).map(Some).map_err(BadPayload::Broken)
    }

    fn intent(&self, _: &str, arguments: &Value, place: Place) -> Intent {
        match Arguments::read(arguments) {
            Ok(Arguments { writes: Some(writes), .. }) if writes.is_empty() => Intent::Inert,
            Ok(Arguments { writes: Some(writes), .. }) => Intent::Files(edits(writes, place)),
            Ok(Arguments { command: Some(command), .. }) => place.shell(&command),
            Ok(Arguments { reads: Some(path), .. }) => Intent::Read(place.absolute(&path)),
            Ok(Arguments { task: Some(task), .. }) => Intent::Delegate(task),
            _ => Intent::Opaque,
        }
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        let aims = ["/command", "/writes/0/path", "/reads", "/task"];
        aims.iter().find_map(|aim| arguments.pointer(aim)?.as_str()).map(String::from)
    }

    fn output(&self, result: &Value) -> String {
        events::text_of(result)
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        events::messages(json::parse(row).ok()?)
    }

    fn row_time(&self, row: &[u8]) -> Option<Time> {
        Row::read(&json::parse(row).ok()?).ok()?.time()
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        past::identify(source)
    }

    fn convert(&self, source: Source, past: &Past) -> Option<Vec<u8>> {
        past::convert(source, past)
    }
}

/// One edit for each file: a later write to the same file builds on the earlier.
fn edits(writes: Vec<Write>, place: Place) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for Write { path, content, old, new, all, delete } in writes {
        let declaration = match (content, old.zip(new)) {
            _ if delete == Some(true) => Declaration::Deletion,
            (Some(content), _) => Declaration::Content(content),
            (_, Some((old, new))) => Declaration::Replacements(vec![Replacement { old, new, all: all == Some(true) }]),
            _ => Declaration::Unstated,
        };
        let path = place.absolute(&path);
        match edits.iter_mut().find(|edit| edit.path == path) {
            None => edits.push(Edit::new(path, declaration)),
            Some(edit) => edit.declaration = joined(&edit.declaration, declaration),
        }
    }
    edits
}

fn joined(first: &Declaration, next: Declaration) -> Declaration {
    match (first, &next) {
        (Declaration::Replacements(first), Declaration::Replacements(next)) => {
            Declaration::Replacements([&first[..], next].concat())
        }
        (Declaration::Content(text), Declaration::Replacements(_)) => next
            .apply(text.as_bytes())
            .and_then(|expected| String::from_utf8(expected.content).ok())
            .map_or(Declaration::Unstated, Declaration::Content),
        (_, Declaration::Replacements(_)) => Declaration::Unstated,
        _ => next,
    }
}
