//! The events that `rgt-send` left in the spool because the daemon did not answer in time.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use regent_protocol::{Home, Hook};
use uuid::Uuid;

use super::entry::RawHook;
use crate::store::{At, Result};

/// No hook lives this long.
const ABANDONED: Duration = Duration::from_secs(60);

fn files(home: &Home, kind: &str) -> impl Iterator<Item = PathBuf> {
    let paths = std::fs::read_dir(home.spool()).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(move |path| path.extension().is_some_and(|extension| extension == kind))
}

pub fn is_waiting(home: &Home) -> bool {
    files(home, "json").next().is_some()
}

/// Oldest first: the files are named by their ids, which sort by time.
pub fn waiting(home: &Home) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files(home, "json").collect();
    paths.sort();
    paths
}

/// Tells one barrier, at each attempt, whether events have come that it has not yet made way for.
///
/// A hook spools its event before its call starts. So once a barrier has found that call's change, the event is here.
pub struct Lookout<'a> {
    home: &'a Home,
    /// One that is still there after its turn has to wait for something else.
    seen: Vec<PathBuf>,
    turns: u32,
}

impl<'a> Lookout<'a> {
    /// Hooks that never stop spooling must not hold a barrier for ever.
    const TURNS: u32 = 8;

    pub fn new(home: &'a Home) -> Self {
        Self { home, seen: Vec::new(), turns: Self::TURNS }
    }

    /// For a barrier that cannot wait.
    pub fn blind(home: &'a Home) -> Self {
        Self { turns: 0, ..Self::new(home) }
    }

    pub fn sees_more(&mut self) -> bool {
        let Some(turns) = self.turns.checked_sub(1) else { return false };
        let before = std::mem::replace(&mut self.seen, waiting(self.home));
        self.turns = turns;
        self.seen.iter().any(|path| before.binary_search(path).is_err())
    }
}

/// A copy of an event that is answered before it is in the journal. Unless redeemed, it joins the spool.
pub struct Pledge(Option<PathBuf>);

impl Pledge {
    pub fn make(home: &Home, project: Uuid, hook: &RawHook) -> Result<Self> {
        let RawHook { id, time, agent, payload, .. } = hook;
        let copy =
            Hook { id: *id, time: time.timestamp(), agent: agent.clone(), payload: payload.clone(), oversized: None };
        let path = home.spool().join(format!("{id}-{project}.pledge"));
        // It is unmasked. A temporary file is for its owner alone, and goes if it cannot be finished.
        let mut partial = tempfile::NamedTempFile::with_suffix_in(".partial", home.spool()).at(&path)?;
        partial.write_all(&serde_json::to_vec(&copy).expect("a hook is plain data")).at(&path)?;
        partial.persist(&path).map_err(|failure| failure.error).at(&path)?;
        Ok(Self(Some(path)))
    }

    pub fn redeem(mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), |path| std::fs::remove_file(&path).at(&path))
    }

    /// Those that the last daemon left.
    pub fn forfeit_all(home: &Home) {
        files(home, "pledge").for_each(|path| drop(Self(Some(path))));
    }
}

impl Drop for Pledge {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.take().map(|path| std::fs::rename(&path, path.with_extension("json"))) {
            tracing::error!(%error, "an event that was answered has to wait for the next daemon");
        }
    }
}

/// Removes what hooks were killed in the middle of writing, which is unmasked.
pub fn remove_unfinished(home: &Home) {
    let age = |path: &PathBuf| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    for path in files(home, "partial").filter(|path| age(path) > Some(ABANDONED)) {
        if let Err(error) = std::fs::remove_file(&path) {
            tracing::warn!(%error, path = %path.display(), "an unfinished event could not be removed");
        }
    }
}
