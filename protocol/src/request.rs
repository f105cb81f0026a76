//! The parameters of each method.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::OsPath;

/// One run of an agent's hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hook {
    /// A version 7 UUID: unique, and sorted by time.
    pub id: Uuid,
    /// When the hook started.
    pub time: Timestamp,
    pub agent: String,
    /// What the hook read on stdin, unparsed.
    pub payload: String,
    /// The size of a payload that was too large to send. `payload` is then empty.
    #[serde(default)]
    pub oversized: Option<u64>,
}

impl Hook {
    /// The time that a version 7 UUID holds.
    pub fn time_of(id: Uuid) -> Option<Timestamp> {
        let (seconds, nanoseconds) = id.get_timestamp()?.to_unix();
        Timestamp::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?).ok()
    }
}

/// Names a workspace by any path inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Place {
    pub cwd: OsPath,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Saved {
    pub path: OsPath,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subscribe {
    /// Hear only of the workspace around this path, which stays watched for as long as the subscription lasts.
    pub cwd: Option<OsPath>,
}

/// Lines `first` to `last`, from 1. With no `last`, or one past the end, up to the end of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineRange {
    pub first: u32,
    pub last: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BlameQuery {
    pub path: OsPath,
    /// No ranges means the whole file.
    #[serde(default)]
    pub ranges: Vec<LineRange>,
    /// The file as it was after this step, and not as it is on disk.
    pub at: Option<String>,
    /// The file as it is in this git commit, checked out or not. It does not go with `at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// Only the lines that this session wrote, or may have written.
    pub session: Option<String>,
    /// Leave out git's commit and author for baseline lines.
    #[serde(default)]
    pub no_git: bool,
    /// Whether secrets in the lines stay unmasked. By default they do only without `at` and `rev`: those lines are
    /// on disk.
    pub exact: Option<bool>,
    /// The content of an unsaved buffer, whose lines are then the ones numbered and answered for. Each keeps the
    /// origin of the recorded line that it is, and a new one has the origin `unsaved`. Lines end at line feeds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Leave the text out of the runs.
    #[serde(default)]
    pub no_text: bool,
    /// The `table` of an earlier answer. If this answer's is the same, its `causes` and `commits` are left empty.
    pub table: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WhyQuery {
    pub path: OsPath,
    pub line: u32,
    /// The file as it was after this step, and not as it is on disk.
    pub at: Option<String>,
    /// The file as it is in this git commit, checked out or not. It does not go with `at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    /// The content of an unsaved buffer, as for `blame`. `line` counts its lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LogQuery {
    pub cwd: OsPath,
    /// Only steps that changed this file, or a file in this folder.
    pub path: Option<OsPath>,
    pub session: Option<String>,
    pub agent: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// The most steps to return; 0 for all.
    #[serde(default)]
    pub limit: u32,
}

/// Names a step, session or object by its id or a unique prefix. `@` is the latest step that changed a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lookup {
    pub cwd: OsPath,
    pub id: String,
}

/// A [`Lookup`] whose answer has text from snapshots.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reading {
    pub cwd: OsPath,
    pub id: String,
    /// Leave the secrets in that text unmasked.
    #[serde(default)]
    pub exact: bool,
}
