//! Follows a past session's messages, and makes a step of each call that has none.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Import;
use super::known::{Known, Told};
use super::sources::{Found, MAX_ID};
use super::threads::{Launch, Text, Thread, Threads};
use super::writings::{self, Seen};
use crate::agents::{Agent, Body, CallInput, Message, Place};
use crate::attribution::{Declaration, Intent, passages};
use crate::model::*;
use crate::record::PastSession;
use crate::store::Result;
use crate::workspace::roots::{Roots, plain};

/// A call stays open for this many later ones, since its result may come late or be repeated.
const OPEN_CALLS: usize = 128;
const OUTPUT_KEPT: usize = 1 << 20;

struct Open {
    input: CallInput,
    subagent: Option<String>,
    time: Time,
    cwd: PathBuf,
    model: Option<String>,
    prompt: Option<Rc<Text>>,
    task: Option<Rc<Text>>,
    outcome: Outcome,
    output: String,
    changes: Vec<(PathBuf, Declaration)>,
}

/// A step, with the paths of its passages and of its reads as they were recorded.
struct Draft {
    step: Step,
    written: Vec<PathBuf>,
    read: Option<PathBuf>,
    is_new: bool,
}

pub struct Calls<'a> {
    import: &'a Import<'a>,
    agent: &'static dyn Agent,
    pub past: PastSession,
    known: Known,
    worktree: WorktreeId,
    threads: Threads,
    time: Time,
    cwd: PathBuf,
    folders: Vec<PathBuf>,
    open: VecDeque<Open>,
    /// The calls that are closed, each with its step and that step's parent.
    closed: HashMap<String, (StepId, Option<StepId>)>,
    /// Whether the file being read is a checkpoint, and the calls that only checkpoints have had.
    is_checkpoint: bool,
    borrowed: HashSet<String>,
    seen: Seen,
    drafts: Vec<Draft>,
}

impl<'a> Calls<'a> {
    pub fn new(import: &'a Import, first: &Found, known: Option<&Session>) -> Self {
        let start = first.past.cwd.as_deref().map(plain);
        let inside = import
            .worktrees
            .iter()
            .filter(|worktree| start.as_ref().is_some_and(|start| start.starts_with(&worktree.root)));
        let id = first.past.actor.session.clone();
        let fork = first.past.forked_from.clone().map(|source| (SessionId { id: source, ..id.clone() }, None));
        Self {
            import,
            agent: first.agent,
            past: PastSession::new(id.clone(), fork),
            known: Known::new(id, known),
            worktree: inside.max_by_key(|worktree| worktree.root.as_os_str().len()).unwrap_or(import.checkout).id,
            threads: Threads::default(),
            time: first.modified,
            cwd: import.checkout.root.clone(),
            folders: Vec::new(),
            open: VecDeque::new(),
            closed: HashMap::default(),
            is_checkpoint: false,
            borrowed: HashSet::default(),
            seen: Seen::default(),
            drafts: Vec::new(),
        }
    }

    /// The messages that follow are from this file.
    pub fn begin(&mut self, found: &Found, is_checkpoint: bool) {
        (self.time, self.is_checkpoint) = (found.modified, is_checkpoint);
        found.past.cwd.iter().for_each(|cwd| self.enter(cwd.clone()));
        let thread = self.threads.all.entry(found.past.actor.subagent.clone()).or_default();
        thread.kind = found.past.subagent_kind.clone().or(thread.kind.take());
        thread.launch = found.past.launch.clone().or(thread.launch.take());
    }

    fn enter(&mut self, cwd: PathBuf) {
        if cwd != self.cwd || self.folders.is_empty() {
            self.folders.extend(Some(plain(&cwd)).filter(|folder| !self.folders.contains(folder)));
            self.cwd = cwd;
        }
    }

    pub fn hear(&mut self, subagent: &Option<String>, message: Message) -> Result<()> {
        // A clock that is ahead would keep the session at the top of the log.
        self.time = message.time.unwrap_or(self.time).min(jiff::Timestamp::now().into());
        message.cwd.into_iter().for_each(|cwd| self.enter(cwd));
        let (subagent, launch, body) = match message.body {
            Body::Aside { subagent, launch, body } => (Some(subagent), launch, *body),
            body => (subagent.clone(), None, body),
        };
        if !matches!(body, Body::Context) {
            (self.past.started, self.past.updated) =
                (self.past.started.min(self.time), self.past.updated.max(self.time));
        }
        let thread = self.threads.all.entry(subagent.clone()).or_default();
        thread.launch = launch.or(thread.launch.take());
        thread.model = message.model.filter(|model| model.len() <= MAX_ID).or(thread.model.take());
        thread.has_replied = matches!(body, Body::Reply(_))
            || thread.has_replied && matches!(body, Body::Usage(_) | Body::Context | Body::System(_));
        match body {
            Body::Prompt { text, turn } => self.threads.prompt(subagent, text, turn, self.time),
            Body::Call(input) if input.id.len().max(input.tool.len()) <= MAX_ID => self.call(subagent, input),
            Body::Result { call, mut text, outcome, changes, subagent: started } => {
                if let Some(launch) =
                    self.threads.launches.iter_mut().rfind(|launch| started.is_some() && launch.call == call)
                {
                    launch.subagent = started;
                }
                if let Some(open) =
                    self.open.iter_mut().rfind(|open| open.input.id == call && outcome != Outcome::Running)
                {
                    text.truncate(text.floor_char_boundary(OUTPUT_KEPT));
                    text.shrink_to_fit();
                    (open.outcome, open.output) = (outcome, text);
                    if !changes.is_empty() {
                        open.changes = changes;
                    }
                }
            }
            _ => {}
        }
        if self.open.len() >= 2 * OPEN_CALLS { self.close(OPEN_CALLS) } else { Ok(()) }
    }

    /// A row that cannot be read may have been a prompt. No prompt is better than the one before it.
    pub fn doubt_prompt(&mut self, subagent: &Option<String>) {
        let thread = self.threads.all.get_mut(subagent).filter(|thread| subagent.is_none() && thread.has_replied);
        thread.into_iter().for_each(|thread| thread.prompt = None);
    }

    fn call(&mut self, subagent: Option<String>, input: CallInput) {
        if !self.is_checkpoint {
            self.borrowed.remove(&input.id);
        }
        if let Some(open) = self.open.iter_mut().rfind(|open| open.input.id == input.id) {
            open.input = input;
            return;
        } else if self.closed.contains_key(&input.id) {
            return;
        }
        self.borrowed.extend(self.is_checkpoint.then(|| input.id.clone()));
        let thread = self.threads.at_work(&subagent, self.time);
        let (time, prompt, task, model) = (self.time, thread.prompt.clone(), thread.task.clone(), thread.model.clone());
        // Only a command is costly to read, and none delegates.
        if !input.arguments["command"].is_string()
            && let Intent::Delegate(task) =
                self.agent.intent(&input.tool, &input.arguments, Place { cwd: &self.cwd, home: None })
        {
            self.threads.launches.push(Launch {
                call: input.id.clone(),
                task,
                time,
                prompt: prompt.clone(),
                subagent: None,
            });
        }
        let (cwd, outcome, output, changes) = (self.cwd.clone(), Outcome::Unknown, String::new(), Vec::new());
        self.open.push_back(Open { input, subagent, time, cwd, model, prompt, task, outcome, output, changes });
    }

    fn blob(&self, text: &Text) -> Result<BlobId> {
        if let Some(blob) = text.blob.get() {
            return Ok(*blob);
        }
        let blob = match self.known.is_on_record {
            true => self.import.text_again(&text.text)?,
            false => self.import.checkout.project.objects.put_blob(&*text.text, None)?,
        };
        Ok(*text.blob.get_or_init(|| blob))
    }

    fn turn(&self, prompt: Option<&Rc<Text>>) -> Result<Option<Turn>> {
        prompt.map(|prompt| Ok(Turn { id: prompt.id.clone(), prompt: self.blob(prompt)? })).transpose()
    }

    /// The latest prompt of the session, or a subagent's task.
    pub fn latest_prompt(&self, subagent: &Option<String>) -> Result<Option<Turn>> {
        self.turn(
            self.threads
                .all
                .get(subagent)
                .and_then(|thread| if subagent.is_some() { &thread.task } else { &thread.prompt }.as_ref()),
        )
    }

    /// Closes the oldest open calls.
    fn close(&mut self, count: usize) -> Result<()> {
        let project = self.import.checkout.project.clone();
        let calls = Vec::from_iter(self.open.drain(..count));
        let told = calls.iter().map(|open| Told {
            input: &open.input,
            time: open.time,
            prompt: open.prompt.as_ref().map(|prompt| &*prompt.text),
        });
        let known = self.known.steps(&project, self.agent, &Vec::from_iter(told))?;
        for (open, known) in calls.into_iter().zip(known) {
            let (step, is_new) = match known {
                Some((step, owner)) if owner != self.past.id => {
                    self.closed.insert(open.input.id.clone(), (step.cause, step.parent));
                    if open.subagent.is_none() {
                        self.past.fork = Some((owner, Some(step.cause)));
                    }
                    continue;
                }
                Some((step, _)) => (step, false),
                None => (self.step(&open)?, true),
            };
            self.closed.insert(open.input.id.clone(), (step.cause, step.parent));
            self.threads.all.entry(open.subagent.clone()).or_default().head = Some(step.cause);
            // An earlier import may have read the transcript while the call was running.
            let has_ended_since =
                step.tree.is_none() && step.outcome == Some(Outcome::Unknown) && open.outcome != Outcome::Unknown;
            if is_new || has_ended_since {
                self.draft(step, open, is_new);
            } else if step.call_id.is_some() && project.index.step(step.cause)?.is_some_and(|old| old.call_id.is_none())
            {
                self.past.completed.push(step);
            }
        }
        Ok(())
    }

    fn step(&self, open: &Open) -> Result<Step> {
        let (objects, thread) = (&self.import.checkout.project.objects, &self.threads.all[&open.subagent]);
        let task = open.task.as_ref().map(|task| self.blob(task)).transpose()?;
        let call = Call {
            session: self.past.id.clone(),
            subagent: open.subagent.clone().map(|id| Subagent { id, kind: thread.kind.clone(), task }),
            model: open.model.clone(),
            turn: self.turn(open.prompt.as_ref())?,
            tool: open.input.tool.clone(),
            id: open.input.id.clone(),
            arguments: objects.put_blob(open.input.arguments.to_string(), None)?,
            cwd: open.cwd.to_string_lossy().into_owned(),
            head: None,
        };
        let cause = Cause { time: open.time, worktree: self.worktree, writer: Writer::Call(Box::new(call)) };
        let base = thread.launch.as_ref().and_then(|launch| self.closed.get(launch)?.1);
        Ok(Step { place: open.time, parent: thread.head.or(base), ..Step::blank(objects.put(&cause, None)?) })
    }

    fn draft(&mut self, step: Step, open: Open, is_new: bool) {
        let mut draft =
            Draft { step: Step { outcome: Some(open.outcome), ..step }, written: Vec::new(), read: None, is_new };
        if open.outcome == Outcome::Succeeded {
            let intent =
                self.agent.intent(&open.input.tool, &open.input.arguments, Place { cwd: &open.cwd, home: None });
            let reported = open.changes.into_iter().map(|(path, change)| (open.cwd.join(path), change)).collect();
            for (path, declaration) in passages::declarations(&intent, reported) {
                draft.step.passages.extend(writings::passages(&path, &declaration, &self.seen));
                draft.written.resize(draft.step.passages.len(), path);
            }
            if let Intent::Read(path) = &intent {
                draft.read = Some(path.clone());
            }
            self.seen.note(&intent, open.output);
        }
        self.drafts.push(draft);
    }

    /// None if the session has nothing that is not on record.
    pub fn finish(mut self) -> Result<Option<PastSession>> {
        self.close(self.open.len())?;
        if self.drafts.is_empty() && self.past.completed.is_empty() && self.past.transcripts.is_empty() {
            return Ok(None);
        }
        let recorded: HashSet<&PathBuf> =
            self.drafts.iter().flat_map(|draft| draft.written.iter().chain(&draft.read)).collect();
        let real: HashMap<PathBuf, PathBuf> = recorded.into_iter().map(|path| (path.clone(), plain(path))).collect();
        let paths = BTreeSet::from_iter(real.values().cloned());
        let roots = Roots::infer(&self.import.roots, &self.import.checkout.root, &self.folders, &paths);
        let borrowed: HashSet<StepId> = self.borrowed.iter().filter_map(|id| Some(self.closed.get(id)?.0)).collect();
        for Draft { mut step, written, read, is_new } in std::mem::take(&mut self.drafts) {
            step.is_from_checkpoint |= is_new && borrowed.contains(&step.cause);
            let here = |(passage, path)| Some(Passage { path: roots.path(&real[path])?, ..passage });
            step.passages = std::mem::take(&mut step.passages).into_iter().zip(&written).filter_map(here).collect();
            step.reads.extend(read.and_then(|path| roots.path(&real[&path])));
            if is_new { self.past.steps.push(step) } else { self.past.completed.push(step) }
        }
        let join = |thread: &Thread| Some((self.closed.get(thread.launch.as_ref()?)?.0, thread.head?));
        self.past.joins = self.threads.all.values().filter_map(join).collect();
        self.past.first_prompt = self.turn(self.threads.first_prompt.as_ref())?.map(|turn| turn.prompt);
        self.past.model = self.threads.all.get(&None).and_then(|thread| thread.model.clone());
        (self.past.started, self.past.updated) =
            (self.past.started.min(self.time), self.past.updated.max(self.past.started.min(self.time)));
        Ok(Some(self.past))
    }
}
