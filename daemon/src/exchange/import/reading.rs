//! Streams the files of one past session: masks their rows, stores those that are new, and passes on their messages.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::ops::RangeInclusive;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use regent_protocol::Skipped;
use serde::de::IgnoredAny;

use super::Import;
use super::calls::Calls;
use super::disk::Disk;
use super::env_files::EnvFiles;
use super::sources::Found;
use crate::agents::{self, Body, Message};
use crate::model::*;
use crate::record::{PastSession, rows};
use crate::store::Result;
use crate::workspace::open_regular;

/// How much of an actor's conversation is on record.
struct Stored {
    head: TranscriptHead,
    /// Another copy of it may differ in every row, and erased rows cannot be compared. Their times can.
    span: RangeInclusive<Time>,
    /// Its own transcript is being followed.
    is_live: bool,
}

/// The hash of what a file holds just before an offset, given the rows that end there.
type Tail<'a> = &'a dyn Fn(u64, &[u8]) -> Option<u64>;

/// One pass over one file.
struct Pass<'a> {
    import: &'a Import<'a>,
    found: &'a Found,
    stored: Option<Stored>,
    /// Whether rows are new: all from here on, or none, or else those outside the span that are not on record.
    news: Option<bool>,
    /// The keys of the rows on record, where it has to come to that.
    keys: HashSet<u64>,
    /// A row with no time goes with the one before it.
    was_new: bool,
    offset: u64,
    line: u64,
    env_files: EnvFiles,
    /// For each reason: how many rows, and the line of the first.
    skipped: BTreeMap<String, (u64, u64)>,
}

pub fn session(import: &Import, disk: &Disk, files: &[Found]) -> Result<Option<PastSession>> {
    let index = &import.checkout.project.index;
    let known = match index.get_ref(&Ref::session(&files[0].past.actor.session))? {
        Some(Ref::Session(session)) => Some(session),
        _ => None,
    };
    if let Some(session) = known.as_ref().filter(|_| files[0].agent.hides_call_ids()) {
        let own = index.get_ref(&Ref::transcript(&Actor { session: session.id.clone(), subagent: None }))?;
        let had_hooks = !session.turns.is_empty() || matches!(own, Some(Ref::Transcript(head)) if head.path.is_empty());
        if had_hooks {
            return Ok(None);
        }
    }
    let mut calls = Calls::new(import, &files[0], known.as_ref());
    let mut stored: HashMap<&Actor, Stored> = HashMap::default();
    let mut is_whole = true;
    for found in files {
        let actor = &found.past.actor;
        let earlier = match (stored.remove(actor), &known) {
            (None, Some(session)) => match index.get_ref(&Ref::transcript(actor))? {
                Some(Ref::Transcript(head)) => {
                    // A file is read from its start, and rows that come in events only from the first hook on.
                    let from = if head.offset > 0 { Time(i64::MIN) } else { session.started };
                    let is_live = session.status == SessionStatus::Active && head.offset > 0;
                    Some(Stored { head, span: from..=session.updated, is_live })
                }
                _ => None,
            },
            (earlier, _) => earlier,
        };
        let mut pass = Pass {
            import,
            found,
            stored: earlier,
            news: None,
            keys: HashSet::default(),
            was_new: false,
            offset: 0,
            line: 0,
            env_files: EnvFiles::default(),
            skipped: BTreeMap::new(),
        };
        calls.begin(found, disk.in_git.contains_key(&found.path));
        if let Err(error) = pass.read(disk, &mut calls)? {
            is_whole = false;
            pass.skip(format!("it cannot be read from there on: {error}"), pass.line + 1);
        }
        let report =
            |(reason, (rows, line))| Skipped { path: found.path.display().to_string(), reason, rows, line: Some(line) };
        import.skipped.lock().extend(pass.skipped.into_iter().map(report));
        if let Some(mut now) = pass.stored {
            now.span = calls.past.started.min(*now.span.start())..=calls.past.updated.max(*now.span.end());
            if let Some(last) = calls.past.transcripts.iter().rposition(|head| head.actor == *actor) {
                calls.past.transcripts[last].prompt = calls.latest_prompt(&actor.subagent)?;
            }
            stored.insert(actor, now);
        }
    }
    if is_whole {
        import.ledger.note(files.iter().filter_map(|found| found.stamp));
    }
    calls.finish()
}

/// What a row is known by in any copy: its messages' ids, or else its bytes. A row may be written again with more calls.
fn keys(row: &[u8], messages: &[Message]) -> Vec<u64> {
    let key = |message: &Message| {
        let (kind, call) = match &message.body {
            Body::Call(input) => ("call", input.id.as_str()),
            Body::Result { call, .. } => ("result", call.as_str()),
            _ => ("", ""),
        };
        Some(short_hash(&[message.row.as_deref()?, kind, call].map(str::as_bytes)))
    };
    let ids = Vec::from_iter(messages.iter().filter_map(key));
    if ids.is_empty() { vec![short_hash(&[row.trim_ascii()])] } else { ids }
}

impl Pass<'_> {
    /// The outer error is the store's, and the inner one the file's.
    fn read(&mut self, disk: &Disk, calls: &mut Calls) -> Result<io::Result<()>> {
        let (Found { path, bytes, .. }, converted) = (self.found, self.found.converted(disk));
        self.news = self.stored.as_ref().map_or(Some(true), |stored| stored.is_live.then_some(false));
        let mut reader = match converted.and_then(|converted| Ok((converted, disk.text(path)?))) {
            Ok((None, reader)) => reader,
            Ok((Some(rows), _)) => {
                self.import.advance(*bytes);
                return self.stream(&mut &rows[..], None, calls);
            }
            Err(error) => return Ok(Err(error)),
        };
        let (file, in_git) = (open_regular(path), disk.in_git.get(path));
        let tail = |offset, chunk: &[u8]| match in_git {
            Some(_) => Some(rows::hash_of_end(chunk)),
            None => rows::tail_hash(file.as_ref()?, offset),
        };
        let tail_at = |offset| tail(offset, &in_git.and_then(|file| file.end_of(offset)).unwrap_or_default());
        // The same file, or a longer copy of it, goes on where the record ends.
        let continued = self
            .stored
            .as_ref()
            .map(|stored| &stored.head)
            .filter(|head| head.offset > 0 && tail_at(head.offset) == Some(head.tail));
        if let Some(offset) = continued.map(|head| head.offset) {
            let later = self.news.replace(false).or(Some(true));
            if let Err(error) = self.stream(&mut (&mut reader).take(offset), Some(&tail), calls)? {
                return Ok(Err(error));
            }
            self.news = later;
        }
        self.stream(&mut reader, Some(&tail), calls)
    }

    /// `tail` is absent for rows that are no file's own.
    fn stream(&mut self, reader: &mut impl BufRead, tail: Option<Tail>, calls: &mut Calls) -> Result<io::Result<()>> {
        let (objects, agent) = (&self.import.checkout.project.objects, self.found.agent);
        let mut earlier = self.stored.as_ref().filter(|_| self.news.is_none()).map(|stored| stored.head.head);
        while let Some(Transcript { prev, rows, .. }) = earlier.map(|id| objects.get(id)).transpose()? {
            let rows = objects.blob(rows)?;
            self.keys.extend(
                rows.lines_with_terminator().flat_map(|row| keys(row, &agent.messages(row).unwrap_or_default())),
            );
            earlier = prev;
        }
        loop {
            let rows = match rows::next(reader) {
                Ok(rows) => rows,
                Err(error) => return Ok(Err(error)),
            };
            self.offset += rows.length;
            let lines = rows.bytes.lines_with_terminator().count() as u64;
            let hash = tail.map(|tail| tail(self.offset, &rows.bytes).unwrap_or_default());
            self.chunk(rows.bytes, hash, calls)?;
            self.line += lines + u64::from(rows.ends_too_long);
            if rows.ends_too_long {
                self.skip(format!("longer than {} MB", rows::MAX_ROW_BYTES >> 20), self.line);
            } else if rows.ends_cut {
                self.skip("cut off".into(), self.line + 1);
            }
            if rows.length == 0 {
                return Ok(Ok(()));
            }
            tail.into_iter().for_each(|_| self.import.advance(rows.length));
        }
    }

    fn chunk(&mut self, raw: Vec<u8>, tail: Option<u64>, calls: &mut Calls) -> Result<()> {
        let (import, Found { agent, past, path, .. }) = (self.import, self.found);
        let project = &import.checkout.project;
        let raw = project.pauses.censor(*agent, raw);
        let mut secrets = import.secrets.clone();
        self.env_files.learn(&mut secrets, *agent, &raw, past.cwd.as_ref().unwrap_or(&import.checkout.root));
        secrets.adopt(&project.services.config.get().mask);
        // All that is stored of a call is taken from its masked row.
        let masked = match secrets.masker.json(&raw) {
            std::borrow::Cow::Owned(masked) => masked,
            std::borrow::Cow::Borrowed(_) => raw,
        };
        let (mut new, mut digest, mut has_news) = (Vec::new(), rows::Digest::default(), self.news == Some(true));
        for (row, line) in masked.lines_with_terminator().zip(self.line + 1..) {
            let messages = if row.trim_ascii().is_empty() { Some(Vec::new()) } else { agent.messages(row) };
            let is_new = self.is_new(row, messages.as_deref().unwrap_or_default());
            if is_new && self.news.is_none() {
                new.extend_from_slice(row);
            }
            let Some(messages) = messages else {
                if row.contains_str("\"user") {
                    calls.doubt_prompt(&past.actor.subagent);
                }
                let is_json = agents::json::parse::<IgnoredAny>(row).is_ok();
                self.skip(if is_json { "of a kind that regent does not know" } else { "not JSON" }.into(), line);
                continue;
            };
            for message in messages {
                has_news |= is_new && !matches!(message.body, Body::Context);
                if is_new {
                    digest.note(&message);
                }
                calls.hear(&past.actor.subagent, message)?;
            }
        }
        let new = if self.news.is_none() { new } else { masked };
        if !has_news || new.is_empty() {
            return Ok(());
        }
        let prev = self.stored.as_ref().map(|stored| stored.head.head);
        let head = project.objects.put(&rows::transcript(&project.objects, *agent, new.into(), digest, prev)?, None)?;
        let (path, (offset, tail)) =
            (path.to_string_lossy().into_owned(), tail.map_or((0, 0), |tail| (self.offset, tail)));
        let head = TranscriptHead { actor: past.actor.clone(), path, head, offset, tail, prompt: None };
        calls.past.transcripts.push(head.clone());
        let span = self.stored.take().map_or(Time(i64::MAX)..=Time(i64::MIN), |stored| stored.span);
        self.stored = Some(Stored { head, span, is_live: false });
        Ok(())
    }

    fn is_new(&mut self, row: &[u8], messages: &[Message]) -> bool {
        let is_outside = |time: Time| self.stored.as_ref().is_none_or(|stored| !stored.span.contains(&time));
        self.was_new = self.news.unwrap_or_else(|| {
            !keys(row, messages).iter().all(|key| self.keys.contains(key))
                && self.found.agent.row_time(row).map_or(self.was_new, is_outside)
        });
        self.was_new
    }

    fn skip(&mut self, reason: String, line: u64) {
        self.skipped.entry(reason).or_insert((0, line)).0 += 1;
    }
}
