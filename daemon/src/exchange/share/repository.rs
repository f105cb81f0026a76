//! The bare repository that records pass through. With it, the user's own gets no ref and no object of regent's.
//!
//! A clone's commit holds one flat tree: `NAME.record` for each session, and an empty `NAME.retracted` in place of one.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Stdio;

use regent_protocol::FailureKind::{Refused, Storage};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Answer;
use super::record::{MAX_BYTES, Record, too_large};
use crate::record::Checkout;
use crate::store::{At, write_atomically};
use crate::workspace::git::{self, Reader};

pub const RECORD: &str = ".record";
pub const RETRACTED: &str = ".retracted";
/// The most that one clone's commit may hold.
const MAX_FILES: usize = 50_000;
const MAX_TOTAL_BYTES: u64 = 1 << 30;
const MAX_TREE_BYTES: u64 = 64 * MAX_FILES as u64;
const DRAFT: &str = "refs/draft";

pub struct Exchange {
    pub folder: PathBuf,
    reader: Reader,
}

/// One file of a commit.
#[derive(Clone)]
pub struct Entry {
    pub id: String,
    pub size: u64,
}

pub enum Content {
    Stored(Entry),
    New(String),
}

impl Exchange {
    /// The caller holds `upkeep`.
    pub fn open(checkout: &Checkout) -> Answer<Self> {
        let folder = checkout.project.exchange();
        let exchange = Self { reader: Reader::bare(&folder), folder };
        if !exchange.folder.join("objects").exists() {
            let format = git::command(&checkout.root, &["rev-parse", "--show-object-format"]).output();
            let format = format.ok().filter(|output| output.status.success()).ok_or_else(|| {
                let cause = format!("git finds no repository in {}", checkout.root.display());
                Refused.because(cause, "records travel through a git remote; without one, use `rgt bundle`")
            })?;
            let format = format!("--object-format={}", String::from_utf8_lossy(&format.stdout).trim());
            std::fs::create_dir_all(&exchange.folder).at(&exchange.folder)?;
            exchange.git(&["init", "--quiet", "--bare", "--template=", &format], None)?;
        }
        Ok(exchange)
    }

    fn git(&self, arguments: &[&str], input: Option<std::fs::File>) -> Answer<String> {
        let mut git =
            git::command(&self.folder, &[&["--git-dir=.", "-c", "core.hooksPath=/dev/null"], arguments].concat());
        let output =
            git.stdin(input.map_or(Stdio::null(), Stdio::from)).stderr(Stdio::piped()).output().at(&self.folder)?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let cause = format!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
        Err(Storage.because(cause, format!("delete {}, which is made again", self.folder.display())))
    }

    /// What each clone's ref on a remote held when it was last fetched.
    pub fn tips(&self, key: &str) -> Answer<BTreeMap<String, String>> {
        let format = "--format=%(refname:lstrip=3) %(objectname)";
        let refs = self.git(&["for-each-ref", format, &format!("refs/remotes/{key}/")], None)?;
        Ok(refs
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(source, id)| (source.into(), id.into()))
            .collect())
    }

    /// A commit's files by name. The error is a reason to skip it.
    pub fn files(&self, commit: &str) -> Result<BTreeMap<String, Entry>, String> {
        let (tree, unreadable) = (format!("{commit}^{{tree}}"), |_| "it holds no records".to_owned());
        let too_much = || format!("it has more than {MAX_FILES} records, or more than {} GB", MAX_TOTAL_BYTES >> 30);
        let size = self.git(&["cat-file", "-s", &tree], None).map_err(unreadable)?;
        size.trim().parse().ok().filter(|size: &u64| *size <= 2 * MAX_TREE_BYTES).ok_or_else(too_much)?;
        let file = |line: &str| {
            let (facts, name) = line.split_once('\t')?;
            let [_, "blob", id, size] = facts.split_ascii_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some((name.to_owned(), Entry { id: id.into(), size: size.parse().ok()? }))
        };
        let listing = self.git(&["ls-tree", "-l", "-z", &tree], None).map_err(unreadable)?;
        let files = BTreeMap::from_iter(listing.split('\0').filter_map(file));
        let total: u64 = files.values().map(|entry| entry.size).filter(|size| *size <= MAX_BYTES).sum();
        if files.len() > MAX_FILES || total > MAX_TOTAL_BYTES { Err(too_much()) } else { Ok(files) }
    }

    /// The error is a reason to skip it. One that is too large is never decompressed.
    pub fn record(&mut self, name: &str, entry: &Entry) -> Result<Record, String> {
        if entry.size > MAX_BYTES {
            return Err(too_large());
        }
        let record = Record::decode(&self.reader.object(&entry.id).ok_or("git cannot read it")?)?;
        if record.name() == name { Ok(record) } else { Err("it holds another session's record".into()) }
    }

    pub fn commit(&self, parent: Option<&str>, author: [&str; 2], files: &BTreeMap<String, Content>) -> Answer<String> {
        let [name, email] = author.map(|text| text.replace(['<', '>', '\n'], ""));
        let write = || {
            let mut script = std::io::BufWriter::new(tempfile::tempfile_in(&self.folder)?);
            let now = jiff::Timestamp::now().as_second();
            write!(script, "commit {DRAFT}\ncommitter {name} <{email}> {now} +0000\ndata <<.\nShare records\n.\n")?;
            parent.map_or(Ok(()), |parent| writeln!(script, "from {parent}\ndeleteall"))?;
            for (name, content) in files {
                match content {
                    Content::Stored(entry) => writeln!(script, "M 100644 {} {name}", entry.id)?,
                    Content::New(text) => writeln!(script, "M 100644 inline {name}\ndata {}\n{text}", text.len())?,
                }
            }
            let mut script = script.into_inner()?;
            script.rewind().map(|()| script)
        };
        self.git(&["fast-import", "--quiet", "--force"], Some(write().at(&self.folder)?))?;
        Ok(self.git(&["rev-parse", DRAFT], None)?.trim().to_owned())
    }

    /// Removes the records that no ref reaches any more.
    pub fn prune(&self) -> Answer<()> {
        self.git(&["reflog", "expire", "--expire=now", "--all"], None)?;
        self.git(&["gc", "--quiet", "--prune=now"], None).map(drop)
    }

    /// A note saves work. One that is missing or unreadable only costs that.
    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.folder.join(name)).ok()?).ok()
    }

    pub fn keep_note(&self, name: &str, note: &impl Serialize) -> Answer<()> {
        Ok(write_atomically(&self.folder.join(name), &serde_json::to_vec(note).expect("notes are strings"))?)
    }
}

/// Whether this can be a record's name, or a clone's.
pub fn is_plain(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
