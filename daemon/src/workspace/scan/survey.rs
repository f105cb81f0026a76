//! What a worktree holds that is not recorded, and why.

use std::collections::BTreeSet;

use foldhash::HashMap;
use regent_protocol::PassedOver;

use super::Scanner;
use crate::model::{Content, RepoPath};
use crate::workspace::folders::{Reason, Seen};
use crate::workspace::rules::Admission;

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

    /// Those of these files that would not be recorded if some ignore files held the `planned` bytes.
    pub fn shut_out<'a>(
        &self,
        files: impl Iterator<Item = &'a RepoPath>,
        planned: &HashMap<RepoPath, Vec<u8>>,
    ) -> BTreeSet<RepoPath> {
        let (folders, mut entered) = (&self.folders, HashMap::default());
        let mut is_admitted = |file: &RepoPath| {
            let (mut rules, mut path, mut admission) = (folders.outermost.clone(), RepoPath::default(), Admission::In);
            file.components().all(|name| {
                let own = entered.entry(path.clone()).or_insert_with(|| rules.foresee(&folders.root, &path, planned));
                (rules, path) = (own.clone(), path.join(name));
                admission = rules.admit(&path, path != *file, admission == Admission::OnlyTracked, &folders.tracked);
                admission != Admission::Out
            })
        };
        files.filter(|file| !is_admitted(file)).cloned().collect()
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
