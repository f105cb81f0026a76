//! The times at which a project's recording was paused. They are kept for good, since a transcript holds what was
//! said meanwhile and may be read at any later time.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Checkout, Look, Registry};
use crate::agents::{Agent, EventKind};
use crate::attribution::TICK_MS;
use crate::model::Time;
use crate::store::{At, Result, write_atomically};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pause {
    pub from: Time,
    until: Option<Time>,
}

pub struct Pauses {
    path: PathBuf,
    /// Oldest first. Only the last can be unfinished.
    all: Mutex<Vec<Pause>>,
    /// The ids of calls that began in a pause and have not ended.
    hidden_calls: Mutex<HashSet<String>>,
}

impl Pauses {
    /// A list that cannot be read is an error: taking it for empty would record what must not be.
    pub fn load(project: &Path) -> Result<Self> {
        let path = project.join("pauses.json");
        let all = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            json => json.and_then(|json| Ok(serde_json::from_slice(&json)?)).at(&path)?,
        };
        Ok(Self { path, all: Mutex::new(all), hidden_calls: Mutex::default() })
    }

    /// Since when the project is paused, if it is.
    pub fn current(&self) -> Option<Time> {
        self.all.lock().last().filter(|pause| pause.until.is_none()).map(|pause| pause.from)
    }

    pub fn latest_begun(&self, by: Time) -> Option<Pause> {
        self.all.lock().iter().rfind(|pause| pause.from <= by).copied()
    }

    pub fn cover(&self, time: Time) -> bool {
        self.overlap(time, time)
    }

    fn overlap(&self, first: Time, last: Time) -> bool {
        self.all.lock().iter().any(|pause| pause.from <= last && pause.until.is_none_or(|until| first <= until))
    }

    /// Whether a file with this time changed in a pause. No call is recorded then, so it may well be an agent's work.
    pub fn cover_change(&self, time: Time) -> bool {
        self.overlap(time, time.plus_ms(TICK_MS))
    }

    /// Whether an event is kept off the record. So is the end of a call that began in a pause, since it repeats the
    /// call's input; after a restart, only its duration tells.
    pub fn hide(&self, time: Time, event: &EventKind) -> bool {
        let is_paused = self.current().is_some() || self.cover(time);
        match event {
            EventKind::CallStart(call) if is_paused => self.hidden_calls.lock().extend([call.id.clone()]),
            EventKind::CallEnd(call, result) => {
                let began = time.plus_ms(-i64::from(result.duration_ms.unwrap_or(0)));
                return self.hidden_calls.lock().remove(&call.id) || is_paused || self.cover(began);
            }
            _ => {}
        }
        is_paused
    }

    /// The rows of a transcript that may be recorded. A row with no time, such as a title or a copy of the last
    /// prompt, may repeat anything, so none is kept once there has been a pause.
    pub fn censor(&self, agent: &dyn Agent, rows: Vec<u8>) -> Vec<u8> {
        if self.all.lock().is_empty() {
            return rows;
        }
        let is_free = |row: &&[u8]| self.admit(agent.row_time(row));
        rows.split_inclusive(|byte| *byte == b'\n').filter(is_free).flatten().copied().collect()
    }

    /// Whether what was said at this time may be recorded. A row's time is cut to the millisecond.
    pub fn admit(&self, time: Option<Time>) -> bool {
        time.map_or_else(|| self.all.lock().is_empty(), |time| !self.cover(time.plus_ms(1)) && !self.cover(time))
    }

    /// Returns false if it was so already.
    fn set(&self, paused: bool) -> Result<bool> {
        let (mut all, now) = (self.all.lock(), Time::from(jiff::Timestamp::now()));
        let mut next = all.clone();
        match (next.last_mut().filter(|pause| pause.until.is_none()), paused) {
            (None, true) => next.push(Pause { from: now, until: None }),
            (Some(pause), false) => pause.until = Some(now.max(pause.from)),
            _ => return Ok(false),
        }
        write_atomically(&self.path, &serde_json::to_vec(&next).expect("pauses are plain data"))?;
        *all = next;
        Ok(true)
    }
}

impl Registry {
    /// Pauses or resumes a whole project, and says whether that changed anything.
    ///
    /// A barrier in each worktree comes first. Before a pause it gives running calls what they have written. Before
    /// the end of one it finds all that changed meanwhile, while no call is on record to be suspected of it.
    pub fn set_paused(&self, checkout: &Checkout, paused: bool) -> Result<bool> {
        if checkout.project.pauses.current().is_some() == paused {
            return Ok(false);
        }
        for worktree in self.worktrees(checkout) {
            worktree.look(&Look::Everything)?;
        }
        let changed = checkout.project.pauses.set(paused)?;
        checkout.tick()?;
        Ok(changed)
    }
}
