//! Reads coloured output without its escape codes, which can stand between a name and its value, or inside either.

use bstr::ByteSlice;

use super::spans::{Span, Spans};

const ESCAPE: u8 = 0x1B;

/// Runs `finder` over each run of coloured lines, as a terminal shows it. Other lines cost one search for a byte.
pub fn find(text: &[u8], spans: &mut Spans, finder: impl Fn(&[u8], &mut Spans)) {
    let mut end = 0;
    while let Some(code) = text[end..].find_byte(ESCAPE) {
        let start = text[end..end + code].rfind_byte(b'\n').map_or(end, |at| end + at + 1);
        let lines = text[start..].lines_with_terminator().take_while(|line| line.contains(&ESCAPE));
        end = start + lines.map(<[u8]>::len).sum::<usize>();
        find_in_run(&text[start..end], start, spans, &finder);
    }
}

fn find_in_run(text: &[u8], offset: usize, spans: &mut Spans, finder: impl Fn(&[u8], &mut Spans)) {
    // Where each stretch without codes starts, in `plain` and in `text`.
    let (mut plain, mut stretches, mut at) = (Vec::with_capacity(text.len()), Vec::new(), 0);
    while at < text.len() {
        let end = text[at..].find_byte(ESCAPE).map_or(text.len(), |found| at + found);
        stretches.push((plain.len(), at));
        plain.extend_from_slice(&text[at..end]);
        at = end + code_length(&text[end..]);
    }
    let place = |byte: usize| {
        let (start, at) = stretches[stretches.partition_point(|(start, _)| *start <= byte) - 1];
        offset + at + byte - start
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
