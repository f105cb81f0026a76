//! Makes one revision of a file: its step, the labels of its lines, and its record.

use std::ops::Range;

use super::changes::TurnKey;
use super::revise::{Author, Hearing, Subject};
use super::{Recorder, Round};
use crate::attribution::labels;
use crate::attribution::lines::{self, Carry, Fate};
use crate::attribution::moves::Place;
use crate::model::*;
use crate::store::{Bytes, Result};

pub struct Revision {
    pub author: Author,
    pub step: StepId,
    pub change: FileChange,
    /// The lines that Recall should know this version by.
    pub written: Vec<Range<u32>>,
}

/// A file on its way from `before` to `after`.
pub struct Chain<'a> {
    pub subject: &'a Subject,
    pub new: Bytes,
    /// The version reached so far, and its bytes.
    pub file: Option<File>,
    pub bytes: Bytes,
    pub revisions: Vec<Revision>,
}

/// How a revision's lines get their labels.
pub enum Lines {
    /// New lines are the author's.
    Written(Carry),
    Recalled(Carry, BlameMap),
}

pub fn text(bytes: &[u8]) -> &[u8] {
    if lines::is_binary(bytes) { &[] } else { bytes }
}

impl Recorder {
    /// A binary file has no lines.
    pub(super) fn text_of(&self, file: Option<File>) -> Result<Bytes> {
        let bytes = self.objects.content(file.map(|file| file.content))?;
        Ok(if lines::is_binary(&bytes) { Bytes::default() } else { bytes })
    }

    /// The author's step. All changes of one round that have the same author, other than a call, share one.
    pub(super) fn step_of(
        &self,
        round: &mut Round,
        hearing: &Hearing,
        author: &Author,
        time: Option<Time>,
    ) -> Result<StepId> {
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

    pub(super) fn push(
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
        let is_recalled = matches!(lines, Lines::Recalled(..));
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
                let donor = subject.donor.filter(|_| content == subject.after);
                if let Some(donor) = donor {
                    let donor = self.objects.blame(donor)?;
                    let given =
                        carry.fates.iter().zip(donor.labels()).enumerate().filter(|(_, (fate, _))| **fate == Fate::New);
                    blame = blame.patched(&Vec::from_iter(
                        given.map(|(line, (_, label))| (line, label.touched_by(step, Touch::Moved))),
                    ));
                }
                if let Some(memory) = hearing.memory.as_mut().filter(|_| !hearing.joining) {
                    let clipboard = memory.clipboards.entry(self.turn_of(&author)).or_default();
                    clipboard.0 = hearing.found;
                    if content.is_some() || !memory.scratch.contains_key(&subject.path) {
                        clipboard.1.note_removed(step, &lines::split(&chain.bytes), &old, &carry);
                    }
                    if let Some(blob) = content.and_then(Content::blob).filter(|_| donor.is_none()) {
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
        let mode = subject.mode.or_else(|| subject.before?.mode);
        let after = content.map(|content| File { content, blame, mode });
        let (before, from) = if is_first { (subject.before, subject.from.clone()) } else { (chain.file, None) };
        let (path, added, removed) = (subject.path.clone(), carry.plus, carry.minus);
        let change = FileChange { path, from, before, after, added, removed, is_recalled };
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
