//! The messages in Copilot's `events.jsonl`, which holds those of a session's subagents too.

use std::path::PathBuf;

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::Value;

use super::tools;
use crate::agents::{Body, CallInput, Event, Located, Message, Past, Source, Tails, blocks, json};
use crate::model::{Actor, Outcome, SessionId, Time};

/// A row's type is `family.name`. Of these families, the rows that are not read say nothing of the conversation.
const FAMILIES: &str = "session assistant tool hook permission subagent skill system model user external_tool";
/// How far back a starting call, and the model's name, are looked for.
const ROWS_SEARCHED: usize = 128;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    timestamp: Option<Time>,
    agent_id: Option<String>,
    #[serde(default)]
    data: Value,
}

pub fn identify(source: Source) -> Option<Past> {
    let start: Row = source.head.lines().find_map(|row| json::parse(row).ok())?;
    let id = blocks::filled(&start.data["sessionId"]).filter(|_| start.kind == "session.start")?;
    let actor = Actor { session: SessionId::new(super::NAME, id), subagent: None };
    Some(Past { cwd: folder(&start), ..Past::of(actor) })
}

fn folder(row: &Row) -> Option<PathBuf> {
    let context = if row.kind == "session.context_changed" { &row.data } else { &row.data["context"] };
    context["cwd"].as_str().map(PathBuf::from)
}

fn model(row: &Row) -> Option<String> {
    let named =
        blocks::first(&row.data, &["model", "newModel", "selectedModel"]).or(row.data["usage"]["model"].as_str());
    named.filter(|model| *model != "auto").map(String::from)
}

fn requests(row: &Row) -> impl Iterator<Item = CallInput> {
    blocks::items(&row.data["toolRequests"]).iter().filter_map(|request| {
        let (id, tool) = (blocks::filled(&request["toolCallId"])?, blocks::filled(&request["name"])?);
        Some(CallInput { id, tool, arguments: blocks::decoded(request["arguments"].clone()) })
    })
}

pub fn messages(row: Row) -> Option<Vec<Message>> {
    let (data, content) = (&row.data, blocks::filled(&row.data["content"]));
    let usage = |counts: &Value| {
        let response = blocks::first(counts, &["apiCallId"]).or(row.id.as_deref()).unwrap_or_default();
        blocks::gross_usage(response, counts, blocks::CAMEL_COUNTS)
    };
    let bodies = match row.kind.as_str() {
        "session.start" | "session.resume" | "session.context_changed" | "session.model_change" => vec![Body::Context],
        // A message with a source is a skill's text, say, unless it is a subagent's task.
        "user.message" if row.agent_id.is_none() && data["source"].as_str().is_some_and(|source| source != "user") => {
            Vec::from_iter(content.map(Body::System))
        }
        "user.message" => Vec::from_iter(content.map(|text| Body::Prompt { text, turn: row.id.clone() })),
        "assistant.message" => {
            let said = [blocks::filled(&data["reasoningText"]).map(Body::Thinking), content.map(Body::Reply)];
            said.into_iter().flatten().chain(requests(&row).map(Body::Call)).chain(usage(data)).collect()
        }
        "assistant.reasoning" => Vec::from_iter(content.map(Body::Thinking)),
        "session.usage_record" => Vec::from_iter(usage(&data["usage"])),
        "tool.execution_complete" => Vec::from_iter(result(data)),
        "permission.completed" if data["result"]["kind"].as_str().is_some_and(|kind| kind.starts_with("approved")) => {
            Vec::from_iter(blocks::filled(&data["toolCallId"]).map(Body::Allowed))
        }
        "abort" => vec![Body::Stopped],
        "subagent.started" => vec![Body::Context],
        "system.notification" => Vec::from_iter(content.map(Body::System)),
        "session.compaction_complete" => vec![Body::System("The conversation was compacted.".into())],
        kind if FAMILIES.split_ascii_whitespace().any(|family| kind.split('.').next() == Some(family)) => Vec::new(),
        _ => return None,
    };
    let launch = blocks::filled(&data[if row.kind == "subagent.started" { "toolCallId" } else { "parentToolCallId" }]);
    // Older versions know a subagent only by the call that started it.
    let subagent = row.agent_id.clone().or(launch.clone());
    let message = |body| {
        let body = match subagent.clone() {
            Some(subagent) => Body::Aside { subagent, launch: launch.clone(), body: Box::new(body) },
            None => body,
        };
        Message { row: row.id.clone(), time: row.timestamp, cwd: folder(&row), model: model(&row), body }
    };
    Some(bodies.into_iter().map(message).collect())
}

fn result(data: &Value) -> Option<Body> {
    let text = data["result"]["content"].as_str().or(data["error"]["message"].as_str()).unwrap_or_default();
    let outcome = match data["error"]["code"].as_str() {
        _ if data["success"] == true => tools::outcome(text),
        Some("rejected" | "denied") => Outcome::Denied,
        _ => Outcome::Failed,
    };
    let (call, subagent) = (blocks::filled(&data["toolCallId"])?, tools::started_agent(text));
    Some(Body::Result { call, text: text.into(), outcome, changes: Vec::new(), subagent })
}

/// The like calls of the actor's latest response that have not ended. Mostly that response is not written yet, and
/// only the model is learned.
pub fn locate(event: &Event, tails: &dyn Tails) -> Option<Vec<Located>> {
    let likeness = tools::likeness(&event.kind.call()?.arguments);
    let rows =
        tails.rows(event.transcript.as_ref()?).take(ROWS_SEARCHED).filter_map(|row| json::parse::<Row>(&row).ok());
    let (mut over, mut ids, mut latest_model) = (Vec::new(), None, None);
    for row in rows.filter(|row| row.agent_id == event.actor.subagent) {
        latest_model = latest_model.or_else(|| model(&row));
        match row.kind.as_str() {
            "tool.execution_complete" => over.extend(blocks::filled(&row.data["toolCallId"])),
            "assistant.message" | "user.message" | "abort" if ids.is_none() => {
                let is_it = |call: &CallInput| !over.contains(&call.id) && tools::likeness(&call.arguments) == likeness;
                ids = Some(Vec::from_iter(requests(&row).filter(is_it).map(|call| call.id)));
            }
            _ => {}
        }
        if ids.is_some() && latest_model.is_some() {
            break;
        }
    }
    let ids = ids.into_iter().flatten().chain([String::new()]);
    Some(ids.map(|id| Located { id, model: latest_model.clone(), ..Located::default() }).collect())
}
