//! `log` and `show`.

use regent_protocol::{self as wire, LogQuery};

use super::{Answer, Query};
use crate::agents;
use crate::store::{Result, StepFilter};

impl Query<'_> {
    pub fn log(&self, query: &LogQuery) -> Answer<wire::Log> {
        self.catch_up()?;
        let path = query.path.as_ref().map(|_| self.path.clone());
        let filter = StepFilter {
            path,
            limit: (query.limit > 0).then(|| query.limit.saturating_add(1)),
            ..self.resolve(&query.only)?
        };
        let mut records = self.index().steps(&filter)?;
        if records.is_empty() {
            self.require_known(&self.path)?;
        }
        let more = query.limit > 0 && records.len() > query.limit as usize;
        records.truncate(records.len() - usize::from(more));
        let steps = records.into_iter().map(|record| self.objects().get(record)).collect::<Result<Vec<_>>>()?;
        let steps = self.steps_as_they_stand(&steps)?;
        let overlaps = match &filter.session {
            Some(session) => {
                let mut overlaps = self.overlaps(&self.index().sessions(true)?)?;
                overlaps.retain(|overlap| overlap.sessions.contains(&session.id));
                overlaps
            }
            None => Vec::new(),
        };
        Ok(wire::Log { steps, more, overlaps })
    }

    pub fn show(&self, id: &str) -> Answer<wire::Show> {
        self.catch_up()?;
        let step = self.find_step(id)?;
        let cause = self.objects().get(step.cause)?;
        let (conversation, mut result) =
            cause.call().map(|call| self.conversation(step.cause, call)).transpose()?.unwrap_or_default();
        if let (None, Some(blob), Some(agent)) =
            (&result, step.result, cause.call().map(|call| agents::of_session(&call.session)))
        {
            result = Some(agent.output(&serde_json::from_slice(&self.objects().blob(blob)?).unwrap_or_default()));
        }
        Ok(wire::Show {
            step: wire::Step {
                cause: self.full_cause(Some(step.cause))?,
                ..self.steps_as_they_stand(std::slice::from_ref(&step))?.remove(0)
            },
            arguments: cause.call().map(|call| self.arguments(call)).transpose()?,
            result,
            conversation,
            diff: match cause.call().filter(|_| !step.passages.is_empty()) {
                Some(call) => self.stated_diff(call, &step.passages, None)?.0,
                None => self.diff(&step.changes)?,
            },
        })
    }
}
