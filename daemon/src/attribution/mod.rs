//! Who wrote which line. Bytes in, values out: no disk, clock, git or async.
//!
//! `declared` is rule 1, `arrival` and `recall` rule 2, and `verdict` rules 4 to 6 of `docs/attribution.md`. `lines` follows lines
//! from one version to the next, and `labels`, `renames` and `moves` carry their origins along.

pub mod arrival;
mod declared;
mod hunks;
pub mod labels;
pub mod lines;
pub mod moves;
pub mod passages;
pub mod patch;
pub mod published;
pub mod recall;
pub mod renames;
pub mod shell;
mod ties;
mod timing;
mod verdict;

use std::path::{Path, PathBuf};

pub use declared::{Declaration, Edit, Replacement, is_plain_text};
pub use shell::listed;
pub use timing::{TICK_MS, Window};
pub use verdict::{Sighting, Suspect, Verdict, judge};

/// What a call can do to files, judged from its input.
#[derive(Clone, Debug)]
pub enum Intent {
    Inert,
    Read(PathBuf),
    /// It starts a subagent with this task. The subagent's calls are its own.
    Delegate(String),
    /// A file tool's edits, one for each file.
    Files(Vec<Edit>),
    Shell {
        command: String,
        script: shell::Script,
    },
    /// It could write anything.
    Opaque,
}

impl Intent {
    pub fn file(path: PathBuf, declaration: Declaration) -> Self {
        Self::Files(vec![Edit::new(path, declaration)])
    }

    /// A command that does nothing but apply a patch is a file tool.
    pub fn shell(command: &str, cwd: &Path, home: Option<&Path>) -> Self {
        match shell::analyse(command, cwd, home) {
            script if script.only_patches() => Self::Files(script.edits),
            script => Self::Shell { command: command.into(), script },
        }
    }

    pub fn can_write(&self) -> bool {
        matches!(self, Self::Files(_)) || self.writes_anywhere()
    }

    /// Whether only a look at the whole tree can show what it wrote.
    pub fn writes_anywhere(&self) -> bool {
        matches!(self, Self::Opaque) || self.script().is_some_and(shell::Script::can_write)
    }

    /// Whether it is a command that copies, moves or unpacks files.
    pub fn copies(&self) -> bool {
        matches!(self, Self::Shell { command, .. } if ties::runs(command, &["cp", "mv", "rsync", "cat", "tar", "unzip"]))
    }

    /// Whether it is a command that prints regent's own record.
    pub fn quotes_the_record(&self) -> bool {
        matches!(self, Self::Shell { command, .. } if ties::runs(command, &["rgt"]))
    }

    /// Whether it is a command that holds these lines.
    pub fn states(&self, lines: &[&[u8]]) -> bool {
        matches!(self, Self::Shell { command, .. } if ties::states(command, lines))
    }

    pub fn script(&self) -> Option<&shell::Script> {
        match self {
            Self::Shell { script, .. } => Some(script),
            _ => None,
        }
    }

    /// The edits that it states, as a file tool or as a command that applies a patch among other things.
    pub fn edits(&self) -> &[Edit] {
        self.script().map_or(self.declared(), |script| &script.edits)
    }

    /// The text that it has written if it succeeded. What the agent `reported` of a file goes before its input.
    fn written(&self, mut reported: Vec<(PathBuf, Declaration)>) -> Vec<(PathBuf, Declaration)> {
        let is_new = reported.pop_if(|(_, last)| matches!(last, Declaration::Created)).is_some();
        let edits = self.script().map_or(self.declared(), |script| &script.spelled);
        let unreported = edits.iter().filter(|edit| reported.iter().all(|(path, _)| *path != edit.path));
        let stated = Vec::from_iter(unreported.cloned().map(|edit| match edit.declaration {
            Declaration::Content(text) if is_new && self.script().is_none() => (edit.path, Declaration::creation(text)),
            declaration => (edit.path, declaration),
        }));
        reported.into_iter().chain(stated).collect()
    }

    /// The edits that rule 1 holds it to: a file tool's.
    pub fn declared(&self) -> &[Edit] {
        match self {
            Self::Files(edits) => edits,
            _ => &[],
        }
    }

    /// What it declares of this file. A rename deletes its source.
    pub fn declaration(&self, file: &Path) -> Option<&Declaration> {
        let own = self.declared().iter().find(|edit| edit.path == file).map(|edit| &edit.declaration);
        let is_source = || self.declared().iter().any(|edit| edit.from.as_deref() == Some(file));
        own.or_else(|| is_source().then_some(&Declaration::Deletion))
    }

    /// The places where it works, apart from where it starts.
    pub fn places(&self) -> Vec<&Path> {
        match self {
            Self::Files(edits) => edits.iter().flat_map(Edit::paths).collect(),
            Self::Shell { script, .. } => {
                let opaque = script.opaque.iter().map(|program| program.cwd.as_path());
                let git = script.git.iter().map(|git| git.cwd.as_path());
                script.targets.iter().map(shell::Target::anchor).chain(git).chain(opaque).collect()
            }
            _ => Vec::new(),
        }
    }
}
