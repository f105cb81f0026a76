//! Takes a barrier's findings into the worktree: pairs renames, has each file revised, and follows moved blocks.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::chain::Revision;
use super::live_call::LiveCall;
use super::recall::Git;
use super::revise::{Author, Hearing, Subject};
use super::saves::{Claim, REPORT_MS};
use super::{Recorder, Round};
use crate::attribution::Window;
use crate::attribution::moves::Clipboard;
use crate::attribution::renames::{self, Side};

use crate::model::*;
use crate::store::Result;
use crate::workspace::Change;

/// A file that was emptied or removed, and is back within this time, was being saved.
pub const SAVING_MS: i64 = 2_000;
/// A file this young, found while a command runs, may be that command's temporary file.
const SCRATCH_MS: i64 = 50;
/// How long the two halves of a move may lie apart.
pub const CLIPBOARD_MS: i64 = 3_600_000;
pub const OUTSIDE_CLIPBOARD_MS: i64 = 300_000;
/// More turns than are ever in progress at once.
const MAX_CLIPBOARDS: usize = 64;
pub type TurnKey = (SessionId, Option<String>);

/// What a worktree's recent changes may mean for the next ones. A restart forgets it.
#[derive(Default)]
pub struct Memory {
    /// By turn, or none for outside changes. Each has the time of its last use.
    pub clipboards: HashMap<Option<TurnKey>, (Time, Clipboard)>,
    /// Files that may have been caught in mid-write: the version before that, when, and the calls running then.
    pub cut_short: HashMap<RepoPath, (File, Time, Vec<StepId>)>,
    pub scratch: HashMap<RepoPath, Time>,
    pub claims: HashMap<RepoPath, Claim>,
}

impl Recorder {
    pub(super) fn take_baseline(&mut self, round: &mut Round) {
        let file = |Change { path, content, mode, .. }: &Change| {
            (path.clone(), content.map(|content| File { content, blame: None, mode: *mode }))
        };
        round.files.extend(round.entry.findings.changes.iter().map(file));
    }

    /// `joining` is the first barrier of a worktree that starts from another's tree.
    pub(super) fn attribute(&mut self, round: &mut Round, git_before: &GitState, joining: bool) -> Result<()> {
        let is_running =
            |live: &&mut LiveCall| live.worktree == round.worktree.id && (live.is_open() || live.step_changed);
        for live in self.calls.iter_mut().filter(is_running).filter(|live| live.intent.writes_anywhere()) {
            live.step.lost.extend_from_slice(&round.entry.findings.lost);
        }
        let changes = self.changes_to_judge(round)?;
        if changes.is_empty() {
            return Ok(());
        }
        let mut memory = self.memory.remove(&round.worktree.id).unwrap_or_default();
        let now = round.found();
        let is_open = |step: &StepId| {
            self.calls.iter().any(|live| live.open.step == *step && (live.is_open() || live.step_changed))
        };
        memory.cut_short.retain(|_, (_, time, calls)| time.plus_ms(SAVING_MS) > now || calls.iter().any(is_open));
        memory.scratch.retain(|_, time| time.plus_ms(SAVING_MS) > now);
        memory.claims.retain(|_, claim| claim.found.plus_ms(REPORT_MS) > now);
        memory.clipboards.retain(|key, (time, _)| {
            time.plus_ms(if key.is_some() { CLIPBOARD_MS } else { OUTSIDE_CLIPBOARD_MS }) > now
        });

        while memory.clipboards.len() > MAX_CLIPBOARDS {
            let oldest = memory.clipboards.values().map(|(time, _)| *time).min();
            memory.clipboards.retain(|_, (time, _)| Some(*time) != oldest);
        }

        let since =
            if round.entry.findings.changes.is_empty() { round.worktree.seen } else { round.entry.findings.since };
        let suspects: Vec<usize> = (0..self.calls.len())
            .filter(|at| self.calls[*at].worktree == round.worktree.id && self.calls[*at].intent.can_write())
            .collect();
        let git = (joining || *git_before != round.worktree.git || self.runs_git(&suspects))
            .then(|| Git::open(self, round, if joining { &round.worktree.git } else { git_before }, &suspects))
            .flatten();
        let subjects = self.subjects(round, changes, &memory)?;
        let mut hearing =
            Hearing { suspects, git, since, found: now, is_final: false, joining, memory: Some(&mut memory) };
        for subject in subjects {
            let revisions = self.revise(round, &mut hearing, &subject)?;
            self.accept(round, &mut hearing, &subject, revisions, git_before)?;
        }
        for (_, clipboard) in memory.clipboards.values_mut() {
            for (place, patches) in clipboard.pair() {
                self.amend_move(round, &place, &patches)?;
            }
        }
        self.memory.insert(round.worktree.id, memory);
        if round.entry.findings.complete && !round.entry.findings.changes.is_empty() {
            round.worktree.seen = round.entry.time;
        }
        Ok(())
    }

    /// The findings that differ from the record, with each file's recorded state.
    fn changes_to_judge(&mut self, round: &mut Round) -> Result<Vec<(Change, Option<File>)>> {
        let mut changes = round.entry.findings.changes.clone();
        changes.extend(self.rebuilt_edits(round)?);
        let (now, here) = (round.now(), round.worktree.id);
        let mut released = HashSet::default();
        for live in self.calls.iter_mut().filter(|live| live.worktree == here) {
            let is_open = live.is_open();
            let replaced = |torn: &Change| changes.iter().any(|change| change.path == torn.path);
            let over =
                live.torn.extract_if(.., |(time, torn)| !is_open || replaced(torn) || time.plus_ms(SAVING_MS) < now);
            for (_, torn) in Vec::from_iter(over.filter(|(_, torn)| !replaced(torn))) {
                released.insert(torn.path.clone());
                changes.push(torn);
            }
        }
        // After a power cut the journal can name content that the packs lost. The first sweep finds it again.
        changes.retain(|change| {
            change.content.and_then(Content::blob).is_none_or(|blob| self.objects.contains(blob.hash).unwrap_or(true))
        });
        let recorded = self.objects.files(round.worktree.tree, changes.iter().map(|change| &change.path))?;
        let mut judged = Vec::new();
        for (change, before) in changes.into_iter().zip(recorded) {
            let before = round.files.get(&change.path).copied().unwrap_or(before);
            if before.map(|file| file.content) == change.content {
                if let Some(file) = before.filter(|file| change.mode.is_some() && file.mode != change.mode) {
                    round.files.insert(change.path, Some(File { mode: change.mode, ..file }));
                }
                continue;
            }
            if change.rescoped && (before.is_none() || change.content.is_none()) {
                let file = self.rescoped(round, &change, before)?;
                round.files.insert(change.path, file);
                continue;
            }
            match self.half_writer(round, &change, before)?.filter(|_| !released.contains(&change.path)) {
                Some(at) => self.calls[at].torn.push((now, change)),
                None => judged.push((change, before)),
            }
        }
        Ok(judged)
    }

    /// A file that the rules let in or shut out was written by nobody just now, so it makes no step.
    fn rescoped(&self, round: &mut Round, change: &Change, before: Option<File>) -> Result<Option<File>> {
        if let Some(before) = before {
            round.offer(&change.path, before, Vec::new());
        }
        let Some(content) = change.content else { return Ok(None) };
        let known = content.blob().map(|blob| self.project.index.version(&change.path, blob)).transpose()?.flatten();
        Ok(Some(File { content, blame: known.and_then(|version| version.blame), mode: change.mode }))
    }

    fn subjects(&self, round: &Round, changes: Vec<(Change, Option<File>)>, memory: &Memory) -> Result<Vec<Subject>> {
        let mut subjects = Vec::with_capacity(changes.len());
        for (Change { path, content, mode, time, .. }, before) in changes {
            let mut base = before;
            if let Some((earlier, ..)) = memory.cut_short.get(&path)
                && content.is_some()
                && self.objects.content(content)?.starts_with(&self.objects.content(before.map(|file| file.content))?)
            {
                base = Some(*earlier);
            }
            let saved = round.entry.saved.as_ref() == Some(&path);
            subjects.push(Subject { path, from: None, before, base, donor: None, after: content, mode, time, saved });
        }
        self.follow_declared_renames(round, &mut subjects)?;
        let side = |at: usize, content: Option<Content>| {
            Some(Side {
                at,
                name: subjects[at].path.name(),
                blob: content?.blob()?,
                is_new: subjects[at].base.is_none(),
            })
        };
        let deleted = (0..subjects.len())
            .filter(|at| subjects[*at].after.is_none() && !memory.scratch.contains_key(&subjects[*at].path));
        let gone: Vec<Side> = deleted.filter_map(|at| side(at, subjects[at].before.map(|file| file.content))).collect();
        if gone.is_empty() {
            return Ok(subjects);
        }
        let is_declared = |path: &RepoPath| {
            let whole = path.under(round.root);
            self.calls.iter().any(|live| !live.written.contains(path) && live.intent.declaration(&whole).is_some())
        };
        let undeclared = (0..subjects.len()).filter(|at| !is_declared(&subjects[*at].path));
        let arrived: Vec<Side> = undeclared.filter_map(|at| side(at, subjects[at].after)).collect();
        let pairs = renames::pair(&gone, &arrived, |blob| self.objects.blob(blob))?;
        let displaced = renames::displaced(&pairs, &arrived, |at| subjects[at].before?.content.blob());
        for (from, to) in displaced {
            subjects[to].donor = subjects[from].before;
        }
        let mut renamed = HashSet::default();
        for (from, to) in pairs {
            let (path, file) = (subjects[from].path.clone(), subjects[from].before);
            match &mut subjects[to] {
                subject if subject.base.is_some() => subject.donor = file,
                subject => {
                    (subject.from, subject.before, subject.base) = (Some(path), file, file);
                    renamed.insert(from);
                }
            }
        }
        Ok(subjects
            .into_iter()
            .enumerate()
            .filter(|(at, _)| !renamed.contains(at))
            .map(|(_, subject)| subject)
            .collect())
    }

    fn accept(
        &mut self,
        round: &mut Round,
        hearing: &mut Hearing,
        subject: &Subject,
        revisions: Vec<Revision>,
        git_before: &GitState,
    ) -> Result<()> {
        if let Some(from) = &subject.from {
            round.files.insert(from.clone(), None);
            let files = self.doubts.iter_mut().flat_map(|doubt| &mut doubt.files);
            files.filter(|file| file.path == *from).for_each(|file| file.path.clone_from(&subject.path));
        }
        if let Some(memory) = &mut hearing.memory {
            let running = hearing.suspects.iter().map(|at| &self.calls[*at]).filter(|live| live.is_open());
            let running: Vec<StepId> = running.map(|live| live.open.step).collect();
            let last = revisions.last().map(|revision| (&revision.author, revision.step));
            let is_finished = last.is_none_or(|(author, step)| match author {
                Author::Call(..) => !running.contains(&step),
                author => *author == Author::Git,
            });
            let is_young = subject.time.is_some_and(|time| time.plus_ms(SCRATCH_MS) > hearing.found);
            let path = subject.path.under(round.root);
            let writes_beside = |at: &usize| {
                let places = self.calls[*at].intent.places();
                self.calls[*at].is_open()
                    && places.iter().any(|place| *place != path && place.parent() == path.parent())
            };
            let is_whole_work = subject.before.is_none() && revisions.len() == 1 && hearing.git.is_none();
            if is_whole_work && is_young && !is_finished && hearing.suspects.iter().any(writes_beside) {
                memory.scratch.insert(subject.path.clone(), hearing.found);
            }
            memory.claims.remove(&subject.path);
            if let Some(Revision { author: Author::Call(_, Evidence::Observed), step, change, .. }) = revisions.last()
                && !is_finished
                && change.from.is_none()
                && !round.arrived.contains(&subject.path)
            {
                let base = if revisions.len() == 1 { subject.base } else { change.before };
                let (step, change, time, found) = (*step, change.clone(), subject.time, hearing.found);
                memory.claims.insert(subject.path.clone(), Claim { step, change, base, time, found });
            }
            memory.cut_short.remove(&subject.path);
            // A file that is not stored reads as empty, and was not cut short.
            if let Some(base) = subject.base.filter(|_| !is_finished && subject.after != Some(Content::TooLarge)) {
                let now = self.objects.content(subject.after)?;
                let by_running_call = matches!(last, Some((Author::Call(..) | Author::Pending { .. }, _)));
                let whole = self.objects.content(Some(base.content))?;
                // A program may write whole lines, but then the file's end is what is missing.
                let lacks_its_end =
                    || now.lines().next_back() != whole.lines().next_back() && now.len() < whole.len() / 2;
                if now.len() < whole.len() && (!now.ends_with(b"\n") || by_running_call && lacks_its_end()) {
                    let calls = if by_running_call { running } else { Vec::new() };
                    memory.cut_short.insert(subject.path.clone(), (base, hearing.found, calls));
                }
            }
        }
        for Revision { author, step, change, written } in revisions {
            if let Some(before) = change.before.filter(|before| before.blame.is_none() && author != Author::Git) {
                round.offer(change.from.as_ref().unwrap_or(&change.path), before, Vec::new());
            }
            if let Some(after) = change.after.filter(|after| after.blame.is_some()) {
                round.offer(&change.path, after, written);
            }
            round.files.insert(change.path.clone(), change.after);
            if let Author::Pending { awaited, .. } = author {
                let Window { since, found, .. } = hearing.window(None);
                if !self.doubts.iter().any(|doubt| doubt.step == step) {
                    let suspects = hearing.suspects.iter().map(|at| self.calls[*at].open.step).collect();
                    let (record, worktree, files, git) =
                        (Id::new(step.hash), round.worktree.id, Vec::new(), git_before.clone());
                    self.doubts.push(Doubt { step, record, worktree, found, since, files, suspects, awaited, git });
                }
                let doubts = self.doubts.iter_mut().filter(|doubt| doubt.step == step);
                doubts.for_each(|doubt| {
                    doubt.files.push(DoubtedFile { path: change.path.clone(), time: subject.time, saved: false })
                });
            } else if hearing.joining && (author == Author::Git || change.after.is_none()) {
                // How a new worktree differs from its seed is no event in its history.
                continue;
            }
            round.add_change(step, change);
        }
        Ok(())
    }
}

impl Round<'_> {
    /// Offers a version to Recall.
    pub(super) fn offer(&mut self, path: &RepoPath, file: File, written: Vec<std::ops::Range<u32>>) {
        let version = file.content.blob().map(|blob| Version { path: path.clone(), blob, blame: file.blame, written });
        self.update.versions.extend(version);
    }
}
