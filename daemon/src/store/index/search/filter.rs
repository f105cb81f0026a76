//! Which texts a query is about: as conditions on their rows, and as labels that spare the index most of those rows.

use serde_json::json;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection};

use super::texts::TextKind;
use crate::model::{RepoPath, SessionId, Time};
use crate::store::Result;
use crate::store::index::models::LateSteps;
use crate::store::index::{path_key, session_key};
use crate::words::Probe;

/// To follow more labels at once costs as much as to look at the rows.
const MOST_LABELS: usize = 64;
/// The session of code that no one call wrote.
pub const NO_SESSION: i64 = 0;

#[derive(Default)]
pub struct TextFilter {
    /// None means all but [`TextKind::Outside`], which goes only with the agents' code.
    pub kinds: Vec<TextKind>,
    pub session: Option<SessionId>,
    pub agent: Option<String>,
    pub model: Option<String>,
    /// For that model.
    pub late: LateSteps,
    pub path: Option<RepoPath>,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

pub fn session_label(key: i64) -> String {
    Probe::label("session", &key.to_le_bytes())
}

pub fn scope_label(key: i64) -> String {
    Probe::label("scope", &key.to_le_bytes())
}

impl TextFilter {
    /// Each text that passes has a label from every list.
    pub(super) async fn labels(&self, db: &mut SqliteConnection) -> Result<Vec<Vec<String>>> {
        let mut lists = Vec::from_iter(self.session.iter().map(|session| vec![session_label(session_key(session))]));
        lists.extend((!self.kinds.is_empty()).then(|| self.kinds.iter().map(|kind| kind.label()).collect()));
        if self.agent.is_some() || self.model.is_some() || self.since.or(self.until).is_some() {
            let query = sqlx::query_scalar(
                "SELECT session FROM speakers WHERE ?1 IS NULL OR agent = ?1 COLLATE NOCASE GROUP BY session
                 HAVING (?2 IS NULL OR max(instr(lower(model), lower(?2))))
                    AND (?3 IS NULL OR max(latest) >= ?3) AND (?4 IS NULL OR min(earliest) <= ?4) LIMIT ?5",
            );
            let query = query.bind(&self.agent).bind(&self.model);
            let query = query.bind(self.since.map(|time| time.0)).bind(self.until.map(|time| time.0));
            let sessions: Vec<i64> = query.bind(MOST_LABELS as i64 + 1).fetch_all(&mut *db).await?;
            lists.push(sessions.iter().chain(&self.late.sessions).copied().map(session_label).collect());
        }
        if let Some(path) = &self.path {
            let query = sqlx::query_scalar("SELECT DISTINCT scope FROM scope_paths WHERE path = ? LIMIT ?");
            let scopes: Vec<i64> = query.bind(path_key(path)).bind(MOST_LABELS as i64 + 1).fetch_all(db).await?;
            lists.push(scopes.into_iter().map(scope_label).collect());
        }
        lists.retain(|labels| labels.len() <= MOST_LABELS);
        Ok(lists)
    }

    /// Adds to a WHERE clause over `texts` what the labels may leave open.
    pub(super) fn push_conditions(&self, sql: &mut QueryBuilder<Sqlite>) {
        if let Some(agent) = &self.agent {
            sql.push(" AND EXISTS (SELECT 1 FROM speakers WHERE speakers.key = speaker AND agent = ").push_bind(agent);
            sql.push(" COLLATE NOCASE)");
        }
        if let Some(model) = &self.model {
            sql.push(" AND CASE");
            for (steps, passes) in [(&self.late.passing, "true"), (&self.late.failing, "false")] {
                sql.push(" WHEN texts.step IN (SELECT value FROM json_each(").push_bind(json!(steps).to_string());
                sql.push(")) THEN ").push(passes);
            }
            // A prompt has no model, and goes with any that its session used.
            sql.push(
                " ELSE EXISTS (SELECT 1 FROM speakers AS own CROSS JOIN speakers AS named USING (session)
                  WHERE own.key = speaker AND (own.model IS NULL OR own.key = named.key) AND instr(lower(named.model), lower(",
            );
            sql.push_bind(model).push("))) END");
        }
        if let Some(path) = &self.path {
            // If the prompt was typed again between the text and the change, they are of two turns.
            sql.push(" AND EXISTS (SELECT 1 FROM scope_paths AS change WHERE change.scope = texts.scope AND path = ");
            sql.push_bind(path_key(path)).push(
                " AND NOT EXISTS (SELECT 1 FROM calls AS again INDEXED BY prompts WHERE again.scope = texts.scope AND again.step = 0
                      AND again.place > min(change.time, texts.time) AND again.place <= max(change.time, texts.time)
                      AND again.place > (SELECT min(place) FROM calls INDEXED BY prompts
                          WHERE calls.scope = texts.scope AND calls.step = 0)))",
            );
        }
        let numbers = [
            (" AND kind <> ", (!self.kinds.contains(&TextKind::Outside)).then(|| TextKind::Outside.number() as i64)),
            (" AND time >= ", self.since.map(|time| time.0)),
            (" AND time <= ", self.until.map(|time| time.0)),
        ];
        for (clause, number) in numbers.into_iter().filter_map(|(clause, number)| Some((clause, number?))) {
            sql.push(clause).push_bind(number);
        }
    }
}
