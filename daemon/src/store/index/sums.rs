//! What the index is asked for statistics.

use std::ops::RangeInclusive;
use std::sync::mpsc::sync_channel;

use serde::Deserialize;
use sqlx::AssertSqlSafe;

use super::{Index, QUARTER, StepFilter, parsed};
use crate::model::Time;
use crate::store::{Holdings, Result, Tallied, joined};

/// How many tallies are read at a time, so that the recorder never waits long.
const PAGE: i64 = 2048;

/// Some of what one session did with one model in one quarter of an hour.
#[derive(Deserialize)]
pub struct Activity {
    /// As [`Index::key_of`] gives it.
    pub session: i64,
    /// Empty if it is not known.
    pub model: String,
    #[serde(deserialize_with = "microseconds")]
    pub time: Time,
    pub calls: u64,
    pub responses: u64,
    pub partial: u64,
    /// As in a `Response`.
    pub tokens: [u64; 4],
}

fn microseconds<'de, D: serde::Deserializer<'de>>(number: D) -> Result<Time, D::Error> {
    i64::deserialize(number).map(Time)
}

/// Values that were encoded one by one and joined.
fn each_decoded<'a, T: Deserialize<'a>>(mut bytes: &'a [u8], mut visit: impl FnMut(T)) -> Result<()> {
    while !bytes.is_empty() {
        let value;
        (value, bytes) = postcard::take_from_bytes(bytes)?;
        visit(value);
    }
    Ok(())
}

impl Index {
    /// Those after a place in the log, oldest first, each with its model, which is empty if it is not known.
    pub fn each_tally(&self, after: Time, mut visit: impl FnMut(Tallied, &[u8])) -> Result<()> {
        let (sender, pages) = sync_channel(2);
        std::thread::scope(|scope| {
            // The next page is read while this one is decoded.
            let reader = scope.spawn(move || -> Result<()> {
                let mut after = Some(after.0);
                while let Some(place) = after {
                    let (last, tallies, models) = self.page_of_tallies(place)?;
                    after = last.filter(|_| sender.send((tallies, models)).is_ok());
                }
                Ok(())
            });
            for (tallies, models) in pages {
                let mut models = models.split(|byte| *byte == 0xff);
                each_decoded(&tallies, |tallied| visit(tallied, models.next().unwrap_or_default()))?;
            }
            joined(reader)
        })
    }

    /// The last place in it, the tallies, and their models with a byte between them that no UTF-8 text has.
    fn page_of_tallies(&self, after: i64) -> Result<(Option<i64>, Vec<u8>, Vec<u8>)> {
        self.with(async |db| {
            let query = sqlx::query_as(
                "SELECT max(place), CAST(ifnull(group_concat(tally, ''), '') AS BLOB),
                     CAST(ifnull(group_concat(ifnull(model, ''), x'ff'), '') AS BLOB)
                 FROM (SELECT * FROM tallies WHERE place > ? ORDER BY place LIMIT ?)",
            );
            Ok(query.bind(after).bind(PAGE).fetch_one(db).await?)
        })
    }

    /// Those of the last BlameMap that was recorded for each path, in any worktree.
    pub fn each_holdings(&self, visit: impl FnMut(Holdings)) -> Result<()> {
        let sql = "SELECT CAST(ifnull(group_concat(holdings, ''), '') AS BLOB) FROM holdings";
        let all: Vec<u8> = self.with(async |db| Ok(sqlx::query_scalar(sql).fetch_one(db).await?))?;
        each_decoded(&all, visit)
    }

    /// The calls and the responses between two times, of these sessions or, with none, of all. A response that has no
    /// time has that of its session's end.
    pub fn activity(&self, span: RangeInclusive<Time>, sessions: &[i64]) -> Result<Vec<Activity>> {
        const SUMMED: &str = "SELECT session, model, quarter AS time, calls, responses, partial,
                 input, output, cache_read, cache_write
             FROM activity WHERE quarter BETWEEN ?1 AND ?2";
        const SINGLE: &str = "SELECT session, model, time, is_call AS calls, 0 AS responses, 0 AS partial,
                 0 AS input, 0 AS output, 0 AS cache_read, 0 AS cache_write
             FROM steps WHERE place BETWEEN ?4 AND ?5 AND time BETWEEN ?1 AND ?2 AND +session NOT NULL
             UNION ALL SELECT session, model, time, 0, 1, partial, input, output, cache_read, cache_write
             FROM responses WHERE time BETWEEN ?1 AND ?2";
        const TIMELESS: &str = "SELECT session, responses.model, updated AS time, 0 AS calls, count(*) AS responses,
                 sum(partial) AS partial, sum(input) AS input, sum(output) AS output,
                 sum(cache_read) AS cache_read, sum(cache_write) AS cache_write
             FROM responses CROSS JOIN sessions ON sessions.key = session
             WHERE responses.time IS NULL AND updated BETWEEN ?1 AND ?2 GROUP BY session, responses.model";
        // Whole quarters have their sums. Those that the span cuts are counted one by one.
        let [since, until] = [span.start(), span.end()].map(|time| time.0.clamp(i64::MIN / 2, i64::MAX / 2));
        let (start, end) =
            ((since + QUARTER - 1).div_euclid(QUARTER) * QUARTER, (until + 1).div_euclid(QUARTER) * QUARTER);
        let parts = [
            (SUMMED, start, end - 1),
            (SINGLE, since, until.min(start - 1)),
            (SINGLE, start.max(end), until),
            (TIMELESS, since, until),
        ];
        let mut found = Vec::new();
        for (rows, since, until) in parts.into_iter().filter(|(_, since, until)| since <= until) {
            let json = self.with(async |db| {
                let sql = AssertSqlSafe(format!(
                    "SELECT json_group_array(json_array(session, ifnull(model, ''), time, calls, responses, partial,
                         json_array(input, output, cache_read, cache_write)))
                     FROM ({rows}) WHERE ?3 = '[]' OR +session IN (SELECT value FROM json_each(?3))"
                ));
                let mut query = sqlx::query_scalar(sql).bind(since).bind(until).bind(format!("{sessions:?}"));
                if rows == SINGLE {
                    let filter =
                        StepFilter { since: Some(Time(since)), until: Some(Time(until)), ..Default::default() };
                    let (first, last) = filter.places(db).await?;
                    query = query.bind(first).bind(last);
                }
                Ok(query.fetch_one(db).await?)
            })?;
            found.append(&mut parsed(json)?);
        }
        Ok(found)
    }
}
