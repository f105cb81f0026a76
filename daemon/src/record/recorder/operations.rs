//! Takes in a step of regent's own. Its lines have their labels already, so nobody is judged.

use super::{Recorder, Round};
use crate::model::Writer;
use crate::record::Operated;
use crate::store::Result;

impl Recorder {
    pub(super) fn take_operation(&mut self, round: &mut Round) -> Result<()> {
        let Some(Operated { step, changes }) = &round.entry.operated else { return Ok(()) };
        for change in changes {
            round.files.extend(change.from.clone().map(|from| (from, None)));
            round.files.insert(change.path.clone(), change.after);
            if let Some(after) = change.after.filter(|after| after.blame.is_some()) {
                round.offer(&change.path, after, Vec::new());
            }
        }
        round.changes.push((*step, changes.clone()));
        if let Some(memory) = self.memory.get_mut(&round.worktree.id) {
            // The next change to such a file is no longer the rest of a save.
            memory.cut_short.retain(|path, _| !round.files.contains_key(path));
        }
        if let Writer::Operation(operation) = self.objects.get(*step)?.writer
            && let Some(head) = operation.head
        {
            self.session(round, &head.session)?.head = head.to;
        }
        Ok(())
    }
}
