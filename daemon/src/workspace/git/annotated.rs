//! What an import of notes asks about the commits that they annotate.

use std::io::{BufRead, BufReader};
use std::path::Path;

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::stored::{Stream, fed, one_a_line};
use super::{command, output, output_lines, sizes};
use crate::model::{RepoPath, Time};

const LOG: [&str; 5] = ["-c", "log.showSignature=false", "log", "--no-color", "--no-notes"];

fn time(seconds: &str) -> Option<Time> {
    seconds.parse().ok().map(|seconds: i64| Time(seconds.saturating_mul(1_000_000)))
}

/// When each of these commits was authored, and its subject. Those that are not here are left out.
pub fn headings<'a>(root: &Path, commits: impl IntoIterator<Item = &'a str>) -> HashMap<String, (Time, String)> {
    let present = sizes(root, commits);
    if present.is_empty() {
        return HashMap::default();
    }
    let git = command(root, &[&LOG[..], &["--stdin", "--no-walk=unsorted", "--format=%H %at %s"]].concat());
    let heading = |line: &str| {
        let [id, seconds, subject] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
        Some((id.to_owned(), (time(seconds)?, subject.to_owned())))
    };
    fed(git, &one_a_line(present.keys().map(String::as_str))).to_str_lossy().lines().filter_map(heading).collect()
}

/// When each of these blobs was put under one of the refs. History is read only as far back as it takes.
pub fn arrivals(root: &Path, refs: &[&str], mut blobs: HashSet<&str>) -> HashMap<String, Time> {
    let options = ["--format=%at", "--raw", "--root", "--no-abbrev", "-M100%", "--diff-filter=AM"];
    let log = Stream::new(root, &[&LOG[..], &options, refs, &["--"]].concat());
    let (mut lines, mut found, mut made) = (BufReader::new(log).lines(), HashMap::default(), Time::default());
    while !blobs.is_empty()
        && let Some(Ok(line)) = lines.next()
    {
        match line.split(' ').nth(3) {
            Some(blob) => found.extend(blobs.remove(blob).then(|| (blob.to_owned(), made))),
            None => made = time(&line).unwrap_or(made),
        }
    }
    found
}

/// The commits on any branch whose author's address holds one of these texts, each with that address.
pub fn authored_by(root: &Path, addresses: &[&str]) -> Vec<(String, String)> {
    let authors = Vec::from_iter(addresses.iter().map(|address| format!("--author={address}")));
    let options = ["--format=%H %ae", "-F", "-i", "--ignore-missing", "HEAD", "--branches", "--remotes"];
    let arguments = [&LOG[..], &options, &Vec::from_iter(authors.iter().map(String::as_str)), &["--"]].concat();
    let pair = |line: &String| line.split_once(' ').map(|(id, address)| (id.to_owned(), address.to_owned()));
    output_lines(root, &arguments).iter().filter_map(pair).collect()
}

/// The files of the latest commits that only one of these two has.
pub fn files_between(root: &Path, one: &str, other: &str) -> Vec<RepoPath> {
    let options = ["--format=", "-z", "--name-only", "--no-renames", "--root", "--max-count=256"];
    let log = output(command(root, &[&LOG[..], &options, &[&format!("{one}...{other}"), "--"]].concat()));
    log.unwrap_or_default().split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(RepoPath::new).collect()
}

/// What one commit removed and added. `git blame` may follow any of the second back to any of the first.
#[derive(Default)]
pub struct Renaming {
    pub removed: Vec<RepoPath>,
    pub added: Vec<RepoPath>,
}

/// The commits in a range that may have renamed a file, oldest first. No content is compared.
pub fn renamings(root: &Path, range: &[&str]) -> Vec<Renaming> {
    let options = ["--format=tformat:commit", "-z", "--reverse", "--no-renames", "--diff-filter=AD", "--name-status"];
    let log = output(command(root, &[&LOG[..], &options, range, &["--"]].concat())).unwrap_or_default();
    let (mut fields, mut all, mut current) = (log.split(|byte| *byte == 0), Vec::new(), Renaming::default());
    while let Some(status) = fields.next() {
        match status.trim_ascii() {
            b"A" => current.added.extend(fields.next().map(RepoPath::new)),
            b"D" => current.removed.extend(fields.next().map(RepoPath::new)),
            // The next commit's heading, or the end.
            _ => {
                let whole = std::mem::take(&mut current);
                all.extend((!whole.removed.is_empty() && !whole.added.is_empty()).then_some(whole));
            }
        }
    }
    all
}
