//! Gemini CLI.

mod events;
mod fork;
mod identity;
mod pending;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;
mod wire;

use serde_json::Value;

use super::{
    Agent, BadPayload, CallInput, Copied, Event, Forking, Located, Message, Past, Place, Source, Tails, Unresumable,
    json,
};
use crate::attribution::Intent;
use crate::model::Time;

pub const NAME: &str = "gemini";

pub struct Gemini;

impl Agent for Gemini {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        let keys = ["command", "file_path", "absolute_path", "pattern", "query", "prompt", "dir_path", "path", "name"];
        keys.iter().find_map(|key| arguments[key].as_str()).map(String::from)
    }

    fn output(&self, result: &Value) -> String {
        transcript::text(result.get("llmContent").unwrap_or(result))
    }

    fn file_copies(&self) -> &'static [&'static str] {
        &["/returnDisplay/originalContent", "/returnDisplay/newContent", "/llmContent"]
    }

    fn likeness(&self, call: &CallInput) -> Option<u64> {
        Some(tools::likeness(&call.tool, &call.arguments))
    }

    fn locate(&self, event: &Event, time: Time, tails: &dyn Tails) -> Vec<Located> {
        pending::locate(event, time, tails).unwrap_or_default()
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        transcript::messages(json::parse(row).ok()?)
    }

    fn fork(&self, forking: &Forking) -> Result<Copied, Unresumable> {
        fork::fork(forking).ok_or(Unresumable::NotOnRecord)
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(identity::identify(source))
    }

    fn convert(&self, source: Source, _: &Past) -> Option<Vec<u8>> {
        identity::whole(source).map(json::lines)
    }
}
