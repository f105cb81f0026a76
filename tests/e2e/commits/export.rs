//! `rgt export`.

use serde_json::{Value, json};

use super::report::branch;
use crate::rig::{Agent, Sandbox, column};

fn export(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    sandbox.ok(&[&["export"], arguments].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn of_type<'a>(rows: &'a [Value], kind: &str) -> Vec<&'a Value> {
    rows.iter().filter(|row| row["type"] == kind).collect()
}

#[test]
fn each_commit_is_one_trace_and_what_is_not_committed_another() {
    let sandbox = branch();
    Agent::start(&sandbox).prompt("Raise it").edit("tax.py", "0.2", "0.25");
    let records = export(&sandbox, &["--format", "agent-trace"]);
    let revisions = column(records.iter().map(|record| &record["vcs"]), "revision");
    assert_eq!(revisions.join("\n"), sandbox.sh("git rev-list --reverse main..tax"));

    let conversations = records[1]["files"][0]["conversations"].as_array().unwrap();
    let lines = Vec::from_iter(conversations.iter().map(|one| json!([one["contributor"], one["ranges"]])));
    let expected = [
        json!([{"type": "human"}, [{"start_line": 3, "end_line": 3}]]),
        json!([{"type": "ai", "model_id": "scripted-model"}, [{"start_line": 2, "end_line": 2}]]),
    ];
    assert_eq!(lines, expected);
    let url = conversations[1]["url"].as_str().unwrap();
    assert_eq!(sandbox.json(&["show", url.strip_prefix("urn:regent:step:").unwrap()])["prompt"], "yes");
    assert_eq!(records[1]["metadata"]["regent"]["conversations"][url]["prompt"], "yes");
    assert_eq!(records[2]["files"][0]["conversations"][0]["ranges"], json!([{"start_line": 1, "end_line": 1}]));
    assert_eq!(export(&sandbox, &["--format", "agent-trace", "main..tax"]), records[..2]);
}

#[test]
fn rows_are_flat_and_agree_with_the_other_commands() {
    let sandbox = branch();
    let rows = export(&sandbox, &["--format", "jsonl"]);
    let keys = |row: &Value| Vec::from_iter(row.as_object().unwrap().keys().cloned());
    for row in &rows {
        assert_eq!(keys(row), keys(&rows[0]));
        assert!(row.as_object().unwrap().values().all(|value| !value.is_object() && !value.is_array()));
    }
    assert_eq!(column(of_type(&rows, "step"), "step"), column(sandbox.steps().iter().rev(), "step"));
    let messages = of_type(&rows, "message");
    let transcript = sandbox.json(&["transcript", messages[0]["session"].as_str().unwrap()]);
    assert_eq!(column(messages, "text"), column(transcript["messages"].as_array().unwrap(), "text"));
    let of_tax = rows.iter().filter(|row| row["path"] == "tax.py");
    let of_tax = Value::from_iter(of_tax.map(|row| json!([row["type"], row["added"], row["lines"], row["origin"]])));
    assert_eq!(of_tax, json!([["change", 4, null, "agent"], ["lines", null, 4, "agent"]]));
    assert_eq!(Vec::from_iter(&export(&sandbox, &["--only", "lines"])), of_type(&rows, "lines"));
}

#[test]
fn pages_lose_and_repeat_nothing() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.rpc = Some(sandbox.connect());
    agent.prompt("Look around");
    for _ in 0..1001 {
        let call = agent.begin("Glob", json!({"pattern": "*"}));
        agent.end(&call, json!({"tool_response": {}}));
    }
    Agent::start(&sandbox).prompt("And again").stop();
    (0..2001).for_each(|n| sandbox.write(format!("many/{n}"), "one line\n"));
    let rows = export(&sandbox, &[]);
    assert_eq!(column(of_type(&rows, "step"), "step"), column(sandbox.steps().iter().rev(), "step"));
    assert_eq!(rows.iter().filter(|row| row["role"] == "user").count(), 2);
    let mut paths = column(of_type(&rows, "lines"), "path");
    assert!(paths.len() == 2001 && paths.is_sorted());
    paths.dedup();
    assert_eq!(paths.len(), 2001);
}
