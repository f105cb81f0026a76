//! A backup's file: a tar of a manifest, the packs, a few small files, and last a checksum of them all.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use regent_protocol::FailureKind::Refused;
use regent_protocol::{BACKUP_MANIFEST, Failure};
use serde::{Deserialize, Serialize};

use crate::model::{Time, WorktreeId};
use crate::store::{At, Error};

pub const FORMAT: u32 = 1;
/// What a project's folder holds beside its packs that cannot be made again.
pub const SMALL_FILES: [&str; 2] = ["pauses.json", "sharing.json"];
const CHECKSUM: &str = "checksum";
const MAX_SMALL_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The version that wrote it.
    pub regent: String,
    pub made: Time,
    pub project: uuid::Uuid,
    /// The worktree that it was made in.
    pub root: String,
    pub worktree: WorktreeId,
    pub packs: usize,
}

pub fn pack_name(number: usize) -> String {
    format!("objects/{number:06}.pack")
}

/// Hashes what is read through it.
struct Summed<'a, R>(R, &'a mut blake3::Hasher);

impl<'a, R> Summed<'a, R> {
    fn new(name: &str, size: u64, content: R, sum: &'a mut blake3::Hasher) -> Self {
        Self(content, sum.update(name.as_bytes()).update(&size.to_le_bytes()))
    }
}

impl<R: Read> Read for Summed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(&buffer[..count]);
        Ok(count)
    }
}

pub struct Writer<'a> {
    tar: tar::Builder<BufWriter<&'a File>>,
    sum: blake3::Hasher,
    made: Time,
}

impl<'a> Writer<'a> {
    pub fn start(file: &'a File, manifest: &Manifest) -> io::Result<Self> {
        let tar = tar::Builder::new(BufWriter::with_capacity(256 << 10, file));
        let (mut writer, json) =
            (Self { tar, sum: blake3::Hasher::new(), made: manifest.made }, serde_json::to_vec(manifest)?);
        writer.add(BACKUP_MANIFEST, json.len() as u64, &json[..]).map(|()| writer)
    }

    /// Takes the first `size` bytes.
    pub fn add(&mut self, name: &str, size: u64, content: impl Read) -> io::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(0o600);
        header.set_mtime(self.made.timestamp().as_second().max(0) as u64);
        let mut content = Summed::new(name, size, content.take(size), &mut self.sum);
        self.tar.append_data(&mut header, name, &mut content)?;
        if content.0.limit() > 0 { Err(io::Error::other(format!("{name} is shorter than it was"))) } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<()> {
        let sum = self.sum.finalize().to_hex();
        self.add(CHECKSUM, sum.len() as u64, sum.as_bytes())?;
        self.tar.into_inner()?.flush()
    }
}

/// Writes a backup's entries into an empty folder. Only names that a backup has are ever used as paths.
pub fn unpack(path: &Path, folder: &Path) -> Result<Manifest, Failure> {
    let flawed = |flaw: &str| super::flawed(path, flaw);
    let file = File::open(path).at(path)?;
    let length = file.metadata().at(path)?.len();
    let mut tar = tar::Archive::new(BufReader::with_capacity(256 << 10, file));
    let (mut sum, mut manifest, mut expected) = (blake3::Hasher::new(), None::<Manifest>, Vec::new());
    let (mut is_whole, mut reached, mut packs) = (false, 0, 0);
    std::fs::create_dir(folder.join("objects")).at(folder)?;
    for entry in tar.entries().at(path)?.raw(true) {
        let mut entry = match entry {
            Ok(entry) => entry,
            Err(_) if reached + 512 > length => break,
            Err(_) => return Err(flawed(&format!("is damaged at byte {reached}"))),
        };
        let (name, size) = (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.size());
        let is_pack = manifest.as_ref().is_some_and(|manifest| packs < manifest.packs) && name == pack_name(packs);
        let is_listed = if manifest.is_some() { expected.contains(&name) } else { name == BACKUP_MANIFEST };
        if is_whole || !entry.header().entry_type().is_file() || !(is_pack || is_listed && size <= MAX_SMALL_BYTES) {
            return Err(flawed(&format!(
                "has an entry that does not belong in a backup: {:.80}",
                name.escape_debug().to_string()
            )));
        }
        expected.retain(|other| *other != name);
        reached = entry.raw_file_position().saturating_add(size);
        if reached > length {
            break;
        }
        reached = reached.next_multiple_of(512);
        if name == CHECKSUM {
            if whole(entry, path)? != sum.finalize().to_hex().as_bytes() {
                return Err(flawed("is damaged: its checksum does not hold"));
            }
            is_whole = true;
            continue;
        }
        let mut content = Summed::new(&name, size, &mut entry, &mut sum);
        if name == BACKUP_MANIFEST {
            manifest = Some(read_manifest(&whole(content, path)?, path)?);
            expected.extend(SMALL_FILES.into_iter().chain([CHECKSUM]).map(String::from));
            continue;
        }
        let target = folder.join(&name);
        let mut copy = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&target).at(&target)?;
        io::copy(&mut content, &mut copy).and_then(|_| copy.sync_all()).at(&target)?;
        packs += usize::from(is_pack);
    }
    manifest.filter(|manifest| is_whole && manifest.packs == packs).ok_or_else(|| flawed("is cut off"))
}

/// The first entry alone. None if it cannot be read.
pub fn manifest(path: &Path) -> Option<Manifest> {
    let mut tar = tar::Archive::new(File::open(path).ok()?);
    let first = tar.entries().ok()?.raw(true).next()?.ok()?;
    read_manifest(&whole(first.take(MAX_SMALL_BYTES), path).ok()?, path).ok()
}

fn whole(mut entry: impl Read, path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes).map(|_| bytes).at(path)
}

fn read_manifest(json: &[u8], path: &Path) -> Result<Manifest, Failure> {
    // A newer manifest may have other fields.
    let fields: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    if fields["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
        return Err(newer(path));
    }
    serde_json::from_value(fields).map_err(|_| super::flawed(path, "is damaged: its manifest cannot be read"))
}

pub fn newer(path: &Path) -> Failure {
    Refused.because(format!("{} was made by a newer regent", path.display()), "upgrade regent; nothing was restored")
}
