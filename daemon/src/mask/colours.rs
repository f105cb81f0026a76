//! Reads coloured output without its escape codes, which can stand between a name and its value, or inside either.

use bstr::ByteSlice;

use super::spans::{Span, Spans};

const ESCAPE: u8 = 0x1B;

/// Runs `finder` over the text as a terminal shows it, if that differs.
pub fn find(text: &[u8], spans: &mut Spans, finder: impl Fn(&[u8], &mut Spans)) {
    if text.find_byte(ESCAPE).is_none() {
        return;
    }
    // Where each stretch without codes starts, in `plain` and in `text`.
    let (mut plain, mut stretches, mut at) = (Vec::with_capacity(text.len()), Vec::new(), 0);
    while at < text.len() {
        let end = text[at..].find_byte(ESCAPE).map_or(text.len(), |found| at + found);
        stretches.push((plain.len(), at));
        plain.extend_from_slice(&text[at..end]);
        at = end + code_length(&text[end..]);
    }
    let place = |offset: usize| {
        let (start, at) = stretches[stretches.partition_point(|(start, _)| *start <= offset) - 1];
        at + offset - start
    };
    let mut found = Spans::default();
    finder(&plain, &mut found);
    for Span { range, kind } in found.settle(&plain) {
        spans.add(place(range.start)..place(range.end - 1) + 1, kind);
    }
}

fn code_length(code: &[u8]) -> usize {
    match code {
        [_, b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
            2 + parameters + usize::from(rest.get(parameters).is_some_and(u8::is_ascii_alphabetic))
        }
        // `tput sgr0` begins with this.
        [_, b'(', b'B', ..] => 3,
        _ => 1,
    }
}
