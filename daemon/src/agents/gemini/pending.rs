//! Finds a hook's call in the chat log, which lists a response's calls, with their ids, before it runs them.

use std::path::{Path, PathBuf};

use super::tools;
use super::wire::Row;
use crate::agents::{Event, EventKind, Located, Tails, json};
use crate::model::Time;

pub fn locate(event: &Event, time: Time, tails: &dyn Tails) -> Option<Vec<Located>> {
    let (call, log) = (event.kind.call()?, event.transcript.as_deref()?);
    let likeness = tools::likeness(&call.tool, &call.arguments);
    // A call that had ended before its pre hook is an earlier one. By its post hook it may just have been cancelled.
    let since = if matches!(event.kind, EventKind::CallStart(_)) { time } else { time.plus_ms(-2_000) };
    let calls_in = |row: &Row, subagent: Option<(String, PathBuf)>, kind: Option<&str>| {
        let calls = row.tool_calls.iter().flatten();
        let calls = calls.filter(|call| !call.has_ended() || call.timestamp.map(Time::from) >= Some(since));
        Vec::from_iter(calls.filter(|call| tools::likeness(&call.name, &call.args) == likeness).map(|call| Located {
            id: call.id.clone(),
            model: row.model.clone(),
            subagent: subagent.clone(),
            subagent_kind: kind.map(String::from),
        }))
    };
    let own = response(log, time, tails)?;
    let mut found = calls_in(&own, None, None);

    // A subagent's hooks look like its parent's. Its log is in a folder that is named after the session.
    let tasks = own.tool_calls.iter().flatten().filter(|call| tools::delegates(&call.name));
    let kinds = Vec::from_iter(tasks.map(|call| call.args["agent_name"].as_str().unwrap_or(&call.name)));
    if !kinds.is_empty() {
        let kind = kinds.first().copied().filter(|first| kinds.iter().all(|kind| kind == first));
        for log in tails.latest(&log.with_file_name(&event.actor.session.id)) {
            if let Some((id, row)) = log.file_stem().and_then(|id| id.to_str()).zip(response(&log, time, tails)) {
                found.extend(calls_in(&row, Some((id.into(), log.clone())), kind));
            }
        }
    }
    if found.is_empty() {
        found.push(Located { model: own.model, ..Located::default() });
    }
    Some(found)
}

/// The latest version of the model's last response before `time`.
fn response(log: &Path, time: Time, tails: &dyn Tails) -> Option<Row> {
    let is_response = |row: &Row| row.kind.as_deref() == Some("gemini") && row.timestamp.map(Time::from) <= Some(time);
    tails.rows(log).filter_map(|row| json::parse(&row).ok()).find(is_response)
}
