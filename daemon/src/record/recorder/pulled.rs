//! Takes in teammates' sessions, and gives their steps the lines that they wrote, whichever of the two comes first.

use std::collections::BTreeMap;
use std::path::Path;

use super::sessions::new_session;
use super::{Recorder, Round};
use crate::model::*;
use crate::record::published::Finder;
use crate::store::Result;

/// One state of a record. Its objects are in the packs already.
pub struct PulledSession {
    pub receipt: Receipt,
    pub started: Time,
    pub updated: Time,
    pub model: Option<String>,
    pub first_prompt: Option<BlobId>,
    /// What its transcript has gained, in order.
    pub transcripts: Vec<TranscriptHead>,
    /// All of them, in order. Each has the time of its call as its place.
    pub steps: Vec<Step>,
}

impl From<Receipt> for PulledSession {
    fn from(receipt: Receipt) -> Self {
        let (started, updated, model, first_prompt, transcripts, steps) = Default::default();
        Self { receipt, started, updated, model, first_prompt, transcripts, steps }
    }
}

impl Recorder {
    pub fn take_pulled(&mut self, sessions: Vec<PulledSession>) -> Result<()> {
        let (index, now) = (&self.project.index, Time::from(jiff::Timestamp::now()));
        let mut update = Update { entry: self.last_entry, ..Update::default() };
        // A clock that is ahead would keep a session at the top of the log.
        let wanted = sessions.iter().flat_map(|session| &session.steps).map(|step| step.place.min(now));
        let mut places = index.places_near(&Vec::from_iter(wanted))?;
        for PulledSession { receipt, started, updated, model, first_prompt, transcripts, steps } in sessions {
            if let Some(id) = &receipt.session {
                let (updated, head) = (updated.min(now), steps.last().map(|last| last.cause));
                let (blank, status) = (new_session(id, started.min(now)), SessionStatus::Completed);
                update.refs.push(Ref::Session(Session { status, updated, model, first_prompt, head, ..blank }));
            }
            for mut step in steps {
                let known = index.step(step.cause)?;
                step.place = known.map_or_else(|| places.take(step.place.min(now)), |known| known.place);
                self.last_place = self.last_place.max(step.place);
                update.steps.push(self.objects.put(&step, None)?);
            }
            update.refs.extend(transcripts.into_iter().map(Ref::Transcript).chain([Ref::Receipt(receipt)]));
        }
        self.objects.commit(&update)?;
        self.project.note_written();
        Ok(())
    }

    /// Matches some of a worktree's files, after a pull. Returns, for each that changed, how many lines got a pulled step.
    pub fn match_pulled(&mut self, id: WorktreeId, root: &Path, paths: &[RepoPath]) -> Result<Vec<u64>> {
        let Some(mut worktree) = self.worktrees.get(&id).cloned() else { return Ok(Vec::new()) };
        let mut finder = Finder::new(&self.project, root, worktree.git.head.as_deref());
        let mut update = Update { entry: self.last_entry, ..Update::default() };
        let (mut files, mut gained) = (BTreeMap::new(), Vec::new());
        for (path, file) in paths.iter().zip(self.objects.files(worktree.tree, paths)?) {
            let Some((file, blob)) = file.and_then(|file| Some((file, file.content.blob()?))) else { continue };
            let (matched, lines) = self.matched(&mut finder, path, file)?;
            if matched != file {
                gained.push(lines);
                files.insert(path.clone(), Some(matched));
                update.versions.push(Version { path: path.clone(), blob, blame: matched.blame, written: Vec::new() });
            }
        }
        drop(finder);
        if !files.is_empty() {
            worktree.tree = self.objects.edit_tree(Some(worktree.tree), &files)?;
            update.refs.push(Ref::Worktree(worktree.clone()));
            self.objects.commit(&update)?;
            self.project.heads.lock().insert(id, worktree.clone());
            self.worktrees.insert(id, worktree);
            self.project.glances.outdate();
            self.project.announce(root, &[], &Vec::from_iter(files.keys()))?;
        }
        Ok(gained)
    }

    /// Matches the files that git has brought, but for versions that have been matched since the last pull.
    pub(super) fn match_arrivals(&self, round: &mut Round) -> Result<()> {
        let index = &self.project.index;
        if round.arrived.is_empty() {
            return Ok(());
        }
        let Some(outdated) = index.last_version_before_pull()? else { return Ok(()) };
        let head = round.worktree.git.head.clone();
        let mut finder = Finder::new(&self.project, round.root, head.as_deref());
        for path in round.arrived.clone() {
            let Some(file) = self.file(round, &path)? else { continue };
            let known = file.content.blob().map(|blob| index.version(&path, blob)).transpose()?.flatten();
            if known.is_none_or(|known| known.number <= outdated || known.blame != file.blame) {
                // No line is offered as written, so that Recall does not hand it on to a copy in another file.
                let (matched, _) = self.matched(&mut finder, &path, file)?;
                round.offer(&path, matched, Vec::new());
                round.files.insert(path, Some(matched));
            }
        }
        Ok(())
    }

    /// Also returns how many lines got a pulled step.
    fn matched(&self, finder: &mut Finder, path: &RepoPath, file: File) -> Result<(File, u64)> {
        let blame = self.objects.blame(file)?;
        let patches = finder.labels(path, &self.text_of(Some(file))?, &blame)?;
        let gained = patches.iter().filter(|(_, label)| label.origin != Origin::Baseline).count() as u64;
        let blame = if patches.is_empty() { file.blame } else { self.put_blame(&blame.patched(&patches), Some(file))? };
        Ok((File { blame, ..file }, gained))
    }
}
