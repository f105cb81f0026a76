//! `find`: the steps that wrote a piece of code, or something close to it.

use foldhash::{HashMap, HashSet};
use regent_protocol::{FailureKind, Hits, SearchQuery, TextRole};

use super::search::{Found, each_block, wanted};
use super::{Answer, Query};
use crate::mask::Masker;
use crate::store::{Candidate, Result, Searcher, Text, TextKind, mark_label};
use crate::words::{Probe, Snippet};

const MOST_BYTES: usize = 1 << 20;
/// A probe that proposes so many texts says little of any.
const PROPOSALS: usize = 200;
/// One that proposes so few is reason enough to read them.
const RARE: usize = 4;
/// How many of the texts that may be close are read.
const NEAREST: usize = 24;
const MOST_MARKS: usize = 100;

impl Query<'_> {
    pub fn find_code(&self, query: &SearchQuery) -> Answer<Hits> {
        if query.text.len() > MOST_BYTES {
            return Err(FailureKind::Refused.because("the code is longer than 1 MiB", "give a part of it"));
        }
        let empty = || FailureKind::Refused.because("there is no code to look for", "give a line or more of it");
        // The record has masks where the code has secrets. To mask the project's own too would confirm a guess at one.
        let code = String::from_utf8_lossy(&Masker::default().file(query.text.as_bytes())).into_owned();
        let snippet = Snippet::new(&code).ok_or_else(empty)?;
        let kinds = vec![TextKind::Agents(TextRole::Code), TextKind::Outside];
        self.hits(query, kinds, |searcher| writers(searcher, &snippet, wanted(query)))
    }
}

/// Those that wrote all of it, and then the closest.
fn writers(searcher: &mut Searcher, snippet: &Snippet, wanted: usize) -> Result<Vec<Found>> {
    let (mut whole, mut close, mut done, mut seen) = (Vec::new(), Vec::new(), HashSet::default(), HashSet::default());
    let mut weigh = |(candidate, text): (Candidate, Text)| {
        let likeness =
            if text.marks.is_empty() { snippet.likeness(&text.text) } else { snippet.likeness_by_marks(&text.marks) };
        // A long command's file is in the index once for each of its states.
        let likeness = likeness.filter(|_| seen.insert((candidate.step, text.path.clone())));
        likeness.map(|likeness| Found::new(candidate, &text, likeness.start, likeness.excerpt, likeness.share))
    };
    each_block(searcher, &snippet.whole_probe(), &mut done, |block, done| {
        for ((candidate, text), _) in block {
            done.insert(candidate.id);
            if let Some(found) = weigh((candidate, text)) {
                if found.score == 1.0 { whole.push(found) } else { close.push(found) }
            }
        }
        whole.len() < wanted
    })?;
    if whole.len() < wanted {
        let ids = nearest(searcher, snippet, &done)?;
        for ids in ids.chunks(NEAREST) {
            close.extend(searcher.read(ids.iter().copied())?.into_iter().filter_map(&mut weigh));
        }
        close.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.candidate.time.cmp(&a.candidate.time)));
        whole.extend(close);
    }
    Ok(whole)
}

/// The texts that the most probes propose, the rare ones counting most, and those that are known by their marks alone.
fn nearest(searcher: &mut Searcher, snippet: &Snippet, done: &HashSet<i64>) -> Result<Vec<i64>> {
    let (probes, mut votes) = (snippet.probes(), HashMap::<i64, (f64, usize)>::default());
    let enough = probes.len().div_ceil(4);
    for probe in &probes {
        let proposed = searcher.propose(probe, PROPOSALS)?;
        for (id, _) in proposed.iter().filter(|(id, _)| !done.contains(id)) {
            let (worth, count) = votes.entry(*id).or_default();
            *worth += (1.0 + PROPOSALS as f64 / proposed.len() as f64).ln();
            *count += if proposed.len() <= RARE { enough } else { 1 };
        }
    }
    let mut votes = Vec::from_iter(votes.into_iter().filter(|(_, (_, count))| *count >= enough));
    votes.sort_by(|(a_id, (a, _)), (b_id, (b, _))| b.total_cmp(a).then(b_id.cmp(a_id)));
    let mut ids = Vec::from_iter(votes.into_iter().take(NEAREST).map(|(id, _)| id));
    let by_marks = Probe::default().and_any(snippet.marks().take(MOST_MARKS).map(mark_label));
    if by_marks != Probe::default() {
        ids.extend(searcher.propose(&by_marks, PROPOSALS)?.into_iter().map(|(id, _)| id));
    }
    Ok(ids)
}
