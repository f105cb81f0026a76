//! The messages in Gemini CLI's chat log.
//!
//! A response is written again, whole, each time that it gains something. Each of its messages therefore has a row
//! id of its own, and the repeats of one are alike. What the log later removes was said all the same, and stays.

use serde_json::Value;

use super::tools;
use super::wire::{Row, Thought, ToolCall};
use crate::agents::{Body, CallInput, Message, Usage};
use crate::attribution::{Declaration, Replacement};
use crate::model::Outcome;

/// How messages start that have the user's role and only set the scene.
const CONTEXT: [&str; 3] = ["<session_context>", "<hook_context>", "This is the Gemini CLI. We are setting up"];
/// How those start that report something.
const REPORTS: [&str; 3] = ["I ran the following shell command:", "System: ", "[System"];
/// How the summary starts that replaces the history.
const SUMMARIES: [&str; 3] = ["<state_snapshot>", "<summary>", "<scratchpad>"];

impl ToolCall {
    pub fn has_ended(&self) -> bool {
        matches!(self.status.as_str(), "success" | "error" | "cancelled")
    }
}

/// A string, or the text of a list of parts.
pub fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text).collect(),
        Value::Object(part) if content["thought"] != true => part.get("text").map(text).unwrap_or_default(),
        _ => String::new(),
    }
}

/// A prompt without the files that `@` pulled in, and without what hooks added.
pub fn typed(prompt: &str) -> &str {
    let additions = ["--- Content from referenced files ---", "<hook_context>"];
    additions.iter().filter_map(|start| prompt.find(start)).min().map_or(prompt, |end| prompt[..end].trim_end())
}

pub fn messages(row: Row) -> Option<Vec<Message>> {
    let (Some(id), Some(kind)) = (row.id, row.kind) else {
        let is_known = row.session_id.or(row.patch).or(row.rewind_to).is_some() || row.set.is_some();
        let history = row.set.and_then(|set| set.messages).unwrap_or_default();
        return is_known.then(|| history.into_iter().filter_map(messages).flatten().collect());
    };
    let message = |key: &str, body| Message {
        row: Some(format!("{id}/{key}")),
        time: row.timestamp.map(Into::into),
        cwd: None,
        model: row.model.clone(),
        body,
    };
    let said = Some(text(&row.content)).filter(|said| !said.trim().is_empty());
    let mut found = Vec::new();
    match kind.as_str() {
        "user" => found.extend(said.and_then(|said| user(said, &row.display_content)).map(|body| message("", body))),
        "gemini" => {
            let thoughts = Vec::from_iter(row.thoughts.into_iter().flatten().map(thought));
            found.extend((!thoughts.is_empty()).then(|| message("thinking", Body::Thinking(thoughts.join("\n\n")))));
            // With no model, it is something that Gemini CLI put in the model's mouth.
            let is_made_up = row.model.is_none() && row.content.is_array();
            found.extend(said.filter(|_| !is_made_up).map(|said| message("reply", Body::Reply(said))));
            found.extend(row.tokens.map(|tokens| {
                let usage = Usage {
                    response: id.clone(),
                    input: tokens
                        .input
                        .or_zero()
                        .saturating_sub(tokens.cached.or_zero())
                        .saturating_add(tokens.tool.or_zero()),
                    output: tokens.output.or_zero().saturating_add(tokens.thoughts.or_zero()),
                    cache_read: tokens.cached.or_zero(),
                    cache_write: 0,
                    is_partial: false,
                };
                message("usage", Body::Usage(usage))
            }));
            for mut call in row.tool_calls.into_iter().flatten().filter(|call| !call.id.is_empty()) {
                let result = call.has_ended().then(|| message(&format!("result/{}", call.id), result(&mut call)));
                let result = result.map(|result| Message { time: call.timestamp.map(Into::into), ..result });
                let key = format!("call/{}", call.id);
                found.push(message(&key, Body::Call(CallInput { id: call.id, tool: call.name, arguments: call.args })));
                found.extend(result);
            }
        }
        "info" | "warning" | "error" => found.extend(said.map(|said| message("", Body::System(said)))),
        _ => return None,
    }
    Some(found)
}

fn user(said: String, display: &Value) -> Option<Body> {
    let starts_with = |starts: &[&str]| starts.iter().any(|start| said.trim_start().starts_with(start));
    Some(match text(display) {
        _ if starts_with(&CONTEXT) => return None,
        _ if starts_with(&SUMMARIES) => Body::System("The conversation was compacted.".into()),
        _ if starts_with(&REPORTS) => Body::System(said),
        shown if shown.is_empty() => Body::Prompt { text: typed(&said).into(), turn: None },
        shown => Body::Prompt { text: shown, turn: None },
    })
}

fn thought(Thought { subject, description }: Thought) -> String {
    if subject.is_empty() { description } else { format!("{subject}: {description}") }
}

fn result(call: &mut ToolCall) -> Body {
    let response = &call.result[0]["functionResponse"]["response"];
    let text = text(response.get("output").or(response.get("error")).unwrap_or(&call.result));
    let has_error = !response["error"].is_null() && response["error"] != "";
    let outcome = match call.status.as_str() {
        "success" if !has_error => tools::outcome(&call.name, &text),
        "cancelled" if text.contains("User denied") || text.contains("did not allow") => Outcome::Denied,
        "cancelled" => Outcome::Interrupted,
        _ if text.contains("denied by policy") || text.starts_with("Tool execution blocked") => Outcome::Denied,
        _ => Outcome::Failed,
    };
    let display = &call.result_display;
    let path = display["filePath"].as_str().or(call.args["file_path"].as_str());
    let is_the_models =
        !tools::is_edited_by_person(&call.args) && display["diffStat"]["user_added_lines"].as_u64().unwrap_or(0) == 0;
    let change = path.zip(display["newContent"].as_str()).filter(|_| is_the_models).map(|(path, new)| {
        let old = display["originalContent"].as_str().unwrap_or_default().into();
        (path.into(), Declaration::Replacements(vec![Replacement { old, new: new.into(), all: false }]))
    });
    let changes = Vec::from_iter(change.filter(|_| outcome == Outcome::Succeeded));
    Body::Result { call: call.id.clone(), text, outcome, changes, subagent: call.agent_id.take() }
}
