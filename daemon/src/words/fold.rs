//! A text without case, accents or compatibility forms, in pieces, with the way back to the original.

use std::ops::Range;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

pub struct Folded {
    /// It has the same offsets as `lower`, and shows where the parts of an identifier start.
    cased: String,
    pub lower: String,
    /// Offsets here and in the original, after each place where their lengths differ.
    shifts: Vec<(usize, usize)>,
}

/// A word, or one character of any other kind: punctuation, or of a script that has no spaces.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub start: usize,
    pub is_word: bool,
}

impl Piece<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ad}')
        // The vowel points of Hebrew and Arabic, which are mostly left out.
        || matches!(c, '\u{5b0}'..='\u{5bd}' | '\u{5c1}' | '\u{5c2}' | '\u{64b}'..='\u{652}')
}

/// Whether it is one character with the one before: also kana's voicing marks, and the rest of a Hangul syllable.
fn attaches(c: char) -> bool {
    is_accent(c) || matches!(c, '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}' | '\u{1160}'..='\u{11ff}')
}

/// Thai, Lao, Burmese, Khmer, Chinese and Japanese, and Korean, whose particles stick to their words.
fn is_unspaced(c: char) -> bool {
    matches!(c as u32, 0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x2e80..=0x9fff | 0xac00..=0xd7ff)
        || matches!(c as u32, 0xf900..=0xfaff | 0x20000..=0x3ffff)
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || !c.is_ascii() && !is_unspaced(c) && c.is_alphanumeric()
}

/// Three small letters or more, which are not all hexadecimal digits.
fn starts_with_word(text: &str) -> bool {
    let letters = || text.bytes().take_while(u8::is_ascii_lowercase);
    letters().nth(2).is_some() && letters().any(|letter| letter > b'f')
}

pub fn is_gap(c: char) -> bool {
    c.is_whitespace() || c.is_control()
}

fn push_plain(cluster: &str, out: &mut String) {
    let bare = DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(cluster.chars()).filter(|c| !is_accent(*c));
    for c in ComposingNormalizerBorrowed::new_nfc().normalize_iter(bare) {
        match c {
            'ß' | 'ẞ' => out.push_str("ss"),
            'ς' => out.push('σ'),
            'ı' => out.push('i'),
            'ł' => out.push('l'),
            'Ł' => out.push('L'),
            'ø' => out.push('o'),
            'Ø' => out.push('O'),
            'đ' => out.push('d'),
            'Đ' => out.push('D'),
            '‘' | '’' => out.push('\''),
            '“' | '”' => out.push('"'),
            c => out.push(c),
        }
    }
}

impl Folded {
    pub fn new(text: &str) -> Self {
        if text.is_ascii() {
            return Self { cased: text.to_owned(), lower: text.to_ascii_lowercase(), shifts: Vec::new() };
        }
        let (mut cased, mut shifts) = (String::with_capacity(text.len()), Vec::new());
        let mut chars = text.char_indices().peekable();
        while let Some((start, c)) = chars.next() {
            while chars.next_if(|(_, next)| attaches(*next)).is_some() {}
            let (end, before) = (chars.peek().map_or(text.len(), |(at, _)| *at), cased.len());
            if end - start == 1 {
                cased.push(c);
                continue;
            }
            push_plain(&text[start..end], &mut cased);
            shifts.extend((cased.len() - before != end - start).then_some((cased.len(), end)));
        }
        let lower = |c: char| match c.is_ascii() {
            true => c.to_ascii_lowercase(),
            false => c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c),
        };
        Self { lower: cased.chars().map(lower).collect(), cased, shifts }
    }

    /// The whole characters of `original` that a range was made from.
    pub fn source(&self, original: &str, range: &Range<usize>) -> Range<usize> {
        let back = |at: usize| {
            let next = self.shifts.partition_point(|(here, _)| *here <= at);
            let (here, there) = next.checked_sub(1).map_or((0, 0), |last| self.shifts[last]);
            (there + at - here).min(self.shifts.get(next).map_or(original.len(), |(_, there)| *there))
        };
        original.floor_char_boundary(back(range.start))..original.ceil_char_boundary(back(range.end))
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let mut rest = self.lower.as_str();
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches(is_gap);
            let (first, start) = (rest.chars().next()?, self.lower.len() - rest.len());
            let is_word = is_letter(first);
            let length = if is_word { rest.find(|c| !is_letter(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
            let text;
            (text, rest) = rest.split_at(length);
            Some(Piece { text, start, is_word })
        })
    }

    /// A quick way to tell that a word has one part, as most do.
    pub fn is_plain_word(&self, word: &Piece) -> bool {
        self.cased[word.start..word.end()].bytes().all(|byte| byte.is_ascii_lowercase())
            && !self.cased[..word.start].ends_with('\\')
    }

    /// Whether this place is outside a word, or between two of its parts: `parse|HTTP|Header`, `sha|256|sum`, `v|1.2`,
    /// `\n|word`.
    pub fn is_boundary(&self, at: usize) -> bool {
        let (before, after) = self.cased.split_at(at);
        let mut ahead = after.chars();
        let (Some(last), Some(next)) = (before.chars().next_back(), ahead.next()) else { return true };
        // Neither holds inside a hash.
        let is_number = || {
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let is_version = rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            is_version || after.len() - rest.len() >= 3 && (!rest.starts_with(is_letter) || starts_with_word(rest))
        };
        !(is_letter(last) && is_letter(next))
            || next.is_uppercase() && (!last.is_uppercase() || ahead.next().is_some_and(char::is_lowercase))
            || next.is_ascii_digit() && !last.is_ascii_digit() && is_number()
            || last.is_ascii_digit() && starts_with_word(after)
            || matches!(before.as_bytes(), [.., b'\\', b'n' | b'r' | b't'])
    }
}
