//! A copy of a Gemini CLI conversation: its log is played up to a call, and the messages that then stand are written.

use serde_json::{Value, json};

use crate::agents::forking::{UNFINISHED, objects, text_of};
use crate::agents::{Copied, Forking, json};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn fork(forking: &Forking) -> Option<Copied> {
    let makes_call = |message: &Value| {
        forking.cut.is_some_and(|cut| list(&message["toolCalls"]).iter().any(|call| call["id"] == cut.call.as_str()))
    };
    let (mut messages, mut last) = (Vec::new(), None::<Value>);
    for row in objects(forking.rows) {
        match &last {
            // The response is written again as its calls end, perhaps after a notice.
            Some(id) if row["id"] != *id => continue,
            Some(_) => {}
            None if makes_call(&row) => last = Some(row["id"].clone()),
            None => last = list(&row["$set"]["messages"]).iter().find(|it| makes_call(it)).map(|it| it["id"].clone()),
        }
        play(&mut messages, row);
    }
    if forking.cut.is_some() {
        messages.truncate(messages.iter().position(makes_call)? + 1);
    }
    messages.iter().find(|message| message["type"] == "user")?;
    for message in &mut messages {
        answer(message, forking);
        forking.relocate(message);
    }
    let session = forking.random.to_string();
    let header = json!({
        "sessionId": session, "projectHash": regent_protocol::sha256(forking.cwd.as_bytes()),
        "startTime": forking.time(), "lastUpdated": forking.time(), "kind": "main",
    });
    Some(Copied { session, file: json::lines([header].into_iter().chain(messages)), rows: None })
}

fn play(messages: &mut Vec<Value>, row: Value) {
    let place = |messages: &[Value], id: &Value| messages.iter().rposition(|message| message["id"] == *id);
    if let Some(id) = row.get("$rewindTo") {
        messages.truncate(place(messages, id).unwrap_or(0));
    } else if let Some(patch) = row.get("$patch") {
        for update in [patch].into_iter().chain(list(&patch["updates"])) {
            place(messages, &update["id"]).into_iter().for_each(|at| amend(&mut messages[at], update));
        }
        messages.retain(|message| !list(&patch["removeIds"]).contains(&message["id"]));
        messages.sort_by_cached_key(|message| list(&patch["orderIds"]).iter().position(|id| *id == message["id"]));
    } else if let Some(all) = row["$set"]["messages"].as_array() {
        *messages = all.iter().filter(|message| message.is_object()).cloned().collect();
    } else if row["id"].is_string() {
        match place(messages, &row["id"]) {
            Some(at) => messages[at] = row,
            None => messages.push(row),
        }
    }
}

fn calls(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    message.get_mut("toolCalls").and_then(Value::as_array_mut).into_iter().flatten().filter(|call| call.is_object())
}

fn amend(message: &mut Value, update: &Value) {
    if let Some(content) = update.get("content") {
        message["content"] = content.clone();
    }
    for call in calls(message) {
        let newer = list(&update["toolCalls"]).iter().find(|newer| newer["id"] == call["id"]);
        newer.and_then(|newer| newer.get("result")).into_iter().for_each(|result| call["result"] = result.clone());
    }
}

/// Leaves out the calls that came later, and gives the others a result. Gemini CLI makes the model's turn from those.
fn answer(message: &mut Value, forking: &Forking) {
    for (key, id) in [("toolCalls", "/id"), ("content", "/functionCall/id")] {
        if let Some(items) = message.get_mut(key).and_then(Value::as_array_mut) {
            items.retain(|item| !item.pointer(id).is_some_and(|id| forking.is_later(text_of(id))));
        }
    }
    for call in calls(message).filter(|call| call["result"].is_null() || forking.is_running(text_of(&call["id"]))) {
        let response = json!({"id": call["id"], "name": call["name"], "response": {"error": UNFINISHED}});
        (call["result"], call["status"]) = (json!([{"functionResponse": response}]), json!("cancelled"));
        call["resultDisplay"] = json!(UNFINISHED);
    }
}
