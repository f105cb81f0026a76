//! Finds the lines that git-ai's notes give to agents. A note names them by commit, file and number, which is just
//! what `git blame` says of each line, so nothing is guessed.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::{Patches, SLACK_MS};
use crate::attribution::labels::stretches;
use crate::attribution::lines::{self, Fate};
use crate::model::*;
use crate::record::Project;
use crate::store::{Result, StepFilter};
use crate::workspace::git::{self, Reader};

/// Past so many commits, what has been read of them is let go.
const COMMITS_KEPT: usize = 2048;
/// Each is an argument of git's.
const MAX_RANGES: usize = 1000;

/// What the notes say of one commit: for each file, stretches of lines in order, with their steps.
type Owners = HashMap<RepoPath, Vec<(Range<u32>, StepId)>>;

pub struct Notes<'a> {
    project: &'a Project,
    root: &'a Path,
    commits: Mutex<HashMap<String, Arc<Owners>>>,
}

fn owner(owners: &Owners, path: &RepoPath, line: u32) -> Origin {
    let owned = owners.get(path).map_or(&[][..], Vec::as_slice);
    let found = owned.get(owned.partition_point(|(range, _)| range.end <= line));
    found
        .filter(|(range, _)| range.contains(&line))
        .map_or(Origin::Baseline, |(_, step)| Origin::Agent(*step, Evidence::Matched))
}

/// None if that changes nothing. A line that no note names stays `outside`.
fn relabel(line: usize, label: &Label, origin: Origin) -> Option<(usize, Label)> {
    let stays = origin == label.origin || origin == Origin::Baseline && matches!(label.origin, Origin::Outside(_));
    (!stays).then_some((line, Label { origin, ..*label }))
}

impl<'a> Notes<'a> {
    /// None if the project has no note on record.
    pub fn of(project: &'a Project, root: &'a Path) -> Result<Option<Self>> {
        Ok(project.index.has_notes()?.then(|| Self { project, root, commits: Mutex::default() }))
    }

    /// New labels for the wanted lines of `content`, which is the file at `commit` or was made from it. Only a line
    /// that no call accounts for, or that has its author from a note, gets one.
    pub fn labels(
        &self,
        git: &mut Reader,
        commit: &str,
        (path, content): (&RepoPath, &[u8]),
        blame: &BlameMap,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Patches> {
        let labels = blame.table(if lines::is_binary(content) { 0 } else { lines::count(content) });
        let mut open = self.open(&labels)?;
        open.retain(|line| is_wanted(*line));
        let Some(committed) = (!open.is_empty()).then(|| git.file(commit, path)).flatten() else {
            return Ok(Vec::new());
        };
        let fates = lines::carry(&committed, content).fates;
        let sources: HashSet<usize> = open.iter().filter_map(|line| fates[*line].source()).collect();
        let mut ranges = stretches((0..lines::count(&committed)).map(|line| sources.contains(&line)));
        match &ranges[..] {
            [] => return Ok(Vec::new()),
            [first, .., last] if ranges.len() > MAX_RANGES => {
                ranges = Vec::from_iter(std::iter::once(first.start..last.end))
            }
            _ => {}
        }
        let file = git::blame_lines(self.root, commit, path, &ranges);
        let asked = Vec::from_iter(ranges.into_iter().flatten());
        let owners = self.owners(&Vec::from_iter(file.commits.iter().map(|commit| commit.id.as_str())))?;
        let (mut patches, mut retyped) = (Vec::new(), HashMap::default());
        for line in open {
            let at = fates[line].source().and_then(|source| asked.binary_search(&(source as u32)).ok());
            let Some((at, (name, number))) = at.and_then(|at| Some((at, *file.sources.get(at)?))) else { continue };
            let commit = file.lines[at];
            let Some(patch) = relabel(line, labels[line], owner(&owners[commit], &file.names[name], number)) else {
                continue;
            };
            let is_retyped = match labels[line].origin {
                Origin::Outside(step) if let Some(known) = retyped.get(&(step, commit)) => *known,
                Origin::Outside(step) => self
                    .follows_a_change(step, path, &file.commits[commit].id)
                    .inspect(|found| _ = retyped.insert((step, commit), *found))?,
                _ => false,
            };
            patches.extend((!is_retyped).then_some(patch));
        }
        Ok(patches)
    }

    /// Whether regent saw the file change between a commit and this step, which then did not write what was committed.
    fn follows_a_change(&self, step: StepId, path: &RepoPath, commit: &str) -> Result<bool> {
        let committed = git::commit(self.root, commit).map(|commit| commit.age.committed).unwrap_or_default();
        let cause = self.project.objects.get(step)?;
        let (since, until) = (Some(committed.plus_ms(SLACK_MS)), Some(Time(cause.time.0 - 1)));
        let (path, changed_in) = (Some(path.clone()), Some(cause.worktree));
        let filter = StepFilter { path, since, until, changed_in, limit: Some(1), ..StepFilter::default() };
        Ok(!self.project.index.steps(&filter)?.is_empty())
    }

    /// The same for a version that takes the place of one whose labels are up to date. The lines that they share keep
    /// those, so git is asked only about the others.
    pub fn labels_after(
        &self,
        git: &mut Reader,
        commit: &str,
        (path, content): (&RepoPath, &[u8]),
        blame: &BlameMap,
        (old, old_blame): (&[u8], &BlameMap),
    ) -> Result<Patches> {
        let (labels, old_labels) = (blame.table(lines::count(content)), old_blame.table(lines::count(old)));
        let (fates, was_open) = (lines::carry(old, content).fates, self.open(&old_labels)?);
        let kept = |line: usize| match fates[line] {
            Fate::Same(source) if was_open.binary_search(&source).is_ok() => {
                Some(old_labels[source].origin).filter(|origin| !matches!(origin, Origin::Outside(_)))
            }
            _ => None,
        };
        let mut patches = self.labels(git, commit, (path, content), blame, |line| kept(line).is_none())?;
        for line in self.open(&labels)? {
            patches.extend(kept(line).and_then(|origin| relabel(line, labels[line], origin)));
        }
        Ok(patches)
    }

    /// The same for the lines that `commit` itself added, of which git need not be asked.
    pub fn own_labels(&self, commit: &str, path: &RepoPath, content: &[u8], blame: &BlameMap) -> Result<Patches> {
        let (labels, owners) = (blame.table(lines::count(content)), self.owners(&[commit])?);
        let patch = |line: usize| relabel(line, labels[line], owner(&owners[0], path, line as u32));
        Ok(self.open(&labels)?.into_iter().filter_map(patch).collect())
    }

    /// The positions of the labels that a note may change.
    fn open(&self, labels: &[&Label]) -> Result<Vec<usize>> {
        let (mut open, mut end) = (Vec::new(), 0);
        for run in labels.chunk_by(|a, b| a.origin == b.origin) {
            end += run.len();
            let is_open = match run[0].origin {
                Origin::Agent(step, Evidence::Matched) => Noted::is_cause(&self.project.objects.get(step)?),
                // An agent that has git-ai's hooks and not regent's looks like a person here.
                origin => matches!(origin, Origin::Baseline | Origin::Outside(_)),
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
            owners.values_mut().for_each(|owned| owned.sort_by_key(|(range, _)| range.start));
            known.insert(commit, Arc::new(owners));
        }
        Ok(commits.iter().map(|commit| known[*commit].clone()).collect())
    }
}
