//! `export`: the history as flat rows, a page at a time.

use std::sync::Arc;

use foldhash::HashMap;
use regent_protocol::FailureKind::Refused;
use regent_protocol::{self as wire, ExportQuery, ExportRow, ExportRowType, ExportTable, Exported, Failure, Role};

use super::blame::evidence;
use super::views::{excerpt, turn_name};
use super::{Answer, Query};
use crate::attribution::lines;
use crate::mask::Masker;
use crate::model::*;
use crate::store::{Result, StepFilter};

const STEPS_A_PAGE: u32 = 1000;
const FILES_A_PAGE: usize = 2000;

pub(super) fn bad_cursor() -> Failure {
    Refused.because("that page is gone: the history was rewritten meanwhile", "start again from the first page")
}

/// One width for all, so that a database takes the column for times and text sorts in order.
fn moment(time: jiff::Timestamp) -> String {
    format!("{time:.6}")
}

/// One page in the making.
struct Sheet<'a> {
    query: &'a Query<'a>,
    masker: Arc<Masker>,
    /// Masked whole, and then cut.
    prompts: HashMap<BlobId, String>,
    rows: Vec<ExportRow>,
}

impl Query<'_> {
    pub fn export(&self, query: &ExportQuery) -> Answer<Exported> {
        let (tree, after) = (self.catch_up()?.tree, query.after.as_deref());
        self.index().catch_up()?;
        let mut sheet = Sheet { query: self, masker: self.masker()?, prompts: HashMap::default(), rows: Vec::new() };
        let next = match query.table {
            ExportTable::Steps => sheet.steps(after)?,
            ExportTable::Messages => sheet.messages(after)?,
            ExportTable::Lines => sheet.lines(tree, after)?,
        };
        Ok(Exported { rows: sheet.rows, next })
    }
}

impl Sheet<'_> {
    /// A row with the columns that say who made a step.
    fn row(&mut self, kind: ExportRowType, step: Option<StepId>) -> Result<ExportRow> {
        let (objects, cause) = (self.query.objects(), wire::Cause::clone(&*self.query.cause(step)?));
        let turn = step.map(|step| objects.get(step)).transpose()?.and_then(|cause| cause.call()?.turn.clone());
        if let Some(Turn { prompt, .. }) = turn.as_ref().filter(|turn| !self.prompts.contains_key(&turn.prompt)) {
            self.prompts.insert(*prompt, excerpt(self.masker.text(&objects.text(*prompt)?).into_owned()));
        }
        Ok(ExportRow {
            kind,
            time: cause.time.map(moment),
            step: cause.step,
            origin: Some(cause.origin),
            agent: cause.agent,
            session: cause.session,
            shared_by: cause.shared_by,
            subagent: cause.subagent.map(|subagent| subagent.id),
            model: cause.model,
            turn: turn.as_ref().map(turn_name),
            prompt: turn.map(|turn| self.prompts[&turn.prompt].clone()),
            tool: cause.tool,
            tool_call_id: cause.tool_call_id,
            ..ExportRow::default()
        })
    }

    /// The cursor is a place in the log.
    fn steps(&mut self, after: Option<&str>) -> Answer<Option<String>> {
        let before = after.map(|place| place.parse().map(Time).map_err(|_| bad_cursor())).transpose()?;
        let filter = StepFilter { before, limit: Some(STEPS_A_PAGE), ..StepFilter::default() };
        let (records, mut last) = (self.query.index().steps(&filter)?, None);
        for record in &records {
            let step = self.query.objects().get(*record)?;
            let wire::Step { outcome, changes, .. } = self.query.step(&step)?;
            let row = ExportRow { outcome, ..self.row(ExportRowType::Step, Some(step.cause))? };
            let sum = |count: fn(&wire::FileChange) -> u32| Some(changes.iter().map(count).map(u64::from).sum());
            self.rows.push(ExportRow {
                added: sum(|file| file.added),
                removed: sum(|file| file.removed),
                ..row.clone()
            });
            self.rows.extend(changes.into_iter().map(|file| ExportRow {
                kind: ExportRowType::Change,
                path: Some(file.path),
                change: Some(file.kind),
                added: Some(file.added.into()),
                removed: Some(file.removed.into()),
                ..row.clone()
            }));
            last = Some(step.place.0.to_string());
        }
        Ok(last.filter(|_| records.len() == STEPS_A_PAGE as usize))
    }

    /// One session. The cursor is the name of its ref.
    fn messages(&mut self, after: Option<&str>) -> Answer<Option<String>> {
        let Some(found) = self.query.index().ref_after("refs/sessions/", after)? else { return Ok(None) };
        let next = Some(found.name());
        let Ref::Session(session) = found else { return Ok(next) };
        let (shared_by, transcript) = (session.id.shared_by(), self.query.transcript_of(session.id)?);
        self.rows.extend((0..).zip(transcript.messages).map(|(seq, message)| ExportRow {
            kind: ExportRowType::Message,
            time: message.time.map(moment),
            step: message.step,
            agent: Some(transcript.agent.clone()),
            session: Some(transcript.session.clone()),
            shared_by: shared_by.clone(),
            subagent: message.subagent,
            tool: message.tool,
            tool_call_id: message.tool_call_id,
            outcome: message.outcome,
            seq: Some(seq),
            role: Some(message.role),
            text: Some(match message.role {
                Role::Call => String::from_utf8_lossy(&self.masker.json(message.text.as_bytes())).into_owned(),
                _ => self.masker.text(&message.text).into_owned(),
            }),
            ..ExportRow::default()
        }));
        Ok(next)
    }

    /// The cursor is the tree of the first page, and how many of its files are done.
    fn lines(&mut self, now: TreeId, after: Option<&str>) -> Answer<Option<String>> {
        let parse = |(tree, done): (&str, &str)| Some((Id::new(Prefix::parse(tree)?.lowest), done.parse().ok()?));
        let cursor = after.map(|after| after.split_once(' ').and_then(parse).ok_or_else(bad_cursor));
        let (tree, done): (TreeId, usize) = cursor.transpose()?.unwrap_or((now, 0));
        let (objects, files) = (self.query.objects(), self.query.files_of(tree)?);
        for (path, file) in files.iter().skip(done).take(FILES_A_PAGE) {
            let (content, blame) = (objects.content(Some(file.content))?, objects.blame(*file)?);
            let (mut counts, mut places) = (Vec::<(Origin, u64)>::new(), HashMap::default());
            for label in blame.labels().take(if lines::is_binary(&content) { 0 } else { lines::count(&content) }) {
                let key = (label.origin.step(), evidence(label.origin).map(|evidence| evidence as u8));
                let place = *places.entry(key).or_insert(counts.len());
                counts.extend((place == counts.len()).then_some((label.origin, 0)));
                counts[place].1 += 1;
            }
            for (origin, count) in counts {
                let row = self.row(ExportRowType::Lines, origin.step())?;
                let (path, evidence) = (Some(path.to_string()), evidence(origin));
                self.rows.push(ExportRow { path, lines: Some(count), evidence, ..row });
            }
        }
        let done = done.saturating_add(FILES_A_PAGE);
        Ok((done < files.len()).then(|| format!("{tree} {done}")))
    }
}
