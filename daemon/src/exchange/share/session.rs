//! Makes a record into the objects of a session: causes, steps, and a transcript in the neutral format.

use foldhash::{HashMap, HashSet};
use regent_protocol::NEUTRAL;
use serde_json::{Value, json};

use super::record::{self, Record, Said};
use crate::maintain::EXPIRED;
use crate::model::*;
use crate::record::{Project, PulledSession};
use crate::store::{Objects, Result, StepFilter};

/// Rows of one turn and one actor.
struct Chunk<'a> {
    subagent: Option<&'a String>,
    rows: Vec<String>,
    calls: Vec<String>,
}

/// What the record adds to the receipt's session, and how many of its steps are new. None if it no longer has all that
/// the session has.
pub fn make(project: &Project, receipt: &Receipt, record: &Record) -> Result<Option<(PulledSession, u64)>> {
    let (objects, index) = (&*project.objects, &project.index);
    let Some(id) = &receipt.session else { return Ok(None) };
    let mut turns = HashMap::default();
    for turn in &record.turns {
        if let Some(prompt) = &turn.prompt {
            turns.insert(&turn.key, Turn { id: turn.key.clone(), prompt: text(objects, prompt)? });
        }
    }
    let mut steps: Vec<Step> = Vec::new();
    for step in &record.steps {
        let turn = step.turn.as_ref().and_then(|key| turns.get(key)).cloned();
        steps.push(Step {
            place: step.time,
            outcome: Some(Outcome::Succeeded),
            passages: step.passages.clone(),
            parent: steps.last().map(|last| last.cause),
            ..Step::blank(cause(objects, id, step, turn)?)
        });
    }
    let (causes, is_known) =
        (HashSet::from_iter(steps.iter().map(|step| step.cause)), index.get_ref(&Ref::session(id))?.is_some());
    let filter = StepFilter { session: Some(id.clone()), ..StepFilter::default() };
    let old = if is_known { index.steps(&filter)? } else { Vec::new() };
    for step in &old {
        if !causes.contains(&objects.get(*step)?.cause) {
            return Ok(None);
        }
    }
    let had = HashSet::from_iter(receipt.rows.iter().copied().filter(|_| is_known));
    let (rows, chunks) = chunks(record, &had);
    if !had.is_subset(&rows.iter().copied().collect()) {
        return Ok(None);
    }
    let mut transcripts: Vec<TranscriptHead> = Vec::new();
    for Chunk { subagent, rows, calls } in chunks {
        let actor = Actor { session: id.clone(), subagent: subagent.cloned() };
        let prev = match transcripts.iter().rfind(|head| head.actor == actor) {
            Some(head) => Some(head.head),
            None if is_known && let Some(Ref::Transcript(head)) = index.get_ref(&Ref::transcript(&actor))? => {
                Some(head.head)
            }
            None => None,
        };
        // A record has no token counts.
        let (rows, (responses, setting)) = (text(objects, &(rows.join("\n") + "\n"))?, Default::default());
        let head = objects.put(&Transcript { prev, rows, calls, responses, setting }, None)?;
        transcripts.push(TranscriptHead { actor, path: String::new(), head, offset: 0, tail: 0, prompt: None });
    }
    let times = || record.turns.iter().map(|turn| turn.time).chain(record.steps.iter().map(|step| step.time));
    let session = PulledSession {
        receipt: Receipt { rows, ..receipt.clone() },
        started: times().min().unwrap_or_default(),
        updated: times().max().unwrap_or_default(),
        model: record.steps.iter().rev().find_map(|step| step.model.clone()),
        first_prompt: record.turns.iter().find_map(|turn| Some(turns.get(&turn.key)?.prompt)),
        transcripts,
        steps,
    };
    Ok(Some((session, (causes.len() - old.len()) as u64)))
}

/// Storing a text again would bring it back if the user has erased it. One that went with its session may come back.
fn text(objects: &Objects, text: &str) -> Result<BlobId> {
    let id = Id::new(Kind::Blob.hash(text.as_bytes()));
    let stands = objects.contains(id.hash)? && !["", EXPIRED].contains(&&*objects.text(id)?);
    if stands { Ok(id) } else { objects.put_blob(text, None) }
}

/// It stays the same while the record grows, and with it the step's id.
fn cause(objects: &Objects, session: &SessionId, step: &record::Step, turn: Option<Turn>) -> Result<StepId> {
    let subagent = |record::Subagent { id, kind, task }: &record::Subagent| -> Result<Subagent> {
        let task = task.as_ref().map(|task| text(objects, task)).transpose()?;
        Ok(Subagent { id: id.clone(), kind: kind.clone(), task })
    };
    let arguments = step.passages.first().map_or(json!({}), |passage| json!({"writes": [{"path": passage.path}]}));
    let call = Call {
        session: session.clone(),
        subagent: step.subagent.as_ref().map(subagent).transpose()?,
        model: step.model.clone(),
        turn,
        tool: step.tool.clone(),
        id: step.call.clone(),
        arguments: text(objects, &arguments.to_string())?,
        cwd: "/".into(),
        head: step.head.clone(),
    };
    objects.put(&Cause { time: step.time, worktree: WorktreeId::ELSEWHERE, writer: Writer::Call(Box::new(call)) }, None)
}

/// A hash of each of the record's rows, and those that the session has not `had`. What goes on with an earlier turn comes
/// before new prompts.
fn chunks<'a>(record: &'a Record, had: &HashSet<u64>) -> (Vec<u64>, Vec<Chunk<'a>>) {
    let (mut hashes, mut continued, mut begun) = (Vec::new(), Vec::new(), Vec::new());
    for turn in &record.turns {
        let Some(prompt) = &turn.prompt else { continue };
        let mut rows = vec![(None, Some(turn.time), json!({"type": "prompt", "id": turn.key, "text": prompt}))];
        rows.extend(turn.messages.iter().map(|it| (it.subagent.as_ref(), it.time, json!(it.said))));
        let (mut chunks, mut is_begun) = (Vec::<Chunk>::new(), false);
        for (at, (subagent, time, mut row)) in rows.into_iter().enumerate() {
            let common = [("agent", json!(NEUTRAL)), ("session", json!(record.session)), ("cwd", json!("/"))];
            for (field, value) in common.into_iter().chain([("subagent", json!(subagent)), ("time", json!(time))]) {
                row[field] = value;
            }
            let row = Value::to_string(&row);
            hashes.push(short_hash(&[turn.key.as_bytes(), row.as_bytes()]));
            if hashes.last().is_some_and(|hash| had.contains(hash)) {
                continue;
            }
            is_begun |= at == 0;
            if chunks.last().is_none_or(|last| last.subagent != subagent) {
                chunks.push(Chunk { subagent, rows: Vec::new(), calls: Vec::new() });
            }
            let chunk = chunks.last_mut().expect("one was begun above");
            chunk.rows.push(row);
            if let Some(Said::Call { id, .. }) = at.checked_sub(1).map(|at| &turn.messages[at].said) {
                chunk.calls.push(id.clone());
            }
        }
        if is_begun { begun.extend(chunks) } else { continued.extend(chunks) }
    }
    continued.extend(begun);
    (hashes, continued)
}
