//! Finds the lines that git-ai's notes give to agents. A note names them by commit, file and number, which is just
//! what `git blame` says of each line, so nothing is guessed.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Patches;
use crate::attribution::lines;
use crate::model::*;
use crate::record::Project;
use crate::store::Result;
use crate::workspace::git;

/// Past so many commits, what has been read of them is let go.
const COMMITS_KEPT: usize = 2048;

/// What the notes say of one commit: for each file, stretches of lines in order, with their steps.
type Owners = HashMap<RepoPath, Vec<(Range<u32>, StepId)>>;

pub struct Notes<'a> {
    project: &'a Project,
    root: &'a Path,
    commits: Mutex<HashMap<String, Arc<Owners>>>,
}

fn owner(owners: &Owners, path: &RepoPath, line: u32) -> Origin {
    let stretches = owners.get(path).map_or(&[][..], Vec::as_slice);
    let found = stretches.get(stretches.partition_point(|(range, _)| range.end <= line));
    found
        .filter(|(range, _)| range.contains(&line))
        .map_or(Origin::Baseline, |(_, step)| Origin::Agent(*step, Evidence::Matched))
}

impl<'a> Notes<'a> {
    /// None if the project has no note on record.
    pub fn of(project: &'a Project, root: &'a Path) -> Result<Option<Self>> {
        Ok(project.index.has_notes()?.then(|| Self { project, root, commits: Mutex::default() }))
    }

    /// New labels for lines of `content`, which is the file at `commit` or was made from it. Only a line that has no
    /// author, or has it from a note, gets one.
    pub fn labels(&self, commit: &str, path: &RepoPath, content: &[u8], blame: &BlameMap) -> Result<Patches> {
        let labels = blame.table(if lines::is_binary(content) { 0 } else { lines::count(content) });
        let open = self.open(&labels)?;
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let file = git::blame_past_reformats(self.root, commit, path);
        let owners = self.owners(&Vec::from_iter(file.commits.iter().map(|commit| commit.id.as_str())))?;
        let fates = lines::carry(&file.content, content).fates;
        let relabel = |line: usize| {
            let committed = fates[line].source()?;
            let (name, number) = *file.sources.get(committed)?;
            let origin = owner(&owners[file.lines[committed]], &file.names[name], number);
            (origin != labels[line].origin).then_some((line, Label { origin, ..*labels[line] }))
        };
        Ok(open.into_iter().filter_map(relabel).collect())
    }

    /// The same for the lines that `commit` itself added, of which git need not be asked.
    pub fn own_labels(&self, commit: &str, path: &RepoPath, content: &[u8], blame: &BlameMap) -> Result<Patches> {
        let (labels, owners) = (blame.table(lines::count(content)), self.owners(&[commit])?);
        let relabel = |line: usize| (line, Label { origin: owner(&owners[0], path, line as u32), ..*labels[line] });
        Ok(self.open(&labels)?.into_iter().map(relabel).collect())
    }

    /// The positions of the labels that a note may change.
    fn open(&self, labels: &[&Label]) -> Result<Vec<usize>> {
        let (mut open, mut end) = (Vec::new(), 0);
        for run in labels.chunk_by(|a, b| a.origin == b.origin) {
            end += run.len();
            let is_open = match run[0].origin {
                Origin::Agent(step, Evidence::Matched) => Noted::is_cause(&self.project.objects.get(step)?),
                origin => origin == Origin::Baseline,
            };
            open.extend((end - run.len()..end).filter(|_| is_open));
        }
        Ok(open)
    }

    fn owners(&self, commits: &[&str]) -> Result<Vec<Arc<Owners>>> {
        let mut known = self.commits.lock();
        if known.len() > COMMITS_KEPT {
            known.clear();
        }
        let unread = Vec::from_iter(commits.iter().copied().filter(|commit| !known.contains_key(*commit)));
        let mut read: HashMap<String, Owners> = unread.iter().map(|id| (id.to_string(), Owners::default())).collect();
        for record in self.project.index.steps_noted_in(&unread)? {
            let Step { cause, noted: Some(noted), .. } = self.project.objects.get(record)? else { continue };
            let Some(owners) = read.get_mut(&noted.commit) else { continue };
            for (path, ranges) in noted.files {
                owners.entry(path).or_default().extend(ranges.into_iter().map(|range| (range, cause)));
            }
        }
        for (commit, mut owners) in read {
            owners.values_mut().for_each(|stretches| stretches.sort_by_key(|(range, _)| range.start));
            known.insert(commit, Arc::new(owners));
        }
        Ok(commits.iter().map(|commit| known[*commit].clone()).collect())
    }
}
