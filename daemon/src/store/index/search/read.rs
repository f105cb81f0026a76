//! The questions that the full-text index answers: which texts may match, and what each of them says.

use foldhash::HashMap;
use regent_protocol::TextRole;
use serde_json::json;
use sqlx::{QueryBuilder, SqliteConnection};

use super::TextFilter;
use super::texts::{self, Quote, Row, Speaker, Text, TextKind};
use crate::agents::Body;
use crate::attribution::Intent;
use crate::mask::Masker;
use crate::model::*;
use crate::store::Result;
use crate::store::index::read::id;
use crate::store::index::{Index, parsed, path_key};
use crate::words::Probe;

const HOUR: i64 = 3_600_000_000;
/// A new text ranks twice as high as a very old one, and one of this age lies halfway.
const HALFWAY_HOURS: i64 = 30 * 24;

pub struct Searcher<'a> {
    pub(super) db: &'a mut SqliteConnection,
    pub(super) index: &'a Index,
    pub(super) masker: &'a Masker,
    pub(super) filter: &'a TextFilter,
    pub(super) labels: Vec<Vec<String>>,
}

pub struct Candidate {
    pub id: i64,
    pub kind: TextKind,
    pub speaker: Option<Speaker>,
    pub time: Time,
    /// The step that it is read from, or the call that it stands beside.
    pub step: Option<StepRecordId>,
    scope: i64,
    blob: Option<BlobId>,
    row: Option<Row>,
    quote: Option<Quote>,
}

/// The ids of texts, each with its rank, the best first.
type Ranked = Vec<(i64, i64)>;

type CandidateRow =
    (i64, u8, Option<String>, i64, i64, Option<i64>, Option<Vec<u8>>, Option<u32>, Option<u32>, Option<String>);

impl Searcher<'_> {
    /// The `most` texts that were indexed last.
    pub fn propose(&mut self, probe: &Probe, most: usize) -> Result<Ranked> {
        Ok(self.ranked(probe, i64::MAX, most, " AND passes")?.0)
    }

    /// The same, of the `size` texts before the id `before`, which it moves on. Those that the filter leaves out take
    /// their room, so a narrow one does not make a window costly.
    pub fn window(&mut self, probe: &Probe, before: &mut Option<i64>, size: usize) -> Result<Ranked> {
        let ranked;
        (ranked, *before) = before.map(|id| self.ranked(probe, id, size, "")).transpose()?.unwrap_or_default();
        Ok(ranked)
    }

    /// Also the id before which there may be more.
    fn ranked(&mut self, probe: &Probe, before: i64, most: usize, only: &str) -> Result<(Ranked, Option<i64>)> {
        if self.labels.iter().any(Vec::is_empty) {
            return Ok(Default::default());
        }
        let probe = self.labels.iter().cloned().fold(probe.clone(), Probe::and_any);
        // By the hour, so that one page follows from another.
        let now = jiff::Timestamp::now().as_microsecond() / HOUR;
        let mut sql = QueryBuilder::new(
            "SELECT json_group_array(json_array(id, time, weight)) FILTER (WHERE passes), count(*), min(id)
             FROM (SELECT id, time, weight, true",
        );
        self.filter.push_conditions(&mut sql);
        sql.push(" AS passes FROM tokens CROSS JOIN texts ON id = tokens.rowid WHERE tokens MATCH ");
        sql.push_bind(probe.expression()).push(" AND tokens.rowid < ").push_bind(before).push(only);
        sql.push(format!(" ORDER BY tokens.rowid DESC LIMIT {most})"));
        let (json, count, oldest): (String, i64, Option<i64>) =
            self.index.runtime.block_on(sql.build_query_as().fetch_one(&mut *self.db))?;
        let rank = |(id, time, weight): (i64, i64, i64)| {
            (weight + weight * HALFWAY_HOURS / (HALFWAY_HOURS + (now - time / HOUR).max(0)), time, id)
        };
        let mut ranked = Vec::from_iter(parsed::<Vec<_>>(json)?.into_iter().map(rank));
        ranked.sort_unstable_by(|a, b| b.cmp(a));
        Ok((ranked.into_iter().map(|(rank, _, id)| (id, rank)).collect(), oldest.filter(|_| count as usize == most)))
    }

    /// Each with its text, in the same order.
    pub fn read(&mut self, ids: impl Iterator<Item = i64>) -> Result<Vec<(Candidate, Text)>> {
        let candidates = self.candidates(ids)?.into_iter();
        candidates.map(|mut candidate| self.text(&mut candidate).map(|text| (candidate, text))).collect()
    }

    fn candidates(&mut self, ids: impl Iterator<Item = i64>) -> Result<Vec<Candidate>> {
        // A prompt's step is its turn's first change, or else its first call. The turn ends where it is typed again.
        let query = sqlx::query_as(
            "SELECT texts.id, kind, whole, time, scope, CASE
                 WHEN step NOT NULL THEN step
                 WHEN kind IN (?2, ?3) THEN (
                     SELECT step FROM calls WHERE calls.scope = texts.scope AND step <> 0
                     AND (texts.key = texts.scope OR place >= time) AND place < ifnull((
                         SELECT place FROM calls AS typed WHERE typed.scope = texts.scope AND typed.step = 0
                         AND (texts.key = texts.scope OR typed.place >= time) ORDER BY place LIMIT 1 OFFSET 1), 1 << 62)
                     ORDER BY changed DESC, place)
                 ELSE coalesce(
                     (SELECT nullif(step, 0) FROM calls
                      WHERE calls.scope = texts.scope AND place >= time AND (step <> 0 OR place > time) ORDER BY place),
                     (SELECT nullif(step, 0) FROM calls WHERE calls.scope = texts.scope AND place <= time ORDER BY place DESC))
                 END, blob, offset, nth, quote
             FROM json_each(?1) AS wanted CROSS JOIN texts ON texts.id = value
             LEFT JOIN speakers ON speakers.key = speaker ORDER BY wanted.key",
        );
        let [prompt, task] = [TextRole::Prompt, TextRole::Task].map(|role| TextKind::Agents(role).number() as i64);
        let query = query.bind(json!(Vec::from_iter(ids)).to_string()).bind(prompt).bind(task).fetch_all(&mut *self.db);
        let rows: Vec<CandidateRow> = self.index.runtime.block_on(query)?;
        let keys = json!(Vec::from_iter(rows.iter().filter_map(|row| row.5))).to_string();
        let records: Vec<(i64, Vec<u8>)> = self.index.with(async |db| {
            let query = sqlx::query_as("SELECT key, record FROM steps WHERE key IN (SELECT value FROM json_each(?))");
            Ok(query.bind(&keys).fetch_all(db).await?)
        })?;
        let records: HashMap<i64, StepRecordId> = records.into_iter().map(|(key, record)| (key, id(record))).collect();
        let candidate = |(number, kind, speaker, time, scope, step, blob, offset, nth, quote): CandidateRow| {
            let (blob, place) = (blob.map(id), offset.zip(nth));
            Some(Candidate {
                id: number,
                kind: *TextKind::ALL.get(usize::from(kind))?,
                speaker: speaker.and_then(|json| serde_json::from_str(&json).ok()),
                time: Time(time),
                step: step.and_then(|key| records.get(&key).copied()),
                scope,
                quote: quote.and_then(|json| serde_json::from_str(&json).ok()),
                blob,
                row: blob.zip(place).map(|(rows, (offset, nth))| Row {
                    rows,
                    offset: offset as usize,
                    nth: nth as usize,
                }),
            })
        };
        Ok(rows.into_iter().filter_map(candidate).collect())
    }

    /// Masked, and as the record has it now: a step that was withdrawn has no text. Neither has a damaged object.
    fn text(&self, candidate: &mut Candidate) -> Result<Text> {
        let mut text = match self.read_as_stored(candidate) {
            Err(error) if !error.is_transient() => None,
            text => text?,
        }
        .unwrap_or_default();
        if let std::borrow::Cow::Owned(masked) = self.masker.file(text.text.as_bytes()) {
            text.text = String::from_utf8_lossy(&masked).into_owned();
        }
        Ok(text)
    }

    fn read_as_stored(&self, candidate: &mut Candidate) -> Result<Option<Text>> {
        let (objects, role) = (&*self.index.objects, candidate.kind.role());
        if let (Some(blob), Some(speaker)) = (candidate.blob.filter(|_| role != TextRole::Code), &candidate.speaker) {
            let Some(row) = candidate.row else { return Ok(Some(objects.text(blob)?.into())) };
            let body = row.read(objects, speaker.agent())?;
            if let Some(Body::Result { call, .. }) = &body {
                candidate.step = self.index.steps_of_calls(&[call], Some(&speaker.session))?.remove(&0);
            }
            return Ok(body.and_then(|body| texts::said(speaker.agent(), body)).map(|(_, text)| text.into()));
        }
        let Some(step) = candidate.step.map(|record| objects.get(record)).transpose()? else { return Ok(None) };
        let is_its = |path: &RepoPath| role == TextRole::Code && path_key(path) == candidate.scope;
        let cause = objects.get(step.cause)?;
        if let Some(change) = step.changes.iter().rfind(|change| is_its(&change.path)) {
            return Ok(match candidate.quote.zip(cause.call()) {
                Some((quote, call)) => quote.read(&texts::intent(objects, call)?, &change.path),
                None => Some(texts::snapshot_code(objects, Some(self.masker), &step, change)?),
            });
        }
        let Some(call) = cause.call() else { return Ok(None) };
        let passage = step.passages.iter().find(|passage| is_its(&passage.path));
        Ok(match (role, texts::intent(objects, call)?, passage) {
            (TextRole::Error, ..) => Some(texts::step_error(objects, call, &step)?.into()),
            (TextRole::Command, Intent::Shell { command, .. }, _) => Some(command.into()),
            (_, intent, Some(passage)) => {
                Some(texts::stated_code(objects, (call, &intent), &step, &passage.path, candidate.row)?)
            }
            _ => None,
        })
    }
}
