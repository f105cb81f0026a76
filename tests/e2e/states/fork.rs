//! `rgt fork` and `rgt resume`: the worktree, and the new session's branch.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::step_of;
use crate::restore::picture;
use crate::rig::{Agent, Sandbox, column};

fn path(fork: &Value, field: &str) -> PathBuf {
    fork[field].as_str().unwrap().into()
}

fn authors(sandbox: &Sandbox, file: &Path) -> Vec<String> {
    sandbox.authors(file.to_str().unwrap())
}

#[test]
fn a_fork_has_the_steps_files_and_origins_and_its_hooks_continue_the_branch() {
    let sandbox = Sandbox::with(&[("a", "old\n")]);
    let mut agent = Agent::start(&sandbox);
    sandbox.write("mine", "a person's\n");
    let call = agent.prompt("First").edit("a", "old\n", "old\nnew\n");
    let (step, then) = (step_of(&sandbox, "a"), picture(&sandbox.work));
    agent.prompt("Second").bash("rm a mine; echo b >b; git add -A; git commit -qm later");
    let git = || sandbox.sh("git rev-parse HEAD; git for-each-ref; cat .git/HEAD; cksum .git/index");
    let (before, steps) = ((git(), picture(&sandbox.work), sandbox.read(&agent.transcript)), sandbox.steps().len());

    let fork = sandbox.json(&["fork", &call.id]);
    let (folder, session) = (path(&fork, "worktree"), fork["session"].as_str().unwrap());
    assert_eq!((git(), picture(&sandbox.work), sandbox.read(&agent.transcript)), before);
    assert_eq!((picture(&folder), sandbox.steps().len()), (then, steps));
    assert_eq!(sandbox.sh(&format!("git -C {} status --short", folder.display())), " M a\n?? mine\n");
    assert_eq!(authors(&sandbox, &folder.join("a")), ["baseline", "First"]);
    assert_eq!(authors(&sandbox, &folder.join("mine")), ["outside"]);
    assert_eq!(fork["command"], format!("cd {} && claude --resume {session}", folder.display()));

    (agent.session, agent.cwd, agent.transcript) = (session.into(), folder.clone(), path(&fork, "transcript"));
    agent.fire("SessionStart", json!({"source": "resume"}));
    agent.prompt("Instead").write("c", "c\n");
    agent.stop();
    sandbox.ok(&["import", agent.transcript.to_str().unwrap()]);
    assert_eq!(
        column(sandbox.json(&["log", "--session", session])["steps"].as_array().unwrap(), "secondary_parent"),
        [step]
    );
    let said = sandbox.json(&["transcript", session])["messages"].take();
    assert_eq!(column(said.as_array().unwrap().iter().filter(|it| it["role"] == "user"), "text"), ["First", "Instead"]);
    assert!(!sandbox.work.join("c").exists());
    sandbox.ok(&["fsck"]);
}

#[test]
fn it_works_without_git_and_in_the_place_of_a_deleted_fork() {
    for setup in ["true", "git init -q", "git init -q; git commit -q --allow-empty -m start"] {
        let sandbox = Sandbox::bare();
        sandbox.sh(setup);
        sandbox.ok(&["init", "--agent", "claude"]);
        let mut agent = Agent::start(&sandbox);
        let calls = ["One", "Two"].map(|prompt| (prompt, agent.prompt(prompt).write("a", &format!("{prompt}\n")).id));
        for (prompt, call) in calls {
            sandbox.ok(&["fork", &call, "--into", "../fork"]);
            assert_eq!(authors(&sandbox, &sandbox.root.join("fork/a")), [prompt], "{setup}");
            sandbox.sh("rm -rf ../fork");
        }
    }
}

#[test]
fn a_step_with_no_transcript_still_gives_its_files() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let call = json!({"tool_name": "Bash", "tool_use_id": "toolu_a", "tool_input": {"command": "echo a > a"}});
    agent.fire("PreToolUse", call.clone());
    sandbox.write("a", "a\n");
    agent.fire("PostToolUse", call);
    let output = sandbox.rgt(&["fork", "@", "--into", "../fork"]);
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("only the files"));
    assert_eq!(sandbox.read("../fork/a"), "a\n");
    assert!(sandbox.fails(&["resume", &agent.session]).contains("conversation"));
}

#[test]
fn a_fork_that_fails_leaves_nothing() {
    let sandbox = Sandbox::with(&[("a", "a\n")]);
    Agent::start(&sandbox).prompt("One").write("b", "b\n");
    assert!(sandbox.fails(&["fork", "@", "--into", "../home"]).contains("not an empty folder"));
    assert!(sandbox.fails(&["fork", "@", "--into", "inside"]).contains("part of this workspace"));
    sandbox.sh("rm -r ~/.claude/projects; touch ~/.claude/projects");
    assert!(sandbox.fails(&["fork", "@", "--into", "../fork"]).contains("cannot write the conversation"));
    assert!(!sandbox.root.join("fork").exists() && sandbox.sh("git worktree list").lines().count() == 1);
}

#[test]
fn a_deleted_transcript_is_resumed_whole_and_an_imported_step_has_no_files() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let call = agent.prompt("One").write("a", "a\n");
    agent.stop();
    let other = Sandbox::with(&[]);
    let rows = sandbox.read(&agent.transcript).replace(sandbox.work.to_str().unwrap(), other.work.to_str().unwrap());
    sandbox.ok(&["status"]);
    std::fs::remove_file(&agent.transcript).unwrap();
    let resumed = sandbox.json(&["resume", &agent.session]);
    assert!(
        sandbox.read(path(&resumed, "transcript")).contains("Done.") && path(&resumed, "worktree").join("a").exists()
    );
    let in_place = sandbox.json(&["resume", &agent.session, "--here"]);
    assert!(in_place["worktree"].is_null() && path(&in_place, "cwd") == sandbox.work);

    other.write("../past.jsonl", rows);
    other.ok(&["import", "../past.jsonl"]);
    for arguments in [&["diff", &call.id][..], &["diff", &agent.session], &["fork", &call.id]] {
        assert!(other.fails(arguments).contains("no snapshot"), "{arguments:?}");
    }
    assert!(other.read(path(&other.json(&["resume", &agent.session]), "transcript")).contains("Done."));
}
