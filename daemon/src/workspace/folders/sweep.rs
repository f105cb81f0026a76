//! Finds changes without file events.

use std::collections::BTreeSet;

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Folder, Folders, entries, stamp_in};
use crate::model::{Name, RepoPath};
use crate::workspace::disk::Stamp;
use crate::workspace::rules::IGNORE_FILES;

impl Folders {
    /// Compares `lstat` results for the whole tree. Only a folder that itself changed is listed again.
    pub fn sweep(&mut self) -> BTreeSet<RepoPath> {
        let folders: Vec<_> = self.known.iter().collect();
        let swept: Vec<_> =
            folders.par_iter().with_min_len(8).map(|(path, folder)| self.sweep_one(path, folder)).collect();
        let mut suspects = BTreeSet::new();
        for (folder, (stamp, paths)) in self.known.values_mut().zip(swept) {
            folder.stamp = stamp;
            suspects.extend(paths);
        }
        suspects
    }

    fn sweep_one(&self, path: &RepoPath, folder: &Folder) -> (Stamp, Vec<RepoPath>) {
        let whole = || (Stamp::UNKNOWN, vec![path.clone()]);
        let Ok((stat, handle)) = self.open(path).and_then(|handle| Ok((rustix::fs::fstat(&handle)?, handle))) else {
            return whole();
        };
        let changed = folder
            .files
            .iter()
            .filter(|(name, seen)| seen.stamp == Stamp::UNKNOWN || seen.stamp != stamp_in(&handle, name));
        let mut suspects: Vec<RepoPath> = changed.map(|(name, _)| path.join(name.bytes())).collect();
        if folder.rules.has_own(path) && folder.rules.are_stale(&self.root, path) {
            suspects.push(path.join(IGNORE_FILES[0].as_bytes()));
        }
        if Stamp::of(&stat) != folder.stamp {
            let Some(entries) = entries(&handle).ok().filter(|_| folder.passed_over.is_none()) else { return whole() };
            let names: HashSet<Name> = entries.into_iter().map(|(name, _)| name).collect();
            let new = names.iter().filter(|name| !folder.files.contains_key(*name));
            let odd = new.chain(folder.ignored.iter().filter(|name| !names.contains(*name)));
            suspects.extend(odd.map(|name| path.join(name.bytes())).filter(|child| !self.known.contains_key(child)));
        }
        (Stamp::settled(&stat), suspects)
    }
}
