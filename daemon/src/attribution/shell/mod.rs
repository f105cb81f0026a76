//! What a shell command can write, judged from its text alone.
//!
//! `syntax` parses it, `walk` runs it in the abstract, and `programs` knows what each program does with its
//! arguments. Whatever is not understood becomes [`Opaque`], never a guessed [`Target`].

mod builtins;
mod expand;
mod print;
mod programs;
mod proof;
mod redirect;
mod state;
mod syntax;
mod target;
#[cfg(test)]
mod tests;
mod walk;
mod word;

use std::hash::Hash;
use std::path::{Path, PathBuf};

pub use programs::Run;
use state::Shell;
pub use target::{Effect, Target};
pub use word::listed;

use super::Edit;

const LONGEST_COMMAND: usize = 1 << 20;
/// Each costs system calls while the hook waits.
const RESOLVED_TARGETS: usize = 256;

/// Everything that a command can do to files.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// What it is known to write, create, move or delete.
    pub targets: Vec<Target>,
    /// The edits of the patches that it gives to `apply_patch`. Their files are targets too.
    pub edits: Vec<Edit>,
    /// The text that it states and has written if it succeeded, for import. Unlike [`Target::text`], it may have gaps.
    pub spelled: Vec<Edit>,
    /// Programs whose writes are unknown.
    pub opaque: Vec<Opaque>,
    /// Git commands that can bring content back or change worktree files.
    pub git: Vec<GitCall>,
    /// Something is left running when the command returns.
    pub detaches: bool,
    /// Each program that it runs, wrappers and what they wrap alike.
    pub runs: Vec<Run>,
}

/// A program whose writes are unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub cwd: PathBuf,
    /// Its arguments that look like paths, made absolute: the script that it runs, for one.
    pub paths: Vec<PathBuf>,
    /// Names of the files that this package manager maintains.
    pub lock_files: &'static [&'static str],
    /// Its output names files that it did not write, as a test runner's or a compiler's does.
    pub reports_only: bool,
    /// It stands for the hooks of a commit, and the repository may have none.
    pub is_hook: bool,
}

/// A git command that can put recorded content into the worktree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitCall {
    pub cwd: PathBuf,
    /// Words that may be revisions, with ranges split into their ends. None starts with `-`.
    pub revisions: Vec<String>,
    pub shown: Option<Shown>,
    /// It takes in other work, as a pull or a pop does, and does not only put a file back or copy one out of a commit.
    pub brings_work: bool,
}

/// A committed file that is printed into a file, as by `git show REVISION:PATH > INTO`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shown {
    /// None if only the running shell knows it.
    pub revision: Option<String>,
    /// From the top of the repository, or absolute.
    pub path: PathBuf,
    pub into: PathBuf,
}

impl Script {
    /// Replaces each path by the `real` one, through which a change will be found.
    pub fn resolve(&mut self, real: impl Fn(&Path) -> PathBuf) {
        self.targets.iter_mut().take(RESOLVED_TARGETS).for_each(|target| target.resolve(&real));
        self.edits.iter_mut().take(RESOLVED_TARGETS).for_each(|edit| edit.resolve(&real));
        for shown in self.git.iter_mut().filter_map(|git| git.shown.as_mut()).take(RESOLVED_TARGETS) {
            shown.into = real(&shown.into);
        }
        let folders = self.opaque.iter_mut().map(|program| &mut program.cwd);
        folders.chain(self.git.iter_mut().map(|git| &mut git.cwd)).for_each(|folder| *folder = real(folder));
    }

    /// Whether its `edits` are all that it does to files.
    pub(super) fn only_patches(&self) -> bool {
        let patched = self.edits.iter().flat_map(Edit::paths).count();
        let is_each_once =
            || self.edits.iter().map(|edit| &edit.path).collect::<foldhash::HashSet<_>>().len() == self.edits.len();
        let does_more = !self.opaque.is_empty() || !self.git.is_empty() || self.detaches;
        let is_certain = self.spelled.len() == self.edits.len();
        patched > 0 && patched == self.targets.len() && !does_more && is_certain && is_each_once()
    }

    /// Whether one target, and nothing else that it runs, can have written this file.
    pub fn writes_once(&self, file: &Path) -> bool {
        self.targets.iter().filter(|target| target.covers(file)).count() == 1
            && self.opaque.iter().all(|program| program.reports_only)
    }

    pub fn can_write(&self) -> bool {
        !(self.targets.is_empty() && self.opaque.is_empty() && self.git.is_empty())
    }
}

/// Finds what `command` can write when it starts in the absolute folder `cwd`.
///
/// A command that is malformed, too long or too intricate gives one [`Opaque`] in `cwd`.
pub fn analyse(command: &str, cwd: &Path, home: Option<&Path>) -> Script {
    understand(command, cwd, home).unwrap_or_else(|| Script {
        opaque: vec![Opaque { cwd: cwd.to_owned(), ..Opaque::default() }],
        ..Script::default()
    })
}

fn understand(command: &str, cwd: &Path, home: Option<&Path>) -> Option<Script> {
    if command.len() > LONGEST_COMMAND || !word::is_literal(command) {
        return None;
    }
    let mut shell = Shell::new(cwd.to_str()?, home.and_then(Path::to_str));
    shell.subshell(|shell| shell.source(command, word::ANYTHING));
    let mut script = shell.finish()?;
    // Two writers of a patched file must stay two targets.
    if script.edits.is_empty() {
        drop_repeats(&mut script.targets, Target::identity);
    }
    drop_repeats(&mut script.spelled, |edit| (edit.path.clone(), edit.declaration.pieces()));
    drop_repeats(&mut script.opaque, Opaque::clone);
    drop_repeats(&mut script.git, GitCall::clone);
    Some(script)
}

fn drop_repeats<T, K: Eq + Hash>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    if items.len() > 1 {
        let mut seen = foldhash::HashSet::default();
        items.retain(|item| seen.insert(key(item)));
    }
}
