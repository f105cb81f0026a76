//! Nothing lost, nothing doubled and nobody held up: `docs/reliability.md`, case by case.

mod faults;
mod limits;
mod outages;
mod recovery;
mod spool;
mod workspaces;

use std::path::PathBuf;

use crate::rig::{Agent, Sandbox};

fn project_file(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.regent_home.join("projects").read_dir().unwrap().next().unwrap().unwrap().path().join(name)
}

/// Oldest first.
fn spooled(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files =
        Vec::from_iter(sandbox.regent_home.join("spool").read_dir().unwrap().map(|file| file.unwrap().path()));
    files.sort();
    files
}

/// An agent with no transcript, which would otherwise make up for a lost event.
fn hooks_only(sandbox: &Sandbox) -> Agent<'_> {
    let mut agent = Agent::start(sandbox);
    agent.transcript = "/dev/null".into();
    agent
}

/// Adds a line above the file's `end`, for a prompt of the same text. Returns the call's id.
fn add_line(agent: &mut Agent, file: &str, text: &str) -> String {
    agent.prompt(text).edit(file, "end\n", &format!("{text}\nend\n")).id
}

/// The ids of the calls that have a step, oldest first. A step that is no call is named by its origin.
fn calls(sandbox: &Sandbox) -> Vec<String> {
    let name = |step: &serde_json::Value| step["tool_call_id"].as_str().or(step["origin"].as_str()).map(String::from);
    sandbox.steps().iter().filter_map(name).collect()
}
