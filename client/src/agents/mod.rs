//! The agents that `rgt init` can install hooks for. Nothing else in the client names one.

mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod hook_table;
mod opencode;
mod own_files;
mod pi;
mod places;
mod plugin;
pub mod resume;
mod servers;
mod settings_file;

use std::path::{Path, PathBuf};

use regent_protocol::TranscriptFile;

use crate::error::{Error, Result};
pub use hook_table::Changes;
use servers::Servers;
use settings_file::SettingsFile;

pub const AGENTS: &[Agent] = &[
    claude::AGENT,
    codex::AGENT,
    gemini::AGENT,
    opencode::AGENT,
    cursor::AGENT,
    cline::AGENT,
    copilot::AGENT,
    pi::AGENT,
];

/// The agent whose hooks some others run too. Copilot leaves out their arguments.
pub const LENDER: &str = claude::AGENT.name;

#[derive(Debug)]
pub struct Agent {
    /// The name on the command line and in the record.
    pub name: &'static str,
    pub title: &'static str,
    pub is_installed: fn(user_home: &Path) -> bool,
    /// Works out the installation without changing anything.
    pub plan: fn(user_home: &Path, &Sender) -> Result<Plan>,
    /// Works out the removal of the hooks that send to this home. None if there are none.
    pub removal: fn(user_home: &Path, home: &str) -> Result<Option<Removal>>,
    /// The hooks for this home, as an agent that works in `root` would find them.
    pub inspect: fn(user_home: &Path, root: &Path, home: &str) -> Inspection,
    /// A payload that the daemon understands and records nothing of, with this text in it.
    pub probe: fn(mark: &str, cwd: &Path) -> String,
    /// The transcripts that may be of sessions started in `root` or below it.
    pub transcripts: fn(user_home: &Path, root: &Path) -> Vec<TranscriptFile>,
    /// The folders or files that hold its past transcripts, of all projects.
    pub history: fn(user_home: &Path) -> Vec<PathBuf>,
    /// Its list of MCP servers.
    pub servers: Servers,
}

#[derive(Default)]
pub struct Inspection {
    pub settings: PathBuf,
    /// Each distinct command, as the words to run, with the number of events that it is registered for.
    pub commands: Vec<(Vec<String>, usize)>,
    /// Why hooks would not run, or not all of them.
    pub obstacles: Vec<Error>,
}

/// What a hook runs: `rgt-send`, and the home to send to. Both paths are absolute.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Sender {
    pub program: String,
    pub home: String,
}

/// A change to one file that is known to be possible.
enum Edit {
    Settings(SettingsFile, String),
    Own(own_files::Edit),
}

impl Edit {
    fn apply(&self) -> Result<()> {
        match self {
            Self::Settings(file, text) => file.write(text),
            Self::Own(edit) => edit.apply(),
        }
    }
}

/// An installation: of entries in an agent's settings, or of files that are regent's own.
pub struct Plan {
    path: PathBuf,
    edits: Vec<Edit>,
    pub changes: Changes,
    pub warnings: Vec<String>,
}

impl Plan {
    fn new(file: SettingsFile, text: String, changes: Changes, warnings: Vec<String>) -> Result<Self> {
        let mut plan = Self { path: file.path.clone(), edits: Vec::new(), changes, warnings };
        if changes.any() {
            file.check_writable()?;
            plan.edits.push(Edit::Settings(file, text));
        }
        Ok(plan)
    }

    /// The file, or the folder of several.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn apply(&self) -> Result<()> {
        self.edits.iter().try_for_each(Edit::apply)
    }
}

pub struct Removal {
    path: PathBuf,
    edits: Vec<Edit>,
    pub hooks: usize,
}

impl Removal {
    fn new(file: SettingsFile, text: String, hooks: usize) -> Self {
        Self { path: file.path.clone(), edits: vec![Edit::Settings(file, text)], hooks }
    }

    /// The file, or the folder of several.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn apply(&self) -> Result<()> {
        self.edits.iter().try_for_each(Edit::apply)
    }
}

/// A probe for an agent whose payloads are shaped like Claude Code's, as an event that regent has no use for.
fn probe(event: &str, mark: &str, cwd: &Path) -> String {
    serde_json::json!({"hook_event_name": event, "session_id": mark, "cwd": cwd.to_string_lossy()}).to_string()
}

fn as_warnings(obstacles: Vec<Error>) -> Vec<String> {
    obstacles.into_iter().map(|obstacle| format!("{}: {}", obstacle.cause, obstacle.cure)).collect()
}

pub fn named(name: &str) -> std::result::Result<&'static Agent, String> {
    AGENTS.iter().find(|agent| agent.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        format!("the known agents are: {}", AGENTS.iter().map(|agent| agent.name).collect::<Vec<_>>().join(", "))
    })
}
