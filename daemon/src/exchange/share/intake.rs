//! Takes checked records into the store, and has their lines found.
//!
//! A record that has only grown adds to its session. One that takes anything back replaces it, which rewrites the store.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Answer;
use super::record::Record;
use super::session;
use crate::attribution::published::{self, Edition};
use crate::maintain;
use crate::mask::Masker;
use crate::model::*;
use crate::record::recall::SLACK_MS;
use crate::record::{Checkout, Look, PulledSession, Registry};
use crate::store::{At, Result};
use crate::workspace::git;

/// About how many steps one update holds, and how many files the recorder matches before it turns to hooks again.
const BATCH: usize = 2_000;
const FILES_AT_ONCE: usize = 500;

/// The caller holds `upkeep` throughout.
pub struct Intake<'a> {
    registry: &'a Registry,
    checkout: &'a Checkout,
    /// This machine may know of secrets that the sharer's did not.
    masker: Arc<Masker>,
    /// A file that is there while records are in the store whose lines have not been looked for.
    unmatched: PathBuf,
    was_cut_short: bool,
    size: u64,
    batch: Vec<PulledSession>,
    /// The sessions to remove, each with the record that takes its place.
    replaced: Vec<(Receipt, Option<Record>)>,
    written: HashMap<RepoPath, Written>,
    taken: Taken,
}

/// What new passages say of one path.
struct Written {
    since: Time,
    clues: Vec<i64>,
}

#[derive(Default)]
pub struct Taken {
    /// Each with its number of new steps.
    pub sessions: Vec<(SessionId, u64)>,
    pub retracted: u64,
    pub has_removed: bool,
    pub lines: u64,
    pub files: u64,
}

impl<'a> Intake<'a> {
    pub fn new(registry: &'a Registry, checkout: &'a Checkout) -> Result<Self> {
        let (unmatched, size) = (checkout.project.folder.join("unmatched"), checkout.project.objects.size());
        let (batch, replaced, written, taken) = Default::default();
        let (masker, was_cut_short) = (checkout.masker()?, unmatched.exists());
        Ok(Self { registry, checkout, masker, was_cut_short, unmatched, size, batch, replaced, written, taken })
    }

    /// By the name of their records.
    pub fn receipts(&self, source: &str) -> Result<HashMap<String, Receipt>> {
        let named =
            |value| if let Ref::Receipt(receipt) = value { Some((receipt.name.clone(), receipt)) } else { None };
        Ok(self.checkout.project.index.refs_under(&Ref::receipts(source))?.into_iter().filter_map(named).collect())
    }

    pub fn retract(&mut self, receipt: Receipt) {
        if receipt.session.is_some() {
            self.taken.retracted += 1;
            self.replaced.push((Receipt { digest: String::new(), ..receipt }, None));
        }
    }

    /// `old` is the receipt for an earlier state of the record.
    pub fn take(&mut self, source: &str, digest: String, mut record: Record, old: Option<Receipt>) -> Result<()> {
        let (session, rows) = old.map(|old| (old.session, old.rows)).unwrap_or_default();
        let mut receipt = Receipt { source: source.into(), name: record.name(), digest, session, rows };
        if receipt.session.is_none() {
            if self.is_recorded_here(&record)? {
                return self.add(receipt.into());
            }
            receipt.session = Some(self.name(source, &record)?);
        }
        for (_, text) in record.texts() {
            *text = self.masker.text(text).into_owned();
        }
        match session::make(&self.checkout.project, &receipt, &record)? {
            Some((session, steps)) => {
                self.taken.sessions.extend(receipt.session.map(|id| (id, steps)));
                self.add(session)
            }
            None => {
                self.replaced.push((receipt, Some(record)));
                Ok(())
            }
        }
    }

    /// One's own records come back with every pull.
    fn is_recorded_here(&self, record: &Record) -> Result<bool> {
        let (index, id) = (&self.checkout.project.index, SessionId::new(&record.agent, &record.session));
        if index.get_ref(&Ref::session(&id))?.is_none() {
            return Ok(false);
        }
        let calls = Vec::from_iter(record.steps.iter().map(|step| step.call.as_str()));
        for (at, known) in index.steps_of_calls(&calls, Some(&id))? {
            // A harness may number its sessions and calls in the same way on every machine. A transcript that was
            // imported on two has the same times.
            let (objects, told) = (&self.checkout.project.objects, &record.steps[at]);
            if calls[at].len() >= 16 || objects.get(objects.get(known)?.cause)?.time == told.time {
                return Ok(true);
            }
        }
        Ok(calls.is_empty())
    }

    /// The agent's own id, unless another session here has that.
    fn name(&self, source: &str, record: &Record) -> Result<SessionId> {
        let known = self.checkout.project.index.sessions_starting(&record.session)?;
        let waiting = self.batch.iter().filter_map(|session| session.receipt.session.as_ref());
        let is_taken = known.iter().chain(waiting).any(|known| known.id == record.session);
        let id = if is_taken { format!("{}@{source:.8}", record.session) } else { record.session.clone() };
        let shared = Some(Box::new(Sharer { name: record.by.clone(), source: source.into() }));
        Ok(SessionId { agent: record.agent.clone(), id, shared })
    }

    fn add(&mut self, session: PulledSession) -> Result<()> {
        for step in &session.steps {
            for passage in &step.passages {
                let blank = || Written { since: step.place, clues: Vec::new() };
                let written = self.written.entry(passage.path.clone()).or_insert_with(blank);
                written.since = written.since.min(step.place);
                written.clues.extend(published::clues(passage));
            }
        }
        self.batch.push(session);
        let held: usize = self.batch.iter().map(|session| 1 + session.steps.len()).sum();
        if held >= BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        std::fs::write(&self.unmatched, "").at(&self.unmatched)?;
        let batch = std::mem::take(&mut self.batch);
        self.checkout.project.with_recorder(move |recorder| recorder.take_pulled(batch))
    }

    /// `outdate` is called when texts have left the store.
    pub fn finish(mut self, outdate: &dyn Fn()) -> Answer<Taken> {
        let project = &self.checkout.project;
        self.flush()?;
        let replaced = std::mem::take(&mut self.replaced);
        if !replaced.is_empty() {
            std::fs::write(&self.unmatched, "").at(&self.unmatched)?;
            maintain::withdraw(project, replaced.iter().filter_map(|(receipt, _)| receipt.session.clone()).collect())?;
            outdate();
            self.taken.has_removed = true;
        }
        for (Receipt { source, name, digest, .. }, record) in replaced {
            match record {
                Some(record) => self.take(&source, digest, record, None)?,
                None => self.add(Receipt { source, name, digest, session: None, rows: Vec::new() }.into())?,
            }
        }
        self.flush()?;
        if self.unmatched.exists() {
            for worktree in self.registry.worktrees(self.checkout) {
                self.match_lines(&worktree)?;
            }
            // What is noted outside the store as done must not outlast it.
            project.objects.sync()?;
            std::fs::remove_file(&self.unmatched).at(&self.unmatched)?;
            project.sizes.leave_out(project.objects.size().saturating_sub(self.size));
        }
        Ok(self.taken)
    }

    fn match_lines(&mut self, checkout: &Checkout) -> Result<()> {
        let paths = Vec::from_iter(self.concerned(checkout, &checkout.look(&Look::Everything)?)?);
        for paths in paths.chunks(FILES_AT_ONCE) {
            let (id, root, paths) = (checkout.id, checkout.root.clone(), paths.to_vec());
            let gains = checkout.project.with_recorder(move |recorder| recorder.match_pulled(id, &root, &paths))?;
            if checkout.id == self.checkout.id {
                self.taken.lines += gains.iter().sum::<u64>();
                self.taken.files += gains.iter().filter(|lines| **lines > 0).count() as u64;
            }
        }
        Ok(())
    }

    /// The files that new passages name, and the newer files that may be those of them that are gone.
    fn concerned(&self, checkout: &Checkout, worktree: &Worktree) -> Result<BTreeSet<RepoPath>> {
        let (objects, mut paths) = (&checkout.project.objects, BTreeSet::from_iter(self.written.keys().cloned()));
        if self.was_cut_short || self.taken.has_removed {
            objects.walk(worktree.tree, &RepoPath::default(), &mut |folder, name, file| {
                paths.extend((self.was_cut_short || file.blame.is_some()).then(|| folder.join(name.bytes())));
            })?;
        }
        let absent = paths.iter().zip(objects.files(worktree.tree, &paths)?).filter(|(_, file)| file.is_none());
        let vanished = Vec::from_iter(absent.map(|(path, _)| &self.written[path]));
        let Some((since, head)) = vanished.iter().map(|written| written.since).min().zip(worktree.git.head.as_ref())
        else {
            return Ok(paths);
        };
        let clues: HashSet<i64> = vanished.iter().flat_map(|written| &written.clues).copied().collect();
        let newer = BTreeSet::from_iter(git::added_since(&checkout.root, head, since.plus_ms(-SLACK_MS), None));
        for (path, file) in newer.iter().zip(objects.files(worktree.tree, &newer)?) {
            let is_like = |content: &[u8]| Edition::new(content).clues().iter().any(|clue| clues.contains(clue));
            if !paths.contains(path) && is_like(&objects.content(file.map(|file| file.content))?) {
                paths.insert(path.clone());
            }
        }
        Ok(paths)
    }
}
