//! Finding regent's own steps.

use foldhash::HashSet;

use super::{Index, Marked, StepFilter};
use crate::model::*;
use crate::store::Result;

impl Index {
    /// A worktree's operations after a place in the log, newest first. Each is read only when it is reached.
    pub fn operations(
        &self,
        worktree: WorktreeId,
        after: Option<Time>,
    ) -> Result<impl Iterator<Item = Result<(Step, Operation)>>> {
        let read = move |record| {
            let step: Step = self.objects.get(record)?;
            let cause = self.objects.get(step.cause)?;
            Ok(match cause.writer {
                Writer::Operation(operation) if cause.worktree == worktree => Some((step, *operation)),
                _ => None,
            })
        };
        let records = self.steps(&StepFilter { marked: Some(Marked::Operation), after, ..StepFilter::default() })?;
        Ok(records.into_iter().map(read).filter_map(Result::transpose))
    }

    /// The latest operation that is no undo and has not been undone.
    pub fn next_to_undo(&self, worktree: WorktreeId) -> Result<Option<(Step, Operation)>> {
        let mut undone = HashSet::default();
        for found in self.operations(worktree, None)? {
            match found? {
                (_, Operation { action: Action::Undo, target, .. }) => drop(undone.insert(target)),
                (step, _) if undone.contains(&step.cause) => {}
                found => return Ok(Some(found)),
            }
        }
        Ok(None)
    }
}
