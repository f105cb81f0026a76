//! `rgt doctor`: each way in which recording can stop, and the cure that ends it.

use std::os::unix::fs::{FileExt, PermissionsExt};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

const SETTINGS: &str = "../home/.claude/settings.json";

/// Each problem as `check: finding; cure`.
#[track_caller]
fn problems(sandbox: &Sandbox) -> Vec<String> {
    let output = sandbox.rgt(&["doctor", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let problems = report["checks"].as_array().unwrap().iter().filter(|check| check["level"] == "problem");
    let text = |check: &Value| {
        let [check, finding, cure] = ["check", "finding", "cure"].map(|field| check[field].as_str().unwrap());
        format!("{check}: {finding}; {cure}")
    };
    let problems: Vec<String> = problems.map(text).collect();
    assert_eq!(output.status.code(), Some(i32::from(!problems.is_empty())));
    assert_eq!(report["ok"], problems.is_empty());
    problems
}

#[track_caller]
pub fn finds(sandbox: &Sandbox, expected: &[&str]) {
    let found = problems(sandbox);
    let fits = found.len() == expected.len() && found.iter().zip(expected).all(|(found, part)| found.contains(part));
    assert!(fits, "{found:#?}");
}

fn change_settings(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    change(&mut settings);
    sandbox.write(SETTINGS, settings.to_string());
}

#[test]
fn a_sound_set_up_passes_and_the_probe_records_nothing() {
    let sandbox = Sandbox::with(&[("a.txt", "a\n")]);
    let before = sandbox.json(&["status"]);
    assert!(sandbox.ok(&["doctor"]).contains("an event arrived through the command of 12 hooks"));
    let after = sandbox.json(&["status"]);
    for field in ["store_bytes", "sessions", "bad_payloads"] {
        assert_eq!(before[field], after[field]);
    }
    let mut agent = Agent::start(&sandbox);
    agent.prompt("write").write("b.txt", "b\n");
    agent.stop();
    finds(&sandbox, &[]);
    assert!(sandbox.sh("cd .. && rgt doctor").contains("is not in a folder that regent records"));
}

#[test]
fn each_hook_command_is_run() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("../mute/rgt-send", "#!/bin/sh\n");
    std::fs::set_permissions(sandbox.root.join("mute/rgt-send"), PermissionsExt::from_mode(0o755)).unwrap();
    change_settings(&sandbox, |settings| {
        let hooks = &mut settings["hooks"];
        hooks["PostToolUse"][0]["hooks"][0]["command"] = json!(sandbox.root.join("gone/rgt-send"));
        hooks["PreToolUse"][0]["hooks"][0]["command"] = json!(sandbox.root.join("mute/rgt-send"));
        hooks["SessionEnd"][0]["hooks"][0] = json!({"type": "command", "command": "rgt-send claude"});
        hooks["Stop"] = json!([]);
    });
    finds(&sandbox, &["no hook of regent's for Stop; run `rgt init`", "cannot be run", "did not reach the daemon"]);
    sandbox.ok(&["init"]);
    finds(&sandbox, &[]);
}

#[test]
fn settings_that_keep_the_hooks_from_running_are_named() {
    let sandbox = Sandbox::with(&[]);
    change_settings(&sandbox, |settings| settings["disableAllHooks"] = json!(true));
    finds(&sandbox, &["home/.claude/settings.json, so regent's hooks do not run"]);
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": false}"#);
    finds(&sandbox, &[]);
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    finds(&sandbox, &["settings.local.json, so"]);
    sandbox.write(".claude/settings.local.json", "{}");
    sandbox.write("../managed/managed-settings.d/10.json", r#"{"allowManagedHooksOnly": true}"#);
    finds(&sandbox, &["ask your administrator"]);
    sandbox.sh("rm -r ../managed");
    sandbox.write(SETTINGS, format!("{},", sandbox.read(SETTINGS)));
    finds(&sandbox, &["Claude Code does not load a file like this"]);
}

#[test]
fn a_transcript_that_grew_with_no_events_is_a_gap() {
    let sandbox = Sandbox::with(&[]);
    let name: String = sandbox.work.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let write = |session: &str, time: Timestamp, cwd: &std::path::Path, kinds: &[&str]| {
        let row = |kind: &&str| json!({"type": kind, "timestamp": time, "cwd": cwd, "message": {"content": "hi"}});
        let rows: String = kinds.iter().map(|kind| format!("{}\n", row(kind))).collect();
        sandbox.write(format!("../home/.claude/projects/{name}/{session}.jsonl"), rows);
    };
    let (now, hour) = (Timestamp::now(), SignedDuration::from_hours(1));
    write("older", now - hour, &sandbox.work, &["user", "assistant"]);
    write("unanswered", now, &sandbox.work, &["user"]);
    write("elsewhere", now, &sandbox.root, &["user", "assistant"]);
    finds(&sandbox, &[]);
    write("unheard", now, &sandbox.work, &["user", "assistant"]);
    finds(&sandbox, &["the transcript of claude session unheard grew"]);

    let agent = Agent::start(&sandbox);
    finds(&sandbox, &[]);
    assert!(sandbox.ok(&["doctor"]).contains("events have come since"));
    write(&agent.session, now + hour, &sandbox.work, &["user", "assistant"]);
    finds(&sandbox, &["its last event came"]);
}

#[test]
fn lost_and_rejected_events_fail_until_dismissed() {
    let sandbox = Sandbox::with(&[]);
    sandbox.send(b"not JSON");
    sandbox.write("../regent/spool-dropped", "...");
    finds(&sandbox, &["3 events lost to a full spool", "1 payload rejected"]);
    assert!(sandbox.ok(&["status"]).contains("1 broken, 3 dropped by a full spool"));
    sandbox.ok(&["doctor", "--dismiss"]);
    finds(&sandbox, &[]);
    sandbox.send(b"again");
    finds(&sandbox, &["2 payloads rejected"]);
}

#[test]
fn a_daemon_that_cannot_start_leaves_a_waiting_spool() {
    let sandbox = Sandbox::with(&[]);
    sandbox.without_daemon(|| {
        Agent::start(&sandbox).prompt("spooled");
        finds(&sandbox, &["settings: ", "the daemon could not start", "2 events waiting in the spool", "log: "]);
    });
    finds(&sandbox, &["log: "]);
    sandbox.ok(&["doctor", "--dismiss"]);
}

#[test]
fn a_project_that_cannot_be_opened_is_a_problem() {
    let sandbox = Sandbox::with(&[]);
    sandbox.sh("rgt pause && rgt daemon stop && for list in ../regent/projects/*/pauses.json; do echo x > $list; done");
    assert!(problems(&sandbox).iter().any(|found| found.starts_with("workspace: ") && found.contains("pauses.json")));
}

#[test]
fn a_missing_program_is_named() {
    let sandbox = Sandbox::with(&[]);
    let said = sandbox.sh("cp \"$(command -v rgt)\" .. && ! ../rgt doctor");
    assert!(said.contains("regentd is missing") && said.contains("rgt-send is missing"), "{said}");
}

/// Records a prompt, stops the daemon, and returns the pack.
fn pack(sandbox: &Sandbox) -> std::path::PathBuf {
    Agent::start(sandbox).prompt("Qz7 write").write("a.txt", "a\n");
    let store = sandbox.json(&["fsck"])["store"].take();
    sandbox.ok(&["daemon", "stop"]);
    std::path::Path::new(store.as_str().unwrap()).join("objects/000000.pack")
}

#[test]
fn a_flipped_bit_is_noticed_and_sent_to_fsck() {
    let sandbox = Sandbox::with(&[]);
    let pack = pack(&sandbox);
    let at = std::fs::read(&pack).unwrap().windows(9).position(|window| window == b"Qz7 write").unwrap();
    let file = std::fs::File::options().write(true).open(pack).unwrap();
    let set = |byte: u8| file.write_all_at(&[byte], at as u64).unwrap();
    let is_found = || problems(&sandbox).iter().any(|found| found.starts_with("store: ") && found.contains("rgt fsck"));
    set(b'Q' ^ 1);
    assert!(is_found());

    // Damage that a read has met counts even if the disk gives the right bytes later.
    sandbox.ok(&["daemon", "stop"]);
    set(b'Q');
    sandbox.ok(&["cat", "@"]);
    set(b'Q' ^ 1);
    assert!(sandbox.fails(&["blame", "a.txt"]).contains("damaged"));
    set(b'Q');
    assert!(is_found());
    sandbox.ok(&["daemon", "stop"]);
    finds(&sandbox, &["a store is damaged: run `rgt fsck`"]);
}

#[test]
fn packs_that_have_shrunk_are_noticed() {
    let sandbox = Sandbox::with(&[]);
    let pack = std::fs::File::options().write(true).open(pack(&sandbox)).unwrap();
    pack.set_len(pack.metadata().unwrap().len() - 1).unwrap();
    finds(&sandbox, &["the packs are shorter than they were"]);
    sandbox.ok(&["doctor", "--dismiss"]);
    sandbox.ok(&["fsck"]);
}

#[test]
fn an_agent_that_was_left_out_is_no_problem_but_one_that_lost_its_hooks_is() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("../home/.gemini/settings.json", "{}");
    assert!(sandbox.ok(&["doctor"]).contains("Gemini CLI is installed, and is not recorded"));
    sandbox.ok(&["init"]);
    sandbox.write("../home/.gemini/settings.json", "{}");
    finds(&sandbox, &["Gemini CLI"]);
}
