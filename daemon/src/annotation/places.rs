//! The lines above which a comment changes nothing.

use bstr::ByteSlice;

use super::Language;
use super::scan::{Facts, is_continued};

/// How the comments start that reach what they govern across blank lines.
const FAR_REACHING: [&str; 5] = ["///", "/**", "//go:", "//export", "//line"];
/// Words of the comments that tools take as orders for the next line, wherever those comments stand.
const ORDERS: [&str; 8] = ["@ts-", "disable", "fall", "ignore", "lint", "next", "pragma", "shellcheck"];

/// Whether a marker would be the line's, and not that of the block which it ends.
pub fn can_start_block(line: &[u8]) -> bool {
    line.trim_ascii().first().is_some_and(|first| !b")]}".contains(first))
}

/// Whether two lines may share columns, which gofmt would set anew if a comment came between them.
fn are_aligned(above: &[u8], below: &[u8]) -> bool {
    let [above, below] = [above, below].map(<[u8]>::trim_ascii);
    !above.is_empty()
        && !above.ends_with(b"{")
        && !above.ends_with(b"(")
        && [above, below].iter().any(|line| line.contains_str("  "))
}

/// For each line, whether a comment may go above it.
pub fn safe(language: Language, text: &[u8], lines: &[&[u8]], facts: &[Facts]) -> Vec<bool> {
    // The first comment is where tools look for a shebang, an encoding, a build constraint or a pragma.
    let first_code = facts.iter().position(|line| line.has_code).unwrap_or(lines.len());
    // The comment above this import is C.
    let imports_c = |line: &&[u8]| language == Language::Go && line.contains_str("\"C\"");
    let preamble = lines
        .iter()
        .position(imports_c)
        .filter(|at| !lines[..*at].iter().zip(facts).any(|(line, facts)| facts.is_open && line.starts_with(b"func ")));
    let (mut safe, mut is_bound, mut is_bound_far) = (Vec::with_capacity(lines.len()), false, false);
    for (at, (line, own)) in lines.iter().zip(facts).enumerate() {
        let is_past_heading = at >= first_code && preamble.is_none_or(|import| at > import);
        let is_free =
            !(is_bound || is_bound_far || language == Language::Go && at > 0 && are_aligned(lines[at - 1], line));
        safe.push(own.is_open && is_free && is_past_heading && can_start_block(line));
        if line.trim_ascii().is_empty() {
            is_bound = false;
            continue;
        }
        let comment = own.comment.clone().map(|range| &text[range]).filter(|_| at > 0 || !line.starts_with(b"#!"));
        // A long comment is read once, where it ends.
        let comment = comment.filter(|_| facts.get(at + 1).is_none_or(|next| next.comment != own.comment));
        let is_order = comment
            .map(<[u8]>::to_ascii_lowercase)
            .is_some_and(|text| text.lines().nth(1).is_none() && ORDERS.iter().any(|order| text.contains_str(order)));
        let reaches_far = comment.is_some_and(|text| FAR_REACHING.iter().any(|start| text.starts_with_str(start)));
        let head = lines[own.continues.unwrap_or(at)].trim_ascii_start();
        let is_whole_item = line.trim_ascii_end().ends_with(b";");
        let is_attribute =
            own.has_code && !is_whole_item && language.attributes().iter().any(|start| head.starts_with_str(start));
        is_bound = is_continued(line) || is_order || comment.is_some() && !own.has_code;
        is_bound_far = is_attribute || !own.has_code && (is_bound_far || is_order || reaches_far);
    }
    safe
}
