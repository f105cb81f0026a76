//! The agents whose hooks could not be changed, in a command that goes on with the others.

use serde::Serialize;

use super::Context;
use crate::agents::Agent;
use crate::error::{Error, Result};
use crate::term::Line;
use crate::term::theme::{BAD, PLAIN};

#[derive(Default, Serialize)]
pub(super) struct Failures(Vec<Failure>);

#[derive(Serialize)]
struct Failure {
    agent: &'static str,
    #[serde(skip)]
    title: &'static str,
    cause: String,
    cure: String,
}

impl Failures {
    /// The value, unless there is a failure to note.
    pub fn note<T>(&mut self, agent: &Agent, result: Result<T>) -> Option<T> {
        let failure = |Error { cause, cure, .. }| Failure { agent: agent.name, title: agent.title, cause, cure };
        result.map_err(|error| self.0.push(failure(error))).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn lines(&self, fate: &'static str) -> impl Iterator<Item = Line> {
        self.0.iter().map(move |failure| Line::new(PLAIN, format!("{}: ", failure.title)).with(BAD, fate))
    }

    /// Reports each. The last is left to end the command with.
    pub fn raise(&self, context: &Context) -> Result<()> {
        let mut errors = self.0.iter().map(|failure| Error::new(&failure.cause, &failure.cure));
        let last = errors.next_back();
        errors.for_each(|error| context.terminal.report(&error));
        last.map_or(Ok(()), Err)
    }
}
