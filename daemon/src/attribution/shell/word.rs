//! Partly known text: a string in which Unicode noncharacters stand for wildcards and unknown stretches.
//!
//! Arguments, variables, paths and what flows through a pipe all take this form, so they can be cut and joined
//! as plain strings. A command that holds such a character itself is not analysed.

/// A stretch that is only known when the command runs.
pub const UNKNOWN: char = '\u{FDD0}';
/// [`UNKNOWN`] as a whole text.
pub const ANYTHING: &str = "\u{FDD0}";
/// The wildcard `*`.
pub const STAR: char = '\u{FDD1}';
/// The wildcard `?`.
pub const ONE: char = '\u{FDD2}';
/// An unquoted `[`.
pub const CLASS: char = '\u{FDD3}';
/// A path component that stands for any number of folders.
pub const DEEP: char = '\u{FDD4}';
/// The border between two words of an expansion or two items of an array.
pub const BREAK: char = '\u{FDD5}';
/// Keeps a quoted empty word alive until words are split.
pub const QUOTED: char = '\u{FDD6}';
/// Stands on both sides of a group's number in a token.
pub const GROUP: char = '\u{FDD7}';

pub fn is_special(c: char) -> bool {
    (UNKNOWN..=GROUP).contains(&c)
}

pub fn is_literal(text: &str) -> bool {
    text.is_ascii() || !text.contains(is_special)
}

/// Whether `word` is in a table's list, whose items are separated by spaces.
pub fn listed(list: &str, word: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|item| item == word)
}

/// Gives `*`, `?` and `[` their meaning as wildcards.
pub fn wildcard(c: char) -> char {
    match c {
        '*' => STAR,
        '?' => ONE,
        '[' => CLASS,
        _ => c,
    }
}

/// Reads a pattern that a program expands by itself.
pub fn pattern(text: &str) -> String {
    text.chars().map(wildcard).collect()
}

/// For a person: with `*` for what is unknown, and wildcards as they are typed.
pub fn shown(text: &str) -> String {
    text.replace([STAR, UNKNOWN], "*").replace(ONE, "?").replace(CLASS, "[").replace(DEEP, "**")
}

/// `path` as seen from `base`, without `.`, `..` or repeated slashes.
pub fn normalise(base: &str, path: &str) -> String {
    let base = if path.starts_with('/') { "" } else { base };
    let mut whole = String::with_capacity(base.len() + path.len() + 1);
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => whole.truncate(whole.rfind('/').unwrap_or(0)),
            _ if part.chars().eq([STAR, STAR]) => whole.extend(['/', DEEP]),
            _ => whole.extend(["/", part]),
        }
    }
    if whole.is_empty() { "/".to_owned() } else { whole }
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Whether the last component ends like a file's name: `a.py`, but not `src`, `.github` or `v1.2`.
pub fn has_extension(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.is_empty()
            && extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
    })
}

/// Expands `{a,b}` and `{1..3}`. `None` if that makes too many words.
pub fn braces(text: &str) -> Option<Vec<String>> {
    const MOST_WORDS: usize = 256;
    const LONGEST_WORD: usize = 4096;
    if !text.contains('{') {
        return Some(vec![text.to_owned()]);
    }
    let (mut done, mut pending) = (Vec::new(), vec![text.to_owned()]);
    while let Some(text) = pending.pop() {
        match first_braces(&text) {
            Some((head, choices, tail)) => {
                if text.len() > LONGEST_WORD || done.len() + pending.len() + choices.len() > MOST_WORDS {
                    return None;
                }
                pending.extend(choices.iter().rev().map(|choice| [head, choice, tail].concat()));
            }
            None => done.push(text),
        }
    }
    Some(done)
}

/// Cuts `text` around the first braces to close that hold a list or a range.
fn first_braces(text: &str) -> Option<(&str, Vec<String>, &str)> {
    let mut open = None;
    for (at, c) in text.char_indices() {
        if c == '{' {
            open = Some(at);
        } else if c == '}'
            && let Some(start) = open.take()
            && let Some(choices) = choices(&text[start + 1..at])
        {
            return Some((&text[..start], choices, &text[at + 1..]));
        }
    }
    None
}

fn choices(inner: &str) -> Option<Vec<String>> {
    const LONGEST_RANGE: u32 = 32;
    if inner.contains(',') {
        return Some(inner.split(',').map(str::to_owned).collect());
    }
    let (from, to) = inner.split_once("..")?;
    let padded = from.len() > 1 && from.starts_with('0');
    Some(match (from.parse::<u32>(), to.parse::<u32>()) {
        (Ok(from), Ok(to)) if !padded && from <= to && to - from < LONGEST_RANGE => {
            (from..=to).map(|number| number.to_string()).collect()
        }
        _ => vec![ANYTHING.to_owned()],
    })
}
