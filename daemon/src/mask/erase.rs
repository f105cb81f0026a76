//! Cuts given texts out of bytes, however often they have been JSON-escaped. The number of lines never changes.

use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError, MatchKind, packed};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use bstr::ByteSlice;
use serde::de::IgnoredAny;

use super::json::{Cursor, unescape};

/// What stands where a text was.
pub const ERASED: &str = "[erased]";
/// JSON in a string of JSON is followed this deep.
const DEEPEST: usize = 4;
/// A mark can complete another occurrence, so the search is repeated until it is quiet.
const MOST_ROUNDS: usize = 8;

/// A shorter stretch of base64 turns up by chance in images and signatures.
const SHORTEST_BASE64: usize = 10;

/// A text as UTF-8, as UTF-16 in either order, and as it stands within base64 wherever it starts.
pub fn spellings(text: &str) -> Vec<Vec<u8>> {
    let wide = [u16::to_le_bytes, u16::to_be_bytes].map(|bytes| text.encode_utf16().flat_map(bytes).collect());
    let mut all: Vec<Vec<u8>> = [text.into()].into_iter().chain(wide).collect();
    for offset in 0..3_usize {
        let shifted = [&[0; 2][..offset], text.as_bytes()].concat();
        // The characters at each end also hold bits of what stands around it.
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        if own.len() >= SHORTEST_BASE64 {
            all.extend([STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|form| form.encode(&shifted)[own.clone()].into()));
        }
    }
    all
}

pub struct Eraser {
    texts: AhoCorasick,
    /// For a few texts, a far quicker way to see that some bytes have none, as nearly all of a store's do.
    quick: Option<packed::Searcher>,
}

impl Eraser {
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self, BuildError> {
        let texts = Vec::from_iter(texts.into_iter().filter(|text| !ERASED.as_bytes().contains_str(text.as_ref())));
        let quick = packed::Searcher::new(&texts);
        Ok(Self { texts: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&texts)?, quick })
    }

    pub fn finds(&self, bytes: &[u8]) -> bool {
        !self.spans(bytes, 0).is_empty()
    }

    pub fn text(&self, bytes: &[u8]) -> Vec<u8> {
        let mut text = bytes.to_vec();
        for _ in 0..MOST_ROUNDS {
            let spans = self.spans(&text, 0);
            if spans.is_empty() {
                break;
            }
            text = replaced(&text, &spans, marks);
        }
        text
    }

    /// The same for rows of JSON. Where a mark would break a row, as in a number, the text is overwritten in kind.
    pub fn json(&self, rows: &[u8]) -> Vec<u8> {
        let is_valid = |row: &[u8]| serde_json::from_slice::<IgnoredAny>(row).is_ok();
        let erase = |row: &[u8]| {
            let marked = self.text(row);
            if marked == row || is_valid(&marked) {
                return marked;
            }
            let filled = replaced(row, &self.spans(row, 0), filler);
            if is_valid(&filled) && !self.finds(&filled) { filled } else { marked }
        };
        // The last pass finds a text that spans the lines of something that is no JSON after all.
        self.text(&Vec::from_iter(rows.lines_with_terminator().flat_map(erase)))
    }

    /// Overwrites each text without changing the length, for a file that is being appended to.
    pub fn in_place(&self, bytes: &[u8]) -> Vec<u8> {
        replaced(bytes, &self.spans(bytes, 0), |text| {
            text.iter().map(|b| if *b == b'\n' { *b } else { b'*' }).collect()
        })
    }

    /// In order, and apart.
    fn spans(&self, bytes: &[u8], depth: usize) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        if self.quick.as_ref().is_none_or(|quick| quick.find(bytes).is_some()) {
            spans.extend(self.texts.find_iter(bytes).map(|found| whole_escapes(bytes, found.range())));
        }
        let decoded = unescape(bytes);
        if depth < DEEPEST && decoded.len() < bytes.len() {
            let mut cursor = Cursor::new(bytes);
            spans.extend(
                self.spans(&decoded, depth + 1).into_iter().map(|at| cursor.seek(at.start)..cursor.seek(at.end)),
            );
        }
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, span| {
            let overlaps = next.start < span.end;
            span.end = if overlaps { span.end.max(next.end) } else { span.end };
            overlaps
        });
        spans
    }
}

/// Widens a span that starts or ends just after the backslash of an escape.
fn whole_escapes(bytes: &[u8], span: Range<usize>) -> Range<usize> {
    let is_escaped = |at: usize| {
        bytes.get(at).is_some_and(|byte| b"\"\\/bfnrtu".contains(byte))
            && bytes[..at].iter().rev().take(64).take_while(|byte| **byte == b'\\').count() % 2 == 1
    };
    span.start - usize::from(is_escaped(span.start))..span.end + usize::from(is_escaped(span.end))
}

fn replaced(bytes: &[u8], spans: &[Range<usize>], by: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let (mut result, mut at) = (Vec::with_capacity(bytes.len()), 0);
    for span in spans {
        result.extend_from_slice(&bytes[at..span.start]);
        result.extend(by(&bytes[span.clone()]));
        at = span.end;
    }
    result.extend_from_slice(&bytes[at..]);
    result
}

/// A mark for each line, with that line's ending.
pub fn marks(text: &[u8]) -> Vec<u8> {
    let mark = |line: &[u8]| {
        let ending = [&b"\r\n"[..], b"\n"].into_iter().find(|ending| line.ends_with(ending));
        [ERASED.as_bytes(), ending.unwrap_or_default()].concat()
    };
    text.lines_with_terminator().flat_map(mark).collect()
}

fn filler(text: &[u8]) -> Vec<u8> {
    let fill = |(at, byte): (usize, &u8)| match byte {
        b'0'..=b'9' => b'9',
        b'"' | b'\\' | b':' | b',' | b'{' | b'}' | b'[' | b']' | b' ' | b'.' | b'-' | b'\n' => *byte,
        _ if text[..at].ends_with(b"\\") => b'n',
        _ => b'x',
    };
    text.iter().enumerate().map(fill).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn json(text: &str, rows: &str) -> String {
        String::from_utf8(Eraser::new([text]).unwrap().json(rows.as_bytes())).unwrap()
    }

    #[test]
    fn a_text_is_found_under_any_escaping() {
        let text = "pä\"ss/w\\ord";
        let nested = |text: &str| json!({"a": json!({"b": format!("<{text}>")}).to_string()}).to_string();
        assert_eq!(json(text, &nested(text)), nested(ERASED));
        assert_eq!(json(text, r#"["p\u00E4\"ss\/w\\ord"]"#), r#"["[erased]"]"#);
    }

    #[test]
    fn a_text_is_found_in_base64_at_any_offset_and_in_utf16() {
        let text = "plum?tree>Wombat";
        let eraser = Eraser::new(spellings(text)).unwrap();
        for (before, form) in ["", "a", "me:", "user:"].iter().zip([STANDARD_NO_PAD, URL_SAFE_NO_PAD].iter().cycle()) {
            assert!(eraser.finds(form.encode(format!("{before}{text}\n")).as_bytes()), "{before}");
            assert!(!eraser.finds(form.encode(format!("{before}plum?tree>Womb")).as_bytes()));
        }
        assert!(eraser.finds(&Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))));
        assert_eq!(spellings("plum").len(), 3);
    }

    #[test]
    fn json_stays_json() {
        assert_eq!(json("nabc", r#"["x\nabc"]"#), r#"["x[erased]"]"#);
        assert_eq!(json("481516", r#"{"pin":481516}"#), r#"{"pin":999999}"#);
        assert_eq!(json(r#"pin":"4815"#, r#"{"pin":"4815"}"#), r#"{"xxx":"9999"}"#);
    }

    #[test]
    fn lines_are_kept_and_no_occurrence_is_left() {
        let erase = |text: &str, bytes: &str| Eraser::new([text]).unwrap().text(bytes.as_bytes());
        assert_eq!(erase("one\r\n\ntwo", "a one\r\n\ntwo b\n"), b"a [erased]\r\n[erased]\n[erased] b\n");
        assert_eq!(erase("]abc", "]abcabc"), b"[erased[erased]");
    }
}
