//! Rule 1: a file tool owns exactly the lines that its input declares.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::hunks::{self, Dialect, Hunk};
use super::lines::{self, Fate};

/// What a call declares of one file. Paths are absolute.
#[derive(Clone, Debug)]
pub struct Edit {
    pub path: PathBuf,
    /// The file that is renamed to `path`. The declaration applies to its content.
    pub from: Option<PathBuf>,
    pub declaration: Declaration,
}

impl Edit {
    pub fn new(path: PathBuf, declaration: Declaration) -> Self {
        Self { path, from: None, declaration }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(&self.from).map(PathBuf::as_path)
    }

    /// Replaces each path by the `real` one. A write goes through a link at the path's end; a removal takes the link.
    pub fn resolve(&mut self, real: impl Fn(&Path) -> PathBuf) {
        let removed = |path: &Path| match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => real(folder).join(name),
            _ => real(path),
        };
        self.from = self.from.as_deref().map(removed);
        self.path =
            if matches!(self.declaration, Declaration::Deletion) { removed(&self.path) } else { real(&self.path) };
    }
}

#[derive(Clone, Debug)]
pub enum Declaration {
    /// The file's whole new content.
    Content(String),
    Replacements(Vec<Replacement>),
    Hunks(Vec<Hunk>),
    /// New lines, put after so many of the file's. The text gets a line ending, unless it ends the file.
    Insertion {
        after: usize,
        text: String,
    },
    /// The file is removed.
    Deletion,
    /// It names its file, and not the resulting text: a notebook's cell, say.
    Unstated,
    /// A result's word that the file is new. Its text is in the call's input.
    Created,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

/// The file as the call alone leaves it.
#[derive(Debug, PartialEq)]
pub struct Expected {
    pub content: Vec<u8>,
    /// How many lines at the start and at the end the call did not reach.
    pub head: usize,
    pub tail: usize,
}

impl Declaration {
    /// The content of a file that is known to be new.
    pub fn creation(content: String) -> Self {
        Self::Replacements(vec![Replacement { old: String::new(), new: content, all: false }])
    }

    /// None if it does not apply to this content.
    pub fn apply(&self, old: &[u8]) -> Option<Expected> {
        match self {
            Self::Content(text) => Some(Expected { content: text.clone().into(), head: 0, tail: 0 }),
            Self::Replacements(replacements) => replace(old, replacements, false),
            Self::Hunks(hunks) => hunks::apply(old, hunks, Dialect::Usual),
            Self::Insertion { after, text } => insert(old, *after, text),
            Self::Deletion | Self::Unstated | Self::Created => None,
        }
    }

    /// The text that it states, as pairs of before and after with any context. A whole content has no before.
    pub fn pieces(&self) -> Vec<(Option<String>, String)> {
        match self {
            Self::Content(text) => vec![(None, text.clone())],
            Self::Replacements(all) => all.iter().map(|one| (Some(one.old.clone()), one.new.clone())).collect(),
            Self::Hunks(hunks) => hunks.iter().map(Hunk::sides).map(|(old, new)| (Some(old), new)).collect(),
            Self::Insertion { text, .. } => vec![(Some(String::new()), format!("{text}\n"))],
            Self::Deletion | Self::Unstated | Self::Created => Vec::new(),
        }
    }

    /// Whether it would leave this content as it is.
    pub fn changes_nothing(&self, content: &[u8]) -> bool {
        self.apply(content).is_some_and(|expected| same_text(&expected.content, content))
    }

    /// The call's share of a change from `old` to `new`. What lies between that and `new` is somebody else's.
    /// Unless the agent has `confirmed` success, all of the call's text must be there.
    pub fn explain(&self, old: Option<&[u8]>, new: &[u8], confirmed: bool) -> Option<Expected> {
        let only_renames = matches!(self, Self::Hunks(hunks) if hunks.is_empty());
        let (is_new, old) = (old.is_none() || only_renames, old.unwrap_or_default());
        let expected = self.apply(old);
        let whole = |expected: &Expected| {
            let fits = same_text(&expected.content, new) && (is_new || expected.content != old);
            fits.then(|| Expected { content: new.to_vec(), ..*expected })
        };
        expected
            .as_ref()
            .and_then(whole)
            .or_else(|| self.variants(old).iter().find_map(whole))
            .or_else(|| expected.filter(|expected| shows_in(old, expected, new, confirmed)))
    }

    /// Other results that a tool may make of the same input.
    fn variants(&self, old: &[u8]) -> Vec<Expected> {
        match self {
            // Tools that read a file as UTF-8 see replacement characters, and some take the line ending with a deletion.
            Self::Replacements(all) => {
                let old = String::from_utf8_lossy(old);
                match (replace(old.as_bytes(), all, true), &all[..]) {
                    (None, [only]) => loosely(&old, only),
                    (exact, _) => Vec::from_iter(exact),
                }
            }
            Self::Hunks(all) => [Dialect::RewritesContext, Dialect::InsertsAtAnchor]
                .into_iter()
                .filter_map(|dialect| hunks::apply(old, all, dialect))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Whether `original`, the tool's own copy of what it found, is a later version than the `recorded` one.
    /// That copy is decoded and has lost its CRs, so it stands in for other than plain text only if it must.
    pub fn started_from(&self, original: &[u8], recorded: &[u8]) -> bool {
        !same_text(original, recorded) && (is_plain_text(recorded) || self.apply(recorded).is_none())
    }

    /// Whether `now` is what a reader sees while the call is still writing.
    pub fn is_half_written(&self, old: &[u8], now: &[u8]) -> bool {
        let is_start_of = |expected: Expected| now.len() < expected.content.len() && expected.content.starts_with(now);
        // A file that ends with a whole line is more likely one that somebody has shortened.
        !now.ends_with(b"\n") && self.apply(old).is_some_and(is_start_of)
    }
}

/// Whether a tool's decoded copy of this content has the same bytes.
pub fn is_plain_text(content: &[u8]) -> bool {
    !content.contains(&b'\r') && str::from_utf8(content).is_ok()
}

pub(super) fn uses_crlf(content: &[u8]) -> bool {
    content.find_byte(b'\n').is_some_and(|at| content[..at].ends_with(b"\r"))
}

fn insert(old: &[u8], after: usize, text: &str) -> Option<Expected> {
    let ending = if uses_crlf(old) { "\r\n" } else { "\n" };
    let (mut parts, added) = (Vec::from_iter(old.split_str(ending)), text.replace("\r\n", "\n"));
    parts.splice(Some(after..after).filter(|_| after <= parts.len())?, added.split('\n').map(str::as_bytes));
    let head = after.min(old.iter().filter(|byte| **byte == b'\n').count());
    Some(Expected { content: parts.join(ending.as_bytes()), head, tail: lines::count(old).saturating_sub(after) })
}

fn replace(old: &[u8], replacements: &[Replacement], take_ending: bool) -> Option<Expected> {
    let crlf = uses_crlf(old);
    let adapt = |text: &str| if crlf && !text.contains('\r') { text.replace('\n', "\r\n") } else { text.to_owned() };
    let mut expected = Expected { content: old.to_vec(), head: usize::MAX, tail: usize::MAX };
    for Replacement { old, new, all } in replacements {
        let content = &expected.content;
        let whole_line = (take_ending && new.is_empty()).then(|| adapt(&format!("{old}\n")));
        let old = whole_line.into_iter().chain([adapt(old), old.clone()]).find(|old| content.contains_str(old))?;
        if old.is_empty() {
            content.trim_ascii().is_empty().then_some(())?;
            expected = Expected { content: new.clone().into(), head: 0, tail: 0 };
            continue;
        }
        let first = content.find(&old)?;
        let end = if *all { content.rfind(&old)? } else { first } + old.len();
        let rest = if content[..end].ends_with(b"\n") { 0 } else { 1 };
        expected = Expected {
            head: expected.head.min(content[..first].iter().filter(|byte| **byte == b'\n').count()),
            tail: expected.tail.min(lines::count(&content[end..]).saturating_sub(rest)),
            content: content.replacen(&old, adapt(new), if *all { usize::MAX } else { 1 }),
        };
    }
    (!replacements.is_empty()).then_some(expected)
}

/// Where the old text is not in the file, some tools take lines that begin and end like it, white space aside.
fn loosely(content: &str, Replacement { old, new, all }: &Replacement) -> Vec<Expected> {
    const TRIED: usize = 4;
    let lines = Vec::from_iter(content.split_inclusive('\n'));
    let like = |from: usize, wanted: Option<&str>| {
        let is_like = |at: &usize| wanted.is_some_and(|line| line.split_whitespace().eq(lines[*at].split_whitespace()));
        Vec::from_iter((from..lines.len()).filter(is_like).take(TRIED))
    };
    let spans = like(0, old.lines().next())
        .into_iter()
        .flat_map(|first| like(first, old.lines().last()).into_iter().map(move |last| first..=last));
    let result = |span: RangeInclusive<usize>| {
        let found = lines[span].concat().trim_end_matches(['\r', '\n']).into();
        replace(content.as_bytes(), &[Replacement { old: found, new: new.clone(), all: *all }], false)
    };
    spans.filter_map(result).collect()
}

/// Equal but for what tools adjust as they write: line endings, trailing white space, a BOM, invalid UTF-8.
fn same_text(expected: &[u8], found: &[u8]) -> bool {
    expected == found || {
        let [expected, found] = [expected, found].map(String::from_utf8_lossy);
        let [expected, found] = [&expected, &found].map(|text| text.trim_start_matches('\u{feff}').lines());
        expected.map(str::trim_end).eq(found.map(str::trim_end))
    }
}

/// Whether the change from `old` to `new` includes the expected one.
fn shows_in(old: &[u8], expected: &Expected, new: &[u8], confirmed: bool) -> bool {
    let declared = lines::carry_within(old, &expected.content, expected.head, expected.tail);
    let actual = lines::carry(old, new);
    let text = lines::split(&expected.content);
    let mut added: Vec<usize> = (0..text.len()).filter(|line| declared.fates[*line] == Fate::New).collect();
    if added.iter().any(|line| !lines::is_trivial(text[*line])) {
        added.retain(|line| !lines::is_trivial(text[*line]));
    }
    if added.is_empty() {
        let mut removed = declared.removed.iter().zip(&actual.removed).filter(|(declared, _)| **declared).peekable();
        return removed.peek().is_some() && removed.all(|(_, actual)| *actual);
    }
    let replaced = lines::split(old).into_iter().zip(declared.removed.iter().zip(&actual.removed));
    if replaced.into_iter().any(|(line, (declared, actual))| *declared && !*actual && !lines::is_trivial(line))
        && !confirmed
    {
        return false;
    }
    let onward = lines::carry(&expected.content, new);
    let mut lost = vec![true; text.len()];
    for (fate, _) in onward.fates.iter().zip(&actual.fates).filter(|(_, actual)| **actual == Fate::New) {
        fate.source().into_iter().for_each(|line| lost[line] = false);
    }
    match confirmed {
        true => added.iter().any(|line| !lost[*line]),
        false => added.iter().any(|line| !lost[*line]) && added.iter().all(|line| !onward.removed[*line]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &str, new: &str) -> Declaration {
        Declaration::Replacements(vec![Replacement { old: old.into(), new: new.into(), all: false }])
    }

    fn share(declaration: &Declaration, old: &[u8], new: &[u8], confirmed: bool) -> Option<Vec<u8>> {
        declaration.explain(Some(old), new, confirmed).map(|expected| expected.content)
    }

    #[test]
    fn an_insertion_knows_its_place() {
        let insert = |after, old: &str| Declaration::Insertion { after, text: "a\nb".into() }.apply(old.as_bytes());
        assert_eq!(
            insert(1, "a\r\nc\r\n"),
            Some(Expected { content: b"a\r\na\r\nb\r\nc\r\n".into(), head: 1, tail: 1 })
        );
        assert_eq!(insert(1, "x"), Some(Expected { content: b"x\na\nb".into(), head: 0, tail: 0 }));
        assert_eq!(insert(3, "x\n"), None);
    }

    #[test]
    fn an_edit_knows_its_place() {
        let expected = edit("two", "two\ntwo").apply(b"one\ntwo\nthree\nfour\n").unwrap();
        assert_eq!(expected, Expected { content: b"one\ntwo\ntwo\nthree\nfour\n".into(), head: 1, tail: 2 });
    }

    #[test]
    fn another_change_to_the_file_is_not_the_calls() {
        let share = share(&edit("alpha", "gamma"), b"alpha\nbeta\n", b"gamma\nbeta\ntyped\n", false);
        assert_eq!(share.unwrap(), b"gamma\nbeta\n");
    }

    #[test]
    fn a_call_whose_text_never_arrived_owns_nothing() {
        assert_eq!(share(&edit("alpha", "gamma"), b"alpha\nbeta\n", b"alpha\nbeta\ntyped\n", true), None);
        assert_eq!(share(&edit("alpha\n", ""), b"alpha\nbeta\n", b"alpha\nbeta\ntyped\n", true), None);
    }

    #[test]
    fn an_open_call_owns_nothing_while_the_text_that_it_replaces_is_still_there() {
        assert_eq!(share(&edit("alpha", "gamma"), b"alpha\nbeta\n", b"alpha\ngamma\nbeta\n", false), None);
    }

    #[test]
    fn a_file_that_lost_its_last_lines_is_not_half_written() {
        let [empty, cut, shortened] = ["", "one\ntw", "one\n"]
            .map(|now| edit("three", "3").is_half_written(b"one\ntwo\nthree\n", now.as_bytes()));
        assert_eq!((empty, cut, shortened), (true, true, false));
    }

    #[test]
    fn part_of_the_text_is_enough_only_after_success() {
        let (write, found) = (Declaration::Content("first line\nsecond line\n".into()), b"first line\ntyped\n");
        assert_eq!(share(&write, b"", found, false), None);
        assert!(share(&write, b"", found, true).is_some());
    }

    #[test]
    fn a_tools_own_adjustments_are_the_calls() {
        for (declaration, old, new) in [
            (edit("a\nb", "a\nc"), &b"a\r\nb\r\n"[..], &b"a\r\nc\r\n"[..]),
            (edit("b", "c  "), b"a\nb\n", b"a\nc\n"),
            (edit("  b\nx\n  d", "  e"), b"a\n\tb\nc\n\td\nf\n", b"a\n  e\nf\n"),
            (edit("b", ""), b"a\nb\nc\n", b"a\nc\n"),
            (edit("b", "c"), b"caf\xe9\nb\n", "caf\u{fffd}\nc\n".as_bytes()),
            (edit("b", "c"), b"caf\xe9\nb\n", b"caf\xe9\nc\n"),
        ] {
            assert_eq!(share(&declaration, old, new, false).as_deref(), Some(new), "{declaration:?}");
        }
    }
}
