//! Cline's extension for editors, with payloads that are written after its source.

use serde_json::{Value, json};

use super::{answer, calls};
use crate::rig::Sandbox;

fn fire(sandbox: &Sandbox, event: &str, fields: Value) {
    let mut payload = json!({
        "hookName": event, "clineVersion": "3.80.0", "timestamp": "1798890000000", "taskId": "conv_1", "userId": "u",
        "workspaceRoots": [sandbox.work], "model": {"provider": "anthropic", "slug": "claude-sonnet-4-5"},
    });
    payload[event[..1].to_lowercase() + &event[1..]] = fields;
    let command = format!("cd / && {}/Documents/Cline/Hooks/{event}", sandbox.home.display());
    assert_eq!(answer(sandbox, &command, &payload.to_string()), r#"{"cancel":false}"#);
}

#[test]
fn calls_with_no_ids_are_paired() {
    let sandbox = Sandbox::with(&[("list.txt", "apples\npears\n")]);
    sandbox.write("../home/Documents/Cline/Rules/mine.md", "");
    sandbox.ok(&["init", "--agent", "cline"]);
    let diff = "------- SEARCH\npears\n=======\nquinces\n+++++++ REPLACE\n";
    let commands = json!(["cd sub", "echo figs >> list.txt"]).to_string();
    let turns = [
        (
            "Insert",
            "editor",
            json!({"path": "list.txt", "new_text": "dates", "insert_line": "2"}),
            "apples\ndates\npears\n",
        ),
        ("Replace", "replace_in_file", json!({"path": "list.txt", "diff": diff}), "apples\ndates\nquinces\nmine\n"),
        ("Append", "run_commands", json!({"commands": commands}), "apples\ndates\nquinces\nmine\nfigs\n"),
    ];
    for (prompt, tool, parameters, after) in turns {
        fire(
            &sandbox,
            "UserPromptSubmit",
            json!({"prompt": format!("<user_input mode=\"act\">{prompt}</user_input>")}),
        );
        fire(&sandbox, "PreToolUse", json!({"toolName": tool, "parameters": parameters}));
        sandbox.write("list.txt", after);
        fire(
            &sandbox,
            "PostToolUse",
            json!({"toolName": tool, "parameters": parameters, "result": "ok", "success": true}),
        );
        fire(&sandbox, "TaskComplete", json!({"taskMetadata": {"result": "Done."}}));
    }
    assert_eq!(sandbox.authors("list.txt"), ["baseline", "Insert", "Replace", "outside", "Append"]);
    assert_eq!(
        calls(&sandbox),
        ["editor", "replace_in_file", "run_commands"].map(|tool| format!("cline {tool} succeeded"))
    );
    assert_eq!(sandbox.blame("list.txt")[1]["model"], "claude-sonnet-4-5");
}
