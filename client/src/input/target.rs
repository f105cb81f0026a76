//! Files and lines: `PATH`, `PATH:LINE`, `PATH:LINE:COLUMN`, `PATH:A-B`, and git's `-L` ranges.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use regent_protocol::{LineRange, OsPath};

use crate::error::{Error, Result};

#[derive(Debug, PartialEq)]
pub struct Target {
    /// As it was typed.
    pub path: PathBuf,
    pub lines: Option<LineRange>,
}

impl Target {
    /// Names may contain colons, so the longest reading that `exists` wins. If none does, as for a deleted file, all
    /// that looks like a position is taken as one.
    pub fn parse(word: &OsStr, exists: impl Fn(&Path) -> bool) -> Result<Self> {
        let path = |bytes| Path::new(OsStr::from_bytes(bytes));
        let whole = word.as_bytes();
        let mut readings = vec![(path(whole), None)];
        // Compilers and grep end a position with a colon.
        if let Some((rest, lines)) = split_position(whole.strip_suffix(b":").unwrap_or(whole)) {
            readings.push((path(rest), Some(lines)));
            readings.extend(split_position(rest).map(|(rest, lines)| (path(rest), Some(lines))));
        }
        // What follows the name of a file was meant as a position, whatever it looks like.
        let mistyped = word.to_str().and_then(|word| word.rsplit_once(':')).filter(|(_, rest)| !rest.contains('/'));
        let mistyped = mistyped.map(|(name, lines)| (Path::new(name), Some(lines).filter(|it| !it.is_empty())));
        let existing = readings.iter().copied().chain(mistyped).find(|(path, _)| exists(path));
        let (path, lines) = existing.unwrap_or(readings[readings.len() - 1]);
        let lines = lines.map(|lines| match lines.split_once(['-', ',']) {
            Some(_) if !lines.starts_with('-') => parse_range(lines),
            _ => line_number(lines).map(|line| LineRange { first: line, last: Some(line) }),
        });
        let lines = lines.transpose().map_err(|why| {
            Error::usage(format!("bad position in `{}`: {why}", word.display()), "write PATH:12 or PATH:12-20")
        })?;
        Ok(Self { path: path.to_owned(), lines })
    }

    pub fn on_disk(word: &OsStr) -> Result<Self> {
        Self::parse(word, |path| path.symlink_metadata().is_ok())
    }
}

fn split_position(word: &[u8]) -> Option<(&[u8], &str)> {
    let colon = word.iter().rposition(|&byte| byte == b':').filter(|&colon| colon > 0)?;
    let position = str::from_utf8(&word[colon + 1..]).ok()?;
    let is_position = position.starts_with(|c: char| c.is_ascii_digit())
        && position.chars().all(|c| c.is_ascii_digit() || matches!(c, '-' | ',' | '+'));
    is_position.then_some((&word[..colon], position))
}

/// `A,B`, `A-B`, `A,+N` or `,B`. As in `git blame`, `A` and `A,` run to the end of the file.
pub fn parse_range(text: &str) -> std::result::Result<LineRange, String> {
    let (first, last) = text.split_once([',', '-']).unwrap_or((text, ""));
    let first = if first.is_empty() && text.starts_with(',') { 1 } else { line_number(first)? };
    let last = match last.strip_prefix('+') {
        Some(count) => match count.parse::<u32>() {
            Ok(count @ 1..) => Some(first.saturating_add(count - 1)),
            _ => return Err(format!("`{count}` is not a count of one or more lines")),
        },
        None if last.is_empty() => None,
        None => Some(line_number(last)?),
    };
    match last {
        Some(last) if last < first => Err(format!("the range ends at line {last}, before it starts at line {first}")),
        _ => Ok(LineRange { first, last }),
    }
}

fn line_number(text: &str) -> std::result::Result<u32, String> {
    match text.trim().parse() {
        Ok(0) => Err("lines are numbered from 1".into()),
        Ok(line) => Ok(line),
        Err(_) => Err(format!("`{text}` is not a line number")),
    }
}

/// Resolves `.` and `..` by the text alone, as git does, so that the file need not exist.
pub fn absolute(cwd: &Path, path: &Path) -> OsPath {
    let mut resolved = cwd.to_owned();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    OsPath(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(word: &str, files: &[&str]) -> String {
        match Target::parse(word.as_ref(), |path| files.iter().any(|file| path == Path::new(file))) {
            Ok(Target { path, lines: None }) => path.display().to_string(),
            Ok(Target { path, lines: Some(lines) }) => format!("{} {}..{:?}", path.display(), lines.first, lines.last),
            Err(error) => error.cause,
        }
    }

    #[test]
    fn positions_are_read_as_tools_print_them() {
        assert_eq!(read("a.rs", &[]), "a.rs");
        for word in ["a.rs:12", "a.rs:12:", "a.rs:12:5", "a.rs:12:5:"] {
            assert_eq!(read(word, &["a.rs"]), "a.rs 12..Some(12)");
            assert_eq!(read(word, &[]), "a.rs 12..Some(12)");
        }
        assert_eq!(read("a.rs:3-9", &[]), "a.rs 3..Some(9)");
        assert_eq!(read("a.rs:3-", &[]), "a.rs 3..None");
        assert_eq!(read("a.rs:0", &[]), "bad position in `a.rs:0`: lines are numbered from 1");
        assert_eq!(read("a.rs:L3", &["a.rs"]), "bad position in `a.rs:L3`: `L3` is not a line number");
        assert_eq!(read("a.rs:-1", &["a.rs"]), "bad position in `a.rs:-1`: `-1` is not a line number");
        assert_eq!(read("a.rs:", &["a.rs"]), "a.rs");
    }

    #[test]
    fn an_existing_name_with_colons_wins() {
        assert_eq!(read("a:1", &["a", "a:1"]), "a:1");
        assert_eq!(read("a:1:7", &["a", "a:1"]), "a:1 7..Some(7)");
        assert_eq!(read("a:b:7", &[]), "a:b 7..Some(7)");
        assert_eq!(read(":7", &[]), ":7");
    }

    #[test]
    fn names_need_not_be_utf8() {
        let target = Target::parse(OsStr::from_bytes(b"caf\xe9:2"), |_| false).unwrap();
        assert_eq!(target.path.as_os_str().as_bytes(), b"caf\xe9");
    }

    #[test]
    fn ranges_follow_git() {
        let range = |text| parse_range(text).map(|range| (range.first, range.last));
        assert_eq!(range("3,9"), Ok((3, Some(9))));
        assert_eq!(range("3,+2"), Ok((3, Some(4))));
        assert_eq!(range("3"), Ok((3, None)));
        assert_eq!(range(",9"), Ok((1, Some(9))));
        for text in ["", "0,2", "9,3", "3,+0", "x", "-3", "99999999999"] {
            assert!(range(text).is_err(), "{text}");
        }
    }

    #[test]
    fn paths_become_absolute_by_their_text() {
        let resolve = |path: &str| absolute(Path::new("/w/src"), Path::new(path)).0;
        assert_eq!(resolve("./../gone/../a"), Path::new("/w/a"));
        assert_eq!(resolve("/x/../../y"), Path::new("/y"));
    }
}
