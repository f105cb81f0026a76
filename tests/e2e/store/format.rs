//! A store of each format, kept in `tests/fixtures/store/`, must still open and give the same answers.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{files_under, folder, holds, quit, records};
use crate::rig::{Agent, Sandbox};

const PROJECT: &str = "00000000000040008000000000000001";
/// Where the fixture was recorded. Its calls name this folder.
const RECORDED_IN: &str = "/tmp/regent-fixture";
const GREETING: &str = "import sys\n\ndef greet(name):\n    return f'Hello, {name}!'\n# checked by hand\n";

fn fixture(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/store/format-{format}"))
}

/// A workspace with the fixture's file, whose project has the fixture's packs and nothing else.
fn restored(format: u32) -> Sandbox {
    let sandbox = Sandbox::bare();
    sandbox.write("greet.py", GREETING);
    sandbox.write(".regent/id", PROJECT);
    let objects = sandbox.regent_home.join(format!("projects/{PROJECT}/objects"));
    std::fs::create_dir_all(&objects).unwrap();
    for pack in files_under(&fixture(format)) {
        std::fs::copy(&pack, objects.join(pack.file_name().unwrap())).unwrap();
    }
    sandbox
}

#[test]
fn a_store_of_format_1_opens() {
    let sandbox = restored(1);
    let (write, polish) = ("Write a greeting for [erased]", "Add an exclamation mark");
    assert_eq!(sandbox.authors("greet.py"), ["baseline", write, write, polish, "outside"]);
    let why = sandbox.json(&["why", "greet.py:4"]);
    assert_eq!((&why["tool"], &why["thinking"]), (&json!("Edit"), &json!("It should sound friendlier.")));
    assert_eq!(why["history"][1]["text"], "    return f'Hello, {name}'");
    assert_eq!((sandbox.steps().len(), sandbox.json(&["pin"])["pinned"].as_array().unwrap().len()), (4, 1));
    assert_eq!(sandbox.json(&["fsck"])["sound"], true);
    let kinds: std::collections::BTreeSet<u8> = records(&sandbox).into_iter().map(|(_, kind)| kind).collect();
    assert_eq!(kinds, (1..=8).collect());
    assert!(!holds(&sandbox, "Wombat"));
}

#[test]
fn a_store_of_a_newer_format_is_refused_and_left_alone() {
    let sandbox = restored(1);
    let pack = folder(&sandbox).join("objects/000000.pack");
    let mut bytes = std::fs::read(&pack).unwrap();
    bytes[8] = 200;
    std::fs::write(&pack, &bytes).unwrap();
    for command in [&["fsck"][..], &["reindex"], &["gc"], &["erase", "--yes", "greeting"]] {
        assert!(sandbox.fails(command).contains("store format 200"));
    }
    assert_eq!((std::fs::read(&pack).unwrap(), files_under(&folder(&sandbox).join("objects")).len()), (bytes, 1));
}

/// `cargo test --test e2e -- --ignored record_the_fixture`
#[test]
#[ignore = "it rewrites the fixture, which must never change once its format is released"]
fn record_the_fixture() {
    std::fs::create_dir(RECORDED_IN).unwrap();
    let mut sandbox = Sandbox::bare();
    [sandbox.work, sandbox.home] = ["work", "home"].map(|name| Path::new(RECORDED_IN).join(name));
    sandbox.write("greet.py", "import sys\n");
    let mut rpc = sandbox.connect();
    rpc.call("enrol", json!({"cwd": sandbox.work}));

    let mut agent = Agent::start(&sandbox);
    agent.prompt("Write a greeting for Wombat");
    agent.edit("greet.py", "sys\n", "sys\n\ndef greet(name):\n    return f'Hello, {name}'\n");
    agent.bash("cat greet.py");
    agent.stop();
    agent.prompt("Add an exclamation mark");
    agent.row("assistant", json!([{"type": "thinking", "thinking": "It should sound friendlier."}]), json!({}));
    agent.edit("greet.py", "{name}'", "{name}!'");
    let session = quit(agent);
    sandbox.write("greet.py", GREETING);
    sandbox.ok(&["pin", &session]);
    sandbox.ok(&["erase", "--yes", "Wombat"]);
    assert!(!holds(&sandbox, env!("CARGO_MANIFEST_DIR")));
    sandbox.ok(&["daemon", "stop"]);

    std::fs::create_dir_all(fixture(1)).unwrap();
    std::fs::copy(folder(&sandbox).join("objects/000000.pack"), fixture(1).join("000000.pack")).unwrap();
    drop(sandbox);
    std::fs::remove_dir_all(RECORDED_IN).unwrap();
}
