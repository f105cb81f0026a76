//! What one step did to whose lines. The index keeps this, so that statistics read no step and no old BlameMap.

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

#[derive(Debug, Serialize, Deserialize)]
pub struct Tally {
    pub hand: Hand,
    /// For a call: each file that it changed, and how many lines there became its own.
    pub written: Vec<(RepoPath, u32)>,
    pub shifts: Vec<Shift>,
}

/// Lines of an earlier call that left a file, or came back. Those that only moved to another are left out.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shift {
    /// The first 64 bits of that call's id.
    pub author: u64,
    pub path: RepoPath,
    pub lines: i64,
    pub hand: Hand,
}

impl Tally {
    /// None for a call that changed no file.
    pub fn of(objects: &Objects, step: &Step, cause: &Cause) -> Result<Option<Self>> {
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
        for passage in &step.passages {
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
                shifts.push(Shift { author, path: change.path.clone(), lines, hand: Hand::Layout });
            }
            for (blame, sign) in [(before, -1), (after, 1)] {
                for (lines, label) in blame.runs() {
                    let count = match label.origin {
                        Origin::Agent(author, _) if author == step.cause => own.entry(&change.path).or_default(),
                        Origin::Agent(author, _) => {
                            others.entry(author.hash.short()).or_default().entry((&change.path, by)).or_default()
                        }
                        _ => continue,
                    };
                    *count += sign * lines.len() as i64;
                }
            }
        }
        for (author, files) in others {
            let mut net: i64 = files.values().sum();
            for ((path, hand), lines) in files {
                let lines = lines.clamp(net.min(0), net.max(0));
                net -= lines;
                shifts.extend((lines != 0).then(|| Shift { author, path: path.clone(), lines, hand }));
            }
        }
        let written = own.into_iter().map(|(path, lines)| (path.clone(), lines.try_into().unwrap_or(0))).collect();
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
