//! Blocks that are cut in one place and pasted in another, within one step or one turn, in either order.

use std::ops::Range;

use foldhash::HashSet;

use super::labels::stretches;
use super::lines::{self, Carry, Fate, Print};
use crate::model::{BlameMap, BlobId, Label, RepoPath, StepId, Touch};

const SHORTEST: usize = 3;
/// Lines remembered on each side between steps. Every later step with a block pays for them.
const REMEMBERED: usize = 50_000;

struct Cut {
    path: RepoPath,
    step: StepId,
    prints: Vec<Print>,
    labels: BlameMap,
    is_new: bool,
}

struct Paste {
    place: Place,
    start: usize,
    prints: Vec<Print>,
    is_new: bool,
}

/// One version of a file, and the step that made it.
#[derive(Clone, PartialEq, Eq)]
pub struct Place {
    pub path: RepoPath,
    pub blob: BlobId,
    pub step: StepId,
}

/// The blocks that one turn has removed and added, and that have found no partner yet.
#[derive(Default)]
pub struct Clipboard {
    cuts: Vec<Cut>,
    pastes: Vec<Paste>,
    spent: u64,
}

fn blocks(lines: &[&[u8]], flags: impl Iterator<Item = bool>) -> impl Iterator<Item = (Range<usize>, Vec<Print>)> {
    let ranges = stretches(flags).into_iter().map(|range| range.start as usize..range.end as usize);
    ranges
        .filter(|range| range.len() >= SHORTEST)
        .map(|range| (range.clone(), lines[range].iter().map(|line| Print::of(line)).collect()))
}

impl Clipboard {
    pub fn note_removed(&mut self, path: &RepoPath, step: StepId, old: &[&[u8]], blame: &BlameMap, carry: &Carry) {
        let mut table = None;
        for (range, prints) in blocks(old, carry.removed.iter().copied()) {
            let table = table.get_or_insert_with(|| blame.table(old.len()));
            let labels = table[range].iter().map(|label| **label).collect();
            self.cuts.push(Cut { path: path.clone(), step, prints, labels, is_new: true });
        }
    }

    pub fn note_added(&mut self, place: Place, new: &[&[u8]], carry: &Carry) {
        for (range, prints) in blocks(new, carry.fates.iter().map(|fate| *fate == Fate::New)) {
            self.pastes.push(Paste { place: place.clone(), start: range.start, prints, is_new: true });
        }
    }

    /// Pairs what was noted since the last call with all that is remembered. Returns the lines to label anew.
    pub fn pair(&mut self) -> Vec<(Place, Vec<(usize, Label)>)> {
        if !self.cuts.iter().any(|cut| cut.is_new) && !self.pastes.iter().any(|paste| paste.is_new) {
            return Vec::new();
        }
        self.forget_pastes_cut_again();
        let cuts: Vec<&[Print]> = self.cuts.iter().map(|cut| &cut.prints[..]).collect();
        let pastes: Vec<&[Print]> = self.pastes.iter().map(|paste| &paste.prints[..]).collect();
        let mut moves = lines::find_moves(&cuts, &pastes);
        moves.sort_by_key(|found| found.to);
        let mut patches: Vec<(Place, Vec<(usize, Label)>)> = Vec::new();
        for lines::Move { from, to, len } in moves {
            let (cut, paste) = (&mut self.cuts[from.0], &mut self.pastes[to.0]);
            // The step that completes a move is the one that shows in the line's history.
            let step = if paste.is_new { paste.place.step } else { cut.step };
            let labels = cut.labels.labels().skip(from.1).take(len).map(|label| label.touched_by(step, Touch::Moved));
            let lines = (paste.start + to.1..).zip(labels);
            match patches.last_mut() {
                Some((place, earlier)) if *place == paste.place => earlier.extend(lines),
                _ => patches.push((paste.place.clone(), lines.collect())),
            }
            for print in cut.prints[from.1..][..len].iter_mut().chain(&mut paste.prints[to.1..][..len]) {
                spend(print, &mut self.spent);
            }
        }
        keep_latest(&mut self.cuts, |cut| (&mut cut.is_new, cut.prints.len()));
        keep_latest(&mut self.pastes, |paste| (&mut paste.is_new, paste.prints.len()));
        patches
    }

    /// Lines that this turn wrote and now removes are no longer there to be the end of a move.
    fn forget_pastes_cut_again(&mut self) {
        let mut gone = HashSet::default();
        for cut in self.cuts.iter().filter(|cut| cut.is_new) {
            let lines = cut.prints.iter().zip(cut.labels.labels());
            gone.extend(lines.filter_map(|(print, label)| Some((&cut.path, label.origin.step()?, print.fingerprint))));
        }
        for Paste { place, prints, .. } in self.pastes.iter_mut().filter(|paste| !paste.is_new) {
            let is_gone = |print: &&mut Print| gone.contains(&(&place.path, place.step, print.fingerprint));
            prints.iter_mut().filter(is_gone).for_each(|print| spend(print, &mut self.spent));
        }
    }
}

/// Makes a line match nothing.
fn spend(print: &mut Print, spent: &mut u64) {
    *spent += 1;
    *print = Print { fingerprint: *spent, weight: 0 };
}

fn keep_latest<T>(blocks: &mut Vec<T>, parts: impl Fn(&mut T) -> (&mut bool, usize)) {
    let mut total = 0;
    let kept = blocks.iter_mut().rev().map(parts).take_while(|(_, length)| {
        total += length;
        total <= REMEMBERED
    });
    let count = kept.map(|(is_new, _)| *is_new = false).count();
    blocks.drain(..blocks.len() - count);
}
