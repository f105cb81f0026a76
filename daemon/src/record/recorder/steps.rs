//! Writes the steps that a round has made or changed.

use foldhash::HashMap;

use super::sessions::branch_in;
use super::{Recorder, Round};
use crate::attribution::lines;
use crate::model::*;
use crate::store::Result;

impl Recorder {
    pub(super) fn write_steps(&mut self, round: &mut Round) -> Result<()> {
        for (id, changes) in std::mem::take(&mut round.changes) {
            if let Some(at) = self.calls.iter().position(|live| live.open.step == id) {
                let earlier = std::mem::take(&mut self.calls[at].step.changes);
                self.calls[at].written.extend(changes.iter().map(|change| change.path.clone()));
                self.calls[at].step.changes = self.merged(earlier, changes)?;
                (self.calls[at].step.tree, self.calls[at].step_changed) = (Some(round.worktree.tree), true);
                continue;
            }
            let doubt = self.doubts.iter().position(|doubt| doubt.step == id);
            // A doubt's changes stay one to one with its files.
            let changes = if doubt.is_some() { changes } else { self.merged(Vec::new(), changes)? };
            let step =
                Step { place: self.next_place(round), changes, tree: Some(round.worktree.tree), ..Step::blank(id) };
            let record = self.objects.put(&step, None)?;
            round.update.steps.push(record);
            if let Some(at) = doubt {
                self.doubts[at].record = record;
                round.update.refs.push(Ref::Doubt(self.doubts[at].clone()));
            }
        }
        for at in 0..self.calls.len() {
            if std::mem::take(&mut self.calls[at].step_changed) {
                self.write_call(round, at)?;
            }
        }
        Ok(())
    }

    fn write_call(&mut self, round: &mut Round, at: usize) -> Result<()> {
        let (actor, id) = (self.calls[at].actor(), self.calls[at].open.step);
        if self.calls[at].open.record.is_none() {
            let (place, transcript) = (self.next_place(round), self.transcript_head(&actor)?.map(|head| head.head));
            let session = self.session(round, &actor.session)?;
            let (parent, source) = match (&actor.subagent, &session.fork) {
                (Some(subagent), _) => {
                    let branch = branch_in(session, subagent, None);
                    (branch.head.replace(id).or(branch.base), None)
                }
                (None, Fork::Of(_, source)) if session.head.is_none() => (None, Some(*source)),
                (None, _) => (session.head, None),
            };
            if actor.subagent.is_none() {
                session.head = Some(id);
            }
            let tree = self.worktrees.get(&self.calls[at].worktree).map(|worktree| worktree.tree);
            let tree = if self.calls[at].worktree == round.worktree.id { Some(round.worktree.tree) } else { tree };
            let step = &mut self.calls[at].step;
            (step.place, step.parent, step.transcript, step.tree) = (place, parent, transcript, tree);
            step.secondary_parent = step.secondary_parent.or(source);
        }
        let live = &mut self.calls[at];
        live.step.outcome = Some(live.open.progress.outcome);
        let record = self.objects.put(&live.step, live.open.record)?;
        live.open.record = Some(record);
        round.update.steps.push(record);
        Ok(())
    }

    pub(super) fn set_secondary_parent(&mut self, round: &mut Round, id: StepId, parent: StepId) -> Result<()> {
        self.amend_step(round, id, |step| step.secondary_parent = Some(parent))
    }

    pub(super) fn amend_step(&mut self, round: &mut Round, id: StepId, amend: impl FnOnce(&mut Step)) -> Result<()> {
        if let Some(live) = self.calls.iter_mut().find(|live| live.open.step == id) {
            amend(&mut live.step);
            live.step_changed |= live.open.record.is_some();
        } else if let Some(mut step) = self.project.index.step(id)? {
            amend(&mut step);
            round.update.steps.push(self.objects.put(&step, None)?);
        }
        Ok(())
    }

    fn next_place(&mut self, round: &Round) -> Time {
        self.last_place = round.now().max(Time(self.last_place.0 + 1));
        self.last_place
    }

    /// Joins a file's consecutive changes into one. A file that came and went within the step leaves nothing.
    pub(super) fn merged(&self, mut changes: Vec<FileChange>, later: Vec<FileChange>) -> Result<Vec<FileChange>> {
        let content = |file: Option<File>| file.map(|file| file.content);
        let mut latest: HashMap<RepoPath, usize> = changes.iter().map(|change| change.path.clone()).zip(0..).collect();
        for change in later {
            let continued = latest.get(&change.path).filter(|_| change.from.is_none()).copied();
            match continued.filter(|at| content(changes[*at].after) == content(change.before)) {
                Some(at) => {
                    let (old, new) = (self.text_of(changes[at].before)?, self.text_of(change.after)?);
                    let carry = lines::carry(&old, &new);
                    (changes[at].after, changes[at].added, changes[at].removed) =
                        (change.after, carry.plus, carry.minus);
                    changes[at].is_recalled |= change.is_recalled;
                }
                None => {
                    latest.insert(change.path.clone(), changes.len());
                    changes.push(change);
                }
            }
        }
        changes.retain(|change| change.from.is_some() || content(change.before) != content(change.after));
        Ok(changes)
    }
}
