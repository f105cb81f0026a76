//! A second index, made beside the one in use: to compare with it, or to take its place.

use std::path::Path;
use std::sync::Arc;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, SqliteConnection};

use super::{Index, State, connect, is_damage, remove_files};
use crate::store::{At, Error, Objects, Result};

impl Index {
    /// An index of `objects` in `folder`, made from nothing.
    pub fn draft(&self, folder: &Path, objects: Arc<Objects>) -> Result<Self> {
        let draft = Self::open(&folder.join("index.db"), objects, self.runtime.clone())?;
        draft.catch_up()?;
        Ok(draft)
    }

    /// One sentence for each way in which this index differs from what the packs give.
    pub fn verify(&self, scratch: &Path) -> Result<Vec<String>> {
        let draft = self.draft(scratch, self.objects.clone())?;
        self.catch_up()?;
        let (mut own, mut fresh) = (self.state.lock(), draft.state.lock());
        let end = self.objects.end();
        draft.advance(&mut fresh, end)?;
        let flaws =
            self.advance(&mut own, end).and_then(|()| self.runtime.block_on(compare(&mut fresh.db, &self.path)));
        drop(own);
        draft.disconnect(&mut fresh)?;
        match flaws {
            Err(Error::Index(error)) if is_damage(&error) => Ok(vec![format!("it cannot be read: {error}")]),
            flaws => flaws,
        }
    }

    /// Makes the index again. The old one answers until the new one is ready.
    pub fn rebuild(&self, scratch: &Path) -> Result<()> {
        self.replace(self.draft(scratch, self.objects.clone())?, || Ok(()))
    }

    /// Puts `draft` in this index's place. `switch` runs while there is no index on disk, so a crash never leaves
    /// one that describes other packs.
    pub fn replace(&self, draft: Self, switch: impl FnOnce() -> Result<()>) -> Result<()> {
        draft.close();
        draft.disconnect(&mut draft.state.lock())?;
        let mut state = self.state.lock();
        self.disconnect(&mut state)?;
        let replaced = remove_files(&self.path)
            .and_then(|()| switch())
            .and_then(|()| std::fs::rename(&draft.path, &self.path).at(&self.path));
        *state = self.runtime.block_on(connect(&self.path))?;
        self.late.add(std::mem::take(&mut state.late));
        replaced
    }

    /// Leaves a connection without tables, so that the next use makes the index again unless another is put there.
    pub(super) fn disconnect(&self, state: &mut State) -> Result<()> {
        let spare = self.runtime.block_on(SqliteConnectOptions::new().in_memory(true).connect())?;
        Ok(self.runtime.block_on(std::mem::replace(&mut state.db, spare).close())?)
    }
}

async fn compare(fresh: &mut SqliteConnection, used: &Path) -> Result<Vec<String>> {
    let attach = sqlx::query("ATTACH CAST(? AS TEXT) AS used").bind(used.as_os_str().as_encoded_bytes());
    attach.execute(&mut *fresh).await?;
    // A table may be too large to compare in memory, and holds no text.
    sqlx::query("PRAGMA temp_store = file").execute(&mut *fresh).await?;
    let mut flaws: Vec<String> = sqlx::query_scalar("PRAGMA used.integrity_check(5)").fetch_all(&mut *fresh).await?;
    flaws.retain(|flaw| flaw != "ok");
    let tables = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name <> '_sqlx_migrations'";
    for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut *fresh).await? {
        let only =
            |a, b| format!("(SELECT count(*) FROM (SELECT * FROM {a}.{table} EXCEPT SELECT * FROM {b}.{table}))");
        let sql = AssertSqlSafe(format!("SELECT {}, {}", only("main", "used"), only("used", "main")));
        let (missing, extra): (i64, i64) = sqlx::query_as(sql).fetch_one(&mut *fresh).await?;
        if missing + extra > 0 {
            flaws
                .push(format!("table {table} differs from the packs: {missing} rows missing, {extra} unaccounted for"));
        }
    }
    Ok(flaws)
}
