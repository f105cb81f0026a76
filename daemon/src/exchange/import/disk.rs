//! Reads transcripts and what lies beside them, in files or in git's objects. Nothing here writes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashMap;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use tokio::runtime::Handle;

use crate::agents::Files;
use crate::model::{Time, short_hash};
use crate::workspace::{Stamp, git, read_end};

/// The most that is read of a transcript that is one document, and cannot be streamed.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;
const TAIL_BYTES: u64 = 64 << 10;
/// How much of the rows that were converted to know their files is kept until they are imported.
const KEPT_BYTES: usize = 32 << 20;

pub struct Disk {
    runtime: Handle,
    /// These are read as if they were files of those names.
    pub in_git: HashMap<PathBuf, InGit>,
    room: AtomicUsize,
}

/// A transcript in a repository's objects.
pub struct InGit {
    pub root: PathBuf,
    /// Git's ids for its parts. A line feed belongs between each two.
    pub parts: Vec<String>,
    pub bytes: u64,
    pub written: Time,
}

impl InGit {
    pub fn stamp(&self) -> Stamp {
        Stamp(short_hash(&Vec::from_iter(self.parts.iter().map(|part| part.as_bytes()))))
    }

    fn open(&self) -> Box<dyn Read> {
        let parts = self.parts.iter().map(|part| Box::new(git::Stream::blob(&self.root, part)) as Box<dyn Read>);
        parts.reduce(|start, part| Box::new(start.chain(&b"\n"[..]).chain(part))).unwrap_or(Box::new(io::empty()))
    }

    /// The last bytes of its first `length`. Git cannot seek, so all before them is read too.
    pub fn end_of(&self, length: u64) -> Option<Vec<u8>> {
        let (mut start, mut end) = (self.open().take(length), Vec::new());
        io::copy(&mut (&mut start).take(length.saturating_sub(TAIL_BYTES)), &mut io::sink()).ok()?;
        start.read_to_end(&mut end).ok().map(|_| end)
    }
}

impl Disk {
    pub fn new(runtime: Handle) -> Self {
        Self { runtime, in_git: HashMap::default(), room: AtomicUsize::new(KEPT_BYTES) }
    }

    /// A file's length, when it was written, and what changes when it does.
    pub fn facts(&self, path: &Path) -> io::Result<(u64, Time, Stamp)> {
        if let Some(file) = self.in_git.get(path) {
            return Ok((file.bytes + file.parts.len() as u64 - 1, file.written, file.stamp()));
        }
        let metadata = path.metadata()?;
        Ok((
            metadata.len(),
            jiff::Timestamp::try_from(metadata.modified()?).unwrap_or_default().into(),
            Stamp::at(path),
        ))
    }

    /// A file as UTF-8 with no BOM. Bytes that are not valid stay as they are.
    pub fn text(&self, path: &Path) -> io::Result<impl BufRead + use<>> {
        let file = match self.in_git.get(path) {
            Some(file) => file.open(),
            None if path.metadata()?.is_file() => Box::new(File::open(path)?),
            // Opening a pipe would wait for its writer.
            None => return Err(io::Error::other("it is not a regular file")),
        };
        let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Ok(BufReader::with_capacity(64 << 10, decoder))
    }

    /// Whether so many more bytes of converted rows may be kept. If so, they count from now on.
    pub fn has_room(&self, bytes: usize) -> bool {
        self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(bytes)).is_ok()
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        (self.facts(path).ok()?.0 <= MAX_DOCUMENT_BYTES)
            .then(|| self.text(path).ok()?.read_to_end(&mut bytes).ok())??;
        Some(bytes)
    }

    fn tail(&self, path: &Path) -> Option<Vec<u8>> {
        self.in_git.get(path).map_or_else(|| read_end(path, TAIL_BYTES), |file| file.end_of(self.facts(path).ok()?.0))
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths =
            Vec::from_iter(std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        paths.sort();
        paths
    }

    fn query(&self, database: &Path, sql: &'static str, parameters: &[&str]) -> Option<Vec<String>> {
        let answer = self.runtime.block_on(async {
            let options = SqliteConnectOptions::new().filename(database).read_only(true).disable_statement_logging();
            let mut db = options.connect().await?;
            let query = parameters.iter().fold(sqlx::query_scalar(sql), |query, parameter| query.bind(*parameter));
            let rows = query.fetch_all(&mut db).await;
            db.close().await.and(rows)
        });
        // It may be any program's database.
        answer.inspect_err(|error| tracing::debug!(%error, database = %database.display(), "a query failed")).ok()
    }
}
