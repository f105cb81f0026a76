//! What can be said of one line, without its neighbours.

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Words that any two authors would put on a line of their own.
const LONE_KEYWORDS: &[&str] = &[
    "begin", "break", "continue", "default", "do", "done", "else", "end", "endif", "esac", "fi", "finally", "loop",
    "pass", "return", "then", "try",
];

/// The line without indentation, trailing white space, ending or a BOM.
pub fn key(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii()
}

/// A hash of the line's [`key`]. It is stored, so it must never change.
pub fn fingerprint(line: &[u8]) -> u64 {
    let hash = blake3::hash(key(line));
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

/// Whether the line is blank, punctuation, or a lone common keyword.
pub fn is_trivial(line: &[u8]) -> bool {
    let mut words = words(key(line));
    let Some(first) = words.next() else { return true };
    words.next().is_none() && LONE_KEYWORDS.iter().any(|keyword| keyword.as_bytes() == first)
}

/// How distinctive the line is: its count of letters, digits and non-ASCII bytes, or 0 if it is trivial.
pub fn weight(line: &[u8]) -> usize {
    if is_trivial(line) { 0 } else { words(key(line)).map(<[u8]>::len).sum() }
}

/// The runs of letters, digits and non-ASCII bytes.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// The width of the line's indentation, with a tab stop every eight columns.
pub(super) fn indent(line: &[u8]) -> usize {
    let margin = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t'));
    margin.fold(0, |width, &byte| if byte == b'\t' { width + 8 - width % 8 } else { width + 1 })
}
