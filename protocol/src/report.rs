//! Where the lines of git's commits came from. All text is masked.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Cause, OsPath};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportQuery {
    pub cwd: OsPath,
    /// `BASE..HEAD`, `BASE...HEAD` or one commit. By default, what HEAD has that the default branch has not.
    pub range: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// As it was given, or the default.
    pub range: String,
    /// The merge base, which `head` is compared with. A root commit has none.
    pub base: Option<String>,
    pub head: String,
    pub commits: u64,
    pub lines: ReportedLines,
    pub sessions: u64,
    /// One for each agent and model, most lines first.
    pub agents: Vec<ReportedAgent>,
    /// In the order in which they first wrote one of the lines.
    pub prompts: Vec<Contribution>,
    /// One for each other origin that has lines.
    pub others: Vec<Contribution>,
    pub files: Vec<ReportedFile>,
}

/// `added` and `removed` are git's counts. The others add up to `added`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportedLines {
    pub added: u64,
    pub removed: u64,
    pub agent: u64,
    pub outside: u64,
    pub uncertain: u64,
    pub baseline: u64,
    /// Markers that regent itself wrote. Their contribution has the origin `outside`, and an `operation`.
    pub regent: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportedAgent {
    pub agent: String,
    pub model: Option<String>,
    pub lines: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportedFile {
    pub path: String,
    pub renamed_from: Option<String>,
    pub added: u64,
    pub removed: u64,
    pub binary: bool,
}

/// The lines of one prompt, with the cause of the first step that wrote one. For another origin, only the origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Contribution {
    #[serde(flatten)]
    pub cause: Cause,
    /// In a report, for a prompt such as "yes, do it": the message or plan that it answers.
    pub answers: Option<String>,
    pub lines: u64,
    /// A file is listed once for each model that wrote in it.
    pub files: Vec<ContributedLines>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ContributedLines {
    pub path: String,
    pub model: Option<String>,
    pub lines: u64,
    /// The first and last line of each, from 1.
    pub ranges: Vec<[u32; 2]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CommitsQuery {
    pub cwd: OsPath,
    /// As for `report`. By default HEAD's history, as far back as the record goes, and then what is not committed.
    pub range: Option<String>,
    /// The `next` of the page before.
    pub after: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Commits {
    /// Oldest first. Those with no line on record are left out, so a page may be empty and not the last.
    pub commits: Vec<ExplainedCommit>,
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExplainedCommit {
    /// None for the worktree's lines that are not committed.
    pub commit: Option<String>,
    pub time: Timestamp,
    /// The lines that it added, less those with no record. Prompts are cut to 200 characters.
    pub contributions: Vec<Contribution>,
}
