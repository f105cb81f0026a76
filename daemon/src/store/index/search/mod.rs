//! The full-text index. It follows the updates as the main index does, in a file and under a lock of its own, so that
//! neither the recorder nor blame ever waits for it.
//!
//! `texts` says what can be found and reads it from the packs, `gather` finds it in updates and their `chunks`,
//! `write` turns it into rows, and `read` answers within a `filter`. Only masked text is made into tokens, and
//! `secrets` has the index made again when more is to be masked.

mod chunks;
mod filter;
mod gather;
mod read;
mod secrets;
mod texts;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use sqlx::sqlite::SqliteAutoVacuum;
use sqlx::{Connection, SqliteConnection};
use tokio::runtime::Handle;

pub use filter::TextFilter;
pub use read::{Candidate, Searcher};
pub use texts::{Row, Text, TextKind, mark_label};

use super::{Index, database, follow, is_damage, options, remove_files, size_of_files};
use crate::mask::Masker;
use crate::store::{Error, Objects, Position, Result};

pub struct TextIndex {
    path: PathBuf,
    objects: Arc<Objects>,
    runtime: Handle,
    /// Where the packs ended when the project was opened. A file that is further on has outlived a power cut.
    opened_at: Position,
    /// None until it is first needed.
    state: Mutex<Option<State>>,
    is_closed: AtomicBool,
}

struct State {
    db: SqliteConnection,
    position: Position,
    /// The patterns and the values that it is known to have no words of.
    checked: Option<(Vec<String>, Vec<String>)>,
}

impl TextIndex {
    pub fn new(folder: &Path, objects: Arc<Objects>, runtime: Handle) -> Self {
        let (path, opened_at) = (folder.join("search.db"), objects.end());
        Self { path, objects, runtime, opened_at, state: Mutex::default(), is_closed: AtomicBool::new(false) }
    }

    pub fn catch_up(&self, index: &Index, masker: &Masker) -> Result<()> {
        self.with(index, masker, |_| Ok(()))
    }

    /// Catches up, and lends the index to one query.
    pub fn search<T>(
        &self,
        index: &Index,
        masker: &Masker,
        filter: &TextFilter,
        query: impl Fn(&mut Searcher) -> Result<T>,
    ) -> Result<T> {
        self.with(index, masker, |state| {
            let labels = self.runtime.block_on(filter.labels(&mut state.db))?;
            query(&mut Searcher { db: &mut state.db, index, masker, filter, labels })
        })
    }

    /// Deletes the file, and with it every token. It is made again at its next use, which waits for `then`.
    pub fn discard<T>(&self, then: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        self.disconnect(&mut state).and_then(|()| remove_files(&self.path)).and_then(|()| then())
    }

    /// Breaks off any catching up.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        if let Err(error) = self.disconnect(&mut self.state.lock()) {
            tracing::warn!(%error, "the search index was not closed cleanly");
        }
    }

    /// Gives back the memory of its cache, unless it is in use.
    pub fn rest(&self) -> Result<()> {
        let mut state = self.state.try_lock();
        let state = state.as_deref_mut().and_then(Option::as_mut);
        state.map_or(Ok(()), |state| self.runtime.block_on(super::shrink(&mut state.db)))
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub fn size(&self) -> u64 {
        size_of_files(&self.path)
    }

    /// One sentence for each way in which it differs from what the packs give. Tokens are not compared, since they
    /// depend on what was known to be secret when they were made.
    pub fn verify(&self, scratch: &Path, masker: &Masker) -> Result<Vec<String>> {
        let draft = Self::new(scratch, self.objects.clone(), self.runtime.clone());
        draft.advance(&mut draft.state.lock(), None, self.objects.end())?;
        let (mut own, mut fresh, end) = (self.state.lock(), draft.state.lock(), self.objects.end());
        let keys = self.runtime.block_on(keys(&mut draft.advance(&mut fresh, None, end)?.db))?;
        draft.disconnect(&mut fresh)?;
        let flaws = self
            .advance(&mut own, Some(masker), end)
            .and_then(|state| self.runtime.block_on(compare(&mut state.db, &keys)));
        match flaws {
            Err(Error::Index(error)) if is_damage(&error) => {
                Ok(vec![format!("the search index cannot be read: {error}")])
            }
            flaws => flaws,
        }
    }

    fn with<T>(&self, index: &Index, masker: &Masker, work: impl Fn(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        let attempt = |state: &mut Option<State>| {
            if self.open(state)?.gives_away(index, masker)? {
                tracing::info!("making the search index again, without what has become secret");
                self.disconnect(state).and_then(|()| remove_files(&self.path))?;
                // So that the new one knows its patterns.
                self.open(state)?.gives_away(index, masker)?;
            }
            work(self.advance(state, Some(masker), self.objects.end())?)
        };
        match attempt(&mut state) {
            Err(Error::Index(error)) if is_damage(&error) => {
                tracing::warn!(%error, "making the search index again");
                self.disconnect(&mut state).and_then(|()| remove_files(&self.path))?;
                attempt(&mut state)
            }
            result => result,
        }
    }

    fn open<'a>(&self, state: &'a mut Option<State>) -> Result<&'a mut State> {
        self.check_open()?;
        Ok(match state {
            Some(state) => state,
            none => none.insert(self.connect()?),
        })
    }

    /// With no masker, texts are listed and get no tokens.
    fn advance<'a>(
        &self,
        state: &'a mut Option<State>,
        masker: Option<&Masker>,
        end: Position,
    ) -> Result<&'a mut State> {
        let state = self.open(state)?;
        let (is_far, mut pass) = (state.position.pack < end.pack, None);
        let mut added = 0;
        while state.position < end {
            state.position =
                follow(&self.objects, &self.runtime, &mut state.db, state.position..end, |db, updates, next| {
                    // Snapshots are read against earlier ones. An import's transcripts would only fill the cache.
                    if is_far && pass.is_none() && updates.iter().any(|update| !update.versions.is_empty()) {
                        pass = Some(self.objects.pass());
                    }
                    added += write::take_in(self, db, masker, updates, next)?;
                    Ok(())
                })?;
        }
        self.runtime.block_on(write::tidy(&mut state.db, added))?;
        Ok(state)
    }

    fn check_open(&self) -> Result<()> {
        if self.is_closed() { Err(sqlx::Error::PoolClosed.into()) } else { Ok(()) }
    }

    fn connect(&self) -> Result<State> {
        let open = async || {
            // Merging leaves free pages.
            let options = options(&self.path).auto_vacuum(SqliteAutoVacuum::Full);
            // It is written seldom and in the background, so its log can be kept short.
            let options = options.pragma("wal_autocheckpoint", "32").pragma("journal_size_limit", "65536");
            let mut db = database(options, sqlx::migrate!("./migrations/search")).await?;
            let (pack, offset): (u32, i64) =
                sqlx::query_as("SELECT pack, offset FROM position").fetch_one(&mut db).await?;
            Ok::<_, Error>(State { db, position: Position { pack, offset: offset as u64 }, checked: None })
        };
        let state = self.runtime.block_on(open())?;
        if state.position <= self.opened_at {
            return Ok(state);
        }
        self.disconnect(&mut Some(state)).and_then(|()| remove_files(&self.path))?;
        self.runtime.block_on(open())
    }

    fn disconnect(&self, state: &mut Option<State>) -> Result<()> {
        Ok(state.take().map_or(Ok(()), |state| self.runtime.block_on(state.db.close()))?)
    }
}

/// Those of all texts, as JSON.
async fn keys(db: &mut SqliteConnection) -> Result<String> {
    Ok(sqlx::query_scalar("SELECT json_group_array(key) FROM texts").fetch_one(db).await?)
}

async fn compare(db: &mut SqliteConnection, fresh: &str) -> Result<Vec<String>> {
    let mut flaws: Vec<String> = sqlx::query_scalar("PRAGMA integrity_check(5)").fetch_all(&mut *db).await?;
    flaws.retain(|flaw| flaw != "ok");
    let query = sqlx::query_as(
        "SELECT (SELECT count(*) FROM (SELECT value FROM json_each(?1) EXCEPT SELECT key FROM texts)),
                (SELECT count(*) FROM (SELECT key FROM texts EXCEPT SELECT value FROM json_each(?1))),
                (SELECT count(*) FROM (SELECT id FROM texts EXCEPT SELECT rowid FROM tokens(?2)))",
    );
    let any = crate::words::Probe::default().and_any(TextKind::ALL.map(TextKind::label));
    let (missing, extra, bare): (i64, i64, i64) = query.bind(fresh).bind(any.expression()).fetch_one(db).await?;
    if missing + extra + bare > 0 {
        flaws.push(format!("{missing} texts missing, {extra} unaccounted for, {bare} without tokens"));
    }
    Ok(flaws.into_iter().map(|flaw| format!("the search index: {flaw}")).collect())
}
