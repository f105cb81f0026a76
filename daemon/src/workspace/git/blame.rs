//! Git's own blame, for the lines that were there before regent.

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashMap;
use jiff::Timestamp;
use regent_protocol::Commit;

use super::{command, output};
use crate::model::RepoPath;

/// A file as one commit holds it.
#[derive(Default)]
pub struct CommittedFile {
    pub content: Vec<u8>,
    /// For each line, an index into `commits`.
    pub lines: Vec<usize>,
    pub commits: Vec<Commit>,
    /// For each line, its file in its commit as an index into `names`, and its number there from 0.
    pub sources: Vec<(usize, u32)>,
    pub names: Vec<RepoPath>,
}

/// Empty if the commit does not hold the file.
pub fn blame(root: &Path, commit: &str, path: &RepoPath) -> CommittedFile {
    run(root, &[commit], path).unwrap_or_default()
}

/// Only these lines, which are in order and from 0. Git stops as soon as it has found their commits.
/// It looks past those in `.git-blame-ignore-revs`, as it does for git-ai.
pub fn blame_lines(root: &Path, commit: &str, path: &RepoPath, lines: &[Range<u32>]) -> CommittedFile {
    const LIST: &str = ".git-blame-ignore-revs";
    let ranges = Vec::from_iter(lines.iter().map(|range| format!("-L{},{}", range.start + 1, range.end)));
    let asked = Vec::from_iter(ranges.iter().map(String::as_str).chain([commit]));
    let past = || run(root, &[&["--ignore-revs-file", LIST], &asked[..]].concat(), path);
    root.join(LIST).is_file().then(past).flatten().or_else(|| run(root, &asked, path)).unwrap_or_default()
}

fn run(root: &Path, arguments: &[&str], path: &RepoPath) -> Option<CommittedFile> {
    let mut git = command(root, &[&["blame", "--porcelain", "--no-textconv"], arguments, &["--"]].concat());
    git.arg(path.as_path());
    output(git).map(|porcelain| parse(&porcelain))
}

fn parse(porcelain: &[u8]) -> CommittedFile {
    let (mut file, mut known) = (CommittedFile::default(), HashMap::default());
    // A commit's file is named with its first line, and again only if it has several.
    let (mut current, mut number, mut names) = (None, 0, HashMap::<usize, usize>::default());
    for line in porcelain.lines_with_terminator() {
        if let Some(text) = line.strip_prefix(b"\t") {
            file.content.extend(text);
            file.sources.extend(current.and_then(|commit| Some((*names.get(&commit)?, number))));
            file.lines.extend(current.take());
            continue;
        }
        if let Some((commit, name)) = current.zip(line.strip_prefix(b"filename ")) {
            let name = RepoPath::new(unquoted(name.strip_suffix(b"\n").unwrap_or(name)));
            if file.names.last() != Some(&name) {
                file.names.push(name);
            }
            names.insert(commit, file.names.len() - 1);
        }
        let line = String::from_utf8_lossy(line);
        let (key, value) = line.trim_end().split_once(' ').unwrap_or_default();
        let Some(commit) = current.map(|at: usize| &mut file.commits[at]) else {
            number = value.split(' ').next().and_then(|first| first.parse().ok()).unwrap_or(1_u32).saturating_sub(1);
            current = Some(*known.entry(key.to_owned()).or_insert_with(|| {
                let (author, email, summary) = Default::default();
                file.commits.push(Commit { id: key.to_owned(), author, email, time: Timestamp::UNIX_EPOCH, summary });
                file.commits.len() - 1
            }));
            continue;
        };
        match key {
            "author" => commit.author = value.to_owned(),
            "author-mail" => commit.email = value.trim_matches(['<', '>']).to_owned(),
            "author-time" => commit.time = Timestamp::from_second(value.parse().unwrap_or(0)).unwrap_or_default(),
            "summary" => commit.summary = value.to_owned(),
            _ => {}
        }
    }
    file
}

/// A path as git prints it: in quotes and with C's escapes, if it has unusual bytes.
fn unquoted(name: &[u8]) -> Vec<u8> {
    let Some(inner) = name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")) else { return name.to_vec() };
    let (mut bytes, mut plain) = (inner.iter().copied(), Vec::new());
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(first @ b'0'..=b'3') => (&mut bytes).take(2).fold(first & 7, |value, digit| value << 3 | digit & 7),
            Some(letter) => b"abtnvfr".find_byte(letter).map_or(letter, |at| 7 + at as u8),
            None => byte,
        });
    }
    plain
}
