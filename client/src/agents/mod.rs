//! The agents that `rgt init` can install hooks for. Nothing else in the client names one.

mod claude;
mod hook_table;
mod settings_file;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::Result;
pub use hook_table::Changes;
use settings_file::SettingsFile;

pub const AGENTS: &[Agent] = &[claude::AGENT];

#[derive(Debug)]
pub struct Agent {
    /// The name on the command line and in the record.
    pub name: &'static str,
    pub title: &'static str,
    pub is_installed: fn(user_home: &Path) -> bool,
    /// Works out the installation without changing anything.
    pub plan: fn(user_home: &Path, &Sender) -> Result<Plan>,
}

/// What a hook runs: `rgt-send`, and the home to send to. Both paths are absolute.
pub struct Sender {
    pub program: String,
    pub home: String,
}

/// An edit to an agent's settings that is known to be possible.
pub struct Plan {
    file: SettingsFile,
    text: String,
    pub changes: Changes,
    pub warnings: Vec<String>,
}

impl Plan {
    fn new(file: SettingsFile, text: String, changes: Changes, warnings: Vec<String>) -> Result<Self> {
        if changes.any() {
            file.check_writable()?;
        }
        Ok(Self { file, text, changes, warnings })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn apply(&self) -> Result<()> {
        if self.changes.any() { self.file.write(&self.text) } else { Ok(()) }
    }
}

pub fn named(name: &str) -> std::result::Result<&'static Agent, String> {
    AGENTS.iter().find(|agent| agent.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        format!("the known agents are: {}", AGENTS.iter().map(|agent| agent.name).collect::<Vec<_>>().join(", "))
    })
}

fn is_on_path(program: &str) -> bool {
    let is_program =
        |file: PathBuf| file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    std::env::var_os("PATH")
        .is_some_and(|path| std::env::split_paths(&path).any(|folder| is_program(folder.join(program))))
}
