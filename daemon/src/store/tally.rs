//! What one step did to whose lines. The index keeps this, so that statistics read no step and no old BlameMap.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Objects, Result};
use crate::model::*;

/// Who changed a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Hand {
    Call,
    Person,
    Regent,
    /// Git, a note of git-ai, or one of several possible writers.
    Unknown,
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
            Writer::Operation(_) => Hand::Regent,
            Writer::Git { .. } | Writer::Uncertain { .. } => Hand::Unknown,
        };
        let mut own: BTreeMap<&RepoPath, i64> = BTreeMap::new();
        let mut others: BTreeMap<u64, BTreeMap<(&RepoPath, Hand), i64>> = BTreeMap::new();
        for passage in &step.passages {
            *own.entry(&passage.path).or_default() += passage.added_lines().count() as i64;
        }
        for change in &step.changes {
            let by = if change.is_recalled { Hand::Unknown } else { hand };
            if by == Hand::Call {
                own.entry(&change.path).or_default();
            }
            for (file, sign) in [(change.before, -1), (change.after, 1)] {
                let Some(file) = file else { continue };
                for (lines, label) in objects.blame(file)?.runs() {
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
        let mut shifts = Vec::new();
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
