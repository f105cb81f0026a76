//! Turns updates into rows, a batch at a time.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use sqlx::SqliteConnection;

use super::tables::Table;
use super::{Marked, call_key, commit_key, id_key, path_key, session_key, text_key, version_key};
use crate::attribution::{lines, published};
use crate::model::{
    BlameId, Ref, RepoPath, Response, SessionStatus, StepRecordId, Transcript, TranscriptHead, Update, Version, Writer,
};
use crate::store::{Holdings, Objects, Position, Result, Tallied, Tally};

/// Returns the keys of the steps whose model it has learned.
pub async fn take_in(
    db: &mut SqliteConnection,
    objects: &Objects,
    updates: &[Update],
    next: Position,
    entry: u64,
) -> Result<Vec<i64>> {
    let (last_chunk, last_version) =
        sqlx::query_as("SELECT (SELECT ifnull(max(n), 0) FROM chunks), (SELECT ifnull(max(n), 0) FROM versions)")
            .fetch_one(&mut *db)
            .await?;
    let mut batch = Batch { last_chunk, last_version, ..Batch::default() };
    let mut refs: BTreeMap<String, Option<&Ref>> = BTreeMap::new();
    for update in updates {
        batch.add(objects, update)?;
        refs.extend(update.refs.iter().map(|value| (value.name(), Some(value))));
        refs.extend(update.dropped.iter().map(|name| (name.clone(), None)));
        if batch.rows.values().map(Vec::len).sum::<usize>() > 1 << 20 {
            batch.flush(db).await?;
        }
    }
    for (name, value) in refs {
        match value {
            Some(value) => batch.row(Table::Refs, (name, hex(value)?)),
            None => batch.row(Table::DroppedRefs, name),
        }
    }
    for (path, blame) in std::mem::take(&mut batch.blames) {
        tolerate(batch.add_holdings(objects, path, blame))?;
    }
    batch.flush(db).await?;
    sqlx::query("UPDATE position SET pack = ?, offset = ?, entry = ?")
        .bind(next.pack)
        .bind(next.offset as i64)
        .bind(entry as i64)
        .execute(&mut *db)
        .await?;
    Ok(batch.late)
}

/// A damaged object costs its own rows, not the index.
pub fn tolerate(result: Result<()>) -> Result<()> {
    match result {
        Err(error) if !error.is_transient() => {
            tracing::error!(%error, "left out of the index");
            Ok(())
        }
        result => result,
    }
}

fn hex(value: &impl Serialize) -> Result<String> {
    let (bytes, digit) = (postcard::to_stdvec(value)?, |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]));
    let mut text = String::with_capacity(2 * bytes.len());
    bytes.into_iter().for_each(|byte| text.extend([digit(byte >> 4), digit(byte & 15)]));
    Ok(text)
}

#[derive(Default)]
struct Batch {
    /// For each table, a JSON array that lacks its closing bracket.
    rows: BTreeMap<Table, Vec<u8>>,
    last_chunk: i64,
    last_version: i64,
    /// The last BlameMap of each path.
    blames: BTreeMap<i64, BlameId>,
    late: Vec<i64>,
}

impl Batch {
    fn row(&mut self, table: Table, row: impl Serialize) {
        let json = self.rows.entry(table).or_default();
        json.push(if json.is_empty() { b'[' } else { b',' });
        serde_json::to_writer(json, &row).expect("rows are numbers and strings");
    }

    async fn flush(&mut self, db: &mut SqliteConnection) -> Result<()> {
        for (table, mut json) in std::mem::take(&mut self.rows) {
            json.push(b']');
            let query = sqlx::query_scalar::<_, i64>(table.statement()).bind(String::from_utf8_lossy(&json));
            self.late.extend(query.fetch_all(&mut *db).await?);
        }
        Ok(())
    }

    fn add(&mut self, objects: &Objects, update: &Update) -> Result<()> {
        if let Some(event) = update.event {
            self.row(Table::Events, event);
        }
        for value in &update.refs {
            match value {
                Ref::Session(session) => {
                    let (id, active) = (&session.id, session.status == SessionStatus::Active);
                    self.row(
                        Table::Sessions,
                        (session_key(id), &id.agent, &id.id, active, session.updated.0, value.name()),
                    );
                }
                Ref::Transcript(head) => tolerate(self.add_chunk(objects, head))?,
                Ref::Receipt(_) => self.row(Table::Pulled, self.last_version),
                _ => {}
            }
        }
        update.steps.iter().try_for_each(|record| tolerate(self.add_step(objects, *record)))?;
        update.versions.iter().try_for_each(|version| tolerate(self.add_version(objects, version)))
    }

    fn add_step(&mut self, objects: &Objects, record: StepRecordId) -> Result<()> {
        let step = objects.get(record)?;
        let (cause, key) = (objects.get(step.cause)?, id_key(step.cause.hash));
        let changed = !(step.changes.is_empty() && step.passages.is_empty());
        let (session, call) = cause
            .call()
            .map(|call| (session_key(&call.session), call_key(step.call_id.as_ref().unwrap_or(&call.id))))
            .unzip();
        let mark = match cause.writer {
            Writer::Uncertain { .. } => Some(Marked::Uncertain),
            Writer::Operation(_) => Some(Marked::Operation),
            _ => None,
        };
        if call.is_none() && !changed && !matches!(mark, Some(Marked::Operation)) {
            self.row(Table::WithdrawnSteps, key);
            return Ok(());
        }
        let (is_call, model) = (call.is_some() && step.noted.is_none(), cause.call().map(|call| &call.model));
        self.row(
            Table::Steps,
            (step.place.0, key, record, cause.time.0, cause.worktree, changed, session, call, is_call, model),
        );
        call.zip(session).into_iter().for_each(|row| self.row(Table::Models, row));
        mark.into_iter().for_each(|mark| self.row(Table::StepMarks, (mark as u8, step.place.0)));
        let mut paths: BTreeSet<RepoPath> = BTreeSet::new();
        let written = step.passages.iter().map(|passage| &passage.path);
        for passage in &step.passages {
            let table = if passage.published.is_some() { Table::Published } else { Table::Passages };
            let clues = published::clues(passage).into_iter().chain([path_key(&passage.path)]);
            clues.for_each(|clue| self.row(table, (clue, step.place.0)));
        }
        if let Some(noted) = &step.noted {
            self.row(Table::NotedCommits, (commit_key(&noted.commit), step.place.0));
            noted.files.iter().for_each(|(path, _)| self.row(Table::NotedPaths, (path_key(path), self.last_version)));
        }
        let written = written.chain(step.noted.iter().flat_map(|noted| noted.paths()));
        for file in step.changes.iter().flat_map(|change| change.from.iter().chain([&change.path])).chain(written) {
            if let Some(session) = session {
                self.row(Table::SessionFiles, (session, cause.worktree, file));
            }
            let mut path = file.clone();
            while !path.is_root() && paths.insert(path.clone()) {
                self.row(Table::StepPaths, (path_key(&path), step.place.0));
                path = path.parent();
            }
        }
        if let Some(tally) = Tally::of(objects, &step, &cause)? {
            let tallied = Tallied { step: step.cause.hash.short(), time: cause.time, session, tally };
            self.row(Table::Tallies, (key, record, hex(&tallied)?));
        }
        Ok(())
    }

    fn add_chunk(&mut self, objects: &Objects, head: &TranscriptHead) -> Result<()> {
        self.last_chunk += 1;
        let subagent = head.actor.subagent.as_deref().unwrap_or_default();
        let transcript = objects.get(head.head);
        let model = transcript.as_ref().ok().and_then(|Transcript { responses, setting, .. }| {
            setting
                .model
                .clone()
                .filter(|_| !responses.is_empty() && responses.iter().all(|it| it.model == setting.model))
        });
        self.row(Table::Chunks, (self.last_chunk, session_key(&head.actor.session), subagent, head.head, &model));
        let transcript = transcript?;
        let session = &head.actor.session;
        for call in transcript.calls.iter().map(|call| call_key(call)) {
            self.row(Table::ChunkCalls, (call, self.last_chunk));
            if model.is_some() {
                self.row(Table::Models, (call, session_key(session)));
            }
        }
        for Response { key, time, model, tokens, is_partial } in transcript.responses {
            let [input, output, read, written] = tokens;
            let (key, time) = (text_key(&[session.agent.as_bytes(), &key.to_le_bytes()]), time.map(|time| time.0));
            self.row(
                Table::Responses,
                (key, session_key(session), time, model, input, output, read, written, is_partial),
            );
        }
        Ok(())
    }

    fn add_holdings(&mut self, objects: &Objects, path: i64, blame: BlameId) -> Result<()> {
        self.row(Table::Holdings, (path, hex(&Holdings::of(objects, blame)?)?));
        Ok(())
    }

    fn add_version(&mut self, objects: &Objects, version: &Version) -> Result<()> {
        self.last_version += 1;
        let (n, path) = (self.last_version, path_key(&version.path));
        self.row(
            Table::Versions,
            (n, path, version_key(&version.path, version.blob.hash), version.blob, version.blame),
        );
        self.blames.extend(version.blame.map(|blame| (path, blame)));
        if !version.written.is_empty() {
            let content = objects.blob(version.blob)?;
            let all = lines::split(&content);
            let written = version.written.iter().filter_map(|range| all.get(range.start as usize..range.end as usize));
            let distinctive = written.flatten().filter(|line| !lines::is_trivial(line));
            // A row for each line: SQLite would parse a row for the whole file once for each of its lines.
            distinctive.for_each(|line| self.row(Table::Lines, (lines::fingerprint(line) as i64, path, n)));
        }
        Ok(())
    }
}
