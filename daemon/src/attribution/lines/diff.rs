//! The plain line diff: Myers with git's indent heuristic.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag, TextDiff, WhitespaceMode};

use super::text::Text;

/// The indent heuristic slides a hunk by up to 100 lines, and looks 20 lines further.
const HEURISTIC_CONTEXT: usize = 120;

/// Some consecutive old lines, and the new lines that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Region {
    /// What is left of this region around `parts`, which lie in it in order: one gap before each, and one at the end.
    pub fn gaps<'a>(&self, parts: impl IntoIterator<Item = &'a Region>) -> Vec<Region> {
        let (mut old, mut new) = (self.old.start, self.new.start);
        let mut gaps = Vec::new();
        for part in parts {
            gaps.push(Region { old: old..part.old.start, new: new..part.new.start });
            (old, new) = (part.old.end, part.new.end);
        }
        gaps.push(Region { old: old..self.old.end, new: new..self.new.end });
        gaps
    }

    /// The first old line with the first new line, and so on.
    pub fn pairs(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + use<> {
        self.old.clone().zip(self.new.clone())
    }

    pub fn is_empty(&self) -> bool {
        self.old.is_empty() && self.new.is_empty()
    }
}

/// The regions in which two versions differ, in order.
pub fn hunks(old: &[u8], new: &[u8]) -> Vec<Region> {
    Versions::new(old, new).hunks()
}

/// The two versions of a file.
pub(super) struct Versions<'a> {
    pub old: Text<'a>,
    pub new: Text<'a>,
}

impl<'a> Versions<'a> {
    pub fn new(old: &'a [u8], new: &'a [u8]) -> Self {
        Versions { old: Text::new(old), new: Text::new(new) }
    }

    pub fn whole(&self) -> Region {
        Region { old: 0..self.old.len(), new: 0..self.new.len() }
    }

    /// `region` less the lines that both versions share at its start and end, up to `head` and `tail` of them.
    pub fn trim(&self, region: &Region, head: usize, tail: usize) -> Region {
        let equal = |&(old, new): &(usize, usize)| self.old.line(old) == self.new.line(new);
        let head = region.pairs().take(head).take_while(equal).count();
        let (old, new) = (region.old.start + head..region.old.end, region.new.start + head..region.new.end);
        let tail = old.clone().rev().zip(new.clone().rev()).take(tail).take_while(equal).count();
        Region { old: old.start..old.end - tail, new: new.start..new.end - tail }
    }

    /// The part of `region` that is worth diffing: what differs, and the context that the heuristic needs.
    pub fn window(&self, region: &Region) -> Region {
        let core = self.trim(region, usize::MAX, usize::MAX);
        let before = (core.old.start - region.old.start).min(HEURISTIC_CONTEXT);
        let after = (region.old.end - core.old.end).min(HEURISTIC_CONTEXT);
        Region {
            old: core.old.start - before..core.old.end + after,
            new: core.new.start - before..core.new.end + after,
        }
    }

    pub fn hunks(&self) -> Vec<Region> {
        let window = self.window(&self.whole());
        let mut hunks = window.gaps(&self.equal_runs(&window, WhitespaceMode::Exact));
        hunks.retain(|hunk| !hunk.is_empty());
        hunks
    }

    /// The runs of lines in `region` that are equal under `mode`, in order.
    pub fn equal_runs(&self, region: &Region, mode: WhitespaceMode) -> Vec<Region> {
        if region.old.is_empty() || region.new.is_empty() {
            return Vec::new();
        }
        let old = without_lone_cr(self.old.span(region.old.clone()));
        let new = without_lone_cr(self.new.span(region.new.clone()));
        let diff = TextDiff::configure()
            .algorithm(Algorithm::Myers)
            .indent_heuristic(true)
            .whitespace_mode(mode)
            .diff_lines(&*old, &*new);
        let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        let equal = diff.ops().iter().filter(|op| op.tag() == DiffTag::Equal);
        equal
            .map(|op| Region {
                old: shift(op.old_range(), region.old.start),
                new: shift(op.new_range(), region.new.start),
            })
            .collect()
    }
}

/// `similar` ends a line at a lone CR, and git does not. The escape keeps different lines different, and uses bytes
/// that the indent heuristic skips as it does a CR.
fn without_lone_cr(text: &[u8]) -> Cow<'_, [u8]> {
    const ESCAPE: u8 = 0x0b;
    let is_lone = |at: usize| text.get(at + 1) != Some(&b'\n');
    if text.find_byte(ESCAPE).is_none() && !text.find_iter(b"\r").any(is_lone) {
        return Cow::Borrowed(text);
    }
    let mut escaped = Vec::with_capacity(text.len());
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'\r' if is_lone(at) => escaped.extend([ESCAPE, 0x0c]),
            ESCAPE => escaped.extend([ESCAPE, ESCAPE]),
            _ => escaped.push(byte),
        }
    }
    Cow::Owned(escaped)
}
