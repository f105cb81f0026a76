//! Subscriptions, and the notices that they bring.

use serde::{Deserialize, Serialize};

use crate::OsPath;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subscribe {
    /// Hear only of the workspace around this path, which stays watched for as long as the subscription lasts.
    pub cwd: Option<OsPath>,
}

/// What a subscriber is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Notice {
    /// Many files are being read, as in a first snapshot.
    Progress { root: String, done: u64, total: u64 },
    /// Bytes of transcripts are being read.
    Importing { root: String, done: u64, total: u64 },
    /// A step was recorded or amended.
    Step { root: String, step: String },
    /// The lines of these files or their origins have changed, or the files are gone. Paths are relative to `root`.
    Blame { root: String, paths: Vec<String> },
    /// Notices were dropped because the subscriber read too slowly, or history was erased. Ask for everything again.
    Missed,
}

impl Notice {
    /// The workspace that it is about.
    pub fn root(&self) -> Option<&str> {
        match self {
            Self::Progress { root, .. } | Self::Importing { root, .. } => Some(root),
            Self::Step { root, .. } | Self::Blame { root, .. } => Some(root),
            Self::Missed => None,
        }
    }
}
