//! Recall: decides what came through git, and gives those lines the origins that they had before.

use std::cell::OnceCell;
use std::path::Path;

use super::revise::Subject;
use super::{Recorder, Round};
use crate::attribution::Intent;
use crate::attribution::arrival::{Activity, Committed, Rank};
use crate::attribution::lines::{self, Carry, Fate};
use crate::attribution::shell::Shown;
use crate::model::*;
use crate::record::recall::{Patches, Scene, versions};
use crate::store::Result;
use crate::workspace::git::{Repository, Sources};

/// Stands among the revisions for a [`Printed`] file.
const PRINTED: &str = "";

/// The committed file that a call has printed into the one that is being judged.
pub struct Printed {
    pub path: RepoPath,
    content: Vec<u8>,
}

/// What git did between two barriers.
pub struct Git {
    sources: Sources,
    before: GitState,
    after: GitState,
    /// A call ran a git command that changes files.
    by_call: bool,
    /// What calls print into files, and whether nothing else in the call writes there.
    shown: Vec<(Shown, bool)>,
    /// When the new HEAD was committed.
    time: OnceCell<Option<Time>>,
}

impl Git {
    pub fn open(recorder: &Recorder, round: &Round, before: &GitState, suspects: &[usize]) -> Option<Self> {
        let scripts = suspects.iter().filter_map(|at| recorder.calls[*at].intent.script());
        let shown = scripts.clone().flat_map(|script| {
            let shown = script.git.iter().filter_map(|git| git.shown.as_ref());
            shown.map(move |shown| (shown.clone(), script.writes_once(&shown.into)))
        });
        let named: Vec<String> = scripts.flat_map(|script| &script.git).flat_map(|git| git.revisions.clone()).collect();
        let pinned: Vec<String> = suspects.iter().flat_map(|at| recorder.calls[*at].pinned.clone()).collect();
        let after = round.worktree.git.clone();
        let mut sources = Sources::between(&Repository::open(round.root)?, before, &after, &named, &pinned);
        let runners = suspects.iter().filter(|at| recorder.runs_git(&[**at]));
        let at_start: Vec<_> = runners.filter_map(|at| recorder.calls[*at].stashes.as_ref()).collect();
        let is_new = |stash: &&String| at_start.iter().any(|known| !known.contains(*stash));
        sources.note_recent(before.stashes.iter().filter(is_new), &after.incoming);
        Some(Self {
            sources,
            before: before.clone(),
            after,
            by_call: recorder.runs_git(suspects),
            shown: shown.collect(),
            time: OnceCell::new(),
        })
    }

    /// Whether git did more than stage and commit.
    pub fn has_acted(&self) -> bool {
        let (before, after) = (&self.before, &self.after);
        self.by_call
            || self.sources.has_switched
            || (before.merged, &before.stashes, &before.incoming) != (after.merged, &after.stashes, &after.incoming)
    }

    /// What `git show` has put into the file at `path`, which now holds `new`.
    pub fn printed(&mut self, root: &Path, path: &RepoPath, new: &[u8]) -> Option<Printed> {
        let (into, reader) = (path.under(root), &mut self.sources.reader);
        self.shown.iter().rev().filter(|(shown, _)| shown.into == into).find_map(|(shown, is_alone)| {
            let path = RepoPath::within(root, &root.join(&shown.path))?;
            // The revision may be unknown, or mean another commit by now.
            let content = match *is_alone && reader.has_blob(new) {
                true => new.to_vec(),
                false => reader.file(shown.revision.as_ref()?, &path)?,
            };
            Some(Printed { path, content })
        })
    }

    /// Whether a commit that took part accounts for the file's being gone.
    fn has_removed(&mut self, path: &RepoPath) -> bool {
        let Sources { revisions, reader, .. } = &mut self.sources;
        let mut holds = |commit: &str| reader.file(commit, path).is_some();
        // A stash leaves its deletions unstaged. A pick or a squash takes the file out of the index, which is `:0`.
        !self.after.head.as_deref().is_some_and(&mut holds)
            || self.before.stashes.iter().any(|stash| !holds(stash) && holds(&format!("{stash}^")))
            || !holds(":0") && revisions.iter().any(|(id, rank)| *rank != Rank::Nearby && !holds(id))
    }

    /// If the change came through git: the lines of `new` that did not. `unexplained` and `writer` are as in
    /// [`Activity`].
    /// `recorded` gives those of some lines that were written before, in any file.
    pub fn arrival(
        &mut self,
        (subject, printed): (&Subject, Option<&Printed>),
        new: &[u8],
        carry: &Carry,
        (unexplained, writer): (bool, Option<&Intent>),
        recorded: impl Fn(&[usize]) -> Result<Vec<usize>>,
    ) -> Result<Option<Vec<usize>>> {
        let has_acted = self.has_acted();
        if subject.after.is_none() {
            return Ok((has_acted && self.has_removed(&subject.path)).then(Vec::new));
        }
        let Sources { revisions, plain, recent, reader, .. } = &mut self.sources;
        let first = printed.map(|_| (PRINTED.to_owned(), Rank::Earlier));
        let revisions = &Vec::from_iter(first.into_iter().chain(revisions.iter().cloned()));
        let file = |commit: &str| {
            let content = match commit {
                PRINTED => printed.map(|printed| printed.content.clone()),
                _ => reader.file(commit, &subject.path),
            };
            match content {
                Some(content) => Some(Committed { content, renamed: false }),
                None => Some(Committed { content: reader.file(commit, subject.from.as_ref()?)?, renamed: true }),
            }
        };
        Activity { revisions, plain, recent, has_acted, unexplained, writer }.foreign_lines(new, carry, file, recorded)
    }
}

impl Recorder {
    pub(super) fn runs_git(&self, suspects: &[usize]) -> bool {
        suspects.iter().any(|at| self.calls[*at].intent.script().is_some_and(|script| !script.git.is_empty()))
    }

    /// Those of these lines that were written before, in any file. Sorted.
    pub(super) fn recorded_lines(&self, path: &RepoPath, content: &[u8], wanted: &[usize]) -> Result<Vec<usize>> {
        let text = lines::split(content);
        let prints: Vec<u64> = wanted.iter().map(|line| lines::fingerprint(text[*line])).collect();
        let hits = self.project.index.versions_with(path, &prints)?.into_iter().flat_map(|(_, hits)| hits);
        Ok(hits.map(|hit| wanted[hit]).collect::<std::collections::BTreeSet<_>>().into_iter().collect())
    }

    /// Labels for those of the new lines that were recorded before.
    pub(super) fn recall(
        &self,
        (git, root): (Option<&mut Git>, &Path),
        path: &RepoPath,
        content: &[u8],
        carry: &Carry,
    ) -> Result<Patches> {
        let Some(Git { sources, after, time, .. }) = git.filter(|_| carry.fates.contains(&Fate::New)) else {
            return Ok(Vec::new());
        };
        let others = sources.revisions.iter().filter(|(_, rank)| *rank != Rank::Nearby).map(|(id, _)| &**id);
        let scene = Scene { root, head: after.head.as_deref().unwrap_or("HEAD"), others: others.collect(), time };
        let wanted = |line: usize| carry.fates[line] == Fate::New;
        let candidates = versions::candidates(&self.project, path, content, wanted)?;
        let git = (&mut sources.reader, &scene);
        versions::recall(&self.project, git, (path, content), candidates, |line, _| Ok(wanted(line)))
    }
}
