//! A copy of an OpenCode conversation, as `opencode import` reads it. Ids are unique across sessions, so all are new.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{past, rows};
use crate::agents::forking::{UNFINISHED, has_broken_seal, objects, replace_strings, text_of};
use crate::agents::{Copied, Forking, json};
use crate::model::short_hash;

/// An id's label and time, by which messages and parts are ordered. The rest is random.
const ORDERED: usize = 16;

/// A message's `info`, and its parts by id.
type Message = (Value, BTreeMap<String, Value>);

fn call(part: &Value) -> Option<String> {
    rows::call(part).map(|call| call.id)
}

pub fn fork(forking: &Forking) -> Option<Copied> {
    let (mut source, mut by_id) = (Value::Null, BTreeMap::<String, Message>::new());
    for mut row in objects(forking.rows) {
        if row["session"].is_object() {
            source = row["session"].take();
        } else if let Some(id) = row["info"]["id"].as_str() {
            let (info, parts) = by_id.entry(id.into()).or_default();
            let new = row["parts"].as_array().into_iter().flatten();
            parts.extend(new.filter_map(|part| Some((part["id"].as_str()?.to_owned(), part.clone()))));
            *info = row["info"].take();
        }
    }
    let mut messages = Vec::from_iter(by_id.into_values());
    messages.sort_by_key(|(info, _)| info["time"]["created"].as_i64());
    if let Some(cut) = forking.cut {
        let makes_call = |(_, parts): &Message| parts.values().any(|part| call(part).as_ref() == Some(&cut.call));
        messages.truncate(messages.iter().position(makes_call)? + 1);
        let (info, parts) = messages.last_mut()?;
        let last = parts.iter().rfind(|(_, part)| call(part).is_some_and(|id| !forking.is_later(&id)))?.0.clone();
        parts.retain(|id, part| *id <= last || part["type"] == "step-finish");
        info.as_object_mut()?.remove("error");
    }
    messages.first()?;

    let now = forking.now.as_millisecond();
    let random = |id: &str| format!("{:014x}", short_hash(&[forking.random.as_bytes(), id.as_bytes()]) >> 8);
    // Sessions count down, so that the newest sorts first.
    let session = format!("ses_{:012x}{}", !(now << 12) & 0xffff_ffff_ffff, random(""));
    let old = messages.iter().flat_map(|(info, parts)| parts.keys().map(String::as_str).chain([text_of(&info["id"])]));
    let ids: HashMap<String, String> = old.map(|id| (id.into(), format!("{id:.ORDERED$}{}", random(id)))).collect();
    let messages = Vec::from_iter(messages.into_iter().map(|message| renew(message, &session, &ids, forking)));
    let info = json!({
        "id": session, "slug": source["slug"].as_str().unwrap_or("fork"), "directory": forking.cwd,
        "projectID": source["projectID"].as_str().unwrap_or("global"), "version": text_of(&source["version"]),
        "title": format!("{} (fork)", messages.iter().find_map(rows::typed).unwrap_or_default().chars().take(60).collect::<String>()),
        "time": {"created": now, "updated": now},
    });
    let file = json::lines([json!({"info": info, "messages": messages})]);
    let rows = [json!({ "session": info })].into_iter().chain(messages.into_iter().flat_map(past::rows_of));
    Some(Copied { session, file, rows: Some(json::lines(rows)) })
}

fn renew((mut info, parts): Message, session: &str, ids: &HashMap<String, String>, forking: &Forking) -> Value {
    let created = info["time"]["created"].clone();
    if info["role"] == "assistant" && info["time"].is_object() && info["time"]["completed"].is_null() {
        info["time"]["completed"] = created.clone();
    }
    let mut kept = Vec::new();
    for (id, mut part) in parts {
        let call = call(&part);
        // Patches and snapshots name states in the old folder's own store.
        if part["type"] == "patch" || has_broken_seal(&part) || call.as_ref().is_some_and(|id| forking.is_later(id)) {
            continue;
        }
        part.as_object_mut().and_then(|part| part.remove("snapshot"));
        let has_ended = matches!(text_of(&part["state"]["status"]), "completed" | "error");
        if call.is_some_and(|id| !has_ended || forking.is_running(&id)) {
            let time = json!({"start": created, "end": created});
            part["state"] =
                json!({"status": "error", "input": part["state"]["input"], "error": UNFINISHED, "time": time});
        }
        (part["id"], part["messageID"]) = (json!(ids[&id]), json!(ids[text_of(&info["id"])]));
        part["sessionID"] = json!(session);
        kept.push(part);
    }
    info["sessionID"] = json!(session);
    let mut message = json!({"info": info, "parts": kept});
    replace_strings(&mut message, &|text| ids.get(text).cloned());
    forking.relocate(&mut message);
    message
}
