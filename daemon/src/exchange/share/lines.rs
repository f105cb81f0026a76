//! Which steps own lines in published commits, and the passages by which others will find those lines.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use regent_protocol::FailureKind::Refused;

use super::Answer;
use super::record::{self, Record};
use super::texts::Teller;
use crate::attribution::lines;
use crate::attribution::published::Edition;
use crate::model::*;
use crate::record::recall::{Labelled, Recall};
use crate::store::{Result, StepFilter};
use crate::workspace::git::{self, Commit, FileDiff, Reader};

/// So many of the latest commits are looked at whatever their dates, and those of a day before the first session.
const LATEST_COMMITS: &str = "--max-count=100";
const DAY_MS: i64 = 86_400_000;
const BATCH: usize = 64;
/// So many of a file's steps are checked for lines that would be taken for theirs.
const LATEST_STEPS: u32 = 1_000;

/// Each step's lines in one version of a file, from 0 and in order.
type Owners = BTreeMap<crate::model::Hash, Vec<usize>>;

fn owners(labels: impl IntoIterator<Item = (usize, Label)>) -> Owners {
    let mut owners = Owners::new();
    for (line, label) in labels {
        if let Origin::Agent(step, _) = label.origin {
            owners.entry(step.hash).or_default().push(line);
        }
    }
    owners
}

/// Records that gain steps and passages.
pub trait Shelf {
    /// None if the session is not to be shared. Without `make`, also if it has no record yet.
    fn record(&mut self, session: &SessionId, make: bool) -> Option<&mut Record>;
}

/// One version of a file.
pub struct Sheet<'a> {
    path: &'a RepoPath,
    edition: Edition,
    secrets: HashSet<usize>,
}

impl<'a> Sheet<'a> {
    pub fn new(teller: &Teller, path: &'a RepoPath, content: &[u8]) -> Self {
        let masked = teller.masker.file(content);
        let pairs = lines::split(content).into_iter().zip(lines::split(&masked)).enumerate();
        let secrets = pairs.filter(|(_, (line, masked))| line != masked).map(|(line, _)| line).collect();
        Self { path, edition: Edition::new(content), secrets }
    }

    /// The lines of each step that has any, and none for the rest of `steps`.
    pub fn owners<'s>(
        &self,
        blame: &BlameMap,
        steps: impl IntoIterator<Item = &'s StepId>,
    ) -> Vec<(StepId, Vec<usize>)> {
        let mut all = Owners::from_iter(steps.into_iter().map(|step| (step.hash, Vec::new())));
        all.extend(owners(blame.labels().copied().take(self.edition.lines()).enumerate()));
        all.into_iter().map(|(hash, own)| (Id::new(hash), own)).collect()
    }

    /// Adds passages for those of a step's lines that a teammate would not find by the ones that it has. `own` may be
    /// only some of them.
    fn cover(&self, step: &mut record::Step, own: &[usize], is_its_file: bool) {
        let found = self.found(step);
        self.retell(step, &found, found.iter().chain(own).copied().collect(), is_its_file);
    }

    /// The same where `own` are all of them: it is also told which other lines a teammate would take for the step's.
    pub fn correct(&self, step: &mut record::Step, own: &[usize], is_its_file: bool) {
        self.retell(step, &self.found(step), own.iter().copied().collect(), is_its_file);
    }

    fn found(&self, step: &record::Step) -> BTreeSet<usize> {
        let finding = self.edition.find(&step.passages, |path| path == self.path);
        finding.into_iter().filter_map(|(line, sureness)| sureness.map(|_| line)).collect()
    }

    /// A step's lines count as written where they are first told of, and once more in each other file that it changed.
    fn retell(&self, step: &mut record::Step, found: &BTreeSet<usize>, own: BTreeSet<usize>, is_its_file: bool) {
        // The hash of the whole version would confirm a guess at a value.
        if self.path.holds_secrets() {
            return;
        }
        let misjudged = own.symmetric_difference(found).copied().filter(|line| *line < self.edition.lines());
        let passages =
            self.edition.passages(self.path, &Vec::from_iter(misjudged), &own, |at| self.secrets.contains(&at));
        let is_first = step.passages.iter().all(|passage| is_its_file && passage.path != *self.path);
        let writing = if is_first { Writing::Edit } else { Writing::Retelling };
        step.passages.extend(passages.into_iter().map(|passage| Passage { writing, ..passage }));
    }
}

/// Whether the step itself changed the file, and did not only have its lines carried there.
fn is_file_of(step: &Step, path: &RepoPath) -> bool {
    step.changes.iter().any(|change| change.path == *path) || step.passages.iter().any(|passage| passage.path == *path)
}

/// The commits that `tips` reach and `seen` do not, oldest first, as far back as a step of `since` may have lines.
pub fn commits(teller: &Teller, tips: &[String], seen: &[String], since: Time) -> Answer<Vec<String>> {
    let since = git::max_age(since.plus_ms(-DAY_MS));
    let new = Vec::from_iter(tips.iter().filter(|tip| !seen.contains(tip)).map(String::as_str));
    if new.is_empty() {
        return Ok(Vec::new());
    }
    let range = Vec::from_iter(new.into_iter().chain(["--not"]).chain(seen.iter().map(String::as_str)));
    let list = |limit: &str| {
        git::commits(&teller.query.checkout().root, &[&["--ignore-missing", limit], &range[..]].concat())
            .ok_or_else(|| Refused.because("git cannot list the published commits", "see what `git fsck` says"))
    };
    Ok(std::cmp::max_by_key(list(&since)?, list(LATEST_COMMITS)?, Vec::len))
}

/// Puts on the shelf each step that added lines to one of these commits. Returns how many of them git cannot compare:
/// a partial clone lacks the files of commits that it never had checked out.
pub fn gather(teller: &Teller, worktree: &Worktree, commits: &[String], shelf: &mut impl Shelf) -> Answer<u64> {
    let checkout = teller.query.checkout();
    let (git, (calls, last)) = (Reader::new(&checkout.root), Default::default());
    let mut gatherer = Gatherer { teller, shelf, git, calls, last };
    let (recall, mut unreadable) = (Recall::of(checkout, worktree)?, 0);
    let mut waiting = Vec::from_iter(commits.chunks(BATCH).rev());
    while let Some(batch) = waiting.pop() {
        let visit = |commit: Commit, files: Vec<Labelled>| {
            files.iter().for_each(|file| gatherer.follow(&commit, &file.diff));
            Ok(files.iter().try_for_each(|file| gatherer.file(file))?)
        };
        match recall.each_commit(batch, visit) {
            Err(failure) if failure.kind == Refused && batch.len() > 1 => waiting.extend(batch.chunks(1).rev()),
            Err(failure) if failure.kind == Refused => unreadable += 1,
            result => result?,
        }
    }
    let newest = commits.last().filter(|_| unreadable > 0).and_then(|id| git::commit(&checkout.root, id));
    gatherer.correct(&recall, worktree, newest)?;
    Ok(unreadable)
}

struct Gatherer<'a, S> {
    teller: &'a Teller<'a>,
    shelf: &'a mut S,
    git: Reader,
    /// The session of each step met so far. None for one that is not the user's to share.
    calls: HashMap<StepId, Option<SessionId>>,
    /// For each file, the versions that no later commit has replaced: git's id for each, and its commit.
    last: BTreeMap<RepoPath, Vec<(String, Commit)>>,
}

impl<S: Shelf> Gatherer<'_, S> {
    fn session(&mut self, step: StepId) -> Result<Option<SessionId>> {
        if !self.calls.contains_key(&step) {
            let project = &self.teller.query.checkout().project;
            let (cause, record) = (project.objects.get(step)?, project.index.step(step)?);
            let may_be_shared = record.is_none_or(|record| record.may_be_shared());
            let call = cause.call().filter(|call| call.session.shared.is_none() && may_be_shared);
            self.calls.insert(step, call.map(|call| call.session.clone()));
        }
        Ok(self.calls[&step].clone())
    }

    fn file(&mut self, Labelled { diff, labels }: &Labelled) -> Result<()> {
        let (project, path) = (&self.teller.query.checkout().project, &diff.path);
        let added = owners(diff.added.iter().copied().zip(labels.iter().copied()));
        if added.is_empty() && project.index.recent_versions(path)?.is_empty() {
            return Ok(());
        }
        let content = diff.blob.as_ref().and_then(|blob| self.git.object(blob));
        let Some(content) = content.filter(|content| !lines::is_binary(content)) else { return Ok(()) };
        let known = project.index.version(path, Id::new(Kind::Blob.hash(&content)))?;
        let blame =
            known.and_then(|known| known.blame).map(|id| project.objects.get(id)).transpose()?.unwrap_or_default();
        let sheet = std::cell::LazyCell::new(|| Sheet::new(self.teller, path, &content));

        // An edit can cut a step's older lines off from all that they were known by, so those are covered again too.
        let mut all = owners(blame.labels().copied().take(lines::count(&content)).enumerate());
        added.iter().for_each(|(step, lines)| all.entry(*step).or_default().extend(lines));
        for (hash, own) in all {
            let id = Id::new(hash);
            let Some((session, step)) = self.session(id)?.zip(project.index.step(id)?) else { continue };
            // Recall also knows a step's lines where somebody else has written the same, in another file. That
            // publishes nothing of the step, and neither does a brace that is only thought to be its own.
            let was_carried = |label: &Label| label.origin.step() == Some(id) && label.touched.is_some();
            let is_published = added.get(&hash).is_some_and(|lines| {
                ([path].into_iter().chain(&diff.from).any(|path| is_file_of(&step, path))
                    || labels.iter().any(was_carried))
                    && (known.is_some() || lines.iter().any(|line| sheet.edition.is_telling(*line)))
            });
            let Some(record) = self.shelf.record(&session, is_published) else { continue };
            if is_published {
                self.teller.add_step(record, id)?;
            }
            record.step(id).into_iter().for_each(|told| sheet.cover(told, &own, is_file_of(&step, path)));
        }
        Ok(())
    }

    /// Notes the version as the last of its file, unless a later commit replaces it.
    fn follow(&mut self, commit: &Commit, diff: &FileDiff) {
        if let Some(versions) = self.last.get_mut(diff.from.as_ref().unwrap_or(&diff.path)) {
            versions.retain(|(blob, _)| !diff.replaces(blob));
        }
        if let Some(blob) = diff.blob.clone() {
            self.last.entry(diff.path.clone()).or_default().push((blob, commit.clone()));
        }
    }

    /// Has the records say of each file's last versions just what blame says here. A teammate would go by likeness alone,
    /// which cannot tell a step's line from one that somebody has written since.
    ///
    /// A commit that git could not compare may have replaced any of them, so the files in `newest` are looked at too.
    fn correct(&mut self, recall: &Recall, worktree: &Worktree, newest: Option<Commit>) -> Result<()> {
        let project = &self.teller.query.checkout().project;
        for (path, mut versions) in std::mem::take(&mut self.last) {
            let filter = StepFilter { path: Some(path.clone()), limit: Some(LATEST_STEPS), ..StepFilter::default() };
            let mut steps = Vec::new();
            for step in project.index.steps(&filter)? {
                steps.push(project.objects.get(step)?.cause);
            }
            if steps.is_empty() {
                continue;
            }
            versions.extend(newest.clone().and_then(|commit| Some((self.git.version(&commit.id, &path)?.0, commit))));
            let today = project.objects.file(worktree.tree, &path)?;
            for (blob, commit) in versions {
                let Some(content) = self.git.object(&blob).filter(|it| !lines::is_binary(it)) else { continue };
                let blob = Id::new(Kind::Blob.hash(&content));
                let blame = match today.filter(|file| file.content.blob() == Some(blob)) {
                    Some(file) => project.objects.blame(file)?,
                    // Of a version that was never here, blame has only a guess too.
                    None if project.index.version(&path, blob)?.is_none() => continue,
                    None => recall.file(&commit, &path)?.unwrap_or_default().1,
                };
                self.correct_version(&Sheet::new(self.teller, &path, &content), &blame, &steps)?;
            }
        }
        Ok(())
    }

    /// For the steps that own lines in it, and for these others.
    fn correct_version(&mut self, sheet: &Sheet, blame: &BlameMap, steps: &[StepId]) -> Result<()> {
        let index = &self.teller.query.checkout().project.index;
        for (id, own) in sheet.owners(blame, steps) {
            let Some((session, step)) = self.session(id)?.zip(index.step(id)?) else { continue };
            let told = self.shelf.record(&session, false).and_then(|record| record.step(id));
            told.into_iter().for_each(|told| sheet.correct(told, &own, is_file_of(&step, sheet.path)));
        }
        Ok(())
    }
}
