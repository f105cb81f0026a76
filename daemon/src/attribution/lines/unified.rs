//! The plain diff in unified format.

use std::ops::Range;

use super::diff::{Region, Versions};
use super::text::Text;

const CONTEXT: usize = 3;

/// The hunks of a unified diff, from the first `@@`. Under file headers, `git apply` accepts them.
///
/// Their text is taken from the `shown` versions, which must have as many lines as those that are compared.
pub fn unified_as(old: &[u8], new: &[u8], old_shown: &[u8], new_shown: &[u8]) -> Vec<u8> {
    let (versions, shown) = (Versions::new(old, new), Versions::new(old_shown, new_shown));
    let changes = versions.hunks();
    let mut out = Vec::new();
    for hunk in changes.chunk_by(|above, below| below.old.start - above.old.end <= 2 * CONTEXT) {
        write_hunk(&mut out, &shown, hunk);
    }
    out
}

fn write_hunk(out: &mut Vec<u8>, versions: &Versions, changes: &[Region]) {
    let (Some(first), Some(last)) = (changes.first(), changes.last()) else { return };
    let before = first.old.start.min(CONTEXT);
    let after = (versions.old.len() - last.old.end).min(CONTEXT);
    let old = first.old.start - before..last.old.end + after;
    let new = first.new.start - before..last.new.end + after;
    out.extend(format!("@@ -{} +{} @@\n", position(&old), position(&new)).bytes());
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
