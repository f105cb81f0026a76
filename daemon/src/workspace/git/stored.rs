//! Files that other programs keep under refs of their own, read from git's objects with no checkout.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{command, output_lines};

/// Git knows the empty tree without storing it. One for each of its hash functions.
const EMPTY_TREES: [&str; 2] =
    ["4b825dc642cb6eb9a060e54bf8d69288fbee4904", "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"];

pub struct StoredFile {
    /// The whole name of the ref.
    pub reference: String,
    pub path: String,
    /// Git's id for its content.
    pub blob: String,
}

/// What git writes for this input. What it has written before a failure is true all the same.
pub(super) fn fed(mut git: Command, input: &[u8]) -> Vec<u8> {
    let output = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().and_then(|mut child| {
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // Writing fails only if git has ended.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })
    });
    output.inspect_err(|error| tracing::warn!(%error, "git cannot be run")).map(|all| all.stdout).unwrap_or_default()
}

pub(super) fn one_a_line<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    words.into_iter().flat_map(|word| [word, "\n"]).collect::<String>().into_bytes()
}

/// The files of the refs that match, in the order of the refs' names. Two processes list any number of refs.
pub fn files_under(root: &Path, patterns: &[&str]) -> Vec<StoredFile> {
    let refs = output_lines(root, &[&["for-each-ref", "--format=%(tree) %(refname)"], patterns].concat());
    let (mut names, mut pairs) = (HashMap::default(), String::new());
    for (tree, name) in refs.iter().filter_map(|line| line.split_once(' ')) {
        if let Some(empty) = EMPTY_TREES.iter().find(|empty| empty.len() == tree.len() && !names.contains_key(tree)) {
            names.insert(tree, name);
            pairs += &format!("{empty} {tree}\n");
        }
    }
    if pairs.is_empty() {
        return Vec::new();
    }
    let listing = fed(command(root, &["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev"]), pairs.as_bytes());
    let (mut files, mut reference) = (Vec::new(), "");
    let mut fields = listing.split(|byte| *byte == 0).map(|field| field.to_str_lossy());
    while let Some((facts, path)) = fields.next().zip(fields.next()) {
        // Each pair of trees is repeated on a line before its files.
        let (heading, facts) = facts.rsplit_once('\n').unwrap_or(("", &facts));
        reference = heading.rsplit_once(' ').and_then(|(_, tree)| names.get(tree).copied()).unwrap_or(reference);
        let file = |blob: &str| StoredFile { reference: reference.into(), path: path.into_owned(), blob: blob.into() };
        files.extend(facts.split(' ').nth(3).map(file));
    }
    files
}

/// The sizes of those of these objects that are here. A partial clone lacks some.
pub fn sizes<'a>(root: &Path, ids: impl IntoIterator<Item = &'a str>) -> HashMap<String, u64> {
    let git = command(root, &["cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)"]);
    let size = |line: &str| line.split_once(' ').and_then(|(id, size)| Some((id.to_owned(), size.parse().ok()?)));
    fed(git, &one_a_line(ids)).to_str_lossy().lines().filter_map(size).collect()
}

/// A git command's output, of any length. The command starts at the first read, and ends when this is dropped.
pub struct Stream {
    root: PathBuf,
    arguments: Vec<String>,
    process: Option<Child>,
}

impl Stream {
    pub(super) fn new(root: &Path, arguments: &[&str]) -> Self {
        Self {
            root: root.to_owned(),
            arguments: arguments.iter().map(|word| word.to_string()).collect(),
            process: None,
        }
    }

    pub fn blob(root: &Path, id: &str) -> Self {
        Self::new(root, &["cat-file", "blob", id])
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let child = match &mut self.process {
            Some(child) => child,
            none => none.insert(command(&self.root, &[]).args(&self.arguments).stdout(Stdio::piped()).spawn()?),
        };
        match child.stdout.as_mut().map_or(Ok(0), |output| output.read(buffer))? {
            0 if !buffer.is_empty() && !child.wait()?.success() => Err(io::Error::other("git cannot read it")),
            count => Ok(count),
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(mut child) = self.process.take() {
            drop(child.stdout.take());
            if let Err(error) = child.wait() {
                tracing::warn!(%error, "a git process was lost");
            }
        }
    }
}
