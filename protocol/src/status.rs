//! What `status`, `enrol` and `daemon` tell of a workspace and of the daemon.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Overlap, Session, Step};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Status {
    pub root: String,
    pub project: String,
    pub files: u64,
    pub steps: u64,
    pub sessions: u64,
    pub active_sessions: Vec<Session>,
    pub last_step: Option<Step>,
    pub overlaps: Vec<Overlap>,
    /// Why changes are found by sweeping the tree. Absent while the watcher is trusted.
    pub sweep: Option<String>,
    pub store_bytes: u64,
    /// Bytes a day, over the last week of use.
    #[serde(default)]
    pub store_growth: u64,
    pub index_bytes: u64,
    #[serde(default)]
    pub refs: u64,
    /// Until a hook's barrier is done, which is what the agent waits for.
    pub hook_latency: Option<crate::Latency>,
    /// Until a finished call is attributed and in the store.
    pub step_latency: Option<crate::Latency>,
    /// Since when the recording is paused, if it is.
    pub paused: Option<Timestamp>,
    pub passed_over: Vec<PassedOver>,
    /// Payloads that could not be recorded, for all projects: most cannot be traced to one.
    pub bad_payloads: BadPayloads,
    /// Why this project's events are waiting in the journal, if they are.
    pub fault: Option<String>,
    pub daemon: Daemon,
}

/// Something in the workspace that is not ignored, and whose content is not recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PassedOver {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BadPayloads {
    pub broken: u64,
    pub unknown: u64,
    pub oversized: u64,
    /// Events that found the daemon away and the spool full.
    pub dropped: u64,
    pub last_reason: Option<String>,
    pub last_time: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Daemon {
    pub pid: u32,
    pub socket: String,
    pub version: String,
    pub started: Timestamp,
    /// Whether the login service started it, and not a client.
    #[serde(default)]
    pub service: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Enrolled {
    pub root: String,
    pub project: String,
    /// False if it was enrolled before.
    pub new: bool,
    pub files: u64,
    pub passed_over: Vec<PassedOver>,
}
