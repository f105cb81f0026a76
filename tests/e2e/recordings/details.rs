//! What a scenario must show besides its steps and the authors of its lines.

use serde_json::{Value, json};

use super::{messages, sessions};
use crate::rig::{Sandbox, column};

pub fn check(sandbox: &Sandbox, agent: &str, scenario: &str) {
    match scenario {
        "basic" => basic(sandbox, agent),
        "compact" => compact(sandbox),
        "resume-fork" => resume_and_fork(sandbox, agent),
        "subdirectory" => {
            assert_eq!(sandbox.json(&["why", "pkg/y.txt:1"])["files_read"], read(agent, "pkg/greet.py"));
        }
        "failed-call" => failed_call(sandbox, agent),
        "shell-edit" => {
            let changes = Vec::from_iter(sandbox.steps().iter().map(|step| step["changes"][0].clone()));
            assert_eq!(column(&changes, "kind"), ["modified", "renamed", "deleted"]);
            assert_eq!(column(&changes, "path"), ["greet.py", "NOTES.md", "old.txt"]);
        }
        "parallel-calls" => parallel_calls(sandbox),
        "background-shell" => {
            let typed = said(sandbox, &sessions(sandbox)[0], "user");
            assert_eq!(typed, ["Start the generator in the background.", "Add a todo file."]);
        }
        "subagent" => subagent(sandbox, agent),
        "late-subagent" => {
            let steps = sandbox.steps();
            assert_eq!(steps[3]["subagent"]["task"], "Write report.txt when ready.");
            assert_eq!(steps[0]["secondary_parent"], steps[3]["step"]);
        }
        "patches" | "patches-direct" => patches(sandbox),
        "interactive" => interactive(sandbox),
        _ => {}
    }
}

fn said(sandbox: &Sandbox, session: &Value, role: &str) -> Vec<String> {
    column(&messages(sandbox, session, role), "text").into_iter().map(String::from).collect()
}

fn show(sandbox: &Sandbox, step: usize) -> Value {
    sandbox.json(&["show", sandbox.steps()[step]["step"].as_str().unwrap()])
}

/// Codex reads files with commands.
fn read(agent: &str, path: &str) -> Value {
    if agent == "codex" { json!([]) } else { json!([path]) }
}

pub fn basic(sandbox: &Sandbox, agent: &str) {
    let (folder, model, session, call) = match agent {
        "claude" => (".claude", "claude-opus-5-6", "d4d1256c-be0a-4a42-bc7c-01b7fd401f40", "toolu_7a3c8a20f9fecf3d"),
        "codex" => (
            ".codex",
            "gpt-6.3-astra",
            "01a2d53e-f199-7900-88c8-4ef69d6c7d05",
            "exec-6388d2e6-98c6-4b56-94b8-703742562f97",
        ),
        "gemini" => {
            (".gemini", "gemini-3.8-flash", "2d66745a-120d-4583-a756-ab51681336de", "replace__replace_1798873974301_0")
        }
        "opencode" => (".config", "claude-sonnet-4-5", "ses_d2ac03a8dffeCT9CCxZr5HCbun", "toolu_3a41ae61086aec39"),
        _ => panic!("nothing is expected of {agent}"),
    };
    std::fs::remove_dir_all(sandbox.home.join(folder)).unwrap();
    sandbox.ok(&["daemon", "stop"]);

    let (why, steps) = (sandbox.json(&["why", "greet.py:2"]), sandbox.steps());
    let expected = json!({
        "origin": "agent", "evidence": "declared", "agent": agent, "model": model, "tool": steps[2]["tool"],
        "session": session, "tool_call_id": call, "step": steps[2]["step"], "prompt": "Use an f-string in greet.",
        "files_read": read(agent, "greet.py"), "answers": null,
        "reply": "Switching to an f-string.\n\ngreet now uses an f-string.",
    });
    expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(why[field], *value, "{field}"));
    assert_eq!(thinking(&why), "Look at the file before changing it.");
    let hunk = "-    return \"Hello, \" + name\n+    return f\"Hello, {name}!\"\n";
    assert!(why["diff"].as_str().unwrap().ends_with(hunk), "{why}");
    let history = why["history"].as_array().unwrap();
    assert_eq!(column(history, "change"), ["replaced", "written"]);
    assert_eq!(column(history, "text"), ["    return f\"Hello, {name}!\"", "    return \"Hello, \" + name"]);

    assert_eq!(column(&steps, "parent")[1..], column(&steps, "step")[..2]);
    let first = show(sandbox, 0);
    assert_eq!(thinking(&first), "One small function is enough.");
    assert_eq!(first["files"], json!(["greet.py"]));
    assert!(first["arguments"].to_string().contains(r#"    return \"Hello, \" + name\n"#), "{first}");

    let [session] = &sessions(sandbox)[..] else { panic!("one session") };
    assert_eq!((&session["steps"], &session["prompt"]), (&json!(3), &steps[0]["prompt"]));
    assert_eq!(said(sandbox, session, "user"), ["Create greet.py with a greet function.", "Use an f-string in greet."]);
    let replies =
        ["I will create the file.", "Created greet.py.", "Switching to an f-string.", "greet now uses an f-string."];
    assert_eq!(said(sandbox, session, "assistant"), replies);
    assert_eq!([said(sandbox, session, "call").len(), said(sandbox, session, "thinking").len()], [3, 2]);
}

/// Gemini CLI gives each thought a subject.
fn thinking(answer: &Value) -> &str {
    answer["thinking"].as_str().unwrap().trim_start_matches("Plan: ")
}

fn compact(sandbox: &Sandbox) {
    let [session] = &sessions(sandbox)[..] else { panic!("one session") };
    let mut typed = vec!["Create a.txt.", "Create b.txt.", "/compact", "Create c.txt."];
    typed.retain(|prompt| *prompt != "/compact" || session["agent"] == "claude");
    assert_eq!(said(sandbox, session, "user"), typed);
    assert!(said(sandbox, session, "system").contains(&"The conversation was compacted.".into()));
    assert_eq!(sandbox.json(&["why", "a.txt:1"])["reply"], "Done.");
}

fn resume_and_fork(sandbox: &Sandbox, agent: &str) {
    let ([source, fork], steps) = (&sessions(sandbox)[..], sandbox.steps()) else { panic!("two sessions") };
    assert_eq!((&source["steps"], &fork["steps"]), (&json!(2), &json!(1)));
    assert_eq!((&source["forked_from"], &fork["forked_from"]), (&Value::Null, &source["session"]));
    assert_eq!(steps[1]["parent"], steps[0]["step"]);
    assert_eq!((&steps[2]["parent"], &steps[2]["secondary_parent"]), (&Value::Null, &steps[1]["step"]));
    // Codex's forks copy nothing.
    let own = if agent == "codex" { 2 } else { 0 };
    assert_eq!(said(sandbox, fork, "user"), ["Create a.txt.", "Create b.txt.", "Create c.txt."][own..]);
}

fn failed_call(sandbox: &Sandbox, agent: &str) {
    let expected: &[_] = match agent {
        "claude" => &["String to replace not found", "Exit code 3"],
        "gemini" => &["Could not find an exact match", "Exit Code: 3"],
        "opencode" => &["Could not find oldString"],
        _ => &[],
    };
    for (step, text) in (1..).zip(expected) {
        assert!(show(sandbox, step)["result"].as_str().unwrap().contains(text));
    }
}

fn parallel_calls(sandbox: &Sandbox) {
    let steps = sandbox.steps();
    for name in ["a.txt", "b.txt", "c.txt", "d.txt"] {
        let step = steps.iter().find(|step| step["files"] == json!([name])).unwrap();
        assert!(step["summary"].as_str().unwrap().contains(name), "{step}");
    }
}

fn subagent(sandbox: &Sandbox, agent: &str) {
    let (why, steps) = (sandbox.json(&["why", "greet.py:2"]), sandbox.steps());
    assert_eq!(why["subagent"]["task"], "Switch greet.py to an f-string.");
    assert_eq!(thinking(&why), "A one-line change.");
    // A subagent of Gemini CLI's answers with a call.
    assert_eq!(why["reply"], json!((agent != "gemini").then_some("greet.py uses an f-string.")));
    assert_eq!(why["files_read"], read(agent, "greet.py"));
    let (own, parents): (Vec<_>, Vec<_>) = steps.iter().partition(|step| step["subagent"].is_object());
    assert_eq!(parents[0]["secondary_parent"], own.last().unwrap()["step"]);
    assert_eq!(own[1]["parent"], own[0]["step"]);
    assert_eq!(said(sandbox, &sessions(sandbox)[0], "user"), ["Delegate the f-string change."]);
}

fn patches(sandbox: &Sandbox) {
    let changes = sandbox.steps()[1]["changes"].as_array().unwrap().clone();
    let mut changes = Vec::from_iter(column(&changes, "path").into_iter().zip(column(&changes, "kind")));
    changes.sort();
    assert_eq!(changes, [("a.txt", "modified"), ("d.txt", "renamed"), ("new.txt", "added"), ("old.txt", "deleted")]);
    for line in ["a.txt:2", "d.txt:2", "new.txt:1", "pkg/c.txt:2"] {
        assert_eq!(sandbox.json(&["why", line])["evidence"], "declared", "{line}");
    }
}

fn interactive(sandbox: &Sandbox) {
    let [first, branch, cleared] = &sessions(sandbox)[..] else { panic!("three sessions") };
    assert_eq!(branch["forked_from"], first["session"]);
    assert_eq!((&cleared["steps"], &cleared["forked_from"]), (&json!(0), &Value::Null));
    let typed = said(sandbox, first, "user");
    assert_eq!(typed[..5], ["Create a.txt.", "Empty it.", "Run slow.", "Queued words.", "Run slower."]);
    // `/rewind` took the file back, with no hook.
    assert_eq!(column(sandbox.json(&["log", "d.txt"])["steps"].as_array().unwrap(), "origin"), ["outside", "agent"]);
}
