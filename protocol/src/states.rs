//! The parameters and results of the methods that compare past states or go on from one: `diff`, `timeline`, `fork`.

use serde::{Deserialize, Serialize};

use crate::{Cause, FileChange, OsPath, Scope};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DiffQuery {
    pub cwd: OsPath,
    /// A step or a session.
    pub id: String,
    /// Whose work to show. By default that of the step or session that `id` names.
    pub scope: Option<Scope>,
    /// Compare the state after `id` with the state after this step or session.
    pub to: Option<String>,
    /// Compare it with the files as they are now.
    #[serde(default)]
    pub disk: bool,
    /// With `to` or `disk`: start just before `id`.
    #[serde(default)]
    pub before: bool,
    /// Only these files and folders.
    #[serde(default)]
    pub paths: Vec<OsPath>,
    /// Leave secrets unmasked.
    #[serde(default)]
    pub exact: bool,
    #[serde(default)]
    pub form: DiffForm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum DiffForm {
    /// For `git apply`.
    #[default]
    Patch,
    /// For reading: binary files are only named.
    Text,
    /// No text at all.
    Stat,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diff {
    pub files: Vec<String>,
    pub changes: Vec<FileChange>,
    pub diff: Option<Text>,
    /// The files whose part of `diff` is not the whole truth.
    pub flaws: Vec<Flaw>,
    /// Changes that may be part of this work, and are left out.
    pub uncertain: Vec<Cause>,
}

/// A string, or an array of bytes if they are not UTF-8.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Text {
    Unicode(String),
    Bytes(Vec<u8>),
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Unicode)
    }
}

impl Text {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Unicode(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Flaw {
    pub path: String,
    pub because: FlawBecause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum FlawBecause {
    Masked,
    TooLarge,
    Erased,
    /// The work and somebody else's changed each other's lines, so the file is listed once for each stretch.
    Entangled,
    /// It was also changed in another worktree.
    Elsewhere,
    /// It was also changed by an imported step.
    Imported,
}

impl FlawBecause {
    /// What is the matter, to be followed by the files' names.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Masked => "secrets are masked (--exact shows them) in",
            Self::TooLarge => "a version was too large to store of",
            Self::Erased => "a version was erased or has expired of",
            Self::Entangled => "others changed the same lines in between, so each stretch of work is listed apart for",
            Self::Imported => "imported steps have no snapshots, so their changes are left out for",
            Self::Elsewhere => "changes in another worktree are left out for",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TimelineQuery {
    pub cwd: OsPath,
    /// Start after this step. By default, where recording began.
    pub after: Option<String>,
    /// End with this step. By default, now.
    pub until: Option<String>,
}

/// What a search through a worktree's states needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Timeline {
    pub root: OsPath,
    /// The steps that changed a file, oldest first.
    pub steps: Vec<String>,
    /// The step that `after` names.
    pub after: Option<String>,
    /// The topmost files and folders in the workspace that no snapshot holds.
    pub unrecorded: Vec<OsPath>,
    /// The state that has no files, for a checkout's `from`.
    pub empty: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ForkRequest {
    pub cwd: OsPath,
    /// A step, or with `whole` a session.
    pub id: String,
    /// Copy the whole conversation, and take the files of its last step.
    #[serde(default)]
    pub whole: bool,
    /// The folder that holds the step's files, and becomes a worktree. With none the session goes on in this one.
    pub into: Option<OsPath>,
    /// Copy no conversation.
    #[serde(default)]
    pub files_only: bool,
    /// Check the request and say what it concerns. `into` must then still be new or empty.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Forked {
    /// The workspace that was asked.
    pub root: OsPath,
    /// Where it branches off. A session may have no step.
    pub source: Option<Cause>,
    pub has_snapshot: bool,
    /// Git's HEAD at that step, if it is a call.
    pub head: Option<String>,
    /// Whether that step found a repository with no commit, or none at all.
    pub is_unborn: bool,
    /// The state that has no files, for a checkout's `from`.
    pub empty: String,
    /// Absent from a dry run, and where the agent cannot resume from a file.
    pub conversation: Option<Resumable>,
}

/// A new session, in the form that its agent resumes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Resumable {
    pub agent: String,
    pub session: String,
    /// Where to start the agent.
    pub cwd: OsPath,
    pub file: String,
}
