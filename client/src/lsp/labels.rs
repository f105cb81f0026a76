//! Inlay hints and code lenses: one for each run that an agent wrote, or may have.

use lsp_types::{CodeLens, InlayHint, InlayHintLabel, Position, Range};
use regent_protocol::{Cause, Origin, Run};

use super::actions::Action;
use super::document::{Document, Encoding};
use crate::term::theme::PLAIN;
use crate::term::{Line, Page};
use crate::view::{cause, count, facts};

const HINT_PROMPT_WIDTH: usize = 40;
const LENS_PROMPT_WIDTH: usize = 72;

/// Neighbouring runs that would have the same label, with nothing but blank lines between them.
struct Stretch<'a> {
    cause: &'a Cause,
    first_row: u32,
    last_row: u32,
}

fn is_same_request(a: &Cause, b: &Cause) -> bool {
    a.step == b.step || a.prompt.is_some() && (&a.session, &a.prompt) == (&b.session, &b.prompt)
}

fn stretches<'a>(document: &'a Document, runs: &[Run]) -> Vec<Stretch<'a>> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for run in runs {
        let (cause, mut rows) = (&document.causes[run.cause], document.filled_rows(run.line..run.line + run.lines));
        let Some(first_row) = rows.next() else { continue };
        let last_row = rows.last().unwrap_or(first_row);
        match stretches.last_mut() {
            Some(last) if is_same_request(last.cause, cause) => last.last_row = last_row,
            _ => stretches.push(Stretch { cause, first_row, last_row }),
        }
    }
    stretches.retain(|stretch| matches!(stretch.cause.origin, Origin::Agent | Origin::Uncertain));
    stretches
}

impl Stretch<'_> {
    /// The number of lines says where it ends, since the lines after it may have no label.
    fn label(&self, page: &Page, prompt_width: usize) -> String {
        let lines = Some(self.last_row - self.first_row + 1).filter(|lines| *lines > 1);
        let length = Line::new(PLAIN, lines.map(|lines| count(lines.into(), "line")).unwrap_or_default());
        let prompt = cause::gist(self.cause).clip(prompt_width);
        facts([cause::who(self.cause), cause::age(page, self.cause), length, prompt]).to_string()
    }
}

pub fn hints(page: &Page, document: &Document, runs: &[Run], within: Range, encoding: Encoding) -> Vec<InlayHint> {
    let hint = |stretch: Stretch| {
        let position = document.end_of(stretch.first_row, encoding);
        (within.start <= position && position <= within.end).then(|| InlayHint {
            position,
            label: InlayHintLabel::String(stretch.label(page, HINT_PROMPT_WIDTH)),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        })
    };
    stretches(document, runs).into_iter().filter_map(hint).collect()
}

pub fn lenses(page: &Page, uri: &str, document: &Document, runs: &[Run]) -> Vec<CodeLens> {
    let lens = |stretch: Stretch| {
        let (start, title) = (Position::new(stretch.first_row, 0), stretch.label(page, LENS_PROMPT_WIDTH));
        let action = if stretch.cause.origin == Origin::Agent { Action::Conversation } else { Action::Step };
        CodeLens { range: Range::new(start, start), command: action.on(uri, stretch.cause, title), data: None }
    };
    stretches(document, runs).into_iter().map(lens).collect()
}
