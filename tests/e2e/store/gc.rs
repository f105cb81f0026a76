//! `rgt gc` and `rgt pin`.

use serde_json::{Value, json};

use super::{AT_ONCE, answers, assert_sound, configure, files_under, folder, holds, noise, quit};
use crate::rig::{Agent, Sandbox, eventually};

fn sessions(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["sessions"])["sessions"].as_array().unwrap().clone()
}

/// A session that writes one file and ends.
fn writer(sandbox: &Sandbox, prompt: &str, file: &str, content: &str) -> String {
    let mut agent = Agent::start(sandbox);
    agent.prompt(prompt).write(file, content);
    quit(agent)
}

#[test]
fn nothing_expires_without_a_policy_or_before_its_time() {
    let sandbox = Sandbox::with(&[]);
    writer(&sandbox, "first", "a.py", "one = 1\n");
    writer(&sandbox, "second", "a.py", "two = 2\n");
    let before = answers(&sandbox, &["a.py"]);
    assert!(sandbox.ok(&["gc"]).starts_with("Nothing expires"));
    configure(&sandbox, "gc_session_days = 1\ngc_failed_days = 1\ngc_outside_days = 1");
    assert_eq!(sandbox.json(&["gc"])["expired"], json!([]));
    configure(&sandbox, &format!("gc_session_days = {AT_ONCE}"));
    assert_eq!(sandbox.json(&["gc", "--dry-run"])["expired"].as_array().unwrap().len(), 1);
    configure(&sandbox, "gc_session_days = -1");
    assert!(sandbox.fails(&["gc"]).contains("gc_session_days"));
    assert_eq!(answers(&sandbox, &["a.py"]), before);
}

#[test]
fn forgetting_nineteen_of_twenty_sessions_returns_their_space() {
    let sandbox = Sandbox::with(&[("base.txt", &noise(2000))]);
    let on_disk = || {
        files_under(&folder(&sandbox).join("objects")).iter().map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };
    let baseline = on_disk();
    let all: Vec<String> = (0..20).map(|n| writer(&sandbox, &format!("task {n}."), "out.txt", &noise(200))).collect();
    let (blame, before) = (sandbox.blame("out.txt"), on_disk());
    configure(&sandbox, &format!("gc_session_days = {AT_ONCE}"));

    let collected = sandbox.json(&["gc"]);
    let expired: Vec<&str> =
        collected["expired"].as_array().unwrap().iter().map(|one| one["session"].as_str().unwrap()).collect();
    assert_eq!(expired, all[..19]);
    assert_eq!(
        collected["spared"],
        json!([{"session": all[19], "because": "worktree", "path": "out.txt", "branch": null}])
    );
    // The last session, and the version that it replaced.
    assert!(on_disk() - baseline < (before - baseline) / 10, "{baseline}, {before}, {}", on_disk());
    assert_eq!((sandbox.blame("out.txt"), sessions(&sandbox).len(), sandbox.steps().len()), (blame, 1, 1));
    assert!(!holds(&sandbox, "task 18.") && !holds(&sandbox, "task 3.") && holds(&sandbox, "task 19."));
    let replaced =
        sandbox.json(&["why", "out.txt:1"])["diff"].as_str().unwrap().lines().filter(|line| line.len() == 100).count();
    assert_eq!(replaced, 400);
    assert_sound(&sandbox, &["out.txt", "base.txt"]);
    assert_eq!(sandbox.json(&["gc"])["expired"], json!([]));
}

#[test]
fn sessions_in_use_stay_and_their_lines_come_back_with_their_branches() {
    let sandbox = Sandbox::with(&[("a.py", "start = 0\n")]);
    sandbox.sh("git checkout -qb feature");
    let branch = writer(&sandbox, "for the branch", "b.py", "def on_the_branch(argument):\n    return argument * 2\n");
    sandbox.sh("git add -A && git commit -qm feature && git checkout -q main");
    let stash = writer(&sandbox, "for the stash", "s.py", "def in_the_stash(argument):\n    return argument * 3\n");
    sandbox.sh("git stash -qu");
    let part =
        writer(&sandbox, "partly", "p.py", "def partly_committed(argument):\n    return argument * 4\nunwanted = 1\n");
    // What is committed is a version that regent never saw.
    sandbox.sh(r#"blob=$(head -2 p.py | git hash-object -w --stdin); rm p.py
        git branch part $(git commit-tree -m part $(printf "100644 blob $blob\tp.py\n" | git mktree))"#);
    let pinned = writer(&sandbox, "worth keeping", "t.txt", "first attempt\n");
    let dropped = writer(&sandbox, "of no use", "t.txt", "second try\n");
    let mut active = Agent::start(&sandbox);
    active.prompt("still here").bash("rm t.txt");
    assert_eq!(sandbox.json(&["pin", &pinned[..8]])["pinned"], json!([pinned]));
    configure(&sandbox, &format!("gc_session_days = {AT_ONCE}\ngc_outside_days = {AT_ONCE}"));

    let collected = sandbox.json(&["gc"]);
    assert_eq!((&collected["expired"][0]["session"], &collected["expired"][1]), (&json!(dropped), &Value::Null));
    let why = |session: &str| {
        let spared = collected["spared"].as_array().unwrap().iter().find(|one| one["session"] == session).unwrap();
        json!([spared["because"], spared["branch"]])
    };
    let expected =
        json!([["branch", "feature"], ["branch", "stash@{0}"], ["branch", "part"], ["pinned", null], ["active", null]]);
    assert_eq!(json!([&branch, &stash, &part, &pinned, &active.session].map(|session| why(session))), expected);
    assert_sound(&sandbox, &["a.py"]);

    for (git, file, prompt) in [
        ("checkout -q part", "p.py", "partly"),
        ("checkout -q feature", "b.py", "for the branch"),
        ("stash pop -q", "s.py", "for the stash"),
    ] {
        sandbox.sh(&format!("git {git}"));
        assert_eq!(sandbox.authors(file), [prompt; 2]);
    }
    assert_eq!(sandbox.json(&["pin"])["pinned"], json!([pinned]));
    assert_eq!(sandbox.json(&["pin", "--remove", &pinned])["pinned"], json!([]));
    assert_eq!(sandbox.json(&["gc"])["expired"][0]["session"], pinned);
    assert!(sandbox.fails(&["pin", &pinned]).contains("no session is called"));
    assert_sound(&sandbox, &["b.py"]);
}

#[test]
fn a_failed_session_has_its_own_term_and_leaves_its_error() {
    let sandbox = Sandbox::with(&[]);
    let mut failed = Agent::start(&sandbox);
    failed.prompt("a doomed task").bash("echo working");
    failed.fire("StopFailure", json!({"error": "rate_limit"}));
    let mut ordinary = Agent::start(&sandbox);
    ordinary.prompt("a question").bash("echo answering");
    quit(ordinary);
    configure(&sandbox, &format!("gc_session_days = 30\ngc_failed_days = {AT_ONCE}"));

    assert_eq!(sandbox.json(&["gc"])["expired"][0]["session"], failed.session);
    let left: Vec<Value> =
        sessions(&sandbox).iter().map(|one| json!([one["status"], one["steps"], one["error"]])).collect();
    assert_eq!(left, [json!(["completed", 1, null]), json!(["terminated", 0, "rate_limit"])]);
    assert!(!holds(&sandbox, "doomed"));
    assert_eq!(sandbox.json(&["gc"])["expired"], json!([]));
    assert_sound(&sandbox, &[]);

    failed.prompt("try again").write("a.py", "done = True\n");
    assert_eq!(sandbox.authors("a.py"), ["try again"]);
    assert_sound(&sandbox, &["a.py"]);
}

#[test]
fn old_outside_changes_lose_their_snapshots_and_keep_their_lines() {
    let sandbox = Sandbox::with(&[]);
    writer(&sandbox, "by the agent", "a.py", "agent = 1\n");
    for draft in ["Wombat", "Numbat", "final"] {
        sandbox.write("a.py", format!("agent = 1\nperson = '{draft}'\n"));
        assert_eq!(sandbox.authors("a.py"), ["by the agent", "outside"]);
    }
    let blame = sandbox.blame("a.py");
    configure(&sandbox, &format!("gc_outside_days = {AT_ONCE}"));
    assert_eq!(sandbox.json(&["gc"])["outside_steps"], 3);
    assert!(!holds(&sandbox, "Wombat") && !holds(&sandbox, "Numbat"));
    assert_eq!((sandbox.blame("a.py"), sandbox.steps().len()), (blame, 1));
    assert_eq!(sandbox.json(&["why", "a.py:2"])["origin"], "outside");
    assert_sound(&sandbox, &["a.py"]);
}

#[test]
fn the_daemon_collects_by_itself_only_if_asked() {
    let sandbox = Sandbox::with(&[]);
    writer(&sandbox, "first", "a.py", "one = 1\n");
    let last = writer(&sandbox, "second", "a.py", "two = 2\n");
    for (daily, left) in [(false, 2), (true, 1)] {
        sandbox.ok(&["daemon", "stop"]);
        configure(&sandbox, &format!("gc_session_days = {AT_ONCE}\ngc_daily = {daily}"));
        sandbox.ok(&["daemon", "start"]);
        eventually(|| folder(&sandbox).join("collected").exists() == daily);
        assert_eq!((sessions(&sandbox).len(), &sessions(&sandbox)[0]["session"]), (left, &json!(last)));
    }
}

#[test]
fn nothing_is_removed_when_what_is_needed_cannot_be_told() {
    let sandbox = Sandbox::with(&[]);
    writer(&sandbox, "Qz7 first", "a.py", "one = 1\n");
    writer(&sandbox, "second", "a.py", "two = 2\n");
    configure(&sandbox, &format!("gc_session_days = {AT_ONCE}"));
    sandbox.write(".git/refs/heads/lost", format!("{}\n", "1".repeat(40)));
    assert!(sandbox.fails(&["gc"]).contains("git cannot list the branches"));
    sandbox.sh("rm .git/refs/heads/lost");

    sandbox.ok(&["daemon", "stop"]);
    let pack = folder(&sandbox).join("objects/000000.pack");
    let mut bytes = std::fs::read(&pack).unwrap();
    let at = bytes.windows(9).position(|window| window == b"Qz7 first").unwrap();
    bytes[at] ^= 1;
    std::fs::write(&pack, &bytes).unwrap();
    assert!(sandbox.fails(&["gc"]).contains("rgt fsck"));
    assert!(std::fs::read(&pack).unwrap().starts_with(&bytes));
}
