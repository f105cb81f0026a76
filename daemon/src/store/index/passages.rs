//! What the index is asked about imported steps.

use foldhash::{HashMap, HashSet};

use super::read::id;
use super::{Index, path_key};
use crate::model::{RepoPath, StepRecordId, Time};
use crate::store::Result;

/// The places that are taken in one stretch of the log.
pub struct Places {
    taken: HashSet<i64>,
    /// For each wanted place, where the search for a free one goes on. All calls of a session may have one time.
    next: HashMap<i64, i64>,
}

impl Places {
    /// The first free place from `wanted` on.
    pub fn take(&mut self, wanted: Time) -> Time {
        let next = self.next.entry(wanted.0).or_insert(wanted.0);
        while !self.taken.insert(*next) {
            *next += 1;
        }
        Time(*next)
    }
}

impl Index {
    pub fn places_near(&self, wanted: &[Time]) -> Result<Places> {
        // A place is a microsecond, so this is room for ten million steps at one moment.
        const REACH_MS: i64 = 10_000;
        let (first, last) = (wanted.iter().min(), wanted.iter().max());
        let taken: Vec<i64> = self.with(async |db| {
            let query = sqlx::query_scalar("SELECT place FROM steps WHERE place BETWEEN ? AND ?");
            Ok(query
                .bind(first.map(|time| time.0))
                .bind(last.map(|time| time.plus_ms(REACH_MS).0))
                .fetch_all(db)
                .await?)
        })?;
        Ok(Places { taken: taken.into_iter().collect(), next: HashMap::default() })
    }

    /// When the first passage was written.
    pub fn first_passage(&self) -> Result<Option<Time>> {
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT first_passage FROM totals");
            let time: Option<i64> = query.fetch_one(db).await?;
            Ok(time.map(Time))
        })
    }

    /// The steps that have a passage in one of these files or, with none given, in any. Oldest first.
    pub fn steps_with_passages(&self, paths: Option<&[&RepoPath]>) -> Result<Vec<StepRecordId>> {
        let keys = paths.map(|paths| serde_json::Value::from_iter(paths.iter().map(|path| path_key(path))).to_string());
        self.with(async |db| {
            let query = match &keys {
                None => sqlx::query_scalar("SELECT record FROM steps WHERE place IN (SELECT place FROM passages)"),
                Some(keys) => sqlx::query_scalar(
                    "SELECT record FROM steps WHERE place IN (
                         SELECT place FROM json_each(?) AS wanted CROSS JOIN passages ON passages.path = wanted.value
                     )",
                )
                .bind(keys),
            };
            Ok(query.fetch_all(db).await?.into_iter().map(id).collect())
        })
    }
}
