//! The lines that commits added, by git's own diff, so that counts agree with git's and its host's.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use bstr::ByteSlice;

use super::command;
use super::log::{Commit, FORMAT, cuts};
use crate::model::RepoPath;

const SUBMODULE: &str = "160000";

/// What a commit, or a range of them, did to one file.
pub struct FileDiff {
    pub path: RepoPath,
    /// Its name before a rename.
    pub from: Option<RepoPath>,
    /// Git's id for its new content. None if it was deleted, or is a submodule.
    pub blob: Option<String>,
    /// Lines of the new content, from 0. Those of a merge are in none of its parents.
    pub added: Vec<usize>,
    pub removed: u32,
    /// Git does not compare it by lines.
    pub is_binary: bool,
    /// The ids that its patch names: the parents' versions, and the result.
    ids: (String, String),
    /// Its kind changed, which git shows as one patch that deletes it and one that adds it.
    is_retyped: bool,
}

impl FileDiff {
    /// Whether a parent has the version with this id.
    pub fn replaces(&self, blob: &str) -> bool {
        self.ids.0.split(',').any(|id| id == blob)
    }
}

/// Each of `asked` is a commit's id, which is compared with its parents. In a call of its own it may be followed by a
/// space and the commit to compare it with instead. One process answers for all, in order.
pub fn diffs(root: &Path, asked: &[String]) -> io::Result<Vec<(Commit, Vec<FileDiff>)>> {
    let format = format!("--format=%x01{FORMAT}");
    let options = ["-r", "-z", "--root", "--always", "-M", "-c", "--raw", "-p", "--full-index", "--no-abbrev"];
    let mut git = command(root, &[&["diff-tree", "--stdin", "--encoding=UTF-8", &format][..], &options].concat());
    let mut child = git.env_remove("GIT_DIFF_OPTS").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let parsed = std::thread::scope(|scope| {
        // If git stops reading, its exit status says so.
        scope.spawn(move || drop(input.write_all((asked.join("\n") + "\n").as_bytes())));
        parse(BufReader::with_capacity(64 << 10, output), &cuts(root))
    });
    match (child.wait()?.success(), parsed?) {
        (true, parsed) if parsed.len() == asked.len() => Ok(parsed),
        _ => Err(io::Error::other("git diff-tree failed")),
    }
}

/// For each commit: a header, a raw record for each file, and then their patches in the same order.
fn parse(mut output: impl BufRead, cuts: &str) -> io::Result<Vec<(Commit, Vec<FileDiff>)>> {
    let (mut commits, mut patch) = (Vec::<(Commit, Vec<FileDiff>)>::new(), Patch::default());
    let (mut line, unreadable) = (Vec::new(), || io::Error::from(io::ErrorKind::InvalidData));
    while let Some(first) = output.fill_buf()?.first().copied() {
        line.clear();
        output.read_until(if matches!(first, 0 | 1 | b':') { 0 } else { b'\n' }, &mut line)?;
        line.pop();
        match (first, commits.last_mut()) {
            (1, _) => {
                commits.push((Commit::parse(&line[1..].to_str_lossy(), cuts).ok_or_else(unreadable)?, Vec::new()));
                patch = Patch::default();
            }
            (b':', Some((_, files))) => files.push(record(&line.to_str_lossy(), &mut output)?),
            (0, _) | (_, None) => {}
            (_, Some((_, files))) => patch.read(&line, files),
        }
    }
    Ok(commits)
}

/// Reads `:MODE MODE OLD NEW STATUS`, which has one more colon, mode and id for each further parent, and its paths.
fn record(facts: &str, output: &mut impl BufRead) -> io::Result<FileDiff> {
    let parents = facts.bytes().take_while(|byte| *byte == b':').count();
    let fields: Vec<&str> = facts[parents..].split(' ').collect();
    let Some([mode, old @ .., new, status]) = fields.get(parents..) else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let mut path = || {
        let mut path = Vec::new();
        output.read_until(0, &mut path)?;
        path.pop();
        io::Result::Ok(RepoPath::new(path))
    };
    let from = (parents == 1 && status.starts_with('R')).then(&mut path).transpose()?;
    Ok(FileDiff {
        path: path()?,
        from,
        blob: (*mode != SUBMODULE && new.bytes().any(|digit| digit != b'0')).then(|| new.to_string()),
        added: Vec::new(),
        removed: 0,
        is_binary: false,
        ids: (old.join(","), new.to_string()),
        is_retyped: *status == "T",
    })
}

/// How far one commit's patches have been read.
#[derive(Default)]
struct Patch {
    /// The file at hand, and the first that no patch has been read for.
    file: Option<usize>,
    next: usize,
    /// Inside a hunk: how many parents there are, and the next line of the result.
    hunk: Option<(usize, usize)>,
}

impl Patch {
    fn read(&mut self, line: &[u8], files: &mut [FileDiff]) {
        if line.starts_with(b"diff --") {
            (self.file, self.hunk) = (None, None);
        } else if let Some(ids) = line.strip_prefix(b"index ") {
            let ids = ids.to_str_lossy();
            let (old, new) = ids.split(' ').next().and_then(|ids| ids.split_once("..")).unwrap_or_default();
            let is_it = |file: &FileDiff| match (file.ids.0 == old, file.ids.1 == new) {
                (true, true) => true,
                (has_old, has_new) => file.is_retyped && (has_old || has_new),
            };
            self.file = (self.next..files.len()).find(|at| is_it(&files[*at]));
            self.next = self.file.map_or(self.next, |at| at + usize::from(files[at].ids.1 == new));
        } else if line.starts_with(b"@@") {
            let header = line.to_str_lossy();
            let first = header.split_once(" +").and_then(|(_, rest)| rest.split([',', ' ']).next()?.parse().ok());
            let parents = line.iter().take_while(|byte| **byte == b'@').count() - 1;
            self.hunk = first.map(|first: usize| (parents, first.saturating_sub(1)));
        } else if let Some(file) = self.file.map(|at| &mut files[at]) {
            let Some((parents, number)) = &mut self.hunk else {
                file.is_binary |= line.starts_with(b"Binary files ");
                return;
            };
            // `diff.suppressBlankEmpty` leaves an unchanged blank line without its signs.
            match line.get(..*parents).unwrap_or(b" ") {
                [b'\\', ..] => {}
                signs if signs.contains(&b'-') => file.removed += u32::from(!signs.contains(&b' ')),
                signs => {
                    file.added.extend((file.blob.is_some() && !signs.contains(&b' ')).then_some(*number));
                    *number += 1;
                }
            }
        }
    }
}
