//! The recordings' tables, imported from each form in which OpenCode has kept them.

use std::path::Path;

use serde_json::{Value, json};

use crate::rig::{Recording, Sandbox, column};

const GREETING: [&str; 2] = ["Create greet.py with a greet function.", "Use an f-string in greet."];

/// The workspace as the agent left it, with nothing on record.
fn afterwards(recording: &Recording) -> Sandbox {
    let sandbox = Sandbox::bare();
    for (name, text) in recording.hooks.last().unwrap()["files"].as_object().unwrap() {
        sandbox.write(name, text.as_str().unwrap());
    }
    sandbox.ok(&["init", "--no-import", "--agent", "opencode"]);
    sandbox
}

/// Each session's messages and each call's step, without what only a live record has.
fn record(sandbox: &Sandbox) -> Vec<String> {
    let mut lines = Vec::new();
    for session in sandbox.json(&["sessions"])["sessions"].as_array().unwrap() {
        lines.push(format!("{} from {}", session["session"], session["forked_from"]));
        let transcript = sandbox.json(&["transcript", session["session"].as_str().unwrap()]);
        let said = |message: &Value| format!("{} {} {}", message["role"], message["subagent"], message["text"]);
        lines.extend(transcript["messages"].as_array().unwrap().iter().map(said));
    }
    let fields = ["session", "tool", "tool_call_id", "outcome", "prompt", "model", "subagent"];
    let calls = sandbox.steps().into_iter().filter(|step| step["tool"].is_string());
    lines.extend(calls.map(|step| fields.map(|field| step[field].to_string()).join(" ")));
    lines.sort();
    lines.iter().map(|line| line.replace(sandbox.work.to_str().unwrap(), "")).collect()
}

#[test]
fn the_database_gives_what_the_plugin_gave_and_adds_nothing_to_it() {
    let scenarios = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/opencode").read_dir().unwrap();
    for folder in scenarios.map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        let scenario = folder.file_name().into_string().unwrap();
        let recording = Recording::named("opencode", &scenario);
        let (live, past) = (Sandbox::with(&recording.first_files()), afterwards(&recording));
        recording.play(&live);
        let recorded = record(&live);
        for sandbox in [&live, &past] {
            recording.leave_database(sandbox, &sandbox.work);
            assert_eq!(sandbox.json(&["import"])["skipped"], json!([]), "{scenario}");
            assert_eq!(record(sandbox), recorded, "{scenario}");
        }
    }
}

/// The only session of a recording, and its messages as `opencode export` gives them.
fn exported(recording: &Recording) -> (Value, Vec<Value>) {
    let table = |name| recording.rows(name, Path::new("/far/away"));
    let whole = |row: &Value| {
        let mut data: Value = serde_json::from_str(row["data"].as_str().unwrap()).unwrap();
        (data["id"], data["sessionID"]) = (row["id"].clone(), row["session_id"].clone());
        data
    };
    let (session, parts) = (table("session").remove(0), table("part"));
    let message = |row: &Value| {
        let parts = parts.iter().filter(|part| part["message_id"] == row["id"]);
        json!({"info": whole(row), "parts": Vec::from_iter(parts.map(whole))})
    };
    let info = json!({"id": session["id"], "directory": "/far/away", "time": {"created": session["time_created"]}});
    (info, table("message").iter().map(message).collect())
}

fn check_basic(sandbox: &Sandbox, imported: &Value) {
    assert_eq!([&imported["agents"][0]["sessions"], &imported["agents"][0]["steps"]], [1, 3], "{imported}");
    assert_eq!(sandbox.authors("greet.py"), GREETING);
    let why = sandbox.json(&["why", "greet.py:2"]);
    let expected = ["opencode", "matched", "Look at the file before changing it."];
    assert_eq!([&why["agent"], &why["evidence"], &why["thinking"]], expected);
}

#[test]
fn an_export_is_read_under_any_name() {
    let recording = Recording::named("opencode", "basic");
    let (sandbox, (info, messages)) = (afterwards(&recording), exported(&recording));
    let text =
        format!("Exporting session: {}\n{{\"info\": {info:#},\n\"messages\": {:#}}}", info["id"], json!(messages));
    sandbox.write("../saved.txt", text.replace('\n', "\r\n"));
    check_basic(&sandbox, &sandbox.json(&["import", "../saved.txt"]));
}

#[test]
fn both_older_layouts_of_files_are_found() {
    let recording = Recording::named("opencode", "basic");
    let (mut info, messages) = exported(&recording);
    let id = info["id"].as_str().unwrap().to_owned();
    for (top, sessions, parts) in [
        ("storage", "session/global", "part".to_owned()),
        ("project/app/storage/session", "info", format!("part/{id}")),
    ] {
        let sandbox = afterwards(&recording);
        let save = |folder: String, value: &Value| {
            let name = format!(".local/share/opencode/{top}/{folder}/{}.json", value["id"].as_str().unwrap());
            sandbox.write(
                sandbox.home.join(name),
                format!("{value:#}").replace("/far/away", sandbox.work.to_str().unwrap()),
            );
        };
        save(sessions.into(), &info);
        for message in &messages {
            save(format!("message/{id}"), &message["info"]);
            let folder = format!("{parts}/{}", message["info"]["id"].as_str().unwrap());
            message["parts"].as_array().unwrap().iter().for_each(|part| save(folder.clone(), part));
        }
        check_basic(&sandbox, &sandbox.json(&["import"]));
        // The oldest sessions do not name their folder.
        info.as_object_mut().unwrap().remove("directory");
    }
}

#[test]
fn messages_that_hold_their_own_parts_are_read() {
    let sandbox = afterwards(&Recording::named("opencode", "basic"));
    let args = json!({"filePath": "/w/greet.py", "content": sandbox.read("greet.py")});
    let invocation = |id| {
        json!({"type": "tool-invocation", "toolInvocation":
        {"state": "result", "toolCallId": id, "toolName": "write", "args": args, "result": ""}})
    };
    let about = |time: u64| {
        json!({"time": {"created": time}, "assistant": {"modelID": "old", "path": {"cwd": "/w"}},
        "tool": {"call_failed": {"error": true}}})
    };
    let read =
        json!({"type": "tool", "id": "call_read", "tool": "read", "state": {"status": "completed", "input": {}}});
    let messages = [
        json!({"role": "user", "parts": [{"type": "text", "text": "Greet."}], "metadata": {"time": {"created": 1}}}),
        json!({"role": "assistant", "parts": [invocation("call_failed"), invocation("call_good")], "metadata": about(2)}),
        json!({"role": "assistant", "parts": [read], "time": {"created": 3}}),
    ];
    sandbox.write("../session/info/ses_1.json", r#"{"id": "ses_1", "time": {"created": 1}}"#);
    for (mut message, id) in messages.into_iter().zip(["msg_c", "msg_b", "msg_a"]) {
        message["id"] = id.into();
        sandbox.write(format!("../session/message/ses_1/{id}.json"), message.to_string());
    }
    sandbox.ok(&["import", "../session/info"]);
    assert_eq!(column(&sandbox.steps(), "outcome"), ["failed", "succeeded", "succeeded"]);
    let line = &sandbox.blame("greet.py")[1];
    assert_eq!([&line["prompt"], &line["model"]], ["Greet.", "old"]);
}

#[test]
fn a_dump_of_parts_is_read_past_a_broken_line() {
    let recording = Recording::named("opencode", "basic");
    let (sandbox, mut lines) = (afterwards(&recording), Vec::new());
    for message in exported(&recording).1 {
        for mut part in message["parts"].as_array().unwrap().clone() {
            part.as_object_mut().unwrap().retain(|key, _| key != "id" && key != "sessionID");
            (part["_role"], part["_cwd"]) = (message["info"]["role"].clone(), "/far/away".into());
            part["_ts"] = message["info"]["time"]["created"].clone();
            lines.push(part.to_string());
        }
    }
    lines.insert(2, "{\"type\":\"te".into());
    sandbox.write("../parts.jsonl", lines.join("\n"));
    let imported = sandbox.json(&["import", "../parts.jsonl"]);
    check_basic(&sandbox, &imported);
    assert_eq!(imported["skipped"][0]["rows"], 1);
}

#[test]
fn a_database_is_found_by_its_variable_and_by_what_a_session_above_wrote() {
    let recording = Recording::named("opencode", "basic");
    let sandbox = afterwards(&recording);
    recording.leave_database(&sandbox, &sandbox.work);
    sandbox.sh("cd ~/.local/share/opencode; mv opencode.db other.sqlite
        python3 -c \"import sqlite3; db = sqlite3.connect('other.sqlite'); \
            db.execute('UPDATE session SET directory = substr(directory, 1, length(directory) - 5)'); db.commit()\"");
    assert_eq!(sandbox.json(&["import"])["agents"], json!([]));
    check_basic(&sandbox, &serde_json::from_str(&sandbox.sh("OPENCODE_DB=other.sqlite rgt import --json")).unwrap());
    assert_eq!(column(&sandbox.steps(), "tool"), ["write", "read", "edit"]);
}
