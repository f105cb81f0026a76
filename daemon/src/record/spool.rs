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

/// Removes what hooks were killed in the middle of writing, which is unmasked.
pub fn remove_unfinished(home: &Home) {
    let age = |path: &PathBuf| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    for path in files(home, "partial").filter(|path| age(path) > Some(ABANDONED)) {
        if let Err(error) = std::fs::remove_file(&path) {
            tracing::warn!(%error, path = %path.display(), "an unfinished event could not be removed");
        }
    }
}
