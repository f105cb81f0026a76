//! The parameters and results of the methods that look after a store.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::OsPath;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fsck {
    pub sound: bool,
    /// The project's folder in regent's home.
    pub store: String,
    pub packs: u64,
    pub records: u64,
    pub bytes: u64,
    /// Blobs that were erased or have expired.
    pub tombstones: u64,
    pub problems: Vec<Problem>,
    /// How many more problems there are.
    pub unlisted: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Problem {
    pub part: Part,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Packs,
    Links,
    Index,
    Recorder,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reindexed {
    pub steps: u64,
    pub sessions: u64,
    pub index_bytes: u64,
}

/// It has no `Debug`, so that the text cannot reach a log.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Erase {
    pub cwd: OsPath,
    pub target: EraseTarget,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EraseTarget {
    Text(String),
    /// A file, or a folder of them. It need not exist any more.
    File(OsPath),
    Session(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Erased {
    pub dry_run: bool,
    /// How many prompts, arguments, results and pieces of transcript held it.
    pub texts: u64,
    /// The sessions that those belong to.
    pub sessions: Vec<String>,
    pub files: Vec<ErasedFile>,
    /// Bytes that belong to no step were removed, because they hold it or are too damaged to tell.
    pub waste: bool,
    pub rejected_payloads: u64,
    /// Where regent still has it.
    pub kept: Vec<Kept>,
    /// The agents' own transcripts that still have it. regent never changes them.
    pub transcripts: Vec<String>,
    /// The project's records have been pushed, so a remote may have it until the next push.
    #[serde(default)]
    pub pushed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErasedFile {
    pub path: String,
    pub versions: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Kept {
    pub because: KeptBecause,
    /// A file, a session, or words for the place.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum KeptBecause {
    /// The file has it now, and its next change will be measured against that.
    OnDisk,
    /// It is being recorded at this moment.
    InUse,
    /// It is part of a name, which other objects' ids depend on.
    Name,
    /// Another session or a file has the very same text.
    Shared,
    /// A fork has its own copy of the conversation.
    Fork,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pin {
    pub cwd: OsPath,
    /// With none, nothing changes.
    #[serde(default)]
    pub sessions: Vec<String>,
    #[serde(default)]
    pub remove: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pins {
    /// Every pinned session of the project.
    pub pinned: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collect {
    pub cwd: OsPath,
    #[serde(default)]
    pub dry_run: bool,
}

/// For how many days each kind of history is kept; 0 for ever.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Policy {
    pub session_days: f64,
    pub failed_days: f64,
    pub outside_days: f64,
}

impl Policy {
    pub fn is_set(&self) -> bool {
        self.session_days > 0.0 || self.failed_days > 0.0 || self.outside_days > 0.0
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collected {
    pub dry_run: bool,
    pub policy: Policy,
    pub expired: Vec<Expired>,
    /// The steps of the expired sessions.
    pub steps: u64,
    /// The expired steps that are no call's.
    pub outside_steps: u64,
    /// Sessions that are old enough to expire, and stay.
    pub spared: Vec<Spared>,
    /// Of objects and index together. In a dry run, the size afterwards is an estimate.
    pub bytes_before: u64,
    pub bytes_after: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Expired {
    pub session: String,
    /// It stays in the list of sessions, with its error.
    pub failed: bool,
    pub updated: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Spared {
    pub session: String,
    pub because: SparedBecause,
    /// One file in which it owns a line.
    pub path: Option<String>,
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SparedBecause {
    Pinned,
    Active,
    Worktree,
    Branch,
    /// `undo` would bring its work back.
    Undo,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Object {
    pub id: String,
    /// `blob`, `tree`, `blame`, `step`, `transcript` or `tombstone`.
    pub kind: String,
    /// A blob is a string, or an array of bytes when it is not UTF-8. Other kinds are their fields.
    pub content: serde_json::Value,
    /// Whether secrets were masked in it on the way out.
    #[serde(default)]
    pub masked: bool,
}
