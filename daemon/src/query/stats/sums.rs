//! Adds figures up, by any key. Pure.

use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use regent_protocol::{Figures, TokenCounts};

use crate::store::Activity;

/// All but the sessions, which cannot be added.
pub fn add(sum: &mut Figures, more: &Figures) {
    sum.calls += more.calls;
    sum.lines += more.lines;
    if let Some(tokens) = more.tokens {
        *sum.tokens.get_or_insert_default() += tokens;
    }
}

pub fn figures_of(activity: &Activity) -> Figures {
    let &Activity { calls, responses, partial, tokens: [input, output, cache_read, cache_write], .. } = activity;
    let tokens = TokenCounts { responses, partial, input, output, cache_read, cache_write };
    Figures { calls, tokens: (responses > 0).then_some(tokens), ..Figures::default() }
}

/// Figures, each with its session and a key.
pub struct Sums<K>(HashMap<(i64, K), Figures>);

impl<K> Default for Sums<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Copy + Eq + Hash> Sums<K> {
    pub fn add(&mut self, session: i64, key: K, more: &Figures) {
        add(self.0.entry((session, key)).or_default(), more);
    }

    /// The sum for each group, with the number of its sessions. Those with the most lines come first.
    pub fn grouped<G: Copy + Ord + Hash>(&self, group: impl Fn(i64, K) -> G) -> Vec<(G, Figures)> {
        let (mut sums, mut counted) = (HashMap::<G, Figures>::default(), HashSet::default());
        for (&(session, key), more) in &self.0 {
            let group = group(session, key);
            let sum = sums.entry(group).or_default();
            add(sum, more);
            sum.sessions += u64::from(counted.insert((group, session)));
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_cached_key(|(group, sum)| (Reverse((sum.lines.written, sum.calls)), *group));
        sums
    }
}
