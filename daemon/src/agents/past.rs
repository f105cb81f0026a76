//! How an agent's finished conversations are found, for import.

use std::path::{Path, PathBuf};

use crate::model::Actor;

/// A file that may hold conversations. It can have any name, and come from another machine.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a Path,
    /// Its first whole lines, without a BOM. Of a file that has no lines, its first bytes.
    pub head: &'a [u8],
    pub files: &'a dyn Files,
}

/// What an agent may read to make sense of a source. Whatever cannot be read is absent.
pub trait Files {
    /// Without a BOM.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;

    /// A file's last bytes, which may start in the middle of a row.
    fn tail(&self, _: &Path) -> Option<Vec<u8>> {
        None
    }

    /// The entries of a folder, sorted.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    /// The first column of a query on an SQLite file, which is not changed.
    fn query(&self, database: &Path, sql: &'static str, parameters: &[&str]) -> Option<Vec<String>>;
}

/// One conversation in a source.
#[derive(Clone, Debug)]
pub struct Past {
    pub actor: Actor,
    /// Where it was started, if its rows do not say.
    pub cwd: Option<PathBuf>,
    pub subagent_kind: Option<String>,
    /// For a subagent, the id of the call that started it. Without one, the parent's result must name the subagent.
    pub launch: Option<String>,
    /// The session that it continues, if it has no copy of that one's rows.
    pub forked_from: Option<String>,
}

impl Past {
    pub fn of(actor: Actor) -> Self {
        Self { actor, cwd: None, subagent_kind: None, launch: None, forked_from: None }
    }
}
