//! Git's own blame, for the lines that were there before regent.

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
}

/// Empty if the commit does not hold the file.
pub fn blame(root: &Path, commit: &str, path: &RepoPath) -> CommittedFile {
    let mut git = command(root, &["blame", "--porcelain", "--no-textconv", commit, "--"]);
    git.arg(path.as_path());
    parse(&output(git).unwrap_or_default())
}

fn parse(porcelain: &[u8]) -> CommittedFile {
    let (mut file, mut known) = (CommittedFile::default(), HashMap::default());
    let mut current = None;
    for line in porcelain.lines_with_terminator() {
        if let Some(text) = line.strip_prefix(b"\t") {
            file.content.extend(text);
            file.lines.extend(current.take());
            continue;
        }
        let line = String::from_utf8_lossy(line);
        let (key, value) = line.trim_end().split_once(' ').unwrap_or_default();
        let Some(commit) = current.map(|at: usize| &mut file.commits[at]) else {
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
