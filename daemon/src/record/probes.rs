//! The events that `rgt doctor` sends through the hooks to see whether they arrive.

use std::collections::VecDeque;

use parking_lot::Mutex;
use regent_protocol::PROBE_MARK;
use uuid::fmt::Hyphenated;

const KEPT: usize = 64;

#[derive(Default)]
pub struct Probes(Mutex<VecDeque<String>>);

impl Probes {
    pub fn note(&self, payload: &str) {
        if let Some(id) = payload.split_once(PROBE_MARK).and_then(|(_, rest)| rest.get(..Hyphenated::LENGTH)) {
            let mut latest = self.0.lock();
            latest.push_front(id.to_owned());
            latest.truncate(KEPT);
        }
    }

    pub fn latest(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }
}
