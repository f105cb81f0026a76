//! The models that transcripts named after a call's Cause was written, or that differ from the one that its hook named.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashSet;
use parking_lot::RwLock;

use super::{Index, id_key, parsed};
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

/// The late steps as one model's name parts them, by the index's keys. The search index knows only their Causes' models.
#[derive(Default)]
pub struct LateSteps {
    pub(super) passing: Vec<i64>,
    pub(super) failing: Vec<i64>,
    /// Of those that pass.
    pub(super) sessions: BTreeSet<i64>,
}

impl Index {
    /// `part` is any part of a model's name.
    pub fn late_steps(&self, part: &str) -> Result<LateSteps> {
        let sql =
            "SELECT json_group_array(json_array(key, session, instr(lower(model), lower(?)))) FROM steps WHERE is_late";
        let json = self.with(async |db| Ok(sqlx::query_scalar(sql).bind(part).fetch_one(db).await?))?;
        let mut late = LateSteps::default();
        for (key, session, found_at) in parsed::<Vec<(i64, i64, u64)>>(json)? {
            if found_at == 0 {
                late.failing.push(key);
            } else {
                late.passing.push(key);
                late.sessions.insert(session);
            }
        }
        Ok(late)
    }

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
