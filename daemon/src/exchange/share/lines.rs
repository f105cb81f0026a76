//! Which steps own lines in published commits, and the passages by which others will find those lines.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use regent_protocol::FailureKind::Refused;

use super::Answer;
use super::record::{self, Record};
use super::texts::Teller;
use crate::attribution::lines;
use crate::attribution::published::Edition;
use crate::model::*;
use crate::record::recall::{Labelled, Recall};
use crate::store::Result;
use crate::workspace::git::{self, Reader};

/// So many of the latest commits are looked at whatever their dates, and those of a day before the first session.
const LATEST_COMMITS: &str = "--max-count=100";
const DAY_MS: i64 = 86_400_000;
const BATCH: usize = 64;

/// Each step's lines in one version of a file, from 0 and in order.
pub type Owners = BTreeMap<crate::model::Hash, Vec<usize>>;

pub fn owners(labels: impl IntoIterator<Item = (usize, Label)>) -> Owners {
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

    /// Adds passages for those of a step's lines that a teammate would not find by the ones that it has.
    pub fn cover(&self, step: &mut record::Step, own: &[usize]) {
        let same_file = self.edition.compare(&step.passages).filter(|(path, _)| *path == self.path);
        let found: HashSet<usize> = same_file.flat_map(|(_, likeness)| likeness.lines).map(|(line, _)| line).collect();
        let missing = own.iter().copied().filter(|line| *line < self.edition.lines() && !found.contains(line));
        let is_secret = |line| self.secrets.contains(&line);
        step.passages.extend(self.edition.passages(self.path, &Vec::from_iter(missing), is_secret));
    }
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
    let mut gatherer = Gatherer { teller, shelf, git: Reader::new(&checkout.root), calls: HashMap::default() };
    let (recall, mut unreadable) = (Recall::of(checkout, worktree)?, 0);
    let mut waiting = Vec::from_iter(commits.chunks(BATCH).rev());
    while let Some(batch) = waiting.pop() {
        match recall.each_commit(batch, |_, files| Ok(files.iter().try_for_each(|file| gatherer.file(file))?)) {
            Err(failure) if failure.kind == Refused && batch.len() > 1 => waiting.extend(batch.chunks(1).rev()),
            Err(failure) if failure.kind == Refused => unreadable += 1,
            result => result?,
        }
    }
    Ok(unreadable)
}

struct Gatherer<'a, S> {
    teller: &'a Teller<'a>,
    shelf: &'a mut S,
    git: Reader,
    /// The session of each step met so far. None for one that is not the user's to share.
    calls: HashMap<StepId, Option<SessionId>>,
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
            let Some(session) = self.session(id)? else { continue };
            let mut is_published = false;
            if let Some((lines, step)) = added.get(&hash).zip(project.index.step(id)?) {
                // Recall also knows a step's lines where somebody else has written the same, in another file. That
                // publishes nothing of the step, and neither does a brace that is only thought to be its own.
                let paths = step.changes.iter().map(|change| &change.path);
                let mut paths = paths.chain(step.passages.iter().map(|passage| &passage.path));
                let was_carried = |label: &Label| label.origin.step() == Some(id) && label.touched.is_some();
                is_published = (paths.any(|own| own == path || Some(own) == diff.from.as_ref())
                    || labels.iter().any(was_carried))
                    && (known.is_some() || lines.iter().any(|line| sheet.edition.is_telling(*line)));
            }
            let Some(record) = self.shelf.record(&session, is_published) else { continue };
            if is_published {
                self.teller.add_step(record, id)?;
            }
            record
                .steps
                .iter_mut()
                .filter(|step| step.key == super::texts::key(id))
                .for_each(|step| sheet.cover(step, &own));
        }
        Ok(())
    }
}
