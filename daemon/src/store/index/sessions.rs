//! What the index is asked about sessions.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::json;
use sqlx::AssertSqlSafe;

use super::{Index, parsed, session_key};
use crate::model::{Ref, Session, SessionId, Time};
use crate::store::Result;

/// As much of a session as is known without reading its ref.
#[derive(Deserialize)]
pub struct Listed {
    /// As [`Index::key_of`] gives it.
    pub key: i64,
    pub agent: String,
    pub id: String,
    pub steps: u64,
}

impl Index {
    pub fn key_of(session: &SessionId) -> i64 {
        session_key(session)
    }

    /// Sessions with their numbers of steps, the most recently active first.
    pub fn sessions(&self, only_active: bool) -> Result<Vec<(Session, u64)>> {
        self.sessions_where("active >= ?->>0", json!([only_active]))
    }

    /// The first few of those.
    pub fn latest_sessions(&self, most: u32) -> Result<Vec<(Session, u64)>> {
        self.sessions_where("key IN (SELECT key FROM sessions ORDER BY updated DESC, key LIMIT ?->>0)", json!([most]))
    }

    /// Those of them that have these keys.
    pub fn sessions_with(&self, keys: &[i64]) -> Result<Vec<(Session, u64)>> {
        self.sessions_where("key IN (SELECT value FROM json_each(?))", json!(keys))
    }

    /// A few of the sessions whose id starts with `prefix`, in order of id.
    pub fn sessions_starting(&self, prefix: &str) -> Result<Vec<SessionId>> {
        let condition = "key IN (
            SELECT key FROM sessions WHERE id >= ?1->>0 AND id < (?1->>0) || char(1114111) ORDER BY id LIMIT 5
        )";
        let mut ids = Vec::from_iter(self.sessions_where(condition, json!([prefix]))?.into_iter().map(|it| it.0.id));
        ids.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(ids)
    }

    fn sessions_where(&self, condition: &'static str, values: serde_json::Value) -> Result<Vec<(Session, u64)>> {
        let rows: Vec<(Vec<u8>, u64)> = self.with(async |db| {
            let sql = format!("SELECT value, steps FROM sessions CROSS JOIN refs ON name = ref WHERE {condition}");
            Ok(sqlx::query_as(AssertSqlSafe(sql)).bind(values.to_string()).fetch_all(db).await?)
        })?;
        let mut sessions = Vec::new();
        for (value, steps) in rows {
            if let Ref::Session(session) = postcard::from_bytes(&value)? {
                sessions.push((session, steps));
            }
        }
        sessions.sort_by_cached_key(|(session, _)| (Reverse(session.updated), session_key(&session.id)));
        Ok(sessions)
    }

    /// All of them, in no order.
    pub fn list_sessions(&self) -> Result<Vec<Listed>> {
        let sql = "SELECT json_group_array(json_array(key, agent, id, steps)) FROM sessions";
        Ok(parsed(self.with(async |db| Ok(sqlx::query_scalar(sql).fetch_one(db).await?))?)?)
    }

    /// The place of the session's first step.
    pub fn first_place(&self, session: &SessionId) -> Result<Option<Time>> {
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT min(place) FROM steps WHERE session = ?").bind(session_key(session));
            let place: Option<i64> = query.fetch_one(db).await?;
            Ok(place.map(Time))
        })
    }
}
