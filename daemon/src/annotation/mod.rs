//! Markers: comments that name the step which wrote the lines below them. Pure.
//!
//! Invariant: markers are whole lines, so taking them out gives back the bytes that were there.

mod language;
mod marker;
mod places;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use self::language::Language;
pub use self::marker::{Note, may_be_in};
pub use self::scan::Unsure;
use crate::attribution::lines::{self, BOM};

/// How many lines above its block a marker may stand.
const REACH: usize = 20;

/// A file in a known language.
pub struct Source<'a> {
    language: Language,
    bom: &'a [u8],
    text: &'a [u8],
    pub lines: Vec<&'a [u8]>,
}

/// A marker in a file.
pub struct Marker<'a> {
    /// With the blank line that belongs to it, if one does.
    pub lines: Range<usize>,
    /// The start of its step's id.
    pub step: &'a str,
    /// It is known to be a comment, and no part of a string.
    pub is_comment: bool,
}

/// A changed file, and for each of its lines the one that it was. A new marker was none.
pub struct Edited {
    pub bytes: Vec<u8>,
    pub sources: Vec<Option<usize>>,
}

pub struct Marked {
    pub edited: Edited,
    pub markers: usize,
    /// The first line of each block that has no safe place for a marker.
    pub skipped: Vec<usize>,
}

fn indent(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| b" \t".contains(byte)).count()]
}

/// Whether a file of this name is worth reading.
pub fn may_have_markers(name: &[u8]) -> bool {
    !name.contains(&b'.') || Language::of(name, b"").is_some()
}

impl<'a> Source<'a> {
    /// None if the language is not known, or the encoding: in some, a backslash may be half of a character.
    pub fn new(name: &[u8], content: &'a [u8]) -> Option<Self> {
        let text = content.strip_prefix(BOM).unwrap_or(content);
        let language = Language::of(name, text).filter(|_| !lines::is_binary(text) && str::from_utf8(text).is_ok())?;
        Some(Self::in_language(language, content))
    }

    fn in_language(language: Language, content: &'a [u8]) -> Self {
        let (bom, text) = content.split_at(if content.starts_with(BOM) { BOM.len() } else { 0 });
        Self { language, bom, text, lines: lines::split(text) }
    }

    /// Another version of the same file.
    pub fn like<'b>(&self, content: &'b [u8]) -> Source<'b> {
        Source::in_language(self.language, content)
    }

    pub fn unsure(&self) -> Option<Unsure> {
        scan::scan(self.language, self.text).err()
    }

    /// Every line that looks like one.
    pub fn markers(&self) -> Vec<Marker<'a>> {
        let facts = may_be_in(self.text).then(|| scan::scan(self.language, self.text).ok()).flatten();
        let marker = |(at, line): (usize, &&'a [u8])| {
            let step = marker::step(self.language, line)?;
            let has_gap = marker::stands_apart(self.language, indent(line))
                && self.lines.get(at + 1).is_some_and(|next| lines::without_ending(next).is_empty());
            let is_comment = facts.as_ref().is_some_and(|facts| facts[at].is_open);
            Some(Marker { lines: at..at + 1 + usize::from(has_gap), step, is_comment })
        };
        self.lines.iter().enumerate().filter_map(marker).collect()
    }

    pub fn without(&self, markers: &[Marker]) -> Edited {
        let mut is_kept = vec![true; self.lines.len()];
        markers.iter().for_each(|marker| is_kept[marker.lines.clone()].fill(false));
        self.edited((0..self.lines.len()).filter(|at| is_kept[*at]).map(|at| (Some(at), self.lines[at])))
    }

    /// `notes` has one entry for each line: what to say of it, if an agent wrote it.
    pub fn marked(&self, notes: &[Option<&Note>]) -> Result<Marked, Unsure> {
        let safe = places::safe(self.language, self.text, &self.lines, &scan::scan(self.language, self.text)?);
        let (mut above, mut skipped, mut end) = (BTreeMap::<usize, Vec<(&Note, bool)>>::new(), Vec::new(), 0);
        for run in notes[..self.lines.len()].chunk_by(|a, b| a == b) {
            let block = end..end + run.len();
            end = block.end;
            let has_substance = |at: usize| !lines::is_trivial(self.lines[at]);
            let Some(note) = run[0].filter(|_| block.clone().any(has_substance)) else { continue };
            let first = block.clone().find(|at| places::can_start_block(self.lines[*at])).unwrap_or(block.start);
            let upwards = (first.saturating_sub(REACH)..=first).rev();
            let Some(place) = upwards.chain(first..end).find(|at| safe[*at]) else {
                skipped.push(first);
                continue;
            };
            let there = above.entry(place).or_default();
            if there.iter().all(|(known, _)| *known != note) {
                there.push((note, place < block.start));
            }
        }
        let markers = above.values().map(Vec::len).sum();
        Ok(Marked { edited: self.with(&above), markers, skipped })
    }

    fn with(&self, above: &BTreeMap<usize, Vec<(&Note, bool)>>) -> Edited {
        let mut all: Vec<(Option<usize>, std::borrow::Cow<[u8]>)> = Vec::new();
        for (at, line) in self.lines.iter().enumerate() {
            for (note, is_far) in above.get(&at).into_iter().flatten() {
                // The last line may have no ending to go by.
                let ended = if line.ends_with(b"\n") { line } else { self.lines[at.saturating_sub(1)] };
                let ending: &[u8] = if ended.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
                let text = marker::text(self.language, indent(line), note, *is_far);
                all.push((None, [&text, ending].concat().into()));
                all.extend(marker::stands_apart(self.language, indent(line)).then(|| (None, ending.into())));
            }
            all.push((Some(at), (*line).into()));
        }
        self.edited(all.iter().map(|(source, line)| (*source, &**line)))
    }

    fn edited<'b>(&self, lines: impl Iterator<Item = (Option<usize>, &'b [u8])>) -> Edited {
        let mut edited = Edited { bytes: self.bom.to_vec(), sources: Vec::new() };
        for (source, line) in lines {
            edited.bytes.extend_from_slice(line);
            edited.sources.push(source);
        }
        edited
    }
}
