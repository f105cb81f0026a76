//! Cuts a step's lines out of a published version of a file, as passages, and finds them again in any version.
//!
//! No clock and no history is needed, so a shallow clone gets the same result. In the very version, lines are found by
//! their numbers. In another, the lines around them tell them from their twins: equal lines that the step did not write.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashSet;

use super::labels::stretches;
use super::passages::{MOST_COPIES, Page, WITH_UNIQUE_LINE, WITHOUT};
use crate::model::{Mark, Passage, Published, RepoPath, Writing, short_hash};

/// How many lines a passage has on each side of a step's lines, and of their twins.
const CONTEXT: usize = 3;
/// How far from the nearest line that was found another may be recognised by its place alone.
const REACH: i64 = 8;
/// A run that the file has more than once must be within so many lines of where it is expected, or have so much text.
const DRIFT: i64 = 24;
const BOILERPLATE: usize = 200;
/// Three lines with less text than this are not looked up.
const TELLING: usize = 16;

/// A file, with what names its version.
pub struct Edition {
    page: Page,
    version: Mark,
}

/// What one step's passages of one version have in common with a file.
#[derive(Default)]
pub struct Likeness {
    /// The step's lines, each with how sure that is.
    pub lines: Vec<(usize, Sureness)>,
    /// So much agrees that the file may be that version under another name.
    pub is_close: bool,
}

/// Whether it is the very version, and how many of the neighbouring lines agree.
pub type Sureness = (bool, usize);

fn digest(marks: &[Mark]) -> u64 {
    short_hash(&[&Vec::from_iter(marks.iter().flat_map(|mark| mark.0))])
}

/// What a pulled passage is found by after its file was renamed. They are stored, so they must never change.
pub fn clues(passage: &Passage) -> Vec<i64> {
    let (Some(published), added) = (passage.published, Vec::from_iter(passage.added_lines())) else {
        return Vec::new();
    };
    let samples = [added.first(), added.get(added.len() / 2), added.last()].into_iter().flatten();
    let around = |line: &usize| passage.marks.windows(3).take(*line.max(&1)).next_back();
    let version = (!added.is_empty()).then_some(u64::from_be_bytes(published.version.0));
    samples.filter_map(around).map(digest).chain(version).map(|clue| clue as i64).collect()
}

impl Edition {
    pub fn new(content: &[u8]) -> Self {
        let page = Page::new(content);
        Self { version: Mark(digest(&page.marks).to_be_bytes()), page }
    }

    /// Whether the line is more than a brace or a blank.
    pub fn is_telling(&self, line: usize) -> bool {
        self.page.weights[line] > 0
    }

    pub fn lines(&self) -> usize {
        self.page.marks.len()
    }

    /// Every clue that a passage of this file, or of an earlier version of it, may have.
    pub fn clues(&self) -> Vec<i64> {
        let threes = self.page.marks.windows(3).zip(self.page.weights.windows(3));
        let telling = threes.filter(|(_, weights)| weights.iter().sum::<usize>() >= TELLING);
        let clues = telling.map(|(marks, _)| digest(marks)).chain([u64::from_be_bytes(self.version.0)]);
        clues.map(|clue| clue as i64).collect()
    }

    /// The passages that say that a step wrote the `own` lines. A secret could be guessed from its line's mark, so such
    /// a line gets none.
    pub fn passages(&self, path: &RepoPath, own: &[usize], is_secret: impl Fn(usize) -> bool) -> Vec<Passage> {
        let (Page { marks, places, .. }, count) = (&self.page, self.lines());
        let (mut is_kept, mut is_own) = (vec![false; count], vec![false; count]);
        for line in own {
            is_own[*line] = true;
            let twins = places.get(&marks[*line]).filter(|twins| twins.len() <= MOST_COPIES);
            for line in twins.into_iter().flatten().chain([line]) {
                is_kept[line.saturating_sub(CONTEXT)..count.min(line + CONTEXT + 1)].fill(true);
            }
        }
        let passage = |Range { start, end }: Range<u32>| {
            let lines = start as usize..end as usize;
            Passage {
                path: path.clone(),
                writing: Writing::Edit,
                added: stretches(is_own[lines.clone()].iter().copied()),
                marks: lines.map(|line| if is_secret(line) { Mark([0; 8]) } else { marks[line] }).collect(),
                removed: 0,
                published: Some(Published { version: self.version, lines: count as u32, start }),
            }
        };
        stretches(is_kept).into_iter().map(passage).collect()
    }

    /// One likeness for each version that these passages of one step were cut from, with the path that it had.
    pub fn compare<'a>(&self, passages: &'a [Passage]) -> impl Iterator<Item = (&'a RepoPath, Likeness)> {
        let version = |passage: &Passage| passage.published.map(|published| published.version);
        passages
            .chunk_by(move |a, b| a.path == b.path && version(a) == version(b))
            .filter_map(|passages| Some((&passages[0].path, self.likeness(passages, passages[0].published?))))
    }

    fn likeness(&self, passages: &[Passage], published: Published) -> Likeness {
        let mut pairing = Pairing::new(&self.page, passages, published.lines.into());
        if published.version == self.version {
            let own = pairing.known.iter().filter(|(source, (_, is_own))| *is_own && **source < self.lines() as i64);
            let is_close = self.page.weights.iter().sum::<usize>() >= WITH_UNIQUE_LINE;
            return Likeness { lines: own.map(|(source, _)| (*source as usize, (true, 0))).collect(), is_close };
        }
        pairing.pair_runs(passages);
        pairing.pair_by_place();
        Likeness { lines: pairing.own_lines(), is_close: pairing.is_close() }
    }
}

/// Which of the file's lines each known line of the published version is. Both are numbered from 0.
struct Pairing<'a> {
    page: &'a Page,
    /// How many lines that version has.
    lines: i64,
    /// The lines that passages tell of, and whether each is the step's.
    known: BTreeMap<i64, (Mark, bool)>,
    paired: BTreeMap<i64, i64>,
    taken: HashSet<i64>,
}

impl<'a> Pairing<'a> {
    fn new(page: &'a Page, passages: &[Passage], lines: i64) -> Self {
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
    fn pair_runs(&mut self, passages: &[Passage]) {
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
                (false, _) => BOILERPLATE,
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

    /// Short and trivial lines that an edit has cut off, and that are as far from a pair as they were.
    fn pair_by_place(&mut self) {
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

    /// A brace or a blank line counts only with other lines of its block, or between the very lines that it was between.
    fn own_lines(&self) -> Vec<(usize, Sureness)> {
        let own = Vec::from_iter(self.known.iter().filter(|(_, (_, is_own))| *is_own).map(|(source, _)| *source));
        let mut lines = Vec::new();
        for block in own.chunk_by(|a, b| a + 1 == *b) {
            let pairs = Vec::from_iter(block.iter().filter_map(|source| Some((*source, *self.paired.get(source)?))));
            let is_in_place = |first: &(i64, i64)| {
                first.0 == block[0] && (-1..=block.len() as i64).all(|offset| self.agrees(*first, offset))
            };
            let has_company = pairs.iter().any(|pair| self.agrees(*pair, -1) || self.agrees(*pair, 1));
            let enough = if has_company { 1 } else { WITH_UNIQUE_LINE };
            if self.weight(&pairs) >= enough || pairs.first().is_some_and(is_in_place) {
                let reach = CONTEXT as i64;
                let agreeing = |pair| (-reach..=reach).filter(|offset| self.agrees(pair, *offset)).count();
                lines.extend(pairs.into_iter().map(|pair| (pair.1 as usize, (false, agreeing(pair)))));
            }
        }
        lines
    }

    fn is_close(&self) -> bool {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// In `published` the step's lines start with a plus. The result has a plus for each line of `file` that it gets.
    fn found(published: &str, file: &str) -> String {
        let own = published.lines().enumerate().filter(|(_, line)| line.starts_with('+'));
        let own = Vec::from_iter(own.map(|(line, _)| line));
        let passages =
            Edition::new(published.replace('+', "").as_bytes()).passages(&RepoPath::default(), &own, |_| false);
        let mut signs = vec!['.'; file.lines().count()];
        for (_, likeness) in Edition::new(file.as_bytes()).compare(&passages) {
            likeness.lines.into_iter().for_each(|(line, _)| signs[line] = '+');
        }
        String::from_iter(signs)
    }

    const GROWN: &str =
        "fn first() {\n  check(all_prices)?;\n}\n+\n+fn second() {\n+  check(all_prices)?;\n+}\n\nfn last() {}\n";

    #[test]
    fn the_very_version_gives_every_line_whatever_its_endings() {
        assert_eq!(found("}\n+}\n+\n\n", "}\r\n}\r\n\r\n\r\n"), ".++.");
    }

    #[test]
    fn braces_blanks_and_twins_are_told_apart_after_a_rebase() {
        assert_eq!(found(GROWN, &format!("use other::work;\n{}", GROWN.replace('+', ""))), "....++++..");
    }

    #[test]
    fn a_version_from_before_the_step_gives_it_nothing() {
        assert_eq!(found(GROWN, "fn first() {\n  check(all_prices)?;\n}\n\nfn last() {}\n"), ".....");
        assert_eq!(found("import one\n\n+\nrun(main)\n", "import one\n\nrun(main)\n"), "...");
    }

    #[test]
    fn a_later_edit_takes_only_its_own_line() {
        let published = "start(engine)\n+fn total() {\n+  sum(prices)\n+}\n";
        assert_eq!(found(published, "start(engine)\nfn total() {\n  by_hand()\n}\n"), ".+.+");
    }

    #[test]
    fn boilerplate_far_from_a_deleted_function_is_not_its() {
        let (check, filler) = ("if problem != nil {\nreturn nil, problem\n", "other()\n".repeat(40));
        let published = "start(engine)\n+load(the_file)\n+if problem != nil {\n+return nil, problem\nstop(engine)\n";
        let file = format!("start(engine)\nstop(engine)\n{filler}{check}{filler}{check}{filler}");
        assert!(!found(published, &file).contains('+'));
    }

    #[test]
    fn a_line_is_found_between_the_lines_of_others() {
        let published = "start(engine)\nwarm(up)\n+stop(the_engine)\n";
        assert_eq!(found(published, "start(engine)\nwarm(up)\ntheirs()\nstop(the_engine)\nmore()\n"), "...+.");
    }

    #[test]
    fn a_lone_blank_or_short_line_is_found_by_its_neighbours() {
        assert_eq!(found("import one\n+\nrun(main)\n", "# new\nimport one\n\nrun(main)\n"), "..+.");
        assert_eq!(found("a = 1\n+b = 2\n", "z = 0\na = 1\nb = 2\n"), "..+");
    }
}
