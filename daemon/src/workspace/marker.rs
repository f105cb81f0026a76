//! `.regent/id`, which ties a folder to its project. Another tool may keep files in `.regent/` too.

use std::io::{ErrorKind, Write};
use std::path::Path;

use uuid::Uuid;

use super::read_small;
use crate::store::{At, Result};

pub fn read(root: &Path) -> Option<Uuid> {
    read_small(&root.join(".regent/id"))?.trim().parse().ok()
}

/// Ties the folder to another project than it was.
pub fn replace(root: &Path, project: Uuid) -> Result<()> {
    let path = root.join(".regent/id");
    if read(root).is_some() && !root.join(".regent").is_symlink() {
        std::fs::remove_file(&path).at(&path)?;
    }
    write(root, project)
}

/// Writes the marker and hides it from git. Whatever is there already stays as it is.
pub fn write(root: &Path, project: Uuid) -> Result<()> {
    let folder = root.join(".regent");
    if folder.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
        return Ok(());
    }
    std::fs::create_dir_all(&folder).at(&folder)?;
    let shared = std::fs::read_dir(&folder).at(&folder)?.flatten().any(|entry| entry.file_name() != "id");
    let ignored = if shared { "/.gitignore\n/id\n" } else { "*\n" };
    for (name, text) in [(".gitignore", ignored), ("id", &format!("{}\n", project.simple()))] {
        let path = folder.join(name);
        match std::fs::File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            file => file.and_then(|mut file| file.write_all(text.as_bytes())).at(&path)?,
        }
    }
    Ok(())
}
