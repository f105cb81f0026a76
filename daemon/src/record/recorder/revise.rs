//! Splits one file's change into revisions that have one author each, and labels their lines.

use std::ops::Range;

use super::changes::{Memory, TurnKey};
use super::recall::Git;
use super::{Recorder, Round};
use crate::attribution::lines::{self, Carry, Fate};
use crate::attribution::moves::Place;
use crate::attribution::{Sighting, Suspect, Verdict, Window, judge, labels};
use crate::model::*;
use crate::store::{Bytes, Result};

/// One file's change, before anybody is named.
pub struct Subject {
    pub path: RepoPath,
    pub from: Option<RepoPath>,
    pub before: Option<File>,
    /// The version whose lines are carried on. It is `before`, unless that was caught half written.
    pub base: Option<File>,
    /// A file that was renamed over this one.
    pub donor: Option<File>,
    pub after: Option<Content>,
    pub time: Option<Time>,
    /// An editor reported saving it.
    pub saved: bool,
}

/// What all the files of one barrier are judged by.
pub struct Hearing<'a> {
    /// Positions in the recorder's calls.
    pub suspects: Vec<usize>,
    pub git: Option<Git>,
    pub since: Time,
    pub found: Time,
    /// A doubt is being settled, and may not be put off again.
    pub is_final: bool,
    pub joining: bool,
    pub memory: Option<&'a mut Memory>,
}

impl Hearing<'_> {
    pub fn window(&self, time: Option<Time>) -> Window {
        Window { since: self.since, found: self.found, time }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Author {
    Call(StepId, Evidence),
    Outside,
    /// Git, run by no call.
    Git,
    Uncertain(Vec<StepId>),
    Pending {
        candidates: Vec<StepId>,
        awaited: Vec<StepId>,
    },
}

pub struct Revision {
    pub author: Author,
    pub step: StepId,
    pub change: FileChange,
    /// The lines that Recall should know this version by.
    pub written: Vec<Range<u32>>,
}

/// A file on its way from `before` to `after`.
struct Chain<'a> {
    subject: &'a Subject,
    new: Bytes,
    /// The version reached so far, and its bytes.
    file: Option<File>,
    bytes: Bytes,
    revisions: Vec<Revision>,
}

impl Chain<'_> {
    fn is_done(&self) -> bool {
        self.revisions.last().is_some_and(|last| last.change.after.map(|file| file.content) == self.subject.after)
    }
}

/// How a revision's lines get their labels.
enum Lines {
    /// New lines are the author's.
    Written(Carry),
    Recalled(Carry, BlameMap),
}

fn text(bytes: &[u8]) -> &[u8] {
    if lines::is_binary(bytes) { &[] } else { bytes }
}

impl Recorder {
    pub(super) fn bytes_of(&self, content: Option<Content>) -> Result<Bytes> {
        content.and_then(Content::blob).map_or_else(|| Ok(Bytes::default()), |blob| self.objects.blob(blob))
    }

    /// A binary file has no lines.
    pub(super) fn text_of(&self, file: Option<File>) -> Result<Bytes> {
        let bytes = self.bytes_of(file.map(|file| file.content))?;
        Ok(if lines::is_binary(&bytes) { Bytes::default() } else { bytes })
    }

    pub(super) fn revise(&self, round: &mut Round, hearing: &mut Hearing, subject: &Subject) -> Result<Vec<Revision>> {
        let new = self.bytes_of(subject.after)?;
        // Nobody knows which lines a file had while it was too large, so none is taken for new.
        let was_too_large = subject.base.is_some_and(|file| file.content == Content::TooLarge);
        let bytes = if was_too_large { new.clone() } else { self.bytes_of(subject.base.map(|file| file.content))? };
        let mut chain = Chain { subject, new, file: subject.base, bytes, revisions: Vec::new() };
        let (path, window) = (subject.path.under(round.root), hearing.window(subject.time));

        // Rule 1.
        let mut declared = Vec::new();
        let is_file = matches!(subject.after, Some(Content::Regular(_) | Content::Executable(_)));
        for at in hearing.suspects.clone() {
            let live = &self.calls[at];
            let Some(declaration) = live.intent.declaration(&path).filter(|_| is_file && !chain.is_done()) else {
                continue;
            };
            if !live.written.is_empty()
                || !window.admits_declaration(&live.open.progress)
                || round.has_changes(live.open.step)
            {
                continue;
            }
            let confirmed = live.open.progress.outcome == Outcome::Succeeded;
            if let Some(original) = &live.original
                && declaration.apply(&chain.bytes).is_none()
                && declaration.explain(Some(original.as_bytes()), &chain.new, confirmed).is_some()
            {
                // The text that it replaced is newer than the record.
                self.judged(round, hearing, &mut chain, original.clone().into_bytes().into(), &[at])?;
            }
            if let Some(share) = declaration.explain(chain.file.map(|_| &chain.bytes[..]), &chain.new, confirmed) {
                let carry = lines::carry_within(&chain.bytes, text(&share.content), share.head, share.tail);
                let author = Author::Call(live.open.step, Evidence::Declared);
                self.push(round, hearing, &mut chain, author, share.content.into(), Lines::Written(carry))?;
                declared.push(at);
            }
        }
        if !chain.is_done() {
            self.through_git(round, hearing, &mut chain, &declared)?;
        }
        if !chain.is_done() {
            let new = chain.new.clone();
            self.judged(round, hearing, &mut chain, new, &declared)?;
        }
        Ok(chain.revisions)
    }

    /// Rule 2.
    fn through_git(
        &self,
        round: &mut Round,
        hearing: &mut Hearing,
        chain: &mut Chain,
        cleared: &[usize],
    ) -> Result<()> {
        if hearing.git.is_none() && !hearing.joining {
            return Ok(());
        }
        let (subject, new) = (chain.subject, chain.new.clone());
        let carry = carry(&chain.bytes, &new);
        let unexplained =
            !matches!(self.verdict(round, hearing, chain, &fresh(&new, &carry), cleared, false).0, Author::Call(..));
        let recorded = |lines: &[usize]| self.recorded_lines(&subject.path, &new, lines);
        let arrival = hearing
            .git
            .as_mut()
            .map(|git| git.arrival(subject, &new, &carry, unexplained, recorded))
            .transpose()?
            .flatten();
        let may_be_restored = unexplained && hearing.git.as_ref().is_none_or(Git::may_have_restored);
        let known = match subject.after.and_then(Content::blob).filter(|_| arrival.is_some() || may_be_restored) {
            Some(blob) => self.project.index.version(&subject.path, blob)?,
            None => None,
        };
        // Git has run, nobody else explains the change, and the file has been just so before.
        let Some(foreign) = arrival.or(known.map(|_| Vec::new())) else { return Ok(()) };
        let (content, carry) = match foreign.is_empty() {
            true => (new, carry),
            false => {
                let content = labels::without(&lines::split(&new), &foreign);
                let carry = self::carry(&chain.bytes, &content);
                (content.into(), carry)
            }
        };
        let author = match self.verdict(round, hearing, chain, &[], cleared, true).0 {
            author @ Author::Call(..) => author,
            _ => Author::Git,
        };
        let step = self.step_of(round, hearing, &author, subject.time)?;
        let blame = match known.filter(|_| foreign.is_empty()) {
            Some(version) => version.blame.map(|id| self.objects.get(id)).transpose()?.unwrap_or_default(),
            None => {
                let old = chain.file.map(|file| self.objects.blame(file)).transpose()?.unwrap_or_default();
                let carried = labels::carried(&old, &carry, step, Origin::Baseline, false);
                // What git alone has reformatted is no event in the life of a line that regent never saw written.
                let plain = |label: &Label| if label.origin == Origin::Baseline { Label::default() } else { *label };
                let carried: BlameMap = carried.labels().take(carry.fates.len()).map(plain).collect();
                carried.patched(&self.recall(hearing.git.as_mut(), &subject.path, text(&content), &carry)?)
            }
        };
        self.push(round, hearing, chain, author, content, Lines::Recalled(carry, blame))
    }

    /// Rules 3 to 6, for the change from the chain's version to `content`.
    fn judged(
        &self,
        round: &mut Round,
        hearing: &mut Hearing,
        chain: &mut Chain,
        content: Bytes,
        cleared: &[usize],
    ) -> Result<()> {
        let carry = carry(&chain.bytes, &content);
        let (author, foreign) = self.verdict(round, hearing, chain, &fresh(&content, &carry), cleared, false);
        let Some((at, foreign)) = foreign.filter(|(_, foreign)| foreign.contains(&true)) else {
            return self.push(round, hearing, chain, author, content, Lines::Written(carry));
        };
        let numbers = (0..carry.fates.len()).filter(|line| carry.fates[*line] == Fate::New);
        let foreign: Vec<usize> = numbers.zip(foreign).filter(|(_, foreign)| *foreign).map(|(line, _)| line).collect();
        let share = labels::without(&lines::split(&content), &foreign);
        let carry = self::carry(&chain.bytes, &share);
        self.push(round, hearing, chain, author, share.into(), Lines::Written(carry))?;
        self.judged(round, hearing, chain, content, &[cleared, &[at]].concat())
    }

    /// The author and, if it is a call, its position and which of the fresh lines it cannot have written.
    fn verdict(
        &self,
        round: &Round,
        hearing: &Hearing,
        chain: &Chain,
        fresh: &[&[u8]],
        cleared: &[usize],
        through_git: bool,
    ) -> (Author, Option<(usize, Vec<bool>)>) {
        let subject = chain.subject;
        if subject.saved && !through_git {
            return (Author::Outside, None);
        }
        let calls: Vec<usize> = hearing.suspects.iter().copied().filter(|at| !cleared.contains(at)).collect();
        let suspects: Vec<Suspect> = calls.iter().map(|at| self.calls[*at].suspect(&subject.path)).collect();
        let (path, from) = (subject.path.under(round.root), subject.from.as_ref().map(|from| from.under(round.root)));
        let window = hearing.window(subject.time);
        let sighting = Sighting {
            root: round.root,
            path: &path,
            renamed_from: from.as_deref(),
            content: text(&chain.new),
            fresh,
            window,
            through_git,
        };
        let steps = |positions: Vec<usize>| positions.into_iter().map(|at| self.calls[calls[at]].open.step).collect();
        let (candidates, awaited): (Vec<StepId>, Vec<StepId>) = match judge(&sighting, &suspects) {
            Verdict::Call(at) => {
                let author = Author::Call(self.calls[calls[at]].open.step, Evidence::Observed);
                return (author, Some((calls[at], suspects[at].foreign(&sighting))));
            }
            Verdict::Outside => Default::default(),
            Verdict::Uncertain(candidates) => (steps(candidates), Vec::new()),
            Verdict::Pending { candidates, awaited } => (steps(candidates), steps(awaited)),
        };
        let author = match candidates.is_empty() {
            _ if !hearing.is_final && (!awaited.is_empty() || round.worktree.git.busy) => {
                Author::Pending { candidates, awaited }
            }
            true => Author::Outside,
            false => Author::Uncertain(candidates),
        };
        (author, None)
    }

    /// The author's step. All changes of one round that have the same author, other than a call, share one.
    fn step_of(&self, round: &mut Round, hearing: &Hearing, author: &Author, time: Option<Time>) -> Result<StepId> {
        if let Some((_, step)) = round.causes.iter().find(|(known, _)| known == author) {
            return Ok(*step);
        }
        // The low bits keep the causes of one round apart.
        let barrier = round.update.entry << 20 | round.causes.len() as u64;
        let writer = match author {
            Author::Call(step, _) => return Ok(*step),
            Author::Git => Writer::Git { barrier },
            Author::Uncertain(candidates) | Author::Pending { candidates, .. } if !candidates.is_empty() => {
                Writer::Uncertain { barrier, candidates: candidates.clone() }
            }
            _ => Writer::Outside { barrier },
        };
        let time = time.unwrap_or(hearing.found).min(hearing.found);
        let step = self.objects.put(&Cause { time, worktree: round.worktree.id, writer }, None)?;
        round.causes.push((author.clone(), step));
        Ok(step)
    }

    fn push(
        &self,
        round: &mut Round,
        hearing: &mut Hearing,
        chain: &mut Chain,
        author: Author,
        bytes: Bytes,
        lines: Lines,
    ) -> Result<()> {
        let (subject, is_first) = (chain.subject, chain.revisions.is_empty());
        let step = self.step_of(round, hearing, &author, subject.time)?;
        let content = match subject.after {
            after if bytes == chain.new => after,
            after => {
                let blob = self.objects.put_blob(&bytes[..], chain.file.and_then(|file| file.content.blob()))?;
                after.map(|after| after.with_blob(blob))
            }
        };
        let (carry, blame) = match lines {
            Lines::Recalled(carry, blame) => (carry, blame),
            Lines::Written(mut carry) => {
                let origin = match &author {
                    Author::Call(step, evidence) => Origin::Agent(*step, *evidence),
                    Author::Uncertain(candidates) | Author::Pending { candidates, .. } if !candidates.is_empty() => {
                        Origin::Uncertain(step)
                    }
                    _ => Origin::Outside(step),
                };
                let old = chain.file.map(|file| self.objects.blame(file)).transpose()?.unwrap_or_default();
                let mut blame = labels::carried(&old, &carry, step, origin, is_first && subject.from.is_some());
                if let Some(donor) = subject.donor.filter(|_| content == subject.after) {
                    let donor = self.objects.blame(donor)?;
                    let given =
                        carry.fates.iter().zip(donor.labels()).enumerate().filter(|(_, (fate, _))| **fate == Fate::New);
                    blame = blame.patched(&Vec::from_iter(
                        given.map(|(line, (_, label))| (line, label.touched_by(step, Touch::Moved))),
                    ));
                } else if let Some(memory) = hearing.memory.as_mut().filter(|_| !hearing.joining) {
                    let clipboard = memory.clipboards.entry(self.turn_of(&author)).or_default();
                    clipboard.0 = hearing.found;
                    if !memory.scratch.contains_key(&subject.path) {
                        clipboard.1.note_removed(step, &lines::split(&chain.bytes), &old, &carry);
                    }
                    if let Some(blob) = content.and_then(Content::blob) {
                        let place = Place { path: subject.path.clone(), blob, step };
                        clipboard.1.note_added(place, &lines::split(text(&bytes)), &carry);
                    }
                }
                if lines::is_binary(&chain.bytes) || lines::is_binary(&bytes) {
                    (carry.plus, carry.minus) = (0, 0);
                }
                (carry, blame)
            }
        };
        let changed =
            carry.fates.iter().map(|fate| is_first && subject.from.is_some() || !matches!(fate, Fate::Same(_)));
        let written = labels::stretches(
            changed.zip(blame.labels()).map(|(changed, label)| changed && label.origin != Origin::Baseline),
        );
        let blame = self.put_blame(&blame, chain.file)?;
        let after = content.map(|content| File { content, blame });
        let (before, from) = if is_first { (subject.before, subject.from.clone()) } else { (chain.file, None) };
        let change =
            FileChange { path: subject.path.clone(), from, before, after, added: carry.plus, removed: carry.minus };
        chain.revisions.push(Revision { author, step, change, written });
        (chain.file, chain.bytes) = (after, bytes);
        Ok(())
    }

    pub(super) fn put_blame(&self, blame: &BlameMap, earlier: Option<File>) -> Result<Option<BlameId>> {
        (!blame.is_baseline()).then(|| self.objects.put(blame, earlier.and_then(|file| file.blame))).transpose()
    }

    /// The turn within which a moved block is followed: for a doubtful change, its likeliest author's.
    fn turn_of(&self, author: &Author) -> Option<TurnKey> {
        let step = match author {
            Author::Call(step, _) => step,
            Author::Uncertain(candidates) | Author::Pending { candidates, .. } => candidates.first()?,
            Author::Outside | Author::Git => return None,
        };
        let call = &self.calls.iter().find(|live| live.open.step == *step)?.call;
        Some((call.session.clone(), call.turn.as_ref().map(|turn| turn.id.clone())))
    }
}

/// A binary file that becomes text keeps the lines that it had. One that stays binary is not compared.
fn carry(old: &[u8], new: &[u8]) -> Carry {
    lines::carry(if lines::is_binary(new) { text(old) } else { old }, text(new))
}

fn fresh<'a>(content: &'a [u8], carry: &Carry) -> Vec<&'a [u8]> {
    lines::split(text(content))
        .into_iter()
        .zip(&carry.fates)
        .filter(|(_, fate)| **fate == Fate::New)
        .map(|(line, _)| line)
        .collect()
}

impl Round<'_> {
    fn has_changes(&self, step: StepId) -> bool {
        self.changes.iter().any(|(known, _)| *known == step)
    }
}
