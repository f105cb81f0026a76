//! What the index is asked about the steps that git-ai's notes gave.

use foldhash::HashMap;
use serde_json::Value;

use super::read::id;
use super::{Index, commit_key, path_key};
use crate::model::{RepoPath, StepRecordId};
use crate::store::Result;

impl Index {
    pub fn has_notes(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM noted_commits)";
        self.with(async |db| Ok(sqlx::query_scalar(sql).fetch_one(db).await?))
    }

    pub fn steps_noted_in(&self, commits: &[&str]) -> Result<Vec<StepRecordId>> {
        let keys = Value::from_iter(commits.iter().map(|commit| commit_key(commit))).to_string();
        let sql = "SELECT record FROM steps WHERE place IN (
                       SELECT place FROM json_each(?) AS wanted CROSS JOIN noted_commits ON noted_commits.id = wanted.value
                   )";
        self.with(async |db| Ok(sqlx::query_scalar(sql).bind(&keys).fetch_all(db).await?.into_iter().map(id).collect()))
    }

    /// Those of these files that a note has named, each with the last version that was recorded before the latest did.
    pub fn noted_among<'a>(&self, paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<HashMap<&'a RepoPath, i64>> {
        let paths = Vec::from_iter(paths);
        let keys = Value::from_iter(paths.iter().map(|path| path_key(path))).to_string();
        let sql = "SELECT wanted.key, version FROM json_each(?) AS wanted
                   CROSS JOIN noted_paths ON noted_paths.path = wanted.value";
        let found: Vec<(i64, i64)> = self.with(async |db| Ok(sqlx::query_as(sql).bind(&keys).fetch_all(db).await?))?;
        Ok(found.into_iter().map(|(at, version)| (paths[at as usize], version)).collect())
    }
}
