//! The parameters and results of `import` and `past_projects`.

use serde::{Deserialize, Serialize};

use crate::OsPath;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Import {
    pub cwd: OsPath,
    /// Files and folders of transcripts, which may come from another machine. With none, what Entire and git-ai
    /// keep in the repository is read too.
    #[serde(default)]
    pub paths: Vec<OsPath>,
    /// Where agents keep the transcripts of all projects. Only this project's are taken.
    #[serde(default)]
    pub folders: Vec<OsPath>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Imported {
    pub root: OsPath,
    /// One for each agent whose transcripts were found.
    pub agents: Vec<ImportedAgent>,
    /// Absent unless the repository has notes of git-ai's.
    pub notes: Option<ImportedNotes>,
    /// How many bytes of transcripts and notes were read.
    pub bytes: u64,
    pub skipped: Vec<Skipped>,
    /// The workspace's lines that this and earlier imports explain, and the files that hold them.
    pub lines: u64,
    pub files: u64,
    /// One of those lines.
    pub example: Option<ExampleLine>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ImportedAgent {
    pub agent: String,
    /// The sessions that were new or have grown, and the steps that this added.
    pub sessions: u64,
    pub steps: u64,
    /// The sessions that were on record already.
    pub known: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ImportedNotes {
    /// The notes that were new or have changed, and those that were on record already.
    pub notes: u64,
    pub known: u64,
    /// The sessions that were new or have grown, and the steps that this added.
    pub sessions: u64,
    pub steps: u64,
}

/// A file that was left out, or some of its rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// How many rows, or 0 for the whole file.
    pub rows: u64,
    /// The line of the first of them, from 1.
    pub line: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExampleLine {
    pub path: String,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TranscriptFolders {
    pub folders: Vec<OsPath>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PastProjects {
    /// The one with the most sessions first.
    pub projects: Vec<PastProject>,
}

/// A folder on this machine in which agents have worked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PastProject {
    pub root: OsPath,
    pub sessions: u64,
    pub agents: Vec<String>,
}
