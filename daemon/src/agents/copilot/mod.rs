//! GitHub Copilot CLI. Its hooks have no call id, and its transcript, which has, is written a moment after them.

mod events;
mod tools;
mod transcript;

use serde_json::Value;

use super::{Agent, BadPayload, CallInput, Event, Located, Message, Past, Place, Source, Tails, blocks, json};
use crate::attribution::Intent;
use crate::model::Time;

pub const NAME: &str = "copilot";

pub struct Copilot;

impl Agent for Copilot {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn signature(&self) -> Option<fn(&str) -> bool> {
        Some(|payload| {
            payload.contains("\"timestamp\"")
                && json::payload(payload).is_ok_and(|payload| events::is_copilots(&payload))
        })
    }

    fn announces_its_end(&self) -> bool {
        false
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        let keys = ["path", "filePath", "command", "pattern", "url", "query", "description", "skill"];
        blocks::first(arguments, &keys).map(String::from)
    }

    fn plan(&self, tool: &str, arguments: &Value) -> Option<String> {
        blocks::filled(&arguments["summary"]).filter(|_| tool == "exit_plan_mode")
    }

    fn output(&self, result: &Value) -> String {
        blocks::text(result)
    }

    fn file_copies(&self) -> &'static [&'static str] {
        &[""]
    }

    fn likeness(&self, call: &CallInput) -> Option<u64> {
        Some(tools::likeness(&call.arguments))
    }

    fn locate(&self, event: &Event, _: Time, tails: &dyn Tails) -> Vec<Located> {
        transcript::locate(event, tails).unwrap_or_default()
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        transcript::messages(json::parse(row).ok()?)
    }

    fn shares_transcript(&self) -> bool {
        true
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(transcript::identify(source))
    }
}
