//! The agents whose settings could not be changed, in a command that goes on with the others.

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
    /// It is about the MCP server, and not the hooks.
    mcp: bool,
    cause: String,
    cure: String,
}

impl Failures {
    /// The value, unless there is a failure to note.
    pub fn note<T>(&mut self, agent: &Agent, result: Result<T>) -> Option<T> {
        let failure =
            |Error { cause, cure, .. }| Failure { agent: agent.name, title: agent.title, mcp: false, cause, cure };
        result.map_err(|error| self.0.push(failure(error))).ok()
    }

    /// The same for its list of MCP servers.
    pub fn note_server<T>(&mut self, agent: &Agent, result: Result<T>) -> Option<T> {
        let value = self.note(agent, result);
        self.0.last_mut().into_iter().for_each(|last| last.mcp |= value.is_none());
        value
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn lines(&self, fate: &'static str) -> impl Iterator<Item = Line> {
        self.0.iter().map(move |Failure { title, mcp, .. }| {
            Line::new(PLAIN, format!("{title}: ")).with(BAD, if *mcp { "MCP server " } else { "" }).with(BAD, fate)
        })
    }

    /// Reports each. The last is left to end the command with.
    pub fn raise(&self, context: &Context) -> Result<()> {
        let mut errors = self.0.iter().map(|failure| Error::new(&failure.cause, &failure.cure));
        let last = errors.next_back();
        errors.for_each(|error| context.terminal.report(&error));
        last.map_or(Ok(()), Err)
    }
}
