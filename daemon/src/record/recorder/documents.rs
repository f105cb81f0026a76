//! Transcripts that are one document, written anew as they grow, by an agent whose hooks tell of no prompts.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use bstr::ByteSlice;

use super::sessions::begin_turn;
use super::transcripts::Position;
use super::{Recorder, Round};
use crate::agents::{self, Event, ToRows};
use crate::model::*;
use crate::record::entry::Growth;
use crate::store::Result;

const MAX_DOCUMENT_BYTES: u64 = 256 << 20;
/// It is rewritten in place, so a reader can catch it half done.
const WAITS_MS: [u64; 3] = [0, 2, 20];

/// What a transcript says of a call, kept for its hook.
pub struct Announced {
    pub turn: Option<Turn>,
    pub model: Option<String>,
}

fn whole(file: &File) -> Option<Vec<u8>> {
    let length = file.metadata().ok().map(|found| found.len()).filter(|length| *length <= MAX_DOCUMENT_BYTES)?;
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, 0).ok().map(|()| bytes)
}

impl Recorder {
    /// Takes in the rows after the last that was taken. The head's `tail` is the hash of that one's id.
    pub(super) fn read_document(
        &mut self,
        round: &mut Round,
        growth: &Growth,
        file: &File,
        to_rows: ToRows,
        ending: Option<&str>,
    ) -> Result<()> {
        let read = |wait| {
            std::thread::sleep(Duration::from_millis(wait));
            to_rows(&whole(file)?)
        };
        let Some(rows) = WAITS_MS.into_iter().find_map(read) else {
            tracing::warn!(path = growth.path, "a transcript cannot be read");
            return Ok(());
        };
        let agent = agents::of(&growth.actor.session.agent);
        let mark = |row: &[u8]| {
            let id = agent.messages(row).and_then(|messages| messages.into_iter().find_map(|message| message.row));
            short_hash(&[id.as_ref().map_or(row, String::as_bytes)])
        };
        let last = self.transcript_head(&growth.actor)?.map(|head| head.tail);
        let new: usize =
            rows.lines_with_terminator().rev().take_while(|row| Some(mark(row)) != last).map(<[u8]>::len).sum();
        let Some(tail) = rows.lines_with_terminator().next_back().filter(|_| new > 0).map(mark) else { return Ok(()) };
        let position = Position { path: &growth.path, offset: rows.len() as u64, tail };
        self.append_rows(round, &growth.actor, rows[rows.len() - new..].to_vec(), Some(position), ending)
    }

    /// The prompt that comes before a call in the transcript. It becomes the session's, and so does the call's model.
    pub(super) fn announced_turn(&mut self, round: &mut Round, event: &Event, call: &str) -> Result<Option<Turn>> {
        let Some(Announced { turn, model }) = self.announced.remove(call) else { return Ok(None) };
        let session = self.session(round, &event.actor.session)?;
        session.model = model.or(session.model.take());
        if let Some(turn) = turn.as_ref().filter(|turn| session.turns.first().is_none_or(|(id, _)| *id != turn.id)) {
            session.first_prompt.get_or_insert(turn.prompt);
            begin_turn(session, turn.id.clone(), Some(turn.clone()));
        }
        Ok(turn)
    }
}
