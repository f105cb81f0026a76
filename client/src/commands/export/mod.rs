//! `rgt export`: the history in formats that other programs read, one JSON value a line.

mod agent_trace;

use std::collections::VecDeque;

use regent_protocol::{Commits, CommitsQuery, ExportQuery, ExportTable};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Context, here, home};
use crate::error::{Error, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// one Agent Trace record for each commit
    AgentTrace,
    /// flat rows for DuckDB or a warehouse
    Jsonl,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    /// each step, and each file that it changed
    Steps,
    /// all that was said in each session
    Messages,
    /// how many of today's lines each step wrote in each file
    Lines,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  rgt export --format jsonl > history.jsonl
  rgt export --format agent-trace main..HEAD > traces.jsonl")]
pub struct Args {
    /// What to write
    #[arg(long, default_value = "jsonl")]
    format: Format,
    /// For agent-trace: only the commits in BASE..HEAD, or this one
    #[arg(value_name = "RANGE")]
    range: Option<String>,
    /// For jsonl: only these rows
    #[arg(long, value_name = "TABLES", value_delimiter = ',')]
    only: Vec<Table>,
}

/// [`regent_protocol::Exported`], with rows that are copied out as they came.
#[derive(Deserialize)]
struct RawRows<'a> {
    #[serde(borrow)]
    rows: Vec<&'a RawValue>,
    next: Option<String>,
}

pub fn run(context: &Context, Args { format, range, only }: Args) -> Result<()> {
    match format {
        Format::Jsonl if range.is_some() => {
            Err(Error::usage("rows are not chosen by commit", "leave the range out, or add `--format agent-trace`"))
        }
        Format::AgentTrace if !only.is_empty() => {
            Err(Error::usage("Agent Trace has no tables", "leave `--only` out, or use `--format jsonl`"))
        }
        Format::Jsonl => rows(context, &only),
        Format::AgentTrace => traces(context, range),
    }
}

/// The tables take turns, so that a reader that guesses types from the first rows sees every column in use.
fn rows(context: &Context, only: &[Table]) -> Result<()> {
    let (cwd, mut daemon) = (here()?.cwd, crate::daemon::reach(&home()?)?.0);
    let tables = [
        (Table::Steps, ExportTable::Steps),
        (Table::Messages, ExportTable::Messages),
        (Table::Lines, ExportTable::Lines),
    ];
    let wanted = tables.into_iter().filter(|(table, _)| only.is_empty() || only.contains(table));
    let mut open = VecDeque::from_iter(wanted.map(|(_, table)| ExportQuery { cwd: cwd.clone(), table, after: None }));
    context.terminal.print_json_lines(std::iter::from_fn(|| {
        let query = open.pop_front()?;
        Some(daemon.call("export", &query).and_then(|answer| {
            let RawRows { rows, next } = answer.result()?;
            open.extend(next.map(|next| ExportQuery { after: Some(next), ..query }));
            Ok(rows.into_iter().map(|row| row.get().to_owned()).collect())
        }))
    }))
}

fn traces(context: &Context, range: Option<String>) -> Result<()> {
    let mut open = Some(CommitsQuery { cwd: here()?.cwd, range, after: None });
    let mut daemon = crate::daemon::reach(&home()?)?.0;
    context.terminal.print_json_lines(std::iter::from_fn(|| {
        let query = open.take()?;
        Some(daemon.call("commits", &query).and_then(|answer| {
            let Commits { commits, next } = answer.result()?;
            open = next.map(|next| CommitsQuery { after: Some(next), ..query });
            Ok(commits.iter().map(|commit| agent_trace::record(commit).to_string()).collect())
        }))
    }))
}
