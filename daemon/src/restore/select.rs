//! Which steps a rewind, a revert or an undo takes back.

use foldhash::HashSet;
use regent_protocol::FailureKind::{NotFound, NotRecorded, Refused};
use regent_protocol::{self as wire, LeftBecause, Scope, UncertainChoice};

use super::plan::Plan;
use super::{Answer, Engine};
use crate::model::*;
use crate::query::taken_back;
use crate::store::{Marked, Result, StepFilter};

/// The steps to reverse, and how to tell other people's work from theirs.
#[derive(Default)]
pub struct Selection {
    /// Oldest first.
    pub own: Vec<Step>,
    /// Those of their changes that stay, because git only brought them in. Each is a step and a place in its list.
    pub brought: HashSet<(StepId, usize)>,
    /// Steps whose changes may be merged around without asking.
    pub harmless: HashSet<StepId>,
    /// Steps that have been taken back, and the operations that did it. Together they changed nothing.
    pub spent: HashSet<StepId>,
}

impl Engine<'_> {
    /// A step that has snapshots.
    pub(super) fn recorded_step(&self, id: &str) -> Answer<(Step, Cause)> {
        let step = self.query.find_step(id)?;
        let cause = self.objects().get(step.cause)?;
        cause.call().map_or(Ok(()), |call| refuse_pulled(&call.session))?;
        if step.tree.is_some() {
            return Ok((step, cause));
        }
        let name = format!("{:.8}", step.cause.to_string());
        let sessions = Vec::from_iter(cause.call().map(|call| call.session.clone()));
        Err(match self.checkout().running(&sessions)?.contains(&step.cause) {
            true => Refused.because(format!("step {name} is still running"), "wait for it to end, or interrupt it"),
            false => NotRecorded.because(
                format!("step {name} has no snapshot: it was imported"),
                "name a step that was recorded as it happened; git may have the files of that time",
            ),
        })
    }

    /// Oldest first.
    pub(super) fn steps(&self, filter: &StepFilter) -> Result<Vec<Step>> {
        self.index().steps(filter)?.into_iter().rev().map(|record| self.objects().get(record)).collect()
    }

    pub(super) fn select_rewind(&self, request: &wire::Rewind) -> Answer<(Plan, Selection)> {
        let (step, cause) = self.recorded_step(&request.step)?;
        let call = call_of(&step, &cause, "rewinding goes by a session's steps")?;
        if cause.worktree != self.checkout().id {
            let cause = format!("step {:.8} was made in another worktree", step.cause.to_string());
            return Err(Refused.because(cause, "rewind there, or take it back here with `rgt revert`"));
        }
        let (before, ref_only) = (request.before, request.ref_only);
        let mut plan = Plan::new(Action::Rewind { before, ref_only }, step.cause, vec![call.session.clone()]);
        let (from, to) =
            (self.head(&call.session)?, self.own_line(if before { step.parent } else { Some(step.cause) })?);
        plan.operation.head = (from != to).then(|| HeadMove { session: call.session.clone(), from, to });
        if ref_only {
            return Ok((plan, Selection::default()));
        }
        let after = Some(Time(step.place.0 - i64::from(before)));
        let mut later =
            self.steps(&StepFilter { session: Some(call.session.clone()), after, ..StepFilter::default() })?;
        let mut first = step.place;
        if before {
            // A subagent's steps come before that of the call that ran it.
            let delegated = self.with_delegated(step.clone())?.into_iter().filter(|other| other.place < step.place);
            later.splice(..0, delegated);
            first = later.first().map_or(first, |step| step.place);
        }
        let selection = self.select(&mut plan, later, first, &request.manner)?;
        Ok((plan, selection))
    }

    pub(super) fn select_revert(&self, request: &wire::Revert) -> Answer<(Plan, Selection)> {
        let of_session =
            |session: &SessionId| self.steps(&StepFilter { session: Some(session.clone()), ..StepFilter::default() });
        let (action, target, steps) = match request.scope {
            Scope::Step => {
                let (step, _) = self.recorded_step(&request.id)?;
                (Action::RevertStep, step.cause, self.with_delegated(step)?)
            }
            Scope::Turn => {
                let id = if request.id == "@" { self.query.last_call()?.to_string() } else { request.id.clone() };
                let (step, cause) = self.recorded_step(&id)?;
                let call = call_of(&step, &cause, "it belongs to no prompt")?;
                if call.turn.is_none() {
                    let cause = format!("the prompt behind step {:.8} is not on record", step.cause.to_string());
                    return Err(NotRecorded.because(cause, "revert the step alone, or its whole --session"));
                }
                let mut steps = Vec::new();
                for other in of_session(&call.session)? {
                    let is_in_turn = self.objects().get(other.cause)?.call().is_some_and(|its| its.turn == call.turn);
                    steps.extend(is_in_turn.then_some(other));
                }
                (Action::RevertTurn, step.cause, steps)
            }
            Scope::Session => {
                let id = &request.id;
                let steps = of_session(&self.query.find_session(id)?)?;
                let none = || NotFound.because(format!("session {id:.70} has no steps"), "`rgt sessions` lists them");
                let last = steps.iter().rfind(|step| step.tree.is_some()).or(steps.last()).ok_or_else(none)?;
                (Action::RevertSession, self.recorded_step(&last.cause.to_string())?.0.cause, steps)
            }
        };
        let mut plan = Plan::new(action, target, self.objects().sessions_of(target)?);
        let first = steps.first().map(|step| step.place).unwrap_or_default();
        let selection = self.select(&mut plan, steps, first, &request.manner)?;
        Ok((plan, selection))
    }

    /// The step, and those of the subagent that it ran and of that one's subagents. Oldest first.
    pub(super) fn with_delegated(&self, step: Step) -> Result<Vec<Step>> {
        let (started, mut next) = (self.objects().get(step.cause)?.time, step.secondary_parent);
        let (mut steps, mut worker) = (vec![step], None);
        while let Some(id) = next
            && let Cause { time, writer: Writer::Call(call), .. } = self.objects().get(id)?
            && let Some(subagent) = call.subagent.filter(|_| time >= started)
            && *worker.get_or_insert_with(|| subagent.id.clone()) == subagent.id
            && let Some(step) = self.index().step(id)?
        {
            next = step.parent;
            steps.extend(self.with_delegated(step)?);
        }
        steps.sort_by_key(|step| step.place);
        Ok(steps)
    }

    pub(super) fn last_operation(&self) -> Answer<(Step, Operation)> {
        let cure = "it takes back a rewind, revert, restore, checkout or annotation; `rgt revert --turn @` takes back a prompt";
        self.index().next_to_undo(self.checkout().id)?.ok_or_else(|| NotFound.because("there is nothing to undo", cure))
    }

    pub(super) fn select_undo(&self, step: Step, undone: &Operation) -> Answer<(Plan, Selection)> {
        let mut plan = Plan::new(Action::Undo, step.cause, self.objects().sessions_of(step.cause)?);
        plan.operation.taken_back = vec![step.cause];
        plan.earlier_modes = Some(undone.modes.iter().cloned().collect());
        // A session that has gone on since keeps its newer steps.
        if let Some(HeadMove { session, from, to }) = undone.head.clone()
            && matches!(self.index().get_ref(&Ref::session(&session))?, Some(Ref::Session(now)) if now.head == to)
        {
            plan.operation.head = Some(HeadMove { session, from: to, to: from });
        }
        let taken = taken_back(&self.query.operations(Some(step.place))?);
        let spent = taken.into_iter().flat_map(|(step, by)| [step, by]).collect();
        Ok((plan, Selection { own: vec![step], spent, ..Selection::default() }))
    }

    /// From the steps that were asked for, the first of which is not before `first`, to those to reverse.
    fn select(&self, plan: &mut Plan, asked: Vec<Step>, first: Time, manner: &wire::Manner) -> Answer<Selection> {
        let mut selection = Selection { own: self.in_this_worktree(plan, asked)?, ..Selection::default() };
        let mut asked: HashSet<StepId> = selection.own.iter().map(|step| step.cause).collect();
        let filter = StepFilter { marked: Some(Marked::Uncertain), ..StepFilter::default() };
        let mut uncertain = Vec::new();
        // A change can be found before its call has closed, and so come first in the log.
        let started = selection.own.iter().map(|step| Ok(self.objects().get(step.cause)?.time));
        let started = started.collect::<Result<Vec<Time>>>()?.into_iter().fold(first, Time::min);
        for step in self.steps(&StepFilter { after: Some(started), changed_in: Some(self.checkout().id), ..filter })? {
            if let Writer::Uncertain { candidates, .. } = self.objects().get(step.cause)?.writer
                && candidates.iter().any(|candidate| asked.contains(candidate))
            {
                uncertain.push(step);
            }
        }
        asked.extend(uncertain.iter().map(|step| step.cause));

        // To return to an abandoned step, the rewinds that went further back than it are taken back too.
        let mut operations = self.query.operations(Some(first))?;
        let later: HashSet<StepId> = operations.iter().map(|(step, _)| step.cause).chain(asked.clone()).collect();
        let mut further = HashSet::default();
        for (step, operation) in &operations {
            let is_rewind = |operation: &Operation| matches!(operation.action, Action::Rewind { .. });
            if is_rewind(&plan.operation)
                && is_rewind(operation)
                && operation.taken_back.iter().any(|taken| !later.contains(taken))
                && self.objects().sessions_of(step.cause)? == plan.sessions
            {
                further.insert(step.cause);
            }
        }
        let mut taken = taken_back(&operations);
        while let Some(at) =
            operations.iter().position(|(step, _)| further.contains(&step.cause) && !taken.contains_key(&step.cause))
        {
            selection.own.push(operations.remove(at).0);
            taken = taken_back(&operations);
        }
        selection.own.retain(|step| !taken.contains_key(&step.cause));
        uncertain.retain(|step| !taken.contains_key(&step.cause));
        selection.harmless.extend(taken.iter().filter(|(step, _)| asked.contains(step)).flat_map(|(a, b)| [*a, *b]));
        selection.spent.extend(taken.into_iter().flat_map(|(step, by)| [step, by]));
        match manner.uncertain {
            Some(UncertainChoice::Take) => selection.own.extend(uncertain.iter().cloned()),
            Some(UncertainChoice::Leave) => selection.harmless.extend(uncertain.iter().map(|step| step.cause)),
            None => {}
        }
        selection.own.sort_by_key(|step| step.place);
        plan.operation.taken_back = selection.own.iter().map(|step| step.cause).collect();
        plan.uncertain = uncertain;
        Ok(selection)
    }

    /// A revert of work that was done wholly elsewhere is meant for its copy here. Otherwise that work is named, as is
    /// that of imported steps.
    fn in_this_worktree(&self, plan: &mut Plan, steps: Vec<Step>) -> Result<Vec<Step>> {
        let (mut here, mut elsewhere) = (Vec::new(), Vec::new());
        for step in steps {
            if step.tree.is_none() {
                plan.left.extend(step.passages.into_iter().map(|passage| (passage.path, LeftBecause::Imported)));
                continue;
            }
            let is_here = self.objects().get(step.cause)?.worktree == self.checkout().id;
            if is_here { &mut here } else { &mut elsewhere }.push(step);
        }
        let is_rewind = matches!(plan.operation.action, Action::Rewind { .. });
        if !is_rewind && here.iter().all(|step| step.changes.is_empty()) {
            return Ok(here.into_iter().chain(elsewhere).collect());
        }
        let paths = elsewhere.into_iter().flat_map(|step| step.changes).map(|change| change.path);
        plan.left.extend(paths.map(|path| (path, LeftBecause::Elsewhere)));
        Ok(here)
    }

    fn head(&self, session: &SessionId) -> Result<Option<StepId>> {
        Ok(match self.index().get_ref(&Ref::session(session))? {
            Some(Ref::Session(session)) => session.head,
            _ => None,
        })
    }

    /// This step, or for a subagent's the session's own step before it.
    fn own_line(&self, mut step: Option<StepId>) -> Result<Option<StepId>> {
        while let Some(id) = step
            && self.objects().get(id)?.call().is_some_and(|call| call.subagent.is_some())
        {
            step = self.index().step(id)?.and_then(|step| step.parent);
        }
        Ok(step)
    }
}

fn call_of<'a>(step: &Step, cause: &'a Cause, so: &str) -> Answer<&'a Call> {
    cause.call().ok_or_else(|| {
        let name = format!("{:.8}", step.cause.to_string());
        let cure = format!("name a call from `rgt log`, or take this step back with `rgt revert {name}`");
        Refused.because(format!("step {name} is no agent's call, and {so}"), cure)
    })
}

pub(super) fn refuse_pulled(session: &SessionId) -> Answer<()> {
    let Some(name) = session.shared_by() else { return Ok(()) };
    Err(NotRecorded.because(
        format!(
            "session {:.8} was shared by {name}, and a shared record has no snapshots and cannot be resumed",
            session.id
        ),
        "`rgt transcript` shows what was shared, and `git revert` takes back a commit",
    ))
}
