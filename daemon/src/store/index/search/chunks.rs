//! Reads the transcript chunks of some updates ahead of the indexer. Unpacking and parsing them needs no database.

use std::sync::mpsc::sync_channel;

use bstr::ByteSlice;
use regent_protocol::TextRole;

use super::texts::{self, Row};
use crate::agents::{self, Body};
use crate::model::{Outcome, Ref, Time, TranscriptHead, Update};
use crate::store::{Objects, Result};

/// Enough to go on while the steps of a long session are indexed. Little is kept of each.
const AHEAD: usize = 32;

/// What the index needs of one message.
pub struct Said {
    pub row: Row,
    pub stamp: Option<Time>,
    pub model: Option<String>,
    /// The subagent, if it speaks in its parent's transcript.
    pub aside: Option<String>,
    /// For a result: its call, how that ended, and whether it tells what was changed.
    pub result: Option<(String, Outcome, bool)>,
    pub text: Option<(TextRole, String)>,
}

/// One item for each of the updates' transcript refs, in order.
pub type Chunks<'a> = &'a mut dyn Iterator<Item = Result<Vec<Said>>>;

pub fn heads(update: &Update) -> impl Iterator<Item = &TranscriptHead> {
    update.refs.iter().filter_map(|value| if let Ref::Transcript(head) = value { Some(head) } else { None })
}

pub fn read_ahead<T>(objects: &Objects, updates: &[Update], work: impl FnOnce(Chunks) -> T) -> T {
    let heads = Vec::from_iter(updates.iter().flat_map(heads));
    let chunks = || heads.iter().map(|head| read(objects, head));
    std::thread::scope(|scope| {
        let (sender, receiver) = sync_channel(AHEAD);
        let reader = move || chunks().all(|chunk| sender.send(chunk).is_ok());
        // A live session's few chunks are not worth a thread.
        if heads.len() > AHEAD && std::thread::Builder::new().name("search".into()).spawn_scoped(scope, reader).is_ok()
        {
            work(&mut receiver.into_iter())
        } else {
            work(&mut chunks())
        }
    })
}

fn read(objects: &Objects, head: &TranscriptHead) -> Result<Vec<Said>> {
    let (rows, agent) = (objects.get(head.head)?.rows, agents::of_session(&head.actor.session));
    let (text, mut all, mut offset) = (objects.blob(rows)?, Vec::new(), 0);
    for line in text.lines_with_terminator() {
        for (nth, mut message) in agent.messages(line).into_iter().flatten().enumerate() {
            let (row, stamp, model) = (Row { rows, offset, nth }, message.time, message.model.take());
            let (aside, body) = texts::unwrapped(message);
            let result = match &body {
                Body::Result { call, outcome, changes, .. } => Some((call.clone(), *outcome, !changes.is_empty())),
                _ => None,
            };
            all.push(Said { row, stamp, model, aside, result, text: texts::said(agent, body) });
        }
        offset += line.len();
    }
    Ok(all)
}
