//! Recall without snapshots: makes passages from the text of calls, and finds them again in a file.

use std::cmp::Reverse;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::{Declaration, Intent, labels, lines};
use crate::model::{Mark, Passage, RepoPath, Time, Writing};

/// How much text must agree for a run to count: with a line that the file has only once, and without one.
pub(super) const WITH_UNIQUE_LINE: usize = 8;
pub(super) const WITHOUT: usize = 24;
/// A line that a file has more often than this starts no run.
pub(super) const MOST_COPIES: usize = 32;
/// How much of a vanished file's text another must have to be its heir, if that is not most of its own.
const INHERITED: usize = 1_000;

/// It is stored, so it must never change.
pub fn mark(line: &[u8]) -> Mark {
    let bytes = lines::key(line).iter().filter(|byte| !byte.is_ascii_whitespace());
    let mut plain: Vec<u8> = bytes.map(|byte| if *byte == b'\'' { b'"' } else { *byte }).collect();
    plain.pop_if(|last| b",;".contains(last));
    Mark(*blake3::hash(&plain).as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

/// What a call states of each file, here-documents included. What the agent `reported` goes before its input.
pub fn declarations(intent: &Intent, reported: Vec<(PathBuf, Declaration)>) -> Vec<(PathBuf, Declaration)> {
    intent.written(reported)
}

/// What a call wrote in putting `after` in the place of `before`. A line that it only moved or reformatted is not added.
pub fn passage(path: RepoPath, writing: Writing, before: &[u8], after: &[u8]) -> Passage {
    let (old, new) = (lines::split(before), lines::split(after));
    let marks: Vec<Mark> = new.iter().map(|line| mark(line)).collect();
    let aligned = if old.is_empty() { vec![None; new.len()] } else { lines::align(before, after) };
    let kept: HashSet<usize> = aligned.iter().flatten().copied().collect();
    let mut gone: HashMap<Mark, usize> = HashMap::default();
    for line in (0..old.len()).filter(|line| !kept.contains(line)) {
        *gone.entry(mark(old[line])).or_default() += 1;
    }
    let mut was_elsewhere = |line: usize| {
        let copies = gone.get_mut(&marks[line]).filter(|copies| **copies > 0);
        copies.map(|copies| *copies -= 1).is_some()
    };
    let added = labels::stretches((0..new.len()).map(|line| aligned[line].is_none() && !was_elsewhere(line)));
    Passage { path, writing, added, removed: gone.values().sum::<usize>() as u32, marks, published: None }
}

/// A file, ready to be searched for passages.
pub struct Page {
    pub(super) marks: Vec<Mark>,
    pub(super) weights: Vec<usize>,
    /// Where each line is that is not trivial.
    pub(super) places: HashMap<Mark, Vec<usize>>,
}

/// A line of a file that may be one that a passage added.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub line: usize,
    /// A position in the list of passages, and the line in that passage.
    pub passage: usize,
    source: usize,
    /// How much text agrees around it.
    weight: usize,
    is_trivial: bool,
    /// It can keep a passage's line from going to a worse place, and gets nothing itself.
    pub is_only_rival: bool,
}

impl Page {
    pub fn new(content: &[u8]) -> Self {
        let (marks, weights): (Vec<_>, Vec<_>) =
            lines::split(content).into_iter().map(|line| (mark(line), lines::weight(line))).unzip();
        let mut places: HashMap<Mark, Vec<usize>> = HashMap::default();
        for line in (0..marks.len()).filter(|line| weights[*line] > 0) {
            places.entry(marks[line]).or_default().push(line);
        }
        Self { marks, weights, places }
    }

    pub fn claims<'a>(&self, passages: impl IntoIterator<Item = &'a Passage>) -> Vec<Claim> {
        let mut claims = Vec::new();
        for (at, passage) in passages.into_iter().enumerate().filter(|(_, passage)| !passage.added.is_empty()) {
            let mut is_added = vec![false; passage.marks.len()];
            passage.added_lines().for_each(|line| is_added[line] = true);
            for (first, source, count) in self.runs(&passage.marks) {
                let lines = first..first + count;
                let weight = self.weights[lines.clone()].iter().sum();
                let is_unique = |line: usize| self.places.get(&self.marks[line]).is_some_and(|all| all.len() == 1);
                let is_whole = count == passage.marks.len() || count == self.marks.len();
                if weight >= WITHOUT || (weight >= WITH_UNIQUE_LINE || is_whole) && lines.clone().any(is_unique) {
                    let own = lines.zip(source..).filter(|(_, source)| is_added[*source]);
                    claims.extend(own.map(|(line, source)| Claim {
                        line,
                        passage: at,
                        source,
                        weight,
                        is_trivial: self.weights[line] == 0,
                        is_only_rival: false,
                    }));
                }
            }
        }
        claims
    }

    /// Each longest stretch that the file shares with `marks`: its start in both, and its length. Trivial lines
    /// match only beside others.
    pub(super) fn runs(&self, marks: &[Mark]) -> Vec<(usize, usize, usize)> {
        let (mut runs, mut reached) = (Vec::new(), HashMap::<usize, usize>::default());
        for (source, mark) in marks.iter().enumerate() {
            for line in self.places.get(mark).filter(|all| all.len() <= MOST_COPIES).into_iter().flatten().copied() {
                let end = reached.entry(line.wrapping_sub(source)).or_default();
                if source < *end {
                    continue;
                }
                let agree = |(a, b): &(&Mark, &Mark)| a == b;
                let above = self.marks[..line].iter().rev().zip(marks[..source].iter().rev()).take_while(agree).count();
                let below = self.marks[line..].iter().zip(&marks[source..]).take_while(agree).count();
                *end = source + below;
                runs.push((line - above, source - above, above + below));
            }
        }
        runs
    }

    /// The vanished files that this one has taken over from. `homes` says which of them had each line.
    pub fn inherits<'a>(&self, homes: &HashMap<Mark, Vec<&'a RepoPath>>) -> Vec<&'a RepoPath> {
        let (mut shared, mut own) = (HashMap::<&RepoPath, usize>::default(), 0);
        for (mark, weight) in self.places.iter().map(|(mark, all)| (mark, self.weights[all[0]])) {
            own += weight;
            homes.get(mark).into_iter().flatten().for_each(|path| *shared.entry(path).or_default() += weight);
        }
        let is_most = |weight: usize| 2 * weight >= own && weight >= own.clamp(WITH_UNIQUE_LINE, 2 * WITHOUT);
        shared
            .into_iter()
            .filter(|(_, weight)| *weight >= INHERITED || is_most(*weight))
            .map(|(path, _)| path)
            .collect()
    }
}

/// For each line that is claimed beyond doubt, its passage. `written` says how and when each passage was written.
///
/// A written line goes to the one place where most text agrees around it. Of several passages, the one with most
/// agreeing text wins, and then the latest; but one that wrote blindly yields to all others, and to earlier ones.
pub fn settle(mut claims: Vec<Claim>, written: impl Fn(usize) -> (Writing, Time)) -> Vec<(usize, usize)> {
    claims.sort_unstable_by_key(|claim| (claim.passage, claim.source, Reverse(claim.weight)));
    let places = claims.chunk_by(|a, b| (a.passage, a.source) == (b.passage, b.source));
    let mut best: Vec<Claim> = places
        .filter(|places| places.get(1).is_none_or(|second| second.weight < places[0].weight))
        .map(|places| places[0])
        .collect();
    best.sort_by_key(|claim| {
        let rank = match written(claim.passage) {
            (Writing::Blind, time) => (false, 0, -time.0),
            (_, time) => (true, claim.weight, time.0),
        };
        (claim.line, Reverse(rank))
    });
    best.dedup_by_key(|claim| claim.line);
    best.retain(|claim| !claim.is_only_rival);
    // Which of several braces or blank lines a call added is anybody's guess, unless they stand with its other lines.
    let blocks = best.chunk_by(|a, b| (a.line + 1, a.passage) == (b.line, b.passage));
    let anchored = blocks.filter(|block| block.iter().any(|claim| !claim.is_trivial));
    anchored.flatten().map(|claim| (claim.line, claim.passage)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each line of `file`, the number of the call that wrote it, or a dot. A call with no before wrote blindly.
    fn authors(file: &str, calls: &[(Option<&str>, &str)]) -> String {
        let make = |(before, after): &(Option<&str>, &str)| {
            let writing = if before.is_some() { Writing::Edit } else { Writing::Blind };
            passage(RepoPath::default(), writing, before.unwrap_or_default().as_bytes(), after.as_bytes())
        };
        let passages: Vec<Passage> = calls.iter().map(make).collect();
        let claims = Page::new(file.as_bytes()).claims(&passages);
        let mut authors = vec![b'.'; file.lines().count()];
        for (line, call) in settle(claims, |call| (passages[call].writing, Time(call as i64))) {
            authors[line] = b'0' + call as u8;
        }
        String::from_utf8(authors).unwrap()
    }

    #[test]
    fn a_call_owns_what_it_added_and_not_its_context() {
        let file = "fn total() {\n    check(prices);\n    sum(prices)\n}\n";
        assert_eq!(authors(file, &[(Some("fn total() {\n    sum(prices)\n}\n"), file)]), ".0..");
    }

    #[test]
    fn a_line_that_was_moved_or_requoted_is_not_added() {
        let (before, after) = ("load('settings')\nconnect(database)\n", "connect(database)\nload(\"settings\");\n");
        assert_eq!(authors(after, &[(Some(before), after)]), "..");
    }

    #[test]
    fn a_formatter_does_not_hide_a_line() {
        assert_eq!(authors("\tconst name = \"regent\";\r\n", &[(Some(""), "const name='regent'\n")]), "0");
    }

    #[test]
    fn a_trivial_or_common_line_needs_its_neighbours() {
        let written = "start(engine_one)\nreturn nil\n}\n";
        assert_eq!(
            authors("by_hand()\nreturn nil\n}\nstart(engine_one)\nreturn nil\n}\n", &[(Some(""), written)]),
            "...000"
        );
        assert_eq!(authors("by_hand()\nreturn nil\n}\nalso()\nreturn nil\n}\n", &[(Some(""), written)]), "......");
    }

    #[test]
    fn of_two_equal_copies_neither_is_claimed() {
        let line = "assert_eq!(total(&prices), expected_total);\n";
        assert_eq!(authors(&format!("{line}other()\n{line}"), &[(Some(""), line)]), "...");
    }

    #[test]
    fn a_blind_overwrite_leaves_earlier_lines_their_author() {
        let file = "first_function()\nsecond_function()\n";
        assert_eq!(authors(file, &[(None, "first_function()\n"), (None, file)]), "01");
    }
}
