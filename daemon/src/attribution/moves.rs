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
    pub fn note_removed(&mut self, step: StepId, old: &[&[u8]], blame: &BlameMap, carry: &Carry) {
        let mut table = None;
        for (range, prints) in blocks(old, carry.removed.iter().copied()) {
            let table = table.get_or_insert_with(|| blame.table(old.len()));
            let labels = table[range].iter().map(|label| **label).collect();
            self.cuts.push(Cut { step, prints, labels, is_new: true });
        }
    }

    pub fn note_added(&mut self, place: Place, new: &[&[u8]], carry: &Carry) {
        for (range, prints) in blocks(new, carry.fates.iter().map(|fate| *fate == Fate::New)) {
            self.pastes.push(Paste { place: place.clone(), start: range.start, prints, is_new: true });
        }
    }

    /// The files whose lines a later cut may label anew.
    pub fn pasted_files(&self) -> impl Iterator<Item = &RepoPath> {
        self.pastes.chunk_by(|a, b| a.place.path == b.place.path).map(|pastes| &pastes[0].place.path)
    }

    /// Pairs what was noted since the last call with all that is remembered. Returns the lines to label anew.
    pub fn pair(&mut self) -> Vec<(Place, Vec<(usize, Label)>)> {
        self.forget_pastes_cut_again();
        // A paste from an earlier step may have been removed since, so it gets only what no new paste wants.
        let mut patches = self.pair_where(|_| true, |paste| paste.is_new);
        patches.extend(self.pair_where(|cut| cut.is_new, |paste| !paste.is_new));
        keep_latest(&mut self.cuts, |cut| (&mut cut.is_new, cut.prints.len()));
        keep_latest(&mut self.pastes, |paste| (&mut paste.is_new, paste.prints.len()));
        patches
    }

    /// Lines that this turn wrote and now removes are no longer there to be the end of a move.
    fn forget_pastes_cut_again(&mut self) {
        let lines =
            self.cuts.iter().filter(|cut| cut.is_new).flat_map(|cut| cut.prints.iter().zip(cut.labels.labels()));
        let gone: HashSet<_> =
            lines.filter_map(|(print, label)| Some((label.origin.step()?, print.fingerprint))).collect();
        for Paste { place, prints, .. } in self.pastes.iter_mut().filter(|paste| !paste.is_new && !gone.is_empty()) {
            let prints = prints.iter_mut().filter(|print| gone.contains(&(place.step, print.fingerprint)));
            prints.for_each(|print| spend(print, &mut self.spent));
        }
    }

    fn pair_where(&mut self, cuts: fn(&Cut) -> bool, pastes: fn(&Paste) -> bool) -> Vec<(Place, Vec<(usize, Label)>)> {
        let mut cuts: Vec<&mut Cut> = self.cuts.iter_mut().filter(|cut| cuts(cut)).collect();
        let mut pastes: Vec<&mut Paste> = self.pastes.iter_mut().filter(|paste| pastes(paste)).collect();
        if cuts.is_empty() || pastes.is_empty() {
            return Vec::new();
        }
        // Of two cuts of the same text, the later has the truer labels.
        cuts.reverse();
        let removed: Vec<&[Print]> = cuts.iter().map(|cut| &cut.prints[..]).collect();
        let mut moves = lines::find_moves(&removed, &Vec::from_iter(pastes.iter().map(|paste| &paste.prints[..])));
        moves.sort_by_key(|found| found.to);
        let mut patches: Vec<(Place, Vec<(usize, Label)>)> = Vec::new();
        for lines::Move { from, to, len } in moves {
            let (cut, paste) = (&mut cuts[from.0], &mut pastes[to.0]);
            // The step that completes a move is the one that shows in the line's history.
            let step = if paste.is_new { paste.place.step } else { cut.step };
            let labels = cut.labels.labels().skip(from.1).take(len).map(|label| label.touched_by(step, Touch::Moved));
            let lines = (paste.start + to.1..).zip(labels);
            match patches.last_mut() {
                Some((place, earlier)) if *place == paste.place => earlier.extend(lines),
                _ => patches.push((paste.place.clone(), lines.collect())),
            }
            let used = &mut cut.prints[from.1..][..if paste.is_new { len } else { 0 }];
            for print in used.iter_mut().chain(&mut paste.prints[to.1..][..len]) {
                spend(print, &mut self.spent);
            }
        }
        patches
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
