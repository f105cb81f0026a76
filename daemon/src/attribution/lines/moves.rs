//! Finds blocks that were removed in one place and added in another, from fingerprints alone.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::line::{fingerprint, weight};

const MIN_LINES: usize = 3;
/// A block needs two lines that are not trivial, or one of this weight.
const MIN_LONE_WEIGHT: u16 = 20;
/// The base of the rolling hash. Any large odd number does.
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

/// What is kept of a line in order to recognise it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Print {
    pub fingerprint: u64,
    pub weight: u16,
}

impl Print {
    pub fn of(line: &[u8]) -> Print {
        Print { fingerprint: fingerprint(line), weight: u16::try_from(weight(line)).unwrap_or(u16::MAX) }
    }
}

/// A moved block. Each end is the index of a run and an offset in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: (usize, usize),
    pub to: (usize, usize),
    pub len: usize,
}

/// The blocks of three or more lines with substance that both the `removed` and the `added` runs of lines hold.
///
/// Each line is used once, and longer blocks choose first. Lengths that are within an eighth of each other may count
/// as equal, which keeps the number of passes logarithmic.
pub fn find_moves(removed: &[&[Print]], added: &[&[Print]]) -> Vec<Move> {
    let (mut from, mut to) = (Side::new(removed), Side::new(added));
    from.keep_shared_with(&to);
    to.keep_shared_with(&from);
    let mut moves = Vec::new();
    let mut len = usize::MAX;
    loop {
        len = len.min(from.longest_stretch()).min(to.longest_stretch());
        if len < MIN_LINES {
            break;
        }
        take_blocks(&mut from, &mut to, len, &mut moves);
        len -= (len / 8).max(1);
    }
    moves.sort_by_key(|block| std::cmp::Reverse(block.len));
    moves
}

/// Takes the blocks of at least `len` lines.
fn take_blocks(from: &mut Side, to: &mut Side, len: usize, moves: &mut Vec<Move>) {
    let mut sources: HashMap<u64, VecDeque<usize>> = HashMap::default();
    for (hash, start) in from.windows(len) {
        sources.entry(hash).or_default().push_back(start);
    }
    for (hash, target) in to.windows(len) {
        if !to.is_free(target, len) || !to.has_substance(target..target + len) {
            continue;
        }
        let Some(queue) = sources.get_mut(&hash) else { continue };
        let Some(source) = std::iter::from_fn(|| queue.pop_front()).find(|&start| from.is_free(start, len)) else {
            continue;
        };
        let matches = |&(old, new): &(usize, usize)| from.free[old].is_some() && from.free[old] == to.free[new];
        let forwards = (source..).zip(target..).take_while(matches).count();
        if forwards < len {
            continue;
        }
        let backwards = (0..source).rev().zip((0..target).rev()).take_while(matches).count();
        let len = backwards + forwards;
        moves.push(Move { from: from.take(source - backwards, len), to: to.take(target - backwards, len), len });
    }
}

/// The runs of one side, end to end.
struct Side {
    /// The fingerprints of the lines that a block can still use. A `None` follows each run.
    free: Vec<Option<u64>>,
    run_starts: Vec<usize>,
    /// Running totals of substance: 1 for a line that is not trivial, 2 for one that is enough on its own.
    substance: Vec<usize>,
}

impl Side {
    fn new(runs: &[&[Print]]) -> Self {
        let mut side = Side { free: Vec::new(), run_starts: Vec::new(), substance: Vec::new() };
        let mut total = 0;
        for run in runs {
            side.run_starts.push(side.free.len());
            for print in *run {
                side.free.push(Some(print.fingerprint));
                side.substance.push(total);
                total += usize::from(print.weight > 0) + usize::from(print.weight >= MIN_LONE_WEIGHT);
            }
            side.free.push(None);
            side.substance.push(total);
        }
        side
    }

    /// Sets aside the lines that are in no block at all, so that a rewrite or a shuffle costs one pass.
    fn keep_shared_with(&mut self, other: &Side) {
        let theirs: HashSet<u64> = other.windows(MIN_LINES).into_iter().map(|(hash, _)| hash).collect();
        let mut shared = vec![None; self.free.len()];
        for (_, start) in self.windows(MIN_LINES).into_iter().filter(|(hash, _)| theirs.contains(hash)) {
            shared[start..start + MIN_LINES].copy_from_slice(&self.free[start..start + MIN_LINES]);
        }
        self.free = shared;
    }

    fn longest_stretch(&self) -> usize {
        self.free.split(Option::is_none).map(<[_]>::len).max().unwrap_or(0)
    }

    /// The hash and start of every `len` consecutive free lines.
    fn windows(&self, len: usize) -> Vec<(u64, usize)> {
        let leaving = BASE.wrapping_pow(len as u32);
        let (mut hash, mut held) = (0u64, 0);
        let mut windows = Vec::new();
        for (index, line) in self.free.iter().enumerate() {
            let Some(line) = line else {
                (hash, held) = (0, 0);
                continue;
            };
            hash = hash.wrapping_mul(BASE).wrapping_add(*line);
            held += 1;
            if held > len {
                hash = hash.wrapping_sub(self.free[index - len].unwrap_or(0).wrapping_mul(leaving));
            }
            if held >= len {
                windows.push((hash, index + 1 - len));
            }
        }
        windows
    }

    /// Blocks taken in this pass are no shorter than the window, so one that overlaps it covers an end of it.
    fn is_free(&self, start: usize, len: usize) -> bool {
        self.free[start].is_some() && self.free[start + len - 1].is_some()
    }

    fn has_substance(&self, lines: Range<usize>) -> bool {
        self.substance[lines.end] - self.substance[lines.start] >= 2
    }

    /// Uses up the lines, and returns the run and offset of the first.
    fn take(&mut self, start: usize, len: usize) -> (usize, usize) {
        self.free[start..start + len].fill(None);
        let run = self.run_starts.partition_point(|&run_start| run_start <= start) - 1;
        (run, start - self.run_starts[run])
    }
}
