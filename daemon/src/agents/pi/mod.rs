//! Pi. Its events come from regent's extension, which passes Pi's own on with the session's id, file and folder.

mod events;
mod tools;
mod transcript;

use serde_json::Value;

use super::{Agent, BadPayload, Event, Message, Past, Place, Source, blocks, json};
use crate::attribution::Intent;

pub const NAME: &str = "pi";

pub struct Pi;

impl Agent for Pi {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        blocks::first(arguments, &["command", "pattern", "path"]).map(String::from)
    }

    fn output(&self, result: &Value) -> String {
        blocks::text(result)
    }

    fn file_copies(&self) -> &'static [&'static str] {
        &["/0/text"]
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        transcript::messages(json::parse(row).ok()?)
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(transcript::identify(source))
    }
}
