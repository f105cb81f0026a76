//! Takes in a session that was read from a finished transcript. Its objects are in the packs already.

use super::Recorder;
use super::sessions::new_session;
use crate::model::*;
use crate::store::{Result, StepFilter};

/// All that an import adds to one session.
pub struct PastSession {
    pub id: SessionId,
    pub started: Time,
    pub updated: Time,
    pub model: Option<String>,
    pub first_prompt: Option<BlobId>,
    /// The step that it branches off, or else the session.
    pub fork: Option<(SessionId, Option<StepId>)>,
    /// Each new state of its transcripts, in order.
    pub transcripts: Vec<TranscriptHead>,
    /// In order. Each has the time of its call as its place.
    pub steps: Vec<Step>,
    /// Steps on record that had no outcome or no id, and have one now.
    pub completed: Vec<Step>,
    /// Each call that started a subagent, with that one's last step.
    pub joins: Vec<(StepId, StepId)>,
}

impl PastSession {
    /// One that has had no message yet.
    pub fn new(id: SessionId, fork: Option<(SessionId, Option<StepId>)>) -> Self {
        let (model, first_prompt, transcripts, steps, completed, joins) = Default::default();
        Self {
            id,
            started: Time(i64::MAX),
            updated: Time(i64::MIN),
            model,
            first_prompt,
            fork,
            transcripts,
            steps,
            completed,
            joins,
        }
    }
}

impl Recorder {
    /// Returns the number of new steps.
    pub fn take_past(&mut self, mut past: PastSession) -> Result<usize> {
        let mut update = Update { entry: self.last_entry, ..Update::default() };
        let mut session = match self.project.index.get_ref(&Ref::session(&past.id))? {
            Some(Ref::Session(session)) => self.sessions.remove(&past.id).unwrap_or(session),
            _ => Session { status: SessionStatus::Completed, ..new_session(&past.id, past.started) },
        };
        if past.started < session.started {
            session.first_prompt = past.first_prompt.or(session.first_prompt);
        }
        (session.started, session.updated) = (session.started.min(past.started), session.updated.max(past.updated));
        session.first_prompt = session.first_prompt.or(past.first_prompt);
        session.model = session.model.or(past.model.take());
        if let (Some((source, step)), false) = (past.fork.take(), matches!(session.fork, Fork::Of(..))) {
            let step = step.map_or_else(|| self.last_step(&source, past.started), |step| Ok(Some(step)))?;
            session.fork = step.map_or(Fork::None, |step| Fork::Of(source, step));
            past.steps
                .iter_mut()
                .take(1)
                .filter(|first| first.parent.is_none())
                .for_each(|first| first.secondary_parent = step);
        }
        for head in past.transcripts {
            // The session may have come to life meanwhile, and have had these rows read.
            if self.transcript_head(&head.actor)?.map(|last| last.head) == self.objects.get(head.head)?.prev {
                self.transcripts.insert(head.actor.clone(), head.clone());
                update.refs.push(Ref::Transcript(head));
            }
        }
        let mut steps = self.placed(past.steps, &mut session)?;
        let count = steps.len();
        steps.extend(past.completed);
        for (launch, last) in past.joins {
            if steps.iter().all(|step| step.cause != launch) {
                steps.extend(self.project.index.step(launch)?.filter(|step| step.secondary_parent != Some(last)));
            }
            steps.iter_mut().filter(|step| step.cause == launch).for_each(|step| step.secondary_parent = Some(last));
        }
        update.steps = steps.iter().map(|step| self.objects.put(step, None)).collect::<Result<_>>()?;
        update.refs.insert(0, Ref::Session(session));
        self.objects.commit(&update)?;
        self.project.note_written();
        Ok(count)
    }

    fn last_step(&self, session: &SessionId, until: Time) -> Result<Option<StepId>> {
        let filter =
            StepFilter { session: Some(session.clone()), until: Some(until), limit: Some(1), ..Default::default() };
        self.project.index.steps(&filter)?.pop().map(|record| Ok(self.objects.get(record)?.cause)).transpose()
    }

    /// Gives each step a place of its own in the log, and leaves out those that hooks have brought meanwhile.
    fn placed(&mut self, steps: Vec<Step>, session: &mut Session) -> Result<Vec<Step>> {
        let causes: Vec<Cause> = steps.iter().map(|step| self.objects.get(step.cause)).collect::<Result<_>>()?;
        let ids: Vec<&str> = causes.iter().map(|cause| cause.call().map_or("", |call| &call.id)).collect();
        let known = self.project.index.steps_of_calls(&ids, Some(&session.id))?;
        let mut latest = session.head.map(|head| self.objects.get(head)).transpose()?.map(|cause| cause.time);
        let mut taken = self.project.index.places_near(&Vec::from_iter(steps.iter().map(|step| step.place)))?;
        let mut placed = Vec::with_capacity(steps.len());
        for (at, (mut step, cause)) in steps.into_iter().zip(&causes).enumerate() {
            if known.contains_key(&at) || self.find_call(&session.id, ids[at]).is_some() {
                continue;
            }
            step.place = taken.take(step.place);
            self.last_place = self.last_place.max(step.place);
            let is_own = step.noted.is_none() && cause.call().is_some_and(|call| call.subagent.is_none());
            if is_own && latest.is_none_or(|time| time <= cause.time) {
                (session.head, latest) = (Some(step.cause), Some(cause.time));
            }
            placed.push(step);
        }
        Ok(placed)
    }
}
