//! What a record tells of its steps and turns, and at which level. Every text that leaves passes through here.
//!
//! A call's arguments and its result never do: they hold files, paths and output that nobody published.

use std::sync::Arc;

use foldhash::HashMap;
use regent_protocol::{self as wire, Role, ShareLevel};

use super::Answer;
use super::record::{self, Message, Record, Said, Subagent, is_name};
use crate::mask::{ERASED, Folders, MASK_START, Masker};
use crate::model::*;
use crate::query::Query;
use crate::record::Registry;
use crate::store::Result;

/// A longer text is cut, so that a pasted log does not make its record too large to be taken.
const MAX_TEXT: usize = 256 << 10;

pub struct Teller<'a> {
    pub query: &'a Query<'a>,
    pub masker: Arc<Masker>,
    level: ShareLevel,
    by: String,
    folders: Folders,
}

/// All that was said for one prompt, by the session or by one of its subagents.
struct Stretch {
    prompt: wire::Message,
    /// The key of the turn that its calls were made in.
    turn: Option<String>,
    messages: Vec<Message>,
}

pub fn key(step: StepId) -> String {
    format!("{:016x}", step.hash.short())
}

impl<'a> Teller<'a> {
    pub fn new(registry: &Registry, query: &'a Query<'a>, level: ShareLevel, by: &str) -> Result<Self> {
        let by = if is_name(by) { by } else { "unknown" }.to_owned();
        Ok(Self { query, masker: query.masker()?, level, by, folders: registry.folders(query.checkout()) })
    }

    /// Changes when the same steps would be told differently.
    pub fn manner(&self) -> String {
        format!("{} {} {:?}", wire::VERSION, self.level, self.masker)
    }

    pub fn blank(&self, session: &SessionId) -> Record {
        let (by, agent, session) = (self.by.clone(), session.agent.clone(), session.id.clone());
        Record { by, agent, session, level: self.level, turns: Vec::new(), steps: Vec::new() }
    }

    /// Keyed with what only this machine knows, so that a prompt cannot be guessed from it.
    fn turn_key(&self, turn: &Turn) -> String {
        let project = self.query.checkout().project.id;
        format!("{:016x}", short_hash(&[project.as_bytes(), turn.id.as_bytes(), &turn.prompt.hash.0]))
    }

    /// Adds a step and its turn, as yet without passages and texts, unless the record has it.
    pub fn add_step(&self, record: &mut Record, step: StepId) -> Result<()> {
        let (cause, key) = (self.query.checkout().project.objects.get(step)?, key(step));
        let Some(call) = cause.call().filter(|_| record.steps.iter().all(|known| known.key != key)) else {
            return Ok(());
        };
        let (time, turn) = (cause.time, call.turn.as_ref().map(|turn| self.turn_key(turn)));
        if let Some(key) = turn.clone().filter(|key| record.turns.iter().all(|known| known.key != *key)) {
            record.turns.push(record::Turn { key, time, prompt: None, messages: Vec::new() });
        }
        let name = |name: &Option<String>| name.clone().filter(|name| is_name(name));
        let or_unknown = |text: String| name(&Some(text)).unwrap_or("unknown".into());
        let step = record::Step {
            key,
            time,
            turn,
            tool: or_unknown(call.tool.clone()),
            call: or_unknown(self.query.call_id(step, call)?),
            model: name(&self.query.model(step, call)?),
            subagent: call.subagent.as_ref().map(|it| Subagent {
                id: or_unknown(it.id.clone()),
                kind: name(&it.kind),
                task: None,
            }),
            head: call.head.clone(),
            passages: Vec::new(),
        };
        record.steps.insert(record.steps.partition_point(|known| known.time <= time), step);
        Ok(())
    }

    /// Brings a record's texts up to date: with the store, the level and today's secrets. Those that the store does not
    /// have, because they expired or a copy of this clone shared them, stay if the level allows. With `every_turn`,
    /// turns that made no step are told too.
    pub fn tell(&self, record: &mut Record, every_turn: bool) -> Answer<()> {
        let project = &self.query.checkout().project;
        let text = |blob| project.objects.text(blob).map(|text| Some(text).filter(|text| text != ERASED));
        let mut prompts = HashMap::default();
        for step in &mut record.steps {
            let known = Prefix::parse(&step.key).map(|prefix| project.index.steps_starting(prefix)).transpose()?;
            let Some(known) = known.and_then(|mut known| known.pop()) else { continue };
            let cause = project.objects.get(project.objects.get(known)?.cause)?;
            let Some(call) = cause.call() else { continue };
            prompts.extend(step.turn.clone().zip(call.turn.as_ref().map(|turn| turn.prompt)));
            if let Some((told, task)) = step.subagent.as_mut().zip(call.subagent.as_ref().and_then(|it| it.task)) {
                told.task = text(task)?.map(|task| self.renewed(told.task.as_deref(), &task));
            }
        }
        let session = SessionId::new(&record.agent, &record.session);
        let mut stretches =
            if self.level == ShareLevel::Full || every_turn { self.stretches(session)? } else { Vec::new() };
        for turn in &mut record.turns {
            let Some(prompt) = prompts.get(&turn.key) else { continue };
            turn.prompt = text(*prompt)?.map(|prompt| self.renewed(turn.prompt.as_deref(), &prompt));
            let own = stretches.extract_if(.., |stretch| stretch.turn.as_ref() == Some(&turn.key));
            let mut messages = Vec::from_iter(own.flat_map(|stretch| stretch.messages));
            for message in &mut messages {
                let is_it = |old: &&mut Message| (old.time, &old.subagent) == (message.time, &message.subagent);
                let Some((kind, text)) = message.said.text() else { continue };
                let mut olds = turn.messages.iter_mut().filter(is_it).filter_map(|old| old.said.text());
                let old = olds.find(|(old_kind, old)| *old_kind == kind && is_masking_of(old, text));
                *text = self.renewed(old.map(|(_, old)| old.as_str()), text);
            }
            turn.messages = messages;
        }
        let idle = stretches.into_iter().enumerate().filter(|(_, it)| every_turn && it.prompt.role == Role::User);
        for (at, Stretch { prompt, messages, .. }) in idle {
            let time = prompt.time.map(Time::from).unwrap_or_default();
            record.turns.push(record::Turn { key: at.to_string(), time, prompt: Some(prompt.text), messages });
        }
        record.turns.sort_by_key(|turn| turn.time);
        self.restrict(record);
        Ok(())
    }

    fn restrict(&self, record: &mut Record) {
        record.level = self.level;
        for turn in &mut record.turns {
            turn.prompt.take_if(|_| self.level < ShareLevel::Prompts);
            turn.messages.retain(|_| self.level == ShareLevel::Full);
        }
        for subagent in record.steps.iter_mut().filter_map(|step| step.subagent.as_mut()) {
            subagent.task.take_if(|_| self.level < ShareLevel::Full);
        }
        for (_, text) in record.texts() {
            *text = self.cleaned(text);
        }
    }

    fn cleaned(&self, text: &str) -> String {
        let mut text = self.folders.hidden(&self.masker.text(text));
        if text.len() > MAX_TEXT {
            text.truncate(text.floor_char_boundary(MAX_TEXT - '…'.len_utf8()));
            text.push('…');
        }
        text
    }

    /// A value that was masked when a text was first shared stays so, though it has since left its `.env` file.
    fn renewed(&self, shared: Option<&str>, stored: &str) -> String {
        let stored = self.cleaned(stored);
        let Some(shared) = shared.filter(|shared| shared.contains(MASK_START)) else { return stored };
        let shared = self.cleaned(shared);
        let count = |marker| [&shared, &stored].map(|text| text.matches(marker).count());
        let ([masked, masked_here], [erased, erased_here]) = (count(MASK_START), count(ERASED));
        if erased >= erased_here {
            return if masked > masked_here { shared } else { stored };
        }
        // Only the store knows what was erased, and only the shared text what was masked.
        let word = |word: &str| match word.trim_end() {
            known if shared.contains(known) => word.to_owned(),
            hidden => format!("{MASK_START}value]{}", &word[hidden.len()..]),
        };
        let piece = |piece: &str| String::from_iter(piece.split_inclusive(char::is_whitespace).map(word));
        Vec::from_iter(stored.split(ERASED).map(piece)).join(ERASED)
    }

    /// What the harness itself says is left out: reminders quote files, and summaries tell of other turns.
    fn stretches(&self, session: SessionId) -> Answer<Vec<Stretch>> {
        let (objects, mut stretches) = (&self.query.checkout().project.objects, Vec::<Stretch>::new());
        for message in self.query.transcript_of(session)?.messages {
            let is_other_thread = stretches.last().is_none_or(|last| last.prompt.subagent != message.subagent);
            if is_other_thread || message.role == Role::User {
                stretches.push(Stretch { prompt: message.clone(), turn: None, messages: Vec::new() });
            }
            let step =
                message.step.as_deref().and_then(Prefix::parse).map(|step| objects.get(StepId::new(step.lowest)));
            let turn = step.transpose()?.and_then(|cause| Some(self.turn_key(cause.call()?.turn.as_ref()?)));
            if turn.is_some() && stretches.last().is_some_and(|last| last.turn.is_some() && last.turn != turn) {
                stretches.push(Stretch { prompt: message.clone(), turn: None, messages: Vec::new() });
            }
            let stretch = stretches.last_mut().expect("one was begun above");
            stretch.turn = turn.or(stretch.turn.take());
            let wire::Message { role, text, time, subagent, tool, tool_call_id, .. } = message;
            let said = match (role, tool_call_id.zip(tool)) {
                (Role::Thinking, _) => Said::Thinking { text },
                (Role::Assistant, _) => Said::Reply { text },
                (Role::Call, Some((id, tool))) => Said::Call { id, tool },
                _ => continue,
            };
            stretch.messages.push(Message { said, time: time.map(Time::from), subagent });
        }
        Ok(stretches)
    }
}

/// Whether a shared text may be this one with a mask in it: they agree up to the first mask or folder.
fn is_masking_of(shared: &str, text: &str) -> bool {
    let start = shared.split_once(MASK_START).and_then(|(start, _)| start.split(['.', '~']).next());
    start.is_some_and(|start| text.starts_with(start))
}
