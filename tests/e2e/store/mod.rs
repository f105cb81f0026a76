//! Looking after the store, and what these tests share.

mod fsck;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::rig::Sandbox;

/// The project's folder in regent's home.
fn folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.regent_home.join("projects").read_dir().unwrap().next().unwrap().unwrap().path()
}

/// What the commands say of the history and of these files.
fn answers(sandbox: &Sandbox, files: &[&str]) -> Value {
    let of_file = |file: &&str| json!([sandbox.blame(file), sandbox.json(&["why", &format!("{file}:1")])]);
    json!([sandbox.steps(), sandbox.json(&["sessions"]), Vec::from_iter(files.iter().map(of_file))])
}
