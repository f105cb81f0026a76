//! Cline: its CLI, and its extension for editors. They run the same tools, and tell their hooks different things.

mod events;
mod tools;
mod transcript;

use serde_json::Value;

use super::{Agent, BadPayload, CallInput, Event, Message, Past, Place, Source, ToRows, json};
use crate::attribution::Intent;
use crate::model::{Time, short_hash};

pub const NAME: &str = "cline";

pub struct Cline;

impl Agent for Cline {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn announces_its_end(&self) -> bool {
        false
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, tool: &str, arguments: &Value) -> Option<String> {
        tools::summary(tool, arguments)
    }

    fn plan(&self, tool: &str, arguments: &Value) -> Option<String> {
        super::blocks::filled(&arguments["response"]).filter(|_| tool == "plan_mode_respond")
    }

    fn output(&self, result: &Value) -> String {
        tools::output(result)
    }

    fn likeness(&self, call: &CallInput) -> Option<u64> {
        Some(short_hash(&[call.tool.as_bytes(), call.arguments.to_string().as_bytes()]))
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        transcript::messages(&json::parse(row).ok()?)
    }

    fn row_time(&self, row: &[u8]) -> Option<Time> {
        transcript::time(&json::parse(row).ok()?)
    }

    fn document(&self) -> Option<ToRows> {
        Some(transcript::rows)
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(transcript::identify(source))
    }

    fn convert(&self, source: Source, _: &Past) -> Option<Vec<u8>> {
        let document = source.files.read(source.path)?;
        Some(transcript::rows(&document).unwrap_or_else(|| transcript::salvage(&document)))
    }
}
