//! One line of styled text that cannot act on a terminal, measured in columns.

use std::fmt::Write;

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const TAB_WIDTH: usize = 4;

/// Control characters, line separators, and the marks that reorder text or hide it.
pub(super) fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Most text is. With no early exit, this is checked many bytes at a time.
fn is_printable_ascii(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

/// Expands tabs, and replaces each active character by a visible name. All text passes through here.
fn neutralise(text: &str) -> String {
    if is_printable_ascii(text) || !text.contains(is_active) {
        return text.to_owned();
    }
    let mut safe = String::with_capacity(text.len());
    let mut tab_stop = 0;
    for c in text.chars() {
        match c {
            '\t' => {
                safe.push_str(&" ".repeat(TAB_WIDTH - safe[tab_stop..].width() % TAB_WIDTH));
                tab_stop = safe.len();
            }
            '\0'..='\x1f' => safe.extend(char::from_u32(u32::from('␀') + u32::from(c))),
            c if is_active(c) => safe.push_str(&format!("<U+{:04X}>", u32::from(c))),
            c => safe.push(c),
        }
    }
    safe
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    spans: Vec<(Style, String)>,
}

impl Line {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().with(style, text)
    }

    /// A text of many lines as one.
    pub fn flat(style: Style, text: &str) -> Self {
        Self::new(style, text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// A paragraph, broken between words. Its later lines keep the indentation of its first.
    pub fn wrapped(style: Style, text: &str, width: usize) -> Vec<Self> {
        let text = neutralise(text);
        let indent = &text[..(text.len() - text.trim_start_matches(' ').len()).min(width / 2)];
        let options = textwrap::Options::new(width)
            .subsequent_indent(indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        textwrap::wrap(&text, options).iter().map(|part| Self::new(style, part)).collect()
    }

    pub fn with(mut self, style: Style, text: impl AsRef<str>) -> Self {
        if !text.as_ref().is_empty() {
            self.spans.push((style, neutralise(text.as_ref())));
        }
        self
    }

    pub fn plain(self, text: impl AsRef<str>) -> Self {
        self.with(Style::new(), text)
    }

    pub fn then(mut self, other: Self) -> Self {
        self.spans.extend(other.spans);
        self
    }

    /// The parts that are not empty, with `separator` between them.
    pub fn join(parts: impl IntoIterator<Item = Self>, separator: &Self) -> Self {
        let parts = parts.into_iter().filter(|part| !part.is_empty());
        parts.reduce(|line, part| line.then(separator.clone()).then(part)).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|(_, text)| if text.is_ascii() { text.len() } else { text.width() }).sum()
    }

    /// At least `width` columns.
    pub fn pad(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.plain(" ".repeat(missing))
    }

    /// At most `width` columns, ending in an ellipsis if anything was cut.
    pub fn clip(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut clipped = Self::default();
        let Some(mut room) = width.checked_sub(1) else { return clipped };
        for (style, text) in self.spans {
            if text.width() > room {
                return clipped.with(style, format!("{}…", prefix(&text, room)));
            }
            room -= text.width();
            clipped.spans.push((style, text));
        }
        clipped
    }

    /// Exactly `width` columns.
    pub fn fit(self, width: usize) -> Self {
        self.clip(width).pad(width)
    }

    pub(super) fn write(&self, out: &mut String, color: bool) {
        for (style, text) in &self.spans {
            if color {
                write!(out, "{style}{text}{style:#}").expect("a String takes any text");
            } else {
                out.push_str(text);
            }
        }
    }
}

/// Without its styles.
impl std::fmt::Display for Line {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.spans.iter().try_for_each(|(_, text)| out.write_str(text))
    }
}

fn prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > width
    });
    let mut prefix = &text[..overflow.map_or(text.len(), |(index, _)| index)];
    // An emoji sequence can be wider than the sum of its characters.
    while prefix.width() > width {
        prefix = &prefix[..prefix.floor_char_boundary(prefix.len() - 1)];
    }
    prefix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Line {
        Line::default().plain(text)
    }

    fn text(line: &Line) -> String {
        let mut out = String::new();
        line.write(&mut out, false);
        out
    }

    #[test]
    fn active_characters_become_visible() {
        assert_eq!(text(&line("a\x1b[2J\x07\r\nb")), "a␛[2J␇␍␊b");
        assert_eq!(text(&line("\u{9b}1m\u{202e}x\u{2066}\x7f")), "<U+009B>1m<U+202E>x<U+2066><U+007F>");
        let every_character: String = ('\0'..=char::MAX).collect();
        assert!(!text(&line(&every_character)).contains(is_active));
    }

    #[test]
    fn tabs_reach_the_next_stop() {
        assert_eq!(text(&line("\ta\t漢\tb")), "    a   漢  b");
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(text(&line("abcd").clip(4)), "abcd");
        assert_eq!(text(&line("ab").plain("cde").clip(4)), "abc…");
        assert_eq!(text(&line("漢字漢字").fit(4)), "漢… ");
        assert_eq!(text(&line("e\u{301}e\u{301}e\u{301}").clip(2)), "e\u{301}…");
        for width in 0..12 {
            assert_eq!(line("❤\u{fe0f}漢👩\u{200d}💻a❤\u{fe0f}").plain("b").fit(width).width(), width);
        }
    }

    #[test]
    fn wrapping_keeps_the_indentation() {
        let lines: Vec<_> = Line::wrapped(Style::new(), "  one two three", 10).iter().map(text).collect();
        assert_eq!(lines, ["  one two", "  three"]);
    }
}
