//! Takes bytes out of the store: a second set of packs is written without them, and takes the place of the first.
//!
//! The packs in use are never changed. The switch is two renames of whole folders, and [`recover`] completes or
//! undoes it, so a crash at any moment leaves the old store or the new.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{Objects, Position, Shelf, pack_path, whole_record};
use crate::model::{BlobId, Hash, Id, Kind, Time, Tombstone, Update};
use crate::store::pack::{Header, Pack, Record};
use crate::store::table::{Key, key};
use crate::store::{At, Error, Result};

/// What a rewrite does with one object.
pub enum Fate {
    Keep,
    Drop,
    /// A Tombstone takes the Blob's place, and these bytes are read instead.
    Replace(Vec<u8>),
}

/// While it lives, the store notes each snapshot taken. Their entries are not yet applied, so no update names them.
pub struct Arrivals<'a>(&'a Objects);

impl Drop for Arrivals<'_> {
    fn drop(&mut self) {
        *self.0.arrivals.lock() = None;
    }
}

fn retired(folder: &Path) -> PathBuf {
    folder.with_extension("old")
}

/// Finishes a switch that got as far as its second rename, and undoes one that did not.
pub(super) fn recover(folder: &Path) -> Result<()> {
    let old = retired(folder);
    match (old.exists(), folder.exists()) {
        (false, _) => Ok(()),
        (true, true) => std::fs::remove_dir_all(&old).at(&old),
        (true, false) => std::fs::rename(&old, folder).at(folder),
    }
}

fn sync_parent(folder: &Path) -> Result<()> {
    let parent = folder.parent().unwrap_or(folder);
    std::fs::File::open(parent).and_then(|parent| parent.sync_all()).at(parent)
}

impl Objects {
    pub fn note_arrivals(&self) -> Arrivals<'_> {
        *self.arrivals.lock() = Some(Vec::new());
        Arrivals(self)
    }

    /// The one way to write from outside the recorder, which a rewrite holds still. Also returns the bytes it took.
    pub fn put_snapshot(&self, bytes: Vec<u8>, base: Option<BlobId>) -> Result<(BlobId, u64)> {
        let _whole = self.switch.read();
        let (id, stored) = self.write(Kind::Blob, bytes, base.map(|base| base.hash))?;
        self.arrivals.lock().iter_mut().for_each(|arrivals| arrivals.push((Id::new(id), base)));
        Ok((Id::new(id), stored))
    }

    /// What is read in place of this Blob, if it was erased and anything is.
    pub fn replacement(&self, id: BlobId) -> Result<Option<BlobId>> {
        let (pack, offset) = self.locate(key(id.hash))?.ok_or(Error::Missing(id.hash))?;
        if pack.header(offset)?.kind != Kind::Tombstone {
            return Ok(None);
        }
        Ok(postcard::from_bytes::<Tombstone>(&self.expand(&pack.record(offset)?)?)?.replacement)
    }

    /// The bytes that the id was made from. None if they were erased, have expired or are damaged.
    pub fn original(&self, id: BlobId) -> Result<Option<super::Bytes>> {
        match self.blob(id) {
            Err(error) if !error.is_transient() => Ok(None),
            bytes => Ok(Some(bytes?).filter(|bytes| Kind::Blob.names(id.hash, bytes))),
        }
    }

    pub fn each_update(&self, until: Position, mut visit: impl FnMut(Update) -> Result<()>) -> Result<()> {
        let mut position = Position::default();
        while position < until {
            let updates;
            (updates, position) = self.updates(position, until)?;
            updates.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Visits each object's id, kind and room on disk. Returns whether the packs are free of damaged stretches.
    pub fn each_object(&self, until: Position, mut visit: impl FnMut(Hash, Kind, u64) -> Result<()>) -> Result<bool> {
        self.each_record(until, |_, _, header| match header.kind {
            Kind::Update => Ok(()),
            kind => visit(header.id, kind, header.length() as u64),
        })
    }

    /// Leaves out records that a later one hides.
    fn each_record(&self, until: Position, mut visit: impl FnMut(&Pack, u64, Header) -> Result<()>) -> Result<bool> {
        let mut is_whole = true;
        for (n, (pack, end)) in self.extents()?.into_iter().enumerate().take(until.pack as usize + 1) {
            let (offsets, gaps) = pack.survey(if n == until.pack as usize { until.offset } else { end })?;
            is_whole &= gaps.is_empty();
            for offset in offsets {
                let header = pack.header(offset)?;
                let is_here = |(found, at): (Arc<Pack>, u64)| Arc::ptr_eq(&found, &pack) && at == offset;
                if header.kind != Kind::Tombstone || self.locate(key(header.id))?.is_some_and(is_here) {
                    visit(&pack, offset, header)?;
                }
            }
        }
        Ok(is_whole)
    }

    /// Writes a new store in `folder` from the records before `until`, in their order. What is damaged is left out.
    pub fn rewrite(
        &self,
        folder: &Path,
        until: Position,
        mut fate: impl FnMut(Kind, Hash) -> Result<Fate>,
        mut edit: impl FnMut(Update) -> Result<Option<Update>>,
    ) -> Result<Self> {
        let mut copy = Copy { old: self, new: Self::open(folder)?, stand_ins: HashMap::default() };
        let mut sealed = 0;
        self.each_record(until, |pack, offset, header| {
            // A table that is not sealed takes memory, and has no sieve.
            if std::mem::replace(&mut sealed, copy.new.end().pack) < sealed {
                copy.new.sync()?;
            }
            let record = pack.record(offset)?;
            if header.kind == Kind::Update {
                let update = edit(postcard::from_bytes(&self.expand(&record)?)?)?;
                return update.map_or(Ok(()), |update| copy.new.commit(&update));
            }
            match fate(header.kind, header.id).and_then(|fate| copy.object(&record, fate)) {
                Err(error) if !error.is_transient() => tracing::error!(%error, "a damaged object was left out"),
                result => result?,
            }
            Ok(())
        })?;
        copy.new.sync()?;
        Ok(copy.new)
    }

    /// Makes `draft` this store, with every snapshot that arrived while it was written. Returns those.
    ///
    /// Readers and snapshots wait meanwhile, for two or three syncs. Nothing else may be writing.
    pub fn adopt(&self, draft: &Self, until: Position) -> Result<Vec<BlobId>> {
        let mut arrived = Vec::new();
        let mut bring_along = || {
            let waiting = self.arrivals.lock().as_mut().map(std::mem::take).unwrap_or_default();
            for (id, base) in waiting {
                draft.write_as(id.hash, Kind::Blob, self.fetch(id.hash)?.to_vec(), base.map(|base| base.hash))?;
                arrived.push(id);
            }
            draft.sync()
        };
        bring_along()?;
        let _alone = self.switch.write();
        bring_along()?;
        let (mut position, end) = (until, self.end());
        while position < end {
            let updates;
            (updates, position) = self.updates(position, end)?;
            if !updates.is_empty() {
                return Err(std::io::Error::other("a step was recorded during the rewrite")).at(&self.folder);
            }
        }
        let moved = |(n, shelf): (usize, Shelf)| {
            Ok(Shelf { pack: Arc::new(shelf.pack.moved_to(pack_path(&self.folder, n))?), ..shelf })
        };
        let shelves = std::mem::take(&mut *draft.shelves.write());
        let shelves = shelves.into_iter().enumerate().map(moved).collect::<Result<_>>()?;

        let mut synced = self.synced.lock();
        recover(&self.folder)?;
        std::fs::rename(&self.folder, retired(&self.folder)).at(&self.folder)?;
        if let Err(error) = std::fs::rename(&draft.folder, &self.folder) {
            recover(&self.folder)?;
            return Err(error).at(&self.folder);
        }
        (*self.shelves.write(), *synced) = (shelves, Position::default());
        self.cache.clear();
        *self.damage.lock() = None;
        sync_parent(&self.folder)?;
        Ok(arrived)
    }

    /// Deletes the packs that [`Self::adopt`] retired.
    pub fn discard_retired(&self) -> Result<()> {
        recover(&self.folder).and_then(|()| sync_parent(&self.folder))
    }
}

struct Copy<'a> {
    old: &'a Objects,
    new: Objects,
    /// For each object that is gone, the nearest earlier version that is not.
    stand_ins: HashMap<Key, Hash>,
}

impl Copy<'_> {
    fn object(&mut self, record: &Record, fate: Fate) -> Result<()> {
        let Header { kind, id, size, depth, .. } = record.header;
        let kept_base = record.base().map(|base| self.new.header_at(base)).transpose()?.flatten();
        let kept_base = kept_base.filter(|base| base.kind == kind && !self.stand_ins.contains_key(&key(base.id)));
        let base = kept_base.map(|base| base.id).or_else(|| self.stand_ins.get(&record.base()?).copied());
        match fate {
            Fate::Drop => self.stand_ins.extend(base.map(|base| (key(id), base))),
            // It has been written already, as what is read in another's place.
            Fate::Keep if self.new.header(id)?.is_some_and(|header| header.kind != Kind::Tombstone) => {}
            Fate::Keep => match kept_base.filter(|base| base.depth < depth) {
                _ if depth == 0 => self.new.append(Record::new(kind, id, size as usize, None, record.data()))?,
                Some(base) => {
                    let delta = Some((key(base.id), base.depth + 1));
                    self.new.append(Record::new(kind, id, size as usize, delta, record.data()))?;
                }
                None => drop(self.new.write_as(id, kind, self.old.read(id)?.to_vec(), base)?),
            },
            Fate::Replace(bytes) => {
                let replacement =
                    (!bytes.is_empty()).then(|| self.new.put_blob(bytes, base.map(Id::new))).transpose()?;
                if replacement.is_some_and(|replacement| replacement.hash == id) {
                    return Ok(());
                }
                let tombstone = Tombstone { replacement, time: Time::from(jiff::Timestamp::now()) };
                self.new.append(whole_record(Kind::Tombstone, id, &postcard::to_stdvec(&tombstone)?))?;
                self.new.cache.remove(&key(id));
                self.stand_ins.extend(replacement.map(|blob| blob.hash).or(base).map(|base| (key(id), base)));
            }
        }
        Ok(())
    }
}
