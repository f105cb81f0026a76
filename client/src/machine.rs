//! The user's folders and programs, and files of theirs that `rgt` replaces.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::daemon::launch;
use crate::error::{Error, Result};

pub const INSTALL_TOGETHER: &str = "install rgt, rgt-send and regentd in one folder";
const MAX_LINKS: usize = 40;

pub fn user() -> Result<directories::BaseDirs> {
    directories::BaseDirs::new().ok_or_else(|| Error::new("your home folder is not known", "set HOME"))
}

pub fn is_program(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Another of regent's programs.
pub fn beside_rgt(name: &str) -> Result<PathBuf> {
    let program = launch::sibling(name).ok().filter(|program| program.is_file());
    program.ok_or_else(|| Error::new(format!("{name} is not beside rgt"), INSTALL_TOGETHER))
}

/// The first of this name on the PATH.
pub fn find_program(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|file| is_program(file))
}

/// The file behind any symlinks, which need not exist yet.
pub fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().expect("the path itself is first")
}

/// Replaces a file, and keeps its links, owner and permissions. That is one step, unless it has several hard links.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = behind_links(path);
    let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    if target.metadata().is_ok_and(|old| old.is_file() && old.nlink() > 1) {
        return overwrite(&target, bytes);
    }
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    if let Ok(old) = target.metadata() {
        // Under sudo, the file must not become root's.
        if new.as_file().metadata()?.uid() != old.uid() {
            std::os::unix::fs::fchown(new.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(target)?;
    Ok(())
}

/// The file is not emptied first, so that on a full disk its old bytes still have their room.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (old, file) = (fs::read(path)?, fs::File::options().write(true).open(path)?);
    let put = |bytes: &[u8]| {
        std::os::unix::fs::FileExt::write_all_at(&file, bytes, 0)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    put(bytes).or_else(|error| put(&old).and(Err(error)))
}

/// Keeps a program from inheriting a repository, as it would inside one of git's hooks.
pub fn leave_repository(command: &mut std::process::Command) {
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        command.env_remove(name);
    }
}
