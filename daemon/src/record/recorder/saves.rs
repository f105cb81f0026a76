//! A save that another's barrier found before its editor had reported it.

use std::collections::BTreeMap;

use super::revise::{Hearing, Subject, carry, fresh};
use super::{Recorder, Round};
use crate::attribution::{labels, lines};
use crate::model::*;
use crate::store::Result;

/// How soon after a save its editor reports it.
pub const REPORT_MS: i64 = 2_000;

/// A file's latest change, which went to a call only because that call was running.
pub struct Claim {
    pub step: StepId,
    pub change: FileChange,
    /// The version whose lines were carried on.
    pub base: Option<File>,
    pub time: Option<Time>,
    pub found: Time,
}

impl Recorder {
    pub(super) fn note_save(&mut self, round: &mut Round) -> Result<()> {
        let (entry, here, now) = (round.entry, round.worktree.id, round.now());
        let is_found_now = |path: &&RepoPath| entry.findings.changes.iter().any(|change| change.path == **path);
        let Some(path) = entry.saved.as_ref().filter(|path| !is_found_now(path)) else { return Ok(()) };
        // A file that was written again with the same bytes was saved after the change, which is somebody else's.
        let modified = path.under(round.root).metadata().and_then(|file| file.modified()).ok();
        let written = modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(Time::from);
        let is_the_save = |found: Time| {
            found.plus_ms(REPORT_MS) > now && !written.is_some_and(|written| found < written && written <= now)
        };
        if let Some(claim) = self.memory.get_mut(&here).and_then(|memory| memory.claims.remove(path)) {
            return if is_the_save(claim.found) { self.take_back(round, claim) } else { Ok(()) };
        }
        let holds = |doubt: &&mut Doubt| doubt.worktree == here && doubt.files.iter().any(|file| file.path == *path);
        if let Some(doubt) = self.doubts.iter_mut().rfind(holds).filter(|doubt| is_the_save(doubt.found)) {
            doubt.files.iter_mut().filter(|file| file.path == *path).for_each(|file| file.saved = true);
            if doubt.files.iter().all(|file| file.saved) {
                doubt.awaited.clear();
            }
            round.update.refs.push(Ref::Doubt(doubt.clone()));
        }
        Ok(())
    }

    /// Moves the change out of the call's step, into one that is `outside`.
    fn take_back(&mut self, round: &mut Round, Claim { step, change, base, time, found }: Claim) -> Result<()> {
        let (path, before) = (change.path.clone(), change.before);
        let is_as_found = |file: &File| Some(file.content) == change.after.map(|after| after.content);
        let Some(file) = self.file(round, &path)?.filter(is_as_found) else { return Ok(()) };
        let Some(at) = self.revive_step(step)? else { return Ok(()) };
        let (old, new) = (self.text_of(base)?, self.text_of(Some(file))?);
        if self.calls[at].intent.states(&fresh(&new, &carry(&old, &new))) {
            return Ok(());
        }

        let (after, mode) = (Some(file.content), file.mode);
        let subject =
            Subject { path: path.clone(), from: None, before, base, donor: None, after, mode, time, saved: true };
        let mut hearing = Hearing {
            suspects: Vec::new(),
            git: None,
            since: found,
            found,
            is_final: true,
            joining: false,
            memory: None,
        };
        let Some(mut save) = self.revise(round, &mut hearing, &subject)?.pop() else { return Ok(()) };
        let Some(judged) = save.change.after else { return Ok(()) };
        // The map on record knows of moves, which the verdict does not.
        let (verdict, count) = (self.objects.blame(judged)?, lines::count(&new));
        let blame =
            labels::settled(&self.objects.blame(file)?, (0..count).map(Some), step, &verdict.table(count), save.step);
        let saved = File { blame: self.put_blame(&blame, Some(file))?, ..file };
        save.change.after = Some(saved);
        round.files.insert(path.clone(), Some(saved));
        round.offer(&path, saved, save.written);
        round.add_change(save.step, save.change);

        let undone = FileChange { before: change.after, after: before, ..change };
        let changes = self.merged(self.calls[at].step.changes.clone(), vec![undone])?;
        let files = BTreeMap::from([(path.clone(), Some(saved))]);
        let tree = self.calls[at].step.tree.map(|tree| self.objects.edit_tree(Some(tree), &files)).transpose()?;
        let live = &mut self.calls[at];
        if changes.iter().all(|change| change.path != path) {
            live.written.remove(&path);
        }
        (live.step.changes, live.step.tree, live.step_changed) = (changes, tree, true);
        Ok(())
    }

    /// The position of a step's call, which may have ended since.
    fn revive_step(&mut self, step: StepId) -> Result<Option<usize>> {
        let cause = self.objects.get(step)?;
        cause.call().map_or(Ok(None), |call| self.revive_call(&call.session, &call.id))
    }
}
