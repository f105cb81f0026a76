//! What one step did to whose lines. The index keeps this, so that statistics read no step and no BlameMap.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Objects, Result};
use crate::attribution::lines::{self, Fate};
use crate::model::*;

/// Who changed a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Hand {
    Call,
    Person,
    Regent,
    /// Git, a note of git-ai, or one of several possible writers.
    Unknown,
    Undo,
    /// Nobody wrote or removed anything: lines were wrapped or joined, or markers came and went.
    Layout,
}

/// A step with its [`Tally`]. Tens of thousands are decoded for one answer, so their paths are borrowed.
#[derive(Serialize, Deserialize)]
pub struct Tallied<'a> {
    /// The first 64 bits of its id.
    #[serde(with = "postcard::fixint::le")]
    pub step: u64,
    pub time: Time,
    /// As [`super::Index::key_of`] gives it.
    pub session: Option<i64>,
    #[serde(borrow)]
    pub tally: Tally<'a>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Tally<'a> {
    pub hand: Hand,
    /// For a call: each file that it changed, and how many lines there became its own.
    #[serde(borrow)]
    pub written: Vec<(&'a [u8], u32)>,
    pub shifts: Vec<Shift<'a>>,
}

/// Lines of an earlier call that left a file, or came back. Those that only moved to another are left out.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shift<'a> {
    /// The first 64 bits of that call's id.
    #[serde(with = "postcard::fixint::le")]
    pub author: u64,
    pub path: &'a [u8],
    pub lines: i64,
    pub hand: Hand,
}

/// How many lines one BlameMap gives to each step.
#[derive(Serialize, Deserialize)]
pub struct Holdings {
    pub blame: BlameId,
    pub steps: Vec<Holding>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Holding {
    /// The first 64 bits of its id.
    #[serde(with = "postcard::fixint::le")]
    pub step: u64,
    pub is_outside: bool,
    pub lines: u32,
}

impl Holdings {
    pub fn of(objects: &Objects, blame: BlameId) -> Result<Self> {
        let mut counts = BTreeMap::new();
        for (lines, Label { origin, .. }) in objects.get(blame)?.runs() {
            if let Some(step) = origin.step() {
                *counts.entry((step.hash.short(), matches!(origin, Origin::Outside(_)))).or_default() +=
                    lines.len() as u32;
            }
        }
        let steps = counts.into_iter().map(|((step, is_outside), lines)| Holding { step, is_outside, lines });
        Ok(Self { blame, steps: steps.collect() })
    }
}

impl<'a> Tally<'a> {
    /// None for a call that changed no file.
    pub fn of(objects: &Objects, step: &'a Step, cause: &Cause) -> Result<Option<Self>> {
        let hand = match cause.writer {
            // Rebased commits repeat a note, so its lines count as written only while they are alive.
            Writer::Call(_) if step.noted.is_some() => Hand::Unknown,
            Writer::Call(_) if step.changes.is_empty() && step.passages.is_empty() => return Ok(None),
            Writer::Call(_) => Hand::Call,
            Writer::Outside { .. } => Hand::Person,
            Writer::Operation(ref operation) => match operation.action {
                Action::Undo => Hand::Undo,
                ref action if action.is_annotation() => Hand::Layout,
                _ => Hand::Regent,
            },
            Writer::Git { .. } | Writer::Uncertain { .. } => Hand::Unknown,
        };
        let mut own: BTreeMap<&RepoPath, i64> = BTreeMap::new();
        let mut others: BTreeMap<u64, BTreeMap<(&RepoPath, Hand), i64>> = BTreeMap::new();
        let mut shifts = Vec::new();
        for passage in step.passages.iter().filter(|passage| passage.writing != Writing::Retelling) {
            *own.entry(&passage.path).or_default() += passage.added_lines().count() as i64;
        }
        for change in &step.changes {
            let by = if change.is_recalled { Hand::Unknown } else { hand };
            if by == Hand::Call {
                own.entry(&change.path).or_default();
            }
            let blame = |file: Option<File>| file.map_or_else(|| Ok(BlameMap::default()), |file| objects.blame(file));
            let (before, after) = (blame(change.before)?, blame(change.after)?);
            for (author, lines) in reflow(objects, step.cause, change, [&before, &after])? {
                *others.entry(author).or_default().entry((&change.path, by)).or_default() -= lines;
                shifts.push(Shift { author, path: change.path.bytes(), lines, hand: Hand::Layout });
            }
            for (runs, sign) in before.differing_runs(&after).into_iter().zip([-1, 1]) {
                for (lines, label) in runs {
                    let count = match label.origin {
                        Origin::Agent(author, _) if author == step.cause => own.entry(&change.path).or_default(),
                        Origin::Agent(author, _) => {
                            others.entry(author.hash.short()).or_default().entry((&change.path, by)).or_default()
                        }
                        _ => continue,
                    };
                    *count += sign * i64::from(*lines);
                }
            }
        }
        for (author, files) in others {
            let mut net: i64 = files.values().sum();
            for ((path, hand), lines) in files {
                let lines = lines.clamp(net.min(0), net.max(0));
                net -= lines;
                shifts.extend((lines != 0).then(|| Shift { author, path: path.bytes(), lines, hand }));
            }
        }
        let written = own.into_iter().map(|(path, lines)| (path.bytes(), lines.try_into().unwrap_or(0))).collect();
        Ok(Some(Self { hand, written, shifts }))
    }
}

/// How many lines each earlier call has gained or lost only because this step wrapped or joined them.
fn reflow(objects: &Objects, step: StepId, change: &FileChange, blames: [&BlameMap; 2]) -> Result<BTreeMap<u64, i64>> {
    let mut counts = BTreeMap::new();
    let author = |label: &Label| match label.origin {
        Origin::Agent(author, _) if author != step => Some(author.hash.short()),
        _ => None,
    };
    let is_reformatted = |label: Label| label.touched == Some((step, Touch::Reformatted)) && author(&label).is_some();
    if change.is_recalled || !blames[1].run_labels().any(is_reformatted) {
        return Ok(counts);
    }
    let text = |file: Option<File>| file.and_then(|it| it.content.blob()).map_or(Ok(None), |it| objects.original(it));
    let Some((old, new)) = text(change.before)?.zip(text(change.after)?) else { return Ok(counts) };
    let carry = lines::carry(&old, &new);
    let before = blames[0].labels().zip(carry.removed).map(|(label, is_removed)| (label, -i64::from(!is_removed)));
    let after = blames[1].labels().zip(carry.fates).map(|(label, fate)| (label, i64::from(fate != Fate::New)));
    for (label, lines) in before.chain(after) {
        if let Some(author) = author(label) {
            *counts.entry(author).or_default() += lines;
        }
    }
    counts.retain(|_, lines| *lines != 0);
    Ok(counts)
}
