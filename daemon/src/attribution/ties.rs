//! What ties a command to a change: it holds the new text, or something of it names the file.

use std::path::Path;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::lines;

/// Less text than this turns up in commands by chance.
const DISTINCTIVE: usize = 12;
/// Lines that are not whole lines of the command are searched for, which costs its length each time.
const SEARCHES: usize = 200;

/// Whether `command` holds every line of substance among `fresh`, and they amount to something.
pub fn states(command: &str, fresh: &[&[u8]]) -> bool {
    let mut substantial = fresh.iter().filter(|line| !lines::is_trivial(line));
    let whole: HashSet<&[u8]> = command.as_bytes().lines().map(lines::key).collect();
    let (mut searches, mut weight) = (0, 0);
    substantial.all(|line| {
        weight += lines::weight(line);
        whole.contains(lines::key(line)) || {
            searches += 1;
            searches <= SEARCHES && command.as_bytes().contains_str(lines::key(line))
        }
    }) && weight >= DISTINCTIVE
}

/// Whether `text` names the file, other than as the place of an error.
pub fn names(text: &str, file: &Path) -> bool {
    let Some(name) = file.file_name().and_then(|name| name.to_str()) else { return false };
    let in_path = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    text.match_indices(name).any(|(at, _)| {
        let start = text[..at].trim_end_matches(in_path).len();
        let (written, rest) = (&text[start..at + name.len()], &text[at + name.len()..]);
        let is_location = rest.starts_with("::")
            || rest.starts_with("\", line")
            || rest.strip_prefix([':', '(']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let ends = !rest.trim_start_matches('.').starts_with(in_path);
        ends && !is_location && file.ends_with(written.trim_start_matches("./"))
    })
}

/// Whether part of the command's output may be a mere listing, as in `make && git status`.
pub fn lists_files(command: &str) -> bool {
    runs(command, &["ls", "find", "tree", "grep", "rg", "cat", "head", "wc", "diff", "git"])
}

/// Whether one of these programs starts a pipeline of the command.
pub fn runs(command: &str, programs: &[&str]) -> bool {
    let mut firsts = command.split([';', '&', '\n', '(']).filter_map(|part| part.split_ascii_whitespace().next());
    firsts.any(|program| programs.contains(&program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_its_path_or_the_end_of_it() {
        let file = Path::new("/work/src/api.py");
        for text in ["wrote api.py.", "wrote ./src/api.py\n", "'/work/src/api.py' done"] {
            assert!(names(text, file), "{text}");
        }
        for text in ["old_api.py", "api.pyc", "lib/api.py", "src/api.py:3: error", "api.py::test", "\"api.py\", line 3"]
        {
            assert!(!names(text, file), "{text}");
        }
    }
}
