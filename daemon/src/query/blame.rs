//! `why`, and finding the file that it or `blame` is about.

use regent_protocol::FailureKind::{NotFound, NotRecorded};
use regent_protocol::{self as wire, Failure, WhyQuery};

use super::history::Spot;
use super::{Answer, Query};
use crate::attribution::lines;
use crate::model::*;
use crate::record::Look;
use crate::store::{Bytes, Objects, Result, StepFilter};

/// How far back in a turn the files that it read are looked for.
const STEPS_SEARCHED: u32 = 1000;

/// The file that was asked about.
pub(super) struct Blamed {
    pub labels: Labels,
    pub content: Bytes,
    pub git: GitState,
}

pub(super) enum Labels {
    Recorded(File),
    /// Found by Recall, for a file in a commit.
    Recalled(BlameMap),
}

impl Blamed {
    /// None for a file in a commit.
    pub fn file(&self) -> Option<File> {
        match self.labels {
            Labels::Recorded(file) => Some(file),
            Labels::Recalled(_) => None,
        }
    }

    pub fn blame(&self, objects: &Objects) -> Result<BlameMap> {
        match &self.labels {
            Labels::Recorded(file) => objects.blame(*file),
            Labels::Recalled(blame) => Ok(blame.clone()),
        }
    }
}

pub(super) fn evidence(origin: Origin) -> Option<Evidence> {
    match origin {
        Origin::Agent(_, evidence) => Some(evidence),
        _ => None,
    }
}

pub(super) fn unsaved() -> wire::Cause {
    wire::Cause { origin: wire::Origin::Unsaved, ..wire::Cause::default() }
}

impl Query<'_> {
    pub fn why(&self, query: &WhyQuery) -> Answer<wire::Why> {
        let blamed = match &query.rev {
            Some(revision) => self.blamed_in(revision, query.at.as_deref())?,
            None => self.blamed(query.at.as_deref(), true)?,
        };
        let (blame, content) = (blamed.blame(self.objects())?, blamed.content.clone());
        let shown = self.shown(&[&self.path], &content)?;
        let text = lines::split(&shown);
        let typed = query.text.as_ref().map(|buffer| self.shown(&[&self.path], buffer.as_bytes())).transpose()?;
        let asked = lines::split(typed.as_ref().unwrap_or(&shown));
        let place = self.line_index(query.line, asked.len())?;
        let subject = wire::Why {
            path: self.path.to_string(),
            line: query.line,
            text: lines::shown(asked[place]),
            ..wire::Why::default()
        };
        let source = query.text.as_ref().map_or(Some(place), |buffer| lines::buffer_sources(&content, buffer)[place]);
        let Some(line) = source else { return Ok(wire::Why { cause: unsaved(), ..subject }) };
        let (marker, block) = query.text.is_none().then(|| self.marker_at(&content, &blame, line)).flatten().unzip();
        if let Some(block) = block.flatten() {
            return Ok(wire::Why { marker, ..self.why(&WhyQuery { line: block as u32 + 1, ..query.clone() })? });
        }
        let labels = blame.table(text.len());
        let label = *labels[line];
        let (commits, commit_of) =
            self.commits(&blamed, &labels, Some(line).filter(|_| label.origin == Origin::Baseline).as_slice())?;
        let history = self.history(Spot { path: self.path.clone(), content: content.clone(), line, label })?;
        let cause = label.origin.step().map(|step| self.objects().get(step)).transpose()?;
        let call = cause.as_ref().and_then(Cause::call);
        let (diff, diff_line) = match &history.writing {
            Some((change, line)) => (Some(self.diff(std::slice::from_ref(change))?), Some(*line as u32 + 1)),
            None => match label.origin.step().zip(call).filter(|_| evidence(label.origin) == Some(Evidence::Matched)) {
                Some((step, call)) => {
                    let passages = self.index().step(step)?.map(|step| step.passages).unwrap_or_default();
                    let (diff, line) = self.stated_diff(call, &passages, Some((text[line], query.line)))?;
                    (line.map(|_| diff), line)
                }
                None => (None, None),
            },
        };
        Ok(wire::Why {
            cause: self.full_cause(label.origin.step())?,
            evidence: evidence(label.origin),
            commit: commit_of.get(&line).map(|at| commits[*at].clone()),
            summary: cause.as_ref().map(|cause| self.summary(cause)).transpose()?.flatten(),
            conversation: label
                .origin
                .step()
                .zip(call)
                .map(|(step, call)| self.conversation(step, call))
                .transpose()?
                .unwrap_or_default()
                .0,
            files_read: label
                .origin
                .step()
                .zip(call)
                .map(|(step, call)| self.files_read(step, call))
                .transpose()?
                .unwrap_or_default(),
            diff,
            diff_line,
            history: history.versions,
            marker,
            ..subject
        })
    }

    fn files_read(&self, step: StepId, call: &Call) -> Answer<Vec<String>> {
        let before = self.index().step(step)?.map(|step| step.place);
        let filter = StepFilter {
            session: Some(call.session.clone()),
            before,
            limit: Some(STEPS_SEARCHED),
            ..StepFilter::default()
        };
        let subagent = |call: &Call| call.subagent.as_ref().map(|subagent| subagent.id.clone());
        let mut files = Vec::new();
        for record in self.index().steps(&filter)? {
            let step = self.objects().get(record)?;
            match self.objects().get(step.cause)?.call().filter(|earlier| subagent(earlier) == subagent(call)) {
                Some(earlier) if earlier.turn != call.turn => break,
                Some(_) if step.outcome == Some(Outcome::Succeeded) => {
                    files.extend(step.reads.iter().map(RepoPath::to_string))
                }
                _ => {}
            }
        }
        let mut seen = foldhash::HashSet::default();
        Ok(files.into_iter().rev().filter(|file| seen.insert(file.clone())).collect())
    }

    pub(super) fn line_index(&self, number: u32, count: usize) -> Answer<usize> {
        (number as usize).checked_sub(1).filter(|line| *line < count).ok_or_else(|| {
            let cure = if count == 0 { "the file is empty".into() } else { format!("give a line from 1 to {count}") };
            NotFound.because(format!("{} has no line {number}", self.path), cure)
        })
    }

    pub(super) fn blamed(&self, at: Option<&str>, needs_transcripts: bool) -> Answer<Blamed> {
        let (checkout, path) = (&self.checkout, &self.path);
        let (worktree, passed_over) = match at {
            Some(_) => (self.catch_up()?, None),
            None if needs_transcripts => (
                checkout.look(&Look::FileAndTranscripts(path.clone()))?,
                checkout.with_scanner(|scanner| scanner.passed_over(path))?,
            ),
            None => checkout.look_at(path)?,
        };
        let tree = self.tree_at(&worktree, at)?;
        let is_live = at.is_none();
        if let Some(reason) = passed_over {
            let cure = match () {
                () if reason.contains("repository") => "run `rgt init` in that repository",
                () if reason.contains("budget") => "ignore it, or raise file_budget_mb with `rgt config` to record it",
                () if reason.contains("MB") => "raise the limit with `rgt config set max_file_mb N` to record it",
                () => "regent records regular files that it can read; `rgt status` lists what it passes over",
            };
            return Err(NotRecorded.because(format!("{path} is not recorded: it is {reason}"), cure));
        }
        let file = match self.objects().node(tree, path)? {
            Some(Node::File(file)) => file,
            None if !is_live => {
                return Err(NotFound.because(
                    format!("{path} did not exist at that step"),
                    format!("{} lists the steps that changed it", self.log_command(path)),
                ));
            }
            _ => return Err(self.why_absent(path)),
        };
        let content = file.content.blob().map(|blob| self.objects().blob(blob)).transpose()?;
        match content {
            Some(content) if !lines::is_binary(&content) => {
                Ok(Blamed { labels: Labels::Recorded(file), content, git: worktree.git })
            }
            content => {
                let kind = if content.is_some() { "a binary file" } else { "too large to have been stored" };
                Err(NotRecorded.because(
                    format!("{path} is {kind}, so it has no lines"),
                    format!("{} lists the steps that changed it", self.log_command(path)),
                ))
            }
        }
    }

    /// The files as they were after a step, or else as they are.
    pub(super) fn tree_at(&self, worktree: &Worktree, at: Option<&str>) -> Answer<TreeId> {
        let Some(id) = at else { return Ok(worktree.tree) };
        self.find_step(id)?.tree.ok_or_else(|| {
            NotRecorded.because(
                format!("step {id} has no snapshot: it was imported, or is still running"),
                "name a step that regent recorded to its end",
            )
        })
    }

    pub fn why_absent(&self, absent: &RepoPath) -> Failure {
        let path = if absent.is_root() { ".".into() } else { absent.to_string() };
        let log = self.log_command(absent);
        match absent.under(&self.checkout.root).symlink_metadata() {
            Ok(found) if found.is_dir() => {
                NotRecorded.because(format!("{path} is a folder"), format!("name a file in it, or try {log}"))
            }
            Ok(_) => NotRecorded.because(
                format!("{path} is ignored, so it is not recorded"),
                "see .regentignore and `git check-ignore -v`; untracked dependency folders are left out too",
            ),
            Err(_) => NotFound
                .because(format!("there is no file {path}"), format!("if it was deleted, {log} finds a step for --at")),
        }
    }
}
