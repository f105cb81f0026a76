//! Makes the commit that a push sends. It builds on what the remote has, so nothing that is there is lost by accident.

use std::collections::{BTreeMap, BTreeSet};

use regent_protocol::FailureKind::{Ambiguous, NotFound, Refused};
use regent_protocol::{Draft, DraftPush, ShareLevel};
use serde::{Deserialize, Serialize};

use super::lines::{self, Shelf};
use super::record::{self, Record};
use super::repository::{Content, Entry, Exchange, RECORD, RETRACTED, is_plain};
use super::terms::{Terms, source};
use super::texts::Teller;
use super::{Answer, skipped};
use crate::model::{SessionId, SessionStatus, Time};
use crate::query::Query;
use crate::record::Registry;

/// How long after a session's last hook its transcript may still grow.
const AFTERWORD_MS: i64 = 600_000;

/// What the last draft for a remote covered. It counts only while the remote has that draft's commit.
#[derive(Serialize, Deserialize)]
struct Covered {
    commit: Option<String>,
    /// A hash of all else that decides what records hold.
    manner: String,
    tips: Vec<String>,
    time: Time,
}

struct Outbox<'a> {
    teller: &'a Teller<'a>,
    exchange: Exchange,
    /// The remote's files.
    files: BTreeMap<String, Entry>,
    retracted: BTreeSet<String>,
    /// By name: the records that may change, as the remote has them and as they are now.
    open: BTreeMap<String, (Option<Record>, Record)>,
}

pub fn draft(registry: &Registry, query: &Query, request: &DraftPush) -> Answer<Draft> {
    let (project, remote) = (&query.checkout().project, &request.remote);
    if !request.tips.iter().all(|tip| is_plain(tip)) {
        return Err(Refused.because("a tip is not a commit's id", "give ids in hex digits"));
    }
    // No text may be erased between being read here and being noted as covered.
    let _alone = project.upkeep.lock();
    let (time, worktree) = (Time::from(jiff::Timestamp::now()), query.catch_up()?);
    let (mut terms, level) = (Terms::load(&project.folder)?, remote.level.unwrap_or_default());
    let agreed = terms.remote(remote)?;
    if request.retract.is_empty() {
        (agreed.level, agreed.code) = (Some(level), remote.code.clone());
    }
    let (teller, exchange) = (Teller::new(registry, query, level, &request.name)?, Exchange::open(query.checkout())?);
    let base = exchange.tips(&remote.key)?.remove(&source(project));
    let files = base.as_ref().map(|base| exchange.files(base)).transpose().map_err(|reason| {
        let cure = format!("delete it there: `git push {} :refs/regent/{}`", remote.name, source(project));
        Refused.because(format!("this clone's ref on the remote cannot be built on: {reason}"), cure)
    })?;
    let mut files = files.unwrap_or_default();
    files.retain(|file, _| file.split_once('.').is_some_and(|(name, kind)| is_plain(name) && is_plain(kind)));
    let marked = files.keys().filter_map(|file| file.strip_suffix(RETRACTED)).map(String::from);
    let retracted = marked.chain(terms.retracted.iter().cloned()).collect();
    let mut outbox = Outbox { teller: &teller, exchange, files, retracted, open: BTreeMap::new() };
    let mut draft = Draft { base, ..Draft::default() };
    for id in &request.retract {
        let session = outbox.own_session(id)?;
        let name = record::name(&session.agent, &session.id);
        draft.retracted.push(session.id);
        terms.retracted.insert(name.clone());
        outbox.retracted.insert(name);
    }

    let (note, mut unreadable) = (format!("pushed-{}.json", remote.key), 0);
    let manner = format!("{} {}", teller.manner(), project.index.passage_count()?);
    let manner = blake3::keyed_hash(blake3::hash(project.id.as_bytes()).as_bytes(), manner.as_bytes()).to_string();
    if request.retract.is_empty() {
        let covered =
            outbox.exchange.note::<Covered>(&note).filter(|it| it.commit == draft.base && it.manner == manner);
        let mut sessions = Vec::from_iter(project.index.sessions(false)?.into_iter().map(|(session, _)| session));
        sessions.retain(|session| session.id.shared.is_none());
        if let Some(since) = sessions.iter().map(|session| session.started).min() {
            let seen = covered.as_ref().map_or(&[][..], |covered| &covered.tips);
            unreadable =
                lines::gather(&teller, &worktree, &lines::commits(&teller, &request.tips, seen, since)?, &mut outbox)?;
        }
        match covered {
            None => outbox.open_all(),
            Some(covered) => {
                // A turn goes on after its lines have been pushed.
                sessions
                    .retain(|it| it.status == SessionStatus::Active || it.updated.plus_ms(AFTERWORD_MS) > covered.time);
                for session in sessions.iter().filter(|_| level == ShareLevel::Full) {
                    outbox.record(&session.id, false);
                }
            }
        }
    }
    outbox.finish(request, &mut draft)?;
    if !request.dry_run {
        terms.save(&project.folder)?;
    }
    if !request.dry_run && request.retract.is_empty() && draft.skipped.is_empty() {
        let commit = draft.commit.clone().or(draft.base.clone());
        outbox.exchange.keep_note(&note, &Covered { commit, manner, tips: request.tips.clone(), time })?;
    }
    let reason = "git lacks some of their files, as a partial clone does";
    draft.skipped.extend((unreadable > 0).then(|| skipped(format!("{unreadable} of the commits"), reason)));
    Ok(draft)
}

impl Shelf for Outbox<'_> {
    fn record(&mut self, session: &SessionId, make: bool) -> Option<&mut Record> {
        let name = record::name(&session.agent, &session.id);
        self.open(&name);
        if make && !self.retracted.contains(&name) {
            self.open.entry(name.clone()).or_insert_with(|| (None, self.teller.blank(session)));
        }
        self.open.get_mut(&name).map(|(_, record)| record)
    }
}

impl Outbox<'_> {
    fn names(&self) -> Vec<String> {
        self.files.keys().filter_map(|file| file.strip_suffix(RECORD)).map(String::from).collect()
    }

    /// A record that is damaged on the remote counts as none, and so is made again.
    fn open(&mut self, name: &str) {
        if !self.open.contains_key(name)
            && !self.retracted.contains(name)
            && let Some(entry) = self.files.get(&format!("{name}{RECORD}"))
            && let Ok(record) = self.exchange.record(name, entry)
        {
            self.open.insert(name.to_owned(), (Some(record.clone()), record));
        }
    }

    fn open_all(&mut self) {
        self.names().iter().for_each(|name| self.open(name));
    }

    /// The remote may have the record of a session that has since expired here.
    fn own_session(&mut self, id: &str) -> Answer<SessionId> {
        let query = self.teller.query;
        let unknown = match query.find_session(id) {
            Ok(SessionId { shared: Some(sharer), id, .. }) if sharer.source != source(&query.checkout().project) => {
                let cause = format!("session {id:.8} was shared by {}, and only they can retract it", sharer.name);
                return Err(Refused.because(cause, "`rgt erase --session` takes its text out of this machine's store"));
            }
            Err(unknown) if unknown.kind == NotFound && !id.is_empty() => unknown,
            found => return found,
        };
        self.open_all();
        let records = std::mem::take(&mut self.open).into_values().map(|(_, record)| record);
        let mut fitting = records.filter(|record| record.session.starts_with(id));
        match (fitting.next(), fitting.next()) {
            (Some(record), None) => Ok(SessionId::new(record.agent, record.session)),
            (None, _) => Err(unknown),
            _ => Err(Ambiguous.because(format!("{id} fits more than one shared session"), "give more of the id")),
        }
    }

    /// A commit that only adds has the remote's as its parent, which keeps transfers small. One that takes anything back
    /// has none, so that no history reaches what was taken back.
    fn finish(&mut self, request: &DraftPush, draft: &mut Draft) -> Answer<()> {
        let stored = self.files.iter().map(|(file, entry)| (file.clone(), Content::Stored(entry.clone())));
        let (mut files, mut takes_back) = (BTreeMap::from_iter(stored), false);
        for name in &self.retracted {
            if let Some(Content::Stored(entry)) = files.remove(&format!("{name}{RECORD}")) {
                // It may have been retracted from another remote, long ago.
                let session = self.exchange.record(name, &entry).map_or(name.clone(), |record| record.session);
                draft.retracted.extend((!draft.retracted.contains(&session)).then(|| session.clone()));
                draft.withdrawn.push(session);
                files.insert(format!("{name}{RETRACTED}"), Content::New(String::new()));
                takes_back = true;
            }
        }
        let mut changed = Vec::new();
        for (name, (old, mut record)) in std::mem::take(&mut self.open) {
            self.teller.tell(&mut record, false)?;
            // Its lines and prompts go all the same, and so does whatever is taken back from them.
            if record.level == ShareLevel::Full && record.encode().is_err() {
                record.turns.iter_mut().for_each(|turn| turn.messages.clear());
                let conversation = format!("the conversation of session {}", record.session);
                draft
                    .skipped
                    .extend((old.as_ref() != Some(&record)).then(|| skipped(conversation, record::too_large())));
            }
            if old.as_ref() == Some(&record) {
                continue;
            }
            let text = match record.encode() {
                Ok(text) => text,
                Err(reason) => {
                    draft.skipped.push(skipped(format!("session {}", record.session), reason));
                    continue;
                }
            };
            let texts = BTreeSet::from_iter(record.texts().into_iter().map(|(_, text)| &*text));
            takes_back |= old.is_some_and(|mut old| old.texts().iter().any(|(_, text)| !texts.contains(&**text)));
            files.insert(format!("{name}{RECORD}"), Content::New(text));
            changed.push(record);
        }
        changed.sort_by_key(|record| record.steps.first().map(|step| step.time));
        draft.unchanged = (files.keys().filter(|file| file.ends_with(RECORD)).count() - changed.len()) as u64;
        if !request.dry_run && (takes_back || !changed.is_empty()) {
            let parent = draft.base.as_deref().filter(|_| !takes_back);
            draft.commit = Some(self.exchange.commit(parent, [&request.name, &request.email], &files)?);
        }
        draft.sessions = changed.into_iter().map(|record| record.describe(request.dry_run)).collect();
        Ok(())
    }
}
