//! Whether lines that were paired could as well be others like them. Only lines that both versions have once settle that.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::CONTEXT;
use crate::attribution::passages::Page;
use crate::model::Mark;

/// The most lines that may have come or gone between the two anchors around a repeated line.
const SLACK: i64 = 24;
/// How far unchanged lines are followed towards an anchor.
const FARTHEST: usize = 256;

pub struct Twins<'a> {
    page: &'a Page,
    known: &'a BTreeMap<i64, (Mark, bool)>,
    paired: &'a BTreeMap<i64, i64>,
    /// The pairs of lines that have no twin in either version, and the two ends of the file.
    anchors: BTreeMap<i64, i64>,
}

impl<'a> Twins<'a> {
    /// The arguments are those of a finished pairing.
    pub fn new(
        page: &'a Page,
        known: &'a BTreeMap<i64, (Mark, bool)>,
        paired: &'a BTreeMap<i64, i64>,
        lines: i64,
    ) -> Self {
        let mut copies = HashMap::<Mark, usize>::default();
        known.values().for_each(|(mark, _)| *copies.entry(*mark).or_default() += 1);
        let is_single = |mark: &Mark| copies[mark] == 1 && page.places.get(mark).is_some_and(|all| all.len() == 1);
        let anchors = paired.iter().filter(|(source, _)| is_single(&known[source].0)).map(|(a, b)| (*a, *b));
        let ends = [(-1, -1), (lines, page.marks.len() as i64)];
        Self { page, known, paired, anchors: anchors.chain(ends).collect() }
    }

    /// For lines that have stayed together. They hold an anchor; or nothing has changed between them and one, nor close
    /// by on their other side; or no copy has come or gone around them.
    pub fn is_told_apart(&self, stretch: &[(i64, i64)]) -> bool {
        let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
        if self.anchors.range(first.0..=last.0).next().is_some() {
            return true;
        }
        let nearest = [self.anchors.range(..first.0).next_back(), self.anchors.range(last.0..).next()];
        let [Some(above), Some(below)] = nearest.map(|pair| pair.map(|(source, line)| (*source, *line))) else {
            return false;
        };
        let (up, down) = (self.reach(first, -1, above), self.reach(last, 1, below));
        let is_framed = |reach: Option<usize>| reach.is_none_or(|lines| lines >= CONTEXT);
        let is_held = (up.is_none() || down.is_none()) && is_framed(up) && is_framed(down);
        is_held && !self.could_slide(first.1, last.1) || self.keeps_rank(stretch, above, below)
    }

    /// Whether the file has these lines once more close by, with the same surroundings.
    fn could_slide(&self, first: i64, last: i64) -> bool {
        let marks = &self.page.marks;
        let (start, end) = ((first as usize).saturating_sub(CONTEXT), marks.len().min(last as usize + CONTEXT + 1));
        let near = &marks[start.saturating_sub(SLACK as usize)..marks.len().min(end + SLACK as usize)];
        near.windows(end - start).filter(|lines| **lines == marks[start..end]).count() > 1
    }

    /// How many lines on one side of a pair have stayed with it. None if all have, up to the anchor.
    fn reach(&self, (source, line): (i64, i64), side: i64, anchor: (i64, i64)) -> Option<usize> {
        let stays = |step: &i64| self.paired.get(&(source + side * step)) == Some(&(line + side * step));
        let distance = (anchor.0 - source) * side;
        let lines = (1..distance).take(FARTHEST).take_while(stays).count();
        (lines as i64 + 1 != distance || (anchor.1 - line) * side != distance).then_some(lines)
    }

    /// Whether there are as many copies of its weightiest line between the two anchors as there were, on each side of it.
    fn keeps_rank(&self, stretch: &[(i64, i64)], above: (i64, i64), below: (i64, i64)) -> bool {
        let weight = |pair: &&(i64, i64)| self.page.weights[pair.1 as usize];
        let Some(&(source, line)) = stretch.iter().max_by_key(weight) else { return false };
        let mark = self.page.marks[line as usize];
        let is_alike = |had: std::ops::Range<i64>, has: std::ops::Range<i64>| {
            let here = || self.page.marks[has.start as usize..has.end as usize].iter().filter(|it| **it == mark);
            has.start <= has.end
                && (has.end - has.start - (had.end - had.start)).abs() <= SLACK
                && self.known.range(had).filter(|(_, known)| known.0 == mark).count() == here().count()
        };
        is_alike(above.0 + 1..source, above.1 + 1..line) && is_alike(source + 1..below.0, line + 1..below.1)
    }
}
