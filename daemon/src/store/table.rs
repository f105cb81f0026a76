//! Where each object lies in one pack: in memory while the pack grows, in a sorted file once it is full.
//!
//! The file is `(key [16], offset u32)*` and a CRC. It is derived: a missing or damaged one is made again.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{At, Result, write_atomically};
use crate::model::Hash;

/// The first half of an id.
pub type Key = [u8; 16];

pub fn key(id: Hash) -> Key {
    std::array::from_fn(|i| id.0[i])
}

const ROW: usize = 20;
/// Rows for each key kept in memory. A look-up reads one block.
const BLOCK: usize = 64;

pub enum Table {
    Growing(BTreeMap<Key, u32>),
    Sealed { path: PathBuf, file: File, rows: usize, first_keys: Vec<Key> },
}

fn parse_row(row: &[u8; ROW]) -> (Key, u32) {
    (std::array::from_fn(|i| row[i]), u32::from_le_bytes(std::array::from_fn(|i| row[16 + i])))
}

impl Table {
    pub fn load(path: &Path) -> Option<Self> {
        let bytes = std::fs::read(path).ok()?;
        let (body, crc) = bytes.split_last_chunk::<4>()?;
        let (rows, rest) = body.as_chunks::<ROW>();
        (rest.is_empty() && crc32fast::hash(body).to_le_bytes() == *crc).then_some(())?;
        let first_keys = rows.iter().step_by(BLOCK).map(|row| parse_row(row).0).collect();
        Some(Self::Sealed { path: path.to_owned(), file: File::open(path).ok()?, rows: rows.len(), first_keys })
    }

    pub fn save(offsets: &BTreeMap<Key, u32>, path: &Path) -> Result<()> {
        let mut bytes: Vec<u8> =
            offsets.iter().flat_map(|(key, offset)| key.iter().copied().chain(offset.to_le_bytes())).collect();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        write_atomically(path, &bytes)
    }

    /// The offsets of up to `limit` objects whose keys lie in `lowest..=highest`.
    pub fn range(&self, lowest: Key, highest: Key, limit: usize) -> Result<Vec<u32>> {
        match self {
            Self::Growing(offsets) => Ok(offsets.range(lowest..=highest).take(limit).map(|(_, at)| *at).collect()),
            Self::Sealed { path, file, rows, first_keys } => {
                let first = first_keys.partition_point(|key| *key <= lowest).saturating_sub(1);
                let last = first_keys.partition_point(|key| *key <= highest).min(first + limit / BLOCK + 2);
                let mut bytes = vec![0; ((last * BLOCK).min(*rows).saturating_sub(first * BLOCK)) * ROW];
                file.read_exact_at(&mut bytes, (first * BLOCK * ROW) as u64).at(path)?;
                let found = bytes.as_chunks::<ROW>().0.iter().map(parse_row);
                Ok(found.filter(|(key, _)| (lowest..=highest).contains(key)).take(limit).map(|row| row.1).collect())
            }
        }
    }
}
