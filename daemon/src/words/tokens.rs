//! What the index holds of a text, and how it is asked.
//!
//! A text is a set of tokens with no positions, which keeps the index small: each word and the rest of it from each of
//! its parts on, each other character, and a short hash for each two neighbours. The hashes do the work of positions,
//! for `a.b()`, `配置` and phrases alike, and may be wrong only by proposing too much.

use foldhash::HashSet;

use super::fold::{Folded, Piece};
use crate::model::short_hash;

const TOKEN_CHARS: usize = 16;
/// A shorter word is matched whole, and a longer one as a beginning. So much of each side goes into a pair's hash.
const STEM_CHARS: usize = 3;
/// A longer word is encoded data, whose parts mean nothing.
const IDENTIFIER_BYTES: usize = 80;
/// More would make each pair take two bytes of the index, and not one.
const PAIR_HASHES: u32 = 8192;
/// More tokens would narrow nothing down.
const PROBE_TOKENS: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Token<'a> {
    Word(&'a str),
    Sign(char),
}

fn head(text: &str, chars: usize) -> &str {
    &text[..text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at)]
}

pub(super) fn is_short(word: &str) -> bool {
    word.chars().nth(STEM_CHARS - 1).is_none()
}

impl<'a> Token<'a> {
    fn word(text: &'a str) -> Self {
        Self::Word(head(text, TOKEN_CHARS))
    }

    /// ASCII's punctuation takes its full-width form, which folding leaves in no text. No token is then syntax.
    fn of(piece: Piece<'a>) -> Self {
        match piece.text.chars().next().filter(|_| !piece.is_word) {
            Some(sign) if sign.is_ascii() => Self::Sign(char::from_u32(sign as u32 + 0xfee0).unwrap_or_default()),
            Some(sign) => Self::Sign(sign),
            None => Self::word(piece.text),
        }
    }

    /// FNV-1a, as a character for private use. It is stored, so it must never change.
    fn pair(first: Piece, second: Piece) -> Self {
        let tail = first.text.char_indices().rev().nth(STEM_CHARS - 1).map_or(0, |(at, _)| at);
        let bytes = first.text[tail..].bytes().chain([0]).chain(head(second.text, STEM_CHARS).bytes());
        let hash = bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        Self::Sign(char::from_u32(0xf0000 + (hash ^ (hash >> 16)) % PAIR_HASHES).unwrap_or_default())
    }

    fn write(self, out: &mut String) {
        match self {
            Self::Word(word) => out.push_str(word),
            Self::Sign(sign) => out.push(sign),
        }
    }
}

/// The pairs of pieces that touch, and of words with no word between them.
fn each_pair<'a>(pieces: impl Iterator<Item = Piece<'a>>, mut visit: impl FnMut(Piece<'a>, Piece<'a>)) {
    let (mut last, mut last_word) = (None::<Piece>, None::<Piece>);
    for piece in pieces {
        let touched = last.replace(piece).filter(|last| last.end() == piece.start);
        let word = piece.is_word.then(|| last_word.replace(piece)).flatten();
        touched.into_iter().chain(word).for_each(|earlier| visit(earlier, piece));
    }
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

/// The piece, and what it has on that side that is a short part.
fn with_short_parts<'a>(folded: &Folded, piece: Piece<'a>, side: Side) -> impl Iterator<Item = Piece<'a>> {
    let has_parts = piece.is_word && !folded.is_plain_word(&piece);
    let parts = (1..if has_parts { STEM_CHARS } else { 1 }).filter_map(move |chars| {
        let (at, _) = match side {
            Side::Start => piece.text.char_indices().nth(chars)?,
            Side::End => piece.text.char_indices().nth_back(chars - 1).filter(|(at, _)| *at > 0)?,
        };
        let text = if matches!(side, Side::Start) { &piece.text[..at] } else { &piece.text[at..] };
        folded.is_boundary(piece.start + at).then_some(Piece { text, ..piece })
    });
    std::iter::once(piece).chain(parts)
}

/// With spaces between them, as SQLite's `ascii` tokenizer takes them.
pub fn tokens(text: &str) -> String {
    let folded = Folded::new(text);
    let (mut seen, mut out) =
        (HashSet::with_capacity_and_hasher(text.len().min(1 << 16) / 4, Default::default()), String::new());
    let mut add = |token| {
        if seen.insert(token) {
            Token::write(token, &mut out);
            out.push(' ');
        }
    };
    let pieces = Vec::from_iter(folded.pieces());
    for piece in &pieces {
        add(Token::of(*piece));
        if piece.is_word && piece.text.len() <= IDENTIFIER_BYTES && !folded.is_plain_word(piece) {
            let mut start = 0;
            for (at, _) in piece.text.char_indices().skip(1).filter(|(at, _)| folded.is_boundary(piece.start + at)) {
                add(Token::word(&piece.text[at..]));
                Some(&piece.text[start..at])
                    .into_iter()
                    .filter(|part| is_short(part))
                    .map(Token::Word)
                    .for_each(&mut add);
                start = at;
            }
        }
    }
    each_pair(pieces.into_iter(), |first, second| {
        // A term may start or end in a part that is shorter than a stem: `Id.to` in `userId.toString`.
        for first in with_short_parts(&folded, first, Side::End) {
            with_short_parts(&folded, second, Side::Start).for_each(|second| add(Token::pair(first, second)));
        }
    });
    out
}

/// Tokens that a text must all have, in FTS5's query syntax. Nothing in it was copied from a query but letters and digits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Probe(Vec<String>);

impl Probe {
    fn add(&mut self, token: Token, is_beginning: bool) {
        let mut quoted = String::from('"');
        token.write(&mut quoted);
        quoted.push_str(if is_beginning { "\"*" } else { "\"" });
        if self.0.len() < PROBE_TOKENS && !self.0.contains(&quoted) {
            self.0.push(quoted);
        }
    }

    pub(super) fn add_piece(&mut self, piece: Piece, may_go_on: bool) {
        self.add(Token::of(piece), may_go_on && piece.is_word && !is_short(piece.text));
    }

    pub(super) fn add_pair(&mut self, first: Piece, second: Piece) {
        self.add(Token::pair(first, second), false);
    }

    /// Pieces that follow each other as they do here.
    pub(super) fn add_run(&mut self, pieces: &[Piece], may_go_on: bool) {
        // Punctuation beside something else is implied by its pair, and is too common to be worth a look-up.
        let is_telling = |piece: &Piece| piece.is_word || !piece.text.is_ascii() || pieces.len() <= 3;
        for (at, piece) in pieces.iter().enumerate().filter(|(_, piece)| is_telling(piece)) {
            self.add_piece(*piece, may_go_on && at + 1 == pieces.len());
        }
        each_pair(pieces.iter().copied(), |first, second| self.add_pair(first, second));
    }

    /// The token for a fact about a text, which no text has among its own.
    pub fn label(kind: &str, value: &[u8]) -> String {
        format!("\u{e000}{:010x}", short_hash(&[kind.as_bytes(), value]) >> 24)
    }

    /// Also wants one of these labels.
    pub fn and_any(mut self, labels: impl IntoIterator<Item = String>) -> Self {
        let mut quoted = Vec::from_iter(labels.into_iter().map(|label| format!("\"{label}\"")));
        quoted.dedup();
        self.0.extend((!quoted.is_empty()).then(|| format!("({})", quoted.join(" OR "))));
        self
    }

    /// Whether it would propose this text, labels aside.
    pub fn is_met_by(&self, text: &str) -> bool {
        let tokens = tokens(text);
        self.0.iter().all(|quoted| {
            let (wanted, may_go_on) = (quoted.trim_matches(['"', '*']), quoted.ends_with('*'));
            tokens.split(' ').any(|token| token == wanted || may_go_on && token.starts_with(wanted))
        })
    }

    pub fn expression(&self) -> String {
        self.0.join(" AND ")
    }
}
