//! The questions that the index answers.

use foldhash::HashMap;
use serde_json::json;
use sqlx::{QueryBuilder, SqliteConnection};
use uuid::Uuid;

use super::{Index, QUARTER, call_key, id_key, path_key, session_key, version_key};
use crate::model::*;
use crate::store::Result;

#[derive(Default)]
pub struct StepFilter {
    pub path: Option<RepoPath>,
    pub session: Option<SessionId>,
    pub agent: Option<String>,
    /// Any part of its name.
    pub model: Option<String>,
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Only steps that come before this place in the log.
    pub before: Option<Time>,
    /// Only steps that changed a file of this worktree.
    pub changed_in: Option<WorktreeId>,
    pub limit: Option<u32>,
    /// Only steps that come after this place in the log.
    pub after: Option<Time>,
    /// Only steps of this kind. It does not go with `path`.
    pub marked: Option<Marked>,
}

impl StepFilter {
    pub fn has_agent(&self, name: &str) -> bool {
        self.agent.as_ref().is_none_or(|agent| agent.eq_ignore_ascii_case(name))
    }

    /// The first and the last place that a step which passes can have. Without them, a filter that few steps pass
    /// would cost the whole log.
    pub(super) async fn places(&self, db: &mut SqliteConnection) -> Result<(i64, i64)> {
        let mut bounds = Vec::new();
        if self.since.or(self.until).is_some() {
            let query = sqlx::query_as("SELECT min(first), max(last) FROM quarters WHERE quarter > ? AND quarter <= ?");
            let since = self.since.map_or(i64::MIN, |since| since.0.saturating_sub(QUARTER));
            bounds
                .push(query.bind(since).bind(self.until.map_or(i64::MAX, |until| until.0)).fetch_one(&mut *db).await?);
        }
        // One session's steps are few as it is.
        if let (Some(agent), None) = (&self.agent, &self.session) {
            let query = sqlx::query_as("SELECT min(first), max(last) FROM sessions WHERE agent = ? COLLATE NOCASE");
            bounds.push(query.bind(agent).fetch_one(&mut *db).await?);
        }
        if let (Some(model), None) = (&self.model, &self.session) {
            let query = sqlx::query_as(
                "SELECT min(first), max(last) FROM activity CROSS JOIN quarters USING (quarter)
                 WHERE instr(lower(model), lower(?))",
            );
            bounds.push(query.bind(model).fetch_one(db).await?);
        }
        let after = self.after.map_or(i64::MIN, |place| place.0.saturating_add(1));
        let before = self.before.map_or(i64::MAX, |place| place.0.saturating_sub(1));
        let narrow = |(first, last): (i64, i64), (low, high): (Option<i64>, Option<i64>)| {
            (first.max(low.unwrap_or(i64::MAX)), last.min(high.unwrap_or(i64::MIN)))
        };
        Ok(bounds.into_iter().fold((after, before), narrow))
    }
}

/// The rare kinds of step, which can be found without reading the others. The discriminant is in the index.
#[derive(Clone, Copy)]
pub enum Marked {
    Uncertain = 0,
    Operation = 1,
}

/// One Transcript object of a session.
pub struct Chunk {
    pub subagent: Option<String>,
    pub id: TranscriptId,
}

#[derive(Clone, Copy)]
pub struct StoredVersion {
    /// Later versions have higher numbers.
    pub number: i64,
    pub same_path: bool,
    pub blob: BlobId,
    pub blame: Option<BlameId>,
    path: i64,
}

impl StoredVersion {
    pub fn is_of(&self, path: &RepoPath) -> bool {
        self.path == path_key(path)
    }
}

type VersionRow = (i64, i64, bool, Vec<u8>, Option<Vec<u8>>);

pub(super) fn id<T>(bytes: Vec<u8>) -> Id<T> {
    Id::new(Hash(bytes.try_into().unwrap_or_default()))
}

fn version((number, path, same_path, blob, blame): VersionRow) -> StoredVersion {
    StoredVersion { number, same_path, blob: id(blob), blame: blame.map(id), path }
}

impl Index {
    pub fn get_ref(&self, name: &str) -> Result<Option<Ref>> {
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT value FROM refs WHERE name = ?").bind(name);
            let value: Option<Vec<u8>> = query.fetch_optional(db).await?;
            Ok(value.map(|value| postcard::from_bytes(&value)).transpose()?)
        })
    }

    pub fn refs_under(&self, prefix: &str) -> Result<Vec<Ref>> {
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT value FROM refs WHERE name >= ?1 AND name < ?1 || char(1114111)");
            let values: Vec<Vec<u8>> = query.bind(prefix).fetch_all(db).await?;
            values.iter().map(|value| Ok(postcard::from_bytes(value)?)).collect()
        })
    }

    /// The first ref under the prefix, or the first whose name comes after that one.
    pub fn ref_after(&self, prefix: &str, after: Option<&str>) -> Result<Option<Ref>> {
        self.with(async |db| {
            let query = sqlx::query_scalar(
                "SELECT value FROM refs WHERE name > max(?1, ?2) AND name < ?1 || char(1114111) ORDER BY name LIMIT 1",
            );
            let value: Option<Vec<u8>> = query.bind(prefix).bind(after.unwrap_or_default()).fetch_optional(db).await?;
            Ok(value.map(|value| postcard::from_bytes(&value)).transpose()?)
        })
    }

    pub fn has_event(&self, event: Uuid) -> Result<bool> {
        self.with(async |db| {
            let query = sqlx::query("SELECT 1 FROM events WHERE id = ?").bind(&event.as_bytes()[..]);
            Ok(query.fetch_optional(db).await?.is_some())
        })
    }

    /// How many steps and sessions there are.
    pub fn counts(&self) -> Result<(u64, u64)> {
        self.with(async |db| {
            let query = sqlx::query_as("SELECT steps, (SELECT count(*) FROM sessions) FROM totals");
            let (steps, sessions): (i64, i64) = query.fetch_one(db).await?;
            Ok((steps as u64, sessions as u64))
        })
    }

    pub fn has_agent(&self, name: &str) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM sessions WHERE agent = ? COLLATE NOCASE)";
        self.with(async |db| Ok(sqlx::query_scalar(query).bind(name).fetch_one(db).await?))
    }

    pub fn ref_count(&self) -> Result<u64> {
        self.with(async |db| Ok(sqlx::query_scalar::<_, i64>("SELECT refs FROM totals").fetch_one(db).await? as u64))
    }

    /// When the earliest step was made.
    pub fn first_step(&self) -> Result<Option<Time>> {
        self.with(async |db| {
            let query = sqlx::query_scalar(
                "SELECT (SELECT min(time) FROM steps WHERE place BETWEEN first AND last AND steps.quarter = quarters.quarter)
                 AS earliest FROM quarters WHERE earliest NOT NULL ORDER BY quarter LIMIT 1",
            );
            Ok(query.fetch_optional(db).await?.map(Time))
        })
    }

    /// The latest place that a step has.
    pub fn last_place(&self) -> Result<Time> {
        self.with(async |db| {
            Ok(Time(sqlx::query_scalar("SELECT ifnull(max(place), 0) FROM steps").fetch_one(db).await?))
        })
    }

    /// Newest first.
    pub fn steps(&self, filter: &StepFilter) -> Result<Vec<StepRecordId>> {
        self.with(async |db| {
            let (first, last) = filter.places(db).await?;
            let mut sql = QueryBuilder::new("SELECT record FROM ");
            match &filter.path {
                Some(path) if path.is_root() => sql.push("steps WHERE changed"),
                Some(path) => sql.push("step_paths JOIN steps USING (place) WHERE path = ").push_bind(path_key(path)),
                None if let Some(mark) = filter.marked => {
                    sql.push("step_marks CROSS JOIN steps USING (place) WHERE mark = ").push_bind(mark as u8)
                }
                None => sql.push("steps WHERE true"),
            };
            if let Some(agent) = &filter.agent {
                sql.push(" AND +session IN (SELECT key FROM sessions WHERE agent = ").push_bind(agent);
                sql.push(" COLLATE NOCASE)");
            }
            if let Some(model) = &filter.model {
                sql.push(" AND instr(lower(model), lower(").push_bind(model).push("))");
            }
            let numbers = [
                (" AND session = ", filter.session.as_ref().map(session_key)),
                (" AND time >= ", filter.since.map(|time| time.0)),
                (" AND time <= ", filter.until.map(|time| time.0)),
                (" AND place >= ", Some(first)),
                (" AND place <= ", Some(last)),
                (" AND changed AND worktree = ", filter.changed_in.map(|worktree| worktree.0.into())),
                (" ORDER BY place DESC LIMIT ", Some(filter.limit.map_or(-1, i64::from))),
            ];
            for (clause, number) in numbers {
                if let Some(number) = number {
                    sql.push(clause).push_bind(number);
                }
            }
            Ok(sql.build_query_scalar().fetch_all(db).await?.into_iter().map(id).collect())
        })
    }

    /// A few of the steps whose first 64 bits fit the prefix.
    pub fn steps_starting(&self, prefix: Prefix) -> Result<Vec<StepRecordId>> {
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT record FROM steps WHERE key BETWEEN ? AND ? LIMIT 5");
            let rows = query.bind(id_key(prefix.lowest)).bind(id_key(prefix.highest)).fetch_all(db).await?;
            Ok(rows.into_iter().map(id).collect())
        })
    }

    /// The step's latest record. A call that is still running may have none.
    pub fn step(&self, step: StepId) -> Result<Option<Step>> {
        let record = self.steps_starting(Prefix { lowest: step.hash, highest: step.hash })?.pop();
        record.map(|record| self.objects.get(record)).transpose()
    }

    /// The steps of these calls, by the position of each in `calls`. With a session named, only its own, and
    /// otherwise only those that were not pulled.
    pub fn steps_of_calls(&self, calls: &[&str], session: Option<&SessionId>) -> Result<HashMap<usize, StepRecordId>> {
        let keys: Vec<i64> = calls.iter().map(|call| call_key(call)).collect();
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT wanted.key, record FROM json_each(?1) AS wanted CROSS JOIN steps ON call = wanted.value
                 WHERE ?2 IS NULL AND worktree <> ?3 OR +session = ?2",
            );
            let rows: Vec<(u32, Vec<u8>)> = query
                .bind(json!(keys).to_string())
                .bind(session.map(session_key))
                .bind(WorktreeId::ELSEWHERE.0)
                .fetch_all(db)
                .await?;
            Ok(rows.into_iter().map(|(at, record)| (at as usize, id(record))).collect())
        })
    }

    /// Each file that more than one of these sessions changed in the same worktree, with their ids.
    pub fn shared_files(&self, sessions: &[&SessionId]) -> Result<Vec<(String, Vec<String>)>> {
        let keys: Vec<i64> = sessions.iter().map(|session| session_key(session)).collect();
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT path, json_group_array(sessions.id) FROM session_files JOIN sessions ON session = sessions.key
                 WHERE session IN (SELECT value FROM json_each(?)) GROUP BY worktree, path HAVING count(*) > 1",
            );
            let rows: Vec<(String, String)> = query.bind(json!(keys).to_string()).fetch_all(db).await?;
            Ok(rows.into_iter().map(|(path, ids)| (path, serde_json::from_str(&ids).unwrap_or_default())).collect())
        })
    }

    /// The session's own chunks in order, then each subagent's.
    pub fn chunks(&self, session: &SessionId) -> Result<Vec<Chunk>> {
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT nullif(subagent, ''), id FROM chunks WHERE session = ?
                 ORDER BY subagent <> '', min(n) OVER (PARTITION BY subagent), n",
            );
            let rows: Vec<(Option<String>, Vec<u8>)> = query.bind(session_key(session)).fetch_all(db).await?;
            Ok(rows.into_iter().map(|(subagent, bytes)| Chunk { subagent, id: id(bytes) }).collect())
        })
    }

    /// The chunk that makes the call, and up to `limit` in all from there on.
    pub fn chunks_from_call(&self, actor: &Actor, call: &str, limit: u32) -> Result<Vec<TranscriptId>> {
        self.with(async |db| {
            let query = sqlx::query_scalar(
                "SELECT id FROM chunks WHERE session = ?1 AND subagent = ?2 AND n >= (
                     SELECT chunk FROM chunk_calls CROSS JOIN chunks ON n = chunk
                     WHERE call = ?3 AND session = ?1 AND subagent = ?2
                 ) ORDER BY n LIMIT ?4",
            );
            let query = query.bind(session_key(&actor.session)).bind(actor.subagent.as_deref().unwrap_or_default());
            Ok(query.bind(call_key(call)).bind(limit).fetch_all(db).await?.into_iter().map(id).collect())
        })
    }

    /// The last time that this path had exactly this content.
    pub fn version(&self, path: &RepoPath, blob: BlobId) -> Result<Option<StoredVersion>> {
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT n, path, true, blob, blame FROM versions WHERE path_and_blob = ? ORDER BY n DESC LIMIT 1",
            );
            Ok(query.bind(version_key(path, blob.hash)).fetch_optional(db).await?.map(version))
        })
    }

    /// The labels that this path had the last few times that it had exactly this content, newest first.
    pub fn blames_of(&self, path: &RepoPath, blob: BlobId) -> Result<Vec<Option<BlameId>>> {
        self.with(async |db| {
            let query =
                sqlx::query_scalar("SELECT blame FROM versions WHERE path_and_blob = ? ORDER BY n DESC LIMIT 16");
            let query = query.bind(version_key(path, blob.hash));
            let rows: Vec<Option<Vec<u8>>> = query.fetch_all(db).await?;
            Ok(rows.into_iter().map(|blame| blame.map(id)).collect())
        })
    }

    /// The last few steps that are listed under the version's path.
    pub fn last_steps_in(&self, version: &StoredVersion) -> Result<Vec<StepRecordId>> {
        self.with(async |db| {
            let query = sqlx::query_scalar(
                "SELECT record FROM step_paths CROSS JOIN steps USING (place) WHERE path = ?
                 ORDER BY step_paths.place DESC LIMIT 8",
            );
            Ok(query.bind(version.path).fetch_all(db).await?.into_iter().map(id).collect())
        })
    }

    /// The path's last few versions that have lines on record, newest first.
    pub fn recent_versions(&self, path: &RepoPath) -> Result<Vec<StoredVersion>> {
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT n, path, true, blob, blame FROM versions WHERE path = ? AND blame NOT NULL
                 ORDER BY n DESC LIMIT 4",
            );
            Ok(query.bind(path_key(path)).fetch_all(db).await?.into_iter().map(version).collect())
        })
    }

    /// The path's last few versions of any kind, newest first.
    pub fn latest_versions(&self, path: &RepoPath) -> Result<Vec<StoredVersion>> {
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT n, path, true, blob, blame FROM versions WHERE path = ? ORDER BY n DESC LIMIT 6",
            );
            Ok(query.bind(path_key(path)).fetch_all(db).await?.into_iter().map(version).collect())
        })
    }

    /// The versions in which these lines were written, each with the positions in `prints` of its lines.
    /// Those of the same path come first, then those with the most lines.
    pub fn versions_with(&self, path: &RepoPath, prints: &[u64]) -> Result<Vec<(StoredVersion, Vec<usize>)>> {
        let prints: Vec<i64> = prints.iter().map(|print| *print as i64).collect();
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT n, lines.path, lines.path = ?2 AS same, blob, blame, json_group_array(wanted.key)
                 FROM json_each(?1) AS wanted CROSS JOIN lines ON fingerprint = wanted.value
                 CROSS JOIN versions ON n = version
                 GROUP BY n ORDER BY same DESC, iif(same, 0, count(*)) DESC, n DESC LIMIT 2000",
            );
            let rows: Vec<_> = query.bind(json!(prints).to_string()).bind(path_key(path)).fetch_all(db).await?;
            let hit = |(n, path, same, blob, blame, at): (_, _, _, _, _, String)| {
                (version((n, path, same, blob, blame)), serde_json::from_str(&at).unwrap_or_default())
            };
            Ok(rows.into_iter().map(hit).collect())
        })
    }
}
