//! Stores one object: under which id, and whether against an earlier version.

use std::sync::Arc;

use super::{Objects, whole_record};
use crate::model::{Hash, Kind};
use crate::store::pack::{Header, MAX_OBJECT, Record};
use crate::store::table::{Key, key};
use crate::store::{Result, codec};

const MAX_DEPTH: usize = 64;
/// The most that reading one object may have to decompress, so large files have short chains.
const CHAIN_BYTES: usize = 48 << 20;

impl Objects {
    /// Also returns the bytes that it took.
    ///
    /// Erased content that turns up again takes the next of its ids, so that what named it before stays erased.
    /// Only a file that has held it all along keeps the id of its last snapshot, and with that its authors.
    pub(super) fn write(&self, kind: Kind, bytes: Vec<u8>, base: Option<Hash>) -> Result<(Hash, u64)> {
        let mut id = kind.hash(&bytes);
        if let Some(base) = base.filter(|base| kind == Kind::Blob && base.is_alias_of(id)) {
            return self.write_as(base, kind, bytes, None);
        }
        for _ in 0..u8::MAX {
            match self.kind_of(id)? {
                Some(Kind::Tombstone) => id = id.next_alias(),
                Some(found) if found == kind => return Ok((id, 0)),
                _ => break,
            }
        }
        self.store(id, kind, bytes, base)
    }

    /// For bytes that have their id already. They hide a Tombstone that stands under it.
    pub(super) fn write_as(&self, id: Hash, kind: Kind, bytes: Vec<u8>, base: Option<Hash>) -> Result<(Hash, u64)> {
        if self.kind_of(id)? == Some(kind) { Ok((id, 0)) } else { self.store(id, kind, bytes, base) }
    }

    /// A damaged record counts as none, so that it is written again.
    fn kind_of(&self, id: Hash) -> Result<Option<Kind>> {
        let header = self.header(id).or_else(|error| if error.is_transient() { Err(error) } else { Ok(None) })?;
        Ok(header.map(|header| header.kind))
    }

    fn store(&self, id: Hash, kind: Kind, mut bytes: Vec<u8>, base: Option<Hash>) -> Result<(Hash, u64)> {
        if bytes.len() > MAX_OBJECT {
            return Err(postcard::Error::SerializeBufferFull.into());
        }
        let delta = base.and_then(|base| self.delta_record(kind, id, &bytes, base));
        let record = delta.unwrap_or_else(|| whole_record(kind, id, &bytes));
        let stored = record.header.length() as u64;
        self.append(record)?;
        // What has an earlier version is about to be diffed, and to be the base of the next.
        if base.is_some() {
            bytes.shrink_to_fit();
            self.cache.insert(key(id), Arc::new(bytes));
        }
        Ok((id, stored))
    }

    /// None if a whole record is better, or the base cannot be read: that must not lose the new version too.
    fn delta_record(&self, kind: Kind, id: Hash, bytes: &[u8], base: Hash) -> Option<Record> {
        let Header { depth, size, kind: base_kind, .. } = {
            let (pack, offset) = self.locate(key(base)).ok()??;
            pack.header(offset).ok()?
        };
        let longest = MAX_DEPTH.min(CHAIN_BYTES / bytes.len().max(size as usize).max(1));
        (base_kind == kind && usize::from(depth) < longest).then_some(())?;
        let data = codec::compress_against(&self.read(base).ok()?, bytes)?;
        let saves = data.len() + size_of::<Key>() < bytes.len();
        saves.then(|| Record::new(kind, id, bytes.len(), Some((key(base), depth + 1)), &data))
    }
}
