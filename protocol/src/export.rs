//! The history as flat rows, for a database. All text is masked.

use serde::{Deserialize, Serialize};

use crate::{ChangeKind, Evidence, Origin, OsPath, Outcome, Role};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExportQuery {
    pub cwd: OsPath,
    pub table: ExportTable,
    /// The `next` of the page before.
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ExportTable {
    /// Rows of the types `step` and `change`, newest first.
    Steps,
    Messages,
    Lines,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Exported {
    pub rows: Vec<ExportRow>,
    pub next: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ExportRowType {
    #[default]
    Step,
    /// What a step did to one file.
    Change,
    Message,
    /// The lines of one of today's files that have the same step, or none.
    Lines,
}

/// Every row has every field, and null where one does not apply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExportRow {
    #[serde(rename = "type")]
    pub kind: ExportRowType,
    /// RFC 3339 in UTC, always with six decimals.
    pub time: Option<String>,
    pub step: Option<String>,
    pub origin: Option<Origin>,
    pub agent: Option<String>,
    pub session: Option<String>,
    /// For a pulled session, the name that its record gives.
    pub shared_by: Option<String>,
    pub subagent: Option<String>,
    pub model: Option<String>,
    /// The same for the steps of a session that answer one prompt.
    pub turn: Option<String>,
    /// Its first 200 characters.
    pub prompt: Option<String>,
    pub tool: Option<String>,
    pub tool_call_id: Option<String>,
    pub outcome: Option<Outcome>,
    pub path: Option<String>,
    pub change: Option<ChangeKind>,
    pub added: Option<u64>,
    pub removed: Option<u64>,
    pub lines: Option<u64>,
    pub evidence: Option<Evidence>,
    /// A message's place in its session, from 0.
    pub seq: Option<u64>,
    pub role: Option<Role>,
    pub text: Option<String>,
}
