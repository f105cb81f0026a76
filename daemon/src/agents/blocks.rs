//! Messages that are lists of typed blocks, in the shape that several agents have taken from Anthropic's API.

use serde_json::Value;

use super::json::Count;
use super::{Body, CallInput, Usage};
use crate::attribution::{Declaration, Replacement};
use crate::model::Outcome;

/// A list's items. Anything else but null is a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub fn filled(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.trim().is_empty()).map(String::from)
}

/// The first of these fields that is a string.
pub fn first<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str())
}

/// The text of a string or of blocks. An image, say, is shown by its type.
pub fn text(content: &Value) -> String {
    let text = |block: &Value| match block.as_str().or(block["text"].as_str()) {
        Some(text) => Some(text.to_owned()),
        None => block["type"].as_str().map(|kind| format!("[{kind}]")),
    };
    Vec::from_iter(items(content).iter().filter_map(text)).join("\n")
}

/// What a model thought, said and called.
pub fn response(content: &Value) -> Vec<Body> {
    let body = |block: &Value| match block["type"].as_str() {
        None => filled(block).map(Body::Reply),
        Some("text") => filled(&block["text"]).map(Body::Reply),
        Some("thinking") => filled(&block["thinking"]).map(Body::Thinking),
        Some("tool_use" | "toolCall") => {
            let arguments = block.get("input").unwrap_or(&block["arguments"]).clone();
            Some(Body::Call(CallInput { id: filled(&block["id"])?, tool: filled(&block["name"])?, arguments }))
        }
        Some(_) => None,
    };
    items(content).iter().filter_map(body).collect()
}

/// A result that tells of no file and no subagent.
pub fn result(call: &Value, text: String, outcome: Outcome) -> Option<Body> {
    Some(Body::Result { call: filled(call)?, text, outcome, changes: Vec::new(), subagent: None })
}

/// From the counts of input, output, cache reads and cache writes, where the first includes the last two.
pub fn gross_usage(response: &str, counts: &Value, keys: [&str; 4]) -> Option<Body> {
    let [input, output, cache_read, cache_write] = keys.map(|key| Count::of(&counts[key]).or_zero());
    let input = input.checked_sub(cache_read.saturating_add(cache_write)).unwrap_or(input);
    let usage = Usage { response: response.into(), input, output, cache_read, cache_write, is_partial: false };
    Count::of(&counts[keys[1]]).0.map(|_| Body::Usage(usage))
}

pub const CAMEL_COUNTS: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];

/// A value that may have been sent as JSON in a string.
pub fn decoded(value: Value) -> Value {
    let inner = value.as_str().filter(|text| text.starts_with(['{', '[']));
    inner.and_then(|text| super::json::parse(text.as_bytes()).ok()).unwrap_or(value)
}

/// An edit that replaces the text in one argument by that in another.
pub fn replacement(arguments: &Value, old: &str, new: &str) -> Option<Declaration> {
    let (old, new) = (arguments[old].as_str()?.into(), arguments[new].as_str()?.into());
    Some(Declaration::Replacements(vec![Replacement { old, new, all: arguments["replace_all"] == true }]))
}
