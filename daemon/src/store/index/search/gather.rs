//! Finds the texts in an update. One that lies in several places, as a prompt does, has the same key in each.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use regent_protocol::TextRole;
use serde::{Deserialize, Serialize};

use super::chunks::{self, Chunks, Said};
use super::texts::{self, Quote, Row, Speaker, TextKind};
use super::write::{Batch, Entry};
use crate::attribution::Intent;
use crate::model::*;
use crate::store::Result;
use crate::store::index::write::tolerate;
use crate::store::index::{id_key, path_key, session_key, text_key};

/// What holds for a transcript's next message.
#[derive(Default, Serialize, Deserialize)]
pub struct Thread {
    turn: i64,
    model: Option<String>,
    time: i64,
}

/// By subagent, for those that speak in this transcript. Its own actor has the empty name.
pub type Threads = BTreeMap<String, Thread>;

/// What the results in an update's transcripts tell, by call. An imported step has no result of its own.
#[derive(Default)]
struct Reports {
    changes: HashMap<String, Row>,
    /// Of calls that did not fail. Only the step says whether it was a command.
    failures: HashMap<String, (Row, String)>,
}

fn key(session: &SessionId, role: TextRole, identity: &[&[u8]]) -> i64 {
    let (session, kind) = (session_key(session).to_le_bytes(), [TextKind::Agents(role).number() as u8]);
    text_key(&[&[&session[..], &kind], identity].concat())
}

/// A turn goes by its prompt, which is all that hooks and transcripts are sure to agree on.
fn turn_key(speaker: &Speaker, prompt: &str) -> i64 {
    let subagent = speaker.subagent.as_deref().unwrap_or_default();
    key(&speaker.session, TextRole::Prompt, &[subagent.as_bytes(), prompt.trim().as_bytes()])
}

impl Batch<'_> {
    pub fn gather(&mut self, update: &Update, chunks: Chunks) -> Result<()> {
        let mut reports = Reports::default();
        let sessions =
            || update.refs.iter().filter_map(|value| if let Ref::Session(it) = value { Some(it) } else { None });
        for (head, chunk) in chunks::heads(update).zip(chunks) {
            let heard = sessions().find(|session| session.id == head.actor.session).map(|session| session.updated);
            tolerate(chunk.and_then(|chunk| self.gather_chunk(head, chunk, heard, &mut reports)))?;
        }
        for session in sessions() {
            if let Some((_, Some(turn))) = session.turns.first() {
                let speaker = Speaker { session: session.id.clone(), subagent: None, model: None };
                tolerate(self.gather_prompt(&speaker, turn.prompt, session.updated).map(drop))?;
            }
        }
        update.steps.iter().try_for_each(|record| tolerate(self.gather_step(*record, &reports)))
    }

    fn gather_chunk(
        &mut self,
        head: &TranscriptHead,
        chunk: Vec<Said>,
        heard: Option<Time>,
        reports: &mut Reports,
    ) -> Result<()> {
        let (session, thread_key) = (&head.actor.session, text_key(&[Ref::transcript(&head.actor).as_bytes()]));
        let mut threads = self.take_threads(thread_key)?;
        let actor = Speaker { session: session.clone(), subagent: head.actor.subagent.clone(), model: None };
        for Said { row, stamp, model, aside, result, text } in chunk {
            let thread = threads.entry(aside.clone().unwrap_or_default()).or_default();
            thread.model = model.or(thread.model.take());
            thread.time = stamp.or(heard).map_or(thread.time, |time| time.0);
            let Some((mut role, said)) = text else { continue };
            if let Some((call, outcome, has_changes)) = &result {
                reports.changes.extend(has_changes.then(|| (call.clone(), row)));
                if *outcome != Outcome::Failed {
                    reports.failures.extend((!said.is_empty()).then(|| (call.clone(), (row, said))));
                    continue;
                }
            }
            let subagent = aside.or(actor.subagent.clone());
            let mut speaker = Speaker { subagent, model: thread.model.clone(), ..actor.clone() };
            let key = if role == TextRole::Prompt {
                (thread.turn, speaker.model) = (turn_key(&speaker, &said), None);
                role = if speaker.subagent.is_some() { TextRole::Task } else { role };
                // With no time of its own, it may be an old row that was written anew.
                match self.typed_again(thread.turn, Time(thread.time))? && stamp.is_some() {
                    true => text_key(&[&thread.turn.to_le_bytes(), &thread.time.to_le_bytes()]),
                    false => thread.turn,
                }
            } else if let Some((call, ..)) = result {
                key(session, role, &[call.as_bytes()])
            } else {
                key(session, role, &[said.as_bytes(), &stamp.unwrap_or_default().0.to_le_bytes()])
            };
            let entry = Entry::new(key, TextKind::Agents(role), Some(speaker), thread.turn, Time(thread.time));
            self.add(Entry { row: Some(row), ..entry }, said.into())?;
        }
        self.threads.insert(thread_key, threads);
        Ok(())
    }

    /// Returns its turn. With a subagent, it is that one's task.
    fn gather_prompt(&mut self, speaker: &Speaker, prompt: BlobId, time: Time) -> Result<i64> {
        let known = (session_key(&speaker.session), speaker.subagent.clone(), prompt);
        if let Some(turn) = self.turns.get(&known) {
            return Ok(*turn);
        }
        let text = self.objects().text(prompt)?;
        let (turn, speaker) = (turn_key(speaker, &text), Speaker { model: None, ..speaker.clone() });
        let kind = TextKind::Agents(if speaker.subagent.is_some() { TextRole::Task } else { TextRole::Prompt });
        self.add(Entry { blob: Some(prompt), ..Entry::new(turn, kind, Some(speaker), turn, time) }, text.into())?;
        self.turns.insert(known, turn);
        Ok(turn)
    }

    fn gather_step(&mut self, record: StepRecordId, reports: &Reports) -> Result<()> {
        let objects = self.objects();
        let step = objects.get(record)?;
        let (cause, step_key) = (objects.get(step.cause)?, id_key(step.cause.hash));
        let speaker = cause.call().map(|call| Speaker {
            session: call.session.clone(),
            subagent: call.subagent.as_ref().map(|subagent| subagent.id.clone()),
            model: call.model.clone(),
        });
        let entry = |key, kind, scope| Entry {
            step: Some(step_key),
            ..Entry::new(key, kind, speaker.clone(), scope, cause.time)
        };
        let code = |path: &RepoPath, version: &[u8]| {
            let is_agents = matches!(cause.writer, Writer::Call(_) | Writer::Uncertain { .. });
            let kind = if is_agents { TextKind::Agents(TextRole::Code) } else { TextKind::Outside };
            entry(text_key(&[&step.cause.hash.0, path.bytes(), version]), kind, path_key(path))
        };

        // A step is written again as it learns more, and a snapshot is too costly to read twice.
        let last: BTreeMap<_, _> = step.changes.iter().map(|change| (&change.path, change)).collect();
        let versions = last.values().filter_map(|change| {
            let version = [change.after?.blame?.hash.0, change.after?.content.blob()?.hash.0].concat();
            Some((code(&change.path, &version), *change))
        });
        let versions = Vec::from_iter(versions);
        let intent = cause.call().map(|call| texts::intent(objects, call)).transpose()?;
        let known = self.known(versions.iter().map(|(entry, _)| entry.key))?;
        for (entry, change) in versions.into_iter().filter(|(entry, _)| !known.contains(&entry.key)) {
            let text = texts::snapshot_code(objects, self.masker, &step, change)?;
            self.add(Entry { quote: intent.as_ref().and_then(|intent| Quote::of(&text, intent)), ..entry }, text)?;
        }

        let (Some(call), Some(speaker), Some(intent)) = (cause.call(), &speaker, intent) else { return Ok(()) };
        let typist = Speaker { subagent: None, ..speaker.clone() };
        let prompt = call.turn.as_ref().map(|turn| self.gather_prompt(&typist, turn.prompt, cause.time)).transpose()?;
        let task = call.subagent.as_ref().and_then(|subagent| subagent.task);
        let task = task.map(|task| self.gather_prompt(speaker, task, cause.time)).transpose()?;
        let stated = BTreeSet::from_iter(step.passages.iter().map(|passage| &passage.path));
        let turn_id = call.turn.as_ref().map_or(0, |turn| short_hash(&[turn.id.as_bytes()]) as u32);
        for turn in prompt.into_iter().chain(task) {
            self.call(turn, step.place, step_key, !(stated.is_empty() && last.is_empty()));
            stated.iter().chain(last.keys()).for_each(|path| self.note_path(path, turn, turn_id, cause.time));
        }

        let (scope, id) = (task.or(prompt).unwrap_or_default(), step.call_id.as_ref().unwrap_or(&call.id));
        for path in stated {
            let row = reports.changes.get(id).copied();
            let text = texts::stated_code(objects, (call, &intent), &step, path, row)?;
            self.add(Entry { row, ..code(path, &[]) }, text)?;
        }
        // What other calls print is mostly copies of files.
        let is_heard =
            step.outcome == Some(Outcome::Failed) || intent.script().is_some() && !intent.quotes_the_record();
        if let Intent::Shell { command, .. } = intent {
            let key = key(&call.session, TextRole::Command, &[&step.cause.hash.0]);
            self.add(entry(key, TextKind::Agents(TextRole::Command), scope), command.into())?;
        }
        if is_heard {
            let (row, text) = match reports.failures.get(id).filter(|_| step.result.is_none()) {
                Some((row, text)) => (Some(*row), text.clone()),
                None => (None, texts::step_error(objects, call, &step)?),
            };
            let key = key(&call.session, TextRole::Error, &[id.as_bytes()]);
            self.add(Entry { row, ..entry(key, TextKind::Agents(TextRole::Error), scope) }, text.into())?;
        }
        Ok(())
    }
}
