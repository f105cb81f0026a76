//! The parameters and results of `backup` and `restore_backup`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::OsPath;

/// A backup is a tar file, and this is its first entry. The file therefore starts with these bytes.
pub const BACKUP_MANIFEST: &str = "regent-backup.json";

/// Whether this is a file that `backup` made, or what is left of one.
pub fn is_backup(path: &std::path::Path) -> bool {
    let mut start = [0; BACKUP_MANIFEST.len()];
    let mut read = || std::io::Read::read_exact(&mut std::fs::File::open(path)?, &mut start);
    // Opening a pipe would wait for its writer.
    path.is_file() && read().is_ok() && start == BACKUP_MANIFEST.as_bytes()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BackupFile {
    pub cwd: OsPath,
    /// An absolute path.
    pub file: OsPath,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BackedUp {
    pub file: OsPath,
    pub bytes: u64,
    pub sessions: u64,
    pub steps: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RestoredBackup {
    pub root: OsPath,
    /// When the backup was made, and in which folder.
    pub made: Timestamp,
    pub made_in: String,
    pub sessions: u64,
    pub steps: u64,
    /// How many of the backup's files are missing here, or have other content. They were left as they are.
    pub differing: u64,
    /// The backup's last step that has a snapshot of the folder.
    pub last_step: Option<String>,
    /// The project that this folder had until now. It holds no recorded call, and stays in regent's home.
    pub set_aside: Option<String>,
    /// Recording was paused when the backup was made, and still is.
    pub paused: bool,
}
