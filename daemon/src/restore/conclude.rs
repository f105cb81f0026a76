//! Carries out a plan, unless it is a dry run or something is in the way, and says truthfully how that ended.

use foldhash::HashSet;
use regent_protocol::FailureKind::{Refused, Storage};
use regent_protocol::{self as wire, Failure, LeftBecause, RestoreStatus, Restored};

use super::plan::{Move, Plan};
use super::site::Site;
use super::{Answer, Engine};
use crate::model::*;
use crate::query;
use crate::record::{Ending, Operated};
use crate::store::Result;
use crate::workspace::transaction::{Stop, Transaction};

/// A folder other than the workspace.
pub struct Elsewhere {
    pub site: Site,
    /// Its path in the site.
    pub top: RepoPath,
    /// Nothing of it is recorded.
    pub scratch: bool,
}

impl Engine<'_> {
    pub(super) fn conclude(&self, mut plan: Plan, elsewhere: Option<Elsewhere>) -> Answer<Restored> {
        let (checkout, site) = (self.checkout(), elsewhere.as_ref().map_or(&self.site, |folder| &folder.site));
        let mut script = site.script(&mut plan)?;
        if let Some(Elsewhere { top, .. }) = &elsewhere {
            // A state with no files is a folder too.
            let made = top.ancestors().filter(|folder| !folder.is_root());
            if plan.is_undo() {
                script.prune.extend(made.filter(|folder| site.cwd.as_ref().is_none_or(|cwd| !folder.contains(cwd))));
            } else if script.make.is_empty() {
                script.make = made.map(|folder| (folder, 0o777 & !site.umask)).collect();
                script.make.reverse();
            }
            relate(&mut plan, top);
        }
        let writer = Writer::Operation(Box::new(plan.operation.clone()));
        let cause = Cause { time: jiff::Timestamp::now().into(), worktree: checkout.id, writer };
        let step = self.objects().put(&cause, None)?;
        let changes = match &elsewhere {
            None => self.changes(&plan, step)?,
            Some(_) => plan.moves.iter().filter_map(bare_change).collect(),
        };
        let mut restored = self.report(&plan, step, &changes)?;
        restored.into =
            elsewhere.as_ref().map(|folder| folder.top.under(&site.root.path).to_string_lossy().into_owned());
        restored.running = self.causes(checkout.running(&plan.sessions)?)?;

        // An undo that finds its work done must still count, or the operation before could never be reached.
        let is_always_a_step = matches!(plan.operation.action, Action::Undo | Action::Checkout { .. });
        let is_idle = changes.is_empty() && plan.operation.head.is_none() && !is_always_a_step;
        let is_meant = |because: &LeftBecause| matches!(because, LeftBecause::Deleted | LeftBecause::Brought);
        let is_thwarted = is_idle && !plan.left.values().all(is_meant);
        if !restored.running.is_empty() || !plan.obstacles.is_empty() || is_thwarted {
            restored.status = RestoreStatus::Refused;
        } else if is_idle {
            (restored.status, restored.taken_back, restored.prompts) =
                (RestoreStatus::Unchanged, Vec::new(), Vec::new());
        }
        if self.manner.dry_run {
            let is_stored = |file: Option<File>| {
                file.and_then(|file| file.content.blob())
                    .is_none_or(|blob| self.objects().contains(blob.hash).unwrap_or(false))
            };
            restored.diff =
                Some(self.query.diff(&Vec::from_iter(changes.into_iter().filter(|change| is_stored(change.before))))?);
            return Ok(restored);
        } else if restored.status != RestoreStatus::Planned {
            return Ok(restored);
        }

        let recorded = elsewhere.as_ref().is_none_or(|folder| !folder.scratch).then_some(step);
        let begin = || Transaction::begin(&checkout.project.folder, &site.root.path, recorded, script);
        let ending = match elsewhere {
            Some(_) => checkout.operate_elsewhere(recorded, begin()?),
            None => checkout.operate(Operated { step, changes }, &plan.sessions, begin)?,
        };
        match ending {
            Ending::Done(warning) => {
                let step = recorded.map(|step| step.to_string());
                Ok(Restored { status: RestoreStatus::Done, step, warning, ..restored })
            }
            Ending::Running(calls) => Ok(Restored { status: RestoreStatus::Refused, running: self.causes(calls)?, ..restored }),
            Ending::RolledBack(stop) => Err(rolled_back(stop)),
            Ending::Stuck(stop, second) => Err(Storage.because(
                format!("{stop}; and not all files could be put back as they were: {second}"),
                "remove that cause and run `rgt daemon stop`: the next daemon puts them back from their .rgt-*.old copies",
            )),
        }
    }

    fn causes(&self, steps: impl IntoIterator<Item = StepId>) -> Result<Vec<wire::Cause>> {
        steps.into_iter().map(|step| Ok(wire::Cause::clone(&*self.query.cause(Some(step))?))).collect()
    }

    fn report(&self, plan: &Plan, step: StepId, changes: &[FileChange]) -> Result<Restored> {
        let operation = &plan.operation;
        let view = self.query.step(&Step { changes: changes.to_vec(), ..Step::blank(step) })?;
        let mut obstacles = Vec::new();
        for (path, obstacle) in &plan.obstacles {
            let (by, collisions) = (self.causes(obstacle.by.iter().copied())?, obstacle.collisions.clone());
            obstacles.push(wire::Obstacle { path: path.to_string(), because: obstacle.because, by, collisions });
        }
        let (mut prompts, mut seen) = (self.causes(operation.taken_back.iter().copied())?, HashSet::default());
        prompts.retain(|cause| {
            seen.insert((cause.prompt.clone(), cause.step.clone().filter(|_| cause.session.is_none())))
        });
        let name = |step: Option<StepId>| step.map(|step| step.to_string());
        Ok(Restored {
            status: RestoreStatus::Planned,
            operation: query::describe_operation(operation),
            step: None,
            taken_back: operation.taken_back.iter().map(StepId::to_string).collect(),
            prompts,
            head: operation.head.as_ref().map(|head| wire::HeadMove {
                session: head.session.id.clone(),
                from: name(head.from),
                to: name(head.to),
            }),
            files: view.files,
            changes: view.changes,
            diff: None,
            conflicts: plan.conflicts.iter().map(RepoPath::to_string).collect(),
            left: plan
                .left
                .iter()
                .map(|(path, because)| wire::Left { path: path.to_string(), because: *because })
                .collect(),
            uncertain: plan.uncertain.iter().map(|step| self.query.step(step)).collect::<Result<_>>()?,
            running: Vec::new(),
            obstacles,
            into: None,
            state: None,
            warning: None,
        })
    }
}

/// Gives the plan's paths from the folder `top`, for the report.
fn relate(plan: &mut Plan, top: &RepoPath) {
    let inner = |path: &RepoPath| RepoPath::within(top.as_path(), path.as_path());
    let sides = plan.moves.iter_mut().flat_map(|Move { source, target }| {
        source.as_mut().map(|(path, _)| path).into_iter().chain(target.as_mut().map(|(path, _)| path))
    });
    sides.for_each(|path| *path = inner(path).unwrap_or_default());
    let or_same = |path: RepoPath| inner(&path).unwrap_or(path);
    plan.left = std::mem::take(&mut plan.left).into_iter().map(|(path, why)| (or_same(path), why)).collect();
    plan.obstacles = std::mem::take(&mut plan.obstacles).into_iter().map(|(path, why)| (or_same(path), why)).collect();
}

/// For a file outside the workspace, whose lines are neither counted nor labelled.
fn bare_change(planned: &Move) -> Option<FileChange> {
    let (path, before) = (planned.paths().next()?.clone(), planned.source.as_ref().map(|(_, file)| *file));
    let after =
        planned.target.as_ref().map(|(_, draft)| File { content: draft.content, blame: None, mode: draft.mode });
    Some(FileChange { path, from: None, before, after, added: 0, removed: 0, is_recalled: false })
}

fn rolled_back(stop: Stop) -> Failure {
    let failure = match stop {
        Stop::Edited(_) => {
            Refused.because(stop.to_string(), "run the command again, which takes that change into account")
        }
        Stop::Io(..) => {
            Storage.because(stop.to_string(), "check the disk's free space and the permissions, then try again")
        }
        Stop::Store(error) => error.into(),
    };
    Failure { cause: format!("{}; nothing was changed", failure.cause), ..failure }
}
