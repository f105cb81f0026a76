//! Pairs the lines that passages tell of with those of another version of their file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use similar::{Algorithm, DiffOp};

use super::twins::Twins;
use super::{CONTEXT, Sureness};
use crate::attribution::passages::{Page, WITH_UNIQUE_LINE, WITHOUT};
use crate::model::{Mark, Passage};

/// How far from the nearest line that was found another may be recognised by its place alone.
const REACH: i64 = 8;
/// A run that the file has more than once must be within so many lines of where it is expected.
const DRIFT: i64 = 24;
/// The most lines between two pairs that are compared by a diff.
const GAP: i64 = 48;

/// Which of the file's lines each known line of the published version is. Both are numbered from 0.
pub struct Pairing<'a> {
    page: &'a Page,
    /// How many lines that version has.
    lines: i64,
    /// The lines that passages tell of, and whether each is the step's.
    pub known: BTreeMap<i64, (Mark, bool)>,
    paired: BTreeMap<i64, i64>,
    taken: HashSet<i64>,
}

impl<'a> Pairing<'a> {
    pub fn new(page: &'a Page, passages: &[Passage], lines: i64) -> Self {
        let mut known = BTreeMap::new();
        for (passage, start) in passages.iter().map(|passage| (passage, start(passage))) {
            known.extend((start..).zip(passage.marks.iter().map(|mark| (*mark, false))));
            known.extend(passage.added_lines().map(|at| (start + at as i64, (passage.marks[at], true))));
        }
        Self { page, lines, known, paired: BTreeMap::new(), taken: HashSet::default() }
    }

    fn weight(&self, pairs: &[(i64, i64)]) -> usize {
        pairs.iter().map(|(_, line)| self.page.weights[*line as usize]).sum()
    }

    fn has_unique_line(&self, pairs: &[(i64, i64)]) -> bool {
        let places = |line: i64| self.page.places.get(&self.page.marks[line as usize]);
        pairs.iter().any(|(_, line)| places(*line).is_some_and(|places| places.len() == 1))
    }

    fn free(&self, pairs: &[(i64, i64)]) -> Vec<(i64, i64)> {
        let is_free = |(source, line): &(i64, i64)| !self.paired.contains_key(source) && !self.taken.contains(line);
        pairs.iter().copied().filter(is_free).collect()
    }

    fn pair(&mut self, pairs: &[(i64, i64)]) {
        self.paired.extend(pairs.iter().copied());
        self.taken.extend(pairs.iter().map(|(_, line)| line));
    }

    /// The nearest pairs above and below a line. The two ends of the file are pairs too.
    fn bounds(&self, source: i64) -> [(i64, i64); 2] {
        let nearest = [self.paired.range(..source).next_back(), self.paired.range(source + 1..).next()];
        let [above, below] = nearest.map(|pair| pair.map(|(source, line)| (*source, *line)));
        [above.unwrap_or((-1, -1)), below.unwrap_or((self.lines, self.page.marks.len() as i64))]
    }

    /// First the runs that speak for themselves, the weightiest first. Then single lines that stand between those.
    pub fn pair_runs(&mut self, passages: &[Passage]) {
        let mut runs: Vec<Vec<(i64, i64)>> = Vec::new();
        for passage in passages {
            let pairs = |(line, at, count)| (start(passage) + at as i64..).zip(line as i64..).take(count).collect();
            runs.extend(self.page.runs(&passage.marks).into_iter().map(pairs));
        }
        runs.sort_by_cached_key(|run| {
            let own = run.iter().filter(|(source, _)| self.known[source].1).count();
            (Reverse(self.weight(run)), Reverse(run.len()), own, run[0].0.abs_diff(run[0].1))
        });
        for run in &runs {
            let free = self.free(run);
            let [(source, line), _, ..] = free[..] else { continue };
            let [above, below] = self.bounds(source);
            let is_in_order = above.1 < line && line < below.1;
            let is_near = [above, below].iter().any(|bound| (line - bound.1 - (source - bound.0)).abs() <= DRIFT);
            let enough = match (self.has_unique_line(&free), is_in_order) {
                (true, true) => WITH_UNIQUE_LINE,
                (false, true) if is_near => WITHOUT,
                (true, false) => 2 * WITHOUT,
                (false, _) => continue,
            };
            if self.weight(&free) >= enough {
                self.pair(&free);
            }
        }
        let is_anchored = !self.paired.is_empty() || self.lines <= CONTEXT as i64;
        for run in &runs {
            let free = self.free(run);
            let Some((source, line)) = free.first().copied().filter(|_| self.has_unique_line(&free)) else { continue };
            let ([above, below], mark) = (self.bounds(source), self.known[&source].0);
            let mut between = self.known.range(above.0 + 1..below.0.max(source + 1));
            let has_twin = between.any(|(other, known)| *other != source && known.0 == mark);
            let enough = if is_anchored { WITH_UNIQUE_LINE } else { WITHOUT };
            if self.weight(&free) >= enough && above.1 < line && line < below.1 && (free.len() > 1 || !has_twin) {
                self.pair(&free);
            }
        }
    }

    /// Short and repeated lines that edits on both sides have cut off: a diff of what lies between two pairs finds them.
    pub fn pair_in_gaps(&mut self) {
        let ends = [(self.lines, self.page.marks.len() as i64)];
        let bounds = Vec::from_iter([(-1, -1)].into_iter().chain(self.paired.clone()).chain(ends));
        for (above, below) in bounds.iter().zip(&bounds[1..]).filter(|_| bounds.len() > 2) {
            let (had, has) = (below.0 - above.0 - 1, below.1 - above.1 - 1);
            if !(1..=GAP).contains(&had) || !(1..=had + DRIFT).contains(&has) {
                continue;
            }
            let (sources, marks): (Vec<i64>, Vec<Mark>) =
                self.known.range(above.0 + 1..below.0).map(|(source, (mark, _))| (*source, *mark)).unzip();
            let here = &self.page.marks[(above.1 + 1) as usize..below.1 as usize];
            let changes = similar::capture_diff_slices(Algorithm::Myers, &marks, here);
            // Where lines have gone too, a repeated one that is left may be anybody's.
            let has_only_grown = changes.iter().all(|it| matches!(it, DiffOp::Equal { .. } | DiffOp::Insert { .. }));
            for change in changes {
                let DiffOp::Equal { old_index, new_index, len } = change else { continue };
                let lines = above.1 + 1 + new_index as i64..;
                let free = self.free(&Vec::from_iter(sources[old_index..][..len].iter().copied().zip(lines)));
                if self.has_unique_line(&free) || has_only_grown && self.weight(&free) > 0 {
                    self.pair(&free);
                }
            }
        }
    }

    /// Trivial lines that an edit has cut off, and that are as far from a pair as they were.
    pub fn pair_by_place(&mut self) {
        let unpaired = self.known.iter().filter(|(source, _)| !self.paired.contains_key(source));
        for (source, mark) in Vec::from_iter(unpaired.map(|(source, (mark, _))| (*source, *mark))) {
            let [above, below] = self.bounds(source);
            let near = [above, below].into_iter().filter(|bound| (source - bound.0).abs() <= REACH);
            let mut places =
                near.map(|bound| bound.1 + source - bound.0).filter(|line| above.1 < *line && *line < below.1);
            let fits = |line: &i64| self.page.marks[*line as usize] == mark && !self.taken.contains(line);
            if let Some(line) = places.find(fits) {
                self.pair(&[(source, line)]);
            }
        }
    }

    /// Whether the line so far from a paired one is paired as far from its line, or lies outside both files.
    fn agrees(&self, (source, line): (i64, i64), offset: i64) -> bool {
        let (source, line) = (source + offset, line + offset);
        match self.paired.get(&source) {
            Some(paired) => *paired == line,
            None => source < 0 && line < 0 || source >= self.lines && line >= self.page.marks.len() as i64,
        }
    }

    /// Whether the next pair on one side is where it was, or has only been pushed away by a few new lines.
    fn is_held(&self, (source, line): (i64, i64), side: i64) -> bool {
        let (next, there) = self.bounds(source)[usize::from(side > 0)];
        let (was, is) = ((next - source) * side, (there - line) * side);
        was == is && was <= REACH || was == 1 && (1..=DRIFT).contains(&is)
    }

    /// Whether lines that have stayed together are the step's own, and no others like them. The less they say, the more
    /// must hold them in place.
    fn is_sure(&self, stretch: &[(i64, i64)]) -> bool {
        let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
        let is_unique = self.has_unique_line(stretch);
        match (self.is_held(first, -1), self.is_held(last, 1)) {
            (true, true) => true,
            (false, false) => is_unique && self.weight(stretch) >= WITHOUT,
            _ if is_unique => true,
            _ => {
                let beside = [(first, -1), (last, 1)].into_iter().filter(|(pair, side)| self.agrees(*pair, *side));
                let beside = Vec::from_iter(beside.filter_map(|((source, _), side)| self.pair_of(source + side)));
                self.weight(stretch) > 0 && self.has_unique_line(&beside)
            }
        }
    }

    fn pair_of(&self, source: i64) -> Option<(i64, i64)> {
        Some((source, *self.paired.get(&source)?))
    }

    /// A brace or a blank line counts only with other lines of its block, or between the very lines that it was between.
    pub fn own_lines(&self) -> Vec<(usize, Sureness)> {
        let own = Vec::from_iter(self.known.iter().filter(|(_, (_, is_own))| *is_own).map(|(source, _)| *source));
        let (mut lines, twins) = (Vec::new(), Twins::new(self.page, &self.known, &self.paired, self.lines));
        for block in own.chunk_by(|a, b| a + 1 == *b) {
            let pairs = Vec::from_iter(block.iter().filter_map(|source| self.pair_of(*source)));
            let is_in_place = |first: &(i64, i64)| {
                first.0 == block[0] && (-1..=block.len() as i64).all(|offset| self.agrees(*first, offset))
            };
            let has_company = pairs.iter().any(|pair| self.agrees(*pair, -1) || self.agrees(*pair, 1));
            let enough = if has_company { 1 } else { WITH_UNIQUE_LINE };
            if self.weight(&pairs) >= enough || pairs.first().is_some_and(is_in_place) {
                let reach = CONTEXT as i64;
                let agreeing = |pair| (-reach..=reach).filter(|offset| self.agrees(pair, *offset)).count();
                let sure = pairs
                    .chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b)
                    .filter(|stretch| self.is_sure(stretch) && twins.is_told_apart(stretch));
                lines.extend(sure.flatten().map(|pair| (pair.1 as usize, (false, agreeing(*pair)))));
            }
        }
        lines
    }

    pub fn other_lines(&self) -> Vec<usize> {
        self.paired.iter().filter(|(source, _)| !self.known[source].1).map(|(_, line)| *line as usize).collect()
    }

    pub fn is_close(&self) -> bool {
        let (pairs, here) = (Vec::from_iter(self.paired.clone()), self.page.marks.len());
        let grown = here.saturating_sub(self.lines as usize);
        5 * pairs.len() >= 3 * self.known.len()
            && grown <= here / 2
            && 2 * here >= self.lines as usize
            && self.weight(&pairs) >= WITHOUT
    }
}

fn start(passage: &Passage) -> i64 {
    passage.published.map_or(0, |published| published.start.into())
}
