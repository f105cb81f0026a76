//! The figures that `rgt status` gives of a project: how fast its store grows, and how long a step takes.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use regent_protocol::Latency;

use crate::model::Time;
use crate::store::write_atomically;

const DAY_MS: i64 = 86_400_000;
const DAYS_KEPT: usize = 8;
const LATENCIES_KEPT: usize = 1000;

/// The store's size, once on each day of use. The first is taken after the first snapshot, which is no growth.
pub struct Sizes {
    path: PathBuf,
    samples: Mutex<Vec<(Time, u64)>>,
}

impl Sizes {
    pub fn load(project: &Path) -> Self {
        let path = project.join("sizes.json");
        let samples = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self { path, samples: Mutex::new(samples.unwrap_or_default()) }
    }

    pub fn sample(&self, now: Time, size: u64) {
        let mut samples = self.samples.lock();
        if samples.last().is_some_and(|(time, _)| (0..DAY_MS * 1000).contains(&(now.0 - time.0))) {
            return;
        }
        samples.retain(|(time, _)| *time < now);
        samples.push((now, size));
        if samples.len() > DAYS_KEPT {
            samples.remove(0);
        }
        self.save(&samples);
    }

    /// These bytes came at once, as an import's do, and say nothing of growth.
    pub fn leave_out(&self, bytes: u64) {
        let mut samples = self.samples.lock();
        samples.iter_mut().for_each(|(_, size)| *size += bytes);
        self.save(&samples);
    }

    fn save(&self, samples: &[(Time, u64)]) {
        if let Err(error) = write_atomically(&self.path, &serde_json::to_vec(samples).expect("plain data")) {
            tracing::warn!(%error, "the store's size could not be noted");
        }
    }

    /// Bytes a day. What `gc` gave back is not set against it, and less than a day counts as one.
    pub fn growth(&self, now: Time, size: u64) -> u64 {
        let samples = self.samples.lock();
        let later = samples.iter().skip(1).map(|(_, size)| *size).chain([size]);
        let grown: u64 = samples.iter().zip(later).map(|((_, before), after)| after.saturating_sub(*before)).sum();
        let days = samples.first().map_or(0.0, |(first, _)| (now.0 - first.0) as f64 / (DAY_MS * 1000) as f64);
        (grown as f64 / days.max(1.0)) as u64
    }
}

/// Durations in microseconds, oldest first.
#[derive(Default)]
pub struct Latencies(Mutex<VecDeque<i64>>);

impl Latencies {
    pub fn add(&self, from: Time, until: Time) {
        let mut all = self.0.lock();
        if all.len() == LATENCIES_KEPT {
            all.pop_front();
        }
        all.push_back((until.0 - from.0).max(0));
    }

    pub fn summary(&self) -> Option<Latency> {
        let mut all = Vec::from(self.0.lock().clone());
        all.sort_unstable();
        let at = |percent: usize| Some(*all.get(all.len() * percent / 100)? as f64 / 1000.0);
        Some(Latency { samples: all.len() as u32, median_ms: at(50)?, p95_ms: at(95)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_leaves_out_the_first_snapshot_and_what_was_collected() {
        let folder = tempfile::tempdir().unwrap();
        let (sizes, day) = (Sizes::load(folder.path()), |n: i64| Time(0).plus_ms(n * DAY_MS));
        sizes.sample(day(0), 9000);
        sizes.sample(day(0).plus_ms(5), 9100);
        assert_eq!(sizes.growth(day(0).plus_ms(5), 9100), 100);
        sizes.sample(day(1), 9300);
        sizes.sample(day(2), 1000);
        assert_eq!(Sizes::load(folder.path()).growth(day(4), 1500), 200);
        sizes.leave_out(7000);
        assert_eq!(sizes.growth(day(4), 8500), 200);
    }

    #[test]
    fn latency_is_of_the_latest_events() {
        let latencies = Latencies::default();
        assert!(latencies.summary().is_none());
        (0..2000).for_each(|ms| latencies.add(Time(0), Time(0).plus_ms(ms)));
        let Latency { samples, median_ms, p95_ms } = latencies.summary().unwrap();
        assert_eq!((samples, median_ms, p95_ms), (1000, 1500.0, 1950.0));
    }
}
