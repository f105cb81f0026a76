//! Finds the steps that a past session's calls have already: its own, or those of the session that it was forked from.

use foldhash::HashMap;

use crate::agents::{Agent, CallInput, Located};
use crate::model::*;
use crate::record::Project;
use crate::store::{Result, StepFilter};

/// An id of this length is hardly another call's by chance.
const RANDOM_ID: usize = 20;
/// How long after its hook a call may be dated in its transcript.
const COPY_SLACK_MS: i64 = 5_000;

/// What a transcript says of one call.
pub struct Told<'a> {
    pub input: &'a CallInput,
    pub time: Time,
    pub prompt: Option<&'a str>,
}

pub struct Known {
    session: SessionId,
    pub is_on_record: bool,
    /// It is on record as a fork, whose copies of calls may have other paths.
    is_fork: bool,
    /// The session's steps whose hooks gave no id, newest first, each with its likeness. Read when first needed.
    unnamed: Option<Vec<(u64, Step)>>,
}

impl Known {
    pub fn new(session: SessionId, on_record: Option<&Session>) -> Self {
        let is_fork = on_record.is_some_and(|session| matches!(session.fork, Fork::Of(..)));
        Self { session, is_on_record: on_record.is_some(), is_fork, unnamed: None }
    }

    /// For each call: its step and that one's session. A step that has only now got its id has it in `call_id`.
    pub fn steps(
        &mut self,
        project: &Project,
        agent: &dyn Agent,
        calls: &[Told],
    ) -> Result<Vec<Option<(Step, SessionId)>>> {
        let ids = Vec::from_iter(calls.iter().map(|call| call.input.id.as_str()));
        let mut records: HashMap<usize, StepRecordId> = project.index.steps_of_calls(&ids, None)?;
        if self.is_on_record {
            records.extend(project.index.steps_of_calls(&ids, Some(&self.session))?);
        }
        let mut found = Vec::with_capacity(calls.len());
        for (at, told) in calls.iter().enumerate() {
            let step = records.get(&at).map(|record| project.objects.get(*record)).transpose()?;
            let cause = step.as_ref().map(|step| project.objects.get(step.cause)).transpose()?;
            let owner = cause.as_ref().filter(|cause| self.is_same(cause, told)).and_then(Cause::call);
            found.push(match step.zip(owner) {
                Some((step, call)) => Some((step, call.session.clone())),
                None => self.name(project, agent, told.input)?.map(|step| (step, self.session.clone())),
            });
        }
        Ok(found)
    }

    /// Some models count their calls from 1 in every session, so a short id needs more to agree.
    fn is_same(&self, cause: &Cause, told: &Told) -> bool {
        let Some(call) = cause.call().filter(|call| call.session.agent == self.session.agent) else { return false };
        let is_prompt = |(turn, text): (&Turn, &str)| Kind::Blob.names(turn.prompt.hash, text.as_bytes());
        let signs = || {
            [
                cause.time == told.time,
                call.turn.as_ref().zip(told.prompt).is_some_and(is_prompt),
                Kind::Blob.names(call.arguments.hash, told.input.arguments.to_string().as_bytes()),
            ]
        };
        let needed = if told.input.id.len() >= RANDOM_ID { 1 } else { 2 };
        let is_inherited = self.is_fork && told.time <= cause.time.plus_ms(COPY_SLACK_MS);
        call.session == self.session || is_inherited || signs().into_iter().filter(|sign| *sign).count() >= needed
    }

    fn name(&mut self, project: &Project, agent: &dyn Agent, input: &CallInput) -> Result<Option<Step>> {
        let Some(likeness) = agent.likeness(input).filter(|_| self.is_on_record) else { return Ok(None) };
        if self.unnamed.is_none() {
            let mut unnamed = Vec::new();
            for record in
                project.index.steps(&StepFilter { session: Some(self.session.clone()), ..Default::default() })?
            {
                let step = project.objects.get(record)?;
                let cause = project.objects.get(step.cause)?;
                if let Some(call) = cause.call().filter(|call| step.call_id.is_none() && Located::is_made_up(&call.id))
                {
                    let arguments = serde_json::from_slice(&project.objects.blob(call.arguments)?).unwrap_or_default();
                    unnamed.extend(
                        agent
                            .likeness(&CallInput { id: String::new(), tool: call.tool.clone(), arguments })
                            .zip(Some(step)),
                    );
                }
            }
            self.unnamed = Some(unnamed);
        }
        let unnamed = self.unnamed.get_or_insert_default();
        let step = unnamed.iter().rposition(|(known, _)| *known == likeness).map(|at| unnamed.remove(at).1);
        Ok(step.map(|step| Step { call_id: Some(input.id.clone()), ..step }))
    }
}
