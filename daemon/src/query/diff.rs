//! A step's changes as a unified diff with git's headers.

use super::Query;
use crate::attribution::lines;
use crate::model::{Content, File, FileChange, RepoPath};
use crate::store::Result;

/// Past this, further files are named without their hunks.
const MAX_DIFF_BYTES: usize = 32 << 20;

fn mode(file: File) -> &'static str {
    match file.content {
        Content::Executable(_) => "100755",
        Content::Symlink(_) => "120000",
        Content::Regular(_) | Content::TooLarge => "100644",
    }
}

/// A name as git writes it with `core.quotePath` off.
pub(super) fn quoted(prefix: &str, path: &RepoPath) -> String {
    let is_special = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    match str::from_utf8(path.bytes()) {
        Ok(name) if !path.bytes().iter().any(is_special) => format!("{prefix}{name}"),
        _ => {
            let escape = |byte: &u8| {
                if is_special(byte) || !byte.is_ascii() { format!("\\{byte:03o}") } else { char::from(*byte).into() }
            };
            format!("\"{prefix}{}\"", path.bytes().iter().map(escape).collect::<String>())
        }
    }
}

impl Query<'_> {
    pub fn diff(&self, changes: &[FileChange]) -> Result<String> {
        let mut diff = String::new();
        for FileChange { path, from, before, after, .. } in changes {
            let (a, b) = (quoted("a/", from.as_ref().unwrap_or(path)), quoted("b/", path));
            diff += &format!("diff --git {a} {b}\n");
            diff += &match (before.map(mode), after.map(mode)) {
                (None, Some(mode)) => format!("new file mode {mode}\n"),
                (Some(mode), None) => format!("deleted file mode {mode}\n"),
                (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
                _ => String::new(),
            };
            if let Some(from) = from {
                diff += &format!("rename from {}\nrename to {}\n", quoted("", from), quoted("", path));
            }
            let [a, b] =
                [(before, a), (after, b)].map(|(file, name)| if file.is_some() { name } else { "/dev/null".into() });
            if diff.len() > MAX_DIFF_BYTES
                || [before, after].into_iter().flatten().any(|file| file.content == Content::TooLarge)
            {
                diff += &format!("Files {a} and {b} are too large to show\n");
                continue;
            }
            let content = |file: &Option<File>| self.objects().content(file.map(|file| file.content));
            match (content(before)?, content(after)?) {
                (old, new) if old == new => {}
                (old, new) if lines::is_binary(&old) || lines::is_binary(&new) => {
                    diff += &format!("Binary files {a} and {b} differ\n")
                }
                (old, new) => {
                    // The exact versions are compared, so that a change to a secret alone has its hunk.
                    let hunks = lines::unified_as(&old, &new, &self.shown(&old)?, &self.shown(&new)?);
                    diff += &format!("--- {a}\n+++ {b}\n{}", String::from_utf8_lossy(&hunks))
                }
            }
        }
        Ok(diff)
    }
}
