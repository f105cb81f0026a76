//! What a step did: its call, how that ended, and its files.

use regent_protocol::{ChangeKind, FileChange, Outcome, Step};

use super::{count, spaced, table};
use crate::term::Line;
use crate::term::theme::{BAD, DOUBT, FAINT, GOOD, PLAIN};

const BAR_WIDTH: u64 = 20;

/// Empty for a call that succeeded, as most do.
pub fn outcome(outcome: Option<Outcome>) -> Line {
    match outcome {
        None | Some(Outcome::Succeeded) => Line::default(),
        Some(Outcome::Running) => Line::new(DOUBT, "running"),
        Some(Outcome::Failed) => Line::new(BAD, "failed"),
        Some(Outcome::Denied) => Line::new(BAD, "denied"),
        Some(Outcome::Interrupted) => Line::new(DOUBT, "interrupted"),
        Some(Outcome::Background) => Line::new(FAINT, "in the background"),
        Some(Outcome::Unknown) => Line::new(FAINT, "end unknown"),
    }
}

/// What the call was aimed at, or else the files that changed.
pub fn aim(step: &Step) -> Line {
    let style = if step.files.is_empty() { FAINT } else { PLAIN };
    match (&step.summary, step.files.as_slice()) {
        (Some(summary), _) => Line::flat(style, summary),
        (None, []) => Line::default(),
        (None, [file]) => Line::new(style, file),
        (None, [file, rest @ ..]) => Line::new(style, file).with(FAINT, format!(" and {} more", rest.len())),
    }
}

/// Lines added and removed, where the files are unless the aim says so, and any unusual outcome.
pub fn effect(step: &Step) -> Line {
    let sum = |lines: fn(&FileChange) -> u32| step.changes.iter().map(|change| u64::from(lines(change))).sum();
    let files = match (&step.summary, step.files.as_slice()) {
        (None, _) | (_, []) => String::new(),
        (Some(summary), [file]) if summary.ends_with(file.as_str()) => String::new(),
        (_, [file]) => format!("in {file}"),
        (_, files) => format!("in {}", count(files.len() as u64, "file")),
    };
    let taken_back = Line::new(DOUBT, if step.taken_back_by.is_some() { "taken back" } else { "" });
    let lines = tally(sum(|change| change.added), sum(|change| change.removed));
    spaced([Line::join([lines, Line::new(FAINT, files)], &Line::new(PLAIN, " ")), outcome(step.outcome), taken_back])
}

fn tally(added: u64, removed: u64) -> Line {
    let part =
        |style, sign, lines| if lines > 0 { Line::new(style, format!("{sign}{lines}")) } else { Line::default() };
    Line::join([part(GOOD, '+', added), part(BAD, '-', removed)], &Line::new(PLAIN, " "))
}

/// One row for each file, with a bar for the size of its change.
pub fn stat(changes: &[FileChange]) -> Vec<Line> {
    let size = |change: &FileChange| u64::from(change.added) + u64::from(change.removed);
    let scale = changes.iter().map(size).max().unwrap_or(0).max(BAR_WIDTH);
    let bar = |sign: &str, lines: u32| sign.repeat((u64::from(lines) * BAR_WIDTH).div_ceil(scale) as usize);
    let row = |change: &FileChange| {
        let kind = match change.kind {
            ChangeKind::Added => Line::new(GOOD, "A "),
            ChangeKind::Modified => Line::new(FAINT, "M "),
            ChangeKind::Deleted => Line::new(BAD, "D "),
            ChangeKind::Renamed => Line::new(DOUBT, "R "),
        };
        let from = change.renamed_from.as_ref().map(|from| format!("{from} → ")).unwrap_or_default();
        [
            kind.plain(from).plain(&change.path),
            tally(change.added.into(), change.removed.into()),
            Line::new(GOOD, bar("+", change.added)).with(BAD, bar("-", change.removed)),
        ]
    };
    table(changes.iter().map(row).collect())
}
