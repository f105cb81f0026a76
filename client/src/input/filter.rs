//! The options that pick some of the recorded work. They are the same for every command that has them.

use super::date;
use crate::error::Result;
use crate::term;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only this agent's work
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only the work of models with this in their name
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only this session's work
    #[arg(long, value_name = "SESSION")]
    session: Option<String>,
    /// Only from this time on: 2027-01-02, yesterday, "2 hours ago", 3d
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Only up to this time; a date includes its whole day
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
}

impl Filter {
    pub fn read(self) -> Result<regent_protocol::Filter> {
        let Self { agent, model, session, since, until } = self;
        let (since, until) = date::span(since.as_deref(), until.as_deref(), &term::now())?;
        Ok(regent_protocol::Filter { agent, model, session, since, until })
    }
}
