//! Turns updates into rows. Each table gets one statement for a whole batch, with its rows as JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use sqlx::{Connection, SqliteConnection};

use super::{Marked, call_key, commit_key, id_key, path_key, session_key, text_key, version_key};
use crate::attribution::{lines, published};
use crate::model::{
    Ref, RepoPath, Response, SessionStatus, StepRecordId, Transcript, TranscriptHead, Update, Version, Writer,
};
use crate::store::{Objects, Position, Result, Tally};

pub async fn take_in(
    db: &mut SqliteConnection,
    objects: &Objects,
    updates: &[Update],
    next: Position,
    entry: u64,
) -> Result<()> {
    let mut transaction = db.begin().await?;
    let (last_chunk, last_version) =
        sqlx::query_as("SELECT (SELECT ifnull(max(n), 0) FROM chunks), (SELECT ifnull(max(n), 0) FROM versions)")
            .fetch_one(&mut *transaction)
            .await?;
    let mut batch = Batch { last_chunk, last_version, ..Batch::default() };
    let mut refs: BTreeMap<String, Option<&Ref>> = BTreeMap::new();
    for update in updates {
        batch.add(objects, update)?;
        refs.extend(update.refs.iter().map(|value| (value.name(), Some(value))));
        refs.extend(update.dropped.iter().map(|name| (name.clone(), None)));
        if batch.rows.values().map(Vec::len).sum::<usize>() > 1 << 20 {
            batch.flush(&mut transaction).await?;
        }
    }
    for (name, value) in refs {
        match value {
            Some(value) => batch.row(Table::Refs, (name, hex(value)?)),
            None => batch.row(Table::DroppedRefs, name),
        }
    }
    batch.flush(&mut transaction).await?;
    sqlx::query("UPDATE position SET pack = ?, offset = ?, entry = ?")
        .bind(next.pack)
        .bind(next.offset as i64)
        .bind(entry as i64)
        .execute(&mut *transaction)
        .await?;
    Ok(transaction.commit().await?)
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
    let digits = postcard::to_stdvec(value)?.into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    Ok(digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect())
}

/// In the order of writing: a step is counted in its session's row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    Refs,
    DroppedRefs,
    Events,
    Sessions,
    Steps,
    WithdrawnSteps,
    StepPaths,
    StepMarks,
    Passages,
    Published,
    Pulled,
    NotedCommits,
    NotedPaths,
    SessionFiles,
    Chunks,
    ChunkCalls,
    Versions,
    LatestVersions,
    Lines,
    Tallies,
    TallyModels,
    Responses,
}

impl Table {
    fn statement(self) -> &'static str {
        match self {
            Self::Refs => "INSERT OR REPLACE INTO refs SELECT value->>0, unhex(value->>1) FROM json_each(?)",
            Self::DroppedRefs => "DELETE FROM refs WHERE name IN (SELECT value FROM json_each(?))",
            Self::Events => "INSERT OR IGNORE INTO events SELECT unhex(value, '-') FROM json_each(?)",
            Self::Sessions => {
                "INSERT INTO sessions SELECT value->>0, value->>1, value->>2, value->>3, value->>4, 0, value->>5
                 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET active = excluded.active, updated = excluded.updated"
            }
            Self::Steps => {
                "INSERT INTO steps
                 SELECT value->>0, value->>1, unhex(value->>2), value->>3, value->>4, value->>5, value->>6, value->>7
                 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET record = excluded.record, changed = excluded.changed, call = excluded.call"
            }
            Self::WithdrawnSteps => "DELETE FROM steps WHERE key IN (SELECT value FROM json_each(?))",
            Self::StepPaths => "INSERT OR IGNORE INTO step_paths SELECT value->>0, value->>1 FROM json_each(?)",
            Self::StepMarks => "INSERT OR IGNORE INTO step_marks SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Passages => "INSERT OR IGNORE INTO passages SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Published => "INSERT OR IGNORE INTO published SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Pulled => "INSERT OR REPLACE INTO pulled SELECT 0, max(value) FROM json_each(?)",
            Self::NotedCommits => "INSERT OR IGNORE INTO noted_commits SELECT value->>0, value->>1 FROM json_each(?)",
            Self::NotedPaths => "INSERT OR REPLACE INTO noted_paths SELECT value->>0, value->>1 FROM json_each(?)",
            Self::SessionFiles => {
                "INSERT OR IGNORE INTO session_files SELECT value->>0, value->>1, value->>2 FROM json_each(?)"
            }
            Self::Chunks => {
                "INSERT INTO chunks SELECT value->>0, value->>1, value->>2, unhex(value->>3), value->>4 FROM json_each(?)"
            }
            Self::ChunkCalls => "INSERT OR IGNORE INTO chunk_calls SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Versions => {
                "INSERT INTO versions SELECT value->>0, value->>1, unhex(value->>2), unhex(value->>3) FROM json_each(?)"
            }
            Self::LatestVersions => {
                "INSERT OR REPLACE INTO latest_versions SELECT value->>0, value->>1 FROM json_each(?)"
            }
            Self::Lines => "INSERT OR REPLACE INTO lines SELECT value->>0, value->>1, value->>2 FROM json_each(?)",
            // A hook may name no model, or the one that the session began with. The transcript knows, and may come later.
            Self::Tallies => {
                "INSERT OR REPLACE INTO tallies SELECT value->>0, value->>1, ifnull((
                     SELECT model FROM chunk_calls CROSS JOIN chunks ON n = chunk
                     WHERE call = value->>4 AND +session = value->>5 AND model NOT NULL
                 ), value->>2), unhex(value->>3) FROM json_each(?)"
            }
            // An `UPDATE … FROM` would read every tally.
            Self::TallyModels => {
                "INSERT INTO tallies SELECT place, true, model, NULL FROM json_each(?)
                 CROSS JOIN chunks ON n = value->>1 CROSS JOIN steps ON call = value->>0
                 WHERE +steps.session = chunks.session
                 ON CONFLICT DO UPDATE SET model = excluded.model WHERE model IS NOT excluded.model"
            }
            // As `Response::absorb` has it.
            Self::Responses => {
                "INSERT INTO responses
                 SELECT value->>0, value->>1, value->>2, value->>3, value->>4, value->>5, value->>6, value->>7, value->>8
                 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET (input, output, cache_read, cache_write, partial) =
                     (excluded.input, excluded.output, excluded.cache_read, excluded.cache_write, excluded.partial)
                 WHERE (excluded.output, partial) >= (output, excluded.partial)"
            }
        }
    }
}

#[derive(Default)]
struct Batch {
    /// For each table, a JSON array that lacks its closing bracket.
    rows: BTreeMap<Table, Vec<u8>>,
    last_chunk: i64,
    last_version: i64,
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
            sqlx::query(table.statement()).bind(String::from_utf8_lossy(&json)).execute(&mut *db).await?;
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
        self.row(Table::Steps, (step.place.0, key, record, cause.time.0, cause.worktree, changed, session, call));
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
        let tally = Tally::of(objects, &step, &cause)?.as_ref().map(hex).transpose()?;
        let model = cause.call().and_then(|call| call.model.as_ref());
        self.row(
            Table::Tallies,
            (step.place.0, session.is_some() && step.noted.is_none(), model, tally, call, session),
        );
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
        for call in transcript.calls {
            let row = (call_key(&call), self.last_chunk);
            self.row(Table::ChunkCalls, row);
            if model.is_some() {
                self.row(Table::TallyModels, row);
            }
        }
        let session = &head.actor.session;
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

    fn add_version(&mut self, objects: &Objects, version: &Version) -> Result<()> {
        self.last_version += 1;
        let (n, path) = (self.last_version, path_key(&version.path));
        self.row(Table::Versions, (n, path, version.blob, version.blame));
        self.row(Table::LatestVersions, (version_key(&version.path, version.blob.hash), n));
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
