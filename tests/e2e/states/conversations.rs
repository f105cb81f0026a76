//! Forks from recordings of the real agents. `tests/agents/check` has those agents resume from such files.

use serde_json::Value;

use super::step_of;
use crate::rig::{Recording, Sandbox};

/// Plays a recording, forks after the step that wrote `file`, and checks the file that the agent would resume from.
fn check(agent: &str, scenario: &str, file: &str, held: &[&str], left_out: &[&str]) {
    let recording = Recording::named(agent, scenario);
    let sandbox = Sandbox::with(&recording.first_files());
    recording.play(&sandbox);
    let fork = sandbox.json(&["fork", &step_of(&sandbox, file)]);
    let (copy, session) = (sandbox.read(fork["transcript"].as_str().unwrap()), fork["session"].as_str().unwrap());
    let old = [&*format!("{}/", sandbox.work.display()), fork["source"]["session"].as_str().unwrap(), "history_base"];
    held.iter().chain([&session]).for_each(|text| assert!(copy.contains(text), "{agent} {scenario} lacks {text}"));
    // A session's id is also in the paths of files that it left.
    let copy = copy.replace(&format!("/{}", old[1]), "");
    left_out.iter().chain(&old).for_each(|text| assert!(!copy.contains(text), "{agent} {scenario} has {text}"));

    let steps = sandbox.steps().len();
    sandbox.sh(&format!("cd {}; rgt import {}", fork["worktree"], fork["transcript"]));
    assert_eq!(sandbox.steps().len(), steps, "{agent} {scenario}");

    let said = sandbox.json(&["transcript", session])["messages"].take();
    let calls = |role: &str| {
        let rows = said.as_array().unwrap().iter().filter(|message| message["role"] == role);
        std::collections::BTreeSet::from_iter(rows.map(|message| message["tool_call_id"].as_str().unwrap()))
    };
    assert!(!calls("call").is_empty() && calls("call").is_subset(&calls("result")), "{agent} {scenario}: {said:#}");
    assert!(copy.lines().all(|row| serde_json::from_str::<Value>(row).is_ok()));
}

fn check_all(agent: &str) {
    check(agent, "compact", "b.txt", &["Create a.txt.", "Create b.txt."], &["Scripted summary", "c.txt"]);
    check(agent, "compact", "c.txt", &["Scripted summary", "Create c.txt."], &[]);
    check(agent, "resume-fork", "a.txt", &["Create a.txt."], &["Done.", "b.txt"]);
    check(agent, "resume-fork", "c.txt", &["Create a.txt.", "Create b.txt.", "Create c.txt."], &[]);
    check(agent, "parallel-calls", "a.txt", &["Create four files"], &["echo c", "echo d"]);
    check(agent, "subagent", "greet.py", &["Handing this over."], &["uses an f-string", "The change was delegated."]);
}

#[test]
fn claude() {
    check_all("claude");
    check("claude", "parallel-calls", "c.txt", &["echo c", "b.txt"], &["echo d"]);
}

#[test]
fn codex() {
    check_all("codex");
    check("codex", "parallel-calls", "d.txt", &["forked before this call ended"], &["cat notes.txt"]);
}

#[test]
fn gemini() {
    check_all("gemini");
    check("gemini", "parallel-calls", "d.txt", &["forked before this call ended"], &["read_file"]);
}

#[test]
fn gemini_calls_every_resume_a_possible_fork_and_keeps_the_known_source() {
    let recording = Recording::named("gemini", "compact");
    let sandbox = Sandbox::with(&recording.first_files());
    recording.play(&sandbox);
    let fork = sandbox.json(&["fork", &step_of(&sandbox, "a.txt")]);
    let start = serde_json::json!({
        "hook_event_name": "SessionStart", "source": "resume", "session_id": fork["session"], "cwd": fork["cwd"],
    });
    sandbox.fire(&serde_json::json!({"command": "rgt-send gemini"}), start.to_string().as_bytes());
    let sessions = sandbox.json(&["sessions"])["sessions"].take();
    let new = sessions.as_array().unwrap().iter().find(|row| row["session"] == fork["session"]).unwrap();
    assert_eq!((&new["status"], &new["forked_from"]), (&Value::from("active"), &fork["source"]["session"]));
}

#[test]
fn opencode() {
    check_all("opencode");
    check("opencode", "parallel-calls", "d.txt", &["forked before this call ended"], &["first note"]);
}
