//! A folder that is entered one name at a time, so that no link is followed and no path leads out of it.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, FileType, Mode, OFlags, RenameFlags, Stat, XattrFlags};
use rustix::io::Errno;

use crate::model::{Content, Hash, Id, Kind, RepoPath};
use crate::workspace::disk::is_folder;
use crate::workspace::folders::entries;

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
/// Linux's limit for an extended attribute, and for the list of their names.
const MAX_ATTRIBUTE_BYTES: usize = 1 << 16;

pub struct Root {
    pub path: PathBuf,
    handle: OwnedFd,
}

/// The permission bits.
pub fn permissions(stat: &Stat) -> u32 {
    (u64::from(stat.st_mode) & 0o7777) as u32
}

pub fn mode(bits: u32) -> Mode {
    Mode::from_raw_mode(bits as _)
}

/// None for something that is not there, or lies behind a file or a link.
pub fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP)) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

impl Root {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), handle: rustix::fs::open(path, FOLDER, Mode::empty())? })
    }

    pub(super) fn folder(&self, path: &RepoPath) -> io::Result<OwnedFd> {
        // One call in place of two for each name. The walk has the last word, since old kernels and sandboxes refuse it.
        #[cfg(target_os = "linux")]
        if path.components().all(|name| checked(name).is_ok()) {
            let inside = rustix::fs::ResolveFlags::NO_SYMLINKS | rustix::fs::ResolveFlags::BENEATH;
            let name = if path.is_root() { b"." } else { path.bytes() };
            if let Ok(folder) = rustix::fs::openat2(&self.handle, name, FOLDER, Mode::empty(), inside) {
                return Ok(folder);
            }
        }
        path.components().try_fold(self.handle.try_clone()?, |folder, name| {
            Ok(rustix::fs::openat(folder, checked(name)?, FOLDER, Mode::empty())?)
        })
    }

    /// Runs a system call on the path's last name, in its folder.
    pub(super) fn at<T>(
        &self,
        path: &RepoPath,
        call: impl FnOnce(&OwnedFd, &[u8]) -> rustix::io::Result<T>,
    ) -> io::Result<T> {
        Ok(call(&self.folder(&path.parent())?, checked(path.name())?)?)
    }

    pub fn stat(&self, path: &RepoPath) -> io::Result<Option<Stat>> {
        if path.is_root() {
            return Ok(Some(rustix::fs::fstat(&self.handle)?));
        }
        if_there(self.at(path, |folder, name| rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)))
    }

    /// What the file or link holds, as a snapshot would name it. None for anything else.
    pub fn content(&self, path: &RepoPath) -> io::Result<Option<Content>> {
        let Some(stat) = self.stat(path)? else { return Ok(None) };
        Ok(match FileType::from_raw_mode(stat.st_mode) {
            FileType::Symlink => {
                let text = self.at(path, |folder, name| rustix::fs::readlinkat(folder, name, Vec::new()))?;
                Some(Content::Symlink(Id::new(Kind::Blob.hash(text.as_bytes()))))
            }
            FileType::RegularFile => {
                let file = self.open_file(path, OFlags::RDONLY | OFlags::NONBLOCK)?;
                let blob = Id::new(Hash(blake3::Hasher::new().update_reader(file)?.finalize().into()));
                Some(if stat.st_mode & 0o100 == 0 { Content::Regular(blob) } else { Content::Executable(blob) })
            }
            _ => None,
        })
    }

    /// A file that this makes is for its owner alone.
    pub(super) fn open_file(&self, path: &RepoPath, flags: OFlags) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        self.at(path, |folder, name| rustix::fs::openat(folder, name, flags, mode(0o600))).map(File::from)
    }

    /// Gives a file's successor its extended attributes, which on Linux hold its ACL, as far as the system allows.
    pub(super) fn hand_down_attributes(&self, path: &RepoPath, heir: &File) {
        let Ok(file) = self.open_file(path, OFlags::RDONLY | OFlags::NONBLOCK) else { return };
        let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
        let length = rustix::fs::flistxattr(&file, &mut names[..]).unwrap_or(0);
        // Capabilities and signatures are for the old content.
        let is_kept = |name: &&[u8]| !name.is_empty() && !name.starts_with(b"security.");
        for name in names[..length].split(|byte| *byte == 0).filter(is_kept) {
            let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
            let copied = rustix::fs::fgetxattr(&file, name, &mut value[..])
                .and_then(|length| rustix::fs::fsetxattr(heir, name, &value[..length], XattrFlags::empty()));
            if let Err(error) = copied {
                tracing::warn!(%error, %path, "an extended attribute was not kept");
            }
        }
    }

    /// Whether the path is a folder in which, at any depth, there is nothing but folders and what `may_hold` allows.
    pub fn is_hollow(&self, path: &RepoPath, may_hold: &impl Fn(&RepoPath) -> bool) -> io::Result<bool> {
        let Some(folder) = if_there(self.folder(path))? else { return Ok(false) };
        for (name, is_folder) in entries(&folder)? {
            let child = path.join(name.bytes());
            if !(if is_folder { self.is_hollow(&child, may_hold)? } else { may_hold(&child) }) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// With these bits, whatever the daemon's umask, and the group's bit if its parent hands that down.
    pub(super) fn make_folder(&self, path: &RepoPath, bits: u32) -> io::Result<()> {
        self.at(path, |folder, name| rustix::fs::mkdirat(folder, name, mode(bits | 0o700)))?;
        let made = self.folder(path)?;
        let inherited = permissions(&rustix::fs::fstat(&made)?) & 0o2000;
        Ok(rustix::fs::fchmod(made, mode(bits | inherited))?)
    }

    /// Never replaces anything.
    pub(super) fn rename(&self, from: &RepoPath, to: &RepoPath) -> io::Result<()> {
        let (source, name) = (self.folder(&from.parent())?, checked(from.name())?);
        self.at(to, |folder, new| match rustix::fs::renameat_with(&source, name, folder, new, RenameFlags::NOREPLACE) {
            // Network and FUSE mounts may not know the flag.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
                match rustix::fs::statat(folder, new, AtFlags::SYMLINK_NOFOLLOW) {
                    Err(Errno::NOENT) => rustix::fs::renameat(&source, name, folder, new),
                    found => Err(found.err().unwrap_or(Errno::EXIST)),
                }
            }
            result => result,
        })
    }

    /// Gives each of the two the other's name, in one step. False if the file system cannot.
    pub(super) fn exchange(&self, one: &RepoPath, other: &RepoPath) -> io::Result<bool> {
        let (source, name) = (self.folder(&one.parent())?, checked(one.name())?);
        self.at(other, |folder, new| {
            match rustix::fs::renameat_with(&source, name, folder, new, RenameFlags::EXCHANGE) {
                Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
                result => result.map(|()| true),
            }
        })
    }

    /// Removes a file, a link, or a folder that holds only folders.
    pub(super) fn remove(&self, path: &RepoPath) -> io::Result<()> {
        let unlinked = if_there(self.at(path, |folder, name| rustix::fs::unlinkat(folder, name, AtFlags::empty())));
        let Err(error) = unlinked else { return Ok(()) };
        match self.stat(path)? {
            None => Ok(()),
            Some(stat) if is_folder(&stat) => {
                for (name, _) in entries(&self.folder(path)?)?.into_iter().filter(|(_, is_folder)| *is_folder) {
                    self.remove(&path.join(name.bytes()))?;
                }
                self.remove_empty(path)
            }
            Some(_) => Err(error),
        }
    }

    pub(super) fn remove_empty(&self, path: &RepoPath) -> io::Result<()> {
        self.at(path, |folder, name| rustix::fs::unlinkat(folder, name, AtFlags::REMOVEDIR))
    }
}

/// A record that came from elsewhere may name anything.
fn checked(name: &[u8]) -> io::Result<&[u8]> {
    match name {
        b"" | b"." | b".." => Err(io::Error::other("the path leads out of the folder")),
        _ => Ok(name),
    }
}
