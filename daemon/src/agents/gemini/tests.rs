//! Chats of the versions and cases that the recordings do not cover.

use std::path::Path;

use serde_json::{Value, json};

use super::Gemini;
use crate::agents::sample::{described, identified};
use crate::agents::{Agent, EventKind};

/// Of `/workspace`.
const PROJECT_HASH: &str = "c52ddf65534b7b46035084358ab7902be4bfef220bdb503ac7039cc861905b05";

fn response(call: Value) -> Value {
    json!({"id": "r", "type": "gemini", "timestamp": "2025-10-01T10:00:00.000Z", "content": "", "toolCalls": [call]})
}

#[test]
fn a_chat_saved_as_one_text_is_read_and_its_folder_worked_out() {
    let args = json!({"file_path": "/workspace/pkg/a.py", "content": "pass\n"});
    let chat = json!({"sessionId": "old", "projectHash": PROJECT_HASH, "messages": [
        {"id": "p", "type": "user", "content": "Write it, like @b.py\n--- Content from referenced files ---\nb"},
        response(json!({"id": "c", "name": "write_file", "args": args, "status": "success"})),
    ]});
    for text in [format!("{chat:#}"), chat.to_string()] {
        let (past, rows) = identified(&Gemini, "copy", &text).unwrap();
        assert_eq!((past.actor.session.id.as_str(), past.cwd.as_deref()), ("old", Some(Path::new("/workspace"))));
        let expected =
            ["prompt Write it, like @b.py", "call c write_file /workspace/pkg/a.py +pass", "result c Succeeded"];
        assert_eq!(described(&Gemini, &rows), expected);
    }
}

#[test]
fn what_the_person_changed_in_a_call_is_not_the_models() {
    let args = json!({"file_path": "a", "content": "mine\n", "ai_proposed_content": "its\n", "modified_by_user": true});
    let display = json!({"filePath": "/w/a", "originalContent": "", "newContent": "mine\n"});
    let row =
        response(json!({"id": "c", "name": "write_file", "args": args, "status": "success", "resultDisplay": display}));
    assert_eq!(described(&Gemini, &[row]), ["call c write_file /w/a +its", "result c Succeeded"]);
}

#[test]
fn an_edit_that_the_tool_mended_is_taken_as_applied() {
    let applied = |after: &str| {
        let payload = json!({
            "hook_event_name": "AfterTool", "session_id": "s", "cwd": "/w", "tool_name": "replace",
            "tool_input": {"file_path": "a", "old_string": "x", "new_string": "y\nz"},
            "tool_response": {"returnDisplay": {"originalContent": "  x\n", "newContent": after}},
        });
        let EventKind::CallEnd(_, result) = Gemini.event(&payload.to_string()).unwrap().unwrap().kind else { panic!() };
        result.applied.map(|applied| applied["new_string"].clone())
    };
    assert_eq!((applied("  y\nz\n"), applied("  y\n  z\n")), (None, Some(json!("  y\n  z\n"))));
}

#[test]
fn a_response_with_an_error_is_a_failure_whatever_the_status() {
    let result = json!([{"functionResponse": {"response": {"error": "Failed to write"}}}]);
    let row = response(json!({"id": "c", "name": "glob", "status": "success", "result": result}));
    assert_eq!(described(&Gemini, &[row]), ["call c glob", "result c Failed"]);
}

#[test]
fn odd_token_counts_do_not_cost_the_call() {
    let mut row = response(json!({"id": "c", "name": "glob"}));
    row["tokens"] = json!({"input": 10.0, "output": -3, "cached": null});
    assert_eq!(described(&Gemini, &[row]), ["usage 10 0 0", "call c glob"]);
}
