//! What is learned late: the second half of a move, and the author of a change that was in doubt.
//! Both change BlameMaps only.

use foldhash::HashMap;

use super::changes::{CLIPBOARD_MS, OUTSIDE_CLIPBOARD_MS, TurnKey};
use super::recall::Git;
use super::revise::{Hearing, Subject};
use super::{Recorder, Round};
use crate::attribution::moves::Place;
use crate::attribution::{labels, lines};
use crate::model::*;
use crate::record::glance::FileKey;
use crate::store::Result;

impl Recorder {
    /// The files that may yet be amended, and until when: those in doubt, and those that hold what may be half a move.
    pub(super) fn amendable(&self) -> HashMap<FileKey, Time> {
        let mut files: HashMap<FileKey, Time> = HashMap::default();
        for (worktree, memory) in &self.memory {
            // A turn is over once its session has written for a later one, unless a call of it is still there.
            let is_over = |(session, turn): &TurnKey, used: Time| {
                let is_later = |(other, (time, _)): (&Option<TurnKey>, &(Time, _))| {
                    *time > used && other.as_ref().is_some_and(|(other, _)| other == session)
                };
                let mut calls = self.calls.iter().map(|live| &live.call).filter(|call| call.session == *session);
                memory.clipboards.iter().any(is_later)
                    && !calls.any(|call| call.turn.as_ref().map(|turn| &turn.id) == turn.as_ref())
            };
            for (turn, (used, clipboard)) in &memory.clipboards {
                let until = used.plus_ms(if turn.is_some() { CLIPBOARD_MS } else { OUTSIDE_CLIPBOARD_MS });
                let mut paths = clipboard.pasted_files().peekable();
                if paths.peek().is_some() && !turn.as_ref().is_some_and(|turn| is_over(turn, *used)) {
                    for path in paths {
                        let latest = files.entry((*worktree, path.clone())).or_default();
                        *latest = until.max(*latest);
                    }
                }
            }
        }
        for doubt in &self.doubts {
            files.extend(doubt.files.iter().map(|file| ((doubt.worktree, file.path.clone()), Time(i64::MAX))));
        }
        files
    }

    /// Gives lines that a step was credited with the origins that they had before they were moved.
    pub(super) fn amend_move(&self, round: &mut Round, place: &Place, patches: &[(usize, Label)]) -> Result<()> {
        let patches: HashMap<usize, Label> = patches.iter().copied().collect();
        let relabel = |map: &BlameMap, lines: Vec<Option<usize>>| {
            let label = |(line, label): (Option<usize>, &Label)| match line.and_then(|line| patches.get(&line)) {
                Some(patch) if label.origin.step() == Some(place.step) => *patch,
                _ => *label,
            };
            lines.into_iter().zip(map.labels()).map(label).collect()
        };
        let Some(file) = self.amend(round, &place.path, place.blob, relabel)? else { return Ok(()) };
        let changes = round.changes.iter_mut().filter(|(step, _)| *step == place.step).flat_map(|(_, changes)| changes);
        for change in changes.filter(|change| change.path == place.path) {
            change.after = change.after.map(|after| if after.content == file.content { file } else { after });
        }
        Ok(())
    }

    /// Relabels a file as it is now. `relabel` is told which line of the version `blob` each line is.
    fn amend(
        &self,
        round: &mut Round,
        path: &RepoPath,
        blob: BlobId,
        relabel: impl FnOnce(&BlameMap, Vec<Option<usize>>) -> BlameMap,
    ) -> Result<Option<File>> {
        let Some(file) = self.file(round, path)? else { return Ok(None) };
        let (now, old) = (self.text_of(Some(file))?, self.objects.blame(file)?);
        let sources: Vec<_> =
            lines::carry(&self.objects.blob(blob)?, &now).fates.iter().map(|fate| fate.source()).collect();
        let count = sources.len();
        let new = relabel(&old, sources);
        let amended = File { blame: self.put_blame(&new, Some(file))?, ..file };
        if amended != file {
            round.files.insert(path.clone(), Some(amended));
            round.offer(
                path,
                amended,
                labels::stretches(old.labels().zip(new.labels()).take(count).map(|(a, b)| a != b)),
            );
        }
        Ok(Some(amended))
    }

    pub(super) fn settle_doubts(&mut self, round: &mut Round) -> Result<()> {
        let is_open = |step: &StepId| self.calls.iter().any(|live| live.open.step == *step && live.is_open());
        let is_ripe = |doubt: &mut Doubt| {
            let git_may_explain = round.worktree.git.busy && doubt.awaited.is_empty();
            doubt.worktree == round.worktree.id && !git_may_explain && !doubt.awaited.iter().any(is_open)
        };
        let ripe: Vec<Doubt> = self.doubts.extract_if(.., is_ripe).collect();
        // A file can be in several doubts, each starting where the one before ended.
        let mut settled: HashMap<BlameId, Option<BlameId>> = HashMap::default();
        for doubt in ripe {
            let step = self.objects.get(doubt.record)?;
            let suspects: Vec<usize> =
                (0..self.calls.len()).filter(|at| doubt.suspects.contains(&self.calls[*at].open.step)).collect();
            let git = (doubt.git != round.worktree.git || self.runs_git(&suspects))
                .then(|| Git::open(self, round, &doubt.git, &suspects));
            let Doubt { since, found, .. } = doubt;
            let mut hearing =
                Hearing { suspects, git: git.flatten(), since, found, is_final: true, joining: false, memory: None };
            for (change, DoubtedFile { path: path_now, time, saved }) in step.changes.iter().zip(&doubt.files) {
                let blame = |file: File| file.blame.and_then(|id| settled.get(&id).copied().unwrap_or(Some(id)));
                let before = change.before.map(|file| File { blame: blame(file), ..file });
                let (path, from, after) =
                    (change.path.clone(), change.from.clone(), change.after.map(|file| file.content));
                let mode = change.after.and_then(|file| file.mode);
                let subject =
                    Subject { path, from, before, base: before, donor: None, after, mode, time: *time, saved: *saved };
                let mut revisions = self.revise(round, &mut hearing, &subject)?;
                if let (Some(last), Some(provisional)) = (revisions.last_mut(), change.after)
                    && let (Some(judged), Some(blob)) = (&mut last.change.after, provisional.content.blob())
                {
                    let (verdict, count) =
                        (self.objects.blame(*judged)?, lines::count(&self.text_of(Some(provisional))?));
                    let verdict = verdict.table(count);
                    let relabel = |map: &BlameMap, lines: Vec<Option<usize>>| {
                        labels::settled(map, lines.into_iter(), doubt.step, &verdict, last.step)
                    };
                    // The provisional map knows of moves and half-written files, which the verdict does not.
                    let mut then = relabel(&self.objects.blame(provisional)?, (0..count).map(Some).collect());
                    let is_provisional = |label: &Label| {
                        label.origin.step().is_some_and(|step| round.update.dropped.contains(&Ref::doubt(step)))
                    };
                    if then.labels().take(count).any(is_provisional) {
                        then = then
                            .labels()
                            .zip(&verdict)
                            .map(|(own, judged)| if is_provisional(own) { **judged } else { *own })
                            .collect();
                    }
                    judged.blame = self.put_blame(&then, Some(provisional))?;
                    settled.extend(provisional.blame.map(|id| (id, judged.blame)));
                    round.offer(&change.path, *judged, last.written.clone());
                    self.amend(round, path_now, blob, relabel)?;
                }
                revisions.into_iter().for_each(|revision| round.add_change(revision.step, revision.change));
            }
            round.update.steps.push(self.objects.put(&Step { changes: Vec::new(), ..step }, None)?);
            round.update.dropped.push(Ref::doubt(doubt.step));
        }
        Ok(())
    }
}
