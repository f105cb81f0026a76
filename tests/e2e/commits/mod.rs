//! Questions about git's commits, checked out or not.

mod blame;
mod ci;
mod export;
mod report;

use serde_json::Value;

use crate::rig::Sandbox;

/// For each line of a file in a commit: its prompt if an agent wrote it, and else its origin.
#[track_caller]
pub fn authors_in(sandbox: &Sandbox, revision: &str, path: &str) -> Vec<String> {
    let blame = sandbox.json(&["blame", "--rev", revision, path]);
    let author =
        |line: &Value| line[if line["origin"] == "agent" { "prompt" } else { "origin" }].as_str().unwrap().into();
    blame["lines"].as_array().unwrap().iter().map(author).collect()
}
