//! The origins of lines in any commit, checked out or not: first from snapshots, then from passages and notes.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use regent_protocol::Failure;
use regent_protocol::FailureKind::Refused;

use super::passages::{self, Case, Judge, Passages, Written};
use super::{Notes, SLACK_MS, Scene, side_by_side, versions};
use crate::attribution::lines;
use crate::attribution::recall::{is_weighty, may_match_elsewhere};
use crate::mask::Masker;
use crate::model::*;
use crate::record::Checkout;
use crate::record::published::Finder;
use crate::store::Result;
use crate::workspace::git::{self, Ages, Commit, FileDiff, Reader};

/// How many commits one git process compares, and so how many are in memory.
const BATCH: usize = 128;
/// A commit's time is in whole seconds.
const SECOND_MS: i64 = 1_000;

/// A file's change, with a label for each of `diff.added`.
pub struct Labelled {
    pub diff: FileDiff,
    pub labels: Vec<Label>,
}

pub struct Recall<'a> {
    checkout: &'a Checkout,
    /// The worktree as it is now.
    tree: TreeId,
    masker: Arc<Masker>,
    notes: Option<Notes<'a>>,
}

/// The commit that is asked about.
struct Moment<'a> {
    commit: &'a Commit,
    /// Without them, the wanted lines are those that the commit itself added.
    ages: Option<&'a Ages>,
    /// It is asked about with none of the commits before it.
    is_alone: bool,
    descendants: OnceLock<HashSet<String>>,
    /// For other commits that were asked about, whether they are built on it.
    strays: Mutex<HashMap<String, bool>>,
}

/// One file of that commit.
struct Subject<'a> {
    path: &'a RepoPath,
    from: Option<&'a RepoPath>,
    content: &'a [u8],
    /// One for each line.
    wanted: Vec<bool>,
}

/// When a step was made, beside a commit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum When {
    Before,
    /// Clocks may differ by so much, and a barrier may find a change after it was committed.
    JustAfter,
    /// By the clock alone.
    After,
    /// It started from the commit or from one built on it. For a call with no HEAD, the clock says so.
    Beyond,
}

impl<'a> Moment<'a> {
    fn new(commit: &'a Commit, ages: Option<&'a Ages>) -> Self {
        Self { commit, ages, is_alone: false, descendants: OnceLock::new(), strays: Mutex::default() }
    }

    /// Whether `head` is the commit, or was built on it.
    fn leads_to(&self, root: &Path, head: &String) -> bool {
        let Commit { id, parents, .. } = self.commit;
        if head == id || parents.contains(head) {
            return head == id;
        }
        // One that a rebase has left on no branch is asked about alone: the reflog is as long as the history.
        let is_built_on = || git::merge_base(root, id, head).as_ref() == Some(id);
        self.descendants.get_or_init(|| git::descendants(root, id)).contains(head)
            || *self.strays.lock().entry(head.clone()).or_insert_with(is_built_on)
    }

    /// Each name under which a file may have been written.
    fn names<'b>(&'b self, path: &'b RepoPath, from: Option<&'b RepoPath>) -> Vec<&'b RepoPath> {
        let mut names = Vec::from_iter(self.ages.into_iter().flat_map(|ages| ages.earlier_names(path)));
        names.extend([path].into_iter().chain(from));
        names.sort();
        names.dedup();
        names
    }
}

impl<'a> Recall<'a> {
    /// `worktree` is what the barrier before the question found.
    pub fn of(checkout: &'a Checkout, worktree: &Worktree) -> Result<Self> {
        let notes = Notes::of(&checkout.project, &checkout.root)?;
        Ok(Self { checkout, tree: worktree.tree, masker: checkout.masker()?, notes })
    }

    /// A file's content in a commit, and the origin of each line. None if the commit has no such file.
    pub fn file(&self, commit: &Commit, path: &RepoPath) -> Result<Option<(Vec<u8>, BlameMap)>> {
        let mut git = Reader::new(&self.checkout.root);
        let Some(content) = git.file(&commit.id, path) else { return Ok(None) };
        let ages = self.ages(commit, None, [path])?;
        let moment = Moment::new(commit, ages.as_ref());
        let passages = self.passages(moment.names(path, None))?;
        let subject = Subject { path, from: None, content: &content, wanted: vec![true; lines::count(&content)] };
        let blame = self.blame(&moment, &subject, &passages, &mut git)?;
        Ok(Some((content, blame)))
    }

    /// What `head` has that its ancestor `base` has not, as a pull request shows it. Only a root commit has no base.
    pub fn range(&self, base: Option<&str>, head: &Commit) -> Result<Vec<Labelled>, Failure> {
        let asked = base.map_or_else(|| head.id.clone(), |base| format!("{} {base}", head.id));
        let files = Vec::from_iter(self.diffs(&[asked])?.into_iter().flat_map(|(_, files)| files));
        let ages = self.ages(head, base, files.iter().filter(|file| !file.added.is_empty()).map(|file| &file.path))?;
        let moment = Moment::new(head, ages.as_ref());
        Ok(self.label(files.into_iter().map(|file| (&moment, file)).collect())?)
    }

    /// Hands over what each of these commits added, in order. A merge added the lines that none of its parents has.
    pub fn each_commit(
        &self,
        ids: &[String],
        mut visit: impl FnMut(Commit, Vec<Labelled>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for batch in ids.chunks(BATCH) {
            let (commits, files): (Vec<Commit>, Vec<Vec<FileDiff>>) = self.diffs(batch)?.into_iter().unzip();
            let counts = Vec::from_iter(files.iter().map(Vec::len));
            let moments =
                Vec::from_iter(commits.iter().map(|commit| Moment { is_alone: true, ..Moment::new(commit, None) }));
            let all = moments.iter().zip(files).flat_map(|(moment, files)| std::iter::repeat(moment).zip(files));
            let mut labelled = self.label(all.collect())?.into_iter();
            for (commit, count) in commits.into_iter().zip(counts) {
                visit(commit, labelled.by_ref().take(count).collect())?;
            }
        }
        Ok(())
    }

    fn diffs(&self, asked: &[String]) -> Result<Vec<(Commit, Vec<FileDiff>)>, Failure> {
        git::diffs(&self.checkout.root, asked).map_err(|error| {
            let cure = "a partial clone lacks old files: clone without `--filter`; otherwise see what `git fsck` says";
            Refused.because(format!("git cannot compare these commits: {error}"), cure)
        })
    }

    /// None if there is no passage to date.
    fn ages<'p>(
        &self,
        head: &Commit,
        base: Option<&str>,
        paths: impl IntoIterator<Item = &'p RepoPath>,
    ) -> Result<Option<Ages>> {
        let since = self.checkout.project.index.first_passage()?.map(|time| time.plus_ms(-SLACK_MS));
        Ok(since.map(|since| Ages::read(&self.checkout.root, (&head.id, base), since, paths)))
    }

    fn passages<'p>(&self, names: impl IntoIterator<Item = &'p RepoPath>) -> Result<Passages> {
        passages::load(&self.checkout.project, Some(&names.into_iter().cloned().collect()))
    }

    fn label(&self, files: Vec<(&Moment, FileDiff)>) -> Result<Vec<Labelled>> {
        let grown = files.iter().filter(|(_, file)| !file.added.is_empty());
        let passages = self.passages(grown.flat_map(|(moment, file)| moment.names(&file.path, file.from.as_ref())))?;
        side_by_side(&self.checkout.root, files, |(moment, diff), git| {
            let blob = diff.blob.as_ref().filter(|_| !diff.added.is_empty());
            let content = blob.and_then(|blob| git.object(blob)).unwrap_or_default();
            let wanted = (0..lines::count(&content)).map(|line| diff.added.binary_search(&line).is_ok()).collect();
            let subject = Subject { path: &diff.path, from: diff.from.as_ref(), content: &content, wanted };
            let blame = self.blame(moment, &subject, &passages, git)?;
            let table = blame.table(diff.added.last().map_or(0, |last| last + 1));
            Ok(Labelled { labels: diff.added.iter().map(|line| *table[*line]).collect(), diff })
        })
    }

    /// Only the labels of the wanted lines count.
    fn blame(&self, moment: &Moment, subject: &Subject, passages: &Passages, git: &mut Reader) -> Result<BlameMap> {
        let (project, Subject { path, content, .. }) = (&self.checkout.project, subject);
        if content.is_empty() || lines::is_binary(content) {
            return Ok(BlameMap::default());
        }
        let today = project.objects.file(self.tree, path)?;
        let mut known = HashMap::default();
        let mut when = |origin: Origin| match origin.step() {
            Some(step) if let Some(when) = known.get(&step) => Ok(*when),
            Some(step) => self.when(moment, step).inspect(|when| _ = known.insert(step, *when)),
            None => Ok(When::Before),
        };
        let (blame, is_judged) = match self.exact(subject, today, &mut when)? {
            Some(found) => found,
            None => (self.similar(moment.commit, subject, today, git, &mut when)?, false),
        };
        let blame = if is_judged { blame } else { self.with_passages(moment, subject, passages, git, (today, blame))? };
        let mut pulled = Vec::new();
        for patch in Finder::new(project, &self.checkout.root, Some(&moment.commit.id)).labels(path, content, &blame)? {
            pulled.extend((when(patch.1.origin)? < When::Beyond).then_some(patch));
        }
        let blame = blame.patched(&pulled);
        let Some(notes) = &self.notes else { return Ok(blame) };
        Ok(blame.patched(&match moment.is_alone {
            true => notes.own_labels(&moment.commit.id, path, content, &blame)?,
            false => notes.labels(git, &moment.commit.id, (path, content), &blame, |line| subject.wanted[line])?,
        }))
    }

    /// `blame`, with the lines that imported calls wrote.
    fn with_passages(
        &self,
        moment: &Moment,
        subject: &Subject,
        passages: &Passages,
        git: &mut Reader,
        (today, blame): (Option<File>, BlameMap),
    ) -> Result<BlameMap> {
        let (project, Subject { path, content, wanted, .. }) = (&self.checkout.project, subject);
        let own = moment.names(path, subject.from).into_iter().filter_map(|name| passages.get(name));
        let mut written: Vec<&Written> = own.flatten().collect();
        let inherited = self.inherited(today, &written)?;
        written.extend(&inherited);
        if written.is_empty() {
            return Ok(blame);
        }
        let ages = |lines: &[usize], horizon| match moment.ages {
            Some(ages) => ages.of(git, path, content, lines, horizon),
            None => lines.iter().map(|line| (*line, moment.commit.age)).collect(),
        };
        let case = Case { path, content, blame: &blame, written: &written };
        let is_wanted = |line: usize| wanted.get(line) == Some(&true);
        Ok(blame.patched(&Judge::new(project, &self.masker).judge(&case, is_wanted, ages)?))
    }

    /// The labels of the very same content. If the file was so more than once, the last time before the commit counts.
    /// Also whether they are today's, for which the recorder has judged all passages.
    fn exact(
        &self,
        subject: &Subject,
        today: Option<File>,
        when: &mut impl FnMut(Origin) -> Result<When>,
    ) -> Result<Option<(BlameMap, bool)>> {
        let (project, blob) = (&self.checkout.project, Id::new(Kind::Blob.hash(subject.content)));
        let today = today.filter(|file| file.content.blob() == Some(blob)).map(|file| file.blame);
        let mut best: Option<BlameMap> = None;
        for (at, blame) in today.into_iter().chain(project.index.blames_of(subject.path, blob)?).enumerate() {
            let blame: BlameMap = blame.map(|id| project.objects.get(id)).transpose()?.unwrap_or_default();
            let (mut latest, mut labels) = (When::Before, Vec::new());
            for (label, wanted) in blame.labels().zip(&subject.wanted) {
                let made = if *wanted { when(label.origin)? } else { When::Before };
                latest = latest.max(made);
                labels.push(if made == When::Beyond { Label::default() } else { *label });
            }
            if latest == When::Before {
                return Ok(Some((labels.into_iter().collect(), at == 0 && today.is_some())));
            }
            best.get_or_insert_with(|| labels.into_iter().collect());
        }
        Ok(best.map(|blame| (blame, false)))
    }

    /// The labels that live steps gave the same lines in other versions. Passages are judged afresh.
    fn similar(
        &self,
        commit: &Commit,
        Subject { path, content, wanted, .. }: &Subject,
        today: Option<File>,
        git: &mut Reader,
        when: &mut impl FnMut(Origin) -> Result<When>,
    ) -> Result<BlameMap> {
        let (project, text) = (&self.checkout.project, lines::split(content));
        let is_live = |origin| !matches!(origin, Origin::Baseline | Origin::Agent(_, Evidence::Matched));
        let mut candidates = Vec::new();
        for (version, hits) in versions::candidates(project, path, content, |line| wanted[line])? {
            let is_likely = version.same_path || may_match_elsewhere(hits.iter().map(|line| text[*line]));
            let blame = version.blame.filter(|_| is_likely).map(|id| project.objects.get(id)).transpose()?;
            let has_live_lines = blame.is_some_and(|blame| blame.run_labels().any(|label| is_live(label.origin)));
            candidates.extend(has_live_lines.then_some((version, hits)));
        }
        let mut wanted = wanted.clone();
        // As in a checkout, a line that the worktree has with no author does not get that of a copy of it.
        if let Some(file) = today.filter(|_| !candidates.is_empty()) {
            let (now, blame) = (project.objects.content(Some(file.content))?, project.objects.blame(file)?);
            let table = blame.table(lines::count(&now));
            for (line, source) in lines::align(&now, content).into_iter().enumerate() {
                wanted[line] &=
                    !source.is_some_and(|at| table[at].origin == Origin::Baseline && is_weighty(text[line]));
            }
        }
        let admits = |line: usize, origin| Ok(wanted[line] && is_live(origin) && when(origin)? < When::After);
        let time = &OnceCell::from(Some(commit.age.committed));
        let scene = Scene { root: &self.checkout.root, head: &commit.id, others: Vec::new(), time };
        let patches = versions::recall(project, (git, &scene), (path, content), candidates, admits)?;
        Ok(BlameMap::default().patched(&patches))
    }

    /// The passages of other files that an import found in today's, which was split off or renamed without git.
    fn inherited(&self, today: Option<File>, own: &[&Written]) -> Result<Vec<Written>> {
        let project = &self.checkout.project;
        let blame = today.map(|file| project.objects.blame(file)).transpose()?.unwrap_or_default();
        let (mut seen, mut inherited) = (HashSet::from_iter(own.iter().map(|written| written.step)), Vec::new());
        for label in blame.run_labels() {
            if let Origin::Agent(step, Evidence::Matched) = label.origin
                && seen.insert(step)
                && let Some(step) = project.index.step(step)?
                && step.passages.iter().all(|passage| passage.published.is_none())
            {
                inherited.extend(Written::by(project, step)?);
            }
        }
        Ok(inherited)
    }

    fn when(&self, moment: &Moment, step: StepId) -> Result<When> {
        let (cause, committed) = (self.checkout.project.objects.get(step)?, moment.commit.age.committed);
        let is_later = cause.time > committed.plus_ms(SLACK_MS);
        Ok(match cause.call().map(|call| &call.head) {
            _ if cause.time < committed => When::Before,
            Some(Some(head)) if moment.leads_to(&self.checkout.root, head) => When::Beyond,
            Some(None) if is_later => When::Beyond,
            _ if is_later => When::After,
            _ if cause.time > committed.plus_ms(SECOND_MS) => When::JustAfter,
            _ => When::Before,
        })
    }
}
