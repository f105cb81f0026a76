//! A path or pattern that a command writes, and the test of whether a file falls under it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::word::{self, CLASS, DEEP, ONE, STAR, UNKNOWN};

/// Something that a command is known to write, create, move or delete.
#[derive(Clone, Debug)]
pub struct Target {
    /// The exact text that it writes, when the command fully states it.
    pub text: Option<String>,
    /// A redirection or `tee`, which stays open while the job runs.
    pub redirect: bool,
    pub effect: Effect,
    /// Absolute and normalised; may hold wildcards.
    path: String,
    reach: Reach,
    anchor: PathBuf,
    matcher: OnceLock<Option<Regex>>,
}

/// What a program can do to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Any,
    /// It changes the file's permissions, and none of its bytes.
    Mode,
    /// It makes an empty file where there is none.
    Creation,
}

/// How far a write goes if its path turns out to be a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Nowhere: the program only writes files.
    File,
    /// To all that is below it.
    Tree,
    /// To the files below it that have one of these extensions.
    Sources(&'static str),
}

impl Target {
    pub(super) fn new(path: String, reach: Reach) -> Self {
        let literal = match path.find(word::is_special) {
            Some(wildcard) => &path[..path[..wildcard].rfind('/').unwrap_or(0).max(1)],
            None => &path,
        };
        Self {
            text: None,
            redirect: false,
            effect: Effect::Any,
            anchor: literal.into(),
            path,
            reach,
            matcher: OnceLock::new(),
        }
    }

    /// Whether the absolute path `file` is this target, lies in it, or matches it.
    pub fn covers(&self, file: &Path) -> bool {
        if self.is_exactly(file) {
            return true;
        }
        let reached = match self.reach {
            Reach::File => !word::is_literal(&self.path),
            Reach::Tree => true,
            Reach::Sources(extensions) => {
                file.extension().and_then(|extension| extension.to_str()).is_some_and(|e| word::listed(extensions, e))
            }
        };
        reached && file.starts_with(&self.anchor) && (word::is_literal(&self.path) || self.matches(file))
    }

    /// Whether the command names this very file, rather than a folder or a pattern.
    pub fn is_exactly(&self, file: &Path) -> bool {
        word::is_literal(&self.path) && file == self.anchor
    }

    /// The longest literal absolute path that holds all that this covers.
    pub fn anchor(&self) -> &Path {
        &self.anchor
    }

    /// Its path, with `*` for what is unknown.
    pub fn shown(&self) -> String {
        word::shown(&self.path)
    }

    /// Follows links. A redirection writes through one at its end; other writers replace or remove that.
    pub(super) fn resolve(&mut self, real: impl Fn(&Path) -> PathBuf) {
        let resolved = match (self.anchor.parent(), self.anchor.file_name()) {
            (Some(folder), Some(name)) if word::is_literal(&self.path) && !self.redirect => real(folder).join(name),
            _ => real(&self.anchor),
        };
        let rest = self.anchor.to_str().and_then(|anchor| self.path.strip_prefix(anchor));
        if let Some((start, rest)) = resolved.to_str().zip(rest).filter(|_| resolved != self.anchor) {
            (self.path, self.anchor) = (format!("{start}{rest}"), resolved.clone());
        }
    }

    pub(super) fn identity(&self) -> (String, Reach, bool, Effect, Option<String>) {
        (self.path.clone(), self.reach, self.redirect, self.effect, self.text.clone())
    }

    fn matches(&self, file: &Path) -> bool {
        let matcher = self.matcher.get_or_init(|| Regex::new(&self.regex()).ok());
        matcher.as_ref().is_some_and(|matcher| matcher.is_match(file.as_os_str().as_encoded_bytes()))
    }

    fn regex(&self) -> String {
        let mut regex = "^".to_owned();
        let mut deep = false;
        for part in self.path.split('/').skip(1) {
            if part.starts_with(DEEP) {
                deep = true;
                regex.push_str("(?-u:/[^/]+)*");
            } else {
                regex.push('/');
                // The shell's leading `*` skips hidden files; that of `find` does not.
                let rest = part.strip_prefix(STAR).filter(|_| !deep);
                regex.push_str(if rest.is_some() { "(?-u:[^./][^/]*)?" } else { "" });
                push_name(&mut regex, rest.unwrap_or(part));
            }
        }
        regex + if self.reach == Reach::File { "$" } else { "(?:/|$)" }
    }
}

fn push_name(regex: &mut String, mut name: &str) {
    while let Some(c) = name.chars().next() {
        name = &name[c.len_utf8()..];
        match c {
            STAR | UNKNOWN | DEEP => regex.push_str("(?-u:[^/])*"),
            ONE => regex.push_str("[^/]"),
            CLASS => match name.split_once(']') {
                Some((members, rest)) => {
                    push_class(regex, members);
                    name = rest;
                }
                None => regex.push_str(r"\["),
            },
            _ => regex.push_str(&regex::escape(c.encode_utf8(&mut [0; 4]))),
        }
    }
}

/// The shell keeps a pattern that matches nothing as it is, so `app/[id]/page.tsx` also names itself.
fn push_class(regex: &mut String, members: &str) {
    let (negation, set) = members.strip_prefix(['!', '^']).map_or(("", members), |set| ("^/", set));
    let ordered = set.as_bytes().windows(3).all(|range| range[1] != b'-' || range[0] <= range[2]);
    regex.push_str(&format!(r"(?:\[{}\]", regex::escape(members)));
    if ordered && !set.is_empty() && set.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        regex.push_str(&format!("|[{negation}{set}]"));
    }
    regex.push(')');
}

#[cfg(test)]
impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let path = self.shown();
        match self.reach {
            Reach::File => write!(f, "{path}"),
            Reach::Tree => write!(f, "{path}/"),
            Reach::Sources(extensions) => write!(f, "{path}:{}", extensions.split(' ').next().unwrap_or_default()),
        }
    }
}
