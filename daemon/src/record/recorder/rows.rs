//! Reads the rows of a transcript a chunk at a time, and stores a chunk.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;

use serde::de::IgnoredAny;

pub use super::digest::Digest;
use super::shorten;
use crate::agents::Agent;
use crate::model::{Transcript, TranscriptId, short_hash};
use crate::store::{Objects, Result};

const TAIL_BYTES: usize = 512;
const CHUNK_BYTES: usize = 256 << 10;
/// A longer row is passed over.
pub const MAX_ROW_BYTES: u64 = 128 << 20;
/// Smaller chunks are compressed against the one before, whose keys and ids they share.
const SMALL_CHUNK: usize = 64 << 10;

#[derive(Default)]
pub struct Rows {
    /// Whole rows.
    pub bytes: Vec<u8>,
    /// How much of the file is done with.
    pub length: u64,
    /// A row after these was passed over.
    pub ends_too_long: bool,
    /// The file ends in the middle of a row after these, which `length` does not count.
    pub ends_cut: bool,
}

pub fn next(reader: &mut impl BufRead) -> io::Result<Rows> {
    let mut rows = Rows::default();
    while rows.bytes.len() < CHUNK_BYTES && !rows.bytes.ends_with(b"}") {
        let start = rows.bytes.len();
        let read = reader.take(MAX_ROW_BYTES).read_until(b'\n', &mut rows.bytes)? as u64;
        let row = &rows.bytes[start..];
        // The last row may lack its line feed for good.
        if row.ends_with(b"\n") || row.ends_with(b"}") && serde_json::from_slice::<IgnoredAny>(row).is_ok() {
            rows.length += read;
            continue;
        }
        rows.ends_too_long = read == MAX_ROW_BYTES;
        rows.ends_cut = !rows.ends_too_long && !row.trim_ascii().is_empty();
        rows.bytes.truncate(start);
        if rows.ends_too_long {
            rows.length += read + reader.skip_until(b'\n')? as u64;
        }
        break;
    }
    Ok(rows)
}

/// A hash of the bytes just before `offset`, which shows whether the file is still the one that was read.
pub fn tail_hash(file: &File, offset: u64) -> Option<u64> {
    let mut bytes = vec![0; offset.min(TAIL_BYTES as u64) as usize];
    let start = offset - bytes.len() as u64;
    file.read_exact_at(&mut bytes, start).ok()?;
    Some(hash_of_end(&bytes))
}

/// The same for the end of a file that holds these bytes.
pub fn hash_of_end(bytes: &[u8]) -> u64 {
    short_hash(&[&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]])
}

/// Stores rows that are masked already.
pub fn transcript(
    objects: &Objects,
    agent: &dyn Agent,
    masked: Cow<[u8]>,
    digest: Digest,
    prev: Option<TranscriptId>,
) -> Result<Transcript> {
    let earlier = prev.map(|prev| objects.get(prev)).transpose()?;
    let base = earlier.as_ref().filter(|_| masked.len() < SMALL_CHUNK).map(|earlier| earlier.rows);
    let rows = objects.put_blob(shorten::results(agent, masked), base)?;
    let (calls, responses, setting) = digest.finish(agent, earlier.map(|earlier| earlier.setting).unwrap_or_default());
    Ok(Transcript { prev, rows, calls, responses, setting })
}
