//! The pieces that several commands show, so that each thing looks the same everywhere.

pub mod cause;
pub mod conversation;
pub mod diff;
pub mod figures;
pub mod graph;
pub mod step;
pub mod workspace;

use std::path::Path;

use crate::term::Line;
use crate::term::theme::{COMMAND, FAINT, PLAIN};

/// An id as it is shown. Any command accepts it in this form.
pub fn short(id: &str) -> &str {
    // Sessions that start close together share a label such as `ses_`, and the time in a version 7 UUID.
    let length = match id.split_once('_') {
        Some((label, _)) if label.len() <= 8 => label.len() + 9,
        _ if uuid::Uuid::try_parse(id).is_ok_and(|id| id.get_version_num() == 7) => 13,
        _ => 8,
    };
    &id[..id.char_indices().nth(length).map_or(id.len(), |(end, _)| end)]
}

/// `1 file`, `12,000 files`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Facts in a row, with dots between them.
pub fn facts(parts: impl IntoIterator<Item = Line>) -> Line {
    Line::join(parts, &Line::new(FAINT, " · "))
}

/// Columns in a row.
pub fn spaced(parts: impl IntoIterator<Item = Line>) -> Line {
    Line::join(parts, &Line::new(PLAIN, "  "))
}

/// Rows of cells in aligned columns. A column that is empty throughout takes no room.
pub fn table<const N: usize>(rows: Vec<[Line; N]>) -> Vec<Line> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let align = |row: [Line; N]| {
        let last = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        let cells = row.into_iter().zip(widths).enumerate();
        spaced(cells.map(|(column, (cell, width))| if column < last { cell.pad(width) } else { cell }))
    };
    rows.into_iter().map(align).collect()
}

/// The first few rows of a long list.
pub fn listed(mut rows: Vec<Line>) -> Vec<Line> {
    const MOST_LISTED: usize = 10;
    if let Some(more) = rows.len().checked_sub(MOST_LISTED).filter(|more| *more > 1) {
        rows.truncate(MOST_LISTED);
        rows.push(Line::new(FAINT, format!("… {more} more (--json lists them)")));
    }
    rows
}

/// Commands to try, each with what it gives.
pub fn suggestions(commands: impl IntoIterator<Item = (String, &'static str)>) -> Vec<Line> {
    table(commands.into_iter().map(|(command, gives)| [Line::new(COMMAND, command), Line::new(FAINT, gives)]).collect())
}

/// A file of the workspace at `root`, as it is typed in the folder `from`.
pub fn from_here(root: &Path, file: &str, from: &Path) -> String {
    let file = root.join(file);
    let ups = from.ancestors().position(|folder| file.starts_with(folder)).filter(|_| from.starts_with(root));
    let inner = ups
        .and_then(|ups| Some(Path::new(&"../".repeat(ups)).join(file.strip_prefix(from.ancestors().nth(ups)?).ok()?)));
    inner.unwrap_or(file).to_string_lossy().into_owned()
}

/// A path as a shell would need it, for commands that are meant to be pasted.
pub fn quoted(word: &str) -> String {
    if word.starts_with('-') { shell_word(&format!("./{word}")) } else { shell_word(word) }
}

pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:@+,".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
