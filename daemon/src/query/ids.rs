//! Turns the ids and names that people type into the things that they name.

use regent_protocol::FailureKind::{Ambiguous, NotFound};
use regent_protocol::Filter;

use super::{Answer, Query};
use crate::agents;
use crate::model::{Action, Id, Kind, Prefix, RepoPath, SessionId, Step, StepId, Writer};
use crate::store::StepFilter;

/// How many steps are read at a time in search of the last call.
const PAGE: u32 = 64;

impl Query<'_> {
    /// A misspelt name is an error: it must not pass for an empty history, or for a clean audit.
    pub fn resolve(&self, only: &Filter) -> Answer<StepFilter> {
        if let Some(agent) = &only.agent
            && agents::named(&agent.to_ascii_lowercase()).is_err()
            && !self.index().has_agent(agent)?
        {
            let cause = format!("no agent is called {agent:.40}");
            return Err(NotFound.because(cause, "`rgt sessions` names each session's agent"));
        }
        Ok(StepFilter {
            session: only.session.as_deref().map(|id| self.find_session(id)).transpose()?,
            agent: only.agent.clone(),
            model: only.model.clone(),
            since: only.since.map(Into::into),
            until: only.until.map(Into::into),
            ..StepFilter::default()
        })
    }

    /// For when nothing was found at a path, which may be misspelt.
    pub fn require_known(&self, path: &RepoPath) -> Answer<()> {
        let filter = StepFilter { path: Some(path.clone()), limit: Some(1), ..StepFilter::default() };
        if path.under(&self.checkout.root).symlink_metadata().is_ok() || !self.index().steps(&filter)?.is_empty() {
            return Ok(());
        }
        let cause = format!("there is no file {path}, and no step has changed one");
        Err(NotFound.because(cause, "paths are relative to the current folder"))
    }

    pub fn find_step(&self, id: &str) -> Answer<Step> {
        let unknown = || NotFound.because(format!("no step is called {id:.70}"), "`rgt log` lists the steps");
        if id.is_empty() {
            return Err(NotFound.because("the step's id is empty", "`rgt log` lists the steps"));
        } else if id == "@" {
            return self.latest_step();
        }
        let mut steps = Vec::new();
        if let Some(prefix) = Prefix::parse(id) {
            for record in self.index().steps_starting(prefix)? {
                steps.extend(Some(self.objects().get(record)?).filter(|step| prefix.matches(step.cause.hash)));
            }
            if steps.is_empty() {
                // A call that is still running has its Cause and no record.
                let causes = self.objects().find(prefix)?.into_iter().filter(|(_, kind)| *kind == Kind::Cause);
                steps.extend(causes.map(|(hash, _)| Step::blank(Id::new(hash))));
            }
        }
        if steps.is_empty()
            && let Some(record) = self.index().steps_of_calls(&[id], None)?.remove(&0)
        {
            steps.push(self.objects().get(record)?);
        }
        if steps.is_empty() && !self.index().sessions_starting(id)?.is_empty() {
            // A session stands for its latest step.
            let filter = StepFilter { session: Some(self.find_session(id)?), limit: Some(1), ..StepFilter::default() };
            steps.extend(self.index().steps(&filter)?.pop().map(|record| self.objects().get(record)).transpose()?);
        }
        only(steps, id, "step", |step| format!("{:.12}", step.cause.to_string()))?.ok_or_else(unknown)
    }

    /// The markers that follow a turn by themselves are passed over: whoever types `@` means that turn's work.
    fn latest_step(&self) -> Answer<Step> {
        let mut filter = StepFilter { changed_in: Some(self.checkout.id), limit: Some(1), ..StepFilter::default() };
        let none = || NotFound.because("no step has changed a file yet", "`rgt log` lists the steps");
        loop {
            let step = self.objects().get(self.index().steps(&filter)?.pop().ok_or_else(none)?)?;
            match self.objects().get(step.cause)?.writer {
                Writer::Operation(it) if matches!(it.action, Action::AnnotateTurn) => filter.before = Some(step.place),
                _ => return Ok(step),
            }
        }
    }

    /// The latest call that changed a file here.
    pub fn last_call(&self) -> Answer<StepId> {
        let mut filter = StepFilter { changed_in: Some(self.checkout.id), limit: Some(PAGE), ..StepFilter::default() };
        loop {
            let mut oldest = None;
            for record in self.index().steps(&filter)? {
                let step = self.objects().get(record)?;
                match self.objects().get(step.cause)?.writer {
                    Writer::Call(_) => return Ok(step.cause),
                    // Otherwise the prompt before a slow script's would be taken for the last.
                    Writer::Uncertain { candidates, .. } if !candidates.is_empty() => return Ok(candidates[0]),
                    _ => oldest = Some(step.place),
                }
            }
            let none = || NotFound.because("no agent has changed a file here yet", "`rgt log` lists the steps");
            filter.before = Some(oldest.ok_or_else(none)?);
        }
    }

    /// A step or a call stands for its session, and `@` for the last one that changed a file here.
    pub fn find_session(&self, id: &str) -> Answer<SessionId> {
        let unknown = || NotFound.because(format!("no session is called {id:.70}"), "`rgt sessions` lists them");
        if id.is_empty() {
            return Err(NotFound.because("the session's id is empty", "`rgt sessions` lists them"));
        } else if id == "@" {
            let cause = self.objects().get(self.last_call()?)?;
            return cause.call().map(|call| call.session.clone()).ok_or_else(unknown);
        }
        let mut sessions = self.index().sessions_starting(id)?;
        if sessions.iter().any(|session| session.id == id) {
            sessions.retain(|session| session.id == id);
            if sessions.iter().any(|session| session.shared.is_none()) {
                sessions.retain(|session| session.shared.is_none());
            }
        }
        match only(sessions, id, "session", |session| session.id.clone())? {
            Some(session) => Ok(session),
            None => {
                let cause = self.objects().get(self.find_step(id).map_err(|_| unknown())?.cause)?;
                cause.call().map(|call| call.session.clone()).ok_or_else(unknown)
            }
        }
    }
}

pub fn only<T>(mut found: Vec<T>, id: &str, noun: &str, name: impl Fn(&T) -> String) -> Answer<Option<T>> {
    if found.len() <= 1 {
        return Ok(found.pop());
    }
    let names: Vec<String> = found.iter().take(5).map(name).collect();
    Err(Ambiguous.because(format!("{id} fits more than one {noun}: {}", names.join(", ")), "give more of the id"))
}
