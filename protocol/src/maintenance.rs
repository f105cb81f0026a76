//! The parameters and results of the methods that look after a store.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fsck {
    pub sound: bool,
    /// The project's folder in regent's home.
    pub store: String,
    pub packs: u64,
    pub records: u64,
    pub bytes: u64,
    /// Blobs that were erased or have expired.
    pub tombstones: u64,
    pub problems: Vec<Problem>,
    /// How many more problems there are.
    pub unlisted: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub part: Part,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Packs,
    Links,
    Index,
    Recorder,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reindexed {
    pub steps: u64,
    pub sessions: u64,
    pub index_bytes: u64,
}
