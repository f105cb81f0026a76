//! Recall: which recorded lines those are that came through git.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::lines;

/// How much text must agree before lines are taken for those of a recorded version of the same file.
const SAME_FILE: usize = 8;
/// The same for another file, where a short common line, such as an import, proves nothing.
const OTHER_FILE_BLOCK: (usize, usize) = (3, 40);
const OTHER_FILE_LINES: usize = 60;
const WEIGHTY: usize = 16;

/// For each line of `content`, whether `version` holds it in the same place among its neighbours.
pub fn held_by(version: &[u8], content: &[u8]) -> Vec<bool> {
    lines::align(version, content).iter().map(Option::is_some).collect()
}

/// Lines that two versions share, in a row.
#[derive(Debug, PartialEq)]
pub struct Match {
    pub lines: Range<usize>,
    /// Where they start in the recorded version.
    pub source: usize,
    pub weight: usize,
    /// They are in the same order among their neighbours, or the recorded lines have no other counterpart.
    is_sole: bool,
    /// How much of the weight is in lines whose recorded ones have another counterpart.
    copied: usize,
}

/// The runs of `content` that are the recorded version's. Trivial lines match only inside a run that others anchor.
pub fn recognise(recorded: &[u8], content: &[u8], same_file: bool) -> Vec<Match> {
    let (old, text) = (lines::split(recorded), lines::split(content));
    let aligned = lines::align(recorded, content);
    let mut is_taken = vec![false; old.len()];
    aligned.iter().flatten().for_each(|source| is_taken[*source] = true);
    let mut runs = Vec::<Match>::new();
    for (line, source) in with_reordered(&old, &text, &aligned).into_iter().enumerate() {
        let Some(source) = source else { continue };
        let is_sole = aligned[line].is_some() || !is_taken[source];
        let copied = if is_sole { 0 } else { lines::weight(text[line]) };
        match runs.last_mut() {
            Some(run) if run.lines.end == line && run.source + run.lines.len() == source => {
                (run.lines.end, run.is_sole) = (line + 1, run.is_sole && is_sole);
                run.copied += copied;
            }
            _ => runs.push(Match { lines: line..line + 1, source, weight: 0, is_sole, copied }),
        }
    }
    runs.retain_mut(|run| {
        let weights = text[run.lines.clone()].iter().map(|line| lines::weight(line)).filter(|weight| *weight > 0);
        let count;
        (count, run.weight) = weights.fold((0, 0), |(count, total), weight| (count + 1, total + weight));
        match same_file && run.is_sole {
            // A second copy is the work of whoever made it.
            _ if 2 * run.copied > run.weight => false,
            true => run.weight >= SAME_FILE || run.lines.len() == text.len(),
            false => run.weight >= OTHER_FILE_LINES || count >= OTHER_FILE_BLOCK.0 && run.weight >= OTHER_FILE_BLOCK.1,
        }
    });
    runs
}

/// Adds what a diff cannot pair, as after a merge: weighty lines that `old` has just once, and their neighbours.
fn with_reordered(old: &[&[u8]], text: &[&[u8]], aligned: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut unique: HashMap<&[u8], Option<usize>> = HashMap::default();
    for (at, line) in old.iter().enumerate() {
        unique.entry(lines::key(line)).and_modify(|place| *place = None).or_insert(Some(at));
    }
    let mut sources = aligned.to_vec();
    for line in 0..text.len() {
        let anchor = unique.get(lines::key(text[line])).copied().flatten();
        let Some(source) = anchor.filter(|_| sources[line].is_none() && is_weighty(text[line])) else { continue };
        sources[line] = Some(source);
        let below = (line + 1..text.len()).zip(source + 1..old.len());
        let above = (0..line).rev().zip((0..source).rev());
        for pairs in [&mut { below } as &mut dyn Iterator<Item = (usize, usize)>, &mut { above }] {
            for (line, source) in pairs {
                if sources[line].is_some() || lines::key(text[line]) != lines::key(old[source]) {
                    break;
                }
                sources[line] = Some(source);
            }
        }
    }
    sources
}

/// Whether these lines alone have enough text to be recognised in another file.
pub fn may_match_elsewhere<'a>(text: impl Iterator<Item = &'a [u8]>) -> bool {
    text.map(lines::weight).sum::<usize>() >= OTHER_FILE_BLOCK.1
}

/// The fingerprints of the lines that `before` has more often than `after`.
pub fn lost(before: &[u8], after: &[u8]) -> HashSet<u64> {
    let mut counts = HashMap::<&[u8], isize>::default();
    for (content, change) in [(before, 1), (after, -1)] {
        lines::split(content).into_iter().for_each(|line| *counts.entry(lines::key(line)).or_default() += change);
    }
    counts.into_iter().filter(|(_, count)| *count > 0).map(|(line, _)| lines::fingerprint(line)).collect()
}

/// The weight of those of the lines that have one of these fingerprints, and that of all.
fn share<'a>(text: impl IntoIterator<Item = &'a [u8]>, prints: &HashSet<u64>) -> (usize, usize) {
    text.into_iter().fold((0, 0), |(part, whole), line| {
        let weight = lines::weight(line);
        (part + if prints.contains(&lines::fingerprint(line)) { weight } else { 0 }, whole + weight)
    })
}

pub fn is_mostly_among<'a>(text: impl Iterator<Item = &'a [u8]>, prints: &HashSet<u64>) -> bool {
    let (part, whole) = share(text, prints);
    2 * part > whole
}

/// Whether `new` has three quarters of the text of `old`, and half of its own from there.
pub fn is_renamed(old: &[u8], new: &[u8]) -> bool {
    let [(kept, had), (taken, has)] = [(old, new), (new, old)].map(|(a, b)| share(lines::split(a), &lost(b, &[])));
    4 * kept >= 3 * had && 2 * taken >= has
}

/// Whether a line is too long to be the same as another by chance.
pub fn is_weighty(line: &[u8]) -> bool {
    lines::weight(line) >= WEIGHTY
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trivial_line_matches_only_beside_a_distinctive_one() {
        let recorded = b"let total = sum(prices);\n}\nold_line();\n}\n";
        let runs = recognise(recorded, b"let total = sum(prices);\n}\nnew_line();\n}\n", true);
        assert_eq!(runs.iter().map(|run| (run.lines.start, run.lines.end)).collect::<Vec<_>>(), [(0, 2)]);
    }

    #[test]
    fn a_common_line_in_another_file_is_no_match() {
        let (recorded, content) = (b"import collections\nfirst()\n", b"import collections\nsecond()\n");
        assert_eq!((recognise(recorded, content, false).len(), recognise(recorded, content, true).len()), (0, 1));
    }
}
