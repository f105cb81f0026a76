//! Changes as a unified diff with git's headers.

use std::borrow::Cow;

use regent_protocol::{DiffForm, FlawBecause};

use super::Query;
use super::binary::{self, ObjectFormat};
use crate::attribution::lines;
use crate::model::{Content, File, FileChange, RepoPath};
use crate::store::{Bytes, Result};

/// Past this, further files of a step are named without their hunks.
const MAX_DIFF_BYTES: usize = 32 << 20;
const SYMLINK: &str = "120000";

/// A file on one side of a change.
#[derive(Clone)]
pub struct Side {
    pub path: RepoPath,
    pub content: Content,
    /// The bytes of a version that is not in the store, in place of those of `content`.
    pub made: Option<Bytes>,
}

impl Side {
    pub fn of(path: &RepoPath, file: Option<File>) -> Option<Self> {
        file.map(|file| Self { path: path.clone(), content: file.content, made: None })
    }

    fn mode(&self) -> &'static str {
        match self.content {
            Content::Executable(_) => "100755",
            Content::Symlink(_) => SYMLINK,
            Content::Regular(_) | Content::TooLarge => "100644",
        }
    }
}

/// A diff as it is being written.
pub struct Patch {
    pub form: DiffForm,
    pub format: ObjectFormat,
    pub limit: usize,
    pub text: Vec<u8>,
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

fn header(old: Option<&Side>, new: Option<&Side>) -> String {
    let Some((from, to)) = old.or(new).zip(new.or(old)) else { return String::new() };
    let mut header = format!("diff --git {} {}\n", quoted("a/", &from.path), quoted("b/", &to.path));
    header += &match (old.map(Side::mode), new.map(Side::mode)) {
        (None, Some(mode)) => format!("new file mode {mode}\n"),
        (Some(mode), None) => format!("deleted file mode {mode}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    if from.path != to.path {
        header += &format!("rename from {}\nrename to {}\n", quoted("", &from.path), quoted("", &to.path));
    }
    header
}

impl Query<'_> {
    /// For reading.
    pub fn diff(&self, changes: &[FileChange]) -> Result<String> {
        let mut patch =
            Patch { form: DiffForm::Text, format: ObjectFormat::Sha1, limit: MAX_DIFF_BYTES, text: Vec::new() };
        for FileChange { path, from, before, after, .. } in changes {
            let (old, new) = (Side::of(from.as_ref().unwrap_or(path), *before), Side::of(path, *after));
            self.add_to(&mut patch, old.as_ref(), new.as_ref())?;
        }
        Ok(String::from_utf8_lossy(&patch.text).into_owned())
    }

    /// What can be read of a side, and whether that is its true content. A file that is not there is empty.
    pub fn bytes_of(&self, side: Option<&Side>) -> Result<(Bytes, bool)> {
        let Some((side, blob)) = side.and_then(|side| Some((side, side.content.blob()?))) else {
            return Ok((Bytes::default(), true));
        };
        Ok(match side.made.clone().map_or_else(|| self.objects().original(blob), |made| Ok(Some(made)))? {
            Some(bytes) => (bytes, true),
            None => (self.objects().blob(blob)?, false),
        })
    }

    /// Writes one file's change, and says what keeps that from being all of it.
    pub fn add_to(&self, patch: &mut Patch, old: Option<&Side>, new: Option<&Side>) -> Result<Option<FlawBecause>> {
        // Git has no patch that turns a file into a link.
        if old.zip(new).is_some_and(|(old, new)| (old.mode() == SYMLINK) != (new.mode() == SYMLINK)) {
            return Ok(self.add_to(patch, old, None)?.or(self.add_to(patch, None, new)?));
        }
        patch.text.extend(header(old, new).bytes());
        let [a, b] = [("a/", old), ("b/", new)]
            .map(|(prefix, side)| side.map_or_else(|| "/dev/null".into(), |side| quoted(prefix, &side.path)));
        if patch.text.len() > patch.limit || old.into_iter().chain(new).any(|side| side.content == Content::TooLarge) {
            patch.text.extend(format!("Files {a} and {b} are too large to show\n").bytes());
            return Ok(Some(FlawBecause::TooLarge));
        }
        let ((before, is_old_true), (after, is_new_true)) = (self.bytes_of(old)?, self.bytes_of(new)?);
        let erased = (!is_old_true || !is_new_true).then_some(FlawBecause::Erased);
        if before == after {
            return Ok(erased);
        }
        let is_binary = lines::is_binary(&before) || lines::is_binary(&after);
        let named = format!("Binary files {a} and {b} differ\n");
        if is_binary && patch.form != DiffForm::Patch {
            patch.text.extend(named.bytes());
            return Ok(erased);
        }
        let names = Vec::from_iter(old.into_iter().chain(new).map(|side| &side.path));
        let shown = [self.shown(&names, &before)?, self.shown(&names, &after)?];
        let has_secrets = shown.iter().any(|shown| matches!(shown, Cow::Owned(_)));
        let (body, is_masked) = if is_binary && has_secrets {
            (named.into_bytes(), true)
        } else if is_binary {
            (binary::patch(old.map(|_| &before[..]), new.map(|_| &after[..]), patch.format), false)
        } else {
            // The exact versions are compared, so that a change to a secret alone has its hunk.
            let hunks = lines::unified_as(&before, &after, &shown[0], &shown[1]);
            let is_masked = has_secrets && hunks != lines::unified_from(&before, &after, 0);
            // The tab tells where a name with spaces ends.
            let [a, b] = [a, b].map(|name| if name.contains(' ') { name + "\t" } else { name });
            ([format!("--- {a}\n+++ {b}\n").into_bytes(), hunks].concat(), is_masked)
        };
        patch.text.extend(body);
        Ok(erased.or(is_masked.then_some(FlawBecause::Masked)))
    }
}
