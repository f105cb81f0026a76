//! Reads transcripts and what lies beside them. Nothing here writes.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use tokio::runtime::Handle;

use crate::agents::Files;
use crate::workspace::open_regular;

/// The most that is read of a transcript that is one document, and cannot be streamed.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;
const TAIL_BYTES: u64 = 64 << 10;

pub struct Disk(Handle);

impl Disk {
    pub fn new(runtime: Handle) -> Self {
        Self(runtime)
    }
}

/// A file as UTF-8 with no BOM. Bytes that are not valid stay as they are.
pub fn text(path: &Path) -> io::Result<BufReader<impl Read + use<>>> {
    // Opening a pipe would wait for its writer.
    let file =
        if path.metadata()?.is_file() { File::open(path)? } else { Err(io::Error::other("it is not a regular file"))? };
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    Ok(BufReader::with_capacity(64 << 10, decoder))
}

impl Files for Disk {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let length = path.metadata().ok()?.len();
        (length <= MAX_DOCUMENT_BYTES).then(|| text(path).ok()?.read_to_end(&mut bytes).ok())??;
        Some(bytes)
    }

    fn tail(&self, path: &Path) -> Option<Vec<u8>> {
        let file = open_regular(path)?;
        let length = file.metadata().ok()?.len();
        let mut bytes = vec![0; length.min(TAIL_BYTES) as usize];
        std::os::unix::fs::FileExt::read_exact_at(&file, &mut bytes, length.saturating_sub(TAIL_BYTES)).ok()?;
        Some(bytes)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths =
            Vec::from_iter(std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        paths.sort();
        paths
    }

    fn query(&self, database: &Path, sql: &'static str, parameters: &[&str]) -> Option<Vec<String>> {
        let answer = self.0.block_on(async {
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
