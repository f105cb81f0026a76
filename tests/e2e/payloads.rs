//! Hook payloads and transcripts that are broken, unknown or huge harm neither the agent nor the daemon.

use std::io::Write;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column};

fn event(sandbox: &Sandbox, name: &str, rest: &[u8]) -> Vec<u8> {
    let start = format!(r#"{{"hook_event_name":"{name}","session_id":"s","cwd":{}"#, json!(sandbox.work));
    [start.as_bytes(), rest, b"}"].concat()
}

#[test]
fn bad_payloads_are_counted_and_shown() {
    let sandbox = Sandbox::with(&[]);
    let daemon = sandbox.daemon();
    let deep = format!(r#","tool_name":"X","tool_use_id":"1","tool_input":{}{}"#, "[".repeat(9999), "]".repeat(9999));
    for broken in [&b""[..], b"not json", b"\xff\xfe\0", b"[]", b"{}", b"{\"hook_event_name\":\"Stop\",\"sess"] {
        sandbox.send(broken);
    }
    sandbox.send(&event(&sandbox, "PreToolUse", b""));
    sandbox.send(&event(&sandbox, "PreToolUse", deep.as_bytes()));
    sandbox.send(&event(&sandbox, "Invented", b""));
    sandbox.sh("echo '{}' | rgt-send nobody");
    sandbox.send(&vec![b' '; (32 << 20) + 1]);
    // Known, and of no use.
    sandbox.send(&event(&sandbox, "CwdChanged", b""));
    let counts =
        || ["broken", "unknown", "oversized"].map(|kind| sandbox.json(&["status"])["bad_payloads"][kind].take());
    assert_eq!(counts(), [8, 2, 1]);
    assert!(sandbox.ok(&["status"]).contains("11 payloads not recorded"));
    assert_eq!(sandbox.daemon(), daemon);
    sandbox.ok(&["daemon", "stop"]);
    assert_eq!(counts(), [8, 2, 1]);
}

#[test]
fn a_byte_order_mark_a_raw_newline_and_a_cut_character_are_mended() {
    let sandbox = Sandbox::with(&[]);
    let prompt = event(&sandbox, "UserPromptSubmit", b",\"prompt\":\"\xe4\xb8\xad\n\xe6\x96 \\ud83d\"");
    sandbox.send(&[b"\xef\xbb\xbf", &prompt[..]].concat());
    assert_eq!(sandbox.json(&["sessions"])["sessions"][0]["prompt"], "中\n\u{fffd} \u{fffd}");
}

#[test]
fn a_change_whose_payload_was_broken_is_still_recorded() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.txt", "a\n");
    sandbox.send(b"{\"hook_event_name\":\"PostToolUse\",\"tool_input\":{\"content\":\"a");
    assert_eq!(sandbox.authors("a.txt"), ["outside"]);
}

#[test]
fn arguments_and_results_of_any_shape_make_a_step() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let odd = json!({"file_path": "a\0b", "content": "", "command": "echo \"$(", "edits": [1], "oldString": "x"});
    let shapes = [Value::Null, json!("text"), json!([1]), json!({"file_path": 1, "command": []}), odd];
    for tool in ["Write", "Edit", "MultiEdit", "Bash", "Read", "Agent"] {
        for shape in &shapes {
            let call = agent.begin(tool, shape.clone());
            agent.end(&call, json!({"tool_response": shape, "duration_ms": 1e300}));
            assert_eq!(sandbox.json(&["show", &call.id])["arguments"], *shape);
        }
    }
    assert_eq!(sandbox.steps().len(), 30);
}

#[test]
fn a_session_outside_every_workspace_is_recorded_only_where_it_edits_one() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start_in(&sandbox, sandbox.home.clone());
    agent.prompt("Private").write("private.txt", "mine\n");
    assert_eq!(sandbox.json(&["sessions"])["sessions"], json!([]));
    agent.prompt("Reach in").write("../work/a.txt", "a\n");
    assert_eq!(sandbox.authors("a.txt"), ["Reach in"]);
    assert_eq!(sandbox.steps().len(), 1);
    assert_eq!(sandbox.sh("ls $REGENT_HOME/projects").lines().count(), 1);
}

#[test]
fn broken_rows_of_a_transcript_cost_only_themselves() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("First");
    let mut file = std::fs::File::options().append(true).open(&agent.transcript).unwrap();
    let said = || {
        let transcript = sandbox.json(&["transcript", &agent.session]);
        column(transcript["messages"].as_array().unwrap(), "text").join("|")
    };
    file.write_all(b"garbage \xff\n\n[1]\n{\"type\":\"assistant\",\"message\":{\"content\":\"Half").unwrap();
    assert_eq!(said(), "First");
    for rest in [" a row\"}}", "\r\n"] {
        file.write_all(rest.as_bytes()).unwrap();
        assert_eq!(said(), "First|Half a row");
    }
    file.set_len(0).unwrap();
    agent.row("user", json!("Rewritten"), json!({}));
    assert_eq!(said(), "First|Half a row|Rewritten");
}
