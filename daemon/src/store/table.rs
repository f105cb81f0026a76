//! Where each object lies in one pack: in memory while the pack grows, in a sorted file once it is full.
//!
//! The file is `(key [16], offset u32)*` and a CRC. It is derived: a missing or damaged one is made again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{At, Result, replace_atomically};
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
    Growing(Arc<BTreeMap<Key, u32>>),
    Sealed { path: PathBuf, file: File, rows: usize, first_keys: Vec<Key>, sieve: Sieve },
}

/// Knows of most keys that they are not in a table, which spares a look-up one read for each pack. It is a Bloom
/// filter that needs no hashing, since keys are hashes.
pub struct Sieve(Vec<u64>);

impl Sieve {
    /// About one absent key in seventy gets through.
    const KEYS_A_WORD: usize = 6;

    fn place(&self, key: &Key) -> (usize, u64) {
        let start = u64::from(u32::from_be_bytes([key[0], key[1], key[2], key[3]]));
        (((start * self.0.len() as u64) >> 32) as usize, key[12..].iter().fold(0, |bits, byte| bits | 1 << (byte & 63)))
    }

    fn add(&mut self, key: &Key) {
        let (word, bits) = self.place(key);
        self.0[word] |= bits;
    }

    fn may_have(&self, key: &Key) -> bool {
        let (word, bits) = self.place(key);
        self.0[word] & bits == bits
    }
}

fn parse_row(row: &[u8; ROW]) -> (Key, u32) {
    let [key @ .., a, b, c, d] = *row;
    (key, u32::from_le_bytes([a, b, c, d]))
}

impl Table {
    /// Reads and writes a block at a time: a buffer for a whole table would stay with the thread's allocator.
    pub fn load(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let length = (file.metadata().ok()?.len() as usize).checked_sub(4).filter(|length| length % ROW == 0)?;
        let (mut reader, mut crc) = (BufReader::with_capacity(64 << 10, &file), crc32fast::Hasher::new());
        let (rows, mut block, mut stored) = (length / ROW, [[0; ROW]; BLOCK], [0; 4]);
        let mut first_keys = Vec::with_capacity(rows.div_ceil(BLOCK));
        let mut sieve = Sieve(vec![0; 1 + rows / Sieve::KEYS_A_WORD]);
        for start in (0..rows).step_by(BLOCK) {
            let bytes = block[..BLOCK.min(rows - start)].as_flattened_mut();
            reader.read_exact(bytes).ok()?;
            crc.update(bytes);
            bytes.as_chunks().0.iter().for_each(|row| sieve.add(&parse_row(row).0));
            first_keys.push(parse_row(&block[0]).0);
        }
        reader.read_exact(&mut stored).ok()?;
        (crc.finalize().to_le_bytes() == stored).then(|| Self::Sealed {
            path: path.to_owned(),
            file,
            rows,
            first_keys,
            sieve,
        })
    }

    pub fn save(offsets: &BTreeMap<Key, u32>, path: &Path) -> Result<()> {
        replace_atomically(path, |file| {
            let (mut writer, mut crc) = (BufWriter::with_capacity(64 << 10, file), crc32fast::Hasher::new());
            for (key, offset) in offsets {
                for bytes in [&key[..], &offset.to_le_bytes()] {
                    crc.update(bytes);
                    writer.write_all(bytes)?;
                }
            }
            writer.write_all(&crc.finalize().to_le_bytes()).and_then(|()| writer.flush())
        })
    }

    pub fn get(&self, key: Key) -> Result<Option<u32>> {
        match self {
            Self::Growing(offsets) => Ok(offsets.get(&key).copied()),
            Self::Sealed { sieve, .. } if !sieve.may_have(&key) => Ok(None),
            Self::Sealed { .. } => Ok(self.range(key, key, 1)?.pop()),
        }
    }

    /// The offsets of up to `limit` objects whose keys lie in `lowest..=highest`.
    pub fn range(&self, lowest: Key, highest: Key, limit: usize) -> Result<Vec<u32>> {
        match self {
            Self::Growing(offsets) => Ok(offsets.range(lowest..=highest).take(limit).map(|(_, at)| *at).collect()),
            Self::Sealed { path, file, rows, first_keys, .. } => {
                let first = first_keys.partition_point(|key| *key <= lowest).saturating_sub(1);
                let last = first_keys.partition_point(|key| *key <= highest).min(first + limit / BLOCK + 2);
                let mut bytes = vec![0; ((last * BLOCK).min(*rows).saturating_sub(first * BLOCK)) * ROW];
                file.read_exact_at(&mut bytes, (first * BLOCK * ROW) as u64).at(path)?;
                let rows = bytes.as_chunks::<ROW>().0;
                let found = rows[rows.partition_point(|row| parse_row(row).0 < lowest)..].iter().map(parse_row);
                Ok(found.take_while(|(key, _)| *key <= highest).take(limit).map(|row| row.1).collect())
            }
        }
    }
}
