//! `rgt sessions`: the agents' sessions in this project, the most recently active first.

use std::io::IsTerminal;

use regent_protocol::{Sessions, SessionsQuery};

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::FAINT;
use crate::term::{Line, Page};
use crate::view::workspace;

const DEFAULT_LIMIT: u32 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The most sessions to list, or 0 for all [default: 20 on a terminal; all in a pipe and with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<u32>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let is_for_a_person = !context.json && std::io::stdout().is_terminal();
    let limit = args.limit.unwrap_or(if is_for_a_person { DEFAULT_LIMIT } else { 0 });
    context.present(&ask("sessions", &SessionsQuery { cwd: here()?.cwd, limit })?, render)
}

pub(super) fn render(page: &mut Page, Sessions { sessions, total }: &Sessions) {
    if sessions.is_empty() {
        page.line(Line::new(FAINT, "No sessions yet. Start an agent here, or restart one that ran before `rgt init`."));
    }
    workspace::sessions(page, sessions).into_iter().for_each(|row| page.row(row));
    // A program that reads one line for each session must find no others.
    if *total > sessions.len() as u64 && page.width().is_some() {
        page.line(Line::new(FAINT, format!("… {} older (-n 0 lists them all)", total - sessions.len() as u64)));
    }
}
