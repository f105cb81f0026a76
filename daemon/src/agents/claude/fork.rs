//! A copy of a Claude Code conversation: the one branch of its tree of rows that leads to a call, as a plain chain.

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use crate::agents::forking::{UNFINISHED, has_broken_seal, objects, text_of};
use crate::agents::{Copied, Forking, json};
use crate::model::short_hash;

fn blocks(row: &Value) -> &[Value] {
    row["message"]["content"].as_array().map_or(&[], Vec::as_slice)
}

fn calls(row: &Value) -> impl Iterator<Item = &str> {
    blocks(row).iter().filter(|block| block["type"] == "tool_use").map(|block| text_of(&block["id"]))
}

fn results(row: &Value) -> impl Iterator<Item = &str> {
    blocks(row).iter().filter_map(|block| block["tool_use_id"].as_str().filter(|_| block["type"] == "tool_result"))
}

/// A response has a row for each of its blocks.
fn response(row: &Value) -> Option<&str> {
    row["message"]["id"].as_str().filter(|_| row["type"] == "assistant")
}

pub fn fork(forking: &Forking) -> Option<Copied> {
    let mut seen = HashSet::default();
    let is_new = |row: &Value| row["uuid"].as_str().is_some_and(|uuid| seen.insert(uuid.to_owned()));
    let rows = Vec::from_iter(objects(forking.rows).filter(|row| row["isSidechain"] != true).filter(is_new));
    let leaf = match forking.cut {
        Some(cut) => rows.iter().position(|row| calls(row).any(|call| call == cut.call))?,
        None => rows.len().checked_sub(1)?,
    };
    let mut rows = answered(branch(&rows, leaf, forking), forking);
    rows.iter().find(|row| row["type"] == "user")?;
    let (session, mut parent) = (forking.random.to_string(), Value::Null);
    for row in &mut rows {
        forking.relocate(row);
        // What was compacted stays in the file, and out of the chain.
        let is_boundary = row["subtype"] == "compact_boundary";
        row["parentUuid"] = if is_boundary { Value::Null } else { parent };
        (row["sessionId"], parent) = (json!(session), row["uuid"].clone());
        row.as_object_mut()?.retain(|key, _| !["forkedFrom", "requestRef"].contains(&key.as_str()));
    }
    Some(Copied { session, file: json::lines(rows), rows: None })
}

/// The leaf and its ancestors, with the rows of parallel calls, which hang beside them.
fn branch(rows: &[Value], leaf: usize, forking: &Forking) -> Vec<Value> {
    let places: HashMap<&str, usize> = rows.iter().map(|row| text_of(&row["uuid"])).zip(0..).collect();
    let parent = |at: &usize| {
        let row = &rows[*at];
        let named = row["parentUuid"].as_str().or(row["logicalParentUuid"].as_str());
        let is_first = named.is_none() && row.get("parentUuid").is_some() && row["subtype"] != "compact_boundary";
        // A pause leaves a gap in the record.
        let known = named.and_then(|uuid| places.get(uuid).copied()).filter(|parent| parent < at);
        known.or(at.checked_sub(1)).filter(|_| !is_first)
    };
    let mut kept: HashSet<usize> = std::iter::successors(Some(leaf), parent).collect();
    let responses: HashSet<&str> = kept.iter().filter_map(|at| response(&rows[*at])).collect();
    let is_sibling = |at: &usize| {
        response(&rows[*at]).is_some_and(|id| responses.contains(id))
            && (*at < leaf || calls(&rows[*at]).any(|call| !forking.is_later(call)))
    };
    kept.extend((0..rows.len()).filter(is_sibling));
    let made: HashSet<&str> = kept.iter().flat_map(|at| calls(&rows[*at])).collect();
    let is_kept = |(at, row): &(usize, &Value)| {
        let is_said = matches!(text_of(&row["type"]), "user" | "assistant" | "attachment" | "system");
        is_said && (kept.contains(at) || results(row).any(|call| made.contains(call)))
    };
    rows.iter().enumerate().filter(is_kept).map(|(_, row)| row.clone()).collect()
}

/// Leaves out the calls that came later, and gives each of the others one result.
fn answered(rows: Vec<Value>, forking: &Forking) -> Vec<Value> {
    let made: HashSet<String> =
        rows.iter().flat_map(calls).filter(|id| !forking.is_later(id)).map(Into::into).collect();
    let is_told = |call: &&str| made.contains(*call) && !forking.is_running(call);
    let mut untold: HashSet<String> = rows.iter().flat_map(results).filter(is_told).map(Into::into).collect();
    let (mut kept, mut owed) = (Vec::new(), Vec::new());
    let mut rows = rows.into_iter().peekable();
    while let Some(mut row) = rows.next() {
        if let Some(blocks) = row.pointer_mut("/message/content").and_then(Value::as_array_mut) {
            blocks.retain(|block| match text_of(&block["type"]) {
                "tool_use" => made.contains(text_of(&block["id"])),
                "tool_result" => untold.remove(text_of(&block["tool_use_id"])),
                _ => !has_broken_seal(block),
            });
        }
        owed.extend(calls(&row).filter(|call| !untold.contains(*call)).map(|call| unfinished(&row, call)));
        let goes_on = response(&row).is_some() && rows.peek().and_then(response) == response(&row);
        if row["message"]["content"] != json!([]) {
            kept.push(row);
        }
        if !goes_on {
            kept.append(&mut owed);
        }
    }
    kept
}

fn unfinished(maker: &Value, call: &str) -> Value {
    let uuid = uuid::Uuid::from_u64_pair(short_hash(&[call.as_bytes()]), short_hash(&[UNFINISHED.as_bytes()]));
    let result = json!({"type": "tool_result", "tool_use_id": call, "content": UNFINISHED, "is_error": true});
    json!({
        "type": "user", "uuid": uuid::Builder::from_random_bytes(uuid.into_bytes()).into_uuid(), "isSidechain": false,
        "timestamp": maker["timestamp"], "cwd": maker["cwd"], "message": {"role": "user", "content": [result]},
    })
}
