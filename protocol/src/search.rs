//! What `search` and `find` are asked, and what they answer.

use serde::{Deserialize, Serialize};

use crate::{Cause, Filter, OsPath};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SearchQuery {
    pub cwd: OsPath,
    /// For `search` the words, and for `find` the code. Nothing in it is syntax.
    pub text: String,
    /// For `search`: only texts that have the words in this order, with nothing but white space between them.
    #[serde(default)]
    pub phrase: bool,
    /// For `search`: only these kinds of text. None means all.
    #[serde(default)]
    pub roles: Vec<TextRole>,
    #[serde(flatten)]
    pub only: Filter,
    /// Only code in this file or folder, and the other texts of the turns that changed it.
    pub path: Option<OsPath>,
    /// Every recorded project, wherever `cwd` is. It does not go with `path`.
    #[serde(default)]
    pub all_projects: bool,
    /// The most hits to return; 0 for all.
    #[serde(default)]
    pub limit: u32,
    /// How many hits to pass over.
    #[serde(default)]
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum TextRole {
    /// What a person typed.
    Prompt,
    /// What an agent asked of a subagent.
    Task,
    /// What the agent said, or the plan that it put forward.
    Reply,
    Thinking,
    /// A shell command.
    Command,
    /// The lines that a step wrote in one file.
    Code,
    /// The output of a call that failed, or the lines of any command's that tell of a failure.
    Error,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hits {
    /// The best first.
    pub hits: Vec<Hit>,
    /// Whether the limit left some out.
    pub more: bool,
    /// With `all_projects`: each project that could not be searched, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

/// A text that was found. For what was said, `step` is the turn's next call or else its last; for a prompt, the first
/// that changed a file. It is absent if the turn made none. `time` is the text's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hit {
    pub role: TextRole,
    /// An excerpt, masked, with `…` where it was cut.
    pub text: String,
    /// Where `text` matches: each start and end, in Unicode code points from 0.
    pub highlights: Vec<[u32; 2]>,
    #[serde(flatten)]
    pub cause: Cause,
    /// For code: its file.
    pub path: Option<String>,
    /// For code with a snapshot: the line of the match, as the step left the file.
    pub line: Option<u32>,
    /// Higher is better. For `find`, the share of the code that the step wrote: 1 if it is all there, in one piece.
    pub score: f64,
    /// With `all_projects`: the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
}
