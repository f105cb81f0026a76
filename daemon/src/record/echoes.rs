//! An agent that also runs another agent's hooks sends each event twice, if regent is installed for both.

use std::collections::VecDeque;

use parking_lot::Mutex;
use uuid::Uuid;

use crate::model::short_hash;

/// The two copies come together, or lie in the spool together.
const KEPT: usize = 256;

/// The latest payloads, each with its event's id and whether it came through the other agent's hook.
#[derive(Default)]
pub struct Echoes(Mutex<VecDeque<(u64, Uuid, bool)>>);

impl Echoes {
    /// Whether the same payload has come the other way. One that comes the same way again is a new event, or a retry.
    /// So is one with the same id: a pledge no longer says which way it came.
    pub fn is_echo(&self, id: Uuid, payload: &str, borrowed: bool) -> bool {
        let (hash, mut latest) = (short_hash(&[payload.trim().as_bytes()]), self.0.lock());
        if let Some((_, first, was_borrowed)) = latest.iter().find(|(known, ..)| *known == hash) {
            return *first != id && *was_borrowed != borrowed;
        }
        latest.push_front((hash, id, borrowed));
        latest.truncate(KEPT);
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_no_echo_of_itself() {
        let (echoes, [first, second]) = (Echoes::default(), [1, 2].map(Uuid::from_u128));
        let arrivals = [(first, true), (second, false), (first, false)];
        assert_eq!(arrivals.map(|(id, borrowed)| echoes.is_echo(id, "{}", borrowed)), [false, true, false]);
    }
}
