//! Looking at single files without ever following a link out of the workspace or blocking on a pipe.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{FileType, Mode, OFlags, Stat};

use crate::model::{self, BlobId, Content, Time};
use crate::store::{Objects, Result};

/// What `lstat` says of a file, in 64 bits. [`Stamp::UNKNOWN`] matches no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub u64);

impl Stamp {
    pub const UNKNOWN: Self = Self(0);

    pub fn of(stat: &Stat) -> Self {
        let fields: [i128; 7] = [
            stat.st_ino.into(),
            stat.st_size.into(),
            stat.st_mode.into(),
            stat.st_mtime.into(),
            stat.st_mtime_nsec.into(),
            stat.st_ctime.into(),
            stat.st_ctime_nsec.into(),
        ];
        // A sweep makes one for each file, so this is cheaper than a general hash. No change to one field can go unseen.
        Self(fields.into_iter().fold(0, |stamp: u64, field| {
            let mixed = (stamp ^ field as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31)
        }))
    }

    pub fn at(path: &Path) -> Self {
        rustix::fs::stat(path).map_or(Self::UNKNOWN, |stat| Self::of(&stat))
    }

    /// Git's rule for racy timestamps: a file that changed within one tick of the clock may change again unseen.
    pub fn settled(stat: &Stat) -> Self {
        let tick_ms = if stat.st_ctime_nsec == 0 { 2000 } else { 20 };
        if changed_at(stat).plus_ms(tick_ms) < jiff::Timestamp::now().into() { Self::of(stat) } else { Self::UNKNOWN }
    }
}

/// The ctime, which unlike the mtime no program can set.
fn changed_at(stat: &Stat) -> Time {
    Time((i128::from(stat.st_ctime) * 1_000_000 + i128::from(stat.st_ctime_nsec) / 1000) as i64)
}

pub fn last_change(path: &Path) -> Option<Time> {
    rustix::fs::lstat(path).ok().as_ref().map(changed_at)
}

pub fn is_folder(stat: &Stat) -> bool {
    FileType::from_raw_mode(stat.st_mode) == FileType::Directory
}

pub enum Reading {
    Gone,
    Read {
        content: Content,
        mode: model::Mode,
        stamp: Stamp,
        time: Time,
        /// How much the store grew.
        stored: u64,
    },
    /// A pipe, a socket or a device.
    Special(Stamp),
    Unreadable(Stamp),
}

/// Stores a file's present content, against `base` if it has an earlier version.
pub fn snapshot(objects: &Objects, path: &Path, base: Option<BlobId>, limit: u64) -> Result<Reading> {
    let is_gone = |error: &io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    let stat = match rustix::fs::lstat(path) {
        Ok(stat) => stat,
        Err(error) if is_gone(&error.into()) => return Ok(Reading::Gone),
        Err(_) => return Ok(Reading::Unreadable(Stamp::UNKNOWN)),
    };
    let (stamp, time, size) = (Stamp::settled(&stat), changed_at(&stat), stat.st_size as u64);
    let is_link = FileType::from_raw_mode(stat.st_mode) == FileType::Symlink;
    let mode = (!is_link).then_some((u64::from(stat.st_mode) & 0o777) as u16);
    let too_large = Reading::Read { content: Content::TooLarge, mode, stamp, time, stored: 0 };
    let (kind, bytes): (fn(BlobId) -> Content, _) = match FileType::from_raw_mode(stat.st_mode) {
        FileType::Directory => return Ok(Reading::Gone),
        FileType::Symlink => (Content::Symlink, std::fs::read_link(path).map(|link| link.into_os_string().into_vec())),
        FileType::RegularFile if size > limit => return Ok(too_large),
        FileType::RegularFile => {
            let kind = if stat.st_mode & 0o100 == 0 { Content::Regular } else { Content::Executable };
            (kind, open(path, OFlags::NOFOLLOW).and_then(|file| read_up_to(file, size, limit + 1)))
        }
        _ => return Ok(Reading::Special(stamp)),
    };
    Ok(match bytes {
        Ok(bytes) if bytes.len() as u64 > limit => too_large,
        Ok(bytes) => {
            let (blob, stored) = objects.put_snapshot(bytes, base)?;
            Reading::Read { content: kind(blob), mode, stamp, time, stored }
        }
        Err(error) if is_gone(&error) => Reading::Gone,
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Reading::Unreadable(stamp),
        Err(_) => Reading::Unreadable(Stamp::UNKNOWN),
    })
}

fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    Ok(rustix::fs::open(path, flags | OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
}

fn read_up_to(file: File, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether this is a regular file with exactly these bytes.
pub fn holds(path: &Path, content: &[u8]) -> bool {
    let (size, is_file) = (content.len() as u64, path.symlink_metadata().is_ok_and(|found| found.is_file()));
    let read = || open(path, OFlags::NOFOLLOW).and_then(|file| read_up_to(file, size, size + 1));
    is_file && read().is_ok_and(|bytes| bytes == content)
}

/// Opens a file, if it is a regular one or a link to one.
pub fn open_regular(path: &Path) -> Option<File> {
    path.is_file().then(|| open(path, OFlags::empty()).ok())?
}

/// The last bytes of such a file, `limit` at most.
pub fn read_end(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let file = open_regular(path)?;
    let length = file.metadata().ok()?.len();
    let mut bytes = vec![0; length.min(limit) as usize];
    std::os::unix::fs::FileExt::read_exact_at(&file, &mut bytes, length.saturating_sub(limit)).ok()?;
    Some(bytes)
}

/// The text of a settings-sized file, if there is one.
pub fn read_small(path: &Path) -> Option<String> {
    let bytes = read_up_to(open_regular(path)?, 256, 16 << 20).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The real path of something that need not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut components = path.components();
    match components.next_back() {
        Some(Component::Normal(name)) if path.as_os_str().len() < 4096 => resolve(components.as_path()).join(name),
        Some(Component::ParentDir) if path.as_os_str().len() < 4096 => {
            let folder = resolve(components.as_path());
            folder.parent().unwrap_or(&folder).to_owned()
        }
        _ => path.to_owned(),
    }
}

/// Whether a real path is the user's home or above it, and so no project's folder.
pub fn is_too_wide(folder: &Path) -> bool {
    folder.parent().is_none() || std::env::home_dir().is_some_and(|home| resolve(&home).starts_with(folder))
}
