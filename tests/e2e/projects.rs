//! `rgt projects`, the release of idle ones, and the figures in `rgt status`.

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, eventually};

const FILES: &[(&str, &str)] = &[("a.txt", "one\n"), ("deep/b.txt", "b\n")];
const BRIEF: &str = "idle_minutes = 0.0005\n";

fn listed(sandbox: &Sandbox, name: &str) -> Value {
    let projects = sandbox.json(&["projects"])["projects"].take();
    let is_it = |project: &&Value| project["roots"][0]["path"] == json!(sandbox.root.join(name));
    projects.as_array().unwrap().iter().find(is_it).unwrap().clone()
}

fn released(sandbox: &Sandbox, name: &str) {
    eventually(|| listed(sandbox, name)["open"] == false);
}

#[test]
fn listing_shows_every_folder_and_opens_nothing() {
    let sandbox = Sandbox::with(FILES);
    sandbox.sh("git worktree add -q ../linked && cd ../linked && rgt status");
    sandbox.sh("mkdir ../other && cd ../other && rgt init && rgt daemon stop && rm -r ../other");
    let (work, other) = (listed(&sandbox, "work"), listed(&sandbox, "other"));
    assert_eq!(work["roots"][1], json!({"path": sandbox.root.join("linked"), "exists": true}));
    assert_eq!(json!([work["open"], other["open"], other["roots"][0]["exists"]]), json!([false, false, false]));
    let status = sandbox.json(&["status"]);
    assert!(work["project"] == status["project"] && work["bytes"].as_u64() > status["store_bytes"].as_u64());
    assert!(sandbox.ok(&["projects"]).contains("other (gone)"));
}

#[test]
fn a_project_is_forgotten_only_with_consent_whether_or_not_its_folder_is_there() {
    let sandbox = Sandbox::with(FILES);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("first").edit("a.txt", "one\n", "one\ntwo\n");
    sandbox.sh("mkdir ../other && cd ../other && rgt init && rm -r ../other");
    let stores = || sandbox.regent_home.join("projects").read_dir().unwrap().count();
    assert_eq!(sandbox.rgt(&["projects", "--forget", "."]).status.code(), Some(2));
    assert!(sandbox.fails(&["projects", "--forget", "deep", "--yes"]).contains("no project's id or folder"));
    assert_eq!(stores(), 2);

    sandbox.ok(&["projects", "--forget", "../other", "--yes"]);
    assert_eq!((stores(), sandbox.authors("a.txt")), (1, vec!["baseline".into(), "first".into()]));
    let id = listed(&sandbox, "work")["project"].as_str().unwrap()[..8].to_owned();
    assert!(sandbox.ok(&["projects", "--forget", &id, "--yes"]).contains("no longer recorded"));
    agent.prompt("second").edit("a.txt", "two\n", "two\nthree\n");
    assert!(stores() == 0 && sandbox.fails(&["log"]).contains("rgt init"));
    sandbox.ok(&["init", "--no-import"]);
    assert_eq!(sandbox.authors("a.txt"), ["baseline"; 3]);
}

#[test]
fn an_idle_project_is_let_go_and_finds_on_return_what_changed() {
    let sandbox = Sandbox::with(FILES);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("first").edit("a.txt", "one\n", "one\ntwo\n");
    agent.stop();
    assert_eq!(listed(&sandbox, "work")["open"], true);
    let daemon = sandbox.daemon();
    sandbox.ok(&["config", "set", "idle_minutes", "0.0005"]);
    released(&sandbox, "work");
    #[cfg(target_os = "linux")]
    eventually(|| {
        let pid = daemon.as_raw_nonzero();
        let held = sandbox.sh(&format!("ls -l /proc/{pid}/fd || true; cat /proc/{pid}/task/*/comm || true"));
        held.contains("regentd.lock")
            && !["inotify", "projects/", ".jsonl", "recorder", "notify-rs", "sqlx"]
                .iter()
                .any(|part| held.contains(part))
    });
    sandbox.write("a.txt", "one\ntwo\nthree\n");
    agent.prompt("second").bash("echo four >> a.txt");
    assert_eq!(sandbox.authors("a.txt"), ["baseline", "first", "outside", "second"]);
    assert_eq!(sandbox.daemon(), daemon);
}

#[test]
fn an_open_call_keeps_its_project() {
    let sandbox = Sandbox::configured(BRIEF, FILES);
    let mut agent = Agent::start(&sandbox);
    let call = agent.prompt("build").begin_bash("echo two >> a.txt");
    sandbox.sh("mkdir ../other");
    // Each release of the other project shows that this one has been idle for longer than the limit.
    for _ in 0..3 {
        sandbox.sh("cd ../other && rgt init");
        released(&sandbox, "other");
        assert_eq!(listed(&sandbox, "work")["open"], true);
    }
    agent.finish_bash(&call, 0);
    released(&sandbox, "work");
    assert_eq!(sandbox.authors("a.txt"), ["baseline", "build"]);
}

#[test]
fn a_subscription_keeps_its_project() {
    let sandbox = Sandbox::configured(BRIEF, FILES);
    let mut subscriber = sandbox.connect();
    subscriber.call("subscribe", json!({"cwd": sandbox.work}));
    sandbox.sh("mkdir ../other && cd ../other && rgt init");
    released(&sandbox, "other");
    sandbox.write("a.txt", "heard\n");
    while subscriber.receive()["params"]["result"]["paths"] != json!(["a.txt"]) {}
    drop(subscriber);
    released(&sandbox, "work");
}

#[test]
fn releases_between_events_lose_nothing() {
    let sandbox = Sandbox::configured("idle_minutes = 0.00001\n", FILES);
    std::thread::scope(|scope| {
        for name in ["x", "y"] {
            let sandbox = &sandbox;
            scope.spawn(move || {
                for n in 0..12 {
                    Agent::start(sandbox).prompt(name).write(&format!("{name}{n}.txt"), &format!("{name} {n}\n"));
                    released(sandbox, "work");
                    assert_eq!(sandbox.authors(&format!("{name}{n}.txt")), [name]);
                }
            });
        }
    });
    assert_eq!(sandbox.steps().len(), 24);
    sandbox.ok(&["fsck"]);
}

#[test]
fn status_gives_growth_refs_and_latency() {
    let sandbox = Sandbox::with(FILES);
    let before = sandbox.json(&["status"]);
    assert_eq!(json!([before["store_growth"], before["refs"], before["step_latency"]]), json!([0, 1, null]));
    let mut agent = Agent::start(&sandbox);
    agent.prompt("write").write("c.txt", "c\n");
    agent.stop();
    let after = sandbox.json(&["status"]);
    let grown = after["store_bytes"].as_u64().unwrap() - before["store_bytes"].as_u64().unwrap();
    assert_eq!(json!([after["store_growth"], after["refs"], after["step_latency"]["samples"]]), json!([grown, 3, 1]));
}
