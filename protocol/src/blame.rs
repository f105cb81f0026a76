//! The parameters and results of `blame` and `why`.

use serde::{Deserialize, Serialize};

use crate::{Cause, Commit, Conversation, Evidence, OsPath};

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

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Blame {
    pub path: String,
    /// In order of line. Lines that the query left out are in no run.
    pub runs: Vec<Run>,
    /// With `text`, some may be in no run.
    pub causes: Vec<Cause>,
    pub commits: Vec<Commit>,
    /// Names `causes` and `commits` together. Edits to an unsaved buffer do not change it for a whole file.
    pub table: String,
}

/// Consecutive lines with one origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Run {
    /// The number of the first line, from 1.
    pub line: u32,
    /// How many there are.
    pub lines: u32,
    /// Each line, without its ending. Absent with `no_text`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub text: Vec<String>,
    /// An index into `causes`.
    pub cause: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// An index into `commits`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<usize>,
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
pub struct Why {
    pub path: String,
    pub line: u32,
    pub text: String,
    #[serde(flatten)]
    pub cause: Cause,
    pub evidence: Option<Evidence>,
    pub commit: Option<Commit>,
    /// What the call was aimed at, in a few words: its file, command or pattern.
    pub summary: Option<String>,
    #[serde(flatten)]
    pub conversation: Conversation,
    /// The workspace files that the session read in this turn, before the call.
    pub files_read: Vec<String>,
    /// The step's change to this file, as a unified diff.
    pub diff: Option<String>,
    /// The line's number on the new side of `diff`.
    pub diff_line: Option<u32>,
    /// Each step that touched the line, newest first.
    pub history: Vec<LineVersion>,
    /// If the line that was asked about is one of `annotate`'s comments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marker: Option<crate::Marker>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineVersion {
    pub change: LineChange,
    pub path: String,
    /// The line's number and text after this step.
    pub line: u32,
    pub text: String,
    #[serde(flatten)]
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum LineChange {
    /// The step added the line; with origin `baseline`, it was already there.
    Written,
    /// The step wrote the line in place of the next, older version.
    Replaced,
    Reformatted,
    /// The step moved the line, or renamed its file.
    Moved,
    /// A rewind, revert or restore brought the line back.
    Restored,
}
