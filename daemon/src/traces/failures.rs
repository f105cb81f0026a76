//! Picks out of a command's output the lines that tell of a failure. A pipe hides the exit status, so they are the only sign.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::formats::plain;

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 4;
/// Of more than this, the start and the end are kept.
const MOST_BYTES: usize = 4 << 10;

/// How tools begin or end such a line. Source code, which many commands print, has the same words in other places.
const SIGNS: [&str; 10] = [
    r"^[ \t]*(?:--- )?(?:FAIL|FAILED|FAILURE|ERROR|FATAL)(?:[: \t]+[^=\s]|$)|\w FAILED$",
    r"^[ \t]*(?:\[(?:ERROR|FATAL)\]|npm (?:ERR!|error)|not ok |✗|✘|✖|×|● .* ›)",
    r"^(?:[\w-]+: )?(?i:error|fatal|fatal error|panic)(?:\[\w+\])?: ",
    r"^(?:E   |Traceback \(|Exception in thread |Caused by: |make(?:\[\d+\])?: \*\*\* )",
    r"^[ \t]*[\w.$]*[a-z](?:Error|Exception)(?: \[\w+\])?: [^\n]*[^,;{\n]$",
    r"^thread '.* panicked at ",
    r"^[^\s:]+(?::\d+(?::\d+)?|\(\d+,\d+\))(?::| -) (?:fatal )?error[: ]",
    r"^[^\s:]+\.go:\d+:\d+: \w",
    r"^[ \t]+\d+:\d+ +error ",
    r": (?:command not found|not found|No such file or directory|Permission denied)$|^Segmentation fault",
];

/// With the lines around each, and without colours. Empty if there is none.
pub fn failures(output: &str) -> String {
    static SIGN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("(?m-u){}", SIGNS.join("|"))).expect("the built-in patterns are valid"));
    let output = plain(output);
    if !SIGN.is_match(output.as_bytes()) {
        return String::new();
    }
    let (lines, mut kept, mut next) = (Vec::from_iter(output.lines()), String::new(), 0);
    for at in (0..lines.len()).filter(|at| SIGN.is_match(lines[*at].as_bytes())) {
        let (start, end) = (at.saturating_sub(LINES_BEFORE).max(next), lines.len().min(at + 1 + LINES_AFTER));
        kept.push_str(if start > next && next > 0 { "…\n" } else { "" });
        kept.extend(lines[start..end].iter().flat_map(|line| [*line, "\n"]));
        next = end;
    }
    if kept.len() > MOST_BYTES {
        // At white space, since a part of a secret would not be known for one.
        let head = kept[..kept.floor_char_boundary(MOST_BYTES / 2)].rfind(char::is_whitespace).unwrap_or(0);
        let from = kept.ceil_char_boundary(kept.len() - MOST_BYTES / 2);
        let tail = from + kept[from..].find('\n').unwrap_or(0);
        kept.replace_range(head..tail, "\n…");
    }
    kept
}
