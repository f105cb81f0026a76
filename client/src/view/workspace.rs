//! Lists about a whole workspace: its sessions, the files that they share, and what is passed over.

use regent_protocol::{Overlap, PassedOver, Session, SessionStatus};

use super::{count, short, spaced, table};
use crate::term::theme::{self, BAD, DOUBT, FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};

const MOST_LISTED: usize = 10;

pub fn session_id(id: &str) -> Line {
    Line::new(theme::session(id), short(id))
}

pub fn sessions(page: &Page, sessions: &[Session]) -> Vec<Line> {
    let row = |session: &Session| {
        let status = match session.status {
            SessionStatus::Active => Line::new(GOOD, "active"),
            SessionStatus::Completed => Line::new(FAINT, "completed"),
            SessionStatus::Terminated => Line::new(BAD, "terminated"),
        };
        let fork = session.forked_from.as_ref().map(|source| Line::new(FAINT, "fork of ").then(session_id(source)));
        let error = session.error.as_ref().map(|error| Line::flat(BAD, error).clip(40));
        let prompt = Some(super::cause::shared_prompt(session.shared_by.as_deref(), session.prompt.as_deref()));
        [
            session_id(&session.session),
            Line::new(theme::session(&session.session), &session.agent),
            status,
            Line::new(PLAIN, count(session.steps, "step")),
            Line::new(FAINT, page.ago(session.updated)),
            spaced([fork, error, prompt].into_iter().flatten()),
        ]
    };
    table(sessions.iter().map(row).collect())
}

pub fn overlaps(page: &mut Page, overlaps: &[Overlap]) {
    let rows = listed(overlaps, |overlap| {
        let sessions = Line::join(overlap.sessions.iter().map(|id| session_id(id)), &Line::new(FAINT, ", "));
        [Line::new(DOUBT, &overlap.path), Line::new(FAINT, "changed by active sessions ").then(sessions)]
    });
    page.whole_block("Overlap", rows);
}

pub fn passed_over(page: &mut Page, files: &[PassedOver]) {
    if !files.is_empty() {
        let heading = Line::new(DOUBT, format!("{} passed over:", count(files.len() as u64, "file")));
        let rows = listed(files, |file| [Line::new(PLAIN, &file.path), Line::new(FAINT, &file.reason)]);
        page.whole_block("", [heading].into_iter().chain(rows));
    }
}

fn listed<T>(items: &[T], row: impl Fn(&T) -> [Line; 2]) -> Vec<Line> {
    let mut rows = table(items.iter().take(MOST_LISTED).map(row).collect());
    if items.len() > MOST_LISTED {
        rows.push(Line::new(FAINT, format!("… {} more (--json lists them)", items.len() - MOST_LISTED)));
    }
    rows
}
