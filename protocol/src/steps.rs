//! Steps, as `log` and `show` give them.

use serde::{Deserialize, Serialize};

use crate::{Cause, Filter, OsPath};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LogQuery {
    pub cwd: OsPath,
    /// Only steps that changed this file, or a file in this folder.
    pub path: Option<OsPath>,
    #[serde(flatten)]
    pub only: Filter,
    /// The most steps to return; 0 for all.
    #[serde(default)]
    pub limit: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Log {
    /// Newest first.
    pub steps: Vec<Step>,
    /// Whether the limit left older steps out.
    pub more: bool,
    /// With a session named: files that it shares with other active sessions.
    pub overlaps: Vec<Overlap>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    #[serde(flatten)]
    pub cause: Cause,
    pub summary: Option<String>,
    /// Absent unless the step is a tool call.
    pub outcome: Option<Outcome>,
    /// Steps with the same `turn` answer the same prompt.
    pub turn: Option<String>,
    /// The previous step of the same session or subagent.
    pub parent: Option<String>,
    /// A subagent's last step, or the step that this session was forked from.
    pub secondary_parent: Option<String>,
    /// In `log` and `show`: the rewind, revert or undo that has taken it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken_back_by: Option<String>,
    pub files: Vec<String>,
    /// One for each of `files`.
    pub changes: Vec<FileChange>,
    /// It was read from a transcript, a note or a shared record, and has no snapshot.
    #[serde(default)]
    pub imported: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Running,
    Succeeded,
    Failed,
    Denied,
    Interrupted,
    /// It was sent to the background.
    Background,
    /// The agent never said how it ended.
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    pub renamed_from: Option<String>,
    /// This and `removed` are 0 for `checkout`, which counts no lines.
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// A file that several active sessions have changed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Overlap {
    pub path: String,
    pub sessions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Show {
    #[serde(flatten)]
    pub step: Step,
    /// The call's input, as the agent gave it.
    pub arguments: Option<serde_json::Value>,
    /// The call's output or error, as text.
    pub result: Option<String>,
    #[serde(flatten)]
    pub conversation: Conversation,
    /// All its files, as a unified diff with git's headers.
    pub diff: String,
}

/// What was said around one call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Conversation {
    /// For a prompt such as "yes, do it", the message or plan that it answers.
    pub answers: Option<String>,
    /// The turn's last thinking before the call.
    pub thinking: Option<String>,
    /// `reply_before` and `reply_after` as one text.
    pub reply: Option<String>,
    pub reply_before: Option<String>,
    pub reply_after: Option<String>,
}
