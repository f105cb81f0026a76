//! Finds, in a changed region, the groups of old and of new lines that have the same token stream.
//!
//! A small region gets the best chain of groups, by dynamic programming. A large one is first cut into small ones.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use similar::WhitespaceMode;

use super::diff::{Region, Versions};
use super::tokens::{Stream, Token};

/// The most pairs of an old and a new line that are all tried.
const MAX_PAIRS: usize = 10_000;
/// How many tokens from the start of a line identify that place.
const LANDMARK_TOKENS: usize = 12;
/// How often a region is cut at landmarks. What repeats in a file is often unique in a part of it.
const MAX_CUTS: usize = 3;
/// How often each token may be compared, on average. Only degenerate input gets that far.
const EFFORT: usize = 200;

/// A byte of text that is kept outweighs all the reasons below, which choose among equal lines.
const BYTE_SCORE: u64 = 16;
const SAME_HEADING_SCORE: u64 = 8;
const PLAIN_DIFF_SCORE: u64 = 3;
const BLIND_DIFF_SCORE: u64 = 2;

pub(super) struct Regrouping<'a> {
    versions: &'a Versions<'a>,
    region: &'a Region,
    old: Stream,
    new: Stream,
    /// For each new line of the region, its old line by the plain diff, and by a diff that is blind to white space.
    plain: Vec<Option<usize>>,
    blind: Vec<Option<usize>>,
    effort_left: Cell<usize>,
}

impl<'a> Regrouping<'a> {
    pub fn new(
        versions: &'a Versions<'a>,
        region: &'a Region,
        (old, new): (Stream, Stream),
        plain: Vec<Option<usize>>,
    ) -> Self {
        let mut blind = vec![None; region.new.len()];
        // It only chooses among pairs, and a minified file's one line is slow to compare.
        let has_choice = region.old.len() * region.new.len() > 1;
        let runs = if has_choice { versions.equal_runs(region, WhitespaceMode::IgnoreAll) } else { Vec::new() };
        for (old, new) in runs.iter().flat_map(Region::pairs) {
            blind[new - region.new.start] = Some(old);
        }
        let tokens = old.span(region.old.clone()).len() + new.span(region.new.clone()).len();
        Regrouping { versions, region, old, new, plain, blind, effort_left: Cell::new(EFFORT * tokens) }
    }

    /// The groups, in order.
    pub fn groups(&self) -> Vec<Region> {
        let mut groups = Vec::new();
        self.solve(self.region, 0, &mut groups);
        groups
    }

    /// The old lines of a group that are carried. Blank lines inside a re-wrapped group are not.
    pub fn carried(&self, group: &Region) -> impl Iterator<Item = usize> {
        group.old.clone().filter(|&old| old == group.old.start || !self.old.of(old).is_empty())
    }

    /// Each new line of a group, after the old line that gave most of it.
    pub fn sources(&self, group: &Region) -> Vec<(usize, usize)> {
        if group.old.len() == 1 && group.new.len() == 1 {
            return group.pairs().collect();
        }
        let mut owners = group.old.clone().flat_map(|old| self.old.of(old).iter().map(move |token| (old, token.size)));
        let source = |new: usize| {
            let mut shares: Vec<(usize, u32)> = Vec::new();
            for (old, size) in owners.by_ref().take(self.new.of(new).len()) {
                match shares.last_mut() {
                    Some((last, share)) if *last == old => *share += size,
                    _ => shares.push((old, size)),
                }
            }
            shares.into_iter().min_by_key(|&(_, share)| Reverse(share)).map(|(old, _)| (old, new))
        };
        group.new.clone().filter_map(source).collect()
    }

    fn solve(&self, region: &Region, cuts: usize, groups: &mut Vec<Region>) {
        if is_small(region) {
            return self.best_chain(region, groups);
        }
        let landmarks = if cuts < MAX_CUTS { self.landmarks(region) } else { Vec::new() };
        if landmarks.is_empty() {
            return self.solve_repetitive(region, groups);
        }
        for (index, gap) in region.gaps(&landmarks).iter().enumerate() {
            self.solve(gap, cuts + 1, groups);
            groups.extend(landmarks.get(index).cloned());
        }
    }

    /// With nothing unique to hold on to, reads on for as long as the streams agree, then trusts the blind diff.
    fn solve_repetitive(&self, region: &Region, groups: &mut Vec<Region>) {
        let rest = self.follow(region, groups);
        let paired = rest.new.clone().filter_map(|new| Some((self.blind[new - self.region.new.start]?, new)));
        let pins: Vec<Region> = paired
            .filter(|&(old, new)| rest.old.contains(&old) && self.versions.old.key(old) == self.versions.new.key(new))
            .map(|(old, new)| Region { old: old..old + 1, new: new..new + 1 })
            .collect();
        for (index, gap) in rest.gaps(&pins).iter().enumerate() {
            if is_small(gap) {
                self.best_chain(gap, groups);
            } else {
                self.follow(gap, groups);
            }
            groups.extend(pins.get(index).cloned());
        }
    }

    /// Takes one group after another from the start of `region`, and returns what is left.
    fn follow(&self, region: &Region, groups: &mut Vec<Region>) -> Region {
        let mut rest = region.clone();
        while !rest.old.is_empty() && !rest.new.is_empty() {
            if let Some(group) = self.group_at(rest.old.start, rest.new.start, &rest) {
                (rest.old.start, rest.new.start) = (group.old.end, group.new.end);
                groups.push(group);
            } else if self.old.of(rest.old.start).is_empty() {
                rest.old.start += 1;
            } else if self.new.of(rest.new.start).is_empty() {
                rest.new.start += 1;
            } else {
                break;
            }
        }
        rest
    }

    /// The longest chain of groups whose first tokens start just one line in each version.
    fn landmarks(&self, region: &Region) -> Vec<Region> {
        let old_places = unique_openings(&self.old, region.old.clone());
        let new_places = unique_openings(&self.new, region.new.clone());
        let mut starts: Vec<(usize, usize)> =
            new_places.iter().filter_map(|(opening, new)| Some(((*old_places.get(opening)?)?, (*new)?))).collect();
        starts.retain(|&(_, new)| !self.versions.new.is_trivial(new));
        starts.sort_unstable();
        let mut chain: Vec<Region> = Vec::new();
        for (old, new) in longest_rising(&starts) {
            if chain.last().is_none_or(|last| last.old.end <= old && last.new.end <= new) {
                chain.extend(self.group_at(old, new, region));
            }
        }
        chain
    }

    fn best_chain(&self, region: &Region, groups: &mut Vec<Region>) {
        if region.old.is_empty() || region.new.is_empty() {
            return;
        }
        let old_headings: Vec<_> = region.old.clone().map(|old| self.versions.old.heading(old)).collect();
        let new_headings: Vec<_> = region.new.clone().map(|new| self.versions.new.heading(new)).collect();
        let cell = |old: usize, new: usize| (old - region.old.start) * (region.new.len() + 1) + new - region.new.start;
        // For each pair of lines, the best score from there on, and where the group ends that it starts with, if any.
        let mut best = vec![(0, None); cell(region.old.end, region.new.end) + 1];
        for (old, old_heading) in region.old.clone().zip(&old_headings).rev() {
            for (new, new_heading) in region.new.clone().zip(&new_headings).rev() {
                let mut choice = (best[cell(old + 1, new)].0.max(best[cell(old, new + 1)].0), None);
                if let Some(group) = self.group_at(old, new, region) {
                    let heading = SAME_HEADING_SCORE * u64::from(old_heading.is_some() && old_heading == new_heading);
                    let score = self.score(&group) + heading + best[cell(group.old.end, group.new.end)].0;
                    if score >= choice.0 {
                        choice = (score, Some((group.old.end, group.new.end)));
                    }
                }
                best[cell(old, new)] = choice;
            }
        }
        let (mut old, mut new) = (region.old.start, region.new.start);
        while old < region.old.end && new < region.new.end {
            match best[cell(old, new)] {
                (_, Some((old_end, new_end))) => {
                    groups.push(Region { old: old..old_end, new: new..new_end });
                    (old, new) = (old_end, new_end);
                }
                (score, None) if score == best[cell(old + 1, new)].0 => old += 1,
                _ => new += 1,
            }
        }
    }

    fn score(&self, group: &Region) -> u64 {
        let bytes: u64 = self.old.span(group.old.clone()).iter().map(|token| u64::from(token.size)).sum();
        let agrees = |diff: &[_]| u64::from(diff[group.new.start - self.region.new.start] == Some(group.old.start));
        BYTE_SCORE * (bytes + 1) + PLAIN_DIFF_SCORE * agrees(&self.plain) + BLIND_DIFF_SCORE * agrees(&self.blind)
    }

    /// The smallest group that starts with these two lines and ends inside `within`.
    fn group_at(&self, old: usize, new: usize, within: &Region) -> Option<Region> {
        let mut group = Region { old: old..old + 1, new: new..new + 1 };
        if self.versions.old.key(old) == self.versions.new.key(new) {
            return Some(group);
        }
        let (mut old_rest, mut new_rest) = (self.old.of(old), self.new.of(new));
        if old_rest.is_empty() || new_rest.is_empty() {
            return None;
        }
        while self.effort_left.get() > 0 {
            let agreed = old_rest.iter().zip(new_rest).take_while(|(old, new)| old == new).count();
            self.effort_left.set(self.effort_left.get().saturating_sub(agreed));
            (old_rest, new_rest) = (&old_rest[agreed..], &new_rest[agreed..]);
            match (old_rest, new_rest) {
                ([], []) => return self.ends_alike(&group).then_some(group),
                ([], _) if group.old.end < within.old.end => {
                    old_rest = self.old.of(group.old.end);
                    group.old.end += 1;
                }
                (_, []) if group.new.end < within.new.end => {
                    new_rest = self.new.of(group.new.end);
                    group.new.end += 1;
                }
                _ => break,
            }
        }
        None
    }

    /// A backslash inside a group only wraps it, but one at its end decides whether the next line is part of it.
    fn ends_alike(&self, group: &Region) -> bool {
        let (old, new) = (self.versions.old.key(group.old.end - 1), self.versions.new.key(group.new.end - 1));
        old.ends_with(b"\\") == new.ends_with(b"\\")
    }
}

fn is_small(region: &Region) -> bool {
    region.old.len().saturating_mul(region.new.len()) <= MAX_PAIRS
}

/// The line that each opening starts, or `None` if it starts several. An opening runs on across line ends, so that
/// re-wrapping does not change it.
fn unique_openings(stream: &Stream, lines: Range<usize>) -> HashMap<&[Token], Option<usize>> {
    let mut places = HashMap::default();
    for line in lines.clone().filter(|&line| !stream.of(line).is_empty()) {
        let rest = stream.span(line..lines.end);
        let opening = &rest[..rest.len().min(LANDMARK_TOKENS)];
        places.entry(opening).and_modify(|place| *place = None).or_insert(Some(line));
    }
    places
}

/// The longest subsequence in which the second number rises, by patience sorting.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut tops: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let pile = tops.partition_point(|&top| pairs[top].1 < pair.1);
        previous.push(pile.checked_sub(1).map(|pile| tops[pile]));
        match tops.get_mut(pile) {
            Some(top) => *top = index,
            None => tops.push(index),
        }
    }
    let backwards = std::iter::successors(tops.last().copied(), |&index| previous[index]);
    let mut chain: Vec<_> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}
