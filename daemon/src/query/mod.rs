//! Answers. Each starts with a barrier or a glance, so none is stale, and then reads immutable objects.

mod audit;
mod binary;
mod blame;
mod browse;
mod cat;
mod commits;
mod contributions;
mod conversation;
mod diff;
mod export;
mod find;
mod gaps;
mod history;
mod ids;
mod imported;
mod log;
mod markers;
mod operations;
mod report;
mod revisions;
mod search;
mod sheet;
mod shown;
mod stats;
mod status;
mod trace;
mod transcript;
mod views;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use quick_cache::sync::Cache;
use regent_protocol::{self as wire, Failure, FailureKind};

pub use binary::ObjectFormat;
pub use diff::{Patch, Side};
pub use operations::{describe as describe_operation, taken_back};
pub use search::in_projects;
pub use sheet::Pieces;
pub use status::enrolled;

use crate::mask::Masker;
use crate::model::{BlameId, RepoPath, SessionId, StepId, Worktree};
use crate::record::{Checkout, Look, Registry};
use crate::store::{Index, Objects, Result};
use crate::workspace;

type Answer<T> = Result<T, Failure>;

/// What is worth keeping from one query to the next, for all projects.
pub struct Caches {
    /// By step, and whether its model was learned late.
    causes: Cache<(StepId, bool), Arc<wire::Cause>, quick_cache::UnitWeighter, foldhash::fast::RandomState>,
    commits: commits::Commits,
    sheets: sheet::Sheets,
    masked: shown::Masked,
    readings: transcript::Readings,
    /// How many lines each BlameMap gives to agents.
    agent_lines: Cache<BlameId, u64, quick_cache::UnitWeighter, foldhash::fast::RandomState>,
}

impl Default for Caches {
    fn default() -> Self {
        let causes = Cache::with(4096, 4096, quick_cache::UnitWeighter, Default::default(), Default::default());
        let agent_lines = Cache::with(64, 50_000, quick_cache::UnitWeighter, Default::default(), Default::default());
        let (commits, sheets, masked, readings) = Default::default();
        Self { causes, agent_lines, commits, sheets, masked, readings }
    }
}

impl Caches {
    /// For when a text may have been erased.
    pub fn clear(&self) {
        self.causes.clear();
        self.commits.clear();
        self.sheets.clear();
        self.masked.clear();
        self.readings.clear();
    }
}

/// One question about one worktree.
pub struct Query<'a> {
    caches: &'a Caches,
    checkout: Checkout,
    /// The path that was asked about.
    path: RepoPath,
    /// Whether text from snapshots goes out unmasked.
    exact: bool,
}

impl<'a> Query<'a> {
    /// For the workspace around `path`. A link at its end is followed only if it leads to a folder.
    pub fn at(registry: &Registry, caches: &'a Caches, path: &Path) -> Answer<Self> {
        let real = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.is_dir() => workspace::resolve(folder).join(name),
            _ => workspace::resolve(path),
        };
        let Some(checkout) = registry.find(&real)? else {
            let cause = format!("{} is not in a folder that regent records", path.display());
            return Err(FailureKind::NotEnrolled.because(cause, "run `rgt init` in the project's folder"));
        };
        if checkout.project.index.has_learned_a_model() {
            caches.causes.clear();
            caches.sheets.clear();
        }
        Ok(Self { caches, path: RepoPath::within(&checkout.root, &real).unwrap_or_default(), checkout, exact: false })
    }

    pub fn exact(self, exact: bool) -> Self {
        Self { exact, ..self }
    }

    /// For whatever leaves the store. Snapshots are stored exact, and conversations may predate a pattern.
    pub fn masker(&self) -> Result<Arc<Masker>> {
        self.checkout.masker()
    }

    /// The content of a file with these names as an answer may show it. Its lines are those of the content, one for one.
    pub fn shown<'b>(&self, names: &[&RepoPath], content: &'b [u8]) -> Result<Cow<'b, [u8]>> {
        Ok(match self.exact {
            true => Cow::Borrowed(content),
            false if names.iter().any(|name| name.holds_secrets()) => self.masker()?.env_file(content),
            false => self.caches.masked.file(self.masker()?, content),
        })
    }

    pub fn checkout(&self) -> &Checkout {
        &self.checkout
    }

    /// A barrier that knows the file's change for an editor's save.
    pub fn note_save(&self) -> Answer<()> {
        Ok(self.checkout.look(&Look::Saved(self.path.clone())).map(drop)?)
    }

    pub fn path(&self) -> &RepoPath {
        &self.path
    }

    /// The `rgt log` for a path, for a hint. It must work in the asker's folder, which not every request names.
    pub fn log_command(&self, path: &RepoPath) -> String {
        let whole = path.under(&self.checkout.root).to_string_lossy().into_owned();
        format!("`rgt log {}`", shlex::try_quote(&whole).as_deref().unwrap_or(&whole))
    }

    pub fn session(&self, id: &str) -> Answer<SessionId> {
        self.catch_up()?;
        self.find_session(id)
    }

    fn objects(&self) -> &Objects {
        &self.checkout.project.objects
    }

    fn index(&self) -> &Index {
        &self.checkout.project.index
    }

    pub fn catch_up(&self) -> Answer<Worktree> {
        Ok(self.checkout.look(&Look::Everything)?)
    }
}
