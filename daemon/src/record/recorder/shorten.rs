//! Keeps the head and the tail of a huge tool result in a transcript's row, and leaves the row valid.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::agents::{Agent, Body};

/// How much of each end of a longer result is kept.
pub const RESULT_KEPT: usize = 512 << 10;
/// Half an image is no image.
const ENCODED: [&[u8]; 2] = [b"\"data\":", b"\"base64\":"];

/// The rows must be masked already, since a cut through a secret would hide it from the masker.
pub fn results<'a>(agent: &dyn Agent, rows: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
    let is_huge_result = |row: &[u8]| {
        row.len() > 2 * RESULT_KEPT
            && agent.messages(row).iter().flatten().any(|message| matches!(message.body, Body::Result { .. }))
    };
    if rows.len() <= 2 * RESULT_KEPT {
        return rows;
    }
    let shorten = |row: &[u8]| if is_huge_result(row) { strings(row, RESULT_KEPT) } else { row.to_vec() };
    rows.lines_with_terminator().map(shorten).collect::<Vec<_>>().concat().into()
}

fn strings(row: &[u8], each: usize) -> Vec<u8> {
    let (mut short, mut rest) = (Vec::new(), row);
    while let Some(quote) = rest.find_byte(b'"') {
        short.extend_from_slice(&rest[..quote]);
        let is_encoded = ENCODED.iter().any(|field| short.trim_ascii_end().ends_with(field));
        rest = &rest[quote + 1..];
        let end = starts(rest).find(|at| rest[*at] == b'"').unwrap_or(rest.len());
        let cut = |from: usize| starts(&rest[..end]).find(|at| *at >= from).unwrap_or(end);
        short.push(b'"');
        if end > 2 * each && !is_encoded {
            let (head, tail) = (cut(each), cut(end - each));
            let note = format!("\\n[{} bytes left out]\\n", tail - head);
            short.extend([&rest[..head], note.as_bytes(), &rest[tail..end]].concat());
        } else {
            short.extend_from_slice(&rest[..end]);
        }
        short.extend(rest.get(end));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    short.extend_from_slice(rest);
    short
}

/// Where each character of a JSON string starts. An escape is one, and so is a pair of surrogates.
fn starts(raw: &[u8]) -> impl Iterator<Item = usize> {
    let next = |at: &usize| {
        let length = match raw[*at..] {
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _, b'\\', b'u', ..] => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1 + raw[at + 1..].iter().take_while(|byte| **byte & 0xc0 == 0x80).count(),
        };
        Some(at + length).filter(|next| *next < raw.len())
    };
    std::iter::successors((!raw.is_empty()).then_some(0), next)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cut_never_splits_a_character_or_an_image() {
        let text = r#"é\"\ud83d\ude00\\漢\u00e9"#.repeat(4);
        let row = format!(r#"{{"text":"{text}","data":"{text}"}}"#);
        let whole: serde_json::Value = serde_json::from_str(&row).unwrap();
        for each in 2..40 {
            let short: serde_json::Value = serde_json::from_slice(&super::strings(row.as_bytes(), each)).unwrap();
            let (head, tail) = short["text"].as_str().unwrap().split_once("\n[").unwrap();
            let original = whole["text"].as_str().unwrap();
            assert!(original.starts_with(head) && original.ends_with(tail.split_once("]\n").unwrap().1));
            assert_eq!(short["data"], whole["data"]);
        }
    }
}
