//! `rgt pause` and `rgt resume`: keeping a stretch of work in this project off the record.

use jiff::Timestamp;
use regent_protocol::Recording;

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::{DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::term::{Line, Page};

pub fn run(context: &Context, method: &'static str) -> Result<()> {
    context.conclude(&ask(method, &here()?)?.result()?, render)
}

fn render(page: &mut Page, recording: &Recording) {
    let state = match (recording.paused, recording.changed) {
        (Some(_), true) => Line::new(DOUBT, "paused"),
        (Some(since), false) => Line::new(DOUBT, "already paused").plain(format!(", {}", page.when(since))),
        (None, true) => Line::new(GOOD, "recording again"),
        (None, false) => Line::new(PLAIN, "not paused"),
    };
    page.whole_block("Workspace", [Line::new(STRONG, &recording.root).plain(": ").then(state)]);
    let note = recording.paused.map(|_| {
        Line::new(FAINT, "No prompt, reply or call is recorded until `rgt resume`. Changed lines will be `outside`.")
    });
    page.whole_block("", note);
}

pub(super) fn since(page: &Page, since: Timestamp) -> Line {
    Line::new(DOUBT, "no conversation is recorded").plain(format!(", from {}; `rgt resume` ends it", page.when(since)))
}
