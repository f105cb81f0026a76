//! What a worktree holds that is not recorded, and why.

use regent_protocol::PassedOver;

use super::Scanner;
use crate::model::{Content, RepoPath};
use crate::workspace::folders::{Reason, Seen};

impl Scanner {
    /// The number of files recorded, and what was passed over.
    pub fn survey(&self) -> (u64, Vec<PassedOver>) {
        let (mut count, mut passed) = (0, Vec::new());
        for (path, folder) in &self.folders.known {
            let reason = folder.passed_over.filter(|reason| *reason != Reason::Dependencies);
            passed.extend(reason.map(|reason| PassedOver { path: format!("{path}/"), reason: describe(reason) }));
            for (name, seen) in &folder.files {
                match self.reason_for(seen, || path.join(name.bytes())) {
                    Some(reason) => passed.push(PassedOver { path: path.join(name.bytes()).to_string(), reason }),
                    None => count += 1,
                }
            }
        }
        (count, passed)
    }

    /// Why this file's present content is not on record, if it or a folder above it was passed over.
    pub fn passed_over(&self, path: &RepoPath) -> Option<String> {
        let folder = path.ancestors().find_map(|folder| Some((self.folders.known.get(&folder)?.passed_over?, folder)));
        match folder {
            Some((reason, folder)) => Some(format!("inside {folder}/, which is {}", describe(reason))),
            None => self.reason_for(self.folders.seen(path)?, || path.clone()),
        }
    }

    fn reason_for(&self, seen: &Seen, path: impl Fn() -> RepoPath) -> Option<String> {
        let too_large = || {
            (seen.content == Some(Content::TooLarge)).then(|| match self.budget.is_held(&path()) {
                true => self.budget.describe(),
                false => format!("over {} MB", self.limit >> 20),
            })
        };
        seen.passed_over.map(describe).or_else(too_large)
    }
}

fn describe(reason: Reason) -> String {
    match reason {
        Reason::Special => "a pipe, socket or device",
        Reason::Unreadable => "not readable",
        Reason::Repository => "a repository of its own",
        Reason::Dependencies => "a cache or a virtual environment",
    }
    .to_owned()
}
