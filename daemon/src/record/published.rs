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

/// What pulled steps say of the lines of one file.
#[derive(Default)]
struct Claims {
    made: HashMap<usize, Vec<(Sureness, Time, crate::model::Hash)>>,
    disowned: HashSet<(usize, StepId)>,
}

impl Claims {
    /// None if no step claims the line. Of several, it goes to the only one that was published with this very version,
    /// or else to none. Steps of one time are one call, which has come both in a bundle and with a pull.
    fn origin(&self, line: usize) -> Option<Origin> {
        let claims = self.made.get(&line)?;
        let &((is_exact, _), time, step) = claims.iter().max()?;
        let has_rival = claims.iter().any(|(sureness, other, _)| sureness.0 == is_exact && *other != time);
        Some(if has_rival { Origin::Baseline } else { Origin::Agent(Id::new(step), Evidence::Matched) })
    }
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
                    Some(true) if !claims.disowned.contains(&(line, step)) => label.origin,
                    Some(_) => Origin::Baseline,
                    None => continue,
                },
                _ => continue,
            };
            let origin = claims.origin(line).unwrap_or(otherwise);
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

    /// The order in which records came does not count.
    fn claims(&mut self, path: &RepoPath, edition: &Edition) -> Result<Claims> {
        let (Project { objects, index, .. }, mut names) = (self.project, self.earlier_names(path, edition)?);
        names.insert(path.clone());
        let (mut records, mut claims) = (HashSet::default(), Claims::default());
        for name in &names {
            records.extend(index.pulled_steps(name)?);
        }
        for record in records {
            let Step { cause, passages, .. } = objects.get(record)?;
            let finding = edition.find(&passages, |name| names.contains(name));
            let time = if finding.is_empty() { continue } else { objects.get(cause)?.time };
            for (line, sureness) in finding {
                match sureness {
                    Some(sureness) => claims.made.entry(line).or_default().push((sureness, time, cause.hash)),
                    None => drop(claims.disowned.insert((line, cause))),
                }
            }
        }
        Ok(claims)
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
