//! What `find` looks for: a piece of code, less all that a formatter changes.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::Excerpt;
use super::fold::{Folded, Piece};
use super::tokens::Probe;
use crate::attribution::lines;
use crate::attribution::passages::mark;
use crate::model::Mark;

/// So many pieces in a row must agree for any of them to count.
const SHINGLE: usize = 3;
const PROBES: usize = 16;
/// A longer word weighs no more than this many other pieces.
const HEAVIEST_WORD: usize = 6;
/// The share of the code that makes a text close to it.
const CLOSE: f64 = 0.5;
/// A text that lies inside the code counts too, if it has this weight.
const PART_WEIGHT: usize = 16;
/// A line with fewer letters could be anybody's.
const TELLING_LINE: usize = 8;

pub struct Snippet {
    original: String,
    folded: Folded,
    units: Vec<Unit>,
    /// Where each run of `self.shingle()` units starts.
    shingles: HashMap<Vec<u64>, Vec<usize>>,
}

struct Unit {
    hash: u64,
    weight: usize,
    place: Range<usize>,
}

pub struct Likeness {
    /// The share of the code that the text has. It is 1 only if all of it is there in one piece.
    pub share: f64,
    /// Where in the text the likeness starts.
    pub start: usize,
    pub excerpt: Excerpt,
}

fn is_layout(piece: &Piece) -> bool {
    matches!(piece.text, "," | ";" | "\\")
}

fn units(folded: &Folded) -> Vec<Unit> {
    let unit = |piece: Piece| Unit {
        hash: FixedState::default().hash_one(if piece.text == "'" { "\"" } else { piece.text }),
        weight: piece.text.len().min(HEAVIEST_WORD),
        place: piece.start..piece.end(),
    };
    folded.pieces().filter(|piece| !is_layout(piece)).map(unit).collect()
}

fn hashes(units: &[Unit]) -> Vec<u64> {
    units.iter().map(|unit| unit.hash).collect()
}

fn weight<'a>(units: impl IntoIterator<Item = &'a Unit>) -> usize {
    units.into_iter().map(|unit| unit.weight).sum()
}

/// Two decimals, and never rounded up to the whole.
fn share(part: usize, whole: usize) -> f64 {
    (part * 100 / whole.max(1)) as f64 / 100.0
}

/// The stretch of a text that has the most of the code's runs: likeness that is spread far is chance. Each of `common`
/// is the place of a run in the text, with its places in the code, which has `length` units.
fn densest<'a>(common: &'a [(usize, &'a Vec<usize>)], length: usize) -> &'a [(usize, &'a Vec<usize>)] {
    let (mut counts, mut end, mut agreed, mut best) = (vec![0; length], 0, 0, (0, 0..0));
    for (first, (start, leaving)) in common.iter().enumerate() {
        while let Some((_, places)) = common.get(end).filter(|(at, _)| *at < start + 2 * length) {
            agreed += usize::from(counts[places[0]] < places.len());
            counts[places[0]] += 1;
            end += 1;
        }
        // Of equals the last, which has no stray likeness before it.
        if agreed >= best.0 {
            best = (agreed, first..end);
        }
        counts[leaving[0]] -= 1;
        agreed -= usize::from(counts[leaving[0]] < leaving.len());
    }
    &common[best.1]
}

impl Snippet {
    /// None if there is nothing but white space, separators and quotes.
    pub fn new(code: &str) -> Option<Self> {
        let folded = Folded::new(code);
        let (units, mut shingles) = (units(&folded), HashMap::<_, Vec<_>>::default());
        for (at, shingle) in hashes(&units).windows(units.len().clamp(1, SHINGLE)).enumerate() {
            shingles.entry(shingle.to_vec()).or_default().push(at);
        }
        Some(Self { original: code.to_owned(), folded, units, shingles })
            .filter(|own| own.whole_probe() != Probe::default())
    }

    fn shingle(&self) -> usize {
        self.units.len().min(SHINGLE)
    }

    /// For each stretch of the code, one that proposes the texts with its most telling two neighbours.
    pub fn probes(&self) -> Vec<Probe> {
        let pieces = Vec::from_iter(self.folded.pieces().filter(|piece| piece.is_word || !piece.text.is_ascii()));
        let mut seen = HashSet::default();
        let pairs = Vec::from_iter(pieces.windows(2).filter(|pair| seen.insert((pair[0].text, pair[1].text))));
        let probe = |stretch: &[&[Piece]]| {
            let pair = stretch.iter().max_by_key(|pair| pair[0].text.len() + pair[1].text.len())?;
            let mut probe = Probe::default();
            pair.iter().for_each(|piece| probe.add_piece(*piece, false));
            if pair.iter().all(|piece| piece.is_word) {
                probe.add_pair(pair[0], pair[1]);
            }
            Some(probe)
        };
        pairs.chunks(pairs.len().div_ceil(PROBES).max(1)).filter_map(probe).collect()
    }

    /// Proposes every text that has all of the code.
    pub fn whole_probe(&self) -> Probe {
        let (mut probe, pieces) = (Probe::default(), Vec::from_iter(self.folded.pieces()));
        let words = Vec::from_iter(pieces.iter().copied().filter(|piece| piece.is_word));
        for pair in words.windows(2).step_by(words.len().div_ceil(PROBES).max(1)) {
            probe.add_piece(pair[1], false);
            probe.add_pair(pair[0], pair[1]);
        }
        let is_fixed = |piece: &&Piece| !piece.is_word && !is_layout(piece) && !matches!(piece.text, "'" | "\"");
        let signs = pieces.iter().filter(is_fixed).take(PROBES);
        words.first().into_iter().chain(signs).for_each(|piece| probe.add_piece(*piece, false));
        probe
    }

    /// None unless the text is close to the code, or is a part of it.
    pub fn likeness(&self, text: &str) -> Option<Likeness> {
        let folded = Folded::new(text);
        let (theirs, length) = (units(&folded), self.shingle());
        let (own_hashes, their_hashes) = (hashes(&self.units), hashes(&theirs));
        let (mut shared, mut is_shared) = (vec![false; self.units.len()], vec![false; theirs.len()]);
        let whole = their_hashes.windows(own_hashes.len()).position(|window| window == own_hashes);
        let share = if let Some(at) = whole {
            is_shared[at..at + own_hashes.len()].fill(true);
            1.0
        } else {
            let common = |(at, shingle)| Some((at, self.shingles.get::<[u64]>(shingle)?));
            let common = Vec::from_iter(their_hashes.windows(length).enumerate().filter_map(common));
            let mut used = HashMap::<usize, usize>::default();
            for (at, places) in densest(&common, self.units.len()) {
                // Each of the text's runs stands for one of the code's.
                let times = used.entry(places[0]).or_default();
                if let Some(own) = places.get(*times) {
                    *times += 1;
                    shared[*own..own + length].fill(true);
                    is_shared[*at..at + length].fill(true);
                }
            }
            let of = |units: &[Unit], flags: &[bool]| {
                weight(units.iter().zip(flags).filter(|pair| *pair.1).map(|pair| pair.0))
            };
            let agreed = of(&self.units, &shared).min(of(&theirs, &is_shared));
            let is_part = agreed >= PART_WEIGHT && share(agreed, weight(&theirs)) >= 0.9;
            Some(share(agreed, weight(&self.units)).min(0.99)).filter(|share| *share >= CLOSE || is_part)?
        };
        let flagged = Vec::from_iter(theirs.iter().zip(is_shared));
        let runs = flagged.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
        let marked = Vec::from_iter(
            runs.map(|run| folded.source(text, &(run[0].0.place.start..run[run.len() - 1].0.place.end))),
        );
        Some(Likeness { share, start: marked.first()?.start, excerpt: Excerpt::lines(text, marked) })
    }

    /// The marks of its lines that could not be just anybody's.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        self.original.lines().map(str::as_bytes).filter(|line| lines::weight(line) >= TELLING_LINE).map(mark)
    }

    /// For a step of which only the marks of its lines are known. The excerpt is the code's own.
    pub fn likeness_by_marks(&self, marks: &[Mark]) -> Option<Likeness> {
        let marks = HashSet::from_iter(marks);
        let (mut marked, mut agreed, mut total, mut start) = (Vec::new(), 0, 0, 0);
        let mut found = HashSet::default();
        for line in self.original.split_inclusive('\n') {
            let (weight, mark) = (lines::weight(line.as_bytes()), mark(line.as_bytes()));
            if marks.contains(&mark) {
                found.insert(mark);
                marked.extend((weight > 0).then(|| start..start + line.trim_end().len()));
                agreed += weight;
            }
            (total, start) = (total + weight, start + line.len());
        }
        let (share, is_part) = (share(agreed, total), agreed >= PART_WEIGHT && found.len() == marks.len());
        (share >= CLOSE || is_part).then(|| Likeness {
            share,
            start: 0,
            excerpt: Excerpt::lines(&self.original, marked),
        })
    }
}
