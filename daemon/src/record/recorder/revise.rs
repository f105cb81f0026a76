//! Splits one file's change into revisions that have one author each, by the rules in their order.

use super::chain::{Chain, Lines, Revision, text};
use super::changes::Memory;
use super::recall::Git;
use super::{Recorder, Round};
use crate::attribution::lines::{self, Carry, Fate};
use crate::attribution::{Declaration, Intent, Sighting, Suspect, Verdict, Window, judge, labels};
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
    pub mode: Mode,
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

impl Recorder {
    pub(super) fn revise(&self, round: &mut Round, hearing: &mut Hearing, subject: &Subject) -> Result<Vec<Revision>> {
        let new = self.objects.content(subject.after)?;
        // Nobody knows which lines a file had while it was too large, so none is taken for new.
        let was_too_large = subject.base.is_some_and(|file| file.content == Content::TooLarge);
        let bytes =
            if was_too_large { new.clone() } else { self.objects.content(subject.base.map(|file| file.content))? };
        let mut chain = Chain { subject, new, file: subject.base, bytes, revisions: Vec::new() };
        let new = chain.new.clone();
        self.advance(round, hearing, &mut chain, new, Vec::new())?;
        Ok(chain.revisions)
    }

    /// Takes the chain as far as `target`, with none of the calls in `cleared` as an author.
    fn advance(
        &self,
        round: &mut Round,
        hearing: &mut Hearing,
        chain: &mut Chain,
        target: Bytes,
        mut cleared: Vec<usize>,
    ) -> Result<()> {
        let (subject, count) = (chain.subject, chain.revisions.len());
        let is_done = |chain: &Chain| chain.revisions.len() > count && chain.bytes == target;
        let (path, window) = (subject.path.under(round.root), hearing.window(subject.time));

        // Rule 1.
        let is_file = matches!(subject.after, Some(Content::Regular(_) | Content::Executable(_)));
        for at in hearing.suspects.clone() {
            let live = &self.calls[at];
            let Some(declaration) = live.intent.declaration(&path).filter(|_| !is_done(chain)) else {
                continue;
            };
            let step = live.open.step;
            let has_written = live.written.contains(&subject.path)
                || round.has_changed(step, &subject.path)
                || chain.revisions.iter().any(|made| made.step == step);
            if has_written || cleared.contains(&at) || !window.admits_declaration(&live.open.progress) {
                continue;
            }
            if matches!(declaration, Declaration::Deletion) && subject.after.is_none() {
                let (author, lines) =
                    (Author::Call(step, Evidence::Declared), Lines::Written(carry(&chain.bytes, &target)));
                self.push(round, hearing, chain, author, target.clone(), lines)?;
            }
            if !is_file {
                continue;
            }
            let confirmed = live.open.progress.outcome == Outcome::Succeeded;
            if let Some(original) = live.original.as_ref().map(String::as_bytes)
                && declaration.started_from(original, &chain.bytes)
                && declaration.explain(Some(original), &target, confirmed).is_some()
            {
                self.advance(round, hearing, chain, original.to_vec().into(), [&cleared[..], &[at]].concat())?;
            }
            if let Some(share) = declaration.explain(chain.file.map(|_| &chain.bytes[..]), &target, confirmed) {
                let carry = lines::carry_within(&chain.bytes, text(&share.content), share.head, share.tail);
                let author = Author::Call(step, Evidence::Declared);
                self.push(round, hearing, chain, author, share.content.into(), Lines::Written(carry))?;
                cleared.push(at);
            }
        }
        if !is_done(chain) && is_file && hearing.git.is_none() {
            self.through_backup(round, hearing, chain, &target, &cleared)?;
        }
        if !is_done(chain) {
            self.through_git(round, hearing, chain, target.clone(), &cleared)?;
        }
        if !is_done(chain) {
            self.judged(round, hearing, chain, target.clone(), &cleared)?;
        }
        Ok(())
    }

    /// Rule 2: content that was brought back.
    fn through_git(
        &self,
        round: &mut Round,
        hearing: &mut Hearing,
        chain: &mut Chain,
        new: Bytes,
        cleared: &[usize],
    ) -> Result<()> {
        let may_be_git = hearing.git.is_some() || hearing.joining;
        if !may_be_git && !hearing.suspects.iter().any(|at| self.calls[*at].intent.copies()) {
            return Ok(());
        }
        let subject = chain.subject;
        let carry = carry(&chain.bytes, &new);
        let fresh = fresh(&new, &carry);
        let (_, owner) = self.verdict(round, hearing, chain, &fresh, cleared, false);
        let intent = owner.as_ref().map(|(at, _)| &self.calls[*at].intent);
        let is_stated = intent.is_some_and(|intent| intent.states(&fresh));
        // A backup that is copied or moved back is no more new work than a stash is.
        let is_copy = !is_stated && intent.is_some_and(Intent::copies);
        let unexplained = may_be_git && owner.is_none_or(|(_, foreign)| foreign.contains(&true));
        let recorded = |lines: &[usize]| self.recorded_lines(&subject.path, &new, lines);
        let git = hearing.git.as_mut().filter(|_| subject.after.is_some());
        let printed = git.and_then(|git| git.printed(round.root, &subject.path, &new));
        // Lines are on record under the name that git has them by.
        let source = printed.as_ref().map_or(&subject.path, |printed| &printed.path);
        let arrival = hearing
            .git
            .as_mut()
            .map(|git| {
                // Naming a file does not account for all that git may have written there meanwhile.
                let unexplained = unexplained || git.has_acted() && !is_stated;
                git.arrival((subject, printed.as_ref()), &new, &carry, (unexplained, intent), recorded)
            })
            .transpose()?
            .flatten();
        let known = match subject.after.and_then(Content::blob).filter(|_| arrival.is_some() || unexplained || is_copy)
        {
            Some(_) => self.project.index.version(source, Id::new(Kind::Blob.hash(&new)))?,
            None => None,
        };
        // With no commit to show for it, it is enough that the file has been just so before.
        // That also goes before commits which hold only a part of it, as after a restore from the index.
        let arrival = arrival.filter(|_| !unexplained || known.is_none());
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
        round.arrived.insert(subject.path.clone());
        let blame = match known.filter(|_| foreign.is_empty()) {
            Some(version) => version.blame.map(|id| self.objects.get(id)).transpose()?.unwrap_or_default(),
            None => {
                let old = chain.file.map(|file| self.objects.blame(file)).transpose()?.unwrap_or_default();
                let carried = labels::carried(&old, &carry, step, Origin::Baseline, false);
                // What git alone has reformatted is no event in the life of a line that regent never saw written.
                let plain = |label: &Label| if label.origin == Origin::Baseline { Label::default() } else { *label };
                let carried: BlameMap = carried.labels().take(carry.fates.len()).map(plain).collect();
                carried.patched(&self.recall((hearing.git.as_mut(), round.root), source, text(&content), &carry)?)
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
    pub(super) fn verdict(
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
            same_bytes: chain.file.is_some() && subject.after.is_some() && chain.bytes == chain.new,
            is_blank: subject.before.is_none()
                && subject.after.and_then(Content::blob).is_some()
                && chain.new.is_empty(),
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
}

/// A binary file that becomes text keeps the lines that it had. One that stays binary is not compared.
pub(super) fn carry(old: &[u8], new: &[u8]) -> Carry {
    lines::carry(if lines::is_binary(new) { text(old) } else { old }, text(new))
}

pub(super) fn fresh<'a>(content: &'a [u8], carry: &Carry) -> Vec<&'a [u8]> {
    lines::split(text(content))
        .into_iter()
        .zip(&carry.fates)
        .filter(|(_, fate)| **fate == Fate::New)
        .map(|(line, _)| line)
        .collect()
}

impl Round<'_> {
    pub(super) fn has_changed(&self, step: StepId, path: &RepoPath) -> bool {
        self.changes.iter().any(|(known, changes)| *known == step && changes.iter().any(|change| change.path == *path))
    }
}
