//! Cursor, with payloads and transcripts that are written after its documentation.

use serde_json::{Value, json};

use super::{answer, calls, enrolled, installed};
use crate::rig::{Sandbox, column};

const SESSION: &str = "0b9f7c1e-5a52-4c7d-9d0e-3f1f6f1c2a10";
const PROMPT: &str = "Greet by name.";
const BEFORE: &str = "def greet():\n    return 'Hello'\n";
const AFTER: &str = "def greet():\n    return 'Hello, Ada Lovelace'\n";

struct Cursor<'a> {
    sandbox: &'a Sandbox,
    /// Whose settings it finds regent's hooks in.
    settings: &'a [&'a str],
    turn: &'a str,
}

impl Cursor<'_> {
    fn fire(&self, event: &str, fields: &Value) {
        let mut payload = json!({
            "hook_event_name": event, "conversation_id": SESSION, "session_id": SESSION, "generation_id": self.turn,
            "model": "composer-2", "cursor_version": "3.18.25", "workspace_roots": [self.sandbox.work],
            "user_email": "ada@example.com", "transcript_path": null,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        for settings in self.settings {
            let is_shared = !event.starts_with("after") && event != "postToolUseFailure";
            if *settings == "cursor" {
                let command = installed(self.sandbox, "cursor", event).unwrap();
                assert_eq!(answer(self.sandbox, &command, &payload.to_string()), r#"{"continue":true}"#);
            } else if is_shared {
                self.sandbox.send(payload.to_string().as_bytes());
            }
        }
    }

    fn call(&self, id: &str, tool: &str, input: Value, work: impl FnOnce(), output: Value) {
        let mut call = json!({"tool_use_id": id, "tool_name": tool, "tool_input": input, "cwd": ""});
        self.fire("preToolUse", &call);
        work();
        call["tool_output"] = output.to_string().into();
        self.fire("postToolUse", &call);
    }

    fn converse(&self) {
        let (sandbox, path) = (self.sandbox, self.sandbox.work.join("greet.py"));
        self.fire("sessionStart", &json!({"generation_id": ""}));
        self.fire("beforeSubmitPrompt", &json!({"prompt": PROMPT, "attachments": []}));
        self.fire("afterAgentThought", &json!({"text": "One line will do."}));
        self.call("call_1\nfc_1", "Read", json!({"file_path": path}), || {}, json!({"content_length": 32}));
        let write = json!({"file_path": path, "content": AFTER});
        self.call("call_1\nfc_1", "Write", write, || sandbox.write("greet.py", AFTER), json!({"success": true}));
        let shell = json!({"command": "echo made > log.txt; false", "cwd": sandbox.work.join("sub")});
        self.call(
            "call_2",
            "Shell",
            shell,
            || sandbox.write("sub/log.txt", "made\n"),
            json!({"output": "", "exitCode": 1}),
        );
        self.fire("afterAgentResponse", &json!({"text": "It greets Ada."}));
        self.fire("stop", &json!({"status": "completed", "input_tokens": 1500, "output_tokens": 45}));
    }
}

fn conversed(settings: &[&str]) -> Sandbox {
    let sandbox = enrolled("cursor", &[("greet.py", BEFORE), ("sub/keep", "")]);
    Cursor { sandbox: &sandbox, settings, turn: "first" }.converse();
    sandbox
}

fn write_transcript(sandbox: &Sandbox) {
    let said = |role: &str, blocks: Value| format!("{}\n", json!({"role": role, "message": {"content": blocks}}));
    let call = |name: &str, input: Value| json!({"type": "tool_use", "name": name, "input": input});
    let test =
        said("assistant", json!([{"type": "text", "text": "[REDACTED]"}, call("Shell", json!({"command": "pytest"}))]));
    let write = call("Write", json!({"path": sandbox.work.join("greet.py"), "contents": AFTER}));
    let rows = [
        said("user", json!([{"type": "text", "text": format!("<user_query>\n{PROMPT}\n</user_query>")}])),
        test.clone(),
        said("assistant", json!([{"type": "text", "text": "Writing it.\n\n[REDACTED]"}, write])),
        test,
        "{\"type\":\"turn_ended\",\"status\":\"success\"}\n".into(),
    ];
    let folder = sandbox.work.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = format!(".cursor/projects/{}/agent-transcripts/{SESSION}/{SESSION}.jsonl", folder.trim_matches('-'));
    sandbox.write(sandbox.home.join(name), rows.concat());
}

#[test]
fn each_event_counts_once_whichever_hooks_bring_it() {
    for settings in [&["cursor"][..], &["claude"], &["cursor", "claude"], &["claude", "cursor"]] {
        let sandbox = conversed(settings);
        assert_eq!(calls(&sandbox), ["cursor Read succeeded", "cursor Write succeeded", "cursor Shell failed"]);
        assert_eq!(sandbox.authors("greet.py"), ["baseline", PROMPT]);
        assert_eq!(sandbox.authors("sub/log.txt"), [PROMPT]);
        let transcript = sandbox.json(&["transcript", SESSION]);
        let roles = column(transcript["messages"].as_array().unwrap(), "role");
        assert_eq!(roles.iter().filter(|role| **role == "user").count(), 1, "{settings:?}");
    }
}

#[test]
fn why_has_what_the_hooks_told() {
    let why = conversed(&["cursor"]).json(&["why", "greet.py:2"]);
    let fields = ["thinking", "reply", "model", "evidence", "tool_call_id"].map(|field| why[field].as_str().unwrap());
    assert_eq!(fields, ["One line will do.", "It greets Ada.", "composer-2", "declared", "call_1\nfc_1"]);
    assert!(!why.to_string().contains("ada@example.com"));
}

#[test]
fn a_turn_whose_prompt_fired_no_hook_gets_no_other_turns() {
    let sandbox = conversed(&["cursor"]);
    let cursor = Cursor { sandbox: &sandbox, settings: &["cursor"], turn: "second" };
    let write = json!({"file_path": sandbox.work.join("new.txt"), "content": "new\n"});
    cursor.call("call_3", "Write", write, || sandbox.write("new.txt", "new\n"), json!({}));
    assert_eq!(sandbox.authors("new.txt"), ["no prompt"]);
}

#[test]
fn a_refused_command_owns_nothing() {
    let sandbox = enrolled("cursor", &[("notes.txt", "one\n")]);
    let cursor = Cursor { sandbox: &sandbox, settings: &["cursor"], turn: "first" };
    let mut call = json!({"tool_use_id": "1", "tool_name": "Shell", "tool_input": {"command": "make > notes.txt"}});
    cursor.fire("preToolUse", &call);
    sandbox.write("notes.txt", "one\nmine\n");
    (call["failure_type"], call["error_message"]) = ("permission_denied".into(), "Rejected".into());
    cursor.fire("postToolUseFailure", &call);
    assert_eq!(sandbox.authors("notes.txt"), ["baseline", "outside"]);
}

#[test]
fn an_import_keeps_the_conversation_and_claims_no_line() {
    let sandbox = enrolled("cursor", &[("greet.py", BEFORE)]);
    sandbox.write("greet.py", AFTER);
    write_transcript(&sandbox);
    for _ in 0..2 {
        sandbox.ok(&["import"]);
        assert_eq!(calls(&sandbox), ["cursor Shell unknown", "cursor Write unknown", "cursor Shell unknown"]);
    }
    assert_eq!(sandbox.authors("greet.py"), ["baseline", "outside"]);
    let transcript = sandbox.json(&["transcript", SESSION]);
    let said = transcript["messages"].as_array().unwrap().iter().filter(|message| message["role"] != "call");
    assert_eq!(column(said, "text"), [PROMPT, "Writing it."]);
}

#[test]
fn an_import_adds_nothing_to_a_session_that_hooks_recorded() {
    let sandbox = conversed(&["cursor"]);
    write_transcript(&sandbox);
    sandbox.ok(&["import"]);
    assert_eq!(calls(&sandbox).len(), 3);
}
