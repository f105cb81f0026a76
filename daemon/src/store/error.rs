//! The ways in which storage fails.

use std::io;
use std::path::{Path, PathBuf};

use regent_protocol::{Failure, FailureKind};

use crate::model::Hash;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} has store format {found}, which is newer than this regent", path.display())]
    NewerFormat { path: PathBuf, found: u32 },
    #[error("{} is damaged at byte {offset}", path.display())]
    Damaged { path: PathBuf, offset: u64 },
    #[error("object {0} is missing from the store")]
    Missing(Hash),
    #[error("object {0} does not hold what its name says")]
    Corrupt(Hash),
    #[error("object {0} is stored against an earlier version that is missing or damaged")]
    Baseless(Hash),
    #[error("object {0} is not in its pack's table; remove the .table file, which is made again")]
    Unlisted(Hash),
    #[error("a record cannot be encoded or decoded: {0}")]
    Encoding(#[from] postcard::Error),
    #[error("the index failed: {0}")]
    Index(#[from] sqlx::Error),
}

impl Error {
    /// Whether the same work may succeed later, as after a full disk.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Io { .. } | Self::Index(_))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cure = match error {
            Error::Io { .. } | Error::Index(_) => "check the disk's free space and permissions, then try again",
            Error::NewerFormat { .. } => "upgrade regent; the store was left untouched",
            _ => "`rgt fsck` names what is damaged; restore the project's folder in regent's home from a backup",
        };
        FailureKind::Storage.because(error.to_string(), cure)
    }
}

/// Names the file in an I/O error.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}
