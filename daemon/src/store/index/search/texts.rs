//! What can be found, and how its text is read from the packs: once to index it, and again to check and show it.

use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashSet;
use regent_protocol::TextRole;
use serde::{Deserialize, Serialize};

use crate::agents::{self, Agent, Body, Message, Place};
use crate::attribution::passages::{self, mark};
use crate::attribution::{Declaration, Intent, lines};
use crate::mask::Masker;
use crate::model::*;
use crate::store::{Objects, Result};
use crate::traces;
use crate::words::Probe;

/// How much of what one step wrote in one file is kept. What no call wrote in such amounts is a log or a build's output.
const CALLS_CODE_BYTES: usize = 1 << 20;
const OTHER_CODE_BYTES: usize = 64 << 10;

/// Its place in [`Self::ALL`] is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextKind {
    Agents(TextRole),
    /// Code that no call can have written.
    Outside,
}

impl TextKind {
    pub const ALL: [Self; 8] = {
        use TextKind::*;
        use TextRole::*;
        [
            Agents(Prompt),
            Agents(Task),
            Agents(Reply),
            Agents(Thinking),
            Agents(Command),
            Agents(Code),
            Agents(Error),
            Outside,
        ]
    };

    pub fn role(self) -> TextRole {
        if let Self::Agents(role) = self { role } else { TextRole::Code }
    }

    pub(super) fn number(self) -> usize {
        Self::ALL.iter().position(|kind| *kind == self).expect("every kind is listed")
    }

    /// All code has one, since FTS5 skips ahead in one list of texts far sooner than in either of two.
    pub fn label(self) -> String {
        Probe::label("kind", &[Self::Agents(self.role()).number() as u8])
    }

    /// How much a match says about a text: more in a short one, and most in a prompt.
    pub(super) fn weight(self, bytes: usize) -> usize {
        let (most, usual_bytes) = match self.role() {
            TextRole::Prompt => (10_000, 2000),
            TextRole::Reply => (4000, 1000),
            TextRole::Task | TextRole::Code => (3000, 2000),
            TextRole::Thinking | TextRole::Command | TextRole::Error => (2500, 1000),
        };
        1 + most * usual_bytes / (usual_bytes + bytes)
    }
}

pub fn mark_label(mark: Mark) -> String {
    Probe::label("mark", &mark.0)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Speaker {
    pub session: SessionId,
    pub subagent: Option<String>,
    pub model: Option<String>,
}

impl Speaker {
    pub(super) fn agent(&self) -> &'static dyn Agent {
        agents::of_session(&self.session)
    }
}

/// One message of a transcript.
#[derive(Clone, Copy)]
pub struct Row {
    pub rows: BlobId,
    pub offset: usize,
    pub nth: usize,
}

#[derive(Default)]
pub struct Text {
    pub text: String,
    pub path: Option<RepoPath>,
    /// For code from a snapshot: the number of each line there, from 1.
    pub lines: Vec<u32>,
    /// For code of which nothing else is known.
    pub marks: Vec<Mark>,
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// Where a file tool's input has the very lines that it wrote, and the number of the first in the file.
/// An input is read far sooner than an old version of a long file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Quote(usize, usize, u32);

fn declared_text(intent: &Intent) -> String {
    intent.declared().iter().flat_map(|edit| edit.declaration.pieces()).map(|(_, after)| after + "\n").collect()
}

impl Quote {
    pub fn of(code: &Text, intent: &Intent) -> Option<Self> {
        let (first, last) = (*code.lines.first()?, *code.lines.last()?);
        let start =
            ((last - first) as usize + 1 == code.lines.len()).then(|| declared_text(intent).find(&code.text))??;
        Some(Self(start, start + code.text.len(), first))
    }

    pub fn read(self, intent: &Intent, path: &RepoPath) -> Option<Text> {
        let Self(start, end, first) = self;
        let text = declared_text(intent).get(start..end)?.to_owned();
        let lines = (first..).take(text.lines().count()).collect();
        Some(Text { text, path: Some(path.clone()), lines, marks: Vec::new() })
    }
}

impl Row {
    pub fn read(self, objects: &Objects, agent: &dyn Agent) -> Result<Option<Body>> {
        let rows = objects.blob(self.rows)?;
        let row = rows.get(self.offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        Ok(agent.messages(row).into_iter().flatten().nth(self.nth).map(|message| unwrapped(message).1))
    }
}

/// Also the subagent, if it speaks in its parent's transcript.
pub(super) fn unwrapped(message: Message) -> (Option<String>, Body) {
    match message.body {
        Body::Aside { subagent, body, .. } => (Some(subagent), *body),
        body => (None, body),
    }
}

/// Commands and code are taken from steps.
pub(super) fn said(agent: &dyn Agent, body: Body) -> Option<(TextRole, String)> {
    match body {
        Body::Prompt { text, .. } => Some((TextRole::Prompt, text)),
        Body::Reply(text) => Some((TextRole::Reply, text)),
        Body::Thinking(text) => Some((TextRole::Thinking, text)),
        Body::Call(input) => Some((TextRole::Reply, agent.plan(&input.tool, &input.arguments)?)),
        Body::Result { text, outcome, .. } => Some((TextRole::Error, error(&text, Some(outcome)))),
        _ => None,
    }
}

/// What a call's output says of a failure: all of it, if the call failed.
fn error(output: &str, outcome: Option<Outcome>) -> String {
    if outcome == Some(Outcome::Failed) { traces::plain(output) } else { traces::failures(output) }
}

pub(super) fn intent(objects: &Objects, call: &Call) -> Result<Intent> {
    let arguments = serde_json::from_slice(&objects.blob(call.arguments)?).unwrap_or_default();
    Ok(agents::of_session(&call.session).intent(
        &call.tool,
        &arguments,
        Place { cwd: Path::new(&call.cwd), home: None },
    ))
}

pub(super) fn step_error(objects: &Objects, call: &Call, step: &Step) -> Result<String> {
    let result = step.result.map(|blob| objects.blob(blob)).transpose()?;
    let value = result.and_then(|json| serde_json::from_slice(&json).ok());
    Ok(value.map(|value| error(&agents::of_session(&call.session).output(&value), step.outcome)).unwrap_or_default())
}

/// The lines that blame gave to the step, so none that it only moved, reformatted or took from git. They are masked
/// as a part of their file, unless all that matters is whether there are any.
pub(super) fn snapshot_code(
    objects: &Objects,
    masker: Option<&Masker>,
    step: &Step,
    change: &FileChange,
) -> Result<Text> {
    let mut code = Text { path: Some(change.path.clone()), ..Text::default() };
    let Some(file) = change.after.filter(|file| file.blame.is_some() && !change.path.is_env_file()) else {
        return Ok(code);
    };
    let blame = objects.blame(file)?;
    let own = blame.runs().filter(|(_, label)| label.origin.step() == Some(step.cause));
    let mut own = own.flat_map(|(lines, _)| lines).peekable();
    if own.peek().is_none() {
        return Ok(code);
    }
    let content = objects.content(Some(file.content))?;
    let masked = masker.map_or((&content[..]).into(), |masker| masker.file(&content));
    let most = if step.outcome.is_some() { CALLS_CODE_BYTES } else { OTHER_CODE_BYTES };
    let all = if lines::is_binary(&content) { Vec::new() } else { lines::split(&masked) };
    for (number, line) in own.map_while(|number| Some((number, all.get(number)?))) {
        code.text += &lines::shown(line);
        code.text.push('\n');
        code.lines.push(number as u32 + 1);
        if code.text.len() > most {
            code.text.truncate(code.text.floor_char_boundary(most));
            break;
        }
    }
    Ok(code)
}

/// The lines that a step's passages added to one file, as its call states them or else as its result, `report`, does.
pub(super) fn stated_code(
    objects: &Objects,
    (call, intent): (&Call, &Intent),
    step: &Step,
    path: &RepoPath,
    report: Option<Row>,
) -> Result<Text> {
    let own = step.passages.iter().filter(|passage| passage.path == *path && !path.is_env_file());
    let added = Vec::from_iter(
        own.flat_map(|passage| passage.added_lines().filter_map(|line| passage.marks.get(line).copied())),
    );
    let lines_of = |reported| {
        let pieces =
            passages::declarations(intent, reported).into_iter().flat_map(|(_, stated)| Declaration::pieces(&stated));
        let marked = |(_, after): (_, String)| {
            Vec::from_iter(after.lines().map(|line| (mark(line.as_bytes()), line.to_owned())))
        };
        let lines = Vec::from_iter(pieces.flat_map(marked));
        (HashSet::from_iter(lines.iter().map(|(mark, _)| *mark)), lines)
    };
    let (mut known, mut stated) = lines_of(Vec::new());
    if let Some(report) = report.filter(|_| !added.iter().all(|mark| known.contains(mark)))
        && let Some(Body::Result { changes, .. }) = report.read(objects, agents::of_session(&call.session))?
    {
        (known, stated) = lines_of(changes);
    }
    let mut code = Text { path: Some(path.clone()), ..Text::default() };
    if stated.is_empty() {
        return Ok(Text { marks: added, ..code });
    }
    // Lines that differ in indentation share a mark, so each is looked for from the one before.
    let mut next = 0;
    for mark in added.iter().filter(|mark| known.contains(mark)) {
        let Some(at) = (next..stated.len()).chain(0..next).find(|at| stated[*at].0 == *mark) else { continue };
        code.text.extend([&stated[at].1, "\n"]);
        next = at + 1;
    }
    code.text.truncate(code.text.floor_char_boundary(CALLS_CODE_BYTES));
    Ok(code)
}
