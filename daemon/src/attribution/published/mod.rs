//! Cuts a step's lines out of a published version of a file, as passages, and finds them again in any version.
//!
//! No clock and no history is needed, so a shallow clone gets the same result. In the very version, lines are found by
//! their numbers. In another, the lines around them tell them from their twins: equal lines that the step did not write.
//! A later passage overrules an earlier one, so a sharer who sees that lines would be misjudged can put that right.

mod pairing;
#[cfg(test)]
mod tests;
mod twins;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::pairing::Pairing;
use super::labels::stretches;
use super::passages::{MOST_COPIES, Page, WITH_UNIQUE_LINE};
use crate::model::{Mark, Passage, Published, RepoPath, Writing, short_hash};

/// How many lines a passage has on each side of a step's lines, and of their twins.
const CONTEXT: usize = 3;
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
    /// The lines that they know for somebody else's.
    pub others: Vec<usize>,
    /// So much agrees that the file may be that version under another name.
    pub is_close: bool,
}

/// Whether it is the very version, and how many of the neighbouring lines agree.
pub type Sureness = (bool, usize);

/// The lines that one step's passages say anything of: how sure it is that they are the step's, or none if they are not.
pub type Finding = BTreeMap<usize, Option<Sureness>>;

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

/// The passages that were cut from one version of one file, version by version.
fn versions(passages: &[Passage]) -> impl Iterator<Item = (&[Passage], Published)> {
    let version = |passage: &Passage| passage.published.map(|published| published.version);
    let groups = passages.chunk_by(move |a, b| a.path == b.path && version(a) == version(b));
    groups.filter_map(|passages| Some((passages, passages[0].published?)))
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

    /// The passages around the lines `about`, which say that a step wrote the `own` lines in them and no others. A secret
    /// could be guessed from its line's mark, so such a line gets none.
    pub fn passages(
        &self,
        path: &RepoPath,
        about: &[usize],
        own: &BTreeSet<usize>,
        is_secret: impl Fn(usize) -> bool,
    ) -> Vec<Passage> {
        let (Page { marks, places, .. }, count) = (&self.page, self.lines());
        let mut is_kept = vec![false; count];
        for line in about {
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
                added: stretches(lines.clone().map(|line| own.contains(&line))),
                marks: lines.map(|line| if is_secret(line) { Mark([0; 8]) } else { marks[line] }).collect(),
                removed: 0,
                published: Some(Published { version: self.version, lines: count as u32, start }),
            }
        };
        stretches(is_kept).into_iter().map(passage).collect()
    }

    /// One likeness for each version that these passages of one step were cut from, with the path that it had.
    pub fn compare<'a>(&self, passages: &'a [Passage]) -> impl Iterator<Item = (&'a RepoPath, Likeness)> {
        versions(passages).map(|(passages, published)| (&passages[0].path, self.likeness(passages, published)))
    }

    /// What one step's passages, those under the file's names, say of its lines. The very version has the last word,
    /// and before it the latest that knows a line.
    pub fn find(&self, passages: &[Passage], is_name: impl Fn(&RepoPath) -> bool) -> Finding {
        let mut versions = Vec::from_iter(versions(passages).filter(|(passages, _)| is_name(&passages[0].path)));
        versions.sort_by_key(|(_, published)| published.version == self.version);
        let mut finding = Finding::new();
        for (passages, published) in versions {
            let Likeness { lines, others, .. } = self.likeness(passages, published);
            finding.extend(others.into_iter().map(|line| (line, None)));
            for (line, sureness) in lines {
                let known = finding.entry(line).or_default();
                *known = Some(sureness).max(*known);
            }
        }
        finding
    }

    fn likeness(&self, passages: &[Passage], published: Published) -> Likeness {
        let mut pairing = Pairing::new(&self.page, passages, published.lines.into());
        if published.version == self.version {
            let known = pairing.known.range(..self.lines() as i64);
            let those = |own: bool| known.clone().filter(move |(_, known)| known.1 == own).map(|(at, _)| *at as usize);
            let is_close = self.page.weights.iter().sum::<usize>() >= WITH_UNIQUE_LINE;
            return Likeness {
                lines: those(true).map(|line| (line, (true, 0))).collect(),
                others: those(false).collect(),
                is_close,
            };
        }
        pairing.pair_runs(passages);
        pairing.pair_in_gaps();
        pairing.pair_by_place();
        Likeness { lines: pairing.own_lines(), others: pairing.other_lines(), is_close: pairing.is_close() }
    }
}
