//! What the recorder holds of a call for as long as it can own changes.

use std::path::Path;
use std::sync::OnceLock;

use foldhash::HashSet;
use serde_json::Value;

use crate::attribution::{Edit, Intent, Suspect};
use crate::model::*;
use crate::workspace::{Change, git};

/// How much of each end of a call's output is searched for file names.
pub const OUTPUT_SEARCHED: usize = 32 << 10;

pub struct LiveCall {
    pub open: OpenCall,
    pub worktree: WorktreeId,
    pub call: Call,
    pub intent: Intent,
    pub step: Step,
    /// The paths in `step.changes`, and those that it found as it meant to leave them.
    pub written: HashSet<RepoPath>,
    /// Unmasked, so these stay in memory only.
    pub arguments: Value,
    pub output: String,
    pub original: Option<String>,
    pub pinned: Vec<String>,
    /// The stashes that there were when it started, if a barrier saw that.
    pub stashes: Option<Vec<String>>,
    /// Whether its commits run no hooks, once a change has raised the question.
    lacks_hooks: OnceLock<bool>,
    /// The text of the files that it runs, where its own session wrote them.
    pub scripts: String,
    /// Its files as a barrier caught them half written. Each is recorded only if nothing replaces it.
    pub torn: Vec<(Time, Change)>,
    /// When the person allowed it, if a transcript says.
    pub allowed: Option<Time>,
    pub step_changed: bool,
    /// As its ref has it.
    pub saved: Option<(Progress, Option<StepRecordId>)>,
}

impl LiveCall {
    pub fn new(open: OpenCall, worktree: WorktreeId, call: Call, intent: Intent, arguments: Value) -> Self {
        Self {
            step: Step::blank(open.step),
            open,
            worktree,
            call,
            intent,
            written: HashSet::default(),
            arguments,
            output: String::new(),
            original: None,
            pinned: Vec::new(),
            stashes: None,
            lacks_hooks: OnceLock::new(),
            scripts: String::new(),
            torn: Vec::new(),
            allowed: None,
            step_changed: false,
            saved: None,
        }
    }

    pub fn actor(&self) -> Actor {
        Actor { session: self.call.session.clone(), subagent: self.call.subagent.as_ref().map(|sub| sub.id.clone()) }
    }

    pub fn is_open(&self) -> bool {
        self.open.progress.ended.is_none()
    }

    pub fn suspect(&self, path: &RepoPath) -> Suspect<'_> {
        let (intent, progress, has_written) = (&self.intent, &self.open.progress, self.written.contains(path));
        let lacks_hooks = *self.lacks_hooks.get_or_init(|| {
            let programs = intent.script().into_iter().flat_map(|script| &script.opaque);
            programs.filter(|program| program.is_hook).all(|hook| git::commits_without_hooks(&hook.cwd))
        });
        Suspect { intent, progress, output: &self.output, scripts: &self.scripts, has_written, lacks_hooks }
    }

    /// The edits that it declares and has not been seen to make.
    pub fn unwritten(&self, root: &Path) -> impl Iterator<Item = &Edit> {
        let is_written =
            move |path: &Path| RepoPath::within(root, path).is_some_and(|path| self.written.contains(&path));
        self.intent.declared().iter().filter(move |edit| !is_written(&edit.path))
    }

    pub fn close(&mut self, outcome: Outcome, ended: Time, end_proven: bool) {
        self.open.progress = Progress { outcome, ended: Some(ended), end_proven, ..self.open.progress };
        self.step_changed = true;
    }

    pub fn set_output(&mut self, output: &str) {
        self.output = ends_of(output, OUTPUT_SEARCHED);
    }
}

pub fn ends_of(text: &str, each: usize) -> String {
    if text.len() <= 2 * each {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(each), text.ceil_char_boundary(text.len() - each));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}

pub fn unknown_progress(started: Time) -> Progress {
    let (duration_ms, ended, finished, outcome) = (None, None, None, Outcome::Running);
    Progress { started, start_proven: false, asked: false, duration_ms, ended, end_proven: false, outcome, finished }
}
