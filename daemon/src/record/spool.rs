//! The events that `rgt-send` left in the spool because the daemon did not answer in time.

use std::path::PathBuf;

use regent_protocol::Home;

fn files(home: &Home) -> impl Iterator<Item = PathBuf> {
    let paths = std::fs::read_dir(home.spool()).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

pub fn is_waiting(home: &Home) -> bool {
    files(home).next().is_some()
}

/// Oldest first: the files are named by their ids, which sort by time.
pub fn waiting(home: &Home) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files(home).collect();
    paths.sort();
    paths
}
