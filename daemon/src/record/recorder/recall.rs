//! Recall: decides what came through git, and gives those lines the origins that they had before.

use foldhash::HashMap;

use super::revise::Subject;
use super::{Recorder, Round};
use crate::attribution::arrival::{Activity, Committed};
use crate::attribution::lines::{self, Carry, Fate};
use crate::attribution::recall::{held_by, recognise};
use crate::model::*;
use crate::store::{Result, StoredVersion};
use crate::workspace::git::{Repository, Sources};

/// The most recorded versions that one file is compared with.
const MAX_VERSIONS: usize = 64;

/// What git did between two barriers.
pub struct Git {
    sources: Sources,
    before: GitState,
    after: GitState,
    /// A call ran a git command that changes files.
    by_call: bool,
}

impl Git {
    pub fn open(recorder: &Recorder, round: &Round, before: &GitState, suspects: &[usize]) -> Option<Self> {
        let scripts = suspects.iter().filter_map(|at| recorder.calls[*at].intent.script());
        let named: Vec<String> = scripts.flat_map(|script| &script.git).flat_map(|git| git.revisions.clone()).collect();
        let pinned: Vec<String> = suspects.iter().flat_map(|at| recorder.calls[*at].pinned.clone()).collect();
        let after = round.worktree.git.clone();
        let sources = Sources::between(&Repository::open(round.root)?, before, &after, &named, &pinned);
        Some(Self { sources, before: before.clone(), after, by_call: recorder.runs_git(suspects) })
    }

    /// Whether git did more than stage and commit.
    pub fn has_acted(&self) -> bool {
        let (before, after) = (&self.before, &self.after);
        self.by_call
            || self.sources.has_switched
            || (before.merged, &before.stashes, &before.incoming) != (after.merged, &after.stashes, &after.incoming)
    }

    /// If the change came through git: the lines of `new` that did not. `unexplained` is as in [`Activity`].
    /// `recorded` gives those of some lines that were written before, in any file.
    pub fn arrival(
        &mut self,
        subject: &Subject,
        new: &[u8],
        carry: &Carry,
        unexplained: bool,
        recorded: impl FnOnce(&[usize]) -> Result<Vec<usize>>,
    ) -> Result<Option<Vec<usize>>> {
        let has_acted = self.has_acted();
        let Sources { revisions, plain, reader, .. } = &mut self.sources;
        if subject.after.is_none() {
            let still_committed =
                self.after.head.as_ref().is_some_and(|head| reader.file(head, &subject.path).is_some());
            return Ok((has_acted && !still_committed).then(Vec::new));
        }
        let file = |commit: &str| match reader.file(commit, &subject.path) {
            Some(content) => Some(Committed { content, renamed: false }),
            None => Some(Committed { content: reader.file(commit, subject.from.as_ref()?)?, renamed: true }),
        };
        Activity { revisions, plain, has_acted, unexplained }.foreign_lines(new, carry, file, recorded)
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

    /// Labels for those of the new lines that were recorded before. Where versions disagree, the one that shares
    /// the longest stretch around the line wins, and then the latest.
    pub(super) fn recall(
        &self,
        mut git: Option<&mut Git>,
        path: &RepoPath,
        content: &[u8],
        carry: &Carry,
    ) -> Result<Vec<(usize, Label)>> {
        let text = lines::split(content);
        let wanted = |line: &usize| carry.fates[*line] == Fate::New;
        if !(0..text.len()).any(|line| wanted(&line)) {
            return Ok(Vec::new());
        }
        let distinctive: Vec<usize> =
            (0..text.len()).filter(|line| wanted(line) && !lines::is_trivial(text[*line])).collect();
        let prints: Vec<u64> = distinctive.iter().map(|line| lines::fingerprint(text[*line])).collect();
        let recent = self.project.index.recent_versions(path)?.into_iter().map(|version| (version, Vec::new()));
        let mut found: HashMap<usize, ((usize, i64), Label)> = HashMap::default();
        // For each commit, the lines that it holds; and for each step, the commit that it started from.
        let mut committed: HashMap<String, Vec<bool>> = HashMap::default();
        let mut heads: HashMap<StepId, Option<String>> = HashMap::default();
        let mut tried = Vec::new();
        for (version, hits) in recent.chain(self.project.index.versions_with(path, &prints)?) {
            let StoredVersion { number, same_path, blob, blame: Some(blame) } = version else { continue };
            let is_spent = !hits.is_empty() && hits.iter().all(|hit| found.contains_key(&distinctive[*hit]));
            if is_spent || tried.contains(&number) || tried.len() == MAX_VERSIONS {
                continue;
            }
            tried.push(number);
            let (recorded, blame) = (self.objects.blob(blob)?, self.objects.get(blame)?);
            let table = blame.table(lines::count(&recorded));
            for run in recognise(&recorded, content, same_path) {
                for (line, label) in run.lines.zip(&table[run.source..]).filter(|(line, _)| wanted(line)) {
                    let rank = (run.weight, number);
                    if label.origin == Origin::Baseline || found.get(&line).is_some_and(|(best, _)| *best > rank) {
                        continue;
                    }
                    // A line that was committed before a call started is not that call's, whatever it wrote again.
                    if let (Origin::Agent(step, _), Some(git)) = (label.origin, &mut git) {
                        if let std::collections::hash_map::Entry::Vacant(slot) = heads.entry(step) {
                            slot.insert(self.objects.get(step)?.call().and_then(|call| call.head.clone()));
                        }
                        let held = heads[&step].as_ref().map(|head| {
                            let mut version = || git.sources.reader.file(head, path).unwrap_or_default();
                            committed.entry(head.clone()).or_insert_with(|| held_by(&version(), content))[line]
                        });
                        if held == Some(true) && !lines::is_trivial(text[line]) {
                            continue;
                        }
                    }
                    found.insert(line, (rank, **label));
                }
            }
        }
        Ok(found.into_iter().map(|(line, (_, label))| (line, label)).collect())
    }
}
