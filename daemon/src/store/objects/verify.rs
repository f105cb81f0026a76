//! Reads every byte of the packs, and says what does not hold.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::Objects;
use crate::model::{Hash, Kind, Tombstone, Update};
use crate::store::pack::{FIRST_RECORD, Pack};
use crate::store::table::{Key, key};
use crate::store::{Error, Result};

/// How many of the newest packs a quick look covers.
const GLANCED: usize = 8;

/// What the packs were found to hold.
#[derive(Default)]
pub struct Verified {
    pub packs: u64,
    pub records: u64,
    pub bytes: u64,
    /// One sentence for each flaw.
    pub flaws: Vec<String>,
    sound: HashMap<Key, Kind>,
}

impl Verified {
    /// What stands under this id, if it is sound.
    pub fn kind(&self, id: Hash) -> Option<Kind> {
        self.sound.get(&key(id)).copied()
    }

    pub fn tombstones(&self) -> u64 {
        self.sound.values().filter(|kind| **kind == Kind::Tombstone).count() as u64
    }
}

impl Objects {
    /// Checks what has been written so far. `visit` is given each sound update, with what was found before it.
    pub fn verify(&self, mut visit: impl FnMut(Update, &Verified) -> Result<()>) -> Result<Verified> {
        let mut found = Verified::default();
        for (pack, end) in self.extents()? {
            let name = name(&pack);
            if !pack.has_signature()? {
                found.flaws.push(format!("{name}: its first {FIRST_RECORD} bytes are not a pack's"));
            }
            let length = pack.length()?;
            if length < end {
                found.flaws.push(format!("{name}: it ends at byte {length}, and was written up to byte {end}"));
            }
            let (offsets, gaps) = pack.survey(end.min(length))?;
            found.flaws.extend(gaps.iter().map(|gap| describe(&pack, gap)));
            for offset in offsets {
                match self.verify_record(&pack, offset, &mut found) {
                    Ok(update) => update.map_or(Ok(()), |update| visit(update, &found))?,
                    Err(error) if error.is_transient() => return Err(error),
                    Err(error) => found.flaws.push(format!("{name}, byte {offset}: {error}")),
                }
            }
            (found.packs, found.bytes) = (found.packs + 1, found.bytes + end);
        }
        Ok(found)
    }

    /// The first damage that the checksums of the newest packs show, or else that a read has met.
    pub fn damage(&self) -> Option<String> {
        let glance = || -> Result<Option<String>> {
            for (pack, end) in self.extents()?.into_iter().rev().take(GLANCED) {
                let length = pack.length()?;
                let cut = (length < end).then_some(length..end);
                if let Some(gap) = pack.survey(end.min(length))?.1.into_iter().chain(cut).next() {
                    return Ok(Some(describe(&pack, &gap)));
                }
            }
            Ok(None)
        };
        glance().unwrap_or_else(|error| Some(error.to_string())).or_else(|| self.damage.lock().clone())
    }

    /// It is logged too, since the project may be closed before anybody asks.
    pub(super) fn note_damage(&self, error: &Error) {
        if matches!(error, Error::Damaged { .. } | Error::Corrupt(_)) {
            self.damage.lock().get_or_insert_with(|| {
                tracing::error!(%error, "a store is damaged: run `rgt fsck` in its project");
                error.to_string()
            });
        }
    }

    fn verify_record(&self, pack: &Pack, offset: u64, found: &mut Verified) -> Result<Option<Update>> {
        let record = pack.record(offset)?;
        let (kind, id) = (record.header.kind, record.header.id);
        found.records += 1;
        // The cache may remember a base that the disk has lost.
        if record.base().is_some_and(|base| !found.sound.contains_key(&base)) {
            return Err(Error::Baseless(id));
        }
        let bytes = self.expand(&record)?;
        match kind {
            Kind::Tombstone => postcard::from_bytes::<Tombstone>(&bytes).map(|_| ())?,
            _ if !kind.names(id, &bytes) => return Err(Error::Corrupt(id)),
            Kind::Update => return Ok(Some(postcard::from_bytes(&bytes)?)),
            // It is likely to be the base of a record to come.
            _ => self.cache.insert(key(id), Arc::new(bytes)),
        }
        if self.header(id)?.is_none_or(|header| header.id != id) {
            return Err(Error::Unlisted(id));
        }
        found.sound.insert(key(id), kind);
        Ok(None)
    }

    /// Each pack's file, and its length now.
    pub fn packs(&self) -> Result<Vec<(std::path::PathBuf, u64)>> {
        Ok(self.extents()?.into_iter().map(|(pack, end)| (pack.path.clone(), end)).collect())
    }

    /// Each pack, and how far it counts. A full pack counts to its last byte, sound or not.
    pub(super) fn extents(&self) -> Result<Vec<(Arc<Pack>, u64)>> {
        let shelves = self.shelves.read();
        let extent = |(n, shelf): (usize, &super::Shelf)| {
            let end = if n + 1 == shelves.len() { shelf.end } else { shelf.end.max(shelf.pack.length()?) };
            Ok((shelf.pack.clone(), end))
        };
        shelves.iter().enumerate().map(extent).collect()
    }
}

fn name(pack: &Pack) -> String {
    pack.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn describe(pack: &Pack, gap: &Range<u64>) -> String {
    format!("{}: bytes {} to {} are damaged", name(pack), gap.start, gap.end - 1)
}
