//! What the index is asked for statistics.

use super::{Index, id_key, session_key};
use crate::model::{SessionId, StepId, Time};
use crate::store::{Result, Tally};

/// How many rows are read at a time, so that the recorder never waits long.
const PAGE: i64 = 16_384;
/// Every time zone's day starts at a quarter of an hour.
const QUARTER_US: i64 = 900_000_000;

/// A step that has a [`Tally`].
pub struct Tallied {
    /// The first 64 bits of its id.
    pub step: u64,
    pub time: Time,
    /// As [`Index::key_of`] gives it.
    pub session: Option<i64>,
    pub model: Option<String>,
    pub tally: Tally,
}

/// Some of what one session did with one model in one quarter of an hour.
pub struct Activity {
    pub session: i64,
    pub model: Option<String>,
    pub time: Time,
    pub calls: u64,
    pub responses: u64,
    pub partial: u64,
    /// As in a `Response`.
    pub tokens: [u64; 4],
}

type ActivityRow = (i64, Option<String>, i64, u64, u64, u64, u64, u64, u64, u64);

impl Index {
    /// The model that made a call. Its transcript may have named it only after its Cause was written.
    pub fn model(&self, step: StepId) -> Result<Option<String>> {
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT model FROM steps JOIN tallies USING (place) WHERE key = ?");
            Ok(query.bind(id_key(step.hash)).fetch_optional(db).await?.flatten())
        })
    }

    pub fn key_of(session: &SessionId) -> i64 {
        session_key(session)
    }

    /// Those after a place in the log, oldest first.
    pub fn each_tally(&self, after: Time, mut visit: impl FnMut(Tallied)) -> Result<()> {
        let mut after = Some(after.0);
        while let Some(place) = after {
            type Row = (i64, i64, i64, Option<i64>, Option<String>, Vec<u8>);
            let rows: Vec<Row> = self.with(async |db| {
                let query = sqlx::query_as(
                    "SELECT place, key, time, session, model, tally FROM tallies CROSS JOIN steps USING (place)
                     WHERE place > ? AND tally NOT NULL ORDER BY place LIMIT ?",
                );
                Ok(query.bind(place).bind(PAGE).fetch_all(db).await?)
            })?;
            after = rows.last().map(|row| row.0);
            for (_, key, time, session, model, tally) in rows {
                let (step, tally) = (key as u64 ^ (1 << 63), postcard::from_bytes(&tally)?);
                visit(Tallied { step, time: Time(time), session, model, tally });
            }
        }
        Ok(())
    }

    /// The calls and the responses between two times, of these sessions or, with none, of all. A response that has no
    /// time has that of its session's end.
    pub fn activity(&self, since: Time, until: Time, sessions: &[i64]) -> Result<Vec<Activity>> {
        const CALLS: &str = "SELECT session, model, min(time), sum(is_call), 0, 0, 0, 0, 0, 0
             FROM tallies CROSS JOIN steps USING (place)
             WHERE session NOT NULL AND time BETWEEN ?1 AND ?2
                 AND (?4 = '[]' OR +session IN (SELECT value FROM json_each(?4)))
             GROUP BY time / ?3, +session, model";
        const RESPONSES: &str = "SELECT session, model, min(at), 0, count(*), sum(partial),
                 sum(input), sum(output), sum(cache_read), sum(cache_write)
             FROM (SELECT *, ifnull(time, (SELECT updated FROM sessions WHERE sessions.key = session)) AS at FROM responses)
             WHERE at BETWEEN ?1 AND ?2 AND (?4 = '[]' OR session IN (SELECT value FROM json_each(?4)))
             GROUP BY at / ?3, session, model";
        let (mut found, sessions) = (Vec::new(), format!("{sessions:?}"));
        for sql in [CALLS, RESPONSES] {
            let rows: Vec<ActivityRow> = self.with(async |db| {
                Ok(sqlx::query_as(sql)
                    .bind(since.0)
                    .bind(until.0)
                    .bind(QUARTER_US)
                    .bind(&sessions)
                    .fetch_all(db)
                    .await?)
            })?;
            for (session, model, time, calls, responses, partial, input, output, read, written) in rows {
                let tokens = [input, output, read, written];
                found.push(Activity { session, model, time: Time(time), calls, responses, partial, tokens });
            }
        }
        Ok(found)
    }
}
