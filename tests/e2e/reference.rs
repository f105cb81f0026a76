//! The RPC's reference is current, and the daemon does what it says.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regent_protocol::schema;
use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox};

const REWRITE: &str = "cargo test --test e2e -- --ignored write_the_rpc_reference";

const VALIDATE: &str = "import json, sys, jsonschema
schema, call = json.load(sys.stdin)
for error in jsonschema.Draft7Validator(schema).iter_errors(call):
    print(error.json_path, error.message)";

fn pages() -> [(PathBuf, String); 2] {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    [(docs.join("rpc.md"), schema::manual()), (docs.join("openrpc.json"), format!("{:#}\n", schema::openrpc()))]
}

#[test]
#[ignore = "it rewrites docs/rpc.md and docs/openrpc.json"]
fn write_the_rpc_reference() {
    pages().into_iter().for_each(|(path, text)| std::fs::write(path, text).unwrap());
}

#[test]
fn the_reference_is_current() {
    for (path, text) in pages() {
        assert!(std::fs::read_to_string(&path).unwrap() == text, "{} is out of date: run `{REWRITE}`", path.display());
    }
    for method in schema::openrpc()["methods"].as_array().unwrap() {
        assert_ne!(method["description"], "", "{} needs a doc comment in protocol/src/api.rs", method["name"]);
    }
}

#[test]
fn the_socat_example_works() {
    let sandbox = Sandbox::with(&[]);
    if sandbox.sh("command -v socat >/dev/null && command -v jq || true").is_empty() {
        return println!("skipped: it needs socat and jq");
    }
    Agent::start(&sandbox).prompt("Greet").write("greet.py", "def greet():\n    print('hello')\n");
    let manual = schema::manual();
    let example = manual.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let answer: Value = serde_json::from_str(&sandbox.sh(example)).unwrap();
    assert_eq!(json!([answer["result"]["prompt"], answer["result"]["text"]]), json!(["Greet", "    print('hello')"]));
}

/// Why the parameters or the result of a call do not fit the document, if they do not.
fn misfit(name: &str, params: &Value, result: &Value) -> Option<String> {
    let mut document = schema::openrpc();
    // A field that the document does not have would otherwise pass.
    for schema in document["components"]["schemas"].as_object_mut().unwrap().values_mut() {
        if schema.get("properties").is_some() {
            schema["additionalProperties"] = json!(false);
        }
    }
    let method = document["methods"].as_array().unwrap().iter().find(|method| method["name"] == name).unwrap();
    let declared = || method["params"].as_array().unwrap().iter();
    let call = json!({"components": document["components"], "properties": {
        "params": {
            "properties": Value::from_iter(declared().map(|param| (param["name"].as_str().unwrap(), param["schema"].clone()))),
            "required": Value::from_iter(declared().filter(|param| param["required"] == true).map(|param| param["name"].clone())),
            "additionalProperties": false,
        },
        "result": method.get("result").map_or(&json!(true), |result| &result["schema"]),
    }});
    let mut python =
        Command::new("python3").args(["-c", VALIDATE]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    serde_json::to_writer(python.stdin.take().unwrap(), &json!([call, {"params": params, "result": result}])).unwrap();
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success());
    Some(String::from_utf8(output.stdout).unwrap()).filter(|errors| !errors.is_empty())
}

#[test]
#[ignore = "it needs Python with jsonschema"]
fn real_answers_and_notices_fit_the_schemas() {
    let sandbox = Sandbox::with(&[("a.txt", "older\n")]);
    let (mut rpc, mut subscriber, mut agent) = (sandbox.connect(), sandbox.connect(), Agent::start(&sandbox));
    let (cwd, path) = (&sandbox.work, sandbox.work.join("a.txt"));
    let subscription = subscriber.call("subscribe", json!({"cwd": cwd}));
    assert_eq!(misfit("subscribe", &json!({"cwd": cwd}), &subscription), None);
    let step = agent.prompt("Add").say("Adding.").write("a.txt", "older\nnewer\n").id;
    agent.stop();
    let of_workspace = ["enrol", "log", "sessions", "status", "checkup", "fsck", "reindex", "pause", "resume"];
    let calls = [
        ("daemon", json!({})),
        ("projects", json!({})),
        ("saved", json!({"path": path})),
        ("blame", json!({"path": path})),
        ("blame", json!({"path": path, "text": "typed\nolder\nnewer\n", "no_text": true, "ranges": [{"first": 1}]})),
        ("why", json!({"path": path, "line": 1})),
        ("why", json!({"path": path, "line": 2})),
        ("show", json!({"cwd": cwd, "id": step})),
        ("cat", json!({"cwd": cwd, "id": sandbox.steps()[0]["step"]})),
        ("files", json!({"cwd": cwd})),
        ("messages", json!({"cwd": cwd, "id": agent.session, "limit": 2})),
        ("diff", json!({"cwd": cwd, "id": step})),
        ("timeline", json!({"cwd": cwd})),
        ("transcript", json!({"cwd": cwd, "id": agent.session})),
        ("rewind", json!({"cwd": cwd, "step": step, "before": true, "dry_run": true})),
        ("restore", json!({"cwd": cwd, "paths": [path], "at": step})),
        ("checkout", json!({"cwd": cwd, "step": step, "into": sandbox.root.join("copy"), "scratch": true})),
        ("revert", json!({"cwd": cwd, "id": step, "scope": "turn", "later_work": "merge"})),
        ("undo", json!({"cwd": cwd})),
        ("import", json!({"cwd": cwd, "paths": [agent.transcript]})),
        ("pin", json!({"cwd": cwd, "sessions": [agent.session]})),
        ("gc", json!({"cwd": cwd, "dry_run": true})),
        ("erase", json!({"cwd": cwd, "target": {"text": "Adding something"}})),
    ];
    for (method, mut params) in calls.into_iter().chain(of_workspace.map(|method| (method, json!({"cwd": cwd})))) {
        if method == "checkup" {
            params["transcripts"] = json!([]);
        }
        let result = rpc.call(method, params.clone());
        assert_eq!(misfit(method, &params, &result), None, "{method}");
    }
    assert!(misfit("blame", &json!({"path": path}), &json!({"path": "a.txt", "runs": 1})).is_some());
    let mut heard = std::collections::BTreeSet::new();
    while !heard.contains("missed") {
        let notice = subscriber.receive()["params"].take();
        assert_eq!(misfit("notice", &notice, &Value::Null), None);
        heard.insert(notice["result"]["type"].as_str().unwrap().to_owned());
    }
    assert!(heard.contains("step") && heard.contains("blame"), "{heard:?}");
}
