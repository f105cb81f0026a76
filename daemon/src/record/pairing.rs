//! Names the calls of agents whose hooks have no call id, and pairs each post hook with its pre hook.
//!
//! The name goes into the journal with the hook, so nothing here needs to outlive the daemon.

use std::collections::VecDeque;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use parking_lot::Mutex;
use uuid::Uuid;

use super::entry::RawHook;
use crate::agents::{self, Event, EventKind, Located, Tails};
use crate::model::SessionId;
use crate::workspace::open_regular;

/// More calls than are ever open at once.
const CALLS_KEPT: usize = 512;
const FIRST_READ: u64 = 16 << 10;
/// How far from a transcript's end a call is looked for.
const REACH: u64 = 32 << 20;
const MAX_SUBAGENTS: usize = 16;

struct Named {
    session: SessionId,
    likeness: u64,
    /// Its tool and what it is aimed at, which stay when a person edits the call.
    aim: (String, Option<String>),
    located: Located,
    /// An event can come twice, through the socket and the spool.
    pre: Option<Uuid>,
    post: Option<Uuid>,
}

/// The newest first.
#[derive(Default)]
pub struct Pairing(Mutex<VecDeque<Named>>);

impl Pairing {
    /// None unless the event is of a call with no id.
    pub fn name(&self, hook: &RawHook, event: &Event) -> Option<Located> {
        let (call, agent) = (event.kind.call().filter(|call| call.id.is_empty())?, agents::named(&hook.agent).ok()?);
        let (session, likeness) = (&event.actor.session, agent.likeness(call)?);
        let aim = (call.tool.clone(), agent.summary(&call.tool, &call.arguments));
        let (id, is_end) = (Some(hook.id), matches!(event.kind, EventKind::CallEnd(..)));
        {
            let mut calls = self.0.lock();
            if let Some(named) = calls.iter().find(|named| named.pre == id || named.post == id) {
                return Some(named.located.clone());
            }
            // A denied call stays open for good, so of several that are alike the newest is meant.
            let open = |alike: &dyn Fn(&Named) -> bool| {
                calls
                    .iter()
                    .position(|named| is_end && named.post.is_none() && named.session == *session && alike(named))
            };
            if let Some(at) = open(&|named| named.likeness == likeness).or_else(|| open(&|named| named.aim == aim)) {
                calls[at].post = id;
                return Some(calls[at].located.clone());
            }
        }
        let mut candidates = agent.locate(event, hook.time, &Disk);
        let model = candidates.first().and_then(|first| first.model.clone());
        let mut calls = self.0.lock();
        let is_taken = |id: &str| calls.iter().any(|named| named.located.id == id && named.session == *session);
        candidates.retain(|candidate| !candidate.id.is_empty() && !is_taken(&candidate.id));
        let made_up = || Located { id: Located::made_up(hook.id), model, ..Located::default() };
        let located = candidates.into_iter().next().unwrap_or_else(made_up);
        let (pre, post) = if is_end { (None, id) } else { (id, None) };
        calls.push_front(Named { session: session.clone(), likeness, aim, located: located.clone(), pre, post });
        calls.truncate(CALLS_KEPT);
        Some(located)
    }
}

struct Disk;

impl Tails for Disk {
    fn rows(&self, path: &Path) -> Box<dyn Iterator<Item = Vec<u8>>> {
        let Some(file) = open_regular(path) else { return Box::new(std::iter::empty()) };
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        let (mut start, mut unread) = (length, Vec::new());
        Box::new(std::iter::from_fn(move || {
            loop {
                match unread.rfind_byte(b'\n') {
                    Some(at) => return Some(unread.split_off(at)),
                    None if start == 0 => return (!unread.is_empty()).then(|| std::mem::take(&mut unread)),
                    None if length - start > REACH => return None,
                    None => {}
                }
                let mut earlier = vec![0; (length - start).max(FIRST_READ).min(start) as usize];
                start -= earlier.len() as u64;
                file.read_exact_at(&mut earlier, start).ok()?;
                unread.splice(..0, earlier);
            }
        }))
    }

    fn latest(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut files =
            Vec::from_iter(entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))));
        files.sort();
        files.into_iter().rev().take(MAX_SUBAGENTS).map(|(_, path)| path).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_whole_and_newest_first() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let rows = ["first".to_owned(), "long".repeat(30_000), "last".into()];
        std::fs::write(&file, rows.join("\n") + "\n").unwrap();
        let read = Disk.rows(file.path()).map(|row| row.trim_ascii().to_vec()).filter(|row| !row.is_empty());
        assert!(read.eq(rows.into_iter().rev().map(String::into_bytes)));
    }
}
