//! An open file's text, and how the protocol's positions in it relate to the record's lines.
//!
//! The protocol ends a line at CR, LF or CRLF, and counts from 0. The record ends one only at LF, and counts from 1.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use lsp_types::{Position, TextDocumentContentChangeEvent};
use regent_protocol::Cause;

/// The unit in which columns are counted.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub const NAMED: [(&str, Self); 3] = [("utf-8", Self::Utf8), ("utf-16", Self::Utf16), ("utf-32", Self::Utf32)];

    fn units(self, c: char) -> u32 {
        match self {
            Self::Utf8 => c.len_utf8() as u32,
            Self::Utf16 => c.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

/// One of the protocol's lines.
struct Row {
    /// Without its ending.
    bytes: Range<usize>,
    recorded: u32,
}

pub struct Document {
    /// With links resolved, since the editor shows what they lead to.
    pub path: PathBuf,
    text: String,
    rows: Vec<Row>,
    /// The causes of the last blame, and the daemon's name for them.
    pub causes: Vec<Cause>,
    pub table: Option<String>,
}

/// None for a URI that names no file on this machine.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path = PathBuf::from(OsString::from_vec(percent_encoding::percent_decode_str(path).collect()));
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.is_absolute().then(|| path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.clone()))
}

fn rows(text: &str) -> Vec<Row> {
    let (mut rows, mut start, mut recorded) = (Vec::new(), 0, 1);
    while let Some(end) = text[start..].find(['\r', '\n']).map(|at| start + at) {
        rows.push(Row { bytes: start..end, recorded });
        start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
        recorded += u32::from(text[..start].ends_with('\n'));
    }
    rows.push(Row { bytes: start..text.len(), recorded });
    rows
}

impl Document {
    pub fn open(uri: &str, text: String) -> Option<Self> {
        Some(Self { path: path_of(uri)?, rows: rows(&text), text, causes: Vec::new(), table: None })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn change(&mut self, change: TextDocumentContentChangeEvent, encoding: Encoding) {
        let ends = change.range.map(|range| [range.start, range.end].map(|end| self.offset(end, encoding)));
        let [start, end] = ends.unwrap_or([0, self.text.len()]);
        self.text.replace_range(start..end.max(start), &change.text);
        self.rows = rows(&self.text);
    }

    /// A column past the end of its line means that end.
    fn offset(&self, position: Position, encoding: Encoding) -> usize {
        let Some(Row { bytes, .. }) = self.rows.get(position.line as usize) else { return self.text.len() };
        let mut column = 0;
        let found = self.text[bytes.clone()].char_indices().find(|(_, c)| {
            column += encoding.units(*c);
            column > position.character
        });
        found.map_or(bytes.end, |(at, _)| bytes.start + at)
    }

    pub fn recorded_line(&self, row: u32) -> Option<u32> {
        Some(self.rows.get(row as usize)?.recorded)
    }

    /// The protocol's lines that make up these recorded ones, less those that are blank.
    pub fn filled_rows(&self, lines: Range<u32>) -> impl Iterator<Item = u32> {
        let [first, end] = [lines.start, lines.end].map(|line| self.rows.partition_point(|row| row.recorded < line));
        (first as u32..end as u32).filter(|row| !self.row(*row).trim_start_matches('\u{feff}').trim().is_empty())
    }

    fn row(&self, row: u32) -> &str {
        &self.text[self.rows[row as usize].bytes.clone()]
    }

    pub fn end_of(&self, row: u32, encoding: Encoding) -> Position {
        Position::new(row, self.row(row).chars().map(|c| encoding.units(c)).sum())
    }

    /// Whether the file holds this text, apart from what editors add and drop by themselves.
    pub fn is_on_disk(&self) -> bool {
        let Ok(bytes) = std::fs::read(&self.path) else { return self.text.is_empty() };
        let (saved, _, is_legacy) = encoding_rs::UTF_8.decode(&bytes);
        let is_same = |saved: &str| saved.lines().eq(self.text.trim_start_matches('\u{feff}').lines());
        is_same(&saved) || is_legacy && is_same(&encoding_rs::WINDOWS_1252.decode(&bytes).0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(text: &str) -> Document {
        Document::open("file:///nowhere/a.txt", text.into()).unwrap()
    }

    #[test]
    fn a_lone_carriage_return_ends_a_line_only_for_the_protocol() {
        let document = document("a\r\nb\rc\n\nd");
        assert_eq!([0, 1, 2, 3, 4, 5].map(|row| document.recorded_line(row).unwrap_or(0)), [1, 2, 2, 3, 4, 0]);
        assert_eq!(Vec::from_iter(document.filled_rows(2..5)), [1, 2, 4]);
    }

    #[test]
    fn columns_are_counted_in_the_agreed_unit() {
        for (encoding, after_emoji, end) in [(Encoding::Utf8, 7, 9), (Encoding::Utf16, 3, 4), (Encoding::Utf32, 2, 3)] {
            let mut document = document("\u{feff}🙂é\r\nlast");
            assert_eq!(document.end_of(0, encoding), Position::new(0, end));
            let range = Some(lsp_types::Range::new(Position::new(0, after_emoji), Position::new(0, 99)));
            document.change(TextDocumentContentChangeEvent { range, range_length: None, text: "!".into() }, encoding);
            assert_eq!(document.text(), "\u{feff}🙂!\r\nlast");
        }
    }

    #[test]
    fn uris_name_local_files_however_they_are_escaped() {
        for uri in ["file:///nowhere/%5Bid%5D%20%C3%A9", "file://localhost/nowhere/[id] é", "file:/nowhere/[id]%20é"]
        {
            assert_eq!(path_of(uri), Some("/nowhere/[id] é".into()));
        }
        assert_eq!(["untitled:1", "file://elsewhere/a"].map(path_of), [None, None]);
    }
}
