//! The plain diff in unified format.

use std::ops::Range;

use super::diff::{Region, Versions};
use super::text::Text;

const CONTEXT: usize = 3;

/// The hunks of a unified diff, from the first `@@`. Under file headers, `git apply` accepts them.
///
/// Their text is taken from the `shown` versions, which must have as many lines as those that are compared.
pub fn unified_as(old: &[u8], new: &[u8], old_shown: &[u8], new_shown: &[u8]) -> Vec<u8> {
    hunks(&Versions::new(old, new), &Versions::new(old_shown, new_shown), 0)
}

/// The hunks for two pieces of a file that has `above` lines before them.
pub fn unified_from(old: &[u8], new: &[u8], above: usize) -> Vec<u8> {
    let versions = Versions::new(old, new);
    hunks(&versions, &versions, above)
}

fn hunks(versions: &Versions, shown: &Versions, above: usize) -> Vec<u8> {
    let changes = versions.hunks();
    let mut out = Vec::new();
    for hunk in changes.chunk_by(|above, below| below.old.start - above.old.end <= 2 * CONTEXT) {
        write_hunk(&mut out, shown, hunk, above);
    }
    out
}

fn write_hunk(out: &mut Vec<u8>, versions: &Versions, changes: &[Region], above: usize) {
    let (Some(first), Some(last)) = (changes.first(), changes.last()) else { return };
    let before = first.old.start.min(CONTEXT);
    let after = (versions.old.len() - last.old.end).min(CONTEXT);
    let old = first.old.start - before..last.old.end + after;
    let new = first.new.start - before..last.new.end + after;
    let [from, to] = [&old, &new].map(|lines| position(&(lines.start + above..lines.end + above)));
    out.extend(format!("@@ -{from} +{to} @@\n").bytes());
    let mut written = old.start;
    for change in changes {
        write_lines(out, b' ', &versions.old, written..change.old.start);
        write_lines(out, b'-', &versions.old, change.old.clone());
        write_lines(out, b'+', &versions.new, change.new.clone());
        written = change.old.end;
    }
    write_lines(out, b' ', &versions.old, written..old.end);
}

fn position(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        len => format!("{},{len}", lines.start + 1),
    }
}

fn write_lines(out: &mut Vec<u8>, sign: u8, text: &Text, lines: Range<usize>) {
    for line in lines.map(|index| text.line(index)) {
        out.push(sign);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
