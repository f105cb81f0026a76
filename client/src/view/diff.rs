//! Unified diffs, coloured and numbered.

use anstyle::Style;

use crate::term::Line;
use crate::term::theme::{BAD, COMMAND, FAINT, GOOD, PLAIN, STRONG};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// `diff --git`, or another line about a file.
    Header,
    Hunk,
    Context,
    Added,
    Removed,
    /// `\ No newline at end of file`.
    Remark,
}

struct Row<'a> {
    kind: Kind,
    /// On the old side for a removed line, and otherwise on the new.
    number: Option<u32>,
    text: &'a str,
}

/// Counts each hunk's lines, since a removed `-- comment` looks just like a file's header.
fn parse(diff: &str) -> Vec<Row<'_>> {
    let (mut old, mut new) = (0..0, 0..0);
    let row = |text| {
        let sign = str::chars(text).next();
        let (kind, number) = match sign {
            Some('\\') => (Kind::Remark, None),
            Some('-') if !old.is_empty() => (Kind::Removed, old.next()),
            Some('+') if !new.is_empty() => (Kind::Added, new.next()),
            Some(' ') | None if !new.is_empty() => (Kind::Context, new.next().inspect(|_| _ = old.next())),
            _ => match hunk_ranges(text) {
                Some(ranges) => {
                    (old, new) = ranges;
                    (Kind::Hunk, None)
                }
                None => (Kind::Header, None),
            },
        };
        Row { kind, number, text }
    };
    diff.lines().map(row).collect()
}

fn hunk_ranges(header: &str) -> Option<(std::ops::Range<u32>, std::ops::Range<u32>)> {
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        let start: u32 = start.parse().ok()?;
        Some(start..start.saturating_add(length.parse().ok()?))
    };
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    Some((range(old)?, range(new)?))
}

impl Row<'_> {
    fn style(&self) -> Style {
        match self.kind {
            Kind::Header if self.text.starts_with("diff ") => STRONG,
            Kind::Header | Kind::Remark => FAINT,
            Kind::Hunk => COMMAND,
            Kind::Context => PLAIN,
            Kind::Added => GOOD,
            Kind::Removed => BAD,
        }
    }

    /// The sign is a span of its own, so that tabs line up as they do in the file.
    fn line(&self, style: Style) -> Line {
        match self.text.split_at_checked(1).filter(|_| self.number.is_some()) {
            Some((sign, code)) => Line::new(style, sign).with(style, code),
            None => Line::new(style, self.text),
        }
    }

    fn numbered(&self, digits: usize, style: Style) -> Line {
        let number = self.number.map(|number| number.to_string()).unwrap_or_default();
        Line::new(FAINT, format!("{number:>digits$} ")).then(self.line(style))
    }
}

fn digits(rows: &[Row]) -> usize {
    rows.iter().filter_map(|row| row.number).max().unwrap_or(0).to_string().len()
}

/// The whole diff, as git would print it.
pub fn unified(diff: &str) -> Vec<Line> {
    parse(diff).iter().map(|row| row.line(row.style())).collect()
}

/// The whole diff with line numbers, and without the headers that repeat a file's name.
pub fn numbered(diff: &str) -> Vec<Line> {
    let rows = parse(diff);
    let digits = digits(&rows);
    let mut lines = Vec::new();
    for row in &rows {
        match row.kind {
            Kind::Header if ["--- ", "+++ ", "index "].iter().any(|start| row.text.starts_with(start)) => {}
            Kind::Header if row.text.starts_with("diff ") && !lines.is_empty() => {
                lines.extend([Line::default(), row.line(row.style())]);
            }
            Kind::Header | Kind::Hunk => lines.push(row.line(row.style())),
            _ => lines.push(row.numbered(digits, row.style())),
        }
    }
    lines
}

/// The hunk that holds new line `marked`, or else the first. With a `reach`, only that many rows on either side.
pub fn excerpt(diff: &str, marked: Option<u32>, reach: Option<usize>) -> Vec<Line> {
    let rows = parse(diff);
    let is_marked = |row: &Row| row.kind != Kind::Removed && row.number.is_some() && row.number == marked;
    let mut hunks = rows.split(|row| matches!(row.kind, Kind::Header | Kind::Hunk)).filter(|hunk| !hunk.is_empty());
    let Some(hunk) = hunks.clone().find(|hunk| hunk.iter().any(is_marked)).or_else(|| hunks.next()) else {
        return Vec::new();
    };
    let centre = hunk.iter().position(is_marked).unwrap_or(0);
    let reach = reach.unwrap_or(hunk.len());
    let shown = &hunk[centre.saturating_sub(reach)..hunk.len().min(centre + reach + 1)];

    let digits = digits(shown);
    let line = |row: &Row| match is_marked(row) {
        true => Line::new(STRONG, "▶ ").then(row.numbered(digits, row.style().bold())),
        false => Line::new(PLAIN, "  ").then(row.numbered(digits, row.style())),
    };
    let mut lines: Vec<_> = shown.iter().map(line).collect();
    let changed = |rows: &[Row]| rows.iter().filter(|row| matches!(row.kind, Kind::Added | Kind::Removed)).count();
    let hidden = (changed(&rows) - changed(shown)) as u64;
    if hidden > 0 {
        lines.push(Line::new(FAINT, format!("… {} in this file", super::count(hidden, "more changed line"))));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::Kind::*;

    #[test]
    fn lines_that_look_like_headers_are_counted_as_lines() {
        let diff =
            "--- a/q\n+++ b/q\n@@ -7,2 +9,2 @@\n--- old\n+++ new\n same\n--- a/r\n@@ -0,0 +1 @@\n+x\n\\ No newline";
        let rows: Vec<_> = super::parse(diff).iter().map(|row| (row.kind, row.number.unwrap_or(0))).collect();
        let first = [(Header, 0), (Header, 0), (Hunk, 0), (Removed, 7), (Added, 9), (Context, 10)];
        assert_eq!(rows, [&first[..], &[(Header, 0), (Hunk, 0), (Added, 1), (Remark, 0)]].concat());
    }
}
