//! `rgt search` and `rgt find` on imported sessions.

use serde_json::json;

use super::{Past, import, import_into};
use crate::rig::{Sandbox, column};
use crate::search::{found, hits};

#[test]
fn what_was_said_run_and_written_is_found_once() {
    let mut past = Past::new("s1");
    past.prompt("add the dugong").call("Bash", json!({"command": "make dugong"}), "no rule for dugong", true);
    past.call("Bash", json!({"command": "ls"}), "dugong.py", false);
    past.write("a.py", "def swim(depth):\n    return depth * 2\n");
    past.prompt("deeper").edit(
        "a.py",
        "    return depth * 2\n",
        "    dugong.dive(depth, fast=True)\n    return depth * 2\n",
    );
    let sandbox = import(&[], &[&past]);
    let expected = [
        "prompt: add the dugong",
        "code: dugong.dive(depth, fast=True)",
        "command: make dugong",
        "error: no rule for dugong",
    ];
    assert_eq!(found(&sandbox, &["dugong"]), expected);
    assert_eq!(hits(&sandbox, &["search", "rule"])[0]["step"], sandbox.steps()[0]["step"]);
    assert_eq!(found(&sandbox, &["dugong", "--model", "model-1", "--until", "4 hours ago"]), expected);

    // The second call only repeats this line.
    assert_eq!(column(&hits(&sandbox, &["find", "return depth*2"]), "prompt"), ["add the dugong"]);
    assert_eq!(column(&hits(&sandbox, &["find", "dugong.dive(\n  depth,\n  fast = True,\n)"]), "prompt"), ["deeper"]);
    import_into(&sandbox, &[past.prompt("one more dugong")]);
    assert_eq!(found(&sandbox, &["dugong"]).len(), 5);
}

#[test]
fn a_line_that_only_the_result_states_whole_is_found() {
    let mut past = Past::new("s1");
    let input = json!({"file_path": past.cwd.join("a.py"), "old_string": "30", "new_string": "45"});
    past.prompt("wait longer").call("Edit", input, "done", false);
    past.rows.last_mut().unwrap()["toolUseResult"] = json!({
        "filePath": past.cwd.join("a.py"), "oldString": "30", "newString": "45",
        "originalFile": "import os\nclient = connect(host, timeout=30)\n",
        "structuredPatch": [{"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2,
            "lines": [" import os", "-client = connect(host, timeout=30)", "+client = connect(host, timeout=45)"]}],
    });
    let sandbox = import(&[], &[&past]);
    assert_eq!(
        column(&hits(&sandbox, &["find", "connect(host, timeout=45)"]), "text"),
        ["client = connect(host, timeout=45)"]
    );
}

#[test]
fn lines_are_found_by_their_marks_where_the_record_has_no_text() {
    let mut past = Past::new("s1");
    past.prompt("write it").write("a.py", "def swim(depth):\n    return depth * factor\n");
    let sandbox = import(&[], &[&past]);
    sandbox.ok(&["erase", "--session", "s1", "--yes"]);
    let found = hits(&sandbox, &["find", "def swim( depth ):\n\treturn depth*factor"]);
    assert_eq!((column(&found, "session"), &found[0]["score"]), (vec!["s1"], &json!(1.0)));
    assert_eq!(hits(&sandbox, &["search", "swim"]).len(), 0);
}

#[test]
fn a_common_word_is_found_in_every_text_that_has_it() {
    let mut past = Past::new("s1");
    for n in 0..3100 {
        past.prompt(&format!("common {n}"));
    }
    let sandbox = import(&[], &[&past]);
    let all = std::collections::HashSet::<String>::from_iter(found(&sandbox, &["common", "-n", "0"]));
    assert_eq!(all.len(), 3100);
    assert_eq!(found(&sandbox, &["common 7"]), ["prompt: common 7"]);
}

#[test]
fn an_old_prompt_ranks_above_any_number_of_newer_replies() {
    let mut past = Past::new("s1");
    past.prompt("mind the potoroo").prompt("and then");
    for n in 0..1600 {
        past.row("assistant", json!([{"type": "text", "text": format!("potoroo {n}")}]), json!({}));
    }
    let sandbox = import(&[], &[&past]);
    let all = found(&sandbox, &["potoroo", "-n", "0"]);
    assert_eq!((all.len(), &*all[0]), (1601, "prompt: mind the potoroo"));
}

#[test]
fn a_failure_is_found_in_what_a_command_printed_and_not_in_a_file_that_was_read() {
    let (mut past, output) = (Past::new("s1"), "FAILED test_a.py::test_quoll - KeyError");
    past.prompt("test").call("Read", json!({"file_path": "/far/away/app/log"}), "FAILED an old quoll", false);
    past.call("Bash", json!({"command": "pytest | tail"}), output, false);
    let sandbox = import(&[], &[&past]);
    let all = hits(&sandbox, &["search", "quoll"]);
    assert_eq!((column(&all, "text"), column(&all, "tool")), (vec![output], vec!["Bash"]));
}

#[test]
fn subagents_with_the_same_task_keep_their_own_steps() {
    let sandbox = Sandbox::with(&[]);
    let mut past = Past::new("s1");
    past.prompt("ask two");
    for (name, delay) in [("one", 0), ("two", 1)] {
        let mut helper = Past { session: name.into(), rows: Vec::new(), ..past.clone() };
        helper.time += jiff::SignedDuration::from_millis(delay);
        helper.prompt("look around").row(
            "assistant",
            json!([{"type": "text", "text": format!("I am {name}")}]),
            json!({}),
        );
        helper.call("Bash", json!({"command": "ls"}), "", false);
        for row in &mut helper.rows {
            (row["sessionId"], row["agentId"], row["isSidechain"]) = (json!("s1"), json!(name), json!(true));
        }
        sandbox.write(sandbox.root.join(format!("transcripts/s1/subagents/agent-{name}.jsonl")), helper.text());
    }
    import_into(&sandbox, &[&past]);
    for name in ["one", "two"] {
        let all = hits(&sandbox, &["search", "--phrase", "am", name]);
        assert_eq!(column(&all, "tool_call_id"), [format!("toolu_{name}_2")]);
    }
}

#[test]
fn each_text_of_a_large_import_stays_with_its_session() {
    let past = |n| {
        Past::new(&format!("s{n}"))
            .prompt("go")
            .call("Bash", json!({"command": "make"}), &format!("error: s{n}"), false)
            .clone()
    };
    let pasts = Vec::from_iter((0..80).map(past));
    let sandbox = import(&[], &Vec::from_iter(&pasts));
    let all = hits(&sandbox, &["search", "error", "-n", "0"]);
    assert_eq!(all.len(), 80);
    assert!(all.iter().all(|hit| hit["text"] == format!("error: {}", hit["session"].as_str().unwrap())), "{all:?}");
}
