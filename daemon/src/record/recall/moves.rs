//! Tells lines that were moved here from another file from those that are only like that file's, as headers are.

use std::cell::OnceCell;
use std::path::Path;

use foldhash::HashSet;

use crate::attribution::lines;
use crate::attribution::recall::{is_mostly_among, is_renamed, lost};
use crate::model::*;
use crate::record::Project;
use crate::store::{Result, StoredVersion};
use crate::workspace::git::{self, Reader};

/// How long before a line was recorded a commit that moved it may seem to have been made.
const LEAD_MS: i64 = 24 * 3_600_000;

/// The commits from which some content comes.
pub struct Scene<'a> {
    pub root: &'a Path,
    /// The one that is asked about, or checked out.
    pub head: &'a str,
    /// Others that took part.
    pub others: Vec<&'a str>,
    /// When `head` was committed, once that has been asked.
    pub time: &'a OnceCell<Option<Time>>,
}

impl Scene<'_> {
    pub fn is_before(&self, time: Time) -> bool {
        let committed = self.time.get_or_init(|| git::commit(self.root, self.head).map(|head| head.age.committed));
        committed.is_some_and(|committed| committed < time)
    }
}

/// Judges the lines of one file.
pub struct Moves<'a> {
    project: &'a Project,
    scene: &'a Scene<'a>,
    path: &'a RepoPath,
    content: &'a [u8],
    /// The commits that changed the file since `since`, each with the lines that it brought.
    brought: Vec<(String, HashSet<u64>)>,
    since: Option<Time>,
}

impl<'a> Moves<'a> {
    pub fn new(project: &'a Project, scene: &'a Scene<'a>, path: &'a RepoPath, content: &'a [u8]) -> Self {
        Self { project, scene, path, content, brought: Vec::new(), since: None }
    }

    /// Those of these runs of lines that came from the version's file. The oldest of them was `written` then.
    pub fn among<'r>(
        &mut self,
        git: &mut Reader,
        version: &StoredVersion,
        mut runs: Vec<&'r [usize]>,
        written: Time,
    ) -> Result<Vec<&'r [usize]>> {
        let Some(source) = self.name(version)? else { return Ok(Vec::new()) };
        let now = git.file(self.scene.head, &source);
        if now.is_none() && self.is_heir(version, &source)? {
            return Ok(runs);
        }
        let text = lines::split(self.content);
        let is_among = |run: &[usize], all: &HashSet<u64>| is_mostly_among(run.iter().map(|line| text[*line]), all);
        // Most are still where they were written, which is seen without a look at the history.
        let gone = lost(&self.project.objects.blob(version.blob)?, &now.unwrap_or_default());
        runs.retain(|run| is_among(run, &gone));
        if runs.is_empty() {
            return Ok(runs);
        }
        self.read_back_to(git, written.plus_ms(-LEAD_MS));
        let mut moved = Vec::new();
        for (commit, brought) in &self.brought {
            if runs.iter().any(|run| is_among(run, brought)) {
                let [before, after] = around(git, commit, &source);
                let both = lost(&before, &after).intersection(brought).copied().collect();
                moved.extend(runs.extract_if(.., |run| is_among(run, &both)));
            }
        }
        Ok(moved)
    }

    /// The index knows a version's path only by its hash.
    fn name(&self, version: &StoredVersion) -> Result<Option<RepoPath>> {
        for record in self.project.index.last_steps_in(version)? {
            let Step { changes, passages, .. } = self.project.objects.get(record)?;
            let changed = changes.into_iter().flat_map(|change| change.from.into_iter().chain([change.path]));
            let mut paths = changed.chain(passages.into_iter().map(|passage| passage.path));
            if let Some(path) = paths.find(|path| version.is_of(path)) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Whether this is that file under another name. After a squash or a rebase, no commit shows it.
    fn is_heir(&self, version: &StoredVersion, source: &RepoPath) -> Result<bool> {
        let Project { objects, index, .. } = self.project;
        for version in index.recent_versions(source)?.iter().take(1).chain([version]) {
            if is_renamed(&objects.blob(version.blob)?, self.content) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_back_to(&mut self, git: &mut Reader, since: Time) {
        if self.since.is_some_and(|known| known <= since) {
            return;
        }
        self.since = Some(since);
        let tips = [&[self.scene.head][..], &self.scene.others[..]].concat();
        for commit in git::changing(self.scene.root, &tips, since, self.path) {
            if self.brought.iter().all(|(known, _)| *known != commit) {
                let [before, after] = around(git, &commit, self.path);
                self.brought.push((commit, lost(&after, &before)));
            }
        }
    }
}

/// A file before and after a commit. It is empty where there is none.
fn around(git: &mut Reader, commit: &str, path: &RepoPath) -> [Vec<u8>; 2] {
    [&*format!("{commit}^"), commit].map(|revision| git.file(revision, path).unwrap_or_default())
}
