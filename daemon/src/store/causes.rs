//! Following a step's Cause to the sessions behind it.

use super::{Objects, Result};
use crate::model::{SessionId, StepId, Writer};

impl Objects {
    /// The session of a call, of each candidate of an uncertain step, or of the step that an operation named.
    pub fn sessions_of(&self, step: StepId) -> Result<Vec<SessionId>> {
        Ok(match self.get(step)?.writer {
            Writer::Call(call) => vec![call.session],
            Writer::Uncertain { candidates, .. } => {
                candidates.into_iter().map(|step| self.sessions_of(step)).collect::<Result<Vec<_>>>()?.concat()
            }
            Writer::Operation(operation) => self.sessions_of(operation.target)?,
            Writer::Outside { .. } | Writer::Git { .. } => Vec::new(),
        })
    }
}
