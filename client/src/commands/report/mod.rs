//! `rgt report`: where a range of commits came from, as Markdown for a pull request.

mod comment;
#[cfg(test)]
mod tests;

use regent_protocol::{Report, ReportQuery};

use super::{Context, ask, here};
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  rgt report | gh pr comment --body-file -
  rgt report v1.2..v1.3 --json")]
pub struct Args {
    /// BASE..HEAD, BASE...HEAD or one commit [default: from the default branch to HEAD]
    #[arg(value_name = "RANGE")]
    range: Option<String>,
}

pub fn run(context: &Context, Args { range }: Args) -> Result<()> {
    let is_default = range.is_none();
    let answer = ask("report", &ReportQuery { cwd: here()?.cwd, range })?;
    if context.json {
        return context.terminal.print_json(answer.json()?);
    }
    let report: Report = answer.result()?;
    if is_default && report.commits == 0 {
        context.terminal.warn("HEAD has no commits of its own; name others, as in `rgt report HEAD~5..HEAD`");
    }
    context.terminal.print_bytes(comment::render(&report).as_bytes())
}
