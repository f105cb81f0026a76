//! The models that transcripts named after a call's Cause was written, or that differ from the one that its hook named.

use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashSet;
use parking_lot::RwLock;

use super::{Index, id_key};
use crate::model::StepId;
use crate::store::Result;

/// The keys of the steps that have such a model. They are about one a session, and are kept in memory so that blame
/// need not wait for the index to learn that a step is none of them.
#[derive(Default)]
pub(super) struct Late {
    steps: RwLock<HashSet<i64>>,
    has_grown: AtomicBool,
}

impl Late {
    pub fn add(&self, steps: Vec<i64>) {
        if !steps.is_empty() {
            self.steps.write().extend(steps);
            self.has_grown.store(true, Ordering::Release);
        }
    }
}

impl Index {
    /// As of the last time that the index caught up.
    pub fn has_late_model(&self, step: StepId) -> bool {
        self.late.steps.read().contains(&id_key(step.hash))
    }

    /// Whether a step has got one since this was last asked.
    pub fn has_learned_a_model(&self) -> bool {
        self.late.has_grown.swap(false, Ordering::Acquire)
    }

    /// None if the step's Cause has the right one, as of the last time that the index caught up.
    pub fn late_model(&self, step: StepId) -> Result<Option<String>> {
        if !self.has_late_model(step) {
            return Ok(None);
        }
        self.with(async |db| {
            let query = sqlx::query_scalar("SELECT model FROM steps WHERE key = ?");
            Ok(query.bind(id_key(step.hash)).fetch_optional(db).await?.flatten())
        })
    }
}
