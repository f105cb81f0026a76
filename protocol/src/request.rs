//! Hooks and saves, and the parameters that several methods share.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::OsPath;

/// One run of an agent's hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hook {
    /// A version 7 UUID: unique, and sorted by time.
    pub id: Uuid,
    /// When the hook started.
    pub time: Timestamp,
    pub agent: String,
    /// What the hook read on stdin, unparsed.
    pub payload: String,
    /// The size of a payload that was too large to send. `payload` is then empty.
    #[serde(default)]
    pub oversized: Option<u64>,
}

impl Hook {
    /// The time that a version 7 UUID holds.
    pub fn time_of(id: Uuid) -> Option<Timestamp> {
        let (seconds, nanoseconds) = id.get_timestamp()?.to_unix();
        Timestamp::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?).ok()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Saved {
    pub path: OsPath,
}

/// Names a workspace by any path inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Place {
    pub cwd: OsPath,
}

/// Names a step, session or object by its id or a unique prefix. `@` is the latest step that changed a file, or the
/// last session that did.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lookup {
    pub cwd: OsPath,
    pub id: String,
}

/// A [`Lookup`] whose answer has text from snapshots.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reading {
    pub cwd: OsPath,
    pub id: String,
    /// Leave the secrets in that text unmasked.
    #[serde(default)]
    pub exact: bool,
}

/// Which of the recorded work a question is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Filter {
    /// Only this agent's work. Case makes no difference, and a name that is neither built in nor on record is an error.
    pub agent: Option<String>,
    /// Only the work of models with this in their name. Case makes no difference.
    pub model: Option<String>,
    /// Only this session's work.
    pub session: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}
