//! The folder in which packs and an index are made before they count. Whatever a crash leaves there is waste.

use std::path::{Path, PathBuf};

use super::{At, Result};

pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(project: &Path) -> Result<Self> {
        let path = project.join("scratch");
        Self::clear(project).and_then(|()| std::fs::create_dir(&path).at(&path))?;
        Ok(Self(path))
    }

    pub fn clear(project: &Path) -> Result<()> {
        let path = project.join("scratch");
        if path.exists() { std::fs::remove_dir_all(&path).at(&path) } else { Ok(()) }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = std::fs::remove_dir_all(&self.0) {
            tracing::warn!(%error, path = %self.0.display(), "a scratch folder was left behind");
        }
    }
}
