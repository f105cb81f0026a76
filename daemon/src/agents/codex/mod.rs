//! Codex.

mod events;
mod fork;
mod identity;
mod items;
mod outcome;
#[cfg(test)]
mod tests;
mod tools;
mod transcript;
mod wire;

use serde_json::Value;

use super::{Agent, BadPayload, Copied, Event, Forking, Message, Past, Place, Source, Unresumable, json};
use crate::attribution::Intent;

pub const NAME: &str = "codex";

pub struct Codex;

impl Agent for Codex {
    fn event(&self, payload: &str) -> Result<Option<Event>, BadPayload> {
        events::translate(json::payload(payload)?)
    }

    fn intent(&self, tool: &str, arguments: &Value, place: Place) -> Intent {
        tools::intent(tool, arguments, place).unwrap_or_else(|| super::reach::unlisted(tool))
    }

    fn summary(&self, tool: &str, arguments: &Value) -> Option<String> {
        tools::summary(tool, arguments)
    }

    fn output(&self, result: &Value) -> String {
        result.as_str().map_or_else(|| result.to_string(), String::from)
    }

    fn hides_response_ids(&self) -> bool {
        true
    }

    fn leaves_commands_running(&self) -> bool {
        true
    }

    fn messages(&self, row: &[u8]) -> Option<Vec<Message>> {
        transcript::messages(row)
    }

    fn fork(&self, forking: &Forking) -> Result<Copied, Unresumable> {
        fork::fork(forking).ok_or(Unresumable::NotOnRecord)
    }

    fn identify(&self, source: Source) -> Vec<Past> {
        Vec::from_iter(identity::identify(source))
    }

    fn convert(&self, source: Source, past: &Past) -> Option<Vec<u8>> {
        match identity::whole(source) {
            Some(whole) => Some(json::lines([whole.session].into_iter().chain(whole.items))),
            None if past.actor.subagent.is_none() => transcript::with_prompts(source),
            None => None,
        }
    }
}
