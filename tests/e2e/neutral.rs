//! The neutral event format, through `rgt-send generic` and the `event` method, and the Python package that speaks it.

use std::path::Path;

use serde_json::{Value, json};

use crate::rig::{Sandbox, column};

fn event(sandbox: &Sandbox, kind: &str, own: Value) -> Value {
    let mut event = json!({"type": kind, "agent": "harness", "session": "s1", "cwd": sandbox.work});
    event.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    event
}

fn send(sandbox: &Sandbox, kind: &str, own: Value) {
    sandbox.write(sandbox.root.join("event"), format!("\u{feff}{:#}\r\n", event(sandbox, kind, own)));
    assert_eq!(sandbox.sh("rgt-send generic < ../event"), "");
}

/// The result repeats nothing of the call.
fn call(sandbox: &Sandbox, own: Value, script: &str) {
    let session = own["session"].as_str().unwrap_or("s1");
    let result = json!({"parent": own["id"], "output": "done", "subagent": own["subagent"], "session": session});
    send(sandbox, "call", own);
    sandbox.sh(script);
    send(sandbox, "result", result);
}

#[test]
fn a_session_is_recorded_under_the_harnesss_name() {
    Sandbox::with_each_barrier(&[("a.txt", "one\ntwo\n"), ("old.txt", "old\n")], |sandbox| {
        send(sandbox, "prompt", json!({"text": "Tidy up.", "id": "p", "model": "model-1"}));
        send(sandbox, "thinking", json!({"text": "Three files."}));
        call(sandbox, json!({"id": "1", "tool": "look", "reads": "a.txt"}), "");
        let writes = json!([
            {"path": "a.txt", "old": "one", "new": "uno"}, {"path": "a.txt", "old": "two", "new": "dos"},
            {"path": "b.txt", "content": "b\n"}, {"path": "old.txt", "delete": true},
        ]);
        let script = "printf 'uno\\ndos\\ntyped\\n' > a.txt; echo b > b.txt; rm old.txt";
        call(sandbox, json!({"id": "2", "parent": "p", "tool": "edit", "writes": writes}), script);
        call(sandbox, json!({"id": "3", "tool": "sh", "command": "date > c.txt"}), "date > c.txt; echo mine > d.txt");
        send(sandbox, "usage", json!({"id": "r", "tokens": {"input": 5, "output": 1}}));
        send(sandbox, "reply", json!({"text": "Tidied."}));
        send(sandbox, "session_end", json!({}));

        let authors = ["a.txt", "b.txt", "c.txt", "d.txt"].map(|path| sandbox.authors(path)).concat();
        assert_eq!(authors, ["Tidy up.", "Tidy up.", "outside", "Tidy up.", "Tidy up.", "outside"]);
        let why = sandbox.json(&["why", "a.txt:1"]);
        let expected = json!({
            "agent": "harness", "session": "s1", "model": "model-1", "tool": "edit", "tool_call_id": "2",
            "evidence": "declared", "thinking": "Three files.", "reply": "Tidied.", "files_read": ["a.txt"],
        });
        expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(why[field], *value, "{field}"));
        assert_eq!(
            sandbox.json(&["show", why["step"].as_str().unwrap()])["files"],
            json!(["a.txt", "b.txt", "old.txt"])
        );
        assert_eq!(sandbox.json(&["sessions"])["sessions"][0]["status"], "completed");
    });
}

#[test]
fn sessions_can_use_the_same_call_ids() {
    let sandbox = Sandbox::with(&[]);
    for name in ["a", "b"] {
        send(&sandbox, "prompt", json!({"session": name, "text": name}));
        let writes = json!([{"path": name, "content": "text\n"}]);
        call(
            &sandbox,
            json!({"session": name, "id": "1", "tool": "put", "writes": writes}),
            &format!("echo text > {name}"),
        );
    }
    for name in ["a", "b"] {
        assert_eq!(sandbox.authors(name), [name]);
        assert_eq!(sandbox.json(&["transcript", name])["messages"][1]["step"], sandbox.blame(name)[0]["step"]);
    }
}

#[test]
fn a_subagent_belongs_to_the_call_that_it_names() {
    let sandbox = Sandbox::with(&[]);
    for (prompt, id) in [("First.", "early"), ("Second.", "late")] {
        send(&sandbox, "prompt", json!({"text": prompt}));
        send(&sandbox, "call", json!({"id": id, "tool": "spawn", "task": "Help."}));
        send(&sandbox, "result", json!({"parent": id, "outcome": "background"}));
    }
    send(&sandbox, "subagent_start", json!({"subagent": "x", "parent": "early", "kind": "scribe", "text": "Help."}));
    call(&sandbox, json!({"subagent": "x", "id": "1", "tool": "put", "writes": [{"path": "a.txt"}]}), "date > a.txt");
    send(&sandbox, "subagent_end", json!({"subagent": "x"}));
    let why = sandbox.json(&["why", "a.txt:1"]);
    assert_eq!([&why["prompt"], &why["subagent"]["task"], &why["subagent"]["kind"]], ["First.", "Help.", "scribe"]);
    assert_eq!(sandbox.json(&["show", "early"])["secondary_parent"], why["step"]);
}

#[test]
fn rows_that_come_with_events_are_masked_and_heed_a_pause() {
    let sandbox = Sandbox::with(&[]);
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    send(&sandbox, "reply", json!({"text": format!("Use {secret}."), "agent": "claude"}));
    sandbox.ok(&["pause"]);
    let during = jiff::Timestamp::now() + jiff::SignedDuration::from_micros(1);
    send(&sandbox, "reply", json!({"text": "private", "agent": "claude"}));
    sandbox.ok(&["resume"]);
    send(&sandbox, "reply", json!({"text": "private, and sent late", "agent": "claude", "time": during}));
    send(&sandbox, "reply", json!({"text": "After.", "agent": "claude"}));
    let transcript = sandbox.json(&["transcript", "s1"]);
    let [first, "After."] = column(transcript["messages"].as_array().unwrap(), "text")[..] else {
        panic!("{transcript}")
    };
    assert!(first.starts_with("Use ") && !first.contains(&secret), "{first}");
    assert_eq!(transcript["agent"], "claude-generic");
}

#[test]
fn the_event_method_says_what_is_wrong() {
    let sandbox = Sandbox::with(&[]);
    let mut rpc = sandbox.connect();
    let both = json!({"id": "1", "tool": "t", "command": "ls", "reads": "a"});
    for (kind, own, code, complaint) in [
        ("promt", json!({}), 1005, "`type`: unknown variant `promt`, expected one of `session_start`, `prompt`"),
        ("prompt", json!({}), 1005, "`text` is missing"),
        ("prompt", json!({"text": 1}), 1005, "`text`: invalid type"),
        ("turn_end", json!({"session": null}), 1005, "`session` is missing"),
        ("turn_end", json!({"session": "x".repeat(300)}), 1005, "`session` must have 1 to 256 bytes"),
        ("turn_end", json!({"cwd": "work"}), 1005, "`cwd` must be an absolute path"),
        ("turn_end", json!({"time": "today"}), 1005, "`time`: "),
        ("turn_end", json!({"delivery": "1"}), 1005, "`delivery` must be a version 7 UUID"),
        ("call", json!({"id": "1"}), 1005, "`tool` is missing"),
        ("call", both, 1005, "at most one of"),
        ("call", json!({"id": "1", "tool": "t", "writes": [{"path": "a", "text": ""}]}), 1005, "unknown field `text`"),
        ("call", json!({"id": "1", "tool": "t", "writes": [{"path": "a", "old": ""}]}), 1005, "`old` and `new`"),
        ("result", json!({}), 1005, "`parent` is missing"),
        ("result", json!({"parent": "1", "outcome": "ok"}), 1005, "expected one of"),
        ("subagent_start", json!({}), 1005, "`subagent` is missing"),
        ("turn_end", json!({"cwd": sandbox.home}), 1001, "is not in a folder that regent records"),
    ] {
        rpc.send(
            json!({"jsonrpc": "2.0", "id": 1, "method": "event", "params": event(&sandbox, kind, own)}).to_string(),
        );
        let error = rpc.receive()["error"].take();
        assert!(error["code"] == code && error["message"].as_str().unwrap().contains(complaint), "{error}");
    }
    assert_eq!(sandbox.json(&["sessions"])["sessions"], json!([]));
    assert_eq!(rpc.call("event", event(&sandbox, "prompt", json!({"text": "Hello."}))), Value::Null);
    assert_eq!(sandbox.json(&["sessions"])["sessions"][0]["prompt"], "Hello.");

    send(&sandbox, "prompt", json!({}));
    assert_eq!(sandbox.json(&["status"])["bad_payloads"]["last_reason"], "`text` is missing");
}

#[test]
fn a_file_of_events_is_imported_once() {
    let (first, second) = ("fn parse_header(input: &str) {}\n", "fn render_footer(page: &Page) {}\n");
    let sandbox = Sandbox::with(&[("a.rs", first), ("b.rs", second), ("c.rs", "fn never_written(at: usize) {}\n")]);
    let put = |path, content| json!([{"path": path, "content": content}]);
    let events = [
        ("prompt", json!({"text": "Parse.", "model": "model-1"})),
        ("prompt", json!({"session": "s2", "text": "Render."})),
        ("thinking", json!({"text": "A header first."})),
        ("call", json!({"id": "1", "tool": "put", "writes": put("a.rs", first)})),
        ("call", json!({"session": "s2", "id": "1", "tool": "spawn", "task": "Do the footer."})),
        ("result", json!({"parent": "1"})),
        ("subagent_start", json!({"session": "s2", "subagent": "x", "parent": "1", "text": "Do the footer."})),
        (
            "result",
            json!({"session": "s2", "subagent": "x", "parent": "2", "tool": "put", "writes": put("b.rs", second)}),
        ),
        ("call", json!({"id": "2", "tool": "put", "writes": put("c.rs", "fn never_written(at: usize) {}\n")})),
        ("promt", json!({})),
        ("result", json!({"parent": "2", "outcome": "denied"})),
    ];
    let start = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let line = |((kind, mut own), second): ((&str, Value), i64)| {
        (own["cwd"], own["time"]) = (json!("/far/away"), json!(start + jiff::SignedDuration::from_secs(second)));
        format!("{}\r\n", event(&sandbox, kind, own))
    };
    sandbox.write("../events", events.into_iter().zip(0..).map(line).collect::<String>());

    let imported = sandbox.json(&["import", "../events"]);
    assert_eq!(imported["agents"], json!([{"agent": "harness", "sessions": 2, "steps": 4, "known": 0}]));
    assert_eq!(column(imported["skipped"].as_array().unwrap(), "reason").len(), 1);
    assert_eq!(["a.rs", "b.rs", "c.rs"].map(|path| sandbox.authors(path)).concat(), ["Parse.", "Render.", "baseline"]);
    let why = sandbox.json(&["why", "a.rs:1"]);
    assert_eq!([&why["agent"], &why["model"], &why["thinking"]], ["harness", "model-1", "A header first."]);
    assert_eq!(sandbox.json(&["import", "../events"])["agents"][0]["sessions"], 0);
}

#[test]
fn a_file_of_one_session_can_grow_though_it_has_no_times() {
    let (sandbox, mut file) = (Sandbox::with(&[]), String::new());
    for count in 1..=3 {
        file += &format!("{}\n", event(&sandbox, "reply", json!({"text": "The same words."})));
        sandbox.write("../events", &file);
        sandbox.ok(&["import", "../events"]);
        assert_eq!(sandbox.json(&["transcript", "s1"])["messages"].as_array().unwrap().len(), count);
    }
}

/// What a script in `client/python` prints.
fn python(arguments: &[&str]) -> String {
    let (sandbox, package) = (Sandbox::bare(), Path::new(env!("CARGO_MANIFEST_DIR")).join("client/python"));
    let mut python = sandbox.command("python3");
    let output =
        python.current_dir(&package).env("PYTHONPATH", package.join("src")).arg("-B").args(arguments).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

#[test]
fn the_python_packages_own_tests_pass() {
    assert!(!python(&["-m", "unittest", "discover", "-s", "tests"]).contains("Ran 0 tests"));
}

#[test]
fn the_python_example_has_both_its_edits_explained() {
    let printed = python(&["examples/scripted_agent.py"]);
    let (first, second) = printed.split_once("greet.py:2").unwrap();
    assert!(first.contains("Create greet.py with a greet function.") && first.contains("scripted-agent"), "{first}");
    assert!(second.contains("Use an f-string in greet.") && second.contains("Only the return line"), "{second}");
}
