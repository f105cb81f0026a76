//! The fate of each line across one change to a file.

use foldhash::HashMap;
use similar::WhitespaceMode;

use super::diff::{Region, Versions};
use super::regroup::Regrouping;
use super::resemblance;
use super::strays::without_strays;
use super::tokens::Lexer;

/// What a line of the new version is. The number is the index of the old line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Byte for byte the old line.
    Same(usize),
    /// It differs only in white space, wrapping, quote style or trailing commas.
    Reformatted(usize),
    New,
}

impl Fate {
    pub fn source(self) -> Option<usize> {
        match self {
            Fate::Same(old) | Fate::Reformatted(old) => Some(old),
            Fate::New => None,
        }
    }
}

/// How one version of a file carries over into the next. Sources never decrease from one line to the next.
#[derive(Clone, Debug, Default)]
pub struct Carry {
    /// One for each new line.
    pub fates: Vec<Fate>,
    /// One for each old line: whether nothing of it was carried.
    pub removed: Vec<bool>,
    /// The lines that the plain diff adds, as in `git diff --numstat`.
    pub plus: u32,
    /// The lines that the plain diff deletes.
    pub minus: u32,
}

/// Follows each line from `old` into `new`.
pub fn carry(old: &[u8], new: &[u8]) -> Carry {
    carry_within(old, new, 0, 0)
}

/// As [`carry`], when the place of the edit is known: the first `head` and last `tail` lines are pinned to each
/// other, as far as they are equal. Among repeated lines, the inserted one is then the new one.
pub fn carry_within(old: &[u8], new: &[u8], head: usize, tail: usize) -> Carry {
    let versions = Versions::new(old, new);
    let whole = versions.whole();
    let window = versions.window(&versions.trim(&whole, head, tail));
    let runs = versions.equal_runs(&window, WhitespaceMode::Exact);
    let equal: usize = runs.iter().map(|run| run.old.len()).sum();
    let mut carry = Carry {
        fates: vec![Fate::New; whole.new.len()],
        removed: vec![true; whole.old.len()],
        plus: (window.new.len() - equal) as u32,
        minus: (window.old.len() - equal) as u32,
    };
    for (old, new) in whole.gaps([&window]).iter().chain(&runs).flat_map(Region::pairs) {
        carry.fates[new] = Fate::Same(old);
        carry.removed[old] = false;
    }
    if carry.plus > 0 && carry.minus > 0 {
        carry.refine(&versions, &window, &runs);
    }
    carry
}

impl Carry {
    /// Improves on the plain diff, whose equal `runs` are already entered.
    fn refine(&mut self, versions: &Versions, window: &Region, runs: &[Region]) {
        let firm = firm_parts(versions, window, runs);
        let mut lexers = (Lexer::new(&versions.old), Lexer::new(&versions.new));
        let mut links = Vec::new();
        for (index, region) in window.gaps(&firm).iter().enumerate() {
            links.extend(self.regroup(versions, region, &mut lexers));
            links.extend(firm.get(index).cloned());
        }
        for unlinked in window.gaps(&without_strays(versions, window, links)) {
            self.forget(&unlinked);
        }
    }

    /// Pairs the lines of `region` afresh, and returns the groups that it made.
    fn regroup(&mut self, versions: &Versions, region: &Region, (old, new): &mut (Lexer, Lexer)) -> Vec<Region> {
        let plain: Vec<_> = self.fates[region.new.clone()].iter().map(|fate| fate.source()).collect();
        if !plain.contains(&None) || !self.removed[region.old.clone()].contains(&true) {
            let link =
                |(new, old): (usize, Option<usize>)| old.map(|old| Region { old: old..old + 1, new: new..new + 1 });
            return region.new.clone().zip(plain).filter_map(link).collect();
        }
        let streams = (old.stream(region.old.clone()), new.stream(region.new.clone()));
        let regrouping = Regrouping::new(versions, region, streams, plain);
        let groups = regrouping.groups();
        self.forget(region);
        for group in &groups {
            regrouping.carried(group).for_each(|old| self.removed[old] = false);
            for (old, new) in regrouping.sources(group) {
                let is_same = versions.old.line(old) == versions.new.line(new);
                self.fates[new] = if is_same { Fate::Same(old) } else { Fate::Reformatted(old) };
            }
        }
        groups
    }

    fn forget(&mut self, region: &Region) {
        self.fates[region.new.clone()].fill(Fate::New);
        self.removed[region.old.clone()].fill(true);
    }
}

/// The parts of the equal runs that are beyond doubt: from the first line that has substance and occurs once in each
/// version, to the last. Any other line may have been paired with a twin that a formatter gave the same indentation.
fn firm_parts(versions: &Versions, window: &Region, runs: &[Region]) -> Vec<Region> {
    let mut occurrences: HashMap<&[u8], u32> =
        HashMap::with_capacity_and_hasher(window.old.len(), foldhash::fast::RandomState::default());
    let old_keys = window.old.clone().map(|old| versions.old.key(old));
    for key in old_keys.chain(window.new.clone().map(|new| versions.new.key(new))) {
        *occurrences.entry(key).or_default() += 1;
    }
    let is_firm = |&(old, _): &(usize, usize)| occurrences[versions.old.key(old)] == 2 && !versions.old.is_trivial(old);
    let firm_part = |run: &Region| {
        let (first, last) = (run.pairs().find(is_firm)?, run.pairs().rfind(is_firm)?);
        Some(Region { old: first.0..last.0 + 1, new: first.1..last.1 + 1 })
    };
    runs.iter().filter_map(firm_part).collect()
}

/// For each new line, the old line that has the same key and that a diff pairs it with.
pub fn align(old: &[u8], new: &[u8]) -> Vec<Option<usize>> {
    let versions = Versions::new(old, new);
    let whole = versions.whole();
    let window = versions.window(&whole);
    let runs = versions.equal_runs(&window, WhitespaceMode::IgnoreAll);
    // The diff sees a BOM as text, so it leaves first lines that differ by one in the first gap.
    let first_lines = window.gaps(runs.first()).swap_remove(0).pairs().take(1);
    let mut aligned = vec![None; whole.new.len()];
    for (old, new) in whole.gaps([&window]).iter().chain(&runs).flat_map(Region::pairs).chain(first_lines) {
        aligned[new] = (versions.old.key(old) == versions.new.key(new)).then_some(old);
    }
    aligned
}

/// As [`align`], but first of all as git's own diff pairs them. Two diffs can differ on which `}` is the old one, and
/// here both are.
pub fn align_widely(old: &[u8], new: &[u8]) -> Vec<Option<usize>> {
    let (versions, mut aligned) = (Versions::new(old, new), align(old, new));
    for (old, new) in versions.whole().gaps(&versions.hunks()).iter().flat_map(Region::pairs) {
        aligned[new] = Some(old);
    }
    aligned
}

/// For a new line, the removed line of the same hunk that it most resembles or plainly replaced. `None` for a pure
/// insertion, and for a line that was carried.
pub fn likeliest_predecessor(old: &[u8], new: &[u8], carry: &Carry, line: usize) -> Option<usize> {
    const RESEMBLES: f32 = 0.4;
    let Carry { fates, removed, .. } = carry;
    if fates.get(line) != Some(&Fate::New) {
        return None;
    }
    let versions = Versions::new(old, new);
    let carried = |new: usize| Some((fates[new].source()?, new));
    let start = (0..line).rev().find_map(carried).map_or((0, 0), |(old, new)| (old + 1, new + 1));
    let end = (line..fates.len()).find_map(carried).unwrap_or((removed.len(), fates.len()));
    let candidates: Vec<usize> = (start.0..end.0).filter(|&old| removed[old]).collect();
    let in_its_place = (candidates.len() == end.1 - start.1).then(|| candidates[line - start.1]);
    let score = |old: usize| resemblance::of_lines(versions.old.line(old), versions.new.line(line));
    // The last of equals wins, which makes that the line in its place, or else the first.
    let scored = candidates.iter().rev().copied().chain(in_its_place).map(|old| (score(old), old));
    let best = scored.filter(|&(score, _)| score >= RESEMBLES).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, old)| old).or(in_its_place)
}
