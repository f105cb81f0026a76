//! The object store: a folder of packs, read and written by content.

mod cache;
mod rewrite;
mod verify;
mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
pub use rewrite::Fate;
pub use verify::Verified;

use super::pack::{FIRST_RECORD, Header, Pack, Record};
use super::table::{Key, Table, key};
use super::{At, Error, Result, codec};
use crate::model::{BlobId, Content, Hash, Id, Kind, Object, Prefix, Tombstone, Update};

/// A pack is closed past this size. Only the last is scanned at start-up.
const PACK_BYTES: u64 = 32 << 20;
/// Each erasure of the same Blob adds one Tombstone to the way to it. Only damage makes a circle.
const MAX_TOMBSTONES: usize = 10_000;

pub type Bytes = Arc<Vec<u8>>;
type Arrival = (BlobId, Option<BlobId>);

/// A place in the sequence of packs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub pack: u32,
    pub offset: u64,
}

struct Shelf {
    pack: Arc<Pack>,
    table: Table,
    end: u64,
}

pub struct Objects {
    folder: PathBuf,
    /// Never empty. A later record under the same id hides an earlier one.
    shelves: RwLock<Vec<Shelf>>,
    cache: cache::Cache,
    synced: Mutex<Position>,
    /// Shared by each read and snapshot, so that a rewritten store takes over between two of them.
    switch: RwLock<()>,
    /// During a rewrite: the snapshots taken, each with its earlier version.
    arrivals: Mutex<Option<Vec<Arrival>>>,
    /// The first damage that a read has met.
    damage: Mutex<Option<String>>,
}

impl Objects {
    /// Opens or creates the store, and cuts off a record that a crash left unfinished.
    pub fn open(folder: &Path) -> Result<Self> {
        rewrite::recover(folder)?;
        std::fs::create_dir_all(folder).at(folder)?;
        let names =
            std::fs::read_dir(folder).at(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let last = names.filter_map(|name| name.strip_suffix(".pack")?.parse().ok()).max().unwrap_or(0usize);
        // Every format is checked before anything is repaired.
        let packs: Vec<Pack> = (0..=last).map(|n| Pack::open(&pack_path(folder, n))).collect::<Result<_>>()?;
        let shelves = packs.into_iter().enumerate().map(|(n, pack)| shelve(pack, n == last)).collect::<Result<_>>()?;
        Ok(Self {
            folder: folder.to_owned(),
            shelves: RwLock::new(shelves),
            cache: cache::Cache::default(),
            synced: Mutex::default(),
            switch: RwLock::default(),
            arrivals: Mutex::default(),
            damage: Mutex::default(),
        })
    }

    pub fn put<T: Object>(&self, object: &T, base: Option<Id<T>>) -> Result<Id<T>> {
        self.write(T::KIND, postcard::to_stdvec(object)?, base.map(|base| base.hash)).map(|(id, _)| Id::new(id))
    }

    pub fn put_blob(&self, bytes: impl Into<Vec<u8>>, base: Option<BlobId>) -> Result<BlobId> {
        self.write(Kind::Blob, bytes.into(), base.map(|base| base.hash)).map(|(id, _)| Id::new(id))
    }

    pub fn get<T: Object>(&self, id: Id<T>) -> Result<T> {
        Ok(postcard::from_bytes(&self.read(id.hash)?)?)
    }

    pub fn blob(&self, id: BlobId) -> Result<Bytes> {
        self.read(id.hash)
    }

    /// A file's bytes. One that is absent, or was too large to store, has none.
    pub fn content(&self, content: Option<Content>) -> Result<Bytes> {
        content.and_then(Content::blob).map_or_else(|| Ok(Bytes::default()), |blob| self.blob(blob))
    }

    pub fn text(&self, id: BlobId) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.blob(id)?).into_owned())
    }

    pub fn contains(&self, id: Hash) -> Result<bool> {
        Ok(self.locate(key(id))?.is_some())
    }

    /// Some of the objects whose ids start with the prefix: all of them, if there are few.
    pub fn find(&self, prefix: Prefix) -> Result<BTreeMap<Hash, Kind>> {
        let mut found = BTreeMap::new();
        for shelf in self.shelves.read().iter() {
            for offset in shelf.table.range(key(prefix.lowest), key(prefix.highest), 16)? {
                let header = shelf.pack.header(offset.into())?;
                found.extend(prefix.matches(header.id).then_some((header.id, header.kind)));
            }
        }
        Ok(found)
    }

    /// Moves refs. Whatever the update names must have been put before.
    pub fn commit(&self, update: &Update) -> Result<()> {
        let bytes = postcard::to_stdvec(update)?;
        self.append(whole_record(Kind::Update, Kind::Update.hash(&bytes), &bytes))
    }

    /// The next few updates from `position` on and before `limit`, and the position after them.
    pub fn updates(&self, position: Position, limit: Position) -> Result<(Vec<Update>, Position)> {
        let (pack, end, is_last) = {
            let shelves = self.shelves.read();
            let Some(shelf) = shelves.get(position.pack as usize) else { return Ok((Vec::new(), position)) };
            let is_last = position.pack == limit.pack;
            (shelf.pack.clone(), if is_last { limit.offset } else { shelf.end }, is_last)
        };
        let (mut offsets, mut more) = (Vec::new(), false);
        let reached = pack.scan(position.offset.max(FIRST_RECORD)..end, |offset, header| {
            offsets.extend((header.kind == Kind::Update).then_some(offset));
            more = offsets.len() == 1000;
            !more
        })?;
        let decode = |offset| Ok(postcard::from_bytes(&self.expand(&pack.record(offset)?)?)?);
        let next = match (more, is_last) {
            (true, _) => Position { offset: reached, ..position },
            (false, true) => Position { offset: end, ..position },
            (false, false) => Position { pack: position.pack + 1, offset: FIRST_RECORD },
        };
        Ok((offsets.into_iter().map(decode).collect::<Result<_>>()?, next))
    }

    pub fn end(&self) -> Position {
        let shelves = self.shelves.read();
        Position { pack: shelves.len() as u32 - 1, offset: shelves.last().map_or(0, |shelf| shelf.end) }
    }

    pub fn size(&self) -> u64 {
        self.shelves.read().iter().map(|shelf| shelf.end).sum()
    }

    /// Makes all that was written survive a power cut, and only then seals the tables of full packs.
    pub fn sync(&self) -> Result<()> {
        let (mut synced, end) = (self.synced.lock(), self.end());
        if *synced == end {
            return Ok(());
        }
        for n in synced.pack as usize..=end.pack as usize {
            let (pack, offsets) = match &self.shelves.read()[n] {
                Shelf { table: Table::Sealed { .. }, .. } => continue,
                Shelf { pack, table: Table::Growing(offsets), .. } => {
                    (pack.clone(), (n < end.pack as usize).then(|| offsets.clone()))
                }
            };
            pack.sync()?;
            if let Some(offsets) = offsets {
                let path = pack.path.with_extension("table");
                Table::save(&offsets, &path)?;
                if let Some(table) = Table::load(&path) {
                    self.shelves.write()[n].table = table;
                }
            }
        }
        if *synced == Position::default() || synced.pack != end.pack {
            std::fs::File::open(&self.folder).and_then(|folder| folder.sync_all()).at(&self.folder)?;
        }
        *synced = end;
        Ok(())
    }

    fn append(&self, mut record: Record) -> Result<()> {
        let mut shelves = self.shelves.write();
        if shelves.last().is_some_and(|shelf| shelf.end > PACK_BYTES) {
            let pack = Pack::open(&pack_path(&self.folder, shelves.len()))?;
            shelves.push(shelve(pack, true)?);
        }
        let Some(Shelf { pack, table: Table::Growing(offsets), end }) = shelves.last_mut() else {
            unreachable!("the last pack is never sealed");
        };
        pack.append(*end, &mut record)?;
        if record.header.kind != Kind::Update {
            Arc::make_mut(offsets).insert(key(record.header.id), *end as u32);
        }
        *end += record.header.length() as u64;
        Ok(())
    }

    fn locate(&self, key: Key) -> Result<Option<(Arc<Pack>, u64)>> {
        for shelf in self.shelves.read().iter().rev() {
            if let Some(offset) = shelf.table.get(key)? {
                return Ok(Some((shelf.pack.clone(), offset.into())));
            }
        }
        Ok(None)
    }

    fn header(&self, id: Hash) -> Result<Option<Header>> {
        self.header_at(key(id))
    }

    fn header_at(&self, key: Key) -> Result<Option<Header>> {
        self.locate(key)?.map(|(pack, offset)| pack.header(offset)).transpose()
    }

    fn read(&self, id: Hash) -> Result<Bytes> {
        let _whole = self.switch.read_recursive();
        self.fetch(id).inspect_err(|error| self.note_damage(error))
    }

    fn fetch(&self, mut id: Hash) -> Result<Bytes> {
        for _ in 0..MAX_TOMBSTONES {
            if let Some(bytes) = self.cache.get(&key(id)) {
                return Ok(bytes);
            }
            let (pack, offset) = self.locate(key(id))?.ok_or(Error::Missing(id))?;
            let record = pack.record(offset)?;
            let bytes = Arc::new(self.expand(&record)?);
            match record.header.kind {
                Kind::Tombstone => match postcard::from_bytes::<Tombstone>(&bytes)?.replacement {
                    Some(replacement) => id = replacement.hash,
                    None => return Ok(Bytes::default()),
                },
                kind if !kind.names(id, &bytes) => break,
                _ => {
                    self.cache.insert(key(id), bytes.clone());
                    return Ok(bytes);
                }
            }
        }
        Err(Error::Corrupt(id))
    }

    fn expand(&self, record: &Record) -> Result<Vec<u8>> {
        let (Header { id, size, depth, .. }, data) = (record.header, record.data());
        let bytes = match record.base() {
            None if data.len() == size as usize => Some(data.to_vec()),
            None => codec::decompress(data, size as usize),
            Some(base) => {
                let base = match self.cache.base(&base) {
                    Some(bytes) => bytes,
                    None => {
                        let (pack, offset) = self.locate(base)?.ok_or(Error::Corrupt(id))?;
                        // Depths only fall along a chain, so it ends.
                        let base = Some(pack.record(offset)?).filter(|base| base.header.depth < depth);
                        Arc::new(self.expand(&base.ok_or(Error::Corrupt(id))?)?)
                    }
                };
                codec::decompress_against(&base, data, size as usize)
            }
        };
        bytes.ok_or(Error::Corrupt(id))
    }
}

fn pack_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number:06}.pack"))
}

fn whole_record(kind: Kind, id: Hash, bytes: &[u8]) -> Record {
    let packed = codec::compress(bytes).filter(|packed| packed.len() < bytes.len());
    Record::new(kind, id, bytes.len(), None, packed.as_deref().unwrap_or(bytes))
}

fn shelve(pack: Pack, is_last: bool) -> Result<Shelf> {
    let length = pack.length()?;
    if !is_last && let Some(table) = Table::load(&pack.path.with_extension("table")) {
        return Ok(Shelf { pack: Arc::new(pack), table, end: length });
    }
    let mut offsets = BTreeMap::new();
    let end = pack.scan(FIRST_RECORD..length, |offset, header| {
        offsets.extend((header.kind != Kind::Update).then_some((key(header.id), offset as u32)));
        true
    })?;
    if is_last && end < length {
        tracing::warn!(pack = %pack.path.display(), bytes = length - end, "cutting off an unfinished record");
        pack.truncate(end)?;
    }
    Ok(Shelf { pack: Arc::new(pack), table: Table::Growing(Arc::new(offsets)), end })
}

#[cfg(test)]
mod tests;
