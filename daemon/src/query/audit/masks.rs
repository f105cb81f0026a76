//! Where secrets were masked in a session. The masks themselves are the record of that.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use regent_protocol::{AuditQuery, AuditedCall, Masking, Role};

use super::super::Query;
use super::deeds::distinct;
use crate::agents::{self, Body};
use crate::mask::MASK_START;
use crate::model::{SessionId, Time, short_hash};
use crate::store::Result;

/// A hook and the transcript tell of the same text, and a transcript may repeat it.
#[derive(Default)]
pub struct Masks {
    found: Vec<Masking>,
    /// A call's text is known by the call's id, and any other by itself.
    seen: HashSet<(u8, u64)>,
    /// The step and the summary of each call, by its id.
    calls: HashMap<String, (String, String)>,
}

impl Masks {
    pub fn know(&mut self, id: &str, call: &AuditedCall) {
        self.calls.insert(id.into(), (call.step.clone(), super::super::views::excerpt(call.summary.clone())));
    }

    pub fn note(&mut self, role: Role, text: &str, call: Option<&str>, time: Option<Time>) {
        let is_kind =
            |kind: &&str| !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let kinds = text.split(MASK_START).skip(1).filter_map(|rest| Some(rest.split_once(']')?.0)).filter(is_kind);
        let kinds = Vec::from_iter(kinds.map(String::from));
        if !kinds.is_empty() && self.seen.insert((role as u8, short_hash(&[call.unwrap_or(text.trim()).as_bytes()]))) {
            let (step, summary) = call.and_then(|id| self.calls.get(id).cloned()).unzip();
            let (count, time) = (kinds.len() as u32, time.map(Time::timestamp));
            self.found.push(Masking { role, count, kinds: distinct(kinds), time, step, summary });
        }
    }

    fn note_body(&mut self, body: Body, time: Option<Time>) {
        match body {
            Body::Prompt { text, .. } => self.note(Role::User, &text, None, time),
            Body::Reply(text) => self.note(Role::Assistant, &text, None, time),
            Body::Thinking(text) => self.note(Role::Thinking, &text, None, time),
            Body::System(text) => self.note(Role::System, &text, None, time),
            Body::Call(input) => self.note(Role::Call, &input.arguments.to_string(), Some(&input.id), time),
            Body::Result { call, text, .. } => self.note(Role::Result, &text, Some(&call), time),
            Body::Aside { body, .. } => self.note_body(*body, time),
            _ => {}
        }
    }
}

impl Query<'_> {
    /// `masks` with those of the session's transcripts. Only rows that hold a mask are parsed.
    pub(super) fn all_masks(&self, mut masks: Masks, session: &SessionId, query: &AuditQuery) -> Result<Vec<Masking>> {
        let (agent, finder) = (agents::of(&session.agent), bstr::Finder::new(MASK_START));
        for chunk in self.index().chunks(session)? {
            let rows = self.objects().blob(self.objects().get(chunk.id)?.rows)?;
            if finder.find(&rows[..]).is_none() {
                continue;
            }
            for message in
                rows.lines().filter(|row| finder.find(row).is_some()).filter_map(|row| agent.messages(row)).flatten()
            {
                if message.time.is_none_or(|time| super::is_within(query, time, time)) {
                    masks.note_body(message.body, message.time);
                }
            }
        }
        masks.found.sort_by_key(|masking| masking.time);
        Ok(masks.found)
    }
}
