//! The SQLite index. It follows the updates in the packs, so catching up, recovering and rebuilding are one thing.
//!
//! Its methods block, and must not be called on the runtime's own threads. Each reads after catching up.

mod models;
mod notes;
mod operations;
mod passages;
mod published;
mod read;
mod rebuild;
pub mod search;
mod sessions;
mod sums;
mod tables;
mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, SqliteConnection};
use tokio::runtime::Handle;

pub use read::{Chunk, Marked, StepFilter, StoredVersion};
pub use sessions::Listed;
pub use sums::Activity;

use super::{At, Error, Objects, Position, Result};
use crate::model::{Hash, RepoPath, SessionId, Update, short_hash};

/// In microseconds. See `quarter` in the schema.
const QUARTER: i64 = 900_000_000;

pub struct Index {
    path: PathBuf,
    objects: Arc<Objects>,
    runtime: Handle,
    state: Mutex<State>,
    late: models::Late,
}

struct State {
    db: SqliteConnection,
    position: Position,
    /// The journal's number for the last update taken in.
    entry: u64,
    /// The late steps that the file had when it was opened, until [`Index::late`] takes them.
    late: Vec<i64>,
}

impl Index {
    /// Opens the index. One that is damaged, or ahead of the packs after a power cut, is made again.
    pub fn open(path: &Path, objects: Arc<Objects>, runtime: Handle) -> Result<Self> {
        let mut state = match runtime.block_on(connect(path)) {
            Ok(state) if state.position <= objects.end() => state,
            Err(error) if !is_damage(&error) => return Err(error.into()),
            unusable => {
                if let Ok(state) = unusable {
                    tracing::error!(index = %path.display(), "the packs are shorter than they were: their last records are lost");
                    runtime.block_on(sqlx::Connection::close(state.db))?;
                }
                recreate(path, &runtime)?
            }
        };
        let late = models::Late::default();
        late.add(std::mem::take(&mut state.late));
        Ok(Self { path: path.to_owned(), objects, runtime, state: Mutex::new(state), late })
    }

    /// Takes in the updates written since the last call, and returns the journal's number for the last of them.
    pub fn catch_up(&self) -> Result<u64> {
        self.with(async |_| Ok(()))?;
        Ok(self.state.lock().entry)
    }

    /// Folds the write-ahead log into the file.
    pub fn close(&self) {
        let fold =
            async |db: &mut SqliteConnection| Ok(sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(db).await?);
        if let Err(error) = self.with(fold) {
            tracing::warn!(%error, "the index was not closed cleanly");
        }
    }

    /// Dropping it would close the file too, but on another thread and later.
    pub fn shut(self) -> Result<()> {
        Ok(self.runtime.block_on(sqlx::Connection::close(self.state.into_inner().db))?)
    }

    /// Gives back the memory of its cache, unless it is in use.
    pub fn rest(&self) -> Result<()> {
        self.state.try_lock().map_or(Ok(()), |mut state| self.runtime.block_on(shrink(&mut state.db)))
    }

    pub fn size(&self) -> u64 {
        size_of_files(&self.path)
    }

    fn advance(&self, state: &mut State, end: Position) -> Result<()> {
        let _pass = (state.position.pack < end.pack).then(|| self.objects.pass());
        while state.position < end {
            let (mut entry, mut late) = (state.entry, Vec::new());
            state.position =
                follow(&self.objects, &self.runtime, &mut state.db, state.position..end, |db, updates, next| {
                    entry = updates.last().map_or(entry, |update| update.entry);
                    late.extend(self.runtime.block_on(write::take_in(db, &self.objects, updates, next, entry))?);
                    Ok(())
                })?;
            state.entry = entry;
            self.late.add(late);
        }
        Ok(())
    }

    fn with<T>(&self, query: impl AsyncFn(&mut SqliteConnection) -> Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        let attempt = |state: &mut State| {
            self.advance(state, self.objects.end())?;
            self.runtime.block_on(query(&mut state.db))
        };
        match attempt(&mut state) {
            Err(Error::Index(error)) if is_damage(&error) => {
                // The old connection must be closed first: closing deletes the WAL file, whoever's it is by then.
                self.disconnect(&mut state)?;
                *state = recreate(&self.path, &self.runtime)?;
                attempt(&mut state)
            }
            result => result,
        }
    }
}

/// Hands `take` the updates in the first pack of a stretch, a few at a time and each few with the position after them.
/// It is one transaction, since most rows land on pages at random and a page is written once for each. Returns the
/// position that it has reached.
fn follow(
    objects: &Objects,
    runtime: &Handle,
    db: &mut SqliteConnection,
    Range { start, end }: Range<Position>,
    mut take: impl FnMut(&mut SqliteConnection, &[Update], Position) -> Result<()>,
) -> Result<Position> {
    let mut work = |db: &mut SqliteConnection| {
        let (mut transaction, mut position) = (runtime.block_on(db.begin())?, start);
        while position < end && position.pack == start.pack {
            let updates;
            (updates, position) = objects.updates(position, end)?;
            take(&mut transaction, &updates, position)?;
        }
        runtime.block_on(transaction.commit())?;
        Ok(position)
    };
    if start.pack == end.pack {
        return work(db);
    }
    runtime.block_on(sqlx::query("PRAGMA cache_size = -24000").execute(&mut *db))?;
    let reached = work(db);
    // A full disk fails this after the commit. The caller must still learn its position, or it takes the pack in twice.
    let tidy = sqlx::query("PRAGMA cache_size = -2000; PRAGMA wal_checkpoint(TRUNCATE)");
    if let Err(error) = runtime.block_on(tidy.execute(db)) {
        tracing::warn!(%error, "an index's log cannot be emptied");
    }
    reached
}

fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal)
        .pragma("wal_autocheckpoint", "128")
        .pragma("journal_size_limit", "262144")
        // Sorting and undoing a statement must leave no file outside regent's home.
        .pragma("temp_store", "memory")
        .row_buffer_size(1024)
        .disable_statement_logging()
}

async fn database(options: SqliteConnectOptions, schema: sqlx::migrate::Migrator) -> sqlx::Result<SqliteConnection> {
    let mut db = options.connect().await?;
    schema.run(&mut db).await.map_err(|error| match error {
        sqlx::migrate::MigrateError::Execute(error) | sqlx::migrate::MigrateError::ExecuteMigration(error, _) => error,
        other => other.into(),
    })?;
    Ok(db)
}

async fn shrink(db: &mut SqliteConnection) -> Result<()> {
    Ok(sqlx::query("PRAGMA shrink_memory").execute(db).await.map(drop)?)
}

async fn connect(path: &Path) -> sqlx::Result<State> {
    let mut db = database(options(path), sqlx::migrate!()).await?;
    let (pack, offset, entry): (u32, i64, i64) =
        sqlx::query_as("SELECT pack, offset, entry FROM position").fetch_one(&mut db).await?;
    let late =
        parsed(sqlx::query_scalar("SELECT json_group_array(key) FROM steps WHERE is_late").fetch_one(&mut db).await?)?;
    Ok(State { db, position: Position { pack, offset: offset as u64 }, entry: entry as u64, late })
}

/// Many small rows come far sooner as one JSON array than one by one from SQLite's thread.
fn parsed<T: serde::de::DeserializeOwned>(json: String) -> sqlx::Result<T> {
    serde_json::from_str(&json).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// Whether the file itself is at fault, and not the disk under it.
fn is_damage(error: &sqlx::Error) -> bool {
    const ERROR: i32 = 1;
    const CORRUPT: i32 = 11;
    const NOT_A_DATABASE: i32 = 26;
    match error {
        sqlx::Error::Database(error) => {
            let code = error.code().and_then(|code| code.parse::<i32>().ok()).unwrap_or_default();
            matches!(code & 0xff, ERROR | CORRUPT | NOT_A_DATABASE)
        }
        other => matches!(other, sqlx::Error::Migrate(_) | sqlx::Error::RowNotFound | sqlx::Error::Decode(_)),
    }
}

fn recreate(path: &Path, runtime: &Handle) -> Result<State> {
    tracing::warn!(index = %path.display(), "rebuilding the index from the packs");
    remove_files(path)?;
    Ok(runtime.block_on(connect(path))?)
}

fn files(path: &Path) -> [PathBuf; 3] {
    ["db", "db-wal", "db-shm"].map(|extension| path.with_extension(extension))
}

fn remove_files(path: &Path) -> Result<()> {
    files(path).iter().filter(|file| file.exists()).try_for_each(|file| std::fs::remove_file(file).at(file))
}

fn size_of_files(path: &Path) -> u64 {
    files(path).iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// Keeps the order of hashes, so that a prefix is a range.
fn id_key(hash: Hash) -> i64 {
    (hash.short() ^ (1 << 63)) as i64
}

fn text_key(parts: &[&[u8]]) -> i64 {
    short_hash(parts) as i64
}

fn session_key(session: &SessionId) -> i64 {
    text_key(&[session.path().as_bytes()])
}

fn call_key(call: &str) -> i64 {
    text_key(&[call.as_bytes()])
}

fn commit_key(commit: &str) -> i64 {
    text_key(&[commit.as_bytes()])
}

fn path_key(path: &RepoPath) -> i64 {
    text_key(&[path.bytes()])
}

fn version_key(path: &RepoPath, blob: Hash) -> i64 {
    text_key(&[path.bytes(), &blob.0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pack_that_was_committed_counts_though_the_checkpoint_fails() {
        let (folder, runtime) = (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
        let objects = Objects::open(&folder.path().join("packs")).unwrap();
        let open = |name| runtime.block_on(connect(&folder.path().join(name))).unwrap();
        let (mut state, other) = (open("index.db"), open("other.db"));
        // A checkpoint covers this database too, and cannot write to it.
        let attach =
            sqlx::query("ATTACH ? AS other").bind(format!("file:{}/other.db?mode=ro", folder.path().display()));
        runtime.block_on(attach.execute(&mut state.db)).unwrap();
        assert!(runtime.block_on(sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut state.db)).is_err());

        let stretch = state.position..Position { pack: 1, offset: 0 };
        let reached = follow(&objects, runtime.handle(), &mut state.db, stretch, |_, _, _| Ok(()));
        assert_eq!(reached.unwrap().pack, 1);
        drop(other);
    }
}
