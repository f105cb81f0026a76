//! The question and the answer of `audit`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Filter, OsPath, Outcome};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditQuery {
    pub cwd: OsPath,
    /// With none here and no `session`, all. `model` picks the sessions that used it, with all their calls.
    #[serde(default)]
    pub sessions: Vec<String>,
    #[serde(flatten)]
    pub only: Filter,
    /// Patterns to add to the setting `audit_sensitive`.
    #[serde(default)]
    pub sensitive: Vec<String>,
    /// Patterns to add to the setting `audit_ignore`.
    #[serde(default)]
    pub ignore: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Audit {
    /// The most recently active first. Each of their lists is in order of time.
    pub sessions: Vec<AuditedSession>,
    /// What this audit could not see, in sentences.
    pub blind_spots: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditedSession {
    pub session: String,
    pub agent: String,
    /// The start of its first prompt.
    pub prompt: Option<String>,
    pub started: Timestamp,
    /// How many calls were looked at.
    pub calls: u32,
    /// How many of them ran a program or a tool whose own doings cannot be told.
    pub opaque: u32,
    /// How many of them were read from a transcript.
    pub imported: u32,
    /// Files that fit a sensitive pattern, wherever they are.
    pub sensitive: Vec<Touch>,
    /// Files that are not in the workspace.
    pub outside: Vec<Touch>,
    pub network: Vec<Contact>,
    /// Shell commands, and calls of tools that regent does not know.
    pub commands: Vec<Execution>,
    pub masked: Vec<Masking>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditedCall {
    pub step: String,
    pub time: Timestamp,
    pub tool: String,
    pub outcome: Outcome,
    /// It was denied, or is a file tool that failed, so it did nothing.
    pub attempt: bool,
    /// Its command, file or pattern, up to 2,000 characters.
    pub summary: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Touch {
    /// From the workspace's root, or from `~`, or absolute. `*` stands for what a command left open.
    pub path: String,
    pub access: Access,
    /// The sensitive pattern that it fits.
    pub pattern: Option<String>,
    #[serde(flatten)]
    pub call: AuditedCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    /// Written, moved or deleted, or its permissions changed.
    Write,
    /// Given to a program or a tool, which may have done either.
    Named,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contact {
    /// A tool, or a program and perhaps its command: `WebFetch`, `curl`, `git push`.
    pub through: String,
    /// Those that the call names.
    pub hosts: Vec<String>,
    #[serde(flatten)]
    pub call: AuditedCall,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Execution {
    /// Each program that the command runs, or else the tool.
    pub programs: Vec<String>,
    #[serde(flatten)]
    pub call: AuditedCall,
}

/// One text that had secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Masking {
    pub role: crate::Role,
    /// Each kind of secret, as in `[masked:KIND]`.
    pub kinds: Vec<String>,
    pub count: u32,
    pub time: Option<Timestamp>,
    /// For a call or its result.
    pub step: Option<String>,
    pub summary: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MaskQuery {
    pub cwd: OsPath,
    pub text: String,
}
