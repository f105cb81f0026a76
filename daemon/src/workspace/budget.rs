//! Keeps a file that is rewritten all the time, such as a log or a database, from filling the disk.
//!
//! Each file may add so many bytes to the store in a day. Past that it is noted and not stored, as a file that is
//! too large is, until it has been left alone for a day or a file tool edits it.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::disk;
use crate::model::{RepoPath, Time};
use crate::store::{Result, write_atomically};

const DAY_MS: i64 = 86_400_000;
/// About what a version costs beyond its content: its step, trees, BlameMap and index rows.
const VERSION_BYTES: u64 = 1000;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Account {
    opened: Time,
    spent: u64,
    /// A file tool has edited it since the account was opened.
    edited: bool,
}

pub struct Budget {
    /// 0 for none.
    bytes: u64,
    file: PathBuf,
    accounts: HashMap<RepoPath, Account>,
    /// The files past the budget, which every barrier looks at.
    held: Vec<RepoPath>,
    pruned: Time,
    /// Whether the record shows lines that a file tool wrote in this file.
    has_declared_lines: Box<dyn Fn(&RepoPath) -> bool + Send + Sync>,
}

fn now() -> Time {
    jiff::Timestamp::now().into()
}

impl Budget {
    pub fn load(
        file: PathBuf,
        megabytes: f64,
        has_declared_lines: Box<dyn Fn(&RepoPath) -> bool + Send + Sync>,
    ) -> Self {
        let saved = std::fs::read(&file).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let (bytes, accounts): (_, HashMap<RepoPath, Account>) = ((megabytes * 1e6) as u64, saved.unwrap_or_default());
        let held = accounts.iter().filter(|(_, account)| bytes > 0 && account.spent > bytes && !account.edited);
        let held = held.map(|(path, _)| path.clone()).filter(|path| !has_declared_lines(path)).collect();
        Self { bytes, file, accounts, held, pruned: Time::default(), has_declared_lines }
    }

    pub fn is_held(&self, path: &RepoPath) -> bool {
        self.held.contains(path)
    }

    pub fn describe(&self) -> String {
        format!("rewritten all the time, past its budget of {} MB a day", self.bytes as f64 / 1e6)
    }

    /// Notes a new version that took `stored` bytes. A day's first is free, so a file's size alone never counts.
    pub fn charge(&mut self, path: &RepoPath, stored: u64) -> Result<()> {
        let now = now();
        if self.pruned.plus_ms(DAY_MS / 24) < now {
            self.accounts.retain(|path, account| account.opened.plus_ms(DAY_MS) > now || self.held.contains(path));
            self.pruned = now;
        }
        let Some(account) = self.accounts.get_mut(path) else {
            self.accounts.insert(path.clone(), Account { opened: now, spent: 0, edited: false });
            return Ok(());
        };
        account.spent += stored + VERSION_BYTES;
        if self.bytes == 0 || account.spent <= self.bytes || account.edited || self.held.contains(path) {
            return Ok(());
        }
        account.edited = (self.has_declared_lines)(path);
        self.held.extend((!account.edited).then(|| path.clone()));
        self.save()
    }

    /// A file tool is about to edit this file, which takes its content before and after.
    pub fn exempt(&mut self, path: &RepoPath) {
        self.held.retain(|held| held != path);
        self.accounts.insert(path.clone(), Account { opened: now(), spent: 0, edited: true });
    }

    /// Lets go of the held files that have not changed for a day, and returns them.
    pub fn release_rested(&mut self, root: &Path, now: Time) -> Vec<RepoPath> {
        let has_rested = |path: &mut RepoPath| {
            // One that is missing may be between two of its versions.
            let last = disk::last_change(&path.under(root)).or(self.accounts.get(path).map(|account| account.opened));
            last.is_none_or(|last| last.plus_ms(DAY_MS) < now)
        };
        let rested: Vec<RepoPath> = self.held.extract_if(.., has_rested).collect();
        for path in &rested {
            self.accounts.remove(path);
        }
        rested
    }

    pub fn save(&self) -> Result<()> {
        let accounts: Vec<_> = self.accounts.iter().filter(|(_, account)| account.spent > 0).collect();
        write_atomically(&self.file, &postcard::to_stdvec(&accounts)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_held_across_restarts_until_it_has_rested_for_a_day() {
        let folder = tempfile::tempdir().unwrap();
        let load = || Budget::load(folder.path().join("budget"), 0.01, Box::new(|_| false));
        let (mut budget, log) = (load(), RepoPath::new("app.log"));
        std::fs::write(log.under(folder.path()), "x").unwrap();
        for (stored, is_held) in [(1_000_000, false), (9_000, false), (0, true)] {
            budget.charge(&log, stored).unwrap();
            assert_eq!(budget.is_held(&log), is_held);
        }
        let mut budget = load();
        assert_eq!(budget.release_rested(folder.path(), now().plus_ms(DAY_MS - 60_000)), []);
        assert_eq!(budget.release_rested(folder.path(), now().plus_ms(DAY_MS + 60_000)), std::slice::from_ref(&log));
        assert!(!budget.is_held(&log));
    }
}
