//! Which line of an editor's buffer is which line of the file that it was read from.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::carry::{Fate, carry};
use super::line::BOM;

/// For each line of `buffer`, the line of `saved` that it is.
pub fn buffer_sources(saved: &[u8], buffer: &str) -> Vec<Option<usize>> {
    let decoded = match std::str::from_utf8(saved) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) if buffer.contains(char::REPLACEMENT_CHARACTER) => String::from_utf8_lossy(saved),
        // What editors fall back on. After a wrong guess, lines beyond ASCII merely seem new.
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(saved).0,
    };
    carry(&plain(decoded.as_bytes()), &plain(buffer.as_bytes())).fates.into_iter().map(Fate::source).collect()
}

/// The same lines without what an editor adds or drops by itself: a BOM, carriage returns, the last line feed.
fn plain(content: &[u8]) -> Cow<'_, [u8]> {
    let text = content.strip_prefix(BOM).unwrap_or(content);
    let mut text = if text.find_byte(b'\r').is_some() { text.replace("\r\n", "\n").into() } else { Cow::from(text) };
    if !content.is_empty() && !text.ends_with(b"\n") {
        text.to_mut().push(b'\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_that_an_editor_reads_a_file_changes_no_line() {
        for saved in [&b"caf\xc3\xa9\n}\n"[..], b"\xef\xbb\xbfcaf\xc3\xa9\r\n}", b"caf\xe9\r\n}\n"] {
            assert_eq!(buffer_sources(saved, "new\ncafé\n}\n"), [None, Some(0), Some(1)]);
            assert_eq!(buffer_sources(saved, "\u{feff}café\r\n}"), [Some(0), Some(1)]);
        }
        assert_eq!(buffer_sources(b"caf\xe9\n", "caf\u{fffd}\n"), [Some(0)]);
        assert_eq!(buffer_sources(b"", "\u{feff}"), [None]);
        assert_eq!(buffer_sources(b"a\n", ""), []);
    }
}
