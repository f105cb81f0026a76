//! Content as a sequence of lines.

use std::ops::Range;

use bstr::ByteSlice;

use super::line::{indent, is_trivial, key};

/// Git's rule: a NUL among the first 8,000 bytes.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}

/// The lines, each with its ending.
pub fn split(content: &[u8]) -> Vec<&[u8]> {
    content.lines_with_terminator().collect()
}

/// One of those, or nothing past the end.
pub fn nth(content: &[u8], index: usize) -> &[u8] {
    content.lines_with_terminator().nth(index).unwrap_or_default()
}

/// The number of lines that [`split`] gives.
pub fn count(content: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', content).count() + usize::from(content.last().is_some_and(|last| *last != b'\n'))
}

/// A line as clients see it: without its ending, and as UTF-8.
pub fn shown(line: &[u8]) -> String {
    without_ending(line).to_str_lossy().into_owned()
}

pub fn without_ending(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

/// One version of a file, indexed by line.
pub(super) struct Text<'a> {
    content: &'a [u8],
    /// Where each line starts, then where the content ends.
    bounds: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn new(content: &'a [u8]) -> Self {
        let mut bounds = vec![0];
        bounds.extend(content.lines_with_terminator().scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        }));
        Text { content, bounds }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn span(&self, lines: Range<usize>) -> &'a [u8] {
        &self.content[self.bounds[lines.start]..self.bounds[lines.end]]
    }

    pub fn line(&self, index: usize) -> &'a [u8] {
        self.span(index..index + 1)
    }

    pub fn key(&self, index: usize) -> &'a [u8] {
        key(self.line(index))
    }

    pub fn is_trivial(&self, index: usize) -> bool {
        is_trivial(self.line(index))
    }

    /// The line of each occurrence of `needle` among `lines`.
    pub fn lines_with(&self, needle: &[u8], lines: Range<usize>) -> impl Iterator<Item = usize> {
        let start = self.bounds[lines.start];
        let found = self.span(lines).find_iter(needle);
        found.map(move |at| self.bounds.partition_point(|&bound| bound <= start + at) - 1)
    }

    /// For a trivial line such as `}` or `else:`, the key of the line that it closes or continues: the nearest one
    /// above that has substance and is not indented further.
    pub fn heading(&self, index: usize) -> Option<&'a [u8]> {
        // Without a bound, a file of nothing but trivial lines would cost quadratic time.
        const REACH: usize = 200;
        if self.key(index).is_empty() || !self.is_trivial(index) {
            return None;
        }
        let depth = indent(self.line(index));
        let mut above = (index.saturating_sub(REACH)..index).rev().map(|above| self.line(above));
        above.find(|line| indent(line) <= depth && !is_trivial(line)).map(key)
    }
}
