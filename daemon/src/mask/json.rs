//! Finds secrets in the string values of JSON without parsing it, so that no other byte changes.

use std::borrow::Cow;

use bstr::ByteSlice;
use serde_json::value::RawValue;

use super::spans::{Span, Spans};
use super::{Masker, names, pem, values};

/// JSON in a string is followed this deep, and then read as text.
const DEEPEST: usize = 4;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub fn find(masker: &Masker, rows: &[u8], spans: &mut Spans) {
    Reader::new(masker, 0).rows(rows, spans);
}

/// How `value` is spelled inside a JSON string, if that differs.
pub fn escaped(value: &str) -> Option<String> {
    let quoted = serde_json::Value::from(value).to_string();
    Some(quoted[1..quoted.len() - 1].to_owned()).filter(|escaped| escaped != value)
}

struct Reader<'a> {
    masker: &'a Masker,
    depth: usize,
    /// The field that the next string belongs to.
    field: &'a [u8],
    /// The string before the next, if it was a flag such as `--password`.
    flag: Option<&'a [u8]>,
    /// The array's strings are the lines of a private key, as in a structured diff.
    in_key: bool,
    /// The string of this object's `name` field, which speaks of its `value`.
    name: &'a [u8],
}

impl<'a> Reader<'a> {
    fn new(masker: &'a Masker, depth: usize) -> Self {
        Self { masker, depth, field: b"", flag: None, in_key: false, name: b"" }
    }

    /// No string spans lines, so a broken row cannot mislead the next. Lines that are not JSON are also read as text.
    fn rows(&mut self, rows: &'a [u8], spans: &mut Spans) {
        let mut at = if rows.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut text_start = at;
        for line in rows[at..].lines_with_terminator() {
            if self.line(line, at, spans) {
                self.text(&rows[text_start..at], text_start, spans);
                text_start = at + line.len();
            }
            at += line.len();
        }
        self.text(&rows[text_start..], text_start, spans);
    }

    fn text(&self, text: &[u8], offset: usize, spans: &mut Spans) {
        if !text.is_empty() {
            let mut found = Spans::default();
            self.masker.find(text, &mut found);
            for Span { range, kind } in found.settle(text) {
                spans.add(offset + range.start..offset + range.end, kind);
            }
        }
    }

    /// Tells whether the line is JSON, or the start of some.
    fn line(&mut self, line: &'a [u8], offset: usize, spans: &mut Spans) -> bool {
        let mut is_json = !line.trim_ascii().is_empty();
        let line = line.trim_ascii_end();
        let mut at = 0;
        while let Some(byte) = line.get(at) {
            at += 1;
            match byte {
                b'"' => {
                    let end = string_end(line, at);
                    let raw = &line[at..end];
                    if line.get(end + 1..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b":")) {
                        (self.field, self.flag, self.in_key) = (raw, None, false);
                    } else {
                        self.string(raw, offset + at, spans);
                    }
                    at = end + 1;
                }
                b'{' | b'}' | b']' => (self.field, self.flag, self.in_key, self.name) = (b"", None, false, b""),
                b'[' | b':' | b',' | b' ' | b'\t' | b'\r' | b'0'..=b'9' | b'+' | b'-' | b'.' => {}
                _ => is_json &= b"Etruefalsn".contains(byte),
            }
        }
        is_json
    }

    fn string(&mut self, raw: &'a [u8], offset: usize, spans: &mut Spans) {
        let flag = std::mem::replace(&mut self.flag, Some(raw).filter(|raw| is_flag(raw)));
        let name = match self.field {
            b"name" | b"Name" => {
                self.name = raw;
                self.field
            }
            b"value" | b"Value" if names::last(self.name) == self.name => self.name,
            field => field,
        };
        if is_needed_intact(self.field, raw) {
            return;
        }
        let text = unescape(raw);
        let mut found = Spans::default();
        if self.depth < DEEPEST && is_document(&text) {
            Reader::new(self.masker, self.depth + 1).rows(&text, &mut found);
        } else {
            self.masker.find(&text, &mut found);
            if let Some(role) = names::role(flag.unwrap_or(name)).filter(|_| self.flag.is_none()) {
                // A key under its name has been masked line by line.
                let is_key = text.starts_with(b"-----");
                values::find(role, &text, 0..if is_key { 0 } else { text.len() }, &mut found);
            }
            self.in_key = (self.in_key && pem::next_line(&text, &mut found)) || pem::opens(&text);
        }
        let mut cursor = Cursor::new(raw);
        for Span { range, kind } in found.settle(&text) {
            spans.add(offset + cursor.seek(range.start)..offset + cursor.seek(range.end), kind);
        }
    }
}

fn is_flag(raw: &[u8]) -> bool {
    raw.starts_with(b"--") && names::last(raw) == raw
}

fn string_end(line: &[u8], start: usize) -> usize {
    let mut at = start;
    while let Some(quote) = line[at..].find_byte(b'"').map(|found| at + found) {
        if line[at..quote].iter().rev().take_while(|byte| **byte == b'\\').count().is_multiple_of(2) {
            return quote;
        }
        at = quote + 1;
    }
    line.len()
}

/// Whether this is an id, a signature or encoded data. A field of such a name that holds prose is none of them.
fn is_needed_intact(field: &[u8], raw: &[u8]) -> bool {
    let consists_of = |others: &[u8]| raw.iter().all(|byte| byte.is_ascii_alphanumeric() || others.contains(byte));
    match field {
        b"data" | b"base64" | b"blob" | b"result" if raw.len() >= 64 => consists_of(b"+/=\\"),
        _ if raw.starts_with(b"data:") => {
            raw[..raw.len().min(64)].contains_str(";base64,") && consists_of(b"+/=\\:;,.-")
        }
        b"id" | b"uuid" | b"hash" | b"sha" | b"signature" | b"encrypted_content" | b"encrypted_index" => {
            consists_of(b"+/=\\-_.:|#")
        }
        [.., b'_', b'i', b'd'] | [.., b'I', b'd' | b'D'] => {
            // `aws_access_key_id` and `secret_id` hold credentials.
            let owner = &field[..field.len() - 2];
            names::role(owner).is_none() && consists_of(b"+/=\\-_.:|#")
        }
        _ => {
            const ENDS: [&str; 7] = ["Uuid", "_uuid", "Hash", "_hash", "Signature", "_signature", "EncryptedContent"];
            ENDS.iter().any(|end| field.ends_with(end.as_bytes())) && consists_of(b"+/=\\-_.:")
        }
    }
}

pub fn is_document(text: &[u8]) -> bool {
    matches!(text.trim_ascii(), [b'{' | b'[', .., b'}' | b']'])
        && serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>().all(|value| value.is_ok())
}

pub fn unescape(mut raw: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Vec::new();
    while let Some(at) = raw.find_byte(b'\\') {
        text.reserve(raw.len());
        let (c, length) = escape(&raw[at..]);
        text.extend_from_slice(&raw[..at]);
        text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        raw = &raw[at + length..];
    }
    if text.is_empty() {
        return Cow::Borrowed(raw);
    }
    text.extend_from_slice(raw);
    Cow::Owned(text)
}

/// The character that `raw` starts with, and the length of its escape. A bad escape is a plain backslash.
fn escape(raw: &[u8]) -> (char, usize) {
    let unit = |at: usize| {
        let digits = raw.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(digits.to_str().ok()?, 16).ok()
    };
    match raw.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r') => ('\r', 2),
        Some(b'b') => ('\u{8}', 2),
        Some(b'f') => ('\u{C}', 2),
        Some(byte @ (b'"' | b'\\' | b'/')) => (char::from(*byte), 2),
        _ => match char::decode_utf16([0, 6].into_iter().map_while(unit)).next() {
            Some(Ok(c)) => (c, 6 * c.len_utf16()),
            Some(Err(_)) => (char::REPLACEMENT_CHARACTER, 6),
            None => ('\\', 1),
        },
    }
}

/// Maps rising offsets in an unescaped string back to its raw bytes.
pub struct Cursor<'a> {
    raw: &'a [u8],
    at: usize,
    unescaped: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self { raw, at: 0, unescaped: 0 }
    }

    pub fn seek(&mut self, offset: usize) -> usize {
        while self.unescaped < offset && self.at < self.raw.len() {
            let rest = &self.raw[self.at..];
            let (c, length) = if rest[0] == b'\\' { escape(rest) } else { (' ', 1) };
            self.at += length;
            self.unescaped += c.len_utf8();
        }
        self.at
    }
}
