//! What `search` looks for: terms that a text must all have, each from the start of a word or of a part of one.

use std::ops::Range;

use super::Excerpt;
use super::fold::{Folded, is_gap};
use super::tokens::{Probe, is_short};

/// Places past this many change neither a rank nor an excerpt.
const MOST_PLACES: usize = 200;

pub struct Pattern {
    whole: Folded,
    terms: Vec<Term>,
}

struct Term {
    text: String,
    /// It ends in a word too short to be taken for the beginning of another.
    is_closed: bool,
}

/// One way to match. All texts of one tier rank above those of the next.
pub struct Tier {
    pub probe: Probe,
    pub is_phrase: bool,
}

pub struct Match {
    /// How often the rarest term is there.
    pub count: usize,
    pub is_phrase: bool,
    /// For each term, or for the phrase alone, its places in the original text.
    places: Vec<Vec<Range<usize>>>,
}

impl Pattern {
    /// None if there is nothing but white space.
    pub fn new(text: &str) -> Option<Self> {
        let whole = Folded::new(text);
        let term = |text: &str| {
            let is_closed = Folded::new(text).pieces().last().is_some_and(|last| last.is_word && is_short(last.text));
            Term { text: text.to_owned(), is_closed }
        };
        let terms = Vec::from_iter(whole.lower.split(is_gap).filter(|text| !text.is_empty()).map(term));
        (!terms.is_empty()).then_some(Self { whole, terms })
    }

    /// The phrase before its terms apart, and whole words before beginnings.
    pub fn tiers(&self) -> Vec<Tier> {
        let pieces = Vec::from_iter(self.whole.pieces());
        let mut tiers: Vec<Tier> = Vec::new();
        for is_phrase in [true, false].into_iter().take(self.terms.len()) {
            for may_go_on in [false, true] {
                let mut probe = Probe::default();
                let mut terms = pieces.chunk_by(|a, b| a.end() == b.start).peekable();
                while let Some(term) = terms.next() {
                    probe.add_run(term, may_go_on && !(is_phrase && terms.peek().is_some()));
                }
                let words = Vec::from_iter(pieces.iter().filter(|piece| is_phrase && piece.is_word));
                words.windows(2).for_each(|pair| probe.add_pair(*pair[0], *pair[1]));
                if tiers.last().is_none_or(|last| (&last.probe, last.is_phrase) != (&probe, is_phrase)) {
                    tiers.push(Tier { probe, is_phrase });
                }
            }
        }
        tiers
    }

    pub fn find(&self, text: &str) -> Option<Match> {
        let folded = Folded::new(text);
        let phrases = Vec::from_iter(places(&folded, &self.terms).take(MOST_PLACES));
        let is_phrase = !phrases.is_empty();
        let of_term = |term| {
            let found = Vec::from_iter(places(&folded, std::slice::from_ref(term)).take(MOST_PLACES));
            (!found.is_empty()).then_some(found)
        };
        let mut places =
            if is_phrase { vec![phrases] } else { self.terms.iter().map(of_term).collect::<Option<_>>()? };
        places.iter_mut().flatten().for_each(|place| *place = folded.source(text, place));
        places.sort_by_key(Vec::len);
        Some(Match { count: places[0].len(), is_phrase, places })
    }
}

/// Where the terms follow each other, with white space between them.
fn places<'a>(text: &'a Folded, terms: &'a [Term]) -> impl Iterator<Item = Range<usize>> + 'a {
    let (lower, mut from) = (text.lower.as_str(), 0);
    let starts = std::iter::from_fn(move || {
        let start = from + lower[from..].find(&terms[0].text)?;
        from = lower.ceil_char_boundary(start + 1);
        Some(start)
    });
    starts.filter(|start| text.is_boundary(*start)).filter_map(move |start| {
        let mut rest = &lower[start + terms[0].text.len()..];
        for term in &terms[1..] {
            rest = rest.strip_prefix(is_gap)?.trim_start_matches(is_gap).strip_prefix(&term.text)?;
        }
        let end = lower.len() - rest.len();
        (!terms.last()?.is_closed || text.is_boundary(end)).then_some(start..end)
    })
}

impl Match {
    /// The first place of the rarest term.
    pub fn start(&self) -> usize {
        self.places[0][0].start
    }

    /// It shows every term, each where it is nearest to the rarest.
    pub fn excerpt(&self, text: &str) -> Excerpt {
        let nearest =
            |places: &Vec<Range<usize>>| places.iter().min_by_key(|at| at.start.abs_diff(self.start())).cloned();
        Excerpt::around(text, self.places.iter().filter_map(nearest).collect(), self.places.concat())
    }
}
