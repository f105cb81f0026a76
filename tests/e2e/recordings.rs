//! What the real Claude Code sent and wrote, replayed through the three programs.

use serde_json::{Value, json};

use crate::rig::{Recording, Sandbox, column};

/// Plays the recording with each barrier. `steps` has each step's tool and outcome, or its origin if it is no call.
/// `files` has the start of each line's prompt, or its origin.
fn replay(name: &str, steps: &[&str], files: &[(&str, &[&str])], more: impl Fn(&Sandbox)) {
    let recording = Recording::named(name);
    Sandbox::with_each_barrier(&recording.first_files(), |sandbox| {
        recording.play(sandbox);
        for (path, expected) in files {
            let authors = sandbox.authors(path);
            let fits = authors.iter().zip(*expected).all(|(author, start)| author.starts_with(start));
            assert!(fits && authors.len() == expected.len(), "{path}: {authors:?}, not {expected:?}");
        }
        let describe = |step: &Value| match step["tool"].as_str() {
            Some(tool) => format!("{tool} {}", step["outcome"].as_str().unwrap()),
            None => step["origin"].as_str().unwrap().to_owned(),
        };
        assert_eq!(Vec::from_iter(sandbox.steps().iter().map(describe)), steps);
        assert!(column(&sessions(sandbox), "status").iter().all(|status| *status == "completed"));
        assert_eq!(sandbox.json(&["status"])["bad_payloads"]["last_reason"], Value::Null);
        more(sandbox);
    });
}

/// Oldest first.
fn sessions(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["sessions"])["sessions"].as_array().unwrap().iter().rev().cloned().collect()
}

fn said(sandbox: &Sandbox, session: &Value, role: &str) -> Vec<String> {
    let transcript = sandbox.json(&["transcript", session["session"].as_str().unwrap()]);
    let messages = transcript["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role);
    column(messages, "text").into_iter().map(String::from).collect()
}

fn show(sandbox: &Sandbox, step: usize) -> Value {
    sandbox.json(&["show", sandbox.steps()[step]["step"].as_str().unwrap()])
}

const BASELINE: &[&str] = &["baseline", "baseline"];
const WRITE: &str = "Write succeeded";
const READ: &str = "Read succeeded";
const EDIT: &str = "Edit succeeded";
const BASH: &str = "Bash succeeded";

#[test]
fn basic() {
    let files = [("greet.py", &["Create greet.py", "Use an f-string"][..]), ("notes.txt", BASELINE)];
    replay("basic", &[WRITE, READ, EDIT], &files, |sandbox| {
        std::fs::remove_dir_all(sandbox.home.join(".claude/projects")).unwrap();
        sandbox.ok(&["daemon", "stop"]);

        let (why, steps) = (sandbox.json(&["why", "greet.py:2"]), sandbox.steps());
        let expected = json!({
            "origin": "agent", "evidence": "declared", "agent": "claude", "model": "claude-opus-5-6", "tool": "Edit",
            "session": "d4d1256c-be0a-4a42-bc7c-01b7fd401f40", "tool_call_id": "toolu_7a3c8a20f9fecf3d",
            "step": steps[2]["step"], "prompt": "Use an f-string in greet.", "files_read": ["greet.py"],
            "thinking": "Look at the file before changing it.", "answers": null,
            "reply": "Switching to an f-string.\n\ngreet now uses an f-string.",
        });
        expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(why[field], *value, "{field}"));
        let hunk = "-    return \"Hello, \" + name\n+    return f\"Hello, {name}!\"\n";
        assert!(why["diff"].as_str().unwrap().ends_with(hunk), "{why}");
        let history = why["history"].as_array().unwrap();
        assert_eq!(column(history, "change"), ["replaced", "written"]);
        assert_eq!(column(history, "text"), ["    return f\"Hello, {name}!\"", "    return \"Hello, \" + name"]);

        assert_eq!(column(&steps, "parent")[1..], column(&steps, "step")[..2]);
        let first = show(sandbox, 0);
        assert_eq!(first["thinking"], "One small function is enough.");
        assert_eq!(first["files"], json!(["greet.py"]));
        assert_eq!(first["arguments"]["content"], "def greet(name):\n    return \"Hello, \" + name\n");

        let [session] = &sessions(sandbox)[..] else { panic!("one session") };
        assert_eq!((&session["steps"], &session["prompt"]), (&json!(3), &steps[0]["prompt"]));
        assert_eq!(
            said(sandbox, session, "user"),
            ["Create greet.py with a greet function.", "Use an f-string in greet."]
        );
        assert_eq!(said(sandbox, session, "assistant").last().unwrap(), "greet now uses an f-string.");
    });
}

#[test]
fn person_edit() {
    let files = [("greet.py", &["outside", "Create greet.py", "Use an f-string"][..])];
    replay("person-edit", &[WRITE, "outside", READ, EDIT], &files, |_| {});
}

#[test]
fn overwrite() {
    replay("overwrite", &[READ, WRITE], &[("notes.txt", &["baseline", "Rewrite notes.txt"])], |_| {});
}

const ABC: &[(&str, &[&str])] =
    &[("a.txt", &["Create a.txt"]), ("b.txt", &["Create b.txt"]), ("c.txt", &["Create c.txt"])];

#[test]
fn compact() {
    replay("compact", &[WRITE; 3], ABC, |sandbox| {
        let [session] = &sessions(sandbox)[..] else { panic!("one session") };
        assert_eq!(said(sandbox, session, "user"), ["Create a.txt.", "Create b.txt.", "/compact", "Create c.txt."]);
        assert!(said(sandbox, session, "system").contains(&"The conversation was compacted.".into()));
        assert_eq!(sandbox.json(&["why", "a.txt:1"])["reply"], "Done.");
    });
}

#[test]
fn resume_and_fork() {
    replay("resume-fork", &[WRITE; 3], ABC, |sandbox| {
        let ([source, fork], steps) = (&sessions(sandbox)[..], sandbox.steps()) else { panic!("two sessions") };
        assert_eq!((&source["steps"], &fork["steps"]), (&json!(2), &json!(1)));
        assert_eq!(fork["forked_from"], source["session"]);
        assert_eq!(steps[1]["parent"], steps[0]["step"]);
        assert_eq!((&steps[2]["parent"], &steps[2]["secondary_parent"]), (&Value::Null, &steps[1]["step"]));
        assert_eq!(said(sandbox, fork, "user"), ["Create a.txt.", "Create b.txt.", "Create c.txt."]);
    });
}

#[test]
fn subdirectory() {
    let files =
        [("pkg/greet.py", &["baseline", "Use an"][..]), ("pkg/deep/x.txt", &["Use an"]), ("pkg/y.txt", &["Use an"])];
    replay("subdirectory", &[READ, EDIT, BASH, WRITE], &files, |sandbox| {
        assert_eq!(sandbox.json(&["why", "pkg/y.txt:1"])["files_read"], json!(["pkg/greet.py"]));
    });
}

#[test]
fn failed_call() {
    let files = [("build.log", &["Fix the farewell"][..]), ("greet.py", BASELINE)];
    replay("failed-call", &[READ, "Edit failed", "Bash failed"], &files, |sandbox| {
        assert!(show(sandbox, 1)["result"].as_str().unwrap().contains("String to replace not found"));
        assert!(show(sandbox, 2)["result"].as_str().unwrap().contains("Exit code 3"));
    });
}

#[test]
fn denied_call() {
    replay("denied-call", &["Bash denied", WRITE], &[("notes.txt", BASELINE), ("todo.txt", &["Add a todo"])], |_| {});
}

#[test]
fn shell_edit() {
    replay("shell-edit", &[BASH; 3], &[("greet.py", &["baseline", "Say Hi"]), ("NOTES.md", BASELINE)], |sandbox| {
        let changes = Vec::from_iter(sandbox.steps().iter().map(|step| step["changes"][0].clone()));
        assert_eq!(column(&changes, "kind"), ["modified", "renamed", "deleted"]);
        assert_eq!(column(&changes, "path"), ["greet.py", "NOTES.md", "old.txt"]);
    });
}

#[test]
fn parallel_calls() {
    let files = ["a.txt", "b.txt", "c.txt", "d.txt"].map(|name| (name, &["Create four files"][..]));
    replay("parallel-calls", &[WRITE, WRITE, BASH, BASH, READ, READ], &files, |sandbox| {
        for (step, (name, _)) in sandbox.steps().iter().zip(files) {
            assert_eq!(step["files"], json!([name]));
        }
    });
}

#[test]
fn interrupted_call() {
    let files = [("gen.txt", &["Run the slow generator"][..]), ("todo.txt", &["Add a todo"])];
    replay("interrupted-call", &["Bash interrupted", WRITE], &files, |_| {});
}

#[test]
fn background_shell() {
    let files = [("late.txt", &["Start the generator"][..]), ("todo.txt", &["Add a todo"])];
    replay("background-shell", &["Bash background", WRITE], &files, |sandbox| {
        let typed = said(sandbox, &sessions(sandbox)[0], "user");
        assert_eq!(typed, ["Start the generator in the background.", "Add a todo file."]);
    });
}

#[test]
fn subagent() {
    let files = [("greet.py", &["baseline", "Delegate the f-string"][..])];
    replay("subagent", &["Agent background", READ, EDIT], &files, |sandbox| {
        let (why, steps) = (sandbox.json(&["why", "greet.py:2"]), sandbox.steps());
        assert_eq!(why["subagent"]["task"], "Switch greet.py to an f-string.");
        assert_eq!(why["thinking"], "A one-line change.");
        assert_eq!(why["reply"], "greet.py uses an f-string.");
        assert_eq!(why["files_read"], json!(["greet.py"]));
        assert_eq!(steps[0]["secondary_parent"], steps[2]["step"]);
        assert_eq!(steps[2]["parent"], steps[1]["step"]);
        assert_eq!(said(sandbox, &sessions(sandbox)[0], "user"), ["Delegate the f-string change."]);
    });
}

#[test]
fn late_subagent() {
    let files = [("report.txt", &["Delegate the report"][..]), ("a.txt", &["Meanwhile"])];
    replay("late-subagent", &["Agent background", WRITE, BASH, WRITE], &files, |sandbox| {
        let steps = sandbox.steps();
        assert_eq!(steps[3]["subagent"]["task"], "Write report.txt when ready.");
        assert_eq!(steps[0]["secondary_parent"], steps[3]["step"]);
    });
}

#[test]
fn interactive() {
    let steps = [WRITE, BASH, READ, EDIT, "Bash denied", BASH, "outside", "Bash interrupted", WRITE, "outside", WRITE];
    let files = [
        ("a.txt", &["Create a.txt."][..]),
        ("g.txt", &["Run slow."]),
        ("h.txt", &["Run slower."]),
        ("person.txt", &["outside"]),
        ("e.txt", &["Create e.txt."]),
    ];
    replay("interactive", &steps, &files, |sandbox| {
        let [first, branch, cleared] = &sessions(sandbox)[..] else { panic!("three sessions") };
        assert_eq!(branch["forked_from"], first["session"]);
        assert_eq!((&cleared["steps"], &cleared["forked_from"]), (&json!(0), &Value::Null));
        let typed = said(sandbox, first, "user");
        assert_eq!(typed[..5], ["Create a.txt.", "Empty it.", "Run slow.", "Queued words.", "Run slower."]);
        // `/rewind` took the file back, with no hook.
        assert_eq!(
            column(sandbox.json(&["log", "d.txt"])["steps"].as_array().unwrap(), "origin"),
            ["outside", "agent"]
        );
    });
}
