//! The parameters and results of the methods behind `rgt push`, `rgt pull` and `rgt bundle`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{OsPath, Skipped};

/// How much a record tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ShareLevel {
    /// Who wrote which lines, and no text.
    Lines,
    /// Also the prompts.
    #[default]
    Prompts,
    /// Also the agent's thinking and replies.
    Full,
}

impl fmt::Display for ShareLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["lines", "prompts", "full"][*self as usize])
    }
}

/// How a project shares its records.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sharing {
    pub root: OsPath,
    /// A bare repository of regent's own, which the caller fetches into and pushes from.
    pub repository: OsPath,
    /// This clone's records are under `refs/regent/SOURCE` on a remote.
    pub source: String,
    pub remotes: Vec<SharedRemote>,
}

/// A remote that was pushed to or pulled from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SharedRemote {
    /// A hash of its URL, in hex digits. Its refs are fetched to `refs/remotes/KEY/`.
    pub key: String,
    /// As it was typed.
    pub name: String,
    /// What the user has agreed to push there.
    pub level: Option<ShareLevel>,
    /// The remote that has the code, if one was named.
    pub code: Option<String>,
    pub pulled: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DraftPush {
    pub cwd: OsPath,
    /// With the level to push at. Unless this is a dry run or a retraction, it is kept as agreed.
    pub remote: SharedRemote,
    /// Commits that the code's remote has.
    pub tips: Vec<String>,
    /// Who shares, as git knows them.
    pub name: String,
    pub email: String,
    /// Sessions to withdraw. With any, nothing else changes.
    pub retract: Vec<String>,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Draft {
    /// The commit that the remote's ref had, and the one to put in its place. The second is absent if nothing changes.
    pub base: Option<String>,
    pub commit: Option<String>,
    /// The records that are new or have changed.
    pub sessions: Vec<SharedSession>,
    /// The sessions that were retracted just now, and of those the ones that the remote had.
    pub retracted: Vec<String>,
    pub withdrawn: Vec<String>,
    /// How many records stay as they are.
    pub unchanged: u64,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SharedSession {
    pub session: String,
    pub agent: String,
    pub steps: u64,
    pub lines: u64,
    pub files: Vec<String>,
    /// In a dry run, every text that the record holds.
    pub texts: Vec<SharedText>,
    /// In a dry run, [the record itself](teams.md#the-record-format).
    pub record: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SharedText {
    /// `prompt`, `task`, `thinking` or `reply`.
    pub kind: String,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TakePull {
    pub cwd: OsPath,
    /// Only its key and name count.
    pub remote: SharedRemote,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pulled {
    /// How many clones have records on the remote.
    pub clones: u64,
    /// The sessions that were new or had changed.
    pub sessions: u64,
    pub sharers: Vec<PulledFrom>,
    /// The sessions that their owners had retracted, and that are now gone from here.
    pub retracted: u64,
    /// The lines of this worktree that got their step by it.
    pub lines: u64,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PulledFrom {
    pub name: String,
    pub sessions: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MakeBundle {
    pub cwd: OsPath,
    pub sessions: Vec<String>,
    pub level: ShareLevel,
    /// Who shares them.
    pub name: String,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bundle {
    pub sessions: Vec<SharedSession>,
    /// The file's content, for the caller to write.
    pub content: String,
}
