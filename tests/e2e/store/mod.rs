//! Looking after the store, and what these tests share.

mod backup;
mod budget;
mod erase;
mod format;
mod fsck;
mod gc;
mod interruption;
mod search;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use rand::distr::{Alphanumeric, SampleString};
use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

/// A policy's number of days that has passed by the time anybody asks.
const AT_ONCE: &str = "0.000000000001";

/// The project's folder in regent's home.
fn folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.regent_home.join("projects").read_dir().unwrap().next().unwrap().unwrap().path()
}

/// What the commands say of the history and of these files.
fn answers(sandbox: &Sandbox, files: &[&str]) -> Value {
    let of_file = |file: &&str| json!([sandbox.blame(file), sandbox.json(&["why", &format!("{file}:1")])]);
    json!([sandbox.steps(), sandbox.json(&["sessions"]), Vec::from_iter(files.iter().map(of_file))])
}

/// Checks the store, and that an index made from it gives the same answers.
#[track_caller]
fn assert_sound(sandbox: &Sandbox, files: &[&str]) {
    let fsck = sandbox.rgt(&["fsck"]);
    assert!(fsck.status.success(), "{}", String::from_utf8_lossy(&fsck.stdout));
    let before = answers(sandbox, files);
    sandbox.ok(&["daemon", "stop"]);
    sandbox.ok(&["reindex"]);
    assert_eq!(answers(sandbox, files), before);
}

fn configure(sandbox: &Sandbox, settings: &str) {
    std::fs::write(sandbox.regent_home.join("config.toml"), settings).unwrap();
}

fn quit(mut agent: Agent) -> String {
    agent.stop();
    agent.fire("SessionEnd", json!({"reason": "exit"}));
    agent.session
}

/// Lines that do not compress.
fn noise(lines: usize) -> String {
    (0..lines).map(|_| Alphanumeric.sample_string(&mut rand::rng(), 99) + "\n").collect()
}

fn piped(sandbox: &Sandbox, arguments: &[&str], input: &str) -> Output {
    let mut rgt = sandbox.command("rgt");
    let mut child =
        rgt.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The id and kind of each record in the packs, read as `docs/store.md` describes them.
fn records(sandbox: &Sandbox) -> Vec<(String, u8)> {
    let mut records = Vec::new();
    for pack in files_under(&folder(sandbox)).iter().filter(|file| file.extension().is_some_and(|end| end == "pack")) {
        let bytes = std::fs::read(pack).unwrap();
        let mut rest = &bytes[12..];
        while !rest.is_empty() {
            records.push((rest[14..46].iter().map(|byte| format!("{byte:02x}")).collect(), rest[12]));
            rest = &rest[46 + u32::from_le_bytes(rest[4..8].try_into().unwrap()) as usize..];
        }
    }
    records
}

/// Whether any file in regent's home has these bytes, or any Blob in the packs does once it is decompressed.
fn holds(sandbox: &Sandbox, text: &str) -> bool {
    let mut rpc = sandbox.connect();
    rpc.call("sessions", json!({"cwd": sandbox.work}));
    let has = |bytes: Vec<u8>| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    let in_files = files_under(&sandbox.regent_home).iter().any(|file| std::fs::read(file).is_ok_and(has));
    let mut blobs = records(sandbox).into_iter().filter(|(_, kind)| matches!(kind, 1 | 7));
    in_files || blobs.any(|(id, _)| rpc.call("cat", json!({"cwd": sandbox.work, "id": id})).to_string().contains(text))
}
