//! Paths inside a workspace, as bytes.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize, Serializer};

/// A path from the workspace root, joined by `/`. The root itself is empty.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct RepoPath(Box<[u8]>);

/// A path of one component.
pub type Name = RepoPath;

impl RepoPath {
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(bytes.as_ref().into())
    }

    pub fn within(root: &Path, path: &Path) -> Option<Self> {
        Some(Self::new(path.strip_prefix(root).ok()?.as_os_str().as_bytes()))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.0))
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        if self.is_root() { root.to_owned() } else { root.join(self.as_path()) }
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, name: &[u8]) -> Self {
        if self.is_root() { Self::new(name) } else { Self([&self.0, &b"/"[..], name].concat().into()) }
    }

    pub fn is_env_file(&self) -> bool {
        self.name().starts_with(b".env") || self.name().ends_with(b".env")
    }

    /// An `.env` file, and not an example of one.
    pub fn holds_secrets(&self) -> bool {
        self.is_env_file()
            && ![".example", ".sample", ".template"].iter().any(|end| self.name().ends_with(end.as_bytes()))
    }

    pub fn name(&self) -> &[u8] {
        self.0.rsplit_once_str("/").map_or(&self.0, |(_, name)| name)
    }

    /// The folder that holds this path. The root is its own.
    pub fn parent(&self) -> Self {
        self.0.rsplit_once_str("/").map_or_else(Self::default, |(parent, _)| Self::new(parent))
    }

    /// This path, then each folder above it, up to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |path| (!path.is_root()).then(|| path.parent()))
    }

    pub fn components(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|byte| *byte == b'/').filter(|name| !name.is_empty())
    }

    /// Whether `path` is this one or lies below it.
    pub fn contains(&self, path: &Self) -> bool {
        self.is_root() || path.0.strip_prefix(&*self.0).is_some_and(|rest| rest.first().is_none_or(|b| *b == b'/'))
    }
}

impl std::borrow::Borrow<[u8]> for RepoPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in <[u8]>::utf8_chunks(&self.0) {
            f.write_str(chunk.valid())?;
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02X}"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.0.as_bstr(), f)
    }
}

impl Serialize for RepoPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_bytes(&self.0) }
    }
}
