//! The comment that names a step: `// rgt:3f2a91c0d4e5 [claude claude-opus-4]`.

use bstr::ByteSlice;

use super::Language;

const TAG: &str = "rgt:";
const ID_DIGITS: usize = 12;
const MAX_NAME: usize = 64;
const FURTHER_DOWN: &str = " (further down)";

/// What a marker says. It holds no prompt, since code is published and prompts are not.
#[derive(Clone, PartialEq)]
pub struct Note {
    /// The step's id, in hexadecimal.
    pub step: String,
    pub agent: String,
    pub model: Option<String>,
}

/// None of these ends a comment or continues a line.
fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

/// A Go comment above a declaration would be its documentation. At the top level a blank line keeps the two apart.
/// Elsewhere the marker has the form of a directive, which Go's tools leave out.
pub fn stands_apart(language: Language, indent: &[u8]) -> bool {
    language == Language::Go && indent.is_empty()
}

/// Without a line ending. `is_far` says that other lines stand between it and its block.
pub fn text(language: Language, indent: &[u8], note: &Note, is_far: bool) -> Vec<u8> {
    let (open, close) = language.comment();
    let space = if language == Language::Go && !indent.is_empty() { "" } else { " " };
    let plain =
        |name: &String| String::from_iter(name.chars().take(MAX_NAME).map(|c| if is_plain(c) { c } else { '-' }));
    let names = [&note.agent].into_iter().chain(&note.model).filter(|name| !name.is_empty());
    let names = Vec::from_iter(names.map(plain)).join(" ");
    let far = if is_far { FURTHER_DOWN } else { "" };
    [indent, format!("{open}{space}{TAG}{:.ID_DIGITS$} [{names}]{far}{close}", note.step).as_bytes()].concat()
}

/// The step that a line names, if the whole line is a marker. A person who mentions a step writes no brackets.
pub fn step(language: Language, line: &[u8]) -> Option<&str> {
    let (open, close) = language.comment();
    let text = line.trim_ascii().strip_prefix(open.as_bytes())?.strip_suffix(close.as_bytes())?.to_str().ok()?;
    let text = text.trim_start().strip_prefix(TAG)?;
    let (id, names) = text.strip_suffix(FURTHER_DOWN).unwrap_or(text).strip_suffix(']')?.split_once(" [")?;
    let is_id = id.len() == ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit());
    // With more than an agent and a model, somebody has written in it.
    (is_id && names.splitn(2, ' ').all(|word| word.chars().all(is_plain))).then_some(id)
}

pub fn may_be_in(content: &[u8]) -> bool {
    content.contains_str(TAG)
}
