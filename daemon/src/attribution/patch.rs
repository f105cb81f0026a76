//! Reads the two ways in which agents write patches: the `*** Begin Patch` format, and unified diffs.

use std::path::PathBuf;

use super::hunks::{Hunk, Sign};
use super::{Declaration, Edit};

/// Sections are compared with each other, so their number must have a limit.
const MAX_SECTIONS: usize = 2048;

/// The edits of a `*** Begin Patch` text, one for each file. What surrounds the patch, such as the rest of a
/// here-document, is skipped. None if it names no file, too many, or one that `absolute` cannot place.
pub fn parse(text: &str, mut absolute: impl FnMut(&str) -> Option<PathBuf>) -> Option<Vec<Edit>> {
    let mut sections: Vec<Edit> = Vec::new();
    for line in text.lines().take_while(|line| line.trim_end() != "*** End Patch") {
        // Among hunks, an indented marker is a line of context.
        let among_hunks = matches!(sections.last(), Some(Edit { declaration: Declaration::Hunks(_), .. }));
        let marker = if among_hunks { line } else { line.trim_start() }.strip_prefix("*** ");
        let (verb, name) = marker.and_then(|marker| marker.split_once(':')).unwrap_or_default();
        let mut path = || absolute(Some(name.trim()).filter(|name| !name.is_empty())?);
        match (verb, sections.last_mut()) {
            ("Add File", _) => sections.push(Edit::new(path()?, Declaration::Content(String::new()))),
            ("Update File", _) => sections.push(Edit::new(path()?, Declaration::Hunks(Vec::new()))),
            ("Delete File", _) => sections.push(Edit::new(path()?, Declaration::Deletion)),
            ("Move to", Some(edit)) => {
                let from = std::mem::replace(&mut edit.path, path()?);
                edit.from = (from != edit.path).then_some(from);
            }
            (_, Some(Edit { declaration: Declaration::Content(content), .. })) => {
                content.extend(line.strip_prefix('+').into_iter().flat_map(|line| [line, "\n"]));
            }
            (_, Some(Edit { declaration: Declaration::Hunks(hunks), .. })) => read_line(hunks, line),
            _ => {}
        }
    }
    (1..=MAX_SECTIONS).contains(&sections.len()).then(|| sections.into_iter().fold(Vec::new(), join))
}

/// What one file's unified diff declares.
pub fn unified(diff: &str) -> Declaration {
    let mut hunks = Vec::new();
    for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
        read_line(&mut hunks, if line.starts_with("@@") { "@@" } else { line });
    }
    Declaration::Hunks(hunks)
}

fn read_line(hunks: &mut Vec<Hunk>, line: &str) {
    let anchor = line.strip_prefix("@@");
    if hunks.last().is_none_or(|last| anchor.is_some() && !last.lines.is_empty()) && !line.is_empty() {
        hunks.push(Hunk::default());
    }
    let Some(hunk) = hunks.last_mut() else { return };
    let sign = match (anchor, line.bytes().next()) {
        (Some(anchor), _) if anchor.trim().is_empty() => return,
        (Some(anchor), _) => return hunk.anchors.push(anchor.strip_prefix(' ').unwrap_or(anchor).into()),
        (_, Some(b'+')) => Sign::Added,
        (_, Some(b'-')) => Sign::Removed,
        (_, Some(b' ') | None) if !hunk.ends_file => Sign::Context,
        _ => return hunk.ends_file |= line.trim_end() == "*** End of File",
    };
    hunk.lines.push((sign, line.get(1..).unwrap_or_default().into()));
}

/// Adds a section, folding it into an earlier one for the same file.
fn join(mut edits: Vec<Edit>, mut next: Edit) -> Vec<Edit> {
    let source = next.from.as_ref().unwrap_or(&next.path);
    if let Some(at) = edits.iter().position(|edit| edit.path == *source) {
        let earlier = edits.remove(at);
        match (earlier.declaration, &mut next.declaration) {
            (Declaration::Hunks(first), Declaration::Hunks(hunks)) => {
                hunks.splice(..0, first);
                next.from = earlier.from.or(next.from).filter(|from| *from != next.path);
            }
            (Declaration::Content(text), Declaration::Hunks(_)) => {
                let content = next.declaration.apply(text.as_bytes()).map_or(text.into(), |expected| expected.content);
                next = Edit::new(next.path, Declaration::Content(String::from_utf8_lossy(&content).into()));
            }
            _ => edits.extend(earlier.from.map(|from| Edit::new(from, Declaration::Deletion))),
        }
    }
    edits.retain(|edit| edit.path != next.path);
    edits.push(next);
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edits(body: &str) -> Vec<Edit> {
        parse(&format!("<<'EOF'\n*** Begin Patch\n{body}\n*** End Patch\nEOF\n"), |path| Some(path.into())).unwrap()
    }

    fn applied(hunks: &str, old: &str) -> Option<String> {
        let expected = edits(&format!("*** Update File: a\n{hunks}"))[0].declaration.apply(old.as_bytes())?;
        Some(String::from_utf8(expected.content).unwrap())
    }

    #[test]
    fn each_file_is_one_edit() {
        let found = edits(
            "*** Delete File: a\n*** Add File: a\n+new\n+\n*** Delete File: b\n\
             *** Update File: c\n*** Move to: d\n@@\n one\n-two\n+2\n*** Update File: d\n@@\n+three",
        );
        let described = Vec::from_iter(found.iter().map(|edit| {
            format!("{:?} from {:?}: {:?}", edit.path, edit.from, edit.declaration.pieces()).replace('"', "")
        }));
        let moved = r"d from Some(c): [(Some(one\ntwo\n), one\n2\n), (Some(), three\n)]";
        assert_eq!(described, [r"a from None: [(None, new\n\n)]", "b from None: []", moved]);
        assert!(parse("*** Begin Patch\n*** End Patch", |path| Some(path.into())).is_none());
    }

    #[test]
    fn hunks_find_their_place() {
        for (hunks, old, new) in [
            ("@@ g:\n-  x\n+  y", "f:\n  x\ng:\n  x\n", "f:\n  x\ng:\n  y\n"),
            ("@@ B\n@@ g\n-x\n+y", "g\nx\nB\nx\ng\nx\n", "g\nx\nB\nx\ng\ny\n"),
            ("-x\n+1\n@@\n-x\n+2", "x\nx\n", "1\n2\n"),
            ("@@\n-x\n+y\n*** End of File", "x\nx", "x\ny\n"),
            ("@@ a\n+last", "a\nb\n", "a\nb\nlast\n"),
            ("@@\n-x\n+y\n", "x\n", "y\n"),
            ("@@\n-x\n+y", "  x\nx\n", "  x\ny\n"),
            ("@@\n a - \"b\"\n+c", "\ta – “b”\r\n", "\ta – “b”\r\nc\r\n"),
            ("@@\n *** Add File: b\n+c", "*** Add File: b\n", "*** Add File: b\nc\n"),
        ] {
            assert_eq!(applied(hunks, old).as_deref(), Some(new), "{hunks}");
        }
        assert_eq!(applied("@@\n-missing\n+y", "x\n"), None);
    }

    #[test]
    fn another_programs_reading_of_a_hunk_is_still_the_calls() {
        for (hunks, old, new) in [("@@ a\n+new", "a\nb\n", "a\nnew\nb\n"), ("@@\n a\n+new", "  a\n", "a\nnew\n")] {
            let declaration = &edits(&format!("*** Update File: a\n{hunks}"))[0].declaration;
            assert_eq!(
                declaration.explain(Some(old.as_bytes()), new.as_bytes(), false).unwrap().content,
                new.as_bytes()
            );
        }
    }

    #[test]
    fn a_unified_diff_is_hunks() {
        let diff = "--- a\n+++ a\n@@ -1,2 +1,2 @@ f\n a\n--- b\n\\ No newline at end of file\n+c\n";
        assert_eq!(unified(diff).pieces(), [(Some("a\n-- b\n".into()), "a\nc\n".into())]);
    }
}
