//! The question and the answer of `trace`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Cause, Commit, Evidence, OsPath};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TraceQuery {
    /// Relative paths in the texts are tried from here and from the workspace's root.
    pub cwd: OsPath,
    /// Each is what a test runner, a compiler or a crash printed, or a JUnit XML report.
    pub texts: Vec<String>,
    /// The files as they were after this step, and not as they are on disk.
    pub at: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trace {
    /// The workspace.
    pub root: String,
    /// Those that wrote a location, the likeliest to have caused the failure first.
    pub sessions: Vec<TracedSession>,
    /// Each line of the workspace that the texts name, once. The nearest to a failure is first.
    pub locations: Vec<TracedLine>,
    /// Places that are no library's, and that cannot be told to be one line of the workspace.
    pub unplaced: Vec<Unplaced>,
    /// How many places are in libraries.
    pub in_libraries: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TracedSession {
    pub session: String,
    pub agent: String,
    /// The teammate whose session it is.
    pub shared_by: Option<String>,
    /// The sum of its locations' weights.
    pub score: f64,
    /// Indexes into `locations`.
    pub locations: Vec<usize>,
    /// Whether it is only a candidate for each of them.
    pub uncertain: bool,
    /// The step, the prompt and the time are those of its first location.
    pub step: Option<String>,
    pub prompt: Option<String>,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TracedLine {
    pub path: String,
    pub line: u32,
    pub text: String,
    /// The path and line as they were first printed.
    pub printed: String,
    /// The number that was printed, if the quoted code has moved from there to `line`.
    pub moved_from: Option<u32>,
    /// 1 for each failure at this line; less for a caller, a test or a warning.
    pub weight: f64,
    #[serde(flatten)]
    pub cause: Cause,
    pub evidence: Option<Evidence>,
    pub commit: Option<Commit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unplaced {
    /// The path and line as they were printed.
    pub printed: String,
    pub reason: WhyUnplaced,
    /// The workspace's files that it is, or may be.
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum WhyUnplaced {
    /// No recorded file fits.
    Unknown,
    /// Several files fit, or one fits too loosely.
    Ambiguous,
    /// The file has no such line now, or the line is not the code that was quoted.
    Changed,
}
