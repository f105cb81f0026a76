//! Claude Code.

mod events;
mod fork;
mod tools;
mod transcript;
mod wire;

use serde_json::Value;

use super::{Agent, BadPayload, Copied, Event, Forking, Message, Past, Place, Source, Unresumable};
use crate::attribution::Intent;

pub const NAME: &str = "claude";

pub struct Claude;

impl Agent for Claude {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(super::json::payload(payload)?)
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, _: &str, arguments: &Value) -> Option<String> {
        let keys = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description", "skill"];
        keys.iter().find_map(|key| arguments[key].as_str()).map(String::from)
    }

    fn plan(&self, tool: &str, arguments: &Value) -> Option<String> {
        arguments["plan"].as_str().filter(|_| tool == "ExitPlanMode").map(String::from)
    }

    fn output(&self, result: &Value) -> String {
        match (result, result["stdout"].as_str(), result["stderr"].as_str()) {
            (Value::String(text), ..) => text.clone(),
            (_, Some(stdout), Some(stderr)) if !stderr.is_empty() => format!("{stdout}\n{stderr}"),
            (_, Some(stdout), _) => stdout.to_owned(),
            _ => result.to_string(),
        }
    }

    fn file_copies(&self) -> &'static [&'static str] {
        &["/originalFile", "/content", "/file/content"]
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        super::json::parse(row).ok().and_then(transcript::messages)
    }

    fn fork(&self, forking: &Forking) -> Result<Copied, Unresumable> {
        fork::fork(forking).ok_or(Unresumable::NotOnRecord)
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(transcript::identify(source))
    }
}
