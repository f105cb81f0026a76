//! `rgt pin`: keeps sessions from `rgt gc`, or lists those that are kept so.

use regent_protocol::{Pin, Pins};

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::FAINT;
use crate::term::{Line, Page};
use crate::view::workspace::session_id;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt pin 6c41c5dd")]
pub struct Args {
    /// Sessions, or steps of theirs; with none, the pinned sessions are listed
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    /// Let these sessions expire again
    #[arg(long, requires = "sessions")]
    remove: bool,
}

pub fn run(context: &Context, Args { sessions, remove }: Args) -> Result<()> {
    context.tell(&ask("pin", &Pin { cwd: here()?.cwd, sessions, remove })?, render).map(drop)
}

fn render(page: &mut Page, Pins { pinned }: &Pins) {
    if pinned.is_empty() {
        page.line(Line::new(FAINT, "No session is pinned. `rgt pin SESSION` keeps one from `rgt gc`."));
    }
    page.whole_block("Pinned", pinned.iter().map(|id| session_id(id)));
}
