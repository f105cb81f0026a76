//! `rgt sessions`: the agents' sessions in this project, the most recently active first.

use regent_protocol::Sessions;

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::FAINT;
use crate::term::{Line, Page};
use crate::view::workspace;

pub fn run(context: &Context) -> Result<()> {
    context.present(&ask("sessions", &here()?)?, render)
}

pub(super) fn render(page: &mut Page, Sessions { sessions }: &Sessions) {
    if sessions.is_empty() {
        page.line(Line::new(FAINT, "No sessions yet. Start an agent here, or restart one that ran before `rgt init`."));
    }
    workspace::sessions(page, sessions).into_iter().for_each(|row| page.row(row));
}
