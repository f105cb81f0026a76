//! One append-only file of checksummed records.
//!
//! ```text
//! pack:   "RGTPACK\n"  format u32  record*
//! record: crc u32  body length u32  size u32  kind u8  depth u8  id [32]  body
//! body:   (key of the base [16], if depth > 0)  data
//! ```
//!
//! Integers are little-endian. The CRC covers the rest of the record and is seeded with its offset, so that a pack
//! stored inside a pack is never taken for records.

use std::fs::{File, OpenOptions};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::table::Key;
use super::{At, Error, Result};
use crate::model::{Hash, Kind};

pub const FORMAT: u32 = 1;
const MAGIC: &[u8; 8] = b"RGTPACK\n";
pub const FIRST_RECORD: u64 = 12;
const HEADER: usize = 46;
/// Most records are shorter, and take one read.
const USUAL_RECORD: usize = 1024;
/// No object is larger, so a damaged length never costs more memory than this.
pub const MAX_OBJECT: usize = 512 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub kind: Kind,
    pub id: Hash,
    /// How many deltas lie between this record and a whole one.
    pub depth: u8,
    /// The object's length. Data of this very length, at depth 0, is not compressed.
    pub size: u32,
    body: u32,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; HEADER] = bytes.first_chunk()?;
        let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| bytes[at + i]));
        let (kind, id) = (Kind::from_byte(bytes[12])?, Hash(*bytes.last_chunk()?));
        let header = Self { kind, id, depth: bytes[13], size: number(8), body: number(4) };
        let fits = header.size.max(header.body) as usize <= MAX_OBJECT;
        (fits && header.data_start() <= header.length()).then_some(header)
    }

    fn data_start(&self) -> usize {
        HEADER + if self.depth > 0 { size_of::<Key>() } else { 0 }
    }

    pub fn length(&self) -> usize {
        HEADER + self.body as usize
    }
}

pub struct Record {
    pub header: Header,
    bytes: Vec<u8>,
}

impl Record {
    /// `delta` is the base's key and this record's depth.
    pub fn new(kind: Kind, id: Hash, size: usize, delta: Option<(Key, u8)>, data: &[u8]) -> Self {
        let (base, depth) = delta.as_ref().map_or((&[][..], 0), |(key, depth)| (&key[..], *depth));
        let header = Header { kind, id, depth, size: size as u32, body: (base.len() + data.len()) as u32 };
        let (body, size) = (header.body.to_le_bytes(), header.size.to_le_bytes());
        Self { header, bytes: [&[0; 4][..], &body, &size, &[kind as u8, depth], &id.0, base, data].concat() }
    }

    pub fn base(&self) -> Option<Key> {
        self.bytes[HEADER..self.header.data_start()].try_into().ok()
    }

    pub fn data(&self) -> &[u8] {
        &self.bytes[self.header.data_start()..]
    }
}

fn checksum(offset: u64, record: &[u8]) -> [u8; 4] {
    let mut crc = crc32fast::Hasher::new_with_initial(offset as u32);
    crc.update(&record[4..]);
    crc.finalize().to_le_bytes()
}

pub struct Pack {
    pub path: PathBuf,
    file: File,
}

impl Pack {
    /// Opens the pack, or starts it if there is none or its creation was cut short.
    pub fn open(path: &Path) -> Result<Self> {
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
        let pack = Self { path: path.to_owned(), file };
        if pack.length()? < FIRST_RECORD {
            pack.file.write_all_at(&[&MAGIC[..], &FORMAT.to_le_bytes()].concat(), 0).at(path)?;
        }
        let (mut magic, mut format) = ([0; 8], [0; 4]);
        pack.file.read_exact_at(&mut magic, 0).and_then(|()| pack.file.read_exact_at(&mut format, 8)).at(path)?;
        match u32::from_le_bytes(format) {
            found if magic == *MAGIC && found > FORMAT => Err(Error::NewerFormat { path: pack.path, found }),
            _ => Ok(pack),
        }
    }

    /// The same file, under the name that it is about to have.
    pub fn moved_to(&self, path: PathBuf) -> Result<Self> {
        Ok(Self { file: self.file.try_clone().at(&self.path)?, path })
    }

    pub fn length(&self) -> Result<u64> {
        Ok(self.file.metadata().at(&self.path)?.len())
    }

    /// Writes the record at `offset`, the end of the pack. A failed write leaves nothing behind.
    pub fn append(&self, offset: u64, record: &mut Record) -> Result<()> {
        let crc = checksum(offset, &record.bytes);
        record.bytes[..4].copy_from_slice(&crc);
        self.file.write_all_at(&record.bytes, offset).at(&self.path).or_else(|error| {
            self.truncate(offset)?;
            Err(error)
        })
    }

    pub fn truncate(&self, length: u64) -> Result<()> {
        self.file.set_len(length).at(&self.path)
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().at(&self.path)
    }

    /// The header at `offset`, unverified.
    pub fn header(&self, offset: u64) -> Result<Header> {
        let mut bytes = [0; HEADER];
        self.read_exact(&mut bytes, offset)?;
        Header::parse(&bytes).ok_or_else(|| self.damaged(offset))
    }

    pub fn record(&self, offset: u64) -> Result<Record> {
        let mut start = [0; USUAL_RECORD];
        let read = self.file.read_at(&mut start, offset).at(&self.path)?;
        let header = Header::parse(&start[..read]).map_or_else(|| self.header(offset), Ok)?;
        let (mut bytes, read) = (vec![0; header.length()], read.min(header.length()));
        bytes[..read].copy_from_slice(&start[..read]);
        self.read_exact(&mut bytes[read..], offset + read as u64)?;
        if bytes[..4] != checksum(offset, &bytes) {
            return Err(self.damaged(offset));
        }
        Ok(Record { header, bytes })
    }

    /// Visits each sound record that starts within `range`, stepping over damage, until `visit` says to stop.
    /// Returns the end of the last one.
    pub fn scan(&self, range: Range<u64>, mut visit: impl FnMut(u64, Header) -> bool) -> Result<u64> {
        let (mut offset, mut end) = (range.start, range.start);
        let mut window = Window { pack: self, start: 0, bytes: Vec::new(), limit: range.end };
        while let Some(start) = window.get(offset, HEADER)? {
            let sound = match Header::parse(start) {
                Some(header) => {
                    let record = window.get(offset, header.length())?;
                    record.filter(|bytes| bytes[..4] == checksum(offset, bytes)).map(|_| header)
                }
                None => None,
            };
            let Some(header) = sound else {
                offset += 1;
                continue;
            };
            end = offset + header.length() as u64;
            if !visit(offset, header) {
                break;
            }
            offset = end;
        }
        Ok(end)
    }

    /// Where each sound record before `end` starts, and the stretches between them that are none.
    pub fn survey(&self, end: u64) -> Result<(Vec<u64>, Vec<Range<u64>>)> {
        let (mut offsets, mut gaps, mut expected) = (Vec::new(), Vec::new(), FIRST_RECORD);
        self.scan(FIRST_RECORD..end, |offset, header| {
            offsets.push(offset);
            gaps.extend((offset > expected).then_some(expected..offset));
            expected = offset + header.length() as u64;
            true
        })?;
        gaps.extend((end > expected).then_some(expected..end));
        Ok((offsets, gaps))
    }

    pub fn has_signature(&self) -> Result<bool> {
        let mut magic = [0; 8];
        Ok(self.file.read_at(&mut magic, 0).at(&self.path)? == magic.len() && magic == *MAGIC)
    }

    fn read_exact(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        match self.file.read_exact_at(bytes, offset) {
            Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => Err(self.damaged(offset)),
            result => result.at(&self.path),
        }
    }

    fn damaged(&self, offset: u64) -> Error {
        Error::Damaged { path: self.path.clone(), offset }
    }
}

/// Buffers a scan's reads.
struct Window<'a> {
    pack: &'a Pack,
    start: u64,
    bytes: Vec<u8>,
    limit: u64,
}

impl Window<'_> {
    fn get(&mut self, offset: u64, length: usize) -> Result<Option<&[u8]>> {
        let end = offset + length as u64;
        if end > self.limit {
            return Ok(None);
        }
        if offset < self.start || end > self.start + self.bytes.len() as u64 {
            self.bytes.resize(length.max(256 << 10).min((self.limit - offset) as usize), 0);
            self.start = offset;
            self.pack.read_exact(&mut self.bytes, offset)?;
        }
        Ok(Some(&self.bytes[(offset - self.start) as usize..][..length]))
    }
}
