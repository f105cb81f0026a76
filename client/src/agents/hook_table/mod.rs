//! Hooks that are entries in the `hooks` table of an agent's settings. No other byte of the file is touched.

mod check;
mod entries;
mod splice;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Inspection, Plan, Removal, Sender, SettingsFile};
use crate::error::{Error, Result};
use check::Flaw;
pub use check::{Dialect, Parsed, field, parse_json};
pub use entries::Entry;
pub use splice::{Container, New, with_field};

/// One agent's table.
pub struct Table {
    pub agent: &'static str,
    pub title: &'static str,
    pub file: fn(user_home: &Path) -> PathBuf,
    pub events: &'static [&'static str],
    pub shape: Shape,
    pub launch: Launch,
    /// In the agent's own unit.
    pub timeout: u32,
    /// What the agent calls the hook on its screen.
    pub name: Option<&'static str>,
    pub allows_comments: bool,
    /// The table's keys that are settings, not events.
    pub other_keys: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Each event has groups, and each group has `hooks`.
    Grouped,
    /// Each event has its hooks, in a file that is only for them and has a `version`.
    Flat,
}

/// How a flat table's file starts out. One that is left like this is deleted.
const BLANK: &str = "{\n  \"version\":  1,\n  \"hooks\": {}\n}\n";

/// The value of a `version` that regent added. The second space after the colon tells it from the user's.
const OWN_VERSION: &str = " 1";

/// How an entry says what to run.
pub enum Launch {
    /// A program and its `args`, with no shell.
    Words,
    Shell,
    /// For an agent that stops when a hook fails, as it would once regent is deleted.
    ShellThatNeverFails,
    /// Never fails either, and prints this. It is one command, since the agent may append a redirection.
    Answering(&'static str),
}

/// How many events had each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Changes {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
}

impl Changes {
    pub fn any(&self) -> bool {
        self.added + self.updated > 0
    }
}

impl Table {
    /// Hooks added to a file that the agent cannot read would record nothing, so such a file is refused.
    /// `warnings` is given the entries as they will be.
    pub fn plan(&self, user_home: &Path, sender: &Sender, warnings: impl Fn(&[Entry]) -> Vec<String>) -> Result<Plan> {
        let file = SettingsFile::read((self.file)(user_home))?;
        let refused = |flaw| self.refusal(&file.path, &flaw, " and run `rgt init` again");
        let found = if self.shape == Shape::Flat && !file.path.exists() { BLANK } else { &file.text };
        let (text, changes) = self.merge(found, sender).map_err(refused)?;
        let warnings = warnings(&self.entries(&text, &sender.home).map_err(refused)?);
        Plan::new(file, text, changes, warnings)
    }

    pub fn removal(&self, user_home: &Path, home: &str) -> Result<Option<Removal>> {
        let file = SettingsFile::read((self.file)(user_home))?;
        if !file.text.contains("rgt-send") {
            return Ok(None);
        }
        let removed = self.remove(&file.text, home);
        let (text, hooks) =
            removed.map_err(|flaw| self.refusal(&file.path, &flaw, " and run `rgt uninstall` again"))?;
        if hooks == 0 {
            return Ok(None);
        }
        file.check_writable()?;
        if text == BLANK && !file.path.is_symlink() {
            let edits = vec![super::Edit::Own(super::own_files::Edit::Delete(file.path.clone()))];
            return Ok(Some(Removal { path: file.path, edits, hooks }));
        }
        Ok(Some(Removal::new(file, text, hooks)))
    }

    /// `obstacles` is given the entries that see all tools.
    pub fn inspect(&self, user_home: &Path, home: &str, obstacles: impl Fn(&[Entry]) -> Vec<Error>) -> Inspection {
        let mut found = Inspection { settings: (self.file)(user_home), ..Inspection::default() };
        let read =
            |file: SettingsFile| self.entries(&file.text, home).map_err(|flaw| self.refusal(&file.path, &flaw, ""));
        let mut entries = match SettingsFile::read(found.settings.clone()).and_then(read) {
            Ok(entries) => entries,
            Err(error) => return Inspection { obstacles: vec![error], ..found },
        };
        entries.retain(Entry::sees_all_tools);
        let is_missing = |event: &&str| entries.iter().all(|entry| entry.event != *event);
        let missing: Vec<&str> = self.events.iter().copied().filter(is_missing).collect();
        if !missing.is_empty() {
            let which = if entries.is_empty() { String::new() } else { format!(" for {}", missing.join(", ")) };
            let cause = format!("{} has no hook of regent's{which}", found.settings.display());
            found.obstacles.push(Error::new(cause, format!("run `rgt init`, then restart {}", self.title)));
        }
        for command in entries.iter().map(Entry::words) {
            match found.commands.iter_mut().find(|(known, _)| *known == command) {
                Some((_, events)) => *events += 1,
                None => found.commands.push((command, 1)),
            }
        }
        found.obstacles.extend(obstacles(&entries));
        found
    }

    /// Any of the agent's settings files. Null if the agent could not read it.
    pub fn settings(&self, path: &Path) -> Value {
        let text = SettingsFile::read(path.to_owned()).map(|file| file.text).unwrap_or_default();
        self.parse_syntax(&text).map(|parsed| parsed.root.into()).unwrap_or_default()
    }

    fn refusal(&self, path: &Path, flaw: &Flaw, then: &str) -> Error {
        Error::new(
            format!("{}: line {}, column {}: {}", path.display(), flaw.line, flaw.column, flaw.why),
            format!("{} does not load a file like this, hooks included; correct it{then}", self.title),
        )
    }
}
