//! Recall from pulled records: which lines of a file are those that a teammate's steps wrote. It changes nothing.

use std::collections::hash_map::Entry;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::Project;
use super::recall::SLACK_MS;
use crate::attribution::lines;
use crate::attribution::published::{Edition, Sureness};
use crate::model::*;
use crate::store::Result;
use crate::workspace::git::{self, Reader};

/// Matches the files of one commit, or of a worktree that has it as its HEAD.
pub struct Finder<'a> {
    project: &'a Project,
    root: &'a Path,
    revision: Option<&'a str>,
    git: Reader,
    /// For each step seen in a label: none if it was not pulled, and else whether it is still on record.
    pulled: HashMap<StepId, Option<bool>>,
}

impl<'a> Finder<'a> {
    pub fn new(project: &'a Project, root: &'a Path, revision: Option<&'a str>) -> Self {
        Self { project, root, revision, git: Reader::new(root), pulled: HashMap::default() }
    }

    /// The lines to label anew. Only those that have no author, or a pulled one, can be among them.
    pub fn labels(&mut self, path: &RepoPath, content: &[u8], blame: &BlameMap) -> Result<Vec<(usize, Label)>> {
        if lines::is_binary(content) || self.project.index.last_version_before_pull()?.is_none() {
            return Ok(Vec::new());
        }
        let edition = Edition::new(content);
        let (claims, mut patches) = (self.claims(path, &edition)?, Vec::new());
        for (line, label) in blame.labels().take(edition.lines()).enumerate() {
            let otherwise = match label.origin {
                Origin::Baseline => Origin::Baseline,
                Origin::Agent(step, Evidence::Matched) => match self.standing(step)? {
                    Some(true) => label.origin,
                    Some(false) => Origin::Baseline,
                    None => continue,
                },
                _ => continue,
            };
            let origin = claims.get(&line).map_or(otherwise, |step| Origin::Agent(*step, Evidence::Matched));
            patches.extend((origin != label.origin).then_some((line, Label { origin, ..*label })));
        }
        Ok(patches)
    }

    fn standing(&mut self, step: StepId) -> Result<Option<bool>> {
        let Project { objects, index, .. } = self.project;
        Ok(*match self.pulled.entry(step) {
            Entry::Occupied(known) => known.into_mut(),
            // A record says more of a line than a note of git-ai's does.
            Entry::Vacant(slot) if Noted::is_cause(&objects.get(step)?) => slot.insert(Some(true)),
            Entry::Vacant(slot) if objects.get(step)?.worktree != WorktreeId::ELSEWHERE => slot.insert(None),
            Entry::Vacant(slot) => slot.insert(Some(index.step(step)?.is_some())),
        })
    }

    /// Of several steps, the surest gets a line, and then the latest. The order in which they came does not count.
    fn claims(&mut self, path: &RepoPath, edition: &Edition) -> Result<HashMap<usize, StepId>> {
        let Project { objects, index, .. } = self.project;
        let mut best: HashMap<usize, (Sureness, Time, crate::model::Hash)> = HashMap::default();
        for name in self.earlier_names(path, edition)?.iter().chain([path]) {
            for record in index.pulled_steps(name)? {
                let Step { cause, mut passages, .. } = objects.get(record)?;
                passages.retain(|passage| passage.path == *name);
                let found = Vec::from_iter(edition.compare(&passages).flat_map(|(_, likeness)| likeness.lines));
                let time = if found.is_empty() { continue } else { objects.get(cause)?.time };
                for (line, sureness) in found {
                    let claim = (sureness, time, cause.hash);
                    best.entry(line).and_modify(|best| *best = claim.max(*best)).or_insert(claim);
                }
            }
        }
        Ok(best.into_iter().map(|(line, (.., step))| (line, Id::new(step))).collect())
    }

    /// The paths that are gone, and whose published versions this file is much like. It must be newer than they are:
    /// a teammate's branch may hold a copy of an old file.
    fn earlier_names(&mut self, path: &RepoPath, edition: &Edition) -> Result<HashSet<RepoPath>> {
        let (Project { objects, index, .. }, mut names) = (self.project, HashSet::default());
        let Some(revision) = self.revision else { return Ok(names) };
        for record in index.pulled_steps_elsewhere(path, &edition.clues())? {
            let Step { cause, passages, .. } = objects.get(record)?;
            for (name, _) in edition.compare(&passages).filter(|(_, likeness)| likeness.is_close) {
                if names.contains(name) || self.git.version(revision, name).is_some() {
                    continue;
                }
                let cause = objects.get(cause)?;
                let head = cause.call().and_then(|call| call.head.as_deref());
                let since = cause.time.plus_ms(-SLACK_MS);
                if head.is_none_or(|head| self.git.version(head, path).is_none())
                    && !git::added_since(self.root, revision, since, Some(path)).is_empty()
                {
                    names.insert(name.clone());
                }
            }
        }
        Ok(names)
    }
}
