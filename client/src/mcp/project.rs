//! The one project that the server answers for. Ids are looked up in it alone, and no path leads out of it.

use std::path::{Path, PathBuf};

use regent_protocol::{Home, MaskQuery, OsPath, Place, Status};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::daemon::{self, Connection};
use crate::error::{Error, Result};

pub struct Project {
    connection: Connection,
    /// Where the server was started.
    folder: PathBuf,
    root: PathBuf,
    id: String,
}

impl Project {
    pub fn open(home: &Home, folder: PathBuf) -> Result<Self> {
        let mut connection = daemon::reach(home)?.0;
        let status: Status = connection.call("status", &Place { cwd: OsPath(folder.clone()) })?.result()?;
        Ok(Self { connection, folder, root: status.root.into(), id: status.project })
    }

    pub fn cwd(&self) -> OsPath {
        OsPath(self.folder.clone())
    }

    pub fn ask<T: DeserializeOwned>(&mut self, method: &'static str, params: &impl Serialize) -> Result<T> {
        self.connection.call(method, params)?.result()
    }

    /// A conversation may be older than a pattern, or than the secret's place in a `.env` file.
    pub fn mask(&mut self, text: &str) -> Result<String> {
        self.ask("mask", &MaskQuery { cwd: self.cwd(), text: text.into() })
    }

    /// A path that an agent gave: absolute, from the root, or else from where the server was started.
    pub fn path(&mut self, given: &str) -> Result<OsPath> {
        let refusal =
            || Error::new(format!("{given:.200} is not in this project"), "give a path from the project's root");
        let (from_root, from_here) = (self.root.join(given), self.folder.join(given));
        let path = if !from_root.exists() && from_here.exists() { from_here } else { from_root };
        let real = behind_links(&path).filter(|real| real.starts_with(&self.root)).ok_or_else(refusal)?;
        // Another project may lie inside this one's folder.
        let status: Status = self.ask("status", &Place { cwd: OsPath(real.clone()) }).map_err(|_| refusal())?;
        if status.project == self.id { Ok(OsPath(real)) } else { Err(refusal()) }
    }
}

/// The path's end need not exist, unless it has a `..`.
fn behind_links(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| Some(behind_links(path.parent()?)?.join(path.file_name()?)))
}
