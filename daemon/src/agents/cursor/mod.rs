//! Cursor, the editor and its CLI.
//!
//! Its own transcripts have no call ids, results, thinking or times. So a live session's rows are made from its hooks,
//! in the same shape, and its files are read only by an import.

mod events;
mod tools;
mod transcript;

use serde_json::Value;

use super::{Agent, BadPayload, Event, Message, Past, Place, Source, blocks, json};
use crate::attribution::Intent;
use crate::model::Time;

pub const NAME: &str = "cursor";

pub struct Cursor;

impl Agent for Cursor {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn signature(&self) -> Option<fn(&str) -> bool> {
        Some(|payload| {
            payload.contains("\"cursor_version\"")
                && json::payload::<Value>(payload).is_ok_and(|payload| payload.get("cursor_version").is_some())
        })
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        let keys = ["command", "pattern", "file_path", "path", "url", "query", "search_term", "description"];
        blocks::first(arguments, &keys).map(String::from)
    }

    fn plan(&self, tool: &str, arguments: &Value) -> Option<String> {
        blocks::filled(&arguments["plan"]).filter(|_| tool == "CreatePlan")
    }

    fn output(&self, result: &Value) -> String {
        tools::output(result)
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        transcript::messages(&json::parse(row).ok()?)
    }

    fn row_time(&self, row: &[u8]) -> Option<Time> {
        transcript::time(&json::parse(row).ok()?)
    }

    fn hides_call_ids(&self) -> bool {
        true
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(transcript::identify(source))
    }

    fn convert(&self, source: Source, _: &Past) -> Option<Vec<u8>> {
        source.files.read(source.path).map(|file| transcript::with_ids(&file))
    }
}
