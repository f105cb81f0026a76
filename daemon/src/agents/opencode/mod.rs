//! OpenCode. Its events come from regent's plugin, and bring the transcript's rows with them.
//!
//! A row is `{"session": …}`, or `{"info": …, "parts": […]}` as in `opencode export`: a person's whole message, or a
//! reply's `info` with one of its parts or none. A later row replaces an earlier `info` or part with the same id.

mod events;
mod fork;
mod inline;
mod past;
mod rows;
mod tools;

use serde_json::Value;

use super::{Agent, BadPayload, Copied, Event, Forking, Message, Past, Place, Source, Unresumable, json};
use crate::attribution::Intent;
use crate::model::Time;

pub const NAME: &str = "opencode";

pub struct OpenCode;

impl Agent for OpenCode {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        tools::summary(arguments)
    }

    fn output(&self, result: &Value) -> String {
        tools::output(result)
    }

    fn file_copies(&self) -> &'static [&'static str] {
        &["/metadata/filediff/before", "/metadata/filediff/after"]
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        rows::messages(&json::parse(row).ok()?)
    }

    fn row_time(&self, row: &[u8]) -> Option<Time> {
        rows::time(&json::parse(row).ok()?)
    }

    fn fork(&self, forking: &Forking) -> Result<Copied, Unresumable> {
        fork::fork(forking).ok_or(Unresumable::NotOnRecord)
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        past::identify(source)
    }

    fn convert(&self, source: Source, past: &Past) -> Option<Vec<u8>> {
        Some(past::convert(source, past))
    }
}
