//! What the index is asked about pulled steps.

use serde_json::json;

use super::read::id;
use super::{Index, path_key};
use crate::model::{RepoPath, StepRecordId};
use crate::store::Result;

/// A clue that more steps have than this tells nothing.
const COMMON: u32 = 16;

impl Index {
    /// Versions up to this number were labelled before the latest pulled record came. None if none ever has.
    pub fn last_version_before_pull(&self) -> Result<Option<i64>> {
        self.with(async |db| Ok(sqlx::query_scalar("SELECT version FROM pulled").fetch_optional(db).await?))
    }

    /// The pulled steps that have a passage in this file.
    pub fn pulled_steps(&self, path: &RepoPath) -> Result<Vec<StepRecordId>> {
        self.with(async |db| {
            let query =
                sqlx::query_scalar("SELECT record FROM published CROSS JOIN steps USING (place) WHERE clue = ?");
            Ok(query.bind(path_key(path)).fetch_all(db).await?.into_iter().map(id).collect())
        })
    }

    /// The pulled steps that have one of these clues, and no passage in this file.
    pub fn pulled_steps_elsewhere(&self, path: &RepoPath, clues: &[i64]) -> Result<Vec<StepRecordId>> {
        self.with(async |db| {
            let query = sqlx::query_scalar(
                "SELECT record FROM steps WHERE place IN (
                     SELECT place FROM json_each(?1) AS wanted CROSS JOIN published ON clue = wanted.value
                     WHERE NOT EXISTS (SELECT 1 FROM published WHERE clue = wanted.value LIMIT 1 OFFSET ?3)
                 ) AND NOT EXISTS (SELECT 1 FROM published WHERE clue = ?2 AND published.place = steps.place)",
            );
            let query = query.bind(json!(clues).to_string()).bind(path_key(path)).bind(COMMON);
            Ok(query.fetch_all(db).await?.into_iter().map(id).collect())
        })
    }

    /// How many passages imports have made. When it changes, old commits may have new authors.
    pub fn passage_count(&self) -> Result<i64> {
        self.with(async |db| Ok(sqlx::query_scalar("SELECT passages FROM totals").fetch_one(db).await?))
    }
}
