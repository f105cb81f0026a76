//! One module for each command, and the context that they share. A command's `render` is pure.

pub mod audit;
mod backup;
pub mod bisect;
pub mod blame;
pub mod bundle;
pub mod cat;
pub mod compare;
pub mod config;
pub mod daemon;
pub mod diff;
pub mod doctor;
pub mod erase;
pub mod export;
mod failures;
pub mod fork;
pub mod fsck;
pub mod gc;
pub mod import;
pub mod init;
pub mod log;
pub mod manuals;
pub mod pause;
pub mod pin;
mod progress;
pub mod projects;
pub mod reindex;
pub mod report;
pub mod restore;
pub mod run;
pub mod search;
pub mod service;
pub mod sessions;
pub mod share;
pub mod show;
pub mod stats;
pub mod status;
#[cfg(test)]
mod tests;
pub mod trace;
pub mod transcript;
pub mod ui;
pub mod uninstall;
pub mod why;

use regent_protocol::{Home, Lookup, OsPath, Place, Reading};
use serde::{Deserialize, Serialize};

use crate::daemon::Answer;
use crate::error::{Error, Result};
use crate::term::{Page, Terminal};

pub struct Context {
    pub terminal: Terminal,
    pub json: bool,
}

impl Context {
    /// Prints the daemon's result as it came, or as `render` lays it out.
    fn present<'a, T: Deserialize<'a>>(&self, answer: &'a Answer, render: impl FnOnce(&mut Page, &T)) -> Result<()> {
        if self.json {
            return self.terminal.print_json(answer.json()?);
        }
        let mut page = self.terminal.page();
        render(&mut page, &answer.result()?);
        self.terminal.browse(&page)
    }

    /// The same without a pager, for a command that goes on afterwards.
    fn tell<'a, T: Deserialize<'a>>(&self, answer: &'a Answer, render: impl FnOnce(&mut Page, &T)) -> Result<T> {
        let result = answer.result()?;
        if self.json {
            self.terminal.print_json(answer.json()?)?;
        } else {
            let mut page = self.terminal.page();
            render(&mut page, &result);
            self.terminal.print(&page)?;
        }
        Ok(result)
    }

    /// Prints what a command has worked out itself, as JSON or as `render` lays it out.
    fn conclude<T: Serialize>(&self, result: &T, render: impl FnOnce(&mut Page, &T)) -> Result<()> {
        if self.json {
            return self.terminal.write_json(|out| Ok(serde_json::to_writer(out, result)?));
        }
        let mut page = self.terminal.page();
        render(&mut page, result);
        self.terminal.print(&page)
    }
}

/// One call to the daemon, which is started if need be.
fn ask(method: &'static str, params: &impl Serialize) -> Result<Answer> {
    crate::daemon::reach(&home()?)?.0.call(method, params)
}

pub fn home() -> Result<Home> {
    Home::locate(None).map_err(|error| Error::new(error.to_string(), "set REGENT_HOME to an absolute path"))
}

fn here() -> Result<Place> {
    match std::env::current_dir() {
        Ok(cwd) => Ok(Place { cwd: OsPath(cwd) }),
        Err(error) => Err(Error::new(format!("cannot find the current folder: {error}"), "change to one that exists")),
    }
}

fn lookup(id: String) -> Result<Lookup> {
    Ok(Lookup { cwd: here()?.cwd, id })
}

fn reading(id: String, exact: bool) -> Result<Reading> {
    Ok(Reading { cwd: here()?.cwd, id, exact })
}
