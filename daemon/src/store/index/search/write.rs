//! Turns texts into rows and tokens, a batch at a time.

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::json;
use sqlx::SqliteConnection;

use super::TextIndex;
use super::chunks::read_ahead;
use super::filter::{NO_SESSION, scope_label, session_label};
use super::gather::Threads;
use super::texts::{Quote, Row, Speaker, Text, TextKind, mark_label};
use crate::mask::Masker;
use crate::model::{BlobId, RepoPath, Time, Update};
use crate::store::index::{path_key, session_key, text_key};
use crate::store::{Objects, Position, Result};
use crate::words::tokens;

const BATCH_BYTES: usize = 512 << 10;
/// So many texts at once come from an import or a rebuild.
const BULK: usize = 2000;

pub struct Entry {
    pub key: i64,
    pub kind: TextKind,
    pub speaker: Option<Speaker>,
    pub scope: i64,
    pub time: Time,
    pub step: Option<i64>,
    pub blob: Option<BlobId>,
    pub row: Option<Row>,
    pub quote: Option<Quote>,
}

impl Entry {
    pub fn new(key: i64, kind: TextKind, speaker: Option<Speaker>, scope: i64, time: Time) -> Self {
        Self { key, kind, speaker, scope, time, step: None, blob: None, row: None, quote: None }
    }
}

pub struct Batch<'a> {
    index: &'a TextIndex,
    db: &'a mut SqliteConnection,
    /// None if no tokens are wanted.
    pub masker: Option<&'a Masker>,
    pub threads: HashMap<i64, Threads>,
    /// The turn of each prompt that was met, by session and subagent.
    pub turns: HashMap<(i64, Option<String>, BlobId), i64>,
    /// When the prompt of each turn was first typed.
    typed: HashMap<i64, i64>,
    texts: Vec<(Entry, Text)>,
    bytes: usize,
    calls: Vec<(i64, i64, i64, bool)>,
    /// The time for each path, scope and turn.
    paths: HashMap<(i64, i64, u32), i64>,
    added: usize,
}

/// Returns the number of new texts.
pub fn take_in(
    index: &TextIndex,
    db: &mut SqliteConnection,
    masker: Option<&Masker>,
    updates: &[Update],
    next: Position,
) -> Result<usize> {
    let (threads, turns, typed, texts, bytes, calls, paths, added) = Default::default();
    let mut batch = Batch { index, db, masker, threads, turns, typed, texts, bytes, calls, paths, added };
    read_ahead(&index.objects, updates, |chunks| updates.iter().try_for_each(|update| batch.gather(update, chunks)))?;
    batch.flush()?;
    let threads = Vec::from_iter(std::mem::take(&mut batch.threads));
    batch.insert("INSERT OR REPLACE INTO threads SELECT value->>0, value->1 FROM json_each(?)", &threads)?;
    batch.insert("UPDATE position SET pack = ?1->>0, offset = ?1->>1", &[next.pack.into(), next.offset])?;
    Ok(batch.added)
}

/// Merges the tokens into one piece if much of them is new. FTS5 keeps up with a trickle by itself.
pub async fn tidy(db: &mut SqliteConnection, added: usize) -> Result<()> {
    if added >= BULK {
        let merge = "INSERT INTO tokens (tokens) SELECT 'optimize' WHERE (SELECT max(id) FROM texts) < 4 * ?";
        sqlx::query(merge).bind(added as i64).execute(&mut *db).await?;
        sqlx::query("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory").execute(db).await?;
    }
    Ok(())
}

impl<'a> Batch<'a> {
    pub fn objects(&self) -> &'a Objects {
        &self.index.objects
    }

    pub fn add(&mut self, entry: Entry, text: Text) -> Result<()> {
        if text.text.trim().is_empty() && text.marks.is_empty() {
            return Ok(());
        }
        text.path.iter().for_each(|path| self.note_path(path, entry.scope, 0, entry.time));
        self.bytes += size_of::<(Entry, Text)>() + text.text.len() + size_of_val(&text.marks[..]);
        self.texts.push((entry, text));
        if self.bytes > BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn call(&mut self, turn: i64, place: Time, step: i64, has_changed: bool) {
        self.calls.push((turn, place.0, step, has_changed));
    }

    /// Notes that a turn's prompt was typed, and says whether it had been before.
    pub fn typed_again(&mut self, turn: i64, time: Time) -> Result<bool> {
        let first = match self.typed.get(&turn) {
            Some(first) => Some(*first),
            None => {
                let query = sqlx::query_scalar("SELECT min(place) FROM calls WHERE scope = ? AND step = 0").bind(turn);
                self.index.runtime.block_on(query.fetch_one(&mut *self.db))?
            }
        };
        let first = first.map_or(time.0, |first: i64| first.min(time.0));
        self.typed.insert(turn, first);
        self.call(turn, time, 0, false);
        Ok(first < time.0)
    }

    pub fn note_path(&mut self, path: &RepoPath, scope: i64, turn: u32, time: Time) {
        let mut path = path.clone();
        while self.paths.insert((path_key(&path), scope, turn), time.0).is_none() && !path.is_root() {
            path = path.parent();
        }
    }

    /// Those of the keys that have been written.
    pub fn known(&mut self, keys: impl Iterator<Item = i64>) -> Result<HashSet<i64>> {
        let keys = Vec::from_iter(keys);
        if keys.is_empty() {
            return Ok(HashSet::default());
        }
        let query = sqlx::query_scalar("SELECT texts.key FROM json_each(?) CROSS JOIN texts ON texts.key = value");
        let known: Vec<i64> =
            self.index.runtime.block_on(query.bind(json!(keys).to_string()).fetch_all(&mut *self.db))?;
        Ok(known.into_iter().collect())
    }

    pub fn take_threads(&mut self, key: i64) -> Result<Threads> {
        self.index.check_open()?;
        if let Some(threads) = self.threads.remove(&key) {
            return Ok(threads);
        }
        let query = sqlx::query_scalar("SELECT state FROM threads WHERE key = ?").bind(key);
        let state: Option<String> = self.index.runtime.block_on(query.fetch_optional(&mut *self.db))?;
        Ok(state.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    fn insert(&mut self, statement: &'static str, rows: &[impl Serialize]) -> Result<()> {
        if !rows.is_empty() {
            let json = serde_json::to_string(rows).expect("rows are numbers and strings");
            self.index.runtime.block_on(sqlx::query(statement).bind(json).execute(&mut *self.db))?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.index.check_open()?;
        let (texts, calls, paths) =
            (std::mem::take(&mut self.texts), std::mem::take(&mut self.calls), Vec::from_iter(self.paths.drain()));
        self.bytes = 0;
        let mut known = self.known(texts.iter().map(|(entry, _)| entry.key))?;
        let last = sqlx::query_scalar("SELECT ifnull(max(id), 0) FROM texts").fetch_one(&mut *self.db);
        let last: i64 = self.index.runtime.block_on(last)?;
        let (mut rows, mut sets, mut speakers) = (Vec::new(), Vec::new(), HashMap::default());
        for ((entry, text), id) in texts.into_iter().filter(|(entry, _)| known.insert(entry.key)).zip(last + 1..) {
            let Entry { key, kind, speaker, scope, time, step, blob, row, quote } = entry;
            let session = speaker.as_ref().map_or(NO_SESSION, |speaker| session_key(&speaker.session));
            if let Some(masker) = self.masker {
                let labels = [session_label(session), scope_label(scope), kind.label()].into_iter();
                let labels = Vec::from_iter(labels.chain(text.marks.iter().copied().map(mark_label)));
                sets.push((
                    id,
                    tokens(&String::from_utf8_lossy(&masker.file(text.text.as_bytes()))) + &labels.join(" "),
                ));
            }
            let (whole, has_speaker) = (json!(speaker).to_string(), speaker.is_some());
            let (agent, model) = speaker.map(|speaker| (speaker.session.agent, speaker.model)).unwrap_or_default();
            let speaker = text_key(&[whole.as_bytes()]);
            let (.., earliest, latest) =
                speakers.entry(speaker).or_insert((speaker, session, agent, model, whole, time.0, time.0));
            (*earliest, *latest) = (time.0.min(*earliest), time.0.max(*latest));
            let speaker = has_speaker.then_some(speaker);
            let (blob, weight) = (blob.or(row.map(|row| row.rows)), kind.weight(text.text.len()));
            let (offset, nth) = row.map(|row| (row.offset, row.nth)).unzip();
            rows.push((id, key, kind.number(), speaker, scope, time.0, weight, step, blob, offset, nth, quote));
        }
        self.added += rows.len();
        self.insert(
            "INSERT INTO texts SELECT value->>0, value->>1, value->>2, value->>3, value->>4, value->>5, value->>6,
             value->>7, unhex(value->>8), value->>9, value->>10, value->>11 FROM json_each(?)",
            &rows,
        )?;
        self.insert("INSERT INTO tokens (rowid, terms) SELECT value->>0, value->>1 FROM json_each(?)", &sets)?;
        self.insert(
            "INSERT INTO speakers SELECT value->>0, value->>1, value->>2, value->>3, value->>4, value->>5, value->>6
             FROM json_each(?) WHERE true ON CONFLICT DO UPDATE
             SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)",
            &Vec::from_iter(speakers.into_values()),
        )?;
        self.insert(
            "INSERT OR REPLACE INTO calls SELECT value->>0, value->>1, value->>2, value->>3 FROM json_each(?)",
            &calls,
        )?;
        self.insert("INSERT OR IGNORE INTO scope_paths SELECT value->0->>0, value->0->>1, value->0->>2, value->>1 FROM json_each(?)", &paths)
    }
}
