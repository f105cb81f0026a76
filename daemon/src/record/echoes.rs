//! An agent that also runs another agent's hooks sends each event twice, if regent is installed for both.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::model::short_hash;

/// The two copies come together, or lie in the spool together.
const KEPT: usize = 256;

/// The latest payloads, each with whether it came through the other agent's hook.
#[derive(Default)]
pub struct Echoes(Mutex<VecDeque<(u64, bool)>>);

impl Echoes {
    /// Whether the same payload has come the other way. One that comes the same way again is a new event, or a retry.
    pub fn is_echo(&self, payload: &str, borrowed: bool) -> bool {
        let (hash, mut latest) = (short_hash(&[payload.trim().as_bytes()]), self.0.lock());
        if let Some((_, first)) = latest.iter().find(|(known, _)| *known == hash) {
            return *first != borrowed;
        }
        latest.push_front((hash, borrowed));
        latest.truncate(KEPT);
        false
    }
}
