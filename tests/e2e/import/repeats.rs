//! Nothing is added twice.

use serde_json::{Value, json};

use super::{Past, import, import_into};
use crate::rig::{Agent, Sandbox, column};

const FILES: &[(&str, &str)] = &[("a.py", "first_function()\n"), ("b.py", "second_function()\n")];

fn two_turns() -> Past {
    let mut past = Past::new("one");
    past.prompt("First").write("a.py", FILES[0].1).prompt("Second").write("b.py", FILES[1].1);
    past
}

fn record(sandbox: &Sandbox, session: &str) -> (Vec<Value>, Value) {
    (sandbox.steps(), sandbox.json(&["transcript", session]))
}

#[test]
fn the_same_a_shorter_or_a_differently_saved_copy_adds_nothing() {
    let mut past = two_turns();
    let sandbox = import(FILES, &[&past]);
    let before = record(&sandbox, "one");
    let nothing = json!([{"agent": "claude", "sessions": 0, "steps": 0, "known": 1}]);
    assert_eq!(import_into(&sandbox, &[&past])["agents"], nothing);
    past.rows.iter_mut().for_each(|row| row["saved"] = json!("otherwise"));
    assert_eq!(import_into(&sandbox, &[&past])["agents"], nothing);
    past.rows.truncate(3);
    assert_eq!(import_into(&sandbox, &[&past])["agents"], nothing);
    assert_eq!(record(&sandbox, "one"), before);
}

#[test]
fn a_longer_copy_adds_the_rest_wherever_the_first_was_cut() {
    let whole = two_turns();
    let expected = record(&import(FILES, &[&whole]), "one");
    for (rows, differs) in [(1, false), (2, false), (4, true), (5, false)] {
        let mut short = whole.clone();
        short.rows.truncate(rows);
        short.rows.iter_mut().filter(|_| differs).for_each(|row| row["saved"] = json!("otherwise"));
        let sandbox = import(FILES, &[&short]);
        import_into(&sandbox, &[&whole]);
        assert_eq!(record(&sandbox, "one"), expected, "{rows}");
        assert_eq!([sandbox.authors("a.py"), sandbox.authors("b.py")], [["First"], ["Second"]]);
    }
}

#[test]
fn a_fork_has_only_its_own_calls() {
    let mut source = two_turns();
    let mut fork = Past { session: "fork".into(), ..source.clone() };
    source.rows.truncate(3);
    fork.rows.truncate(3);
    fork.rows.iter_mut().for_each(|row| row["sessionId"] = json!("fork"));
    fork.rows.insert(0, json!({"type": "queue-operation", "timestamp": fork.time}));
    let sandbox = import(FILES, &[fork.prompt("Second").write("b.py", FILES[1].1), &source]);
    let steps = sandbox.steps();
    assert_eq!((column(&steps, "session"), &steps[1]["secondary_parent"]), (vec!["one", "fork"], &steps[0]["step"]));
    assert_eq!(sandbox.json(&["sessions"])["sessions"][0]["forked_from"], "one");
}

#[test]
fn unrelated_sessions_may_use_the_same_short_call_id() {
    let pasts = [("one", 0), ("two", 1)].map(|(session, file)| {
        let mut past = Past::new(session);
        past.prompt("Go").write(FILES[file].0, FILES[file].1);
        past.rows[1]["message"]["content"][0]["id"] = json!("call_1");
        past.rows[2]["message"]["content"][0]["tool_use_id"] = json!("call_1");
        past
    });
    assert_eq!(import(FILES, &[&pasts[0], &pasts[1]]).steps().len(), 2);
}

#[test]
fn a_session_that_was_recorded_live_adds_nothing() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("Live").write("a.py", FILES[0].1);
    agent.say("Done").stop();
    for has_ended in [false, true] {
        if has_ended {
            agent.fire("SessionEnd", json!({}));
        }
        let before = (record(&sandbox, &agent.session), sandbox.blame("a.py"));
        let imported = sandbox.json(&["import", agent.transcript.to_str().unwrap()]);
        assert_eq!((&imported["agents"][0]["known"], &imported["lines"]), (&json!(1), &json!(0)));
        assert_eq!((record(&sandbox, &agent.session), sandbox.blame("a.py")), before);
    }
}

#[test]
fn an_erased_session_stays_erased() {
    let mut past = two_turns();
    let sandbox = import(FILES, &[&past]);
    sandbox.ok(&["erase", "--session", "one", "--yes"]);
    import_into(&sandbox, &[past.call("Bash", json!({"command": "ls"}), "", false)]);
    assert_eq!([sandbox.authors("a.py"), sandbox.authors("b.py")], [["[erased]"], ["[erased]"]]);
    assert!(!sandbox.ok(&["transcript", "one"]).contains("First"));
}

#[test]
fn imported_steps_cannot_be_taken_back_and_their_lines_outlive_a_revert() {
    let sandbox = Sandbox::with(FILES);
    let mut agent = Agent::start(&sandbox);
    agent.session = "one".into();
    let live = Agent::start(&sandbox).prompt("Live").bash("echo 'live_function()' >> a.py").id;
    import_into(&sandbox, &[&two_turns()]);
    for command in [&["rewind", "one"][..], &["revert", "--session", "one"], &["restore", "a.py", "--at", "one"]] {
        assert!(sandbox.fails(command).contains("has no snapshot"), "{command:?}");
    }
    sandbox.ok(&["revert", &live]);
    assert_eq!(sandbox.authors("a.py"), ["First"]);

    agent.prompt("Resumed").write("c.py", "third_function()\n");
    let result = sandbox.json(&["revert", "--session", "one"]);
    assert_eq!(column(result["left"].as_array().unwrap(), "because"), ["imported"; 2]);
    assert_eq!(result["files"], json!(["c.py"]));
}
