//! Counts of lines and tokens, as numbers and as bars.

use anstyle::Style;
use indicatif::HumanCount;
use regent_protocol::{Lines, TokenCounts};

use crate::term::Line;
use crate::term::theme::{DOUBT, FAINT, GOOD, PLAIN};

/// How a bar draws the lines that are alive, that somebody removed, and that are gone unseen.
const SHADES: [(Style, &str, &str); 3] = [(GOOD, "█", "alive"), (DOUBT, "▒", "removed"), (FAINT, "░", "gone unseen")];

pub fn number(count: u64) -> Line {
    Line::new(if count == 0 { FAINT } else { PLAIN }, HumanCount(count).to_string())
}

/// `812`, `41.3k`, `2.1G`.
pub fn rounded(count: u64) -> String {
    let unit = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(size, _)| count as f64 >= size * 0.99995);
    unit.map_or(count.to_string(), |(size, unit)| format!("{:.1}{unit}", count as f64 / size))
}

/// `100%` and `0%` are kept for all and for none.
pub fn share(part: u64, whole: u64) -> String {
    match (100 * part + whole / 2).checked_div(whole) {
        None => String::new(),
        Some(0) if part > 0 => "<1%".into(),
        Some(100) if part < whole => "99%".into(),
        Some(percent) => format!("{percent}%"),
    }
}

/// With what was read from a cache or written to one.
pub fn input(tokens: &TokenCounts) -> String {
    rounded(tokens.input + tokens.cache_read + tokens.cache_write)
}

/// With a sign if the count is only a lower bound.
pub fn output(tokens: &TokenCounts) -> String {
    format!("{}{}", if tokens.partial > 0 { "≥" } else { "" }, rounded(tokens.output))
}

/// What became of the lines, in words.
pub fn fates(lines: &Lines) -> [(&'static str, u64); 6] {
    [
        ("alive", lines.alive),
        ("rewritten by the same session", lines.by_same_session),
        ("rewritten by other sessions", lines.by_other_sessions),
        ("rewritten by people", lines.by_people),
        ("taken back", lines.taken_back),
        ("gone unseen", lines.unknown),
    ]
}

/// `most` lines take `width` columns.
pub fn bar(lines: &Lines, most: u64, width: usize) -> Line {
    let column = |count: u64| (count * width as u64 + most / 2).checked_div(most).unwrap_or(0) as usize;
    let ends = [lines.alive, lines.written - lines.unknown, lines.written].map(column);
    SHADES.iter().zip(ends).fold(Line::default(), |bar, ((style, shade, _), end)| {
        let missing = end.saturating_sub(bar.width());
        bar.with(*style, shade.repeat(missing))
    })
}

pub fn legend() -> Line {
    super::spaced(SHADES.map(|(style, shade, name)| Line::new(style, shade).with(FAINT, format!(" {name}"))))
}

/// Aligns these columns of a table to the right.
pub fn align_right<const N: usize>(rows: &mut [[Line; N]], columns: std::ops::Range<usize>) {
    for column in columns {
        let width = rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        for cell in rows.iter_mut().map(|row| &mut row[column]).filter(|cell| !cell.is_empty()) {
            *cell = Line::default().pad(width - cell.width()).then(std::mem::take(cell));
        }
    }
}

/// What a reader must know to take these figures rightly.
pub fn caveats(lines: &Lines, tokens: Option<&TokenCounts>) -> Vec<&'static str> {
    let unseen =
        "Lines gone unseen went through git or before an import, so nobody can be named; or are on another branch.";
    let partial = "≥: the agent logged some responses before they ended, so their real output is higher.";
    let notes = [(lines.unknown > 0, unseen), (tokens.is_some_and(|tokens| tokens.partial > 0), partial)];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_hides_neither_a_few_nor_a_loss() {
        assert_eq!([(1, 1000), (999, 1000), (5, 5), (0, 0)].map(|(a, b)| share(a, b)), ["<1%", "99%", "100%", ""]);
        assert_eq!([999, 1000, 999_999, 2_140_000_000].map(rounded), ["999", "1.0k", "1.0M", "2.1G"]);
    }
}
