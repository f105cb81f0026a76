//! A copy of a Codex conversation: one rollout that holds all of it, and points into no other.

use foldhash::HashSet;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::agents::forking::{UNFINISHED, has_broken_seal, objects, replace_strings, text_of};
use crate::agents::{Copied, Cut, Forking, json};
use crate::model::Time;

/// Deeper than this, forks of forks form a circle.
const MAX_DEPTH: usize = 64;

/// The kind of item in the model's own history.
fn item(row: &Value) -> Option<&str> {
    row["payload"]["type"].as_str().filter(|_| row["type"] == "response_item")
}

fn is_call(row: &Value) -> bool {
    matches!(item(row), Some("function_call" | "custom_tool_call" | "local_shell_call"))
}

fn is_output(row: &Value) -> bool {
    item(row).is_some_and(|kind| kind.ends_with("_call_output"))
}

fn is_script(row: &Value) -> bool {
    is_call(row) && row["payload"]["name"] == "exec"
}

/// The call that a row makes, answers or reports.
fn call(row: &Value) -> &str {
    row["payload"]["call_id"].as_str().unwrap_or(text_of(&row["payload"]["item"]["id"]))
}

pub fn fork(forking: &Forking) -> Option<Copied> {
    let (mut meta, mut rows) = history(forking.rows, forking, 0)?;
    if let Some(cut) = forking.cut {
        rows = up_to(rows, cut, forking)?;
    }
    let random = forking.random.as_bytes()[..10].try_into().ok()?;
    let session = uuid::Builder::from_unix_timestamp_millis(forking.now.as_millisecond() as u64, random);
    let session = session.into_uuid().to_string();
    let threads = rows.iter().map(|row| &row["payload"]["thread_id"]).chain([&meta["payload"]["id"]]);
    let threads: HashSet<String> = threads.filter_map(Value::as_str).map(Into::into).collect();
    meta["timestamp"] = json!(forking.time());
    let own = meta["payload"].as_object_mut()?;
    own.retain(|key, _| key != "history_base" && !key.starts_with("forked_from"));
    own.insert("timestamp".into(), json!(forking.time()));
    let is_numbered = meta["ordinal"].is_number();
    let mut rows = Vec::from_iter([meta].into_iter().chain(answered(rows)));
    for (ordinal, row) in rows.iter_mut().enumerate() {
        forking.relocate(row);
        replace_strings(row, &|text| threads.contains(text).then(|| session.clone()));
        if is_numbered {
            row["ordinal"] = json!(ordinal);
        }
    }
    rows[0]["payload"]["cwd"] = json!(forking.cwd);
    Some(Copied { session, file: json::lines(rows), rows: None })
}

/// A rollout's first row, and the others after those of the rollouts that it continues.
fn history(rows: &[u8], forking: &Forking, depth: usize) -> Option<(Value, Vec<Value>)> {
    let mut rows = Vec::from_iter(objects(rows));
    let is_meta = |row: &Value| row["type"] == "session_meta";
    let id = rows.iter().find(|row| is_meta(row))?["payload"]["id"].clone();
    // A file that was read again starts again.
    rows.drain(..rows.iter().rposition(|row| is_meta(row) && row["payload"]["id"] == id)?);
    let meta = rows.remove(0);
    rows.retain(|row| !is_meta(row) && !has_broken_seal(&row["payload"]));
    let base = &meta["payload"]["history_base"];
    if let Some(source) = base["thread_id"].as_str() {
        let source = (forking.rows_of)(source).filter(|_| depth < MAX_DEPTH)?;
        let (mut earlier, end) = (history(&source, forking, depth + 1)?.1, base["end_ordinal_exclusive"].as_u64()?);
        earlier.retain(|row| row["ordinal"].as_u64().is_some_and(|ordinal| ordinal < end));
        rows.splice(..0, earlier);
    }
    Some((meta, rows))
}

fn up_to(mut rows: Vec<Value>, cut: &Cut, forking: &Forking) -> Option<Vec<Value>> {
    let named = rows.iter().position(|row| call(row) == cut.call);
    // A script's call has no row until it has ended, which may be turns later.
    let had_begun =
        |row: &Value| text_of(&row["timestamp"]).parse::<Timestamp>().is_ok_and(|it| Time::from(it) <= cut.started);
    let before = &rows[..named.unwrap_or(rows.len())];
    let made = named.filter(|at| is_call(&rows[*at]));
    let made = made.or_else(|| before.iter().rposition(|row| is_call(row) && had_begun(row)));
    let made = made.or_else(|| before.iter().rposition(is_call).filter(|_| named.is_some()))?;
    let mut is_answered = false;
    let is_of_response = |row: &&Value| {
        is_answered |= is_output(row);
        match text_of(&row["type"]) {
            "response_item" => is_output(row) || is_call(row) && !is_answered,
            "event_msg" => row["payload"]["type"] == "token_count" || is_report(row),
            "compacted" | "turn_context" => false,
            _ => !is_answered,
        }
    };
    let end = made + rows[made..].iter().take_while(is_of_response).count();
    rows.truncate(end);
    // A script's output tells of all its calls.
    let is_unended = |row: &Value| forking.is_later(call(row)) || forking.is_running(call(row));
    let script = (is_script(&rows[made]) && rows[made..].iter().any(is_unended)).then(|| call(&rows[made]).to_owned());
    rows.retain(|row| match is_call(row) {
        true => !forking.is_later(call(row)),
        false => !is_unended(row) && Some(call(row)) != script.as_deref(),
    });
    Some(rows)
}

/// An event about a call, and not about something said.
fn is_report(row: &Value) -> bool {
    !call(row).is_empty()
        && !matches!(text_of(&row["payload"]["item"]["type"]), "AgentMessage" | "UserMessage" | "Reasoning")
}

/// Gives each call an output, before whatever is said next.
fn answered(rows: Vec<Value>) -> Vec<Value> {
    let told: HashSet<String> = rows.iter().filter(|row| is_output(row)).map(|row| call(row).into()).collect();
    let (mut all, mut owed) = (Vec::new(), Vec::new());
    for row in rows {
        if is_call(&row) && !told.contains(call(&row)) {
            let kind =
                if item(&row) == Some("custom_tool_call") { "custom_tool_call_output" } else { "function_call_output" };
            let payload = json!({"type": kind, "call_id": call(&row), "output": UNFINISHED});
            owed.push(json!({"timestamp": row["timestamp"], "type": "response_item", "payload": payload}));
        } else if item(&row).is_some() && !is_call(&row) {
            all.append(&mut owed);
        }
        all.push(row);
    }
    all.into_iter().chain(owed).collect()
}
