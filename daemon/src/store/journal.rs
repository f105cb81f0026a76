//! What has been acknowledged and is not yet in the packs: `(length u32, crc u32, number u64, entry)*`.
//!
//! It is never synced. It only has to outlive the process, and is emptied within moments.

use std::fs::{File, OpenOptions};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{At, Result};

pub struct Journal {
    path: PathBuf,
    file: File,
    end: u64,
    last: u64,
}

impl Journal {
    /// Opens the journal and returns its entries after number `applied`. A torn last entry was never acknowledged.
    pub fn open<T: DeserializeOwned>(path: &Path, applied: u64) -> Result<(Self, Vec<(u64, T)>)> {
        let mut file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).at(path)?;
        let (mut rest, mut entries) = (&bytes[..], Vec::new());
        while let Some((number, entry, after)) = next_entry(rest) {
            if number > applied {
                entries.push((number, postcard::from_bytes(entry)?));
            }
            rest = after;
        }
        let last = entries.last().map_or(applied, |(number, _)| *number);
        let mut journal = Self { path: path.to_owned(), file, end: (bytes.len() - rest.len()) as u64, last };
        if !bytes.is_empty() {
            journal.release(applied)?;
        }
        Ok((journal, entries))
    }

    pub fn append(&mut self, entry: &impl Serialize) -> Result<u64> {
        let number = self.last + 1;
        let mut bytes = postcard::to_extend(entry, [[0; 8], number.to_le_bytes()].concat())?;
        let frame = [(bytes.len() as u32 - 8).to_le_bytes(), crc32fast::hash(&bytes[8..]).to_le_bytes()];
        bytes[..8].copy_from_slice(frame.as_flattened());
        self.file.write_all_at(&bytes, self.end).at(&self.path)?;
        (self.end, self.last) = (self.end + bytes.len() as u64, number);
        Ok(number)
    }

    /// Empties the journal, unless entries after number `applied` are waiting.
    pub fn release(&mut self, applied: u64) -> Result<()> {
        if applied == self.last {
            self.file.set_len(0).at(&self.path)?;
            self.end = 0;
        }
        Ok(())
    }
}

fn next_entry(bytes: &[u8]) -> Option<(u64, &[u8], &[u8])> {
    let (length, bytes) = bytes.split_first_chunk()?;
    let (crc, bytes) = bytes.split_first_chunk()?;
    let (body, rest) = bytes.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    let (number, entry) = body.split_first_chunk()?;
    (crc32fast::hash(body).to_le_bytes() == *crc).then_some((u64::from_le_bytes(*number), entry, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_entries_after_the_applied_one_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let (mut journal, _) = Journal::open::<String>(&path, 10).unwrap();
        assert_eq!(["a", "b", "torn"].map(|entry| journal.append(&entry).unwrap()), [11, 12, 13]);
        journal.release(11).unwrap();
        journal.file.set_len(journal.end - 1).unwrap();

        let (mut journal, entries) = Journal::open::<String>(&path, 11).unwrap();
        assert_eq!(entries, [(12, "b".to_owned())]);
        journal.release(12).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"");
    }
}
