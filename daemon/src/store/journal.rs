//! What has been acknowledged and is not yet in the packs: `(length u32, crc u32, number u64, entry)*`.
//!
//! It is never synced. It only has to outlive the process, and is emptied within moments.

use std::cmp::Reverse;
use std::fs::{File, OpenOptions};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{At, Result};

/// While the recorder never quite catches up, entries go to one of these so that the other can be emptied.
const NAMES: [&str; 2] = ["journal", "journal.2"];
const BYTES_BEFORE_SWITCHING: u64 = 4 << 20;

pub struct Journal {
    /// The first takes new entries.
    halves: [Half; 2],
    last: u64,
}

struct Half {
    path: PathBuf,
    file: File,
    end: u64,
    last: u64,
}

impl Journal {
    pub fn is_empty(project: &Path) -> bool {
        !NAMES.iter().any(|name| project.join(name).metadata().is_ok_and(|file| file.len() > 0))
    }

    /// Opens a project's journal and returns its entries after number `applied`.
    pub fn open<T: DeserializeOwned>(project: &Path, applied: u64) -> Result<(Self, Vec<(u64, T)>)> {
        let mut entries = Vec::new();
        let [first, second] = NAMES.map(|name| Half::open(project.join(name), applied, &mut entries));
        let mut halves = [first?, second?];
        halves.sort_by_key(|half| Reverse(half.last));
        entries.sort_by_key(|(number, _)| *number);
        let mut journal = Self { halves, last: entries.last().map_or(applied, |(number, _)| *number) };
        journal.release(applied)?;
        Ok((journal, entries))
    }

    pub fn append(&mut self, entry: &impl Serialize) -> Result<u64> {
        if self.halves[0].end >= BYTES_BEFORE_SWITCHING && self.halves[1].end == 0 {
            self.halves.reverse();
        }
        let (half, number) = (&mut self.halves[0], self.last + 1);
        let mut bytes = postcard::to_extend(entry, [[0; 8], number.to_le_bytes()].concat())?;
        let frame = [(bytes.len() as u32 - 8).to_le_bytes(), crc32fast::hash(&bytes[8..]).to_le_bytes()];
        bytes[..8].copy_from_slice(frame.as_flattened());
        half.file.write_all_at(&bytes, half.end).at(&half.path)?;
        (half.end, half.last, self.last) = (half.end + bytes.len() as u64, number, number);
        Ok(number)
    }

    /// Empties each half that has no entry after number `applied`.
    pub fn release(&mut self, applied: u64) -> Result<()> {
        for half in self.halves.iter_mut().filter(|half| half.end > 0 && half.last <= applied) {
            half.file.set_len(0).at(&half.path)?;
            half.end = 0;
        }
        Ok(())
    }
}

impl Half {
    /// A torn last entry was never acknowledged.
    fn open<T: DeserializeOwned>(path: PathBuf, applied: u64, entries: &mut Vec<(u64, T)>) -> Result<Self> {
        let mut file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path).at(&path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).at(&path)?;
        let (mut rest, mut last) = (&bytes[..], 0);
        while let Some((number, entry, after)) = next_entry(rest) {
            if number > applied {
                entries.push((number, postcard::from_bytes(entry)?));
            }
            (rest, last) = (after, number);
        }
        let end = (bytes.len() - rest.len()) as u64;
        if !rest.is_empty() {
            file.set_len(end).at(&path)?;
        }
        Ok(Self { path, file, end, last })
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

    fn size(project: &Path) -> u64 {
        NAMES.iter().map(|name| project.join(name).metadata().unwrap().len()).sum()
    }

    #[test]
    fn whole_entries_after_the_applied_one_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let (mut journal, _) = Journal::open::<String>(folder.path(), 10).unwrap();
        assert_eq!(["a", "b", "torn"].map(|entry| journal.append(&entry).unwrap()), [11, 12, 13]);
        journal.release(11).unwrap();
        journal.halves[0].file.set_len(journal.halves[0].end - 1).unwrap();

        let (mut journal, entries) = Journal::open::<String>(folder.path(), 11).unwrap();
        assert_eq!(entries, [(12, "b".to_owned())]);
        journal.release(12).unwrap();
        assert_eq!(size(folder.path()), 0);
    }

    #[test]
    fn it_stays_small_and_in_order_while_the_recorder_is_always_behind() {
        let (folder, entry) = (tempfile::tempdir().unwrap(), "x".repeat(1 << 20));
        for applied in 0..20 {
            let (mut journal, waiting) = Journal::open::<String>(folder.path(), applied).unwrap();
            let numbers = Vec::from_iter(waiting.iter().map(|(number, _)| *number));
            assert_eq!(numbers, if applied == 0 { vec![] } else { vec![applied + 1, applied + 2] });
            while journal.append(&entry).unwrap() < applied + 3 {}
            journal.release(applied + 1).unwrap();
            assert!(size(folder.path()) < 2 * BYTES_BEFORE_SWITCHING && !Journal::is_empty(folder.path()));
        }
    }
}
