//! The objects that were used last. A version whose base is not among them costs a whole chain of deltas.
//!
//! What is wanted next is what was written last, so this is plain LRU: a policy that favours frequent use fills up
//! with old versions.

use std::collections::VecDeque;

use hashlink::LinkedHashMap;
use parking_lot::Mutex;

use super::{Bytes, Objects};
use crate::store::table::Key;

const USUAL_BYTES: usize = 2 << 20;
/// A pass in the order of writing goes back and forth between all files that were being worked on.
const MOST_BYTES: usize = 32 << 20;
/// So many may take up `MOST_BYTES` too, or a large file would be pushed out by the records of its own step.
const FEWEST: usize = 32;
/// In a pass, so many versions stay after they have been the base of a later one.
const SUPERSEDED: usize = 32;

fn weight(bytes: &Bytes) -> usize {
    128 + bytes.len()
}

#[derive(Default)]
pub struct Cache(Mutex<State>);

#[derive(Default)]
struct State {
    objects: LinkedHashMap<Key, Bytes, foldhash::fast::RandomState>,
    weight: usize,
    passes: usize,
    /// Oldest first.
    superseded: VecDeque<Key>,
}

impl State {
    fn remove(&mut self, key: &Key) {
        self.weight -= self.objects.remove(key).as_ref().map_or(0, weight);
    }

    fn shrink(&mut self) {
        while self.weight > if self.passes > 0 || self.objects.len() <= FEWEST { MOST_BYTES } else { USUAL_BYTES }
            && let Some((_, oldest)) = self.objects.pop_front()
        {
            self.weight -= weight(&oldest);
        }
    }
}

impl Cache {
    pub fn get(&self, key: &Key) -> Option<Bytes> {
        self.0.lock().objects.to_back(key).cloned()
    }

    /// For the base of a later version. A pass is then soon done with it, and needs its room for other files.
    pub fn base(&self, key: &Key) -> Option<Bytes> {
        let mut state = self.0.lock();
        let bytes = state.objects.to_back(key).cloned()?;
        if state.passes > 0 {
            state.superseded.push_back(*key);
            if state.superseded.len() > SUPERSEDED
                && let Some(oldest) = state.superseded.pop_front()
            {
                state.remove(&oldest);
            }
        }
        Some(bytes)
    }

    pub fn insert(&self, key: Key, bytes: Bytes) {
        if bytes.len() <= MOST_BYTES / 2 {
            let mut state = self.0.lock();
            state.weight += weight(&bytes);
            state.weight -= state.objects.insert(key, bytes).as_ref().map_or(0, weight);
            state.shrink();
        }
    }

    pub fn remove(&self, key: &Key) {
        self.0.lock().remove(key);
    }

    pub fn clear(&self) {
        let mut state = self.0.lock();
        *state = State { passes: state.passes, ..State::default() };
    }
}

/// While it lives, more is kept.
pub struct Pass<'a>(&'a Cache);

impl Objects {
    pub fn rest(&self) {
        self.cache.clear();
    }

    /// For work that reads most of the store.
    pub fn pass(&self) -> Pass<'_> {
        self.cache.0.lock().passes += 1;
        Pass(&self.cache)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        state.passes -= 1;
        state.shrink();
    }
}
