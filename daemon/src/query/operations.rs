//! regent's own steps, and which steps they have taken back.

use foldhash::HashMap;
use regent_protocol as wire;

use super::Query;
use crate::model::*;
use crate::store::Result;

/// The step that took back each step. An operation that was itself taken back counts for nothing.
pub type TakenBack = HashMap<StepId, StepId>;

/// `operations` are newest first.
pub fn taken_back(operations: &[(Step, Operation)]) -> TakenBack {
    let mut taken = TakenBack::default();
    for (id, operation) in operations.iter().map(|(step, operation)| (step.cause, operation)) {
        if !taken.contains_key(&id) {
            taken.extend(operation.taken_back.iter().map(|step| (*step, id)));
        }
    }
    taken
}

impl Query<'_> {
    /// This worktree's operations after a place in the log, newest first.
    pub fn operations(&self, after: Option<Time>) -> Result<Vec<(Step, Operation)>> {
        self.index().operations(self.checkout.id, after)?.collect()
    }

    /// The steps as clients see them, each with the operation that has taken it back.
    pub(super) fn steps_as_they_stand(&self, steps: &[Step]) -> Result<Vec<wire::Step>> {
        let Some(oldest) = steps.iter().map(|step| step.place).min() else { return Ok(Vec::new()) };
        let taken = taken_back(&self.operations(Some(oldest))?);
        let view = |step: &Step| {
            Ok(wire::Step { taken_back_by: taken.get(&step.cause).map(StepId::to_string), ..self.step(step)? })
        };
        steps.iter().map(view).collect()
    }
}

pub fn describe(operation: &Operation) -> wire::Operation {
    let target = operation.target.to_string();
    let flag = |is_set: &bool, flag: &'static str| if *is_set { flag } else { "" };
    let (action, words) = match &operation.action {
        Action::Rewind { before, ref_only } => (
            wire::Action::Rewind,
            format!("rewind {target:.8}{}{}", flag(before, " --before"), flag(ref_only, " --ref-only")),
        ),
        Action::RevertStep => (wire::Action::Revert, format!("revert {target:.8}")),
        Action::RevertTurn => (wire::Action::Revert, format!("revert --turn {target:.8}")),
        Action::RevertSession => (wire::Action::Revert, format!("revert --session {target:.8}")),
        Action::Restore { before } => {
            (wire::Action::Restore, format!("restore --at {target:.8}{}", flag(before, " --before")))
        }
        Action::Checkout { before, into } => (
            wire::Action::Checkout,
            format!(
                "checkout {target:.8}{} --into {}",
                flag(before, " --before"),
                into.top.under(into.base.as_ref()).display()
            ),
        ),
        Action::Annotate { strip } => (wire::Action::Annotate, format!("annotate{}", flag(strip, " --strip"))),
        Action::AnnotateTurn => (wire::Action::Annotate, "annotate (after a turn)".into()),
        Action::Undo => (wire::Action::Undo, format!("undo (of {target:.8})")),
    };
    wire::Operation { action, target, command: format!("rgt {words}") }
}
