//! Who wrote something, and how that is known.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// A tool call wrote it.
    Agent,
    /// No call accounts for it: a person, an editor, another program.
    Outside,
    /// It was there when recording began, or came through git with no record.
    #[default]
    Baseline,
    /// Several writers are possible: see `candidates`.
    Uncertain,
    /// Only in answer to a query with `text`: the line is in no recorded version, and has no author.
    Unsaved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The call's input states the text.
    Declared,
    /// It changed while the call ran, and nothing else explains it.
    Observed,
    /// It was recognised in an imported or shared record.
    Matched,
}

/// Who made a step, and for which prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cause {
    pub origin: Origin,
    /// 64 hex digits. Baseline lines have none.
    pub step: Option<String>,
    pub agent: Option<String>,
    /// The agent's own id.
    pub session: Option<String>,
    /// For a pulled session: the name that its record gives for who shared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Subagent>,
    pub model: Option<String>,
    pub tool: Option<String>,
    pub tool_call_id: Option<String>,
    /// What the person typed: all of it in `why` and `show`, elsewhere the first 200 characters.
    pub prompt: Option<String>,
    pub time: Option<Timestamp>,
    /// For `uncertain`: the possible writers, likeliest first. One may be `outside`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Cause>,
    /// For a step of regent's own, whose origin is `outside`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<crate::Operation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subagent {
    pub id: String,
    pub kind: Option<String>,
    /// What its parent asked of it, cut like `prompt`.
    pub task: Option<String>,
}

/// The git commit that holds a baseline line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub email: String,
    pub time: Timestamp,
    pub summary: String,
}
