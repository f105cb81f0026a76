//! The events that `rgt-send` left in the spool because the daemon did not answer in time.

use std::path::PathBuf;
use std::time::Duration;

use regent_protocol::Home;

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

/// Removes what hooks were killed in the middle of writing, which is unmasked.
pub fn remove_unfinished(home: &Home) {
    let age = |path: &PathBuf| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    for path in files(home, "partial").filter(|path| age(path) > Some(ABANDONED)) {
        if let Err(error) = std::fs::remove_file(&path) {
            tracing::warn!(%error, path = %path.display(), "an unfinished event could not be removed");
        }
    }
}
