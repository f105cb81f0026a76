//! The parameters and results of `annotate`, and what `why` says of a marker.

use serde::{Deserialize, Serialize};

use crate::{OsPath, Restored};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Annotate {
    pub cwd: OsPath,
    /// Files, or folders of them.
    pub paths: Vec<OsPath>,
    /// Remove the markers.
    #[serde(default)]
    pub strip: bool,
    /// Plan, and answer with the diff.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Annotated {
    #[serde(flatten)]
    pub restored: Restored,
    /// How many markers the blocks have afterwards or, with `strip`, how many are removed.
    pub markers: u64,
    pub skipped: Vec<Unmarked>,
}

/// A file or a block that is left as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unmarked {
    pub path: String,
    /// From 1, in the file as it was.
    pub line: Option<u32>,
    pub because: UnmarkedBecause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum UnmarkedBecause {
    /// The file is in no language whose comments regent knows, or is not UTF-8.
    Language,
    /// At that line it is not clear what is code and what is a string or a comment.
    Syntax,
    /// A comment near the block that starts there could change its meaning.
    NoSafePlace,
    /// The file is read-only, or has other names that a new version would not reach.
    Protected,
    /// Its first comments say that a program has made it.
    Generated,
    /// The marker on that line has come to stand in a string or the like, which removing it would change.
    Enclosed,
}

/// A marker that `why` was asked about. If its step's lines are below it, the answer is about the first of those.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Marker {
    pub line: u32,
    /// As the marker has it.
    pub step: String,
}

/// A line of a file in the workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileLine {
    /// Absolute.
    pub path: OsPath,
    pub line: u32,
}
