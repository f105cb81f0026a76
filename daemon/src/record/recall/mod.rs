//! Recall, reading only: the origins that some content had before. The recorder asks about what git brings into a
//! worktree, queries about commits, and gc about the tips of branches.

mod commits;
mod moves;
mod notes;
pub mod passages;
pub mod versions;

use std::path::Path;

use parking_lot::Mutex;

pub use commits::{Labelled, Recall};
pub use moves::Scene;
pub use notes::Notes;

use crate::model::Label;
use crate::store::Result;
use crate::workspace::git::Reader;

/// How far two clocks may differ.
pub const SLACK_MS: i64 = 60_000;
const MAX_THREADS: usize = 4;

/// New labels for some lines, from 0.
pub type Patches = Vec<(usize, Label)>;

/// The results of `work`, in order. Most of Recall's time goes to reading old versions, so files go side by side.
pub fn side_by_side<T: Send, R: Send>(
    root: &Path,
    files: Vec<T>,
    work: impl Fn(T, &mut Reader) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(files.len());
    let (files, done) = (Mutex::new(files.into_iter().enumerate()), Mutex::new(Vec::new()));
    let share = || {
        let mut git = Reader::new(root);
        while let Some((at, file)) = { files.lock().next() } {
            let result = work(file, &mut git);
            done.lock().push((at, result));
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(share))));
    let mut done = done.into_inner();
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
