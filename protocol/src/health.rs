//! What is asked and answered about the recording itself: projects, pauses and check-ups.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{BadPayloads, OsPath};

/// An event of no use to the recorder whose payload holds this text, and then a UUID, is a probe: the daemon
/// notes that it came.
pub const PROBE_MARK: &str = "regent-probe-";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Projects {
    /// The most recently changed first.
    pub projects: Vec<ProjectSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProjectSummary {
    pub project: String,
    pub roots: Vec<ProjectRoot>,
    /// Whether the daemon holds its store open and watches its files at this moment.
    pub open: bool,
    pub paused: Option<Timestamp>,
    /// All that it takes in regent's home.
    pub bytes: u64,
    /// When something was last recorded.
    pub updated: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProjectRoot {
    pub path: OsPath,
    /// False too if an unrelated repository has taken its place.
    pub exists: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Forget {
    /// The whole id.
    pub project: String,
}

/// The answer to `pause` and `resume`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Recording {
    pub root: String,
    pub project: String,
    /// Since when it is paused, if it is.
    pub paused: Option<Timestamp>,
    /// False if it was so already.
    pub changed: bool,
}

/// Of the latest events since the project was opened, in milliseconds from the start of the hook.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Latency {
    pub samples: u32,
    pub median_ms: f64,
    pub p95_ms: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckupQuery {
    pub cwd: OsPath,
    /// Transcripts that may be of sessions in this workspace.
    #[serde(default)]
    pub transcripts: Vec<TranscriptFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TranscriptFile {
    pub agent: String,
    pub session: String,
    pub path: OsPath,
}

/// What the daemon knows of its own health.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Checkup {
    /// The UUIDs of the latest probes that came while their hooks waited.
    pub probes: Vec<String>,
    pub bad_payloads: BadPayloads,
    /// The faults of all open projects.
    pub faults: Vec<Fault>,
    /// Damage to this project's packs that a read has met, or that the checksums of the newest show.
    pub damage: Option<String>,
    /// Sessions whose transcripts show work in this workspace for which no event came, the latest first.
    pub gaps: Vec<Gap>,
    /// When this project last had an event.
    pub last_event: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fault {
    pub root: String,
    pub fault: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Gap {
    pub agent: String,
    pub session: String,
    /// The last event that did come.
    pub heard: Option<Timestamp>,
    /// The last work that the transcript shows.
    pub worked: Timestamp,
}
