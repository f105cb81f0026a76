//! The body of a private key, whatever stands around its lines: line numbers, quotes, escapes or diff marks.
//!
//! Each line is masked by itself, so the text keeps its line numbers.

use std::ops::Range;

use bstr::ByteSlice;

use super::spans::Spans;
use super::values::is_random;

const KIND: &str = "private-key";
/// More than this between two lines of base64 ends a key. The headers of an encrypted key fit in it.
const LONGEST_GAP: usize = 160;
const FULL_LINE: usize = 40;
const PART_LINE: usize = 16;

/// Masks the key that begins or ends with the marker, looking no further back than `from`. Gives where it stopped.
pub fn at_marker(text: &[u8], from: usize, marker: Range<usize>, spans: &mut Spans) -> usize {
    if !text[marker.start.saturating_sub(24)..marker.start].contains_str("-----END ") {
        return body(text, marker.end, spans);
    }
    // The key's start may have been cut off.
    let lines = text[from..marker.start].rsplit_str("\n").enumerate();
    let is_key = |(index, line): &(usize, &[u8])| *index < 2 || runs(line, 0).any(|run| is_full(&line[run]));
    let length: usize = lines.take_while(is_key).map(|(_, line)| line.len() + 1).sum();
    body(&text[..marker.start], marker.start.saturating_sub(length).max(from), spans);
    marker.end
}

/// Whether a key's first line is all that `line` holds of it.
pub fn opens(line: &[u8]) -> bool {
    line.len() < LONGEST_GAP && line.contains_str("-----BEGIN ") && line.contains_str("PRIVATE KEY")
}

/// Masks a line that is known to follow a key's start, and tells whether the key goes on.
pub fn next_line(line: &[u8], spans: &mut Spans) -> bool {
    let line = line.trim_ascii_end();
    let run = runs(line, 0).last().filter(|run| run.end == line.len() && run.start < 16);
    match run {
        Some(run) => spans.add(run, KIND),
        None => return line.len() < 2 || line.contains_str("Proc-Type:") || line.contains_str("DEK-Info:"),
    }
    true
}

fn body(text: &[u8], start: usize, spans: &mut Spans) -> usize {
    let mut end = start;
    let mut follows_full_line = false;
    // Nothing but line numbers has come since the marker or the last line.
    let mut is_next = true;
    let mut at = start;
    while let Some(run) = runs(&text[..text.len().min(end + LONGEST_GAP)], at).next() {
        let run = runs(text, run.start).next().unwrap_or(run);
        let word = &text[run.clone()];
        at = run.end;
        if word == b"END" || word == b"BEGIN" {
            break;
        }
        if word.iter().all(|byte| byte.is_ascii_digit() || *byte == b'+') {
            continue;
        }
        let ends_line = matches!(text[at..], [] | [b'\r' | b'\n' | b'\\' | b'"' | b'\'' | b'-', ..] | [b' ', b'-', ..]);
        let is_part = word.len() >= PART_LINE && is_random(word) && (is_next || (follows_full_line && ends_line));
        let is_remainder = follows_full_line && is_next && ends_line && word.len().is_multiple_of(4);
        is_next = is_full(word) || is_part || is_remainder;
        if is_next {
            follows_full_line = word.len() >= FULL_LINE;
            end = at;
            spans.add(run, KIND);
        }
    }
    end
}

fn is_full(word: &[u8]) -> bool {
    word.len() >= FULL_LINE && word.iter().any(u8::is_ascii_uppercase) && word.iter().any(u8::is_ascii_lowercase)
}

/// The runs of base64 characters from `at` on. The letter of an escape such as `\n` belongs to none.
fn runs(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    let is_base64 = |rest: &[u8]| match rest {
        [b'\\', b'/', ..] => true,
        [byte, ..] => byte.is_ascii_alphanumeric() || b"+/=".contains(byte),
        [] => false,
    };
    std::iter::from_fn(move || {
        while !is_base64(text.get(at..)?) {
            at += match text[at..] {
                [b'\\', b'u', ..] => 6,
                [b'\\', b'n' | b'r' | b't', ..] => 2,
                _ => 1,
            };
        }
        let start = at;
        while is_base64(&text[at..]) {
            at += 1;
        }
        Some(start..at)
    })
}
