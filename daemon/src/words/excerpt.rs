//! The part of a text that shows why it was found.

use std::ops::Range;

/// How much is shown around the matches, all together and at least beside each.
const CONTEXT_BYTES: usize = 220;
const LEAST_MARGIN: usize = 30;
const CODE_LINES: usize = 12;
const CODE_BYTES: usize = 1200;

#[derive(Debug, Default)]
pub struct Excerpt {
    pub text: String,
    /// In code points.
    pub highlights: Vec<[u32; 2]>,
}

/// In order, and joined where they are no further apart than `slack`.
fn merged(mut ranges: Vec<Range<usize>>, slack: usize) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let joins = next.start <= last.end + slack;
        last.end = if joins { last.end.max(next.end) } else { last.end };
        joins
    });
    ranges
}

impl Excerpt {
    /// The `shown` places with some words on each side. Whatever of `marked` falls within is highlighted.
    pub(super) fn around(text: &str, shown: Vec<Range<usize>>, marked: Vec<Range<usize>>) -> Self {
        let shown = merged(shown, 2 * LEAST_MARGIN);
        let room = (CONTEXT_BYTES / shown.len().max(1)).max(2 * LEAST_MARGIN);
        let widened = |place: &Range<usize>| {
            let before = (room / 3).max(room.saturating_sub(text.len() - place.end)).min(place.start);
            let start = text.floor_char_boundary(place.start - before);
            let end = text.ceil_char_boundary(place.end + room - before);
            // Words are left whole, where there are words.
            let first = text[start..place.start].find(char::is_whitespace).filter(|_| start > 0);
            let last = text[place.end..end].rfind(char::is_whitespace).filter(|_| end < text.len());
            start + first.unwrap_or(0)..last.map_or(end, |at| place.end + at)
        };
        Self::of(text, merged(shown.iter().map(widened).collect(), 0), marked, str::trim)
    }

    /// Whole lines, from the first that is marked on.
    pub(super) fn lines(text: &str, marked: Vec<Range<usize>>) -> Self {
        let (first, last) = (marked.first().map_or(0, |at| at.start), marked.last().map_or(0, |at| at.end));
        let line_start = text[..first].rfind('\n').map_or(0, |at| at + 1);
        let start = text.floor_char_boundary(line_start.max(first.saturating_sub(CONTEXT_BYTES)));
        let ends = text[start..].match_indices('\n').map(|(at, _)| start + at).chain([text.len()]);
        let end =
            ends.enumerate().find(|(line, end)| *end >= last || line + 1 == CODE_LINES).map_or(last, |(_, end)| end);
        let end = text.floor_char_boundary(end.min(start + CODE_BYTES));
        let mut excerpt = Self::of(
            &text[start..end],
            std::iter::once(0..end - start).collect(),
            shifted(marked, start),
            str::trim_end,
        );
        excerpt.text.push_str(if end < last { "\n…" } else { "" });
        excerpt
    }

    fn of(text: &str, parts: Vec<Range<usize>>, marked: Vec<Range<usize>>, trim: fn(&str) -> &str) -> Self {
        let (mut excerpt, marked, mut reached) = (Self::default(), merged(marked, 0), 0);
        for part in parts {
            let shown = trim(&text[part.clone()]);
            let start = part.start + text[part].find(shown).unwrap_or(0);
            if !text[reached..start].trim().is_empty() {
                excerpt.text.push_str(if reached == 0 { "…" } else { " … " });
            } else if reached > 0 {
                excerpt.text.push(' ');
            }
            reached = start + shown.len();
            let offset = excerpt.text.chars().count();
            let count = |at: usize| (offset + text[start..at.clamp(start, reached)].chars().count()) as u32;
            let inside = marked.iter().filter(|mark| mark.start < reached && mark.end > start);
            excerpt.highlights.extend(inside.map(|mark| [count(mark.start), count(mark.end)]));
            excerpt.text.push_str(shown);
        }
        excerpt.text.push_str(if text[reached..].trim().is_empty() { "" } else { "…" });
        excerpt
    }
}

fn shifted(ranges: Vec<Range<usize>>, by: usize) -> Vec<Range<usize>> {
    ranges.into_iter().map(|range| range.start - by..range.end - by).collect()
}
