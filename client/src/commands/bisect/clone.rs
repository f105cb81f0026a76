//! Copies the workspace's unrecorded files so that nothing in the copies leads back into the workspace.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use regent_protocol::relocate;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

use crate::child::Interruption;
use crate::input::target::absolute;

/// Launchers, `.pth` files and build systems' caches are text files no larger than this.
const LARGEST_REWRITTEN: u64 = 4 << 20;

pub struct Cloner<'a> {
    pub workspace: &'a Path,
    pub copy: &'a Path,
    /// Absolute paths that are not copied.
    pub without: &'a [PathBuf],
    pub interruption: &'a Interruption,
}

impl Cloner<'_> {
    /// A word or a variable's value, with the copy in place of the workspace.
    pub fn relocated(&self, text: &OsStr) -> OsString {
        self.rewritten(text.as_bytes()).map_or_else(|| text.into(), OsString::from_vec)
    }

    fn rewritten(&self, text: &[u8]) -> Option<Vec<u8>> {
        relocate(text, self.workspace.as_os_str().as_bytes(), self.copy.as_os_str().as_bytes())
    }

    /// Makes the folders above a path of the copy. None if a file or a link is in their way.
    pub fn make_room(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let mut folder = self.copy.to_owned();
        for name in path.parent().into_iter().flatten() {
            folder.push(name);
            match folder.symlink_metadata() {
                Ok(found) if !found.is_dir() => return Ok(None),
                Ok(_) => {}
                Err(_) => fs::create_dir(&folder)?,
            }
        }
        Ok(Some(self.copy.join(path)))
    }

    /// Copies a file or a folder, given from the root, with its times. What the copy has already stays.
    pub fn add(&self, path: &Path) -> io::Result<()> {
        self.make_room(path)?.map_or(Ok(()), |to| self.copy_tree(&self.workspace.join(path), &to))
    }

    fn copy_tree(&self, from: &Path, to: &Path) -> io::Result<()> {
        // Bytecode names its source's old path, and another worktree's `.git` would let a test change the repository.
        let is_unwanted = from.ends_with("__pycache__") || from.ends_with(".git");
        if is_unwanted || self.without.iter().any(|path| from.starts_with(path)) || self.interruption.signal().is_some()
        {
            return Ok(());
        }
        match from.symlink_metadata().and_then(|found| self.copy_one(from, to, &found)) {
            // What the person cannot read, or has just removed, their tests cannot need.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
            result => result,
        }
    }

    fn copy_one(&self, from: &Path, to: &Path, found: &Metadata) -> io::Result<()> {
        match to.symlink_metadata() {
            Ok(there) if there.is_dir() && found.is_dir() => {}
            Ok(_) => return Ok(()),
            Err(_) if found.is_dir() => fs::create_dir(to)?,
            Err(_) if found.is_symlink() => return symlink(self.link(from, from.read_link()?), to),
            Err(_) if found.is_file() => return self.copy_file(from, to, found),
            Err(_) => return Ok(()),
        }
        from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            self.copy_tree(&from.join(&name), &to.join(name))
        })
    }

    /// If this file of the copy is a link, has it lead where its copy would.
    pub fn redirect(&self, path: &Path) -> io::Result<()> {
        let link = self.copy.join(path);
        let Ok(text) = link.read_link() else { return Ok(()) };
        let new = self.link(&self.workspace.join(path), text.clone());
        if new == text { Ok(()) } else { fs::remove_file(&link).and_then(|()| symlink(new, &link)) }
    }

    /// The text for the copy of a link of the workspace.
    fn link(&self, link: &Path, text: PathBuf) -> PathBuf {
        let target = absolute(link.parent().unwrap_or(link), &text).0;
        let stays_inside = text.is_relative() && target.starts_with(self.workspace);
        if stays_inside { text } else { self.relocated(target.as_os_str()).into() }
    }

    fn copy_file(&self, from: &Path, to: &Path, found: &Metadata) -> io::Result<()> {
        let bytes = if found.len() <= LARGEST_REWRITTEN { fs::read(from)? } else { Vec::new() };
        match self.rewritten(&bytes).filter(|_| !bytes.contains(&0)) {
            Some(text) => fs::write(to, text).and_then(|()| fs::set_permissions(to, found.permissions()))?,
            // This shares the blocks where the file system can.
            None => fs::copy(from, to).map(drop)?,
        }
        let time = Timespec { tv_sec: found.mtime(), tv_nsec: found.mtime_nsec() as _ };
        Ok(utimensat(CWD, to, &Timestamps { last_access: time, last_modification: time }, AtFlags::empty())?)
    }
}
