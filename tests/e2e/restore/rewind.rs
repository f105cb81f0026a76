//! `rewind` and `undo`: the session's ref, other people's work, and changes that are in doubt.

use serde_json::json;

use super::{head, left, numbered, picture, refused};
use crate::rig::{Agent, Call, Sandbox, column};

/// Three prompts, each of which adds its name to one file.
fn three_prompts(sandbox: &Sandbox) -> (Agent<'_>, [Call; 3]) {
    let mut agent = Agent::start(sandbox);
    let calls =
        ["one", "two", "three"].map(|name| agent.prompt(name).edit("a.txt", "end\n", &format!("{name}\nend\n")));
    (agent, calls)
}

#[test]
fn the_ref_moves_and_each_undo_takes_back_the_operation_before() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (agent, [one, two, three]) = three_prompts(&sandbox);
    let state = || (sandbox.authors("a.txt").join(" "), head(&sandbox, &agent.session));
    assert!(sandbox.fails(&["undo"]).contains("nothing to undo"));
    sandbox.ok(&["rewind", &two.id]);
    assert_eq!(state(), ("one two baseline".into(), Some(two.id.clone())));
    assert_eq!(sandbox.json(&["rewind", &two.id])["status"], "unchanged");
    sandbox.ok(&["rewind", &one.id, "--before"]);
    assert_eq!(state(), ("baseline".into(), None));
    sandbox.ok(&["daemon", "stop"]);
    sandbox.ok(&["undo"]);
    assert_eq!(state(), ("one two baseline".into(), Some(two.id)));
    sandbox.ok(&["undo"]);
    assert_eq!(state(), ("one two three baseline".into(), Some(three.id)));
    assert!(sandbox.fails(&["undo"]).contains("nothing to undo"));
    sandbox.ok(&["fsck"]);
}

#[test]
fn the_session_goes_on_from_there_and_can_return_to_an_abandoned_step() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (mut agent, [one, two, _]) = three_prompts(&sandbox);
    let rewind = sandbox.json(&["rewind", &one.id])["step"].take();
    let four = agent.prompt("four").edit("a.txt", "end\n", "four\nend\n");
    assert_eq!(sandbox.json(&["show", &four.id])["parent"], sandbox.json(&["show", &one.id])["step"]);
    assert_eq!(sandbox.json(&["show", &two.id])["taken_back_by"], rewind);
    assert_eq!(sandbox.ok(&["log"]).matches("taken back").count(), 2);

    sandbox.ok(&["rewind", &two.id]);
    assert_eq!(sandbox.authors("a.txt"), ["one", "two", "baseline"]);
    let taken = Vec::from_iter(sandbox.steps().iter().map(|step| step["taken_back_by"].is_string()));
    assert_eq!(taken, [false, false, true, true, true, false]);
    sandbox.ok(&["rewind", &one.id, "--before"]);
    assert_eq!(sandbox.read("a.txt"), "end\n");
}

#[test]
fn a_revert_among_the_rewound_steps_is_nobody_elses_work() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (_, [one, two, _]) = three_prompts(&sandbox);
    sandbox.ok(&["revert", &two.id]);
    sandbox.ok(&["rewind", &one.id, "--before"]);
    assert_eq!(sandbox.read("a.txt"), "end\n");
}

#[test]
fn ref_only_leaves_the_files() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (agent, [one, _, three]) = three_prompts(&sandbox);
    let before = picture(&sandbox.work);
    sandbox.ok(&["rewind", &one.id, "--ref-only"]);
    assert_eq!((picture(&sandbox.work), head(&sandbox, &agent.session)), (before, Some(one.id)));
    sandbox.ok(&["reindex"]);
    sandbox.ok(&["undo"]);
    assert_eq!(head(&sandbox, &agent.session), Some(three.id));
}

#[test]
fn other_peoples_work_stops_it_unless_it_is_merged_or_overwritten() {
    let sandbox = Sandbox::with(&[("a.txt", &numbered(9)), ("b.txt", "b\n"), ("c.txt", "c\n")]);
    let (mut agent, mut other) = (Agent::start(&sandbox), Agent::start(&sandbox));
    let first = agent.prompt("Mine").edit("a.txt", "line 1.", "mine");
    agent.write("b.txt", "mine\n");
    other.prompt("Theirs").edit("a.txt", "line 5.", "theirs");
    other.write("c.txt", "theirs\n");
    sandbox.sh("echo typed >> a.txt");
    let (rewind, before) = (["rewind", "--before", &first.id], picture(&sandbox.work));

    let (result, error) = refused(&sandbox, &rewind);
    assert!(error.contains("a.txt") && error.contains("--merge"), "{error}");
    assert_eq!(column(result["obstacles"].as_array().unwrap(), "path"), ["a.txt"]);
    assert_eq!(column(result["obstacles"][0]["by"].as_array().unwrap(), "origin"), ["agent", "outside"]);
    sandbox.ok(&[&rewind[..], &["--merge"]].concat());
    assert_eq!(sandbox.sh("cat *.txt"), numbered(9).replace("line 5.", "theirs") + "typed\nb\ntheirs\n");
    sandbox.ok(&["undo"]);
    sandbox.ok(&[&rewind[..], &["--force"]].concat());
    assert_eq!(sandbox.sh("cat *.txt"), numbered(9) + "b\ntheirs\n");
    sandbox.ok(&["undo"]);
    assert_eq!(picture(&sandbox.work), before);
}

#[test]
fn undo_does_not_destroy_what_was_typed_since() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (_, [one, ..]) = three_prompts(&sandbox);
    sandbox.ok(&["rewind", &one.id]);
    sandbox.sh("echo typed >> a.txt");
    refused(&sandbox, &["undo"]);
    sandbox.ok(&["undo", "--merge"]);
    assert_eq!(sandbox.authors("a.txt"), ["one", "two", "three", "baseline", "outside"]);
}

#[test]
fn a_subagents_changes_go_with_its_session() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (mut agent, [_, two, _]) = three_prompts(&sandbox);
    let call = json!({
        "agent_id": "helper", "tool_name": "Write", "tool_use_id": "toolu_helper",
        "tool_input": {"file_path": sandbox.work.join("sub/b.txt"), "content": "b\n"},
    });
    agent.fire("PreToolUse", call.clone());
    sandbox.write("sub/b.txt", "b\n");
    agent.fire("PostToolUse", call);
    assert_eq!(sandbox.json(&["rewind", &two.id])["files"], json!(["a.txt", "sub/b.txt"]));
    assert!(!sandbox.work.join("sub").exists());
}

#[test]
fn a_call_that_ran_a_subagent_stands_for_its_work() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (mut agent, _) = three_prompts(&sandbox);
    let launch = agent.begin("Agent", json!({"prompt": "Write b and c", "subagent_type": "worker"}));
    agent.fire("SubagentStart", json!({"agent_id": "helper", "agent_type": "worker"}));
    for name in ["b.txt", "c.txt"] {
        let call = json!({
            "agent_id": "helper", "tool_name": "Write", "tool_use_id": format!("toolu_{name}"),
            "tool_input": {"file_path": sandbox.work.join(name), "content": name},
        });
        agent.fire("PreToolUse", call.clone());
        sandbox.write(name, name);
        agent.fire("PostToolUse", call);
    }
    agent.fire("SubagentStop", json!({"agent_id": "helper", "agent_type": "worker"}));
    agent.end(&launch, json!({"tool_response": {"agentId": "helper"}}));
    assert_eq!(sandbox.json(&["diff", &launch.id])["files"], json!(["b.txt", "c.txt"]));
    for command in [&["revert", &launch.id][..], &["rewind", "--before", &launch.id]] {
        assert_eq!(sandbox.json(command)["files"], json!(["b.txt", "c.txt"]));
        sandbox.ok(&["undo"]);
    }
}

#[test]
fn work_that_the_session_wiped_out_along_with_its_own_is_not_passed_over() {
    let sandbox = Sandbox::with(&[("a.txt", "one\ntwo\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Try").edit("a.txt", "one", "first");
    sandbox.sh("echo mine >> a.txt");
    agent.write("a.txt", "one\ntwo\n");
    assert!(refused(&sandbox, &["rewind", "--before", &first.id]).1.contains("changed a.txt"));
    sandbox.ok(&["revert", "--turn", "@"]);
    assert_eq!(sandbox.read("a.txt"), "one\ntwo\nmine\n");
}

#[test]
fn uncertain_changes_are_listed_and_taken_only_when_asked() {
    let sandbox = Sandbox::with(&[("a.txt", "old\n"), ("out.txt", "old\n"), ("slow.sh", "echo made > out.txt\n")]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("Build").edit("a.txt", "old", "new");
    let slow = agent.begin_bash("sh slow.sh");
    agent.finish_bash(&slow, 60_000);
    assert_eq!(sandbox.authors("out.txt"), ["uncertain"]);

    let output = sandbox.rgt(&["rewind", "--before", &first.id]);
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("out.txt"), "{output:?}");
    assert_eq!(sandbox.sh("cat a.txt out.txt; rgt undo >&2"), "old\nmade\n");
    let result = sandbox.json(&["revert", "--turn", &first.id, "--uncertain", "take"]);
    assert_eq!(result["uncertain"][0]["files"], json!(["out.txt"]));
    assert_eq!(sandbox.sh("cat a.txt out.txt"), "old\nold\n");
}

#[test]
fn with_no_step_and_no_terminal_the_prompts_are_listed() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n")]);
    let (_, [one, two, _]) = three_prompts(&sandbox);
    sandbox.ok(&["rewind", &two.id]);
    let output = sandbox.rgt(&["rewind", "--json"]);
    let offers: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(column(offers["prompts"].as_array().unwrap(), "tool_call_id"), [two.id, one.id]);
    assert_eq!((output.status.code(), sandbox.read("a.txt")), (Some(2), "one\ntwo\nend\n".into()));
}

#[test]
fn abandoned_steps_outlive_gc_and_reindex_while_undo_needs_them() {
    let sandbox = Sandbox::configured("gc_session_days = 1e-12\ngc_outside_days = 1e-12", &[("a.txt", "end\n")]);
    let (mut agent, [one, ..]) = three_prompts(&sandbox);
    agent.fire("SessionEnd", json!({"reason": "exit"}));
    sandbox.ok(&["rewind", "--before", &one.id]);
    let steps = sandbox.steps();
    sandbox.write("waste.txt", "expires\n");
    assert_eq!(sandbox.json(&["gc"])["spared"][0]["because"], "undo");
    sandbox.sh("rgt fsck && rgt reindex");
    assert_eq!(sandbox.steps(), steps);
    sandbox.ok(&["undo"]);
    assert_eq!(sandbox.authors("a.txt"), ["one", "two", "three", "baseline"]);
    sandbox.sh("echo end > a.txt && rgt gc && rgt fsck");
    assert_eq!(sandbox.steps().len(), 0);
}

#[test]
fn work_in_another_worktree_is_named_and_can_be_reverted_once_it_is_merged() {
    let sandbox = Sandbox::with(&[("a.txt", "end\n"), ("b.txt", "old\n")]);
    sandbox.sh("git worktree add -q ../linked");
    let (mut agent, [one, ..]) = three_prompts(&sandbox);
    agent.cwd = sandbox.root.join("linked");
    let there = agent.prompt("There").edit("b.txt", "old", "new");
    assert!(sandbox.fails(&["rewind", &there.id]).contains("another worktree"));
    assert_eq!(left(&sandbox.json(&["rewind", &one.id])), ["b.txt elsewhere"]);
    assert!(sandbox.sh("cd ../linked; ! rgt undo 2>&1; cat b.txt").ends_with("\nnew\n"));

    sandbox.sh("git -C ../linked commit -qam there; git merge -q linked");
    sandbox.ok(&["revert", &there.id]);
    assert_eq!(sandbox.sh("cat b.txt ../linked/b.txt"), "old\nnew\n");
}
