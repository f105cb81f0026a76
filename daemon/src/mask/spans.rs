//! The stretches of a text that are secret, and their replacement.

use std::ops::Range;

use bstr::ByteSlice;

pub const MASK_START: &str = "[masked:";
const LONGEST_KIND: usize = 24;
const VAGUE_KINDS: [&str; 3] = ["password", "secret", "authorization"];

pub struct Span {
    pub range: Range<usize>,
    pub kind: &'static str,
}

#[derive(Default)]
pub struct Spans(Vec<Span>);

impl Spans {
    pub fn add(&mut self, range: Range<usize>, kind: &'static str) {
        if !range.is_empty() {
            self.0.push(Span { range, kind });
        }
    }

    /// Leaves the line endings out of each span.
    pub fn split_at_lines(&mut self, text: &[u8]) {
        for Span { range, kind } in std::mem::take(&mut self.0) {
            let mut at = range.start;
            for line in text[range].split(|byte| b"\r\n".contains(byte)) {
                self.add(at..at + line.len(), kind);
                at += line.len() + 1;
            }
        }
    }

    /// In order, apart, over whole characters of `text`, and clear of its masks.
    ///
    /// Of spans that overlap, the one that starts first, or else says most, gives its kind to all.
    pub fn settle(mut self, text: &[u8]) -> Vec<Span> {
        // Beside ASCII, such a byte is another encoding's, and a span that took it for UTF-8 could swallow a line ending.
        let is_inside_char =
            |at: usize| text.get(at).is_some_and(|byte| byte & 0xC0 == 0x80) && at > 0 && !text[at - 1].is_ascii();
        self.0.sort_by_key(|span| (span.range.start, VAGUE_KINDS.contains(&span.kind)));
        let mut merged: Vec<Span> = Vec::new();
        for Span { range: Range { start, end }, kind } in self.0 {
            let start = (start.saturating_sub(3)..=start).rfind(|at| !is_inside_char(*at)).unwrap_or(start);
            let end = (end..=end + 3).find(|at| !is_inside_char(*at)).unwrap_or(end);
            match merged.last_mut() {
                Some(last) if start < last.range.end => last.range.end = last.range.end.max(end),
                _ => merged.push(Span { range: start..end, kind }),
            }
        }
        let mut clear = Self::default();
        for Span { range: Range { mut start, end }, kind } in merged {
            for mask in masks_near(text, start..end) {
                clear.add(start..mask.start.min(end), kind);
                start = start.max(mask.end);
            }
            clear.add(start..end, kind);
        }
        clear.0
    }

    /// `None` if that changes nothing.
    pub fn apply(self, text: &[u8]) -> Option<Vec<u8>> {
        let spans = Some(self.settle(text)).filter(|spans| !spans.is_empty())?;
        let mut output = Vec::with_capacity(text.len());
        let mut copied = 0;
        for span in spans {
            for part in [&text[copied..span.range.start], MASK_START.as_bytes(), span.kind.as_bytes(), b"]"] {
                output.extend_from_slice(part);
            }
            copied = span.range.end;
        }
        output.extend_from_slice(&text[copied..]);
        Some(output)
    }
}

fn masks_near(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let reach = MASK_START.len() + LONGEST_KIND + 1;
    let from = range.start.saturating_sub(reach);
    text[from..text.len().min(range.end + reach)].find_iter(MASK_START).filter_map(move |at| {
        let kind = from + at + MASK_START.len();
        let length =
            text[kind..].iter().take(LONGEST_KIND).take_while(|c| c.is_ascii_lowercase() || **c == b'-').count();
        (text.get(kind + length) == Some(&b']')).then_some(from + at..kind + length + 1)
    })
}
