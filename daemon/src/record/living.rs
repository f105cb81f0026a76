//! A project's active sessions, which the recorder lists and each barrier checks for deaths.
//!
//! The check belongs to the barrier and its result to the journal: the recorder may run much later, when an agent
//! that was alive at the barrier has quit.

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::lineage::Process;
use crate::model::{Session, SessionId, SessionStatus, Time};

/// How long a session whose process is not known may be silent.
const SILENCE_MS: i64 = 12 * 3_600_000;

/// What the recorder last knew of a session.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Life {
    Process(Process),
    LastHeard(Time),
}

impl Life {
    pub fn of(session: &Session) -> Option<Self> {
        let life = session.process.map_or(Self::LastHeard(session.updated), Self::Process);
        (session.status == SessionStatus::Active).then_some(life)
    }
}

#[derive(Default)]
pub struct Living(Mutex<HashMap<SessionId, Life>>);

impl Living {
    pub fn note(&self, session: &Session) {
        match Life::of(session) {
            Some(life) => self.0.lock().insert(session.id.clone(), life),
            None => self.0.lock().remove(&session.id),
        };
    }

    pub fn ids(&self) -> Vec<SessionId> {
        self.0.lock().keys().cloned().collect()
    }

    pub fn ended(&self, now: Time, is_gone: fn(Process) -> bool) -> Vec<(SessionId, Life)> {
        let has_ended = |life: Life| match life {
            Life::Process(process) => is_gone(process),
            Life::LastHeard(time) => time.plus_ms(SILENCE_MS) < now,
        };
        self.0.lock().iter().filter(|(_, life)| has_ended(**life)).map(|(id, life)| (id.clone(), *life)).collect()
    }
}
