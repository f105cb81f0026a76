//! Whether a call was running when a file changed. Barriers decide where they can, and clocks where they cannot.

use super::Intent;
use crate::model::{Outcome, Progress, Time};

/// File times lag the clock by up to one tick of the kernel.
pub const TICK_MS: i64 = 20;
/// A post hook starts some time after its tool has finished.
const HOOK_LAG_MS: i64 = 250;
/// How long after its post hook a file tool's bytes may reach the disk.
const LATE_BYTES_MS: i64 = 5_000;
/// How long a background job is suspected of any change, and an interrupted command of the text that it holds.
const MINUTE_MS: i64 = 60_000;
/// How long a job that nobody reports on is taken to keep its output files open.
const DETACHED_MS: i64 = 3_600_000;
/// An opaque call this short leaves little room for anybody else.
const QUICK_MS: i64 = 2_000;

/// When a change happened.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The last barrier that would have seen it.
    pub since: Time,
    /// The barrier that did.
    pub found: Time,
    /// The file's own time, if it has one.
    pub time: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    NotRunning,
    /// The call has not closed, and may still be waiting for permission.
    Asking,
    Open,
    /// The file changed between the pre hook and the real start.
    Waiting,
    Running,
    /// Its hooks were late and the file has no time.
    Perhaps,
    Background {
        young: bool,
    },
    JustInterrupted,
}

impl Window {
    fn may_precede(&self, end: Time, proven: bool) -> bool {
        self.found <= end || !proven && self.since < end && self.time.is_none_or(|time| time <= end.plus_ms(TICK_MS))
    }

    pub(super) fn phase(&self, progress: &Progress, intent: &Intent) -> Phase {
        let before = |start: Time| self.time.is_some_and(|time| time.plus_ms(TICK_MS) < start);
        if progress.outcome == Outcome::Denied || !progress.start_proven && before(progress.started) {
            return Phase::NotRunning;
        }
        let Some(ended) = progress.ended else { return if progress.asked { Phase::Asking } else { Phase::Open } };
        let ran_from = progress.duration_ms.map(|duration| ended.plus_ms(-i64::from(duration) - HOOK_LAG_MS));
        if ran_from.is_some_and(|start| start > progress.started && before(start)) {
            return Phase::Waiting;
        }
        if self.may_precede(ended, progress.end_proven) {
            let proven = progress.start_proven && self.found <= ended;
            return if proven || self.time.is_some() { Phase::Running } else { Phase::Perhaps };
        }
        let young = self.may_precede(ended.plus_ms(MINUTE_MS), false);
        match progress.outcome {
            _ if runs_on(progress, intent) && progress.finished.is_none_or(|end| self.may_precede(end, false)) => {
                Phase::Background { young }
            }
            Outcome::Interrupted | Outcome::Unknown if young => Phase::JustInterrupted,
            _ => Phase::NotRunning,
        }
    }

    /// Whether the change came within moments of the call's real start.
    pub(super) fn is_at_start(&self, progress: &Progress) -> bool {
        let ran_from =
            progress.ended.zip(progress.duration_ms).map(|(ended, duration)| ended.plus_ms(-i64::from(duration)));
        self.time
            .is_some_and(|time| time < ran_from.unwrap_or(progress.started).max(progress.started).plus_ms(QUICK_MS))
    }

    pub(super) fn is_at_end(&self, progress: &Progress) -> bool {
        progress.was_quick()
            || self.time.zip(progress.ended).is_none_or(|(time, ended)| ended < time.plus_ms(HOOK_LAG_MS))
    }

    /// Whether the change came well before the end of a call that awaited permission for an unknown time.
    pub(super) fn may_precede_permission(&self, progress: &Progress) -> bool {
        let is_timed = progress.duration_ms.is_some() || progress.outcome == Outcome::Interrupted;
        let is_early = self.time.zip(progress.ended).is_some_and(|(time, ended)| time.plus_ms(QUICK_MS) < ended);
        progress.asked && !is_timed && is_early
    }

    /// Whether a file tool that has written nothing yet could have made this change.
    pub fn admits_declaration(&self, progress: &Progress) -> bool {
        let early = !progress.start_proven && self.time.is_some_and(|time| time.plus_ms(TICK_MS) < progress.started);
        match (progress.outcome, progress.ended) {
            (Outcome::Denied, _) => false,
            (_, None) => !early && !progress.asked,
            (Outcome::Succeeded, Some(ended)) => {
                !early && (self.may_precede(ended.plus_ms(LATE_BYTES_MS), false) || self.since < ended)
            }
            (_, Some(ended)) => !early && self.may_precede(ended, progress.end_proven),
        }
    }
}

fn runs_on(progress: &Progress, intent: &Intent) -> bool {
    progress.outcome == Outcome::Background || intent.script().is_some_and(|script| script.detaches)
}

impl Progress {
    pub(super) fn was_quick(&self) -> bool {
        let between_hooks = self.ended.map(|ended| (ended.0 - self.started.0) / 1000);
        let took = self.duration_ms.map(i64::from).or(between_hooks.filter(|_| self.start_proven));
        matches!(self.outcome, Outcome::Succeeded | Outcome::Failed) && took.is_some_and(|took| took < QUICK_MS)
    }

    /// Once every change up to this moment has been found, the call can own no more. None while it is open.
    /// `has_written` is whether a file tool has changed all of its files.
    pub fn horizon(&self, intent: &Intent, has_written: bool) -> Option<Time> {
        let ended = self.ended?;
        let keeps_files_open =
            intent.script().is_some_and(|script| script.targets.iter().any(|target| target.redirect));
        Some(match self.outcome {
            outcome if outcome == Outcome::Denied || !intent.can_write() => Time::default(),
            _ if matches!(intent, Intent::Files(_)) && has_written => Time::default(),
            Outcome::Background => self.finished.unwrap_or(ended.plus_ms(24 * DETACHED_MS)),
            _ if runs_on(self, intent) => ended.plus_ms(if keeps_files_open { DETACHED_MS } else { MINUTE_MS }),
            Outcome::Interrupted | Outcome::Unknown => ended.plus_ms(MINUTE_MS),
            Outcome::Succeeded if matches!(intent, Intent::Files(_)) => ended.plus_ms(LATE_BYTES_MS),
            _ if self.end_proven => Time::default(),
            _ => ended,
        })
    }
}
